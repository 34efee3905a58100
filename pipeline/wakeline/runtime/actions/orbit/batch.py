"""Steering round an orbit.

The pattern is flown half a lap at a time: a leg, if it has any, and a turn. Each turn is a circle with a centre and a
radius of its own, and each leg is the tangent from one turn to the next. The vehicle follows that path by a vector
field (Nelson, Barber, McLain and Beard, 2007), in the frame that moves with the pattern.

A level vector is a complex number, north + i·east, so that its angle is a compass bearing.
"""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats, inner_kernel, lean_kernel
from wakeline.geometry.nearby import clip, frame_at, offset_in, stepped
from wakeline.geometry.relative import level_speed_mps
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.action import Batch
from wakeline.runtime.actions.orbit.action import Orbit
from wakeline.runtime.actions.orbit.law import CLOSING_RADII
from wakeline.runtime.board import closing_at_speed
from wakeline.runtime.command import Event
from wakeline.runtime.draws import next_draw
from wakeline.runtime.fitting import WORST_FIT
from wakeline.runtime.records import Record, Table
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import ACTIVE, View
from wakeline.runtime.tracking import sight_target

_CRUISING = 0.8  # of full speed, for one that lies stopped and is given no speed
_HELM_IN_HAND = 1.2  # the least radius over the vehicle's own, which leaves some helm to correct with
_LEAST_HEADWAY = 0.2  # of its speed: what it still makes round a target that is too fast for it
_TURNING = 0.25  # of the pattern's rate of turn: one that turns faster than this is in a turn
_CLOSING_LAGS = 4.0  # an offset from the path is closed over at least so many of the helm's lags, which damps it
_NEAR_RADII = 0.15  # how well anybody keeps to a pattern,
_NEAR_RAD = math.radians(15.0)  # and to its direction
_MOST_DEVIATIONS = 2.5  # of any draw, and of what is taken over from the start state
_MOST_SHARE = 0.45  # of a radius, a speed or a leg, by which a draw may change it
_FADE_S = 80.0  # the time constant with which the speed that it joined at gives way to the pattern's


class OrbitBatch(Batch[Orbit]):
    def act(self, view: View, observation: Observation) -> Sequence[Event]:
        _go_round(view, self.orders, observation.states.start_turn_dps)
        return ()

    def misfit(self, view: View) -> Floats:
        misfit = np.full(len(self.orders), np.nan)
        _misfits(view, self.orders.copy(), misfit)
        return misfit

    def carry_on(self, number: int, old: Batch[Orbit], old_number: int) -> None:
        """Keep the count of laps. The pattern is laid out anew from its changed keys."""
        self.orders["gone_round"][number] = old.orders["gone_round"][old_number]

    def doing(self, number: int) -> tuple[list[str], list[str]]:
        laps = np.nan_to_num(self.orders["gone_round"][number]) / math.tau
        return [], [f"lap {max(int(laps), 0) + 1}"]


@lean_kernel
def _go_round(view: View, orders: Table, start_turn_dps: Floats) -> None:
    for order in orders:
        step = view.steps[order.step]
        if step.status != ACTIVE or (step.role >= 0 and view.roles[step.owner, step.role] < 0 and not order.laid_out):
            continue
        helm, row = view.helms[step.owner], view.own[step.owner]
        if not order.laid_out:
            _draw_run(helm, order, abs(_velocity_mps(view, row)))
        if math.isnan(order.alt_m):
            order.alt_m = view.motion[2, row] + order.gain_m
        if step.role >= 0:
            helm.escorted, helm.station_m = view.roles[step.owner, step.role], order.radius_m
        offset_m, drift_mps = _from_centre(view, step, order)
        velocity_mps = _velocity_mps(view, row)
        if not order.laid_out:
            turn_rate = math.radians(start_turn_dps[row]) if view.step_s == 0.0 else 0.0  # known only at the start
            offset_m = _lay_out(view, step, order, offset_m, velocity_mps, drift_mps, turn_rate)
        _steer(view, step, order, offset_m, velocity_mps, drift_mps)


@lean_kernel
def _misfits(view: View, orders: Table, misfit: Floats) -> None:
    """A pattern that can be anywhere tells nothing."""
    for number, order in enumerate(orders):
        step = view.steps[order.step]
        if order.anchored and (step.role < 0 or view.roles[step.owner, step.role] >= 0):
            offset_m, drift_mps = _from_centre(view, step, order)
            relative_mps = _velocity_mps(view, view.own[step.owner]) - drift_mps
            misfit[number] = _misfit(order, offset_m, _direction(relative_mps))


@inner_kernel
def _velocity_mps(view: View, row: int) -> complex:
    """One that lies stopped still has a direction."""
    speed_mps = max(level_speed_mps(view.motion[3, row], view.motion[5, row]), 1e-3)
    return cmath.rect(speed_mps, math.radians(view.motion[4, row]))


@inner_kernel
def _from_centre(view: View, step: Record, order: Record) -> tuple[complex, complex]:
    """Move the pattern's centre on, and return our offset from it and its velocity. A lost target leaves it at rest."""
    row, drift_mps = view.own[step.owner], complex(order.drift_north_mps, order.drift_east_mps)
    if step.role >= 0:
        target = sight_target(view, step, order)
        drift_mps = complex(target.drift_mps[1], target.drift_mps[0])
        if target.row >= 0:
            order.lat, order.lon = view.motion[0, target.row], view.motion[1, target.row]
    elif order.laid_out:
        order.lat, order.lon = stepped(order.lat, order.lon, drift_mps.imag * view.step_s, drift_mps.real * view.step_s)
    elif not order.anchored:
        return 0j, drift_mps
    east_m, north_m = offset_in(frame_at(view.motion[0, row], view.motion[1, row]), order.lat, order.lon)
    return -complex(north_m, east_m), drift_mps


@inner_kernel
def _misfit(order: Record, offset_m: complex, heading: complex) -> float:
    """Return how far an entity is from going round the pattern as written, in standard deviations."""
    axis = heading if math.isnan(order.leg_deg) else cmath.rect(1.0, math.radians(order.leg_deg))
    along_m = (offset_m / axis).real
    # On a leg's course it may be running on to a later turn than usual, and otherwise it may have turned early.
    least = math.inf
    for shift in (-1.0, 0.0, 1.0):
        half_m = max(order.leg_m / 2 + shift * order.spread_along_m, 0.0) if order.leg_m else 0.0
        outward_m = offset_m - clip(along_m, -half_m, half_m) * axis
        width_m = math.hypot(_NEAR_RADII * order.radius_m, math.hypot(order.spread_across_m, order.spread_radius_m))
        abeam = cmath.phase(heading / _direction(outward_m))
        off_course = (
            abs(abs(abeam) - math.pi / 2) if math.isnan(order.hand) else _wrapped(abeam - order.hand * math.pi / 2)
        )
        least = min(least, math.hypot((abs(outward_m) - order.radius_m) / width_m, off_course / _NEAR_RAD))
    return least


@inner_kernel
def _draw_run(helm: Record, order: Record, speed_mps: float) -> None:
    """Settle the figures of this run, within what the vehicle can do."""
    if math.isnan(order.speed_mps):
        order.speed_mps = speed_mps if speed_mps > UNDER_WAY_MPS else _CRUISING * helm.max_speed_mps
    pace = 1.0 + _within(order.spread_speed_mps * _of_run(helm) / order.speed_mps, _MOST_SHARE)
    order.speed_mps = clip(order.speed_mps * pace, helm.min_speed_mps, helm.max_speed_mps)
    order.radius_m += _within(order.spread_radius_m * _of_run(helm), _MOST_SHARE * order.radius_m)
    order.radius_m = max(order.radius_m, _least_radius_m(helm, order))
    order.climb_mps += _within(order.spread_climb_mps * _of_run(helm), abs(order.climb_mps))
    order.drift_north_mps += order.spread_drift_mps * _of_run(helm)
    order.drift_east_mps += order.spread_drift_mps * _of_run(helm)


@inner_kernel
def _least_radius_m(helm: Record, order: Record) -> float:
    return float(_HELM_IN_HAND * (order.speed_mps if helm.airborne else helm.max_speed_mps) / helm.turn_rate)


@inner_kernel
def _of_run(helm: Record) -> float:
    """Return the deviate in the middle of this run's stratum, so that a run on its own is the typical one."""
    return _deviate((math.floor(next_draw(helm) * helm.runs) + 0.5) / helm.runs)


@inner_kernel
def _deviate(share: float) -> float:
    """Return a quantile of the standard normal distribution, by Tukey's lambda approximation."""
    return _within(4.91 * (share**0.14 - (1.0 - share) ** 0.14), _MOST_DEVIATIONS)


@inner_kernel
def _lay_out(
    view: View,
    step: Record,
    order: Record,
    offset_m: complex,
    velocity_mps: complex,
    drift_mps: complex,
    turn_rate: float,
) -> complex:
    """Choose the hand and the first two turns to suit the entity's state, and return its offset from the centre."""
    helm, row, heading = view.helms[step.owner], view.own[step.owner], _direction(velocity_mps - drift_mps)
    turning = abs(turn_rate) > _TURNING * order.speed_mps / order.radius_m
    fits = order.anchored and _misfit(order, offset_m, heading) < WORST_FIT
    if math.isnan(order.leg_deg):
        order.leg_deg = math.degrees(cmath.phase(heading))
    if math.isnan(order.hand):
        drawn = -1.0 if next_draw(helm) < order.left_share else 1.0
        order.hand = math.copysign(
            1.0, (heading * offset_m.conjugate()).imag if fits else turn_rate if turning else drawn
        )
    turning = turning and turn_rate * order.hand > 0.0
    axis, abeam = cmath.rect(1.0, math.radians(order.leg_deg)), 1j * order.hand * heading
    bearing = heading / axis
    order.laid_out, order.entry, order.tangent = True, cmath.phase(heading), math.nan
    order.gone_round = 0.0 if math.isnan(order.gone_round) else order.gone_round
    order.surplus_mps = abs(velocity_mps) - order.speed_mps if fits and not abs(drift_mps) else 0.0

    if not order.anchored:  # the first turn begins here, as soon as the helm answers
        order.end = 1.0 if order.hand * bearing.imag > -1e-6 else -1.0
        centre_m = order.end * order.leg_m / 2 * axis
        offset_m = centre_m - order.radius_m * abeam - (not turning) * helm.lag_s * (velocity_mps - drift_mps)
        order.lat, order.lon = stepped(view.motion[0, row], view.motion[1, row], -offset_m.imag, -offset_m.real)
        order.next_north_m, order.next_east_m, order.next_m = centre_m.real, centre_m.imag, order.radius_m
        _take_next_turn(helm, order)
        return complex(offset_m)

    on_leg = fits and order.leg_m > 0.0 and not turning and abs(bearing.imag) < math.sin(WORST_FIT * _NEAR_RAD)
    order.end = math.copysign(1.0, bearing.real if on_leg else (offset_m / axis).real)
    if not fits:  # of the two tangents from outside, one cuts through the pattern
        entry = _tangent(order.hand, order.end * order.leg_m / 2 * axis - offset_m, order.radius_m)
        order.end = math.copysign(1.0, order.hand * math.sin(entry - cmath.phase(axis)))
    order.next_m = _drawn_radius_m(helm, order)
    shift_m = _drawn_shift_m(helm, order)
    if fits:
        # It goes on as it is: round the turn that it is in, or straight on to a turn that it has not passed yet.
        here_m = (offset_m + order.next_m * abeam) / axis - order.end * order.leg_m / 2
        run_m = max((shift_m.real - here_m.real) / bearing.real, 0.0) if on_leg else 0.0
        shift_m = here_m + run_m * bearing
    most_m = _MOST_DEVIATIONS * complex(order.spread_along_m, order.spread_across_m + order.spread_turn_radius_m)
    _place_next_turn(order, order.end, complex(_within(shift_m.real, most_m.real), _within(shift_m.imag, most_m.imag)))
    _take_next_turn(helm, order)
    to_turn_m = complex(order.turn_north_m, order.turn_east_m) - offset_m
    order.on_leg = (on_leg or not fits) and abs(to_turn_m) > order.turn_m
    if order.on_leg:
        order.entry = _tangent(order.hand, to_turn_m, order.turn_m)
    return offset_m


@inner_kernel
def _drawn_radius_m(helm: Record, order: Record) -> float:
    change_m = _within(order.spread_turn_radius_m * _deviate(next_draw(helm)), _MOST_SHARE * order.radius_m)
    return float(max(order.radius_m + change_m, _least_radius_m(helm, order)))


@inner_kernel
def _drawn_shift_m(helm: Record, order: Record) -> complex:
    """Return how far a turn lies from its usual place, along the legs and across them."""
    along_m = order.spread_along_m * _deviate(next_draw(helm))
    along_m = _within(along_m, _MOST_SHARE * order.leg_m) if order.leg_m else along_m
    return complex(along_m, order.spread_across_m * _deviate(next_draw(helm)))


@inner_kernel
def _place_next_turn(order: Record, end: float, shift_m: complex) -> None:
    centre_m = (end * order.leg_m / 2 + shift_m) * cmath.rect(1.0, math.radians(order.leg_deg))
    order.next_north_m, order.next_east_m = centre_m.real, centre_m.imag


@inner_kernel
def _take_next_turn(helm: Record, order: Record) -> None:
    """Make the next turn the present one, and draw the one after it."""
    order.turn_north_m, order.turn_east_m, order.turn_m = order.next_north_m, order.next_east_m, order.next_m
    order.next_m = _drawn_radius_m(helm, order)
    _place_next_turn(order, -order.end, _drawn_shift_m(helm, order))
    if order.leg_m:
        apart_m = complex(order.next_north_m - order.turn_north_m, order.next_east_m - order.turn_east_m)
        order.exit = _tangent(order.hand, apart_m, order.next_m - order.turn_m)
    else:
        order.exit = order.entry + math.pi


@inner_kernel
def _tangent(hand: float, to_centre_m: complex, radius_m: float) -> float:
    """Return the course that passes a centre at this distance, leaving it on the hand's side."""
    return cmath.phase(to_centre_m) - hand * math.asin(_within(radius_m / max(abs(to_centre_m), 1e-9), 1.0))


@inner_kernel
def _steer(
    view: View, step: Record, order: Record, offset_m: complex, velocity_mps: complex, drift_mps: complex
) -> None:
    helm, hand, relative_mps = view.helms[step.owner], order.hand, velocity_mps - drift_mps
    pace_mps, lag_s = abs(relative_mps), helm.lag_s
    outward_m = offset_m - complex(order.turn_north_m, order.turn_east_m)
    if order.on_leg and math.isnan(order.tangent) and abs(outward_m) > 2.0 * order.turn_m:  # on its way to the pattern
        order.entry = _tangent(hand, -outward_m, order.turn_m)
    along_leg_m = outward_m * cmath.rect(1.0, -order.entry)
    order.on_leg = order.on_leg and along_leg_m.real < 0.0
    if order.on_leg:
        tangent, outside_m = order.entry, -hand * along_leg_m.imag - order.turn_m
        bending = -along_leg_m.real < pace_mps * lag_s  # the helm is put over before the turn, and taken off early
    else:
        tangent, outside_m = cmath.phase(outward_m) + hand * math.pi / 2, abs(outward_m) - order.turn_m
        left = hand * _wrapped(order.exit - tangent)
        bending = not (order.leg_m > 0.0 and 0.0 < left < lag_s * pace_mps / order.turn_m)
        if -math.pi / 2 < left <= 0.0:
            order.end, order.entry, order.on_leg = -order.end, order.exit, order.leg_m > 0.0
            _take_next_turn(helm, order)
    closing_m = max(_CLOSING_LAGS * lag_s * pace_mps, CLOSING_RADII * order.turn_m)
    direction = tangent + hand * math.atan(outside_m / closing_m)
    swing = bending * hand * pace_mps / max(order.turn_m + outside_m, CLOSING_RADII * order.turn_m)

    # That is in the pattern's frame. Over the ground, the course swings unevenly and the speed may change.
    order.surplus_mps *= math.exp(-view.step_s / _FADE_S)
    speed_mps, own_speed = order.speed_mps + order.surplus_mps, step.role >= 0
    wanted_mps = _over_ground_mps(direction, drift_mps, speed_mps, own_speed)
    soon_mps = _over_ground_mps(direction + swing * lag_s, drift_mps, speed_mps, own_speed)
    ahead = cmath.phase(relative_mps) + swing * lag_s
    level_mps = abs(_over_ground_mps(ahead, drift_mps, speed_mps, own_speed))
    if helm.airborne:
        error = _wrapped(cmath.phase(wanted_mps) - cmath.phase(velocity_mps))
        error = hand * abs(error) if abs(error) > 0.75 * math.pi else error  # it turns about by the pattern's hand
        correcting = _within(2.0 * error * pace_mps / closing_m, 2.0 * pace_mps / order.turn_m)
        step.turn_rate_dps = math.degrees(cmath.phase(soon_mps / wanted_mps) / lag_s + correcting)
        step.alt_m, step.climb_mps = order.alt_m, order.climb_mps
        step.speed_mps = math.hypot(level_mps, view.motion[5, view.own[step.owner]])
    else:  # by a course, which avoidance can alter
        wish_mps = level_mps * _direction(soon_mps)
        step.north_mps, step.east_mps = wish_mps.real, wish_mps.imag
        # Avoidance is told that she runs on to the turn, if she is on a leg, and then stays with the pattern.
        run_m = (CLOSING_RADII * order.turn_m - order.on_leg * along_leg_m.real) * cmath.rect(1.0, direction)
        helm.arrive_s = abs(run_m) / max(pace_mps, UNDER_WAY_MPS)
        helm.then_north_mps, helm.then_east_mps = drift_mps.real, drift_mps.imag
        if order.on_leg:
            helm.goal_north_m, helm.goal_east_m = run_m.real, run_m.imag

    on_pattern = abs(outside_m) < WORST_FIT * _NEAR_RADII * order.turn_m
    if not math.isnan(order.tangent):
        order.gone_round += hand * _wrapped(tangent - order.tangent)
    elif on_pattern and (not order.on_leg or _misfit(order, offset_m, _direction(relative_mps)) < WORST_FIT):
        order.tangent = tangent  # laps count from here
    if not math.isnan(order.tangent):
        order.tangent = tangent
    step.finished = order.gone_round >= math.tau * order.laps
    step.holds = step.finished or (math.isnan(order.laps) and on_pattern and not math.isnan(order.tangent))


@inner_kernel
def _over_ground_mps(direction: float, drift_mps: complex, speed_mps: float, own_speed: bool) -> complex:
    """Return the velocity that moves this way in the pattern. The speed is our own, or else is within the pattern."""
    toward = cmath.rect(1.0, direction)
    if own_speed:
        closing_mps = closing_at_speed((toward.imag, toward.real), (drift_mps.imag, drift_mps.real), speed_mps)
        speed_mps = closing_mps if closing_mps > _LEAST_HEADWAY * speed_mps else _LEAST_HEADWAY * speed_mps
    return drift_mps + speed_mps * toward


@inner_kernel
def _direction(vector: complex) -> complex:
    return cmath.rect(1.0, cmath.phase(vector))


@inner_kernel
def _wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


@inner_kernel
def _within(value: float, most: float) -> float:
    return clip(value, -most, most)
