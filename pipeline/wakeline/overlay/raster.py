"""Triangles to pixels, the nearest winning."""

import numpy as np

from wakeline.compiled import Floats, subkernel
from wakeline.overlay.images import Plane, Regions, pixel_kernel

NEAR_M = 0.1


@pixel_kernel
def draw(
    triangles: Floats, labels: Regions, focal_px: float, centre_x: float, centre_y: float, regions: Regions,
    nearness: Plane,
) -> None:  # fmt: skip
    """Write each triangle's label and its nearness, which is 1/depth, wherever it is the nearest so far.

    The triangles are (triangle, corner, axis) in the camera's coordinates.
    """
    height, width = regions.shape
    outline = np.empty((4, 2))
    for index in range(len(triangles)):
        corners = triangles[index]
        count = _outline(corners, focal_px, centre_x, centre_y, outline)
        top, bottom, left, right = 1e18, -1e18, 1e18, -1e18
        for corner in range(count):
            left, right = min(left, outline[corner, 0]), max(right, outline[corner, 0])
            top, bottom = min(top, outline[corner, 1]), max(bottom, outline[corner, 1])
        x0, y0, z0 = corners[0, 0], corners[0, 1], corners[0, 2]
        x1, y1, z1 = corners[1, 0] - x0, corners[1, 1] - y0, corners[1, 2] - z0
        x2, y2, z2 = corners[2, 0] - x0, corners[2, 1] - y0, corners[2, 2] - z0
        normal_x, normal_y, normal_z = y1 * z2 - z1 * y2, z1 * x2 - x1 * z2, x1 * y2 - y1 * x2
        offset = normal_x * x0 + normal_y * y0 + normal_z * z0
        if right < 0 or left > width or bottom < 0 or top > height or offset == 0:
            continue
        label, slope = labels[index], np.float32(normal_x / focal_px / offset)
        for y in range(_pixel(top, height), _pixel(bottom, height)):
            left, right = 1e18, -1e18
            for corner in range(count):
                other = corner - 1 if corner else count - 1
                from_y, to_y = outline[other, 1], outline[corner, 1]
                if (from_y <= y + 0.5) != (to_y <= y + 0.5):
                    x = outline[other, 0] + (outline[corner, 0] - outline[other, 0]) * (y + 0.5 - from_y) / (
                        to_y - from_y
                    )
                    left, right = min(left, x), max(right, x)
            first, last = _pixel(left, width), _pixel(right, width)
            along = normal_x * (first + 0.5 - centre_x) + normal_y * (y + 0.5 - centre_y)
            start = np.float32((along / focal_px + normal_z) / offset)
            row, labelled = nearness[y, first:last], regions[y, first:last]
            for place in range(len(row)):
                near = start + slope * np.float32(np.int32(place))
                labelled[place] = label if near > row[place] else labelled[place]
                row[place] = max(near, row[place])


@subkernel
def _pixel(edge: float, count: int) -> int:
    """Return the first pixel whose centre is at or past an edge."""
    return int(np.ceil(min(max(edge - 0.5, 0.0), count)))


@subkernel
def _outline(corners: Floats, focal_px: float, centre_x: float, centre_y: float, outline: Floats) -> int:
    """Fill in the picture's outline of the part of a triangle that is ahead, and return how many corners it has."""
    count = 0
    for corner in range(3):
        x, y, z = corners[corner, 0], corners[corner, 1], corners[corner, 2]
        other = corners[(corner + 1) % 3]
        if z >= NEAR_M:
            outline[count, 0], outline[count, 1] = centre_x + focal_px * x / z, centre_y + focal_px * y / z
            count += 1
        if (z >= NEAR_M) != (other[2] >= NEAR_M):
            part = (NEAR_M - z) / (other[2] - z)
            outline[count, 0] = centre_x + focal_px * (x + part * (other[0] - x)) / NEAR_M
            outline[count, 1] = centre_y + focal_px * (y + part * (other[1] - y)) / NEAR_M
            count += 1
    return count
