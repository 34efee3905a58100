"""Departures, arrivals and spells at anchor.

A stop is a stay point, as in `trips`: a spell without way on. Here stops are found for all ships at once, and the way
that a ship lies during one tells a berth from an anchorage and from drifting.
"""

from typing import NamedTuple

import numpy as np
import scipy  # loads each subpackage when it is first used

from wakeline.compiled import Bools, Floats, Ints
from wakeline.geometry.earth import ecef_m
from wakeline.geometry.kinds import SEA
from wakeline.motion.positions import Positions
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.airfields import ARRIVAL, DEPARTURE
from wakeline.recognition.matches import Match
from wakeline.recognition.trips import runs_of

ANCHORING = "anchoring"
NAMES = ARRIVAL, DEPARTURE, ANCHORING
FAMILY = "voyage"

_LEG_S = 30.0  # speeds are taken over about this long, so that a receiver's noise is no way on
_BERTH_M = 15.0  # a moored ship's reports stay so near their middle, half of the time
_AWAY_M = 300.0  # a shorter move is only a shift of berth
_CALL_S, _STAY_S = 45.0, 600.0  # a stop of the first length counts only where ships call, and of the second anywhere
_PLACE_M, _CALLS = 100.0, 4  # ships call where so many stops lie so near
_APPROACH_S = 900.0  # a ship that takes longer to get away is drifting or working
_ANCHORED_S = 3600.0
_SWING_M = (30.0, 500.0)  # a ship swings round her anchor by at least this, and at most her length and cable
_SWING_S, _SWINGING_M = 600.0, 6.0  # and in so long she usually moves further than her receiver's noise
_DRIFTING_MPS = 0.15  # but more slowly than she would drift
_SHIFTING = 0.01  # of the time. One that is under way for more is working, as a tug does among barges


class _Stop(NamedTuple):
    entity: int
    first: int  # its rows
    last: int


class _Fixes(NamedTuple):
    """Reports about a leg apart."""

    time_s: Floats
    place_m: Floats  # Earth-centred
    heard: Bools  # whether each follows the one before with no silence between
    ends: Ints  # the first and last rows of each ship


def voyage_events(positions: Positions, chosen: Bools) -> list[Match]:
    """Return the events of the ships that have a chosen stretch. A stop may last through a silence."""
    owner = np.repeat(positions.entity, np.diff(positions.offsets))
    stretch = np.repeat(np.arange(len(positions.entity)), np.diff(positions.offsets))
    new = (np.diff(stretch, prepend=-1) != 0) | (np.diff(positions.time_s // _LEG_S, prepend=0.0) != 0)
    rows = np.flatnonzero(new & (positions.kind[stretch] == SEA) & np.isin(owner, positions.entity[chosen]))
    owner, place_m = owner[rows], np.column_stack(ecef_m(positions.lat[rows], positions.lon[rows], np.zeros(len(rows))))
    ends = np.flatnonzero(np.diff(owner, prepend=-1) | np.diff(owner, append=-1))
    fixes = _Fixes(positions.time_s[rows], place_m, np.diff(stretch[rows], prepend=-1) == 0, ends)
    leg_m = np.linalg.norm(np.diff(place_m, axis=0), axis=1)
    still = (np.diff(owner) == 0) & (leg_m <= np.minimum(UNDER_WAY_MPS * np.diff(fixes.time_s), _AWAY_M))
    stops = _without_shifts(fixes, [_Stop(int(owner[first]), first, last) for first, last in runs_of(still).tolist()])
    anchored = [_swings(fixes, stop) for stop in stops]
    matches = []
    for stop, at_anchor, at_berth in zip(stops, anchored, _at_berths(fixes, stops), strict=True):
        spans_s = {ANCHORING: [fixes.time_s[stop.first], fixes.time_s[stop.last]]} if at_anchor else {}
        if at_anchor or at_berth:
            spans_s |= {ARRIVAL: _way_s(fixes, stop.first, -1), DEPARTURE: _way_s(fixes, stop.last, 1)}
        matches += [
            Match(name, float(min(span_s)), float(max(span_s)), 100.0, stop.entity, family=FAMILY)
            for name, span_s in spans_s.items()
            if len(span_s)
        ]
    return matches


def _without_shifts(fixes: _Fixes, stops: list[_Stop]) -> list[_Stop]:
    """Return the stops that last, with those made one between which the ship did not go away."""
    joined: list[_Stop] = []
    for stop in stops:
        if fixes.time_s[stop.last] - fixes.time_s[stop.first] < _CALL_S:
            continue
        if joined and joined[-1].entity == stop.entity:
            moved_m = fixes.place_m[joined[-1].last : stop.first + 1] - fixes.place_m[joined[-1].last]
            if (moved_m**2).sum(axis=1).max() < _AWAY_M**2:
                stop = stop._replace(first=joined.pop().first)
        joined.append(stop)
    return joined


def _lag_moves_m(fixes: _Fixes, stop: _Stop) -> Floats:
    """Return how far the ship lies from each of her reports, `_SWING_S` afterwards or at the stop's end."""
    time_s, place_m = (part[stop.first : stop.last + 1] for part in fixes[:2])
    later = np.minimum(np.searchsorted(time_s, time_s[:-1] + _SWING_S), len(time_s) - 1)
    return np.asarray(np.linalg.norm(place_m[later] - place_m[:-1], axis=1))


def _swings(fixes: _Fixes, stop: _Stop) -> bool:
    rows = slice(stop.first, stop.last + 1)
    legs_s = np.diff(fixes.time_s[rows])
    if (heard_s := legs_s[fixes.heard[rows][1:]].sum()) < _ANCHORED_S:
        return False
    legs_m = np.linalg.norm(np.diff(fixes.place_m[rows], axis=0), axis=1)
    if legs_s[legs_m > UNDER_WAY_MPS * legs_s].sum() > _SHIFTING * heard_s:
        return False
    off_m = np.linalg.norm(fixes.place_m[rows] - np.median(fixes.place_m[rows], axis=0), axis=1)
    usual_m, quick_m = np.median(_lag_moves_m(fixes, stop)), np.median(legs_m)
    wanders = max(_SWINGING_M, 1.5 * quick_m) < usual_m < _DRIFTING_MPS * _SWING_S  # noise does not grow with the lag
    return bool(wanders and _SWING_M[0] < np.quantile(off_m, 0.75) and np.quantile(off_m, 0.95) < _SWING_M[1])


def _at_berths(fixes: _Fixes, stops: list[_Stop]) -> Bools:
    """Return the stops in which a ship lies still: for long, at an end of her track, or where ships call."""
    if not stops:
        return np.zeros(0, dtype=bool)
    _, first, last = np.transpose(stops)
    still = np.array([np.median(_lag_moves_m(fixes, stop)) < 2 * _BERTH_M for stop in stops])
    stays, middle_m = fixes.time_s[last] - fixes.time_s[first] >= _STAY_S, fixes.place_m[(first + last) // 2]
    stays |= np.isin(first, fixes.ends) | np.isin(last, fixes.ends)
    calls = (
        scipy.spatial.KDTree(middle_m[still]).query(middle_m, k=[_CALLS], distance_upper_bound=_PLACE_M)[0][:, 0]
        < _PLACE_M
    )
    return np.asarray(still & (stays | calls))


def _way_s(fixes: _Fixes, row: int, direction: int) -> list[float]:
    """Return the times at one end of a stop and where the ship is well away from it, if she was heard between."""
    other = row
    while 0 <= other + direction < len(fixes.time_s) and fixes.heard[max(other, other + direction)]:
        other += direction
        if abs(fixes.time_s[other] - fixes.time_s[row]) > _APPROACH_S:
            break
        # One report alone may be a leap of the receiver.
        if abs(other - row) > 1 and ((fixes.place_m[other] - fixes.place_m[row]) ** 2).sum() > _AWAY_M**2:
            return [fixes.time_s[row], fixes.time_s[other]]
    return []
