"""Following a route where land lies between a ship and her goal."""

import math

import numpy as np

from wakeline.compiled import Floats, Ints, inner_kernel, lean_kernel
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.earth import moved
from wakeline.geometry.nearby import length, unit
from wakeline.runtime.board import Pair
from wakeline.runtime.command import Command
from wakeline.runtime.filters.sea.escape import CREEPING_MPS, keep_afloat
from wakeline.runtime.filters.sea.routes import find_route
from wakeline.runtime.filters.sea.shore import clearance_m, in_sight, least_offing_m, tight_offing_m, wanted_offing_m
from wakeline.runtime.filters.sea.slips import SLIP, leave_slips
from wakeline.runtime.filters.sea.watch import ROUTE_POINTS
from wakeline.runtime.land import Land, chart_position
from wakeline.runtime.records import Record, Table, blank
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import BRAKING_SHARE

_CHECK_EVERY_S = 4.0
_REPLAN_AFTER_S = 20.0
_SWING_STEP_DEG = 4.0
_AT_CORNER_CELLS = 0.5
_ROUTE_SLACK = 1.2  # a route keeps this much more than the least offing, since no ship follows it exactly


class Pilotage:
    def __init__(self, count: int) -> None:
        self.routes = np.zeros((count, ROUTE_POINTS, 3))
        self._asked = np.zeros((count, 5))  # of the planner: the start, and three offings
        self.slips = blank(SLIP, count)
        self._parents = np.zeros(0, dtype=np.int32)

    def lead(self, helms: Table, watches: Table, orders: Table, observation: Observation, land: Land) -> None:
        """Turn each suggestion towards the next corner of its route."""
        motion, own, time_s = observation.states.motion, observation.own, float(observation.time_s)
        if _check(helms, watches, orders, self.routes, own, motion, land, time_s, self._asked):
            if self._parents.size != land.clearance_m.size:
                self._parents = np.zeros(land.clearance_m.size, dtype=np.int32)
            for place in np.flatnonzero(watches["wants_route"]):
                watch, (x, y, *offings_m) = watches[place], self._asked[place].tolist()
                goal = (float(watch["goal_x"]), float(watch["goal_y"]))
                watch["legs"] = find_route(land, (x, y), goal, tuple(offings_m), self._parents, self.routes[place])
                watch["leg"], watch["routed_s"], watch["wants_route"] = 0, time_s, False
        _follow(helms, watches, self.routes, own, motion, land)

    def check(self, helms: Table, watches: Table, observation: Observation, land: Land, command: Command) -> None:
        """Overrule each order that would put a ship ashore, in swinging from a berth or under way."""
        own, motion = observation.own, observation.states.motion
        _unberth(helms, own, motion, land, command.values)
        keep_afloat(helms, watches, own, motion, land, command.values)
        leave_slips(self.slips, helms, own, motion, observation.states.heading_deg, land, command.values)


@lean_kernel
def _check(
    helms: Table,
    watches: Table,
    orders: Table,
    routes: Floats,
    own: Ints,
    motion: Floats,
    land: Land,
    time_s: float,
    asked: Floats,
) -> bool:
    """Drop, advance or ask for each ship's route, and return whether any was asked for."""
    anyone = False
    for place in range(len(own)):
        helm, watch, lat, lon = helms[place], watches[place], motion[0, own[place]], motion[1, own[place]]
        if helm.avoid_land < 0 or helm.airborne or math.isnan(helm.goal_east_m):
            watch.legs, helm.shortfall_m = 0, 0.0
            continue
        if time_s < watch.route_due_s:
            continue
        watch.route_due_s = time_s + _CHECK_EVERY_S
        here, goal = (
            chart_position(land, lat, lon),
            chart_position(land, *moved(lat, lon, helm.goal_east_m, helm.goal_north_m)),
        )
        shore_m, least_m = clearance_m(land, here[0], here[1]), _ROUTE_SLACK * least_offing_m(land, helm)
        wanted_m = wanted_offing_m(land, helm, orders[helm.avoid_land])
        direct_m = max(0.93 * min(wanted_m, shore_m, clearance_m(land, goal[0], goal[1])), least_m)
        if in_sight(land, here, goal, direct_m):
            watch.legs, helm.shortfall_m = 0, 0.0
            continue
        goal_moved_m = length(goal[0] - watch.goal_x, goal[1] - watch.goal_y) * land.cell_m
        stale = watch.legs <= 0 or goal_moved_m > 0.1 * length(helm.goal_east_m, helm.goal_north_m) + land.cell_m
        if stale or (
            not _advance(watch, routes[place], land, here, shore_m) and time_s > watch.routed_s + _REPLAN_AFTER_S
        ):
            watch.goal_x, watch.goal_y = goal
            asked[place, 0], asked[place, 1] = here
            asked[place, 2], asked[place, 3], asked[place, 4] = tight_offing_m(land, helm), least_m, wanted_m
            anyone = watch.wants_route = True
    return anyone


@inner_kernel
def _advance(watch: Record, route: Floats, land: Land, here: Pair, shore_m: float) -> bool:
    """Move on once the next corner opens or this one is reached. Return whether the route can still be followed."""
    while watch.leg + 1 < watch.legs:
        corner, following = route[watch.leg], route[watch.leg + 1]
        cells = length(corner[0] - here[0], corner[1] - here[1])
        near = cells * land.cell_m < shore_m
        offing_m = min(min(corner[2], following[2], 0.93 * shore_m), watch.offing_m * 1.05 if near else math.inf)
        offing_m = max(offing_m, 0.7 * min(following[2], shore_m))
        if cells > _AT_CORNER_CELLS and not in_sight(land, here, (following[0], following[1]), offing_m):
            break
        watch.leg += 1
    corner = route[watch.leg]
    return watch.leg < ROUTE_POINTS - 1 and in_sight(
        land, here, (corner[0], corner[1]), min(watch.offing_m, shore_m - 1e-3)
    )


@lean_kernel
def _follow(helms: Table, watches: Table, routes: Floats, own: Ints, motion: Floats, land: Land) -> None:
    for place in range(len(own)):
        helm, watch = helms[place], watches[place]
        watch.narrows_m = math.nan
        if watch.legs <= 0:
            continue
        x, y = chart_position(land, motion[0, own[place]], motion[1, own[place]])
        corner, end = routes[place, watch.leg], routes[place, watch.legs - 1]
        east_m, north_m = (corner[0] - x) * land.cell_m, (corner[1] - y) * land.cell_m
        leg_m, speed_mps = max(length(east_m, north_m), 1e-6), length(helm.east_mps, helm.north_mps)
        watch.narrows_m = corner[2]
        if watch.leg + 1 < watch.legs:
            following = routes[place, watch.leg + 1]
            watch.narrows_m = min(corner[2], following[2])
            scale = speed_mps / max(length(following[0] - corner[0], following[1] - corner[1]), 1e-6)
            helm.then_east_mps, helm.then_north_mps = (
                scale * (following[0] - corner[0]),
                scale * (following[1] - corner[1]),
            )
        elif watch.legs < ROUTE_POINTS:
            helm.shortfall_m = length(watch.goal_x - end[0], watch.goal_y - end[1]) * land.cell_m
            speed_mps = min(speed_mps, math.sqrt(2.0 * BRAKING_SHARE * helm.deceleration_mps2 * leg_m), leg_m / 3.0)
            helm.then_east_mps = helm.then_north_mps = 0.0
        helm.east_mps, helm.north_mps = speed_mps * east_m / leg_m, speed_mps * north_m / leg_m
        helm.arrive_s = leg_m / max(speed_mps, 1e-6)


@lean_kernel
def _unberth(helms: Table, own: Ints, motion: Floats, land: Land, command: Floats) -> None:
    """Limit the turn of each ship that has no room to swing, and creep ahead until she has."""
    for place in range(len(own)):
        helm, row = helms[place], own[place]
        here, course_deg = chart_position(land, motion[0, row], motion[1, row]), motion[4, row]
        shore_m, half_m = clearance_m(land, here[0], here[1]), 0.5 * helm.length_m
        if helm.avoid_land < 0 or not 0.0 < shore_m < half_m + land.cell_m or motion[3, row] > 2.0 * CREEPING_MPS:
            continue
        turn_deg = wrap_180(command[0, place] - course_deg)
        side = math.copysign(1.0, turn_deg)
        if abs(turn_deg) > 90.0 and _off_m(land, here, course_deg + 45 * side, half_m) < _off_m(
            land, here, course_deg - 45 * side, half_m
        ):
            side, turn_deg = -side, 179.0  # the long way round, with her bow to seaward
        free_deg, least_m = (
            0.0,
            min(land.cell_m, tight_offing_m(land, helm), _keel_off_m(land, here, course_deg, half_m)),
        )
        while (
            free_deg < abs(turn_deg)
            and _keel_off_m(land, here, course_deg + side * (free_deg + _SWING_STEP_DEG), half_m) >= least_m
        ):
            free_deg += _SWING_STEP_DEG
        if free_deg < abs(turn_deg):
            opening = _off_m(land, here, course_deg, half_m + 30.0) >= 0.9 * shore_m
            if free_deg == 0.0 and not opening and motion[3, row] == 0.0:
                # Wedged, she takes the last of the room sooner than lie there for ever.
                room_m = _keel_off_m(land, here, course_deg + side * _SWING_STEP_DEG, half_m)
                free_deg = min(_SWING_STEP_DEG, abs(turn_deg)) * (room_m > 0.0)
            command[0, place], command[1, place] = course_deg + side * free_deg, CREEPING_MPS * opening


@inner_kernel
def _off_m(land: Land, here: Pair, direction_deg: float, distance_m: float) -> float:
    east, north = unit(direction_deg)
    return clearance_m(land, here[0] + east * distance_m / land.cell_m, here[1] + north * distance_m / land.cell_m)


@inner_kernel
def _keel_off_m(land: Land, here: Pair, heading_deg: float, half_m: float) -> float:
    """Return the least clearance along her keel, since a rock may lie within the circle that her ends sweep."""
    least_m, parts = math.inf, math.ceil(half_m / land.cell_m)
    for part in range(-parts, parts + 1):
        least_m = min(least_m, _off_m(land, here, heading_deg, half_m * part / parts))
    return least_m
