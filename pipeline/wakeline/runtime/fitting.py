"""What the actions share in judging whether an entity is already carrying them out. Misfits are in standard deviations.

Places and velocities are complex numbers, east + i·north.
"""

from typing import Any

import numpy as np

from wakeline.compiled import Floats, Ints, Numbers
from wakeline.geometry.angles import east_north
from wakeline.geometry.relative import level_speed_mps

WORST_FIT = 3.0  # an entity this far from a step is not doing it
AS_GOOD = 1.0  # two fits that differ by less are not told apart
_BY_HEADING_ALONE = 1.5  # anybody may happen to head the right way, so that only just beats a first step that is off
_HEADING_DEG = 10.0  # how well an entity points at where it is going
_ALONG_LEG_DEG = 30.0  # how well it keeps to the direction of a leg, corners included


def velocity_of(motion: Floats, rows: Ints | int) -> Any:
    east_mps, north_mps = east_north(level_speed_mps(motion[3, rows], motion[5, rows]), motion[4, rows])
    return east_mps + 1j * north_mps


def heading_misfit(velocity_mps: Numbers, wanted: Numbers) -> Any:
    """Return the misfit of moving so, to a step of which only the direction is known."""
    return _BY_HEADING_ALONE + _between_deg(velocity_mps, wanted) / _HEADING_DEG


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
