"""A simulated boat that keeps a known station on a weaving ship, written out directly with no controller."""

import numpy as np
import pandas as pd
from pyproj import Geod

from wakeline.traces.schema import conform

_EARTH = Geod(ellps="WGS84")
START = pd.Timestamp("2026-05-01T08:00:00Z")


def escort(
    seed: int = 0,
    *,
    range_m: float = 150.0,
    bearing_deg: float = 90.0,
    duration_s: int = 1200,
    every_s: int = 10,
    origin: tuple[float, float] = (55.0, 11.0),
    bystanders: int = 1,
) -> pd.DataFrame:
    """Return the recording `escort_<seed>`, in which `boat` lies at this range and relative bearing from `ship`."""
    random = np.random.default_rng(seed)
    time_s = np.arange(duration_s + 1)
    course_deg = random.uniform(0, 360) + 35 * np.sin(time_s / random.uniform(170, 260) + random.uniform(0, 6))
    moved_m = np.cumsum(6.0 * np.exp(1j * np.radians(course_deg)))  # north is real, east imaginary
    wander_m = 8 * np.exp(1j * time_s / 90)
    places_m = {
        "ship": moved_m,
        "boat": moved_m + range_m * np.exp(1j * np.radians(course_deg + bearing_deg)) + wander_m,
    }
    for number in range(bystanders):
        places_m[f"bystander_{number}"] = 9000 * np.exp(1j * random.uniform(0, 7)) * (1 + time_s / 4000)
    tables = []
    for entity, place_m in places_m.items():
        kept_m = place_m[::every_s]
        ones = np.ones(len(kept_m))
        lon, lat, _ = _EARTH.fwd(origin[1] * ones, origin[0] * ones, np.angle(kept_m, deg=True), np.abs(kept_m))
        time = START + pd.to_timedelta(time_s[::every_s], unit="s")
        tables.append(pd.DataFrame({"entity": entity, "time": time, "lat": lat, "lon": lon}))
    return conform(pd.concat(tables).assign(recording=f"escort_{seed}"))


def station_keeper(range_m: float = 150.0, bearing_deg: float = 90.0) -> dict[str, object]:
    """Return a controller file's content, as a person would write it."""
    return {
        "format_version": 2,
        "limits": {"kind": "sea", "max_speed_mps": 12, "acceleration_mps2": 0.5, "turn_rate_dps": 8},
        "roles": {"leader": {"kind": "sea", "entities": ["ship"]}},
        "steps": [{"maintain_station": {"target": "leader", "range_m": range_m, "bearing_deg": bearing_deg}}],
    }
