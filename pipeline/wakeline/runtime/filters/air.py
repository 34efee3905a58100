"""Aircraft keep clear of each other as TCAS has them do: by height alone, until they have passed."""

import math

import numpy as np

from wakeline.compiled import Floats, Ints, inner_kernel, lean_kernel
from wakeline.geometry.kinds import AIR
from wakeline.geometry.nearby import clip, frame_at, offset_in
from wakeline.geometry.relative import Vector, dot, norm, plus, velocity_mps
from wakeline.runtime.command import Command, Event
from wakeline.runtime.flight.pilot import FLOOR_M
from wakeline.runtime.grid import pairs_within
from wakeline.runtime.records import Record, Table, blank, layout
from wakeline.runtime.states import Observation

USUAL_PASSING_M = 150.0  # 500 ft, within which a pass counts as a near collision
FORMATION_MPS = 25.0  # aircraft that move more slowly than this against each other may be in formation
_LOOK_EVERY_S = 0.5
_LISTED_S = 5.0  # how long a list of the pairs that might meet is used
_SLOPE = 0.05  # an aircraft looks far enough ahead to gain the passing distance on this gradient,
_WARNING_S = (10.0, 35.0)  # within these bounds
_COMPANY_WARNING_S = 3.0  # a formation corrects itself all the time, so a longer forecast means nothing
_TURN_LASTS_S = 5.0  # a turn is forecast to go on for this long, and then to stop
_HOLD_SHARE = 1 / 3  # of its warning time, for which it keeps its evading height after the closest point
_MARGIN = 1.3  # it aims this much wider than it needs, since the last of a height is made up slowly
_CLIMBING_S = 8.0  # a pilot takes about this long over a change of height, so with less time left more is ordered

_EVASION = layout("alt_m until_s passing_m warning_s in_s", "other", "fresh")


class AirLookout:
    def __init__(self, count: int) -> None:
        self.evasions = blank(_EVASION, count)
        self.looked_s, self.last_motion = -np.inf, np.empty((0, 0))
        self.busy_until_s = self.listed_s = -np.inf
        self.places, self.others = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)  # pairs that might meet
        self.cast = b""  # who was there and who looked out, when those were listed

    def filter(self, helms: Table, orders: Table, observation: Observation, command: Command) -> None:
        """Order a safe height for each aircraft that would pass another too close, whatever it was doing."""
        if observation.time_s >= self.looked_s + _LOOK_EVERY_S - 1e-6:
            command.events = [*command.events, *self._look(helms, orders, observation)]
        if observation.time_s < self.busy_until_s:
            evading = (helms["avoid_entities"] >= 0) & (observation.time_s < self.evasions["until_s"])
            command.alt_m[evading], command.climb_mps[evading] = self.evasions["alt_m"][evading], np.nan
            helms["flown"][evading], helms["steered"][evading] = False, True

    def _look(self, helms: Table, orders: Table, observation: Observation) -> list[Event]:
        states, own, time_s, evasions = observation.states, observation.own, float(observation.time_s), self.evasions
        before = self.last_motion if self.last_motion.shape == states.motion.shape else states.motion
        motions = (states.motion, before, time_s - self.looked_s)
        self.looked_s, self.last_motion = time_s, states.motion.copy()
        leader, reach_m = np.arange(len(states)), np.empty(len(own))
        _prepare(helms, orders, own, states.motion, states.kind, evasions, leader, reach_m)
        cast = states.present.tobytes() + (reach_m > 0.0).tobytes()
        if time_s >= self.listed_s + _LISTED_S or cast != self.cast:
            places = np.flatnonzero(reach_m > 0.0)
            which, self.others = pairs_within(states, own[places], reach_m[places])
            self.places, self.listed_s, self.cast = places[which], time_s, cast
        ground = (states.arena, observation.ground_m)
        if not _evade(helms, own, self.places, self.others, motions, states.kind, leader, ground, time_s, evasions):
            return []
        self.busy_until_s = float(np.nanmax(evasions["until_s"]))
        fresh = np.flatnonzero(evasions["fresh"]).tolist()
        return [Event(time_s, int(own[place]), "evades", int(evasions["other"][place])) for place in fresh]


@lean_kernel
def _prepare(
    helms: Table, orders: Table, own: Ints, motion: Floats, kind: Ints, evasions: Table, leader: Ints, reach_m: Floats
) -> None:
    """Work out whom each aircraft keeps station on, and how far ahead and around it looks: 0 if it does not."""
    fastest_mps = 0.0
    for row in range(len(kind)):
        fastest_mps = motion[3, row] if kind[row] == AIR and motion[3, row] > fastest_mps else fastest_mps
    for place in range(len(helms)):
        helm, row, evasion = helms[place], own[place], evasions[place]
        leader[row] = helm.escorted if helm.escorted >= 0 else row
        reach_m[place], evasion.in_s, evasion.fresh = 0.0, math.inf, False
        if helm.airborne and helm.avoid_entities >= 0:
            order = orders[helm.avoid_entities]
            evasion.passing_m = USUAL_PASSING_M if math.isnan(order.passing_m) else order.passing_m
            usual_s = clip(evasion.passing_m / (_SLOPE * max(motion[3, row], 1.0)), _WARNING_S[0], _WARNING_S[1])
            evasion.warning_s = usual_s if math.isnan(order.warning_s) else order.warning_s
            reach_m[place] = (evasion.warning_s + _LISTED_S) * (motion[3, row] + fastest_mps)


@lean_kernel
def _evade(
    helms: Table, own: Ints, places: Ints, others: Ints, motions: tuple[Floats, Floats, float], kind: Ints,
    leader: Ints, ground: tuple[Ints, Floats], time_s: float, evasions: Table,
) -> bool:  # fmt: skip
    """Give each aircraft the height that clears its soonest threat, and tell whether any has one."""
    motion, (arena, ground_m), anyone = motions[0], ground, False
    for pair in range(len(others)):
        place, other = places[pair], others[pair]
        row, evasion = own[place], evasions[place]
        meant = other == leader[row] or other == helms[place].rammed
        if meant or kind[other] != AIR or not motion[3, other] > 0.0:
            continue
        east_m, north_m = offset_in(frame_at(motion[0, row], motion[1, row]), motion[0, other], motion[1, other])
        apart_m = (east_m, north_m, motion[2, other] - motion[2, row])
        ours, theirs = _flight(motions, row), _flight(motions, other)
        # Aircraft in one formation are meant to be near, and only keep from coming much nearer.
        alongside = norm(apart_m) < 2 * evasion.passing_m and norm(plus(theirs[0], ours[0], -1.0)) < FORMATION_MPS
        in_company = alongside or leader[row] != row or leader[other] == row
        wanted_m = min(evasion.passing_m, norm(apart_m) / 2) if in_company else evasion.passing_m
        in_s, miss_m, our_rise_m = _closest(
            apart_m, ours, theirs, _COMPANY_WARNING_S if in_company else evasion.warning_s
        )
        if norm(miss_m) < wanted_m and 0.0 < in_s < evasion.in_s:
            # The higher one goes over. Of two that are level, both work out the same one.
            above = round(-miss_m[2])
            over = above > 0 if above else (motion[0, row], motion[1, row]) > (motion[0, other], motion[1, other])
            climb_m = our_rise_m + miss_m[2] + _MARGIN * (wanted_m if over else -wanted_m)
            lowest_m = min(ground_m[arena[row]] + FLOOR_M, motion[2, row])
            evasion.alt_m = max(motion[2, row] + climb_m * _urgency(climb_m, over, in_s, in_company), lowest_m)
            _note(evasion, other, time_s, in_s)
            anyone = True
    return anyone


@inner_kernel
def _urgency(climb_m: float, over: bool, in_s: float, in_company: bool) -> float:
    return 1.0 if in_company or (climb_m > 0.0) != over else max(_CLIMBING_S / max(in_s, _COMPANY_WARNING_S), 1.0)


@inner_kernel
def _note(evasion: Record, other: int, time_s: float, in_s: float) -> None:
    evasion.fresh |= not time_s < evasion.until_s
    evasion.other, evasion.in_s, evasion.until_s = other, in_s, time_s + in_s + _HOLD_SHARE * evasion.warning_s


@inner_kernel
def _flight(motions: tuple[Floats, Floats, float], row: int) -> tuple[Vector, Vector]:
    """Return an aircraft's velocity, and its acceleration since the last look."""
    now, before, elapsed_s = motions
    velocity = velocity_mps(now[3, row], now[4, row], now[5, row])
    change = plus(velocity, velocity_mps(before[3, row], before[4, row], before[5, row]), -1.0)
    none = (0.0, 0.0, 0.0)
    return velocity, plus(none, change, 1.0 / elapsed_s) if norm(change) < norm(velocity) / 2 else none


@inner_kernel
def _closest(
    apart_m: Vector, ours: tuple[Vector, Vector], theirs: tuple[Vector, Vector], within_s: float
) -> tuple[float, Vector, float]:
    """Return the time until the range is least, where the other then lies, and how far we will have climbed."""
    from_s, from_m, rise_m = 0.0, apart_m, 0.0
    miss_s, miss_m, miss_rise_m = from_s, from_m, rise_m
    while from_s < within_s:
        step_s = within_s - from_s if from_s >= _TURN_LASTS_S else min(_LOOK_EVERY_S, within_s - from_s)
        turned_s = min(from_s + step_s / 2, _TURN_LASTS_S)
        our_mps = _turned(ours, turned_s)
        relative = plus(_turned(theirs, turned_s), our_mps, -1.0)
        in_s = clip(-dot(from_m, relative) / max(dot(relative, relative), 1e-9), 0.0, step_s)
        if norm(plus(from_m, relative, in_s)) < norm(miss_m):
            miss_s, miss_m, miss_rise_m = from_s + in_s, plus(from_m, relative, in_s), rise_m + in_s * our_mps[2]
        from_m, from_s, rise_m = plus(from_m, relative, step_s), from_s + step_s, rise_m + step_s * our_mps[2]
    return miss_s, miss_m, miss_rise_m


@inner_kernel
def _turned(flight: tuple[Vector, Vector], after_s: float) -> Vector:
    """Return the velocity after it has kept its speed and its rate of turn for so long."""
    velocity, acceleration = flight
    speed_mps = max(norm(velocity), 1.0)
    inward = plus(acceleration, velocity, -dot(acceleration, velocity) / speed_mps**2)
    rate = max(norm(inward) / speed_mps, 1e-6)
    return plus(plus((0.0, 0.0, 0.0), velocity, math.cos(rate * after_s)), inward, math.sin(rate * after_s) / rate)
