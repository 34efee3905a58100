"""Which of two entities that move together is following the other: a logistic regression on a few signs.

No one sign suffices. An escort may lie ahead and turn first, and a boat astern cuts the corners.
A level vector is a complex number, north + i·east.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wakeline.compiled import Bools, Floats, Numbers

LIKELY = 0.4  # log odds of three to two. Below them, a learner may take either of the two as its reference
RUN_IN = 12  # samples before they are together, in which the joining shows
_WINDOW = 10  # samples over which a speed is averaged
_CALM, _STEADY = 0.004, 0.008  # shares of the speed: a smaller change between samples, or over them all, says nothing
_MOST_LOG_RATIO = 1.5


class Signs(NamedTuple):
    """Each is positive where the first of a pair looks like the follower, and changes sign if they are swapped."""

    astern: float  # the cosine of the other's angle off our common course
    lag: float  # -1 to 1: who takes out a difference in velocity
    effort: float  # the log ratio of the changes in velocity, which includes joining
    throttle: float  # the log ratio of the variances in speed
    smaller: float  # the log ratio of the lengths, where both are known


# `python -m targets.leading` fits the first four. Its recordings state no lengths, so the last is a judgement: a vessel
# half as long is four times as likely to be the follower.
_WEIGHTS = Signs(astern=0.8, lag=0.5, effort=1.4, throttle=1.35, smaller=2.0)
_WEIGHTS_IN_AIR = _WEIGHTS._replace(astern=12.0, smaller=0.0)  # by custom, a formation's leader flies in front


def following(signs: Signs, airborne: bool) -> float:
    """Return the log odds that the first of a pair follows the second, and does not lead it."""
    return float(np.dot(signs, _WEIGHTS_IN_AIR if airborne else _WEIGHTS))


def signs_of(velocities_mps: Numbers, astern: Floats, together: Bools, lengths_m: tuple[float, float]) -> Signs:
    """Return the signs from the two velocities, by (entity, sample), and from the cosine `astern` at each sample."""
    smaller = _log_ratio(*lengths_m[::-1]) if all(length_m > 0 for length_m in lengths_m) else 0.0
    known = np.isfinite(velocities_mps).all(axis=0)
    used = known & (np.convolve(together, np.ones(RUN_IN + 1))[RUN_IN:] > 0)
    steps = used[1:] & used[:-1]
    if steps.sum() < 3 or not (together & known).any():
        return Signs(0.0, 0.0, 0.0, 0.0, smaller)
    changes_mps, speeds_mps = np.diff(velocities_mps)[:, steps], np.abs(velocities_mps[:, used])
    difference_mps = velocities_mps[0] - velocities_mps[1]
    pushes = (changes_mps.sum(axis=0) * np.conj(difference_mps[1:] + difference_mps[:-1])[steps]).real
    calm = (_CALM * speeds_mps.mean()) ** 2 * steps.sum() + 1e-9
    lag = -pushes.sum() / (np.abs(pushes).sum() + 4 * calm)
    effort = _log_ratio(*((np.abs(changes_mps) ** 2).sum(axis=1) + calm))
    return Signs(float(astern[together & known].mean()), float(lag), effort, _throttle(speeds_mps), smaller)


def _throttle(speeds_mps: Floats) -> float:
    """Return the log of how much more the first's speed varies, clear of the noise. In a turn a follower's must."""
    if speeds_mps.shape[1] <= 3 * _WINDOW:
        return 0.0
    floor = (_STEADY * speeds_mps.mean()) ** 2 + 3 * np.diff(speeds_mps).var() / _WINDOW + 1e-9
    return _log_ratio(*(sliding_window_view(speeds_mps, _WINDOW, axis=1).mean(axis=2).var(axis=1) + floor))


def _log_ratio(first: float, second: float) -> float:
    return float(np.clip(np.log(first / second), -_MOST_LOG_RATIO, _MOST_LOG_RATIO))
