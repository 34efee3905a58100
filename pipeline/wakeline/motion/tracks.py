"""Tracks that can be sampled at any time. Each stretch is smoothed when it is first asked for."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from wakeline.compiled import Bools, Floats, Ints, Numbers, formula, kernel
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.relative import Vector, dot, norm, swing_dps
from wakeline.motion.kalman import MANEUVER_S, intensity_for
from wakeline.motion.noise import RECEIVER_M, habits_of
from wakeline.motion.path import local, local_axes, on_surface_m, state_at
from wakeline.motion.positions import Positions, queries, row_before, spread
from wakeline.motion.samples import Estimate, Uncertainty
from wakeline.motion.screening import screen
from wakeline.motion.smoothing import SPREAD_COLUMNS, Smoothing, variances
from wakeline.motion.under_way import UNDER_WAY_MPS, bows_deg

# By kind, the change of acceleration within a second that counts as brisk. A report that needs far more is suspect.
BRISK_MPS2 = np.array([5.0, 0.5, 2.0, 100.0])
_GENTLE, _VIOLENT = 0.03, 20.0  # times that: the least that is assumed at first, and the most that is ever believed
_LEAST_NOISE_M = 0.002  # a timestamp's rounding alone moves a fast aircraft by a fraction of this
_BLOCK_REPORTS = 64  # the first guess at the noise is made for about this many at a time
_FIRST_CUTOFF = 1.0  # radians a report: the first guess at q lets through what changes over a few reports
_MOST_REPEATS = 16  # more equal heights than this are level flight
_BATCH_REPORTS = 8192  # smoothed together, so that the work stays in the processor's cache


class Smoother:
    """The estimate of where each entity was and how it moved, given all its reports."""

    def __init__(self, positions: Positions) -> None:
        self.positions = positions
        self._states = np.empty((len(positions.time_s), 2, 4))  # pages that stay unused cost nothing
        self._counts = np.diff(positions.offsets)
        self._smoothed = np.zeros(len(positions.entity), dtype=bool)
        self._spread_known = np.zeros(len(positions.entity), dtype=bool)

    def sample(self, entities: ArrayLike, times_s: ArrayLike, baseline_s: float = 0.0) -> Estimate:
        """Return the motion at these entities and times, which broadcast against each other.

        With `baseline_s`, velocity and acceleration are means over a window of that length around the time.
        """
        who, when_s, shape = queries(entities, times_s)
        stretches, rows = self.positions.locate(who, when_s)
        self._smooth(stretches, with_spread=False)
        time_s, offsets = self.positions.time_s, self.positions.offsets
        motion = _sample(time_s, offsets, self._states, stretches, rows, when_s, float(baseline_s)).reshape(9, *shape)
        return Estimate(np.isfinite(motion[0]), *motion)

    def uncertainty(self, entities: ArrayLike, times_s: ArrayLike) -> Uncertainty:
        """Return how far off `sample` may be, and NaN where that is not valid."""
        who, when_s, shape = queries(entities, times_s)
        stretches, rows = self.positions.locate(who, when_s)
        self._smooth(stretches, with_spread=True)
        found = _variances(self.positions.time_s, self.positions.offsets, self._spread, stretches, rows, when_s)
        return Uncertainty(*np.sqrt(np.maximum(found[:5], 0.0)).reshape(5, *shape))

    def bow_deg(self, entities: ArrayLike, times_s: ArrayLike, heading_deg: ArrayLike = np.nan) -> Floats:
        """Return the direction that stations are measured from, given any heading that was reported. See `bow_deg`."""
        who, when_s, shape = queries(entities, times_s)
        now, (_, rows) = self.sample(who, when_s), self.positions.locate(who, when_s)
        reported_deg = np.broadcast_to(heading_deg, shape).flatten()
        for entity in np.unique(who[now.valid & ~now.under_way & np.isnan(self._held_deg[rows])]):
            self._hold_courses(entity)
        bows = bows_deg(now.level_speed_mps, now.course_deg, reported_deg, np.nan_to_num(self._held_deg[rows]))
        return np.where(now.valid, bows, np.nan).reshape(shape)

    def _hold_courses(self, entity: int) -> None:
        """Note at each report her last course under way. Before the first it is that one, and with none it is north."""
        rows = slice(*self.positions.offsets[np.searchsorted(self.positions.entity, [entity, entity + 1])])
        track = self.sample(entity, self.positions.time_s[rows])
        moving = np.flatnonzero(track.under_way)
        latest = np.maximum(np.cumsum(track.under_way) - 1, 0)
        self._held_deg[rows] = track.course_deg[moving[latest]] if len(moving) else 0.0

    @cached_property
    def _held_deg(self) -> Floats:
        return np.full(len(self.positions.time_s), np.nan)

    @cached_property
    def _spread(self) -> Floats:
        return np.empty((2, len(self.positions.time_s), SPREAD_COLUMNS))

    def _smooth(self, stretches: Ints, with_spread: bool) -> None:
        positions, done = self.positions, self._spread_known if with_spread else self._smoothed
        asked = stretches[stretches >= 0]
        for batch in batches(np.unique(asked[~done[asked]]), self._counts):
            rows, stretch = spread(positions.offsets[batch], positions.offsets[batch + 1])
            step_s, noises_m = _first_guesses(positions, batch)
            self._states[rows], runs = smoothed(positions, rows, batch[stretch], step_s, noises_m)
            for part, run in enumerate(runs if with_spread else ()):
                self._spread[part, rows] = run.spread if run else 0.0
            self._smoothed[batch] = done[batch] = True


def estimate(time_s: ArrayLike, lat: ArrayLike, lon: ArrayLike, alt_m: ArrayLike, kind: int) -> Smoother:
    """Return the smoother of one track, as entity 0. At the last report its estimate is the Kalman filter's."""
    return Smoother(Positions.of([(time_s, lat, lon, alt_m)], kind))


def batches(stretches: Ints, counts: Numbers) -> Iterator[Ints]:
    """Yield these stretches a few at a time, given how many reports every stretch has."""
    if len(stretches):
        batch = np.cumsum(counts[stretches]) // _BATCH_REPORTS
        yield from np.split(stretches, np.flatnonzero(np.diff(batch)) + 1)


def smoothed(
    positions: Positions,
    rows: Ints,
    stretch: Ints,
    step_s: Floats,
    noises_m: Floats,
    cutoff_per_s: Floats | None = None,
) -> tuple[Floats, list[Smoothing | None]]:
    """Return the states at these rows, and the runs of the smoother for the level motion and for the height.

    Each row has its stretch, usual step and two noises, level and vertical. With a cutoff, all tracks are smoothed
    alike and in one pass. With none, the noises are only first guesses, and the smoother adapts to each track.
    """
    time_s, lat, lon, alt_m = (column[rows] for column in positions.columns)
    firsts, brisk_q = np.diff(stretch, prepend=-1) != 0, BRISK_MPS2[positions.kind[stretch]] ** 2
    step_s = np.where(step_s > 0, step_s, 1.0)

    def run(place_m: Floats, noise_m: Floats, dimensions: int) -> Smoothing:
        usual_m2 = np.maximum(noise_m, _LEAST_NOISE_M) ** 2
        starts, noise_m2 = firsts.copy(), usual_m2.copy()
        screen(time_s, place_m, brisk_q, noise_m2, starts, dimensions == 2)
        if cutoff_per_s is None:
            least_q, most_q = _GENTLE**2 * brisk_q, _VIOLENT**2 * brisk_q
            q = np.clip(intensity_for(usual_m2, step_s, _FIRST_CUTOFF / step_s), least_q, most_q)
            smoothing = Smoothing(time_s, place_m, starts, noise_m2, q)
            most_m2 = np.maximum(usual_m2, RECEIVER_M**2) * (1.0 + (MANEUVER_S / step_s) ** 4)
            smoothing.adapt(dimensions, usual_m2, most_m2, most_q)
        else:
            smoothing = Smoothing(time_s, place_m, starts, noise_m2, intensity_for(usual_m2, step_s, cutoff_per_s))
        smoothing.smooth(informed=cutoff_per_s is None)
        return smoothing

    states, level, height = np.empty((len(rows), 2, 4)), run(on_surface_m(lat, lon), noises_m[0], 2), None
    states[:, :, :3], states[:, 0, 3], states[:, 1, 3] = level.states, alt_m, 0.0
    if (np.diff(alt_m)[~firsts[1:]] != 0).any():
        height = run(
            np.column_stack([alt_m, np.zeros((len(rows), 2))]), noises_m[1] * np.sqrt(_repeats(alt_m, firsts)), 1
        )
        states[:, :, 3] = height.states[:, :, 0]
    return states, [level, height]


def _repeats(alt_m: Floats, firsts: Bools) -> Ints:
    """Return the length of the run of equal heights that each is in. They share one rounding error, so count as one."""
    lengths = np.diff(np.flatnonzero(np.append(firsts | (np.diff(alt_m, prepend=0.0) != 0), True)))
    return np.repeat(np.minimum(lengths, _MOST_REPEATS), lengths)


def _first_guesses(positions: Positions, stretches: Ints) -> tuple[Floats, Floats]:
    """Return the usual step and the two noises at each row of these stretches. Both change along a track."""
    firsts, counts = positions.offsets[stretches], positions.offsets[stretches + 1] - positions.offsets[stretches]
    blocks = np.maximum(counts // _BLOCK_REPORTS, 1)
    block, of = spread(np.zeros_like(blocks), blocks)
    begins, stops = (firsts[of] + (block + end) * counts[of] // blocks[of] for end in (0, 1))
    habits = habits_of(*positions.columns, begins, stops)
    by_row = np.repeat([habits.step_s, habits.noise_m, habits.height_noise_m], stops - begins, axis=1)
    return by_row[0], by_row[1:]


@kernel
def _sample(
    time_s: Floats, offsets: Ints, states: Floats, stretches: Ints, rows: Ints, when_s: Floats, baseline_s: float
) -> Floats:
    motion = np.full((9, len(rows)), np.nan)
    early_row = late_row = len(time_s)
    for query in range(len(rows)):
        if stretches[query] < 0:
            continue
        first, last, now_s = offsets[stretches[query]], offsets[stretches[query] + 1] - 1, when_s[query]
        state = state_at(time_s, states, rows[query], first, last, now_s)
        axes = local_axes(state)
        from_s, to_s = max(now_s - baseline_s / 2, time_s[first]), min(now_s + baseline_s / 2, time_s[last])
        velocity, acceleration = local(state, axes, 1), local(state, axes, 2)
        if to_s > from_s:
            early_row = row_before(time_s, first, last, from_s, early_row)
            late_row = row_before(time_s, first, last, to_s, late_row)
            early = state_at(time_s, states, early_row, first, last, from_s)
            late = state_at(time_s, states, late_row, first, last, to_s)
            velocity = _mean_rate(local(early, axes, 0), local(late, axes, 0), to_s - from_s)
            acceleration = _mean_rate(local(early, axes, 1), local(late, axes, 1), to_s - from_s)
        speed_mps, (east, north, up) = norm(velocity), axes
        right_dps, up_dps = swing_dps(velocity, acceleration) if speed_mps > UNDER_WAY_MPS else (0.0, 0.0)
        motion[0, query] = math.degrees(math.atan2(up[2], north[2]))
        motion[1, query] = wrap_180(math.degrees(math.atan2(-east[0], east[1])))
        motion[2, query], motion[3, query] = state[3][0], speed_mps
        motion[4, query], motion[5, query] = bearing_deg(velocity[0], velocity[1]), velocity[2]
        motion[6, query], motion[7, query] = right_dps, up_dps
        motion[8, query] = dot(velocity, acceleration) / max(speed_mps, 1e-9)
    return motion


@formula
def _mean_rate(early: Vector, late: Vector, elapsed_s: float) -> Vector:
    return (late[0] - early[0]) / elapsed_s, (late[1] - early[1]) / elapsed_s, (late[2] - early[2]) / elapsed_s


@kernel
def _variances(time_s: Floats, offsets: Ints, spreads: Floats, stretches: Ints, rows: Ints, when_s: Floats) -> Floats:
    found = np.full((6, len(rows)), np.nan)
    for query in range(len(rows)):
        if stretches[query] >= 0:
            row = rows[query]
            step_s = time_s[min(row + 1, offsets[stretches[query] + 1] - 1)] - time_s[row]
            since_s = min(max(when_s[query] - time_s[row], 0.0), step_s)
            for part in range(2):
                three = variances(spreads[part], row, since_s, step_s - since_s)
                found[3 * part, query], found[3 * part + 1, query], found[3 * part + 2, query] = three
    return found
