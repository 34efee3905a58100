"""The flat chart that the browser draws on: metres east and north of an origin."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.earth import moved, offset_m
from wakeline.geometry.relative import level_speed_mps
from wakeline.motion.samples import Samples

_MOST_COAST_POINTS = 30_000


@dataclass(frozen=True)
class Plane:
    lat: float
    lon: float

    def flat(self, lat: Floats, lon: Floats) -> list[list[float]]:
        return list(np.transpose(offset_m(self.lat, self.lon, lat, lon)).round(1).tolist())

    def place(self, east_m: float, north_m: float) -> dict[str, float]:
        lat, lon = moved(self.lat, self.lon, east_m, north_m)
        return {"lat": round(float(lat), 6), "lon": round(float(lon), 6)}

    def track(self, time_s: Floats, motion: Samples, bow_deg: Floats) -> dict[str, list[Any]]:
        """Return the columns of the viewer's track. Its path has None where the motion is unknown."""
        points = np.transpose([*offset_m(self.lat, self.lon, motion.lat, motion.lon), motion.alt_m]).round(1)
        return {
            "time_s": time_s.tolist(),
            "path": [point if valid else None for point, valid in zip(points.tolist(), motion.valid, strict=True)],
            "speed_mps": np.nan_to_num(motion.speed_mps).round(2).tolist(),
            "bow_deg": [bow if bow == bow else None for bow in bow_deg.round(1).tolist()],
        }

    def packed(self, motion: Floats) -> str:
        """Return each entity's east, north, height, speed, course and level speed as 32-bit floats; NaN if absent."""
        lat, lon, alt_m, speed_mps, course_deg, climb_mps = motion
        place_m = *offset_m(self.lat, self.lon, lat, lon), alt_m
        columns = *place_m, speed_mps, course_deg, level_speed_mps(speed_mps, climb_mps)
        return base64.b64encode(np.transpose(columns).astype("<f4").tobytes()).decode()

    def coast(self, shapes: Any) -> list[Any]:
        from wakeline.simulation.coastlines import flat_outlines

        return flat_outlines(shapes, self.lat, self.lon, _MOST_COAST_POINTS)
