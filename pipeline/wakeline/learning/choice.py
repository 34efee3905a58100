"""Which of several learned controllers reproduces the demonstrations best, in closed loop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wakeline.errors import NothingToLearnError
from wakeline.evaluation.bootstrap import mean, wasserstein
from wakeline.evaluation.closed_loop import CONTROLLER, PERSON, Case, Outcome, run_cases
from wakeline.evaluation.fidelity import TRACK_ERROR, pooled, trait_pool
from wakeline.evaluation.holdout import outings
from wakeline.evaluation.safety import safety
from wakeline.evaluation.settings import Settings
from wakeline.evaluation.verdict import MEASURES, in_words
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration

NETWORK, RULES, KNOWLEDGE = "behaviour network", "rules", "hit from the knowledge base"

_MOST_DEMONSTRATIONS = 10
# Track error counts as much as the two distributions together. Differences below the second number do not count.
_WEIGHTS = {TRACK_ERROR: (2.0, 5.0), "speed_mps": (1.0, 0.2), "turn_rate_dps": (1.0, 0.1)}
_HALVED = sum(weight for weight, _ in _WEIGHTS.values()) * np.log(2.0)


@dataclass(frozen=True)
class _Score:
    ground_strikes: int
    gaps: dict[str, float]

    def rank(self, retraces: bool) -> tuple[bool, float]:
        cost = sum(weight * np.log(self.gaps[measure] + least) for measure, (weight, least) in _WEIGHTS.items())
        return self.ground_strikes > 0, float(cost + _HALVED * retraces)

    def __str__(self) -> str:
        gaps = ", ".join(f"{MEASURES[measure][0]} {in_words(measure, gap)}" for measure, gap in self.gaps.items())
        return gaps + (", and it met the ground" if self.ground_strikes else "")


def choose(candidates: Mapping[str, ControllerSpec | str], shown: Sequence[Demonstration]) -> ControllerSpec:
    """Return the best controller, with the reason in its notes. A candidate that is text is a learner's refusal."""
    specs = {name: each for name, each in candidates.items() if not isinstance(each, str)}
    reasons = [f"No {name}: {each}" for name, each in candidates.items() if isinstance(each, str)]
    if not specs:
        raise NothingToLearnError(" ".join(reasons))
    best = next(iter(specs))
    if len(specs) > 1:
        cases = [Case(name, spec, [], outings(shown)[:_MOST_DEMONSTRATIONS]) for name, spec in specs.items()]
        scores = {each.case.name: _score(each) for each in run_cases(cases, Settings(runs=3), baselines=False)}
        retracing = _retracing(specs, shown)
        best = min(scores, key=lambda name: scores[name].rank(name in retracing))
        gaps = "; ".join(f"{name}: {score}" for name, score in scores.items())
        reasons[:0] = [
            f"In closed loop it was the closest to the demonstrations ({gaps}).",
            *(
                f"The {name} retraces the track that it is judged on, so it counts only if twice as close."
                for name in retracing
                if name != best
            ),
        ]
    return specs[best].model_copy(update={"notes": [" ".join([f"Chose the {best}.", *reasons]), *specs[best].notes]})


def _retracing(specs: Mapping[str, ControllerSpec], shown: Sequence[Demonstration]) -> list[str]:
    """Return those that are close only on this very track: a hit, or a list of steps copied from one dogfight."""
    one_fight = len(shown) == 1 and RULES in specs and any(role.side == "other" for role in specs[RULES].roles.values())
    return [name for name, spec in specs.items() if name == KNOWLEDGE or (one_fight and len(spec.steps) > 1)]


def _score(outcome: Outcome) -> _Score:
    stretches = outcome.stretches
    gaps = {TRACK_ERROR: mean(pooled(stretches, lambda stretch: stretch.errors_m(CONTROLLER)))}
    for trait in list(_WEIGHTS)[1:]:
        gaps[trait] = wasserstein(trait_pool(stretches, CONTROLLER, trait), trait_pool(stretches, PERSON, trait))
    strikes = safety(outcome, None).runs_with["ground_strike"] or 0
    return _Score(strikes, {measure: gap.value if gap else 0.0 for measure, gap in gaps.items()})
