"""From the controllers of a batch of entities to their tables."""

import math
import zlib
from collections import defaultdict
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple, get_args

import numpy as np

from wakeline.compiled import Floats
from wakeline.runtime.action import Action, Briefing
from wakeline.runtime.catalogue import ACTIONS
from wakeline.runtime.draws import VARIETY, stratum
from wakeline.runtime.flow import Flow
from wakeline.runtime.hulls import size_m
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import OWN
from wakeline.runtime.records import Table, filled
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Link, Step
from wakeline.runtime.tables import BRANCH, FLOW, HELM, LINK, OWN_ROLE, STEP, TRIGGER, WAITING, Tables
from wakeline.runtime.triggers import Trigger

_USUAL_LAG_S = 2.5
_USUAL_AIR_LAG_S = 1.4
_IDLE_DRAG_MPS2 = 1.3  # an aircraft slows only by its drag, however strong its engine
_MOST_DEVIATIONS = 2.0
_NORMAL = NormalDist()
_RECORDS = {"helms": HELM, "steps": STEP, "flows": FLOW, "links": LINK, "branches": BRANCH, "triggers": TRIGGER}


class Occasion(NamedTuple):
    """Which run an entity is driven in."""

    start: int  # the runs of one start share this number, and their draws are stratified
    run: int = 0
    runs: int = 1
    epoch_s: float = math.nan  # the UTC time at which the run's clock reads 0


class _Plan:
    """What the entities that share a controller have in common."""

    def __init__(self, spec: ControllerSpec) -> None:
        steps = spec.steps
        self.kinds = [step.kind for step in steps]
        self.numbers = {step.id: number for number, step in enumerate(steps)}
        self.roles = {OWN: OWN_ROLE} | {name: column for column, name in enumerate(spec.roles)}
        self.flow = flow = Flow(steps) if any(step.after or step.next for step in steps) else None
        self.earlier: list[list[Action]] = [[] for _ in steps]
        self.is_last = [True] * len(steps)
        if flow and spec.join:
            steering = {n: getattr(steps[n], kind) for n, kind in enumerate(self.kinds) if steps[n].takes_helm}
            self.earlier = [
                [steering[n] for n in flow.leading_to(number) if n in steering] for number in range(len(steps))
            ]
            self.is_last = [steering.keys().isdisjoint(flow.following(number)) for number in range(len(steps))]


class TableBuilder:
    def __init__(
        self, specs: Sequence[ControllerSpec], limits: Sequence[Limits], seed: int, occasions: Sequence[Occasion]
    ) -> None:
        self.steps: list[Step] = []  # as written, in the order of their tables
        self.triggers: list[Trigger] = []
        self.briefings: dict[str, list[Briefing[Any]]] = defaultdict(list)
        self._rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _RECORDS}
        self._orders: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._seed, self._random = seed, np.random.default_rng(seed)
        handling = {key: _handling(each) for key, each in {id(each): each for each in limits}.items()}
        plans = {key: _Plan(spec) for key, spec in {id(spec): spec for spec in specs}.items()}
        for spec, own_limits, occasion in zip(specs, limits, occasions, strict=True):
            self._plan, self._varied = plans[id(spec)], 0
            self._variety = float(occasion.runs > 1) if spec.variety is None else spec.variety
            self._helm = handling[id(own_limits)] | {
                "first_step": len(self.steps),
                "end_step": len(self.steps) + len(spec.steps),
                "draw_key": zlib.crc32(f"{seed} {occasion.start}".encode()) >> 1,
                "run": occasion.run,
                "runs": occasion.runs,
            }
            for number in range(len(spec.steps)):
                self._add_step(spec, number, own_limits, occasion)
            self._rows["helms"].append(self._helm)

    def tables(self) -> Tables:
        return Tables(**{name: filled(record, self._rows[name]) for name, record in _RECORDS.items()})

    def orders(self, kind: str) -> Table:
        return filled(ACTIONS[kind].ORDER, self._orders[kind])

    def _add_step(self, spec: ControllerSpec, number: int, limits: Limits, occasion: Occasion) -> None:
        plan, step, place = self._plan, spec.steps[number], len(self._rows["helms"])
        kind = plan.kinds[number]
        action, orders = getattr(step, kind), self._orders[kind]
        row = {"owner": place, "order": len(orders), "status": WAITING, "news": 0} | dict.fromkeys(action.TRAITS, True)
        if roles := action.roles():
            row["role"] = plan.roles[next(iter(roles.values()))]
        deviations = self._deviations if self._variety else None
        briefing = Briefing(
            action, place, limits, spec, self._seed, occasion.epoch_s, deviations, plan.earlier[number],
            plan.is_last[number],
        )  # fmt: skip
        self.briefings[kind].append(briefing)
        orders.append(action.order(briefing) | {"step": len(self.steps)})
        if plan.flow or step.when or step.until:
            row["flow"] = len(self._rows["flows"])
            self._rows["flows"].append(self._flow(step, number))
        self.steps.append(step)
        self._rows["steps"].append(row)

    def _flow(self, step: Step, number: int) -> dict[str, Any]:
        links, branches, flow = self._rows["links"], self._rows["branches"], self._plan.flow
        row = {"first_link": len(links), "first_branch": len(branches), "departures": 0}
        row |= {"first_when": len(self.triggers), "dormant": flow is not None and number in flow.dormant}
        row["first_until"] = self._add_triggers(step.when)
        row["end_until"] = self._add_triggers(step.until)
        links += [{"step": self._row_of(id_), "kind": get_args(Link).index(link)} for id_, link in step.after.items()]
        for branch in step.next:
            span = {"first_when": len(self.triggers), "end_when": self._add_triggers(branch.when)}
            branches.append({"step": self._row_of(branch.to), "share": branch.share, **span})
        return row | {"end_link": len(links), "end_branch": len(branches)}

    def _row_of(self, step_id: str) -> int:
        return int(self._helm["first_step"]) + self._plan.numbers[step_id]

    def _add_triggers(self, triggers: Sequence[Trigger]) -> int:
        """Add them, and return where their span ends."""
        self._rows["triggers"] += map(self._trigger, triggers)
        self.triggers += triggers
        return len(self.triggers)

    def _trigger(self, trigger: Trigger) -> dict[str, Any]:
        row: dict[str, Any] = {"kind": Trigger.CHOICES.index(trigger.kind), "owner": len(self._rows["helms"])}
        if trigger.goal_reached is not None:
            row["step"] = self._row_of(trigger.goal_reached)
        elif trigger.absent is not None:
            row["of"] = self._plan.roles[trigger.absent]
        elif trigger.shot is not None:
            row["of"] = self._plan.roles[trigger.shot.by or trigger.shot.at or OWN]
        elif isinstance(trigger.chosen, float):
            row["threshold"] = trigger.chosen
        else:
            keys = {key: value for key, value in vars(trigger.chosen).items() if value is not None}
            row |= keys | {key: self._plan.roles[keys[key]] for key in ("of", "to") if key in keys}
            for key in ("within_m", "beyond_m", "range_m", "above_mps", "below_mps", "below", "default_s"):
                if key in keys:
                    row |= {"threshold": keys[key], "above": key in ("beyond_m", "above_mps")}
        if self._variety and trigger.spread:
            shift = trigger.spread * self._deviations(1)[0]
            row |= {key: max(row[key] + shift, row[key] / 2) for key in ("threshold", "default_after_s") if key in row}
        return row

    def _deviations(self, count: int) -> Floats:
        """Return by how many standard deviations this entity differs from the mean, stratified over its runs."""
        key, run, runs = (self._helm[name] for name in ("draw_key", "run", "runs"))
        shares = [
            (stratum(key, run, runs, VARIETY, decision) + _NORMAL.cdf(within)) / runs
            for decision, within in enumerate(self._random.standard_normal(count), self._varied)
        ]
        self._varied += count
        deviations: Floats = np.clip([*map(_NORMAL.inv_cdf, shares)], -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return self._variety * deviations


def _handling(limits: Limits) -> dict[str, Any]:
    turn_rate, airborne = math.radians(limits.turn_rate_dps), limits.kind == "air"
    length_m, width_m = size_m(limits.length_m or 0.0, limits.width_m or 0.0)
    usual_braking_mps2 = min(limits.acceleration_mps2, _IDLE_DRAG_MPS2 if airborne else math.inf)
    return {
        "max_speed_mps": limits.max_speed_mps,
        "min_speed_mps": limits.min_speed_mps * airborne,
        "acceleration_mps2": limits.acceleration_mps2,
        "deceleration_mps2": limits.deceleration_mps2 or usual_braking_mps2,
        "turn_rate": turn_rate,
        "lag_s": max(limits.turn_lag_s or (_USUAL_AIR_LAG_S if airborne else _USUAL_LAG_S), 1.0),
        "length_m": length_m,
        "width_m": width_m,
        "airborne": airborne,
        "shortfall_m": 0.0,
    }
