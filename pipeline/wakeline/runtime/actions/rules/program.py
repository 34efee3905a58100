"""Sets of rules as the arrays that the agent's kernel reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, lean_kernel
from wakeline.runtime.actions.rules import channels as act
from wakeline.runtime.actions.rules.channels import (
    ACTION_SIZE,
    BY,
    CHANNELS,
    MODE,
    NAMED,
    OF_LEADER,
    TURNING,
    action_row,
)
from wakeline.runtime.actions.rules.features import FEATURES, ITS_MANEUVER, PERCEPT_SIZE, RANGE, SITUATION
from wakeline.runtime.actions.rules.rule import Condition, Rule, Schedule
from wakeline.runtime.actions.rules.rule_set import RuleSet
from wakeline.runtime.actions.rules.situations import SITUATIONS
from wakeline.runtime.actions.rules.wording import labelled, situations_of
from wakeline.runtime.flight.tasks import LOOP, MANEUVERS

UNLIMITED_DPS = 1000.0
FIGURE = NAMED + LOOP  # from this mode on, a manoeuvre has an end: loop, split-S and Immelmann
_SITUATIONS, _MANEUVERS, _FIRST_TEST, _END_TEST = range(4)
_EVERY_SITUATION, _EVERY_MANEUVER = (1 << len(SITUATIONS)) - 1, (1 << len(MANEUVERS)) - 1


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
            first, actions = len(tests), _actions(rule)
            for feature, over, value in map(Condition.parse, rule.conditions):
                tests.append((list(FEATURES).index(feature), *((1.0, value) if over else (-1.0, -value))))
            # What it steers by must be there. An aircraft that is not has NaN for its features, which fails any test.
            needed = {RANGE + PERCEPT_SIZE * int(actions[0, OF_LEADER]), *actions[:, BY]} - {act.UNSCHEDULED}
            tests += [(feature, 1.0, -np.inf) for feature in sorted(needed)]
            seen = {MANEUVERS.index(name) for name in rule.opponent_flies or MANEUVERS}
            gates.append((_bits(situations_of(rule_set, rule)), _bits(seen), first, len(tests)))
            deeds.append(actions)
        starts.append(len(gates))
    return Program(
        np.array(gates, dtype=np.int64).reshape(-1, 4),
        np.array(tests, dtype=np.float64).reshape(-1, 3),
        np.array(deeds, dtype=np.float64).reshape(-1, len(CHANNELS), ACTION_SIZE),
        np.array(starts, dtype=np.int64),
    )


@lean_kernel
def choose(program: Program, controller: int, seen: Floats, resting: bool, chosen: Ints) -> None:
    """Set `chosen` to the first rule that applies and sets each channel, or -1. At rest it begins no figure."""
    gates, tests, deeds, starts = program
    situation, maneuver = _EVERY_SITUATION, _EVERY_MANEUVER  # with no opponent, a rule must not depend on either
    if not np.isnan(seen[SITUATION]):
        situation, maneuver = 1 << int(seen[SITUATION]), 1 << int(seen[ITS_MANEUVER])
    for channel in range(len(chosen)):
        chosen[channel] = -1
    for rule in range(starts[controller], starts[controller + 1]):
        holds = gates[rule, _SITUATIONS] & situation == situation and gates[rule, _MANEUVERS] & maneuver == maneuver
        holds = holds and not (resting and deeds[rule, TURNING, MODE] >= FIGURE)
        test = gates[rule, _FIRST_TEST]
        while holds and test < gates[rule, _END_TEST]:
            holds = seen[int(tests[test, 0])] * tests[test, 1] > tests[test, 2]
            test += 1
        for channel in range(len(chosen)):
            if holds and chosen[channel] < 0 and deeds[rule, channel, MODE] >= 0:
                chosen[channel] = rule


def _bits(codes: set[int]) -> int:
    return sum(1 << code for code in codes)


def _actions(rule: Rule) -> Floats:
    actions = np.array([_turn(rule), _pitch(rule), _pace(rule)])
    actions[:, OF_LEADER], actions[:, act.CARRY_ON_S] = rule.steer_by == "leader", rule.carry_on_s
    actions[:, act.SPREAD] = rule.turn_spread_dps, rule.pitch_spread_dps, 0.0
    return actions


def _action(mode: int, amount: float | Schedule, *settings: float) -> Floats:
    if not isinstance(amount, Schedule):
        return action_row(mode, amount, *settings)
    action = action_row(mode, amount.values[0], *settings)
    action[BY : act.HIGH_AMOUNT + 1] = list(FEATURES).index(amount.by), *amount.at, amount.values[1]
    return action


_UNSET = action_row(-1)


def _turn(rule: Rule) -> Floats:
    if rule.fly is None:
        return _UNSET
    settings = rule.rate_dps or UNLIMITED_DPS, rule.ease_s, rule.lead_s
    if rule.fly == "beam":
        return _action(act.TOWARD, 90.0, *settings)
    if rule.fly == "circle":
        ranges_m = rule.circle_m - rule.spiral_m, rule.circle_m + rule.spiral_m
        by = "leader_range_m" if rule.steer_by == "leader" else "range_m"
        return _action(act.TOWARD, Schedule(by=by, at=ranges_m, values=(180.0, 0.0)), *settings[:2])
    if rule.fly == "pull":
        return _action(act.PULL, rule.plane_deg or 0.0, *settings)
    if rule.fly in act.TURNS and (rule.rate_dps or rule.fly not in ("turn_left", "turn_right")):
        return _action(act.TURNS.index(rule.fly), rule.to_side_deg, *settings)
    return _action(NAMED + MANEUVERS.index(rule.fly), 0.0, settings[0])


def _pitch(rule: Rule) -> Floats:
    key = rule.pitch_key
    if key == "plane_deg":
        rate_dps = rule.pitch_dps or rule.rate_dps or UNLIMITED_DPS
        return _action(act.PLANE, rule.plane_deg or 0.0, rate_dps, rule.ease_s, rule.lead_s)
    if key is None:
        return _UNSET
    settings = rule.pitch_dps or UNLIMITED_DPS, rule.settle_s, rule.steepest_deg
    return _action(act.PITCHES.index(key), getattr(rule, key), *settings)


def _pace(rule: Rule) -> Floats:
    key = rule.chosen(act.PACES)
    return _UNSET if key is None else _action(act.PACES.index(key), getattr(rule, key), 0.0, rule.close_s)
