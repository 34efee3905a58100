"""Smooth motion on an even clock, from positions that may be noisy, irregular or sparse."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from wakeline.compiled import Bools, Floats, Ints, kernel
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.earth import MEAN_RADIUS_M, ecef_m, offset_m
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.motion.positions import bridged_s
from wakeline.traces.recording import Recording

# The columns of a sample: Earth-centred position and direction of travel, then what the entity does by itself.
X, Y, Z, ALONG_X, ALONG_Y, ALONG_Z, EAST, NORTH, UP, SPEED_MPS, TURN_DPS, BEND_DPS, BANK_DEG, ALT_M = range(14)

_DEGREE_M = np.radians(1.0) * MEAN_RADIUS_M
_STILL_MPS = 0.3  # a direction fades away below this speed, where it is only noise
_POLAR_DEG = 85.0
_PROBES = 31
_TICKS = 2**42  # more than any recording has


@dataclass(frozen=True, eq=False)
class Reports:
    """Positions, cut into stretches that hold no long silence. Stretch s has rows `offsets[s]:offsets[s + 1]`."""

    time_s: Floats
    lat: Floats
    lon: Floats
    alt_m: Floats
    offsets: Ints
    entity: Ints  # of each stretch

    @classmethod
    def of(cls, recording: Recording) -> "Reports":
        time_s, lat, lon, alt_m = map(_frozen, (recording.time_s, recording.lat, recording.lon, recording.filled_alt_m))
        return cls(time_s, lat, lon, alt_m, recording.stretch_offsets, recording.stretches[0])

    @cached_property
    def first_s(self) -> Floats:
        return self.time_s[self.offsets[:-1]]

    @cached_property
    def last_s(self) -> Floats:
        return self.time_s[self.offsets[1:] - 1]

    @cached_property
    def _habits(self) -> Floats:
        return _habits(self.time_s, self.lat, self.lon, self.alt_m, self.offsets)

    @property
    def step_s(self) -> Floats:
        """Each stretch's usual time between reports."""
        return np.asarray(self._habits[0])

    @property
    def speed_mps(self) -> Floats:
        """The speed of each stretch when it is going well: about the upper quartile."""
        return np.asarray(self._habits[1])

    @property
    def noise_m(self) -> Floats:
        return np.asarray(self._habits[2])

    def sample(self, chosen: Bools, step_s: float, window_s: float, quiet_dps: float) -> "Tracks":
        """Fit a parabola around each tick of the chosen stretches.

        It spans `window_s` either way, and more where that is needed to hold the turn rate's noise to `quiet_dps`.
        """
        origin_s = float(self.first_s.min())
        first_tick = np.ceil((self.first_s - origin_s) / step_s - 1e-6).astype(np.int64)
        counts = (np.floor((self.last_s - origin_s) / step_s + 1e-6).astype(np.int64) - first_tick + 1) * chosen
        offsets = np.concatenate([[0], np.cumsum(counts)])
        usual_s, speed_mps, noise_m = self._habits
        # Such a fit's acceleration has a noise of about 8 σ √step / window^2.5.
        quiet_s = (8 * noise_m * np.sqrt(usual_s) / (np.radians(quiet_dps) * np.maximum(speed_mps, 1.0))) ** 0.4
        least_s = np.maximum(window_s, 1.7 * usual_s)
        windows_s = np.clip(quiet_s, least_s, 10 * least_s)
        starts_s = origin_s + first_tick * step_s
        motion = _fit(self.time_s, self.lat, self.lon, self.alt_m, self.offsets, offsets, starts_s, step_s, windows_s)
        return Tracks(self, origin_s, step_s, first_tick, offsets, motion)


@dataclass(frozen=True, eq=False)
class Tracks:
    """Stretch s has samples `offsets[s]:offsets[s + 1]`, from tick `first_tick[s]`. Tick 0 is at `origin_s`."""

    reports: Reports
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
        return self.reports.entity[self.stretch]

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


def spread(firsts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Return the numbers of several ranges in one array, and the range that each came from."""
    counts = stops - firsts
    source = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(source)) + (stops - np.cumsum(counts))[source], source


def unbroken(keys: Ints, ticks: Ints, gap: float) -> tuple[Ints, Ints]:
    """Sort by key and tick. Return that order, and the bounds of the runs of one key that skip at most `gap` ticks."""
    order = np.lexsort((ticks, keys))
    begins = (np.diff(keys[order], prepend=-1) != 0) | (np.diff(ticks[order], prepend=0) > gap)
    return order, np.append(np.flatnonzero(begins), len(order))


def reports_from_arrays(tracks: list[tuple[Floats, Floats, Floats, Floats]], kind: int) -> Reports:
    """Return entities 0, 1, ... from their time, latitude, longitude and height. Rows with a NaN are left out."""
    blocks = [np.array(track, dtype=np.float64) for track in tracks]
    blocks = [block[:, np.isfinite(block).all(axis=0)] for block in blocks]
    blocks = [block[:, np.unique(block[0], return_index=True)[1]] for block in blocks]  # in order, each time once
    begins = []
    for block in blocks:
        steps_s = np.diff(block[0], prepend=-np.inf)
        begins.append(steps_s > bridged_s(kind, np.median(steps_s[1:]) if len(steps_s) > 1 else np.nan))
    time_s, lat, lon, alt_m = map(_frozen, np.concatenate(blocks, axis=1))
    entity = np.repeat(np.arange(len(blocks)), [begin.sum() for begin in begins])
    return Reports(time_s, lat, lon, alt_m, np.flatnonzero(np.concatenate([*begins, [True]])), entity)


def _frozen(values: Floats) -> Floats:
    """Return a read-only view: one array type, so that each kernel compiles once."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@kernel
def _offset_m(lat: Floats, lon: Floats, row: int, other: int, cos_lat: float) -> tuple[float, float]:
    """Return east and north between near rows; away from the poles that needs no trigonometry."""
    if abs(lat[row]) > _POLAR_DEG:
        return offset_m(lat[row], lon[row], lat[other], lon[other])
    return wrap_180(lon[other] - lon[row]) * cos_lat * _DEGREE_M, (lat[other] - lat[row]) * _DEGREE_M


@kernel
def _ranked(values: Floats, count: int, share: float) -> float:
    """Return a quantile of a few values, sorting them in place. Numba's own sort takes seconds to compile."""
    for last in range(1, count):
        value, place = values[last], last
        while place > 0 and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value
    return float(values[int(share * count)]) if count else 0.0


@kernel
def _habits(time_s: Floats, lat: Floats, lon: Floats, alt_m: Floats, offsets: Ints) -> Floats:
    """Return each stretch's usual step, speed and position noise, from a few rows spread along it."""
    habits, probes = np.zeros((3, len(offsets) - 1)), np.zeros((3, _PROBES))
    for stretch in range(len(offsets) - 1):
        first, rows = offsets[stretch], offsets[stretch + 1] - offsets[stretch]
        span = min(rows - 1, 3)
        count = min(rows - span, _PROBES) if span else 0
        cos_lat = np.cos(np.radians(lat[first]))
        for probe in range(count):
            row = first + probe * (rows - span) // count
            # A third divided difference cancels a parabola, and leaves the noise.
            east_m = north_m = east = north = up = gain = 0.0
            for other in range(row, row + span + 1):
                weight = 1.0
                for third in range(row, row + span + 1):
                    if third != other:
                        weight /= time_s[other] - time_s[third]
                east_m, north_m = _offset_m(lat, lon, row, other, cos_lat)
                east, north = east + weight * east_m, north + weight * north_m
                up, gain = up + weight * (alt_m[other] - alt_m[row]), gain + weight * weight
            probes[0, probe] = time_s[row + 1] - time_s[row]
            probes[1, probe] = np.sqrt(east_m * east_m + north_m * north_m) / (time_s[row + span] - time_s[row])
            probes[2, probe] = np.sqrt((east * east + north * north + up * up) / (2.0 * gain)) if span == 3 else 0.0
        for habit in range(3):
            habits[habit, stretch] = _ranked(probes[habit], count, 0.75 if habit == 1 else 0.5)
        # Between sparse fixes a turn passes for noise. True noise has a median of 1.5 times its lower quartile.
        habits[2, stretch] = min(habits[2, stretch], 2.5 * probes[2, count // 4])
    return habits


@kernel
def _fit(
    time_s: Floats,
    lat: Floats,
    lon: Floats,
    alt_m: Floats,
    rows: Ints,
    offsets: Ints,
    starts_s: Floats,
    step_s: float,
    windows_s: Floats,
) -> Floats:
    motion = np.empty((offsets[-1], ALT_M + 1))
    for stretch in range(len(starts_s)):
        first, last = rows[stretch], rows[stretch + 1] - 1
        row = first
        for sample in range(offsets[stretch], offsets[stretch + 1]):
            now_s = starts_s[stretch] + (sample - offsets[stretch]) * step_s
            while row < last - 1 and time_s[row + 1] <= now_s:
                row += 1
            # Across a drop-out the window reaches the rows on both sides, and at an end it reaches twice as far in.
            usual_s = windows_s[stretch]
            window_s = max(usual_s, 0.6 * usual_s + time_s[min(row + 1, last)] - time_s[row])
            window_s = max(window_s, 1.6 * usual_s - min(now_s - time_s[first], time_s[last] - now_s))
            low = row
            while low > first and time_s[low - 1] > now_s - window_s:
                low -= 1
            sin_lat, cos_lat = np.sin(np.radians(lat[row])), np.cos(np.radians(lat[row]))
            s0 = s1 = s2 = s3 = s4 = e0 = e1 = e2 = n0 = n1 = n2 = u0 = u1 = u2 = 0.0
            per_s = 1.0 / window_s
            for other in range(low, last + 1):
                x = (time_s[other] - now_s) * per_s
                if x >= 1.0:
                    break
                w0 = (1.0 - x * x) ** 2
                w1, w2 = w0 * x, w0 * x * x
                east_m, north_m = _offset_m(lat, lon, row, other, cos_lat)
                up_m = alt_m[other] - alt_m[row]
                s0, s1, s2, s3, s4 = s0 + w0, s1 + w1, s2 + w2, s3 + w2 * x, s4 + w2 * x * x
                e0, e1, e2 = e0 + w0 * east_m, e1 + w1 * east_m, e2 + w2 * east_m
                n0, n1, n2 = n0 + w0 * north_m, n1 + w1 * north_m, n2 + w2 * north_m
                u0, u1, u2 = u0 + w0 * up_m, u1 + w1 * up_m, u2 + w2 * up_m
            s2, s4 = s2 + 1e-9, s4 + 1e-6  # with two rows the parabola is a line, and with one a point
            cofactors = (s2 * s4 - s3 * s3, s2 * s3 - s1 * s4, s1 * s3 - s2 * s2, s0 * s4 - s2 * s2, s1 * s2 - s0 * s3)
            inverse = (*cofactors, s0 * s2 - s1 * s1, 1.0 / (s0 * cofactors[0] + s1 * cofactors[1] + s2 * cofactors[2]))
            east, north = _solved(inverse, e0, e1, e2, per_s), _solved(inverse, n0, n1, n2, per_s)
            up = _solved(inverse, u0, u1, u2, per_s)
            _describe(motion, sample, east, north, up)
            _place(motion, sample, lat[row], lon[row], alt_m[row] + up[0], sin_lat, cos_lat, east[0], north[0])
    return motion


Triple = tuple[float, float, float]


@kernel
def _solved(inverse: tuple[float, ...], b0: float, b1: float, b2: float, per_s: float) -> Triple:
    """Return position, velocity and acceleration from the normal equations' cofactors and right-hand side."""
    c00, c01, c02, c11, c12, c22, scale = inverse
    return (
        scale * (c00 * b0 + c01 * b1 + c02 * b2),
        scale * (c01 * b0 + c11 * b1 + c12 * b2) * per_s,
        scale * (c02 * b0 + c12 * b1 + c22 * b2) * 2.0 * per_s * per_s,
    )


@kernel
def _describe(motion: Floats, sample: int, east: Triple, north: Triple, up: Triple) -> None:
    level_squared = east[1] * east[1] + north[1] * north[1]
    squared = level_squared + up[1] * up[1]
    per_speed = 1.0 / np.sqrt(squared + _STILL_MPS**2)
    motion[sample, EAST], motion[sample, NORTH] = east[1] * per_speed, north[1] * per_speed
    motion[sample, UP], motion[sample, SPEED_MPS] = up[1] * per_speed, np.sqrt(squared)
    # The force that bends the path and bears the weight, to the right and to the top; both times the level speed.
    right = north[1] * east[2] - east[1] * north[2]
    top = ((up[2] + GRAVITY_MPS2) * level_squared - up[1] * (east[1] * east[2] + north[1] * north[2])) * per_speed
    motion[sample, TURN_DPS] = np.degrees(right * per_speed / np.sqrt(level_squared + _STILL_MPS**2))
    lift = top - GRAVITY_MPS2 * level_squared * per_speed
    motion[sample, BEND_DPS] = np.degrees(np.sqrt((right**2 + lift**2) / (level_squared + 1e-9)) * per_speed)
    motion[sample, BANK_DEG] = np.degrees(np.arctan2(np.float32(right), np.float32(top)))


@kernel
def _place(
    motion: Floats,
    sample: int,
    lat: float,
    lon: float,
    alt_m: float,
    sin_lat: float,
    cos_lat: float,
    east_m: float,
    north_m: float,
) -> None:
    """Write the Earth-centred position of a point near a row, and the direction of travel in that frame."""
    sin_lon, cos_lon = np.sin(np.radians(lon)), np.cos(np.radians(lon))
    x_m, _, z_m = ecef_m(lat, 0.0, alt_m)
    x_m -= north_m * sin_lat
    motion[sample, X], motion[sample, Y] = x_m * cos_lon - east_m * sin_lon, x_m * sin_lon + east_m * cos_lon
    motion[sample, Z], motion[sample, ALT_M] = z_m + north_m * cos_lat, alt_m
    east, north, up = motion[sample, EAST], motion[sample, NORTH], motion[sample, UP]
    outward = up * cos_lat - north * sin_lat
    motion[sample, ALONG_X] = outward * cos_lon - east * sin_lon
    motion[sample, ALONG_Y] = outward * sin_lon + east * cos_lon
    motion[sample, ALONG_Z] = up * sin_lat + north * cos_lat
