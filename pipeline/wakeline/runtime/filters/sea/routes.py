"""A route round the land: A* over the chart, in strides that lengthen away from the shore."""

import heapq
import math

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, kernel, subkernel
from wakeline.geometry.nearby import clip, length
from wakeline.runtime.board import Pair
from wakeline.runtime.filters.sea.shore import clearance_m, in_sight
from wakeline.runtime.land import Land

_INSHORE_COST = 4.0  # how many times longer a way round she takes to keep her offing
_BERTH_M = 800.0  # this near to her start, she may be as close to land as she is there
_AFLOAT_M = 1e-6
_HASTE = 1.15  # the estimate is weighted, which gives up a little of the shortest way for a far smaller search


def find_route(
    land: Land,
    start: Pair,
    goal: Pair,
    offings_m: tuple[float, float, float],
    parents: NDArray[np.int32],
    route: Floats,
) -> int:
    """Write the corners of a route to the goal, or to the nearest water that can be reached, and return their number.

    `offings_m` are the clearances that she needs to pass and to swing, and the one that she wants. She goes through
    narrows only if they are the only way. Each corner is a position on the chart with the clearance of the leg to it.
    `parents` has a zero for each cell, and is left so.
    """
    tight_m, least_m, wanted_m = offings_m
    aim, afloat = _nearest_water(land, goal, least_m), _afloat(land, start)
    count = _search(land, afloat, aim, (least_m, wanted_m), parents, route)
    short_cells = math.dist(route[count - 1, :2], aim)
    if short_cells * land.cell_m > wanted_m and count < len(route):
        narrow = np.empty_like(route)
        narrow_count = _search(land, afloat, aim, (tight_m, wanted_m), parents, narrow)
        if math.dist(narrow[narrow_count - 1, :2], aim) < 0.5 * short_cells or narrow_count == len(route):
            route[:], count = narrow, narrow_count
    if afloat != start and count < len(route):  # the chart has her ashore, as it may at a quay
        route[1:], count = route[:-1].copy(), count + 1
        route[0] = (*afloat, _AFLOAT_M)
    return count


@kernel
def _afloat(land: Land, start: Pair) -> Pair:
    return start if clearance_m(land, start[0], start[1]) > 0.0 else _nearest_water(land, start, _AFLOAT_M)


@kernel
def _search(land: Land, start: Pair, aim: Pair, offings_m: Pair, parents: NDArray[np.int32], route: Floats) -> int:
    field, (least_m, wanted_m), (aim_x, aim_y) = land.clearance_m, offings_m, aim
    rows, columns = field.shape
    first = round(clip(start[1], 0.0, rows - 1.0)) * columns + round(clip(start[0], 0.0, columns - 1.0))
    berth_m = max(0.85 * field[first // columns, first % columns], 0.1)
    heap, visited = [(0.0, 0.0, first, first)], [first]
    nearest, nearest_cells = first, np.inf
    while heap:
        _, cost, cell, parent = heapq.heappop(heap)
        if parents[cell]:
            continue
        parents[cell] = parent + 1
        visited.append(cell)
        y, x = divmod(cell, columns)
        spare_cells, left_cells = (field[y, x] - least_m) / land.cell_m, length(aim_x - x, aim_y - y)
        if left_cells < nearest_cells:
            nearest, nearest_cells = cell, left_cells
        if left_cells <= max(spare_cells, 0.0):
            nearest, nearest_cells = cell, 0.0
            break
        stride = 1
        while 6 * stride <= spare_cells:
            stride *= 2
        needed_m = min(berth_m, least_m) if length(x - start[0], y - start[1]) * land.cell_m < _BERTH_M else least_m
        for way in range(9):
            to_x, to_y = (x // stride + way % 3 - 1) * stride, (y // stride + way // 3 - 1) * stride
            if (
                0 <= to_x < columns
                and 0 <= to_y < rows
                and field[to_y, to_x] >= needed_m
                and not parents[to_y * columns + to_x]
            ):
                inshore = max(1.0 - field[to_y, to_x] / wanted_m, 0.0)
                to_cost = cost + length(float(to_x - x), float(to_y - y)) * (1.0 + _INSHORE_COST * inshore)
                estimate = to_cost + _HASTE * length(aim_x - to_x, aim_y - to_y)
                heapq.heappush(heap, (estimate, to_cost, to_y * columns + to_x, cell))
    trail = [(aim_x, aim_y) if nearest_cells == 0.0 else (float(nearest % columns), float(nearest // columns))]
    while nearest != first:
        trail.append((float(nearest % columns), float(nearest // columns)))
        nearest = parents[nearest] - 1
    for cell in visited:
        parents[cell] = 0
    return _straightened(land, start, trail, wanted_m, route)


@kernel
def _nearest_water(land: Land, goal: Pair, least_m: float) -> Pair:
    """Return the goal if a ship can lie there, else the nearest cell where one can."""
    if clearance_m(land, goal[0], goal[1]) >= least_m:
        field = land.clearance_m
        return clip(goal[0], 0.0, field.shape[1] - 1.0), clip(goal[1], 0.0, field.shape[0] - 1.0)
    rows, columns = land.clearance_m.shape
    x, y = round(clip(goal[0], 0.0, columns - 1.0)), round(clip(goal[1], 0.0, rows - 1.0))
    best, best_cells, ring = (float(x), float(y)), float(rows + columns), 1
    while ring < best_cells:
        for to_y in range(max(y - ring, 0), min(y + ring + 1, rows)):
            for to_x in range(x - ring, x + ring + 1, 1 if abs(to_y - y) == ring else 2 * ring):
                if 0 <= to_x < columns and land.clearance_m[to_y, to_x] >= least_m:
                    cells = length(float(to_x - x), float(to_y - y))
                    if cells < best_cells:
                        best, best_cells = (float(to_x), float(to_y)), cells
        ring += 1
    return best


@subkernel
def _straightened(land: Land, start: Pair, trail: list[Pair], wanted_m: float, route: Floats) -> int:
    """Join the trail, which runs from the end, by the longest legs that come little nearer to land than it does."""
    count, place = 0, len(trail) - 1
    while place >= 0 and count < len(route):
        offing_m = min(
            wanted_m, clearance_m(land, start[0], start[1]), clearance_m(land, trail[place][0], trail[place][1])
        )
        while place > 0:
            next_m = min(offing_m, clearance_m(land, trail[place - 1][0], trail[place - 1][1]))
            if not in_sight(land, start, trail[place - 1], 0.93 * next_m):
                break
            place, offing_m = place - 1, next_m
        start = trail[place]
        route[count, 0], route[count, 1], route[count, 2] = start[0], start[1], 0.93 * offing_m
        count, place = count + 1, place - 1
    return count
