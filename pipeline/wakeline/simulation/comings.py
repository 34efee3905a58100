"""Entities that enter and leave during a run."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wakeline.compiled import Bools, Ints
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.hulls import size_m

if TYPE_CHECKING:
    from wakeline.simulation.scenario.model import Area
    from wakeline.simulation.world import World

_LOOK_S = 10.0
_CLEAR_S = 30.0  # traffic enters only where nobody could reach it within this time
_CLEAR_HEIGHT_M = 150.0
_LOST_S = 120.0  # traffic that finds no lane for this long leaves, rather than go on across the land
_PATIENCE_S = 1800.0  # after which one whose entry is still taken stays away


class Visit(NamedTuple):
    enters_s: float = 0.0
    leaves_s: float = math.inf
    lies_s: float = math.inf  # it leaves once it has chosen to lie stopped for this long
    off_duty_s: float = math.inf  # from then on, it leaves at its next stop
    is_traffic: bool = False  # it waits for a clear entry, keeps out of areas, and leaves with nothing left to do


class Comings:
    """A hook that brings each entity in at its time, and takes it out when its visit is over."""

    def __init__(self, visits: Mapping[int, Visit], keep_out: Sequence["Area"]) -> None:
        """The visits go by row. These actors must be `transient`."""
        self._rows, self._keep_out = np.array(list(visits), dtype=np.int64), keep_out
        self._enters_s, self._leaves_s, self._lies_s, self._off_duty_s, is_traffic = np.array(list(visits.values())).T
        self._is_traffic, self._awaited = is_traffic > 0, np.ones(len(visits), dtype=np.bool_)
        self._moved_s, self._found_s, self._due_s = self._enters_s.copy(), self._enters_s.copy(), 0.0

    def __call__(self, world: "World") -> None:
        now_s, present = world.time_s, world.states.present
        if now_s < self._due_s:
            return
        here = np.flatnonzero(present[self._rows])
        for row in self._rows[here[self._is_over(world, here)]].tolist():
            world.leave(row)
        for place in np.flatnonzero(self._awaited & (self._enters_s <= now_s)).tolist():
            if not (self._is_traffic[place] and _is_taken(world, self._rows[place])):
                world.enter(int(self._rows[place]))
                self._awaited[place], self._moved_s[place], self._found_s[place] = False, now_s, now_s
            self._awaited[place] &= now_s < self._enters_s[place] + _PATIENCE_S
        exact_s = np.append(self._enters_s[~self._is_traffic], self._leaves_s[~self._is_traffic])
        self._due_s = exact_s[exact_s > now_s].min(initial=now_s + _LOOK_S)

    def _is_over(self, world: "World", here: Ints) -> Bools:
        now_s, states, rows = world.time_s, world.states, self._rows[here]
        busy, wished_mps = world.wishes(rows)
        # One that others are holding up still wishes to move, and so stays until its trouble shows.
        stopped = (states.speed_mps[rows] < UNDER_WAY_MPS) & (wished_mps < UNDER_WAY_MPS / 10)
        self._moved_s[here[~stopped]] = now_s
        done = (
            ~busy | (now_s - self._moved_s[here] >= self._lies_s[here]) | (stopped & (now_s >= self._off_duty_s[here]))
        )
        self._found_s[here[~world.lost(rows)]] = now_s
        done |= now_s - self._found_s[here] >= _LOST_S
        for area in self._keep_out:
            done |= area.holds(states.lat[rows], states.lon[rows])
        return np.asarray((now_s >= self._leaves_s[here]) | (done & self._is_traffic[here]))


def _is_taken(world: "World", row: int) -> bool:
    """Tell whether another hull lies on this entity's start, or either would soon be there."""
    states, (lat, lon, alt_m, speed_mps, *_) = world.states, world.start_of(row)
    others = np.flatnonzero(states.present & (states.kind == states.kind[row]))
    if states.kind[row] == AIR:
        others = others[np.abs(states.alt_m[others] - alt_m) < _CLEAR_HEIGHT_M]
    lengths_m = size_m(states.length_m[np.append(others, row)], 1.0)[0]
    room_m = 0.6 * (lengths_m[:-1] + lengths_m[-1]) + _CLEAR_S * (states.speed_mps[others] + speed_mps)
    return bool((distance_m(lat, lon, states.lat[others], states.lon[others]) < room_m).any())
