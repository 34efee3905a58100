"""Rows of a demonstrations table that name a manoeuvre: every match of it is a demonstration."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.formats.moments import Moment, resolve_time
from wakeline.formats.sheets import ColumnType, Table, read_sheet
from wakeline.geometry.kinds import KINDS
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import Executor
from wakeline.recognition.matches import BOUNDARY, name_key
from wakeline.selection.entities import recording_named, roles_filled, spans_of
from wakeline.traces.demonstration import Demonstration

_TARGET = "target"  # the role of the entity that a manoeuvre is relative to
_MATCH: dict[str, ColumnType] = {
    "recording": "text",
    "entity": "text",
    "maneuver": "text",
    "start": "time",
    "end": "time",
    "quality": "number",
}


@dataclass(frozen=True)
class Maneuvers:
    """Where matches come from. A manoeuvre that the examples do not show is looked for as a built-in one."""

    examples: Table | None = None
    corrections: Table | None = None
    recognized: Table | None = None  # what `recognize` has already found with these two
    boundary: float = BOUNDARY  # the least quality of a match

    def matches(self, shelf: Shelf, asked: Mapping[str, str]) -> dict[str, pd.DataFrame]:
        """Return the matches of each manoeuvre, in order of time. The keys say where each was asked for."""
        if not asked:
            return {}
        from wakeline.recognition.labels import BUILT_IN
        from wakeline.selection.matches import find_matches

        shown = [] if self.examples is None else read_sheet(self.examples, {"maneuver": "text"})["maneuver"].tolist()
        known = {name_key(name): name for name in (*shown, *BUILT_IN)}
        for place, name in asked.items():
            if name_key(name) not in known:
                raise WakelineError(
                    f"{place}there is no manoeuvre {name!r}. Mark it in a table of examples (--examples, or a study's "
                    f"data/examples.csv), or name one of: {', '.join(known.values())}."
                )
        names = sorted(set(asked.values()))
        source = self.recognized
        if source is None or not set(map(name_key, names)) <= set(map(name_key, shown or BUILT_IN)):
            source = find_matches(shelf, Executor(), self.examples, names, self.corrections)
        found = read_sheet(source, _MATCH, {"target": "text"})
        found = found[found["quality"] >= self.boundary]
        for end in ("start", "end"):
            found[f"{end}_s"] = [resolve_time(moment, 0.0) for moment in found[end]]
        found = found.sort_values(["start_s", "recording", "entity"])
        keys = found["maneuver"].map(name_key)
        return {place: found[keys == name_key(name)] for place, name in asked.items()}


def spans_matched(
    shelf: Shelf,
    matches: pd.DataFrame,
    entity: str | None,
    recording: str | None,
    start: Moment,
    end: Moment,
    roles: dict[str, str],
    place: str,
) -> list[Demonstration]:
    """Return the matches whose middle lies within what a row names, cut to its start and end."""
    if entity is not None:
        named = {
            (each.recording.name, each.entity_id) for each in spans_of(shelf, entity, recording, start, end, {}, place)
        }
        matches = matches.loc[[pair in named for pair in zip(matches["recording"], matches["entity"], strict=True)]]
    elif recording is not None:
        matches = matches[matches["recording"] == recording_named(shelf, recording, place)]
    shown = []
    for match in matches.itertuples():
        whole = Demonstration.whole(shelf[match.recording], match.entity)
        first_s = float(whole.recording.first_s.min())
        start_s = resolve_time(start, first_s, match.start_s, place[:-2])
        end_s = resolve_time(end, first_s, match.end_s, place[:-2])
        span = whole.heard_between(max(start_s, match.start_s), min(end_s, match.end_s))
        if span and start_s <= (match.start_s + match.end_s) / 2 <= end_s and match.entity not in roles.values():
            target = {_TARGET: match.target} if isinstance(match.target, str) else {}
            shown.append(replace(span, roles=roles_filled(span, roles, place) or target))
    if len(kinds := sorted({KINDS[each.kind] for each in shown})) > 1:
        raise WakelineError(f"{place}the matches are of {' and '.join(kinds)} entities. Name an entity or a recording.")
    return shown
