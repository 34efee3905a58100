"""A way as straight legs, and where other places lie from it."""

from typing import NamedTuple

import numpy as np
import shapely

from wakeline.compiled import Floats, Numbers

ASIDE_S = 10.0  # a track is another way once it lies as far from the old one as is run in this time


class Polyline(NamedTuple):
    points_m: Numbers  # north + i·east

    @property
    def along_m(self) -> Floats:
        return np.append(0.0, np.cumsum(np.abs(np.diff(self.points_m))))

    def at(self, along_m: Numbers) -> Numbers:
        return np.interp(along_m, self.along_m, self.points_m)

    def abreast(self, places_m: Numbers) -> tuple[Floats, Floats]:
        """Return how far along the line each place lies, and how far from it."""
        line, places = shapely.linestrings(xy(self.points_m)), shapely.points(xy(places_m))
        return shapely.line_locate_point(line, places), shapely.distance(line, places)


def xy(points_m: Numbers) -> Floats:
    return np.column_stack([np.imag(points_m), np.real(points_m)])
