"""The channels that manoeuvres are matched on: what an entity does by itself, and how it stands to a target."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, Numbers, kernel, subkernel
from wakeline.geometry.earth import MEAN_RADIUS_M
from wakeline.geometry.relative import Vector, dot, norm
from wakeline.motion.positions import Positions
from wakeline.recognition import ticks as columns
from wakeline.recognition.dtw import Singles
from wakeline.recognition.matches import Match
from wakeline.recognition.ticks import Ticks, on_ticks

# Directions are unit vectors times RADIAN_DEG, so that a small distance between two is their angle in degrees.
# TURN (about the vertical) and BEND (in any direction) are in degrees per sample. UPRIGHT is 1 for an aircraft the
# right way up and -1 for one on its back, where the source has attitude. TEMPO is the samples per point of a
# template, which is 1 until a series is warped.
# SPEED, RANGE and PACE (own speed over the target's) are logarithms.
EAST, NORTH, UP, TURN, BEND, SPEED, BANK, HEIGHT, UPRIGHT, TEMPO, AHEAD, RIGHT, ASPECT, RANGE, PARALLEL, PACE, SEEN = (
    range(17)
)
OWN_CHANNELS, ALL_CHANNELS = AHEAD, SEEN + 1
LATERAL = (EAST, TURN, BANK, RIGHT)  # a mirror negates these
RADIAN_DEG = float(np.degrees(1.0))

_SPEED_FLOOR_MPS = 0.2  # keeps the logarithm of a speed finite
_BATCH_SAMPLES = 400_000


class Spans(NamedTuple):
    """Runs of ticks, sorted by stretch. A span may outlast its target's stretch, but not its own."""

    stretch: Ints
    target_stretch: Ints  # -1 for none
    first_tick: Ints
    counts: Ints

    @classmethod
    def whole(cls, tracks: Ticks, stretches: Ints) -> "Spans":
        return cls(stretches, np.full(len(stretches), -1), tracks.first_tick[stretches], tracks.counts[stretches])

    def take(self, which: Numbers) -> "Spans":
        return Spans(*(part[which] for part in self))


@dataclass(frozen=True, eq=False)
class Series:
    """Run r has samples `offsets[r]:offsets[r + 1]`, and its first is at `start_s[r]`."""

    values: Singles  # (channel, sample)
    offsets: Ints
    stretch: Ints
    entity: Ints
    target: Ints  # -1 for none
    start_s: Floats
    step_s: float

    @classmethod
    def of(cls, tracks: Ticks, spans: Spans) -> "Series":
        offsets, entity = np.append(0, np.cumsum(spans.counts)), tracks.positions.entity
        relative = spans.target_stretch >= 0
        values = np.empty((ALL_CHANNELS if relative.any() else OWN_CHANNELS, offsets[-1]), np.float32)
        _fill(values, offsets, tracks.motion, tracks.offsets, tracks.first_tick, *spans[:3], float(tracks.step_s))
        for channel in (SPEED, RANGE, PACE)[: 3 if relative.any() else 1]:
            np.log(values[channel], out=values[channel])
        if relative.any():
            values[ASPECT] = np.degrees(np.arccos(np.clip(values[ASPECT], -1, 1)))
        target = np.where(relative, entity[spans.target_stretch], -1)
        return cls(
            values,
            offsets,
            spans.stretch,
            entity[spans.stretch],
            target,
            tracks.time_s(spans.first_tick),
            tracks.step_s,
        )

    @cached_property
    def readings(self) -> "Readings":
        return Readings(self.values, self.step_s, self.offsets)

    def run_of(self, samples: Ints) -> Ints:
        return np.searchsorted(self.offsets, samples, side="right") - 1

    def time_s(self, samples: Ints) -> Floats:
        runs = self.run_of(samples)
        return np.asarray(self.start_s[runs] + (samples - self.offsets[runs]) * self.step_s)

    def sample_at(self, runs: Numbers, times_s: Numbers) -> Ints:
        """Return the sample of each run at each time, counting on past the run's ends."""
        return np.asarray(self.offsets[runs] + np.rint((times_s - self.start_s[runs]) / self.step_s), dtype=np.int64)

    def matches(
        self, name: str, family: str, firsts: Ints, lasts: Ints, quality: Floats, reasons: list[str]
    ) -> list[Match]:
        runs = self.run_of(firsts)
        range_m = np.exp(self.values[RANGE, firsts]) if len(self.values) > RANGE else np.full(len(runs), np.nan)
        numbers = (self.time_s(firsts), self.time_s(lasts), quality, self.entity[runs], self.target[runs], range_m)
        rows = zip(*(part.tolist() for part in numbers), reasons, strict=True)
        return [Match._make((name, *row, family, "recognizer", "built-in")) for row in rows]

    def during(self, entity: int, start_s: float, end_s: float, target: int = -1) -> slice:
        """Return the samples between two times, in the run of this entity and target that holds their middle."""
        runs = np.arange(*np.searchsorted(self.entity, [entity, entity + 1]))
        for run in runs[self.target[runs] == target]:
            first, last = self.sample_at(run, np.array([start_s, end_s]))
            if self.offsets[run] <= (first + last) / 2 < self.offsets[run + 1]:
                return slice(max(first, self.offsets[run]), min(last + 1, self.offsets[run + 1]))
        return slice(0, 0)


def own_series(
    positions: Positions, chosen: Bools, step_s: float, window_s: float, quiet_dps: float
) -> Iterator[Series]:
    """Yield the chosen stretches with no target, a few at a time. The other arguments are those of `on_ticks`."""
    batch = np.cumsum(((positions.last_s - positions.first_s) / step_s + 1) * chosen) // _BATCH_SAMPLES
    for number in np.unique(batch[chosen]):
        some = chosen & (batch == number)
        tracks = on_ticks(positions, some, step_s, window_s, quiet_dps)
        yield Series.of(tracks, Spans.whole(tracks, np.flatnonzero(some)))


def by_report_step(positions: Positions, chosen: Bools, least_s: float, most_s: float) -> Iterator[tuple[float, Bools]]:
    """Share the chosen stretches among steps that are powers of two, each about as fine as its reports."""
    steps_s = 2.0 ** np.floor(np.log2(np.clip(positions.habits.step_s, least_s, most_s)))
    for step_s in np.unique(steps_s[chosen]).tolist():
        yield step_s, chosen & (steps_s == step_s)


def batches(tracks: Ticks, spans: Spans) -> Iterator[Series]:
    """Yield the spans' series a few at a time, which bounds the memory. Those of one stretch stay together."""
    before = np.cumsum(spans.counts) - spans.counts
    batch = before[np.searchsorted(spans.stretch, spans.stretch)] // _BATCH_SAMPLES
    for first, stop in pairwise([*np.flatnonzero(np.diff(batch, prepend=-1)), len(batch)]):
        yield Series.of(tracks, spans.take(slice(first, stop)))


@dataclass(frozen=True, eq=False)
class Readings:
    """Channels in the units that people use. The channel is the first axis of `values`."""

    values: Singles
    step_s: float
    offsets: Ints | None = None  # of the runs, if there are several

    def _angle_deg(self, across: int, along: int) -> Numbers:
        return np.degrees(np.arctan2(self.values[across], self.values[along]))

    @cached_property
    def course_deg(self) -> Numbers:
        return self._angle_deg(EAST, NORTH)

    @cached_property
    def swing_deg(self) -> Numbers:
        """The angle between the manoeuvre's leftmost and rightmost courses."""
        course_deg = np.unwrap(self.course_deg, period=360)
        return np.broadcast_to(np.ptp(course_deg, axis=-1, keepdims=True), course_deg.shape)

    @cached_property
    def climb_deg(self) -> Numbers:
        return np.degrees(np.arctan2(self.values[UP], np.hypot(self.values[EAST], self.values[NORTH])))

    @cached_property
    def turn_dps(self) -> Numbers:
        return self.values[TURN] / self.step_s

    @cached_property
    def speed_mps(self) -> Numbers:
        return np.exp(self.values[SPEED]) - _SPEED_FLOOR_MPS

    @cached_property
    def bend_dps(self) -> Numbers:
        return self.values[BEND] / self.step_s

    @property
    def height_m(self) -> Numbers:
        """Above the manoeuvre's mean height."""
        return self.values[HEIGHT] - self.values[HEIGHT].mean(axis=-1, keepdims=True)

    @property
    def tempo(self) -> Numbers:
        return np.broadcast_to(self.values[TEMPO].mean(axis=-1, keepdims=True), self.values[TEMPO].shape)

    @property
    def tilt_deg(self) -> Numbers:
        return np.degrees(np.arccos(np.clip(self.values[UPRIGHT], -1, 1)))

    @property
    def bank_deg(self) -> Numbers:
        return self.values[BANK]

    @cached_property
    def bearing_deg(self) -> Numbers:
        """The target's direction from the entity's nose, positive to the right."""
        return self._angle_deg(RIGHT, AHEAD)

    @cached_property
    def off_deg(self) -> Numbers:
        return np.abs(self.bearing_deg)

    @property
    def aspect_deg(self) -> Numbers:
        """The entity's direction from the target's nose, to either side."""
        return self.values[ASPECT]

    @cached_property
    def range_m(self) -> Numbers:
        return np.exp(self.values[RANGE])

    @cached_property
    def crossing_deg(self) -> Numbers:
        """The angle between the two courses."""
        return np.degrees(np.arccos(np.clip(self.values[PARALLEL], -1, 1)))

    @cached_property
    def pace(self) -> Numbers:
        return np.exp(self.values[PACE])

    @cached_property
    def slip(self) -> Numbers:
        """The difference of the two velocities, as a share of the target's speed."""
        return np.sqrt(np.maximum(1 + self.pace * (self.pace - 2 * self.values[PARALLEL]), 0))

    @cached_property
    def straightness(self) -> Numbers:
        """The distance made good in the twenty minutes around each sample, as a share of the distance sailed."""
        offsets = np.array([0, self.values.shape[1]]) if self.offsets is None else self.offsets
        firsts, lasts = around(offsets, round(600 / self.step_s))
        velocity = (self.values[NORTH] + 1j * self.values[EAST]).astype(complex) * self.speed_mps
        good, sailed = (np.append(0, np.cumsum(steps)) for steps in (velocity, np.abs(velocity)))
        return np.abs(good[lasts + 1] - good[firsts]) / (sailed[lasts + 1] - sailed[firsts] + 1e-3)


def around(offsets: Ints, reach: int) -> tuple[Ints, Ints]:
    """Return, for each sample, the first and the last of its run that lie within reach of it."""
    samples, counts = np.arange(offsets[-1]), np.diff(offsets)
    firsts, lasts = np.repeat(offsets[:-1], counts), np.repeat(offsets[1:] - 1, counts)
    return np.maximum(samples - reach, firsts), np.minimum(samples + reach, lasts)


def mirrored(values: Singles) -> Singles:
    flipped = values.copy()
    flipped[[channel for channel in LATERAL if channel < len(values)]] *= -1
    return flipped


@subkernel
def _vector(motion: Floats, sample: int, column: int) -> Vector:
    return motion[sample, column], motion[sample, column + 1], motion[sample, column + 2]


@kernel
def _fill(
    values: Singles,
    offsets: Ints,
    motion: Floats,
    samples: Ints,
    ticks: Ints,
    stretches: Ints,
    target_stretches: Ints,
    first_ticks: Ints,
    step_s: float,
) -> None:
    """Write every channel, but for the logarithms and the arc cosine, which NumPy takes faster."""
    for run in range(len(stretches)):
        stretch, target = stretches[run], target_stretches[run]
        for place in range(offsets[run], offsets[run + 1]):
            tick = first_ticks[run] + place - offsets[run]
            own = samples[stretch] + tick - ticks[stretch]
            for axis in range(3):
                values[EAST + axis, place] = motion[own, columns.EAST + axis] * RADIAN_DEG
            values[TURN, place], values[BANK, place] = (
                motion[own, columns.TURN_DPS] * step_s,
                motion[own, columns.BANK_DEG],
            )
            values[SPEED, place] = motion[own, columns.SPEED_MPS] + _SPEED_FLOOR_MPS
            values[BEND, place], values[HEIGHT, place] = (
                motion[own, columns.BEND_DPS] * step_s,
                motion[own, columns.ALT_M],
            )
            values[UPRIGHT, place], values[TEMPO, place] = np.nan, 1.0
            if target < 0:
                continue
            # Before a target appears and after it has gone, the line of sight stays as it was last seen.
            seen = min(max(tick, ticks[target]), ticks[target] + samples[target + 1] - samples[target] - 1)
            other = samples[target] + seen - ticks[target]
            here = _vector(motion, min(max(own + seen - tick, samples[stretch]), samples[stretch + 1] - 1), columns.X)
            there = _vector(motion, other, columns.X)
            sight = (there[0] - here[0], there[1] - here[1], there[2] - here[2])
            ours, theirs = _vector(motion, own, columns.ALONG_X), _vector(motion, other, columns.ALONG_X)
            range_m = norm(sight) + 1.0
            across = (
                sight[1] * ours[2] - sight[2] * ours[1],
                sight[2] * ours[0] - sight[0] * ours[2],
                sight[0] * ours[1] - sight[1] * ours[0],
            )
            scale = 1.0 / range_m
            values[AHEAD, place] = dot(sight, ours) * scale * RADIAN_DEG
            values[RIGHT, place] = dot(across, here) * scale * (RADIAN_DEG / MEAN_RADIUS_M)
            values[ASPECT, place], values[RANGE, place] = -dot(sight, theirs) * scale, range_m
            values[PARALLEL, place], values[SEEN, place] = dot(ours, theirs), seen == tick
            values[PACE, place] = values[SPEED, place] / (motion[other, columns.SPEED_MPS] + _SPEED_FLOOR_MPS)
