"""Who is near whom at each tick, in time that grows with the samples."""

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, kernel
from wakeline.geometry.earth import ECCENTRICITY_SQUARED
from wakeline.geometry.grid import Grid, gather, gridded
from wakeline.geometry.nearby import frame_at
from wakeline.recognition.ticks import Ticks, X, Z

_BLOCK_SAMPLES = 8192  # of whole ticks at a time, so that the grid stays in the processor's cache


def nearest(
    tracks: Ticks, reach_m: Floats, seeks: Bools, sought: Bools, party: Ints, most: int
) -> tuple[Ints, Ints, Floats]:
    """Return pairs of samples of one tick, and their distance.

    Each sample that `seeks` is paired with the `most` nearest that are `sought`, within its reach and of another party.
    """
    taking_part = np.flatnonzero(seeks | sought)
    if not seeks.any():
        return taking_part[:0], taking_part[:0], np.empty(0)
    ticks = tracks.tick[taking_part]
    keys = (ticks - ticks.min()).astype(np.min_scalar_type(np.ptp(ticks)))  # NumPy sorts short integers by radix
    order = np.argsort(keys, kind="stable")
    cuts = np.unique(np.searchsorted(ticks[order], ticks[order[::_BLOCK_SAMPLES]]))
    cell_m, found = 2.0 * float(reach_m[seeks].max()), []
    for block in np.split(taking_part[order], cuts[1:]):
        place_m, tick = np.ascontiguousarray(tracks.motion[block, X : Z + 1]), tracks.tick[block]
        x, y, z = place_m.T  # at an airliner's height this latitude is 30 m off, and alike for its neighbours
        lat, lon = np.degrees([np.arctan2(z, (1.0 - ECCENTRICITY_SQUARED) * np.sqrt(x * x + y * y)), np.arctan2(y, x)])
        grid, seekers = gridded(lat, lon, tick, np.flatnonzero(sought[block]), cell_m), np.flatnonzero(seeks[block])
        pairs, distances_m = np.empty((len(seekers) * most, 2), np.int64), np.empty(len(seekers) * most)
        count = _search(grid, place_m, lat, lon, tick, seekers, reach_m[block], party[block], most, pairs, distances_m)
        found.append((block[pairs[:count, 0]], block[pairs[:count, 1]], distances_m[:count].copy()))
    first, second, distances_m = map(np.concatenate, zip(*found, strict=True))
    return first, second, distances_m


@kernel
def _search(
    grid: Grid,
    place_m: Floats,
    lat: Floats,
    lon: Floats,
    tick: Ints,
    seekers: Ints,
    reach_m: Floats,
    party: Ints,
    most: int,
    pairs: Ints,
    distances_m: Floats,
) -> int:
    found, count = np.empty(len(grid.rows), np.int64), 0
    for sample in seekers:
        begun = count
        for number in range(gather(grid, frame_at(lat[sample], lon[sample]), tick[sample], reach_m[sample], found)):
            other, squared = found[number], 0.0
            if other == sample or party[other] == party[sample]:
                continue
            for axis in range(3):
                squared += (place_m[other, axis] - place_m[sample, axis]) ** 2
            row, distance_m = count, np.sqrt(squared)
            if distance_m > reach_m[sample]:
                continue
            if count - begun < most:
                count += 1
            else:  # it takes the place of the furthest so far, if it is nearer
                row = begun
                for kept in range(begun, count):
                    row = kept if distances_m[kept] > distances_m[row] else row
                if distance_m >= distances_m[row]:
                    continue
            pairs[row, 0], pairs[row, 1], distances_m[row] = sample, other, distance_m
    return count
