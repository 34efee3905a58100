"""What a JSBSim aircraft can do, and a rough mapping for its own autopilot, found by trying it out."""

import math
from functools import cache
from itertools import product

import numpy as np

from wakeline.errors import WakelineError
from wakeline.geometry.units import FOOT_M, GRAVITY_MPS2
from wakeline.runtime.flight.air import REFERENCE_SPEED_MPS, density_ratio, pressure_ratio
from wakeline.runtime.flight.inputs import INPUTS, elevator_inputs, lateral_inputs, pitch_load_g, rate_scale
from wakeline.runtime.flight.mapping import Control, ControlMapping, Envelope, Performance, Polynomial
from wakeline.runtime.limits import Limits
from wakeline.simulation.vehicles.jsbsim_model import Model

_ALT_M, _SPEED_MPS = 2000.0, 100.0
_LEVEL = (0.0, 0.0, 0.0)
_ATTACKS_DEG = np.arange(0.0, 31.0, 2.0)
_HEAVY_LBS = 90_000.0  # a definition states no g limit, so an aircraft above this is taken for a transport
_STEP_S = 0.1
_FELT = ("velocities/p-rad_sec", "velocities/q-rad_sec", "accelerations/Nz", "velocities/vt-fps")


@cache
def lift_curve(name: str) -> tuple[np.ndarray, Model]:
    """Return the load per unit of dynamic pressure at each angle of attack."""
    model = Model(name)
    model.start(0.0, 0.0, _ALT_M, _SPEED_MPS, *_LEVEL)
    lift = np.array([model.pose(_SPEED_MPS, attack_deg, *_LEVEL)[0] for attack_deg in _ATTACKS_DEG])
    if not lift[2] > max(lift[0], 0.0):
        raise WakelineError(f"JSBSim's {name!r} is no aeroplane: its wings give no lift. Choose another aircraft.")
    return lift / pressure_ratio(density_ratio(_ALT_M), _SPEED_MPS), model


@cache
def limits_of(name: str) -> Limits:
    """Return generous limits, which leave it to a mapping's envelope to say what is safe."""
    lift, model = lift_curve(name)
    stall_mps = REFERENCE_SPEED_MPS / math.sqrt(lift.max())
    load_g = 3.0 if model.fdm["inertia/weight-lbs"] > _HEAVY_LBS else 9.0
    return Limits(
        kind="air",
        max_speed_mps=8.0 * stall_mps,
        min_speed_mps=1.2 * stall_mps,
        stall_speed_mps=stall_mps,
        acceleration_mps2=0.2 * GRAVITY_MPS2,
        turn_rate_dps=math.degrees(GRAVITY_MPS2 * math.sqrt(load_g) / stall_mps),
        load_g=load_g,
        roll_rate_dps=20.0 * load_g,
        width_m=model.fdm["metrics/bw-ft"] * FOOT_M or None,
    )


@cache
def own_mapping(name: str) -> ControlMapping:
    """Return a linear mapping from a few seconds of stick pulses at two speeds."""
    limits, (lift, model) = limits_of(name), lift_curve(name)
    stick, before, after, upright = _pulses(model, limits.min_speed_mps)
    (roll_rate, pitch_rate, load_g, speed_fps), change = (before + after) / 2, (after - before) / _STEP_S
    speed_mps, density = speed_fps * FOOT_M, density_ratio(_ALT_M)
    settled_g, nothing = pitch_load_g(pitch_rate, speed_mps, upright), np.zeros_like(load_g)
    fits: dict[str, list[Control]] = {"elevator": [], "aileron": []}
    for power in (1.0, 0.5):
        feel = pressure_ratio(density, speed_mps) ** power
        scale = rate_scale(feel, density**power, speed_mps)
        pitching = elevator_inputs(feel, scale, settled_g, load_g, pitch_rate, change[1])
        rolling = lateral_inputs(feel, scale, roll_rate, nothing, nothing, change[0])
        for control, inputs, position in zip(fits, (pitching, rolling), stick, strict=True):
            design = np.transpose([np.ones_like(position), *inputs])
            weights = np.linalg.lstsq(design, position)[0]
            terms = {term: [weight] for term, weight in zip(INPUTS[control], weights[1:], strict=True)}
            rmse = float(np.std(design @ weights - position))
            function = Polynomial(constant=weights[0], terms=terms)
            fits[control].append(Control(function=function, pressure_power=power, rmse=rmse))
    elevator, aileron = (min(each, key=lambda control: control.rmse or 0.0) for each in fits.values())
    return ControlMapping(
        elevator=elevator,
        aileron=aileron,
        envelope=Envelope(
            speed_mps=(limits.min_speed_mps, limits.max_speed_mps),
            alt_m=(0.0, 15_000.0),
            load_g=(0.0, 0.8 * (limits.load_g or 3.0)),
            lift=0.9 * lift[_ATTACKS_DEG <= 16.0].max(),
            roll_rate_dps=0.5 * (limits.roll_rate_dps or 60.0),
        ),
        performance=Performance(lift_per_deg=(lift[2] - lift[0]) / _ATTACKS_DEG[2]),
    )


def _pulses(model: Model, slow_mps: float) -> tuple[np.ndarray, ...]:
    """Return, for each step, the stick, what was felt before and after it, and the upward part of the lift."""
    steps, fdm = [], model.fdm
    for speed_mps, side in product((2.0 * slow_mps, 2.8 * slow_mps), (-1.0, 1.0)):
        model.start(0.0, 0.0, _ALT_M, speed_mps, *_LEVEL)
        model.advance(_STEP_S)
        for elevator, aileron in ((0.0, 0.0), (0.12, 0.15 * side), (0.04 * side, -0.15 * side)):
            model.set_stick(elevator, aileron, 0.0, 0.6)
            for _ in range(15):
                before = [fdm[name] for name in _FELT]
                model.advance(_STEP_S)
                upright = math.cos(fdm["attitude/theta-rad"]) * math.cos(fdm["attitude/phi-rad"])
                steps.append(((elevator, aileron), before, [fdm[name] for name in _FELT], upright))
    return tuple(np.transpose(column) for column in zip(*steps, strict=True))
