"""How one entity stands to another, for samples that broadcast against each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wakeline.compiled import Floats, Numbers
from wakeline.geometry.angles import bearing_deg, right_ahead, wrap_180
from wakeline.geometry.earth import offset_m
from wakeline.geometry.relative import Vector, angle_between_deg, dot, norm, plus, velocity_mps
from wakeline.motion.samples import Samples


@dataclass(frozen=True)
class Pair:
    """Vectors are east, north and up at our own place."""

    own: Samples
    other: Samples
    east_m: Floats  # from us to the other
    north_m: Floats
    up_m: Floats
    bow_deg: Floats  # the other's, from her own north

    @property
    def sight_m(self) -> Vector:
        return self.east_m, self.north_m, self.up_m

    @cached_property
    def range_m(self) -> Floats:
        return np.asarray(norm(self.sight_m))

    @property
    def bearing_deg(self) -> Floats:
        """The other's compass direction from us."""
        return np.asarray(bearing_deg(self.east_m, self.north_m))

    @property
    def right_m(self) -> Floats:
        """How far we are to starboard of the other."""
        return np.asarray(self._station_m[0])

    @property
    def ahead_m(self) -> Floats:
        """How far we are ahead of the other."""
        return np.asarray(self._station_m[1])

    @cached_property
    def other_velocity_mps(self) -> Vector:
        return velocity_mps(self.other.speed_mps, self.other.course_deg - self._convergence_deg, self.other.climb_mps)

    @property
    def off_nose_deg(self) -> Floats:
        """The angle from our velocity to the other, 0 to 180."""
        return np.asarray(angle_between_deg(self.own.velocity_mps, self.sight_m))

    @property
    def aspect_deg(self) -> Floats:
        """The angle from the other's velocity to us: 0 when she points at us."""
        return np.asarray(180.0 - angle_between_deg(self.other_velocity_mps, self.sight_m))

    @property
    def closure_mps(self) -> Floats:
        closing_mps = plus(self.own.velocity_mps, self.other_velocity_mps, -1.0)
        return np.asarray(dot(closing_mps, self.sight_m) / np.maximum(self.range_m, 1e-9))

    @cached_property
    def _convergence_deg(self) -> Floats:
        return convergence_deg(self.own.lat, self.own.lon, self.other.lon)

    @cached_property
    def _station_m(self) -> tuple[Floats, Floats]:
        return right_ahead(-self.east_m, -self.north_m, self.bow_deg - self._convergence_deg)


def convergence_deg(lat: Numbers, lon: Numbers, other_lon: Numbers) -> Floats:
    """Return how much more a direction reads from north at another longitude than from north here."""
    return np.asarray(wrap_180(other_lon - lon) * np.sin(np.radians(lat)))


def pair(own: Samples, other: Samples, bow_deg: Floats | None = None) -> Pair:
    """Stations are measured from `bow_deg`, by default the other's course. Give it if she may be stopped."""
    east_m, north_m = offset_m(own.lat, own.lon, other.lat, other.lon)
    return Pair(own, other, east_m, north_m, other.alt_m - own.alt_m, other.course_deg if bow_deg is None else bow_deg)
