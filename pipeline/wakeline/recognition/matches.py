"""Matches, their scale of quality, their competition and their table."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wakeline.compiled import Numbers
from wakeline.geometry.kinds import AIR
from wakeline.geometry.units import NAUTICAL_MILE_M
from wakeline.traces.recording import Recording
from wakeline.traces.schema import TIME_DTYPE, to_times

BOUNDARY = 60.0
NEAR_MISS = 20.0  # the lowest quality that is listed
DTYPES = {
    **dict.fromkeys(("recording", "entity", "target", "maneuver"), "str"),
    **dict.fromkeys(("start", "end"), TIME_DTYPE),
    "quality": "float64",
    "range_m": "float64",
    **dict.fromkeys(("range_category", "reason", "source", "basis"), "str"),
}

_FLAWLESS_DISTANCE = 0.1  # no track is measured more finely than this share of a tolerance
IN_ORDER_POINTS = 8.0  # in a competition, for each neighbour that a match has as its examples do
# Where near ends and far begins.
_AIR_RANGES_M = (10 * NAUTICAL_MILE_M, 25 * NAUTICAL_MILE_M)
_SURFACE_RANGES_M = (0.25 * NAUTICAL_MILE_M, NAUTICAL_MILE_M)


class Match(NamedTuple):
    maneuver: str
    start_s: float
    end_s: float
    quality: float
    entity: int = 0
    target: int = -1
    range_m: float = np.nan  # to the target, at the start
    reason: str = ""
    family: str = ""
    source: str = "recognizer"
    basis: str = "built-in"  # what its quality rests on; else "examples" or "ratings"


class ExampleSpan(NamedTuple):
    """Where an example lies."""

    recording: str
    entity: int
    start_s: float
    end_s: float


def name_key(name: str) -> str:
    """Return what is left of a manoeuvre's name without its letter case, spaces and dashes."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold().rstrip("."))


def quality_at(distance: Numbers) -> Numbers:
    """Return 0 to 100 for an error in tolerances: the boundary at 1, and nothing left at about 2.4."""
    lost = (100.0 - BOUNDARY) * (distance - _FLAWLESS_DISTANCE) / (1.0 - _FLAWLESS_DISTANCE)
    return np.clip(100.0 - lost, 0.0, 100.0)


def explained(quality: Numbers) -> Numbers:
    """Return whether a match has lost enough points to be given a reason."""
    return quality < 99.95


def distance_at(quality: float) -> float:
    return _FLAWLESS_DISTANCE + (100.0 - quality) * (1.0 - _FLAWLESS_DISTANCE) / (100.0 - BOUNDARY)


def rivals(one: Match, other: Match) -> bool:
    """Return whether two matches share more than half of the shorter one."""
    shared_s = min(one.end_s, other.end_s) - max(one.start_s, other.start_s)
    return 2 * shared_s > min(one.end_s - one.start_s, other.end_s - other.start_s)


def free_spans_s(match: Match, others: Iterable[Match]) -> list[tuple[float, float]]:
    """Return the parts of a match before, between and after the others that meet it. Some may have no length."""
    spans, from_s = [], match.start_s
    for start_s, end_s in sorted(each[1:3] for each in others if each.end_s > from_s and each.start_s < match.end_s):
        spans.append((from_s, start_s))
        from_s = max(from_s, end_s)
    return [*spans, (from_s, match.end_s)]


def comes_next(first_s: float, last_s: float, next_first_s: float, next_last_s: float) -> bool:
    """Return whether one span begins about where another ends."""
    return 2 * abs(next_first_s - last_s) < min(last_s - first_s, next_last_s - next_first_s)


def compete(matches: Iterable[Match], merit: Callable[[Match], float] = lambda match: match.quality) -> list[Match]:
    """Return, of each entity's rivals within a family, those of most merit."""
    kept = []
    for field in _fields(matches):
        slot_s = sum(match.end_s - match.start_s for match in field) / len(field) + 1.0
        slots: dict[int, list[Match]] = defaultdict(list)  # by time, so that a long track costs no more per match
        for match in sorted(field, key=merit, reverse=True):
            met = [slots[slot] for slot in range(int(match.start_s // slot_s), int(match.end_s // slot_s) + 1)]
            if not any(rivals(match, other) for slot in met for other in slot):
                kept.append(match)
                for slot in met:
                    slot.append(match)
    return kept


def best_account(matches: list[Match], follows: Mapping[str, Collection[str]] | None = None) -> list[Match]:
    """Return, of each entity's matches within a family, the set with no rivals that explains most, and best.

    By quality alone, a half loop would displace each figure that holds one. `follows` holds, for each manoeuvre,
    those that its examples come straight after: a schedule's order tells apart figures whose paths are alike.
    """
    chain = set()
    for field in _fields(matches):
        found = sorted((match for match in field if match.quality >= BOUNDARY), key=lambda m: m.start_s + m.end_s)
        middles_s = [(match.start_s + match.end_s) / 2 for match in found]
        longest_s = max((match.end_s - match.start_s for match in found), default=0.0)
        totals: list[tuple[float, int]] = []  # of the best chain that ends in each match, and the match before
        best_yet: list[tuple[float, int]] = [(0.0, -1)]  # of the best chain among the first so many
        for place, match in enumerate(found):
            clear = bisect_left(middles_s, match.start_s - longest_s)
            before = [
                (totals[at][0] + _gain_in_order(found[at], match, follows or {}), at)
                for at in range(clear, place)
                if not rivals(found[at], match)
            ]
            total, link = max([best_yet[clear], *before])
            totals.append((total + _worth(match), link))
            best_yet.append(max(best_yet[-1], (totals[-1][0], place)))
        link = best_yet[-1][1]
        while link >= 0:
            chain.add(found[link])
            link = totals[link][1]
    return compete(matches, lambda match: match.quality + 100 * (match in chain))


def _worth(match: Match, favour: float = 0.0) -> float:
    return (match.quality + favour - BOUNDARY + 5.0) ** 2 * (match.end_s - match.start_s + 1e-3)


def _gain_in_order(one: Match, other: Match, follows: Mapping[str, Collection[str]]) -> float:
    if one.maneuver not in follows.get(other.maneuver, ()) or not comes_next(*one[1:3], *other[1:3]):
        return 0.0
    return sum(_worth(match, IN_ORDER_POINTS) - _worth(match) for match in (one, other))


def _fields(matches: Iterable[Match]) -> Iterable[list[Match]]:
    fields = defaultdict(list)
    for match in matches:
        fields[match.entity, match.family].append(match)
    return fields.values()


def typed_table(rows: Sequence[tuple[Any, ...]], dtypes: Mapping[str, str]) -> pd.DataFrame:
    """Return rows as a table of these columns. `start` and `end` are given in epoch seconds."""
    columns = zip(*rows, strict=True) if rows else [()] * len(dtypes)
    typed = {
        name: to_times(np.array(cells, dtype=float)) if name in ("start", "end") else pd.array(list(cells), dtype)
        for (name, dtype), cells in zip(dtypes.items(), columns, strict=True)
    }
    return pd.DataFrame(typed, copy=False)


def _range_category(range_m: float, kind: int) -> str | None:
    near_m, far_m = _AIR_RANGES_M if kind == AIR else _SURFACE_RANGES_M
    return "near" if range_m < near_m else "medium" if range_m < far_m else "far" if range_m >= far_m else None


def matches_table(found: Iterable[tuple[Recording, list[Match]]]) -> pd.DataFrame:
    """Return the matches of these recordings, for `best_first` to finish."""
    rows = []
    for recording, matches in found:
        ids, kinds = [*recording.ids, None], recording.kind.tolist()
        for match in matches:
            who = (recording.name, ids[match.entity], ids[match.target])
            category = _range_category(match.range_m, kinds[match.entity])
            basis = match.basis if match.source == "recognizer" else None
            rows.append((*who, *match[:4], match.range_m, category, match.reason or None, match.source, basis))
    return typed_table(rows, DTYPES)


def best_first(table: pd.DataFrame) -> pd.DataFrame:
    table = table.round({"quality": 1, "range_m": 0})
    order = ["quality", "recording", "entity", "start", "maneuver"]
    return table.sort_values(order, ascending=[False, True, True, True, True], ignore_index=True)
