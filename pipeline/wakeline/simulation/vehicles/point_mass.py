"""An aircraft that is no more than its limits. It takes a roll rate, a load and a speed at once."""

import math
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from wakeline.compiled import Floats, Ints, formula, lean_kernel
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.command import Command, Event
from wakeline.runtime.flight.memory import clipped, load_limit_g, roll_limit_dps
from wakeline.runtime.flight.pilot import LOAD, ROLL_RATE, SPEED, Pilot
from wakeline.runtime.flight.steering import given
from wakeline.runtime.limits import Limits
from wakeline.runtime.records import Table
from wakeline.runtime.states import States
from wakeline.simulation.vehicles.autopilot import Autopilot
from wakeline.simulation.vehicles.base import Fleet, Vehicle
from wakeline.simulation.vehicles.flight_path import (
    STRIKING,
    WRECKED,
    bend,
    launched,
    show,
    start_angles,
    strikes,
    travel,
)
from wakeline.simulation.vehicles.wheels import roll

_LIMITS = "min_mps max_mps acceleration deceleration climb_mps load_g roll_rate_dps thrust drag turn_drag"
_SPEED_LAG_S = 1.0
_STEEPEST_STEADY_RISE = 0.3  # on a steeper path, gravity changes the speed
_AIRBRAKE_MPS2 = 3.0  # about what a fighter's gives at fighting speed


@formula
def speed_change_mps2(
    wanted_mps2: float, speed_share: float, load_g: float, rise: float, power: tuple[float, float, float]
) -> float:
    """Return the nearest to the wanted change that a `Power` allows, at this share of the highest speed.

    `rise` is the sine of the climb angle.
    """
    thrust, drag, turn_drag = power
    coasting = -drag * speed_share**2 - turn_drag * (load_g / max(speed_share, 0.01)) ** 2 - GRAVITY_MPS2 * rise
    return min(max(wanted_mps2, coasting - _AIRBRAKE_MPS2), coasting + thrust)


class PointMass(Vehicle):
    step_s: ClassVar[float] = 0.1
    within: Limits

    def limits(self) -> Limits:
        return self.within

    @classmethod
    def fleet(cls, vehicles: Sequence[Self], states: States, rows: Ints, ground_m: Floats) -> Fleet:
        return PointMassFleet([vehicle.within for vehicle in vehicles], states, rows, ground_m)


class PointMassFleet:
    def __init__(self, limits: Sequence[Limits], states: States, rows: Ints, ground_m: Floats) -> None:
        self._states, self._rows = states, rows
        self.aircraft = launched(_LIMITS, states, rows, ground_m)
        numbers = {key: _numbers(each) for key, each in {id(each): each for each in limits}.items()}
        for name, column in zip(_LIMITS.split(), np.transpose([numbers[id(each)] for each in limits]), strict=True):
            self.aircraft[name] = column
        states.attitude[:, rows] = np.degrees(start_angles(states, rows))
        self.autopilot = Autopilot(lambda: Pilot(limits), ROLL_RATE, states, rows)

    def step(self, command: Command, time_s: float, step_s: float) -> list[Event]:
        values, states = self.autopilot.complete(command, time_s), self._states
        roll(self.aircraft, self._rows, command.values, command.surface_m, step_s, states.motion, states.attitude)
        struck = _fly(self.aircraft, self._rows, values, step_s, states.motion, states.attitude)
        return strikes(self.aircraft, self._rows, time_s + step_s) if struck else []


def _numbers(limits: Limits) -> tuple[float, ...]:
    speeds_mps = limits.min_speed_mps, limits.max_speed_mps
    changes_mps2 = limits.acceleration_mps2, limits.deceleration_mps2 or limits.acceleration_mps2
    turning = load_limit_g(limits), roll_limit_dps(limits)
    return *speeds_mps, *changes_mps2, limits.climb_mps or np.inf, *turning, *power_of(limits)


def power_of(limits: Limits) -> tuple[float, float, float]:
    """Return the figures of its `Power`, which are NaN if it has none."""
    power = limits.power
    return (power.thrust_mps2, power.drag_mps2, power.turn_drag_mps2) if power else (np.nan, np.nan, np.nan)


@lean_kernel
def _fly(aircraft: Table, rows: Ints, command: Floats, step_s: float, motion: Floats, attitude: Floats) -> bool:
    struck = False
    for place in range(len(rows)):
        me, row = aircraft[place], rows[place]
        if me.contact >= STRIKING:
            me.contact = WRECKED
        if me.contact == WRECKED or me.rolling:
            continue
        roll_rate = math.radians(clipped(command[ROLL_RATE, place], -me.roll_rate_dps, me.roll_rate_dps))
        load_g = clipped(given(command[LOAD, place], 1.0), -me.load_g, me.load_g)
        forward = bend(me, roll_rate, load_g, 0.0, step_s)
        before_mps = me.speed_mps
        steady = min(me.climb_mps / max(before_mps, 1.0), _STEEPEST_STEADY_RISE)
        gravity = GRAVITY_MPS2 * (forward[2] - clipped(forward[2], -steady, steady))
        wanted = (clipped(given(command[SPEED, place], before_mps), me.min_mps, me.max_mps) - before_mps) / _SPEED_LAG_S
        if math.isnan(me.thrust):
            change = clipped(wanted + gravity, -me.deceleration, me.acceleration) - gravity
        else:
            power = (me.thrust, me.drag, me.turn_drag)
            change = speed_change_mps2(wanted, before_mps / me.max_mps, load_g, forward[2], power)
        change = clipped(change, -me.deceleration, me.acceleration)
        me.speed_mps = clipped(before_mps + change * step_s, min(me.min_mps, before_mps), max(me.max_mps, before_mps))
        run_m = (before_mps + me.speed_mps) / 2 * step_s
        show(attitude, row, travel(me, motion, row, (run_m * forward[0], run_m * forward[1], run_m * forward[2])))
        struck |= me.contact == STRIKING
    return struck
