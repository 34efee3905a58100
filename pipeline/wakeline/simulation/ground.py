"""How high the ground lies under a recorded flight, and which flights ended on it.

A recording seldom states the terrain. But vehicles stand on it, aircraft park on it, and what falls ends on it, while
nothing flies below it.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, GROUND, SEA
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

NO_GROUND_M = -1000.0  # for tracks without heights, which must not strike it
_NEAR_M, _FAR_M = 20_000.0, 80_000.0
_LEEWAY_M = 30.0
_STILL_MPS = 5.0
_FALLING_MPS = 15.0
_FASTEST_LANDING_MPS = 120.0
_RELIEF_M = 300.0  # what ends higher than this over the lowest point nearby ended in the air
_FALSE_SHARE = 0.01  # of the heights near by. A transponder may send a few of 0 from a field in the hills
_AFTERWARDS_S = 2.0
_MOST_FIXES = 20_000


@dataclass(frozen=True)
class _Survey:
    """Places are (lat, lon, alt_m) by column."""

    end_s: Floats  # by entity: when it last moved
    touched: Floats  # places that lie on the ground
    toucher: Ints


_SURVEYS: WeakKeyDictionary[Recording, _Survey] = WeakKeyDictionary()


def ground_height_m(demonstration: Demonstration) -> float:
    """Return one height for the ground around this flight: sea level, unless the recording shows otherwise."""
    recording = demonstration.recording
    rows = recording.rows(demonstration.entity)
    first, end = rows.start + np.searchsorted(recording.time_s[rows], [demonstration.start_s, demonstration.end_s])
    during = slice(max(first - 1, rows.start), min(end + 1, rows.stop))
    heights_m = recording.column("alt_m")[during]
    if not np.nan_to_num(heights_m).any():
        return NO_GROUND_M
    survey, lowest_m = _survey(recording), float(np.nanmin(heights_m))
    lowest_s = recording.time_s[during][np.nanargmin(heights_m)]
    flew_on = lowest_s < survey.end_s[demonstration.entity] - _AFTERWARDS_S
    clear_m = lowest_m - _LEEWAY_M * (flew_on and _is_a_low_pass(demonstration, lowest_s))
    some = np.linspace(during.start, during.stop - 1, 8).astype(np.int64)[:, None]
    apart_m = distance_m(recording.lat[some], recording.lon[some], *survey.touched[:2]).min(axis=0)
    apart_m[survey.touched[2] > lowest_m + _LEEWAY_M] = np.inf  # it flew lower than that hill
    if not (apart_m < _FAR_M).any():
        return min(0.0, lowest_m)
    near_m = survey.touched[2, apart_m < apart_m.min() + _NEAR_M / 2]
    return min(float(np.quantile(near_m, 0.5, method="higher")), clear_m)  # of two, a false height is the lower


def _is_a_low_pass(demonstration: Demonstration, time_s: float) -> bool:
    """Tell whether it was then too fast to be on its wheels, so that the ground lay some way below."""
    return bool(demonstration.sample(np.array(time_s)).speed_mps > _FASTEST_LANDING_MPS)


def flight_end_s(recording: Recording, entity: int) -> float:
    """Return when the entity last moved. Some simulators go on writing a wreck."""
    return float(_survey(recording).end_s[entity])


def last_moved_s(recording: Recording) -> Floats:
    """As `flight_end_s`, for every entity, and with no survey of the ground."""
    return recording.time_s[_last_moved_rows(recording)]


def _last_moved_rows(recording: Recording) -> Ints:
    moving = np.append(False, (np.diff(recording.lat) != 0) | (np.diff(recording.lon) != 0))
    moving[recording.offsets[:-1]] = True
    return np.maximum.reduceat(np.where(moving, np.arange(len(moving)), 0), recording.offsets[:-1])


def crash_time_s(recording: Recording, entity: int) -> float | None:
    """Return when the aircraft flew into the ground, if it did."""
    survey = _survey(recording)
    end_s = float(survey.end_s[entity])
    return end_s if entity in survey.toucher and _sink_mps(recording, entity, end_s) > _FALLING_MPS else None


def _survey(recording: Recording) -> _Survey:
    if recording not in _SURVEYS:
        _SURVEYS[recording] = _surveyed(recording)
    return _SURVEYS[recording]


def _sink_mps(recording: Recording, entities: Ints | int, end_s: Floats | float) -> Floats:
    return -recording.sample(entities, np.maximum(end_s - 0.75, recording.first_s[entities]), 1.5).climb_mps


def _surveyed(recording: Recording) -> _Survey:
    lat, lon, time_s, alt_m = recording.lat, recording.lon, recording.time_s, recording.column("alt_m")
    everyone, lasts = np.arange(len(recording.ids)), _last_moved_rows(recording)
    ends, end_s = np.array([lat[lasts], lon[lasts], alt_m[lasts]]), time_s[lasts]
    aloft = np.flatnonzero((recording.kind[recording.owner] == AIR) & np.isfinite(alt_m))
    aloft = np.union1d(aloft[:: 1 + len(aloft) // _MOST_FIXES], lasts[(recording.kind == AIR) & np.isfinite(ends[2])])
    flown = np.array([lat[aloft], lon[aloft], alt_m[aloft]])

    sink_mps = _sink_mps(recording, everyone, end_s)
    # A track that merely stops with the recording has not hit anything, unless it is about to reach the sea.
    over = (end_s < recording.last_s.max() - _AFTERWARDS_S) | (ends[2] < sink_mps)
    fell = (recording.kind == AIR) & over & (sink_mps > _FALLING_MPS)
    parked = (recording.kind == AIR) & (recording.sample(everyone, end_s, 4.0).speed_mps < _STILL_MPS)
    stands = np.isin(recording.kind, (GROUND, SEA))
    touchers = [
        entity
        for entity in np.flatnonzero((fell | parked | stands) & np.isfinite(ends[2])).tolist()
        if stands[entity] or _is_low(ends[:, entity], flown)
    ]
    return _Survey(end_s, ends[:, touchers], np.array(touchers, dtype=np.int64))


def _is_low(place: Floats, flown: Floats) -> bool:
    near = distance_m(place[0], place[1], flown[0], flown[1]) < _NEAR_M
    return bool((flown[2, near] < place[2] - _RELIEF_M).sum() <= _FALSE_SHARE * near.sum())
