"""Which real object each pixel shows, where the registered model leaves that in doubt."""

import numpy as np

from wakeline.compiled import kernel, subkernel
from wakeline.overlay.images import Colours, Plane, Planes, Regions, pixel_kernel
from wakeline.overlay.registration import shift_along

TABLES = 256  # objects past this many share tables, which bounds the memory
BINS = 12**3
_SAMPLE_STEP = 4
_BLOCK = 8
_LEAST_REACH_PX = 1.0
_EDGE = 30.0  # the difference in colour that counts as an edge


@subkernel
def _bin(frame: Colours, y: int, x: int) -> int:
    red, green, blue = frame[y, x, 0] * 12 >> 8, frame[y, x, 1] * 12 >> 8, frame[y, x, 2] * 12 >> 8
    return int((red * 12 + green) * 12 + blue)


@kernel
def learn_colours(tables: Plane, frame: Colours, regions: Regions, shift: Planes, cell_px: int) -> None:
    """Count the frame's colours into the look-up table of the object that the registered model has there.

    A table's last entry is its total. Pixels near an outline are left out, since they may be the neighbour's.
    """
    height, width = regions.shape
    for y in range(0, height, _SAMPLE_STEP):
        for x in range(0, width, _SAMPLE_STEP):
            row, column = min(y // cell_px, shift.shape[1] - 1), min(x // cell_px, shift.shape[2] - 1)
            down = min(max(int(y + shift[1, row, column] + 0.5), 0), height - 1)
            across = min(max(int(x + shift[0, row, column] + 0.5), 0), width - 1)
            region = regions[down, across]
            inside = region == regions[max(down - 3, 0), across] == regions[min(down + 3, height - 1), across]
            inside &= region == regions[down, max(across - 3, 0)] == regions[down, min(across + 3, width - 1)]
            weight = 1.0 if inside else 0.1
            tables[region % TABLES, _bin(frame, y, x)] += weight
            tables[region % TABLES, BINS] += weight


@pixel_kernel
def registered(
    regions: Regions, depth_m: Plane, shift: Planes, cell_px: int, top: int, bottom: int, left: int, right: int
) -> tuple[Regions, Plane]:
    """Return the model's regions and depths where the frame has them, within a window."""
    height, width = regions.shape
    shape = (bottom - top, right - left)
    moved_regions, moved_m = np.empty(shape, dtype=np.int32), np.empty(shape, dtype=np.float32)
    along, sources = np.empty((2, shape[1]), dtype=np.float32), np.empty(shape[1], dtype=np.uint32)
    flat_regions, flat_m, zero = regions.ravel(), depth_m.ravel(), np.float32(0)
    for y in range(shape[0]):
        shift_along(shift, cell_px, float(top + y), float(left), along)
        for x in range(shape[1]):
            down = min(max(np.float32(top + y + 0.5) + along[1, x], zero), np.float32(height - 1))
            across = min(max(np.float32(left + 0.5) + np.float32(x) + along[0, x], zero), np.float32(width - 1))
            sources[x] = np.uint32(down) * np.uint32(width) + np.uint32(across)
        for x in range(shape[1]):
            moved_regions[y, x], moved_m[y, x] = flat_regions[sources[x]], flat_m[sources[x]]
    return moved_regions, moved_m


@pixel_kernel
def vote(
    seen: Plane, frame: Colours, regions: Regions, depth_m: Plane, object_m: Plane, tables: Plane, reach_px: Plane,
    cell_px: int, top: int, left: int,
) -> None:  # fmt: skip
    """Let the objects within reach of each pixel vote on whether it is nearer than `object_m`, and mend `seen`.

    A neighbour counts by its nearness, by how usual the pixel's colour is in its object's table, and by the lack of an
    edge between the two. `frame` and `reach_px` cover the whole picture, the rest a window at `top` and `left`.
    """
    height, width = seen.shape
    for y in range(height):
        reaches = reach_px[min((top + y) // cell_px, reach_px.shape[0] - 1)]
        for start in range(0, width, _BLOCK):
            reach = reaches[min((left + start + _BLOCK // 2) // cell_px, len(reaches) - 1)]
            if reach < _LEAST_REACH_PX:
                continue
            step = int(reach / 2 + 0.75)
            up, down = max(y - 2 * step, 0), min(y + 2 * step, height - 1)
            for x in range(start, min(start + _BLOCK, width)):
                limit_m, west, east = object_m[y, x], max(x - 2 * step, 0), min(x + 2 * step, width - 1)
                clear = int(depth_m[y, x] > limit_m) + (depth_m[up, x] > limit_m) + (depth_m[down, x] > limit_m)
                clear += int(depth_m[y, west] > limit_m) + (depth_m[y, east] > limit_m)
                if clear == 0 or clear == 5:
                    continue
                colour, ayes, votes = _bin(frame, top + y, left + x), 0.0, 0.0
                for row in range(up, down + 1, step):
                    for column in range(west, east + 1, step):
                        unlike = 0.0
                        for channel in range(3):
                            change = float(frame[top + row, left + column, channel]) - frame[top + y, left + x, channel]
                            unlike += change * change
                        table = regions[row, column] % TABLES
                        usual = (tables[table, colour] + 0.02) / (tables[table, BINS] + 2.0) + 1e-3
                        far = 1.0 + 2.0 * ((row - y) ** 2 + (column - x) ** 2) / reach**2
                        weight = usual / (far * far * (1.0 + unlike / _EDGE**2))
                        votes += weight
                        ayes += weight * (depth_m[row, column] > limit_m)
                seen[y, x] = ayes / votes
