"""Finding the entity, recording and span that a user named, however a spreadsheet respelled them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from unicodedata import normalize

import numpy as np

from wakeline.errors import WakelineError
from wakeline.formats.containers import without_extensions
from wakeline.formats.moments import Moment, resolve_time
from wakeline.geometry.kinds import KINDS
from wakeline.partitions.pieces import Shelf
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording
from wakeline.traces.schema import iso

_WORLDWIDE_ID = re.compile(r"\d{9}|[0-9a-fA-F]{6}")  # an MMSI or an ICAO address is one vehicle, whatever its name
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d{1,30})?[eE]\+\d{1,3}")
_NUMBER = re.compile(r"\d+(?:[eE]\d{1,3})?")  # a spreadsheet takes the hexadecimal id 58e02 for a number too


def spans_of(
    recordings: Mapping[str, Recording],
    entity: str,
    name: str | None,
    start: Moment,
    end: Moment,
    roles: dict[str, str],
    place: str,
    sparse: bool = False,
) -> list[Demonstration]:
    """Return the entity's demonstration in each recording that holds it during that time.

    Silence at its ends is cut off. A `sparse` span stays as it is given, and one report in it is enough.
    """
    searched = list(recordings) if name is None else [recording_named(recordings, name, place)]
    spelled = {each: found for each in searched if (found := _spelling(ids_in(recordings, each), entity))}
    if not spelled:
        ids = some(dict.fromkeys(id_ for each in searched for id_ in ids_in(recordings, each)))
        cause = " A spreadsheet has rounded it: keep that column as text." if _SCIENTIFIC.fullmatch(entity) else ""
        raise WakelineError(
            f"{place}there is no entity {entity!r} in {some(searched)}.{cause} Name one of its ids: {ids}."
        )
    shown: list[Demonstration] = []
    heard = []
    for each, found in spelled.items():
        heard.append(str(whole := Demonstration.whole(recordings[each], found)))
        shown += filter(None, [_narrowed(whole, start, end, place, sparse)])
    if not shown:
        raise WakelineError(
            f"{place}{entity!r} has fewer than two reports in that time, or only ones too far apart to join. "
            f"It was heard as {some(heard)}. Choose a start and an end within that, or another entity."
        )
    _check_alike(shown, place)
    return [replace(each, roles=roles_filled(each, roles, place)) for each in shown]


def ids_in(recordings: Mapping[str, Recording], name: str) -> list[str]:
    return recordings.pieces[name].ids if isinstance(recordings, Shelf) else recordings[name].ids


def recording_key(name: str) -> str:
    """Return what all spellings of a recording's name share. In a file's name, macOS stores é as e and an accent."""
    return normalize("NFC", name).casefold()


def recording_named(recordings: Mapping[str, Recording], name: str, place: str) -> str:
    if name in recordings:
        return name
    # People also write another letter case, or the file's name. Only a known extension is one: trial.2 is not trial.
    spellings = (recording_key(name), recording_key(without_extensions(name)))
    found = ([known for known in recordings if recording_key(known) == each] for each in spellings)
    alike = next(filter(None, found), [])
    if len(alike) != 1:
        raise WakelineError(f"{place}there is no recording {name!r}. Name one of: {some(recordings)}.")
    return alike[0]


def _spelling(ids: list[str], entity: str) -> str | None:
    """Return the id as the recording writes it. A spreadsheet drops leading zeros, and hexadecimal has no case."""
    if entity in ids:
        return entity
    if _SCIENTIFIC.fullmatch(entity):
        return _unrounded(ids, Decimal(entity.replace(",", ".")))
    alike = [id_ for id_ in ids if id_.casefold().lstrip("0") == entity.casefold().lstrip("0")]
    return alike[0] if len(alike) == 1 else None


def _unrounded(ids: list[str], number: Decimal) -> str | None:
    """Return the id that equals a number such as 3.6763913E+08, unless another would be rounded to it too."""
    half = Decimal(5).scaleb(int(number.as_tuple().exponent) - 1)
    alike = [id_ for id_ in ids if _NUMBER.fullmatch(id_) and abs(Decimal(id_) - number) <= half]
    return alike[0] if len(alike) == 1 and Decimal(alike[0]) == number else None


def _narrowed(whole: Demonstration, start: Moment, end: Moment, place: str, sparse: bool) -> Demonstration | None:
    first_s = float(whole.recording.first_s.min())
    start_s = resolve_time(start, first_s, whole.start_s, place[:-2] or "--start")
    end_s = resolve_time(end, first_s, whole.end_s, place[:-2] or "--end")
    if start is not None and end is not None and end_s <= start_s:
        raise WakelineError(f"{place}the end, {iso(end_s)}, is not after the start, {iso(start_s)}. Correct one.")
    heard = whole.heard_between(start_s, end_s)
    if sparse and (heard or len(whole.between(start_s, end_s).report_times_s())):
        return whole.between(start_s, end_s)
    return heard


def roles_filled(shown: Demonstration, roles: Mapping[str, str], place: str) -> dict[str, str]:
    filled = {}
    for name, entity in roles.items():
        found = _spelling(shown.recording.ids, entity)
        if found is None or found == shown.entity_id:
            others = some(id_ for id_ in shown.recording.ids if id_ != shown.entity_id)
            raise WakelineError(
                f"{place}role {name!r} names {entity!r}, which is no other entity of {shown.recording.name}. "
                + (f"Name one of its ids: {others}." if others else "It has no other, so give one that holds both.")
            )
        filled[name] = found
    return filled


def _check_alike(shown: Sequence[Demonstration], place: str) -> None:
    if len(shown) < 2:
        return
    names = [each.recording.facts["name"].fillna("").iloc[each.entity] for each in shown]
    types = set() if _WORLDWIDE_ID.fullmatch(shown[0].entity_id) else {name.casefold() for name in names if name}
    if len(np.unique([each.kind for each in shown])) > 1 or len(types) > 1:
        candidates = some(
            f"{each.recording.name} ({KINDS[each.kind]}{name and ', ' + name})"
            for each, name in zip(shown, names, strict=True)
        )
        raise WakelineError(
            f"{place}{shown[0].entity_id!r} is a different thing in each of {candidates}. "
            "Name the recording, or list the ones that belong together in a demonstrations table."
        )


def some(texts: Iterable[str]) -> str:
    listed = list(texts)
    return ", ".join(listed[:8]) + (f" and {len(listed) - 8} more" if len(listed) > 8 else "")
