"""What happens in each hour of the day, in UTC. An hour that was not recorded gets the mean."""

import numpy as np
from numpy.typing import ArrayLike

from wakeline.compiled import Floats

HOUR_S, HOURS = 3600.0, 24


def hours_covered(from_s: ArrayLike, to_s: ArrayLike) -> Floats:
    """Return how many hours these spans spend in each hour of the day."""

    def until(time_s: ArrayLike) -> Floats:
        days, hours = np.divmod(np.reshape(time_s, (-1, 1)) / HOUR_S, HOURS)
        return np.asarray(days + np.clip(hours - np.arange(HOURS), 0, 1))

    return np.asarray((until(to_s) - until(from_s)).sum(axis=0))


def counted_by_hour(time_s: ArrayLike) -> Floats:
    return np.bincount((np.asarray(time_s) // HOUR_S % HOURS).astype(np.int64), minlength=HOURS).astype(np.float64)


def per_hour(amounts: Floats, covered_h: Floats) -> list[float]:
    """Return the amount for each hour recorded, with the mean standing in for any part of an hour that never was."""
    missing_h = np.maximum(1 - covered_h, 0)
    rates = (amounts + missing_h * amounts.sum() / covered_h.sum()) / (covered_h + missing_h)
    return [float(f"{rate:.3g}") for rate in rates.round(3)]
