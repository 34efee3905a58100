"""Whom a command is about: `--entity` and what narrows it, or a demonstrations table."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, Unpack
from unicodedata import normalize

from wakeline.errors import WakelineError
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import ColumnType, Table, read_sheet, sheet_name
from wakeline.formats.shelves import recordings_in
from wakeline.geometry.kinds import AIR, KINDS
from wakeline.partitions.pieces import Shelf
from wakeline.runtime.limits import Limits
from wakeline.selection.entities import ids_in, spans_of
from wakeline.selection.excerpts import Excerpt
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

NAME_PATTERN = r"\w[\w .()+-]{0,99}"  # of a controller, which becomes a file's name
DEMONSTRATION_COLUMNS: tuple[dict[str, ColumnType], dict[str, ColumnType]] = (
    {"controller": "text", "entity": "text"},
    {"recording": "text", "start": "time", "end": "time", "roles": "text", "use": "text"},
)

Roles: TypeAlias = Mapping[str, str] | Sequence[str] | None  # {"leader": "367000150"} or ["leader=367000150"]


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
        lone = {ids[0] if len(ids := ids_in(recordings, name)) == 1 else None for name in recordings}
        if len(lone) != 1 or None in lone:
            raise WakelineError(
                "No entity is named. Pass --entity ID or --demonstrations FILE; `wakeline episodes` lists candidates."
            )
        entity = lone.pop()
    return spans_of(recordings, str(entity), recording, start, end, named, "")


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
        found = spans_of(
            recordings, row["entity"], row["recording"], row["start"], row["end"], roles | {**named}, place
        )
        controller = names.setdefault(normalize("NFKC", row["controller"]).casefold().rstrip("."), row["controller"])
        for each in found:
            yield replace(each, controller=controller, use=use or "train", use_given=bool(use))


def check_drivable(name: str, limits: Limits | None, shown: Iterable[Demonstration]) -> None:
    """Refuse to drive an aircraft within a boat's limits, or a boat within an aircraft's."""
    for part in shown:
        if limits and (limits.kind == KINDS[AIR]) != (part.kind == AIR):
            raise WakelineError(
                f"{name}: drives a vehicle of kind {limits.kind}, and {part} is of kind {KINDS[part.kind]}. "
                "Name an entity of its own kind."
            )
