"""Finding the entities that each can see near it, in the present states."""

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, lean_kernel
from wakeline.geometry.grid import Grid, gather, gridded
from wakeline.geometry.nearby import frame_at, length, offset_in
from wakeline.runtime.states import States


def grid_of(states: States, seen: Bools, cell_m: float) -> Grid:
    """Return a grid of the entities marked as seen, where they are now."""
    return gridded(states.lat, states.lon, states.arena, np.flatnonzero(seen), cell_m)


def pairs_within(states: States, rows: Ints, radius_m: Floats) -> tuple[Ints, Ints]:
    """Return each place in `rows` with each entity that it can see within its radius, over the surface."""
    if not len(rows):
        return rows, rows
    grid = grid_of(states, states.present & ~states.ghost, max(2 * float(np.mean(radius_m)), 200.0))
    found, size = np.empty(len(states), dtype=np.int64), 4 * len(rows)
    while True:
        pairs = np.empty((2, size), dtype=np.int64)
        size = _pair(grid, rows, radius_m, states.motion, states.arena, found, pairs)
        if size <= pairs.shape[1]:
            return pairs[0, :size], pairs[1, :size]


@lean_kernel
def _pair(grid: Grid, rows: Ints, radius_m: Floats, motion: Floats, arena: Ints, found: Ints, pairs: Ints) -> int:
    """Return how many pairs there are, having written as many as fit."""
    count = 0
    for place in range(len(rows)):
        row = rows[place]
        frame = frame_at(motion[0, row], motion[1, row])
        for number in range(gather(grid, frame, arena[row], radius_m[place], found)):
            other = found[number]
            east_m, north_m = offset_in(frame, motion[0, other], motion[1, other])
            if other != row and length(east_m, north_m) <= radius_m[place]:
                if count < pairs.shape[1]:
                    pairs[0, count], pairs[1, count] = place, other
                count += 1
    return count
