"""What aircraft do, from general to specific."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.recognition.builtin.paths import PathLeg, path
from wakeline.recognition.evidence import (
    Examined,
    Need,
    TrackEvidence,
    arcs_through,
    changes_height,
    flyable,
    heard_throughout,
    keeps_way,
    of_target,
    on_known_course,
    reported,
    shows_in_ground_speed,
    slopes,
)
from wakeline.recognition.matches import BOUNDARY, Match, compete
from wakeline.recognition.search import search
from wakeline.recognition.series import Series, Spans, batches, by_report_step, own_series
from wakeline.recognition.steady import Band, Steady, held, turned_deg
from wakeline.recognition.template import Template
from wakeline.recognition.ticks import Ticks, on_ticks

NEAR_MISS = 40.0
_IN_THE_VERTICAL = {"course": 27.0, "climb": 27.0}
_STEEP_DEG = 55.0
_FIGURE_STEPS_S = (0.5, 1.0, 2.0)
_TACTIC_STEPS_S = (1.5, 3.0)
_RETURN_S = 8.0
_WHOLE_BONUS = 12.0
_FLYING, _ALWAYS_FLYING_MPS = 0.4, 30.0  # of cruising speed, and at most: slower, an aircraft is on the ground
_DIVING = 1.5  # times that speed, which a dive reaches
_BEND_DEG, _MOST_HALVINGS = 15.0, 6  # the least angle of a turn; a straight leg that bends by more is halved
_ADJOINS_S = 2.0

FIGURES = [
    Template(
        name,
        path(PathLeg(2), PathLeg(points, pull_deg=pull_deg), PathLeg(2)),
        _IN_THE_VERTICAL,
        mirror=False,
        family="flight",
    )
    for name, points, pull_deg in [("loop", 26, 360.0), ("immelmann", 14, 180.0), ("split_s", 14, -180.0)]
]
TACTICS = [
    Template(
        name,
        path(PathLeg(3), PathLeg(points, off_deg), PathLeg(21 - points), threat=True),
        {"bearing": tolerance_deg, "turn": 0.6 * off_deg / points},
        family="tactic",
        opening=(0.0, 0.0, np.log(25_000.0)),
        open_ended=True,
    )
    for name, points, off_deg, tolerance_deg in [
        ("crank", 5, 50.0, 16.0),
        ("beam", 7, 90.0, 20.0),
        ("drag", 11, 170.0, 35.0),
    ]
]


def _swept_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    """Return how far the target moved across the nose in the middle half of a spell. A turn sweeps past many."""
    quarter, bearing_deg = (lasts - firsts) // 4, series.readings.bearing_deg
    return np.asarray(np.abs(bearing_deg[lasts - quarter] - bearing_deg[firsts + quarter]))


PURSUIT = Steady(
    "pursuit",
    10.0,
    (
        Band("off_deg", 0, 5, 20, "held {:.0f}° off, the examples hold under 5°"),
        Band(_swept_deg, 0, 10, 10, "let the target sweep {:.0f}° across the nose"),
    ),
    "pursuit",
)


def _to_either_hand(name: str, least_s: float, bank: Band | None, rate_dps: float, turned: Band) -> list[Steady]:
    """Return the right-hand state and its mirror. At no load a bank means nothing, so the course must change too."""
    rate = Band("turn_dps", 2 * rate_dps, np.inf, rate_dps, "turned at only {:.1f}°/s")
    right = (rate,) if bank is None else (bank, rate)
    return [
        Steady(name.format(hand), least_s, (*bands, turned), "flight")
        for hand, bands in [("right", right), ("left", tuple(band.mirrored() for band in right))]
    ]


def _straight(name: str, low_deg: float, high_deg: float, slack_deg: float, least_s: float = 5.0) -> Steady:
    climb = Band(
        "climb_deg", low_deg, high_deg, slack_deg, f"sloped at {{:.0f}}°, the examples at {low_deg}° to {high_deg}°"
    )
    steady = Band("turn_dps", -1, 1, 4, "wandered from its course"), Band(turned_deg, 0, 20, 20, "turned {:.0f}°")
    return Steady(name, least_s, (climb, *steady), "flight")


_TURNED = Band(turned_deg, 35, np.inf, 20, "turned only {:.0f}°")
# The first of these that holds takes the time. An extreme turn is at 85° of bank, and a hard level turn at 78°.
STATES = [
    *_to_either_hand(
        "extreme_turn_{}", 3.0, Band("bank_deg", 84, 135, 2.5, "banked {:.0f}°, the examples 85°"), 2.0, _TURNED
    ),
    *_to_either_hand("turn_{}", 3.0, Band("bank_deg", 22, 125, 12, "banked only {:.0f}°"), 0.2, _TURNED),
    _straight("going_down", -90, -30, 7.5, least_s=2.0),
    *_to_either_hand("turn_{}", 10.0, None, 0.15, Band(turned_deg, 45, np.inf, 20, "turned only {:.0f}°, and gently")),
    _straight("straight_up", 10, 90, 5),
    _straight("straight_down", -20, -10, 5),
    _straight("straight", -2, 2, 3),
]
_TURNS = ("turn_left", "turn_right")
_ENTERED_THROUGH = {
    "extreme_turn_left": ("turn_left", 6.0),
    "extreme_turn_right": ("turn_right", 6.0),
    "going_down": ("straight_down", 12.0),
}
_CIRCLED = Band(turned_deg, 360, np.inf, 40, "turned only {:.0f}° of a circle")
_LEVEL = Band("climb_deg", -10, 10, 15, "sloped at {:.0f}°")
ORBITS = [
    replace(state, bands=(*state.bands, _LEVEL), family="tactic")
    for state in _to_either_hand("orbit", 12.0, Band("bank_deg", 12, 90, 7, "banked only {:.0f}°"), 0.2, _CIRCLED)
]
_HARD_TURNS = [
    replace(state, bands=(*state.bands, Band("speed_mps", 80, np.inf, 1, "")))
    for state in _to_either_hand(
        "hard_turn", 3.0, Band("bank_deg", 50, 135, 5, ""), 0.5, Band(turned_deg, 30, np.inf, 5, "")
    )
]
ALONE: list[Steady | Template] = [*FIGURES, *STATES, *ORBITS]
RELATIVE: list[Steady | Template] = [PURSUIT, *TACTICS]


def _in_flight(spans: Examined) -> Bools:
    speed_mps = np.ma.masked_invalid(spans.motion.speed_mps).mean(axis=1).filled(0.0)
    return np.asarray(speed_mps > _flying_mps(spans.evidence)[spans.entity])


def _gathers_speed(spans: Examined) -> Bools:
    """A dive that stays slow is a fault of the altimeter on the ground."""
    return np.asarray(spans.motion.speed_mps.max(axis=1) > _DIVING * _flying_mps(spans.evidence)[spans.entity])


_STATE = (reported(3), on_known_course)
_SLOPE = (*_STATE, flyable, changes_height)
_FIGURE = (
    reported(7),
    arcs_through(_STEEP_DEG),
    heard_throughout,
    _in_flight,
    on_known_course,
    flyable,
    changes_height,
    shows_in_ground_speed,
)
_NEEDS: dict[str, Sequence[Need]] = {
    **{each.name: (*_STATE, flyable, keeps_way) for each in STATES},
    **{each.name: _FIGURE for each in FIGURES},
    **{each.name: (*_STATE, _in_flight, of_target(reported(2)), of_target(_in_flight)) for each in RELATIVE},
    "going_down": (*_SLOPE, slopes(-15.0), _gathers_speed, shows_in_ground_speed),
    "straight_up": (*_SLOPE, slopes(3.0)),
    "straight_down": (*_SLOPE, slopes(-3.0)),
    "straight": _STATE,
    "orbit": (reported(5), on_known_course),
}


def _flying_mps(evidence: TrackEvidence) -> Floats:
    return np.minimum(_FLYING * evidence.cruising_mps, _ALWAYS_FLYING_MPS)


def alone(evidence: TrackEvidence, chosen: Bools, taken: Sequence[Match] = ()) -> list[Match]:
    """Label what the chosen stretches do by themselves. The time of `taken`, such as a roll, is left out."""
    positions, matches = evidence.positions, []
    for step_s, some in by_report_step(positions, chosen, 1.0, 8.0):
        for series in own_series(positions, some, step_s, 1.5 * step_s, quiet_dps=0.5):
            flying = series.readings.speed_mps > np.repeat(
                _flying_mps(evidence)[series.entity], np.diff(series.offsets)
            )
            free, figures = flying.copy(), _figures(evidence, some, series)
            for match in (*figures, *taken):
                if match.quality >= BOUNDARY:
                    free[series.during(match.entity, match.start_s, match.end_s)] = False
            states = []
            for state in STATES:
                if state.name == "straight":
                    _cut_at_bends(series, state, free)
                before = free.copy()
                states += held(series, state, free)
                if state.name == "straight":  # noise alone can keep up an orbit's slight bank through a straight leg
                    flying &= free | ~before
            states += [match for orbit in ORBITS for match in held(series, orbit, flying)]
            matches += figures + evidence.borne_out(states, _NEEDS)
    return _with_entries(compete(matches))


def _cut_at_bends(series: Series, straight: Steady, free: Bools) -> None:
    """Take from `free` the middle of each bend that is too slight for a turn, so that the legs beside it are apart."""
    for _ in range(_MOST_HALVINGS):
        cuts = []
        for match in held(series, replace(straight, bands=straight.bands[:2]), free.copy()):
            during = series.during(match.entity, match.start_s, match.end_s)
            course_deg = np.cumsum(series.readings.turn_dps[during]) * series.step_s
            if len(course_deg) and np.ptp(course_deg) > _BEND_DEG:
                first, last = sorted((course_deg.argmin(), course_deg.argmax()))
                off_deg = np.abs(course_deg[first : last + 1] - (course_deg[first] + course_deg[last]) / 2)
                cuts.append(during.start + first + off_deg.argmin())
        if not cuts:
            return
        free[cuts] = False


def hard_turners(evidence: TrackEvidence, chosen: Bools) -> set[int]:
    """Return the entities that are seen to turn as only a fighter does, and no airliner, tanker or glider."""
    found = [
        match
        for step_s, some in by_report_step(evidence.positions, chosen, 1.0, 8.0)
        for series in own_series(evidence.positions, some, step_s, 1.5 * step_s, quiet_dps=0.5)
        for state in _HARD_TURNS
        for match in held(series, state)
        if match.quality >= BOUNDARY
    ]
    return {match.entity for match in evidence.borne_out(found, {"hard_turn": (reported(5), flyable)})}


def _with_entries(matches: list[Match]) -> list[Match]:
    """Give a specific manoeuvre the few seconds of its general one through which it is entered and left.

    The gentle part of a turn and its steeper part also become one.
    """
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: (match.entity, match.family, match.start_s)):
        last = kept[-1] if kept else None
        if last and last.entity == match.entity and 0 <= match.start_s - last.end_s <= _ADJOINS_S:
            if last.maneuver == match.maneuver in _TURNS and min(last.quality, match.quality) >= BOUNDARY:
                match = max(last, match, key=lambda each: each.quality)._replace(
                    start_s=kept.pop().start_s, end_s=match.end_s
                )
            for specific, general in ((last, match), (match, last)):
                name, most_s = _ENTERED_THROUGH.get(specific.maneuver, ("", 0.0))
                if general.maneuver == name and general.end_s - general.start_s <= most_s:
                    match = specific._replace(start_s=kept.pop().start_s, end_s=match.end_s)
        kept.append(match)
    return kept


def _figures(evidence: TrackEvidence, chosen: Bools, series: Series) -> list[Match]:
    """Look for figures in the vertical, among those who ever climb or dive steeply."""
    positions = evidence.positions
    steep = np.flatnonzero(np.abs(series.readings.climb_deg) > _STEEP_DEG)
    if not len(steep):
        return []
    chosen, found = chosen & np.isin(positions.entity, series.entity[series.run_of(steep)]), []
    for step_s in _FIGURE_STEPS_S:
        for finer in own_series(positions, chosen, step_s, 1.5 * step_s, quiet_dps=4.0 / step_s):
            found += [match for figure in FIGURES for match in search(finer, figure, NEAR_MISS)]

    def merit(match: Match) -> float:
        """A loop holds an Immelmann and a split-S, and wins unless it pauses at the top."""
        if match.maneuver != "loop" or match.quality < BOUNDARY:
            return match.quality
        climb_deg = series.readings.climb_deg[series.during(match.entity, match.start_s, match.end_s)]
        return match.quality + _WHOLE_BONUS * (-1 if _pauses_on_top(climb_deg) else 1)

    return compete(evidence.borne_out(found, _NEEDS), merit)


def _pauses_on_top(climb_deg: Floats) -> bool:
    """Return whether the top takes long beside its shoulders. At an even pull it takes a quarter as long."""
    if not len(climb_deg) or climb_deg.argmax() >= climb_deg.argmin():
        return False
    over_deg = np.abs(
        np.interp(np.linspace(climb_deg.argmax(), climb_deg.argmin(), 200), np.arange(len(climb_deg)), climb_deg)
    )
    return bool((over_deg < 8).sum() > 0.42 * ((over_deg >= 8) & (over_deg < 40)).sum())


def relative(evidence: TrackEvidence, chosen: Bools, pairs: Callable[[Ticks], Spans]) -> list[Match]:
    """Label what is done about a target. `pairs` says against whom, among the chosen stretches."""
    tactics, pursuits = [], []
    for step_s in _TACTIC_STEPS_S:
        tracks = on_ticks(evidence.positions, chosen, step_s, 1.5 * step_s, quiet_dps=2.0 / step_s)
        for series in batches(tracks, pairs(tracks)):
            tactics += [match for tactic in TACTICS for match in search(series, tactic, NEAR_MISS)]
            pursuits += held(series, PURSUIT) if step_s == _TACTIC_STEPS_S[0] else []
    tactics, pursuits = evidence.borne_out(tactics, _NEEDS), evidence.borne_out(pursuits, _NEEDS)
    pursuits = compete(pursuits, lambda match: match.quality - 20.0 * np.log(match.range_m))
    return _without_returns(compete(tactics)) + pursuits


def _without_returns(tactics: list[Match]) -> list[Match]:
    """Leave out the turn back from a tactic, which looks like another one against whoever lay ahead meanwhile."""
    kept: list[Match] = []
    for match in sorted(tactics, key=lambda match: (match.entity, match.start_s)):
        last = kept[-1] if kept and kept[-1].entity == match.entity else None
        if last is None or last.target == match.target or match.start_s > last.end_s + _RETURN_S:
            kept.append(match)
    return kept
