"""Sets of rules as the arrays that the agent's kernel reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, lean_kernel
from wakeline.runtime.actions.rules.channels import (
    ACTION_SIZE,
    CHANNELS,
    CIRCLE,
    MODE,
    NAMED,
    PACES,
    PITCHES,
    TOWARD,
    TURNING,
    TURNS,
)
from wakeline.runtime.actions.rules.features import FEATURES, ITS_MANEUVER, SITUATION
from wakeline.runtime.actions.rules.rule import Condition, Rule
from wakeline.runtime.actions.rules.rule_set import RuleSet
from wakeline.runtime.actions.rules.wording import labelled, situations_of
from wakeline.runtime.flight.tasks import LOOP, MANEUVERS

UNLIMITED_DPS = 1000.0
FIGURE = NAMED + LOOP  # from this mode on, a manoeuvre has an end: loop, split-S and Immelmann
_SITUATIONS, _MANEUVERS, _FIRST_TEST, _END_TEST = range(4)


class Program(NamedTuple):
    """The rules of several controllers, one after another."""

    gates: Ints  # by rule: a bit for each situation, a bit for each manoeuvre of the opponent, and its span of tests
    tests: Floats  # feature, sign, and the value that the feature times the sign must exceed
    actions: Floats  # (rule, channel, action); the mode is -1 where the rule leaves the channel alone
    starts: Ints  # controller i has the rules starts[i]:starts[i + 1]


def program_of(rule_sets: Sequence[RuleSet]) -> Program:
    gates, deeds, starts = [], [], [0]
    tests: list[tuple[int, float, float]] = []
    for rule_set in rule_sets:
        for _, rule in labelled(rule_set):
            first = len(tests)
            for feature, over, value in map(Condition.parse, rule.conditions):
                tests.append((list(FEATURES).index(feature), *((1.0, value) if over else (-1.0, -value))))
            seen = {MANEUVERS.index(name) for name in rule.opponent_flies or MANEUVERS}
            gates.append((_bits(situations_of(rule_set, rule)), _bits(seen), first, len(tests)))
            deeds.append((_turn(rule), _pitch(rule), _pace(rule)))
        starts.append(len(gates))
    return Program(
        np.array(gates, dtype=np.int64).reshape(-1, 4),
        np.array(tests, dtype=np.float64).reshape(-1, 3),
        np.array(deeds, dtype=np.float64).reshape(-1, len(CHANNELS), ACTION_SIZE),
        np.array(starts, dtype=np.int64),
    )


@lean_kernel
def choose(program: Program, controller: int, percept: Floats, resting: bool, chosen: Ints) -> None:
    """Set `chosen` to the first rule that applies and sets each channel, or -1. At rest it begins no figure."""
    gates, tests, deeds, starts = program
    situation, maneuver = int(percept[SITUATION]), int(percept[ITS_MANEUVER])
    for channel in range(len(chosen)):
        chosen[channel] = -1
    for rule in range(starts[controller], starts[controller + 1]):
        holds = (gates[rule, _SITUATIONS] >> situation) & (gates[rule, _MANEUVERS] >> maneuver) & 1 == 1
        holds = holds and not (resting and deeds[rule, TURNING, MODE] >= FIGURE)
        test = gates[rule, _FIRST_TEST]
        while holds and test < gates[rule, _END_TEST]:
            holds = percept[int(tests[test, 0])] * tests[test, 1] > tests[test, 2]
            test += 1
        for channel in range(len(chosen)):
            if holds and chosen[channel] < 0 and deeds[rule, channel, MODE] >= 0:
                chosen[channel] = rule


def _bits(codes: set[int]) -> int:
    return sum(1 << code for code in codes)


_UNSET = (-1.0, 0.0, 0.0, 0.0, 0.0)


def _turn(rule: Rule) -> tuple[float, ...]:
    if rule.fly is None:
        return _UNSET
    rate_dps = rule.rate_dps or UNLIMITED_DPS
    if rule.fly == "beam":
        return TOWARD, 90.0, rate_dps, rule.ease_s, rule.lead_s
    if rule.fly == "circle":
        return CIRCLE, rule.circle_m, rate_dps, rule.ease_s, rule.spiral_m
    if rule.fly in TURNS and (rule.rate_dps or rule.fly not in ("turn_left", "turn_right")):
        return TURNS.index(rule.fly), rule.to_side_deg, rate_dps, rule.ease_s, rule.lead_s
    return NAMED + MANEUVERS.index(rule.fly), 0.0, rate_dps, 0.0, 0.0


def _pitch(rule: Rule) -> tuple[float, ...]:
    key = rule.chosen(PITCHES)
    if key is None:
        return _UNSET
    return PITCHES.index(key), getattr(rule, key), rule.pitch_dps or UNLIMITED_DPS, rule.settle_s, rule.steepest_deg


def _pace(rule: Rule) -> tuple[float, ...]:
    key = rule.chosen(PACES)
    return _UNSET if key is None else (PACES.index(key), getattr(rule, key), 0.0, rule.close_s, 0.0)
