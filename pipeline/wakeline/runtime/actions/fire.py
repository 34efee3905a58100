"""Simulated fire, which lowers the target's hull strength. It is ranges, angles and times: nothing is flown."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from wakeline.compiled import Ints, inner_kernel, lean_kernel
from wakeline.geometry.earth import distance_m
from wakeline.geometry.nearby import frame_at, offset_in
from wakeline.geometry.relative import angle_between_deg, norm, velocity_mps
from wakeline.runtime.action import Action, Batch
from wakeline.runtime.command import Event
from wakeline.runtime.damage import strike
from wakeline.runtime.draws import draw
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Distance
from wakeline.runtime.phrases import duration, length_words, who
from wakeline.runtime.records import Record, Table
from wakeline.runtime.states import SHOT_AT, SHOT_BY, SHOT_SEEN_S, Observation, States
from wakeline.runtime.tables import ACTIVE, View, order_layout

_SLACK_S = 1e-6


class Fire(Action):
    """Shoot whenever the target has been within a range and an angle for long enough."""

    TRAITS = ("has_goal",)
    ORDER = order_layout(
        "range_m min_range_m off_nose_deg hold_s every_s flight_s held_from_s next_s "
        "shot_range_m lands_s from_lat from_lon from_alt_m",  # the shot in flight
        "shots fired aimed_at shot_at",
        "shoots",
    )

    target: str
    range_m: Distance = 1000.0
    min_range_m: Distance = 0.0
    off_nose_deg: float = Field(default=180.0, gt=0, le=180)
    """The widest angle between our velocity and the target."""
    hold_s: float = Field(default=0.0, ge=0, le=3600)
    """How long the range and the angle must have held."""
    every_s: PositiveFloat = 5.0
    """The least time between shots. The next one also waits until the last has landed."""
    shots: int | None = Field(default=None, ge=0, le=1_000_000)
    """How many it has for the whole run. By default they never run out."""
    flight_s: float = Field(default=0.0, ge=0, le=3600)
    """How long a shot from `range_m` takes to land. A nearer one lands sooner, in proportion."""
    reach_m: Distance | None = None
    """A shot misses if, when it lands, the target is further than this from where it was fired."""
    chance: float = Field(default=1.0, ge=0, le=1)
    """That any other shot hits."""
    damage: float = Field(default=2.0, ge=0, le=100)
    """Hull strength, of 100, that the target loses to each hit. An aircraft with none left is out of the run."""

    @model_validator(mode="after")
    def _has_room_to_shoot(self) -> Self:
        if self.min_range_m > self.range_m:
            raise ValueError("min_range_m is beyond range_m, so it could never shoot. Lower it, or raise range_m.")
        return self

    def words(self, airborne: bool) -> str:
        said = f"fire on {who(self.target)} within {length_words(self.range_m)}"
        said += f" but beyond {length_words(self.min_range_m)}" if self.min_range_m else ""
        said += f" and {self.off_nose_deg:g}° of the {'nose' if airborne else 'bow'}" * (self.off_nose_deg < 180)
        return said + (f", once that has held for {self.hold_s:g} s" if self.hold_s else "")

    def details(self, limits: Limits | None) -> list[str]:
        clauses = [f"takes up to {duration(self.flight_s)} to land"] if self.flight_s else []
        if self.reach_m is not None:
            clauses.append(f"misses a target that is by then over {length_words(self.reach_m)} from where it was fired")
        clauses += [f"hits {100 * self.chance:.0f} % of the time"] if self.chance < 1 else []
        lines = [f"A shot {', and '.join(clauses)}."] if clauses else []
        return lines + ([] if self.shots is None else [f"It has {self.shots} shot{'s' * (self.shots != 1)}."])


class FireBatch(Batch[Fire]):
    def begin(self, view: View, begun: Ints) -> None:
        """The shots that are left, and the one in flight, outlast a turn of a loop."""
        self.orders["held_from_s"][begun] = self.orders["next_s"][begun] = np.nan
        self.orders["aimed_at"][begun] = -1

    def act(self, view: View, observation: Observation) -> Sequence[Event]:
        if not _aim(view, self.orders):
            return ()
        orders, states, events = self.orders, observation.states, []
        for number in np.flatnonzero(orders["shoots"]).tolist():
            events += self._shoot(view, states, number)
        for number in np.flatnonzero(orders["lands_s"] <= view.time_s).tolist():
            events += self._land(view, states, number)
        return events

    def _shoot(self, view: View, states: States, number: int) -> list[Event]:
        order, owner = self.orders[number], view.steps["owner"][self.orders["step"][number]]
        row, target = int(view.own[owner]), int(order["shot_at"])
        order["from_lat"], order["from_lon"], order["from_alt_m"] = states.motion[:3, row]
        until_s, seen_s = states.shot_until_s, max(order["lands_s"], view.time_s + SHOT_SEEN_S)
        until_s[SHOT_BY, row] = max(until_s[SHOT_BY, row], seen_s)
        if not states.ghost[row]:
            until_s[SHOT_AT, target] = max(until_s[SHOT_AT, target], seen_s)
        if not (view.helms["airborne"][owner] or order["flight_s"]):  # a ship's fire is logged by its hits
            return []
        return [Event(view.time_s, row, "shot", target, f"{order['shot_range_m']:.0f} m")]

    def _land(self, view: View, states: States, number: int) -> list[Event]:
        """A shot lands even if its step has ended, or its shooter has been killed."""
        order, fire = self.orders[number], self.actions[number]
        owner, order["lands_s"] = view.steps["owner"][order["step"]], np.nan
        row, target, helm = int(view.own[owner]), int(order["shot_at"]), view.helms.view(np.recarray)[owner]
        level_m = distance_m(order["from_lat"], order["from_lon"], states.lat[target], states.lon[target])
        if not states.present[target] or states.hull[target] <= 0.0:
            why = "the target was gone"
        elif fire.reach_m is not None and np.hypot(level_m, states.alt_m[target] - order["from_alt_m"]) > fire.reach_m:
            why = "out of reach"
        elif fire.chance < 1.0 and draw(helm, int(order["step"] - helm.first_step), int(order["fired"])) >= fire.chance:
            why = "by chance"
        else:
            return strike(states, view.time_s, row, target, "fire", fire.damage)
        return [Event(view.time_s, row, "miss", target, why)]


@lean_kernel
def _aim(view: View, orders: Table) -> bool:
    """Mark the orders that shoot now, and tell whether any shoots or has a shot land."""
    busy = False
    for order in orders:
        order.shoots = view.steps[order.step].status == ACTIVE and _has_held(view, order)
        if order.shoots:
            order.fired, order.shot_at = max(order.fired, 0) + 1, order.aimed_at
            order.next_s = view.time_s + order.every_s - _SLACK_S
            order.lands_s = view.time_s + order.flight_s * order.shot_range_m / max(order.range_m, 1.0)
        busy |= order.lands_s <= view.time_s or order.shoots
    return busy


@inner_kernel
def _has_held(view: View, order: Record) -> bool:
    step, motion = view.steps[order.step], view.motion
    row, target = view.own[step.owner], view.roles[step.owner, step.role]
    # A killed aircraft leaves its role, and the step goes on against whoever fills that next.
    step.holds = order.aimed_at >= 0 and view.hull[order.aimed_at] <= 0.0
    since_s, order.held_from_s = order.held_from_s if target == order.aimed_at else math.nan, math.nan
    if target < 0:
        return False
    order.aimed_at = target
    if view.hull[target] <= 0.0:
        step.holds = step.finished = True
        return False
    east_m, north_m = offset_in(frame_at(motion[0, row], motion[1, row]), motion[0, target], motion[1, target])
    sight_m = (east_m, north_m, motion[2, target] - motion[2, row])
    range_m, velocity = norm(sight_m), velocity_mps(max(motion[3, row], 1e-3), motion[4, row], motion[5, row])
    wide = order.off_nose_deg < 180.0 and angle_between_deg(velocity, sight_m) > order.off_nose_deg
    if wide or not order.min_range_m <= range_m <= order.range_m:
        return False
    order.held_from_s = view.time_s if math.isnan(since_s) else since_s
    loaded = (
        math.isnan(order.lands_s) and not view.time_s < order.next_s and not 0 <= order.shots <= max(order.fired, 0)
    )
    if not loaded or view.hull[row] <= 0.0 or view.time_s - order.held_from_s < order.hold_s - _SLACK_S:
        return False
    order.shot_range_m = range_m
    return True
