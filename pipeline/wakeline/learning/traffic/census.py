"""Who is in a recording, and how each moves: a row per entity, so that many days can be counted apart and joined."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from wakeline.errors import NothingToLearnError
from wakeline.evaluation.periods import Holding, periods_of
from wakeline.geometry.angles import bearing_deg, east_north
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.work import find_work
from wakeline.partitions.pieces import Piece
from wakeline.recognition.frames import Frame, tracks_in
from wakeline.recognition.trips import NOWHERE, find_trips
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

DTYPES = {
    **dict.fromkeys(("recording", "entity"), "str"),
    "kind": "int64",
    **dict.fromkeys(("ship_type", "length_m", "width_m", "first_s", "last_s"), "float64"),
    **dict.fromkeys(("lat", "lon", "heading_deg"), "float64"),  # where it usually lies
    **dict.fromkeys(("trips", "under_way_s", "cruising_mps", "turning_s"), "float64"),
    "passing": "float64",  # the share of its trips that come into view or go out of it
    "repeating": "float64",  # the share that go between two stops as another of its trips does
    "working": "float64",  # the share of its time under way that is work in one area
}
_SWINGING_DEG = 0.004  # of latitude and longitude together: about as far as a ship at anchor gets from her usual place


def census(piece: Piece) -> pd.DataFrame:
    recording = piece.recording()
    rows = [_entity(recording, entity) for entity in np.flatnonzero(np.isin(recording.kind, (AIR, SEA))).tolist()]
    return pd.DataFrame(rows, columns=list(DTYPES)).fillna({"trips": 0, "under_way_s": 0}).astype(DTYPES)


def periods(entities: pd.DataFrame) -> pd.Series:
    """Return the period of each row of a census."""
    held = {
        name: Holding(rows.first_s.min(), rows.last_s.max(), rows.entity.tolist())
        for name, rows in entities.groupby("recording")
    }
    return entities.recording.map(dict(zip(held, periods_of(held.values()), strict=True)))


def _entity(recording: Recording, entity: int) -> dict[str, Any]:
    whole, rows = Demonstration.whole(recording, recording.ids[entity]), recording.rows(entity)
    lat, lon, heading_deg = recording.lat[rows], recording.lon[rows], recording.column("heading_deg")[rows]
    row = {"recording": recording.name, "entity": whole.entity_id, "kind": whole.kind}
    row |= {name: recording.facts[name].iat[entity] for name in ("ship_type", "length_m", "width_m")}
    row |= {"first_s": whole.start_s, "last_s": whole.end_s, "lat": np.median(lat), "lon": np.median(lon)}
    if len(heading_deg := heading_deg[np.isfinite(heading_deg)]):
        row["heading_deg"] = bearing_deg(*np.mean(east_north(1.0, heading_deg), axis=1))
    if np.ptp(lat) + np.ptp(lon) < _SWINGING_DEG:
        return row
    try:
        found = find_trips(tracks_in(Frame.amid([whole]), [whole]))
    except NothingToLearnError:
        return row
    legs = Counter((trip.origin, trip.destination) for trip in found.trips)
    count = max(len(found.trips), 1)
    return row | {
        "trips": len(found.trips),
        "under_way_s": sum(trip.track.duration_s for trip in found.trips),
        **found.scale._asdict(),
        "working": find_work([whole]).share,
        "passing": sum(trips for leg, trips in legs.items() if NOWHERE in leg) / count,
        "repeating": sum(trips for leg, trips in legs.items() if trips > 1 and NOWHERE not in leg) / count,
    }
