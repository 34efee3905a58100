"""From a tree's leaves to a short list of rules, in round numbers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.learning.rules.trees import FIRST_POSITION, Grower, Node, Tree
from wakeline.runtime.actions.rules import channels as act
from wakeline.runtime.actions.rules.features import FEATURES
from wakeline.runtime.actions.rules.rule import Condition, Rule, Schedule
from wakeline.runtime.actions.rules.situations import POSITIONS
from wakeline.runtime.flight.tasks import MANEUVERS

_DECIMALS = {"m": -1, "deg": 0, "mps": 0, "dps": 1, "s": 1}


class _Test(NamedTuple):
    column: int
    over: bool
    threshold: float


class _Draft(NamedTuple):
    tests: tuple[_Test, ...]
    action: int


def rules_of(tree: Tree, grower: Grower, narrowed: bool) -> list[Rule]:
    """Return rules that decide as the tree does. If `narrowed`, each keeps to the positions that it was seen in."""
    table, losses = grower.table, grower.channel.losses(tree.actions, grower.rows)
    drafts = list(_paths(tree.root, ()))
    # The action with the most leaves needs none of them: it is what is left when no other rule applies.
    usual = int(np.argmax(np.bincount([draft.action for draft in drafts])))
    drafts = sorted((draft for draft in drafts if draft.action != usual), key=lambda draft: len(draft.tests))
    drafts = _shortened([*drafts, _Draft((), usual)], table, losses, tree.price / 20)
    deciding, shown = _deciding(drafts, table), table[:, FIRST_POSITION:].any(axis=0)
    rules = []
    for place, draft in enumerate(drafts):
        positions = np.ones(len(POSITIONS), dtype=bool)
        for column, over, _ in draft.tests:
            if column >= FIRST_POSITION:
                positions &= (np.arange(len(POSITIONS)) == column - FIRST_POSITION) == over
        if narrowed and draft.tests:
            positions &= table[deciding == place, FIRST_POSITION:].any(axis=0)
        premises = {
            "in": [] if positions[shown].all() else np.compress(positions & shown, POSITIONS).tolist(),
            "if": [
                str(Condition(list(FEATURES)[test.column], *test[1:]))
                for test in sorted(draft.tests)
                if test.column < FIRST_POSITION
            ],
        }
        if (positions & shown).any():
            deed = _deed(grower.channel.which, tree.actions[draft.action])
            rules.append(Rule.model_validate(premises | deed | {"support_s": 0.0}))
    return rules


def _paths(node: Node, tests: tuple[_Test, ...]) -> Iterator[_Draft]:
    if not node.sides:
        yield _Draft(tests, node.action)
    for over, side in enumerate(node.sides):
        test = _Test(node.column, bool(over), _rounded(node.column, node.threshold))
        alike = [each for each in (*tests, test) if each[:2] == test[:2]]
        tightest = max(alike) if over else min(alike)
        yield from _paths(side, (*(each for each in tests if each not in alike), tightest))


def _rounded(column: int, threshold: float) -> float:
    if column >= FIRST_POSITION:
        return 0.5
    decimals = _DECIMALS[list(FEATURES)[column].rpartition("_")[2]] + (abs(threshold) < 10.0)
    return round(threshold, min(decimals, 1)) + 0.0


def _holds(draft: _Draft, table: Floats) -> Bools:
    holds = np.ones(len(table), dtype=bool)
    for column, over, threshold in draft.tests:
        holds &= (table[:, column] > threshold) == over
    return holds


def _deciding(drafts: list[_Draft], table: Floats) -> Any:
    return np.argmax([_holds(draft, table) for draft in drafts], axis=0)


def _shortened(drafts: list[_Draft], table: Floats, losses: Floats, slack: float) -> list[_Draft]:
    """Drop each test, and then each rule, that the demonstrations do not need."""

    def loss(tried: list[_Draft]) -> float:
        chosen = np.array([draft.action for draft in tried])[_deciding(tried, table)]
        return float(losses[np.arange(len(table)), chosen].sum())

    least = loss(drafts)
    for place in range(len(drafts) - 1):
        for test in drafts[place].tests:
            fewer = _Draft(tuple(each for each in drafts[place].tests if each != test), drafts[place].action)
            if (tried := loss([*drafts[:place], fewer, *drafts[place + 1 :]])) <= least + slack:
                drafts[place], least = fewer, min(least, tried)
    for place in reversed(range(len(drafts) - 1)):
        if loss(drafts[:place] + drafts[place + 1 :]) <= least + 4 * slack:
            del drafts[place]
    return drafts[: 1 + next(place for place, draft in enumerate(drafts) if not draft.tests)]


def _deed(channel: int, action: Floats) -> dict[str, Any]:
    mode, whom = int(action[act.MODE]), {"steer_by": "leader"} if action[act.OF_LEADER] else {}
    rate, ease, reach = (round(float(action[column]), 1) for column in (act.RATE, act.EASE, act.REACH))
    if channel == act.PACING and mode == act.KEEP_RANGE:
        return whom | {"keep_range_m": _setting(action, -1), "close_s": ease}
    if channel == act.PACING:
        return whom | {act.PACES[mode]: _setting(action, 1)}  # half a metre a second adds up in a long chase
    if channel == act.PITCHING:
        keys: dict[int, dict[str, Any]] = {
            act.PATH: {},
            act.AIM: {"steepest_deg": round(reach)},
            act.PLANE: {"ease_s": ease, "lead_s": reach},
        }
        amount = _setting(action, 0 if mode in keys else -1)
        shape = keys.get(mode, {"steepest_deg": round(reach), "settle_s": ease})
        return whom | {act.PITCHES[mode]: amount, "pitch_dps": rate} | shape
    if mode == act.STRAIGHT:
        return {"fly": "straight"}
    if mode >= act.LEFT:
        return {"fly": act.TURNS[mode] if mode < act.NAMED else MANEUVERS[mode - act.NAMED], "rate_dps": max(rate, 0.1)}
    steering = {"rate_dps": rate, "ease_s": ease, "lead_s": reach, "to_side_deg": _setting(action, 0)}
    return whom | {"fly": act.TURNS[mode]} | steering


def _setting(action: Floats, decimals: int) -> float | Schedule:
    """Return the action's amount, or its schedule."""
    first, last = (round(float(action[column]), decimals) + 0.0 for column in (act.AMOUNT, act.HIGH_AMOUNT))
    if action[act.BY] == act.UNSCHEDULED or first == last:
        return first
    at = float(round(action[act.BY_LOW])), float(round(action[act.BY_HIGH]))
    return Schedule(by=list(FEATURES)[int(action[act.BY])], at=at, values=(first, last))
