"""What an entity does again and again by itself: a vessel's repeated trips, and circling."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, OTHER
from wakeline.geometry.plane import vector_m
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.circling import spells_over_ground
from wakeline.recognition.frames import Frame, tracks_in
from wakeline.recognition.matches import Match
from wakeline.recognition.trips import NOWHERE, find_trips
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

_LEAST_TRIPS = 4  # there and back twice
_LEAST_LAPS = 3
_LEAST_REPORTS = 12  # with fewer, so many trips or laps cannot be made out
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
        trips = _repeated_trips(shown) if _may_shuttle(shown) else []
        found += trips or (_circling(shown, met[entity]) if _may_circle(shown) else [])
    return found


def _may_shuttle(shown: Demonstration) -> bool:
    """Tell from the bare reports, which is far quicker than smoothing them, whether it goes to and fro enough."""
    lat, lon = (column[shown.recording.rows(shown.entity)] for column in (shown.recording.lat, shown.recording.lon))
    range_m, run_m = distance_m(lat[0], lon[0], lat, lon).max(), distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:]).sum()
    return shown.kind != AIR and bool(_LEAST_RANGE_M < range_m < run_m / (_LEAST_TRIPS - 1))


def _may_circle(shown: Demonstration) -> bool:
    """Tell from the bare reports whether its course under way goes round the compass often enough."""
    recording, rows = shown.recording, shown.recording.rows(shown.entity)
    lat, lon = recording.lat[rows], recording.lon[rows]
    chord_m = vector_m((lat[:-1], lon[:-1]), (lat[1:], lon[1:]))
    course = np.unwrap(np.angle(chord_m[np.abs(chord_m) > UNDER_WAY_MPS * np.diff(recording.time_s[rows])]))
    return len(course) > 0 and bool(np.ptp(course) > 2 * np.pi * (_LEAST_LAPS - 1))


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
    """Return the spells of circling under way, if at least one is too long to be a chance manoeuvre."""
    owner, from_s, to_s = shown.recording.stretches
    parts = map(shown.between, from_s[owner == shown.entity], to_s[owner == shown.entity])
    found = []
    for spell in (spell for part in parts for spell in spells_over_ground(part)[0]):
        time_s, place_m, _ = spell.track
        run_m = np.abs(np.diff(place_m)).sum()
        alone = not any(each.start_s < time_s[-1] and time_s[0] < each.end_s for each in meetings)
        if alone and run_m > UNDER_WAY_MPS * spell.duration_s:
            laps = run_m / spell.lap_m * spell.recorded_s / spell.duration_s
            found.append(Match("circling", time_s[0], time_s[0] + spell.recorded_s, laps, shown.entity))
    longest = (shown.between(each.start_s, each.end_s) for each in found if each.quality >= _LEAST_LAPS)
    return found if any(len(each.report_times_s()) >= _LEAST_REPORTS for each in longest) else []
