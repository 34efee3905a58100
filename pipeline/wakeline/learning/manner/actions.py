"""What a vessel did about a meeting, judged against holding her course and speed."""

from typing import NamedTuple

import numpy as np

from wakeline.learning.manner.meetings import MAKING_WAY_MPS, STEP_S, RecordedMeeting, closest_m

_STEADY_STEPS = 9  # her way is the mean over so many steps, which spans two of the usual AIS reports
_STEADY_DEG = 5.0  # if her course ranged over more in that time, she was already in a turn
_OPENED = 1.5  # she acted if the pass was this many times wider than it would have been
_LEAST_GAIN_M = 30.0  # and wider by more than the errors of two positions
_ONSET_SHARE = 0.1  # of the gain: her action has begun once it has won this much


class Avoidance(NamedTuple):
    range_m: float  # when she began
    alteration_deg: float
    by_engine: bool  # her change of speed did more than her change of course
    passing_m: float


def avoidance_in(meeting: RecordedMeeting) -> Avoidance | None:
    """Return how she left a steady way that led too near the other vessel, provided that she then came back to it.

    An alteration that she does not undo is a bend of the channel or a new leg.
    """
    ours_m, hers_m, closest, passing_m = meeting.ours_m, meeting.hers_m, meeting.closest, meeting.passing_m
    if closest <= _STEADY_STEPS:
        return None
    steps_m = np.diff(ours_m)
    before_m = np.lib.stride_tricks.sliding_window_view(steps_m[: closest - 1], _STEADY_STEPS)
    ways_m, onsets = before_m.mean(axis=1), np.arange(_STEADY_STEPS, closest)
    steady = np.ptp(np.angle(before_m * ways_m.conj()[:, None], deg=True), axis=1) < _STEADY_DEG
    since = np.maximum(np.arange(len(ours_m)) - onsets[:, None], 0)
    would_m = closest_m(hers_m[onsets[:, None] + since] - ours_m[onsets, None] - ways_m[:, None] * since)
    would_m[~steady | (np.abs(ways_m) < MAKING_WAY_MPS * STEP_S)] = np.inf
    least_m = would_m.min()
    if passing_m < max(_OPENED * least_m, least_m + _LEAST_GAIN_M):
        return None
    chosen = np.flatnonzero(would_m <= least_m + _ONSET_SHARE * (passing_m - least_m))[-1]
    onset, way_m = onsets[chosen], ways_m[chosen]
    change = steps_m[onset:] / way_m  # its angle is her alteration, and its size her share of her speed
    by_helm_m, by_engine_m = (
        closest_m(hers_m[onset + 1 :] - ours_m[onset] - way_m * np.cumsum(part))
        for part in (np.exp(1j * np.angle(change)), np.abs(change))
    )
    by_engine = bool(by_engine_m > by_helm_m)
    departure = np.abs(change) - 1.0 if by_engine else np.angle(change)
    peak = int(np.abs(departure[: closest - onset]).argmax())
    if not (departure[peak:] * departure[peak] < 0.5 * departure[peak] ** 2).any():
        return None
    alteration_deg = float(np.abs(np.angle(change[: closest - onset], deg=True)).max())
    return Avoidance(float(abs(hers_m[onset] - ours_m[onset])), alteration_deg, by_engine, passing_m)
