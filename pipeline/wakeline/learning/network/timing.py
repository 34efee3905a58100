"""When each step reached its goal and when the next took over, to less than the time between reports.

A vehicle with the demonstrations' limits is steered by one law and then by the next, changing over at each of many
moments. The reports that follow give each moment its likelihood.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, Numbers
from wakeline.geometry.plane import Place, shifted, vector_m
from wakeline.learning.network.goals import distances_to_goal_m, tolerance_m
from wakeline.learning.network.likelihood import DEGREES_OF_FREEDOM, Intervals, has_goal
from wakeline.learning.network.routine import Found
from wakeline.learning.network.surroundings import Surroundings
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.laws import Sight

_MOMENTS = 48
_MOST_TICKS = 100
_TICKS_AN_INTERVAL = 4  # of the shortest interval
_MOST_UNEXPLAINED = 5  # intervals between two steps that are simulated
# Sparse reports show little of a vehicle's limits, so these multiples of its turn rate and acceleration are all tried.
_AGILITY = np.array([(turn, gain) for turn in (0.5, 0.75, 1.1) for gain in (0.7, 1.4)]).T[:, :, None]
_NEARLY, _PLAINLY = 2.5, 0.8  # at the goal, as multiples of the tolerance
_DRIFT = 0.03  # of the distance run: how far a simulated path strays from a real one


class StepVisit(NamedTuple):
    """One step in one demonstration."""

    number: int  # of the demonstration
    start_s: float
    reached_s: float | None  # None if there was no goal, or it was not reached
    end_s: float
    doubt_s: float  # the standard error of the end
    arriving_s: float = 0.0  # and that of the arrival
    staying: tuple[Floats, Place] | None = None  # where we would have been around the end, had the step gone on

    @property
    def watched_s(self) -> float:
        """From when a trigger can end the step."""
        return self.start_s if self.reached_s is None else self.reached_s


def visits_of(intervals: Intervals, steps: Sequence[Found]) -> list[list[StepVisit]]:
    """Return each step's visits, one for each demonstration that shows it."""
    visits: list[list[StepVisit]] = [[] for _ in steps]
    tolerances_m = [tolerance_m(intervals, step.candidate, step.spans) for step in steps]
    for number, around in enumerate(intervals.everywhere):
        seen = [place for place, step in enumerate(steps) if step.seen[number]]
        helm, start_s, arrival_s = _Helm(intervals, number), around.shown.start_s, None
        for place, following in zip(seen, [*seen[1:], None], strict=False):
            step = steps[place]
            reached_s, arriving_s = helm.arrival(step, tolerances_m[place], start_s, arrival_s)
            if following is None:
                visits[place].append(StepVisit(number, start_s, reached_s, around.shown.end_s, 0.0))
                break
            end_s, doubt_s, staying, arrival_s = helm.change(step, steps[following], tolerances_m[following])
            end_s = max(end_s, start_s)
            if reached_s is not None:
                reached_s = end_s if step.candidate.law.ends_at_goal else min(reached_s, end_s)
            visits[place].append(StepVisit(number, start_s, reached_s, end_s, doubt_s, arriving_s, staying))
            start_s = end_s
    return visits


class _Helm:
    """Steers through parts of one demonstration. Reports are counted from its start."""

    def __init__(self, intervals: Intervals, number: int) -> None:
        self.intervals, self.number = intervals, number
        self.around: Surroundings = intervals.everywhere[number]
        self.first = int(intervals.firsts[number])

    def arrival(
        self, step: Found, near_m: float, start_s: float, foreseen_s: float | None
    ) -> tuple[float | None, float]:
        """Return when the goal was reached, and the doubt: half the time from being nearly there to being plainly so.

        `foreseen_s` is when it was reached in the simulation of the change before.
        """
        law, time_s = step.candidate.law, self.around.time_s
        if not has_goal(law, self.intervals.scale):
            return None, 0.0
        first, stop = step.spans[self.number] - self.first
        distances_m = distances_to_goal_m(self.intervals, step.candidate, self.number, step.spans[self.number])
        nearly, there = first + _first_within(distances_m, near_m * np.array([_NEARLY, 1.0]))
        if law.ends_at_goal:
            nearly = there = stop
        if there == stop and not step.arrived[self.number]:
            return None, 0.0
        # A helm that wanders may reach its goal and leave it again between two reports, so each interval is simulated.
        ticks_s, to_goal_m = np.array([start_s]), np.array([np.inf])
        for report in range(nearly, there + 1):
            if report > 0 and time_s[report - 1] >= start_s:
                more_s, _, (more_m,) = self._run([step], report - 1, report, np.array([np.inf]))
                ticks_s, to_goal_m = (
                    np.append(ticks_s, more_s),
                    np.append(to_goal_m, np.median(more_m[:, :, 0], axis=1)),
                )
            elif report == there or (foreseen_s or np.inf) < time_s[report]:
                return max(start_s, min(foreseen_s or start_s, time_s[report])), 0.0
        places = _first_within(to_goal_m[:-1], near_m * np.array([_NEARLY, 1.0, _PLAINLY]))
        nearly_s, there_s, plainly_s = ticks_s[places].tolist()
        return there_s, 0.0 if law.ends_at_goal else (plainly_s - nearly_s) / 2

    def change(
        self, step: Found, following: Found, near_m: float
    ) -> tuple[float, float, tuple[Floats, Place], float | None]:
        """Return the moment of a change, its doubt, the path without it, and any arrival at the next goal."""
        around, last = self.around, len(self.around.time_s) - 1
        (first, stop), (resumed, done) = (each.spans[self.number] - self.first for each in (step, following))
        opening, ends_at_goal = max(stop - 2, first), following.candidate.law.ends_at_goal
        settled = min(resumed + 1, stop + _MOST_UNEXPLAINED, last)
        closing = max(min(settled + 1, done - (ends_at_goal and done < last), last), stop)
        moments_s = np.linspace(around.time_s[opening], around.time_s[min(settled, closing)], _MOMENTS)
        ticks_s, path_m, (left_m, ahead_m) = self._run(
            [step, following], opening, closing, np.append(moments_s, np.inf)
        )

        reports = slice(opening + 1, closing + 1)
        origin = around.own.lat[opening], around.own.lon[opening]
        seen_m = vector_m(origin, (around.own.lat[reports], around.own.lon[reports]))
        misses_m = _at(path_m, ticks_s, around.time_s[reports])[..., :-1] - seen_m[:, None, None]
        rows = np.arange(opening, closing) + self.first + self.intervals.row_shift(self.number, -1)
        variance_m2 = np.cumsum(self.intervals.variance_m2(rows, max(_DRIFT, step.slack)))
        scores = _log_t(np.abs(misses_m) ** 2 / variance_m2[:, None, None]).sum(axis=0)
        if step.candidate.law.ends_at_goal and step.arrived[self.number]:
            scores += _log_t(
                (_at(left_m[..., -1], ticks_s, moments_s).T / tolerance_m(self.intervals, step.candidate, step.spans))
                ** 2
            )
        if ends_at_goal:  # so it cannot have arrived well before the last report that it accounts for
            early_s = (np.minimum.accumulate(ahead_m[..., :-1]) < near_m).sum(axis=0) * (ticks_s[1] - ticks_s[0])
            scores += _log_t((early_s / self.intervals.shortest_s) ** 2)
        scores = np.nan_to_num(scores, nan=-1e9)
        weights = np.exp(scores - scores.max())
        by_moment = weights.sum(axis=0) / weights.sum()
        end_s = float(by_moment @ moments_s)
        doubt_s = np.sqrt(by_moment @ (moments_s - end_s) ** 2 + (moments_s[1] - moments_s[0]) ** 2)
        agility, moment = np.unravel_index(scores.argmax(), scores.shape)
        there = (ahead_m[:, agility, moment] < near_m) & (ticks_s >= moments_s[moment])
        return (
            end_s,
            float(np.hypot(doubt_s, self.intervals.shortest_s / 5)),
            (ticks_s, shifted(origin, path_m[:, agility, -1])),
            float(ticks_s[there.argmax()]) if there.any() else float(ticks_s[-1]),
        )

    def _run(
        self, steps: Sequence[Found], opening: int, closing: int, moments_s: Floats
    ) -> tuple[Floats, Numbers, Floats]:
        """Steer from one report to a later one by the first step, and from each moment on by the last.

        Return the ticks, the path by (tick, agility, moment), and the same of the distance to each step's goal.
        """
        around, limits = self.around, self.intervals.limits
        from_s, to_s = around.time_s[[opening, closing]]
        count = int(np.clip((to_s - from_s) / self.intervals.shortest_s * _TICKS_AN_INTERVAL, 2, _MOST_TICKS))
        ticks_s, tick_s = np.linspace(from_s, to_s, count + 1, retstep=True)
        origin, first_mps = (around.own.lat[opening], around.own.lon[opening]), around.velocity_mps[0]
        references = []
        for step in steps:
            entity = step.candidate.references[self.number]
            her_m, bow = around.reference(entity, self.intervals.origin, origin, ticks_s)
            references.append((her_m, around.reference_mps(entity, origin, ticks_s), bow))
        path_m = np.zeros((count + 1, _AGILITY.shape[1], len(moments_s)), dtype=np.complex128)
        to_goal_m = np.full((len(steps), *path_m.shape), np.inf)
        turn = np.radians(limits.turn_rate_dps) * tick_s * _AGILITY[0]
        gain_mps = limits.acceleration_mps2 * tick_s * _AGILITY[1]
        loss_mps = (limits.deceleration_mps2 or limits.acceleration_mps2) * tick_s * _AGILITY[1]
        for tick in range(count + 1):
            wishes_mps = []
            for place, (step, (her_m, her_mps, bow)) in enumerate(zip(steps, references, strict=True)):
                law, values = step.candidate.law, step.candidate.each[self.number]
                sight = Sight(path_m[tick] - her_m[tick], her_mps[tick], bow[tick], first_mps)
                wishes_mps.append(law.velocity_mps(values, sight))
                if (goal_m := law.to_goal_m(values, sight)) is not None:
                    to_goal_m[place, tick] = np.abs(goal_m)
            wish_mps: Numbers = np.where(ticks_s[tick] + tick_s / 2 < moments_s, wishes_mps[0], wishes_mps[-1])
            wish_mps = np.where(np.isnan(wish_mps), around.velocity_mps[opening], wish_mps)
            if tick == 0:
                speed_mps, course = np.abs(np.nan_to_num(wishes_mps[0])), np.angle(np.nan_to_num(wishes_mps[0]))
            before_mps = speed_mps * np.exp(1j * course)
            off = np.angle(wish_mps * np.exp(-1j * course))
            # No track shows which way a stopped ship lay.
            course = course + np.where(speed_mps < UNDER_WAY_MPS, off, np.clip(off, -turn, turn))
            speed_mps = speed_mps + np.clip(np.abs(wish_mps) - speed_mps, -loss_mps, gain_mps)
            if tick < count:
                path_m[tick + 1] = path_m[tick] + (before_mps + speed_mps * np.exp(1j * course)) * (tick_s / 2)
        return ticks_s, path_m, to_goal_m


def _first_within(distances_m: Floats, limits_m: Floats) -> Ints:
    """Return the place of the first distance under each limit, or the number of distances if there is none."""
    return np.asarray(np.argmax(np.append(distances_m, 0.0) < limits_m[:, None], axis=1))


def _at(by_tick: Numbers, ticks_s: Floats, times_s: Floats) -> Numbers:
    """Interpolate along the first axis."""
    place = np.interp(times_s, ticks_s, np.arange(len(ticks_s)))
    before = np.minimum(place.astype(np.int64), len(ticks_s) - 2)
    share = (place - before).reshape(-1, *[1] * (by_tick.ndim - 1))
    return by_tick[before] * (1 - share) + by_tick[before + 1] * share


def _log_t(squares: Floats) -> Floats:
    return -(DEGREES_OF_FREEDOM / 2 + 1) * np.log1p(squares / DEGREES_OF_FREEDOM)
