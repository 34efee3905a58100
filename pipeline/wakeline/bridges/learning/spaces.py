"""What an agent observes and how it acts. Environments and exported demonstrations both come through here."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, inner_kernel, lean_kernel
from wakeline.errors import WakelineError
from wakeline.geometry.angles import east_north, right_ahead
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import KINDS
from wakeline.geometry.relative import velocity_mps
from wakeline.runtime.limits import Limits

Vectors: TypeAlias = NDArray[np.float32]

BOUND = 100.0  # of every observed value
MAX_OTHERS = 1000
_OWN = ("speed", "turn_rate", "climb", "height", "course_east", "course_north", "east_of_start", "north_of_start")
_OTHER = ("present", "right", "ahead", "above", "right_speed", "ahead_speed", "up_speed", "side", "length")
_OWN_COUNT, _OTHER_COUNT = len(_OWN), len(_OTHER)
_UNITS = {"air": (10_000.0, 300.0), "sea": (1000.0, 10.0), "ground": (100.0, 10.0)}  # metres, and metres a second
_TURN_UNIT_DPS, _LENGTH_UNIT_M = 10.0, 100.0
_USUAL_CLIMB_SHARE = 0.25  # of the top speed


class Moments(NamedTuple):
    """One agent at each of several moments, or several agents at one."""

    motion: Floats  # (quantity, moment), in the order of `States`
    turn_rate_dps: Floats  # over the last step
    start: Floats  # (lat and lon, moment)
    row: Ints  # its own place among the entities
    roles: Ints  # (moment, role): the entity that fills it, or -1


class Entities(NamedTuple):
    motion: Floats  # (quantity, moment or 1, entity); NaN while absent
    kind: Ints
    side: Ints
    length_m: Floats


def observation_names(others: int) -> list[str]:
    if not 0 <= others <= MAX_OTHERS:
        raise WakelineError(f"others is {others}. Give the number of entities to observe, from 0 to {MAX_OTHERS}.")
    return [*_OWN, *(f"other{slot}_{name}" for slot in range(others) for name in _OTHER)]


def observed(own: Moments, entities: Entities, kind: str, others: int) -> Vectors:
    """Return a row for each moment: own motion, then the entities in its roles and the nearest of its kind."""
    vectors = np.zeros((len(own.row), len(_OWN) + others * len(_OTHER)), dtype=np.float32)
    own, entities = Moments(*map(_dense, own)), Entities(*map(_dense, entities))
    _observe(own, entities, KINDS.index(kind), _UNITS[kind], np.empty((3, len(entities.kind))), vectors)
    return vectors


def _dense(array: Any) -> Any:
    """Return it in the one layout for which the kernel is compiled."""
    return array if array.flags.c_contiguous and array.flags.writeable else array.copy()


@lean_kernel
def _observe(
    own: Moments, entities: Entities, kind: int, units: tuple[float, float], offsets: Floats, vectors: Vectors
) -> None:
    unit_m, unit_mps = units
    east_m, north_m, squared_m2 = offsets[0], offsets[1], offsets[2]
    for moment in range(len(vectors)):
        me, row, roles, vector = own.motion[:, moment], own.row[moment], own.roles[moment], vectors[moment]
        them = entities.motion[:, moment % entities.motion.shape[1]]
        east, north = east_north(1.0, me[4])
        gone_m = offset_m(own.start[0, moment], own.start[1, moment], me[0], me[1])
        _put(vector, 0, me[3] / unit_mps, own.turn_rate_dps[moment] / _TURN_UNIT_DPS, me[5] / unit_mps)
        _put(vector, 3, me[2] / unit_m, east, north)
        vector[6], vector[7] = _bounded(gone_m[0] / unit_m), _bounded(gone_m[1] / unit_m)
        for other in range(len(east_m)):
            east_m[other], north_m[other] = offset_m(me[0], me[1], them[0, other], them[1, other])
            squared_m2[other] = east_m[other] ** 2 + north_m[other] ** 2 + (them[2, other] - me[2]) ** 2
            if other == row or entities.kind[other] != kind:
                squared_m2[other] = math.inf
        ours = velocity_mps(me[3], me[4], me[5])
        for slot, at in enumerate(range(_OWN_COUNT, len(vector), _OTHER_COUNT)):
            other = roles[slot] if slot < len(roles) else _nearest(squared_m2)  # a role keeps its slot while empty
            if other < 0 or math.isnan(east_m[other]):
                continue
            squared_m2[other] = math.inf
            right_m, ahead_m = right_ahead(east_m[other], north_m[other], me[4])
            theirs = velocity_mps(them[3, other], them[4, other], them[5, other])
            right_mps, ahead_mps = right_ahead(theirs[0] - ours[0], theirs[1] - ours[1], me[4])
            _put(vector, at + 1, right_m / unit_m, ahead_m / unit_m, (them[2, other] - me[2]) / unit_m)
            _put(vector, at + 4, right_mps / unit_mps, ahead_mps / unit_mps, (theirs[2] - ours[2]) / unit_mps)
            side, own_side = entities.side[other], entities.side[row]
            vector[at], vector[at + 7] = 1.0, 0.0 if min(side, own_side) < 0 else 1.0 if side == own_side else -1.0
            vector[at + 8] = _bounded(entities.length_m[other] / _LENGTH_UNIT_M)


@inner_kernel
def _nearest(squared_m2: Floats) -> int:
    nearest, least_m2 = -1, math.inf
    for other in range(len(squared_m2)):
        if squared_m2[other] < least_m2:
            nearest, least_m2 = other, squared_m2[other]
    return nearest


@inner_kernel
def _put(vector: Vectors, at: int, first: float, second: float, third: float) -> None:
    vector[at], vector[at + 1], vector[at + 2] = _bounded(first), _bounded(second), _bounded(third)


@inner_kernel
def _bounded(value: float) -> float:
    return 0.0 if math.isnan(value) else min(max(value, -BOUND), BOUND)


def action_names(limits: Limits) -> list[str]:
    return ["turn_rate", "speed", "climb"][: 3 if limits.kind == "air" else 2]


def orders_of(action: Any, limits: Limits) -> Floats:
    """Return the turn rate, the speed and for an aircraft the climb that an action from -1 to 1 asks for."""
    middle, reach = _ranges(limits)
    return np.asarray(middle + reach * np.minimum(np.maximum(action, -1.0), 1.0))


def actions_of(orders: Floats, limits: Limits) -> Vectors:
    """Return the nearest action to each row of turn rate, speed and climb."""
    middle, reach = _ranges(limits)
    return np.asarray(((orders[:, : len(reach)] - middle) / reach).clip(-1.0, 1.0), dtype=np.float32)


def _ranges(limits: Limits) -> Floats:
    least_mps, most_mps = limits.min_speed_mps * (limits.kind == "air"), limits.max_speed_mps
    middle = (0.0, (least_mps + most_mps) / 2, 0.0)
    reach = (
        limits.turn_rate_dps,
        max(most_mps - least_mps, 1e-6) / 2,
        limits.climb_mps or _USUAL_CLIMB_SHARE * most_mps,
    )
    return np.array([middle, reach])[:, : len(action_names(limits))]
