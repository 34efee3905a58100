"""Keeping clear of traffic. It has no wish of its own: `runtime.filters` filter those of the others."""

from functools import lru_cache
from typing import Any, Literal

from pydantic import Field

from wakeline.runtime.action import Action, Briefing
from wakeline.runtime.limits import Limits
from wakeline.runtime.manners import MANNER, MAX_PASSING_M, OPEN_ACTING_SHARE, USUAL_CONFINED, USUAL_OPEN, Manner
from wakeline.runtime.tables import order_layout


class AvoidEntities(Action):
    TRAITS = ("avoids_entities",)
    ORDER = order_layout(
        " ".join(
            ["passing_m warning_s room_m", *(f"{water}_{name}" for water in ("open", "confined") for name in MANNER)]
        ),
        flags="speed_first knows_confined",
    )

    rule: Literal["colregs", "speed_first"] = "colregs"
    """Follow the collision regulations, or change speed before course."""
    passing_m: float | None = Field(default=None, ge=0, le=MAX_PASSING_M)
    """The passing distance wanted in open water. By default it follows from the sizes of the two ships, and is
    150 m between aircraft."""
    warning_s: float | None = Field(default=None, ge=1, le=120)
    """How far ahead an aircraft looks. By default 10 to 35 s, the longer the slower it is; a fighter needs about 5."""
    confined_water: Manner | None = None
    """How a ship meets others in a lane or a harbour."""
    open_water: Manner | None = None
    """How she meets them where there is room."""

    def words(self, airborne: bool) -> str:
        if airborne:
            return "keep clear of other aircraft"
        rule = "by the collision regulations" if self.rule == "colregs" else "changing speed before course"
        return f"keep clear of traffic, {rule}"

    def details(self, limits: Limits | None) -> list[str]:
        manners = {"confined": self.confined_water, "open": self.open_water}
        return [
            f"   In {water} water she {said}." for water, each in manners.items() if each and (said := each.words())
        ]

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        return _order_of(self)


@lru_cache(maxsize=256)  # thousands of ships share a few manners
def _order_of(action: AvoidEntities) -> dict[str, Any]:
    confined, open_water = action.confined_water or Manner(), action.open_water or Manner()
    order = {f"confined_{name}": value for name, value in confined.figures(USUAL_CONFINED).items()}
    order |= {f"open_{name}": value for name, value in open_water.figures(USUAL_OPEN).items()}
    knows_confined, room_m = confined.passing_m is not None or confined.passing_lengths is not None, 0.0
    if action.passing_m is not None:  # it is the least that she sails, so she plans on more
        order |= {"open_passing_m": action.passing_m / OPEN_ACTING_SHARE**2, "open_passing_lengths": 0.0}
        room_m = 0.0 if knows_confined else 2.0 * action.passing_m
    flags = {"speed_first": action.rule == "speed_first", "knows_confined": knows_confined}
    return order | flags | {"passing_m": action.passing_m, "warning_s": action.warning_s, "room_m": room_m}
