"""Making for a place that moves with another entity, and staying there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveFloat

from wakeline.compiled import Floats, Numbers, formula, inner_kernel, lean_kernel
from wakeline.geometry.angles import bearing_deg, east_north, right_ahead, wrap_180
from wakeline.geometry.nearby import clip, length
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime import laws
from wakeline.runtime.action import Briefing
from wakeline.runtime.board import Pair, solve, with_less_lead
from wakeline.runtime.closing import Pursuit
from wakeline.runtime.documents import Document
from wakeline.runtime.fitting import direction, heading_misfit, is_making_way, leg_misfit, place_of, velocity_of
from wakeline.runtime.laws import Fit, Law, Parameter, Scale, Sight, Span
from wakeline.runtime.parts import Direction, Distance, Height
from wakeline.runtime.phrases import degrees, length_words, who
from wakeline.runtime.records import Record, Table
from wakeline.runtime.stations import USUAL_RANGE_M, seen_m, station_keys, stations_kept_m
from wakeline.runtime.tables import ACTIVE, BRAKING_SHARE, STEERAGE, View, order_layout
from wakeline.runtime.tracking import TRACKING, Target, sight_target

# By relative bearing, up to each bound in degrees.
_AT_SEA = ((10, "ahead of {}"), (67.5, "off {}'s {} bow"), (112.5, "off {}'s {} beam"), (170, "off {}'s {} quarter"))
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_KEEPING_PACE = 0.25  # one who keeps station differs from her velocity by about this share of it
_DOUBT_PER_S = 0.2  # a rate of turn below her course's jitter times this is put down to noise
# A person picks a station anew each day: to within a share of its range, by whether its bearing is relative (a compass
# bearing is one that he was given), and a distance, by whether he flies.
_VARIES, _VARIES_M = {True: 0.4, False: 0.1}, {False: 15.0, True: 3.0}


class Spread(Document):
    """How far a station varied between demonstrations, as standard deviations along the axes of its bearing."""

    along_m: Distance = 0.0
    """Fore and aft of the target, or north and south for a true bearing."""
    across_m: Distance = 0.0
    above_m: Distance = 0.0


@dataclass(frozen=True)
class StationKeeping(Law):
    """The parameters are the station, ahead and starboard or north and east, the speed, the lead and the log gain."""

    relative: bool
    share: float
    refers = True

    def parameters(self, scale: Scale) -> Sequence[Parameter]:
        station = Parameter(0.0, USUAL_RANGE_M[scale.airborne])
        return [station, station, laws.speed_parameter(scale), laws.LEAD, laws.log_gain_parameter(scale)]

    def variation(self, values: Floats, scale: Scale) -> Sequence[Numbers]:
        station_m = _VARIES[self.relative] * np.hypot(values[0], values[1]) + _VARIES_M[scale.airborne]
        return [station_m, station_m, *super().variation(values, scale)[2:]]

    def guess(self, span: Span, scale: Scale) -> Sequence[Numbers]:
        later_m = seen_m(span.sight, self.relative)[..., span.time_s.shape[-1] // 2 :]
        station_m = [np.median(part, axis=-1) for part in (later_m.real, later_m.imag)]
        speed_mps = np.maximum(laws.fastest_mps(span), scale.cruise_mps)
        return [*station_m, speed_mps, laws.LEAD.mean, np.log(laws.USUAL_GAIN_PER_S)]

    def to_goal_m(self, values: Floats, sight: Sight) -> Numbers:
        station_m = values[0] + 1j * values[1]
        return (station_m * sight.her_bow if self.relative else station_m) - sight.offset_m

    def velocity_mps(self, values: Floats, sight: Sight) -> Numbers:
        return laws.settling_on(self.to_goal_m(values, sight), sight.her_velocity_mps, *values[2:])

    def keys(self, fit: Fit) -> dict[str, Any]:
        keys = station_keys(fit, self.relative, *stations_kept_m(fit, self.relative)) | laws.pursuit_keys(fit, 2)
        if keys["speed_mps"] and fit.shows(
            4, laws.SHOWN_LOG_GAIN
        ):  # the joining was seen, both its run and its slowing
            keys |= {"settle_s": round(np.exp(-fit.values[4]), 1), "brisk": not fit.scale.airborne}
        return keys

    def evidence(self, fit: Fit) -> tuple[str, str]:
        stations_m, scatter_m = stations_kept_m(fit, self.relative)
        return laws.spread_words(stations_m), f"kept to ±{scatter_m:.0f} m" if scatter_m else ""


class MaintainStation(Pursuit):
    """A place that moves with another entity."""

    ORDER = order_layout(
        f"speed_mps course_deg time_s range_m bearing_deg above_m tolerance_m lead {TRACKING} "
        "settle_s trim_right_mps trim_ahead_mps spread_m came_from_m came_from_deg",
        flags="relative brisk stop approaching",
    )
    LAWS: ClassVar[tuple[Law, ...]] = (
        StationKeeping(relative=True, share=0.3),
        StationKeeping(relative=False, share=0.003),
    )

    range_m: Distance
    """Level distance, from centre to centre."""
    bearing_deg: Direction | None = None
    """From the target to the station. Without it, whichever bearing we have from the target when the step begins."""
    relative: bool = True
    """The bearing is from the target's bow (90 is her starboard beam). If false it is from true north."""
    above_m: Height | None = None
    """For aircraft, height above the target. Without it, they keep their height."""
    tolerance_m: PositiveFloat | None = None
    """How near counts as on station. By default it follows from the range and the vehicle."""
    brisk: bool = False
    """Join as a fast boat's driver does: brake late and hard, and turn about for a station astern."""
    settle_s: PositiveFloat | None = None
    """Join no faster than would close the remaining distance in this time. By default, as fast as the vehicle can."""
    stop: bool = True
    """If false, an approach runs through the place without slowing."""
    spread: Spread | None = None
    """Used when the controller's `variety` is above 0."""

    def words(self, airborne: bool) -> str:
        return f"keep {self.place_words(airborne)}" + (f" (joining{self.pace()})" if self.pace() else "")

    def place_words(self, airborne: bool) -> str:
        her = who(self.target)
        if self.bearing_deg is None:
            where = f"from {her}"
        elif not self.relative:
            where = f"{_COMPASS[round(self.bearing_deg / 45) % 8]} of {her} ({degrees(self.bearing_deg)} true)"
        elif airborne:
            where = f"at {her}'s {round(self.bearing_deg / 30) % 12 or 12} o'clock"
        else:
            off_bow_deg = wrap_180(self.bearing_deg)
            phrase = next((phrase for bound_deg, phrase in _AT_SEA if abs(off_bow_deg) <= bound_deg), "astern of {}")
            where = phrase.format(her, "starboard" if off_bow_deg > 0 else "port")
            where += f" ({degrees(self.bearing_deg)} relative)" if round(off_bow_deg) % 90 else ""
        if self.above_m and round(self.above_m):
            where += f" and {abs(self.above_m):,.0f} m {'above' if self.above_m > 0 else 'below'}"
        return f"{length_words(self.range_m)} {where}"

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        order, spread = super().order(briefing), self.spread
        order["spread_m"] = math.hypot(spread.along_m, spread.across_m, spread.above_m) if spread else 0.0
        for last in briefing.earlier[:1]:
            if isinstance(last, MaintainStation) and (last.target, last.relative) == (self.target, self.relative):
                order |= {"came_from_m": last.range_m, "came_from_deg": last.bearing_deg}
        if not (briefing.deviations and spread):
            return order
        across_m, along_m, above_m = briefing.deviations(3) * (spread.across_m, spread.along_m, spread.above_m)
        if self.above_m is not None:
            order["above_m"] += above_m
        if self.bearing_deg is None:
            return order | {"range_m": abs(self.range_m + along_m)}
        right_m, ahead_m = np.add(east_north(self.range_m, self.bearing_deg), (across_m, along_m))
        return order | {"range_m": math.hypot(right_m, ahead_m), "bearing_deg": bearing_deg(right_m, ahead_m)}

    @staticmethod
    @lean_kernel
    def steer(view: View, orders: Table) -> None:
        for order in orders:
            step = view.steps[order.step]
            if step.status != ACTIVE:
                continue
            helm, her = view.helms[step.owner], sight_target(view, step, order)
            if her.row >= 0:
                helm.escorted, helm.station_m = her.row, order.range_m
                step.east_mps, step.north_mps = _keep(helm, step, order, her, view.time_s, view.step_s)
                step.alt_m = her.alt_m + order.above_m
                step.finished = step.halts = step.holds and order.approaching

    @staticmethod
    def misfit(view: View, orders: Table) -> Floats:
        """The entity fits by being on station, on the way there from the station before, or at least closing it."""
        steps, motion = view.steps[orders["step"]], view.motion
        helms, own, her = (
            view.helms[steps["owner"]],
            view.own[steps["owner"]],
            view.roles[steps["owner"], steps["role"]],
        )
        her_m = np.where(her >= 0, place_of(motion, own, motion[0, her], motion[1, her]), np.nan)
        own_mps, her_mps = velocity_of(motion, own), velocity_of(motion, her)
        by_heading = (np.abs(her_mps) <= UNDER_WAY_MPS) & np.isfinite(view.heading_deg[her])
        frame_deg = orders["relative"] * np.where(by_heading, view.heading_deg[her], motion[4, her])

        def place_m(range_m: Floats, bearing_deg: Floats) -> Any:
            return her_m + range_m * direction(frame_deg + bearing_deg)

        to_m = place_m(orders["range_m"], orders["bearing_deg"])
        to_m = np.where(np.isnan(to_m), her_m * (1.0 - orders["range_m"] / np.maximum(np.abs(her_m), 1e-6)), to_m)
        from_m = place_m(orders["came_from_m"], orders["came_from_deg"])
        # Two deviations reach to the edge of the station, or halfway back to the one before.
        tolerance_m = _tolerance_m(orders["tolerance_m"], orders["range_m"], helms["length_m"], np.abs(her_mps))
        scale_m = np.fmax(np.maximum(tolerance_m / 2, orders["spread_m"]), np.abs(to_m - from_m) / 4)
        up_m = np.nan_to_num(motion[2, her] + orders["above_m"] - motion[2, own]) * helms["airborne"]
        closing_mps, idle_mps = own_mps - her_mps, _KEEPING_PACE * np.abs(her_mps) + UNDER_WAY_MPS
        there = np.hypot(np.hypot(np.abs(to_m), up_m / 2) / scale_m, np.abs(closing_mps) / idle_mps)
        heading = heading_misfit(own_mps, to_m, orders["speed_mps"], orders["lead"] * her_mps)
        coming = np.fmin(leg_misfit(closing_mps, from_m, to_m, scale_m), heading)
        moves = (np.abs(closing_mps) > UNDER_WAY_MPS) & is_making_way(own_mps, orders["speed_mps"], helms)
        return np.asarray(np.fmin(there, np.where(moves, coming, np.nan)))


@formula
def _tolerance_m(given_m: Numbers, range_m: Numbers, length_m: Numbers, her_speed_mps: Numbers) -> Numbers:
    usual_m = np.maximum(np.maximum(0.1 * range_m, 0.5 * length_m), np.maximum(15.0, 0.25 * her_speed_mps))
    return np.fmax(given_m, usual_m * np.isnan(given_m))


@inner_kernel
def _keep(helm: Record, step: Record, order: Record, her: Target, time_s: float, step_s: float) -> Pair:
    target_m, drift_mps = her.offset_m, her.drift_mps
    offset_m = _station_offset_m(order, target_m)
    helm.goal_east_m, helm.goal_north_m = target_m[0] + offset_m[0], target_m[1] + offset_m[1]
    distance_m = max(length(helm.goal_east_m, helm.goal_north_m), 1e-6)
    toward = (helm.goal_east_m / distance_m, helm.goal_north_m / distance_m)
    tolerance_m = _tolerance_m(order.tolerance_m, order.range_m, helm.length_m, order.her_speed_mps)
    level = not (helm.airborne and abs(her.above_m + order.above_m) > 2.0 * tolerance_m)
    step.holds = level and distance_m < tolerance_m * (2.0 if step.holds else 1.0)
    if not helm.airborne:
        if order.her_speed_mps < UNDER_WAY_MPS and distance_m < tolerance_m:
            helm.arrive_s = 0.0
            return 0.0, 0.0
        toward = _round_her_hull(helm, toward, target_m, offset_m, order.frame_deg, her.hull)
    drift_mps = _station_velocity_mps(helm, order, drift_mps, offset_m, distance_m)
    if helm.airborne:
        drift_mps = _trimmed(helm, order, drift_mps, distance_m < 5.0 * tolerance_m + 60.0, step_s)
    joining = math.isnan(step.reached_s)
    asked = (order.speed_mps, order.course_deg, step.began_s + order.time_s - time_s)
    asked, speeds_mps = asked if joining else (math.nan, math.nan, math.nan), (helm.max_speed_mps, helm.max_speed_mps)
    braking_mps2, most_mps = _gentle_closing(helm, toward, distance_m, drift_mps, order.brisk and joining)
    if joining and order.settle_s > 0.0:
        most_mps = min(most_mps, distance_m / order.settle_s)
    if order.approaching and not order.stop:
        braking_mps2 = most_mps = math.inf
    east_mps, north_mps, closing_mps = solve(toward, distance_m, drift_mps, asked, speeds_mps, braking_mps2, most_mps)
    helm.arrive_s, helm.then_east_mps, helm.then_north_mps = distance_m / max(closing_mps, 0.01), *drift_mps
    unbraked = clip(3.0 * (most_mps / max(closing_mps, 0.01) - 1.0), 0.0, 1.0) if joining else 0.0
    velocity_mps = with_less_lead((east_mps, north_mps), toward, drift_mps, 1.0 - unbraked * (1.0 - order.lead))
    return velocity_mps if order.brisk and joining else _dropping_back(helm, velocity_mps, drift_mps, distance_m)


@inner_kernel
def _station_offset_m(order: Record, target_m: Pair) -> Pair:
    """Return the station from the target."""
    frame_deg = order.frame_deg if order.relative else 0.0
    direction_deg = frame_deg + order.bearing_deg
    if math.isnan(direction_deg):
        direction_deg = bearing_deg(-target_m[0], -target_m[1])
        if not order.approaching:
            order.bearing_deg = direction_deg - frame_deg
    return east_north(order.range_m, direction_deg)


@inner_kernel
def _station_velocity_mps(helm: Record, order: Record, drift_mps: Pair, offset_m: Pair, distance_m: float) -> Pair:
    """Return the station's velocity, which swings round as she turns, as it will be when our turn takes effect."""
    believed = max(1.0 - (_DOUBT_PER_S * order.jitter_deg / (abs(order.frame_rate_dps) + 1e-9)) ** 2, 0.0)
    rate = (
        believed
        * math.radians(order.frame_rate_dps)
        / (1.0 + (distance_m / (order.range_m + 10.0 * helm.length_m)) ** 2)
    )
    east_mps, north_mps = drift_mps
    if order.relative and not math.isnan(order.bearing_deg):
        swing = rate * min(1.0, 0.6 * length(east_mps, north_mps) / max(abs(rate) * order.range_m, 1e-9))
        east_mps, north_mps = east_mps + swing * offset_m[1], north_mps - swing * offset_m[0]
    return right_ahead(east_mps, north_mps, -clip(math.degrees(rate) * helm.lag_s, -30.0, 30.0))


@inner_kernel
def _trimmed(helm: Record, order: Record, drift_mps: Pair, near: bool, step_s: float) -> Pair:
    """Return the station's velocity with an integral term, in her frame, that takes out a steady error in a turn."""
    if not near or math.isnan(order.trim_right_mps):
        order.trim_right_mps = order.trim_ahead_mps = 0.0
        return drift_mps
    right_m, ahead_m = right_ahead(helm.goal_east_m, helm.goal_north_m, order.frame_deg)
    gain, most_mps = step_s / (4.0 * (2.0 + 2.5 * helm.lag_s) ** 2), 0.05 * order.her_speed_mps
    order.trim_right_mps = clip(order.trim_right_mps + gain * right_m, -most_mps, most_mps)
    order.trim_ahead_mps = clip(order.trim_ahead_mps + gain * ahead_m, -most_mps / 8, most_mps / 8)
    east_mps, north_mps = right_ahead(order.trim_right_mps, order.trim_ahead_mps, -order.frame_deg)
    return drift_mps[0] + east_mps, drift_mps[1] + north_mps


@inner_kernel
def _gentle_closing(helm: Record, toward: Pair, distance_m: float, drift_mps: Pair, brisk: bool) -> Pair:
    """Return how hard the closing speed can be taken off, and the most that can be by the time we are there."""
    drift = length(drift_mps[0], drift_mps[1])
    along = (drift_mps[0] * toward[0] + drift_mps[1] * toward[1]) / drift if drift > UNDER_WAY_MPS else 1.0
    by_engine_mps2 = helm.deceleration_mps2 if along > 0.0 else helm.acceleration_mps2
    by_rudder_mps2 = (
        0.7 * drift * helm.turn_rate * (1.0 if helm.airborne else max(drift / helm.max_speed_mps, STEERAGE))
    )
    across = math.sqrt(max(1.0 - along * along, 0.0))
    share = 1.0 if brisk else BRAKING_SHARE
    braking_mps2 = share / max(abs(along) / by_engine_mps2, across / max(by_rudder_mps2, 0.3 * by_engine_mps2))
    # Straight braking far out, easing into a steady decay that the helm can follow.
    easing_mps = braking_mps2 * (2.0 + 2.5 * helm.lag_s * max(across, 0.3)) * (0.3 if brisk else 1.0)
    return braking_mps2, math.sqrt(2.0 * braking_mps2 * distance_m + easing_mps * easing_mps) - easing_mps


@inner_kernel
def _dropping_back(helm: Record, velocity_mps: Pair, drift_mps: Pair, distance_m: float) -> Pair:
    """Return the velocity without a turn about, where the station will come up to us soon enough."""
    drift = length(drift_mps[0], drift_mps[1])
    if drift < UNDER_WAY_MPS or distance_m > drift * (30.0 + 2.0 * math.pi / helm.turn_rate):
        return velocity_mps
    east, north = drift_mps[0] / drift, drift_mps[1] / drift
    short_mps = max(max(0.15 * drift, helm.min_speed_mps) - velocity_mps[0] * east - velocity_mps[1] * north, 0.0)
    return velocity_mps[0] + short_mps * east, velocity_mps[1] + short_mps * north


@inner_kernel
def _round_her_hull(
    helm: Record,
    toward: Pair,
    target_m: Pair,
    offset_m: Pair,
    head_deg: float,
    hull: tuple[float, float, float],
) -> Pair:
    """Return the direction to the station, or the tangent to an ellipse round the target where she is in the way."""
    room_m = 1.5 * helm.length_m + 15.0
    long_m, wide_m = 0.8 * hull[1] + room_m, hull[2] + 0.15 * hull[1] + room_m
    # Scaled so that the ellipse is a circle.
    x, y = right_ahead(-target_m[0], -target_m[1], head_deg)
    to_x, to_y = right_ahead(offset_m[0], offset_m[1], head_deg)
    x, y, to_x, to_y = x / wide_m, y / long_m, to_x / wide_m, to_y / long_m
    radius, out, gap = min(1.0, 0.9 * length(to_x, to_y)), length(x, y), length(to_x - x, to_y - y)
    share = (x * (x - to_x) + y * (y - to_y)) / (gap * gap)
    turn = x * to_y - y * to_x
    if not (0.0 < share < 1.0 and abs(turn) < radius * gap):
        return toward
    sine = min(radius / out, 1.0)
    inward = math.sqrt(1.0 - sine * sine) if out > radius else 2.0 * (out / radius - 1.0)
    sine = math.copysign(sine, turn)
    east, north = right_ahead((-x * inward - y * sine) * wide_m, (-y * inward + x * sine) * long_m, -head_deg)
    return east / length(east, north), north / length(east, north)
