"""Simulated routines whose places, shares and times are known: a ferry line, circuits and carrier approaches.

They are written out directly, with no controller. Places are east + i north, in metres from `ORIGIN`.
"""

import numpy as np
import pandas as pd
from pyproj import Geod
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from wakeline.traces.schema import conform

ORIGIN = (55.0, 11.0)
START = pd.Timestamp("2026-05-01T00:00:00Z")
PIERS = {"west": -3000 + 0j, "middle": 0j, "east": 3000 + 1000j}
FIELD_M = 200.0
GLIDE_DEG = 3.5
_EARTH = Geod(ellps="WGS84")


def metres(traces: pd.DataFrame, origin: tuple[float, float] = ORIGIN) -> np.ndarray:
    ones = np.ones(len(traces))
    bearing_deg, _, range_m = _EARTH.inv(origin[1] * ones, origin[0] * ones, traces.lon, traces.lat)
    return range_m * np.exp(1j * np.radians(90 - bearing_deg))


def lat_lon(place_m, origin: tuple[float, float] = ORIGIN):
    ones = np.ones(np.shape(place_m))
    lon, lat, _ = _EARTH.fwd(origin[1] * ones, origin[0] * ones, 90 - np.angle(place_m, deg=True), np.abs(place_m))
    return lat, lon


def _table(recording, entity, kind, time_s, place_m, origin=ORIGIN, **columns) -> pd.DataFrame:
    lat, lon = lat_lon(place_m, origin)
    labels = {"recording": recording, "entity": entity, "kind": kind}
    return pd.DataFrame(labels | {"time": START + pd.to_timedelta(time_s, "s"), "lat": lat, "lon": lon} | columns)


def _passage(marks_m, speeds_mps, heights_m=None, rounding_s=8.0):
    """Return places and heights, a second apart, through marks that are passed at these speeds."""
    marks_m, speeds_mps = np.array(marks_m, complex), np.array(speeds_mps, float)
    legs_m = np.abs(np.diff(marks_m))
    marks_s = np.append(0, np.cumsum(2 * legs_m / (speeds_mps[1:] + speeds_mps[:-1])))
    speed_mps = np.interp(np.arange(marks_s[-1]), marks_s, speeds_mps)
    along_m, marked_m = np.cumsum(speed_mps) * legs_m.sum() / speed_mps.sum(), np.append(0, np.cumsum(legs_m))
    margin = int(4 * rounding_s)
    padded_m = np.pad(np.interp(along_m, marked_m, marks_m), margin, "reflect", reflect_type="odd")
    place_m = gaussian_filter1d(padded_m, rounding_s)[margin:-margin]
    return place_m, PchipInterpolator(marked_m, np.zeros(len(marks_m)) if heights_m is None else heights_m)(along_m)


def ferry_line(
    rounds: int = 12,
    seed: int = 0,
    *,
    every_s: int = 30,
    northern_share: float = 0.25,
    timetable: bool = False,
    origin: tuple[float, float] = ORIGIN,
) -> pd.DataFrame:
    """Return `ferry` sailing west, middle, east, middle, west at 7 m/s.

    She waits 2 minutes at the middle pier and 5 at the east one. At the west one she waits 10 minutes or, with the
    timetable, until 10 past the hour. On a share of her ways out she goes 900 m north of the straight line.
    """
    random, parts = np.random.default_rng(seed), []
    for number in range(rounds):
        so_far_s = sum(map(len, parts))
        parts.append(np.full((600 - so_far_s) % 3600 if timetable else 600, PIERS["west"]))
        northern = int((number + 1) * northern_share) > int(number * northern_share)
        legs = [("west", "middle", 120), ("middle", "east", 300), ("east", "middle", 120), ("middle", "west", 0)]
        for start, end, wait_s in legs:
            a, b = PIERS[start], PIERS[end]
            aside_m = (900 if northern and start == "west" else random.normal(-60, 25)) * 1j * (b - a) / abs(b - a)
            marks_m = [
                a,
                a + 0.08 * (b - a),
                a + (b - a) / 3 + aside_m,
                b - (b - a) / 3 + aside_m,
                b - 0.08 * (b - a),
                b,
            ]
            speed_mps = 7 * random.normal(1, 0.07)
            parts += [_passage(marks_m, [0, *[speed_mps] * 4, 0], rounding_s=15)[0], np.full(wait_s, b)]
    place_m = np.concatenate([*parts, np.full(600, PIERS["west"])])[::every_s]
    place_m = place_m + random.normal(0, 1.5, (len(place_m), 2)) @ [1, 1j]
    return conform(_table("line", "ferry", "sea", every_s * np.arange(len(place_m)), place_m, origin))


def circuits(flights: int = 6, seed: int = 0, *, laps: int = 3, pressure_m: float = 0.0) -> pd.DataFrame:
    """Return flights that taxi out, fly left-hand circuits 1,400 m north of a runway that points east, and taxi in.

    Each touches and goes until its last lap. `pressure_m` is the standard deviation of each day's error of height.
    """
    random, tables, stand_m = np.random.default_rng(seed), [], -200 + 150j
    for number in range(flights):
        marks = [(stand_m, 0, 0), (-300 + 100j, 6, 0), (-600 + 80j, 6, 0), (-600, 3, 0), (-300, 24, 0)]
        for _ in range(laps):
            wide, pace = 1j * random.normal(1400, 40), random.normal(1, 0.03)
            lap = [(50, 30, 0), (1800, 38, 170), (1800 + wide, 42, 280), (1000 + wide, 46, 300), (-900 + wide, 44, 300)]
            lap += [(-2400 + wide, 38, 220), (-2400, 35, 110), (-1200, 32, 45), (-400, 27, 0)]
            marks += [(place_m, pace * speed_mps, height_m) for place_m, speed_mps, height_m in lap]
        marks += [(0, 6, 0), (50 + 100j, 5, 0), (-150 + 150j, 5, 0), (stand_m, 0, 0)]
        place_m, height_m = (np.pad(each, 60, "edge") for each in _passage(*zip(*marks, strict=True), rounding_s=6))
        alt_m = FIELD_M + height_m + random.normal(0, pressure_m)
        tables.append(_table(f"day_{number}", "plane", "air", np.arange(len(place_m)), place_m, alt_m=alt_m))
    return conform(pd.concat(tables))


def approaches(count: int = 6, seed: int = 0, *, ship_mps: float = 10.0) -> pd.DataFrame:
    """Return passes in which `jet` turns left on to the stern of `ship`, who heads another way each time.

    The jet crosses 120 m astern of her at a height of 22 m, on her centre line, and its track ends 20 m astern.
    """
    random, tables = np.random.default_rng(seed), []
    for number in range(count):
        heading_deg, wide_m = random.uniform(0, 360), random.normal(1800, 60)
        marks_m = [-wide_m + 500j, -wide_m - 2500j, random.normal(0, 15) - 2500j, -1000j, -20j]  # starboard + i ahead
        heights_m = 22 + np.tan(np.radians(GLIDE_DEG)) * np.array([3200, 3200, 2380, 880, -100]) + random.normal(0, 1)
        near_m, height_m = _passage(marks_m, [65] * 5, heights_m, rounding_s=7)
        time_s, turn = np.arange(len(near_m) + 30), np.exp(-1j * np.radians(heading_deg))
        ship_m = random.normal(0, 3000) + 1j * ship_mps * time_s * turn
        ship = {"alt_m": 0.0, "heading_deg": heading_deg, "length_m": 330.0}
        tables.append(_table(f"pass_{number}", "ship", "sea", time_s, ship_m, **ship))
        jet_m = ship_m[: len(near_m)] + near_m * turn
        tables.append(_table(f"pass_{number}", "jet", "air", time_s[: len(near_m)], jet_m, alt_m=height_m))
    return conform(pd.concat(tables).sort_values(["recording", "entity", "time"]))
