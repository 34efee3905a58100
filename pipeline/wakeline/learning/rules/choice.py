"""The choice of features, depth and timing, by how the rules fly on parts of the duels that they were not fitted to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from wakeline.learning.rules.cycles import Cycles
from wakeline.learning.rules.likeness import unlikeness_m, windows_in
from wakeline.learning.rules.recipes import FEATURE_SETS, LEAF_PRICES, Fitter, Recipe, RecipeFit
from wakeline.progress import progress
from wakeline.runtime.actions.rules.action import Rules
from wakeline.runtime.actions.rules.channels import CHANNELS, PITCHING
from wakeline.runtime.actions.rules.features import CYCLE_S
from wakeline.runtime.composing import rules_of, with_rules
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration

OWN_LAG_S = 0.4  # half a cycle and the start of a roll: the clone is this late with no reaction time at all
_SOONER_OR_LATER_S = (0.0, -0.2, -0.4, -0.7, 0.2)
_FINAL_WINDOWS = 100
_FOLDS = 3
PLENTY_S = 500.0  # with this much, one fold tells enough
_LUCK = 0.1  # with less, one of many candidates is this much closer by chance
_BLOCK_S = 300.0
_RULE_COST_S = 4.0  # each rule must make the flying more alike by the share that this is of the seconds flown
_LEAST_RULE_COST = 0.004


@dataclass(frozen=True)
class Fold:
    fitter: Fitter
    left_out: Cycles
    windows: list[Demonstration]


def folds_of(duels: Sequence[Demonstration], whole: Fitter) -> list[Fold]:
    """Return ways to leave a third out: whole duels where there are enough, and else blocks of time."""
    cycles, total_s = whole.cycles, len(whole.cycles) * CYCLE_S
    blocks = []
    for place, duel in enumerate(duels):
        count = max(round(duel.duration_s / min(_BLOCK_S, total_s / _FOLDS)), 1)
        edges_s = np.linspace(duel.start_s, duel.end_s, count + 1)
        blocks += [(place, duel.between(*edges_s[block : block + 2])) for block in range(count)]
    folds = []
    for fold in range(_FOLDS) if whole.scant else (1,):
        held, out = blocks[fold::_FOLDS], np.zeros(len(cycles), dtype=bool)
        for place, block in held:
            out |= (cycles.duel == place) & (cycles.time_s >= block.start_s) & (cycles.time_s <= block.end_s)
        if 0.1 < out.mean() < 0.7:
            fitter = Fitter(cycles.rows(np.flatnonzero(~out)), whole.limits, whole.handed, whole.scant)
            folds.append(Fold(fitter, cycles.rows(np.flatnonzero(out)), windows_in(held, cycles)))
    return folds


def first_recipe(delay_s: float, scant: bool) -> Recipe:
    """A pilot who is quicker than the clone can be is matched by rules that see it coming."""
    # With little to go on, a pilot looks erratic, and the mean of what was flown serves better than its median.
    fit = RecipeFit(features=0, price=2, squared=True) if scant else RecipeFit(features=2, price=1)
    return Recipe(max(delay_s, OWN_LAG_S), round(max(delay_s - OWN_LAG_S, 0.0), 1), (fit, fit, fit))


def chosen_recipe(base: ControllerSpec, folds: Sequence[Fold], recipe: Recipe) -> Recipe:
    """Improve the recipe one part at a time."""
    scant = folds[0].fitter.scant
    stages: list[Callable[[Recipe], Iterator[Recipe]]] = [
        _delays,
        *(partial(_fits, channel, scant) for channel in range(len(CHANNELS))),
        _finishes,
    ]
    for stage in progress(stages, "Choosing rules"):
        options = list(stage(recipe))
        contests = [([built(base, fold.fitter, each) for each in options], fold.windows) for fold in folds]
        recipe = options[best_of(base, contests, _LUCK * scant)]
    return recipe


def refitted(
    base: ControllerSpec, duels: Sequence[Demonstration], whole: Fitter, folds: Sequence[Fold], recipe: Recipe
) -> Rules:
    """Return the recipe's rules from all the duels, with the reaction time at which they fly most like the pilot.

    A tree that is grown again can differ from the one that was tried, so it has to outfly that one; or, where
    several were tried, one that knows the geometry alone.
    """
    windows = windows_in(list(enumerate(duels)), whole.cycles, _FINAL_WINDOWS)
    plain = recipe._replace(fits=tuple(fit and fit._replace(features=0) for fit in recipe.fits))
    rival = built(base, folds[0].fitter, recipe) if len(folds) == 1 else built(base, whole, plain)
    finalists = [built(base, whole, recipe), rival]
    reactions_s = dict.fromkeys(round(max(recipe.reaction_s + change_s, 0.0), 1) for change_s in _SOONER_OR_LATER_S)
    timed = [spec.model_copy(update={"reaction_s": reaction_s}) for spec in finalists for reaction_s in reactions_s]
    return timed[best_of(base, [(timed, windows)])]


def built(base: ControllerSpec, fitter: Fitter, recipe: Recipe) -> Rules:
    return rules_of(base).model_copy(update={"rules": fitter.rules(recipe), "reaction_s": recipe.reaction_s})


def best_of(
    base: ControllerSpec, contests: Sequence[tuple[Sequence[Rules], Sequence[Demonstration]]], margin: float = 0.0
) -> int:
    """Return the place of the rules that fly most like the pilot. The first must be beaten by the margin."""
    keys = [
        repr([(spec.rules, spec.reaction_s) for spec in alike])
        for alike in zip(*(specs for specs, _ in contests), strict=True)
    ]
    distinct = [place for place, key in enumerate(keys) if key not in keys[:place]]
    if len(distinct) == 1:
        return 0
    figures_m = unlikeness_m(
        [([with_rules(base, specs[place]) for place in distinct], windows) for specs, windows in contests]
    )
    flown_s = sum(contests[0][0][0].shown_s.values())
    lengths = np.mean([[len(specs[place].rules) for place in distinct] for specs, _ in contests], axis=0)
    costs = figures_m * (1.0 + max(_RULE_COST_S / flown_s, _LEAST_RULE_COST) * lengths)
    costs[0] *= 1.0 - margin
    return distinct[int(np.argmin(costs))]


def _delays(recipe: Recipe) -> Iterator[Recipe]:
    """Smooth flying fits a long delay nearly as well as the true one, so shorter ones are tried too."""
    yield recipe
    for reaction_s in (round(recipe.reaction_s / 2, 1), 0.0):
        if reaction_s < recipe.reaction_s - CYCLE_S:
            yield recipe._replace(delay_s=reaction_s + OWN_LAG_S, reaction_s=reaction_s)


def _fits(channel: int, scant: bool, recipe: Recipe) -> Iterator[Recipe]:
    # A short fight drifts up or down, and a clone that copied that would leave its opponent. Nor can so little tell a
    # pilot who finishes a move from a rule that copies the moment before.
    if scant:
        yield recipe.with_fit(channel, None) if channel == PITCHING else recipe
    for features, price in product(range(len(FEATURE_SETS) - scant), range(len(LEAF_PRICES))):
        yield recipe.with_fit(channel, RecipeFit(features, price, squared=scant))


def _finishes(recipe: Recipe) -> Iterator[Recipe]:
    by_median = tuple(fit and fit._replace(squared=False) for fit in recipe.fits)
    for fits, narrowed in product((recipe.fits, by_median), (True, False)):
        yield recipe._replace(fits=fits, narrowed=narrowed)
