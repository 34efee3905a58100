"""A routine in a mariner's or a pilot's words: a short summary, and on request every lane."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from wakeline.geometry.earth import moved
from wakeline.runtime.actions.route.circuits import airfield_lines
from wakeline.runtime.actions.route.journeys import Journey, Traveller, traced
from wakeline.runtime.actions.route.phrases import (
    feet,
    listed,
    minutes,
    sentence,
    side,
    so_many,
    two_figures,
    usual,
    whole_knots,
)
from wakeline.runtime.actions.route.routine import Departure, LaneBranch, Place, Routine, Timetable
from wakeline.runtime.actions.route.tables import Path
from wakeline.runtime.phrases import degrees, length_words, position, who

_MOST_LINES = 28
_JOURNEYS = 200  # enough for a share to the nearest tenth
_JOURNEYS_PER_PLACE = 60
_LEAST_SHARE = 0.04  # of the journeys, for a way to be mentioned
_TURNS_DEG = 120.0  # a journey that turns this far one way is a pattern
_FINAL_S = 15.0
_HOUR_S = 3600


def summary(routine: Routine, flies: bool) -> list[str]:
    traveller = Traveller(routine)
    if flies and routine.origin and routine.field_m is not None:
        where = position(routine.origin.lat, routine.origin.lon)
        lines = [f"The airfield is near {where}, {feet(routine.field_m)} above sea level."]
        lines += airfield_lines(routine, traveller.coming_in(2 * _JOURNEYS) or _from_places(routine, traveller))
        return _indented([*lines, *_holds(routine)])
    entries = traveller.ways_in()
    coming = list(_ways_in(routine, traveller.coming_in(_JOURNEYS), sum(entries.values()), flies))
    places = [_place_lines(routine, traveller, key, flies) for key in routine.places]
    if not coming and not places:  # a closed loop
        coming = [
            sentence(f"round and round: {_passage(routine, [traveller.along(next(iter(routine.lanes)))], flies)}")
        ]
    coming = coming[: _MOST_LINES // 4 if places else _MOST_LINES]
    told = int(np.searchsorted(np.cumsum([len(each) for each in places]), _MOST_LINES - len(coming), side="right"))
    rest = [f"There are {len(places) - told} more places, which are used less."] if places[told:] else []
    hours = [f"No departures from {_clock(each.from_s)} to {_clock(each.to_s)} UTC." for each in routine.lay_ups]
    return _indented([*hours, *(line for each in places[:told] for line in each), *rest, *coming])


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"   {line}" for line in lines[: _MOST_LINES + 1]]


def _from_places(routine: Routine, traveller: Traveller) -> list[Journey]:
    departures = [each for place in routine.places.values() for each in place.departures]
    return traveller.leaving(departures, _JOURNEYS) or [traveller.along(next(iter(routine.lanes)))]


def _holds(routine: Routine) -> list[str]:
    """Return where aircraft stop on the ground: the three busiest places, and any that someone has named."""
    keys = [key for number, (key, place) in enumerate(routine.places.items()) if number < 3 or place.name]
    stops = [f"{routine.place_name(key)} ({_wait(routine.places[key])})" for key in keys]
    more = [f"{len(routine.places) - len(keys)} other places"] if len(routine.places) > len(keys) else []
    return [f"On the ground they stop at {listed([*stops, *more])}."] if stops else []


def _where(routine: Routine, x_m: float, y_m: float) -> str:
    if routine.origin:
        return position(*map(float, moved(routine.origin.lat, routine.origin.lon, x_m, y_m)))
    return f"{length_words(np.hypot(x_m, y_m))} {'' if abs(x_m) < 0.41 * abs(y_m) else 'on '}{side(x_m, y_m, True)}"


def _wait(place: Place) -> str:
    shortest, longest = minutes(place.waits_s[0]), minutes(place.waits_s[-1])
    if shortest.split()[1] == longest.split()[1] and shortest != longest:
        shortest = shortest.split()[0]
    return longest if shortest == longest else f"{shortest} to {longest}"


def _place_lines(routine: Routine, traveller: Traveller, key: str, flies: bool) -> list[str]:
    place = routine.places[key]
    by_origin: dict[str | None, list[Departure]] = defaultdict(list)
    for departure in (each for each in place.departures if each.share > 0):
        by_origin[departure.came_from].append(departure)
    does = f"wait {_wait(place)}" if by_origin else "stay"
    lines = [f"At {routine.place_name(key)} ({_where(routine, place.x_m, place.y_m)}), {does}."]
    ways: dict[str | None, list[Journey]] = defaultdict(list)
    shares: dict[str | None, list[str]] = defaultdict(list)
    timetables: dict[str | None, str] = {}
    for came_from, departures in by_origin.items():
        total, counts = sum(each.share for each in departures), defaultdict[str | None, float](float)
        for departure in departures:
            for journey in traveller.leaving([departure], _JOURNEYS_PER_PLACE):
                ways[journey.stop].append(journey)
                counts[journey.stop] += departure.share / total / _JOURNEYS_PER_PLACE
                timetables |= {journey.stop: _timetable(departure.timetable)} if departure.timetable else {}
        who_are = f" from {routine.place_name(came_from)}" if came_from else ""
        for stop, share in sorted(counts.items(), key=lambda item: -item[1]):
            shares[stop] += [so_many(share) + who_are] if share > _LEAST_SHARE else []
    for stop in [stop for stop, said in shares.items() if said][:4]:
        goal = f"to {routine.place_name(stop)}" if stop else _out(routine, ways[stop][0])
        text = f"{listed(shares[stop])} go {goal}{timetables.get(stop, '')}: {_passage(routine, ways[stop], flies)}"
        lines.append(f"  {sentence(text)}")
    return lines


def _timetable(timetable: Timetable) -> str:
    every_s, first_s = timetable.every_s, timetable.first_s
    if _HOUR_S % every_s == 0 and every_s >= _HOUR_S / 4:
        times_s = np.arange(round(first_s / 60) * 60 % every_s, _HOUR_S, every_s)
        return f", at {listed(f'{time_s / 60:.0f}' for time_s in times_s)} minutes past the hour (UTC)"
    return f", every {minutes(every_s)} from {_clock(first_s)} UTC"


def _clock(time_s: float) -> str:
    return f"{int(time_s // _HOUR_S):02d}:{int(time_s % _HOUR_S // 60):02d}"


def _out(routine: Routine, journey: Journey) -> str:
    return "round and round" if journey.goes_on else f"as far as {_where(routine, journey.x_m[-1], journey.y_m[-1])}"


def _ways_in(routine: Routine, journeys: Sequence[Journey], trips: int, flies: bool) -> Iterator[str]:
    ways: dict[tuple[str, str | None, str], list[Journey]] = defaultdict(list)
    for each in journeys:
        start_m = (
            (each.x_m[0], each.y_m[0]) if routine.target else (each.x_m[0] - each.x_m[-1], each.y_m[0] - each.y_m[-1])
        )
        hand = "" if abs(each.turned_deg) < _TURNS_DEG or not flies else "right" if each.turned_deg > 0 else "left"
        ways[side(*start_m, routine.target is not None), each.stop, hand].append(each)
    for (start, stop, hand), alike in sorted(ways.items(), key=lambda item: -len(item[1])):
        if len(alike) > _LEAST_SHARE * len(journeys):
            goal = f"to {routine.place_name(stop)}" if stop else _out(routine, alike[0])
            count = max(round(trips * len(alike) / len(journeys)), 1)
            turning = f", turning {hand}" if hand else ""
            text = f"from {start} ({count} trip{'s' * (count > 1)}){turning}, {goal}: {_passage(routine, alike, flies)}"
            yield sentence(text)
    if flies and (ending := [each for each in journeys if not each.goes_on]):
        yield sentence(_final(routine, ending))


def _passage(routine: Routine, journeys: Sequence[Journey], flies: bool) -> str:
    """Return how far, how long, how fast, and how wide or how high."""
    length_m, time_s = usual(journeys, lambda each: each.length_m), usual(journeys, lambda each: each.duration_s)
    text = "" if journeys[0].goes_on else f"{length_words(float(f'{length_m:.2g}'))} in {minutes(time_s)} "
    if not flies:
        text += f"at {whole_knots(usual(journeys, lambda each: np.quantile(each.speed_mps, 0.75)))}"
        if usual(journeys, lambda each: np.median(each.trips)) < 3:
            return text
        return f"{text}, in a lane {two_figures(4 * usual(journeys, lambda each: np.median(each.width_m)))} m wide"
    first, last = np.median([np.column_stack([each.height_m, each.speed_mps])[[0, -1]] for each in journeys], axis=0)
    return f"{text}from {feet(first[0])} and {whole_knots(first[1])} to {feet(last[0])} and {whole_knots(last[1])}"


def _final(routine: Routine, journeys: Sequence[Journey]) -> str:
    """Return how the busiest part of the last moments is flown."""
    finals = [each[-max(round(_FINAL_S / each.points[-1, 8]), 2) :] for each in journeys]
    final = max(finals, key=lambda each: each.trips.mean())
    slope_deg = np.degrees(np.arctan2(final.height_m[0] - final.height_m[-1], final.length_m))
    slope = (
        "level" if abs(slope_deg) < 0.5 else f"{'descending' if slope_deg > 0 else 'climbing'} at {abs(slope_deg):.1f}°"
    )
    course = f"{degrees(np.median(final.course_deg))}" + (
        f" from the bow of {who(routine.target)}" if routine.target else ""
    )
    spread = (
        f"{two_figures(2 * np.median(final.width_m))} m of the line and {feet(2 * np.median(final.height_spread_m))}"
    )
    return f"the last leg is on {course}, {slope}, within {spread} of the height"


def lane_by_lane(routine: Routine) -> list[str]:
    """Return what each lane and each place rests on."""
    lines = []
    for key, lane in routine.lanes.items():
        _, curve = traced(Path.of(lane, routine), routine.turning_s)
        fewest, most = (f"{count:.0f}" for count in (curve.trips.min(), curve.trips.max()))
        trips = f"{fewest} to {most} trips" if fewest != most else f"{most} trip{'s' * (most != '1')}"
        ends = " to ".join(_where(routine, curve.x_m[end], curve.y_m[end]) for end in (0, -1))
        branches = "".join(f" {sentence(_branch(routine, branch))}" for branch in lane.branches)
        width = f"{two_figures(4 * np.median(curve.width_m))} m wide"
        lines.append(f"Lane {key}: {trips}; {length_words(curve.length_m)} from {ends}; {width}.{branches}")
    for key, place in routine.places.items():
        departures = "".join(f" {sentence(_departure(routine, each))}" for each in place.departures)
        waits = listed(f"{wait_s:,.0f}" for wait_s in place.waits_s)
        lines.append(
            f"Place {routine.place_name(key)}: {_where(routine, place.x_m, place.y_m)}; {waits} s.{departures}"
        )
    return lines


def _branch(routine: Routine, branch: LaneBranch) -> str:
    where = "at its end" if branch.at_m is None else f"after {length_words(branch.at_m)}"
    does = (
        f"take lane {branch.to}" if branch.to else f"stop at {routine.place_name(branch.stop)}" if branch.stop else ""
    )
    return f"{where}, a share of {branch.share:g} {does or 'leave'}"


def _departure(routine: Routine, departure: Departure) -> str:
    who_are = f" who came from {routine.place_name(departure.came_from)}" if departure.came_from else ""
    when = _timetable(departure.timetable) if departure.timetable else ""
    return f"a share of {departure.share:g}{who_are} take lane {departure.to}{when}"
