"""Where aircraft are on the ground, and heights that agree there from flight to flight.

A barometric height puts the same runway a hundred metres higher on one day than on another. So each flight is moved up
or down until it touches the ground where the others do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from wakeline.compiled import Bools, Floats, Ints
from wakeline.recognition.frames import FramedTrack
from wakeline.recognition.trips import TripScale, runs_of
from wakeline.runtime.actions.route.routine import BAROMETRIC_M, TAXIING_MPS

_FIELD_M = 3000.0  # ground within this range is one airfield, of one elevation
_TOUCHING_M = (1.0, 12.0)  # for exact heights, and for barometric ones, which come in steps of up to 100 ft
_MOST_MARKS = 2000


@dataclass(frozen=True)
class Ground:
    """The places at which aircraft taxied or rolled."""

    marks_m: Floats  # x, y and height above the field
    field_m: float
    field_spread_m: float
    reach_m: float  # from a mark, within which there is a runway to touch

    @cached_property
    def _nearest(self) -> KDTree:
        return KDTree(self.marks_m[:, :2])

    def under(self, place_m: Floats) -> Floats:
        """Return the height of the ground under each place, or NaN where no aircraft has been on it."""
        distance_m, mark = self._nearest.query(place_m[:, :2])
        return np.where(distance_m < self.reach_m, self.marks_m[mark, 2], np.nan)

    def touched(self, place_m: Floats) -> Bools:
        return np.asarray(place_m[:, 2] < self.under(place_m) + np.clip(self.field_spread_m / 4, *_TOUCHING_M))

    def departing(self, states: Floats) -> Bools:
        """Tell where a trip, as x, y, height and velocity, taxis out or rolls to take off.

        That must make no lane with a landing roll, or runs would break off their take-offs and taxi in.
        """
        departing, speed_mps = np.zeros(len(states), np.bool_), np.hypot(*states[:, 3:].T)
        for first, end in runs_of(self.touched(states[:, :3])):
            if first == 0 and speed_mps[0] < TAXIING_MPS:
                departing[:end] = end < len(states)
            elif end < len(states) and speed_mps[first:end].min() < TAXIING_MPS:
                departing[first + speed_mps[first:end].argmin() : end] = True
        return departing


def levelled(tracks: Sequence[FramedTrack], scale: TripScale) -> tuple[list[FramedTrack], Ground | None]:
    """Return the tracks with heights above the airfield, if they show one, and without ends that hang in the air."""
    everywhere_m = np.concatenate([track.place_m for track in tracks])
    some_m = everywhere_m[:: 1 + len(everywhere_m) // (10 * _MOST_MARKS)]
    rolling = [_rolling(track, some_m) for track in tracks]
    kept = [_flown(track, rolls) for track, rolls in zip(tracks, rolling, strict=True)]
    pairs = [(track[rows], rolls[rows]) for track, rolls, rows in zip(tracks, rolling, kept, strict=True) if rows]
    visits_m = np.array([np.median(track.place_m[rolls], axis=0) for track, rolls in pairs if rolls.any()])
    if not len(visits_m):
        return [track for track, _ in pairs], None
    fields = KDTree(visits_m[:, :2])
    elevations_m = np.array([np.median(visits_m[near, 2]) for near in _within_field(fields, visits_m)])
    field_m = float(np.quantile(elevations_m, 0.5, method="lower"))
    marks_m = np.concatenate([track.place_m[rolls] for track, rolls in pairs])
    marks_m = marks_m[np.unique(np.round(marks_m[:, :2] / scale.place_radius_m), axis=0, return_index=True)[1]]
    marks_m[:, 2] = elevations_m[fields.query(marks_m[:, :2])[1]] - field_m
    spread_m = float(np.median(np.abs(visits_m[:, 2] - elevations_m)) * 1.48)
    ground = Ground(marks_m, field_m, spread_m, 0.5 * scale.turning_s * scale.cruising_mps)
    return [_above(ground, track, rolls) for track, rolls in pairs], ground


def _within_field(fields: KDTree, visits_m: Floats) -> list[Ints]:
    distance_m, visit = fields.query(visits_m[:, :2], k=list(range(1, min(len(visits_m), 500) + 1)))
    return [row[near < _FIELD_M] for row, near in zip(visit, distance_m, strict=True)]


def _rolling(track: FramedTrack, some_m: Floats) -> Bools:
    """Tell where the aircraft is slow, and about as low as any comes near there."""
    rolls = track.speed_mps < TAXIING_MPS
    for first, end in runs_of(rolls):
        middle_m = np.median(track.place_m[first:end], axis=0)
        near = np.hypot(*(some_m[:, :2] - middle_m[:2]).T) < 2 * _FIELD_M
        rolls[first:end] = not near.any() or middle_m[2] < np.quantile(some_m[near, 2], 0.05) + BAROMETRIC_M
    return rolls


def _flown(track: FramedTrack, rolls: Bools) -> slice | None:
    """Return the track without a position that stands still in the air at either end, as a lost signal's does."""
    sound = np.flatnonzero(rolls | (track.speed_mps >= TAXIING_MPS))
    return slice(sound[0], sound[-1] + 1) if len(sound) > 3 else None


def _above(ground: Ground, track: FramedTrack, rolls: Bools) -> FramedTrack:
    height_m, under_m = track.place_m[:, 2] - ground.field_m, ground.under(track.place_m)
    over_m = height_m - under_m
    lowest_m = np.min(over_m, where=np.isfinite(over_m), initial=np.inf)
    if (known := rolls & np.isfinite(over_m)).any():
        height_m = height_m - np.median(over_m[known])
    elif abs(lowest_m) < 2.5 * ground.field_spread_m:  # a touch and go
        height_m = height_m - lowest_m
    height_m = np.where(known, under_m, np.fmax(height_m, under_m))
    return replace(track, place_m=np.column_stack([track.place_m[:, :2], height_m]))
