"""From the wanted load, roll rate and speed to the stick, through the mapping.

The mapping is also run on the motion that actually happened. Where its answer differs from the stick that was applied,
the mapping is wrong by that much, and the difference is added from then on. That is how the pilot adapts, and unlike an
integral of the error it does not wind up at full stick.
"""

import math

from wakeline.compiled import inner_kernel
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.flight.inputs import (
    AILERON,
    ELEVATOR,
    RUDDER,
    THROTTLE,
    Inputs,
    elevator_inputs,
    lateral_inputs,
    pitch_load_g,
    rate_scale,
    throttle_inputs,
)
from wakeline.runtime.flight.mapping import MOST_TRIM
from wakeline.runtime.flight.memory import BY_PRESSURE, NO_REGIME, clipped
from wakeline.runtime.records import Record, Table

# Rates at which errors are closed, per second
_LOAD_GAIN = 1.2
_PITCH_GAIN = 3.0
_ROLL_GAIN, _ROLL_SETTLING = 2.0, 4.5
_YAW_GAIN = 2.0
_SIDESLIP_GAIN = 0.7
_SPEED_GAIN = 0.3
_CHATTER_S, _CHATTER_PER_S = 2.5, 0.7
_QUICK_SWING = 4.0  # radians per second
_ONSET_G_PER_S = 5.0  # a snatch would set the nose nodding
_STALL_MARGIN = math.radians(2.0)
_EARLIEST_STALL, _EARLIEST_NEGATIVE_STALL = math.radians(12.0), math.radians(-5.0)
_PITCH_ADAPTING = 1.5
_ROLL_ADAPTING = 1.2
_YAW_ADAPTING = 0.4
_THROTTLE_ADAPTING = 0.2
_TRIMMING, _CENTRED_G = 0.6, 0.005  # rudder a second for each g to the side, beyond this much
_UPRIGHT, _STEADY_ROLL = 0.94, math.radians(5.0)


@inner_kernel
def _position(control: Record, me: Record, inputs: Inputs, quickest: float) -> float:
    """Return the mapping's value, with this share of its last term."""
    share = 0.0
    if control.regime != NO_REGIME:
        by = me.pressure if control.regime == BY_PRESSURE else abs(math.degrees(me.roll))
        share = clipped((by - control.regime_from) / max(control.regime_to - control.regime_from, 1e-9), 0.0, 1.0)
    first = clipped(inputs[0], control.first_low, control.first_high)
    position = 0.0
    for regime in range(2 if share > 0.0 else 1):
        k = control.coefficients[regime]
        linear = k[0] + k[1] * inputs[0] + k[2] * inputs[1] + k[3] * inputs[2] + k[4] * inputs[3] * quickest
        position += (share if regime else 1.0 - share) * (
            linear + first * first * (k[5] + first * (k[6] + first * k[7]))
        )
    return position


@inner_kernel
def _feel(control: Record, me: Record) -> tuple[float, float]:
    """Return the scales of this control's inputs."""
    feel, density = 1.0, 1.0
    if control.pressure_power == 1.0:
        feel, density = me.pressure, me.density
    elif control.pressure_power == 0.5:
        feel, density = math.sqrt(me.pressure), math.sqrt(me.density)
    return feel, rate_scale(feel, density, me.speed_mps)


@inner_kernel
def _calm_down(control: Record, me: Record, acceleration: float) -> None:
    """Weaken the quickest feedback while the control swings quickly to and fro. A slow swing needs all of it."""
    per_s, share = 1.0 / max(me.step_s, 1e-3), min(me.step_s / _CHATTER_S, 1.0)
    control.chatter += share * (abs(control.position - control.earlier) * per_s - control.chatter)
    control.jerking += share * (abs(acceleration - control.acceleration) * per_s - control.jerking)
    control.swinging += share * (abs(acceleration) - control.swinging)
    control.acceleration, change = acceleration, -0.01
    if control.chatter > _CHATTER_PER_S:
        change = 0.25 if control.jerking > _QUICK_SWING * control.swinging else -0.25
    control.damped = clipped(control.damped + change * me.step_s, 1.0 - me.pace, 0.9)


@inner_kernel
def _boldness(control: Record, me: Record) -> float:
    """Return the share of the slower feedback to use. Chatter shows that the mapping asks for too much stick."""
    return float(1.0 - 0.7 * (control.damped - 1.0 + me.pace))


@inner_kernel
def _move(control: Record, me: Record, wanted: Inputs, actual: Inputs, adapting: float) -> None:
    quickest = 1.0 - control.damped
    if me.step_s > 0.0:
        applied = (control.position + control.earlier) / 2  # what the measured accelerations straddle
        control.applied += me.step_s / (me.step_s + control.delay_s) * (applied - control.applied)
        error = control.applied - _position(control, me, actual, quickest) - control.offset
        control.offset += min(adapting * me.step_s, 0.5) * error
    position = clipped(_position(control, me, wanted, quickest) + control.offset, control.low, control.high)
    if me.step_s == 0.0:
        control.applied = position
    control.earlier, control.position = control.position if me.step_s > 0.0 else position, position


@inner_kernel
def _move_elevator(control: Record, me: Record) -> None:
    feel, scale = _feel(control, me)
    per_g, upright = GRAVITY_MPS2 / me.speed_mps, me.up[2]
    per_attack_g = me.lift_slope * me.pressure
    # Past the stall a higher nose gives less load, so chasing the load would hold the stick back down to the ground.
    # Likewise a lower nose may shed no more load, and chasing that would tuck it under.
    stalling_g = me.load_g + per_attack_g * (max(me.max_attack + 2.0 * _STALL_MARGIN, _EARLIEST_STALL) - me.attack)
    tucking_g = me.load_g + per_attack_g * (min(me.min_attack - _STALL_MARGIN, _EARLIEST_NEGATIVE_STALL) - me.attack)
    before_g, most_g = me.eased_load_g if me.step_s > 0.0 else me.load_g, _ONSET_G_PER_S * me.step_s
    me.eased_load_g = clipped(me.wanted_load_g, before_g - most_g, before_g + most_g)
    load_g = clipped(me.eased_load_g, min(tucking_g, me.available_g), max(stalling_g, me.min_load_g))
    briskness = me.briskness * _boldness(control, me)
    raising = _LOAD_GAIN * briskness * (load_g - me.load_g) / per_attack_g  # of the angle of attack
    rate = (load_g - upright) * per_g + clipped(raising, -0.25, 0.25)
    settled_g = pitch_load_g(rate, me.speed_mps, upright)
    wanted = elevator_inputs(feel, scale, settled_g, load_g, rate, _PITCH_GAIN * (rate - me.pitch_rate))
    settled_g = pitch_load_g(me.pitch_rate, me.speed_mps, upright)
    actual = elevator_inputs(feel, scale, settled_g, me.load_g, me.pitch_rate, me.pitch_acceleration)
    _calm_down(control, me, me.pitch_acceleration)
    _move(control, me, wanted, actual, _PITCH_ADAPTING * briskness)
    # Too high a nose, or full stick without the load, shows that there is less to be had than the envelope says.
    at_stop = not control.low < control.position < control.high
    if me.attack > me.max_attack + _STALL_MARGIN:
        me.reach_lift = max(me.reach_lift * (1.0 - 0.5 * me.step_s), 0.6 * me.max_lift)
    elif at_stop and 0.5 < me.load_g < me.wanted_load_g and settled_g < me.load_g * 1.1:
        me.reach_lift += min(1.5 * me.step_s, 1.0) * (min(me.load_g / me.pressure, me.reach_lift) - me.reach_lift)
    else:
        me.reach_lift = min(me.reach_lift * (1.0 + 0.03 * me.step_s), me.max_lift)


@inner_kernel
def _judge_rolling(control: Record, me: Record) -> None:
    """Roll more gently in chatter, and below the recorded pressures. Ailerons that lag would else rock it over."""
    control.damped = max(control.damped, min(1.0 - me.pressure / me.least_pressure, 0.8))
    me.roll_boldness = _boldness(control, me)


@inner_kernel
def _move_aileron(control: Record, me: Record) -> None:
    feel, scale = _feel(control, me)
    # With the nose high, rolling changes the sideslip, so the ailerons can damp a Dutch roll.
    attack = me.attack
    rate = me.wanted_roll_rate - _SIDESLIP_GAIN * (me.sideslip - me.steady_sideslip) * attack / (attack * attack + 0.02)
    k = control.coefficients[0]
    own_gain = abs(k[1] * scale * feel) / (abs(k[4]) + 1e-9)  # how quickly the aircraft settles to a roll rate unaided
    acceleration = max(_ROLL_SETTLING - own_gain, _ROLL_GAIN) * (rate - me.roll_rate)
    wanted = lateral_inputs(feel, scale, rate, me.yaw_rate, me.sideslip, acceleration)
    actual = lateral_inputs(feel, scale, me.roll_rate, me.yaw_rate, me.sideslip, me.roll_acceleration)
    _calm_down(control, me, me.roll_acceleration)
    _judge_rolling(control, me)
    _move(control, me, wanted, actual, _ROLL_ADAPTING * me.briskness * me.roll_boldness)


@inner_kernel
def _is_adapted(rudder: Record) -> bool:
    """Without a yaw acceleration the rudder's function is only the recorded pilot's habit, and is not adapted."""
    return bool(rudder.coefficients[0, 4] != 0.0)


@inner_kernel
def _move_rudder(control: Record, me: Record) -> None:
    """Keep the turn balanced."""
    feel, scale = _feel(control, me)
    yaw_rate = -me.right[2] * GRAVITY_MPS2 / me.speed_mps + me.roll_rate * me.attack + _SIDESLIP_GAIN * me.sideslip
    wanted = lateral_inputs(feel, scale, me.roll_rate, yaw_rate, 0.0, _YAW_GAIN * (yaw_rate - me.yaw_rate))
    actual = lateral_inputs(feel, scale, me.roll_rate, me.yaw_rate, me.sideslip, me.yaw_acceleration)
    _calm_down(control, me, me.yaw_acceleration)
    _move(control, me, wanted, actual, _YAW_ADAPTING if _is_adapted(control) else 0.0)


@inner_kernel
def _trim_rudder(control: Record, me: Record) -> None:
    """Centre the ball in straight flight, or the push of a propeller would take a low wing to hold a course against."""
    if me.up[2] > _UPRIGHT and abs(me.roll_rate) < _STEADY_ROLL:
        control.offset -= _TRIMMING * (me.side_g - clipped(me.side_g, -_CENTRED_G, _CENTRED_G)) * me.step_s
    if abs(control.offset) > MOST_TRIM:  # it does not help, so this rudder may act the other way
        control.trimmed, control.offset = 0, 0.0


@inner_kernel
def _move_throttle(control: Record, me: Record) -> None:
    short_mps = me.wanted_speed_mps - me.speed_mps
    excess_g = _SPEED_GAIN * short_mps * (1.0 + abs(short_mps) / 20.0) / GRAVITY_MPS2 + me.forward[2]
    if not control.used:  # the recording had no throttle work to learn from
        control.position = clipped(0.6 + 3.0 * excess_g + control.offset, 0.0, 1.0)
        if 0.0 < control.position < 1.0:
            control.offset += 0.3 * me.step_s * (excess_g - me.excess_g)
        return
    wanted = throttle_inputs(me.density, me.pressure, clipped(excess_g, -5.0, 5.0), me.wanted_load_g)
    actual = throttle_inputs(me.density, me.pressure, me.excess_g, me.load_g)
    _move(control, me, wanted, actual, _THROTTLE_ADAPTING)


@inner_kernel
def move_controls(me: Record, controls: Table) -> None:
    _move_elevator(controls[ELEVATOR], me)
    _move_aileron(controls[AILERON], me)
    rudder = controls[RUDDER]
    if rudder.trimmed and not _is_adapted(rudder):
        _trim_rudder(rudder, me)
    if rudder.used:
        _move_rudder(rudder, me)
    else:
        rudder.position = rudder.offset
    _move_throttle(controls[THROTTLE], me)
