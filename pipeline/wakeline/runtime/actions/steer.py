"""Keeping a course, or a steady turn."""

import math

import numpy as np
from pydantic import Field

from wakeline.compiled import Floats, lean_kernel
from wakeline.geometry.angles import east_north
from wakeline.runtime.action import Action
from wakeline.runtime.fitting import direction, heading_misfit, is_making_way, velocity_of
from wakeline.runtime.parts import Direction, Height, Speed
from wakeline.runtime.phrases import degrees, knots
from wakeline.runtime.records import Table
from wakeline.runtime.tables import ACTIVE, View, order_layout


class Steer(Action):
    """Keep a course, speed and height: by default, those at the start of the step."""

    TRAITS = ("takes_helm",)
    ORDER = order_layout("course_deg speed_mps alt_m turn_rate_dps")

    course_deg: Direction | None = None
    speed_mps: Speed | None = None
    alt_m: Height | None = None
    turn_rate_dps: float = Field(default=0.0, ge=-90, le=90)
    """The course swings to starboard at this rate from the start of the step."""

    def words(self, airborne: bool) -> str:
        course = "hold course" if self.course_deg is None else f"steer {degrees(self.course_deg)}"
        if self.turn_rate_dps:
            turn = f"turn to {'starboard' if self.turn_rate_dps > 0 else 'port'} at {abs(self.turn_rate_dps):g}°/s"
            course = turn if self.course_deg is None else f"{course} and {turn}"
        speed = "at present speed" if self.speed_mps is None else f"at {knots(self.speed_mps)}"
        return f"{course} {speed}" + ("" if self.alt_m is None else f" and a height of {self.alt_m:,.0f} m")

    @staticmethod
    @lean_kernel
    def steer(view: View, orders: Table) -> None:
        for order in orders:
            step = view.steps[order.step]
            if step.status == ACTIVE:
                row = view.own[step.owner]
                order.speed_mps = view.motion[3, row] if math.isnan(order.speed_mps) else order.speed_mps
                order.course_deg = view.motion[4, row] if math.isnan(order.course_deg) else order.course_deg
                swung_deg = order.turn_rate_dps * (view.time_s - step.began_s)
                step.east_mps, step.north_mps = east_north(order.speed_mps, order.course_deg + swung_deg)
                step.alt_m, step.holds = order.alt_m, True

    @staticmethod
    def misfit(view: View, orders: Table) -> Floats:
        """Only a straight course tells anything."""
        places, asked_mps = view.steps["owner"][orders["step"]], orders["speed_mps"]
        velocity_mps = velocity_of(view.motion, view.own[places])
        tells = (orders["turn_rate_dps"] == 0.0) & is_making_way(velocity_mps, asked_mps, view.helms[places])
        return np.where(tells, heading_misfit(velocity_mps, direction(orders["course_deg"]), asked_mps), np.nan)
