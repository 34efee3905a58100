"""Reading the chart: how far off the land is, and how far a ship can run."""

import math

from wakeline.compiled import inlined_kernel, inner_kernel
from wakeline.geometry.nearby import clip, length
from wakeline.runtime.board import Pair
from wakeline.runtime.filters.sea.paths import Plan, Turn, Way, along
from wakeline.runtime.land import Land
from wakeline.runtime.records import Record

_TURN_DOUBT = 0.2  # of the length of a turn: how far she may end up from where it is reckoned to take her


@inlined_kernel
def clearance_m(land: Land, x: float, y: float) -> float:
    """Return the distance to land from a position on the chart, or off it."""
    field = land.clearance_m
    inner_x, inner_y = clip(x, 0.0, field.shape[1] - 1.001), clip(y, 0.0, field.shape[0] - 1.001)
    column, row = int(inner_x), int(inner_y)
    right, up = inner_x - column, inner_y - row
    below = field[row, column] + right * (field[row, column + 1] - field[row, column])
    above = field[row + 1, column] + right * (field[row + 1, column + 1] - field[row + 1, column])
    return float(below + up * (above - below) + land.cell_m * max(abs(x - inner_x), abs(y - inner_y)))


@inner_kernel
def least_offing_m(land: Land, helm: Record) -> float:
    """Return the clearance at which she can swing right round, allowing for the chart's coarseness."""
    return float(0.5 * helm.length_m + 0.8 * land.cell_m + 3.0)


@inner_kernel
def tight_offing_m(land: Land, helm: Record) -> float:
    """Return the clearance at which she can still pass, bow first. The chart's shore is already on the safe side."""
    return float(0.5 * helm.width_m + 0.2 * land.cell_m + 1.0)


@inner_kernel
def wanted_offing_m(land: Land, helm: Record, order: Record) -> float:
    wanted_m = 1.5 * helm.length_m + 80.0 if math.isnan(order.clearance_m) else order.clearance_m
    return max(wanted_m, 1.3 * least_offing_m(land, helm))


@inner_kernel
def in_sight(land: Land, start: Pair, end: Pair, offing_m: float) -> bool:
    """Return whether the line between two positions keeps this far from land."""
    cells = max(length(end[0] - start[0], end[1] - start[1]), 1e-9)
    done = 0.0
    while done < cells:
        share = done / cells
        spare_m = (
            clearance_m(land, start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])) - offing_m
        )
        if spare_m < 0.0:
            return False
        done += max(spare_m / land.cell_m, 0.7)
    return True


@inner_kernel
def free_run_m(land: Land, start: Pair, now: Way, turn: Turn, plan: Plan, offing_m: float, most_m: float) -> float:
    """Return how far she can run on this plan before she is nearer land than the offing: infinite beyond `most_m`."""
    run_m = free_m = 0.0
    while run_m < most_m:
        east_m, north_m, _, _ = along(now, turn, plan, run_m)
        spare_m = clearance_m(land, start[0] + east_m / land.cell_m, start[1] + north_m / land.cell_m) - offing_m
        spare_m -= _TURN_DOUBT * turn[2] * min(run_m / (turn[1] + turn[2] + 1.0), 1.0) ** 2
        if spare_m < 0.0:
            return free_m
        free_m = run_m + spare_m
        run_m += max(spare_m, 0.7 * land.cell_m)
    return math.inf


@inner_kernel
def straight_run_m(land: Land, start: Pair, head: Pair, offing_m: float, most_m: float) -> float:
    """Return `free_run_m` on one heading."""
    turn, plan = (0.0, 0.0, 0.0, head[0], head[1]), (head[0], head[1], 0.0, 0.0, 0.0, 0.0)
    return free_run_m(land, start, (head[0], head[1], 0.0), turn, plan, offing_m, most_m)
