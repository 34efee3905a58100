"""The curve through a lane's points: a cubic Hermite spline in time. The learner fits the same curve that is driven."""

import numpy as np

from wakeline.compiled import Floats, Numbers, formula


def slopes(time_s: Floats, values: Floats) -> Floats:
    """Return the rate of each column at each knot: that of the parabola through the knot and its neighbours."""
    return np.asarray(np.gradient(values, time_s, axis=0))


def level_slopes(time_s: Floats, values: Floats) -> Floats:
    """Return Fritsch and Carlson's rates, with which a descent ends on the runway and never dips under it."""
    rates = np.diff(values) / np.diff(time_s)
    before, after = np.append(rates[0], rates), np.append(rates, rates[-1])
    most = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    return np.asarray(np.clip(slopes(time_s, values), -most, most))


@formula
def hermite(
    start: Numbers, start_rate: Numbers, end: Numbers, end_rate: Numbers, length_s: Numbers, share: Numbers
) -> tuple[Numbers, Numbers]:
    """Return the value and its rate at a share of the way from one knot to the next."""
    mean_rate = (end - start) / length_s
    square = 3 * mean_rate - 2 * start_rate - end_rate
    cube = start_rate + end_rate - 2 * mean_rate
    value = start + length_s * share * (start_rate + share * (square + share * cube))
    return value, start_rate + share * (2 * square + 3 * share * cube)
