"""What ships do. The angles of overtaking and crossing are those of the collision regulations."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.units import NAUTICAL_MILE_M
from wakeline.motion.leading import following
from wakeline.motion.positions import Positions
from wakeline.recognition.builtin.paths import PathLeg, path
from wakeline.recognition.following import signs_in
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


def _drift(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return how far a ship moved about its target, in percent of the distance that it sailed."""
    readings = series.readings
    place_m = [readings.range_m[at] * np.exp(1j * np.radians(readings.aspect_deg[at])) for at in (firsts, lasts)]
    return np.asarray(
        100 * np.abs(place_m[1] - place_m[0]) / (total(readings.speed_mps, firsts, lasts) * series.step_s)
    )


def _passed_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return how far the target's true bearing swung."""
    true_deg = series.readings.bearing_deg + series.readings.course_deg
    return np.abs(total(wrap_180(np.diff(true_deg, prepend=0)), firsts + 1, lasts))


def _first_aspect_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    return np.asarray(series.readings.aspect_deg[firsts])


def _last_aspect_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    return np.asarray(series.readings.aspect_deg[lasts])


_STEERED = Band("speed_mps", 1.2, np.inf, 0.45, "made only {:.1f} m/s")  # slower, she mostly drifts
_CLOSE = Band("range_m", 0, NAUTICAL_MILE_M, REACH_M - NAUTICAL_MILE_M, "kept {:.0f} m off")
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
        Band("speed_mps", 0.5, 4.0, 0.25, "made {:.1f} m/s"),
    ),
    "loitering",
)
ZIG_ZAGS = [
    Template(
        "zig_zag",
        path(PathLeg(2), *(leg for hand in (1, -1, 1) for leg in (PathLeg(4, hand * swing_deg), PathLeg(4))))[
            :, :-2
        ].copy(),
        {"course": 0.26 * swing_deg, "turn": 0.17 * swing_deg},
        family="zig_zag",
    )
    for swing_deg in (20.0, 32.0, 50.0, 80.0, 125.0)
]
STATION_KEEPING = Steady(
    "station_keeping",
    240.0,
    (
        Band("slip", 0, 0.15, 0.3, "differed from the target's velocity by {:.0%}"),
        Band(_drift, 0, 4, 6, "drifted by {:.0f} % of its way"),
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
            _CLOSE,
            _STEERED,
        ),
        "encounter",
    ),
    Steady(
        "crossing",
        30.0,
        (
            Band("crossing_deg", 45, 135, 22.5, "met at {:.0f}°, the examples at 45° to 135°"),
            Band("pace", 0.15, 7, 0.05, "made {:.2f} times the target's speed"),
            Band(_passed_deg, 75, np.inf, 35, "the target's bearing swung only {:.0f}°"),
            _CLOSE,
            _STEERED,
        ),
        "encounter",
    ),
]
ALONE: list[Steady | Template] = [*TURNS, LOITERING, *ZIG_ZAGS]
RELATIVE: list[Steady | Template] = [STATION_KEEPING, *ENCOUNTERS]


def alone(positions: Positions, chosen: Bools) -> list[Match]:
    """Label what the chosen stretches do by themselves."""
    matches, zig_zags = [], []
    for step_s, some in by_report_step(positions, chosen, 2.0, 32.0):
        for series in own_series(positions, some, step_s, 2.0 * step_s, quiet_dps=0.03):
            matches += [match for state in (*TURNS, LOITERING) for match in held(series, state)]
    for step_s in _ZIG_ZAG_STEPS_S:
        some = chosen & (positions.habits.step_s <= 2.2 * step_s) & (positions.last_s - positions.first_s > 16 * step_s)
        some &= positions.habits.speed_mps > np.maximum(_STEERED.low, _CLEAR * positions.habits.noise_m / step_s)
        for series in own_series(positions, some, step_s, 1.5 * step_s, quiet_dps=1.0 / step_s):
            moving = replace(series, values=series.values * (series.readings.speed_mps > _STEERED.low))
            zig_zags += [match for zig_zag in ZIG_ZAGS for match in search(moving, zig_zag, BOUNDARY)]
    return compete(matches) + _joined(zig_zags)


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
    positions: Positions, chosen: Bools, pairs: Callable[[Ticks], Spans], length_m: Floats | None = None
) -> list[Match]:
    """Label what is done about a target. Given the lengths, only one of two ships keeps station on the other."""
    encounters, stations = [], []
    tracks = on_ticks(positions, chosen, _PAIR_STEP_S, 2.0 * _PAIR_STEP_S, quiet_dps=0.1)
    for series in batches(tracks, pairs(tracks)):
        encounters += [match for state in ENCOUNTERS for match in held(series, state)]
        for match in held(series, STATION_KEEPING):
            spell = (match.entity, match.target), match.start_s, match.end_s
            if length_m is None or following(signs_in(tracks, *spell, length_m), airborne=False) > 0:
                stations.append(match)
    return encounters + compete(stations, lambda match: match.quality - 10.0 * np.log(match.range_m))
