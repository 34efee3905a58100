"""The terrain model as each frame's camera sees it: rendered from footprints, or read from ready-made images."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np
import shapely
from numpy.typing import NDArray

from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.geometry.earth import ecef_m
from wakeline.overlay.camera import Camera
from wakeline.overlay.footage import read_image, stills_in
from wakeline.overlay.images import ModelView, Regions
from wakeline.overlay.raster import draw
from wakeline.runtime.documents import read_json

_FIRST_FACE = 2  # the sky is region 0, and the ground 1


class TerrainModel(Protocol):
    def view(self, frame: int, camera: Camera) -> ModelView: ...


class Footprints:
    """Upright blocks on level ground. Each wall and each roof is an object, since each catches its own light."""

    def __init__(self, path: PathLike, ground_m: float) -> None:
        content = read_json(path)
        features = content.get("features", [content]) if isinstance(content, dict) else None
        if not isinstance(features, list):
            raise WakelineError(f"{path}: is not GeoJSON. Give a FeatureCollection of polygons with heights.")
        faces = [
            face
            for place, feature in enumerate(features)
            for face in _faces(*_block(feature, ground_m, f"{path}, at features[{place}]"))
        ]
        lon, lat, alt_m = np.concatenate([np.empty((0, 3, 3)), *faces]).reshape(-1, 3).T
        self._corners_m = np.column_stack(ecef_m(lat, lon, alt_m))
        self._labels = np.repeat(np.arange(len(faces), dtype=np.int32) + _FIRST_FACE, [len(face) for face in faces])
        self._last: tuple[object, ModelView] | None = None

    def view(self, frame: int, camera: Camera) -> ModelView:
        if self._last is None or self._last[0] != camera.pose:
            regions = _ground_and_sky(camera)
            nearness = np.zeros(regions.shape, dtype=np.float32)  # level ground hides nothing that is on or above it
            triangles = camera.local(self._corners_m).reshape(-1, 3, 3)
            draw(triangles, self._labels, camera.focal_px, camera.width / 2, camera.height / 2, regions, nearness)
            with np.errstate(divide="ignore"):
                self._last = camera.pose, ModelView(regions, np.divide(1, nearness, out=nearness))
        return self._last[1]


def _ground_and_sky(camera: Camera) -> Regions:
    right, down, forward = camera.up
    across = right * (np.arange(camera.width) + 0.5 - camera.width / 2)
    along = down * (np.arange(camera.height) + 0.5 - camera.height / 2) + forward * camera.focal_px
    return np.asarray(across.astype(np.float32) < -along[:, None].astype(np.float32), dtype=np.int32)


def _block(feature: Any, ground_m: float, place: str) -> tuple[Any, float, float]:
    """Return a feature's polygons and the heights of their foot and their top."""
    try:
        shape = shapely.force_2d(shapely.geometry.shape(feature["geometry"]))
        facts = {key.lower(): value for key, value in (feature.get("properties") or {}).items() if value is not None}
    except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
        raise WakelineError(f"{place}: is no feature with a sound geometry. Correct or remove it.") from error
    if shape.geom_type not in ("Polygon", "MultiPolygon") or shape.is_empty:
        raise WakelineError(f"{place}: is a {shape.geom_type}, with no area. Give its footprint as a polygon.")
    if not (np.abs(shape.bounds) <= (360, 90, 360, 90)).all():
        raise WakelineError(f"{place}: is not in degrees. Save it in WGS-84, with longitude before latitude.")
    try:
        height_m = float(str(facts.get("height_m", facts.get("height"))).removesuffix("m"))
        base_m = float(facts.get("base_m", ground_m))
    except (TypeError, ValueError):
        height_m = base_m = np.nan
    if not (height_m >= 0 and np.isfinite(height_m + base_m)):
        raise WakelineError(f"{place}: has no usable height. Give height_m, and any base_m, as numbers of metres.")
    return shapely.make_valid(shape, method="structure", keep_collapsed=False), base_m, base_m + height_m


def _faces(shape: Any, base_m: float, top_m: float) -> list[Floats]:
    """Return the triangles, as longitude, latitude and height, of a block's roof and of each of its walls."""
    roof = shapely.get_coordinates(shapely.constrained_delaunay_triangles(shape)).reshape(-1, 4, 2)[:, :3]
    faces = [np.insert(roof, 2, top_m, axis=2)]
    for ring in shapely.get_rings(shapely.get_parts(shape)):
        points = shapely.get_coordinates(ring)
        walls = np.empty((len(points) - 1, 2, 3, 3))
        walls[..., :2] = points[np.arange(len(walls))[:, None, None] + [[0, 1, 1], [0, 1, 0]]]
        walls[..., 2] = [[base_m, base_m, top_m], [base_m, top_m, top_m]]
        faces += list(walls)
    return faces


class Renderings:
    """Images from another renderer: one of each sort for a camera that stays put, or a folder with one a frame."""

    def __init__(
        self, regions: PathLike, depths: PathLike, colours: PathLike | None, depth_unit_m: float | None, moving: bool
    ) -> None:
        self._sources = [Path(path) for path in (regions, depths, colours) if path is not None]
        self._files = [stills_in(path) if path.is_dir() else None for path in self._sources]
        self._unit_m = depth_unit_m
        self._numbers: dict[int, int] = {}  # each label keeps its region's number from frame to frame
        self._last: ModelView | None = None
        if moving and None in self._files:
            raise WakelineError(
                f"{self._sources[self._files.index(None)]}: is one image, and the camera moves. "
                "Give a folder with an image for each frame."
            )

    def view(self, frame: int, camera: Camera) -> ModelView:
        if self._last is None or any(self._files):
            paths = [self._path(sort, frame) for sort in range(len(self._sources))]
            images = [read_image(path, colour=sort == 2) for sort, path in enumerate(paths)]
            for path, image in zip(paths, images, strict=True):
                if image.shape[:2] != (camera.height, camera.width):
                    raise WakelineError(
                        f"{path}: is {image.shape[1]}×{image.shape[0]}, and the video is "
                        f"{camera.width}×{camera.height}. Render the model at the video's size."
                    )
            self._last = ModelView(self._regions(images[0]), self._depth_m(images[1], paths[1]), *images[2:])
        return self._last

    def _path(self, sort: int, frame: int) -> Path:
        files = self._files[sort]
        if files and frame >= len(files):
            raise WakelineError(f"{self._sources[sort]}: has {len(files)} images, too few. Give one for each frame.")
        return files[frame] if files else self._sources[sort]

    def _regions(self, image: NDArray[Any]) -> Regions:
        labels = (image if image.ndim == 2 else image @ 256 ** np.arange(image.shape[2])).ravel()
        starts = np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))  # runs are far fewer than pixels
        found, places = np.unique(labels[starts], return_inverse=True)
        numbers = np.array([self._numbers.setdefault(label, len(self._numbers)) for label in found.tolist()], np.int32)
        return np.repeat(numbers[places], np.diff(starts, append=len(labels))).reshape(image.shape[:2])

    def _depth_m(self, image: NDArray[Any], path: Path) -> NDArray[np.float32]:
        if image.ndim == 3 and np.ptp(image[..., :3], axis=2).any():
            raise WakelineError(f"{path}: is in colour. Give depths as one channel: a 16-bit PNG, a TIFF or a .npy.")
        if self._unit_m is None and image.dtype.kind != "f":
            raise WakelineError(
                f"{path}: holds whole numbers, whose unit it does not say. Pass --depth-unit-m, 0.001 for millimetres."
            )
        depth_m = np.atleast_3d(image)[..., 0].astype(np.float32) * np.float32(self._unit_m or 1.0)
        return np.where(depth_m > 0, depth_m, np.float32(np.inf))
