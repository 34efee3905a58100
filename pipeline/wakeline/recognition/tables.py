"""The groups, episodes and patterns of many recordings, each as one table."""

from functools import partial

import pandas as pd

from wakeline.partitions.pieces import Piece, Shelf
from wakeline.partitions.work import Work
from wakeline.recognition import groups
from wakeline.recognition import timeline as timelines
from wakeline.recognition.discovery import discover_patterns
from wakeline.recognition.episodes import DTYPES, episodes_table, find_episodes, longest_first
from wakeline.recognition.matches import typed_table
from wakeline.recognition.scenes import Scenes
from wakeline.traces.schema import TIME_DTYPE

_PATTERN_DTYPES = {
    **dict.fromkeys(("recording", "entity", "maneuver"), "str"),
    **dict.fromkeys(("start", "end"), TIME_DTYPE),
    "target": "str",
    "instances": "int64",
    "description": "str",
}


def groups_in(shelf: Shelf, work: Work, near_m: float | None = None, share: float = groups.USUALLY) -> pd.DataFrame:
    return work.table(partial(_groups, near_m, share), list(shelf.pieces.values()), "Grouping", groups.DTYPES)


def timeline_in(shelf: Shelf, work: Work, near_m: float | None = None) -> pd.DataFrame:
    return work.table(partial(_timeline, near_m), list(shelf.pieces.values()), "Following groups", timelines.DTYPES)


def episodes_in(shelf: Shelf, work: Work) -> pd.DataFrame:
    return longest_first(work.table(_episodes, list(shelf.pieces.values()), "Finding episodes", DTYPES))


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
    recording = piece.recording()
    return episodes_table([(recording, find_episodes(recording))])
