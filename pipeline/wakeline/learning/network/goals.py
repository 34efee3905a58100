"""How near its goal a step keeps."""

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.learning.network.fitting import Candidate
from wakeline.learning.network.likelihood import Intervals, has_goal
from wakeline.runtime.laws import Law

NEAR_SCATTERS = 2.0  # within so many times the usual distance from a goal counts as there
_NEAR_M = {False: 35.0, True: 8.0}  # by whether it flies: and so does this


def stays(intervals: Intervals, law: Law) -> bool:
    """Return whether a law has a goal and remains at it."""
    return has_goal(law, intervals.scale) and not law.ends_at_goal


def distances_to_goal_m(intervals: Intervals, candidate: Candidate, number: int, span: Ints) -> Floats:
    """Return the distance at the report that opens each interval of a span of one demonstration."""
    rows = np.arange(*span) + intervals.row_shift(number, candidate.references[number])
    to_goal_m = candidate.law.to_goal_m(candidate.each[number], intervals.span(rows).sight)
    return np.asarray(np.abs(to_goal_m))


def tolerance_m(intervals: Intervals, candidate: Candidate, spans: Ints) -> float:
    """Return how near the goal counts as there."""
    least_m = _NEAR_M[intervals.scale.airborne]
    if candidate.law.ends_at_goal:
        return max(least_m, intervals.shortest_s / 3 * intervals.scale.cruise_mps)
    strayed_m = _strayed_m(intervals, candidate, spans)
    return max(least_m, NEAR_SCATTERS * float(np.median(strayed_m))) if len(strayed_m) > len(spans) else least_m


def looseness(intervals: Intervals, steps: list[tuple[Candidate, Ints]]) -> float:
    """Return how much the teacher wanders about the goals of these steps and spans: 0 for a script, and at most 1."""
    strayed_m = [each for step in steps for each in _strayed_m(intervals, *step)]
    return min(float(np.median(strayed_m or [0.0])) / _NEAR_M[intervals.scale.airborne], 1.0) ** 2


def _strayed_m(intervals: Intervals, candidate: Candidate, spans: Ints) -> list[float]:
    """Return the distances from the goal after each span first came about as near as it ever did."""
    strayed_m = []
    for number, span in enumerate(spans if stays(intervals, candidate.law) else ()):
        distances_m = distances_to_goal_m(intervals, candidate, number, span)
        known_m = distances_m[np.isfinite(distances_m)]
        near = known_m <= 2 * known_m.min(initial=np.inf) + _NEAR_M[intervals.scale.airborne]
        strayed_m += known_m[np.logical_or.accumulate(near)][1:].tolist()
    return strayed_m
