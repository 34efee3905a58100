"""The part of an area in which legs are laid. Places are complex numbers, north + i·east, in metres."""

from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from shapely.ops import polylabel

from wakeline.compiled import Floats

_MOST_INSET = 0.8  # of the radius of the largest circle within it, so that something is left of a narrow area
_SLACK_M = 0.1  # a place on the edge counts as inside


def as_pairs(places_m: Any) -> Floats:
    return np.stack([np.real(places_m), np.imag(places_m)], axis=-1)


def places_of(shape: Any) -> Any:
    return shapely.get_coordinates(shape) @ np.array([1, 1j])


class WorkArea:
    """An area less a margin to turn in. Where that would cut it in two, the margin is narrower."""

    def __init__(self, corners_m: tuple[complex, ...], room_m: float) -> None:
        self.whole = shapely.Polygon(as_pairs(corners_m))
        middle = polylabel(self.whole, self.whole.area / self.whole.length / 20)
        self.middle_m = complex(middle.x, middle.y)
        room_m = min(room_m, _MOST_INSET * self.whole.exterior.distance(middle))
        while (inner := self.whole.buffer(-room_m, join_style="mitre")).geom_type != "Polygon":
            room_m /= 2
        self._inner, self._loose = inner, inner.buffer(_SLACK_M, join_style="mitre")
        self._ring_m = places_of(inner.exterior)

    def holds(self, place_m: complex) -> bool:
        return bool(shapely.contains_xy(self.whole, place_m.real, place_m.imag))

    def nearest_m(self, place_m: complex) -> complex:
        return complex(places_of(shapely.shortest_line(self._inner, shapely.Point(place_m.real, place_m.imag)))[0])

    def runs_m(self, place_m: complex, directions: Any) -> Floats:
        """Return how far the edge is in each direction."""
        ring_m = (places_of(self._loose.exterior) - place_m) / directions[:, None]
        first, second = ring_m[:, :-1], ring_m[:, 1:]
        crosses = (first.imag > 0) != (second.imag > 0)
        run_m = first.real - first.imag * (second - first).real / np.where(crosses, (second - first).imag, 1.0)
        return np.asarray(np.where(crosses & (run_m > 0), run_m, self.whole.length).min(axis=1))

    def towards_m(self, from_m: complex, to_m: complex) -> complex:
        """Return the end of the first leg of the shortest way within the area, by its visibility graph."""
        if self._in_sight(np.array(from_m), np.array(to_m)):
            return to_m
        from scipy.sparse.csgraph import dijkstra

        corners_m = self._ring_m[:-1][np.abs(self._ring_m[:-1] - from_m) > _SLACK_M]
        nodes_m = np.append([from_m, to_m], corners_m)
        apart_m = np.abs(nodes_m[:, None] - nodes_m) * self._in_sight(nodes_m[:, None], nodes_m)
        following = dijkstra(apart_m, indices=1, return_predecessors=True)[1][0]
        return complex(nodes_m[max(following, 1)])

    def marks_m(self, axis: complex, spacing_m: float) -> Any:
        """Return the ends of the lines in the order of running: across the area, and back again."""
        turned_m = self._ring_m / axis
        across_m = np.arange(np.ptp(turned_m.imag) // spacing_m + 1) * spacing_m
        across_m += (turned_m.imag.min() + turned_m.imag.max() - across_m[-1]) / 2
        lines_m = np.array([turned_m.real.min(), turned_m.real.max()]) + 1j * across_m[:, None]
        cuts = shapely.intersection(shapely.linestrings(as_pairs(lines_m * axis)), self._loose.buffer(-_SLACK_M / 2))
        ends_m = [np.sort(places_of(cut) / axis)[:: -1 if number % 2 else 1] for number, cut in enumerate(cuts)]
        marks_m = np.concatenate(ends_m) * axis
        return np.append(marks_m, marks_m[-2:0:-1])

    def _in_sight(self, from_m: Any, to_m: Any) -> Any:
        ends_m = np.stack(np.broadcast_arrays(from_m, to_m), axis=-1)
        return shapely.covers(self._loose, shapely.linestrings(as_pairs(ends_m)))


area_of = lru_cache(maxsize=1024)(WorkArea)
marks_of = lru_cache(maxsize=1024)(WorkArea.marks_m)
