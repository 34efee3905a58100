"""A simulated ramming, which lowers the target's hull strength."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from wakeline.compiled import Floats, Numbers, inlined_kernel, lean_kernel
from wakeline.geometry.nearby import length
from wakeline.runtime import laws
from wakeline.runtime.board import solve, with_less_lead
from wakeline.runtime.closing import Pursuit
from wakeline.runtime.fitting import heading_misfit, is_making_way, place_of, velocity_of
from wakeline.runtime.hulls import in_contact
from wakeline.runtime.laws import Fit, Law, Parameter, Scale, Sight, Span
from wakeline.runtime.phrases import who
from wakeline.runtime.records import Record, Table
from wakeline.runtime.tables import ACTIVE, STRUCK, View, order_layout
from wakeline.runtime.tracking import TRACKING, Target, sight_target


class RunningDown(Law):
    """The parameters are the speed and the lead."""

    refers = ends_at_goal = True

    def parameters(self, scale: Scale) -> Sequence[Parameter]:
        return [laws.speed_parameter(scale), laws.LEAD]

    def guess(self, span: Span, scale: Scale) -> Sequence[Numbers]:
        return [laws.fastest_mps(span), laws.LEAD.mean]

    def to_goal_m(self, values: Floats, sight: Sight) -> Numbers:
        return -sight.offset_m

    def velocity_mps(self, values: Floats, sight: Sight) -> Numbers:
        return laws.making_for(-sight.offset_m, sight.her_velocity_mps, *values)

    def keys(self, fit: Fit) -> dict[str, Any]:
        return laws.pursuit_keys(fit, 0)


class Ram(Pursuit):
    ORDER = order_layout(f"speed_mps course_deg time_s lead {TRACKING}")
    LAWS = (RunningDown(),)

    damage: float = Field(default=50.0, ge=0, le=100)
    """Hull strength, of 100, that the target loses."""

    def words(self, airborne: bool) -> str:
        return f"ram {who(self.target)}{self.pace()}"

    @staticmethod
    @lean_kernel
    def steer(view: View, orders: Table) -> None:
        for order in orders:
            step = view.steps[order.step]
            if step.status == ACTIVE:
                her = sight_target(view, step, order)
                if her.row >= 0:
                    _run_down(view, step, order, her)

    @staticmethod
    def misfit(view: View, orders: Table) -> Floats:
        steps, motion, asked_mps = view.steps[orders["step"]], view.motion, orders["speed_mps"]
        own, her = view.own[steps["owner"]], view.roles[steps["owner"], steps["role"]]
        own_mps, her_m = velocity_of(motion, own), place_of(motion, own, motion[0, her], motion[1, her])
        misfit = heading_misfit(own_mps, her_m, asked_mps, orders["lead"] * velocity_of(motion, her))
        return np.where((her >= 0) & is_making_way(own_mps, asked_mps, view.helms[steps["owner"]]), misfit, np.nan)


@inlined_kernel
def _run_down(view: View, step: Record, order: Record, her: Target) -> None:
    helm, (east_m, north_m) = view.helms[step.owner], her.offset_m
    helm.rammed, helm.goal_east_m, helm.goal_north_m = her.row, east_m, north_m
    distance_m = max(length(east_m, north_m), 1e-6)
    toward, speeds_mps = (east_m / distance_m, north_m / distance_m), (helm.max_speed_mps, helm.max_speed_mps)
    asked = (order.speed_mps, order.course_deg, step.began_s + order.time_s - view.time_s)
    east_mps, north_mps, closing_mps = solve(toward, distance_m, her.drift_mps, asked, speeds_mps, 1e9, math.inf)
    step.east_mps, step.north_mps = with_less_lead((east_mps, north_mps), toward, her.drift_mps, order.lead)
    step.alt_m = her.alt_m
    ours = (view.motion[4, view.own[step.owner]], helm.length_m, helm.width_m)
    through = distance_m < closing_mps * view.step_s / 2  # between two steps
    if (in_contact(east_m, north_m, ours, her.hull, True) or through) and abs(her.above_m) < helm.length_m:
        step.holds = step.finished = step.halts = True
        step.news |= STRUCK
