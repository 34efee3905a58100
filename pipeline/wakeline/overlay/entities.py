"""A run's entities, posed, shaded and blended into a frame."""

import numpy as np

from wakeline.compiled import Floats, kernel
from wakeline.geometry.earth import ecef_m
from wakeline.geometry.kinds import AIR, GROUND, SEA
from wakeline.overlay.camera import Camera, earth_axes
from wakeline.overlay.images import Colours, PixelWindow, Plane, Regions
from wakeline.overlay.occlusion import MAX_REACH_PX, Occlusion
from wakeline.overlay.raster import NEAR_M, draw
from wakeline.overlay.shapes import USUAL_SIZE_M, height_m, shape_of
from wakeline.traces.recording import Recording

_FINE = 2  # samples along each side of a pixel, for smooth outlines
_LEEWAY = 0.99  # of its depth, so that the ground in a depth image does not eat the wheels that stand on it
_SUN = np.array([0.45, -0.8, -0.4])  # right, down and forward of someone who faces north
# Blue, green, red.
_NAMED_SIDES = {"blue": (200, 120, 60), "allies": (200, 120, 60), "red": (60, 65, 200), "enemies": (60, 65, 200)}
_OTHER_SIDES = ((60, 150, 215), (150, 160, 60), (170, 90, 160))
_NO_SIDE = {GROUND: (85, 135, 150)}
_GREY = (160, 152, 145)


class DrawnEntities:
    def __init__(self, run: Recording, ground_m: float) -> None:
        self._run, self._everyone = run, np.arange(len(run.ids))
        usual_m = np.array([USUAL_SIZE_M[kind] for kind in run.kind])
        given_m = run.facts[["length_m", "width_m"]].to_numpy(float)
        scale = np.nan_to_num(np.fmax(*(given_m / usual_m).T), nan=1.0)  # one side that is known sets the other
        self._sizes_m = np.array(
            [
                (width_m, height_m(kind, length_m, width_m), length_m)
                for kind, (length_m, width_m) in zip(
                    run.kind,
                    np.where(given_m > 0, given_m, usual_m * np.where(scale > 0, scale, 1)[:, None]),
                    strict=True,
                )
            ]
        )
        has_height = np.bincount(run.owner, np.isfinite(run.column("alt_m"))) > 0
        self._lift_m = np.where(has_height | (run.kind == SEA), 0.0, ground_m)
        self._colours = [
            _NAMED_SIDES.get(str(name).lower(), _OTHER_SIDES[side % len(_OTHER_SIDES)])
            if side >= 0
            else _NO_SIDE.get(kind, _GREY)
            for name, side, kind in zip(run.facts["side"], run.side, run.kind, strict=True)
        ]

    def draw(self, picture: Colours, time_s: float, camera: Camera, scene: Occlusion) -> list[str]:
        """Draw the entities of this moment into the picture, and return the ids of those that show."""
        at = self._run.sample(self._everyone, time_s)
        centres_m = camera.local(np.column_stack(ecef_m(at.lat, at.lon, at.alt_m + self._lift_m)))
        radius_m = np.linalg.norm(self._sizes_m, axis=1)
        spread = np.array([camera.width, camera.height]) / 2 / camera.focal_px * 1.1
        in_view = (np.abs(centres_m[:, :2]) - radius_m[:, None] < spread * (centres_m[:, 2] + radius_m)[:, None]).all(1)
        in_view &= radius_m * camera.focal_px > 0.25 * centres_m[:, 2]
        entities = np.flatnonzero(in_view)[np.argsort(-centres_m[in_view, 2])]
        if not len(entities):
            return []
        heading_deg, pitch_deg, roll_deg = (
            self._run.sample_column(name, entities, time_s) for name in ("heading_deg", "pitch_deg", "roll_deg")
        )
        climb_deg = np.degrees(np.arcsin(np.clip(at.climb_mps / np.fmax(at.speed_mps, 1.0), -1, 1)))
        axes = earth_axes(
            at.lat[entities],
            at.lon[entities],
            np.nan_to_num(np.where(np.isnan(heading_deg), at.course_deg[entities], heading_deg)),
            np.where(np.isnan(pitch_deg), np.nan_to_num(climb_deg * (self._run.kind == AIR))[entities], pitch_deg),
            np.nan_to_num(roll_deg),
        )
        sun = camera.axes @ (_SUN @ earth_axes(camera.pose.lat, camera.pose.lon, 0.0, 0.0, 0.0))
        nearest = np.zeros(picture.shape[:2], dtype=np.float32)
        shown = []
        for entity, body in zip(entities, axes @ camera.axes.T, strict=True):
            triangles, shades = shape_of(self._run.kind[entity])
            triangles = triangles @ (self._sizes_m[entity][:, None] * body) + centres_m[entity]
            colours = _lit(triangles, sun)[:, None] * shades[:, None] * self._colours[entity]
            if _draw_one(picture, nearest, self._run.ids[entity], triangles, colours, centres_m[entity], camera, scene):
                shown.append(self._run.ids[entity])
        return shown


@kernel
def _lit(triangles: Floats, sun: Floats) -> Floats:
    """Return the light on the side of each triangle that faces the camera."""
    light = np.empty(len(triangles))
    for index in range(len(triangles)):
        corners, size, sunward, away = triangles[index], 1e-30, 0.0, 0.0
        for axis in range(3):
            one, other = (axis + 1) % 3, (axis + 2) % 3
            normal = (corners[1, one] - corners[0, one]) * (corners[2, other] - corners[0, other])
            normal -= (corners[1, other] - corners[0, other]) * (corners[2, one] - corners[0, one])
            size, sunward, away = size + normal**2, sunward + normal * sun[axis], away + normal * corners[0, axis]
        light[index] = 0.7 + 0.42 * (-sunward if away > 0 else sunward) / np.sqrt(size)
    return light


def _draw_one(
    picture: Colours, nearest: Plane, entity: str, triangles: Floats, colours: Floats, centre_m: Floats, camera: Camera,
    scene: Occlusion,
) -> bool:  # fmt: skip
    size, corners_m = np.array([camera.width, camera.height]), triangles.reshape(-1, 3)
    shift, low, high = np.zeros(2), np.zeros(2), size
    if corners_m[:, 2].min() > NEAR_M:
        # The pose is as far out for the entity as for the model, so the entity moves with the model's correction.
        shift = scene.registration.shift_at(*camera.pixels(centre_m).clip(0, size)).astype(float)
        pixels, margin = camera.pixels(corners_m) - shift, MAX_REACH_PX + 1
        low, high = (pixels.min(axis=0) - margin).clip(0, size), (pixels.max(axis=0) + margin).clip(0, size)
    window = PixelWindow(int(low[1]), int(high[1]), int(low[0]), int(high[0]))
    shape = (window.bottom - window.top, window.right - window.left)
    if 0 in shape:
        return False
    faces = np.zeros((shape[0] * _FINE, shape[1] * _FINE), dtype=np.int32)
    nearness = np.zeros(faces.shape, dtype=np.float32)
    centre_x, centre_y = _FINE * (size / 2 - shift - (window.left, window.top))
    draw(
        triangles,
        np.arange(len(triangles), dtype=np.int32),
        _FINE * camera.focal_px,
        centre_x,
        centre_y,
        faces,
        nearness,
    )
    seen = scene.steadily_seen(entity, window, _depths_m(nearness, max(centre_m[2], NEAR_M)))
    return _blend(picture, nearest, window.top, window.left, faces, nearness, colours, seen)


@kernel
def _depths_m(nearness: Plane, centre_m: float) -> Plane:
    """Return the entity's depth in each pixel, and that of its centre around it, where it may be in the next frame."""
    depth_m = np.empty((nearness.shape[0] // _FINE, nearness.shape[1] // _FINE), dtype=np.float32)
    for y in range(depth_m.shape[0]):
        for x in range(depth_m.shape[1]):
            near = 0.0
            for sample in range(_FINE**2):
                near = max(near, nearness[y * _FINE + sample // _FINE, x * _FINE + sample % _FINE])
            depth_m[y, x] = _LEEWAY * (1 / near if near > 0 else centre_m)
    return depth_m


@kernel
def _blend(
    picture: Colours, nearest: Plane, top: int, left: int, faces: Regions, nearness: Plane, colours: Floats, seen: Plane
) -> bool:
    """Lay the samples over the picture, except behind an entity that is there already. Return whether any shows."""
    shows = False
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            opacity = min(max(4.0 * seen[y, x] - 1.5, 0.0), 1.0) / _FINE**2  # only a near tie is see-through
            cover, blue, green, red, near = 0.0, 0.0, 0.0, 0.0, 0.0
            for sample in range(_FINE**2):
                row, column = y * _FINE + sample // _FINE, x * _FINE + sample % _FINE
                if nearness[row, column] > nearest[top + y, left + x]:
                    face, cover, near = faces[row, column], cover + opacity, nearness[row, column]
                    blue, green, red = blue + colours[face, 0], green + colours[face, 1], red + colours[face, 2]
            if cover > 0:
                for channel, total in enumerate((blue, green, red)):
                    mixed = picture[top + y, left + x, channel] * (1 - cover) + opacity * total
                    picture[top + y, left + x, channel] = min(mixed + 0.5, 255.0)
                shows = True
            if cover > 0.9:
                nearest[top + y, left + x] = near
    return shows
