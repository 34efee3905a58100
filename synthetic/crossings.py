"""Simulated tracks that are written out directly from their corners, with no controller."""

import numpy as np
import pandas as pd
from pyproj import Geod

from synthetic.escort import START

ORIGIN = (55.0, 11.0)
DOG_LEG_M = np.array([(0, 0), (0, 2500), (2500, 2500), (2500, 5000)])  # east and north


def lat_lon(east_m, north_m):
    east_m, north_m = np.broadcast_arrays(np.asarray(east_m, float), np.asarray(north_m, float))
    origin = [np.full(east_m.shape, degrees) for degrees in ORIGIN[::-1]]
    lon, lat, _ = Geod(ellps="WGS84").fwd(*origin, np.degrees(np.arctan2(east_m, north_m)), np.hypot(east_m, north_m))
    return lat, lon


def track(entity, time_s, east_m, north_m, **columns) -> pd.DataFrame:
    lat, lon = lat_lon(east_m, north_m)
    return pd.DataFrame(
        {"entity": entity, "time": START + pd.to_timedelta(time_s, unit="s"), "lat": lat, "lon": lon, **columns}
    )


def crossing(day: int, corners_m: np.ndarray = DOG_LEG_M, speed_mps: float = 6.0) -> pd.DataFrame:
    """Return the recording `day_<day>`, in which `ferry` sails round the corners, some tens of metres to one side."""
    along_m = np.append(0, np.cumsum(np.hypot(*np.diff(corners_m, axis=0).T)))
    time_s = np.arange(0, along_m[-1] / speed_mps, 10.0)
    aside_m = np.random.default_rng(day).normal(0, 20, 2)
    east_m, north_m = (np.interp(speed_mps * time_s, along_m, axis) for axis in corners_m.T)
    return track("ferry", time_s + 86400 * day, east_m + aside_m[0], north_m + aside_m[1], recording=f"day_{day}")


def route_keeper(corners_m: np.ndarray = DOG_LEG_M, speed_mps: float = 6.0) -> dict[str, object]:
    """Return the content of a controller file that sails round the corners."""
    *via, end = ({"lat": lat, "lon": lon} for lat, lon in zip(*lat_lon(*corners_m[1:].T), strict=True))
    return {
        "format_version": 1,
        "kind": "network",
        "limits": {"kind": "sea", "max_speed_mps": 12, "acceleration_mps2": 0.5, "turn_rate_dps": 8},
        "steps": [{"move_to": end | {"via": via, "speed_mps": speed_mps, "stop": False}}],
    }
