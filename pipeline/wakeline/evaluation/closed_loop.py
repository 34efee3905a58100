"""Controllers and their baselines driven over held-out demonstrations, all in one batch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from wakeline.evaluation.baselines import GENERAL_PURPOSE, add_baselines, add_cross_fitted, named_reference
from wakeline.evaluation.holdout import runs_into
from wakeline.evaluation.perturbation import starts_of
from wakeline.evaluation.places import at_times, lengths, offsets_m, places_of
from wakeline.evaluation.settings import Settings
from wakeline.evaluation.shared_accidents import shore_of, with_shared_marked
from wakeline.evaluation.windows import CONTROLLER, Window, deal_blocks, scoring_clock_s, spans_in, spread
from wakeline.files import PathLike
from wakeline.geometry.kinds import AIR
from wakeline.runtime.general import general_purpose_like
from wakeline.runtime.spec import ControllerSpec, Role
from wakeline.simulation.replay import Drive, Trial, drive
from wakeline.simulation.start import Start, start_of
from wakeline.traces.demonstration import Demonstration

_LONG_RUN_HORIZONS = 10


class Effort(NamedTuple):
    """How much is driven for each controller. A window at sea costs more, since a whole port moves around it."""

    air_windows: int = 200
    surface_windows: int = 40
    long_parts: int = 20
    general_purpose: bool = True
    contacts: bool = True
    cross_fitting: bool = False


FULL = Effort(cross_fitting=True)


@dataclass(frozen=True)
class Case:
    """One controller to judge."""

    name: str
    spec: ControllerSpec
    shown: list[Demonstration]  # what it learned from
    judged_on: list[Demonstration]
    held_out: bool = True  # false when there was nothing to judge on but what it was shown
    rivals: Sequence[ControllerSpec] = ()  # others that must be scored in the same windows

    @property
    def duel(self) -> bool:
        return any(spec.duels for spec in (self.spec, *self.rivals))


@dataclass(frozen=True)
class Outcome:
    case: Case
    horizon_s: float
    windows: list[Window]  # in which it is scored, beside the baselines
    long_runs: list[Window]  # the demonstrations from their starts, perturbed
    shown: list[Window]  # the person alone, in training
    land: Any = None  # the shapes of the coast, if one was given

    @property
    def compared(self) -> list[Window]:
        """Where its place and manner are set beside the person's. A duel's windows are too short to show them."""
        return self.long_runs if self.case.duel else self.windows


class _Planned(NamedTuple):
    span: Demonstration
    part: Demonstration
    trials: dict[str, list[Trial]]  # by contender


def run_cases(
    cases: Sequence[Case], settings: Settings, land: PathLike | None = None, effort: Effort = FULL
) -> list[Outcome]:
    plans = [(_scored(case, settings, effort), _long(case, settings, effort)) for case in cases]
    planned = [each for plan in plans for group in plan for each in group]
    trials = [trial for each in planned for some in each.trials.values() for trial in some]
    drives = iter(drive(trials, settings.seed, land=land, contacts=effort.contacts))
    shore = shore_of(land, [trial.demonstration for trial in trials])
    outcomes = []
    for case, plan in zip(cases, plans, strict=True):
        horizon_s = _horizon_s(case, settings)
        windows, long_runs = ([_window(case.spec, each, drives) for each in group] for group in plan)
        for group, filled in zip(plan, (windows, long_runs), strict=True):
            deal_blocks(filled, [each.part for each in group])
            for window in filled:
                window.drives = [with_shared_marked(run, shore) for run in window.drives]
        bound = [each.demonstration.recording.ids[each.reference] for each in windows if each.reference is not None]
        shown = [Window(each, _reference(case.spec, each, bound)) for each in case.shown]
        deal_blocks(shown, case.shown)
        if case.held_out and not shown and effort.cross_fitting:
            persons = [Window(each, _reference(case.spec, each, bound)) for each in case.judged_on]
            add_cross_fitted(windows, persons, horizon_s, case.duel)
        else:
            add_baselines(windows, shown if case.held_out else [], horizon_s, case.duel)
        outcomes.append(
            Outcome(case, horizon_s, windows, long_runs, shown, None if shore is None else shore.geometries)
        )
    return outcomes


def _horizon_s(case: Case, settings: Settings) -> float:
    return settings.horizon_s if case.duel else _usual_horizon_s(case, settings)


def _usual_horizon_s(case: Case, settings: Settings) -> float:
    return settings.air_horizon_s if case.judged_on[0].kind == AIR else settings.surface_horizon_s


def _scored(case: Case, settings: Settings, effort: Effort) -> list[_Planned]:
    general = _general_purpose(case) if effort.general_purpose else None
    most = effort.air_windows if case.judged_on[0].kind == AIR else effort.surface_windows
    plan = []
    for span, part in spans_in(case.judged_on, _horizon_s(case, settings), most):
        start = start_of(span)
        trials = {CONTROLLER: _runs(case, span, part, [start] * settings.scored_runs)}
        trials |= {GENERAL_PURPOSE: [Trial(span, general, start=start)]} if general else {}
        plan.append(_Planned(span, part, trials))
    return plan


def _general_purpose(case: Case) -> ControllerSpec | None:
    """A controller that ignores the reference that was named for it must still beat one that follows her."""
    named = dict.fromkeys(case.judged_on[0].roles, Role())
    return general_purpose_like(case.spec if case.spec.roles else case.spec.model_copy(update={"roles": named}))


def _long(case: Case, settings: Settings, effort: Effort) -> list[_Planned]:
    plan, longest_s = [], _LONG_RUN_HORIZONS * _usual_horizon_s(case, settings)
    for number, part in enumerate(spread(case.judged_on, effort.long_parts)):
        span = part.heard_between(first_s := scoring_clock_s(part)[0], first_s + longest_s) or part
        plan.append(_Planned(span, span, {CONTROLLER: _runs(case, span, part, starts_of(span, settings, number))}))
    return plan


def _runs(case: Case, span: Demonstration, part: Demonstration, starts: Sequence[Start]) -> list[Trial]:
    """A routine that always begins at its first step must still be joined where the person is already into it."""
    midway = span.start_s > scoring_clock_s(part)[0] or any(runs_into(seen, part) for seen in case.shown)
    spec = case.spec.model_copy(update={"join": True}) if midway and not case.spec.join else case.spec
    return [Trial(span, spec, start=start, run=run, runs=len(starts)) for run, start in enumerate(starts)]


def _window(spec: ControllerSpec, planned: _Planned, drives: Iterator[Drive]) -> Window:
    driven = {who: [next(drives) for _ in trials] for who, trials in planned.trials.items()}
    own = driven[CONTROLLER]
    window = Window(planned.span, _reference(spec, planned.span, _longest_bound(own[0])), drives=own)
    for who, runs in driven.items():
        window.places[who] = np.stack([at_times(run.time_s, run.track, window.time_s) for run in runs], axis=1)
    return window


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
    name, role = next(iter(spec.roles.items()), ("", None))
    if role is None or (part.roles and part.roles.keys().isdisjoint(spec.roles)):
        return named_reference(part)
    ids, known = [part.roles[name]] if name in part.roles else [*role.entities, *bound], part.recording.places
    others = np.array([known[id_] for id_ in dict.fromkeys(ids) if id_ in known and id_ != part.entity_id], np.int64)
    time_s = scoring_clock_s(part)
    theirs = part.recording.sample(others[:, None], time_s)
    apart_m = lengths(offsets_m(places_of([part.sample(time_s)]), np.array([theirs.lat, theirs.lon, theirs.alt_m])))
    return int(others[np.argmax(np.nansum(1 / (1 + apart_m), axis=1))]) if theirs.valid.any() else None
