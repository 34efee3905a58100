"""Doing nothing until something happens."""

import numpy as np

from wakeline.compiled import Floats, Numbers, lean_kernel
from wakeline.runtime.action import Action
from wakeline.runtime.laws import Law, Scale, Sight
from wakeline.runtime.records import Table
from wakeline.runtime.tables import ACTIVE, View


class LyingStopped(Law):
    def suits(self, scale: Scale) -> bool:
        return not scale.airborne

    def velocity_mps(self, values: Floats, sight: Sight) -> Numbers:
        return np.zeros_like(sight.offset_m)


class Wait(Action):
    """Lie stopped. An aircraft flies on."""

    TRAITS = ("takes_helm",)
    LAWS = (LyingStopped(),)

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
