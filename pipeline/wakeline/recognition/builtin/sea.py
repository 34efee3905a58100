"""What ships do. The angles of overtaking and crossing are those of the collision regulations."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.units import NAUTICAL_MILE_M
from wakeline.motion.leading import following
from wakeline.motion.positions import ROUNDING_S, spread
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.builtin.paths import PathLeg, path
from wakeline.recognition.evidence import (
    Need,
    TrackEvidence,
    alters_course,
    keeps_way,
    of_target,
    on_known_course,
    reported,
)
from wakeline.recognition.following import closeness, signs_in, with_free_leaders
from wakeline.recognition.matches import BOUNDARY, Match, compete
from wakeline.recognition.search import search
from wakeline.recognition.series import Series, Spans, batches, by_report_step, own_series
from wakeline.recognition.steady import Band, Steady, held, total, turned_deg
from wakeline.recognition.template import Template
from wakeline.recognition.ticks import Ticks, on_ticks

REACH_M = 1.3 * NAUTICAL_MILE_M
_ZIG_ZAG_STEPS_S = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0)
_CLEAR = 5.0  # with less way in a step than so many times the noise, noise alone makes zig-zags
_PAIR_STEP_S = 15.0
_TURN_REPORTS = 3  # the fewest that can show a change of course
_LOITERING_MPS = (0.5, 4.0)


def _drift(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return how far a ship moved about its target, in percent of the distance that it sailed."""
    readings = series.readings
    place_m = [readings.range_m[at] * np.exp(1j * np.radians(readings.aspect_deg[at])) for at in (firsts, lasts)]
    return np.asarray(
        100 * np.abs(place_m[1] - place_m[0]) / (total(readings.speed_mps, firsts, lasts) * series.step_s)
    )


def _wander_m(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return the root mean square distance from the mean station."""
    place_m = series.readings.range_m * np.exp(1j * np.radians(series.readings.aspect_deg.astype(np.float64)))
    ahead_m, abeam_m, square_m2 = (
        total(each, firsts, lasts) / (lasts + 1 - firsts) for each in (place_m.real, place_m.imag, np.abs(place_m) ** 2)
    )
    return np.asarray(np.sqrt(np.maximum(square_m2 - ahead_m**2 - abeam_m**2, 0.0)))


def _passed_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return how far the target's true bearing swung."""
    true_deg = series.readings.bearing_deg + series.readings.course_deg
    return np.abs(total(wrap_180(np.diff(true_deg, prepend=0)), firsts + 1, lasts))


def _first_aspect_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    return np.asarray(series.readings.aspect_deg[firsts])


def _last_aspect_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    return np.asarray(series.readings.aspect_deg[lasts])


def _spread_of(values: Floats, firsts: Ints, lasts: Ints) -> Floats:
    """Return the difference between each spell's greatest value and its least."""
    samples, _ = spread(firsts, lasts + 1)
    begins = np.cumsum(lasts + 1 - firsts) - (lasts + 1 - firsts)
    return np.asarray(np.maximum.reduceat(values[samples], begins) - np.minimum.reduceat(values[samples], begins))


def _altered_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return how much the ship's own course varied, or the angle between the two courses if that varied more."""
    course_deg = np.unwrap(series.readings.course_deg.astype(np.float64), period=360)
    return np.maximum(_spread_of(course_deg, firsts, lasts), _spread_of(series.readings.crossing_deg, firsts, lasts))


def _short_of_crossing_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return by how much either ship never came dead ahead or astern of the other. It is 0 if their tracks cross."""
    samples, spell = spread(firsts, lasts + 1)
    short_deg = np.full((2, len(firsts)), 90.0)
    for least_deg, angle_deg in zip(short_deg, (series.readings.off_deg, series.readings.aspect_deg), strict=True):
        np.minimum.at(least_deg, spell, 90.0 - np.abs(90.0 - angle_deg[samples]))
    # In a close pass the bearing swings far between two samples.
    swing_deg = np.zeros(len(firsts))
    np.maximum.at(
        swing_deg,
        spell,
        np.abs(wrap_180(np.diff(series.readings.bearing_deg, prepend=0.0)))[samples] * (samples > firsts[spell]),
    )
    return np.asarray(short_deg.max(axis=0) - swing_deg / 2)


def _closest_share(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return the least range as a share of that at the nearer end. Ships that pass close, and then part again."""
    samples, spell = spread(firsts, lasts + 1)
    range_m, least_m = series.readings.range_m, np.full(len(firsts), np.inf)
    np.minimum.at(least_m, spell, range_m[samples])
    return np.asarray(least_m / np.minimum(range_m[firsts], range_m[lasts]))


def _sailed_ranges(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return the distance sailed, in units of the mean range. Two ships far apart share a course by chance."""
    mean_m = total(series.readings.range_m, firsts, lasts) / (lasts + 1 - firsts)
    return np.asarray(total(series.readings.speed_mps, firsts, lasts) * series.step_s / mean_m)


def _wound_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return the turning to both hands together."""
    return np.asarray(total(np.abs(series.readings.turn_dps), firsts, lasts) * series.step_s)


def _stopped_or_fast(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return the share of a spell spent stopped or at speed. A ferry on a short crossing does both."""
    speed_mps = series.readings.speed_mps
    return np.asarray(
        total((speed_mps < UNDER_WAY_MPS) | (speed_mps > _LOITERING_MPS[1]), firsts, lasts) / (lasts + 1 - firsts)
    )


_STEERED = Band("speed_mps", 1.2, np.inf, 0.45, "made only {:.1f} m/s")  # slower, she mostly drifts
_CLOSE = Band("range_m", 0, NAUTICAL_MILE_M, REACH_M - NAUTICAL_MILE_M, "kept {:.0f} m off")
_STEADY = Band(_altered_deg, 0, 45, 45, "the courses varied by {:.0f}°")
_TURNED = Band(turned_deg, 45, np.inf, 20, "turned only {:.0f}°")
TURNS = [
    Steady("turn", 4.0, (Band("turn_dps", low, high, 0.08, "turned at only {:.2f}°/s"), _TURNED, _STEERED), "turn")
    for low, high in [(0.15, np.inf), (-np.inf, -0.15)]
]
LOITERING = Steady(
    "loitering",
    600.0,
    (
        Band("straightness", 0, 0.2, 0.2, "made good {:.0%} of its way"),
        Band("speed_mps", *_LOITERING_MPS, 0.25, "made {:.1f} m/s"),
        Band(_wound_deg, 600, np.inf, 150, "turned through only {:.0f}°"),
        Band(_stopped_or_fast, 0, 0.05, 0.1, "was stopped or at speed for {:.0%} of the time"),
    ),
    "loitering",
)
ZIG_ZAGS = [
    Template(
        "zig_zag",
        path(
            PathLeg(2), *(leg for swing in range(swings) for leg in (PathLeg(4, (-1) ** swing * swing_deg), PathLeg(4)))
        )[:, :-2].copy(),
        {"course": 0.21 * swing_deg, "turn": 0.17 * swing_deg},
        family="zig_zag",
    )
    # Any winding channel has a few slight bends, so slight swings must be many.
    for swing_deg, swings in [(38.0, 6), (55.0, 4), (80.0, 4), (125.0, 4)]
]
STATION_KEEPING = Steady(
    "station_keeping",
    240.0,
    (
        Band("slip", 0, 0.15, 0.3, "differed from the target's velocity by {:.0%}"),
        Band(_drift, 0, 4, 6, "drifted by {:.0f} % of its way"),
        Band(_wander_m, 0, 120, 100, "wandered {:.0f} m about her station"),
        Band(_sailed_ranges, 5, np.inf, 3, "kept it for only {:.1f} times the range"),
        _CLOSE,
        _STEERED,
    ),
    "station_keeping",
)
ENCOUNTERS = [
    Steady(
        "overtaking",
        30.0,
        (
            Band("crossing_deg", 0, 20, 25, "steered {:.0f}° off the target's course"),
            Band("pace", 1.15, 10, 0.12, "made only {:.2f} times the target's speed"),
            Band(_first_aspect_deg, 130, 180, 17.5, "came from {:.0f}° off the target's bow, not from astern"),
            Band(_last_aspect_deg, 0, 70, 20, "ended {:.0f}° off the target's bow, not ahead"),
            Band(_passed_deg, 90, np.inf, 30, "the target's bearing swung only {:.0f}°"),
            _CLOSE,
            _STEERED,
        ),
        "encounter",
    ),
    Steady(
        "crossing",
        30.0,
        (
            Band("crossing_deg", 45, 135, 15, "met at {:.0f}°, the examples at 45° to 135°"),
            Band("pace", 0.15, 7, 0.05, "made {:.2f} times the target's speed"),
            Band(_passed_deg, 75, np.inf, 35, "the target's bearing swung only {:.0f}°"),
            Band(_short_of_crossing_deg, -np.inf, 0, 5, "the tracks came {:.0f}° short of crossing"),
            Band(_closest_share, 0, 0.7, 0.2, "never came much nearer than at one end: {:.0%} of that range"),
            _STEADY,
            _CLOSE,
            _STEERED,
        ),
        "encounter",
    ),
]
ALONE: list[Steady | Template] = [*TURNS, LOITERING, *ZIG_ZAGS]
RELATIVE: list[Steady | Template] = [STATION_KEEPING, *ENCOUNTERS]
_PAIRED = (reported(3), on_known_course, of_target(reported(3)), of_target(on_known_course))
_NEEDS: dict[str, Sequence[Need]] = {
    **{each.name: _PAIRED for each in RELATIVE},
    "turn": (alters_course(15.0, 60.0),),
    "loitering": (reported(8), on_known_course),
    "zig_zag": (reported(12), on_known_course, keeps_way),
    "crossing": (*_PAIRED, keeps_way, of_target(keeps_way)),
}


def alone(evidence: TrackEvidence, chosen: Bools) -> list[Match]:
    """Label what the chosen stretches do by themselves."""
    positions, matches, zig_zags = evidence.positions, [], []
    for step_s, some in by_report_step(positions, chosen, 2.0, 32.0):
        for series in own_series(positions, some, step_s, 2.0 * step_s, quiet_dps=0.03):
            known = evidence.course_known(series)  # as a ship berths between two reports, her course is anybody's guess
            matches += held(series, LOITERING) + [match for turn in TURNS for match in held(series, turn, known)]
    for step_s in _ZIG_ZAG_STEPS_S:
        some = chosen & (positions.habits.step_s <= 2.2 * step_s) & (positions.last_s - positions.first_s > 16 * step_s)
        some &= positions.habits.speed_mps > np.maximum(_STEERED.low, _CLEAR * positions.habits.noise_m / step_s)
        for series in own_series(positions, some, step_s, 1.5 * step_s, quiet_dps=1.0 / step_s):
            moving = replace(series, values=series.values * (series.readings.speed_mps > _STEERED.low))
            zig_zags += [match for zig_zag in ZIG_ZAGS for match in search(moving, zig_zag, BOUNDARY)]
    matches = compete(evidence.borne_out(matches, _NEEDS))
    return _to_reports(evidence, matches) + _joined(evidence.borne_out(zig_zags, _NEEDS))


def _to_reports(evidence: TrackEvidence, matches: list[Match]) -> list[Match]:
    """Widen a turn among sparse reports to those before and after it: it may have been made at any time between."""
    entity, start_s, end_s = np.reshape([(each.entity, *each[1:3]) for each in matches], (-1, 3)).T
    time_s, widened = evidence.positions.time_s, []
    for match, first, stop in zip(matches, *evidence.reports(entity.astype(np.int64), start_s, end_s), strict=True):
        if stop - first < _TURN_REPORTS:  # its ends lie within one stretch, so these rows do
            first, stop = (
                first - (time_s[first] > match.start_s + ROUNDING_S),
                stop + (time_s[stop - 1] < match.end_s - ROUNDING_S),
            )
            match = match._replace(start_s=float(time_s[first]), end_s=float(time_s[stop - 1]))
        if stop - first >= _TURN_REPORTS:
            widened.append(match)
    return widened


def _joined(matches: list[Match]) -> list[Match]:
    """Return overlapping matches as one, with the quality of the best."""
    joined: list[Match] = []
    for match in sorted(matches, key=lambda match: (match.entity, match.start_s)):
        if joined and joined[-1].entity == match.entity and match.start_s <= joined[-1].end_s:
            last = joined.pop()
            best = max(last, match, key=lambda match: match.quality)
            match = best._replace(start_s=last.start_s, end_s=max(last.end_s, match.end_s))
        joined.append(match)
    return joined


def relative(
    evidence: TrackEvidence, chosen: Bools, pairs: Callable[[Ticks], Spans], length_m: Floats | None = None
) -> list[Match]:
    """Label what is done about a target. Given the lengths, only one of two ships keeps station on the other."""
    encounters, stations = [], []
    tracks = on_ticks(evidence.positions, chosen, _PAIR_STEP_S, 2.0 * _PAIR_STEP_S, quiet_dps=0.1)
    for series in batches(tracks, pairs(tracks)):
        encounters += [match for state in ENCOUNTERS for match in held(series, state)]
        for match in held(series, STATION_KEEPING):
            spell = (match.entity, match.target), match.start_s, match.end_s
            if length_m is None or following(signs_in(tracks, *spell, length_m), airborne=False) > 0:
                stations.append(match)
    stations = evidence.borne_out(stations, _NEEDS)
    free = with_free_leaders([match for match in stations if match.quality >= BOUNDARY])
    return evidence.borne_out(encounters, _NEEDS) + compete(
        stations, lambda match: (match in free) + closeness(match) + 100.0 * (match.quality >= BOUNDARY)
    )
