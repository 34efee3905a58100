"""What a pilot makes of successive positions, velocities and attitudes."""

import math

from wakeline.compiled import inner_kernel
from wakeline.geometry.angles import right_ahead
from wakeline.geometry.attitude import axes_of, cross, mix, rotation_between, unit
from wakeline.geometry.earth import POLAR_LAT, polar_turn_deg
from wakeline.geometry.relative import Vector, dot
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.flight.air import density_ratio, pressure_ratio
from wakeline.runtime.flight.memory import clipped, store, vector
from wakeline.runtime.records import Record

SLOWEST_MPS = 8.0  # a slower aircraft steers as if it flew this fast
_BRISK_G = 4.0  # with less lift to hand an aircraft answers slowly, and is flown more gently
_USUAL_STEP_S = 0.11
_STEADYING_S, _BALL_S = 2.0, 1.0
_LONGEST_STEP_S = 1.01  # after a longer silence the pilot starts afresh


@inner_kernel
def follow_north(me: Record, lat: float, lon: float) -> None:
    """Near a pole north swings round as the aircraft passes, so turn all that is remembered by as much."""
    if abs(lat) > POLAR_LAT and not math.isnan(me.time_s + me.lat + me.lon + lon):
        turn_deg = polar_turn_deg(me.lat, me.lon, lat, lon)
        me.held_course += math.radians(turn_deg)
        for axis in (me.forward, me.up, me.nose, me.wing, me.canopy):
            axis[0], axis[1] = right_ahead(axis[0], axis[1], -turn_deg)
    me.lat, me.lon = lat, lon


@inner_kernel
def sense(me: Record, time_s: float, alt_m: float, velocity: Vector, attitude: Vector) -> None:
    """Take in the present state: speed, course and climb, and heading, pitch and roll, in degrees."""
    step_s = time_s - me.time_s
    me.time_s, me.step_s = time_s, step_s if 0.0 < step_s <= _LONGEST_STEP_S else 0.0
    speed_mps, course = max(velocity[0], SLOWEST_MPS), math.radians(velocity[1])
    rise = clipped(velocity[2] / max(velocity[0], 1e-6), -1.0, 1.0)
    level = math.sqrt(1.0 - rise * rise)
    east, north = math.sin(course), math.cos(course)
    forward = (level * east, level * north, rise)
    level_right, level_up = (north, -east, 0.0), (-rise * east, -rise * north, level)
    force = (0.0, 0.0, 1.0)  # all but gravity, in g
    if me.step_s > 0.0:
        per_g = 1.0 / (GRAVITY_MPS2 * step_s)
        change = mix(speed_mps * per_g, forward, -me.speed_mps * per_g, vector(me.forward))
        force = (change[0], change[1], change[2] + 1.0)
    me.alt_m, me.speed_mps, me.course, me.climb_angle = alt_m, speed_mps, course, math.asin(rise)
    me.pitch, me.roll = math.radians(attitude[1]), math.radians(attitude[2])
    heading = math.radians(attitude[0])
    if math.isnan(heading + me.pitch + me.roll):  # take it that the nose is on the path and the turn is balanced
        heading, me.pitch, me.roll = course, me.climb_angle, math.atan2(dot(force, level_right), dot(force, level_up))
    body = axes_of(heading, me.pitch, me.roll)
    up = unit(cross(body[1], forward))
    if me.step_s > 0.0:
        _sense_rates(me, rotation_between((vector(me.nose), vector(me.wing), vector(me.canopy)), body))
        mean_forward, mean_up = mix(0.5, forward, 0.5, vector(me.forward)), unit(mix(1.0, up, 1.0, vector(me.up)))
        me.load_g, me.excess_g = dot(force, mean_up), dot(force, mean_forward)
        me.side_g += min(me.step_s / _BALL_S, 1.0) * (dot(force, cross(mean_forward, mean_up)) - me.side_g)
    else:
        me.roll_rate = me.pitch_rate = me.yaw_rate = me.excess_g = me.side_g = 0.0
        me.roll_acceleration = me.pitch_acceleration = me.yaw_acceleration = 0.0
        me.load_g = up[2]
    me.bank, me.sideslip = math.atan2(dot(up, level_right), dot(up, level_up)), dot(forward, body[1])
    me.attack = -dot(forward, body[2])
    store(me.forward, forward)
    store(me.right, cross(forward, up))
    store(me.up, up)
    store(me.nose, body[0])
    store(me.wing, body[1])
    store(me.canopy, body[2])
    _sense_margins(me)


@inner_kernel
def _sense_margins(me: Record) -> None:
    me.density = density_ratio(me.alt_m)
    me.pressure = pressure_ratio(me.density, me.speed_mps)
    me.lift_g = me.reach_lift * me.pressure
    me.available_g = available_g(me, me.speed_mps, me.pressure)
    share = min(me.step_s / _STEADYING_S, 1.0) if me.step_s > 0.0 else 1.0
    me.steady_excess_g += share * (me.excess_g - me.steady_excess_g)
    me.steady_sideslip += share * (me.sideslip - me.steady_sideslip)
    over_stall = math.sqrt(me.max_lift * me.pressure)
    me.pace = _USUAL_STEP_S / max(me.step_s, _USUAL_STEP_S)  # a pilot who is asked less often must be gentler
    me.briskness = min(max(over_stall / math.sqrt(_BRISK_G), 0.4), math.sqrt(me.pace))
    # An aircraft that cannot accelerate at its slowest speed would hang there for ever, so that speed is raised.
    if me.speed_mps < 1.05 * me.slowest_mps and me.steady_excess_g < 0.04 and me.up[2] > 0.9 and me.load_g < 1.1:
        me.slowest_raised = min(me.slowest_raised + 0.08 * me.step_s, 0.6)
    else:
        me.slowest_raised = max(me.slowest_raised - 0.01 * me.step_s, 0.0)
    stall_mps = me.speed_mps / over_stall
    me.slowest_mps = clipped(me.min_speed_mps, 1.05 * stall_mps, (1.35 + me.slowest_raised) * stall_mps)


@inner_kernel
def _sense_rates(me: Record, rotation: Vector) -> None:
    per_s = 1.0 / me.step_s
    roll_rate, pitch_rate, yaw_rate = rotation[0] * per_s, rotation[1] * per_s, rotation[2] * per_s
    me.roll_acceleration = (roll_rate - me.roll_rate) * per_s
    me.pitch_acceleration = (pitch_rate - me.pitch_rate) * per_s
    me.yaw_acceleration = (yaw_rate - me.yaw_rate) * per_s
    me.roll_rate, me.pitch_rate, me.yaw_rate = roll_rate, pitch_rate, yaw_rate


@inner_kernel
def available_g(me: Record, speed_mps: float, pressure: float) -> float:
    """Return the most that the aircraft may pull at this speed and dynamic pressure."""
    turning_g = me.max_turn_rate * speed_mps / GRAVITY_MPS2
    return float(min(me.max_load_g, me.reach_lift * pressure, math.sqrt(1.0 + turning_g * turning_g)))
