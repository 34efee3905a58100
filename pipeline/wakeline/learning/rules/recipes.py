"""The ways in which rules can be fitted to a pilot's cycles. Closed-loop flight chooses among them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wakeline.learning.rules.cycles import Cycles
from wakeline.learning.rules.figures import NO_FIGURE
from wakeline.learning.rules.merging import rules_of
from wakeline.learning.rules.repertoire import Channel, pace_limits, peak_of
from wakeline.learning.rules.trees import FIRST_POSITION, Grower, Tree
from wakeline.runtime.actions.rules import features as f
from wakeline.runtime.actions.rules.channels import TURNING
from wakeline.runtime.actions.rules.rule import Rule
from wakeline.runtime.actions.rules.situations import POSITION_COUNT
from wakeline.runtime.limits import Limits

# Each set of features holds those before it.
FEATURE_SETS = ("geometry", "motion and prediction", "memory of the last pass", "its own last move")
LEAF_PRICES = ((0.006, 2.0), (0.02, 7.0), (0.06, 20.0), (0.15, 60.0))
_MOST_LEAVES = (14, 9, 7)
_MOST_ROWS = 6000
_OWN_MOVE = (f.TURN, f.CLIMB, f.SPEED)  # by channel


class RecipeFit(NamedTuple):
    features: int  # a place in FEATURE_SETS
    price: int  # a place in LEAF_PRICES
    squared: bool = False


class Recipe(NamedTuple):
    delay_s: float  # from a percept to the flying that it is fitted to
    reaction_s: float
    fits: tuple[RecipeFit | None, ...]  # by channel; None leaves it to the general-purpose rules
    narrowed: bool = True

    def with_fit(self, channel: int, fit: RecipeFit | None) -> "Recipe":
        return self._replace(fits=(*self.fits[:channel], fit, *self.fits[channel + 1 :]))


@dataclass
class Fitter:
    """Fits rules to one set of cycles by any recipe, and never does the same work twice."""

    cycles: Cycles
    limits: Limits
    handed: bool
    scant: bool  # too little was shown to tell a habit from an accident, unless it is a plain one
    _growers: dict[tuple[float, int, bool], Grower] = field(default_factory=dict)
    _trees: dict[tuple[Grower, int], list[Tree]] = field(default_factory=dict)
    _rules: dict[tuple[int, bool], list[Rule]] = field(default_factory=dict)

    def rules(self, recipe: Recipe) -> list[Rule]:
        rules = []
        for channel, fit in enumerate(recipe.fits):
            if fit is None:
                continue
            grower = self._grower(recipe.delay_s, channel, fit.squared)
            if (grower, fit.features) not in self._trees:
                self._trees[grower, fit.features] = grower.grown(self._columns(channel, fit.features), LEAF_PRICES)
            tree = self._trees[grower, fit.features][fit.price]
            if (id(tree), recipe.narrowed) not in self._rules:
                self._rules[id(tree), recipe.narrowed] = rules_of(tree, grower, recipe.narrowed)
            rules += self._rules[id(tree), recipe.narrowed]
        return rules

    def _grower(self, delay_s: float, which: int, squared: bool) -> Grower:
        if (delay_s, which, squared) not in self._growers:
            cycles = self.cycles.delayed(delay_s)
            if which != TURNING:  # a figure sets the pitch and the speed too
                cycles = cycles.rows(np.flatnonzero(cycles.figure == NO_FIGURE))
            cycles = cycles.thinned(_MOST_ROWS)
            pace, peak = pace_limits(self.limits), peak_of(cycles, which)
            channel = Channel(which, cycles, pace, peak, squared, self.handed, self.scant)
            self._growers[delay_s, which, squared] = Grower(channel, _MOST_LEAVES[which])
        return self._growers[delay_s, which, squared]

    def _columns(self, channel: int, richest: int) -> list[int]:
        own = _OWN_MOVE[channel]
        sets = (
            [f.RANGE, f.TO_SIDE, f.ASPECT, f.OFF_NOSE, f.CLOSURE, f.ABOVE, f.MISSILE]
            + [f.BEARING] * (self.handed and channel == TURNING),
            [f.ANGLE_OFF, f.ELEVATION, f.ITS_TURN, f.ITS_CLIMB, f.HEIGHT, f.PREDICTED_RANGE, f.PREDICTED_OFF_NOSE]
            + [column for column in _OWN_MOVE if column != own]
            + list(range(FIRST_POSITION, FIRST_POSITION + POSITION_COUNT)),
            [f.SINCE_PASS, f.CLOSEST, f.FARTHEST],
            [own],
        )
        return [column for columns in sets[: richest + 1] for column in columns]
