"""Contacts between entities, as events of a run."""

from typing import TYPE_CHECKING

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, lean_kernel
from wakeline.geometry.angles import east_north
from wakeline.geometry.earth import SHORTEST_DEGREE_M, polar_turn_deg
from wakeline.geometry.kinds import AIR, OTHER
from wakeline.geometry.nearby import frame_at, length, offset_in
from wakeline.runtime.command import Event
from wakeline.runtime.grid import pairs_within
from wakeline.runtime.hulls import in_contact, size_m
from wakeline.simulation.near_misses import NearMisses

if TYPE_CHECKING:
    from wakeline.simulation.world import World

_LISTED_S = 20.0  # how long a list of the pairs that might meet is used
_SPEEDING_UP_MPS = 12.0  # allowed for within that time
_MOST_LOOKS = 50  # within one step


class Contacts:
    """A hook that adds a `contact` event when an actor comes into contact with another entity of its kind.

    It also logs the near misses of aircraft.
    """

    def __init__(self) -> None:
        self._listed_s, self._present = -np.inf, np.empty(0, dtype=np.bool_)
        self._touching: set[tuple[int, int]] = set()
        self._near_misses = NearMisses()

    def __call__(self, world: "World") -> None:
        states = world.states
        if not world.ticks:
            return  # roles are not bound yet; the first step looks back to this moment
        if world.time_s >= self._listed_s + _LISTED_S or states.present.tobytes() != self._present.tobytes():
            self._list_pairs(world)
        world.events += self._near_misses.events(world)
        if not len(self._close):
            self._touching = set()
            return
        hulls = (states.heading_deg, states.length_m, states.width_m)
        touching: set[tuple[int, int]] = set()
        if _touch(
            self._pairs, self._close, states.at_hull_centres().motion, hulls, states.kind, world.step_s, self._met
        ):
            touching.update(zip(*self._pairs[:, self._met].tolist(), strict=True))
        world.events += [Event(world.time_s, row, "contact", other) for row, other in sorted(touching - self._touching)]
        self._touching = touching

    def _list_pairs(self, world: "World") -> None:
        states, rows = world.states, world.rows[world.states.present[world.rows]]
        self._listed_s, self._present = world.time_s, states.present.copy()
        reach_m = size_m(states.length_m, states.width_m)[0] + _LISTED_S * (states.speed_mps + _SPEEDING_UP_MPS)
        widest_m = np.zeros(OTHER + 1)
        np.fmax.at(widest_m, states.kind, reach_m)
        places, others = pairs_within(states, rows, reach_m[rows] + widest_m[states.kind[rows]])
        acts = np.zeros(len(states), dtype=np.bool_)
        acts[rows] = True
        ours = rows[places]
        kept = (states.kind[ours] == states.kind[others]) & (~acts[others] | (ours < others) | states.ghost[ours])
        self._pairs = np.array([ours[kept], others[kept]])
        self._close, self._met = _told_to_be_close(world, *self._pairs), np.zeros(kept.sum(), dtype=np.bool_)
        self._near_misses.watch(world, self._pairs, self._close)


def _told_to_be_close(world: "World", first: Ints, second: Ints) -> Bools:
    """Return which pairs have one filling a role of the other, or the same entity filling a role of both."""
    roles = world.roles()
    ours, theirs = (np.column_stack([rows, roles[rows]]) for rows in (first, second))
    return np.asarray(((ours[:, :, None] == theirs[:, None, :]) & (ours[:, :, None] >= 0)).any(axis=(1, 2)))


@lean_kernel
def _touch(
    pairs: Ints,
    close: Bools,
    motion: Floats,
    hulls: tuple[Floats, Floats, Floats],
    kind: Ints,
    step_s: float,
    met: Bools,
) -> bool:
    """Mark the pairs that were in contact at any time during the last step, and return whether there are any."""
    heading_deg, lengths_m, widths_m = hulls
    anyone = False
    for pair in range(len(met)):
        row, other = pairs[0, pair], pairs[1, pair]
        met[pair] = False
        length_m, width_m = size_m(lengths_m[row], widths_m[row])
        other_length_m, other_width_m = size_m(lengths_m[other], widths_m[other])
        run_m = (motion[3, row] + motion[3, other]) * step_s
        reach_m = length_m + other_length_m + run_m
        if abs(motion[0, other] - motion[0, row]) * SHORTEST_DEGREE_M > reach_m:  # most pairs need no trigonometry
            continue
        east_m, north_m = offset_in(frame_at(motion[0, row], motion[1, row]), motion[0, other], motion[1, other])
        if not length(east_m, north_m) < reach_m:
            continue
        if kind[row] == AIR and abs(motion[2, other] - motion[2, row]) > 0.25 * (length_m + other_length_m):
            continue
        ours = (motion[4, row] if np.isnan(heading_deg[row]) else heading_deg[row], length_m, width_m)
        turn_deg = polar_turn_deg(motion[0, other], motion[1, other], motion[0, row], motion[1, row])
        her_deg = motion[4, other] if np.isnan(heading_deg[other]) else heading_deg[other]
        hers = (her_deg + turn_deg, other_length_m, other_width_m)
        our_m, her_m = (
            east_north(motion[3, row] * step_s, motion[4, row]),
            east_north(motion[3, other] * step_s, motion[4, other] + turn_deg),
        )
        looks = min(int(2.0 * run_m / (width_m + other_width_m)) + 1, _MOST_LOOKS)
        for look in range(looks):
            back_east_m, back_north_m = (her_m[0] - our_m[0]) * look / looks, (her_m[1] - our_m[1]) * look / looks
            met[pair] |= in_contact(east_m - back_east_m, north_m - back_north_m, ours, hers, close[pair])
        anyone |= met[pair]
    return anyone
