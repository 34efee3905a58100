"""A track measured for what a manoeuvre's settings are made of: turn, climb, speed, and where the target lay."""

from dataclasses import dataclass

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.earth import offset_m
from wakeline.motion.samples import Samples
from wakeline.motion.under_way import UNDER_WAY_MPS


@dataclass(frozen=True)
class Course:
    time_s: Floats
    course_deg: Floats  # unwrapped
    alt_m: Floats
    speed_mps: Floats
    range_m: Floats  # level; these three are NaN with no target
    off_deg: Floats  # the target from our course, to the right
    aspect_deg: Floats  # we from the target's bow
    doubt: Floats  # the variance that noise gives the course, times the seconds over which it lasts

    @classmethod
    def of(cls, time_s: Floats, own: Samples, target: Samples | None = None, doubt: Floats | float = 0.0) -> "Course":
        known, other = own.valid, target or own
        steered = known & ((own.speed_mps > UNDER_WAY_MPS) | (own.speed_mps == np.nanmax(own.speed_mps)))
        course_deg = np.interp(time_s, time_s[steered], np.unwrap(own.course_deg[steered], period=360))
        east_m, north_m = np.array(offset_m(own.lat, own.lon, other.lat, other.lon)) * (1.0 if target else np.nan)
        sight_deg = bearing_deg(east_m, north_m)
        about = (
            np.hypot(east_m, north_m),
            wrap_180(sight_deg - course_deg),
            wrap_180(sight_deg + 180 - other.course_deg),
        )
        return cls(
            *(each[known] for each in (time_s, course_deg, own.alt_m, own.speed_mps, *about, doubt + 0 * time_s))
        )

    def at(self, values: Floats, time_s: float) -> float:
        return float(np.interp(time_s, self.time_s, values))

    def rate(self, values: Floats, start_s: float, end_s: float) -> float:
        return (self.at(values, end_s) - self.at(values, start_s)) / max(end_s - start_s, 1e-6)

    def during(self, start_s: float, end_s: float) -> slice:
        """Return the samples of this time, and at least one."""
        first, end = np.searchsorted(self.time_s, [start_s, end_s + 1e-6]).tolist()
        first = min(first, len(self.time_s) - 1)
        return slice(first, max(end, first + 1))

    def held_deg(self, angles_deg: Floats, start_s: float, end_s: float) -> float:
        """Return the mean of an angle over the last third of this time; NaN if it is unknown."""
        late = np.exp(1j * np.radians(angles_deg[self.during((start_s + 2 * end_s) / 3, end_s)]))
        return float(np.degrees(np.angle(np.nansum(late)))) if np.isfinite(late).any() else np.nan

    def traits(self, start_s: float, end_s: float) -> dict[str, float]:
        """Return the figures by which one showing of a manoeuvre is like another."""
        during = self.during(start_s, end_s)
        return {
            "seconds": end_s - start_s,
            "turn_dps": float(np.abs(np.diff(self.course_deg[during])).sum() / max(end_s - start_s, 1e-6)),
            "speed_mps": float(self.speed_mps[during].mean()),
            "range_m": self.at(self.range_m, start_s),
        }


# For each trait: what is too little to matter.
TRAITS = {"seconds": 1.0, "turn_dps": 0.3, "speed_mps": 0.5, "range_m": 50.0}
