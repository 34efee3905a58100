"""How like the person a controller drives, beside the floor: how like the person is to their own training tracks."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from scipy.spatial import KDTree

from wakeline.compiled import Floats
from wakeline.evaluation.bootstrap import Interval, Pool, mean, wasserstein
from wakeline.evaluation.closed_loop import Outcome
from wakeline.evaluation.places import lengths
from wakeline.evaluation.traits import TRAITS
from wakeline.evaluation.windows import CONTROLLER, PERSON, Window
from wakeline.geometry.earth import ecef_m
from wakeline.traces.demonstration import Demonstration

FLOOR = "floor"
TRACK_ERROR, STRAY = "track_error_m", "stray_m"
Figures: TypeAlias = dict[str, dict[str, Interval]]  # by measure, for the controller and the floor

_TRACK_POINTS = 200_000  # in all, to stand for the person's tracks
_FINEST_S = 0.25


def pooled(windows: Sequence[Window], values: Callable[[Window], Floats]) -> Pool:
    """Return the windows' values by run and time, joined in time."""
    block = np.unique(np.concatenate([window.block for window in windows]), return_inverse=True)[1]
    return Pool(np.concatenate([values(window) for window in windows], axis=1), block)


def trait_pool(windows: Sequence[Window], who: str, trait: str) -> Pool:
    return pooled(windows, lambda window: window.traits(who)[trait])


def fidelity(outcome: Outcome) -> Figures:
    case, compared = outcome.case, outcome.compared
    has_floor = case.held_out and outcome.shown
    errors_m = pooled(outcome.windows, lambda window: lengths(window.misses_m(CONTROLLER)))
    figures = {TRACK_ERROR: {CONTROLLER: mean(errors_m)}}
    if all(window.reference is None for window in compared):
        figures[STRAY] = {CONTROLLER: mean(strays_m(compared, CONTROLLER, [*case.shown, *case.judged_on]))}
        figures[STRAY] |= {FLOOR: mean(strays_m(compared, PERSON, case.shown))} if has_floor else {}
    for trait in TRAITS:
        person, period = trait_pool(compared, PERSON, trait), 360.0 if trait == "bearing_deg" else None
        pools = {CONTROLLER: trait_pool(compared, CONTROLLER, trait)}
        pools |= {FLOOR: trait_pool(outcome.shown, PERSON, trait)} if has_floor else {}
        figures[trait] = {who: wasserstein(pool, person, period) for who, pool in pools.items()}
    known = {measure: {who: found for who, found in row.items() if found} for measure, row in figures.items()}
    return {measure: row for measure, row in known.items() if CONTROLLER in row}


def strays_m(windows: Sequence[Window], who: str, tracks: Sequence[Demonstration]) -> Pool:
    """Return the level distance from the nearest point of any of these tracks."""
    step_s = max(sum(track.duration_s for track in tracks) / _TRACK_POINTS, _FINEST_S)
    sampled = [track.sample(track.clock_s(step_s)) for track in tracks]
    points_m = np.hstack([ecef_m(each.lat[each.valid], each.lon[each.valid], 0.0) for each in sampled]).T
    tree = KDTree(points_m, balanced_tree=False, compact_nodes=False)

    def distances_m(window: Window) -> Floats:
        lat, lon, _ = window.places[who]
        at_m = np.stack(ecef_m(lat, lon, 0.0), axis=-1)
        known, found_m = np.isfinite(at_m).all(axis=-1), np.full(at_m.shape[:2], np.nan)
        found_m[known] = tree.query(at_m[known], eps=0.05)[0]
        return found_m

    return pooled(windows, distances_m)
