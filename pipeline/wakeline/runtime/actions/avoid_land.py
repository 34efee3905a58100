"""Keeping clear of land. It has no wish of its own: `runtime.filters` filter those of the others."""

from pydantic import Field

from wakeline.runtime.action import Action
from wakeline.runtime.parts import Distance
from wakeline.runtime.tables import order_layout


class AvoidLand(Action):
    TRAITS = ("avoids_land",)
    ORDER = order_layout("look_ahead_s clearance_m")

    look_ahead_s: float = Field(default=240.0, gt=0, le=3600)
    clearance_m: Distance | None = None
    """How far off the coast to keep where there is room. By default it follows from the ship's size."""

    def words(self, airborne: bool) -> str:
        return "keep clear of land"
