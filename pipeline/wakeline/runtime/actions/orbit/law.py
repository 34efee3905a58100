"""The orbit as a steering law, by which it is found as one step of a routine."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from wakeline.compiled import Floats, Numbers
from wakeline.errors import NothingToLearnError
from wakeline.runtime import laws
from wakeline.runtime.actions.orbit.fit import Circling, fit_orbit
from wakeline.runtime.actions.orbit.laps import Spell, Track, find_spells
from wakeline.runtime.laws import Fit, Law, Parameter, Scale, Sight, Span

CLOSING_RADII = 0.5  # an offset from the pattern is closed over this share of the radius: far off, on about a tangent

_VARIES = 0.15  # of the radius: how far the centre may lie from that of the laps, and may move from day to day
# Keys that another's frame does not show.
_OF_ITS_OWN = ("drift_mps", "drift_deg", "alt_m", "gain_m", "climb_mps", "left_share")
_UNIT_CIRCLE = Circling({"radius_m": 1.0}, 0j, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class GoingRound(Law):
    """Going round one pattern. The parameters are the speed, and the centre's north and east if that is a place."""

    circling: Circling = _UNIT_CIRCLE
    hand: int = 1
    refers: bool = False
    share: float = 0.02

    def variants(self, demonstrations: Sequence[Span], scale: Scale) -> Sequence[Law]:
        """Any bend is a part of some circle, so the search is offered only the patterns that whole laps show."""
        tracks = [Track(each.time_s, each.sight.offset_m, each.above_m).known() for each in demonstrations]
        groups: list[list[Spell]] = []
        for spell in (spell for track in tracks for spell in find_spells(track)):
            if group := next((each for each in groups if _alike(each[0], spell)), None):
                group.append(spell)
            else:
                groups.append([spell])
        found = []
        for group in groups:
            # One that drifts may be going round an entity under way, and so may one that stays.
            for anchored in (True, False) if group[0].stays else (False,):
                with suppress(NothingToLearnError):
                    found.append(GoingRound(fit_orbit(group, anchored, scale.airborne), group[0].hand, not anchored))
        # The search would cut laps that vary widely into many steps. `learn` has another learner for those.
        return [
            law for law in found if law.refers or _scatter_m(law.circling) < 2 * _VARIES * law.circling.keys["radius_m"]
        ]

    def parameters(self, scale: Scale) -> Sequence[Parameter]:
        centre_m, varies_m = self.circling.centre_m, _VARIES * self.circling.keys["radius_m"]
        place = [Parameter(part_m, varies_m, varies_m) for part_m in (centre_m.real, centre_m.imag)]
        return [laws.speed_parameter(scale), *place * (not self.refers)]

    def velocity_mps(self, values: Floats, sight: Sight) -> Numbers:
        keys = self.circling.keys
        outward_m = sight.offset_m if self.refers else sight.offset_m - (values[1] + 1j * values[2]) * sight.her_bow
        if "leg_deg" in keys:
            axis, half_m = np.exp(1j * np.radians(keys["leg_deg"])), keys["leg_m"] / 2
            outward_m = outward_m - np.clip((outward_m * axis.conj()).real, -half_m, half_m) * axis
        outside = np.abs(outward_m) / keys["radius_m"] - 1.0
        toward = laws.unit(outward_m * (1j * self.hand * CLOSING_RADII - outside))
        return laws.making_for(toward, sight.her_velocity_mps, values[0], 1.0)

    def keys(self, fit: Fit) -> dict[str, Any]:
        keys = self.circling.keys | {"hand": "right" if self.hand > 0 else "left"}
        if self.refers:
            keys = {name: value for name, value in keys.items() if name not in _OF_ITS_OWN}
            return keys | {"speed_mps": round(fit.values[0], 1), "spread": {}}
        return keys | fit.place(self.circling.centre_m)


def _scatter_m(circling: Circling) -> float:
    return float(np.hypot(circling.keys["spread"]["along_m"], circling.keys["spread"]["across_m"]))


def _alike(one: Spell, other: Spell) -> bool:
    together = abs(one.middle_m - other.middle_m) < one.size_m if one.stays else not other.stays
    return one.hand == other.hand and together and abs(other.size_m / one.size_m - 1.0) < 2 * _VARIES
