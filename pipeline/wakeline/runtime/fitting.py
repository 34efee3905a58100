"""What the actions share in judging whether an entity is already carrying them out. Misfits are in standard deviations.

Places and velocities are complex numbers, north + i·east, so that an angle is a compass bearing.
"""

from typing import Any

import numpy as np

from wakeline.compiled import Floats, Ints, Numbers
from wakeline.geometry.earth import offset_m
from wakeline.geometry.relative import level_speed_mps
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.records import Table

WORST_FIT = 3.0  # an entity this far from a step is not doing it
AS_GOOD = 1.0  # two fits that differ by less are not told apart
_BY_HEADING_ALONE = 1.5  # anybody may happen to head the right way, so that only just beats a first step that is off
_HEADING_DEG = 15.0  # how well an entity points at where it is going,
_PACE_SHARE = 0.3  # and how well it keeps to the speed of its step
_IDLING_SHARE = 0.2  # slower than this share of that speed it is not going anywhere, and its course may be noise
_ALONG_LEG_DEG = 30.0  # how well it keeps to the direction of a leg, corners included


def velocity_of(motion: Floats, rows: Ints | int) -> Any:
    return level_speed_mps(motion[3, rows], motion[5, rows]) * direction(motion[4, rows])


def direction(bearing_deg: Numbers) -> Any:
    return np.exp(1j * np.radians(bearing_deg))


def place_of(motion: Floats, rows: Ints | int, lat: Numbers, lon: Numbers) -> Any:
    """Return where these places lie from these entities."""
    east_m, north_m = offset_m(motion[0, rows], motion[1, rows], lat, lon)
    return north_m + 1j * east_m


def is_making_way(velocity_mps: Numbers, asked_mps: Numbers, helms: Table) -> Any:
    """Tell whether it moves fast enough to be carrying out a step that asks for this speed, which may be NaN."""
    usual_mps = np.where(np.isnan(asked_mps), helms["max_speed_mps"], asked_mps)
    return np.abs(velocity_mps) > np.maximum(_IDLING_SHARE * usual_mps * ~helms["airborne"], UNDER_WAY_MPS)


def heading_misfit(velocity_mps: Numbers, wanted: Numbers, asked_mps: Numbers, drift_mps: Numbers = 0.0) -> Any:
    """Return the misfit to a step of which only a direction is known, and perhaps a speed.

    The direction is that of the motion relative to `drift_mps`, as in intercepting a target.
    """
    pace = np.nan_to_num(np.abs(velocity_mps) / np.maximum(asked_mps, UNDER_WAY_MPS) - 1.0) / _PACE_SHARE
    return _BY_HEADING_ALONE + np.hypot(_between_deg(velocity_mps - drift_mps, wanted) / _HEADING_DEG, pace)


def leg_misfit(velocity_mps: Numbers, from_m: Numbers, to_m: Numbers, width_m: Numbers) -> Any:
    """Return the misfit of an entity at the origin to the leg between two places: NaN once it is past the end."""
    leg_m = to_m - from_m
    share = np.real(-from_m * np.conj(leg_m)) / np.maximum(np.abs(leg_m) ** 2, 1e-9)
    off_m = np.abs(from_m + np.maximum(share, 0.0) * leg_m)
    misfit = np.hypot(off_m / width_m, _between_deg(velocity_mps, leg_m) / _ALONG_LEG_DEG)
    return np.where((share < 1.0) & (leg_m != 0), misfit, np.nan)


def earliest_that_fits(misfit: Floats) -> int:
    """Return the first that fits about as well as the best. The very first stands unless another is clearly better."""
    misfit = np.append(np.fmin(misfit[0], WORST_FIT), np.nan_to_num(misfit[1:], nan=np.inf))
    return int((misfit <= misfit.min() + AS_GOOD).argmax())


def _between_deg(one: Numbers, other: Numbers) -> Any:
    return np.abs(np.angle(one * np.conj(other), deg=True))
