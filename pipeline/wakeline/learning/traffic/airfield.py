"""An airfield's flights sorted into arrivals, circuits, departures and passers-by, and by the runway that they used."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.learning.routes.airfield import Ground, levelled
from wakeline.learning.routes.routine import variation_deg
from wakeline.recognition.frames import Frame, FramedTrack, tracks_in
from wakeline.recognition.trips import runs_of, scale_of
from wakeline.runtime.actions.route.circuits import runway_number
from wakeline.runtime.actions.route.routine import TAXIING_MPS
from wakeline.traces.demonstration import Demonstration

ARRIVALS, CIRCUITS, DEPARTURES, PASSERS_BY = "arrivals", "circuits", "departures", "passers_by"

_LOW_M = 60.0  # under which a flight is at the runway, since coverage is often lost before touch-down
_FLOWN_M = 150.0  # above which it has left it
_CLIMBED_M = 1000.0  # where no runway is seen, so much height lost or gained makes an arrival or a departure
_SAME_RUNWAY_DEG = 20.0
_LEAST_SHARE = 0.05  # of the movements, for a direction to be a runway's


class Sorted(NamedTuple):
    flights: dict[tuple[str, str | None], list[Demonstration]]  # by class and runway
    runways: dict[str, float]  # each one's share of the movements, the busiest first
    field_m: float | None


def sort_flights(shown: Sequence[Demonstration]) -> Sorted:
    frame = Frame.amid(shown)
    tracks = tracks_in(frame, shown)
    tracks, ground = levelled(tracks, scale_of(tracks))
    kinds = [(track, *_movement(track, ground)) for track in tracks]
    assert frame.origin is not None
    courses_deg = _runway_courses_deg([course_deg for *_, course_deg in kinds if course_deg is not None])
    names = [runway_number(each, variation_deg(*frame.origin, shown[0].start_s)) for each in courses_deg]
    flights: dict[tuple[str, str | None], list[Demonstration]] = {}
    for track, class_, course_deg in kinds:
        runway = None if course_deg is None else names[int(np.abs(wrap_180(courses_deg - course_deg)).argmin())]
        if class_:
            flights.setdefault((class_, runway), []).append(track.shown.between(*track.time_s[[0, -1]]))
    movements = Counter(runway for (_, runway), each in flights.items() for _ in each if runway)
    shares = {runway: count / movements.total() for runway, count in movements.most_common()}
    return Sorted(dict(sorted(flights.items(), key=str)), shares, round(ground.field_m, 1) if ground else None)


def _movement(track: FramedTrack, ground: Ground | None) -> tuple[str | None, float | None]:
    """Return a flight's class, or None if it only taxied, and its course along the runway if it used one."""
    height_m = track.place_m[:, 2]
    if ground is None:
        climbed_m = height_m[-1] - height_m[0]
        return PASSERS_BY if abs(climbed_m) < _CLIMBED_M else DEPARTURES if climbed_m > 0 else ARRIVALS, None
    low, flown = height_m - ground.under(track.place_m) < _LOW_M, np.flatnonzero(height_m > _FLOWN_M)
    rolling = low & (track.speed_mps > TAXIING_MPS)
    if not len(flown) or not rolling.any():
        return PASSERS_BY if len(flown) else None, None
    first, end = max(runs_of(rolling).tolist(), key=lambda run: run[1] - run[0])
    left, came = rolling[: flown[-1]].any(), rolling[flown[0] :].any()
    class_ = CIRCUITS if left and came else DEPARTURES if left else ARRIVALS
    return class_, float(bearing_deg(*track.velocity_mps[first:end].mean(axis=0)))


def _runway_courses_deg(courses_deg: Sequence[float]) -> np.ndarray:
    """Return the modes of the courses: the one with most others near it, then the same among the rest, and so on."""
    left_deg, modes_deg = np.array(courses_deg), list[float]()
    while len(left_deg):
        near = np.abs(wrap_180(left_deg[:, None] - left_deg[:500])) < _SAME_RUNWAY_DEG
        best = near.sum(axis=0).argmax()
        if modes_deg and near[:, best].sum() < _LEAST_SHARE * len(courses_deg):
            break
        modes_deg.append(left_deg[best] + np.median(wrap_180(left_deg[near[:, best]] - left_deg[best])))
        left_deg = left_deg[~near[:, best]]
    return np.array(modes_deg)
