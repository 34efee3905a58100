"""The groups, episodes and patterns of many recordings, each as one table."""

from functools import partial

import pandas as pd

from wakeline.partitions.pieces import Piece, Shelf
from wakeline.partitions.work import Executor
from wakeline.recognition import groups
from wakeline.recognition import timeline as timelines
from wakeline.recognition.airfields import END_DTYPES, at_airfields, flight_ends
from wakeline.recognition.discovery import discover_patterns
from wakeline.recognition.engagements import ENGAGEMENT, find_engagements
from wakeline.recognition.episodes import DTYPES, best_shown_first, episodes_table, find_episodes
from wakeline.recognition.matches import typed_table
from wakeline.recognition.routines import find_routines
from wakeline.recognition.scenes import Scenes
from wakeline.traces.schema import TIME_DTYPE

_IN_TURN_M = 500.0  # civil aircraft that are further apart than this at an airfield only take turns in its circuit
_PATTERN_DTYPES = {
    **dict.fromkeys(("recording", "entity", "maneuver"), "str"),
    **dict.fromkeys(("start", "end"), TIME_DTYPE),
    "target": "str",
    "instances": "int64",
    "description": "str",
}


def groups_in(shelf: Shelf, work: Executor, near_m: float | None = None, share: float = groups.USUALLY) -> pd.DataFrame:
    return work.table(partial(_groups, near_m, share), list(shelf.pieces.values()), "Grouping", groups.DTYPES)


def timeline_in(shelf: Shelf, work: Executor, near_m: float | None = None) -> pd.DataFrame:
    return work.table(partial(_timeline, near_m), list(shelf.pieces.values()), "Following groups", timelines.DTYPES)


def episodes_in(shelf: Shelf, work: Executor) -> pd.DataFrame:
    table = work.table(
        _episodes, list(shelf.pieces.values()), "Finding episodes", DTYPES | END_DTYPES | {"loose": "bool"}
    )
    is_end = table["top_s"].notna()
    table = pd.concat([table[~is_end], at_airfields(table[is_end])], ignore_index=True)
    is_traffic = table["top_s"].notna().groupby([table["recording"], table["entity"]]).transform("any")
    return best_shown_first(table[~(is_traffic & table["loose"])].reset_index(drop=True))


def patterns_in(shelf: Shelf, most: int, seed: int) -> pd.DataFrame:
    rows = []
    for number, pattern in enumerate(discover_patterns(list(Scenes(shelf).values()), most, seed), 1):
        for each in pattern.examples:
            name, ids = each.scene.recording.name, [*each.scene.recording.ids, None]
            marked = (name, ids[each.entity], f"pattern_{number}", each.start_s, each.end_s, ids[each.target])
            rows.append((*marked, pattern.instances, pattern.description))
    return typed_table(rows, _PATTERN_DTYPES)


def _groups(near_m: float | None, share: float, piece: Piece) -> pd.DataFrame:
    recording = piece.recording()
    return groups.groups_table(recording, groups.find_groups(recording, near_m, share))


def _timeline(near_m: float | None, piece: Piece) -> pd.DataFrame:
    return timelines.timeline_table(piece.recording(), near_m)


def _episodes(piece: Piece) -> pd.DataFrame:
    """Return a recording's episodes, and the ends of its flights, which all recordings together make airfields of."""
    recording = piece.recording()
    meetings = find_episodes(recording) + find_engagements(recording)
    flights, ends = flight_ends(recording)
    flown = episodes_table(recording, flights).join(ends)
    fighters = [recording.ids[each.entity] for each in meetings if each.maneuver in ("duel", ENGAGEMENT)]
    found = episodes_table(recording, meetings + find_routines(recording, meetings))
    table = pd.concat([found, flown[~flown["entity"].isin(fighters)]], ignore_index=True)
    civil = table["entity"].isin([id_ for id_, side in zip(recording.ids, recording.side, strict=True) if side < 0])
    return table.assign(loose=civil & (table["episode"] == "formation") & (table["median_range_m"] > _IN_TURN_M))
