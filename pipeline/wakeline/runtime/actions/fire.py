"""Simulated fire, which lowers the target's hull strength."""

from pydantic import Field, PositiveFloat

from wakeline.compiled import lean_kernel
from wakeline.geometry.nearby import frame_at, length, offset_in
from wakeline.runtime.action import Action
from wakeline.runtime.parts import Distance
from wakeline.runtime.phrases import length_words, who
from wakeline.runtime.records import Table
from wakeline.runtime.tables import ACTIVE, STRUCK, View, order_layout


class Fire(Action):
    TRAITS = ("has_goal",)
    ORDER = order_layout("range_m every_s next_s")

    target: str
    range_m: Distance = 1000.0
    every_s: PositiveFloat = 5.0
    damage: float = Field(default=2.0, ge=0, le=100)
    """Hull strength, of 100, that the target loses to each shot."""

    def words(self, airborne: bool) -> str:
        return f"fire on {who(self.target)} within {length_words(self.range_m)}"

    @staticmethod
    @lean_kernel
    def steer(view: View, orders: Table) -> None:
        for order in orders:
            step = view.steps[order.step]
            row, target, motion = view.own[step.owner], view.roles[step.owner, step.role], view.motion
            if step.status != ACTIVE or target < 0:
                continue
            east_m, north_m = offset_in(frame_at(motion[0, row], motion[1, row]), motion[0, target], motion[1, target])
            in_range = length(length(east_m, north_m), motion[2, target] - motion[2, row]) <= order.range_m
            step.holds = step.finished = view.hull[target] <= 0.0
            if in_range and not step.holds and view.hull[row] > 0.0 and not view.time_s < order.next_s:
                order.next_s = view.time_s + order.every_s - 1e-6
                step.news |= STRUCK
