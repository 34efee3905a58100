"""One manoeuvre of an aircraft, flown by its pilot."""

import math
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from wakeline.compiled import Bools, Floats, Ints, inner_kernel, lean_kernel
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.nearby import clip, frame_at, length, offset_in
from wakeline.runtime.action import Action, Briefing
from wakeline.runtime.cockpit import PilotedBatch
from wakeline.runtime.command import Event
from wakeline.runtime.filters.ground import least_climb_mps
from wakeline.runtime.flight.maneuvers import FIGURES, FLOWN, NAMES
from wakeline.runtime.flight.pilot import ALT, CLIMB, COURSE, FLOOR_M, LOAD, ROLL_RATE, SPEED, TURN_RATE
from wakeline.runtime.flight.tasks import FOLLOW
from wakeline.runtime.parts import Height
from wakeline.runtime.phrases import who
from wakeline.runtime.records import Record, Table
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import ACTIVE, View, order_layout

TARGET = "target"
OFF_DEG = {"pursuit": 0.0, "crank": 50.0, "beam": 90.0, "drag": 170.0}  # these hold the target so far off the nose
_TASKS = {**{name: NAMES.index(name) for name in FLOWN}, **dict.fromkeys(("fly", *OFF_DEG), FOLLOW)}
_ASKED = ("heading_deg", "speed_mps", "alt_m", "turn_rate_dps", "climb_mps", "roll_rate_dps", "load_g")
_STEEPEST_RISE = 0.5


class Maneuver(Action):
    """Written as `loop`, as `{turn_left: 20}` with its seconds, or as `{turn_left: {seconds: 20, load_g: 3}}`."""

    FAMILY = "maneuvers"
    TRAITS = ("takes_helm", "piloted", "announced")
    ORDER = order_layout(
        f"seconds off_deg within_m beyond_m floor_m {' '.join(_ASKED)} asked_s", "task", "figure endless nearer_side"
    )

    name: str
    seconds: PositiveFloat | None = None
    """A loop, split-S or Immelmann that has not ended by then is abandoned."""
    heading_deg: float | None = None
    speed_mps: PositiveFloat | None = None
    alt_m: float | None = None
    turn_rate_dps: float | None = None
    climb_mps: float | None = None
    roll_rate_dps: float | None = None
    load_g: float | None = None
    off_deg: float | None = Field(default=None, ge=-180, le=180)
    """Where a pursuit, crank, beam or drag holds the target, to the right. By default, on the side where it lies."""
    within_m: PositiveFloat | None = None
    """It ends once the level range to the target is less."""
    beyond_m: PositiveFloat | None = None
    target: str = TARGET
    """The role that those three keys refer to."""
    floor_m: Height = FLOOR_M
    """The least height above the ground to which it descends, unless `alt_m` orders less."""

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, content: Any) -> Any:
        if isinstance(content, str):
            return {"name": content}
        if isinstance(content, dict) and "name" not in content:
            if len(content) != 1:
                raise ValueError("an item names one manoeuvre, such as `loop` or `{turn_left: 20}`. Split it up.")
            ((name, how),) = content.items()
            return {"name": name, **(how if isinstance(how, dict) else {"seconds": how})}
        return content

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        spelt = name.strip().lower().replace("-", "_").replace(" ", "_")
        if spelt not in _TASKS:
            near = get_close_matches(spelt, _TASKS, n=1)
            cure = f"Did you mean {near[0]!r}?" if near else f"Use one of: {', '.join(_TASKS)}."
            raise ValueError(f"{name!r} is no manoeuvre that the pilot flies. {cure}")
        return spelt

    @model_validator(mode="after")
    def _asks_what_it_can_use(self) -> Self:
        for key in ("heading_deg", "alt_m", "roll_rate_dps"):
            if self.name != "fly" and getattr(self, key) is not None:
                raise ValueError(f"{self.name} takes no {key}. Remove it, or use `fly`.")
        if self.off_deg is not None and self.name not in OFF_DEG:
            raise ValueError(f"{self.name} takes no off_deg. Remove it, or use one of: {', '.join(OFF_DEG)}.")
        return self

    @property
    def endless(self) -> bool:
        """Whether it goes on until something else ends its step."""
        return not (_TASKS[self.name] in FIGURES or self.seconds or self.within_m or self.beyond_m)

    def roles(self) -> dict[str, str]:
        return {"target": self.target} if self.name in OFF_DEG or self.within_m or self.beyond_m else {}

    def words(self, airborne: bool) -> str:
        how = ", ".join(f"{key} {value:g}" for key in ("off_deg", *_ASKED) if (value := getattr(self, key)) is not None)
        ends = [f" for {self.seconds:g} s"] if self.seconds else []
        for word, range_m in (("within", self.within_m), ("beyond", self.beyond_m)):
            ends += [f" until {who(self.target)} is {word} {range_m:,.0f} m"] if range_m else []
        return "fly" + f" {self.name}" * (self.name != "fly") + (f" ({how})" if how else "") + " or".join(ends)

    def announcement(self, label: str, airborne: bool) -> tuple[str, str]:
        return "maneuver", self.name

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        task = _TASKS[self.name]
        side = {"off_deg": OFF_DEG.get(self.name), "nearer_side": True} if self.off_deg is None else {}
        return super().order(briefing) | side | {"task": task, "figure": task in FIGURES, "endless": self.endless}


class ManeuverBatch(PilotedBatch[Maneuver]):
    def look(self, view: View) -> None:
        _finish(view, self.orders, self.pilot.busy)

    def begin(self, view: View, begun: Ints) -> None:
        super().begin(view, begun)
        orders = self.orders[begun]
        places = view.steps["owner"][orders["step"]]
        self.pilot.restart(places[orders["figure"] & (orders["task"] == self.pilot.task[places])])

    def act(self, view: View, observation: Observation) -> Sequence[Event]:
        pilot, arena = self.pilot, observation.states.arena
        _ask(view, self.orders, arena, observation.ground_m, pilot.task, pilot.asked.values, pilot.floor_m)
        return ()


@inner_kernel
def _sight_m(view: View, step: Record) -> tuple[float, float, float]:
    """Return how far east, north and up the target lies, or NaN without one."""
    row, target, motion = view.own[step.owner], view.roles[step.owner, step.role], view.motion
    if step.role < 0 or target < 0:
        return math.nan, math.nan, math.nan
    east_m, north_m = offset_in(frame_at(motion[0, row], motion[1, row]), motion[0, target], motion[1, target])
    return east_m, north_m, motion[2, target] - motion[2, row]


@lean_kernel
def _finish(view: View, orders: Table, busy: Bools) -> None:
    for order in orders:
        step = view.steps[order.step]
        if step.status == ACTIVE and not step.fresh:
            east_m, north_m, _ = _sight_m(view, step)
            range_m, timed_out = length(east_m, north_m), view.time_s >= step.began_s + order.seconds - 1e-6
            flown = order.figure and not busy[step.owner] and not math.isnan(order.asked_s)
            if timed_out or flown or range_m < order.within_m or range_m > order.beyond_m:
                step.holds = step.finished = True


@lean_kernel
def _ask(view: View, orders: Table, arena: Ints, ground_m: Floats, task: Ints, asked: Floats, floor_m: Floats) -> None:
    for order in orders:
        step = view.steps[order.step]
        if step.status != ACTIVE:
            continue
        place, row, least_m = step.owner, view.own[step.owner], view.helms[step.owner].floor_m
        step.holds, order.asked_s = step.holds or order.endless, view.time_s
        task[place], floor_m[place] = order.task, least_m if least_m > order.floor_m else order.floor_m
        asked[COURSE, place], asked[SPEED, place], asked[ALT, place] = order.heading_deg, order.speed_mps, order.alt_m
        asked[TURN_RATE, place], asked[CLIMB, place] = order.turn_rate_dps, order.climb_mps
        asked[ROLL_RATE, place], asked[LOAD, place] = order.roll_rate_dps, order.load_g
        climb_mps = order.climb_mps if order.task == FOLLOW and math.isnan(order.alt_m) else math.nan
        if not math.isnan(order.off_deg):
            climb_mps = _hold_off(view, step, order, climb_mps, asked[:, place])
        lowest_m = ground_m[arena[row]] + floor_m[place]
        if not math.isnan(climb_mps):
            asked[CLIMB, place] = max(climb_mps, least_climb_mps(view.motion[2, row] - lowest_m))
        if order.alt_m < ground_m[arena[row]] + least_m:
            asked[ALT, place] = ground_m[arena[row]] + least_m


@inner_kernel
def _hold_off(view: View, step: Record, order: Record, climb_mps: float, asked: Floats) -> float:
    """Ask for the course that holds the target at its angle off the nose, and return the climb to fly."""
    east_m, north_m, up_m = _sight_m(view, step)
    if math.isnan(east_m):
        asked[TURN_RATE] = math.nan
        return climb_mps
    row, sight_deg = view.own[step.owner], bearing_deg(east_m, north_m)
    if order.nearer_side:
        order.off_deg = math.copysign(order.off_deg, wrap_180(sight_deg - view.motion[4, row]))
        order.nearer_side = False
    asked[COURSE], speed_mps = sight_deg - order.off_deg, view.motion[3, row]
    if order.off_deg != 0.0 or not math.isnan(climb_mps):
        return climb_mps
    rise = up_m / max(length(east_m, north_m), 5.0 * speed_mps, 1.0)
    return float(speed_mps * clip(rise, -_STEEPEST_RISE, _STEEPEST_RISE))
