"""Keeping a course, or a steady turn."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from wakeline.compiled import Floats, Numbers, lean_kernel
from wakeline.geometry.angles import east_north
from wakeline.runtime import laws
from wakeline.runtime.action import Action
from wakeline.runtime.fitting import direction, heading_misfit, is_making_way, velocity_of
from wakeline.runtime.laws import Fit, Law, Parameter, Scale, Sight, Span
from wakeline.runtime.parts import Direction, Height, Speed
from wakeline.runtime.phrases import degrees, knots
from wakeline.runtime.records import Table
from wakeline.runtime.tables import ACTIVE, View, order_layout


class OnCourse(Law):
    """The parameters are the velocity, north and east."""

    share = 1e-6  # a straight run is a passage to its end, unless the demonstrations end it at different places

    def parameters(self, scale: Scale) -> Sequence[Parameter]:
        return [Parameter(0.0, scale.cruise_mps, 0.1 * scale.cruise_mps)] * 2

    def guess(self, span: Span, scale: Scale) -> Sequence[Numbers]:
        return [np.median(part, axis=-1) for part in (span.velocity_mps.real, span.velocity_mps.imag)]

    def velocity_mps(self, values: Floats, sight: Sight) -> Numbers:
        return values[0] + 1j * values[1] + np.zeros_like(sight.offset_m)

    def keys(self, fit: Fit) -> dict[str, Any]:
        velocity_mps = complex(*fit.values)
        keys = {"course_deg": laws.bearing_key(velocity_mps), "speed_mps": round(abs(velocity_mps), 1)}
        return keys | {"alt_m": fit.last_height_m()}

    def evidence(self, fit: Fit) -> tuple[str, str]:
        off_deg = np.angle((fit.each[:, 0] + 1j * fit.each[:, 1]) * complex(*fit.values).conjugate(), deg=True)
        return laws.spread_words(off_deg, "°"), ""


class AsBefore(Law):
    """Going on as the demonstration began."""

    share = 1e-9  # it has no parameter to pay for, and the first leg of any single demonstration would fit it

    def velocity_mps(self, values: Floats, sight: Sight) -> Numbers:
        return sight.first_velocity_mps + np.zeros_like(sight.offset_m)


class Steer(Action):
    """Keep a course, speed and height: by default, those at the start of the step."""

    TRAITS = ("takes_helm",)
    LAWS = (OnCourse(), AsBefore())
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
