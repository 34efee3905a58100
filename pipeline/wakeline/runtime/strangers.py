"""How well entities that a controller has never met would fill one of its roles."""

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geometry.angles import east_north
from wakeline.geometry.earth import distance_m, offset_m
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.spec import Role
from wakeline.runtime.states import States

_SPEED_FACTOR = 1.2  # beyond what was shown, and still alike
_LENGTH_FACTOR = 1.5
_UNLIKE_FARTHER = 5.0  # each way in which she is unlike counts as lying this many times as far off,
_UNLIKE_LATER_S = 600.0  # or as coming this much later


def ranges_m(states: States, row: int, others: Ints) -> Floats:
    level_m = distance_m(states.lat[row], states.lon[row], states.lat[others], states.lon[others])
    return np.asarray(np.hypot(level_m, states.alt_m[others] - states.alt_m[row]))


def nearest(states: States, role: Role, row: int, others: Ints, familiar: bool = False) -> int:
    """Return the one of these that is nearest to `row`, allowing for how unlike the role each is; -1 of none."""
    moving = others[states.speed_mps[others] > UNDER_WAY_MPS]
    others = moving if role.under_way and len(moving) else others
    if len(others) < 2:
        return int(others[0]) if len(others) else -1
    handicap = 1.0 if familiar else _UNLIKE_FARTHER ** _unlikeness(states, role, others)
    return int(others[np.argmin(ranges_m(states, row, others) * handicap)])


def due_in_s(states: States, role: Role, row: int, others: Ints, within_m: float) -> Floats:
    """Return how soon each will come within this range of `row`: never, if she is opening or is inside it already."""
    east_m, north_m = offset_m(states.lat[row], states.lon[row], states.lat[others], states.lon[others])
    own_east_mps, own_north_mps = east_north(states.speed_mps[row], states.course_deg[row])
    east_mps, north_mps = east_north(states.speed_mps[others], states.course_deg[others])
    range_m = np.maximum(np.hypot(east_m, north_m), 1e-9)
    closing_mps = ((own_east_mps - east_mps) * east_m + (own_north_mps - north_mps) * north_m) / range_m
    due_s = (range_m - within_m) / np.maximum(closing_mps, 1e-9) + _UNLIKE_LATER_S * _unlikeness(states, role, others)
    return np.where((closing_mps > 0.0) & (range_m >= within_m), due_s, np.inf)


def _unlikeness(states: States, role: Role, others: Ints) -> Floats:
    """Return how each differs from those shown: up to 1 for speed and 1 for length, if that is known."""
    total = np.zeros(len(others))
    if role.speed_mps:
        least_mps, most_mps = (each + UNDER_WAY_MPS for each in role.speed_mps)
        total += _outside(states.speed_mps[others] + UNDER_WAY_MPS, least_mps, most_mps, _SPEED_FACTOR)
    if role.length_m:
        total += _outside(states.length_m[others], *role.length_m, _LENGTH_FACTOR)
    return total


def _outside(values: Floats, least: float, most: float, allowed: float) -> Floats:
    """Return 0 within the `allowed` factor of a span, rising to 1 at half as much again."""
    factor = np.maximum(least / np.maximum(values, 1e-9), values / most)
    return np.asarray(np.nan_to_num(np.clip(2.0 * (factor / allowed - 1.0), 0.0, 1.0)))
