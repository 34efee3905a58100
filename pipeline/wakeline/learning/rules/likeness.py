"""How like the pilot a controller flies: its energy score, in closed loop, on stretches of a recorded duel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.places import offsets_m, places_of
from wakeline.evaluation.score import energy_m
from wakeline.evaluation.settings import Settings
from wakeline.learning.rules.cycles import Cycles
from wakeline.runtime.actions.rules.features import CLOSEST, OFF_NOSE, RANGE
from wakeline.runtime.spec import ControllerSpec
from wakeline.simulation.replay import Trial, drive
from wakeline.simulation.start import Start, start_of
from wakeline.simulation.vehicles.aircraft import aircraft_within
from wakeline.traces.demonstration import Demonstration

HORIZON_S: float = Settings.model_fields["horizon_s"].default
RUNS: int = Settings.model_fields["scored_runs"].default
LONGEST_S = 90.0  # where there is enough to replay for this long, habits such as a pass and a return show too
_MOST_WINDOWS = 36


class Replay(NamedTuple):
    span: Demonstration
    start: Start


class Contestant(NamedTuple):
    """A controller to score, and how many runs that takes: one, if they would all be the same."""

    spec: ControllerSpec
    runs: int


def windows_in(
    stretches: Sequence[tuple[int, Demonstration]], cycles: Cycles, longest_s: float, most: int = _MOST_WINDOWS
) -> list[Replay]:
    """Return overlapping spans spread over these stretches, each of which comes with its place among the duels.

    A replay begins with no memory. So a long one begins where none is needed, if it can: running in on the opponent.
    """
    durations_s = np.array([stretch.duration_s for _, stretch in stretches])
    length_s = min(float(np.clip(np.median(durations_s) / 3, HORIZON_S, longest_s)), durations_s.max())
    stride_s = max(np.maximum(durations_s - length_s, 0.0).sum() / most, HORIZON_S / 5)
    seen = cycles.percepts
    running_in = (seen[:, OFF_NOSE] < 60.0) & (seen[:, RANGE] <= seen[:, CLOSEST]) & (length_s > 2 * HORIZON_S)
    windows: list[Demonstration] = []
    for place, stretch in stretches:
        starts_s = np.arange(stretch.start_s, stretch.end_s - length_s + 1e-3, stride_s)
        fresh_s = cycles.time_s[running_in & (cycles.duel == place)]
        fresh_s = np.append(fresh_s[(fresh_s >= stretch.start_s) & (fresh_s <= stretch.end_s - length_s)], np.inf)
        nearest_s = fresh_s[np.abs(fresh_s - starts_s[:, None]).argmin(axis=1)]
        movable = (np.abs(nearest_s - starts_s) < length_s / 2) & (
            starts_s > cycles.time_s[cycles.duel == place].min(initial=np.inf)
        )
        spans = [
            stretch.heard_between(start_s, start_s + length_s)
            for start_s in np.unique(np.where(movable, nearest_s, starts_s))
        ]
        windows += filter(None, spans)
    return [Replay(window, start_of(window)) for window in windows[:: 1 + len(windows) // (2 * most)]]


def energy_scores_m(contests: Sequence[tuple[Sequence[Contestant], Sequence[Replay]]]) -> Floats:
    """Return a score for each place in the contests' lists of controllers, each list flown on its own replays.

    Where replays outlast the usual horizon, it is the geometric mean of the scores up to that and over the whole.
    """
    trials = []
    for entries, replays in contests:
        vehicles = [aircraft_within(spec.limits) for spec, _ in entries]
        trials += [
            Trial(span, spec, vehicle, start, run, runs)
            for span, start in replays
            for (spec, runs), vehicle in zip(entries, vehicles, strict=True)
            for run in range(runs)
        ]
    drives, scores_m = iter(drive(trials)), []
    for entries, replays in contests:
        ends = np.cumsum([runs for _, runs in entries])
        for span, _ in replays:
            flown = [next(drives) for _ in range(ends[-1])]
            time_s = flown[0].time_s
            misses_m = offsets_m(places_of([span.sample(time_s)]), places_of([run.track for run in flown]))
            by_time_m = np.array([energy_m(part) for part in np.split(misses_m, ends[:-1], axis=1)])
            scores_m.append(
                [np.nanmean(by_time_m[:, time_s <= end_s], axis=1) for end_s in (span.start_s + HORIZON_S, np.inf)]
            )
    return np.asarray(np.sqrt(np.maximum(np.mean(scores_m, axis=0), 0.0).prod(axis=0)))
