"""Where the camera was for each frame, and where things fall in its picture."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wakeline.compiled import Floats, Numbers
from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment, resolve_time
from wakeline.formats.sheets import ColumnType, read_sheet, sheet_name
from wakeline.geometry.attitude import axes_of
from wakeline.geometry.earth import ecef_m

MAX_POSE_GAP_S = 2.0
_REQUIRED: dict[str, ColumnType] = dict.fromkeys(
    ("lat", "lon", "alt_m", "heading_deg", "pitch_deg", "fov_deg"), "number"
)
_OPTIONAL: dict[str, ColumnType] = {"roll_deg": "number", "frame": "number", "time": "time"}
_BOUNDS = {"lat": (-90, 90), "lon": (-180, 360), "pitch_deg": (-90, 90), "fov_deg": (0.01, 170), "frame": (0, 1e9)}


class Pose(NamedTuple):
    lat: float
    lon: float
    alt_m: float
    heading_deg: float
    pitch_deg: float
    roll_deg: float
    fov_deg: float  # from the picture's left edge to its right


def earth_axes(lat: Numbers, lon: Numbers, heading_deg: Numbers, pitch_deg: Numbers, roll_deg: Numbers) -> Floats:
    """Return a body's right, down and forward directions in Earth-centred coordinates, as the rows of a matrix."""
    sin_lat, sin_lon = np.sin(np.radians([lat, lon]))
    cos_lat, cos_lon = np.cos(np.radians([lat, lon]))
    east = (-sin_lon, cos_lon, 0 * sin_lon)
    north = (-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat)
    zenith = (cos_lat * cos_lon, cos_lat * sin_lon, sin_lat)
    forward, right, up = np.array(axes_of(*np.radians([heading_deg, pitch_deg, roll_deg])))
    return np.asarray(np.einsum("ij...,jk...->...ik", np.array([right, -up, forward]), np.array([east, north, zenith])))


class Camera:
    """A pinhole whose axis meets the middle of the picture. Its coordinates are right, down and forward, in metres."""

    def __init__(self, pose: Pose, height: int, width: int) -> None:
        self.pose, self.height, self.width = pose, height, width
        self.focal_px = float(width / 2 / np.tan(np.radians(pose.fov_deg) / 2))
        self.axes = earth_axes(pose.lat, pose.lon, pose.heading_deg, pose.pitch_deg, pose.roll_deg)
        self.up: Floats = self.axes @ -earth_axes(pose.lat, pose.lon, 0.0, 0.0, 0.0)[1]
        self._centre_m = np.array(ecef_m(pose.lat, pose.lon, pose.alt_m))

    def local(self, earth_m: Floats) -> Floats:
        """Return Earth-centred points, one in each row, in the camera's coordinates."""
        return np.asarray((earth_m - self._centre_m) @ self.axes.T)

    def pixels(self, local_m: Floats) -> Floats:
        """Return x and y of points ahead. The first pixel covers 0 to 1."""
        return np.asarray(local_m[..., :2] / local_m[..., 2:] * self.focal_px + (self.width / 2, self.height / 2))


class Poses:
    """The table of the camera's poses: a row for each frame, rows in time, or one row for a camera that stays put."""

    def __init__(self, source: PathLike | pd.DataFrame, run_start_s: float, start: Moment, fps: float) -> None:
        self._name, self._fps = sheet_name(source), fps
        table = read_sheet(source, _REQUIRED, _OPTIONAL)
        self._check(table)
        self._by_frame, self._timed = bool(table["frame"].notna().any()), bool(table["time"].notna().any())
        table["time"] = [
            resolve_time(moment, run_start_s, place=f"{self._name}, line {line}")
            for line, moment in table["time"].items()
        ]
        key = "frame" if self._by_frame else "time"
        table = table.sort_values(key).drop_duplicates()
        if table[key].duplicated().any():
            raise WakelineError(
                f"{self._name}, line {table[key].duplicated().idxmax()}: is a second pose for the same moment. "
                "Give each row its own frame or time."
            )
        self._keys, self._times_s = table[key].to_numpy(float), table["time"].to_numpy(float)
        self._values = table[list(Pose._fields)].fillna(0.0).to_numpy(float, copy=True)
        for angle in ("lon", "heading_deg", "roll_deg"):
            column = self._values[:, Pose._fields.index(angle)]
            column[:] = np.unwrap(column, period=360)
        if start is not None and self._by_frame and self._timed:
            raise WakelineError(f"{self._name}: gives each frame's time already. Leave out --start.")
        self._start_s = resolve_time(start, run_start_s, self._times_s[0] if self._timed else run_start_s, "--start")
        self.moving = bool(np.ptp(self._values, axis=0).any())

    def _check(self, table: pd.DataFrame) -> None:
        if table.empty:
            raise WakelineError(f"{self._name}: holds no pose. Add a row for the camera.")
        for name, column in table.items():
            if column.isna().any() and column.notna().any():
                raise WakelineError(f"{self._name}, line {column.isna().idxmax()}: has no {name}. Fill it in.")
        for name, (least, most) in _BOUNDS.items():
            if (wrong := (table[name] < least) | (table[name] > most)).any():
                raise WakelineError(
                    f"{self._name}, line {wrong.idxmax()}: {name} is {table[name][wrong].iloc[0]:g}. "
                    f"Give a value from {least:g} to {most:g}."
                )

    def of_frame(self, frame: int) -> tuple[float, Pose]:
        """Return the frame's time, in epoch seconds, and its pose."""
        time_s = self._start_s + frame / self._fps
        if self._by_frame:
            row = int(np.searchsorted(self._keys, frame))
            if frame not in self._keys[row : row + 1]:
                raise WakelineError(f"{self._name}: has no pose for frame {frame}. Add it; frames count from 0.")
            return float(self._times_s[row] if self._timed else time_s), Pose(*self._values[row])
        if not self._timed:
            return time_s, Pose(*self._values[0])
        after = min(int(np.searchsorted(self._keys, time_s)), len(self._keys) - 1)
        before = max(after - 1, 0)
        from_s, to_s = self._keys[before], self._keys[after]
        bridged = from_s <= time_s <= to_s and to_s - from_s <= MAX_POSE_GAP_S
        if not bridged and min(abs(time_s - from_s), abs(time_s - to_s)) > 0.5 / self._fps:
            raise WakelineError(
                f"{self._name}: has no pose for frame {frame}, {frame / self._fps:.2f} s into the video. Give poses "
                f"at most {MAX_POSE_GAP_S:g} s apart from its start to its end, or one row without a time for a "
                "camera that stays put."
            )
        part = np.clip((time_s - from_s) / max(to_s - from_s, 1e-9), 0, 1)
        return time_s, Pose(*(self._values[before] + part * (self._values[after] - self._values[before])))
