"""Motion at some moments, as arrays of one shape."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.geometry.relative import Vector, level_speed_mps, velocity_mps
from wakeline.motion.under_way import UNDER_WAY_MPS


@dataclass(frozen=True)
class Samples:
    """Where `valid` is false the rest is NaN."""

    valid: Bools
    lat: Floats
    lon: Floats
    alt_m: Floats  # 0 where the entity reports no height
    speed_mps: Floats  # including the climb
    course_deg: Floats
    climb_mps: Floats

    @property
    def level_speed_mps(self) -> Floats:
        return np.asarray(level_speed_mps(self.speed_mps, self.climb_mps))

    @property
    def velocity_mps(self) -> Vector:
        """East, north and up."""
        return velocity_mps(self.speed_mps, self.course_deg, self.climb_mps)

    @property
    def under_way(self) -> Bools:
        return self.level_speed_mps > UNDER_WAY_MPS


@dataclass(frozen=True)
class Estimate(Samples):
    """Samples of a smoothed track, with its acceleration. The two rates stay finite in a vertical climb."""

    turn_rate_dps: Floats  # how fast the velocity swings to the right; 0 when not under way
    pitch_rate_dps: Floats  # and upwards
    acceleration_mps2: Floats  # along the path


class Uncertainty(NamedTuple):
    """Standard deviations of an estimate. The first three are along any one level axis."""

    position_m: Floats
    velocity_mps: Floats
    acceleration_mps2: Floats
    height_m: Floats
    climb_mps: Floats
