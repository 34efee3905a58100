"""Whom a command is about: `--entity` and what narrows it, or a demonstrations table."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, Unpack
from unicodedata import normalize

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import ColumnType, Table, read_sheet, sheet_name
from wakeline.formats.shelves import recordings_in
from wakeline.geometry.kinds import AIR, KINDS
from wakeline.partitions.pieces import Shelf
from wakeline.progress import say
from wakeline.runtime.limits import Limits
from wakeline.selection.entities import ids_in, spans_of
from wakeline.selection.excerpts import Excerpt
from wakeline.selection.maneuvers import Maneuvers, spans_matched
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.schema import to_times

NAME_PATTERN = r"\w[\w .()+-]{0,99}"  # of a controller, which becomes a file's name
CORRECTION, DRAFT = "correction", "draft"  # the use of a take-over that has been kept, and of one that has not yet
DEMONSTRATION_COLUMNS: tuple[dict[str, ColumnType], dict[str, ColumnType]] = (
    {"controller": "text"},
    {
        "recording": "text",
        "entity": "text",
        "start": "time",
        "end": "time",
        "roles": "text",
        "use": "text",
        "maneuver": "text",
    },
)

Roles: TypeAlias = Mapping[str, str] | Sequence[str] | None  # {"leader": "367000150"} or ["leader=367000150"]


def by_controller(shelf: Shelf, shown: Iterable[Demonstration]) -> Iterator[tuple[str, list[Demonstration]]]:
    """Yield each controller with its demonstrations. Only its recordings need to be in memory."""
    for name, excerpt in Excerpt.of(shown, shelf).by_controller().items():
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
    examples: Table | None = None,
    **reading: Unpack[Reading],
) -> list[Demonstration]:
    """Return every demonstration that the options name, for training and for testing."""
    shelf = recordings_in(recordings, **reading)
    return select_in(shelf, entity, recording, start, end, demonstrations, roles, Maneuvers(examples))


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


def select_in(recordings: Shelf, *arguments: Any, **options: Any) -> list[Demonstration]:
    """Return all that `selected` yields."""
    return list(selected(recordings, *arguments, **options))


def selected(
    recordings: Shelf,
    entity: str | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    roles: Roles = None,
    maneuvers: Maneuvers | None = None,
) -> Iterable[Demonstration]:
    """As `select`, a row at a time. Only the recordings that hold the demonstrations are read."""
    named = parse_roles(roles, "--role")
    if demonstrations is not None:
        if any(option is not None for option in (entity, recording, start, end)):
            raise WakelineError("--demonstrations replaces --entity, --recording, --start and --end. Leave those out.")
        sheet = read_sheet(demonstrations, *DEMONSTRATION_COLUMNS)
        return demonstration_rows(recordings, sheet[~is_takeover(sheet)], sheet_name(demonstrations), named, maneuvers)
    if maneuvers and maneuvers.examples is not None:
        raise WakelineError("--examples is for the maneuver column of a table. Pass --demonstrations, or leave it out.")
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


def controller_key(name: str) -> str:
    """Return what all spellings of a name share. Most file systems take Escort and escort for one file."""
    return normalize("NFKC", name).casefold().rstrip(".")


def is_takeover(sheet: pd.DataFrame) -> pd.Series:
    """Return which rows correct a controller. It is neither learned from them nor judged on them."""
    return sheet["use"].str.lower().isin((CORRECTION, DRAFT))


def demonstration_rows(
    shelf: Shelf,
    sheet: pd.DataFrame,
    source: str,
    named: Mapping[str, str] | None = None,
    maneuvers: Maneuvers | None = None,
) -> Iterator[Demonstration]:
    """Yield what these rows of a table name. They are as `read_sheet` returns them."""
    named, maneuvers = named or {}, maneuvers or Maneuvers()
    rows = {
        f"{source}, line {line}: ": row
        for line, row in sheet.astype(object).where(sheet.notna(), None).to_dict("index").items()
    }
    matches = maneuvers.matches(shelf, {place: row["maneuver"] for place, row in rows.items() if row["maneuver"]})
    names: dict[str, str] = {}  # as first spelled
    unmatched: dict[str, str] = {}
    shown: set[str] = set()
    for place, row in rows.items():
        use = row["use"] and row["use"].lower()
        if use not in (None, "train", "test"):
            raise WakelineError(f"{place}use is {row['use']!r}. Write train or test, or leave it empty.")
        if not re.fullmatch(NAME_PATTERN, row["controller"]):
            raise WakelineError(f"{place}{row['controller']!r} cannot name a file. Use letters, digits, - and _.")
        if not row["entity"] and not row["maneuver"]:
            raise WakelineError(f"{place}entity is empty. Fill it in, name a maneuver, or remove the row.")
        roles = parse_roles(_roles_apart(row["roles"] or "", row["recording"], shelf), place[:-2]) | {**named}
        whom = row["entity"], row["recording"], row["start"], row["end"], roles, place
        found = spans_matched(shelf, matches[place], *whom) if row["maneuver"] else spans_of(shelf, *whom)
        controller = names.setdefault(controller_key(row["controller"]), row["controller"])
        for each in found:
            shown.add(controller)
            yield replace(each, controller=controller, use=use or "train", use_given=bool(use))
        if not found:
            unmatched[f"{place}{row['maneuver']!r} has no match there of quality {maneuvers.boundary:g} or more."] = (
                controller
            )
    for lack, controller in unmatched.items():
        if controller not in shown:
            raise WakelineError(
                f"{lack} Mark another example, or widen the row. `wakeline recognize` lists near misses."
            )
        say(lack)


def _roles_apart(cell: str, recording: str | None, shelf: Shelf) -> list[str]:
    """Return each NAME=ID in a cell. An id that holds a separator, as a ship's name may, can stand alone in one."""
    if recording is not None and recording in shelf and cell.partition("=")[2] in ids_in(shelf, recording):
        return [cell]
    return re.split(r"[;,]|(?<!=)\s+(?=\w+=)", cell)


def demonstrations_table(shown: Iterable[Demonstration]) -> pd.DataFrame:
    """Return a table with a row for each demonstration, which selects just these again."""
    rows = [
        (
            each.controller,
            each.recording.name,
            each.entity_id,
            each.start_s,
            each.end_s,
            ";".join(f"{role}={id_}" for role, id_ in each.roles.items()) or None,
            each.use if each.use_given else None,
        )
        for each in shown
    ]
    table = pd.DataFrame(rows, columns=["controller", "recording", "entity", "start", "end", "roles", "use"])
    times = {name: to_times(table[name].to_numpy(float)) for name in ("start", "end")}
    return table.astype("str").assign(**times)


def check_drivable(name: str, limits: Limits | None, shown: Iterable[Demonstration]) -> None:
    """Refuse to drive an aircraft within a boat's limits, or a boat within an aircraft's."""
    for part in shown:
        if limits and (limits.kind == KINDS[AIR]) != (part.kind == AIR):
            raise WakelineError(
                f"{name}: drives a vehicle of kind {limits.kind}, and {part} is of kind {KINDS[part.kind]}. "
                "Name an entity of its own kind."
            )
