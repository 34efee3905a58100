"""Whether examples show an activity, which may go on for any length of time, or a figure, which has one shape."""

from collections.abc import Sequence

import numpy as np

from wakeline.geometry.kinds import AIR
from wakeline.recognition.activities.features import APART, WIDE_STEPS, Sampling, columns, fixes_of
from wakeline.recognition.activities.learning import ROUND_AND_ROUND_DEG, sampling_for
from wakeline.recognition.examples import Example

STEEP_SHARE = 0.1  # of the time. What climbs or dives at over 45° for longer is aerobatics
# Only what goes round and round can be an activity if it is briefer than the first, and no figure outlasts the second.
_AIR_SPAN_S, _SURFACE_SPAN_S = (120.0, 1200.0), (60.0, 1800.0)
_STRAIGHT_DEG, _CORNER_DEG = 25.0, 90.0
_STEADY, _APART = np.log(2.0), np.log(APART)  # ratios of speed


def share_going_on(examples: Sequence[Example]) -> float:
    """Return the share of the examples that have no shape that matters."""
    sampling = sampling_for(examples)
    return sum(_goes_on(each, sampling) for each in examples) / len(examples)


def _goes_on(example: Example, sampling: Sampling) -> bool:
    fixes = fixes_of(example.scene.recording, np.array([example.entity]), sampling)
    marked = fixes.between(example.entity, example.start_s, example.end_s)
    least_s, most_s = _AIR_SPAN_S if sampling.kind == AIR else _SURFACE_SPAN_S
    if example.duration_s >= most_s:
        return True
    if len(marked) < 2 or fixes.steep[marked].mean() > STEEP_SHARE:
        return False
    if (bend_deg := np.ptp(fixes.course_deg[marked[:-1]])) >= ROUND_AND_ROUND_DEG:
        return True
    speed = fixes.values[:, columns("speed")][:, 0]
    low, usual, high = np.quantile(speed[marked], [0.25, 0.5, 0.75])
    sides = [speed[side] - usual for side in fixes.beside(marked, WIDE_STEPS) if len(side)]
    hurried = any(side.min() < -_APART for side in sides)
    if len(marked) == 2:  # one leg cannot bend, so it may well be part of a turn
        bend_deg = np.ptp(fixes.course_deg[max(marked[0] - 1, 0) : marked[-1] + 1]) / 2
    held = high - low < _STEADY and bend_deg < (_CORNER_DEG if hurried else _STRAIGHT_DEG)
    return bool(example.duration_s >= least_s and (fixes.slowed_for(marked) or held))
