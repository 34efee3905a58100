"""A passage to a place, by way of waypoints and stops."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from wakeline.compiled import Floats, Ints, Numbers, inlined_kernel, inner_kernel, lean_kernel
from wakeline.geometry.earth import distance_m
from wakeline.geometry.nearby import frame_at, length, offset_in, unit
from wakeline.runtime import laws
from wakeline.runtime.action import Batch, Briefing
from wakeline.runtime.actions.wait import Wait
from wakeline.runtime.board import Pair, solve
from wakeline.runtime.closing import Closing
from wakeline.runtime.command import Event
from wakeline.runtime.documents import Document
from wakeline.runtime.fairways import add_point
from wakeline.runtime.fitting import (
    WORST_FIT,
    earliest_that_fits,
    heading_misfit,
    is_making_way,
    leg_misfit,
    place_of,
    velocity_of,
)
from wakeline.runtime.laws import Fit, Law, Parameter, Scale, Sight, Span
from wakeline.runtime.parts import Height, Latitude, Longitude, Speed
from wakeline.runtime.phrases import duration, position
from wakeline.runtime.records import Record, Table, filled, layout
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import ACTIVE, BRAKING_SHARE, STEERAGE, View, order_layout

_CRUISING = 0.8  # of full speed
_LEAST_NEAR_M = 50.0  # a small craft this far from a waypoint is still about there
_STRAYING = 0.05  # how far tracks lie from a leg, as a share of its length or of the way from the first waypoint
# Where no width is given, it follows from the length of the legs: close waypoints describe narrow water.
_HALF_WIDTH_SHARE = 0.15
_LEAST_HALF_WIDTH_M = 150.0
_ABEAM_HALF_WIDTHS = 5.0  # further off than this, a waypoint abeam is one that she is going round land to reach
_BRISKEST_S = 3.0  # the least time constant of the last few metres to a stop
_LYING_M = 35.0  # a teacher this near her place lies stopped
_PLACE_VARIES_S = 10.0  # and picks it anew each day, to within what she runs in this time
_WAYPOINT = layout("lat lon alt_m speed_mps stop_s onward_m")  # onward: the length of the route beyond it


class Waypoint(Document):
    lat: Latitude
    lon: Longitude
    alt_m: Height | None = None
    speed_mps: Speed | None = None
    """On the leg that ends here; by default that of the whole move."""
    stop_s: NonNegativeFloat = 0.0
    """How long to lie here before going on."""


@dataclass(frozen=True)
class Passage(Law):
    """The parameters are the place, north and east, the speed and, if she stops there, the log of the gain."""

    ends_at_goal: bool

    def suits(self, scale: Scale) -> bool:
        return self.ends_at_goal or not scale.airborne

    def parameters(self, scale: Scale) -> Sequence[Parameter]:
        place = Parameter(0.0, scale.extent_m, _PLACE_VARIES_S * scale.cruise_mps)
        slowing = [] if self.ends_at_goal else [laws.log_gain_parameter(scale)]
        return [place, place, laws.speed_parameter(scale), *slowing]

    def guess(self, span: Span, scale: Scale) -> Sequence[Numbers]:
        place_m = span.sight.offset_m[..., -1] * span.sight.her_bow[..., -1].conj()
        if self.ends_at_goal:
            return [place_m.real, place_m.imag, laws.usual_mps(span)]
        speed_mps = np.maximum(laws.fastest_mps(span), scale.cruise_mps / 2)
        return [place_m.real, place_m.imag, speed_mps, np.log(laws.USUAL_GAIN_PER_S)]

    def to_goal_m(self, values: Floats, sight: Sight) -> Numbers:
        return (values[0] + 1j * values[1]) * sight.her_bow - sight.offset_m

    def velocity_mps(self, values: Floats, sight: Sight) -> Numbers:
        to_goal_m = self.to_goal_m(values, sight)
        if self.ends_at_goal:
            return values[2] * laws.unit(to_goal_m)
        to_go_m = np.abs(to_goal_m)
        return np.minimum(values[2], np.exp(values[3]) * to_go_m) * (to_go_m > _LYING_M) * laws.unit(to_goal_m)

    def keys(self, fit: Fit) -> dict[str, Any]:
        keys = {
            "alt_m": fit.last_height_m(),
            "speed_mps": round(fit.values[2], 1),
            "tolerance_m": round(fit.tolerance_m),
        }
        if not self.ends_at_goal and fit.shows(3, laws.SHOWN_LOG_GAIN):
            keys["settle_s"] = round(np.exp(-fit.values[3]), 1)
        return keys | fit.place(complex(*fit.values[:2])) | {"stop": fit.last or not self.ends_at_goal}

    def evidence(self, fit: Fit) -> tuple[str, str]:
        return laws.spread_words(fit.each[:, 0] + 1j * fit.each[:, 1]), ""


class MoveTo(Closing):
    # Lying: stopped at a waypoint, until `next_s`. The present leg began at `from_lat` and `from_lon`.
    ORDER = order_layout(
        "speed_mps course_deg time_s tolerance_m settle_s next_s lane_width_m usual_leg_m from_lat from_lon",
        "first_waypoint legs leg",
        "repeat lying is_lane",
    )
    LAWS = (Passage(ends_at_goal=True), Passage(ends_at_goal=False))

    lat: Latitude
    lon: Longitude
    alt_m: Height | None = None
    via: list[Waypoint] = Field(default_factory=list)
    """The route: places to pass, or stop at, on the way."""
    stop: bool = True
    """If false, pass the place without slowing. An aircraft always does."""
    settle_s: PositiveFloat | None = None
    """Near the last stop, go no faster than would cover the remaining distance in this time."""
    repeat: bool = False
    """On arrival, run the route again."""
    tolerance_m: PositiveFloat | None = None
    """How near counts as arrived. By default it follows from the vehicle."""
    lane_width_m: PositiveFloat | None = Field(default=None, ge=10, le=20_000)
    """The route is the middle of a channel this wide, and a ship that avoids others keeps to its starboard half."""

    def words(self, airborne: bool) -> str:
        text = f"{'proceed to' if self.stop else 'pass through'} {position(self.lat, self.lon)}{self.pace()}"
        if self.alt_m is not None:
            text += f" at a height of {self.alt_m:,.0f} m"
        if self.via:
            text += f" by way of {len(self.via)} waypoint{'s' * (len(self.via) > 1)}"
        if self.lane_width_m:
            text += f" along a channel {self.lane_width_m:,.0f} m wide"
        if stops := [f"{duration(each.stop_s)} at {position(each.lat, each.lon)}" for each in self.via if each.stop_s]:
            text += f", stopping {' and '.join(stops)}"
        return text + ", over and over" * self.repeat

    def marks(self) -> list[dict[str, Any]]:
        """Return its rows of `_WAYPOINT`."""
        route: list[dict[str, Any]] = [
            {"lat": self.lat, "lon": self.lon, "alt_m": self.alt_m, "stop_s": 1e-3 * self.stop, "onward_m": 0.0}
        ]
        for mark in reversed(self.via):
            leg_m = distance_m(mark.lat, mark.lon, route[-1]["lat"], route[-1]["lon"]) if self.time_s else 0.0
            route.append({**vars(mark), "onward_m": route[-1]["onward_m"] + leg_m})
        return route[::-1]

    def usual_leg_m(self) -> float:
        """Return the median distance from one waypoint to the next, or NaN where there is only the goal."""
        if not self.via:
            return math.nan
        lat, lon = np.array([*((mark.lat, mark.lon) for mark in self.via), (self.lat, self.lon)]).T
        return float(np.median(distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])))


class MoveToBatch(Batch[MoveTo]):
    def __init__(self, orders: Table, briefings: Sequence[Briefing[MoveTo]]) -> None:
        moves = {id(each.action): each.action for each in briefings}
        routes = {key: move.marks() for key, move in moves.items()}
        legs_m = {key: move.usual_leg_m() for key, move in moves.items()}
        orders["usual_leg_m"] = [legs_m[id(each.action)] for each in briefings]
        orders["is_lane"] = [_is_lane(each) for each in briefings]
        self.follows_lanes = bool(orders["is_lane"].any())
        firsts = dict(zip(routes, accumulate(map(len, routes.values()), initial=0), strict=False))
        orders["first_waypoint"] = [firsts[id(each.action)] for each in briefings]
        orders["legs"] = [len(each.action.via) + 1 for each in briefings]
        super().__init__(orders, briefings)
        self._waypoints = filled(_WAYPOINT, [mark for route in routes.values() for mark in route])
        self._came_from = np.array([_came_from(briefing) for briefing in briefings])
        self._in_routine = np.array([bool(each.earlier) or not each.is_last for each in briefings])
        self._ends_routine = np.array([each.is_last and not each.action.repeat for each in briefings])

    def act(self, view: View, observation: Observation) -> Sequence[Event]:
        _make_passages(view, self.orders, self._waypoints, self._came_from)
        return ()

    def show_lanes(self, view: View, fairways: Table) -> None:
        _show_lanes(view, self.orders, self._waypoints, fairways)

    def misfit(self, view: View) -> Floats:
        misfit = np.full(len(self.orders), np.nan)
        for number in np.flatnonzero((self.orders["legs"] > 1) | self._in_routine).tolist():
            by_leg = self._misfit_by_leg(view, number)
            misfit[number] = by_leg[earliest_that_fits(by_leg)]
        return misfit

    def join(self, view: View, chosen: Ints) -> None:
        for number in chosen:
            order = self.orders[number]
            order["leg"] = leg = earliest_that_fits(self._misfit_by_leg(view, number))
            onward_m = self._waypoints["onward_m"][order["first_waypoint"] :]
            if leg and onward_m[0] > 0.0:  # the time given was for the whole way
                order["time_s"] *= onward_m[leg - 1] / onward_m[0]

    def _misfit_by_leg(self, view: View, number: int) -> Floats:
        """Return how the entity fits the leg to each waypoint. One that lies stopped fits only by being at one."""
        order, motion = self.orders[number], view.motion
        place = view.steps["owner"][order["step"]]
        helm, row, marks = (
            view.helms[place],
            view.own[place],
            self._waypoints[order["first_waypoint"] :][: order["legs"]],
        )
        lat, lon = (
            np.append(self._came_from[number, 0], marks["lat"]),
            np.append(self._came_from[number, 1], marks["lon"]),
        )
        places_m, velocity_mps = place_of(motion, row, lat, lon), velocity_of(motion, row)
        from_m, to_m = places_m[:-1], places_m[1:]
        asked_mps = np.where(np.isnan(marks["speed_mps"]), order["speed_mps"], marks["speed_mps"])
        near_m = np.fmax(
            order["tolerance_m"], max(helm["length_m"], _LEAST_NEAR_M, abs(velocity_mps) / helm["turn_rate"])
        )
        misfit = np.abs(to_m) / near_m
        if is_making_way(velocity_mps, np.fmin.reduce(asked_mps), helm):
            is_ahead = np.real(to_m[0] * np.conj(velocity_mps)) > 0.0
            first = np.fmin(misfit[0] if is_ahead else np.nan, heading_misfit(velocity_mps, to_m[0], asked_mps[0]))
            sailed_m = np.fmax(np.abs(to_m - from_m), abs(to_m[0]))
            misfit = leg_misfit(velocity_mps, from_m, to_m, np.fmax(near_m, _STRAYING * sailed_m))
            misfit[0] = first if np.isnan(from_m[0]) else misfit[0]
        if self._ends_routine[number] and abs(to_m[-1]) < WORST_FIT * near_m:
            misfit[-1] = np.nan  # a round trip ends where it begins, and from there it is to be made, not skipped
        return np.asarray(misfit)


def _came_from(briefing: Briefing[MoveTo]) -> tuple[float, float]:
    """Return where the first leg begins, or NaN. Waiting takes a ship nowhere."""
    before = [briefing.action] if briefing.action.repeat else briefing.earlier
    last = next((action for action in before if not isinstance(action, Wait)), None)
    return (last.lat, last.lon) if isinstance(last, MoveTo) else (math.nan, math.nan)


def _is_lane(briefing: Briefing[MoveTo]) -> bool:
    """Return whether the move is a route, or one leg of a route that is written as a step for each waypoint."""
    move, before = briefing.action, briefing.earlier[0] if briefing.earlier else None
    runs_on = (not move.stop and not briefing.is_last) or (isinstance(before, MoveTo) and not before.stop)
    return bool(move.via or move.lane_width_m or runs_on)


@lean_kernel
def _show_lanes(view: View, orders: Table, waypoints: Table, fairways: Table) -> None:
    for order in orders:
        step = view.steps[order.step]
        helm, fairway, row = view.helms[step.owner], fairways[step.owner], view.own[step.owner]
        # She has no goal where the wishes of several steps are added.
        if step.status != ACTIVE or not order.is_lane or helm.airborne or math.isnan(helm.goal_east_m + order.from_lat):
            continue
        fairway.lat, fairway.lon = view.motion[0, row], view.motion[1, row]
        frame, leg = frame_at(fairway.lat, fairway.lon), order.leg
        from_m = offset_in(frame, order.from_lat, order.from_lon)
        add_point(fairway, from_m[0], from_m[1])
        for _ in range(order.legs):
            mark = waypoints[order.first_waypoint + leg]
            east_m, north_m = offset_in(frame, mark.lat, mark.lon)
            has_room, fairway.stops, leg = (
                add_point(fairway, east_m, north_m),
                mark.stop_s > 0.0,
                (leg + 1) % order.legs,
            )
            if fairway.stops or not has_room or (leg == 0 and not order.repeat):
                break
        fairway.half_width_m = _half_width_m(helm, order, fairway.along_m[1])
        fairway.guessed, fairway.place_m = math.isnan(order.lane_width_m), 0.0
        fairway.kept_m = 0.0 if fairway.guessed else 0.5 * fairway.half_width_m


@inner_kernel
def _half_width_m(helm: Record, order: Record, leg_m: float) -> float:
    if not math.isnan(order.lane_width_m):
        return float(0.5 * order.lane_width_m)
    leg_m = leg_m if math.isnan(order.usual_leg_m) else order.usual_leg_m
    return float(max(_HALF_WIDTH_SHARE * leg_m, _LEAST_HALF_WIDTH_M, helm.length_m))


@lean_kernel
def _make_passages(view: View, orders: Table, waypoints: Table, came_from: Floats) -> None:
    for number in range(len(orders)):
        order = orders[number]
        step = view.steps[order.step]
        if step.status == ACTIVE:
            if math.isnan(order.from_lat):
                _begin_leg(view, step, order, waypoints, (came_from[number, 0], came_from[number, 1]))
            _make_passage(view, step, order, waypoints)


@inner_kernel
def _begin_leg(view: View, step: Record, order: Record, waypoints: Table, came_from: Pair) -> None:
    """Note where her first leg begins: at the waypoint before, if she is passing it, or else where she is."""
    row = view.own[step.owner]
    start = (view.motion[0, row], view.motion[1, row])
    if order.leg > 0:
        start = (
            waypoints[order.first_waypoint + order.leg - 1].lat,
            waypoints[order.first_waypoint + order.leg - 1].lon,
        )
    elif not math.isnan(came_from[0]):
        east_m, north_m = offset_in(frame_at(start[0], start[1]), came_from[0], came_from[1])
        start = came_from if length(east_m, north_m) < 2.0 * _LEAST_HALF_WIDTH_M else start
    order.from_lat, order.from_lon = start


@inner_kernel
def _against_leg(
    helm: Record, order: Record, waypoints: Table, frame: Record, to_m: Pair, head: Pair
) -> tuple[bool, bool]:
    """Return whether the waypoint is abeam, and whether she is going along the leg so that it will come abeam."""
    from_m = offset_in(frame, order.from_lat, order.from_lon)
    leg_m = length(to_m[0] - from_m[0], to_m[1] - from_m[1]) + 1e-9
    east, north = (to_m[0] - from_m[0]) / leg_m, (to_m[1] - from_m[1]) / leg_m
    half_width_m, off_m = _half_width_m(helm, order, leg_m), length(to_m[0], to_m[1])
    if off_m > _ABEAM_HALF_WIDTHS * half_width_m:
        return False, False
    ahead_m = to_m[0] * east + to_m[1] * north
    abeam = ahead_m < 0.0
    if off_m < 2.0 * half_width_m and (order.leg + 1 < order.legs or order.repeat):
        mark = waypoints[order.first_waypoint + (order.leg + 1) % order.legs]
        next_m = offset_in(frame, mark.lat, mark.lon)
        next_leg_m = length(next_m[0] - to_m[0], next_m[1] - to_m[1]) + 1e-9
        next_east, next_north = (next_m[0] - to_m[0]) / next_leg_m, (next_m[1] - to_m[1]) / next_leg_m
        past_m = -(to_m[0] * next_east + to_m[1] * next_north)
        # On the inside of a bend she passes the line that halves it, unless the route doubles back there.
        abeam |= east * next_east + north * next_north > -0.5 and past_m > ahead_m
        # She may also begin just past her first waypoint, on her way to the second.
        abeam |= (
            order.leg == 0
            and past_m > 0.0
            and head[0] * next_east + head[1] * next_north > 0.7
            and head[0] * east + head[1] * north < 0.0
        )
    return abeam, head[0] * east + head[1] * north > 0.5


@inlined_kernel
def _make_passage(view: View, step: Record, order: Record, waypoints: Table) -> None:
    """Make for the next waypoint."""
    helm, row, time_s = view.helms[step.owner], view.own[step.owner], view.time_s
    frame = frame_at(view.motion[0, row], view.motion[1, row])
    speed_mps, course_deg = view.motion[3, row], view.motion[4, row]
    order.leg = max(order.leg, 0)
    mark = waypoints[order.first_waypoint + order.leg]
    east_m, north_m = offset_in(frame, mark.lat, mark.lon)
    distance_m = max(length(east_m, north_m), 1e-6)
    toward = (east_m / distance_m, north_m / distance_m)
    last, stops = order.leg == order.legs - 1, mark.stop_s > 0.0 and not helm.airborne
    radius_m = (speed_mps if helm.airborne else helm.max_speed_mps) / helm.turn_rate
    tolerance_m = order.tolerance_m if order.tolerance_m > 0.0 else max(0.5 * helm.length_m, 15.0)
    off_m = distance_m - helm.shortfall_m
    ahead, aside, abeam, on_leg = 1.0, 0.0, False, False
    if not stops and not helm.airborne:
        abeam, on_leg = _against_leg(helm, order, waypoints, frame, (east_m, north_m), unit(course_deg))
    if off_m < 4.0 * radius_m + tolerance_m:
        head_east, head_north = unit(course_deg)
        ahead, aside = (
            toward[0] * head_east + toward[1] * head_north,
            abs(toward[0] * head_north - toward[1] * head_east),
        )
    helm.goal_east_m, helm.goal_north_m = east_m, north_m
    asked_mps = order.speed_mps if math.isnan(mark.speed_mps) else mark.speed_mps
    most_mps, braking_mps2 = math.inf, math.inf
    if stops:
        braking_mps2 = BRAKING_SHARE * helm.deceleration_mps2
        settle_s = order.settle_s if last and order.settle_s > _BRISKEST_S else _BRISKEST_S
        most_mps = min(math.sqrt(2.0 * braking_mps2 * max(off_m, 0.0)), max(off_m, 0.0) / settle_s)
        # Once lying there she stays, unless she has been driven well off.
        there = off_m < (2.0 * tolerance_m if order.lying else tolerance_m)
        order.lying = there and (order.lying or off_m < 0.2 * tolerance_m or ahead < 0.7 or helm.shortfall_m > 0.0)
        if order.lying and math.isnan(order.next_s):
            order.next_s = time_s + mark.stop_s
        passed = time_s >= order.next_s and (not last or order.repeat)
    else:
        missed = ahead < 0.0 and off_m < (2.0 * radius_m if helm.airborne else radius_m) and order.lying
        order.lying = ahead > 0.7 or (order.lying and ahead >= 0.0)  # she has been heading for it
        there = passed = abeam or missed or off_m < max(tolerance_m, speed_mps * helm.lag_s)
    if (
        not helm.airborne
        and distance_m < 2.4 * radius_m * (aside if ahead > 0.0 else 1.0)
        and (stops or not (order.lying or on_leg))
    ):
        # It lies within her turning circle, so she turns short round at low speed.
        most_mps = min(most_mps, 0.35 * STEERAGE * helm.turn_rate * distance_m / (aside if ahead > 0.0 else 1.0))
    step.holds = last and there
    left_s = (step.began_s + order.time_s - time_s) * distance_m / (distance_m + mark.onward_m)
    speeds_mps = (_CRUISING * helm.max_speed_mps, helm.max_speed_mps)
    if helm.airborne:
        speeds_mps = (max(speed_mps, helm.min_speed_mps), helm.max_speed_mps)
    if not math.isnan(order.course_deg):
        toward = _along_course(toward, order.course_deg)
    east_mps, north_mps, closing_mps = solve(
        toward, distance_m, (0.0, 0.0), (asked_mps, math.nan, left_s), speeds_mps, braking_mps2, most_mps
    )
    if stops and order.lying:
        east_mps = north_mps = helm.arrive_s = 0.0
    else:
        helm.arrive_s = distance_m / max(closing_mps, 0.01)
    if not stops:
        helm.then_east_mps, helm.then_north_mps = east_mps, north_mps
    if passed:
        order.lying, order.next_s, helm.shortfall_m = False, math.nan, 0.0
        order.from_lat, order.from_lon = mark.lat, mark.lon
        if last and not order.repeat:
            step.finished = True
        else:
            order.leg = 0 if last else order.leg + 1
    step.east_mps, step.north_mps, step.alt_m = east_mps, north_mps, mark.alt_m


@inner_kernel
def _along_course(toward: Pair, course_deg: float) -> Pair:
    """Return the ordered course while it brings the place nearer at a fair rate, then the way straight there."""
    east, north = unit(course_deg)
    return (east, north) if east * toward[0] + north * toward[1] > 0.7 else toward
