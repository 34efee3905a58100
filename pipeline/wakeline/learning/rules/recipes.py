"""The ways in which rules can be fitted to a pilot's cycles. Closed-loop flight chooses among them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wakeline.learning.rules.cycles import Cycles
from wakeline.learning.rules.envelope import power_shown
from wakeline.learning.rules.figures import NO_FIGURE
from wakeline.learning.rules.merging import rules_of
from wakeline.learning.rules.prior import Figures, band_rules, pooled_rule, scales_of
from wakeline.learning.rules.repertoire import Channel, pace_limits, peak_of
from wakeline.learning.rules.trees import FIRST_POSITION, Grower, Tree
from wakeline.runtime.actions.rules import features as f
from wakeline.runtime.actions.rules.channels import PACING, PITCHING, TURNING
from wakeline.runtime.actions.rules.rule import Rule
from wakeline.runtime.actions.rules.situations import POSITION_COUNT
from wakeline.runtime.limits import Limits

# Each set of features holds those before it.
FEATURE_SETS = ("geometry", "motion and prediction", "memory of the last pass", "its own last move")
LEAF_PRICES = ((0.006, 2.0), (0.02, 7.0), (0.06, 20.0), (0.15, 60.0))
_MOST_LEAVES = (14, 9, 7)
_MOST_ROWS = 6000


class RecipeFit(NamedTuple):
    features: int  # a place in FEATURE_SETS
    price: int  # a place in LEAF_PRICES
    squared: bool = False


class Recipe(NamedTuple):
    delay_s: float  # from a percept to the flying that it is fitted to
    reaction_s: float
    fits: tuple[RecipeFit | None, ...]  # by channel; None leaves it to the pooled rule
    figures: Figures  # of the pooled rule
    narrowed: bool = True
    powered: bool = True  # the aircraft has thrust and drag
    spread: float = 1.0  # of the trees' rules, as a share of the pooled rule's
    carries_on: bool = True  # they do so too

    @property
    def varies(self) -> bool:
        """Whether runs from one start differ, in the situations that were shown."""
        return bool(self.spread or self.carries_on or not (self.fits[TURNING] and self.fits[PITCHING]))

    def with_fit(self, channel: int, fit: RecipeFit | None) -> "Recipe":
        return self._replace(fits=(*self.fits[:channel], fit, *self.fits[channel + 1 :]))


@dataclass
class Fitter:
    """Fits rules to one set of cycles by any recipe, and never does the same work twice."""

    cycles: Cycles
    limits: Limits
    scant: bool  # too little was shown to tell a habit from an accident, unless it is a plain one
    handed: bool = False
    _growers: dict[tuple[float, int, bool, bool], Grower] = field(default_factory=dict)
    _trees: dict[tuple[Grower, int], list[Tree]] = field(default_factory=dict)
    _rules: dict[tuple[int, bool], list[Rule]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._scales, self._power = scales_of(self.cycles), power_shown(self.cycles, self.limits.max_speed_mps)

    def limits_for(self, recipe: Recipe) -> Limits:
        return self.limits.model_copy(update={"power": self._power if recipe.powered else None})

    def rules(self, recipe: Recipe) -> list[Rule]:
        """Return the rules of the recipe's trees, and last the pooled ones, for whatever they leave."""
        pooled = pooled_rule(recipe.figures, self._scales, self.limits.max_speed_mps)
        turns, pitches, paces = (
            [_varied(rule, pooled, recipe) for rule in self._tree_rules(recipe, channel, fit)] if fit else []
            for channel, fit in enumerate(recipe.fits)
        )
        band = [] if pitches else band_rules(self._scales)
        pulls = any(rule.fly == "pull" for rule in turns)  # which sets the pitch too, unless an earlier rule has
        return [*(pitches + turns if pulls else turns + pitches), *paces, *band, pooled]

    def _tree_rules(self, recipe: Recipe, channel: int, fit: RecipeFit) -> list[Rule]:
        grower = self._grower(recipe, channel, fit.squared)
        if (grower, fit.features) not in self._trees:
            self._trees[grower, fit.features] = grower.grown(self._columns(channel, fit.features), LEAF_PRICES)
        tree = self._trees[grower, fit.features][fit.price]
        if (id(tree), recipe.narrowed) not in self._rules:
            self._rules[id(tree), recipe.narrowed] = rules_of(tree, grower, recipe.narrowed)
        return self._rules[id(tree), recipe.narrowed]

    def _grower(self, recipe: Recipe, which: int, squared: bool) -> Grower:
        key = recipe.delay_s, which, squared, recipe.powered and which == PACING
        if key not in self._growers:
            cycles = self.cycles.delayed(recipe.delay_s)
            if which != TURNING:  # a figure sets the pitch and the speed too
                cycles = cycles.rows(np.flatnonzero(cycles.figure == NO_FIGURE))
            cycles = cycles.thinned(_MOST_ROWS)
            pace, peak = pace_limits(self.limits_for(recipe)), peak_of(cycles, which)
            channel = Channel(which, cycles, pace, peak, squared, self.handed, self.scant)
            self._growers[key] = Grower(channel, _MOST_LEAVES[which])
        return self._growers[key]

    def _columns(self, channel: int, richest: int) -> list[int]:
        motion = f.ANGLE_OFF, f.ELEVATION, f.ITS_TURN, f.ITS_CLIMB, f.HEIGHT
        sets = (
            [f.RANGE, f.TO_SIDE, f.ASPECT, f.OFF_NOSE, f.CLOSURE, f.ABOVE, f.MISSILE]
            + [f.BEARING] * (self.handed and channel == TURNING)
            + [f.LEADER_RANGE, f.LEADER_TO_OPPONENT, f.LEADER_OFF_NOSE] * self.cycles.has_leader,
            [*motion, f.PREDICTED_RANGE, f.PREDICTED_OFF_NOSE, *range(FIRST_POSITION, FIRST_POSITION + POSITION_COUNT)],
            [f.SINCE_PASS, f.CLOSEST, f.FARTHEST],
            # Causal confusion: "dive while fast" and "go fast while diving" both fit, and together never let go.
            [f.TURN, f.CLIMB, f.SPEED],
        )
        return [column for columns in sets[: richest + 1] for column in columns]


def _varied(rule: Rule, pooled: Rule, recipe: Recipe) -> Rule:
    """Return a tree's rule with the recipe's share of the pooled rule's spread, and its carrying on."""
    update = {}
    if rule.fly:
        update["turn_spread_dps"] = round(recipe.spread * pooled.turn_spread_dps, 1)
        update["carry_on_s"] = pooled.carry_on_s * recipe.carries_on
    if rule.pitch_key:
        update["pitch_spread_dps"] = round(recipe.spread * pooled.pitch_spread_dps, 1)
    return rule.model_copy(update=update)
