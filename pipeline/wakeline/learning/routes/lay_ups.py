"""The hours of the day in which a vessel does not sail, such as a ferry's night."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from wakeline.recognition.trips import NOWHERE, Trip, runs_of
from wakeline.runtime.actions.route.action import Route
from wakeline.runtime.actions.route.routine import DAY_S, LayUp

_SHORTEST_S = 3 * 3600.0  # a shorter stay is a wait, which the place or its timetable describes
_MINUTE_S = 60.0
_MINUTES = int(DAY_S / _MINUTE_S)


def with_lay_ups(route: Route, trips: Sequence[Trip]) -> Route:
    """Return the route with its lay-ups, which then no longer count among the waits of a place that has others."""
    if not (lay_ups := _lay_ups(trips)):
        return route
    places = {
        key: place.model_copy(update={"wait_s": [each for each in place.waits_s if each < _SHORTEST_S] or place.wait_s})
        for key, place in route.places.items()
    }
    return route.model_copy(update={"lay_ups": lay_ups, "places": places})


def _lay_ups(trips: Sequence[Trip]) -> list[LayUp]:
    """Return the times at which she mostly lay idle, and worked on under half as many days as at her busiest."""
    idle, working = np.zeros((2, _MINUTES))
    for from_s, to_s, stays in _spans(trips):
        if to_s - from_s < DAY_S:  # a day off says nothing of her hours
            minutes = np.arange(from_s // _MINUTE_S, to_s // _MINUTE_S, dtype=np.int64) % _MINUTES
            (idle if stays and to_s - from_s >= _SHORTEST_S else working)[minutes] += 1
    off, busiest = (idle > working) & (working < working.max() / 2), int(working.argmax())
    spans_s = (runs_of(np.roll(off, -busiest)) + busiest) * _MINUTE_S  # so that none is cut at midnight
    return [
        LayUp(from_s=from_s % DAY_S, to_s=to_s % DAY_S)
        for from_s, to_s in spans_s.tolist()
        if to_s - from_s >= _SHORTEST_S
    ]


def _spans(trips: Sequence[Trip]) -> Iterator[tuple[float, float, bool]]:
    """Yield each trip and each stay, and whether it is a stay. One that falls silent at her berth is still there."""
    for _, together in groupby(trips, key=lambda trip: id(trip.track.shown)):
        own = list(together)
        shown, recording = own[0].track.shown, own[0].track.shown.recording
        since_s = shown.start_s if shown.start_s > recording.first_s[shown.entity] else recording.first_s.min()
        until_s = shown.end_s if shown.end_s < recording.last_s[shown.entity] else recording.last_s.max()
        lies = False
        for trip in own:
            cut_short = trip is own[0] and trip.track.time_s[0] - since_s < _SHORTEST_S  # so it may be of either kind
            if (lies or trip.origin != NOWHERE) and not cut_short:
                yield since_s, trip.track.time_s[0], True
            since_s, lies = trip.track.time_s[-1], trip.destination != NOWHERE
            yield trip.track.time_s[0], since_s, False
        if lies and until_s - since_s >= _SHORTEST_S:
            yield since_s, until_s, True
