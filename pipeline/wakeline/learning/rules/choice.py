"""The choice of features, depth, timing and spread, by the energy score on parts of the duels that were left out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from wakeline.compiled import Floats
from wakeline.learning.rules.cycles import Cycles
from wakeline.learning.rules.likeness import HORIZON_S, LONGEST_S, RUNS, Contestant, Replay, energy_scores_m, windows_in
from wakeline.learning.rules.prior import Figures, most_probable
from wakeline.learning.rules.recipes import FEATURE_SETS, LEAF_PRICES, Fitter, Recipe, RecipeFit
from wakeline.progress import progress
from wakeline.runtime.actions.rules.channels import CHANNELS
from wakeline.runtime.actions.rules.features import CYCLE_S
from wakeline.runtime.composing import rules_of, with_rules
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration

OWN_LAG_S = 0.4  # half a cycle and the start of a roll: the clone is this late with no reaction time at all
_SOONER_OR_LATER_S = (0.0, -0.2, -0.4, -0.7, 0.2)
_FINAL_RUNS = 120
_FOLDS = 3
PLENTY_S = 500.0  # with this much, one fold tells enough
_LUCK = 0.1  # with less, one of many candidates is this much closer by chance
_BLOCK_S = 300.0
_RULE_COST_S = 4.0  # each rule must make the flying more alike by the share that this is of the seconds flown
_LEAST_RULE_COST = 0.004
# A short fight has no use for deep trees, and cannot tell a pilot who finishes a move from a copy of the moment before.
_SCANT_FITS = (0, 2), (1, 3)  # the sets of features, and the prices
_SPREADS = (0.0, 0.25, 0.5, 1.0)


@dataclass(frozen=True)
class Fold:
    fitter: Fitter
    left_out: Cycles
    windows: list[Replay]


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
            fitter = Fitter(cycles.rows(np.flatnonzero(~out)), whole.limits, whole.scant, whole.handed)
            folds.append(Fold(fitter, cycles.rows(np.flatnonzero(out)), windows_in(held, cycles, _longest_s(whole))))
    return folds


def _longest_s(fitter: Fitter) -> float:
    return HORIZON_S if fitter.scant else LONGEST_S


def pooled_recipe(figures: Figures) -> Recipe:
    return Recipe(OWN_LAG_S, 0.0, (None,) * len(CHANNELS), figures)


def pooled_scores_m(
    base: ControllerSpec, whole: Fitter, windows: Sequence[Replay], candidates: Sequence[Figures]
) -> Floats:
    """Return the score of the pooled rule alone, with each set of figures."""
    return energy_scores_m([([built(base, whole, pooled_recipe(figures)) for figures in candidates], windows)])


def own_figures(base: ControllerSpec, duels: Sequence[Demonstration], whole: Fitter, prior: Figures) -> Figures:
    """Return the figures of the pooled rule for this pilot."""
    if not (windows := windows_in(list(enumerate(duels)), whole.cycles, HORIZON_S)):
        return prior
    replays = min(len(whole.cycles) * CYCLE_S / HORIZON_S, len(windows))
    return most_probable(prior, partial(pooled_scores_m, base, whole, windows), replays)


def chosen_recipe(base: ControllerSpec, folds: Sequence[Fold], recipe: Recipe, delay_s: float) -> Recipe:
    """Improve the recipe one part at a time."""
    scant = folds[0].fitter.scant
    stages: list[Callable[[Recipe], Iterator[Recipe]]] = [
        partial(_trees, delay_s, scant),
        _delays,
        *(partial(_fits, channel, scant) for channel in range(len(CHANNELS))),
        _finishes,
        _spreads,
    ]
    for stage in progress(stages, "Choosing rules"):
        options = list(stage(recipe))
        contests = [([built(base, fold.fitter, each) for each in options], fold.windows) for fold in folds]
        recipe = options[best_of(contests, _LUCK * scant)]
    return recipe


def refitted(
    base: ControllerSpec, duels: Sequence[Demonstration], whole: Fitter, folds: Sequence[Fold], recipe: Recipe
) -> ControllerSpec:
    """Return the recipe's controller from all the duels, with the reaction time at which it flies most like the pilot.

    A tree that is grown again can differ from the one that was tried, so it has to outfly that one; or, where
    several were tried, one that knows the geometry alone.
    """
    if not any(recipe.fits):
        return built(base, whole, recipe).spec
    most = _FINAL_RUNS // (RUNS if recipe.varies else 1)
    windows = windows_in(list(enumerate(duels)), whole.cycles, _longest_s(whole), most)
    plain = recipe._replace(fits=tuple(fit and fit._replace(features=0) for fit in recipe.fits))
    finalists = (whole, recipe), (folds[0].fitter, recipe) if len(folds) == 1 else (whole, plain)
    reactions_s = dict.fromkeys(round(max(recipe.reaction_s + change_s, 0.0), 1) for change_s in _SOONER_OR_LATER_S)
    timed = [
        built(base, fitter, finalist._replace(reaction_s=reaction_s))
        for fitter, finalist in finalists
        for reaction_s in reactions_s
    ]
    return timed[best_of([(timed, windows)])].spec


def built(base: ControllerSpec, fitter: Fitter, recipe: Recipe) -> Contestant:
    rules = rules_of(base).model_copy(update={"rules": fitter.rules(recipe), "reaction_s": recipe.reaction_s})
    spec = with_rules(base, rules).model_copy(update={"limits": fitter.limits_for(recipe)})
    return Contestant(spec, RUNS if recipe.varies else 1)


def best_of(contests: Sequence[tuple[Sequence[Contestant], Sequence[Replay]]], margin: float = 0.0) -> int:
    """Return the place of the controller that flies most like the pilot. The first must be beaten by the margin."""
    alike = list(zip(*(entries for entries, _ in contests), strict=True))
    distinct = [place for place, entries in enumerate(alike) if entries not in alike[:place]]
    if len(distinct) == 1:
        return 0
    scores_m = energy_scores_m([([entries[place] for place in distinct], windows) for entries, windows in contests])
    flown_s = sum(rules_of(alike[0][0].spec).shown_s.values())
    lengths = np.mean([[len(rules_of(spec).rules) for spec, _ in alike[place]] for place in distinct], axis=1)
    costs = scores_m * (1.0 + max(_RULE_COST_S / flown_s, _LEAST_RULE_COST) * lengths)
    costs[0] *= 1.0 - margin
    return distinct[int(np.argmin(costs))]


def _trees(delay_s: float, scant: bool, recipe: Recipe) -> Iterator[Recipe]:
    """Try a tree for every channel at once, since a habit such as a zoom fits only when all three have it."""
    yield recipe
    # With little to go on, a pilot looks erratic, and the mean of what was flown serves better than its median.
    fit = RecipeFit(features=0, price=2, squared=True) if scant else RecipeFit(features=2, price=1)
    # A pilot who is quicker than the clone can be is matched by rules that see it coming.
    timing = max(delay_s, OWN_LAG_S), round(max(delay_s - OWN_LAG_S, 0.0), 1)
    trees = Recipe(*timing, (fit,) * len(CHANNELS), recipe.figures)
    for powered, varied in product((False, True), repeat=2):
        yield trees._replace(powered=powered, spread=float(varied), carries_on=varied)


def _delays(recipe: Recipe) -> Iterator[Recipe]:
    """Smooth flying fits a long delay nearly as well as the true one, so shorter ones are tried too."""
    yield recipe
    for reaction_s in (round(recipe.reaction_s / 2, 1), 0.0):
        if reaction_s < recipe.reaction_s - CYCLE_S:
            yield recipe._replace(delay_s=reaction_s + OWN_LAG_S, reaction_s=reaction_s)


def _fits(channel: int, scant: bool, recipe: Recipe) -> Iterator[Recipe]:
    yield recipe
    if scant:  # with plenty, the pilot's own rules say what was flown, even where other pilots' would score alike
        yield recipe.with_fit(channel, None)
    for features, price in product(*(_SCANT_FITS if scant else map(range, map(len, (FEATURE_SETS, LEAF_PRICES))))):
        yield recipe.with_fit(channel, RecipeFit(features, price, squared=scant))


def _finishes(recipe: Recipe) -> Iterator[Recipe]:
    by_median = tuple(fit and fit._replace(squared=False) for fit in recipe.fits)
    for fits, narrowed in product((recipe.fits, by_median), (True, False)):
        yield recipe._replace(fits=fits, narrowed=narrowed)


def _spreads(recipe: Recipe) -> Iterator[Recipe]:
    yield recipe
    yield recipe._replace(powered=not recipe.powered)
    for spread, carries_on in product(_SPREADS, (False, True)):
        yield recipe._replace(spread=spread, carries_on=carries_on)
