"""The last check on an order near land: having obeyed it for a moment, she must still have a way to stop afloat.

Plans are weighed on a polygon that is flown at the planned speed. A ship that brakes within a turn swings quite
differently, so here her swing and her braking are followed step by step.
"""

import math

from wakeline.compiled import Floats, Ints, inner_kernel, lean_kernel
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.nearby import clip, unit
from wakeline.runtime.board import Pair
from wakeline.runtime.filters.sea.paths import stopping_m
from wakeline.runtime.filters.sea.shore import clearance_m
from wakeline.runtime.land import Land, chart_position
from wakeline.runtime.records import Record, Table
from wakeline.runtime.tables import STEERAGE

CREEPING_MPS = 1.5
_MOMENT_S = 3.0
_MOST_STEPS = 1000
# Shares of her turn's lag, fitted to the built-in ships' stops from a turn: her swing's at full speed, and the time
# that her rudder takes from amidships to hard over.
_SWING_SHARE, _RUDDER_SHARE = 0.8, 0.6
_DOUBT = 0.15  # of the distance run: how far she may be from where she is reckoned to be
_STRIKING_M = 1e4  # worse than any shortage of room, and the worse the faster she strikes
_ESCAPES_DEG = (0.0, 30.0, -30.0, 100.0, -100.0)  # from her present heading

Motion = tuple[float, float, float, float]  # a speed, a course, a rate of turn, and the rudder from -1 to 1


@lean_kernel
def keep_afloat(helms: Table, watches: Table, own: Ints, motion: Floats, land: Land, command: Floats) -> None:
    """Replace each order that would leave no escape with the best escape: engine stopped, and the helm as needed."""
    for place in range(len(own)):
        helm, watch, row = helms[place], watches[place], own[place]
        if helm.avoid_land < 0 or helm.airborne:
            continue
        now = (motion[3, row], motion[4, row], watch.rate_dps, watch.rudder)
        here, order = chart_position(land, motion[0, row], motion[1, row]), (command[0, place], command[1, place])
        reach_m = 1.5 * (stopping_m(helm, now[0]) + _MOMENT_S * now[0]) + helm.length_m
        near = now[0] > CREEPING_MPS and 0.0 < clearance_m(land, here[0], here[1]) < reach_m
        if near and _best_escape(helm, land, here, now, order, _MOMENT_S)[0] < 0.0:
            command[0, place], command[1, place] = _best_escape(helm, land, here, now, order, 0.0)[1], 0.0
        watch.rudder = _helmed(helm, now, command[0, place], watch.step_s)[0]


@inner_kernel
def _best_escape(helm: Record, land: Land, here: Pair, now: Motion, order: Pair, obeyed_s: float) -> Pair:
    """Return the room to spare and the course of the first escape that has any, or else of the least bad."""
    best = (_spare_m(helm, land, here, now, order, obeyed_s, order[0]), order[0])
    for turn_deg in _ESCAPES_DEG:
        if best[0] >= 0.0:
            break
        spare_m = _spare_m(helm, land, here, now, order, obeyed_s, now[1] + turn_deg)
        if spare_m > best[0]:
            best = (spare_m, now[1] + turn_deg)
    return best


@inner_kernel
def _spare_m(helm: Record, land: Land, here: Pair, now: Motion, order: Pair, obeyed_s: float, to_deg: float) -> float:
    """Return the least room that she has to spare, if she obeys the order so long and then stops on this course."""
    (x, y), (speed_mps, course_deg, rate_dps, rudder) = here, now
    bow, run_m, spare_m = 0.5 * helm.length_m / land.cell_m, 0.0, math.inf
    for _ in range(_MOST_STEPS):
        if speed_mps <= 0.0 and obeyed_s <= 0.0:
            break
        step_s = min(max(land.cell_m, 0.1 * helm.length_m) / (speed_mps + 1.0), 0.2 * helm.lag_s)
        wanted_deg, wanted_mps = to_deg, 0.0
        if obeyed_s > 0.0:
            step_s, (wanted_deg, wanted_mps) = min(step_s, obeyed_s), order
            obeyed_s -= step_s
        rudder, rate_dps = _helmed(helm, (speed_mps, course_deg, rate_dps, rudder), wanted_deg, step_s)
        course_deg += rate_dps * step_s
        east, north = unit(course_deg)
        cells = speed_mps * step_s / land.cell_m
        x, y, run_m = x + east * cells, y + north * cells, run_m + speed_mps * step_s
        speed_mps = clip(
            wanted_mps, speed_mps - helm.deceleration_mps2 * step_s, speed_mps + helm.acceleration_mps2 * step_s
        )
        off_m = min(clearance_m(land, x + east * bow, y + north * bow), clearance_m(land, x, y))
        if off_m <= 0.0:
            return -_STRIKING_M * (1.0 + speed_mps)
        spare_m = min(spare_m, off_m - _DOUBT * run_m)
    return spare_m


@inner_kernel
def _helmed(helm: Record, now: Motion, to_deg: float, step_s: float) -> Pair:
    """Return her rudder and her rate of turn after steering for a course this long."""
    speed_mps, course_deg, rate_dps, rudder = now
    flow = clip(speed_mps / helm.max_speed_mps, STEERAGE, 1.0)
    lag_s, most_dps = _SWING_SHARE * helm.lag_s / flow, math.degrees(helm.turn_rate) * flow
    wanted = clip(3.0 * (wrap_180(to_deg - course_deg) / lag_s - 0.5 * rate_dps) / most_dps, -1.0, 1.0)
    travel = step_s / (_RUDDER_SHARE * helm.lag_s)
    rudder = clip(wanted, rudder - travel, rudder + travel)
    return rudder, rate_dps + (rudder * most_dps - rate_dps) * step_s / (lag_s + 0.5 * step_s)
