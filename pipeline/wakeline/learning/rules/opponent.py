"""Whom a pilot was fighting, and when."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import AIR
from wakeline.learning.rules.cycles import RIGHT_DPS, flown_by
from wakeline.learning.rules.habits import explained
from wakeline.runtime.actions.rules.action import LEADER, OPPONENT
from wakeline.traces.demonstration import Demonstration

SHORTEST_S = 8.0
FLYING_MPS = 10.0
SIGHT_M, NEAR_M, FARTHEST_M = 10_000.0, 30_000.0, 150_000.0
_AHEAD_DEG = 30.0
_HARDER, _SLIGHT_DPS = 1.5, 1.0  # a fight is at least this many times as hard as the transit to it, and this much more
_MOST_TIMES = 2000
_MOST_CANDIDATES = 6
_NEARER = 0.6  # the nearest aircraft takes over once it is within this share of the range of the one before


def duels_in(shown: Demonstration) -> list[Demonstration]:
    """Return the stretches in which the pilot flew against one other aircraft, each with that one in its roles."""
    recording = shown.recording
    time_s = shown.clock_s(max(1.0, shown.duration_s / _MOST_TIMES if len(recording.ids) > 2 else 1.0))
    named = shown.roles.get(OPPONENT)
    about = (recording.kind == AIR) & (recording.last_s > shown.start_s) & (recording.first_s < shown.end_s)
    led = {LEADER: shown.roles[LEADER]} if LEADER in shown.roles else {}
    about[[shown.entity, *map(recording.index, led.values())]] = False
    others = np.array([recording.index(named)]) if named else np.flatnonzero(about)
    if len(others) == 0 or len(time_s) < 2:
        return []
    own, theirs = shown.sample(time_s), recording.sample(others[:, None], time_s)
    east_m, north_m = offset_m(own.lat, own.lon, theirs.lat, theirs.lon)
    range_m = np.sqrt(east_m**2 + north_m**2 + (theirs.alt_m - own.alt_m) ** 2)
    range_m[~((own.speed_mps > FLYING_MPS) & (theirs.speed_mps > FLYING_MPS))] = np.inf
    hostile = (recording.side[others] < 0) | (recording.side[others] != recording.side[shown.entity])
    least = SHORTEST_S / np.diff(time_s).min()
    side_deg = wrap_180(bearing_deg(east_m, north_m) - own.course_deg)
    right_dps = flown_by(shown, time_s + 0.5)[:, RIGHT_DPS]
    if not named:
        enemy = hostile & (recording.side[others] >= 0) & (recording.side[shown.entity] >= 0)
        range_m[~_engaged(range_m, side_deg, right_dps, enemy, least)] = np.inf
    # An enemy nearby, else a friend nearby, else an enemy far off.
    for eligible, reach_m in ((hostile, NEAR_M), (~hostile, NEAR_M), (hostile | bool(named), FARTHEST_M)):
        nearby = (range_m < reach_m).sum(axis=1) * eligible
        if nearby.max() >= least:
            break
    else:
        return []
    closeness = (1.0 / np.maximum(range_m, 1000.0)).sum(axis=1) * (nearby >= least)
    best = np.argsort(-closeness, kind="stable")[: min(_MOST_CANDIDATES, np.count_nonzero(closeness))]
    range_m = np.where(range_m[best] < (FARTHEST_M if len(best) == 1 else reach_m), range_m[best], np.inf)
    chosen = _attended(range_m, side_deg[best], right_dps, least)
    for first, end in _runs(chosen)[1:-1]:  # a glance at another aircraft does not end a duel
        if end - first < least and chosen[first - 1] == chosen[end]:
            chosen[first:end] = chosen[end]
    return [
        replace(
            shown.between(time_s[first], time_s[end - 1]),
            roles={OPPONENT: recording.ids[others[best[chosen[first]]]]} | led,
        )
        for first, end in _runs(chosen)
        if chosen[first] >= 0 and time_s[end - 1] - time_s[first] >= SHORTEST_S
    ]


def _engaged(range_m: Floats, side_deg: Floats, right_dps: Floats, enemy: Bools, least: float) -> Bools:
    """Tell which aircraft the pilot had anything to do with. To be in the same sky is not enough.

    An enemy must come near, or be flown at. Any other must come within sight, and either stay there or be the occasion
    of much harder turns than the pilot otherwise flew.
    """
    there, in_sight = np.isfinite(range_m), range_m < SIGHT_M
    half = np.count_nonzero(there, axis=1) / 2
    flown_at = np.count_nonzero(there & (np.abs(side_deg) < _AHEAD_DEG), axis=1) > half
    turned_dps = np.nan_to_num(np.abs(right_dps))
    near_dps, far_dps = (part @ turned_dps / np.maximum(part.sum(axis=1), 1) for part in (in_sight, ~in_sight))
    seen = in_sight.sum(axis=1)
    met = (seen >= least) & ((seen > half) | (near_dps > _HARDER * far_dps + _SLIGHT_DPS))
    return np.asarray(met | (enemy & (flown_at | ((range_m < NEAR_M).sum(axis=1) >= least))))


def _runs(labels: Ints) -> list[tuple[int, int]]:
    return list(pairwise([0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]))


def _attended(range_m: Floats, side_deg: Floats, right_dps: Floats, least: float) -> Ints:
    """Return the candidate at each time, or -1: the one whose place explains most of the turning, while it is there."""
    there = np.isfinite(range_m)
    guesses = [np.where(seen, place, -1) for place, seen in enumerate(there)]
    if len(guesses) == 1:
        return guesses[0]
    guesses.append(_nearest(range_m))
    chosen = np.full(range_m.shape[1], -1)

    def worth(guess: Ints) -> float:
        times = np.flatnonzero((chosen < 0) & (guess >= 0) & np.isfinite(right_dps))
        if len(times) < least:
            return -1.0
        return explained(
            np.column_stack([side_deg[guess[times], times], range_m[guess[times], times]]), right_dps[times]
        )

    while max(worths := [worth(guess) for guess in guesses]) >= 0.0:
        chosen = np.where(chosen < 0, guesses.pop(int(np.argmax(worths))), chosen)
        if not guesses:
            break
    return chosen


def _nearest(range_m: Floats) -> Ints:
    chosen, current = np.full(range_m.shape[1], -1), 0
    for place, ranges_m in enumerate(range_m.T):
        if ranges_m.min() < _NEARER * ranges_m[current]:
            current = int(np.argmin(ranges_m))
        chosen[place] = current if np.isfinite(ranges_m[current]) else -1
    return chosen
