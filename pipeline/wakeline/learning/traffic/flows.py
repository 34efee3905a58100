"""One class of traffic as a controller and a flow: where it enters, how often, and who is under way as a run opens."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.windows import spread
from wakeline.geometry.kinds import AIR
from wakeline.learning.limits import estimate_limits
from wakeline.learning.manner.fit import with_manner
from wakeline.learning.routes.learn import with_route
from wakeline.learning.routes.routine import Survey
from wakeline.learning.traffic.hours import counted_by_hour, hours_covered, per_hour
from wakeline.recognition.frames import Frame
from wakeline.recognition.trips import NOWHERE, Trip
from wakeline.runtime.actions.avoid_entities import AvoidEntities
from wakeline.runtime.actions.route.action import Route
from wakeline.runtime.actions.route.routine import TAXIING_MPS
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.traces.demonstration import Demonstration

Keys = dict[str, Any]

_LIES_S = 600.0  # a longer stop ends a visit, and the next departure from there is another's
_PARKED_S = 180.0  # the same for an aircraft: longer than it holds short of a runway
_OVERDUE = 2.0  # times the longest real track, after which one that has lost its lanes leaves
_SPACING_S = 30.0  # about half a mile in a light aircraft's circuit
_OFF_DUTY_S = 3600.0  # a ferry that lies for longer has ended her shift
_MOST_BYTES = 5_000_000  # a whole class has far more lanes than one vessel
_PORT_TURNING_M = 800.0  # lanes are drawn at least as finely as for a vessel that turns by 30° in this distance
_WAITS = 20  # kept for each place
_GATHERED_WAY = 0.3  # of cruising speed, by which one that leaves a berth shows which lane she is on
_SAME_ENTRY_DEG = (0.002, 0.002, 45.0)  # latitude, longitude and heading
_MIDWAY_LEAST, _MIDWAY_EACH = 12, 4  # places kept to open a run with: at least, and for each that is under way
_MANNER_SAMPLE = 8  # demonstrations whose meetings give the manner


class Learned(NamedTuple):
    controller: ControllerSpec
    flow: Keys


def visitors(
    shown: Sequence[Demonstration], covered_h: Floats, sampled: float, field_m: float | None = None
) -> Learned:
    """Return a class whose members come, go their way and leave. `sampled` is the share of it that is shown.

    `field_m` is the elevation of the scenario's airfield.
    """
    survey, spec = _surveyed(shown)
    trips, lies_s = survey.found.trips, _PARKED_S if survey.flies else _LIES_S
    datum_m = (survey.ground.field_m if field_m is None else field_m) if survey.ground else 0.0
    firsts = [trip for trip in trips if not trip.waited_s < lies_s]
    arrivals = [trip for trip in firsts if not _was_under_way_already(trip)] or firsts
    under_way_s, cruising_mps = sum(trip.track.duration_s for trip in trips), survey.found.scale.cruising_mps
    counts = counted_by_hour([trip.track.time_s[0] for trip in arrivals]) / sampled
    flow = {
        "per_hour": per_hour(counts, covered_h),
        "visit_s": round(under_way_s / len(arrivals)),
        "lies_s": lies_s,
        "longest_s": round(_OVERDUE * max(trip.track.shown.duration_s for trip in trips)),
        "entries": _pooled([_entry(trip, cruising_mps, datum_m) for trip in arrivals]),
        "midway": _midway(trips, _MIDWAY_EACH * under_way_s / sampled / 3600 / covered_h.sum(), datum_m),
    }
    steps = [spec.steps[0].model_copy(update={"route": _with_visits_ending(spec.steps[0].route, survey, lies_s)})]
    return Learned(keeping_clear(spec.model_copy(update={"steps": steps}), shown), flow)


def resident(shown: Sequence[Demonstration], covered_h: Floats, sampled: float) -> Learned:
    """Return one vessel that keeps to her own routine, and timetable, during the hours in which she was seen to."""
    survey, spec = _surveyed(shown)
    trips = survey.found.trips
    from_s = [trip.track.time_s[0] - (trip.waited_s if trip.waited_s < _OFF_DUTY_S else 0.0) for trip in trips]
    on_duty_h = hours_covered(from_s, [trip.track.time_s[-1] for trip in trips]) / sampled
    firsts = [trip for trip in trips if trip.origin != NOWHERE and not trip.waited_s < _OFF_DUTY_S] or trips
    flow = {
        "present": np.minimum(per_hour(on_duty_h, covered_h), 1.0).round(2).tolist(),
        "entries": _pooled([_entry(trip, survey.found.scale.cruising_mps) for trip in firsts]),
        "midway": _midway(trips, 0),
    }
    return Learned(keeping_clear(spec, shown), flow)


def _surveyed(shown: Sequence[Demonstration]) -> tuple[Survey, ControllerSpec]:
    survey = Survey.of(Frame.amid(shown), shown, np.inf if shown[0].kind == AIR else _PORT_TURNING_M)
    return survey, with_route(ControllerSpec(limits=estimate_limits(shown), steps=[]), survey, _MOST_BYTES)


def keeping_clear(spec: ControllerSpec, shown: Sequence[Demonstration]) -> ControllerSpec:
    """A route finds its own place among its lanes, so the controller need not join as well."""
    steps = [*spec.steps, Step(avoid_entities=AvoidEntities())]
    return with_manner(spec.model_copy(update={"steps": steps, "join": False}), spread(shown, _MANNER_SAMPLE))


def _was_under_way_already(trip: Trip) -> bool:
    """Tell whether the recording opened on this trip. One that opens with nobody else in view was begun by it."""
    shown, first_s = trip.track.shown, trip.track.shown.recording.first_s
    opening_s = first_s.min() + 2 * shown.recording.step_s[shown.entity]
    return bool(trip.origin == NOWHERE and trip.track.time_s[0] <= opening_s and (first_s <= opening_s).sum() > 1)


def _with_visits_ending(route: Route, survey: Survey, lies_s: float) -> Route:
    """Return the route with as many waits at each place long enough to end a visit as were, and no timetables."""
    waits_s: dict[int, list[float]] = defaultdict(list)
    for trip, following in zip(survey.found.trips, [*survey.found.trips[1:], None], strict=True):
        goes_on = following is not None and following.waited_s < lies_s
        waits_s[trip.destination].append(following.waited_s if following and goes_on else 2 * lies_s)
    places = {}
    for key, place in route.places.items():
        seen_s = waits_s[int(np.hypot(*(survey.found.places_m - (place.x_m, place.y_m)).T).argmin())] or [2 * lies_s]
        count = min(len(seen_s), _WAITS)
        kept_s = np.quantile(seen_s, (np.arange(count) + 0.5) / count, method="inverted_cdf").round().tolist()
        departures = [each.model_copy(update={"timetable": None}) for each in place.departures]
        places[key] = place.model_copy(update={"wait_s": kept_s, "departures": departures})
    return route.model_copy(update={"places": places, "spacing_s": _SPACING_S * survey.flies})


def _entry(trip: Trip, cruising_mps: float, datum_m: float = 0.0) -> Keys:
    speed_mps = trip.track.speed_mps
    way_mps = TAXIING_MPS / 3 if trip.track.shown.kind == AIR else _GATHERED_WAY * cruising_mps
    row = int(np.argmax(speed_mps >= min(way_mps, speed_mps.max()))) if trip.origin != NOWHERE else 0
    return _state(trip, float(trip.track.time_s[row]), datum_m)


def _midway(trips: Sequence[Trip], wanted: float, datum_m: float = 0.0) -> list[Keys]:
    """Return states at even steps of all the time under way."""
    ends_s, count = np.cumsum([trip.track.duration_s for trip in trips]), max(_MIDWAY_LEAST, round(wanted))
    along_s = (np.arange(count) + 0.5) / count * ends_s[-1]
    return [
        _state(trips[number], trips[number].track.time_s[-1] - (ends_s[number] - at_s), datum_m)
        for number, at_s in zip(np.searchsorted(ends_s, along_s).tolist(), along_s, strict=True)
    ]


def _state(trip: Trip, time_s: float, datum_m: float) -> Keys:
    """The height is the survey's, in which the weather of each day has been taken out, above this datum."""
    state, height_m = state_at(trip.track.shown, time_s), trip.track.at(np.array([time_s]))[0, 2]
    return state | ({"alt_m": round(datum_m + max(round(height_m), 0), 1)} if trip.track.shown.kind == AIR else {})


def state_at(shown: Demonstration, time_s: float) -> Keys:
    at = shown.sample(np.array(time_s))
    state = {"lat": round(float(at.lat), 5), "lon": round(float(at.lon), 5)}
    return state | {"heading_deg": round(float(at.course_deg)) % 360, "speed_mps": round(float(at.level_speed_mps), 1)}


def _pooled(entries: Sequence[Keys]) -> list[Keys]:
    """Return one entry for all that are alike, with their number as its share; the busiest first."""
    alike: dict[tuple[float, ...], list[Keys]] = defaultdict(list)
    for entry in entries:
        alike[tuple(np.round(np.divide([entry["lat"], entry["lon"], entry["heading_deg"]], _SAME_ENTRY_DEG)))].append(
            entry
        )
    return [group[0] | {"share": len(group)} for group in sorted(alike.values(), key=len, reverse=True)]
