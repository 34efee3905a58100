"""Finding what is near a place: cells of latitude and longitude, hashed to cover the whole Earth."""

import math
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, inlined_kernel, inner_kernel, lean_kernel
from wakeline.geometry.earth import SHORTEST_DEGREE_M


class Grid(NamedTuple):
    cell_deg: float  # of latitude
    columns: int  # round the Earth
    starts: Ints  # for each bucket, its first place in `rows`
    rows: Ints
    cells: Ints  # of each of `rows`


def gridded(lat: Floats, lon: Floats, arena: Ints, rows: Ints, cell_m: float) -> Grid:
    """Return a grid of these rows. A search finds only those of one arena, such as one trial or one moment."""
    cell_deg = cell_m / SHORTEST_DEGREE_M
    columns = max(int(360 * math.cos(math.radians(lat[rows[0]])) / cell_deg), 1) if len(rows) else 1
    buckets = 2 ** max(len(rows), 1).bit_length()
    grid = Grid(cell_deg, columns, np.zeros(buckets + 1, dtype=np.int64), np.empty_like(rows), np.empty_like(rows))
    _fill(grid, rows, lat, lon, arena, np.empty_like(rows))
    return grid


@inner_kernel
def _cell(grid: Grid, arena: int, band: int, column: int) -> int:
    return (arena * 1_000_003 + band) * grid.columns + column


@inner_kernel
def _bucket(grid: Grid, cell: int) -> int:
    # Cells side by side stay side by side in memory, eight at a time.
    return ((((cell >> 3) * 2_654_435_761) >> 7 << 3) + (cell & 7)) & (len(grid.starts) - 2)


@lean_kernel
def _fill(grid: Grid, rows: Ints, lat: Floats, lon: Floats, arena: Ints, cells: Ints) -> None:
    for place in range(len(rows)):
        row = rows[place]
        column = math.floor((lon[row] + 180.0) / 360.0 * grid.columns) % grid.columns
        cells[place] = _cell(grid, arena[row], math.floor((lat[row] + 90.0) / grid.cell_deg), column)
        grid.starts[_bucket(grid, cells[place])] += 1
    for bucket in range(1, len(grid.starts)):
        grid.starts[bucket] += grid.starts[bucket - 1]
    for place in range(len(rows)):
        bucket = _bucket(grid, cells[place])
        grid.starts[bucket] -= 1
        grid.rows[grid.starts[bucket]], grid.cells[grid.starts[bucket]] = rows[place], cells[place]


@inlined_kernel
def gather(
    grid: Grid, frame: tuple[float, float, float, float, float], arena: int, radius_m: float, found: Ints
) -> int:
    """Put the rows in the cells that reach within the radius of the frame's place into `found`, and return how many."""
    lat, lon, east_scale_m, _, _ = frame
    reach_deg = radius_m / SHORTEST_DEGREE_M
    narrowest_m = east_scale_m - math.radians(radius_m)  # a degree of longitude, on the side nearer the pole
    wide_deg = radius_m / narrowest_m if 180.0 * narrowest_m > radius_m else 180.0
    west = math.floor((lon + 180.0 - wide_deg) / 360.0 * grid.columns)
    width = min(math.floor((lon + 180.0 + wide_deg) / 360.0 * grid.columns) - west + 1, grid.columns)
    west %= grid.columns
    south, north = (
        math.floor((lat + 90.0 - reach_deg) / grid.cell_deg),
        math.floor((lat + 90.0 + reach_deg) / grid.cell_deg),
    )
    count = 0
    for band in range(south, north + 1):
        for column in range(west, west + width):
            cell = _cell(grid, arena, band, column if column < grid.columns else column - grid.columns)
            bucket = _bucket(grid, cell)
            for place in range(grid.starts[bucket], grid.starts[bucket + 1]):
                if grid.cells[place] == cell:
                    found[count] = grid.rows[place]
                    count += 1
    return count
