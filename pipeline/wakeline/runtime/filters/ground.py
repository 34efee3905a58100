"""The floor: how steeply, and how far, an aircraft may still descend."""

import numpy as np

from wakeline.compiled import Floats, Ints, formula, lean_kernel
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.records import Table

_ROLL_OUT_S = 2.5
_USABLE_SHARE = 0.6  # of the load to spare; an aircraft that is slow or high has less than its limit
_MOST_G = 6.0
_RECOVERY_DEG = 15.0
_LEVELLING_S = 4.0  # an ordered descent eases off so as to use up the height to spare in no less than this


@formula
def lowest_path_deg(spare_m: float, speed_mps: float, load_g: float) -> float:
    """Return the least climb from which rolling level and pulling out loses no more than the height to spare."""
    lag_m = max(speed_mps, 1.0) * _ROLL_OUT_S
    if spare_m <= 0.0:
        return float(min(np.degrees(-spare_m / lag_m), _RECOVERY_DEG))
    radius_m = speed_mps**2 / (_USABLE_SHARE * max(min(load_g, _MOST_G) - 1.0, 0.3) * GRAVITY_MPS2)
    if spare_m >= lag_m + radius_m:
        return -90.0
    # The loss is lag·sin(dive) + radius·(1 − cos(dive)), solved for the dive.
    dive = np.arctan2(radius_m, lag_m) + np.arcsin((spare_m - radius_m) / np.hypot(lag_m, radius_m))
    return float(-np.degrees(dive))


@formula
def least_climb_mps(spare_m: float) -> float:
    """Return the fastest descent to order with this much height above the floor."""
    return min(-spare_m / _LEVELLING_S, 0.0)


@lean_kernel
def keep_above_floor(helms: Table, own: Ints, motion: Floats, arena: Ints, ground_m: Floats, command: Floats) -> None:
    """Raise each ordered height, and flatten each ordered descent, that would lead under an aircraft's floor."""
    for place in range(len(helms)):
        helm, row = helms[place], own[place]
        if not helm.airborne or np.isnan(helm.floor_m):
            continue
        lowest_m = ground_m[arena[row]] + helm.floor_m
        if command[2, place] < lowest_m or (np.isnan(command[2, place]) and motion[2, row] < lowest_m):
            command[2, place], command[4, place] = lowest_m, np.nan
        elif np.isnan(command[2, place]) and command[4, place] < 0.0:
            command[4, place] = max(command[4, place], least_climb_mps(motion[2, row] - lowest_m))
