"""Keeping clear of traffic. It has no wish of its own: `runtime.filters` filter those of the others."""

from typing import Any, Literal

from pydantic import Field

from wakeline.geometry.units import NAUTICAL_MILE_M
from wakeline.runtime.action import Action, Briefing
from wakeline.runtime.tables import order_layout


class AvoidEntities(Action):
    TRAITS = ("avoids_entities",)
    ORDER = order_layout("passing_m", flags="speed_first")

    rule: Literal["colregs", "speed_first"] = "colregs"
    """Follow the collision regulations, or change speed before course."""
    passing_m: float | None = Field(default=None, ge=0, le=5 * NAUTICAL_MILE_M)
    """The passing distance wanted in open water. By default it follows from the sizes of the two ships, and is
    150 m between aircraft."""

    def words(self, airborne: bool) -> str:
        if airborne:
            return "keep clear of other aircraft"
        rule = "by the collision regulations" if self.rule == "colregs" else "changing speed before course"
        return f"keep clear of traffic, {rule}"

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        return {"passing_m": self.passing_m, "speed_first": self.rule == "speed_first"}
