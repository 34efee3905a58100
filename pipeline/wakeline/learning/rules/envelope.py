"""The limits that a duel shows, with what only a manoeuvring track can add to the usual estimate."""

from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.learning.limits import estimate_limits
from wakeline.learning.rules.cycles import CLIMB_DEG, GAIN_MPS2, RIGHT_DPS, SPEED_MPS, UP_DPS, Cycles
from wakeline.runtime.actions.rules.features import CYCLE_S
from wakeline.runtime.limits import Limits
from wakeline.traces.demonstration import Demonstration

_SMOOTHED_ROLL = 2.0  # a track shows about half of the peak rate of a brief roll
_FASTEST_ROLL_DPS = 360.0
_SPARE_LOAD = 1.04  # without it, the hardest turn shown could not be flown while correcting the height
_FREE_RISE = 0.3  # the point mass climbs this steeply at no cost in speed


def limits_shown(duels: Sequence[Demonstration], cycles: Cycles) -> Limits:
    limits, flown = estimate_limits(duels), cycles.flown.T
    rise = np.sin(np.radians(flown[CLIMB_DEG]))
    pushed_mps2 = flown[GAIN_MPS2] + GRAVITY_MPS2 * (rise - np.clip(rise, -_FREE_RISE, _FREE_RISE))
    shown = {
        "turn_rate_dps": _peak(np.hypot(flown[RIGHT_DPS], flown[UP_DPS])),  # a loop turns too
        "load_g": _SPARE_LOAD * (limits.load_g or 0.0),
        "acceleration_mps2": _peak(pushed_mps2 * (rise > _FREE_RISE)),
        "deceleration_mps2": _peak(-pushed_mps2 * (rise < -_FREE_RISE)),
    }
    if any(np.isnan(each.recording.sample_column("roll_deg", each.entity, each.start_s)) for each in duels):
        # Positions show no roll, but they do show how quickly the turn changed.
        bank_deg = np.degrees(np.arctan(np.radians(flown[RIGHT_DPS]) * flown[SPEED_MPS] / GRAVITY_MPS2))
        shown["roll_rate_dps"] = min(_SMOOTHED_ROLL * _peak(np.abs(np.diff(bank_deg))) / CYCLE_S, _FASTEST_ROLL_DPS)
    return limits.model_copy(
        update={name: max(getattr(limits, name) or 0.0, round(value, 1)) for name, value in shown.items()}
    )


def _peak(values: Floats) -> float:
    return float(np.quantile(values, 0.997))
