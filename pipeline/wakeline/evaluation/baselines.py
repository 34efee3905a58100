"""What a sceptic would try in place of a learned controller. Each gives places by run and time."""

from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.holdout import overlap
from wakeline.evaluation.places import displaced, lengths
from wakeline.evaluation.replays import FRAMES, Replays, faded, from_reference, in_reference_frame
from wakeline.evaluation.score import energy_m
from wakeline.evaluation.windows import PERSON, Window
from wakeline.geometry.angles import east_north
from wakeline.geometry.kinds import AIR
from wakeline.geometry.relative import level_speed_mps
from wakeline.simulation.start import Start
from wakeline.traces.demonstration import Demonstration

LYING_STILL, HOLD_COURSE, HOLD_TURN, GENERAL_PURPOSE = UNTAUGHT = (
    "lying_still",
    "hold_course",
    "hold_turn",
    "general_purpose",
)
FIXED_STATION, NEAREST_REPLAYS = TAUGHT = ("fixed_station", "nearest_replays")
BASELINES = {
    NEAREST_REPLAYS: "nearest replays",
    FIXED_STATION: "the best fixed station",
    GENERAL_PURPOSE: "the general-purpose controller",
    HOLD_TURN: "holding the turn",
    HOLD_COURSE: "holding course",
    LYING_STILL: "lying still",
}

_REPLAY_COUNTS = (1, 3, 5)  # with few trips to choose from, fewer than five do better
_WEISZFELD_ROUNDS = 50


def add_baselines(windows: Sequence[Window], shown: Sequence[Window], horizon_s: float, duel: bool = False) -> None:
    """Give each window the places of every baseline that applies and needs no simulator.

    `shown` is the person in training. Where a baseline's reference is not heard, the baseline holds course.
    """
    for window in windows:
        start, elapsed_s = window.start, window.elapsed_s
        window.places[HOLD_COURSE] = carried_on(start, elapsed_s, 0.0, 0.0)
        window.places[HOLD_TURN] = carried_on(start, elapsed_s, start.turn_rate_dps, start.climb_mps)
        if window.demonstration.kind != AIR:
            window.places[LYING_STILL] = carried_on(start, 0 * elapsed_s, 0.0, 0.0)
    if not duel and any(window.reference is not None for window in windows) and (station_m := _station_m(shown)):
        _add_best(windows, FIXED_STATION, [[_kept(window, np.array(station_m)) for window in windows]])
    if shown:
        replayed = [
            [replays.nearest(window, max(_REPLAY_COUNTS)) for window in windows]
            for frame in FRAMES
            if frame.applies(windows, duel) and (replays := Replays(frame, shown, horizon_s))
        ]
        ways = [[places[:, :count] for places in each] for each in replayed for count in _REPLAY_COUNTS]
        _add_best(windows, NEAREST_REPLAYS, ways)


def add_cross_fitted(windows: Sequence[Window], persons: Sequence[Window], horizon_s: float, duel: bool) -> None:
    """With no training tracks at hand, teach the baselines of each half of the held-out ones from the other half.

    `persons` is the person in each held-out demonstration.
    """
    ordered = sorted(persons, key=lambda each: (each.demonstration.recording.name, each.demonstration.start_s))
    early, late = ordered[: len(ordered) // 2], ordered[len(ordered) // 2 :]
    is_early = [any(overlap(window.demonstration, each.demonstration) for each in early) for window in windows]
    for wanted, teachers in ((True, late), (False, early)):
        half = [window for window, each in zip(windows, is_early, strict=True) if each == wanted]
        add_baselines(half, teachers if half else [], horizon_s, duel)
    for name in TAUGHT:
        for window in windows if any(name not in each.places for each in windows) else ():
            window.places.pop(name, None)


def baseline_errors_m(trained_on: Sequence[Demonstration], judged_on: Demonstration) -> dict[str, float]:
    """Return the baselines' scores over one whole demonstration, whose first role is the reference."""
    *shown, window = (Window(each, named_reference(each)) for each in (*trained_on, judged_on))
    add_baselines([window], shown, judged_on.duration_s)
    return {name: mean_score_m([window], name) for name in BASELINES if name in window.places}


def named_reference(part: Demonstration) -> int | None:
    return next((part.recording.index(entity) for entity in part.roles.values()), None)


def mean_score_m(windows: Sequence[Window], who: str) -> float:
    return float(np.mean([np.nanmean(energy_m(window.misses_m(who))) for window in windows]))


def carried_on(start: Start, elapsed_s: Floats, turn_rate_dps: float, climb_mps: float) -> Floats:
    """Return the places of one that keeps its level speed, at this rate of turn and of climb."""
    turned_deg = turn_rate_dps * elapsed_s
    chord_m = level_speed_mps(start.speed_mps, start.climb_mps) * elapsed_s * np.sinc(turned_deg / 360)
    moved_m = np.array([*east_north(chord_m, start.course_deg + turned_deg / 2), climb_mps * elapsed_s])
    return displaced(np.array([start.lat, start.lon, start.alt_m]), moved_m)[:, None]


def _add_best(windows: Sequence[Window], name: str, ways: Sequence[Sequence[Floats]]) -> None:
    """Keep whichever way of doing it scores best on these very windows, which favours the baseline."""

    def tried(way: Sequence[Floats]) -> float:
        for window, places in zip(windows, way, strict=True):
            window.places[name] = np.where(np.isnan(places).any(axis=0), window.places[HOLD_COURSE], places)
        return mean_score_m(windows, name)

    if ways:
        tried(min(ways, key=tried))


def _station_m(shown: Sequence[Window]) -> list[float]:
    """Return the geometric median of the person's places around the reference, by Weiszfeld's iteration."""
    points_m = np.hstack([np.empty((3, 0)), *(in_reference_frame(each, each.places[PERSON])[:, 0] for each in shown)])
    points_m = points_m[:, np.isfinite(points_m).all(axis=0)]
    if not points_m.size:
        return []
    station_m = points_m.mean(axis=1)
    for _ in range(_WEISZFELD_ROUNDS):
        station_m = np.average(points_m, axis=1, weights=1 / np.maximum(lengths(points_m - station_m[:, None]), 1e-3))
    return [float(part_m) for part_m in station_m]


def _kept(window: Window, station_m: Floats) -> Floats:
    """Return the places of a point pinned to the reference, which it joins from the start."""
    start_m = in_reference_frame(window, window.places[HOLD_COURSE])[:, :, :1]
    station_m = station_m[:, None, None]
    return from_reference(window, station_m + faded(start_m - station_m, window.elapsed_s))
