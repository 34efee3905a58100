"""The flights of an airfield: its circuits, arrivals and departures.

A flight has a low point before its highest point and another after it. An airfield is a cluster of such low points,
found by DBSCAN over all recordings. So it needs no runway, and no track that reaches the ground.
"""

import numpy as np
import pandas as pd
import scipy  # loads each subpackage when it is first used

from wakeline.compiled import Ints
from wakeline.geometry.earth import ecef_m
from wakeline.geometry.kinds import AIR
from wakeline.geometry.units import FOOT_M, KNOT_MPS
from wakeline.recognition.matches import Match
from wakeline.traces.recording import Recording
from wakeline.traces.schema import to_times

ARRIVAL, DEPARTURE, CIRCUIT = "arrival", "departure", "circuit"
END_DTYPES = dict.fromkeys(("low_lat", "low_lon", "reach_m", "top_s"), "float64")

LEAST_CLIMB_M = 500 * FOOT_M  # half the usual height of a circuit
FASTEST_MPS = 250 * KNOT_MPS  # the usual limit near the ground; a faster low point is a dive or a change of level
HIGHEST_M = 5500.0  # the highest airfields lie at 4,400 m, and a track may end well above its runway
_APART_S = 1800.0  # after so long a silence, it is another flight
_REACH_S = 60.0  # low points that are this much flying apart belong together
_LEAST_FLIGHTS = 5
SPIKE_REPORTS = 5  # heights are taken as the median of so many


def flight_ends(recording: Recording) -> tuple[list[Match], pd.DataFrame]:
    """Return each flight that leaves a low point and each that comes down to one, and a row for each low point."""
    flights, lows, tops = [], [], []
    for entity in np.flatnonzero(recording.kind == AIR).tolist():
        own = np.arange(recording.offsets[entity], recording.offsets[entity + 1])
        own = own[np.isfinite(recording.column("alt_m")[own])]
        for rows in np.split(own, np.flatnonzero(np.diff(recording.time_s[own]) > _APART_S) + 1):
            if len(rows) > SPIKE_REPORTS:
                alt_m = scipy.ndimage.median_filter(recording.column("alt_m")[rows], SPIKE_REPORTS, mode="mirror")
                top = int(alt_m.argmax())
                for name, low in ((DEPARTURE, alt_m[: top + 1].argmin()), (ARRIVAL, top + alt_m[top:].argmin())):
                    if alt_m[low] <= min(alt_m[top] - LEAST_CLIMB_M, HIGHEST_M):
                        flights.append(Match(name, recording.time_s[rows[0]], recording.time_s[rows[-1]], 1.0, entity))
                        lows.append(rows[low])
                        tops.append(rows[top])
    rows = np.array([lows, tops], dtype=np.int64)
    low_mps, top_mps = recording.sample(recording.owner[rows], recording.time_s[rows], _REACH_S).level_speed_mps
    columns = (
        recording.lat[rows[0]],
        recording.lon[rows[0]],
        _REACH_S * np.fmax(low_mps, top_mps),
        recording.time_s[rows[1]],
    )
    slow = low_mps < FASTEST_MPS
    ends = pd.DataFrame(dict(zip(END_DTYPES, columns, strict=True)))[slow]
    return [flight for flight, kept in zip(flights, slow, strict=True) if kept], ends.reset_index(drop=True)


def at_airfields(ends: pd.DataFrame) -> pd.DataFrame:
    """Return the episodes of the flights whose low points lie together, with a controller for each airfield.

    A flight with both its low points at one airfield is a circuit. One between two airfields is cut at its top.
    """
    if len(ends) < _LEAST_FLIGHTS:
        return ends[:0]
    flight = ["recording", "entity", "start"]
    ends = ends.assign(field=_fields(ends), flight=ends.groupby(flight).ngroup()).query("field >= 0")
    ends = ends[ends.groupby("field")["flight"].transform("nunique") >= _LEAST_FLIGHTS]
    ends["episode"] = ends["episode"].mask(ends.duplicated(["flight", "field"], keep=False), CIRCUIT)
    ends = ends.drop_duplicates(["flight", "field"])
    cut, top = ends.duplicated("flight", keep=False), to_times(ends["top_s"].to_numpy())
    ends["start"] = ends["start"].mask(cut & (ends["episode"] == ARRIVAL), top)
    ends["end"] = ends["end"].mask(cut & (ends["episode"] == DEPARTURE), top)
    ends["duration_s"] = (ends["end"] - ends["start"]).dt.total_seconds()
    names = {field: f"airfield_{number}" for number, field in enumerate(ends["field"].value_counts().index, 1)}
    return ends.assign(controller=ends["field"].map(names).astype("str"))


def _fields(ends: pd.DataFrame) -> Ints:
    """Return the cluster of each low point, or -1."""
    from sklearn.cluster import DBSCAN

    reach_m = max(float(ends["reach_m"].median()), 1.0)
    place_m = np.column_stack(ecef_m(ends["low_lat"].to_numpy(), ends["low_lon"].to_numpy(), 0.0))
    cell_m = reach_m / 4  # so that the cost depends on the ground covered and not on the number of flights
    cells, cell_of, counts = np.unique(np.round(place_m / cell_m), axis=0, return_inverse=True, return_counts=True)
    labels: Ints = DBSCAN(reach_m, min_samples=_LEAST_FLIGHTS).fit_predict(cells * cell_m, sample_weight=counts)
    return labels[cell_of]
