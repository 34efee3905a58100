"""Who fired, when and at whom, from the tracks of missiles and shells.

Names differ from one simulator to the next, so only motion counts. A weapon appears at a vehicle and has far more
energy than that vehicle gave it. That leaves out decoys, drop tanks and debris, and also bombs that only fall.
"""

from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.earth import ecef_m, offset_m
from wakeline.geometry.kinds import AIR, OTHER
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.simulation.ground import last_moved_s
from wakeline.traces.recording import Recording

BLAST_M = 150.0  # a warhead's reach, and the distance that a missile closes between two reports

_LEG_S = 0.5  # speeds are taken over at least this long, since a simulator's frames are unevenly timed
_FAST_MPS = 200.0  # every missile and shell passes this speed
_PROPELLED_MPS = 100.0  # over the launcher's speed. An ejection seat or a decoy gains a third of this
_BOOST, _DRAG = 1.15, 0.9  # of the first speed: more shows a motor, and less shows coasting
_MISSILE_S = 6.0  # over a shorter flight, debris may keep its speed as a missile does
_STEERED_DEG = 10.0  # wind and rounding bend a shell's course by less
_LAUNCH_M, _LAUNCH_S = 50.0, 1.0  # a weapon is first seen within a vehicle's size, and so long a flight, of it
_BURST_GAP_S, _BURST_ROUNDS = 1.0, 3
_ROUNDS_FOLLOWED = 12  # of a burst, to find its target
_AIMED = np.sin(np.radians(20.0))  # the widest miss, as a share of the range, that still shows a target
_CLOSED = 0.85  # a weapon that never came within this share of the range shows nothing by its aim
_NEAR_MISS_M = 1000.0  # some ship or ground vehicle lies ahead of every weapon, so there aim alone is no evidence


class Shot(NamedTuple):
    """A missile, or one burst of a gun."""

    entity: int
    target: int  # -1 if it flew at nobody in the recording
    start_s: float
    end_s: float  # when the missile's track ends, or the gun stops
    range_m: float  # to the target, at the start
    weapon: int  # the missile, or the first shell
    guided: bool
    miss_m: float  # the closest that it came to the target
    closest_s: float

    @property
    def over_s(self) -> float:
        """When it hit, or had plainly missed."""
        return float(np.fmin(self.end_s, self.closest_s))


class _Flight(NamedTuple):
    """How one object of kind `other` flew."""

    weapon: int
    peak_mps: float  # its greatest speed, less what it gained by falling
    ballistic: bool  # it has no motor, does not steer, and slows down


class _Approach(NamedTuple):
    aim_error: float  # the miss as a share of the range
    miss_m: float
    closest_s: float
    range_m: float
    target: int


_FOUND: WeakKeyDictionary[Recording, list[Shot]] = WeakKeyDictionary()


def fired(recording: Recording) -> list[Shot]:
    """Return each missile and each burst of a gun whose launch was recorded, in order of time."""
    if recording not in _FOUND:
        _FOUND[recording] = sorted(_shots(recording), key=lambda shot: shot.start_s)
    return _FOUND[recording]


def missiles(recording: Recording) -> Bools:
    """Return, for each entity, whether it is a missile, whether or not its launch was recorded."""
    found = np.zeros(len(recording.ids), dtype=bool)
    found[[flight.weapon for flight in _fast_flights(recording) if not flight.ballistic]] = True
    found &= recording.last_s - recording.first_s >= _MISSILE_S
    found[[shot.weapon for shot in fired(recording) if shot.guided]] = True
    return found


def _fast_flights(recording: Recording) -> list[_Flight]:
    others = np.flatnonzero((recording.kind == OTHER) & (recording.last_s > recording.first_s))
    return [flight for weapon in others.tolist() if (flight := _flight(recording, weapon)).peak_mps > _FAST_MPS]


def _flight(recording: Recording, weapon: int) -> _Flight:
    rows = recording.rows(weapon)
    time_s = recording.time_s[rows]
    ends = rows.start + np.unique((time_s - time_s[0]) // _LEG_S, return_index=True)[1]
    ends = ends if len(ends) > 1 else np.array([rows.start, rows.stop - 1])
    lat, lon, alt_m = recording.lat[ends], recording.lon[ends], recording.filled_alt_m[ends]
    east_m, north_m = offset_m(lat[:-1], lon[:-1], lat[1:], lon[1:])
    speed_mps = np.hypot(np.hypot(east_m, north_m), np.diff(alt_m)) / np.diff(recording.time_s[ends])
    energy_mps = np.sqrt(np.maximum(speed_mps**2 + 2 * GRAVITY_MPS2 * (alt_m[:-1] - alt_m[0]), 0.0))
    course_deg = bearing_deg(east_m, north_m)[np.hypot(east_m, north_m) > _FAST_MPS * np.diff(recording.time_s[ends])]
    steered = np.abs(wrap_180(course_deg - course_deg[:1])).max(initial=0.0) > _STEERED_DEG
    coasts = energy_mps.max() < _BOOST * energy_mps[0] and energy_mps[-1] < _DRAG * energy_mps[0]
    return _Flight(weapon, float(energy_mps.max()), bool(coasts and not steered))


class _Places:
    """Earth-centred places, straight between reports: the smoother would round off a launch and an impact."""

    def __init__(self, recording: Recording) -> None:
        self.recording, self.vehicles = recording, np.flatnonzero(recording.kind != OTHER)
        self.reported_m = np.column_stack(ecef_m(recording.lat, recording.lon, recording.filled_alt_m))

    def at(self, entity: int, time_s: Floats) -> Floats:
        rows = self.recording.rows(entity)
        return np.column_stack([np.interp(time_s, self.recording.time_s[rows], x) for x in self.reported_m[rows].T])

    @cached_property
    def until_s(self) -> Floats:
        """By entity, the last time at which it can fire or be fired at. A frozen aircraft is a wreck."""
        recording = self.recording
        moved_s = last_moved_s(recording)
        return np.where((recording.kind == AIR) & (moved_s > recording.first_s), moved_s, recording.last_s)


def _shots(recording: Recording) -> list[Shot]:
    if not (flights := _fast_flights(recording)):
        return []
    places, found = _Places(recording), []
    weapons, _, ballistic = map(np.array, zip(*flights, strict=True))
    shooters = _shooters(places, flights)
    for shooter in np.unique(shooters[shooters >= 0]).tolist():
        own = np.flatnonzero(shooters == shooter)
        own = own[np.argsort(recording.first_s[weapons[own]], kind="stable")]
        for salvo in np.split(own, np.flatnonzero(np.diff(recording.first_s[weapons[own]]) > _BURST_GAP_S) + 1):
            # Some simulators give shells no drag. Those show by their rate of fire.
            rapid = len(salvo) >= _BURST_ROUNDS and np.median(np.diff(recording.first_s[weapons[salvo]])) < _LEG_S / 2
            shells = ballistic[salvo] | (rapid and not ballistic[salvo].any())
            found += [_shot(places, shooter, weapons[[each]], guided=True) for each in salvo[~shells]]
            if shells.any():
                found.append(_shot(places, shooter, weapons[salvo[shells]], guided=False))
    return found


def _shooters(places: _Places, flights: list[_Flight]) -> Ints:
    """Return the vehicle that each object was fired from, or -1. Of two that are near, one of its own side is taken."""
    recording = places.recording
    weapons, peak_mps, _ = map(np.array, zip(*flights, strict=True))
    born_s, born_m = recording.first_s[weapons], places.reported_m[recording.offsets[weapons]]
    reach_m = _LAUNCH_M + peak_mps * np.maximum(recording.step_s[weapons], _LAUNCH_S)
    shooters, least_m, launcher_mps = np.full(len(weapons), -1), np.full(len(weapons), np.inf), np.zeros(len(weapons))
    for vehicle in places.vehicles.tolist():
        apart_m = np.linalg.norm(places.at(vehicle, born_s) - born_m, axis=1)
        there = (apart_m < reach_m) & (recording.first_s[vehicle] <= born_s) & (born_s <= places.until_s[vehicle])
        apart_m += reach_m * (recording.side[weapons] != recording.side[vehicle])
        if (nearer := there & (apart_m < least_m)).any():
            from_s = np.maximum(born_s[nearer] - _LEG_S, recording.first_s[vehicle])
            leg_m = places.at(vehicle, from_s + _LEG_S) - places.at(vehicle, from_s)
            shooters[nearer], least_m[nearer] = vehicle, apart_m[nearer]
            launcher_mps[nearer] = np.linalg.norm(leg_m, axis=1) / _LEG_S
    return np.where(peak_mps > launcher_mps + _PROPELLED_MPS, shooters, -1)


def _shot(places: _Places, shooter: int, weapons: Ints, guided: bool) -> Shot:
    recording = places.recording
    start_s, side = float(recording.first_s[weapons[0]]), recording.side[shooter]
    end_s = recording.last_s[weapons[0]] if guided else recording.first_s[weapons[-1]] + _LEG_S
    hostile = (places.vehicles != shooter) & ((side < 0) | (recording.side[places.vehicles] != side))
    approaches = [
        approach
        for weapon in weapons[:: 1 + len(weapons) // _ROUNDS_FOLLOWED].tolist()
        for target in places.vehicles[hostile & (places.until_s[places.vehicles] > start_s)].tolist()
        if (approach := _approach(places, weapon, target)) and approach.aim_error < _AIMED
    ]
    nobody = _Approach(np.nan, np.nan, np.nan, np.nan, -1)
    best = min(approaches, key=lambda each: (min(each.miss_m, BLAST_M), each.aim_error), default=nobody)
    return Shot(shooter, best.target, start_s, float(end_s), best.range_m, int(weapons[0]), guided, *best[1:3])


def _approach(places: _Places, weapon: int, target: int) -> _Approach | None:
    """Return how a weapon closed on a vehicle, if it did.

    One that was decoyed or ran out of fuel never comes near. So the aim is also judged by the zero-effort miss: how
    near it would have come if both had flown straight on.
    """
    recording, rows = places.recording, places.recording.rows(weapon)
    time_s = recording.time_s[rows]
    there = (recording.first_s[target] <= time_s) & (time_s <= places.until_s[target] + recording.step_s[weapon])
    time_s = time_s[there]
    sight_m = places.at(target, time_s) - places.reported_m[rows][there]
    legs_m, range_m = np.diff(sight_m, axis=0), np.linalg.norm(sight_m, axis=1)
    if len(time_s) < 2 or range_m.argmin() == 0:
        return None
    to_closest = -(sight_m[:-1] * legs_m).sum(axis=1) / ((legs_m**2).sum(axis=1) + 1e-9)  # in legs
    misses_m = np.linalg.norm(sight_m[:-1] + np.clip(to_closest, 0, 1)[:, None] * legs_m, axis=1)
    zero_effort_m = np.linalg.norm(sight_m[:-1] + np.maximum(to_closest, 0)[:, None] * legs_m, axis=1)
    leg = int(misses_m.argmin())
    if misses_m[leg] > (_CLOSED * range_m[0] if recording.kind[target] == AIR else _NEAR_MISS_M):
        return None
    aim_error = min(misses_m[leg] / range_m[0], np.median((zero_effort_m / range_m[:-1])[: leg + 1]))
    closest_s = time_s[leg] + np.clip(to_closest[leg], 0, 1) * (time_s[leg + 1] - time_s[leg])
    return _Approach(float(aim_error), float(misses_m[leg]), float(closest_s), float(range_m[0]), target)
