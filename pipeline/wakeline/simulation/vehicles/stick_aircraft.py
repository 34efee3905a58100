"""The built-in aircraft that are flown by stick and throttle, with lift, drag, thrust, a stall and a g limit.

The elevator sets the angle of attack at which the aircraft balances, and the nose swings to it as a damped spring. The
aileron sets a roll rate, reached with a lag, and yaws the nose the other way. Lift is load over dynamic pressure.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import ClassVar, Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from wakeline.compiled import Floats, Ints, inner_kernel, lean_kernel
from wakeline.geometry.attitude import axes_from, mix, turned
from wakeline.geometry.relative import Vector
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.command import Command, Event
from wakeline.runtime.flight.air import REFERENCE_SPEED_MPS, density_ratio, drag_g, pressure_ratio
from wakeline.runtime.flight.mapping import Control, ControlMapping, Envelope, Performance, Polynomial
from wakeline.runtime.flight.memory import clipped
from wakeline.runtime.flight.pilot import FIRST_STICK, Pilot
from wakeline.runtime.flight.sensing import SLOWEST_MPS
from wakeline.runtime.flight.steering import given
from wakeline.runtime.limits import Limits
from wakeline.runtime.records import Record, Table
from wakeline.runtime.states import States
from wakeline.simulation.vehicles.autopilot import Autopilot
from wakeline.simulation.vehicles.base import Fleet, Vehicle
from wakeline.simulation.vehicles.flight_path import STRIKING, WRECKED, bend, launched, path_of, show, strikes, travel
from wakeline.simulation.vehicles.wheels import roll

_MOVING = "attack attack_rate sideslip sideslip_rate roll_rate power min_mps acceleration deceleration"
_ON_WHEELS = {"min_mps": "min_speed_mps", "acceleration": "acceleration_mps2", "deceleration": "deceleration_mps2"}
_SUBSTEPS = 2
_CRUISING_ALT_M = 3000.0
_DAMPING_RATIO = 0.6
_FULL_PULL = 1.15  # of the stalling angle, so that full stick stalls the wing
_PUSH_SHARE = 0.4  # of the positive limits
_RUDDER_SIDESLIP, _ADVERSE_SIDESLIP = 0.12, 0.015  # radians, at full rudder and at full aileron
_SIDE_FORCE, _DIHEDRAL = 0.15, 1.5  # of the lift slope, and in full ailerons per radian of sideslip


class StickAircraft(Vehicle):
    step_s: ClassVar[float] = 0.1
    length_m: PositiveFloat
    span_m: PositiveFloat
    max_speed_mps: PositiveFloat
    """Drag rises steeply from 85 % of it."""
    max_load_g: PositiveFloat
    max_lift: PositiveFloat
    """The load at the stall, at 200 m/s at sea level."""
    stall_deg: PositiveFloat
    neutral_lift: float
    """With the stick in the middle."""
    parasitic_drag: PositiveFloat
    induced_drag: PositiveFloat
    thrust: PositiveFloat
    """As a share of the weight, at sea level."""
    full_thrust_to_mps: PositiveFloat
    """Above this speed the power is constant, as a propeller's is."""
    engine_lag_s: PositiveFloat
    torque: NonNegativeFloat = 0.0
    """The aileron that full power takes."""
    pitch_frequency: PositiveFloat
    """In radians per second. This and the next two are at 200 m/s at sea level."""
    roll_rate_dps: PositiveFloat
    roll_lag_s: PositiveFloat

    def limits(self) -> Limits:
        stall_mps = REFERENCE_SPEED_MPS / math.sqrt(self.max_lift)
        cruising = pressure_ratio(density_ratio(_CRUISING_ALT_M), self.max_speed_mps / 2)
        return Limits(
            kind="air",
            max_speed_mps=self.max_speed_mps,
            min_speed_mps=1.3 * stall_mps,
            stall_speed_mps=stall_mps / math.sqrt(0.92),
            acceleration_mps2=GRAVITY_MPS2 * self.thrust * min(self.full_thrust_to_mps / (2 * stall_mps), 1.0) * 0.7,
            deceleration_mps2=GRAVITY_MPS2 * drag_g(self.parasitic_drag, self.induced_drag, cruising, 1.0),  # idling
            turn_rate_dps=math.degrees(GRAVITY_MPS2 * math.sqrt(self.max_load_g) / stall_mps),
            load_g=self.max_load_g,
            roll_rate_dps=0.7 * self.roll_rate_dps,
            length_m=self.length_m,
            width_m=self.span_m,
        )

    @classmethod
    def fleet(cls, vehicles: Sequence[Self], states: States, rows: Ints, ground_m: Floats) -> Fleet:
        return StickFleet(vehicles, states, rows, ground_m)


FIGHTER = StickAircraft(
    length_m=15.0,
    span_m=10.0,
    max_speed_mps=400.0,
    max_load_g=9.0,
    max_lift=11.0,
    stall_deg=22.0,
    neutral_lift=1.2,
    parasitic_drag=0.13,
    induced_drag=0.016,
    thrust=1.15,
    full_thrust_to_mps=1000.0,
    engine_lag_s=1.2,
    pitch_frequency=4.5,
    roll_rate_dps=220.0,
    roll_lag_s=0.25,
)
WARBIRD = StickAircraft(
    length_m=9.8,
    span_m=11.3,
    max_speed_mps=230.0,
    max_load_g=7.0,
    max_lift=20.0,
    stall_deg=16.0,
    neutral_lift=2.5,
    parasitic_drag=0.22,
    induced_drag=0.0045,
    thrust=0.5,
    full_thrust_to_mps=70.0,
    engine_lag_s=0.5,
    torque=0.03,
    pitch_frequency=6.5,
    roll_rate_dps=150.0,
    roll_lag_s=0.15,
)


@cache
def _own_pilot(aircraft: StickAircraft) -> tuple[Limits, ControlMapping]:
    """Return the limits, and the equations of motion solved for the stick."""
    limits, per_lift = aircraft.limits(), 1 / (_FULL_PULL * aircraft.max_lift - aircraft.neutral_lift)
    slope = aircraft.max_lift / math.radians(aircraft.stall_deg)
    inertia, per_rate = slope * per_lift / aircraft.pitch_frequency**2, 1 / math.radians(aircraft.roll_rate_dps)
    pitching = {"load": [per_lift], "load_to_come": [0.25 * per_lift], "pitch_acceleration": [inertia]}
    rolling = {"roll_rate": [per_rate], "roll_acceleration": [per_rate * aircraft.roll_lag_s]}
    thrust = aircraft.thrust * min(aircraft.full_thrust_to_mps / (0.55 * aircraft.max_speed_mps), 1.0)
    forces = {"excess_thrust": 1.0, "parasitic_drag": aircraft.parasitic_drag, "induced_drag": aircraft.induced_drag}
    return limits, ControlMapping(
        elevator=Control(function=Polynomial(constant=-aircraft.neutral_lift * per_lift, terms=pitching)),
        aileron=Control(function=Polynomial(terms=rolling)),
        throttle=Control(function=Polynomial(terms={k: [v / thrust] for k, v in forces.items()}), travel=(0.0, 1.0)),
        envelope=Envelope(
            speed_mps=(limits.min_speed_mps, limits.max_speed_mps),
            alt_m=(0.0, 15_000.0),
            load_g=(-1.0, aircraft.max_load_g),
            lift=aircraft.max_lift,
            roll_rate_dps=aircraft.roll_rate_dps,
        ),
        performance=Performance(lift_per_deg=aircraft.max_lift / aircraft.stall_deg),
    )


class StickFleet:
    def __init__(self, vehicles: Sequence[StickAircraft], states: States, rows: Ints, ground_m: Floats) -> None:
        self._states, self._rows = states, rows
        self.aircraft = fleet = launched(" ".join([*StickAircraft.model_fields, _MOVING]), states, rows, ground_m)
        for name in StickAircraft.model_fields:
            fleet[name] = [getattr(vehicle, name) for vehicle in vehicles]
        pressure = pressure_ratio(density_ratio(states.alt_m[rows]), np.fmax(fleet["speed_mps"], SLOWEST_MPS))
        fleet["attack"] = np.radians(fleet["stall_deg"]) * np.minimum(1.0 / (pressure * fleet["max_lift"]), 1.0)
        fleet["power"] = 0.5
        for name, limit in _ON_WHEELS.items():
            fleet[name] = [getattr(_own_pilot(vehicle)[0], limit) for vehicle in vehicles]
        idle = np.zeros_like(Command(len(rows)).values)
        idle[-1] = fleet["power"]
        _fly(fleet, rows, idle, 0.0, states.motion, states.attitude, np.empty_like(states.controls))  # the attitude
        self.autopilot = Autopilot(
            lambda: Pilot(*zip(*map(_own_pilot, vehicles), strict=True)), FIRST_STICK, states, rows
        )

    def step(self, command: Command, time_s: float, step_s: float) -> list[Event]:
        values, states = self.autopilot.complete(command, time_s), self._states
        roll(self.aircraft, self._rows, command.values, command.surface_m, step_s, states.motion, states.attitude)
        struck = _fly(self.aircraft, self._rows, values, step_s, states.motion, states.attitude, states.controls)
        return strikes(self.aircraft, self._rows, time_s + step_s) if struck else []


@inner_kernel
def _spring(angle: float, rate: float, rest: float, frequency: float, step_s: float) -> tuple[float, float]:
    """Step a damped spring by the trapezoid rule, which is stable at any stiffness."""
    turn = frequency * step_s / 2
    mean_rate = (rate + turn * frequency * (rest - angle)) / (1.0 + turn * (2 * _DAMPING_RATIO + turn))
    return angle + mean_rate * step_s, 2 * mean_rate - rate


@inner_kernel
def _advance(me: Record, elevator: float, aileron: float, rudder: float, density: float, step_s: float) -> Vector:
    """Fly one substep, and return the way made."""
    speed_mps = max(me.speed_mps, SLOWEST_MPS)
    pressure = pressure_ratio(density, speed_mps)
    stall, firmness = math.radians(me.stall_deg), math.sqrt(pressure)
    slope = me.max_lift / stall
    lift = me.neutral_lift + elevator * (_FULL_PULL * me.max_lift - me.neutral_lift)
    lift = clipped(lift, -_PUSH_SHARE * min(me.max_load_g / pressure, me.max_lift), me.max_load_g / pressure)
    before = me.attack
    me.attack, me.attack_rate = _spring(before, me.attack_rate, lift / slope, me.pitch_frequency * firmness, step_s)
    slipping = _ADVERSE_SIDESLIP * aileron - _RUDDER_SIDESLIP * rudder
    me.sideslip, me.sideslip_rate = _spring(me.sideslip, me.sideslip_rate, slipping, 3.0 * firmness, step_s)
    attack = (before + me.attack) / 2
    stalled = max(attack / stall - 1.0, 0.0)
    load_g = pressure * (slope * attack if stalled == 0.0 else me.max_lift * max(1.0 - 1.5 * stalled, 0.5))
    load_g = clipped(load_g, -_PUSH_SHARE * me.max_load_g, me.max_load_g)
    rolling = aileron * max(1.0 - 3.0 * stalled, 0.3) - _DIHEDRAL * me.sideslip - me.torque * me.power
    settled = math.radians(me.roll_rate_dps) * speed_mps / REFERENCE_SPEED_MPS * rolling
    closing = step_s * pressure * REFERENCE_SPEED_MPS / (speed_mps * me.roll_lag_s)
    change = (settled - me.roll_rate) * closing / (1.0 + closing / 2)
    forward = bend(me, me.roll_rate + change / 2, load_g, -_SIDE_FORCE * slope * pressure * me.sideslip, step_s)
    me.roll_rate += change
    near_limit = max(speed_mps / me.max_speed_mps - 0.85, 0.0)
    parasitic = me.parasitic_drag * (1.0 + 60.0 * near_limit * near_limit) + 2.0 * stalled * me.max_lift
    thrust_g = me.power * me.thrust * density * min(me.full_thrust_to_mps / speed_mps, 1.0)
    gain_mps = GRAVITY_MPS2 * step_s * (thrust_g - drag_g(parasitic, me.induced_drag, pressure, load_g) - forward[2])
    run_m = (me.speed_mps + gain_mps / 2) * step_s
    me.speed_mps = max(me.speed_mps + gain_mps, 0.0)
    return run_m * forward[0], run_m * forward[1], run_m * forward[2]


@lean_kernel
def _fly(
    aircraft: Table, rows: Ints, command: Floats, step_s: float, motion: Floats, attitude: Floats, controls: Floats
) -> bool:
    struck = False
    for place in range(len(rows)):
        me, row = aircraft[place], rows[place]
        if me.contact >= STRIKING:
            me.contact = WRECKED
        if me.contact == WRECKED or me.rolling:
            continue
        for axis in range(3):
            controls[axis, row] = clipped(given(command[FIRST_STICK + axis, place], 0.0), -1.0, 1.0)
        controls[3, row] = clipped(given(command[FIRST_STICK + 3, place], me.power), 0.0, 1.0)
        me.power += (controls[3, row] - me.power) * step_s / (me.engine_lag_s + step_s / 2)
        density, shift_m = density_ratio(motion[2, row]), (0.0, 0.0, 0.0)
        for _ in range(_SUBSTEPS):
            made_m = _advance(me, controls[0, row], controls[1, row], controls[2, row], density, step_s / _SUBSTEPS)
            shift_m = mix(1.0, shift_m, 1.0, made_m)
        travel(me, motion, row, shift_m)
        show(attitude, row, axes_from(turned(path_of(me), 0.0, me.attack, -me.sideslip)))
        struck |= me.contact == STRIKING
    return struck
