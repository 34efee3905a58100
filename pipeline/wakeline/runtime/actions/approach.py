"""Closing to a station, where the step ends."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wakeline.compiled import Floats, Numbers
from wakeline.runtime import laws
from wakeline.runtime.action import Briefing
from wakeline.runtime.actions.maintain_station import MaintainStation, StationKeeping
from wakeline.runtime.laws import Fit, Law, Parameter, Scale, Sight, Span
from wakeline.runtime.stations import USUAL_RANGE_M, seen_m, station_keys

_RAMMING_M = 30.0  # a run to a place this near her centre is a ram


class ClosingToPlace(StationKeeping):
    """The parameters are those of a station but for the gain, since she does not slow down."""

    ends_at_goal = True

    def parameters(self, scale: Scale) -> Sequence[Parameter]:
        return super().parameters(scale)[:-1]

    def guess(self, span: Span, scale: Scale) -> Sequence[Numbers]:
        place_m = seen_m(span.sight, self.relative)[..., -1]
        return [place_m.real, place_m.imag, laws.usual_mps(span), laws.LEAD.mean]

    def velocity_mps(self, values: Floats, sight: Sight) -> Numbers:
        return laws.making_for(self.to_goal_m(values, sight), sight.her_velocity_mps, *values[2:])

    def admits(self, values: Floats) -> bool:
        return bool(np.hypot(values[0], values[1]) > _RAMMING_M)

    def keys(self, fit: Fit) -> dict[str, Any]:
        keys = station_keys(fit, self.relative, fit.each[:, 0] + 1j * fit.each[:, 1], 0.0)
        return keys | laws.pursuit_keys(fit, 2) | _arriving_keys(fit)

    def evidence(self, fit: Fit) -> tuple[str, str]:
        return laws.spread_words(fit.each[:, 0] + 1j * fit.each[:, 1]), ""


class ClosingToRange(Law):
    """From any side. The parameters are the range, the speed and the lead."""

    refers = ends_at_goal = True
    share = 0.02

    def parameters(self, scale: Scale) -> Sequence[Parameter]:
        usual_m = USUAL_RANGE_M[scale.airborne]
        range_m = Parameter(usual_m, usual_m, varies=usual_m / 10, least=2 * _RAMMING_M)
        return [range_m, laws.speed_parameter(scale), laws.LEAD]

    def guess(self, span: Span, scale: Scale) -> Sequence[Numbers]:
        return [np.abs(span.sight.offset_m[..., -1]), laws.usual_mps(span), laws.LEAD.mean]

    def to_goal_m(self, values: Floats, sight: Sight) -> Numbers:
        return values[0] * laws.unit(sight.offset_m) - sight.offset_m

    def velocity_mps(self, values: Floats, sight: Sight) -> Numbers:
        return laws.making_for(self.to_goal_m(values, sight), sight.her_velocity_mps, *values[1:])

    def keys(self, fit: Fit) -> dict[str, Any]:
        keys = {"range_m": round(fit.values[0]), "above_m": fit.last_height_m(), "tolerance_m": round(fit.tolerance_m)}
        return keys | laws.pursuit_keys(fit, 1) | _arriving_keys(fit)

    def evidence(self, fit: Fit) -> tuple[str, str]:
        return laws.spread_words(fit.each[:, 0]), ""


def _arriving_keys(fit: Fit) -> dict[str, bool]:
    """She runs on into the next step, and stops only if there is none."""
    return {"stop": fit.last, "brisk": not fit.scale.airborne}


class Approach(MaintainStation):
    """A place that moves with another entity, which is reached but not kept."""

    LAWS = (ClosingToPlace(relative=True, share=0.06), ClosingToPlace(relative=False, share=0.04), ClosingToRange())

    def words(self, airborne: bool) -> str:
        return f"close to {self.place_words(airborne)}{self.pace()}"

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        return super().order(briefing) | {"approaching": True}
