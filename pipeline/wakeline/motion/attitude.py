"""An aircraft's attitude and its rates about its own axes, from reported attitudes.

The turns from each report to the next are summed about each axis. Unlike heading, pitch and roll those sums are
continuous through the vertical, so they pass through the same smoother as positions do.
"""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.geometry.attitude import Axes, rotation_between, unit
from wakeline.motion.kalman import intensity_for
from wakeline.motion.smoothing import Smoothing

LONGEST_GAP_S = 1.5  # an aircraft can roll over and back in more, so no attitude is known there
_LEAST_NOISE, _MOST_NOISE = np.radians([0.003, 2.0])  # from rounding to a hundredth of a degree, to a poor gyro
_MOST_Q = 1e4  # rad²/s⁵: a change of 100 rad/s² within a second is beyond any aircraft
_CHI_SQUARED_MEDIAN = 0.455
_POINTS = 6  # at which the axes are taken, for their mean over a window


class Rotation(NamedTuple):
    """Means over a window around each time. They are NaN where it takes in a gap or an end."""

    axes: Axes
    rates: Floats  # in roll, pitch and yaw, in radians per second
    accelerations: Floats


def rotation_at(reported_s: Floats, axes: Floats, times_s: Floats, baseline_s: float) -> Rotation:
    """`axes` holds forward, right and up at each of four reports or more, shaped (axis, east/north/up, report)."""
    from scipy.interpolate import CubicHermiteSpline, CubicSpline

    turns = rotation_between(_unit_axes(axes[..., :-1]), _unit_axes(axes[..., 1:]))
    turned = np.cumulative_sum(np.array(turns), axis=1, include_initial=True)
    starts = np.diff(reported_s, prepend=-np.inf) > LONGEST_GAP_S
    angles, rates = _smoothed(reported_s, turned, starts)
    curve = CubicHermiteSpline(reported_s, angles, rates, axis=1, extrapolate=False)

    ends_s = times_s + np.array([[-0.5], [0.5]]) * baseline_s
    early, late = np.searchsorted(reported_s, ends_s[0], "right") - 1, np.searchsorted(reported_s, ends_s[1])
    stretch = np.append(np.cumsum(starts), 0)  # 0 lies beyond either end
    known = np.where((stretch[early] == stretch[late]) & (stretch[early] > 0), 1.0, np.nan)
    within_s = times_s + ((np.arange(_POINTS)[:, None] + 0.5) / _POINTS - 0.5) * baseline_s
    mean_axes = CubicSpline(reported_s, axes, axis=-1)(within_s).mean(axis=-2)
    mean_rates, accelerations = (np.diff(curve(ends_s, order), axis=1)[:, 0] / baseline_s for order in (0, 1))
    return Rotation(_unit_axes(mean_axes * known), mean_rates * known, accelerations * known)


def _smoothed(reported_s: Floats, turned: Floats, starts: Bools) -> tuple[Floats, Floats]:
    """Return the angles and their rates at each report."""
    step_s = np.median(np.diff(reported_s))
    # A third difference cancels a steady acceleration, and has 20 times the variance of white noise.
    rough = np.median(np.diff(turned, 3) ** 2, axis=1).min() / (20.0 * _CHI_SQUARED_MEDIAN)
    noise = np.full(len(reported_s), np.clip(rough, _LEAST_NOISE**2, _MOST_NOISE**2))
    q = intensity_for(noise, step_s, 1.0 / step_s)
    smoothing = Smoothing(reported_s, np.ascontiguousarray(turned.T), starts, noise, q)
    smoothing.adapt(3, noise, np.full_like(noise, _MOST_NOISE**2), np.full_like(noise, _MOST_Q))
    smoothing.smooth()
    return smoothing.states[:, 0].T, smoothing.states[:, 1].T


def _unit_axes(parts: Floats) -> Axes:
    forward, right, up = (unit(tuple(axis)) for axis in parts)
    return forward, right, up
