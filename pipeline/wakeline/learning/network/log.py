"""An instructor's log: when each behaviour was started and stopped, and when a trigger was marked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import resolve_time
from wakeline.formats.sheets import ColumnType, read_sheet, sheet_name
from wakeline.runtime.steps import MAX_STEPS
from wakeline.traces.demonstration import Demonstration

STEERING = ("approach", "maintain_station", "move_to", "ram", "wait")
BEHAVIORS = (*STEERING, "fire", "avoid_entities", "avoid_land")
TRIGGERS = ("distance", "within_range", "hull", "flag")
_NEED_A_TARGET = ("approach", "maintain_station", "ram", "fire", "distance")
_BOUNDS = {
    "range_m": (0, 2e7),
    "bearing_deg": (-360, 360),
    "lat": (-90, 90),
    "lon": (-180, 180),
    "speed_mps": (0, 3000),
    "hull": (1, 100),
}
_OPTIONAL: dict[str, ColumnType] = {
    **dict.fromkeys(("recording", "entity", "target", "of", "name"), "text"),
    **dict.fromkeys(_BOUNDS, "number"),
    "relative": "bool",
}


@dataclass(eq=False)
class Press:
    """A behaviour from its start to its stop, or a trigger at its moment."""

    what: str
    start_s: float
    given: dict[str, Any]  # the cells that were filled in, with entities as their places in the recording
    end_s: float = np.inf
    triggers: list["Press"] = field(default_factory=list)  # marked just before it was started


def read_log(source: PathLike | pd.DataFrame, demonstrations: Sequence[Demonstration]) -> list[list[Press]]:
    """Return the behaviours of each demonstration, in the order that they were started."""
    sheet = read_sheet(source, {"time": "time", "action": "text", "what": "text"}, _OPTIONAL)
    rows = {f"{sheet_name(source)}, line {line}": row.dropna().to_dict() for line, row in sheet.iterrows()}
    several = len({shown.recording.name for shown in demonstrations}) > 1
    logs = []
    for shown in demonstrations:
        timed = []
        for place, row in rows.items():
            if several and "recording" not in row:
                raise WakelineError(
                    f"{place}: recording is empty, and there are several. Name the one that it is about."
                )
            if (
                row.get("recording", shown.recording.name) == shown.recording.name
                and row.get("entity", shown.entity_id) == shown.entity_id
            ):
                timed.append((resolve_time(row["time"], float(shown.recording.first_s.min()), place=place), place, row))
        # The instructor may press Start a moment before the first report.
        timed = [each for each in timed if shown.start_s - 60.0 <= each[0] <= shown.end_s + 60.0]
        logs.append(_presses(sorted(timed, key=lambda each: each[0]), shown))
        if len(logs[-1]) > MAX_STEPS:
            raise WakelineError(
                f"{sheet_name(source)}: starts {len(logs[-1])} behaviours during {shown}, and a network holds "
                f"{MAX_STEPS}. Narrow it with --start and --end."
            )
        if not logs[-1]:
            raise WakelineError(
                f"{sheet_name(source)}: starts no behaviour during {shown}. Check its times, recording and entity."
            )
    return logs


def _presses(timed: list[tuple[float, str, dict[str, Any]]], shown: Demonstration) -> list[Press]:
    started: list[Press] = []
    for time_s, place, row in timed:
        action, press = _press(row, float(np.clip(time_s, shown.start_s, shown.end_s)), place, shown)
        if action == "start":
            started.append(press)
        elif action == "stop":
            running = [each for each in started if each.what == press.what and each.end_s == np.inf]
            running = [each for each in running if press.given.get("target") in (None, each.given.get("target"))]
            if not running:
                raise WakelineError(
                    f"{place}: stops {press.what}, which is not running. Start it first, or remove the row."
                )
            # Where a stop and a start share their moment, the stop is for the older one.
            next(
                (each for each in reversed(running) if each.start_s < press.start_s), running[-1]
            ).end_s = press.start_s
    for time_s, place, row in timed:
        action, mark = _press(row, float(np.clip(time_s, shown.start_s, shown.end_s)), place, shown)
        if action == "trigger":
            begun = next((each for each in started if each.start_s >= mark.start_s), None)
            if begun is None:
                raise WakelineError(f"{place}: no behaviour is started after this trigger. Add one, or remove the row.")
            begun.triggers.append(mark)
    for number, press in enumerate(started):
        if press.end_s == np.inf:  # never stopped: it gives way to the next that steers
            later = started[number + 1 : number + 1 + MAX_STEPS] if press.what in STEERING else []
            later_s = (each.start_s for each in later if each.what in STEERING)
            press.end_s = next(later_s, shown.end_s)
    return started


def _press(row: dict[str, Any], time_s: float, place: str, shown: Demonstration) -> tuple[str, Press]:
    action, what = ("_".join(row[key].lower().replace("-", " ").split()) for key in ("action", "what"))
    if action not in ("start", "stop", "trigger"):
        raise WakelineError(f"{place}: the action is {row['action']!r}. Write start, stop or trigger.")
    if what not in (known := TRIGGERS if action == "trigger" else BEHAVIORS):
        raise WakelineError(f"{place}: {row['what']!r} is nothing to {action}. Write one of: {', '.join(known)}.")
    for key in ("target",) * (what in _NEED_A_TARGET and action != "stop") + ("hull",) * (what == "hull"):
        if key not in row:
            raise WakelineError(f"{place}: {what} needs a {key}. Fill in that column.")
    for key, (least, most) in _BOUNDS.items():
        if not least <= row.get(key, least) <= most:
            raise WakelineError(f"{place}: {key} is {row[key]:g}. Give a value from {least:g} to {most:g}.")
    if ("lat" in row) != ("lon" in row):
        raise WakelineError(f"{place}: has only half of a position. Give both lat and lon, or neither.")
    given = dict(row)
    for key in {"target", "of"} & row.keys():
        entity = shown.roles.get(row[key], row[key])
        if entity not in shown.recording.places:
            raise WakelineError(
                f"{place}: {key} is {entity!r}, which is no entity of {shown.recording.name}. Check the id."
            )
        given[key] = shown.recording.places[entity]
    if "target" in given and given["target"] == given.get("of", shown.entity):
        raise WakelineError(f"{place}: the target of {what} is the entity itself. Name another.")
    return action, Press(what, time_s, given)
