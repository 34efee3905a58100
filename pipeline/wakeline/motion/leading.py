"""Which of two entities that move together is following the other."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wakeline.compiled import Bools, Floats, Numbers

CLEARLY = 1.0
RUN_IN = 12  # samples before a station, in which the joining shows
_WINDOW = 10  # samples
_SIZE_RATIO = 1.5


def keeps_station(length_m: float, other_length_m: float, astern: bool) -> bool:
    """Return whether, of two in company, this one follows: it is much the smaller, or else it is the one astern."""
    if length_m > _SIZE_RATIO * other_length_m > 0 or other_length_m > _SIZE_RATIO * length_m > 0:
        return length_m < other_length_m
    return astern


def following(first_mps: Numbers, second_mps: Numbers, together: Bools, lengths_m: tuple[float, float]) -> float:
    """Return how plainly the first follows the second: positive if it does, and negative if it leads.

    A follower is the one who joins, who takes out a difference in velocity, who works harder at helm and throttle, and
    is seldom much the larger. No one sign suffices: a boat ahead turns first, and one astern cuts the corners.
    """
    pairs = together[1:] & together[:-1] & np.isfinite(np.diff(first_mps - second_mps))
    size = 0.6 * float(np.clip(np.log(lengths_m[1] / lengths_m[0]), -1.5, 1.5)) if min(lengths_m) > 0 else 0.0
    if pairs.sum() < 3:
        return size
    first_change, second_change = np.diff(first_mps)[pairs], np.diff(second_mps)[pairs]
    difference = first_mps - second_mps
    pushes = ((first_change + second_change) * np.conj(difference[1:] + difference[:-1])[pairs]).real
    calm = (0.004 * np.abs(first_mps[1:][pairs]).mean()) ** 2 * pairs.sum() + 1e-9
    lag = -pushes.sum() / (np.abs(pushes).sum() + 4 * calm)
    effort = np.log(((np.abs(first_change) ** 2).sum() + calm) / ((np.abs(second_change) ** 2).sum() + calm))
    both_mps = np.array([first_mps[1:][pairs], second_mps[1:][pairs]])
    restless = np.clip(1.5 * _throttle(np.abs(both_mps)) + 2.0 * _weaving(both_mps), -2.0, 2.0)
    joining = _joining(first_mps, second_mps, together)
    return float(1.5 * lag + np.clip(effort, -1.2, 1.2) + restless + 2.5 * joining + size)


def _throttle(speeds_mps: Floats) -> float:
    """Return the log of how much more the first's speed varies, clear of the noise. In a turn a follower's must."""
    if speeds_mps.shape[1] <= 3 * _WINDOW:
        return 0.0
    floor = (0.008 * speeds_mps.mean()) ** 2 + 3 * np.diff(speeds_mps).var() / _WINDOW + 1e-9
    first, second = sliding_window_view(speeds_mps, _WINDOW, axis=1).mean(axis=2).var(axis=1) + floor
    return float(np.log(first / second))


def _weaving(velocities_mps: Numbers) -> float:
    """Return the log of how much more the first usually wanders from a straight run. Turns are too rare to count."""
    if velocities_mps.shape[1] <= 6 * _WINDOW:
        return 0.0
    smooth_mps = sliding_window_view(velocities_mps, _WINDOW, axis=1) @ np.hanning(_WINDOW + 2)[1:-1]
    changes_mps = np.abs(smooth_mps[:, _WINDOW:] - smooth_mps[:, :-_WINDOW])
    first, second = np.percentile(changes_mps, 40, axis=1) + 0.002 * np.abs(smooth_mps).mean() + 1e-9
    return float(np.log(first / second))


def _joining(first_mps: Numbers, second_mps: Numbers, together: Bools) -> float:
    """Return 1 if the first alone altered course and speed for them to go on together, and -1 if the second did."""
    start = max(int(together.argmax()), 3)
    both_mps = np.stack([first_mps, second_mps])
    before_mps, after_mps = both_mps[:, max(start - _WINDOW, 0) : start + 1], both_mps[:, together][:, RUN_IN:]
    if after_mps.shape[1] < _WINDOW:
        return 0.0
    first, second = np.abs(before_mps.mean(axis=1) - after_mps[:, :_WINDOW].mean(axis=1))
    usual_mps = 0.25 * np.abs(after_mps[:, 0]).mean()  # less than this is wandering, or noise
    return float((first - second) / (first + second + usual_mps)) if first + second > usual_mps else 0.0
