"""Keeping above a floor. It has no wish of its own: `runtime.filters` filter those of the others."""

from wakeline.compiled import lean_kernel
from wakeline.runtime.action import Action
from wakeline.runtime.parts import Height
from wakeline.runtime.records import Table
from wakeline.runtime.tables import ACTIVE, View, order_layout


class AvoidGround(Action):
    """An aircraft stays above a floor, whatever its other steps ask."""

    TRAITS = ()
    ORDER = order_layout("floor_m")

    floor_m: Height = 150.0
    """Above the ground."""

    def words(self, airborne: bool) -> str:
        return f"stay at least {self.floor_m:,.0f} m above the ground"

    @staticmethod
    @lean_kernel
    def steer(view: View, orders: Table) -> None:
        for order in orders:
            step = view.steps[order.step]
            if step.status == ACTIVE:
                helm, step.holds = view.helms[step.owner], True
                helm.floor_m = helm.floor_m if helm.floor_m > order.floor_m else order.floor_m
