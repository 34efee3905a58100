"""Swinging a ship round where she lies."""

import math

from wakeline.compiled import inner_kernel, lean_kernel
from wakeline.geometry.angles import wrap_180
from wakeline.runtime.action import Action
from wakeline.runtime.parts import Direction
from wakeline.runtime.phrases import degrees
from wakeline.runtime.records import Record, Table
from wakeline.runtime.tables import ACTIVE, View, order_layout

_STEADY_DEG = 3.0
_EASING_LAGS = 2.0  # the swing eases off over this many of her lags, so that she does not overshoot


@inner_kernel
def swing_dps(helm: Record, off_deg: float) -> float:
    """Return the rate of turn to order, with her head this far from where it should be."""
    most_dps = math.degrees(helm.turn_rate)
    return math.copysign(min(abs(off_deg) / (_EASING_LAGS * max(helm.lag_s, 1.0)), most_dps), off_deg)


class TurnShort(Action):
    """Stop a ship, and swing her on the spot with screw, rudder and thrusters."""

    ORDER = order_layout("heading_deg")

    heading_deg: Direction

    def words(self, airborne: bool) -> str:
        return f"turn short round to {degrees(self.heading_deg)}"

    @staticmethod
    @lean_kernel
    def steer(view: View, orders: Table) -> None:
        for order in orders:
            step = view.steps[order.step]
            if step.status == ACTIVE:
                row = view.own[step.owner]
                heading_deg = view.motion[4, row] if math.isnan(view.heading_deg[row]) else view.heading_deg[row]
                off_deg = wrap_180(order.heading_deg - heading_deg)
                step.speed_mps, step.turn_rate_dps = 0.0, swing_dps(view.helms[step.owner], off_deg)
                step.holds = step.finished = step.halts = abs(off_deg) < _STEADY_DEG
