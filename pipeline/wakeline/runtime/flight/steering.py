"""The laws that turn a wish about the flight path into a roll rate and a load."""

import math

from wakeline.compiled import inner_kernel
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.relative import Vector, dot
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.flight.mapping import LEAST_PUSH_G
from wakeline.runtime.flight.memory import QUICK_S, UNLIMITED_LIFT, clipped, vector
from wakeline.runtime.records import Record

HEIGHT_GAIN = 0.25  # climb rate per metre of error
PATH_GAIN = 0.9  # rate of the path angle per radian of error
_STEEPEST_BANK = math.radians(86.0)
_STEEP, _INVERTED = 1.0, 2.0  # a pitch beyond which roll means little, and a bank
_STEEPEST_DIVE = math.radians(30.0)
STRAIGHT_BANK = math.radians(20.0)  # the most that holding a course takes
_COURSE_GAIN, _QUICK_COURSE_GAIN = 0.35, 0.7
_ROLL_GAIN, _QUICK_ROLL_GAIN = 2.2, 4.0


@inner_kernel
def wrapped(angle: float) -> float:
    return math.radians(wrap_180(math.degrees(angle)))


@inner_kernel
def given(value: float, default: float) -> float:
    return default if math.isnan(value) else value


@inner_kernel
def roll_by(me: Record, angle: float) -> None:
    """Roll through this angle, and stop there."""
    if abs(angle) > 2.6 and angle * me.wanted_roll_rate < 0.0:  # either way is as far: keep rolling the same way
        angle = -angle
    gain = (_ROLL_GAIN if me.lag_s > QUICK_S else _QUICK_ROLL_GAIN) * math.sqrt(me.pace * math.sqrt(me.pace))
    me.wanted_roll_rate = clipped(angle * gain * me.roll_boldness, -me.max_roll_rate, me.max_roll_rate)


@inner_kernel
def pull(me: Record, load_g: float) -> None:
    me.wanted_load_g = min(max(load_g, me.min_load_g, -0.4 * me.lift_g), me.available_g)


@inner_kernel
def upward_g(me: Record, climb_angle: float) -> float:
    """Return the part of the load, in the vertical plane, that brings the path to this angle."""
    error = climb_angle - me.climb_angle
    gain = PATH_GAIN * me.briskness
    if me.lag_s > QUICK_S:  # a steep bank multiplies each correction, and wings answer late
        gain *= 1.0 - 0.25 * me.right[2] * me.right[2]
    return float(math.cos(me.climb_angle) + gain * me.speed_mps / GRAVITY_MPS2 * error)


@inner_kernel
def angle_for_climb(me: Record, climb_mps: float) -> float:
    """Return the path angle of this climb, made flatter where the speed or the floor is near."""
    climb_mps = max(climb_mps, min(HEIGHT_GAIN * 0.6 * (me.floor_m - me.alt_m), 0.0))
    angle = math.asin(clipped(clipped(climb_mps, -me.max_climb_mps, me.max_climb_mps) / me.speed_mps, -1.0, 1.0))
    if me.max_lift >= UNLIMITED_LIFT:
        return angle
    # Near its slowest it climbs no more than its thrust sustains, and below that it trades height for speed.
    steepest = max(me.steady_excess_g, 0.0) + 1.2 * (me.speed_mps / me.slowest_mps - 1.0)
    steepest = max(steepest, -0.5, min((me.floor_m - me.alt_m) * HEIGHT_GAIN / me.speed_mps, 0.0))
    angle = max(angle, min(me.speed_mps / me.top_speed_mps - 1.0, 0.0) * 8.0 - 0.03)
    return float(min(angle, steepest))


@inner_kernel
def climb_to(me: Record, alt_m: float, fastest_mps: float) -> float:
    """Return the climb rate towards a height, no faster than it can be stopped."""
    error_m = alt_m - me.alt_m
    braking_g = 0.5 * min(me.available_g - 1.0, 1.0 - me.min_load_g)
    most_mps = min(fastest_mps, math.sqrt(2.0 * GRAVITY_MPS2 * max(braking_g, 0.02) * abs(error_m)))
    return clipped(HEIGHT_GAIN * error_m, -most_mps, most_mps)


@inner_kernel
def bank_for(me: Record, turn_rate: float) -> float:
    return math.atan(clipped(turn_rate, -me.max_turn_rate, me.max_turn_rate) * me.speed_mps / GRAVITY_MPS2)


@inner_kernel
def bank_towards(me: Record, course: float, fastest: float) -> float:
    """Return the bank that turns onto a course, no steeper than can be rolled out of in time."""
    error = wrapped(course - me.course)
    if abs(error) > 2.9 and error * me.bank < 0.0:  # straight behind: keep turning the same way
        error = -error
    most = min(fastest, math.sqrt(abs(error) * me.max_roll_rate * GRAVITY_MPS2 / me.speed_mps))
    return bank_for(me, clipped((_COURSE_GAIN if me.lag_s > QUICK_S else _QUICK_COURSE_GAIN) * error, -most, most))


@inner_kernel
def held_bank(me: Record) -> float:
    """Return the bank that keeps the held course. That is chosen once the wings are nearly level."""
    if math.isnan(me.held_course):
        if abs(me.bank) > 0.05 or abs(me.climb_angle) > 1.2:
            return 0.0
        me.held_course = me.course
    return clipped(0.4 * bank_towards(me, me.held_course, math.inf), -STRAIGHT_BANK, STRAIGHT_BANK)


@inner_kernel
def held_climb_mps(me: Record) -> float:
    """Return the climb that keeps the held height. That is chosen once the path is nearly level."""
    if math.isnan(me.held_alt_m):
        climb_mps = me.speed_mps * me.forward[2]
        if abs(climb_mps) > 5.0 or me.speed_mps < me.slowest_mps:
            return 0.0
        me.held_alt_m = me.alt_m + climb_mps
    if abs(me.held_alt_m - me.alt_m) > 400.0:  # it could not be kept
        me.held_alt_m = math.nan
        return 0.0
    me.holds_height = True
    return climb_to(me, me.held_alt_m, 0.12 * me.speed_mps)


@inner_kernel
def bank_error(me: Record, bank: float) -> float:
    """Return the roll still to go to this bank, which is that of the wings except where the path is steep."""
    steep = abs(me.pitch) > _STEEP or abs(me.climb_angle) > _STEEP
    return wrapped(bank - (me.bank if steep else me.roll))


@inner_kernel
def keep_bank(me: Record, error: float) -> None:
    """Roll out a bank error, and meet the roll that a turn brings when the nose is off the horizon."""
    rise, turning = me.nose[2], me.yaw_rate * me.canopy[2] - me.pitch_rate * me.wing[2]
    drift = rise * turning / (1.0 - rise * rise) if abs(me.pitch) < _STEEP else 0.0
    roll_by(me, error)
    me.wanted_roll_rate = clipped(me.wanted_roll_rate - drift, -me.max_roll_rate, me.max_roll_rate)


@inner_kernel
def hold(me: Record, bank: float, climb_angle: float) -> None:
    """Fly at this bank and path angle. Where the load does not suffice for both, the bank gives way."""
    too_high, up_g = me.climb_angle - climb_angle, upward_g(me, climb_angle)
    lightest_g = (0.55 if me.lag_s > QUICK_S else 0.75) * math.cos(me.climb_angle)
    if _pulling_down_is_quicker(me, too_high):
        swing(me, 0.0, -PATH_GAIN * too_high, True)
    elif up_g < lightest_g and abs(bank) > STRAIGHT_BANK:  # unloading would stop the turn, so it banks further
        per_g = GRAVITY_MPS2 / me.speed_mps
        swing(me, lightest_g * math.tan(bank) * per_g, max(up_g - math.cos(me.climb_angle), -1.3) * per_g, False)
    else:
        _bank_and_pull(me, bank, up_g)


@inner_kernel
def _pulling_down_is_quicker(me: Record, too_high: float) -> bool:
    """Tell whether rolling inverted beats pushing over. It does so sooner if already inverted, or unable to push."""
    far = 0.25 if abs(me.bank) > _INVERTED else 0.7 if me.min_load_g < LEAST_PUSH_G else 0.4
    return bool(too_high > far and me.available_g > 1.5 and me.max_load_g > me.min_load_g + 1.5)


@inner_kernel
def turning_g(me: Record) -> float:
    """Return the most that a turn may pull and keep its flying speed."""
    return float(min(me.available_g, 1.15 + 15.0 * max(me.speed_mps / me.slowest_mps - 1.0, 0.0)))


@inner_kernel
def _bank_and_pull(me: Record, bank: float, up_g: float) -> None:
    error = bank_error(me, bank)
    if abs(bank) > 0.2 and abs(me.bank) < _INVERTED:
        steepest = min(math.acos(clipped(up_g / turning_g(me), 0.0, 1.0)), _STEEPEST_BANK)
        side = math.copysign(1.0, bank)
        error = side * min(side * error, wrapped(steepest - side * me.bank))
    keep_bank(me, error)
    up_g -= me.side_g * me.right[2]  # a slipping fuselage bears some of the weight
    # The load lags, so it is set for the bank that will have been reached by then. Far past the bank, it fades.
    upright = math.cos(me.bank + clipped(0.5 * me.roll_rate * me.lag_s, min(error, 0.0), max(error, 0.0)))
    least = max(upright, 0.85 * math.cos(bank), 0.04) if upright > 0.0 else 1.0
    pull(me, up_g * upright / (least * least))


@inner_kernel
def pull_towards(me: Record, up_g: float, right_g: float) -> None:
    """Put the lift on a direction across the path, which is given in the aircraft's own up and right."""
    roll_by(me, math.atan2(right_g, up_g) * min(3.0 * math.sqrt(up_g * up_g + right_g * right_g), 1.0))
    pull(me, max(up_g, 0.0))


@inner_kernel
def swing(me: Record, right_rate: float, up_rate: float, may_invert: bool) -> None:
    """Swing the path to the right and up at these rates. Where the load does not suffice, up comes first."""
    per_rate = me.speed_mps / GRAVITY_MPS2
    up_g = clipped(math.cos(me.climb_angle) + up_rate * per_rate, -me.available_g, me.available_g)
    spare_g = math.sqrt(me.available_g * me.available_g - up_g * up_g)
    right_g = clipped(right_rate * per_rate, -spare_g, spare_g)
    sine, cosine = math.sin(me.bank), math.cos(me.bank)
    if not may_invert and cosine > 0.0 and abs(right_g) < 0.5 and me.min_load_g - 0.3 < up_g < 0.5:  # a push will do
        roll_by(me, math.atan2(right_g, 0.5) - me.bank)
        pull(me, up_g * cosine + right_g * sine)
    else:
        pull_towards(me, up_g * cosine + right_g * sine, right_g * cosine - up_g * sine)


@inner_kernel
def aim(me: Record, direction: Vector) -> None:
    """Bring the path onto a direction by the shortest way."""
    up, right = dot(direction, vector(me.up)), dot(direction, vector(me.right))
    across = math.sqrt(up * up + right * right)
    off = math.atan2(across, dot(direction, vector(me.forward)))
    if across < 1e-9:  # dead ahead or dead astern
        up, across = 1.0, 1.0
    needed_g = min(PATH_GAIN * off * me.speed_mps / GRAVITY_MPS2, me.available_g + 1.0) / across
    pull_towards(me, needed_g * up + me.up[2], needed_g * right + me.right[2])


@inner_kernel
def pull_out_m(me: Record) -> float:
    """Return the height that it takes to roll upright and level off."""
    unloaded = clipped(1.0 - me.load_g / me.available_g, 0.0, 1.0) if abs(me.bank) < 0.8 else 1.0
    rolling_s = 0.3 + 1.5 * me.lag_s * unloaded + max(abs(me.bank) - 0.8, 0.0) / me.max_roll_rate
    sink_mps = -me.speed_mps * me.forward[2]
    gaining_g = max(1.0 - me.load_g * me.up[2], 0.0)
    lost_m = (sink_mps + 0.5 * gaining_g * GRAVITY_MPS2 * rolling_s) * rolling_s
    speed_mps = me.speed_mps * max(math.sqrt(2.5 / me.lift_g), 1.0) + 0.3 * sink_mps
    load_g = 0.9 * max(me.available_g, min(2.5, me.max_load_g) if me.lift_g < 2.5 else 0.0)
    radius_m = speed_mps * speed_mps / (GRAVITY_MPS2 * max(load_g - 0.85, 0.05))
    return float(lost_m + radius_m * (1.0 - math.cos(me.climb_angle)))


@inner_kernel
def keep_off_the_floor(me: Record) -> None:
    """Override what is wanted with a pull-out, when one is needed to stay above the floor."""
    sink_mps = -me.speed_mps * me.forward[2]
    if sink_mps < 1.0:
        me.recovering = 0
    elif not me.recovering and sink_mps > 4.0:
        me.recovering = me.alt_m - pull_out_m(me) < me.floor_m
    if me.recovering:
        hold(me, 0.0, 0.03)
        if me.climb_angle < -_STEEPEST_DIVE and me.lift_g > me.max_load_g:
            me.wanted_speed_mps = me.min_speed_mps
