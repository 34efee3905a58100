"""One demonstration as arrays: our own track, and the few entities that it may have to do with.

A level vector is a complex number, north + i·east, so that its angle is a compass bearing. Divided by a unit course
it is ahead + i·starboard.
"""

from collections.abc import Collection
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, Numbers
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.earth import moved, offset_m
from wakeline.geometry.kinds import AIR, OTHER
from wakeline.geometry.relative import level_speed_mps
from wakeline.learning.noise import position_noise_m
from wakeline.motion.samples import Samples
from wakeline.traces.demonstration import Demonstration

Vectors: TypeAlias = NDArray[np.complex128]
Place: TypeAlias = tuple[float, float]  # latitude, longitude

NOBODY = -1
UNDER_WAY_MPS = 0.7
_COMPANIONS = 8  # candidates kept for moving as we do, and
_NEIGHBOURS = 12  # for coming near, in each block of the demonstration
_BLOCK_SAMPLES = 900
_GLANCE_EVERY = 6  # everyone is looked at on every sixth sample


def vector_m(from_lat: Numbers, from_lon: Numbers, to_lat: Numbers, to_lon: Numbers) -> Numbers:
    east_m, north_m = offset_m(from_lat, from_lon, to_lat, to_lon)
    return north_m + 1j * east_m


def shifted(place: Place, by_m: complex) -> Place:
    lat, lon = moved(*place, by_m.imag, by_m.real)
    return float(lat), float(lon)


def unit(vectors: Numbers) -> Numbers:
    return vectors * (1.0 / np.maximum(np.abs(vectors), 1e-9))  # dividing a complex NaN would warn


def middle(vectors: Numbers) -> complex:
    """Return the point with the least mean distance to these, which a few far ones do not drag."""
    centre = complex(np.median(vectors.real), np.median(vectors.imag))
    for _ in range(6):
        weights = 1.0 / np.maximum(np.abs(vectors - centre), 1.0)
        centre = complex((vectors * weights).sum() / weights.sum())
    return centre


def level_velocity_mps(samples: Samples) -> Numbers:
    return level_speed_mps(samples.speed_mps, samples.climb_mps) * np.exp(1j * np.radians(samples.course_deg))


class Scene:
    """Arrays by sample, or by (candidate, sample) with NaN where the candidate is silent."""

    def __init__(self, shown: Demonstration, ignored: Collection[str] = (), wanted: Collection[int] = ()) -> None:
        """Entities whose ids are `ignored` are never candidates; those `wanted`, or named for a role, always are."""
        recording = shown.recording
        self.shown, self.flies = shown, shown.kind == AIR
        self.fix_s = float(np.fmax(recording.step_s[shown.entity], 0.01))
        self.step_s = float(np.clip(self.fix_s, *((1.0, 5.0) if self.flies else (4.0, 20.0))))
        self.time_s = shown.clock_s(self.step_s)
        self.noise_m = position_noise_m(recording, shown.entity, shown.start_s, shown.end_s)
        coarse = shown.sample(self.time_s, 6 * self.step_s)
        self.top_mps = float(np.percentile(coarse.speed_mps, 98.5)) if len(self.time_s) else 0.0
        # Long enough that noise is some 4 % of the speed.
        self.baseline_s = float(np.clip(35 * self.noise_m / max(self.top_mps, 1.0), 2 * self.step_s, 60.0))
        self.own = shown.sample(self.time_s, self.baseline_s)
        self.velocity_mps: Vectors = level_velocity_mps(self.own)
        lat, lon = self.own.lat, self.own.lon
        # Unrolled step by step, so that north stays up however far the track goes.
        self.track_m: Vectors = np.append(0, np.cumsum(vector_m(lat[:-1], lon[:-1], lat[1:], lon[1:])))
        self.named = {name: recording.index(entity) for name, entity in shown.roles.items()}
        self.followers: set[int] = set()  # those found to keep station on us
        about = (recording.last_s > shown.start_s) & (recording.first_s < shown.end_s)
        about[[shown.entity, *(recording.places[id_] for id_ in ignored if id_ in recording.places)]] = False
        self.everyone: Ints = np.flatnonzero(about & (recording.kind != OTHER))
        self.entities: Ints = np.union1d(self._candidates(), np.array([*self.named.values(), *wanted], dtype=np.int64))
        others = recording.sample(self.entities[:, None], self.time_s, self.baseline_s)
        self.offset_m: Vectors = -vector_m(lat, lon, others.lat, others.lon)  # from it to us
        self.above_m: Floats = (self.own.alt_m - others.alt_m) * self.flies
        # Her north is not quite ours.
        skew = np.radians(wrap_180(others.lon - lon)) * np.sin(np.radians(lat))
        self.their_velocity_mps: Vectors = level_velocity_mps(others) * np.exp(-1j * np.nan_to_num(skew))

    def _candidates(self) -> Ints:
        kept = [np.empty(0, dtype=np.int64)]
        for first in range(0, len(self.time_s) - 1, _BLOCK_SAMPLES):
            last = min(first + _BLOCK_SAMPLES, len(self.time_s) - 1)
            glances = np.append(np.arange(first, last, _GLANCE_EVERY), last)
            about = self.about(self.time_s[first], self.time_s[last])
            offsets_m = self.offsets_at(about, self.time_s[glances])
            changes_m, travel_m = np.diff(offsets_m), np.abs(np.diff(self.track_m[glances]))
            nearest_m = np.nan_to_num(closest_m(offsets_m[:, :-1], changes_m), nan=np.inf).min(axis=1)
            alike = np.abs(changes_m) < 0.25 * travel_m
            company = np.where(alike, 1.0 / (np.abs(offsets_m[:, 1:]) + 10 * self.top_mps + 1), 0.0).sum(axis=1)
            near, close = np.argsort(nearest_m)[:_NEIGHBOURS], np.argsort(-company)[:_COMPANIONS]
            kept += [about[near[np.isfinite(nearest_m[near])]], about[close[company[close] > 0]]]
        return np.concatenate(kept)

    def about(self, from_s: float, to_s: float) -> Ints:
        """Return everyone who is heard at some time in this span."""
        owner, first_s, last_s = self.shown.recording.stretches
        return np.intersect1d(self.everyone, owner[(first_s <= to_s) & (last_s >= from_s)])

    def offsets_at(self, entities: Ints, times_s: Floats) -> Vectors:
        """Return the vectors from any of the recording's entities to us, by (entity, time)."""
        own, others = self.shown.sample(times_s), self.shown.recording.sample(entities[:, None], times_s)
        return np.asarray(-vector_m(own.lat, own.lon, others.lat, others.lon))

    @cached_property
    def their_course(self) -> Vectors:
        """Unit vectors. One that has stopped keeps the course that it had, or failing that the one it will have."""
        moving = np.abs(self.their_velocity_mps) > max(UNDER_WAY_MPS, 3 * min(self.noise_m, 15.0) / self.baseline_s)
        last = np.maximum.accumulate(np.where(moving, np.arange(len(self.time_s)), -1), axis=1)
        last = np.where(last < 0, moving.argmax(axis=1)[:, None], last)
        courses = unit(np.nan_to_num(np.take_along_axis(self.their_velocity_mps, last, axis=1)))
        courses[~moving.any(axis=1)] = 1.0
        for row in np.flatnonzero(moving.any(axis=1)):  # over as long as brings the noise down to about a degree
            speed_mps = np.abs(self.their_velocity_mps[row, moving[row]]).mean()
            window_s = min((min(self.noise_m, 15.0) * np.sqrt(12 * self.fix_s) / (0.015 * speed_mps)) ** (2 / 3), 90.0)
            if reach := int(window_s / self.step_s / 2):
                courses[row] = np.convolve(
                    np.pad(courses[row], reach, "symmetric"), np.hanning(2 * reach + 3)[1:-1], "valid"
                )
        return np.asarray(unit(courses))

    @cached_property
    def relative_m(self) -> Vectors:
        return self.offset_m * self.their_course.conj()

    def row(self, entity: int) -> int:
        """Return a candidate's place in the arrays, or NOBODY."""
        row = int(np.searchsorted(self.entities, entity))
        return row if row < len(self.entities) and self.entities[row] == entity else NOBODY

    def seen_from(self, entity: int, relative: bool) -> Vectors:
        """Return our track as seen from a candidate: by her bow, or by the compass."""
        return np.asarray((self.relative_m if relative else self.offset_m)[self.row(entity)])

    def index(self, when_s: float) -> int:
        """Return the sample nearest to a time."""
        return min(int(np.searchsorted(self.time_s, when_s - self.step_s / 2)), len(self.time_s) - 1)

    def span(self, from_s: float, to_s: float) -> slice:
        return slice(self.index(from_s), self.index(max(from_s, to_s)) + 1)

    def at(self, values: NDArray[Any], when_s: float) -> Any:
        return np.interp(when_s, self.time_s, values)

    def place(self, when_s: float) -> Place:
        index = self.index(when_s)
        beyond_m = self.at(self.track_m, when_s) - self.track_m[index]
        return shifted((self.own.lat[index], self.own.lon[index]), beyond_m)

    def id_of(self, entity: int) -> str:
        return self.shown.recording.ids[entity]

    def length_m(self, entity: int) -> float:
        """Return an entity's stated length, or 0."""
        return float(self._lengths_m[entity])

    @cached_property
    def _lengths_m(self) -> Floats:
        return np.nan_to_num(np.array(self.shown.recording.facts["length_m"], dtype=np.float64))

    @property
    def timing_s(self) -> float:
        """How closely the moment of a change can be told."""
        return float(np.hypot(0.4 * max(self.fix_s, self.step_s), 0.5 if self.flies else 2.0))


def closest_m(offset_m: Numbers, change_m: Numbers) -> Numbers:
    """Return the least distance while an offset changes steadily by this much."""
    share = np.clip(-(offset_m * np.conj(change_m)).real / np.maximum(np.abs(change_m) ** 2, 1e-9), 0.0, 1.0)
    return np.abs(offset_m + share * change_m)
