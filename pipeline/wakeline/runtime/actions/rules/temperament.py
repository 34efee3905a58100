"""Sensor noise, variety and spread: slow, seeded drifts, so that an opponent is neither predictable nor erratic."""

import numpy as np

from wakeline.compiled import Floats, formula, inlined_kernel
from wakeline.geometry.earth import moved
from wakeline.runtime.actions.rules import features
from wakeline.runtime.draws import draw, uniform
from wakeline.runtime.records import Record

DRIFTS = 7
_EAST, _NORTH, _UP, _RANGE, _ANGLE, HARDNESS, PACE = range(DRIFTS)
_SENSOR_S, _MOOD_S = 3.0, 15.0  # how long an error and a mood last
_MOST = 2.5
_WANDER_S = 12.0  # between independent values of a rule's spread; recorded fights score best near this
_PERSISTING, _FIRST_WANDER = 100, 101  # topics of the run's draws, clear of those of a step that runs beside the rules


@inlined_kernel
def persistence(helm: Record) -> float:
    """Return this run's draw from the exponential distribution of mean 1."""
    return float(-np.log(draw(helm, _PERSISTING, 0)))


@inlined_kernel
def wander(helm: Record, channel: int, time_s: float) -> float:
    """Return a value that wanders about 0 with a standard deviation of 1, and is stratified over a start's runs."""
    knot, phase = divmod(time_s / _WANDER_S, 1.0)
    before, after = draw(helm, _FIRST_WANDER + channel, int(knot)), draw(helm, _FIRST_WANDER + channel, int(knot) + 1)
    return float(np.sqrt(12.0 * (1.0 - phase)) * (before - 0.5) + np.sqrt(12.0 * phase) * (after - 0.5))


@formula
def drift(drifts: Floats, seed: int, place: int, cycle: int) -> None:
    """Move each drift on by a cycle. Each wanders about 0 with a standard deviation of 1."""
    for which in range(DRIFTS):
        kept = np.exp(-features.CYCLE_S / (_SENSOR_S if which <= _UP else _MOOD_S)) if cycle else 0.0
        size, phase = (
            uniform((seed, place, 2 * (cycle * DRIFTS + which))),
            uniform((seed, place, 2 * (cycle * DRIFTS + which) + 1)),
        )
        normal = np.sqrt(-2.0 * np.log(size)) * np.cos(2.0 * np.pi * phase)
        drifts[which] = min(max(kept * drifts[which] + np.sqrt(1.0 - kept * kept) * normal, -_MOST), _MOST)


@formula
def missee(motion: Floats, drifts: Floats, noise_m: float) -> None:
    motion[0], motion[1] = moved(motion[0], motion[1], noise_m * drifts[_EAST], noise_m * drifts[_NORTH])
    motion[2] += noise_m * drifts[_UP]


@formula
def misjudge(percept: Floats, drifts: Floats, variety: float) -> None:
    for feature in (features.RANGE, features.PREDICTED_RANGE, features.CLOSEST, features.FARTHEST):
        percept[feature] *= swayed(drifts, _RANGE, 0.2 * variety)
    for feature in (features.OFF_NOSE, features.TO_SIDE, features.PREDICTED_OFF_NOSE):
        percept[feature] = min(percept[feature] * swayed(drifts, _ANGLE, 0.15 * variety), 180.0)


@formula
def swayed(drifts: Floats, which: int, spread: float) -> float:
    return float(1.0 + spread * drifts[which])
