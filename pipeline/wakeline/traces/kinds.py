"""Whether an entity flies, judged by its motion, for sources that do not say what they recorded."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wakeline.compiled import Floats, Ints
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, SEA

FASTEST_SHIP_MPS = 40.0  # 78 kn
SLOWEST_AIRCRAFT_MPS = 30.0  # 58 kn: light aircraft cruise above it, and only racing boats reach it
_ABOVE_THE_SEA_M = 100.0  # more than a receiver's error, or the geoid's height above the ellipsoid
_LAKE_BOAT_MPS = 8.0  # the hull speed of a large yacht
HIGHEST_LAKE_M = 4_000.0  # that ships sail: Titicaca lies at 3,812 m
_LEVEL_M = 30.0  # the interquartile range of a receiver's heights on the water
_LEG_S = 5.0  # long enough that position noise is no speed
_PROBES = 200  # rows of each track
_SUSTAINED = 0.9  # the quantile of speeds and of climbs, which a few bad fixes do not move


class Reason(NamedTuple):
    kind: int
    text: str


FAST = Reason(AIR, f"faster than {FASTEST_SHIP_MPS:.0f} m/s")
CLIMBS = Reason(AIR, f"climbing by over {_ABOVE_THE_SEA_M:.0f} m")
ON_A_LAKE = Reason(SEA, "slow and level, as on a lake")
HIGH = Reason(AIR, f"moving at over {_ABOVE_THE_SEA_M:.0f} m above sea level")
LOW = Reason(SEA, "slow and near sea level")
IN_DOUBT = Reason(SEA, f"moving at {SLOWEST_AIRCRAFT_MPS:.0f} to {FASTEST_SHIP_MPS:.0f} m/s, with no heights")
SLOW = Reason(SEA, "slow, with no heights")
REASONS = (FAST, CLIMBS, ON_A_LAKE, HIGH, LOW, IN_DOUBT, SLOW)  # the first that applies decides


def judged_by_motion(time_s: Floats, lat: Floats, lon: Floats, alt_m: Floats, offsets: Ints) -> pd.DataFrame:
    """Return each track's `kind`, its `reason` as a place in `REASONS`, its sustained speed and its median height.

    Track `k` has the rows `offsets[k]:offsets[k + 1]`, in order of time.
    """
    counts = np.minimum(np.diff(offsets), _PROBES)
    track = np.repeat(np.arange(len(counts)), counts)
    probe = np.arange(len(track)) - (np.cumsum(counts) - counts)[track]
    rows = offsets[track] + probe * np.diff(offsets)[track] // counts[track]
    ends = leg_ends(time_s, rows, offsets[track + 1] - 1, _LEG_S)
    leg_s = time_s[ends] - time_s[rows]
    whole = (leg_s >= _LEG_S) | ((probe == 0) & (leg_s > 0))
    leg_m = distance_m(lat[rows], lon[rows], lat[ends], lon[ends])
    speeds = pd.Series(leg_m / np.where(whole, leg_s, np.nan)).groupby(track)
    # A receiver's first heights may be far off. Too high is no climb, and too low is cut off at sea level.
    height_m = pd.Series(np.maximum(alt_m[rows], 0))
    heights = height_m.groupby(track)
    climbed_m = (height_m - heights.cummin()).groupby(track).quantile(_SUSTAINED, interpolation="lower")
    speed_mps, median_m = speeds.quantile(_SUSTAINED, interpolation="lower"), heights.median()
    high, level = median_m > _ABOVE_THE_SEA_M, heights.quantile(0.75) - heights.quantile(0.25) < _LEVEL_M
    applies = {
        FAST: speed_mps > FASTEST_SHIP_MPS,
        CLIMBS: climbed_m > _ABOVE_THE_SEA_M,
        ON_A_LAKE: high & (median_m < HIGHEST_LAKE_M) & level & ~(speed_mps > _LAKE_BOAT_MPS),
        HIGH: high,
        LOW: median_m.notna(),
        IN_DOUBT: speed_mps > SLOWEST_AIRCRAFT_MPS,
    }
    reason = np.select(list(applies.values()), list(map(REASONS.index, applies)), REASONS.index(SLOW))
    kind = np.array([each.kind for each in REASONS], dtype=np.int64)[reason]
    return pd.DataFrame({"kind": kind, "reason": reason, "speed_mps": speed_mps, "height_m": median_m})


def leg_ends(time_s: Floats, rows: Ints, last_rows: Ints, leg_s: float) -> Ints:
    """Return for each row the first that is `leg_s` later, or else its track's last, by bisection."""
    low, high, until_s = rows, last_rows, time_s[rows] + leg_s
    while (low < high).any():
        middle = (low + high) // 2
        early = (time_s[middle] < until_s) & (low < high)
        low, high = np.where(early, middle + 1, low), np.where(early, high, middle)
    return high
