"""What happens at a place: how long they wait, where they go next, and whether they leave by the clock."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats
from wakeline.recognition.trips import NOWHERE, Trip
from wakeline.runtime.actions.route.routine import Departure, Timetable

Start = tuple[str, float]  # a lane, and how far along it

_WAIT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)  # the ends leave out a night's lay-up among a day's calls
_PERIODS_MIN = (120, 90, 60, 45, 40, 30, 20, 15, 12, 10)
_FALSE_ALARM = 0.01  # for each period that is tried
_PATIENCE = 1.5  # times the longest wait seen: the longest that one who is out of step waits for the timetable


def waits_s(leaving: Sequence[Trip], usual_s: float) -> list[float]:
    seen_s = [trip.waited_s for trip in leaving if np.isfinite(trip.waited_s)] or [usual_s]
    shares = _WAIT_QUANTILES if len(seen_s) > 1 else (0.5,)
    return [round(wait_s) for wait_s in np.quantile(seen_s, shares, method="nearest")]


def departures(leaving: Sequence[tuple[Trip, Start]], keys: Sequence[str], by_clock: bool) -> list[Departure]:
    """Return the ways on from a place. They depend on the stop before if that predicts them, as on a line."""
    by_start: dict[Start, list[Trip]] = defaultdict(list)
    for trip, start in leaving:
        by_start[start].append(trip)
    timetables = {start: timetable(trips) if by_clock else None for start, trips in by_start.items()}
    counts = Counter((trip.came_from, start) for trip, start in leaving if trip.came_from != NOWHERE)
    if not _depends(counts):
        counts = Counter((NOWHERE, start) for _, start in leaving)
    totals = Counter(came_from for came_from, _ in counts.elements())
    return [
        Departure(
            to=start[0],
            joins_at_m=start[1],
            share=round(count / totals[came_from], 3),
            came_from=None if came_from == NOWHERE else keys[came_from],
            timetable=timetables[start],
        )
        for (came_from, start), count in counts.most_common()
    ]


def _depends(counts: Counter[tuple[int, Start]]) -> bool:
    """Tell whether the stop before predicts the way on better than no knowledge does, leaving each trip out in turn."""
    befores, starts = Counter[int](), Counter[Start]()
    for (before, start), count in counts.items():
        befores[before] += count
        starts[start] += count
    gain = 0.0
    for (before, start), count in counts.items():
        overall = (starts[start] - 1 + 1 / len(starts)) / counts.total()
        gain += count * np.log((count - 1 + overall) / befores[before] / overall)
    return gain > 1e-9


def timetable(trips: Sequence[Trip]) -> Timetable | None:
    """Return the rhythm in which the trips leave, if it passes Rayleigh's test and tells more than the waits do."""
    left_s = np.array([trip.track.time_s[0] for trip in trips])
    waited_s = np.array([trip.waited_s for trip in trips if np.isfinite(trip.waited_s)])
    if len(waited_s) < 3:
        return None
    gaps_s = np.diff(np.sort(left_s))
    fits = []
    for every_s in 60.0 * np.array(_PERIODS_MIN):
        mean = np.exp(2j * np.pi * left_s / every_s).mean()
        first_s = np.angle(mean) / (2 * np.pi) * every_s
        late_s = _late_s(left_s, first_s, every_s)
        count, length = len(left_s), len(left_s) * abs(mean)
        chance = np.exp(np.sqrt(1 + 4 * count + 4 * (count**2 - length**2)) - 1 - 2 * count)  # Zar's approximation
        if chance < _FALSE_ALARM and every_s < 1.25 * np.median(gaps_s):
            fits.append((round(np.log(chance), 6), -every_s, first_s + np.median(late_s), _spread_s(late_s)))
    if not fits or min(fits)[3] >= _spread_s(waited_s):
        return None
    _, every_s, first_s, spread_s = min(fits)  # the longest of equally good periods
    every_s = -every_s
    longest_s = round(min(_PATIENCE * waited_s.max(), every_s))
    return Timetable(
        every_s=every_s, first_s=round(first_s) % every_s, spread_s=round(spread_s), longest_wait_s=longest_s
    )


def _late_s(left_s: Floats, first_s: float, every_s: float) -> Floats:
    return (left_s - first_s + every_s / 2) % every_s - every_s / 2


def _spread_s(times_s: Floats) -> float:
    """Return a standard deviation that one odd time does not move: the scaled median absolute deviation."""
    return float(1.48 * np.median(np.abs(times_s - np.median(times_s))))
