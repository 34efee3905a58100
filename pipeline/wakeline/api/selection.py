"""Whom a command is about: `--entity` and what narrows it, or a demonstrations table."""

import re
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias, Unpack
from unicodedata import normalize

import numpy as np
import pandas as pd

from wakeline.api.excerpts import Excerpt
from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.containers import without_extensions
from wakeline.formats.moments import Moment, resolve_time
from wakeline.formats.options import Reading, hints_of
from wakeline.formats.recordings import Sources, read_traces
from wakeline.formats.sheets import read_sheet, sheet_name
from wakeline.formats.store import already_stored, files_in, scratch_beside, store, worth_storing
from wakeline.formats.tables.columns import Hints
from wakeline.geometry.kinds import AIR, KINDS
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import Scratch
from wakeline.progress import say
from wakeline.runtime.limits import Limits
from wakeline.study.layout import DEMONSTRATION_COLUMNS, NAME_PATTERN
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording
from wakeline.traces.schema import iso

Table: TypeAlias = PathLike | pd.DataFrame
Roles: TypeAlias = Mapping[str, str] | Sequence[str] | None  # {"leader": "367000150"} or ["leader=367000150"]

_WORLDWIDE_ID = re.compile(r"\d{9}|[0-9a-fA-F]{6}")  # an MMSI or an ICAO address is one vehicle, whatever its name
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d{1,30})?[eE]\+\d{1,3}")
_NUMBER = re.compile(r"\d+(?:[eE]\d{1,3})?")  # a spreadsheet takes the hexadecimal id 58e02 for a number too


def recordings_in(
    sources: Sources, scheduler: str | None = None, output: PathLike | None = None, **reading: Unpack[Reading]
) -> Shelf:
    """Return recordings by name. Many large files wait on the disk, beside the `output`, until each is asked for."""
    hints, files = hints_of(reading), files_in(sources)
    if hints == Hints() and (pieces := already_stored(files)) is not None:
        return Shelf(pieces)
    if not worth_storing(files, scheduler):
        return Shelf.of(read_traces(sources, **reading))
    scratch = scratch_beside(output) if output or scheduler else TemporaryDirectory()
    pieces, summary = store(sources, Scratch(scheduler, scratch.name), hints)
    say(summary.remarks())
    shelf = Shelf(pieces)
    weakref.finalize(shelf, scratch.cleanup)
    return shelf


def by_controller(shelf: Shelf, demonstrations: Table) -> Iterator[tuple[str, list[Demonstration]]]:
    """Yield each controller of a table with its demonstrations. Only its recordings need to be in memory."""
    for name, excerpt in Excerpt.of(selected(shelf, demonstrations=demonstrations), shelf).by_controller().items():
        yield name, excerpt.shown()


def select(
    recordings: Sources,
    *,
    entity: str | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    roles: Roles = None,
    **reading: Unpack[Reading],
) -> list[Demonstration]:
    """Return every demonstration that the options name, for training and for testing."""
    return select_in(recordings_in(recordings, **reading), entity, recording, start, end, demonstrations, roles)


def training(recordings: Sources, **options: Any) -> list[Demonstration]:
    """Return the demonstrations to learn one controller from. The options are those of `select`."""
    shown = [each for each in select(recordings, **options) if each.use == "train"]
    names = list(dict.fromkeys(each.controller for each in shown))
    if len(names) != 1:
        source = sheet_name(options["demonstrations"])
        if not names:
            raise WakelineError(f"{source}: has no row to train on. Add one, or set a row's use to train.")
        raise WakelineError(
            f"{source}: lists {len(names)} controllers ({', '.join(names[:8])}), and this command makes one. "
            "Keep the rows of one, or run the table in a study (`wakeline init`)."
        )
    return shown


def select_in(recordings: Mapping[str, Recording], *arguments: Any, **options: Any) -> list[Demonstration]:
    """Return all that `selected` yields."""
    return list(selected(recordings, *arguments, **options))


def selected(
    recordings: Mapping[str, Recording],
    entity: str | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    roles: Roles = None,
) -> Iterable[Demonstration]:
    """As `select`, a row at a time. Of a shelf, only the recordings that hold the demonstrations are read."""
    named = parse_roles(roles, "--role")
    if demonstrations is not None:
        if any(option is not None for option in (entity, recording, start, end)):
            raise WakelineError("--demonstrations replaces --entity, --recording, --start and --end. Leave those out.")
        return _listed(recordings, demonstrations, named)
    if entity is None:
        lone = {ids[0] if len(ids := _ids(recordings, name)) == 1 else None for name in recordings}
        if len(lone) != 1 or None in lone:
            raise WakelineError(
                "No entity is named. Pass --entity ID or --demonstrations FILE; `wakeline episodes` lists candidates."
            )
        entity = lone.pop()
    return _found(recordings, str(entity), recording, start, end, named, "")


def parse_roles(roles: Roles, place: str) -> dict[str, str]:
    if isinstance(roles, Mapping):
        return {name: str(entity) for name, entity in roles.items()}
    pairs = [part.partition("=") for part in roles or () if part.strip()]
    for name, _, entity in pairs:
        if not name.strip() or not entity.strip():
            raise WakelineError(f"{place}: {name + entity!r} is no role. Write NAME=ID, as in leader=367000150.")
    return {name.strip(): entity.strip() for name, _, entity in pairs}


def _listed(recordings: Mapping[str, Recording], source: Table, named: Mapping[str, str]) -> Iterator[Demonstration]:
    sheet = read_sheet(source, *DEMONSTRATION_COLUMNS)
    names: dict[str, str] = {}  # as first spelled, since most file systems take Escort and escort for one file
    for line, row in sheet.astype(object).where(sheet.notna(), None).to_dict("index").items():
        place, use = f"{sheet_name(source)}, line {line}: ", row["use"] and row["use"].lower()
        if use not in (None, "train", "test"):
            raise WakelineError(f"{place}use is {row['use']!r}. Write train or test, or leave it empty.")
        if not re.fullmatch(NAME_PATTERN, row["controller"]):
            raise WakelineError(f"{place}{row['controller']!r} cannot name a file. Use letters, digits, - and _.")
        roles = parse_roles(re.split(r"[;,]|(?<!=)\s+(?=\w+=)", row["roles"] or ""), place[:-2])
        found = _found(recordings, row["entity"], row["recording"], row["start"], row["end"], roles | {**named}, place)
        controller = names.setdefault(normalize("NFKC", row["controller"]).casefold().rstrip("."), row["controller"])
        for each in found:
            yield replace(each, controller=controller, use=use or "train", use_given=bool(use))


def _found(
    recordings: Mapping[str, Recording],
    entity: str,
    name: str | None,
    start: Moment,
    end: Moment,
    roles: dict[str, str],
    place: str,
) -> list[Demonstration]:
    """Return the entity's demonstration in each recording that holds it during that time."""
    searched = list(recordings) if name is None else [_named(recordings, name, place)]
    spelled = {each: found for each in searched if (found := _spelling(_ids(recordings, each), entity))}
    if not spelled:
        ids = _some(dict.fromkeys(id_ for each in searched for id_ in _ids(recordings, each)))
        cause = " A spreadsheet has rounded it: keep that column as text." if _SCIENTIFIC.fullmatch(entity) else ""
        raise WakelineError(
            f"{place}there is no entity {entity!r} in {_some(searched)}.{cause} Name one of its ids: {ids}."
        )
    shown: list[Demonstration] = []
    heard = []
    for each, found in spelled.items():
        heard.append(str(whole := Demonstration.whole(recordings[each], found)))
        shown += filter(None, [_narrowed(whole, start, end, place)])
    if not shown:
        raise WakelineError(
            f"{place}{entity!r} has fewer than two reports in that time. It was heard as {_some(heard)}. "
            "Choose a start and an end within that, or another entity."
        )
    _check_alike(shown, place)
    return [replace(each, roles=_filled(each, roles, place)) for each in shown]


def _ids(recordings: Mapping[str, Recording], name: str) -> list[str]:
    return recordings.pieces[name].ids if isinstance(recordings, Shelf) else recordings[name].ids


def _named(recordings: Mapping[str, Recording], name: str, place: str) -> str:
    if name in recordings:
        return name
    # People also write another letter case, or the file's name. Only a known extension is one: trial.2 is not trial.
    spellings = (name.casefold(), without_extensions(name).casefold())
    alike = next(filter(None, ([known for known in recordings if known.casefold() == each] for each in spellings)), [])
    if len(alike) != 1:
        raise WakelineError(f"{place}there is no recording {name!r}. Name one of: {_some(recordings)}.")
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


def _narrowed(whole: Demonstration, start: Moment, end: Moment, place: str) -> Demonstration | None:
    """Return the part between the two times, with any silence at its ends cut off."""
    first_s = float(whole.recording.first_s.min())
    start_s = resolve_time(start, first_s, whole.start_s, place[:-2] or "--start")
    end_s = resolve_time(end, first_s, whole.end_s, place[:-2] or "--end")
    if start is not None and end is not None and end_s <= start_s:
        raise WakelineError(f"{place}the end, {iso(end_s)}, is not after the start, {iso(start_s)}. Correct one.")
    return whole.heard_between(start_s, end_s)


def _filled(shown: Demonstration, roles: Mapping[str, str], place: str) -> dict[str, str]:
    filled = {}
    for name, entity in roles.items():
        found = _spelling(shown.recording.ids, entity)
        if found is None or found == shown.entity_id:
            raise WakelineError(
                f"{place}role {name!r} names {entity!r}, which is no other entity of {shown.recording.name}. "
                f"Name one of its ids: {_some(id_ for id_ in shown.recording.ids if id_ != shown.entity_id)}."
            )
        filled[name] = found
    return filled


def _check_alike(shown: Sequence[Demonstration], place: str) -> None:
    if len(shown) < 2:
        return
    names = [each.recording.facts["name"].fillna("").iloc[each.entity] for each in shown]
    types = set() if _WORLDWIDE_ID.fullmatch(shown[0].entity_id) else {name.casefold() for name in names if name}
    if len(np.unique([each.kind for each in shown])) > 1 or len(types) > 1:
        candidates = _some(
            f"{each.recording.name} ({KINDS[each.kind]}{name and ', ' + name})"
            for each, name in zip(shown, names, strict=True)
        )
        raise WakelineError(
            f"{place}{shown[0].entity_id!r} is a different thing in each of {candidates}. "
            "Name the recording, or list the ones that belong together in a demonstrations table."
        )


def _some(texts: Iterable[str]) -> str:
    listed = list(texts)
    return ", ".join(listed[:8]) + (f" and {len(listed) - 8} more" if len(listed) > 8 else "")


def check_drivable(name: str, limits: Limits | None, shown: Iterable[Demonstration]) -> None:
    """Refuse to drive an aircraft within a boat's limits, or a boat within an aircraft's."""
    for part in shown:
        if limits and (limits.kind == KINDS[AIR]) != (part.kind == AIR):
            raise WakelineError(
                f"{name}: drives a vehicle of kind {limits.kind}, and {part} is of kind {KINDS[part.kind]}. "
                "Name an entity of its own kind."
            )
