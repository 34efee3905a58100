"""Doing nothing until something happens."""

from wakeline.compiled import lean_kernel
from wakeline.runtime.action import Action
from wakeline.runtime.records import Table
from wakeline.runtime.tables import ACTIVE, View


class Wait(Action):
    """Lie stopped. An aircraft flies on."""

    TRAITS = ("takes_helm",)

    def words(self, airborne: bool) -> str:
        return "fly on" if airborne else "lie stopped"

    @staticmethod
    @lean_kernel
    def steer(view: View, orders: Table) -> None:
        for order in orders:
            step = view.steps[order.step]
            if step.status == ACTIVE:
                step.holds = True
                if not view.helms[step.owner].airborne:
                    step.east_mps = step.north_mps = 0.0
