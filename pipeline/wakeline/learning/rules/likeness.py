"""How like the pilot a controller flies, in closed loop, on stretches of a recorded duel."""

from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.score import gaps_m
from wakeline.learning.rules.cycles import Cycles
from wakeline.runtime.actions.rules.action import OPPONENT
from wakeline.runtime.actions.rules.features import CLOSEST, OFF_NOSE, RANGE
from wakeline.runtime.spec import ControllerSpec
from wakeline.simulation.replay import Drive, Trial, drive
from wakeline.simulation.start import start_of
from wakeline.traces.demonstration import Demonstration

_EXACT_S = 20.0  # for this long a like pilot keeps to the same track; after it, only to the same style
_LONGEST_S, _SHORTEST_S = 90.0, 15.0
_MOST_WINDOWS = 36


def windows_in(
    stretches: Sequence[tuple[int, Demonstration]], cycles: Cycles, most: int = _MOST_WINDOWS
) -> list[Demonstration]:
    """Return overlapping spans spread over these stretches, each of which comes with its place among the duels.

    A replay begins with no memory. So a long one begins where none is needed, if it can: running in on the opponent.
    """
    durations_s = np.array([stretch.duration_s for _, stretch in stretches])
    length_s = min(float(np.clip(np.median(durations_s) / 3, _SHORTEST_S, _LONGEST_S)), durations_s.max())
    stride_s = max(np.maximum(durations_s - length_s, 0.0).sum() / most, 2.0)
    seen = cycles.percepts
    running_in = (seen[:, OFF_NOSE] < 60.0) & (seen[:, RANGE] <= seen[:, CLOSEST]) & (length_s > 2 * _EXACT_S)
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
    return windows[:: 1 + len(windows) // (2 * most)]


def unlikeness_m(contests: Sequence[tuple[Sequence[ControllerSpec], Sequence[Demonstration]]]) -> Floats:
    """Return a figure for each place in the contests' lists of controllers, each list flown on its own windows.

    It is the early track error, plus the Wasserstein distances of the range and of the height over the opponent.
    """
    trials = [
        Trial(window, spec, start=start)
        for specs, windows in contests
        for window, start in zip(windows, map(start_of, windows), strict=True)
        for spec in specs
    ]
    count, drives = len(contests[0][0]), drive(trials)
    early_m, flown, shown = zip(
        *(_compared(drives[first : first + count]) for first in range(0, len(drives), count)), strict=True
    )
    ours, theirs = (np.sort(np.concatenate(part, axis=-1)) for part in (flown, shown))
    return np.asarray(np.mean(early_m, axis=0) + np.abs(ours - theirs).mean(axis=-1).sum(axis=-1))


def _compared(drives: Sequence[Drive]) -> tuple[list[float], Floats, Floats]:
    """Return each drive's early error, and the range and height of the drives and of the pilot."""
    window, time_s = drives[0].trial.demonstration, drives[0].time_s
    truth, other = (
        window.sample(time_s),
        window.recording.sample(window.recording.index(window.roles[OPPONENT]), time_s),
    )
    known = truth.valid & other.valid
    early = truth.valid & (time_s <= time_s[0] + _EXACT_S)
    tracks = [truth, *(each.track for each in drives)]
    styles = np.array([(gaps_m(track, other)[known], (track.alt_m - other.alt_m)[known]) for track in tracks])
    return [float(gaps_m(track, truth)[early].mean()) for track in tracks[1:]], styles[1:], styles[:1]
