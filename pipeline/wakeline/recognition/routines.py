"""What an entity does again and again by itself: a vessel's repeated trips, and circling."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, OTHER
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.circling import spells_over_ground
from wakeline.recognition.frames import Frame, tracks_in
from wakeline.recognition.matches import Match
from wakeline.recognition.trips import NOWHERE, find_trips
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

_LEAST_TRIPS = 4  # there and back twice
_LEAST_REPORTS = 20  # with fewer, four trips or a lap and a half cannot be made out
_LEAST_RANGE_M = 200.0  # a track that keeps within this is a mooring, or a ship that swings at her anchor


def find_routines(recording: Recording, meetings: Sequence[Match]) -> list[Match]:
    """Return the routines, each with its number of trips or laps as its quality.

    Circling during one of the `meetings` is left out, since the other party is the reason for it.
    """
    found, met = [], defaultdict(list)
    for meeting in meetings:
        met[meeting.entity].append(meeting)
    for entity in np.flatnonzero((np.diff(recording.offsets) >= _LEAST_REPORTS) & (recording.kind != OTHER)).tolist():
        shown = Demonstration.whole(recording, recording.ids[entity])
        range_m, run_m = _range_and_run_m(recording, entity)
        if range_m < _LEAST_RANGE_M or run_m < range_m + _LEAST_RANGE_M:  # it stays put, or never turns back
            continue
        may_shuttle = shown.kind != AIR and run_m > (_LEAST_TRIPS - 1) * range_m
        trips = _repeated_trips(shown) if may_shuttle else []
        found += trips or _circling(shown, met[entity])
    return found


def _range_and_run_m(recording: Recording, entity: int) -> tuple[float, float]:
    """Return the farthest that it gets from its start, and the length of its track."""
    lat, lon = recording.lat[recording.rows(entity)], recording.lon[recording.rows(entity)]
    return distance_m(lat[0], lon[0], lat, lon).max(), distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:]).sum()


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


def _circling(shown: Demonstration, meetings: Sequence[Match]) -> list[Match]:
    found = []
    for spell in spells_over_ground(shown)[0]:
        time_s, place_m, _ = spell.track
        run_m = np.abs(np.diff(place_m)).sum()
        alone = not any(each.start_s < time_s[-1] and time_s[0] < each.end_s for each in meetings)
        if alone and run_m > UNDER_WAY_MPS * spell.duration_s:
            found.append(Match("circling", time_s[0], time_s[-1], run_m / spell.lap_m, shown.entity))
    return found
