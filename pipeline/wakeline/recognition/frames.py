"""Tracks on a plane that lies on the ground or moves with another entity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.earth import offset_m
from wakeline.traces.demonstration import Demonstration

_STEP_S = (0.5, 10.0)  # a track is sampled as often as it reports, within these bounds
_LEAST_SAMPLES = 4


@dataclass(frozen=True)
class Frame:
    """On the ground, x is east of the origin and y north. On a reference, x is to starboard and y ahead."""

    origin: tuple[float, float] | None = None  # latitude and longitude
    role: str | None = None  # that names the reference in each demonstration

    @classmethod
    def amid(cls, shown: Sequence[Demonstration]) -> "Frame":
        """Return the ground frame whose origin is the demonstrations' median place."""
        reports = [(each.recording, each.recording.rows(each.entity)) for each in shown]
        lat = np.concatenate([recording.lat[rows] for recording, rows in reports])
        lon = np.concatenate([recording.lon[rows] for recording, rows in reports])
        middle_lon = lon[0] + np.median((lon - lon[0] + 180) % 360 - 180)
        return cls((round(float(np.median(lat)), 4), round(float((middle_lon + 180) % 360 - 180), 4)))

    def places_m(self, shown: Demonstration, time_s: Floats) -> Floats:
        """Return x, y and height by time: NaN where the entity or its reference is silent."""
        own = shown.sample(time_s)
        if self.role is None:
            assert self.origin is not None
            return np.column_stack([*offset_m(*self.origin, own.lat, own.lon), own.alt_m])
        reference = shown.recording.index(shown.roles[self.role])
        hers = shown.recording.sample(reference, time_s)
        east_m, north_m = offset_m(hers.lat, hers.lon, own.lat, own.lon)
        bow = np.radians(shown.recording.bow_deg(reference, time_s))
        sine, cosine = np.sin(bow), np.cos(bow)
        return np.column_stack(
            [east_m * cosine - north_m * sine, east_m * sine + north_m * cosine, own.alt_m - hers.alt_m]
        )


@dataclass(frozen=True, eq=False)
class FramedTrack:
    """An unbroken part of a demonstration in a frame, at even steps."""

    shown: Demonstration
    time_s: Floats
    place_m: Floats  # x, y and height by time
    velocity_mps: Floats  # along x and y

    @property
    def speed_mps(self) -> Floats:
        return np.asarray(np.hypot(*self.velocity_mps.T))

    @property
    def duration_s(self) -> float:
        return float(self.time_s[-1] - self.time_s[0])

    def __getitem__(self, rows: slice) -> "FramedTrack":
        return replace(self, time_s=self.time_s[rows], place_m=self.place_m[rows], velocity_mps=self.velocity_mps[rows])

    def at(self, time_s: Floats) -> Floats:
        """Return x, y, height and the velocity along x and y, by time."""
        columns = (*self.place_m.T, *self.velocity_mps.T)
        return np.column_stack([np.interp(time_s, self.time_s, column) for column in columns])


def tracks_in(frame: Frame, shown: Sequence[Demonstration]) -> list[FramedTrack]:
    """Return the demonstrations in the frame, cut at their silences. All have the same step."""
    steps_s = np.nan_to_num([each.recording.step_s[each.entity] for each in shown], nan=np.inf)
    step_s, tracks = float(np.clip(np.median(steps_s), *_STEP_S)), []
    for each in shown:
        time_s = each.clock_s(step_s)
        place_m = frame.places_m(each, time_s)
        heard = np.flatnonzero(np.isfinite(place_m).all(axis=1))
        for rows in np.split(heard, np.flatnonzero(np.diff(time_s[heard]) > 1.5 * step_s) + 1):
            if len(rows) >= _LEAST_SAMPLES:
                tracks.append(
                    FramedTrack(each, time_s[rows], place_m[rows], np.gradient(place_m[rows, :2], step_s, axis=0))
                )
    return tracks
