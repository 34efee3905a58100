"""The follower between the world and each routine's frame."""

import math
from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats, Ints, inlined_kernel, inner_kernel, kernel, lean_kernel
from wakeline.geometry.angles import bearing_deg, east_north, right_ahead, wrap_180
from wakeline.geometry.nearby import frame_at, length, offset_in, stepped, unit
from wakeline.geometry.relative import level_speed_mps
from wakeline.motion.under_way import UNDER_WAY_MPS, bow_deg
from wakeline.runtime.action import Batch, Briefing
from wakeline.runtime.actions.route.action import Route
from wakeline.runtime.actions.route.ahead import show_lane
from wakeline.runtime.actions.route.following import follow
from wakeline.runtime.actions.route.joining import FAR, join, survey
from wakeline.runtime.actions.route.routine import BAROMETRIC_M, TAXIING_MPS
from wakeline.runtime.actions.route.runs import OVER, SEEKING, UNDER_WAY, WAITING, Motion, fresh_runs
from wakeline.runtime.actions.route.sequencing import Sequencing
from wakeline.runtime.actions.route.tables import LaneMap, network_of
from wakeline.runtime.command import Command, Event
from wakeline.runtime.fitting import WORST_FIT
from wakeline.runtime.flight.steering import HEIGHT_GAIN
from wakeline.runtime.records import Record, Table
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import ACTIVE, STOPPED_MPS, View

_SWING_S = 5.0  # over which a reference's rate of turn is averaged
_SWUNG_DEG = 45.0  # this near to her course, a ship that leaves a berth is in her lane
_RECKONED_S = 60.0  # for which a silent reference is carried on by dead reckoning
_FLYING_M = 15.0  # the height at which an aircraft crosses a threshold
_SETTLING_M = 2.0  # below the runway: the height that is ordered so as to touch down firmly and stay there


class RouteBatch(Batch[Route]):
    follows_lanes = True

    def __init__(self, orders: Table, briefings: Sequence[Briefing[Route]]) -> None:
        super().__init__(orders, briefings)
        routes = {id(route): route for route in self.actions}
        numbers = {key: number for number, key in enumerate(routes)}
        self.lane_map = network_of(list(routes.values()))
        self.runs = fresh_runs(len(orders))
        self.runs["step"], self.runs["routine"] = orders["step"], [numbers[id(route)] for route in self.actions]
        self.runs["owner"], self.runs["epoch_s"] = np.transpose([(each.place, each.epoch_s) for each in briefings])
        self._fresh = self.runs.copy()
        self._has_rivals = any(each.earlier or not each.is_last for each in briefings)
        self.surface_m = np.full(len(orders), np.nan)
        spacings_s = np.array([each.action.spacing_s * (each.limits.kind == "air") for each in briefings])
        self._sequence = Sequencing(spacings_s) if spacings_s.any() else None

    def begin(self, view: View, begun: Ints) -> None:
        self.runs[begun] = self._fresh[begun]

    def misfit(self, view: View) -> Floats:
        return _misfit(view, self.lane_map, self._fresh.copy()) if self._has_rivals else np.zeros(len(self.runs))

    def act(self, view: View, observation: Observation) -> Sequence[Event]:
        states = observation.states
        _act(view, self.lane_map, self.runs, states.start_turn_dps, states.arena, observation.ground_m, self.surface_m)
        return self._sequence.keep(view, observation, self.runs, self._fresh, self.surface_m) if self._sequence else ()

    def show_lanes(self, view: View, fairways: Table) -> None:
        _show_lanes(view, self.lane_map, self.runs, fairways)

    def complete(self, command: Command) -> None:
        _clear_to_land(self.runs, self.surface_m, command.surface_m)

    def lost_steps(self) -> Ints:
        return np.asarray(self.runs["step"][self.runs["mode"] == SEEKING])

    def doing(self, number: int) -> tuple[list[str], list[str]]:
        run, route = self.runs[number], self.actions[number]
        routine = self.lane_map.routines[run["routine"]]
        if run["mode"] == WAITING and run["place"] >= 0:
            return [], [f"waiting at {route.place_name(list(route.places)[run['place'] - routine['first_place']])}"]
        if run["mode"] == SEEKING:
            return [], ["far from all lanes"]
        return [], [f"on lane {list(route.lanes)[run['lane'] - routine['first_lane']]}"]


@lean_kernel
def _clear_to_land(runs: Table, surfaces_m: Floats, commanded_m: Floats) -> None:
    for number in range(len(runs)):
        commanded_m[runs[number].owner] = math.nan
    for number in range(len(runs)):
        if not math.isnan(surfaces_m[number]):
            commanded_m[runs[number].owner] = surfaces_m[number]


@lean_kernel
def _show_lanes(view: View, lane_map: LaneMap, runs: Table, fairways: Table) -> None:
    """Show the lanes of ships. One that moves with a reference is no channel, and is left out."""
    for run in runs:
        step, fairway, row = view.steps[run.step], fairways[run.owner], view.own[run.owner]
        if step.status == ACTIVE and step.role < 0 and not view.helms[run.owner].airborne:
            fairway.lat, fairway.lon = view.motion[0, row], view.motion[1, row]
            # Until she has swung towards her lane, the water ahead of her is likely to be the quay.
            swinging = abs(wrap_180(bearing_deg(run.x_mps, run.y_mps) - view.motion[4, row])) > _SWUNG_DEG
            fairway.moored = run.mode == WAITING or (swinging and view.motion[3, row] < UNDER_WAY_MPS)
            if run.mode == UNDER_WAY:
                show_lane(lane_map, lane_map.routines[run.routine], run, _in_frame(view, run), fairway)


@kernel
def _misfit(view: View, lane_map: LaneMap, runs: Table) -> Floats:
    misfit = np.full(len(runs), np.nan)
    for number in range(len(runs)):
        run = runs[number]
        routine = lane_map.routines[run.routine]
        if _locate_frame(view, routine, run):
            run.datum_m = routine.field_m
            misfit[number] = WORST_FIT / FAR * survey(lane_map, routine, _in_frame(view, run), math.nan)[0]
    return misfit


@kernel
def _act(
    view: View, lane_map: LaneMap, runs: Table, turn_dps: Floats, arena: Ints, ground_m: Floats, surfaces_m: Floats
) -> None:
    for number in range(len(runs)):
        run, surfaces_m[number] = runs[number], math.nan
        step, routine, row = view.steps[run.step], lane_map.routines[run.routine], view.own[run.owner]
        if step.status != ACTIVE or not _locate_frame(view, routine, run):
            continue
        helm = view.helms[run.owner]
        if math.isnan(run.datum_m):
            _set_datum(view, routine, run, ground_m[min(arena[row], len(ground_m) - 1)])
        own = _in_frame(view, run)
        if run.mode == SEEKING and view.time_s >= run.next_s:
            join(lane_map, routine, run, helm, own, turn_dps[row] if view.step_s == 0.0 else math.nan, view.time_s)
        follow(lane_map, routine, run, helm, own, view.time_s, view.step_s)
        surfaces_m[number] = run.frame_alt_m + run.datum_m + run.surface_m
        _give_orders(view, routine, run, step, helm)


@inlined_kernel
def _locate_frame(view: View, routine: Record, run: Record) -> bool:
    """Write in the run where its frame is and how that moves. Tell whether there is one."""
    row, role = view.own[run.owner], view.steps[run.step].role
    lat, lon = view.motion[0, row], view.motion[1, row]
    if role < 0:
        run.east_m, run.north_m = offset_in(frame_at(routine.lat, routine.lon), lat, lon)
        run.bow_deg = wrap_180(lon - routine.lon) * unit(0.5 * (lat + routine.lat))[0]  # the meridians converge
        run.east_m, run.north_m = right_ahead(run.east_m, run.north_m, -run.bow_deg)
        return True
    other = view.roles[run.owner, role]
    if other >= 0 and not math.isnan(view.motion[0, other]):
        _observe_reference(view, run, other)
    elif run.reference >= 0 and view.time_s < run.heard_s + _RECKONED_S:  # an approach outlasts a short silence
        run.lat, run.lon = stepped(run.lat, run.lon, *east_north(run.speed_mps * view.step_s, run.course_deg))
        run.swing_per_s = run.frame_climb_mps = 0.0
    else:
        return False
    run.east_m, run.north_m = offset_in(frame_at(run.lat, run.lon), lat, lon)
    east, north = unit(run.course_deg)
    run.frame_east_mps = run.speed_mps * east + run.swing_per_s * run.north_m
    run.frame_north_mps = run.speed_mps * north - run.swing_per_s * run.east_m
    return True


@inlined_kernel
def _observe_reference(view: View, run: Record, other: int) -> None:
    run.lat, run.lon, run.frame_alt_m = view.motion[0, other], view.motion[1, other], view.motion[2, other]
    run.course_deg, run.frame_climb_mps = view.motion[4, other], view.motion[5, other]
    run.speed_mps, run.heard_s = level_speed_mps(view.motion[3, other], run.frame_climb_mps), view.time_s
    last_deg = run.bow_deg if other == run.reference else run.course_deg
    is_new, run.reference = other != run.reference, other
    run.bow_deg = bow_deg(run.speed_mps, run.course_deg, view.heading_deg[other], last_deg)
    if view.step_s > 0.0 and not is_new:
        swing_per_s = math.radians(wrap_180(run.bow_deg - last_deg)) / view.step_s
        run.swing_per_s += min(view.step_s / _SWING_S, 1.0) * (swing_per_s - run.swing_per_s)


@inlined_kernel
def _in_frame(view: View, run: Record) -> Motion:
    row = view.own[run.owner]
    (east, north), speed_mps = unit(view.motion[4, row]), level_speed_mps(view.motion[3, row], view.motion[5, row])
    x_m, y_m = right_ahead(run.east_m, run.north_m, run.bow_deg)
    x_mps, y_mps = right_ahead(
        speed_mps * east - run.frame_east_mps, speed_mps * north - run.frame_north_mps, run.bow_deg
    )
    height_m = view.motion[2, row] - run.frame_alt_m - run.datum_m
    if not view.helms[run.owner].airborne:
        return Motion(x_m, y_m, 0.0, x_mps, y_mps, 0.0)
    return Motion(x_m, y_m, height_m, x_mps, y_mps, view.motion[5, row] - run.frame_climb_mps)


@inner_kernel
def _set_datum(view: View, routine: Record, run: Record, ground_m: float) -> None:
    """Settle the elevation of the airfield in this run, since a pressure altitude differs by the day.

    It is where the aircraft stands, else the world's ground unless that is far too low, else what the file says.
    """
    run.datum_m = routine.field_m
    if routine.has_field and view.helms[run.owner].airborne:
        if run.reference < 0 and ground_m > routine.field_m - BAROMETRIC_M:
            run.datum_m = ground_m
        own = _in_frame(view, run)
        if length(own.x_mps, own.y_mps) < TAXIING_MPS and abs(own.height_m) < BAROMETRIC_M:
            run.datum_m += own.height_m
            run.surface_m, run.on_ground = 0.0, True
        elif -BAROMETRIC_M < own.height_m < 0.0:  # it flies, so today the field lies lower still
            run.datum_m = max(run.datum_m + own.height_m - _FLYING_M, ground_m if run.reference < 0 else -math.inf)


@inlined_kernel
def _give_orders(view: View, routine: Record, run: Record, step: Record, helm: Record) -> None:
    row = view.own[run.owner]
    step.holds = run.mode == OVER or (run.mode == WAITING and run.way < 0)
    if run.mode == OVER:
        step.finished = step.halts = True
        return
    east_mps, north_mps = right_ahead(run.x_mps, run.y_mps, -run.bow_deg)
    east_mps, north_mps = east_mps + run.frame_east_mps, north_mps + run.frame_north_mps
    speed_mps = length(east_mps, north_mps)
    course_deg = bearing_deg(east_mps, north_mps) if speed_mps > STOPPED_MPS else view.motion[4, row]
    if run.on_ground or not helm.airborne:  # turn short round before gathering way
        speed_mps *= max(unit(course_deg - view.motion[4, row])[1], 0.0)
    climb_mps = run.climb_mps + run.frame_climb_mps
    step.course_deg, step.speed_mps = course_deg, min(length(speed_mps, climb_mps), helm.max_speed_mps)
    helm.arrive_s, helm.then_east_mps, helm.then_north_mps = math.inf, east_mps, north_mps
    helm.goal_east_m = helm.goal_north_m = math.nan
    if helm.airborne:
        height_m = run.surface_m - _SETTLING_M if run.on_ground else run.height_m + climb_mps / HEIGHT_GAIN
        step.alt_m = run.frame_alt_m + run.datum_m + height_m
