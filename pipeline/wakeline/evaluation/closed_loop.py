"""Controllers and their baselines driven over held-out demonstrations, all in one batch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.holdout import lead_in
from wakeline.evaluation.perturbation import starts_of
from wakeline.evaluation.settings import Settings
from wakeline.evaluation.shared_accidents import shore_of, with_shared_marked
from wakeline.evaluation.track_error import hold_course, play_back
from wakeline.evaluation.traits import at_times, lengths, offsets_m, positions, scoring_clock_s, traits
from wakeline.files import PathLike
from wakeline.motion.samples import Samples
from wakeline.runtime.general import general_purpose_like
from wakeline.runtime.spec import ControllerSpec
from wakeline.simulation.replay import Drive, Trial, drive
from wakeline.simulation.start import Start, start_of
from wakeline.traces.demonstration import Demonstration

PERSON, CONTROLLER = "person", "controller"
HOLD_COURSE, PLAY_BACK, GENERAL_PURPOSE = BASELINES = ("hold_course", "play_back", "general_purpose")

_MOST_WINDOWS = 40
_MOST_PLAYED_BACK = 8


@dataclass(frozen=True)
class Case:
    """One controller to judge."""

    name: str
    spec: ControllerSpec
    shown: list[Demonstration]  # what it learned from
    judged_on: list[Demonstration]
    held_out: bool = True  # false when there was nothing to judge on but what it was shown


@dataclass
class Stretch:
    """One demonstration, and where the person and each contender were during it."""

    demonstration: Demonstration
    time_s: Floats
    reference: int | None = None  # the entity in the controller's first role
    positions: dict[str, Floats] = field(default_factory=dict)  # (lat, lon, height) by run and time
    drives: list[Drive] = field(default_factory=list)  # the controller's

    def __post_init__(self) -> None:
        self.positions[PERSON] = positions([self.demonstration.sample(self.time_s)])

    @cached_property
    def reference_track(self) -> Samples | None:
        return None if self.reference is None else self.demonstration.recording.sample(self.reference, self.time_s)

    @cached_property
    def traits(self) -> dict[str, dict[str, Floats]]:
        return {who: traits(self.time_s, own, self.reference_track) for who, own in self.positions.items()}

    def errors_m(self, who: str) -> Floats:
        return lengths(offsets_m(self.positions[PERSON], self.positions[who]))


@dataclass(frozen=True)
class Outcome:
    case: Case
    stretches: list[Stretch]  # each demonstration judged on, from start to end
    windows: list[Stretch]  # short replays, for a duellist; else empty
    shown: list[Stretch]  # the person alone, in training


def run_cases(
    cases: Sequence[Case], settings: Settings, land: PathLike | None = None, baselines: bool = True
) -> list[Outcome]:
    plans = [(case, _plan(case, settings, baselines)) for case in cases]
    trials = [
        trial for _, plan in plans for _, by_contender in plan for each in by_contender.values() for trial in each
    ]
    shore = shore_of(land)
    drives = (with_shared_marked(run, shore) for run in drive(trials, settings.seed, land=land, contacts=baselines))
    outcomes = []
    for case, plan in plans:
        stretches = [_stretch(case, part, by_contender, drives) for part, by_contender in plan]
        whole, windows = stretches[: len(case.judged_on)], stretches[len(case.judged_on) :]
        for group in (whole, windows):
            _add_play_back(case.shown, group)
        bound = [each.demonstration.recording.ids[each.reference] for each in whole if each.reference is not None]
        shown = [Stretch(each, scoring_clock_s(each), _reference(case.spec, each, bound)) for each in case.shown]
        outcomes.append(Outcome(case, whole, windows, shown))
    return outcomes


def _plan(case: Case, settings: Settings, baselines: bool) -> list[tuple[Demonstration, dict[str, list[Trial]]]]:
    """Return the trials for each whole demonstration, and then for each short window."""
    general = general_purpose_like(case.spec) if baselines else None
    specs = {CONTROLLER: case.spec} | ({GENERAL_PURPOSE: general} if general else {})
    plan = []
    for number, part in enumerate(case.judged_on):
        # A routine cannot be joined halfway, so it is driven from its beginning and scored from where it is new.
        driven = lead_in(part, case.shown) if len(case.spec.steps) > 1 and not case.spec.join else part
        starts = starts_of(driven, settings, number)
        plan.append((part, {who: [Trial(driven, spec, start=each) for each in starts] for who, spec in specs.items()}))
    if case.spec.duels and baselines:
        for window in windows_of(case.judged_on, settings.horizon_s):
            plan.append((window, {who: [Trial(window, spec, start=start_of(window))] for who, spec in specs.items()}))
    return plan


def windows_of(parts: Sequence[Demonstration], length_s: float, most: int = _MOST_WINDOWS) -> list[Demonstration]:
    """Return evenly spread windows that do not overlap; a part shorter than one is a window as it is."""
    windows = []
    for part in parts:
        starts_s = part.start_s + length_s * np.arange(max(1, int(part.duration_s / length_s + 1e-6)))
        starts_s = starts_s[:: -(-len(starts_s) // most)]
        windows += [window for start_s in starts_s if (window := part.heard_between(start_s, start_s + length_s))]
    return windows[:: -(-len(windows) // most)]


def _stretch(case: Case, part: Demonstration, trials: dict[str, list[Trial]], drives: Iterator[Drive]) -> Stretch:
    driven = {who: [next(drives) for _ in each] for who, each in trials.items()}
    own = driven[CONTROLLER]
    stretch = Stretch(part, scoring_clock_s(part), _reference(case.spec, part, _longest_bound(own[0])), drives=own)
    for who, runs in driven.items():
        stretch.positions[who] = np.stack([at_times(run.time_s, run.track, stretch.time_s) for run in runs], axis=1)
    stretch.positions[HOLD_COURSE] = positions([hold_course(*each) for each in _open_loop_starts(stretch)])
    return stretch


def _open_loop_starts(stretch: Stretch) -> list[tuple[Start, Floats]]:
    """Return each run's start and the times since. After a lead-in, a baseline gets the person's true state."""
    part, trials = stretch.demonstration, [run.trial for run in stretch.drives]
    starts = [trial.start for trial in trials if trial.start and trial.demonstration.start_s == part.start_s]
    return [(start, stretch.time_s - part.start_s) for start in starts or [start_of(part)] * len(trials)]


def _add_play_back(shown: Sequence[Demonstration], stretches: Sequence[Stretch]) -> None:
    """Play back whichever demonstration does best, which favours the baseline."""
    for stretch in stretches if shown else ():
        starts = _open_loop_starts(stretch)
        stretch.positions[PLAY_BACK] = positions(play_back(_closest(shown, stretch, starts), starts))


def _closest(shown: Sequence[Demonstration], stretch: Stretch, starts: list[tuple[Start, Floats]]) -> Demonstration:
    def error_m(each: Demonstration) -> float:
        return float(np.nanmean(lengths(offsets_m(stretch.positions[PERSON], positions(play_back(each, starts[:1]))))))

    return min(shown[:_MOST_PLAYED_BACK], key=error_m)


def _longest_bound(run: Drive) -> list[str]:
    """Return the id that filled the first role for longest, if any did."""
    role = next(iter(run.trial.controller.roles if run.trial.controller else ()), None)
    changes = [(each.time_s, each.other) for each in run.events if each.event.endswith("bound") and each.detail == role]
    seconds: Counter[str] = Counter()
    for (from_s, entity), (to_s, _) in pairwise([*changes, (run.time_s[-1], "")]):
        seconds[entity] += round(to_s - from_s)
    return [entity for entity, _ in seconds.most_common() if entity][:1]


def _reference(spec: ControllerSpec, part: Demonstration, bound: Sequence[str]) -> int | None:
    """Return the entity that the person kept to: the one named for the first role, else the nearest candidate."""
    for name, role in list(spec.roles.items())[:1]:
        ids = [part.roles[name]] if name in part.roles else [*role.entities, *bound]
        places = part.recording.places
        others = np.array([places[id_] for id_ in ids if id_ in places and id_ != part.entity_id], dtype=np.int64)
        time_s = scoring_clock_s(part)
        theirs = part.recording.sample(others[:, None], time_s)
        apart_m = lengths(offsets_m(positions([part.sample(time_s)]), np.array([theirs.lat, theirs.lon, theirs.alt_m])))
        if theirs.valid.any():
            closeness = np.nansum(1 / (1 + apart_m), axis=1)
            return int(others[np.argmax(closeness)])
    return None
