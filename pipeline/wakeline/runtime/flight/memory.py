"""All that a pilot knows, as one plain record per aircraft. Angles are radians, and rates radians per second."""

from typing import Any

import numpy as np

from wakeline.compiled import inner_kernel
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.flight.air import REFERENCE_SPEED_MPS, density_ratio, pressure_ratio
from wakeline.runtime.flight.inputs import AILERON, ELEVATOR, INPUTS, MAX_DEGREE, RUDDER
from wakeline.runtime.flight.mapping import MOST_TRIM, Control, ControlMapping, Performance
from wakeline.runtime.limits import Limits
from wakeline.runtime.records import Record, Table

UNLIMITED_LIFT = 1e6
_LAG_S, QUICK_S = 0.5, 0.05  # from wanting a load to having it: with wings, and as a point mass
_OVERSPEED = 1.15  # past the envelope's highest speed, allowed in a dive, before a figure, or if it began that fast
NO_REGIME, BY_PRESSURE, BY_BANK = range(3)
SHORTFALLS = 10  # the causes that `shortfalls.py` names
TERMS = 4 + MAX_DEGREE  # a constant, the four inputs, and the higher powers of the first


def record_type(floats: str, integers: str = "", **vectors: int | tuple[int, ...]) -> np.dtype[np.void]:
    """Return a structured type from names separated by spaces, and from the shapes of its arrays."""
    return np.dtype(
        [
            *((name, np.float64) for name in floats.split()),
            *((name, np.int64) for name in integers.split()),
            *((name, np.float64, shape) for name, shape in vectors.items()),
        ],
        align=True,
    )


MEMORY = record_type(
    # What the aircraft can do
    "min_speed_mps max_speed_mps min_load_g max_load_g max_lift max_roll_rate max_turn_rate max_climb_mps "
    "min_attack max_attack top_speed_mps thrust parasitic_drag induced_drag lift_slope least_pressure lag_s reach_lift "
    "stick_power spare_stick stick_per_load stick_per_rate "
    # What it is doing. Bank, load and the axes are those of the flight path.
    "time_s step_s lat lon alt_m speed_mps course climb_angle bank roll pitch density pressure load_g lift_g "
    "available_g roll_rate pitch_rate yaw_rate roll_acceleration pitch_acceleration yaw_acceleration "
    "attack briskness pace sideslip steady_sideslip excess_g steady_excess_g side_g slowest_mps slowest_raised floor_m "
    # What it is asked
    "asked_course asked_speed_mps asked_alt_m asked_turn_rate asked_climb_mps asked_roll_rate asked_load_g "
    # What it holds on to
    "held_course held_alt_m held_speed_mps phase_s around pull_share needed_g needed_m needed_mps "
    # What it wants
    "eased_load_g roll_boldness wanted_roll_rate wanted_load_g wanted_speed_mps",
    "has_mapping task phase recovering news reason holds_height shortfalls",
    lasted_s=SHORTFALLS,
    quiet_until_s=SHORTFALLS,
    forward=3,
    right=3,
    up=3,
    nose=3,
    wing=3,
    canopy=3,
)
CONTROL = record_type(
    "pressure_power regime_from regime_to first_low first_high low high position earlier offset "
    "acceleration chatter swinging jerking damped delay_s applied unseen_side",
    "used regime trimmed",
    coefficients=(2, TERMS),
)


@inner_kernel
def clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inner_kernel
def vector(values: Any) -> tuple[float, float, float]:
    return values[0], values[1], values[2]


@inner_kernel
def store(values: Any, parts: tuple[float, float, float]) -> None:
    values[0], values[1], values[2] = parts


def load_limit_g(limits: Limits) -> float:
    """Return the stated load limit, or else the load of the fastest turn at the highest speed."""
    turning_g = np.radians(limits.turn_rate_dps) * limits.max_speed_mps / GRAVITY_MPS2
    return max(limits.load_g or min(float(np.hypot(1.0, turning_g)), 12.0), 1.02)


def roll_limit_dps(limits: Limits) -> float:
    return max(limits.roll_rate_dps or max(12 * limits.turn_rate_dps, 15.0), 3.0)


def fresh_memory(limits: Limits, mapping: ControlMapping | None) -> tuple[Table, Table]:
    """Return the memory of a pilot who has not flown yet, and its four controls."""
    memory, controls = np.zeros((), MEMORY), np.zeros(len(INPUTS), CONTROL)
    load_g, stall_mps = load_limit_g(limits), limits.stall_speed_mps
    known = {
        "min_speed_mps": limits.min_speed_mps,
        "max_speed_mps": limits.max_speed_mps,
        "min_load_g": 1.0 - min(load_g - 1.0, 1.5),
        "max_load_g": load_g,
        "max_lift": (REFERENCE_SPEED_MPS / stall_mps) ** 2 if stall_mps else UNLIMITED_LIFT,
        "max_roll_rate": np.radians(roll_limit_dps(limits)),
        "max_turn_rate": np.radians(limits.turn_rate_dps),
        "max_climb_mps": limits.climb_mps or np.inf,
        "lag_s": _LAG_S if mapping or stall_mps else QUICK_S,
    }
    performance = Performance(thrust=limits.acceleration_mps2 / GRAVITY_MPS2 + 0.1)
    if mapping:
        envelope, performance = mapping.envelope, mapping.performance
        for name, least in (("min_speed_mps", envelope.speed_mps[0]), ("min_load_g", envelope.load_g[0])):
            known[name] = max(known[name], least)
        for name, most in (
            ("max_speed_mps", envelope.speed_mps[1]),
            ("max_load_g", envelope.load_g[1]),
            ("max_lift", envelope.lift),
            ("max_roll_rate", np.radians(envelope.roll_rate_dps)),
        ):
            known[name] = min(known[name], most)
        known["least_pressure"] = pressure_ratio(density_ratio(envelope.alt_m[1]), max(envelope.speed_mps[0], 1.0))
        known["min_attack"], known["max_attack"] = np.radians([envelope.least_attack_deg, envelope.attack_deg])
        known |= _elevator_authority(mapping.elevator)
        controls[RUDDER]["trimmed"] = mapping.pulls_aside
        for name, control in mapping.controls().items():
            _pack(controls[list(INPUTS).index(name)], control, INPUTS[name])
        for place in (ELEVATOR, AILERON):
            _open_unseen_side(controls[place])
    known["top_speed_mps"] = min(known["max_speed_mps"] * _OVERSPEED, limits.max_speed_mps)
    known |= performance.model_dump(exclude={"lift_per_deg"})
    known |= {"lift_slope": np.degrees(performance.lift_per_deg), "reach_lift": known["max_lift"], "roll_boldness": 1}
    known |= {"has_mapping": mapping is not None, "time_s": np.nan, "task": -1, "quiet_until_s": -np.inf}
    for name, value in known.items():
        memory[name] = value
    return memory, controls


def _elevator_authority(elevator: Control) -> dict[str, float]:
    """Return the elevator's function for slow or level flight as a straight line, signed so that more is a pull."""
    constant, first, per_rate, _, _, *higher = elevator.function.coefficients(INPUTS["elevator"])
    low, high = elevator.fitted_over
    curve = np.polynomial.Polynomial([constant, first, *higher])
    per_load = (curve(high) - curve(low)) / (high - low) if high > low else first
    side = np.sign(per_load)
    return {
        "stick_power": elevator.pressure_power,
        "spare_stick": side * (elevator.travel[int(side > 0)] - curve(low) + per_load * low),
        "stick_per_load": abs(per_load),
        "stick_per_rate": max(side * per_rate, 0.0),
    }


def _open_unseen_side(packed: Record) -> None:
    """A travel that ends at neutral is the recorded pilot's habit, and no stop. Level flight may lie beyond it."""
    packed["unseen_side"] = float(packed["high"] == 0.0) - float(packed["low"] == 0.0)
    packed["low"], packed["high"] = packed["low"] or -MOST_TRIM, packed["high"] or MOST_TRIM


def _pack(packed: Record, control: Control, names: tuple[str, ...]) -> None:
    packed["used"], packed["pressure_power"] = 1, control.pressure_power
    packed["delay_s"] = max(control.delay_s, 0.0)
    packed["first_low"], packed["first_high"] = control.fitted_over
    packed["low"], packed["high"] = control.travel
    if control.regime:
        packed["regime"] = BY_PRESSURE if control.regime.by == "pressure" else BY_BANK
        packed["regime_from"], packed["regime_to"] = control.regime.between
    for coefficients, function in zip(packed["coefficients"], control.functions(), strict=False):
        coefficients[:] = function.coefficients(names)
