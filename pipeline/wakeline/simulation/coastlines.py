"""The shapes of land, from a GeoJSON file or the built-in coast."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.files import PathLike, read_bytes
from wakeline.geometry.earth import offset_m
from wakeline.simulation.world_coast import is_world, world_shapes

MAX_BYTES = 300_000_000
_CURE = "Export the land as GeoJSON polygons."
_LEAP_DEG = 300.0  # an edge that spans more longitude than this goes the short way, across 180°


def read_shapes(path: PathLike, corners: Floats) -> Any:
    """Return the polygons and lines of a GeoJSON file or, for `world`, the land within these corners."""
    return world_shapes(corners) if is_world(path) else read_geojson(path)


def read_geojson(path: PathLike) -> Any:
    file = Path(path)
    if not file.is_file():
        raise WakelineError(f"{path}: no such file. Check the path.")
    if file.stat().st_size > MAX_BYTES:
        raise WakelineError(f"{path}: is over the limit of {MAX_BYTES // 10**6} MB. Clip it to the area that you need.")
    try:
        with np.errstate(invalid="ignore"):  # NaN is refused below
            shapes = np.fromiter(_geometries(json.loads(read_bytes(file), object_hook=_as_shape)), dtype=object)
    except json.JSONDecodeError as error:
        raise WakelineError(f"{path}, line {error.lineno}: is not GeoJSON ({error.msg}). {_CURE}") from error
    except (shapely.errors.ShapelyError, LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise WakelineError(f"{path}: is not GeoJSON ({error!s:.120}). {_CURE}") from error
    shapes = shapely.get_parts(shapes)
    shapes = shapes[~shapely.is_empty(shapes)]
    if not len(shapes):
        raise WakelineError(f"{path}: holds no polygon or line. {_CURE}")
    if not (np.abs(shapely.get_coordinates(shapes)) <= (360, 90)).all():
        raise WakelineError(
            f"{path}: its coordinates are not longitude, then latitude, in degrees. Export it in WGS 84."
        )
    bounds = shapely.bounds(shapes)
    for number in np.flatnonzero((bounds[:, 2] - bounds[:, 0] > _LEAP_DEG) & (np.abs(bounds[:, 1::2]) < 89).all(1)):
        shapes[number] = shapely.transform(shapes[number], _unwrapped)
    return shapes


def near_meridian(shapes: Any, lon: float) -> Any:
    """Return the shapes moved by whole turns to lie near this longitude, so that they join up across 180°.

    One that goes most of the way round the Earth, as Antarctica does, comes twice: once for each side.
    """
    west, east = shapely.bounds(shapes)[:, ::2].T
    turns, round_about = ((west + east) / 2 - lon) / 360, east - west > _LEAP_DEG
    nearest = np.round(turns)
    turns = np.append(nearest, (nearest + np.copysign(1, turns - nearest))[round_about])
    shapes = np.append(shapes, shapes[round_about])
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    points[:, 0] -= 360 * turns[owners]
    return shapely.set_coordinates(shapes, points)


def flat_outlines(shapes: Any, lat: float, lon: float, most_points: int) -> list[list[list[list[int]]]]:
    """Return each polygon as its rings, and each line as one, in metres east and north of a place, to be drawn.

    Douglas-Peucker simplifies them, with the tolerance doubled until there are few enough points.
    """
    flat = shapely.transform(shapes, lambda points: np.transpose(offset_m(lat, lon, points[:, 1], points[:, 0])))
    tolerance_m = 1.0
    while tolerance_m == 1 or shapely.get_num_coordinates(flat).sum() > most_points:
        flat = shapely.simplify(flat[shapely.length(flat) > tolerance_m], tolerance_m, preserve_topology=False)
        tolerance_m *= 2
    parts = shapely.get_parts(flat[~shapely.is_empty(flat)])
    outlines = [shapely.get_rings(part) if part.geom_type == "Polygon" else [part] for part in parts]
    return [[np.rint(shapely.get_coordinates(ring)).astype(int).tolist() for ring in rings] for rings in outlines]


def clipped(shapes: Any, corners: Floats) -> Any:
    """Return the parts of the shapes that lie within a box, whose longitudes may pass 180°."""
    return shapely.get_parts(shapely.clip_by_rect(near_meridian(shapes, corners[:, 0].mean()), *corners.ravel()))


def _as_shape(part: dict[str, Any]) -> Any:
    """Turn a geometry into a shape as soon as it is parsed, since lists of numbers take many times the memory."""
    drawn = part.get("type") in ("Polygon", "MultiPolygon", "LineString", "MultiLineString")
    return shapely.geometry.shape(part) if drawn and "coordinates" in part else part


def _geometries(part: Any) -> Iterator[Any]:
    if isinstance(part, shapely.Geometry):
        yield part
    elif isinstance(part, list):
        for each in part:
            yield from _geometries(each)
    elif isinstance(part, dict):
        yield from _geometries([part.get(key) for key in ("features", "geometry", "geometries")])


def _unwrapped(points: Any) -> Any:
    """Return a shape's points in one piece, if it was drawn across 180° without being cut there."""
    leaps_deg = np.abs(np.diff(points[:, 0]))
    if ((leaps_deg > _LEAP_DEG) & (leaps_deg < 360)).any():
        meridians = np.unique(points[:, 0])
        points[points[:, 0] <= meridians[np.diff(meridians).argmax()], 0] += 360
    return points
