"""Whether the reports bear a label out.

A manoeuvre is found in a smoothed track, which also runs through silences, noise and faults. So each match must then
show that it was seen, that the estimate is sure enough, and that a vehicle can move that way.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, Numbers
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.kinds import AIR
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.motion.positions import ROUNDING_S, Positions, spread
from wakeline.motion.samples import Estimate, Uncertainty
from wakeline.motion.tracks import Smoother
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.matches import Match
from wakeline.recognition.series import Series

SURE_DEG = 7.5  # the standard deviation of a course: half of the least turn that is labelled

_LOOKS = 25  # moments at which a match is examined
_SIGNIFICANT = 3.0  # standard deviations
_MOST_THRUST_G, _MOST_DRAG_G = 1.5, 3.0  # of a model aircraft's engine, and in a fighter's hardest turn
_MOST_LOAD_G = 15.0
_BASELINE_S = 1.5  # velocities are means over this, since a simulator's frames are unevenly timed
_ENTRY_S = 3.0  # before and after a match, in which its pull begins and ends
_LEAST_HEIGHT_M = 10.0  # a satellite height drifts by this much within seconds
_LEAP_SHARE = 0.6  # of a change in height. More than this between two reports is a leap of the altimeter
_TRADED, _SMOOTHER = 0.4, 0.93  # that share of the trade between speed and climb must smooth the speed to this share
_SMOOTH_MPS2 = 0.1  # a speed that varies less is steady, as in a dive whose entry was not recorded
_CRAWL = 0.3  # of the mean speed
_MOST_SILENT = 0.25  # of a figure


class TrackEvidence:
    """The adaptive smoother's view of some tracks. Unlike the search's, it knows how sure it is."""

    def __init__(self, positions: Positions) -> None:
        self.positions, self.smoother = positions, Smoother(positions)
        entities = np.arange(positions.entity.max(initial=-1) + 2)
        self._bounds = positions.offsets[np.searchsorted(positions.entity, entities)]

    def rows(self, entity: int) -> slice:
        return slice(*self._bounds[entity : entity + 2].tolist())

    @cached_property
    def cruising_mps(self) -> Floats:
        """By entity, an aircraft's median speed by distance, which hours on the ground do not lower; else 0."""
        cruising_mps = np.zeros(len(self._bounds) - 1)
        for entity in np.unique(self.positions.entity[self.positions.kind == AIR]).tolist():
            speed_mps = self.smoother.sample(entity, self.positions.time_s[self.rows(entity)]).speed_mps
            cruising_mps[entity] = np.quantile(speed_mps, 0.5, weights=speed_mps + 1e-9, method="inverted_cdf")
        return cruising_mps

    def course_known(self, series: Series) -> Bools:
        """Return the samples at which the entity is under way on a course that is known within `SURE_DEG`."""
        entities, times_s = (
            np.repeat(series.entity, np.diff(series.offsets)),
            series.time_s(np.arange(series.offsets[-1])),
        )
        return _course_known(self.smoother.sample(entities, times_s), self.smoother.uncertainty(entities, times_s))

    def reports(self, entities: Ints, starts_s: Floats, ends_s: Floats) -> tuple[Ints, Ints]:
        """Return the first row of each span, and the row after its last."""
        found = np.empty((2, len(entities)), np.int64)
        order = np.argsort(entities, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(entities[order])) + 1) if len(order) else ():
            rows = self.rows(entities[own[0]])
            times_s = [starts_s[own] - ROUNDING_S, ends_s[own] + ROUNDING_S]
            found[:, own] = rows.start + np.searchsorted(self.positions.time_s[rows], times_s)
        return found[0], found[1]

    def borne_out(self, matches: Sequence[Match], needs: Mapping[str, Sequence["Need"]]) -> list[Match]:
        """Return the matches that meet all the needs of their manoeuvre."""
        kept: list[Match] = []
        for name in dict.fromkeys(match.maneuver for match in matches):
            named = [match for match in matches if match.maneuver == name]
            spans = Examined(self, *np.array([(each.entity, each.target, *each[1:3]) for each in named]).T)
            met = np.all([need(spans) for need in needs[name]], axis=0)
            kept += [match for match, is_met in zip(named, met, strict=True) if is_met]
        return kept


class Examined:
    """Some matches of one manoeuvre. Motion is by match and by moment."""

    def __init__(
        self, evidence: TrackEvidence, entity: Numbers, target: Numbers, start_s: Floats, end_s: Floats
    ) -> None:
        self.evidence, self.start_s, self.end_s = evidence, start_s, end_s
        self.entity, self.target = entity.astype(np.int64), target.astype(np.int64)
        self.time_s = np.linspace(start_s, end_s, _LOOKS, axis=1)

    @cached_property
    def rows(self) -> tuple[Ints, Ints]:
        return self.evidence.reports(self.entity, self.start_s, self.end_s)

    @cached_property
    def motion(self) -> Estimate:
        return self.evidence.smoother.sample(self.entity[:, None], self.time_s, _BASELINE_S)

    @cached_property
    def doubt(self) -> Uncertainty:
        return self.evidence.smoother.uncertainty(self.entity[:, None], self.time_s)

    @cached_property
    def widened(self) -> "Examined":
        """With the way in and the way out."""
        return Examined(self.evidence, self.entity, self.target, self.start_s - _ENTRY_S, self.end_s + _ENTRY_S)

    @cached_property
    def of_target(self) -> "Examined":
        return Examined(self.evidence, self.target, self.entity, self.start_s, self.end_s)

    def steps(self, column: Floats) -> tuple[Floats, Floats]:
        """Return the largest change of a column from one report to the next, and their sum, over each match."""
        bounds = np.array([self.evidence.rows(entity).indices(len(column))[:2] for entity in self.entity.tolist()])
        rows, span = spread(np.maximum(self.rows[0] - 1, bounds[:, 0]), np.minimum(self.rows[1], bounds[:, 1] - 1))
        largest, steps = np.zeros(len(self.entity)), np.abs(column[rows + 1] - column[rows])
        np.maximum.at(largest, span, steps)
        return largest, np.bincount(span, steps, len(largest)).astype(np.float64)


Need: TypeAlias = Callable[[Examined], Bools]


def reported(least: int) -> Need:
    """So many reports fall within the match."""
    return lambda spans: spans.rows[1] - spans.rows[0] >= least


def of_target(need: Need) -> Need:
    return lambda spans: need(spans.of_target)


def on_known_course(spans: Examined) -> Bools:
    """For most of the time that it is there, the entity is under way and its course is known."""
    return np.asarray(2 * _course_known(spans.motion, spans.doubt).sum(axis=1) > spans.motion.valid.sum(axis=1))


def keeps_way(spans: Examined) -> Bools:
    """The entity never slows to a crawl, as it does to berth."""
    speed_mps = np.ma.masked_invalid(spans.motion.speed_mps)
    return np.asarray((speed_mps.min(axis=1) > _CRAWL * speed_mps.mean(axis=1)).filled(False))


def heard_throughout(spans: Examined) -> Bools:
    """No silence is long enough to hide a part of the figure."""
    return spans.steps(spans.evidence.positions.time_s)[0] <= _MOST_SILENT * (spans.end_s - spans.start_s)


def flyable(spans: Examined) -> Bools:
    """No engine or wing is asked for more than it can give. A position that sticks and then catches up fails this."""
    motion, step_s = spans.widened.motion, np.diff(spans.widened.time_s)
    thrust_g = (np.diff(motion.speed_mps) / step_s + _weight_along_mps2(motion)) / GRAVITY_MPS2
    load_g = np.linalg.norm(np.diff(motion.velocity_mps), axis=0) / step_s / GRAVITY_MPS2
    too_much = (thrust_g > _MOST_THRUST_G) | (thrust_g < -_MOST_DRAG_G) | (load_g > _MOST_LOAD_G)
    return np.asarray(~too_much.any(axis=1))


def changes_height(spans: Examined) -> Bools:
    """The height changes by clearly more than its error, in the reports too, and not in one leap."""
    change_m = np.ptp(spans.motion.alt_m, axis=1)
    error_m = np.sqrt(2) * spans.doubt.height_m.mean(axis=1)
    leap_m, reported_m = spans.steps(spans.evidence.positions.alt_m)
    gradual = (leap_m <= _LEAP_SHARE * change_m) & (2 * reported_m > change_m)
    return np.asarray(gradual & (change_m > np.maximum(_SIGNIFICANT * error_m, _LEAST_HEIGHT_M)))


def slopes(least_deg: float) -> Need:
    """The path mostly climbs at this angle, or descends if it is negative. The search's smoother overshoots a leap."""
    return lambda spans: np.median(_slope(spans.motion), axis=1) / np.sin(np.radians(least_deg)) >= 1


def arcs_through(steep_deg: float) -> Need:
    """The path becomes so steep, and also covers ground. A climb seems vertical while the position is stuck."""

    def need(spans: Examined) -> Bools:
        steepness = np.abs(_slope(spans.motion))
        return np.asarray(
            (steepness.max(axis=1) > np.sin(np.radians(steep_deg)))
            & (steepness.min(axis=1) < np.cos(np.radians(steep_deg)))
        )

    return need


def shows_in_ground_speed(spans: Examined) -> Bools:
    """The ground speed bears the height out.

    Pulling into or out of a steep path trades speed over the ground for climb, so the whole speed changes more smoothly
    than either. A fault of the altimeter leaves the ground speed as it was, and only makes the whole speed rougher.
    """
    motion, step_s = spans.widened.motion, np.diff(spans.widened.time_s)

    def roughness_mps2(rates_mps2: Floats) -> Floats:
        return np.asarray(np.ma.masked_invalid(rates_mps2).std(axis=1).filled(np.nan))

    level_mps2, weight_mps2 = np.diff(motion.level_speed_mps) / step_s, _weight_along_mps2(motion)
    whole_mps2 = np.diff(motion.speed_mps) / step_s
    # The pilot may hold the speed, or hold the throttle and let gravity work, or do something between.
    with_mps2 = np.array([whole_mps2 + share * weight_mps2 for share in (0.0, 0.5, 1.0)])
    # The smoother flattens a brief dip in ground speed, so a part of the trade is enough.
    traded_mps2 = np.min([roughness_mps2(level_mps2 + _TRADED * (each - level_mps2)) for each in with_mps2], axis=0)
    return np.asarray(traded_mps2 <= np.maximum(_SMOOTHER * roughness_mps2(level_mps2), _SMOOTH_MPS2))


def alters_course(least_deg: float, baseline_s: float) -> Need:
    """The mean courses over `baseline_s` before and after differ so much. A yaw in the waves does not last.

    A turn of three times that angle is no yaw, whatever follows it.
    """

    def need(spans: Examined) -> Bools:
        times_s = np.array([spans.start_s - baseline_s / 2, spans.end_s + baseline_s / 2])
        before_deg, after_deg = spans.evidence.smoother.sample(spans.entity, times_s, baseline_s).course_deg
        turned_deg = wrap_180(np.diff(spans.motion.course_deg)).sum(axis=1)
        return np.asarray(
            ~(np.abs(wrap_180(after_deg - before_deg)) < least_deg) | (np.abs(turned_deg) > 3 * least_deg)
        )

    return need


def _course_known(motion: Estimate, doubt: Uncertainty) -> Bools:
    return np.asarray(
        (motion.speed_mps > UNDER_WAY_MPS) & (doubt.velocity_mps < np.radians(SURE_DEG) * motion.speed_mps)
    )


def _slope(motion: Estimate) -> Floats:
    """Return the sine of the angle of climb."""
    return np.asarray(motion.climb_mps / np.maximum(motion.speed_mps, UNDER_WAY_MPS))


def _weight_along_mps2(motion: Estimate) -> Floats:
    """Return how much gravity slows the entity between each two moments."""
    slope = _slope(motion)
    return np.asarray(GRAVITY_MPS2 * (slope[:, 1:] + slope[:, :-1]) / 2)
