"""The columns of the traces table, and its clock."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wakeline.compiled import Bools, Floats
from wakeline.geometry.identity import IDENTITY
from wakeline.geometry.kinds import KINDS

TIME_DTYPE = "datetime64[us, UTC]"
CONTROLS = ("elevator", "aileron", "rudder", "throttle")
DTYPES = {
    "recording": "str",
    "entity": "str",
    "time": TIME_DTYPE,
    **dict.fromkeys(("lat", "lon", "alt_m", "speed_mps", "course_deg"), "float64"),
    **dict.fromkeys(("heading_deg", "pitch_deg", "roll_deg", *CONTROLS), "float64"),
    **dict.fromkeys(("kind", "name", "side"), "str"),
    **dict.fromkeys(("length_m", "width_m", *IDENTITY), "float64"),
}
FIRST_COLUMNS = [name for name in DTYPES if name not in IDENTITY]  # those that every release has written
KEY = ["recording", "entity", "time"]
BEYOND_MEASURE = 1e9  # some formats fill an empty cell with the largest float
RANGES = {
    "lat": (-90, 90),
    "lon": (-180, 180),
    **dict.fromkeys(("course_deg", "heading_deg"), (0, 360)),
    **dict.fromkeys(("speed_mps", "length_m", "width_m", *IDENTITY), (0, BEYOND_MEASURE)),
    **dict.fromkeys(("alt_m", "pitch_deg", "roll_deg"), (-BEYOND_MEASURE, BEYOND_MEASURE)),
    **dict.fromkeys(CONTROLS, (-1, 1)),
    "throttle": (0, 1),
}


def conform(table: pd.DataFrame) -> pd.DataFrame:
    """Return rows that are already clean as a traces table: every column, in order, typed and sorted."""
    return table.reindex(columns=list(DTYPES)).astype(DTYPES).sort_values(KEY, ignore_index=True)


def run_starts(labels: pd.Series) -> Bools:
    """Return which rows differ from the one before."""
    starts = np.ones(len(labels), dtype=bool)
    starts[1:] = labels.array[1:] != labels.array[:-1]
    return starts


def in_range(columns: pd.DataFrame | dict[str, Floats]) -> bool:
    """Return whether no number lies outside its column's range."""
    present = ((np.asarray(columns[name]), *ends) for name, ends in RANGES.items() if name in columns)
    return not any((values < low).any() or (values > high).any() for values, low, high in present)


def is_traces(table: pd.DataFrame) -> bool:
    """Return whether a table has the columns, types, ranges and order of traces, with no duplicate or empty key."""
    if list(table.columns) != list(DTYPES) or any(table[name].dtype != dtype for name, dtype in DTYPES.items()):
        return False
    if any(table[name].hasnans for name in (*KEY, "lat", "lon")) or not in_range(table):
        return False
    if not set(table["kind"].dropna().unique()) <= set(KINDS):
        return False
    starts = run_starts(table["recording"]) | run_starts(table["entity"])
    tracks = list(zip(table["recording"][starts].tolist(), table["entity"][starts].tolist(), strict=True))
    later = np.diff(table["time"].to_numpy(dtype="datetime64[us]")) > np.timedelta64(0)
    return bool((later | starts[1:]).all()) and tracks == sorted(tracks)


def to_epoch_s(times: pd.Series) -> Floats:
    """Return seconds since 1970, the clock of every array; NaN where there is no time."""
    moments = times.to_numpy(dtype="datetime64[us]")
    return np.asarray((moments - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


def to_times(epoch_s: ArrayLike) -> pd.DatetimeIndex:
    """Return UTC timestamps, to the microsecond."""
    return pd.DatetimeIndex(np.rint(np.asarray(epoch_s) * 1e6).astype("datetime64[us]"), tz="UTC")


def iso(epoch_s: float) -> str:
    """Return a time for a message, to the second."""
    return f"{np.datetime64(round(epoch_s), 's')}Z"
