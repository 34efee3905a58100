"""The example's time divided into legs, each with an entry's step and with that step's settings as measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from wakeline.geometry.angles import wrap_180
from wakeline.geometry.kinds import AIR, SEA
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.learning.knowledge.corners import corners_s
from wakeline.learning.knowledge.course import Course
from wakeline.learning.knowledge.example import USER, Query
from wakeline.learning.knowledge.seeds import Data
from wakeline.learning.knowledge.story import EXTREME, FIGURES, STRAIGHT, TACTICS
from wakeline.recognition.matches import Match
from wakeline.runtime.actions.maneuver import OFF_DEG, TARGET

_PLAIN = {AIR: "fly", SEA: "steer"}
_SHORTEST_S = {AIR: 3.0, SEA: 8.0}
_HELD_DEG = 12.0
_TOLERANCE_DEG = (3.0, 15.0)  # of a course from its legs, when literal and when general


@dataclass(frozen=True)
class Leg:
    start_s: float
    end_s: float
    label: str  # empty between manoeuvres
    step: Data  # its name and settings, as the entry has them
    measured: Data  # the same keys, as the example shows them


def legs_of(example: Query, told: Sequence[Match], steps: Sequence[tuple[Data, float]], generality: float) -> list[Leg]:
    """Return legs from the example's start to its end. `steps` has each label's step, and its entry's seconds."""
    shown, course = example.shown, example.course
    legs: list[Leg] = []
    for place, (match, (step, entry_s)) in enumerate(zip(told, steps, strict=True)):
        last_s = legs[-1].end_s if legs else shown.start_s
        start_s, end_s = match.start_s, match.end_s
        if match.source == USER:
            end_s = start_s + max(entry_s, end_s - start_s if match.maneuver in TACTICS else 0.0)
        elif match.maneuver in TACTICS:
            next_s = told[place + 1].start_s if told[place + 1 :] else shown.end_s
            start_s, end_s = _tactic_span_s(course, match, next_s)
        _fill(legs, last_s, start_s, example, runs_on=match.maneuver in TACTICS)
        last_s = legs[-1].end_s if legs else shown.start_s
        plain = {"name": _PLAIN[shown.kind]} if match.maneuver == STRAIGHT else step
        legs.append(Leg(last_s, max(end_s, last_s + _SHORTEST_S[shown.kind]), match.maneuver, plain, {}))
    _fill(legs, legs[-1].end_s, shown.end_s, example, runs_on=False)
    tolerance_deg = float(np.interp(generality, (0.0, 1.0), _TOLERANCE_DEG))
    return [part for leg in legs for part in _measured_parts(leg, example, tolerance_deg)]


def _fill(legs: list[Leg], start_s: float, end_s: float, example: Query, runs_on: bool) -> None:
    """Add a plain leg, unless the time is short or a pursuit `runs_on` to the tactic that ends it."""
    kind, pursuing = example.shown.kind, runs_on and legs and legs[-1].label == "pursuit"
    if end_s - start_s >= _SHORTEST_S[kind] * (4 if pursuing else 1 if legs else 0.3):
        legs.append(Leg(start_s, end_s, "", {"name": _PLAIN[kind]}, {}))
    elif legs and end_s > start_s:
        legs[-1] = replace(legs[-1], end_s=end_s)


def _tactic_span_s(course: Course, match: Match, next_s: float) -> tuple[float, float]:
    """Return when the turn began and when the angle was given up. A label begins sooner, and has a set length."""
    during = course.during(match.start_s, match.end_s)
    turned_deg = np.abs(course.course_deg[during] - course.course_deg[during][0])
    early, late = (course.time_s[during][np.argmax(turned_deg >= share * turned_deg.max())] for share in (0.2, 0.6))
    after = course.during(match.end_s, next_s)
    off_deg = wrap_180(course.off_deg[after] - course.held_deg(course.off_deg, match.start_s, match.end_s))
    left = ~(np.abs(off_deg) < _HELD_DEG)
    end_s = max(course.time_s[after][left.argmax()] - 3.0, match.end_s) if left.any() else next_s
    return max(float(early - (late - early) / 2 - 0.5), match.start_s), float(end_s)


def _measured_parts(leg: Leg, example: Query, tolerance_deg: float) -> list[Leg]:
    """Return a leg in parts, each of which keeps about one speed, climb and, unless it steers by a target, turn."""
    course, kind, name = example.course, example.shown.kind, leg.step["name"]
    whole = _measured(leg, example)
    if name in (*FIGURES, *EXTREME, "maintain_station") or leg.end_s > example.as_shown_until_s + _SHORTEST_S[kind]:
        return [whole]
    cuts_s = corners_s(course, leg.start_s, leg.end_s, tolerance_deg, _SHORTEST_S[kind], name not in OFF_DEG)
    spans_s = pairwise([leg.start_s, *cuts_s, leg.end_s])
    parts = [_measured(replace(leg, start_s=start_s, end_s=end_s), example) for start_s, end_s in spans_s]
    if name not in TACTICS:
        return parts
    aim = ("off_deg", "turn_rate_dps")  # a part may end before the angle is reached
    step, measured = ({key: settings[key] for key in aim} for settings in (whole.step, whole.measured))
    return [replace(part, step=part.step | step, measured=part.measured | measured) for part in parts]


def _measured(leg: Leg, example: Query) -> Leg:
    """Return the leg with the settings of both sorts. From the example, the entry takes its speed and its hand."""
    course, name = example.course, leg.step["name"]
    if leg.label == "orbit":
        name = "turn_right" if course.rate(course.course_deg, leg.start_s, leg.end_s) > 0 else "turn_left"
    seen = _settings(name, course, leg.start_s, leg.end_s)
    if example.shown.kind != AIR:
        seen.pop("climb_mps", None)
    usual = {"turn_rate_dps": 0.0 if name in _PLAIN.values() else example.limits.turn_rate_dps, "climb_mps": 0.0}
    usual |= {"off_deg": OFF_DEG.get(name, 0.0), "load_g": example.limits.load_g or 0.0}
    step = {key: leg.step.get(key, usual.get(key, value)) for key, value in seen.items()}
    if "speed_mps" in step and leg.label != "loitering":
        step["speed_mps"] = course.at(course.speed_mps, example.shown.start_s)
    if "off_deg" in step or name == "steer":
        key = "off_deg" if "off_deg" in step else "turn_rate_dps"
        holds = leg.label == "zig_zag" and leg.end_s <= example.as_shown_until_s and _is_straight(seen[key], leg)
        step[key] = 0.0 if holds else float(np.copysign(step[key], np.nan_to_num(seen[key])))
    if name == "maintain_station":  # a station is to its controller what the range is to a beam
        step = {key: value if np.isfinite(value) else step[key] for key, value in seen.items()}
    as_shown = leg.start_s < example.as_shown_until_s - _SHORTEST_S[example.shown.kind] / 3
    measured = {key: value if as_shown and np.isfinite(value) else step[key] for key, value in seen.items()}
    fixed = {"name": name} | ({"target": TARGET} if name == "maintain_station" else {})
    return replace(leg, step=fixed | _rounded(step), measured=fixed | _rounded(measured))


def _is_straight(turn_dps: float, leg: Leg) -> bool:
    return abs(turn_dps) * (leg.end_s - leg.start_s) < _TOLERANCE_DEG[1]


def _rounded(settings: Data) -> Data:
    return {key: float(f"{max(value, 0.01) if key == 'speed_mps' else value:.3g}") for key, value in settings.items()}


def _settings(name: str, course: Course, start_s: float, end_s: float) -> dict[str, float]:
    """Return what a step of this name can be told, as the track shows it."""
    seconds, during = end_s - start_s, course.during(start_s, end_s)
    if name == "maintain_station":
        range_m = course.range_m[course.during((start_s + end_s) / 2, end_s)]
        range_m = range_m[np.isfinite(range_m)]
        bearing_deg = course.held_deg(course.aspect_deg, start_s, end_s)
        return {"range_m": float(np.median(range_m)) if len(range_m) else np.nan, "bearing_deg": bearing_deg}
    speed_mps, turn_dps = float(course.speed_mps[during].mean()), course.rate(course.course_deg, start_s, end_s)
    late_mps = float(course.speed_mps[course.during((start_s + end_s) / 2, end_s)].mean())
    if name in FIGURES or name in EXTREME:
        pull_dps = FIGURES[name] / seconds if name in FIGURES else turn_dps
        return {"load_g": max(1.1 * np.radians(abs(pull_dps)) * speed_mps / GRAVITY_MPS2, 2.3), "speed_mps": speed_mps}
    settings = {"climb_mps": course.rate(course.alt_m, start_s, end_s), "speed_mps": late_mps}
    if name in OFF_DEG:
        rates_dps = np.abs(np.diff(course.course_deg[during]) / np.diff(course.time_s[during]))
        fastest_dps = max(float(np.percentile(np.append(rates_dps, 0.0), 92)), 1.0)
        return {"off_deg": course.held_deg(course.off_deg, start_s, end_s), "turn_rate_dps": fastest_dps, **settings}
    if name.startswith(("straight", "going")):
        return settings | {"climb_mps": abs(settings["climb_mps"])}
    return {"turn_rate_dps": turn_dps if name in _PLAIN.values() else abs(turn_dps), **settings}
