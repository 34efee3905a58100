"""How often a controller's decisions are the pilot's, moment by moment, on a recorded duel."""

from dataclasses import dataclass

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, kernel
from wakeline.learning.rules.cycles import Cycles
from wakeline.learning.rules.figures import NO_FIGURE
from wakeline.learning.rules.repertoire import pace_limits, peak_of, predict
from wakeline.runtime.actions.rules.action import Rules
from wakeline.runtime.actions.rules.channels import CHANNELS, MODE, NAMED, PITCHING, TURNING
from wakeline.runtime.actions.rules.features import CYCLE_S
from wakeline.runtime.actions.rules.program import Program, choose, program_of
from wakeline.runtime.limits import Limits

_DECIDED_SHARE = 0.25  # of the channel's peak: a gentler rate than this is flying straight, or steadily


@dataclass(frozen=True)
class Agreement:
    """Both are by (row, channel)."""

    rule: Ints
    agrees: Bools  # both went left, straight or right; raised, held or lowered the nose; gained, kept or lost speed

    @property
    def maneuvers(self) -> float:
        """The share of moments at which both the turn and the pitch agree."""
        return float(self.agrees[:, [TURNING, PITCHING]].all(axis=1).mean())


def agreement(rule_set: Rules, cycles: Cycles, limits: Limits) -> Agreement:
    """The cycles must already be delayed."""
    program = program_of([rule_set])
    chosen = _choices(program, cycles.percepts)
    agrees = np.zeros(chosen.shape, dtype=bool)
    for channel in range(len(CHANNELS)):
        least = _DECIDED_SHARE * peak_of(cycles, channel)
        for rule in np.unique(chosen[chosen[:, channel] >= 0, channel]):
            rows, action = np.flatnonzero(chosen[:, channel] == rule), program.actions[rule, channel]
            asked = predict(channel, action[None], cycles.percepts, cycles.flown, rows, pace_limits(limits))[:, 0]
            same = _way(asked, least) == _way(cycles.flown[rows, channel], least)
            if channel == TURNING:
                same = (
                    cycles.figure[rows] == action[MODE]
                    if action[MODE] >= NAMED
                    else same & (cycles.figure[rows] == NO_FIGURE)
                )
            agrees[rows, channel] = same
    begun = cycles.figure != NO_FIGURE
    agrees[begun] = agrees[begun, TURNING, None]
    return Agreement(chosen, agrees)


def with_support(rule_set: Rules, cycles: Cycles, limits: Limits) -> Rules:
    """Return the rules with each rule's support and accuracy. Only a pooled rule stays without any support."""
    found = agreement(rule_set, cycles, limits)
    rules = [
        rule.model_copy(
            update={
                "support_s": round(np.count_nonzero((found.rule == place).any(axis=1)) * CYCLE_S, 1),
                "accuracy": round(float(agrees.mean()), 2) if len(agrees) else None,
            }
        )
        for place, rule in enumerate(rule_set.rules)
        if len(agrees := found.agrees[found.rule == place]) or rule.pooled
    ]
    return rule_set.model_copy(update={"rules": rules})


def _way(rates: Floats, least: float) -> Floats:
    return np.asarray(np.sign(rates) * (np.abs(rates) > least))


@kernel
def _choices(program: Program, percepts: Floats) -> Ints:
    chosen = np.empty((len(percepts), 3), dtype=np.int64)
    for row in range(len(percepts)):
        choose(program, 0, percepts[row], False, chosen[row])
    return chosen
