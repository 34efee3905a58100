"""Noticing that a task cannot be flown through the mapping, and saying why."""

import math

from wakeline.compiled import inner_kernel
from wakeline.runtime.flight.inputs import AILERON, ELEVATOR
from wakeline.runtime.flight.memory import SHORTFALLS
from wakeline.runtime.records import Record, Table

SPEED, OVERSPEED, DIVE, LOAD, ROLL_RATE, TRIMMED, PITCHING, ROLLING, HEIGHT, PLANE = range(SHORTFALLS)
OFF_PLANE = math.radians(20.0)  # this and the next are the limits of the check ride
_OFF_HEIGHT_M = 25.0
_OFF_LOAD, _OFF_ROLL = 0.25, 0.5  # shares of what is wanted, or of level flight and a gentle roll if those are more
_GENTLE_ROLL = math.radians(20.0)
_BEYOND = 1.05  # what is asked must lie this far outside the envelope to be worth a word
_PATIENCE_S = 3.0  # longer than a control takes to answer
_FORGETTING_S = 30.0  # a shortfall is told again only after it has been absent for so long


@inner_kernel
def note(me: Record, cause: int, is_present: bool) -> None:
    """Count the time for which a shortfall lasts. It is due to be told once that outlasts the pilot's patience."""
    if is_present:
        me.lasted_s[cause] += me.step_s
    else:
        me.lasted_s[cause] = max(me.lasted_s[cause] - me.step_s, 0.0)
    if me.lasted_s[cause] > (0.0 if cause in (HEIGHT, PLANE) else _PATIENCE_S):
        me.lasted_s[cause] = 0.0
        if me.time_s >= me.quiet_until_s[cause]:
            me.shortfalls |= 1 << cause
        me.quiet_until_s[cause] = me.time_s + _FORGETTING_S


@inner_kernel
def watch(me: Record, controls: Table) -> None:
    """Compare what is asked with the envelope, and what is wanted with what the aircraft does."""
    fastest_mps = me.top_speed_mps if math.isnan(me.asked_speed_mps) else me.max_speed_mps
    note(me, SPEED, not me.min_speed_mps / _BEYOND < me.held_speed_mps < fastest_mps * _BEYOND)
    note(me, OVERSPEED, me.speed_mps > me.top_speed_mps * _BEYOND > me.held_speed_mps)
    note(me, LOAD, me.asked_load_g > me.max_load_g * _BEYOND or me.asked_load_g < me.min_load_g - 0.05)
    note(me, ROLL_RATE, abs(me.asked_roll_rate) > me.max_roll_rate * _BEYOND)
    elevator, aileron = controls[ELEVATOR], controls[AILERON]
    note(me, TRIMMED, elevator.position * elevator.unseen_side > 0.0 or aileron.position * aileron.unseen_side > 0.0)
    note(me, PITCHING, abs(me.eased_load_g - me.load_g) > _OFF_LOAD * max(me.eased_load_g, 2.0))
    off_roll = abs(me.wanted_roll_rate - me.roll_rate)
    note(me, ROLLING, off_roll > _OFF_ROLL * max(abs(me.wanted_roll_rate), _GENTLE_ROLL))
    off_m = me.alt_m - me.held_alt_m
    note(me, HEIGHT, me.holds_height and abs(off_m) > _OFF_HEIGHT_M and off_m * me.forward[2] > 0.0)


def worded(me: Record, cause: int) -> str:
    off_m = me["alt_m"] - me["held_alt_m"]
    return {
        SPEED: f"with this mapping it flies at {me['min_speed_mps']:.0f} to {me['max_speed_mps']:.0f} m/s, "
        f"so it will not keep {me['held_speed_mps']:.0f} m/s",
        OVERSPEED: f"it has reached {me['speed_mps']:.0f} m/s, and the mapping knows {me['max_speed_mps']:.0f} m/s",
        DIVE: f"the mapping knows no more than {me['max_speed_mps']:.0f} m/s, so it dives less steeply",
        LOAD: f"the mapping knows {me['min_load_g']:.1f} to {me['max_load_g']:.1f} g, "
        f"so it will not fly {me['asked_load_g']:.1f} g",
        ROLL_RATE: f"the mapping knows rolls of up to {math.degrees(me['max_roll_rate']):.0f}°/s, "
        f"so it will not roll at {abs(math.degrees(me['asked_roll_rate'])):.0f}°/s",
        TRIMMED: "it needs the stick on a side of neutral that the recording never used, so it flies there by feel",
        PITCHING: "the elevator does not give the load that the mapping expects",
        ROLLING: "the ailerons do not give the roll that the mapping expects",
        HEIGHT: f"it cannot hold {me['held_alt_m']:,.0f} m, and is {'climbing' if off_m > 0 else 'sinking'}",
        PLANE: f"it has swung over {math.degrees(OFF_PLANE):.0f}° out of the plane of its entry",
    }[cause]
