"""Places as one array: latitude, longitude and height, by run and time."""

from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.earth import moved, offset_m
from wakeline.motion.samples import Samples


def places_of(tracks: Sequence[Samples]) -> Floats:
    return np.stack([(track.lat, track.lon, track.alt_m) for track in tracks], axis=1)


def at_times(time_s: Floats, track: Samples, wanted_s: Floats) -> Floats:
    """Return one run's places at other times."""
    lon = np.unwrap(track.lon, period=360)
    return np.array([np.interp(wanted_s, time_s, values) for values in (track.lat, lon, track.alt_m)])


def offsets_m(origin: Floats, place: Floats) -> Floats:
    """Return east, north and up from one place to another."""
    return np.array([*offset_m(origin[0], origin[1], place[0], place[1]), place[2] - origin[2]])


def displaced(origin: Floats, by_m: Floats) -> Floats:
    """Return the places at these offsets: the inverse of `offsets_m`."""
    return np.array([*moved(origin[0], origin[1], by_m[0], by_m[1]), origin[2] + by_m[2]])


def lengths(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=0))
