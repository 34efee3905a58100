"""Backing a ship."""

import math
from typing import Any, Self

from pydantic import PositiveFloat, model_validator

from wakeline.compiled import lean_kernel
from wakeline.geometry.angles import bearing_deg, east_north
from wakeline.geometry.earth import moved, offset_m
from wakeline.runtime.action import Action, Briefing
from wakeline.runtime.parts import Latitude, Longitude, PlacedError
from wakeline.runtime.phrases import knots
from wakeline.runtime.records import Table
from wakeline.runtime.tables import ACTIVE, BRAKING_SHARE, View, order_layout

_THERE_M = 2.0


class GoAstern(Action):
    """Back a ship straight astern for a distance, or stern first to a place, and stop."""

    ORDER = order_layout("distance_m lat lon speed_mps heading_deg")

    distance_m: PositiveFloat | None = None
    lat: Latitude | None = None
    lon: Longitude | None = None
    speed_mps: PositiveFloat = 1.5

    @model_validator(mode="after")
    def _has_one_goal(self) -> Self:
        if (self.lat is None) != (self.lon is None) or (self.lat is None) == (self.distance_m is None):
            raise PlacedError((), "give either distance_m, or lat and lon.")
        return self

    def words(self, airborne: bool) -> str:
        where = f"for {self.distance_m:,.0f} m" if self.distance_m else f"to {self.lat:.5f}, {self.lon:.5f}"
        return f"go astern at {knots(self.speed_mps)} {where}, and stop"

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        if briefing.limits.kind != "sea":
            raise PlacedError((), "only a ship can go astern. Remove that step, or name a ship.")
        return super().order(briefing)

    @staticmethod
    @lean_kernel
    def steer(view: View, orders: Table) -> None:
        for order in orders:
            step = view.steps[order.step]
            if step.status != ACTIVE:
                continue
            helm, row = view.helms[step.owner], view.own[step.owner]
            lat, lon, heading_deg = view.motion[0, row], view.motion[1, row], view.heading_deg[row]
            heading_deg = view.motion[4, row] if math.isnan(heading_deg) else heading_deg
            if math.isnan(order.lat):
                east_m, north_m = east_north(-order.distance_m, heading_deg)
                order.lat, order.lon = moved(lat, lon, east_m, north_m)
            east_m, north_m = offset_m(lat, lon, order.lat, order.lon)
            left_m = math.hypot(east_m, north_m)
            if math.isnan(order.heading_deg) or left_m > 0.5 * helm.length_m:  # closer, the bearing would swing about
                order.heading_deg = bearing_deg(-east_m, -north_m)
            left_m *= -math.cos(math.radians(bearing_deg(east_m, north_m) - order.heading_deg))
            lined_up = max(math.cos(math.radians(order.heading_deg - heading_deg)), 0.1)
            stopping_mps = math.sqrt(2.0 * BRAKING_SHARE * helm.acceleration_mps2 * max(left_m, 0.0))
            step.speed_mps, step.course_deg = -lined_up * min(order.speed_mps, stopping_mps), order.heading_deg
            step.holds = step.finished = step.halts = left_m < _THERE_M
