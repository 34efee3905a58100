"""Figures with 95 % intervals. Neighbouring samples are not independent, so whole runs and blocks of time are drawn."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from wakeline.compiled import Floats, Ints

_DRAWS = 200
_GRID_POINTS = 256


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Pool:
    """Samples of one quantity by (run, time), NaN where unknown, and the block of time that each column lies in."""

    values: Floats
    block: Ints


def mean(pool: Pool) -> Interval | None:
    known = np.isfinite(pool.values)
    bins = np.zeros_like(known, dtype=np.int64)
    sums, counts = (_resampled(pool, bins, 1, part) for part in (pool.values, np.ones_like(pool.values)))
    return _estimate(_ratio(sums[:, 0], counts[:, 0]))


def wasserstein(first: Pool, second: Pool, period: float | None = None) -> Interval | None:
    """Return the earth mover's distance, on a line or on a circle of this period."""
    known = [pool.values[np.isfinite(pool.values)] for pool in (first, second)]
    if not all(len(values) for values in known):
        return None
    low, high = (0.0, period) if period else (min(map(np.min, known)), max(map(np.max, known)))
    step = max(high - low, 1e-9) / (_GRID_POINTS - 1)
    gap = _cumulative(first, low, step, period) - _cumulative(second, low, step, period)
    if period:
        gap -= np.median(gap, axis=1, keepdims=True)  # the best place to cut the circle
    return _estimate(np.abs(gap).sum(axis=1) * step)


def mismatch(first: Pool, second: Pool, count: int) -> Interval | None:
    """Return the share of time that would need another label for both to have the same mix of `count` labels."""
    shares = []
    for pool in (first, second):
        totals = _resampled(pool, np.nan_to_num(pool.values).astype(np.int64), count, np.ones_like(pool.values))
        shares.append(_ratio(totals, totals.sum(axis=1, keepdims=True)))
    return _estimate(np.abs(shares[0] - shares[1]).sum(axis=1) / 2)


def _cumulative(pool: Pool, low: float, step: float, period: float | None) -> Floats:
    """Return each draw's distribution function. A sample is shared between two grid points, which keeps its mean."""
    place = (np.nan_to_num(pool.values % period if period else pool.values, nan=low) - low) / step
    left = np.clip(place.astype(np.int64), 0, _GRID_POINTS - 2)
    mass = _resampled(pool, left, _GRID_POINTS, 1 - (place - left)) + _resampled(
        pool, left + 1, _GRID_POINTS, place - left
    )
    total = np.cumsum(mass, axis=1)
    return _ratio(total[:, :-1], total[:, -1:])


def _resampled(pool: Pool, bins: Ints, count: int, weights: np.ndarray) -> Floats:
    """Return the weight in each bin, by draw. Draw 0 is the sample itself."""
    runs, blocks = len(pool.values), int(pool.block.max()) + 1
    cells, known = np.arange(runs)[:, None] * blocks + pool.block, np.isfinite(pool.values)
    # A dense product would wake BLAS's threads, which on a busy machine take ten times as long as the work.
    sums = csr_array((weights[known], (bins[known], cells[known])), (count, runs * blocks), dtype=np.float64)
    return np.asarray(sums @ _cell_draws(runs, blocks)).T


@cache
def _cell_draws(runs: int, blocks: int) -> Floats:
    # Pools with the same blocks get the same draws, so a run is always compared with the person at the same times.
    by_run, by_block = (
        np.vstack([np.ones(size), np.random.default_rng([salt, size]).multinomial(size, [1 / size] * size, _DRAWS)])
        for salt, size in enumerate((runs, blocks))
    )
    return np.ascontiguousarray((by_run[:, :, None] * by_block[:, None, :]).reshape(_DRAWS + 1, -1).T)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def _estimate(draws: Floats) -> Interval | None:
    if not np.isfinite(draws[0]):
        return None
    low, high = np.quantile(draws[np.isfinite(draws)], [0.025, 0.975])
    # A distance cannot go below zero, so its draws lean upward and may all lie above it.
    return Interval(float(draws[0]), float(min(low, draws[0])), float(max(high, draws[0])))


def share(hits: int, count: int) -> Interval:
    """Return a proportion with Wilson's interval."""
    z_squared = 1.959964**2
    centre = (hits + z_squared / 2) / (count + z_squared)
    half = np.sqrt(z_squared * (hits * (count - hits) / count + z_squared / 4)) / (count + z_squared)
    return Interval(hits / count, float(max(centre - half, 0.0)), float(min(centre + half, 1.0)))
