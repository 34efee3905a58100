"""A fighter's tactic at long range: holding the opponent at one angle off the nose."""

import math
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from wakeline.compiled import Floats, Ints, Numbers, formula, lean_kernel
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.nearby import clip, frame_at, offset_in
from wakeline.runtime.action import Action, Batch, Briefing
from wakeline.runtime.actions.maneuver import OFF_DEG
from wakeline.runtime.actions.rules.action import OPPONENT
from wakeline.runtime.draws import next_draws
from wakeline.runtime.fitting import place_of
from wakeline.runtime.parts import Distance, Height
from wakeline.runtime.phrases import knots, who
from wakeline.runtime.records import Table
from wakeline.runtime.tables import ACTIVE, View, order_layout

CRUISE, COMMIT, TURN_BACK = "cruise", "commit", "turn_back"
TACTICS = {COMMIT: 0.0, **{name: OFF_DEG[name] for name in ("crank", "beam", "drag")}, TURN_BACK: 0.0}
SIDES = {"left": -1.0, "right": 1.0}
HELD_DEG = 12.0  # how well a pilot holds an angle
TURNING_DPS = 1.5  # half a standard-rate turn
MOST_OFF_DEG = 220.0
_OVERSHOT_DEG = 60.0  # it turns back by up to this from beyond dead astern; from further, it goes on round
_LEAD_DEG = 90.0  # the course ordered lies at most this far round, so that the turn goes the way meant
_FADE_S = 80.0  # as for nearest replays
_UNSHOWN = math.log(1.1)  # a range this far outside those shown counts as one standard deviation,
_MOST_UNSHOWN = 1.5  # up to so many: it tells steps apart, but the angle alone is enough to join one
_MIRRORED = 0.5  # added for one that does it to the other hand
_SPEED_LAG_S = 1.0  # of an aircraft behind its orders
_IN_THE_TURN = 1.0  # the misfit of one that is still turning towards the angle


class Tactic(Action):
    """Commit, crank, beam, drag or turn back. Its goal is reached when the opponent lies at the angle.

    A cruise comes before those, and holds its course.
    """

    FAMILY = "tactics"
    ORDER = order_layout(
        "off_deg side turn_rate_dps speed_mps settle_s alt_m climb_mps least_m most_m "
        "lasts_s first_s first_mps first_deg carried_deg carried_m"
    )

    name: Literal["cruise", "commit", "crank", "beam", "drag", "turn_back"]
    target: str = OPPONENT
    off_deg: float | None = Field(default=None, ge=0, le=MOST_OFF_DEG)
    """How far it turns from the target: by default 0, 50, 90, 170 and 0. Over 180, it turns on past dead astern."""
    turn: Literal["left", "right"] | None = None
    """Which way it turns away. By default, so that the target stays on the side where it lies."""
    turn_rate_dps: float | None = Field(default=None, gt=0, le=90)
    """By default, the vehicle's fastest."""
    speed_mps: PositiveFloat | None = None
    """By default, that at the start of the step. So is the height."""
    settle_s: float = Field(default=1.0, ge=0.1, le=3600)
    """The time constant with which its speed goes over to that."""
    alt_m: Height | None = None
    climb_mps: PositiveFloat | None = None
    """The fastest climb or descent to `alt_m`."""
    shown_m: tuple[Distance, Distance] | None = None
    """The least and the greatest range at which it was shown. It helps an aircraft to join at the right step."""

    @model_validator(mode="before")
    @classmethod
    def _by_name_alone(cls, content: Any) -> Any:
        return {"name": content} if isinstance(content, str) else content

    @model_validator(mode="after")
    def _knows_its_way_round(self) -> Self:
        if self.held_deg > 180 and self.turn is None:
            raise ValueError("an off_deg over 180 needs the way round. Add `turn: left` or `turn: right`.")
        if self.name == CRUISE and (self.off_deg is not None or self.turn):
            raise ValueError("a cruise holds its course. Remove off_deg and turn, or name another tactic.")
        return self

    @property
    def held_deg(self) -> float:
        return TACTICS.get(self.name, math.nan) if self.off_deg is None else self.off_deg

    def words(self, airborne: bool) -> str:
        how = f" {self.turn}" if self.turn and self.held_deg else ""
        how += f" at {self.turn_rate_dps:g}°/s" if self.turn_rate_dps else ""
        off_deg = abs(wrap_180(self.held_deg))
        said = f"turn{how} and hold {who(self.target)} " + (
            f"{off_deg:.0f}° off the nose" if off_deg else "on the nose"
        )
        said = "hold course" if self.name == CRUISE else said
        said += f", at {knots(self.speed_mps)}" if self.speed_mps else ""
        said += "" if self.alt_m is None else f", at a height of {self.alt_m:,.0f} m"
        return f"{self.name.replace('_', ' ')}: {said}"

    def announcement(self, label: str, airborne: bool) -> tuple[str, str]:
        return "maneuver", self.name

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        least_m, most_m = self.shown_m or (0.0, math.inf)
        order = {"off_deg": self.held_deg, "side": SIDES.get(self.turn or ""), "least_m": least_m, "most_m": most_m}
        steps = briefing.controller.steps  # type: ignore[attr-defined]
        timers_s = [each.lasted_s for step in steps if step.tactic is self for _, each in step.triggers()]
        order["lasts_s"] = min(filter(None, timers_s), default=0.0)
        return super().order(briefing) | order | dict.fromkeys(("carried_deg", "carried_m"), 0.0)

    @staticmethod
    @lean_kernel
    def steer(view: View, orders: Table) -> None:
        for order in orders:
            step, motion = view.steps[order.step], view.motion
            if step.status != ACTIVE:
                continue
            row, target = view.own[step.owner], view.roles[step.owner, step.role]
            if math.isnan(order.first_mps):
                order.first_s, order.first_mps, order.first_deg = view.time_s, motion[3, row], motion[4, row]
                order.speed_mps = order.first_mps if math.isnan(order.speed_mps) else order.speed_mps
                order.alt_m = motion[2, row] if math.isnan(order.alt_m) else order.alt_m
            if target < 0:
                continue
            east_m, north_m = offset_in(frame_at(motion[0, row], motion[1, row]), motion[0, target], motion[1, target])
            lies_deg, lasted_s = wrap_180(bearing_deg(east_m, north_m) - motion[4, row]), view.time_s - order.first_s
            order.side = away_from(lies_deg) if math.isnan(order.side) else order.side
            left = math.exp(-lasted_s / _FADE_S)
            turn_deg = to_turn_deg(lies_deg, order.off_deg, order.side) - left * order.carried_deg
            turn_deg = wrap_180(order.first_deg - motion[4, row]) if math.isnan(order.off_deg) else turn_deg
            step.course_deg = motion[4, row] + clip(turn_deg, -_LEAD_DEG, _LEAD_DEG)
            step.speed_mps = settling_mps(order.first_mps, order.speed_mps, order.settle_s, lasted_s + _SPEED_LAG_S)
            step.alt_m, step.holds = order.alt_m + left * order.carried_m, abs(turn_deg) < HELD_DEG
            step.turn_rate_dps, step.climb_mps = order.turn_rate_dps, order.climb_mps

    @staticmethod
    def misfit(view: View, orders: Table) -> Floats:
        return _best_side(view, orders).misfit


class TacticBatch(Batch[Tactic]):
    def join(self, view: View, chosen: Ints) -> None:
        """One that already holds the angle keeps its own angle, speed and height at first, and lets those fade.

        If the step ends by the clock, it is some way into that time, which is drawn.
        """
        orders = self.orders[chosen]
        own, fit = view.own[view.steps["owner"][orders["step"]]], _best_side(view, orders)
        holding = ~(np.abs(fit.turn_deg) > 2 * HELD_DEG) & (np.abs(view.start_turn_dps[own]) < TURNING_DPS)
        orders["carried_deg"] = np.nan_to_num(fit.turn_deg) * holding
        orders["carried_m"] = np.nan_to_num(view.motion[2, own] - orders["alt_m"]) * holding
        orders["settle_s"] = np.maximum(orders["settle_s"], _FADE_S * holding)
        orders["side"] = fit.side
        self.orders[chosen] = orders
        timed = orders[holding & (orders["lasts_s"] > 0.0)]
        shares = next_draws(view.helms, view.steps["owner"][timed["step"]])
        view.steps["began_s"][timed["step"]] -= shares * timed["lasts_s"]


class _Siding(NamedTuple):
    misfit: Floats
    side: Floats
    turn_deg: Floats


@formula
def settling_mps(first_mps: Numbers, speed_mps: Numbers, settle_s: Numbers, lasted_s: Numbers) -> Numbers:
    return speed_mps + (first_mps - speed_mps) * np.exp(-lasted_s / settle_s)


@formula
def away_from(lies_deg: Numbers) -> Numbers:
    """Return the side to turn to, 1 for right, that leaves a target at this relative bearing on its own side."""
    return 1.0 - 2.0 * (lies_deg > 0.0)


@formula
def to_turn_deg(lies_deg: Numbers, off_deg: Numbers, side: Numbers) -> Numbers:
    """Return the turn to the right that puts a target at this relative bearing `off_deg` behind a turn to `side`."""
    turn_deg = side * lies_deg + off_deg
    return side * (turn_deg - 360.0 * (turn_deg > 360.0 - _OVERSHOT_DEG))


def _best_side(view: View, orders: Table) -> _Siding:
    """Return how each entity fits its order, to whichever hand fits better. Without a target the misfit is NaN."""
    steps, motion = view.steps[orders["step"]], view.motion
    own, target = view.own[steps["owner"]], view.roles[steps["owner"], steps["role"]]
    sight_m = np.where(target >= 0, place_of(motion, own, motion[0, target], motion[1, target]), np.nan)
    lies_deg, range_m = wrap_180(np.angle(sight_m, deg=True) - motion[4, own]), np.maximum(np.abs(sight_m), 1.0)
    sides = np.where(np.isnan(orders["side"]), away_from(lies_deg), orders["side"]) * np.array([[1.0], [-1.0]])
    turns_deg, turn_dps = to_turn_deg(lies_deg, orders["off_deg"], sides), view.start_turn_dps[own]
    turning = np.sign(turns_deg) * turn_dps > TURNING_DPS
    holding = np.hypot(turns_deg / HELD_DEG, turn_dps / (2 * TURNING_DPS))
    angles = np.minimum(holding, np.where(turning, _IN_THE_TURN, np.inf))
    angles = np.where(np.isnan(orders["off_deg"]), np.abs(turn_dps) / TURNING_DPS, angles)
    best = (angles[1] + _MIRRORED < angles[0]).astype(np.int64), np.arange(len(orders))
    outside = np.maximum(orders["least_m"] / range_m, range_m / np.maximum(orders["most_m"], 1.0))
    misfit = angles[best] + _MIRRORED * best[0] + np.clip(np.log(np.maximum(outside, 1.0)) / _UNSHOWN, 0, _MOST_UNSHOWN)
    return _Siding(misfit, sides[best], turns_deg[best])
