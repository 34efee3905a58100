"""Images as the kernels want them, and the pyramids that registration climbs down."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import kernel, kernel_with

Colours: TypeAlias = NDArray[np.uint8]  # height, width, channel
Regions: TypeAlias = NDArray[np.int32]
Plane: TypeAlias = NDArray[np.float32]
Planes: TypeAlias = NDArray[np.float32]  # channel, height, width

# Sums may be reordered, so that loops vectorise. Infinite depths keep their meaning.
pixel_kernel = kernel_with(fastmath={"reassoc", "contract", "arcp", "nsz"})


class ModelView(NamedTuple):
    """The terrain model as the camera should see it."""

    regions: Regions  # which object each pixel shows, counted from 0
    depth_m: Plane  # along the camera's axis; infinite where nothing can hide an entity
    colour: Colours | None = None  # without it, each region takes the frame's mean colour there


class PixelWindow(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def within(self, other: "PixelWindow") -> "PixelWindow":
        top, left = max(self.top, other.top), max(self.left, other.left)
        return PixelWindow(top, max(top, min(self.bottom, other.bottom)), left, max(left, min(self.right, other.right)))

    def slices_in(self, outer: "PixelWindow") -> tuple[slice, slice]:
        rows = slice(self.top - outer.top, self.bottom - outer.top)
        return rows, slice(self.left - outer.left, self.right - outer.left)


def pyramid(image: Colours, shrink: int, levels: int) -> list[Planes]:
    """Return the image shrunk by this factor, then halved again and again, each level lightly smoothed."""
    planes = [smoothed(_shrunk(image.reshape(len(image), -1), shrink))]
    while len(planes) < levels:
        planes.append(smoothed(_halved(planes[-1])))
    return planes


@kernel
def _shrunk(rows: Colours, factor: int) -> Planes:
    height, width = rows.shape[0] // factor, rows.shape[1] // 3 // factor
    planes = np.empty((3, height, width), dtype=np.float32)
    sums = np.empty(rows.shape[1], dtype=np.float32)
    share = np.float32(1.0 / factor**2)
    for y in range(height):
        sums[:] = 0.0
        for row in range(y * factor, (y + 1) * factor):
            for place in range(len(sums)):
                sums[place] += rows[row, place] * share
        for channel in range(3):
            out = planes[channel, y]
            out[:] = 0.0
            for part in range(factor):
                for x in range(width):
                    out[x] += sums[np.uint64(3 * (x * factor + part) + channel)]
    return planes


@kernel
def _halved(planes: Planes) -> Planes:
    half = np.empty((len(planes), planes.shape[1] // 2, planes.shape[2] // 2), dtype=np.float32)
    for channel in range(len(planes)):
        for y in range(half.shape[1]):
            above, below = planes[channel, 2 * y], planes[channel, 2 * y + 1]
            for x in range(half.shape[2]):
                half[channel, y, x] = (above[2 * x] + above[2 * x + 1] + below[2 * x] + below[2 * x + 1]) / 4
    return half


@kernel
def smoothed(planes: Planes) -> Planes:
    """Blur by the binomial 1 4 6 4 1, a Gaussian of one pixel."""
    count, height, width = planes.shape
    result, line = np.empty_like(planes), np.empty(width + 4, dtype=np.float32)
    four, six, share = np.float32(4), np.float32(6), np.float32(1 / 256)
    for channel in range(count):
        plane = planes[channel]
        for y in range(height):
            a, b, c = plane[max(y - 2, 0)], plane[max(y - 1, 0)], plane[y]
            d, e, out = plane[min(y + 1, height - 1)], plane[min(y + 2, height - 1)], result[channel, y]
            for x in range(width):
                line[x + 2] = a[x] + e[x] + four * (b[x] + d[x]) + six * c[x]
            line[0] = line[1] = line[2]
            line[width + 2] = line[width + 3] = line[width + 1]
            for x in range(width):
                out[x] = (line[x] + line[x + 4] + four * (line[x + 1] + line[x + 3]) + six * line[x + 2]) * share
    return result


@kernel
def painted(regions: Regions, frame: Colours) -> Colours:
    """Return the regions, each in the mean colour that the frame has under it."""
    height, width = regions.shape
    sums = np.zeros((regions.max() + 1, 4), dtype=np.int64)
    for y in range(0, height, 2):
        for x in range(0, width, 2):
            sums[regions[y, x], 3] += 1
            for channel in range(3):
                sums[regions[y, x], channel] += frame[y, x, channel]
    for region in range(len(sums)):
        for channel in range(3):
            sums[region, channel] = sums[region, channel] // sums[region, 3] if sums[region, 3] else 128
    colour = np.empty_like(frame)
    for y in range(height):
        for x in range(width):
            at = np.uint64(regions[y, x])
            colour[y, x, 0], colour[y, x, 1], colour[y, x, 2] = sums[at, 0], sums[at, 1], sums[at, 2]
    return colour
