"""What the recorded aircraft was seen to do, and the forces on it."""

import numpy as np

from wakeline.compiled import Floats
from wakeline.learning.controls.flying import Flying
from wakeline.learning.controls.functions import rounded
from wakeline.runtime.flight.inputs import AILERON, RUDDER
from wakeline.runtime.flight.mapping import Envelope, Performance

_RARE = 0.3  # per cent of the time at either end, which may be a spike
_HELD, _SLIP_G = 0.015, 0.015  # the least that show an aircraft to pull to one side


def envelope_of(flying: Flying) -> Envelope:
    ends = (_RARE, 100.0 - _RARE)
    # The path's load has the noise of the positions and the pitch rate's overshoots, so both must have seen it.
    loads_g = np.array([flying.load_g, flying.settled_g])
    push_g, pull_g = np.percentile(loads_g, ends, axis=1)
    lift = np.percentile(loads_g / flying.pressure, ends[1], axis=1).min()
    (slow_mps, fast_mps), (low_m, high_m) = np.percentile([flying.speed_mps, flying.alt_m], ends, axis=1).T
    return Envelope(
        speed_mps=(round(slow_mps, 1), round(fast_mps, 1)),
        alt_m=(round(low_m), round(high_m)),
        load_g=(round(min(push_g.max(), 0.8), 2), round(max(pull_g.min(), 1.1), 2)),
        lift=rounded(max(lift, 0.1), 3),
        attack_deg=round(np.degrees(np.percentile(flying.attack, ends[1])), 1),
        least_attack_deg=round(np.degrees(np.percentile(flying.attack, ends[0])), 1),
        roll_rate_dps=rounded(max(np.degrees(np.percentile(np.abs(flying.roll_rate), ends[1])), 0.01), 3),
    )


def performance_of(flying: Flying, power: Floats, envelope: Envelope) -> Performance:
    """`power` is the share of full power in each row."""
    from scipy.optimize import nnls

    density, pressure = flying.density, flying.pressure
    forces = np.transpose([power * density, -pressure, -(flying.steady_load_g**2) / pressure])
    thrust, parasitic, induced = nnls(forces, flying.excess_g)[0]
    # Wind and noise spoil the angle of attack, but the highest lift seen must lie between about 3° and 30°.
    slope = np.polyfit(np.degrees(flying.attack), flying.load_g / pressure, 1)[0]
    return Performance(
        thrust=rounded(thrust, 3),
        parasitic_drag=rounded(parasitic, 3),
        induced_drag=rounded(induced, 3),
        lift_per_deg=rounded(np.clip(slope, envelope.lift / 30.0, envelope.lift / 3.0), 3),
    )


def pulls_aside(flying: Flying) -> bool:
    """Tell whether straight flight took a steady aileron, and either a steady rudder or a slip."""
    straight = flying.rows(np.abs(flying.bank) <= np.percentile(np.abs(flying.bank), 25.0))
    aileron, rudder = np.abs(np.median(np.nan_to_num(straight.stick[[AILERON, RUDDER], 0]), axis=1)) > _HELD
    return bool(aileron and (rudder or abs(np.median(straight.side_g)) > _SLIP_G))
