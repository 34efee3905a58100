"""Controllers for an example, as plain data whose numbers can still be changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wakeline.geometry.kinds import AIR
from wakeline.learning.knowledge.course import Course
from wakeline.learning.knowledge.example import Query
from wakeline.learning.knowledge.knobs import Knob, knobs_of, turned
from wakeline.learning.knowledge.legs import Leg
from wakeline.learning.knowledge.seeds import Data
from wakeline.learning.knowledge.story import FIGURES, RELATIVE
from wakeline.runtime.actions.maneuver import TARGET
from wakeline.runtime.composing import in_turn
from wakeline.runtime.flight.pilot import FLOOR_M
from wakeline.runtime.spec import FORMAT_VERSION, ControllerSpec
from wakeline.runtime.storage import from_document
from wakeline.simulation.ground import ground_height_m

_CLEAR_S = 2.0  # a range is a trigger only if it was not reached until this long before


@dataclass(frozen=True)
class Draft:
    document: Data  # with the entry's settings
    measured: Data  # the same keys, with a first guess at the example's
    legs: Sequence[Leg] = field(default_factory=list)  # one for each step, if it was put together from steps

    def knobs(self, until_s: float) -> list[Knob]:
        """Return those that act before this time, at their first guess."""
        early = sum(leg.start_s < until_s for leg in self.legs)
        return [knob for knob in knobs_of(self.measured) if not self.legs or int(knob.keys[1]) < early]


def from_legs(legs: Sequence[Leg], example: Query) -> Draft:
    # Its steps are timed from the example's start, so it does not join them midway.
    common: Data = {"format_version": FORMAT_VERSION, "limits": example.limits, "roles": example.roles, "join": False}
    floor: Data = {}
    if example.shown.kind == AIR:
        lowest_m = float(example.course.alt_m.min()) - ground_height_m(example.shown)
        floor_m = round(max(lowest_m / 2, 10.0))
        floor = {"floor_m": floor_m} if floor_m < FLOOR_M else {}

    def document(steps: Sequence[Data]) -> Data:
        seconds = [max(round(leg.end_s - leg.start_s, 1), 1.0) for leg in legs]
        if example.shown.kind == AIR:
            timed = zip(steps, seconds, strict=True)
            maneuvers = [each | floor | ({} if each["name"] in FIGURES else {"seconds": s}) for each, s in timed]
            return common | {"steps": in_turn(maneuvers)}
        ids = [f"{number} {leg.label or 'hold'}" for number, leg in enumerate(legs, 1)]
        listed = [
            {"id": ids[place], "after": ids[place - 1 : place], "until": {"lasted_s": seconds[place]}}
            | {step["name"]: {key: value for key, value in step.items() if key != "name"}}
            for place, step in enumerate(steps)
        ]
        return common | {"steps": listed}

    return Draft(document([leg.step for leg in legs]), document([leg.measured for leg in legs]), legs)


def from_controller(controller: Data, example: Query) -> Draft:
    """Return a user's or a learned controller whole, on the example's vehicle and about the example's target."""
    roles = dict(controller.get("roles", {}))
    if roles and example.roles:
        roles[next(iter(roles))] = example.roles[TARGET]
    document = controller | {"limits": example.limits, "roles": roles}
    document.pop("controls", None)  # a stick mapping is for the aircraft that it was fitted to
    ranges = [knob for knob in knobs_of(document) if knob.keys[-1] == "within_m"]
    onset_m = [example.course.at(example.course.range_m, each.start_s) for each in example.told if each.target >= 0]
    if len(ranges) == 1 and onset_m and np.isfinite(onset_m[0]) and example.told[0].start_s > example.shown.start_s:
        document = turned(document, ranges, onset_m[:1])
    return Draft(document, document)


def finished(document: Data, legs: Sequence[Leg], course: Course | None, begun_s: Sequence[float]) -> ControllerSpec:
    """Return the controller. Given a course, each manoeuvre about the target begins at the range that it did there."""
    if not legs:
        return from_document(document)
    steps = [_tidied(step) for step in document["steps"]]
    for place in range(1, min(len(legs), len(begun_s)) if course else 0):
        begins = legs[place].label in RELATIVE and legs[place].label != legs[place - 1].label
        if course and begins and legs[place - 1].label not in FIGURES:
            steps[place - 1] = _until_range(steps[place - 1], course, begun_s[place - 1], begun_s[place])
    if legs[-1].label == "station_keeping":  # with nothing to follow it, she stays there
        steps[-1] = {name: value for name, value in steps[-1].items() if name != "until"}
    return from_document(document | {"steps": steps})


def _tidied(step: Data) -> Data:
    """Return a step without the rates of zero that it would have anyway."""
    for action in step.keys() & {"steer", "maneuver"}:
        return step | {action: _tidied(step[action])}
    idle = ("turn_rate_dps", "climb_mps") if step.get("name") != "pursuit" else ()
    step = {key: value for key, value in step.items() if key not in idle or value}
    return step | {"name": "straight"} if step.get("name") == "fly" and not step.keys() & idle else step


def _until_range(step: Data, course: Course, start_s: float, end_s: float) -> Data:
    before_m, range_m = course.range_m[course.during(start_s, end_s - _CLEAR_S)], course.at(course.range_m, end_s)
    margin_m = 0.2 * _CLEAR_S * course.at(course.speed_mps, end_s)
    closes, opens = (before_m > range_m + margin_m).all(), (before_m < range_m - margin_m).all()
    if not (closes or opens):
        return step
    limit = {"within_m" if closes else "beyond_m": round(range_m)}
    if "until" in step:
        return step | {"until": {"distance": {"to": TARGET, **limit}}}
    return step | {"maneuver": {key: value for key, value in step["maneuver"].items() if key != "seconds"} | limit}
