"""Passes of two aircraft that come too close, as events of a run."""

from typing import TYPE_CHECKING

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, lean_kernel
from wakeline.geometry.kinds import AIR
from wakeline.geometry.nearby import clip, frame_at, offset_in
from wakeline.geometry.relative import dot, norm, plus, velocity_mps
from wakeline.runtime.command import Event
from wakeline.runtime.filters.air import FORMATION_MPS, USUAL_PASSING_M

if TYPE_CHECKING:
    from wakeline.simulation.world import World

_ALOFT_M = 30.0  # lower than this, aircraft pass each other on runways and taxiways
_CLOSER_M = 10.0  # a pair that has not parted is logged again only if it comes this much closer


class NearMisses:
    """Logs a `near_miss` at the closest point of each pass within the usual passing distance."""

    def __init__(self) -> None:
        self._pairs, self._company = np.empty((2, 0), dtype=np.int64), np.empty(0, dtype=np.bool_)
        self._logged_m = self._closest_m = np.empty(0)

    def watch(self, world: "World", pairs: Ints, told_to_be_close: Bools) -> None:
        """Watch the aircraft among these pairs from now on."""
        logged_m = dict(zip(map(tuple, self._pairs.T.tolist()), self._logged_m, strict=True))
        closest_m = dict(zip(map(tuple, self._pairs.T.tolist()), self._closest_m, strict=True))
        flying = world.states.kind[pairs[0]] == AIR
        self._pairs = np.ascontiguousarray(pairs[:, flying])
        ours, theirs = world.states.side[self._pairs]
        self._company = np.where((ours >= 0) & (theirs >= 0), ours == theirs, told_to_be_close[flying])
        self._logged_m, self._closest_m = (
            np.array([known.get(pair, np.inf) for pair in map(tuple, self._pairs.T.tolist())], dtype=np.float64)
            for known in (logged_m, closest_m)
        )

    def events(self, world: "World") -> list[Event]:
        if not len(self._company):
            return []
        states, passed = world.states, np.zeros(len(self._company), dtype=np.bool_)
        ranges_m, ground = (self._closest_m, self._logged_m), (states.arena, world.ground_m)
        if not _passes(self._pairs, self._company, states.motion, ground, world.step_s, ranges_m, passed):
            return []
        return [
            Event(world.time_s, row, "near_miss", other, f"{miss_m:.0f} m")
            for (row, other), miss_m in zip(self._pairs.T[passed].tolist(), self._logged_m[passed], strict=True)
        ]


@lean_kernel
def _passes(
    pairs: Ints, company: Bools, motion: Floats, ground: tuple[Ints, Floats], step_s: float,
    ranges_m: tuple[Floats, Floats], passed: Bools,
) -> bool:  # fmt: skip
    """Mark the pairs that have just begun to open after a close pass, and tell whether there are any."""
    (arena, ground_m), (closest_m, logged_m), anyone = ground, ranges_m, False
    for pair in range(len(passed)):
        row, other = pairs[0, pair], pairs[1, pair]
        east_m, north_m = offset_in(frame_at(motion[0, row], motion[1, row]), motion[0, other], motion[1, other])
        apart_m = (east_m, north_m, motion[2, other] - motion[2, row])
        ours = velocity_mps(motion[3, row], motion[4, row], motion[5, row])
        relative = plus(velocity_mps(motion[3, other], motion[4, other], motion[5, other]), ours, -1.0)
        since_s = dot(apart_m, relative) / max(dot(relative, relative), 1e-9)  # the closest point, if they fly straight
        miss_m = norm(plus(apart_m, relative, -clip(since_s, 0.0, step_s)))
        if not miss_m < USUAL_PASSING_M:
            logged_m[pair] = np.inf
        aloft = min(motion[2, row], motion[2, other]) > ground_m[arena[row]] + _ALOFT_M
        if aloft and since_s <= step_s and not (company[pair] and norm(relative) < FORMATION_MPS):
            closest_m[pair] = min(closest_m[pair], miss_m)
        if since_s > 0.0:
            passed[pair] = closest_m[pair] < min(USUAL_PASSING_M, logged_m[pair] - _CLOSER_M)
            logged_m[pair], closest_m[pair] = closest_m[pair] if passed[pair] else logged_m[pair], np.inf
        anyone |= passed[pair]
    return anyone
