"""The limits that a duel shows, with what only a manoeuvring track can add to the usual estimate."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from wakeline.compiled import Floats
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.learning.limits import estimate_limits
from wakeline.learning.rules.cycles import CLIMB_DEG, GAIN_MPS2, RIGHT_DPS, SPEED_MPS, UP_DPS, Cycles, load_g
from wakeline.runtime.actions.rules.features import CYCLE_S
from wakeline.runtime.limits import Limits, Power
from wakeline.traces.demonstration import Demonstration

_SMOOTHED_ROLL = 2.0  # a track shows about half of the peak rate of a brief roll
_FASTEST_ROLL_DPS = 360.0
_SPARE_LOAD = 1.04  # without it, the hardest turn shown could not be flown while correcting the height
_SPARE_TURN = 1.08  # the smoother takes about this much off the peak of a turn
_FREE_RISE = 0.3  # the point mass climbs this steeply at no cost in speed
_FULL_THROTTLE_QUANTILE = 0.85  # the rest is taken for error
_STANDARD_RATE_DPS = 3.0  # any aircraft turns this fast
# A fighter's drag at its mean speed, and at 1 g there, with the error in each. One fight seldom separates the two.
_USUAL_DRAGS_MPS2, _DRAG_ERRORS_MPS2 = np.array([2.0, 0.15]), np.array([1.0, 0.1])
_GAIN_ERROR_MPS2 = 9.0  # of one cycle: about 2 m/s² of throttle, which lasts some twenty cycles


def limits_shown(duels: Sequence[Demonstration], cycles: Cycles) -> Limits:
    limits, flown = estimate_limits(duels), cycles.flown.T
    rise = np.sin(np.radians(flown[CLIMB_DEG]))
    pushed_mps2 = flown[GAIN_MPS2] + GRAVITY_MPS2 * (rise - np.clip(rise, -_FREE_RISE, _FREE_RISE))
    shown = {
        "load_g": _SPARE_LOAD * (limits.load_g or 0.0),
        "acceleration_mps2": _peak(pushed_mps2 * (rise > _FREE_RISE)),
        "deceleration_mps2": _peak(-pushed_mps2 * (rise < -_FREE_RISE)),
    }
    if any(np.isnan(each.recording.sample_column("roll_deg", each.entity, each.start_s)) for each in duels):
        # Positions show no roll, but they do show how quickly the turn changed.
        bank_deg = np.degrees(np.arctan(np.radians(flown[RIGHT_DPS]) * flown[SPEED_MPS] / GRAVITY_MPS2))
        shown["roll_rate_dps"] = min(_SMOOTHED_ROLL * _peak(np.abs(np.diff(bank_deg))) / CYCLE_S, _FASTEST_ROLL_DPS)
    update = {name: max(getattr(limits, name) or 0.0, round(value, 1)) for name, value in shown.items()}
    # Rules turn as hard as the limit lets them, so it is granted no more than was shown. A loop turns too.
    swing_dps = max(_peak(np.hypot(flown[RIGHT_DPS], flown[UP_DPS])), _STANDARD_RATE_DPS)
    update["turn_rate_dps"] = round(float(np.clip(limits.turn_rate_dps, swing_dps, _SPARE_TURN * swing_dps)), 1)
    return limits.model_copy(update=update)


def power_shown(cycles: Cycles, fastest_mps: float) -> Power:
    """Return the thrust and the drags that explain the changes of speed which gravity does not.

    This is non-negative least squares, with the usual drags as two more observations. It finds the mean thrust, and
    the aircraft has as much more as the pilot often used.
    """
    flown = cycles.flown.T
    mean_mps = flown[SPEED_MPS].mean()
    share = np.maximum(flown[SPEED_MPS] / mean_mps, 0.1)
    terms = np.column_stack([np.ones(len(share)), -(share**2), -((load_g(flown) / share) ** 2)])
    excess_mps2 = flown[GAIN_MPS2] + GRAVITY_MPS2 * np.sin(np.radians(flown[CLIMB_DEG]))
    weights = _GAIN_ERROR_MPS2 / _DRAG_ERRORS_MPS2
    thrust, drag, turn_drag = nnls(
        np.vstack([terms, np.eye(3)[1:] * weights[:, None]]), np.append(excess_mps2, weights * _USUAL_DRAGS_MPS2)
    )[0]
    thrust += max(np.quantile(excess_mps2 - terms @ [thrust, drag, turn_drag], _FULL_THROTTLE_QUANTILE), 0.0)
    top = (fastest_mps / mean_mps) ** 2
    return Power(thrust_mps2=round(thrust, 1), drag_mps2=round(drag * top, 1), turn_drag_mps2=round(turn_drag / top, 3))


def _peak(values: Floats) -> float:
    return float(np.quantile(values, 0.997))
