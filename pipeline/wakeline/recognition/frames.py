"""Tracks on a plane that lies on the ground or moves with another entity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.angles import right_ahead
from wakeline.geometry.earth import offset_m
from wakeline.geometry.relative import plus, velocity_mps
from wakeline.motion.pairs import convergence_deg, pair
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
        bow_deg = shown.recording.bow_deg(reference, time_s)
        return np.column_stack([*right_ahead(east_m, north_m, bow_deg), own.alt_m - hers.alt_m])

    def velocities_mps(self, shown: Demonstration, time_s: Floats, baseline_s: float) -> Floats:
        """Return the smoother's velocity along x and y by time, as a mean over `baseline_s`."""
        own = shown.sample(time_s, baseline_s)
        if self.role is None:
            assert self.origin is not None
            course_deg = own.course_deg - convergence_deg(*self.origin, own.lon)
            return np.column_stack(velocity_mps(own.speed_mps, course_deg, own.climb_mps)[:2])
        reference = shown.recording.index(shown.roles[self.role])
        hers = shown.recording.sample(reference, time_s, baseline_s)
        east_mps, north_mps, _ = plus(pair(hers, own).other_velocity_mps, hers.velocity_mps, -1.0)
        right_mps, ahead_mps = right_ahead(east_mps, north_mps, shown.recording.bow_deg(reference, time_s))
        # As she turns, her frame sweeps past whatever lies off her.
        turn_per_s, (right_m, ahead_m, _) = np.radians(hers.turn_rate_dps), self.places_m(shown, time_s).T
        return np.column_stack([right_mps - turn_per_s * ahead_m, ahead_mps + turn_per_s * right_m])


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
        velocities_mps = frame.velocities_mps(each, time_s, 2 * step_s)
        for rows in np.split(heard, np.flatnonzero(np.diff(time_s[heard]) > 1.5 * step_s) + 1):
            if len(rows) >= _LEAST_SAMPLES:
                tracks.append(FramedTrack(each, time_s[rows], place_m[rows], velocities_mps[rows]))
    return tracks
