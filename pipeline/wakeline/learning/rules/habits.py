"""Two things about a pilot that come before any rule: the reaction delay, and whether left and right are alike."""

import numpy as np

from wakeline.compiled import Floats
from wakeline.learning.rules.cycles import RIGHT_DPS, UP_DPS, Cycles
from wakeline.runtime.actions.rules.features import ABOVE, ANGLE_OFF, ASPECT, BEARING, CLOSURE, CYCLE_S, RANGE, TO_SIDE

# Rates of change are left out: with them a tree could see ahead, and any delay would fit.
_STILL = [RANGE, TO_SIDE, ASPECT, ANGLE_OFF, ABOVE]
_LONGEST_S = 3.0
_MOST_ROWS = 5000
_HANDED_SHARE = 0.75  # of the mirrored tree's error


def reaction_delay_s(cycles: Cycles) -> float:
    """Return the delay at which the geometry best explains the turn and the pitch that follow it."""
    delays_s = np.arange(0.0, _LONGEST_S + CYCLE_S / 2, CYCLE_S)
    errors = []
    for delay_s in delays_s:
        later = cycles.delayed(delay_s).thinned(_MOST_ROWS)
        flown = np.column_stack([_toward_dps(later), later.flown[:, UP_DPS]])
        errors.append(np.mean((_fitted(later.percepts[:, _STILL], flown, later.percepts[:, _STILL]) - flown) ** 2))
    best = int(np.argmin(errors))
    if min(errors) > 0.9 * max(errors):  # no delay stands out
        return CYCLE_S
    if not 0 < best < len(errors) - 1:
        return float(delays_s[best])
    early, least, late = errors[best - 1 : best + 2]
    return round(float(delays_s[best] + CYCLE_S * (early - late) / (2 * (early - 2 * least + late))), 1)


def is_handed(cycles: Cycles) -> bool:
    """Return whether a tree that can tell left from right predicts the turn clearly better, on stretches left out."""
    cycles = cycles.thinned(_MOST_ROWS)
    seen, toward_dps = cycles.percepts[:, [*_STILL, CLOSURE]], _toward_dps(cycles)
    signed = np.column_stack([seen, cycles.percepts[:, BEARING]])
    odd = np.arange(len(cycles)) * 6 // len(cycles) % 2 == 1

    def error(table: Floats, target: Floats) -> float:
        return sum(
            np.abs(_fitted(table[part], target[part], table[~part]) - target[~part]).sum() for part in (odd, ~odd)
        )

    handed = min(error(signed, toward_dps), error(signed, cycles.flown[:, RIGHT_DPS]))
    return bool(handed + 0.05 * len(cycles) < _HANDED_SHARE * error(seen, toward_dps))


def explained(table: Floats, target: Floats) -> float:
    """Return how much of the target's sum of squares a small tree on these columns accounts for."""
    return float(np.sum((_fitted(table, target, table) - target.mean()) ** 2))


def _toward_dps(cycles: Cycles) -> Floats:
    return np.asarray(cycles.flown[:, RIGHT_DPS] * np.where(cycles.percepts[:, BEARING] < 0.0, -1.0, 1.0))


def _fitted(table: Floats, target: Floats, asked: Floats) -> Floats:
    from sklearn.tree import DecisionTreeRegressor

    leaves = int(np.clip(len(table) // 50, 4, 100))
    return np.asarray(DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0).fit(table, target).predict(asked))
