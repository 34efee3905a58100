"""A passage to a place, by way of waypoints and stops."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from wakeline.compiled import Floats, Ints, inlined_kernel, inner_kernel, lean_kernel
from wakeline.geometry.earth import distance_m, offset_m
from wakeline.geometry.nearby import frame_at, length, offset_in, unit
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.action import Batch, Briefing
from wakeline.runtime.actions.wait import Wait
from wakeline.runtime.board import Pair, solve
from wakeline.runtime.closing import Closing
from wakeline.runtime.command import Event
from wakeline.runtime.documents import Document
from wakeline.runtime.fitting import WORST_FIT, earliest_that_fits, heading_misfit, leg_misfit, velocity_of
from wakeline.runtime.parts import Height, Latitude, Longitude, Speed
from wakeline.runtime.phrases import duration, position
from wakeline.runtime.records import Record, Table, filled, layout
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import ACTIVE, BRAKING_SHARE, STEERAGE, View, order_layout

_CRUISING = 0.8  # of full speed
_LEAST_NEAR_M = 50.0  # a small craft this far from a waypoint is still about there
_STRAYING = 0.05  # how far tracks lie from a straight leg, as a share of its length
_WAYPOINT = layout("lat lon alt_m speed_mps stop_s onward_m")  # onward: the length of the route beyond it


class Waypoint(Document):
    lat: Latitude
    lon: Longitude
    alt_m: Height | None = None
    speed_mps: Speed | None = None
    """On the leg that ends here; by default that of the whole move."""
    stop_s: NonNegativeFloat = 0.0
    """How long to lie here before going on."""


class MoveTo(Closing):
    # Lying: stopped at a waypoint, until `next_s`.
    ORDER = order_layout("speed_mps course_deg time_s tolerance_m next_s", "first_waypoint legs leg", "repeat lying")

    lat: Latitude
    lon: Longitude
    alt_m: Height | None = None
    via: list[Waypoint] = Field(default_factory=list)
    """The route: places to pass, or stop at, on the way."""
    stop: bool = True
    """If false, pass the place without slowing. An aircraft always does."""
    repeat: bool = False
    """On arrival, run the route again."""
    tolerance_m: PositiveFloat | None = None
    """How near counts as arrived. By default it follows from the vehicle."""

    def words(self, airborne: bool) -> str:
        text = f"{'proceed to' if self.stop else 'pass through'} {position(self.lat, self.lon)}{self.pace()}"
        if self.alt_m is not None:
            text += f" at a height of {self.alt_m:,.0f} m"
        if self.via:
            text += f" by way of {len(self.via)} waypoint{'s' * (len(self.via) > 1)}"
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


class MoveToBatch(Batch[MoveTo]):
    def __init__(self, orders: Table, briefings: Sequence[Briefing[MoveTo]]) -> None:
        routes = {key: move.marks() for key, move in {id(each.action): each.action for each in briefings}.items()}
        firsts = dict(zip(routes, accumulate(map(len, routes.values()), initial=0), strict=False))
        orders["first_waypoint"] = [firsts[id(each.action)] for each in briefings]
        orders["legs"] = [len(each.action.via) + 1 for each in briefings]
        super().__init__(orders, briefings)
        self._waypoints = filled(_WAYPOINT, [mark for route in routes.values() for mark in route])
        self._came_from = np.array([_came_from(briefing) for briefing in briefings])
        self._in_routine = np.array([bool(each.earlier) or not each.is_last for each in briefings])
        self._ends_routine = np.array([each.is_last and not each.action.repeat for each in briefings])

    def act(self, view: View, observation: Observation) -> Sequence[Event]:
        _make_passages(view, self.orders, self._waypoints)
        return ()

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
        east_m, north_m = offset_m(motion[0, row], motion[1, row], lat, lon)
        from_m, to_m = (east_m + 1j * north_m)[:-1], (east_m + 1j * north_m)[1:]
        velocity_mps = velocity_of(motion, row)
        near_m = np.fmax(
            order["tolerance_m"], max(helm["length_m"], _LEAST_NEAR_M, abs(velocity_mps) / helm["turn_rate"])
        )
        misfit = np.abs(to_m) / near_m
        if abs(velocity_mps) > UNDER_WAY_MPS:
            first = np.fmin(misfit[0], heading_misfit(velocity_mps, to_m[0]))
            misfit = leg_misfit(velocity_mps, from_m, to_m, np.fmax(near_m, _STRAYING * np.abs(to_m - from_m)))
            misfit[0] = first if np.isnan(from_m[0]) else misfit[0]
        if self._ends_routine[number] and abs(to_m[-1]) < WORST_FIT * near_m:
            misfit[-1] = np.nan  # a round trip ends where it begins, and from there it is to be made, not skipped
        return np.asarray(misfit)


def _came_from(briefing: Briefing[MoveTo]) -> tuple[float, float]:
    """Return where the first leg begins, or NaN. Waiting takes a ship nowhere."""
    before = [briefing.action] if briefing.action.repeat else briefing.earlier
    last = next((action for action in before if not isinstance(action, Wait)), None)
    return (last.lat, last.lon) if isinstance(last, MoveTo) else (math.nan, math.nan)


@lean_kernel
def _make_passages(view: View, orders: Table, waypoints: Table) -> None:
    for order in orders:
        step = view.steps[order.step]
        if step.status == ACTIVE:
            _make_passage(view, step, order, waypoints)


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
    ahead, aside = 1.0, 0.0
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
        most_mps = min(math.sqrt(2.0 * braking_mps2 * max(off_m, 0.0)), max(off_m, 0.0) / 3.0)
        # Once lying there she stays, unless she has been driven well off.
        there = off_m < (2.0 * tolerance_m if order.lying else tolerance_m)
        order.lying = there and (order.lying or off_m < 0.2 * tolerance_m or ahead < 0.7 or helm.shortfall_m > 0.0)
        if order.lying and math.isnan(order.next_s):
            order.next_s = time_s + mark.stop_s
        passed = time_s >= order.next_s and (not last or order.repeat)
    else:
        missed = ahead < 0.0 and off_m < (2.0 * radius_m if helm.airborne else radius_m) and order.lying
        order.lying = ahead > 0.7 or (order.lying and ahead >= 0.0)  # she has been heading for it
        there = passed = missed or off_m < max(tolerance_m, speed_mps * helm.lag_s)
    if (
        not helm.airborne
        and distance_m < 2.4 * radius_m * (aside if ahead > 0.0 else 1.0)
        and (stops or not order.lying)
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
