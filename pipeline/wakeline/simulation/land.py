"""Coasts from GeoJSON: the chart that ships steer by, and groundings."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from wakeline.compiled import Floats, Ints, Numbers
from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.geometry.angles import east_north, wrap_180
from wakeline.geometry.earth import distance_m, moved
from wakeline.geometry.kinds import SEA
from wakeline.runtime.command import Event
from wakeline.runtime.land import Land, chart_position, no_land
from wakeline.simulation.coastlines import near_meridian, read_shapes
from wakeline.simulation.world_coast import is_world

if TYPE_CHECKING:
    from wakeline.simulation.world import World

MAX_CELLS = 4_000_000
_FINEST_CELL_M = 8.0
_FINE_CELL_M = 30.0  # coarser cells begin to close a harbour's channels
_LEAST_REACH_M = 10_000.0
_LAST_CHARTED_DEG = 87.0
_OFFING_M = 3_000.0  # of sea charted beyond the last land


@dataclass(frozen=True)
class Coast:
    shapes: Any  # an array of polygons and lines, in longitude and latitude
    chart: Land

    def ashore(self, lat: Floats, lon: Floats) -> Ints:
        """Return the numbers of those places that are inland, by the shapes and not the coarser chart."""
        places = shapely.STRtree(shapely.points(self.chart.lon + wrap_180(lon - self.chart.lon), lat))
        return np.unique(np.asarray(places.query(self.shapes, "contains")[1], dtype=np.int64))


def read_coast(path: PathLike, lat: Floats, lon: Floats, reach_m: float, roam_m: Floats | None = None) -> Coast:
    """Return the land within reach of these places.

    `roam_m` is how far from each a ship is expected to go. Where all that is within reach would make a coarse chart,
    only that is charted, and as much more as keeps the chart fine or lets the waters of those places join.
    """
    lon = lon[0] + wrap_180(lon - lon[0])
    middle = min(max(float(lat.mean()), -89.0), 89.0)
    degree_m = 100 * np.array([distance_m(middle, 0, middle, 0.01), distance_m(middle, 0, middle + 0.01, 0)])
    places, reach_m = np.column_stack([lon, lat]), max(reach_m, _LEAST_REACH_M)

    def about(margin_m: Numbers) -> Floats:
        margin_deg = np.reshape(margin_m, (-1, 1)) / degree_m
        return np.array([(places - margin_deg).min(axis=0), (places + margin_deg).max(axis=0)])

    everywhere = read_shapes(path, about(reach_m))
    shapes = _within(near_meridian(everywhere, float(lon.mean())), about(reach_m))
    if not len(shapes):
        if not is_world(path) and len(_within(everywhere, about(_LEAST_REACH_M)[:, ::-1])):
            raise WakelineError(
                f"{path}: lies about the ships only if latitude and longitude are swapped. "
                "Put longitude first in the file, or correct the ships' lat and lon."
            )
        return Coast(shapes, no_land())
    if np.abs(lat).max() > _LAST_CHARTED_DEG:
        raise WakelineError(
            f"{path}: cannot be charted for ships beyond {_LAST_CHARTED_DEG:g}° of latitude, where the Earth has no "
            "coast. Leave the land out, or move the ships."
        )
    shapely.prepare(shapes)
    land = shapely.total_bounds(shapes).reshape(2, 2) + np.outer((-_OFFING_M, _OFFING_M), 1 / degree_m)

    def frame(margin_m: float) -> Floats:
        wanted = about(np.minimum(margin_m + (reach_m if roam_m is None else roam_m), reach_m))
        return np.clip(wanted, land[0], land[1])

    margin_m = reach_m
    while margin_m > _LEAST_REACH_M and _cell_m(frame(margin_m), degree_m) > _FINE_CELL_M:
        margin_m = max(0.8 * margin_m, _LEAST_REACH_M)
    chart = _chart(shapes, frame(margin_m), degree_m)
    while not np.array_equal(frame(margin_m), frame(reach_m)) and _parts_waters(chart, lat, lon):
        margin_m *= 2
        chart = _chart(shapes, frame(margin_m), degree_m)
    return Coast(shapes, chart)


def _within(shapes: Any, corners: Floats) -> Any:
    bounds = shapely.bounds(shapes)
    return shapes[((bounds[:, :2] <= corners[1]) & (bounds[:, 2:] >= corners[0])).all(axis=1)]


def _cell_m(corners: Floats, degree_m: Floats) -> float:
    return max(math.sqrt(((corners[1] - corners[0]) * degree_m).prod() / MAX_CELLS), _FINEST_CELL_M)


def _chart(shapes: Any, corners: Floats, degree_m: Floats) -> Land:
    cell_m = _cell_m(corners, degree_m)
    columns, rows = np.ceil((corners[1] - corners[0]) * degree_m / cell_m).astype(int) + 2
    (centre_lon, centre_lat), (cell_lon_deg, cell_lat_deg) = corners.mean(axis=0).tolist(), (cell_m / degree_m).tolist()
    chart = Land(np.empty((rows, columns), np.float32), centre_lat, centre_lon, cell_lat_deg, cell_lon_deg, cell_m)
    _survey(chart, _within(shapes, corners + np.outer((-2, 2), cell_m / degree_m)))
    return chart


def _parts_waters(chart: Land, lat: Floats, lon: Floats) -> bool:
    """Return whether these places lie in separate waters that run off the chart, and so may join beyond it."""
    from scipy.ndimage import label

    waters = label(chart.clearance_m > 0)[0]
    edges = np.concatenate([waters[[0, -1]].ravel(), waters[:, [0, -1]].ravel()])
    return bool(np.count_nonzero(np.intersect1d(waters.ravel()[_cells(chart, lat, lon)[0]], edges)) > 1)


def _cells(chart: Land, lat: Floats, lon: Floats) -> tuple[Any, Any]:
    """Return the number of the nearest cell to each place, and whether the place is on the chart."""
    position = np.rint(chart_position(chart, lat, lon)[::-1])
    nearest = np.clip(position, 0, np.reshape(chart.clearance_m.shape, (2, 1)) - 1)
    return (nearest[0] * chart.clearance_m.shape[1] + nearest[1]).astype(np.int64), (position == nearest).all(axis=0)


def _survey(chart: Land, shapes: Any) -> None:
    """Fill in the clearances. Any cell that a shape touches is land, so that no pier is lost."""
    from PIL import Image, ImageDraw
    from scipy.ndimage import distance_transform_edt

    rows, columns = chart.clearance_m.shape
    image = Image.new("L", (columns, rows), 1)
    pen = ImageDraw.Draw(image)

    def pixels(line: Any) -> list[float]:
        places = (shapely.get_coordinates(line) - (chart.lon, chart.lat)) / (chart.cell_lon_deg, chart.cell_lat_deg)
        places = np.round(places + np.array([columns, rows]) / 2)
        # A run of points in one cell, or off one side of the chart, is drawn the same from its two ends.
        cells = np.clip(places, -1, (columns, rows))
        sides = (cells == -1) * 1 + (cells == (columns, rows)) * 2
        zones = np.where(sides.any(axis=1, keepdims=True), -1 - sides, cells)
        moves = np.diff(zones, axis=0).any(axis=1)
        return list(places[np.r_[True, moves] | np.r_[moves, True]].ravel().tolist())

    # The largest first, so that an island in a lake is drawn after the lake.
    for shape in sorted(shapes, key=lambda shape: -shape.envelope.area):
        if shape.geom_type == "Polygon":
            pen.polygon(pixels(shape.exterior), fill=0, outline=0)
            for lake in shape.interiors:
                pen.polygon(pixels(lake), fill=1, outline=0)
        else:
            pen.line(pixels(shape), fill=0)
    water = np.asarray(image)
    chart.clearance_m[:] = columns + rows if water.all() else distance_transform_edt(water) - 0.5
    chart.clearance_m[:] *= chart.cell_m


class Groundings:
    """A hook that adds a `grounding` event when the keel of an actor at sea, from bow to stern, comes to touch land."""

    def __init__(self, coast: Coast) -> None:
        self._coast, self._tree = coast, shapely.STRtree(coast.shapes)
        self._aground: set[int] = set()

    def __call__(self, world: "World") -> None:
        states, chart = world.states.at_hull_centres(), self._coast.chart
        if not chart.clearance_m.size:
            return
        rows = world.rows[(states.kind[world.rows] == SEA) & states.present[world.rows]]
        cells, charted = _cells(chart, states.lat[rows], states.lon[rows])
        clearance_m = chart.clearance_m.ravel()[cells] * charted
        astern_m = np.maximum(states.length_m[rows] / 2, states.speed_mps[rows] * world.step_s * (world.ticks > 0))
        near = clearance_m < astern_m + 2 * chart.cell_m
        rows, aground = rows[near], set[int]()
        if len(rows):
            ends_m = east_north(np.array([states.length_m[rows] / 2, -astern_m[near]]), states.heading_deg[rows])
            lat, lon = moved(states.lat[rows], states.lon[rows], *ends_m)
            keels = shapely.linestrings(chart.lon + wrap_180(lon.T - chart.lon), lat.T)
            keel, shape = self._tree.query(keels)
            aground.update(rows[keel[shapely.intersects(self._coast.shapes[shape], keels[keel])]].tolist())
        world.events += [Event(world.time_s, row, "grounding") for row in sorted(aground - self._aground)]
        self._aground = aground
