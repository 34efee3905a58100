"""Nearest replays: repeat what the person did next, from the training moments that are most like our start.

It is hard to beat wherever a behaviour is tied to a place or to a reference. But nobody can read or edit it, and it
reacts to nothing.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Numbers
from wakeline.evaluation.places import displaced, offsets_m, places_of
from wakeline.evaluation.windows import Window
from wakeline.geometry.angles import right_ahead
from wakeline.geometry.relative import velocity_mps

_FADE_S = 80.0  # the time constant with which our offset from a replay dies away
_LEAD_S = 60.0  # a difference of velocity counts as the distance that it makes in this time
_STEPS_IN_HORIZON = 120
_MOST_MOMENTS = 200_000


class TrackStates(NamedTuple):
    """States by axis and time. The reference's are NaN where there is none."""

    place: Floats
    velocity_mps: Floats
    course_deg: Floats
    sideways_mps2: Floats
    reference_place: Floats
    reference_velocity_mps: Floats
    bow_deg: Floats


class Anchor(ABC):
    """What a replay is tied to."""

    coasts = True  # whether a replay that runs out goes on at its last velocity, or stays where it is

    @abstractmethod
    def applies(self, windows: Sequence[Window], duel: bool) -> bool: ...

    def path_m(self, moments: TrackStates, origin: Floats) -> Floats:
        return offsets_m(origin, moments.place)

    @abstractmethod
    def key_m(self, moments: TrackStates, path_m: Floats, lead_s: float) -> Floats:
        """Return the vector in which two moments are compared."""

    @abstractmethod
    def placed(self, window: Window, replays_m: Floats, start_m: Floats, turn_deg: Floats, origin: Floats) -> Floats:
        """Return the places of replays that are begun at our start. `turn_deg` is from their courses to ours."""


class _OnTheGround(Anchor):
    def applies(self, windows: Sequence[Window], duel: bool) -> bool:
        return not duel

    def key_m(self, moments: TrackStates, path_m: Floats, lead_s: float) -> Floats:
        return np.vstack([path_m, lead_s * moments.velocity_mps])

    def placed(self, window: Window, replays_m: Floats, start_m: Floats, turn_deg: Floats, origin: Floats) -> Floats:
        return displaced(origin, replays_m + faded(start_m - replays_m[:, :, :1], window.elapsed_s))


class _AroundTheReference(Anchor):
    coasts = False

    def applies(self, windows: Sequence[Window], duel: bool) -> bool:
        return not duel and any(window.reference is not None for window in windows)

    def path_m(self, moments: TrackStates, origin: Floats) -> Floats:
        return _seen(offsets_m(moments.reference_place, moments.place), moments.bow_deg)

    def key_m(self, moments: TrackStates, path_m: Floats, lead_s: float) -> Floats:
        relative_mps = moments.velocity_mps - moments.reference_velocity_mps
        return np.vstack([path_m, lead_s * _seen(relative_mps, moments.bow_deg)])

    def placed(self, window: Window, replays_m: Floats, start_m: Floats, turn_deg: Floats, origin: Floats) -> Floats:
        return from_reference(window, replays_m + faded(start_m - replays_m[:, :, :1], window.elapsed_s))


class _FromOurStart(Anchor):
    """For what can be done anywhere, such as a turn in a fight or in a thermal."""

    def applies(self, windows: Sequence[Window], duel: bool) -> bool:
        return True

    def key_m(self, moments: TrackStates, path_m: Floats, lead_s: float) -> Floats:
        other_m = offsets_m(moments.place, moments.reference_place), lead_s * moments.reference_velocity_mps
        vectors_m = [lead_s * moments.velocity_mps, *map(np.nan_to_num, other_m)]
        return np.vstack(
            [*(_seen(each, moments.course_deg) for each in vectors_m), moments.sideways_mps2 * lead_s**2 / 2]
        )

    def placed(self, window: Window, replays_m: Floats, start_m: Floats, turn_deg: Floats, origin: Floats) -> Floats:
        return displaced(window.start_place, _seen(replays_m - replays_m[:, :, :1], -turn_deg))


FRAMES = (_OnTheGround(), _AroundTheReference(), _FromOurStart())


class Replays:
    """The training tracks in one frame, end to end on one clock with a gap between each two."""

    def __init__(self, frame: Anchor, shown: Sequence[Window], horizon_s: float) -> None:
        self._frame, self._apart_s, self._lead_s = frame, horizon_s / 2, min(_LEAD_S, horizon_s / 2)
        durations_s = np.array([each.demonstration.duration_s for each in shown])
        self._step_s = max(horizon_s / _STEPS_IN_HORIZON, durations_s.sum() / _MOST_MOMENTS)
        clocks_s = [each.demonstration.clock_s(self._step_s) for each in shown]
        moments = TrackStates(*map(np.hstack, zip(*map(_recorded, shown, clocks_s), strict=True)))
        self._origin = moments.place[:, 0] * [1, 1, 0]
        path_m = frame.path_m(moments, self._origin)
        key_m = frame.key_m(moments, path_m, self._lead_s)
        known = np.isfinite(key_m).all(axis=0)
        track = np.repeat(np.arange(len(shown)), [len(clock_s) for clock_s in clocks_s])[known]
        elapsed_s = np.concatenate([clock_s - clock_s[0] for clock_s in clocks_s])[known]
        self._time_s = elapsed_s + track * (durations_s.max() + horizon_s)
        self._end_s = self._time_s[np.searchsorted(track, track, side="right") - 1]
        self._path_m, self._key_m, self._course_deg = path_m[:, known], key_m[:, known], moments.course_deg[known]

    def __len__(self) -> int:
        return len(self._time_s)

    def nearest(self, window: Window, count: int) -> Floats:
        """Return the places of up to so many replays from different trips, the nearest first; NaN if there is none."""
        start = _at_start(window)
        start_m = self._frame.path_m(start, self._origin)
        gaps = np.square(self._key_m - self._frame.key_m(start, start_m, self._lead_s)).sum(axis=0)
        left_s = self._end_s - self._time_s
        gaps[left_s < min(window.elapsed_s[-1], left_s.max()) / 2] = np.inf
        rows: list[int] = []
        while len(rows) < count and np.isfinite(gaps[row := int(gaps.argmin())]):
            rows.append(row)
            gaps[np.abs(self._time_s - self._time_s[row]) < self._apart_s] = np.inf
        if not rows:
            return np.full((3, 1, len(window.time_s)), np.nan)
        time_s, end_s = self._time_s[rows, None] + window.elapsed_s, self._end_s[rows, None]
        replays_m = self._at(np.minimum(time_s, end_s))
        if self._frame.coasts:
            last_mps = (self._at(end_s) - self._at(end_s - self._step_s)) / self._step_s
            replays_m += last_mps * np.maximum(time_s - end_s, 0.0)
        turn_deg = window.start.course_deg - self._course_deg[rows, None]
        return self._frame.placed(window, replays_m, start_m[:, :, None], turn_deg, self._origin)

    def _at(self, time_s: Floats) -> Floats:
        return np.array([np.interp(time_s, self._time_s, axis_m) for axis_m in self._path_m])


def faded(offset_m: Floats, elapsed_s: Floats) -> Floats:
    return np.asarray(offset_m * np.exp(-elapsed_s / _FADE_S))


def in_reference_frame(window: Window, places: Floats) -> Floats:
    """Return right, ahead and up from the window's reference; NaN where there is none."""
    if window.reference_track is None:
        return np.full(places.shape, np.nan)
    return _seen(offsets_m(places_of([window.reference_track]), places), window.reference_bow_deg)


def from_reference(window: Window, offset_m: Floats) -> Floats:
    """The inverse of `in_reference_frame`."""
    if window.reference_track is None or window.reference_bow_deg is None:
        return np.full(offset_m.shape, np.nan)
    return displaced(places_of([window.reference_track]), _seen(offset_m, -window.reference_bow_deg))


def _seen(vector: Floats, heading_deg: Numbers) -> Floats:
    return np.array([*right_ahead(vector[0], vector[1], heading_deg), vector[2]])


def _recorded(window: Window, time_s: Floats) -> TrackStates:
    own = window.demonstration.sample(time_s)
    sideways_mps2 = own.level_speed_mps * np.radians(own.turn_rate_dps)
    motion = places_of([own])[:, 0], np.array(own.velocity_mps), own.course_deg, sideways_mps2
    return TrackStates(*motion, *_reference(window, time_s))


def _at_start(window: Window) -> TrackStates:
    """Return what a controller is given too: nothing of the person's later reports."""
    start = window.start
    moving_mps = np.array(velocity_mps(start.speed_mps, start.course_deg, start.climb_mps))[:, None]
    sideways_mps2 = np.hypot(*moving_mps[:2]) * np.radians(start.turn_rate_dps)
    motion = window.start_place[:, None], moving_mps, np.array([start.course_deg]), sideways_mps2
    return TrackStates(*motion, *_reference(window, np.array([window.demonstration.start_s])))


def _reference(window: Window, time_s: Floats) -> tuple[Floats, Floats, Floats]:
    if window.reference is None:
        unknown = np.full((3, len(time_s)), np.nan)
        return unknown, unknown, unknown[0]
    recording = window.demonstration.recording
    other = recording.sample(window.reference, time_s)
    return places_of([other])[:, 0], np.array(other.velocity_mps), recording.bow_deg(window.reference, time_s)
