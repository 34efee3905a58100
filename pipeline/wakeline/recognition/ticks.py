"""The smoother's estimate on an even clock, smoothed to the time scale of what is looked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from wakeline.compiled import Bools, Floats, Ints, formula, kernel
from wakeline.geometry.kinds import AIR
from wakeline.geometry.relative import Vector
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.motion.path import local, local_axes, state_at
from wakeline.motion.positions import Positions, spread
from wakeline.motion.tracks import batches, smoothed
from wakeline.motion.under_way import UNDER_WAY_MPS

# The columns of a sample: Earth-centred position and direction of travel, then what the entity does by itself.
X, Y, Z, ALONG_X, ALONG_Y, ALONG_Z, EAST, NORTH, UP, SPEED_MPS, TURN_DPS, BEND_DPS, BANK_DEG, ALT_M = range(14)

_STILL_MPS = 0.6 * UNDER_WAY_MPS  # a direction fades away below this speed, where it is only noise
_CUTOFF = 2.7  # radians a window: smoothing over a window either way halves a motion this quick
_LEAST_STEPS, _LEAST_STEPS_IN_AIR = 1.7, 1.1  # of a window. A glider may go right round in four reports
_TICKS = 2**42  # more than any recording has


@dataclass(frozen=True, eq=False)
class Ticks:
    """Stretch s has samples `offsets[s]:offsets[s + 1]`, from tick `first_tick[s]`. Tick 0 is at `origin_s`."""

    positions: Positions
    origin_s: float
    step_s: float
    first_tick: Ints
    offsets: Ints
    motion: Floats  # (sample, column)

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def stretch(self) -> Ints:
        """The stretch of each sample."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def entity(self) -> Ints:
        return self.positions.entity[self.stretch]

    @cached_property
    def tick(self) -> Ints:
        return np.arange(len(self.motion)) + (self.first_tick - self.offsets[:-1])[self.stretch]

    def time_s(self, ticks: ArrayLike) -> Floats:
        return np.asarray(self.origin_s + np.asarray(ticks) * self.step_s)

    def find(self, entities: ArrayLike, ticks: ArrayLike) -> Ints:
        """Return the sample of each entity at each tick, or -1 where it is absent."""
        wanted = np.asarray(entities) * _TICKS + ticks
        samples = np.searchsorted(self._keys[:-1], wanted)
        return np.where(self._keys[samples] == wanted, samples, -1)

    def between(self, entities: ArrayLike, first_ticks: ArrayLike, last_ticks: ArrayLike) -> tuple[Ints, Ints]:
        """Return the samples of these spans, and the span that each belongs to."""
        firsts = np.searchsorted(self._keys[:-1], np.asarray(entities) * _TICKS + first_ticks)
        return spread(firsts, np.searchsorted(self._keys[:-1], np.asarray(entities) * _TICKS + last_ticks + 1))

    @cached_property
    def _keys(self) -> Ints:
        return np.append(self.entity * _TICKS + self.tick, -_TICKS)


def on_ticks(positions: Positions, chosen: Bools, step_s: float, window_s: float, quiet_dps: float) -> Ticks:
    """Sample the chosen stretches at each tick.

    They are smoothed over `window_s` either way, and more where that is needed to hold the turn rate's noise to
    `quiet_dps`. The smoother does not adapt to each track here, so that an example and its likeness are blurred alike.
    """
    origin_s = float(positions.first_s.min())
    first_tick = np.ceil((positions.first_s - origin_s) / step_s - 1e-6).astype(np.int64)
    counts = (np.floor((positions.last_s - origin_s) / step_s + 1e-6).astype(np.int64) - first_tick + 1) * chosen
    offsets, starts_s = np.concatenate([[0], np.cumsum(counts)]), origin_s + first_tick * step_s
    usual_s, speed_mps, *noises_m = positions.habits
    # The acceleration's noise is about 8 σ √step / window^2.5.
    quiet_s = (
        8 * np.maximum(*noises_m) * np.sqrt(usual_s) / (np.radians(quiet_dps) * np.maximum(speed_mps, 1.0))
    ) ** 0.4
    least_steps = np.where(positions.kind == AIR, _LEAST_STEPS_IN_AIR, _LEAST_STEPS)
    least_s = np.maximum(window_s - usual_s / 2, least_steps * usual_s)  # each report already stands for its step
    windows_s = np.clip(quiet_s, least_s, 10 * least_s)
    settings = np.array([usual_s, *noises_m, _CUTOFF / windows_s])
    motion, used = (
        np.empty((offsets[-1], ALT_M + 1)),
        np.diff(positions.offsets) * np.minimum(2 * windows_s / step_s, 1),
    )
    for batch in batches(np.flatnonzero(counts), used):
        clock = batch, offsets, starts_s, float(step_s)
        rows, bounds = _rows_near_ticks(positions.time_s, positions.offsets, *clock, windows_s)
        own = np.repeat(settings[:, batch], np.diff(bounds), axis=1)
        states, _ = smoothed(positions, rows, np.repeat(batch, np.diff(bounds)), own[0], own[1:3], own[3])
        _sample(positions.time_s[rows], bounds, *clock, states, motion)
    return Ticks(positions, origin_s, step_s, first_tick, offsets, motion)


def unbroken(keys: Ints, ticks: Ints, gap: float) -> tuple[Ints, Ints]:
    """Sort by key and tick. Return that order, and the bounds of the runs of one key that skip at most `gap` ticks."""
    order = np.lexsort((ticks, keys))
    begins = (np.diff(keys[order], prepend=-1) != 0) | (np.diff(ticks[order], prepend=0) > gap)
    return order, np.append(np.flatnonzero(begins), len(order))


@kernel
def _rows_near_ticks(
    time_s: Floats, rows: Ints, batch: Ints, offsets: Ints, starts_s: Floats, step_s: float, windows_s: Floats
) -> tuple[Ints, Ints]:
    """Return the rows within a window of a tick or next to one, and where each stretch's rows begin."""
    room = 0
    for stretch in batch:
        room += rows[stretch + 1] - rows[stretch]
    near, bounds, count = np.empty(room, np.int64), np.zeros(len(batch) + 1, np.int64), 0
    for place, stretch in enumerate(batch):
        row, stop, window_s = rows[stretch], rows[stretch + 1], windows_s[stretch]
        for tick in range(offsets[stretch + 1] - offsets[stretch]):
            now_s = starts_s[stretch] + tick * step_s
            while row + 1 < stop and time_s[row + 1] <= now_s and time_s[row] <= now_s - window_s:
                row += 1
            while row < stop and (time_s[row] < now_s + window_s or count == bounds[place] or time_s[row - 1] < now_s):
                near[count] = row
                count, row = count + 1, row + 1
        bounds[place + 1] = count
    return near[:count], bounds


@kernel
def _sample(
    time_s: Floats,
    rows: Ints,
    batch: Ints,
    offsets: Ints,
    starts_s: Floats,
    step_s: float,
    states: Floats,
    motion: Floats,
) -> None:
    for place, stretch in enumerate(batch):
        row, first, last = rows[place], rows[place], rows[place + 1] - 1
        for sample in range(offsets[stretch], offsets[stretch + 1]):
            now_s = starts_s[stretch] + (sample - offsets[stretch]) * step_s
            while row < last and time_s[row + 1] <= now_s:
                row += 1
            state = state_at(time_s, states, row, first, last, now_s)
            axes = east, north, up = local_axes(state)
            _describe(motion, sample, local(state, axes, 1), local(state, axes, 2))
            motion[sample, ALT_M] = state[3][0]
            along = motion[sample, EAST], motion[sample, NORTH], motion[sample, UP]
            for axis in range(3):
                motion[sample, X + axis] = state[axis][0] + state[3][0] * up[axis]
                motion[sample, ALONG_X + axis] = along[0] * east[axis] + along[1] * north[axis] + along[2] * up[axis]


@formula
def _describe(motion: Floats, sample: int, velocity: Vector, acceleration: Vector) -> None:
    east, north, up = velocity
    level_squared = east * east + north * north
    squared = level_squared + up * up
    per_speed = 1.0 / np.sqrt(squared + _STILL_MPS**2)
    motion[sample, EAST], motion[sample, NORTH] = east * per_speed, north * per_speed
    motion[sample, UP], motion[sample, SPEED_MPS] = up * per_speed, np.sqrt(squared)
    # The force that bends the path and bears the weight, to the right and to the top; both times the level speed.
    right = north * acceleration[0] - east * acceleration[1]
    top = (
        (acceleration[2] + GRAVITY_MPS2) * level_squared - up * (east * acceleration[0] + north * acceleration[1])
    ) * per_speed
    motion[sample, TURN_DPS] = np.degrees(right * per_speed / np.sqrt(level_squared + _STILL_MPS**2))
    lift = top - GRAVITY_MPS2 * level_squared * per_speed
    motion[sample, BEND_DPS] = np.degrees(np.sqrt((right**2 + lift**2) / (level_squared + 1e-9)) * per_speed)
    motion[sample, BANK_DEG] = np.degrees(np.arctan2(np.float32(right), np.float32(top)))
