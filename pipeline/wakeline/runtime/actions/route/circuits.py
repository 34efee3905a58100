"""An airfield's traffic in a pilot's words: runways, circuits, arrivals and departures."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wakeline.geometry.angles import right_ahead, wrap_180
from wakeline.runtime.actions.route.journeys import Journey, spells
from wakeline.runtime.actions.route.phrases import (
    commonest,
    feet,
    minutes,
    sentence,
    side,
    so_many,
    two_figures,
    usual,
    whole_knots,
)
from wakeline.runtime.actions.route.routine import TAXIING_MPS, Routine

_LOW_M = 30.0  # over the field: a pass this low is a landing, or a touch and go
_ALIGNED_DEG = 25.0
_LEAST_SHARE = 0.03  # of the movements, for a runway to be mentioned


@dataclass
class _Runway:
    course_deg: float
    arrivals: list[Journey] = field(default_factory=list)
    circuits: list[Journey] = field(default_factory=list)
    departures: list[Journey] = field(default_factory=list)
    after_landing: Counter[bool] = field(default_factory=Counter)  # whether it went round again without slowing

    @property
    def movements(self) -> int:
        return len(self.arrivals) + len(self.circuits) + len(self.departures)


def airfield_lines(routine: Routine, journeys: Sequence[Journey]) -> list[str]:
    runways, passing = _sorted_out(journeys)
    movements = sum(runway.movements for runway in runways)
    lines = []
    for runway in sorted(runways, key=lambda each: -each.movements):
        if runway.movements > _LEAST_SHARE * movements:
            number = runway_number(runway.course_deg, routine.variation_deg)
            lines.append(f"Runway {number} has {so_many(runway.movements / movements)} of the movements.")
            lines += [f"  {sentence(text)}" for text in _runway_clauses(runway, number)]
    if passing:
        height_m = usual(passing, lambda flight: np.median(flight.height_m))
        lines.append(
            sentence(f"{so_many(len(passing) / len(journeys))} of the flights pass by, at about {feet(height_m)}")
        )
    return lines


def _sorted_out(journeys: Sequence[Journey]) -> tuple[list[_Runway], list[Journey]]:
    """Return each flight between two visits to the ground under its runway, and those that never come down."""
    runways: list[_Runway] = []
    passing = []
    for journey in journeys:
        parts = [journey[rows] for rows in spells(journey.height_m < _LOW_M)]
        for before, flight, after in zip([None, *parts], parts, [*parts[1:], None], strict=False):
            if flight.height_m.max() < 3 * _LOW_M:
                continue
            if after is not None:
                runway = _runway_of(runways, after.course_deg[0])
                returns = before is not None and abs(wrap_180(before.course_deg[-1] - runway.course_deg)) < _ALIGNED_DEG
                (runway.circuits if returns else runway.arrivals).append(flight)
                runway.after_landing[after is not parts[-1] and after.speed_mps.min() > TAXIING_MPS / 2] += 1
            elif before is not None and not journey.goes_on:
                _runway_of(runways, before.course_deg[-1]).departures.append(flight)
            elif before is None:
                passing.append(flight)
    return runways, passing


def _runway_of(runways: list[_Runway], course_deg: float) -> _Runway:
    for runway in runways:
        if abs(off_deg := wrap_180(course_deg - runway.course_deg)) < _ALIGNED_DEG:
            runway.course_deg += off_deg / (runway.movements + 1)  # a running mean
            return runway
    runways.append(_Runway(course_deg))
    return runways[-1]


def _runway_clauses(runway: _Runway, number: str) -> list[str]:
    clauses, by_hand = [], defaultdict(list)
    for circuit in runway.circuits:
        by_hand["right" if circuit.turned_deg > 0 else "left"].append(circuit)
    for hand, circuits in sorted(by_hand.items(), key=lambda item: -len(item[1])):
        if len(circuits) > len(runway.circuits) / 5:
            lap = minutes(usual(circuits, lambda each: each.duration_s))
            clauses.append(f"{hand}-hand circuit to {number}{_downwind(circuits, runway)}; {lap} in the air")
    if landings := [*runway.circuits, *runway.arrivals]:
        again = runway.after_landing[True] / runway.after_landing.total()
        then = f"{so_many(again)} touch and go round again" if again else "all come to a full stop"
        clauses.append(f"final approach at {whole_knots(usual(landings, lambda each: each.speed_mps[-1]))}; {then}")
    if runway.arrivals:
        sides = (side(each.x_m[0] - each.x_m[-1], each.y_m[0] - each.y_m[-1]) for each in runway.arrivals)
        clauses.append(f"arrivals come from {commonest(sides)}")
    if runway.departures:
        share = len(runway.departures) / (len(runway.departures) + len(runway.circuits))
        sides = (side(each.x_m[-1] - each.x_m[0], each.y_m[-1] - each.y_m[0]) for each in runway.departures)
        clauses.append(f"after take-off {so_many(share)} leave, to {commonest(sides)}")
    return clauses


def _downwind(circuits: Sequence[Journey], runway: _Runway) -> str:
    legs = []
    for circuit in circuits:
        if (downwind := np.abs(wrap_180(circuit.course_deg - runway.course_deg)) > 180 - _ALIGNED_DEG).any():
            aside_m, _ = right_ahead(circuit.x_m - circuit.x_m[-1], circuit.y_m - circuit.y_m[-1], runway.course_deg)
            legs.append([np.median(each[downwind]) for each in (np.abs(aside_m), circuit.height_m, circuit.speed_mps)])
    if not legs:
        return ""
    out_m, height_m, speed_mps = np.median(legs, axis=0)
    out = f"{two_figures(out_m / 1000)} km out"
    return f", downwind {out} at {feet(height_m)} above the field and {whole_knots(speed_mps)}"


def runway_number(course_deg: float, variation_deg: float) -> str:
    """Return the magnetic course in tens of degrees, from 01 to 36."""
    return f"{round((course_deg - variation_deg) / 10 - 1) % 36 + 1:02d}"
