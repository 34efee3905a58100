"""Stops, and the trips between them, found in whole tracks.

A stop is a stay point: a spell without way on. Stops that lie together are one place. Scales come from the tracks.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy  # loads each subpackage when it is first used

from wakeline.compiled import Bools, Floats, Ints
from wakeline.errors import NothingToLearnError
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.frames import FramedTrack

NOWHERE = -1  # in place of a stop, where a trip came into view or went out of it

_LEAST_STOP_S = 15.0
_CALLING = 0.3  # of cruising speed. Between sparse reports, a short call shows only as a dip below this
_PLACE_RADIUS = 0.1  # of the distance that is run in one turning time
_TURNED = 0.5  # the change of velocity, as a share of the speed, that defines the turning time: about 30°
_LEAST_REPORTS = 2  # in a turning time. No quicker turn can be seen
_TURNS_PER_TRIP = 4  # the least number of turning times in a usual trip, however straight it is


class TripScale(NamedTuple):
    cruising_mps: float
    turning_s: float  # how long it takes, on average, to change course by 30° or speed by half

    @property
    def place_radius_m(self) -> float:
        return _PLACE_RADIUS * self.cruising_mps * self.turning_s


@dataclass(frozen=True, eq=False)
class Trip:
    track: FramedTrack
    origin: int  # the number of a place, or NOWHERE
    destination: int
    came_from: int = NOWHERE  # the origin of the trip before
    waited_s: float = np.nan  # at the origin, if the arrival there was seen


@dataclass(frozen=True)
class Trips:
    scale: TripScale
    places_m: Floats  # x and y by place, the busiest first
    trips: list[Trip]


class _Stop(NamedTuple):
    first: int  # rows of a track
    last: int
    place: int


def find_trips(tracks: Sequence[FramedTrack], most_turning_m: float = np.inf) -> Trips:
    """Return the places at which the tracks stop, and the tracks cut into trips there."""
    scale = scale_of(tracks)
    scale = scale._replace(turning_s=min(scale.turning_s, most_turning_m / scale.cruising_mps))
    spells = [_stays(track) for track in tracks]
    stays_m = [
        np.median(track.place_m[first : last + 1, :2], axis=0)
        for track, own in zip(tracks, spells, strict=True)
        for first, last in own
    ]
    labels, places_m = _clustered(np.reshape(stays_m, (-1, 2)), scale.place_radius_m)
    numbers, nearest = iter(labels.tolist()), scipy.spatial.KDTree(places_m)
    trips: list[Trip] = []
    for track, own in zip(tracks, spells, strict=True):
        stops = [_Stop(first, last, next(numbers)) for first, last in own] + _calls(track, nearest, scale)
        for trip in _between(track, _joined(track, sorted(stops), scale), scale):
            trips.append(_following(trips[-1], trip) if trips else trip)
    return Trips(scale, places_m, trips)


def scale_of(tracks: Sequence[FramedTrack]) -> TripScale:
    speed_mps = np.concatenate([np.empty(0), *(track.speed_mps for track in tracks)])
    moving_mps = [own_mps for track in tracks if len(own_mps := track.speed_mps[track.speed_mps > UNDER_WAY_MPS])]
    if not moving_mps:
        raise NothingToLearnError("The demonstrations never get under way. Give a span in which the entity moves.")
    # The median by distance, of each track and then over them. The root keeps one long track from deciding.
    usual_mps = [np.quantile(own_mps, 0.5, weights=own_mps, method="inverted_cdf") for own_mps in moving_mps]
    weights = np.sqrt([own_mps.sum() for own_mps in moving_mps])
    cruising_mps = float(np.quantile(usual_mps, 0.5, weights=weights, method="inverted_cdf"))
    step_s = float(tracks[0].time_s[1] - tracks[0].time_s[0])
    lengths = np.concatenate([np.diff(runs_of(track.speed_mps > UNDER_WAY_MPS)).ravel() for track in tracks])
    longest = max(np.median(lengths[lengths >= 0.05 * np.quantile(lengths, 0.9)]) / _TURNS_PER_TRIP, 2)
    velocity_mps = np.concatenate([track.velocity_mps for track in tracks])
    owner = np.repeat(np.arange(len(tracks)), [len(track.time_s) for track in tracks])
    rows = np.flatnonzero(speed_mps > cruising_mps / 2)
    lags, changes = [0], [0.0]
    while changes[-1] < _TURNED and lags[-1] < longest:
        lags.append(max(lags[-1] + 1, round(1.4 * lags[-1])))
        rows = rows[rows + lags[-1] < len(owner)]
        rows = rows[owner[rows + lags[-1]] == owner[rows]]
        change_mps = np.hypot(*(velocity_mps[rows + lags[-1]] - velocity_mps[rows]).T)
        changes.append(change_mps.sum() / speed_mps[rows].sum() if len(rows) else _TURNED)
    lag = np.interp(_TURNED, np.maximum.accumulate(changes), lags)
    reporting_s = np.nanmedian([track.shown.recording.step_s[track.shown.entity] for track in tracks])
    return TripScale(cruising_mps, float(max(step_s * min(lag, longest), _LEAST_REPORTS * max(reporting_s, step_s))))


def runs_of(holds: Bools) -> Ints:
    """Return the first row of each run of true values, and the row after its last."""
    return np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)


def _stays(track: FramedTrack) -> list[tuple[int, int]]:
    runs = runs_of(track.speed_mps <= UNDER_WAY_MPS).tolist()
    return [(first, end - 1) for first, end in runs if track.time_s[end - 1] - track.time_s[first] >= _LEAST_STOP_S]


def _clustered(stays_m: Floats, radius_m: float) -> tuple[Ints, Floats]:
    """Return the place of each stay, by average linkage, and the middle of each place."""
    if not len(stays_m):
        return np.empty(0, np.int64), stays_m
    cell_m = radius_m / 4  # so that the cost depends on the ground covered and not on the number of stays
    cells, cell_of = np.unique(np.round(stays_m / cell_m), axis=0, return_inverse=True)
    labels = np.zeros(len(stays_m), np.int64)
    if len(cells) > 1:
        labels = (
            scipy.cluster.hierarchy.fclusterdata(cells * cell_m, 2 * radius_m, "distance", method="average")[cell_of]
            - 1
        )
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    return labels, np.array([np.median(stays_m[labels == place], axis=0) for place in range(labels.max() + 1)])


def _calls(track: FramedTrack, places: "scipy.spatial.KDTree", scale: TripScale) -> list[_Stop]:
    """Return the calls at known places that fell between two reports."""
    shown, speed_mps, calls = track.shown, track.speed_mps, []
    if places.n and shown.recording.step_s[shown.entity] > _LEAST_STOP_S:
        for first, end in runs_of(speed_mps < _CALLING * scale.cruising_mps):
            slowest = int(first + speed_mps[first:end].argmin())
            distance_m, place = places.query(track.place_m[slowest, :2])
            if distance_m < scale.place_radius_m:
                calls.append(_Stop(slowest, slowest, int(place)))
    return calls


def _joined(track: FramedTrack, stops: Sequence[_Stop], scale: TripScale) -> list[_Stop]:
    """Return the stops, with those made one between which the entity only shifted her berth."""
    joined: list[_Stop] = []
    for stop in stops:
        if joined and (stop.first <= joined[-1].last or not _goes_away(track[joined[-1].last : stop.first + 1], scale)):
            before = joined.pop()
            longer = max(before, stop, key=lambda each: each.last - each.first)
            stop = _Stop(before.first, max(before.last, stop.last), longer.place)
        joined.append(stop)
    return joined


def _goes_away(track: FramedTrack, scale: TripScale) -> bool:
    return bool(np.hypot(*(track.place_m[:, :2] - track.place_m[0, :2]).T).max() > 2 * scale.place_radius_m)


def _between(track: FramedTrack, stops: Sequence[_Stop], scale: TripScale) -> list[Trip]:
    end = len(track.time_s) - 1
    ends = pairwise([_Stop(0, 0, NOWHERE), *stops, _Stop(end, end, NOWHERE)])
    trips = (Trip(track[left.last : reached.first + 1], left.place, reached.place) for left, reached in ends)
    return [trip for trip in trips if _goes_away(trip.track, scale)]


def _following(before: Trip, trip: Trip) -> Trip:
    """Return the trip with what led up to it, if the one before brought the same entity to its origin."""
    if before.track.shown is not trip.track.shown or not before.destination == trip.origin != NOWHERE:
        return trip
    return replace(trip, came_from=before.origin, waited_s=float(trip.track.time_s[0] - before.track.time_s[-1]))
