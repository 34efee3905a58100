"""How likely each interval of the demonstrations is under a steering law.

The law is integrated from the report that opens an interval to the one that closes it (multiple shooting), so reports
may be any time apart. The miss has a Student t distribution. Its scale is the uncertainty of the positions together
with the helm's slack, a share of the distance run. Some intervals, such as those of a turn from one step to the next,
follow no law.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, Numbers
from wakeline.geometry.plane import vector_m
from wakeline.learning.network.surroundings import GROUND, INTERVAL_S, Surroundings
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.laws import USUAL_GAIN_PER_S, Law, Parameter, Scale, Sight, Span
from wakeline.runtime.limits import Limits

References: TypeAlias = tuple[int, ...]  # an entity, or GROUND, for each demonstration

ABSENT = -2  # in place of an entity that a demonstration does not have
DEGREES_OF_FREEDOM = 4.0
_LAWLESS = 0.2  # the share of intervals that follow no law
_UNEXPLAINED = 0.8  # the cost of an interval between two steps, so that a long gap counts against a routine
_BROKEN_OFF = 0.03  # the share of steps that end short of their goal
_CUT_SHORT = 0.5  # and of demonstrations that do
_FAILED = 1e-4  # and of runs at another entity: only the arrival tells one from following her
_USUAL_STAY_S = 200.0  # at a goal
_MOST_SUBSTEPS = 7
_MEMORY_INTERVALS = 1.5  # misses are correlated over about so many of the shortest intervals, and count as one
_SWUNG_M = 600.0  # beyond this range, nobody follows the swings of her bow
_HEADWAY = 0.1  # a run to a goal closes it by at least this share of the speed
_TURNING = 0.7  # the share of the greatest rate of turn that a corner is usually taken at
_ARRIVAL = (0.3, 0.1)  # the deviation of an arrival, as shares of the shortest interval and of its own
_LOSS_TO_GAIN = 2.0  # how many times as much time is lost at a corner as is gained
_IDLING = 0.1  # of the cruising speed: the slack applies to at least this


class Miss(NamedTuple):
    """What a law gets wrong in some intervals."""

    position_m: Numbers  # from where it arrives to the closing report
    overrun_m: Numbers  # how far it runs to no purpose: after the goal at which it ends, or without closing it
    detour_s: Numbers  # how much longer than the interval the way between the reports by the goal takes


class Intervals:
    """Those of all demonstrations, end to end. A row is an interval together with one reference."""

    def __init__(self, everywhere: Sequence[Surroundings], limits: Limits) -> None:
        self.everywhere, self.limits = everywhere, limits
        self.firsts = np.cumsum([0, *(len(each.moved_m) for each in everywhere)])
        self.demonstration = np.repeat(np.arange(len(everywhere)), np.diff(self.firsts))
        self.closes = np.isin(np.arange(self.firsts[-1]), self.firsts[1:] - 1)  # its demonstration
        self.start_s = np.concatenate([each.time_s[:-1] for each in everywhere])
        self.duration_s = np.concatenate([np.diff(each.time_s) for each in everywhere])
        self.moved_m = np.concatenate([each.moved_m for each in everywhere])
        self.velocity_mps = self.moved_m / self.duration_s
        self.first_velocity_mps = self.velocity_mps[self.firsts[self.demonstration]]
        self.first_velocity_mps[self.firsts[:-1]] = np.nan  # or the first interval would predict itself
        heard, airborne = np.concatenate([each.heard for each in everywhere]), everywhere[0].airborne
        shortest_s = INTERVAL_S[airborne]
        self.weight = heard * np.tanh(self.duration_s / (_MEMORY_INTERVALS * shortest_s))
        self.substeps = int(np.clip(round(np.median(self.duration_s) / shortest_s), 1, _MOST_SUBSTEPS))
        self.shortest_s = shortest_s

        first = everywhere[0]
        self.origin = float(first.own.lat[len(first.time_s) // 2]), float(first.own.lon[len(first.time_s) // 2])
        extent_m = max(np.abs(vector_m(self.origin, each.place)).max() for each in everywhere)
        speeds_mps = np.abs(self.velocity_mps)
        # By distance run, so that hours at a berth do not count.
        cruise_mps = np.quantile(speeds_mps, 0.9, weights=heard * np.abs(self.moved_m) + 1e-9, method="inverted_cdf")
        self.scale = Scale(max(float(cruise_mps), 0.5), max(float(extent_m), 100.0), airborne)

        self.habits: dict[Parameter, Parameter] = {}  # what is known so far of priors that are habits
        self._first_rows: dict[tuple[int, int], int] = {}
        blocks, count = [], 0
        for number, each in enumerate(everywhere):
            for entity in (ABSENT, GROUND, *each.neighbours):
                self._first_rows[number, entity] = count
                blocks.append((self.firsts[number] + np.arange(len(each.moved_m)), *self._seen(each, entity)))
                count += len(each.moved_m)
        self.interval, self._her_m, self._her_bow, self._above_m, self._eligible = (
            np.concatenate(part, axis=-1) for part in zip(*blocks, strict=True)
        )
        self._noise_m2 = np.concatenate([_noise_m2(each) for each in everywhere])

    def _seen(self, around: Surroundings, entity: int) -> tuple[Numbers, Numbers, Floats, Bools]:
        """Return a reference's place and bow at each substep, our height above her, and where she may be used."""
        time_s, own = around.time_s, around.own
        times_s = time_s[:-1] + np.linspace(0, 1, self.substeps + 1)[:, None] * np.diff(time_s)
        her_m, bow = around.reference(max(entity, GROUND), self.origin, (own.lat[:-1], own.lon[:-1]), times_s)
        above_m = own.alt_m - (around.recording.sample(entity, time_s).alt_m if entity >= 0 else 0.0)
        return her_m + (np.nan if entity == ABSENT else 0.0), bow, above_m[:-1], around.eligible(entity)

    def row_shifts(self, references: References) -> Ints:
        """Return, by demonstration, what turns an interval into its row."""
        return np.array([self.row_shift(*each) for each in enumerate(references)])

    def row_shift(self, number: int, entity: int) -> int:
        return self._first_rows[number, entity] - int(self.firsts[number])

    def rows(self, references: References) -> Ints:
        return np.asarray(np.arange(self.firsts[-1]) + self.row_shifts(references)[self.demonstration])

    def span(self, rows: Ints) -> Span:
        """Return the reports that open these rows."""
        at, her_m = self.interval[rows], self._her_m[0, rows]
        her_mps = (self._her_m[-1, rows] - her_m) / self.duration_s[at]
        sight = Sight(-her_m, her_mps, self._her_bow[0, rows], self.first_velocity_mps[at])
        return Span(self.start_s[at], self.velocity_mps[at], self._above_m[rows], sight)

    def miss(self, law: Law, values: Floats, rows: Ints) -> Miss:
        """Steer by the law through these rows, with which all but the first axis of `values` broadcast."""
        at = self.interval[rows]
        duration_s, moved_m, first_mps = self.duration_s[at], self.moved_m[at], self.first_velocity_mps[at]
        step_s, her_m, bow = duration_s / self.substeps, self._her_m[:, rows], self._her_bow[:, rows]
        position_m, velocity_mps = 0j, self.velocity_mps[at]
        arrival_s: Numbers = np.inf
        goal_m: Numbers = 0j
        inbound_mps: Numbers = 0j
        speed_mps, idle_m = 0.0, 0.0
        for step in range(self.substeps):
            her_mps = (her_m[step + 1] - her_m[step]) / step_s
            now = Sight(position_m - her_m[step], her_mps, bow[step], first_mps)
            # The midpoint rule, with the last velocity to say where the middle is.
            middle = now._replace(offset_m=now.offset_m + (velocity_mps - her_mps) * (step_s / 2))
            velocity_mps, to_goal_m = law.velocity_mps(values, middle), law.to_goal_m(values, now)
            if to_goal_m is not None:
                distance_m = np.abs(to_goal_m)
                if law.ends_at_goal:
                    speed_mps = np.maximum(np.abs(velocity_mps), 1e-3)
                    # Past the middle the goal lies astern, so the course is taken from here.
                    near = distance_m < speed_mps * step_s
                    velocity_mps = np.where(near, law.velocity_mps(values, now), velocity_mps)
                closing_mps = ((velocity_mps - her_mps) * to_goal_m.conj()).real / np.maximum(distance_m, 1e-9)
                needed_s = distance_m / np.maximum(closing_mps, _IDLING * self.scale.cruise_mps)
                if law.ends_at_goal:
                    idle_m = idle_m + np.maximum(_HEADWAY * speed_mps - closing_mps, 0.0) * step_s
                    open_ = arrival_s > step * step_s
                    goal_m = np.where(open_, position_m + to_goal_m + her_mps * needed_s, goal_m)
                    inbound_mps = np.where(open_, velocity_mps, inbound_mps)
                    arrival_s = np.where(open_, step * step_s + needed_s, arrival_s)
                velocity_mps = np.where(closing_mps * step_s > distance_m, her_mps + to_goal_m / step_s, velocity_mps)
            position_m = position_m + velocity_mps * step_s
        position_m = moved_m - position_m
        if law.ends_at_goal:
            overrun_m = np.maximum(duration_s - arrival_s, 0.0) * speed_mps * ~self.closes[at] + idle_m
            corner = np.abs(np.angle((moved_m - goal_m) * np.conj(inbound_mps)))
            turning_s = (corner - np.sin(corner)) / np.radians(_TURNING * self.limits.turn_rate_dps)
            onward_s = np.abs(moved_m - goal_m) / speed_mps
            detour_s = arrival_s + onward_s + np.minimum(turning_s, onward_s) - duration_s
            detour_s = np.where(detour_s < 0, detour_s / _LOSS_TO_GAIN, detour_s)
            left_m = np.abs(law.to_goal_m(values, Sight(moved_m - her_m[-1], her_mps, bow[-1], first_mps)))
            return Miss(position_m, overrun_m, np.where(self.closes[at], left_m / self.scale.cruise_mps, detour_s))
        nothing = np.zeros(position_m.shape)
        if to_goal_m is None:
            return Miss(position_m, nothing, nothing)
        ends = (Sight(own_m - her_m[end], her_mps, bow[end], first_mps) for own_m, end in ((0j, 0), (moved_m, -1)))
        way_m = sum(np.abs(law.to_goal_m(values, end)) for end in ends)
        return Miss(position_m, nothing, way_m / (self.scale.cruise_mps + np.abs(her_mps)) - duration_s)

    def variance_m2(self, rows: Ints, slack: Numbers) -> Floats:
        at = self.interval[rows]
        run_m = np.abs(self.moved_m[at]) + _IDLING * self.scale.cruise_mps * self.duration_s[at]
        return np.asarray(self._noise_m2[at] + (slack * run_m) ** 2)

    def detour_deviation_s(self, rows: Ints, slack: Numbers) -> Floats:
        """A corner is cut, and the turn takes time."""
        at = self.interval[rows]
        return np.asarray(
            _ARRIVAL[0] * self.shortest_s + (_ARRIVAL[1] + slack) * self.duration_s[at] * ~self.closes[at]
        )

    def scores(self, law: Law, miss: Miss, rows: Ints, slack: Numbers) -> tuple[Floats, Floats]:
        """Return the log likelihood ratios against steering at random: inside a step, and as its last interval."""
        at, variance_m2 = self.interval[rows], self.variance_m2(rows, slack)
        duration_s, weight = self.duration_s[at], self.weight[at]
        squares = (miss.position_m.real**2 + miss.position_m.imag**2 + miss.overrun_m**2) / variance_m2
        reach_m2 = (self.scale.cruise_mps * duration_s) ** 2 + 4 * variance_m2  # at random, we end anywhere in a disc
        ratio = reach_m2 / (2 * variance_m2) * (1 + squares / DEGREES_OF_FREEDOM) ** -(DEGREES_OF_FREEDOM / 2 + 1)
        inside = (
            weight * np.log(_LAWLESS + (1 - _LAWLESS) * np.fmax(ratio * self._eligible[rows], 0.0))
            + weight * _UNEXPLAINED
        )
        deviation_s = self.detour_deviation_s(rows, slack)
        if law.ends_at_goal:
            # The arrival could have fallen anywhere in the interval, and a demonstration could have ended at any time.
            chance_s = np.where(self.closes[at], _USUAL_STAY_S, duration_s)
            arrived = _bell(miss.detour_s / deviation_s) * (1 + chance_s / (np.sqrt(2 * np.pi) * deviation_s))
        elif has_goal(law, self.scale):
            # Either the whole interval is spent at the goal, or there was time for a stay too brief to be seen.
            stayed = _bell((miss.detour_s + duration_s) / (deviation_s + _ARRIVAL[1] * duration_s * self.closes[at]))
            brief = _bell(np.maximum(miss.detour_s, 0.0) / deviation_s) * duration_s / (duration_s + _USUAL_STAY_S)
            arrived = np.maximum(stayed, brief)
        else:
            arrived = inside > 0
        short = self._short(law, at)
        return inside, np.maximum(inside, 0.0) + np.log(short + (1 - short) * arrived)

    def arrived(self, law: Law, inside: Floats, ending: Floats, at: Ints) -> Bools:
        """Return whether a step that ends in these intervals, with these scores, may be said to reach its goal."""
        return np.asarray(ending - np.maximum(inside, 0.0) > np.log(self._short(law, at) + _BROKEN_OFF))

    def _short(self, law: Law, at: Ints) -> Numbers:
        """Return the probability that a step ends in these intervals short of its goal."""
        if law.refers and law.ends_at_goal:
            return _FAILED
        return np.where(self.closes[at], _CUT_SHORT, _BROKEN_OFF)


def _noise_m2(around: Surroundings) -> Floats:
    """Return the variance of each interval's miss that comes from the motion estimate.

    That is of our own two places and, in company, of a place fixed to the nearest companion. Every law gets the same,
    so that none wins by referring to whoever is best known.
    """
    time_s, recording = around.time_s, around.recording
    own_m2 = recording.uncertainty(around.shown.entity, time_s).position_m ** 2
    middles_s = (time_s[:-1] + time_s[1:]) / 2
    nearest_m, hers_m2 = np.full(len(middles_s), np.inf), np.zeros(len(middles_s))
    followed = np.tanh(USUAL_GAIN_PER_S * np.diff(time_s))  # the share of an error that a helm follows
    for entity in around.neighbours:
        doubt, speed_mps = recording.uncertainty(entity, middles_s), recording.sample(entity, middles_s).speed_mps
        range_m = np.where(around.together(entity), np.abs(around.offsets_m(entity, middles_s)), np.nan)
        swing_m = np.minimum(range_m, _SWUNG_M) * doubt.velocity_mps / np.maximum(speed_mps, UNDER_WAY_MPS)
        hers_m2 = np.where(range_m < nearest_m, doubt.position_m**2 + (followed * swing_m) ** 2, hers_m2)
        nearest_m = np.fmin(nearest_m, range_m)
    return np.asarray(own_m2[:-1] + own_m2[1:] + hers_m2)


def _bell(deviations: Floats) -> Floats:
    """Return a normal density as a share of its peak, and 0 for NaN."""
    return np.asarray(np.fmax(np.exp(-0.5 * np.minimum(deviations**2, 50.0)), 0.0))


def has_goal(law: Law, scale: Scale) -> bool:
    values = np.array([parameter.mean for parameter in law.parameters(scale)])
    return law.to_goal_m(values, Sight(*np.ones(4, dtype=np.complex128))) is not None
