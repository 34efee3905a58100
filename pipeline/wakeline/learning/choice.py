"""Which learner's controller to keep: the one with the best energy score on data that it was not fitted to."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from wakeline.errors import NothingToLearnError
from wakeline.evaluation.baselines import mean_score_m
from wakeline.evaluation.closed_loop import Case, Effort, run_cases
from wakeline.evaluation.holdout import to_drive, to_train_on, unseen
from wakeline.evaluation.safety import GROUND_STRIKE, GROUNDING, accidents, all_runs
from wakeline.evaluation.settings import Settings
from wakeline.evaluation.windows import CONTROLLER
from wakeline.evaluation.wording import metres
from wakeline.files import PathLike
from wakeline.learning.learners import LEARNERS, ROUTES, Options
from wakeline.learning.manner.fit import with_manner
from wakeline.learning.shakedown import shakedown
from wakeline.learning.tactics.arming import as_a_fighter
from wakeline.recognition.events.losses import before_its_loss
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration

_EFFORT = Effort(air_windows=40, long_parts=0, general_purpose=False, contacts=False)


def learn_best(
    shown: Sequence[Demonstration],
    options: Options,
    land: PathLike | None = None,
    fitted: Mapping[str, Callable[[], ControllerSpec]] | None = None,
) -> ControllerSpec:
    """Return the best controller, with the reason in its notes, and in its warnings what went wrong in driving it.

    `fitted` gives the results of learners that have already been run on these demonstrations.
    """
    options, shown = replace(options, land=land), [before_its_loss(each) for each in shown]
    specs, refusals, _ = try_learners(list(LEARNERS), shown, options, fitted or {})
    reasons = [f"No {name}: {why}" for name, why in refusals.items()]
    if not specs:
        raise NothingToLearnError("\n".join(reasons if len(reasons) > 1 else refusals.values()))
    best, why = _validated(list(specs), shown, options, land) if len(specs) > 1 else (next(iter(specs)), "")
    spec = _finished(specs[best], shown)
    if spec.roles and ROUTES in refusals:  # more trips would not help one that attends to another entity
        reasons.remove(f"No {ROUTES}: {refusals[ROUTES]}")
    notes = [f"Chose the {best}. {why}".strip(), *spec.notes, *reasons]
    return spec.model_copy(update={"warnings": shakedown(spec, shown, land), "notes": notes})


def try_learners(
    names: Sequence[str],
    shown: Sequence[Demonstration],
    options: Options,
    fitted: Mapping[str, Callable[[], ControllerSpec]],
) -> tuple[dict[str, ControllerSpec], dict[str, str], str | None]:
    """Return what each learner made, why each other one refused, and the one that made the rest needless, if any."""
    specs, refusals = {}, {}
    for name in names:
        if (learner := LEARNERS[name]).suits(shown, options):
            try:
                specs[name] = fitted.get(name, partial(learner.fit, shown, options))()
            except NothingToLearnError as refusal:
                refusals[name] = str(refusal)
        if name in specs and learner.settles(shown, specs[name]):
            return specs, refusals, name
    return specs, refusals, None


def _finished(spec: ControllerSpec, shown: Sequence[Demonstration]) -> ControllerSpec:
    """Add what any learner's controller gets: a vessel's manner of keeping clear, and a fighter's shots."""
    return as_a_fighter(with_manner(spec, shown), shown)


def _validated(
    names: Sequence[str], shown: Sequence[Demonstration], options: Options, land: PathLike | None
) -> tuple[str, str]:
    """Fit each learner again without the last third, drive it there, and return the best with the reason."""
    listed = [replace(each, use="train", use_given=False) for each in shown]
    fit_on, specs = to_train_on(listed), {}
    left_out = to_drive(unseen(listed, fit_on))
    for name in names if left_out else ():
        with suppress(NothingToLearnError):
            specs[name] = _finished(LEARNERS[name].fit(fit_on, replace(options, trial=True)), fit_on)
    if not specs:
        return names[0], "Too little was shown to compare the learners on a part left out."
    cases = [Case(name, spec, [], left_out, rivals=list(specs.values())) for name, spec in specs.items()]
    ranks, scores = {}, dict.fromkeys(names, "could not be learned from the rest")
    for outcome in run_cases(cases, Settings(), land, _EFFORT):
        wrecked = any(accidents(run, (GROUND_STRIKE, GROUNDING)) for run in all_runs(outcome))
        ranks[outcome.case.name] = wrecked, (score_m := mean_score_m(outcome.windows, CONTROLLER))
        scores[outcome.case.name] = metres(score_m) + ", and it met the ground" * wrecked
    told = "; ".join(f"{name}: {score}" for name, score in scores.items())
    return min(ranks, key=ranks.__getitem__), f"It did best on a part that was left out of fitting ({told})."
