"""What an entity does again and again by itself: a vessel's repeated trips, and circling."""

from collections import Counter
from contextlib import suppress

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, OTHER
from wakeline.recognition.frames import Frame, tracks_in
from wakeline.recognition.matches import Match
from wakeline.recognition.trips import NOWHERE, find_trips
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

_LEAST_TRIPS = 4  # there and back twice
_LEAST_REPORTS = 20  # with fewer, four trips or a lap and a half cannot be made out
_LEAST_RANGE_M = 200.0  # a track that keeps within this is a mooring, or a ship that swings at her anchor


def find_routines(recording: Recording) -> list[Match]:
    """Return the routines. The quality of each is its number of trips or laps."""
    found = []
    for entity in np.flatnonzero((np.diff(recording.offsets) >= _LEAST_REPORTS) & (recording.kind != OTHER)).tolist():
        shown = Demonstration.whole(recording, recording.ids[entity])
        lat, lon = recording.lat[recording.rows(entity)], recording.lon[recording.rows(entity)]
        range_m, run_m = (
            distance_m(lat[0], lon[0], lat, lon).max(),
            distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:]).sum(),
        )
        if shown.kind != AIR and _LEAST_RANGE_M < range_m < run_m / (_LEAST_TRIPS - 1):
            found += _repeated_trips(shown)
    return found


def _repeated_trips(shown: Demonstration) -> list[Match]:
    """Return one span over all the trips that have the same origin and destination as another."""
    with suppress(NothingToLearnError):
        trips = find_trips(tracks_in(Frame.amid([shown]), [shown])).trips
        ways = Counter(
            (trip.origin, trip.destination) for trip in trips if NOWHERE not in (trip.origin, trip.destination)
        )
        repeated = [trip.track for trip in trips if ways[trip.origin, trip.destination] > 1]
        if len(repeated) >= _LEAST_TRIPS:
            return [Match("trips", repeated[0].time_s[0], repeated[-1].time_s[-1], len(repeated), shown.entity)]
    return []
