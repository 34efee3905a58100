"""The filter between the actions and the helm of a ship."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from wakeline.compiled import Floats, Ints, inner_kernel, lean_kernel
from wakeline.geometry.angles import bearing_deg, right_ahead, wrap_180
from wakeline.geometry.earth import polar_turn_deg
from wakeline.geometry.grid import Grid
from wakeline.geometry.kinds import SEA
from wakeline.geometry.nearby import clip, frame_at, length, unit
from wakeline.runtime.actions.avoid_entities import AvoidEntities
from wakeline.runtime.actions.avoid_land import AvoidLand
from wakeline.runtime.command import Command
from wakeline.runtime.filters.sea.berths import lying_off_m, owe_swinging_room, stop_short
from wakeline.runtime.filters.sea.choice import Situation, decide
from wakeline.runtime.filters.sea.encounters import foresee, owe_room, owe_way, owes_her_share, room_m, sight
from wakeline.runtime.filters.sea.paths import (
    Way,
    lag_at_s,
    pivots,
    present_plan,
    stopping_m,
    suggested_plan,
    turn_path,
)
from wakeline.runtime.filters.sea.shore import clearance_m, least_offing_m, straight_run_m, wanted_offing_m
from wakeline.runtime.filters.sea.watch import WATCH, Scratch, Traffic, scratch_for
from wakeline.runtime.grid import grid_of
from wakeline.runtime.hulls import size_m
from wakeline.runtime.land import OPEN_SEA_M, Land, chart_position, no_land
from wakeline.runtime.records import Record, Table, blank
from wakeline.runtime.states import Observation, States
from wakeline.runtime.tables import STOPPED_MPS

if TYPE_CHECKING:
    from wakeline.runtime.filters.sea.pilotage import Pilotage

_CELL_M = 2_000.0
_GRID_S = 10.0  # a grid this old misses only ships at the very edge of sight
_LONGEST_GLANCE_S = 30.0
_ADRIFT_MPS = 0.25  # slower than this, a recorded ship's motion is noise
_COMPANY_M = 1_000.0  # this near her station, she leaves the regulations to her leader and merely keeps clear
_YAW_SINE = math.sin(math.radians(15))
_NO_LAND = no_land()
_NO_TRAFFIC_ORDERS, _NO_LAND_ORDERS = blank(AvoidEntities.ORDER, 0), blank(AvoidLand.ORDER, 0)


class Lookout:
    """Its state is `watches`, and the `routes` of its `pilotage`."""

    def __init__(self, count: int, near_land: bool) -> None:
        self.watches = blank(WATCH, count)
        self.watches[["due_s", "crowd_m", "safe_mps"]] = (-np.inf, OPEN_SEA_M, np.inf)
        self.watches[["held_up_s", "stalled_s", "offing_m", "taken_m", "rudder"]] = 0
        self.pilotage: Pilotage | None = None
        if near_land:
            from wakeline.runtime.filters.sea import pilotage

            self.pilotage = pilotage.Pilotage(count)
        self._states: States | None = None
        self._grid_key: tuple[float, bytes] | None = None

    def filter(self, helms: Table, orders_of: Mapping[str, Table], observation: Observation, command: Command) -> None:
        """Replace, in the command, each suggestion that is not safe."""
        states, own, time_s = observation.states, observation.own, float(observation.time_s)
        land = observation.land or _NO_LAND
        orders = (orders_of.get("avoid_entities", _NO_TRAFFIC_ORDERS), orders_of.get("avoid_land", _NO_LAND_ORDERS))
        if states is not self._states:
            self._states, self._scratch, self._grid_key = states, scratch_for(len(states)), None
            facts = (states.motion, states.heading_deg, states.length_m, states.width_m, states.arena)
            self._traffic = Traffic(*facts, np.full(len(states), -1), np.zeros((len(states), 4)))
            self._traffic.place[own] = np.arange(len(own))
        if (key := (time_s // _GRID_S, states.present.tobytes())) != self._grid_key:
            self._grid_key, self._grid = (
                key,
                grid_of(states, states.present & ~states.ghost & (states.kind == SEA), _CELL_M),
            )
        if self.pilotage and land.clearance_m.size:
            self.pilotage.lead(helms, self.watches, orders[1], observation, land)
        _keep_watch(
            helms, self.watches, orders, own, self._traffic, self._grid, self._scratch, land, time_s, command.values
        )
        if self.pilotage and land.clearance_m.size:
            self.pilotage.check(helms, self.watches, observation, land, command)


@lean_kernel
def _keep_watch(
    helms: Table,
    watches: Table,
    orders: tuple[Table, Table],
    own: Ints,
    traffic: Traffic,
    grid: Grid,
    scratch: Scratch,
    land: Land,
    time_s: float,
    command: Floats,
) -> None:
    motion, vectors = traffic.motion, traffic.vectors
    for row in range(len(vectors)):
        place, course_deg = traffic.place[row], motion[4, row]
        if place >= 0:
            _keep_bearings(watches[place], motion[0, row], motion[1, row])
            course_deg += _committed_swing_deg(helms[place], watches[place], course_deg, motion[3, row], time_s)
        vectors[row, 0], vectors[row, 1] = unit(course_deg)
        vectors[row, 2] = motion[3, row] if motion[3, row] > _ADRIFT_MPS or place >= 0 else 0.0
        vectors[row, 3] = size_m(traffic.length_m[row], 1.0)[0]
    # One after another, so that each knows what the others have just decided and no two dodge the same way.
    for place in range(len(own)):
        helm, watch, row = helms[place], watches[place], own[place]
        if helm.airborne or (helm.avoid_entities < 0 and helm.avoid_land < 0):
            watch.evading, watch.due_s, helm.shortfall_m = False, -math.inf, 0.0
            continue
        if watch.legs <= 0:
            stop_short(helm, watch)
        now = (vectors[row, 0], vectors[row, 1], vectors[row, 2])
        changed_mps = length(helm.east_mps - watch.seen_east_mps, helm.north_mps - watch.seen_north_mps)
        if time_s >= watch.due_s or changed_mps > 0.2 * now[2] + 0.3:
            _glance(helms, watches, orders, row, now, traffic, grid, scratch, land, time_s)
        east, north, command[1, place], _, _, _ = present_plan(helm, watch, now)
        if watch.evading:
            command[0, place] = watch.to_deg
        elif watch.legs > 0 and length(helm.east_mps, helm.north_mps) > STOPPED_MPS:
            command[0, place] = bearing_deg(east, north)
        if now[0] * east + now[1] * north < -0.5:  # so that a turn about goes the way that was reckoned on
            command[0, place] = bearing_deg(now[0], now[1]) + math.copysign(115.0, east * now[1] - north * now[0])
        if (watch.evading or helm.escorted < 0) and pivots(helm, now, east, north):
            command[1, place] = 0.0


@inner_kernel
def _keep_bearings(watch: Record, lat: float, lon: float) -> None:
    """Turn the directions that she has in mind as north swings at a pole, where she also keeps a constant lookout."""
    turn_deg, watch.lon = polar_turn_deg(lat, watch.lon, lat, lon), lon
    if abs(turn_deg) > 0.0:
        watch.course_deg, watch.to_deg = watch.course_deg + turn_deg, watch.to_deg + turn_deg
        watch.east, watch.north = right_ahead(watch.east, watch.north, -turn_deg)
        watch.base_east, watch.base_north = right_ahead(watch.base_east, watch.base_north, -turn_deg)
        watch.due_s = -math.inf


@inner_kernel
def _committed_swing_deg(helm: Record, watch: Record, course_deg: float, speed_mps: float, time_s: float) -> float:
    """Return how much further she will swing whatever the helm does now."""
    watch.step_s = time_s - watch.course_s if time_s > watch.course_s else 0.0
    watch.rate_dps = wrap_180(course_deg - watch.course_deg) / watch.step_s if watch.step_s > 0.0 else 0.0
    watch.course_deg, watch.course_s = course_deg, time_s
    return clip(0.75 * watch.rate_dps * lag_at_s(helm, speed_mps), -60.0, 60.0)


@inner_kernel
def _glance(
    helms: Table,
    watches: Table,
    orders: tuple[Table, Table],
    row: int,
    now: Way,
    traffic: Traffic,
    grid: Grid,
    scratch: Scratch,
    land: Land,
    time_s: float,
) -> None:
    """Look about, decide, and set when to look again."""
    place = traffic.place[row]
    helm, watch = helms[place], watches[place]
    wish, lat, lon = suggested_plan(helm, now), traffic.motion[0, row], traffic.motion[1, row]
    x, y = chart_position(land, lat, lon)
    shore_m = clearance_m(land, x, y) if land.clearance_m.size else OPEN_SEA_M
    offing_m = look_ahead_s = math.nan
    glance_s, soon_mps = _LONGEST_GLANCE_S, min(now[2] + 10.0 * helm.acceleration_mps2, helm.max_speed_mps)
    if helm.avoid_land >= 0 and land.clearance_m.size and shore_m > 0.0:
        offing_m, look_ahead_s = (
            _offing_m(land, helm, watch, orders[1][helm.avoid_land], shore_m),
            orders[1][helm.avoid_land].look_ahead_s,
        )
        glance_s = clip(0.4 * (shore_m - offing_m) / (soon_mps + 1.0), 2.0, glance_s)
    count, speed_first, open_water, meeting = 0, False, shore_m > 2_000.0, False
    watch.taken_m = 0.0
    if helm.avoid_entities >= 0:
        order = orders[0][helm.avoid_entities]
        count, speed_first = sight(grid, traffic, scratch, frame_at(lat, lon), row, helm, watch), order.speed_first
        open_water &= watch.crowd_m > 2_800.0 and helm.escorted < 0 and not speed_first
        in_company = helm.escorted >= 0 and length(helm.goal_east_m, helm.goal_north_m) < helm.station_m + _COMPANY_M
        by_regulations = not speed_first and not in_company
        base = (watch.base_east, watch.base_north) if watch.evading and open_water else (wish[0], wish[1])
        for number in range(count):
            her, path = scratch.neighbours[number], scratch.paths[number]
            foresee(her, path, traffic, helms, watches, helm.arrive_s == 0.0)
            turn_deg = polar_turn_deg(traffic.motion[0, her.row], traffic.motion[1, her.row], lat, lon)
            if turn_deg != 0.0:  # her north is not ours
                turn_path(path, (her.east_m, her.north_m), turn_deg)
            owe_room(her, path, traffic, helms, row, now, order.passing_m, room_m(watch, max(shore_m, 0.0)))
            owe_swinging_room(her, helms, watches, place, traffic.place[her.row])
            watch.taken_m = max(watch.taken_m, lying_off_m(her, path, helms, place, traffic.place[her.row], now))
            her.weight /= 1.0 + watch.stalled_s / 120.0
            owe_way(her, path, (base[0], base[1], wish[2]), by_regulations)
            meeting |= open_water and owes_her_share(her, helms, watches, place, traffic.place[her.row])
            glance_s = min(
                glance_s,
                _breathing_s(her, (now[0], now[1], max(now[2], min(wish[2], soon_mps))), traffic.vectors[her.row]),
            )
    seen = Situation(now, wish, count, speed_first, open_water, meeting, x, y, offing_m, look_ahead_s, watch.stalled_s)
    if time_s > watch.decided_s:
        elapsed_s = time_s - watch.decided_s
        stalled = now[2] < 0.15 * wish[2]
        # Swinging to and fro on the spot, she is no less held up for facing the right way at times.
        eased_s = 0.0 if stalled else 2.0 * elapsed_s
        watch.held_up_s = max(watch.held_up_s + (elapsed_s if watch.evading else -eased_s), 0.0)
        watch.stalled_s = max(watch.stalled_s + (elapsed_s if stalled else -elapsed_s), 0.0) * (watch.held_up_s > 0.0)
    decide(helm, watch, seen, scratch, land, time_s)
    if not math.isnan(offing_m):  # whatever the plan, she must be able to stop if the turn does not come off
        ahead_m = _sea_room_m(land, (x, y), now, offing_m, 1.5 * stopping_m(helm, helm.max_speed_mps))
        watch.safe_mps = min(watch.safe_mps, math.sqrt(1.6 * helm.deceleration_mps2 * max(ahead_m - 4.0 * now[2], 0.0)))
    watch.to_deg = bearing_deg(watch.east, watch.north)
    watch.due_s = time_s + glance_s * (0.8 + 0.025 * (place % 8))  # staggered, to even out the work
    watch.decided_s, watch.seen_east_mps, watch.seen_north_mps = time_s, helm.east_mps, helm.north_mps


@inner_kernel
def _sea_room_m(land: Land, here: tuple[float, float], now: Way, offing_m: float, most_m: float) -> float:
    """Return how far she can run ahead, or on either bow should a turn overshoot."""
    room_m = straight_run_m(land, here, (now[0], now[1]), offing_m, most_m)
    for sine in (-_YAW_SINE, _YAW_SINE):
        cosine = math.sqrt(1.0 - sine * sine)
        bow = (now[0] * cosine + now[1] * sine, now[1] * cosine - now[0] * sine)
        room_m = min(room_m, straight_run_m(land, here, bow, 0.75 * offing_m, most_m))
    return room_m


@inner_kernel
def _breathing_s(her: Record, now: Way, vector: Floats) -> float:
    """Return how long she can go unwatched: a fraction of the time in which the gap could close."""
    east_mps, north_mps = now[0] * now[2] - vector[0] * vector[2], now[1] * now[2] - vector[1] * vector[2]
    closing_mps = max((east_mps * her.east_m + north_mps * her.north_m) / (her.range_m + 1e-9), 0.0)
    return float(0.35 * (her.range_m - her.long_m) / (0.7 * closing_mps + 0.3 * (now[2] + vector[2]) + 1.0))


@inner_kernel
def _offing_m(land: Land, helm: Record, watch: Record, order: Record, shore_m: float) -> float:
    """Return the clearance to keep. A ship that starts with less, at a quay, may keep less until she has got more."""
    least_m = least_offing_m(land, helm)
    watch.offing_m = min(least_m, max(watch.offing_m, 0.8 * shore_m))
    wanted_m = wanted_offing_m(land, helm, order) if math.isnan(helm.goal_east_m) else least_m
    return float(min(max(watch.offing_m, min(wanted_m, 0.8 * shore_m)), shore_m - 1e-3))
