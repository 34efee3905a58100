"""The lane ahead of a ship, as the action that steers her shows it to the avoidance."""

import numpy as np

from wakeline.compiled import inner_kernel
from wakeline.geometry.nearby import length
from wakeline.runtime.records import Record

POINTS = 24
_LEAST_SPACING_M = 40.0  # nearer points would show the scatter of positions, not the direction of the lane
FAIRWAY = np.dtype(
    [
        # Her own track, which begins abeam or astern of her, in metres from the place at `lat` and `lon`.
        *((name, np.float64, (POINTS,)) for name in ("east_m", "north_m", "along_m")),
        *((name, np.float64) for name in ("lat", "lon", "half_width_m")),
        ("place_m", np.float64),  # how far the track lies to starboard of the middle of the lane
        ("kept_m", np.float64),  # how far to starboard of the track she is to keep
        ("speed_mps", np.float64),  # along a lane that was sailed. On any other, her action's wish gives it
        ("count", np.int32),  # of the points: under 2 where she follows no lane
        ("stops", np.bool_),  # at the last point
        ("guessed", np.bool_),  # the width was not given
        ("sailed", np.bool_),  # real ships went this way, so it is water whatever a coast file says
        ("moored", np.bool_),  # she lies at a berth, and moves for nobody
    ],
    align=True,
)


@inner_kernel
def add_point(fairway: Record, east_m: float, north_m: float) -> bool:
    """Extend the track, and return whether there is room for more."""
    count, along_m = fairway.count, 0.0
    if count > 0:
        leg_m = length(east_m - fairway.east_m[count - 1], north_m - fairway.north_m[count - 1])
        if leg_m < _LEAST_SPACING_M:
            return True
        along_m = fairway.along_m[count - 1] + leg_m
    fairway.east_m[count], fairway.north_m[count], fairway.along_m[count] = east_m, north_m, along_m
    fairway.count = count + 1
    return bool(count + 1 < POINTS)
