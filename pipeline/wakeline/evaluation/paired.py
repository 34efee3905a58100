"""Scores with 95 % intervals, and their ratios. Two contenders are compared on the same blocks of time."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from wakeline.compiled import Floats
from wakeline.evaluation.bootstrap import Interval
from wakeline.evaluation.score import energy_m
from wakeline.evaluation.windows import PERSON, Window

_FINEST_M = 0.01  # keeps the ratio to a perfect score finite
_WIDEST = np.log(1e6)  # stands for an interval with no bounds, which JSON cannot hold


class PairedScores:
    """Each contender's mean energy score in each block of time. Every window has the same weight."""

    def __init__(self, windows: Sequence[Window]) -> None:
        known = [np.isfinite(window.places[PERSON][0, 0]) for window in windows]
        block = np.concatenate([window.block[kept] for window, kept in zip(windows, known, strict=True)])
        block = np.unique(block, return_inverse=True)[1]
        weights = np.concatenate([np.full(kept.sum(), 1 / max(kept.sum(), 1)) for kept in known])
        self._weights: Floats = np.asarray(np.bincount(block, weights))
        self._sums_m: dict[str, Floats] = {}
        for who in windows[0].contenders:
            by_time_m = [energy_m(window.misses_m(who))[kept] for window, kept in zip(windows, known, strict=True)]
            self._sums_m[who] = np.asarray(np.bincount(block, weights * np.concatenate(by_time_m).clip(_FINEST_M)))

    def means_m(self) -> dict[str, Interval]:
        return {who: ratio(sums_m, self._weights) for who, sums_m in self._sums_m.items()}

    def ratios(self, who: str) -> dict[str, Interval]:
        """Return this contender's score over each other's."""
        return {other: ratio(self._sums_m[who], sums_m) for other, sums_m in self._sums_m.items() if other != who}


def ratio(top: Floats, bottom: Floats) -> Interval:
    """Return the ratio of two sums over the same blocks, with Tukey's jackknife interval on its logarithm."""
    count, value = len(top), float(top.sum() / bottom.sum())
    half_width = _WIDEST
    if count > 1:
        left_out = np.log((top.sum() - top) / (bottom.sum() - bottom))
        half_width = min(stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * left_out.var()), _WIDEST)
    return Interval(value, value * float(np.exp(-half_width)), value * float(np.exp(half_width)))
