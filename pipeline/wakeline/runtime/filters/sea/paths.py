"""Where a ship will go, given how slowly she answers her helm and her engine."""

import math

from wakeline.compiled import Floats, inlined_kernel, inner_kernel
from wakeline.geometry.angles import right_ahead
from wakeline.geometry.nearby import clip, length
from wakeline.runtime.board import Pair
from wakeline.runtime.filters.sea.watch import KNOTS_S
from wakeline.runtime.records import Record
from wakeline.runtime.tables import BRAKING_SHARE, STEERAGE, STOPPED_MPS

Way = tuple[float, float, float]  # east and north of a direction, and a speed
# A way, the distance for which it is kept, and the velocity from there on.
Plan = tuple[float, float, float, float, float, float]
# The wait before moving off, the length of the first leg, and the length and direction of the second.
Turn = tuple[float, float, float, float, float]

_TURNING_S = 90.0  # how long a turn usually lasts
_PIVOT_SHARE = 0.1  # of full speed
_PIVOT_COSINE = 0.85


@inner_kernel
def pivots(helm: Record, now: Way, east: float, north: float) -> bool:
    """Return whether she is slow enough, and far enough off this direction, to swing on the spot before moving."""
    return bool(now[2] < _PIVOT_SHARE * helm.max_speed_mps and now[0] * east + now[1] * north < _PIVOT_COSINE)


@inlined_kernel
def suggested_plan(helm: Record, now: Way) -> Plan:
    speed_mps = length(helm.east_mps, helm.north_mps)
    if speed_mps <= STOPPED_MPS:
        return now[0], now[1], 0.0, 0.0, 0.0, 0.0
    east, north = helm.east_mps / speed_mps, helm.north_mps / speed_mps
    return east, north, speed_mps, speed_mps * helm.arrive_s, helm.then_east_mps, helm.then_north_mps


@inlined_kernel
def present_plan(helm: Record, watch: Record, now: Way) -> Plan:
    if watch.evading and not watch.in_lane:
        return watch.east, watch.north, min(watch.speed_mps, watch.safe_mps), watch.run_m, 0.0, 0.0
    east, north, speed_mps, run_m, then_east_mps, then_north_mps = suggested_plan(helm, now)
    speed_mps *= watch.pace if watch.in_lane else 1.0
    return east, north, min(speed_mps, watch.safe_mps), run_m, then_east_mps, then_north_mps


@inlined_kernel
def turn_for(helm: Record, now: Way, plan: Plan) -> Turn:
    """Return the turn as two corners of a polygon about her turning circle."""
    half_east, half_north = now[0] + plan[0], now[1] + plan[1]
    cosine = min(0.5 * length(half_east, half_north), 1.0)  # of half the turn
    half_east, half_north = (
        (0.5 * half_east / cosine, 0.5 * half_north / cosine) if cosine > 1e-3 else (now[1], -now[0])
    )
    quarter = math.sqrt((1.0 - cosine) / (1.0 + cosine))  # the tangent of a quarter of it
    turn_s = 3.5 * quarter / (helm.turn_rate * max(now[2] / helm.max_speed_mps, STEERAGE))
    if pivots(helm, now, plan[0], plan[1]):
        return 0.8 * turn_s + helm.lag_s, stopping_m(helm, now[2]), 0.0, half_east, half_north
    change_mps = clip(plan[2] - now[2], -0.5 * turn_s * helm.deceleration_mps2, 0.5 * turn_s * helm.acceleration_mps2)
    radius_m = min(helm.max_speed_mps, (now[2] + change_mps) / STEERAGE) / helm.turn_rate
    return 0.0, now[2] * lag_at_s(helm, now[2]) + radius_m * quarter, 2.0 * radius_m * quarter, half_east, half_north


@inner_kernel
def lag_at_s(helm: Record, speed_mps: float) -> float:
    """Return how late a turn is on the order: the less water runs past the rudder, the later."""
    return float(helm.lag_s / math.sqrt(max(speed_mps / helm.max_speed_mps, STEERAGE)))


@inner_kernel
def stopping_m(helm: Record, speed_mps: float) -> float:
    return float(speed_mps * speed_mps / (2.0 * helm.deceleration_mps2))


@inlined_kernel
def along(now: Way, turn: Turn, plan: Plan, run_m: float) -> tuple[float, float, float, float]:
    """Return her offset and her heading after she has run this far."""
    first_m = min(run_m, turn[1])
    second_m = min(run_m - first_m, turn[2])
    third_m = run_m - first_m - second_m
    east_m = first_m * now[0] + second_m * turn[3] + third_m * plan[0]
    north_m = first_m * now[1] + second_m * turn[4] + third_m * plan[1]
    if third_m > 0.0:
        return east_m, north_m, plan[0], plan[1]
    return (east_m, north_m, turn[3], turn[4]) if second_m > 0.0 else (east_m, north_m, now[0], now[1])


@inlined_kernel
def lay_path(path: Floats, start_m: Pair, helm: Record, now: Way, turn: Turn, plan: Plan) -> None:
    _, _, speed_mps, limit_m, then_east_mps, then_north_mps = plan
    wait_s, from_mps, head_start_m = turn[0], now[2], 0.0
    if wait_s > 0.0:
        from_mps, head_start_m = 0.0, turn[1]
    rate_mps2 = helm.acceleration_mps2 if speed_mps > from_mps else -helm.deceleration_mps2
    change_s = (speed_mps - from_mps) / rate_mps2
    braking_m = 0.0
    if then_east_mps == 0.0 and then_north_mps == 0.0:
        limit_m = max(limit_m, stopping_m(helm, now[2]))
        braking_m = min(
            stopping_m(helm, speed_mps) / BRAKING_SHARE, limit_m - stopping_m(helm, max(now[2] - speed_mps, 0.0))
        )
    for knot in range(len(KNOTS_S)):
        time_s = max(KNOTS_S[knot] - wait_s, 0.0)
        changing_s = min(time_s, change_s)
        run_m = (from_mps + 0.5 * rate_mps2 * changing_s) * changing_s + speed_mps * (time_s - changing_s)
        run_m, beyond_s = run_m + min(head_start_m, now[2] * KNOTS_S[knot]), 0.0
        if run_m > limit_m - braking_m:
            beyond_s = min((run_m - limit_m) / max(speed_mps, STOPPED_MPS), time_s)
            left = max(limit_m + braking_m - run_m, 0.0)
            run_m = limit_m - left * left / (4.0 * braking_m + 1e-9)
        east_m, north_m, path[knot, 2], path[knot, 3] = along(now, turn, plan, run_m)
        path[knot, 0] = start_m[0] + east_m + beyond_s * then_east_mps
        path[knot, 1] = start_m[1] + north_m + beyond_s * then_north_mps


@inner_kernel
def lay_straight(path: Floats, start_m: Pair, now: Way, head: Pair) -> None:
    """Lay the path of a ship whose intentions are not known."""
    for knot in range(len(KNOTS_S)):
        run_m = now[2] * KNOTS_S[knot]
        path[knot, 0], path[knot, 1] = start_m[0] + run_m * now[0], start_m[1] + run_m * now[1]
        path[knot, 2], path[knot, 3] = head


@inner_kernel
def lay_turning(path: Floats, start_m: Pair, now: Way, rate_dps: float) -> None:
    """Lay the path of a stranger who is turning, and who eases her helm as real ships do."""
    east_m, north_m = start_m
    for knot in range(len(KNOTS_S)):
        from_s = KNOTS_S[max(knot - 1, 0)]
        turn_deg = rate_dps * _TURNING_S * (1.0 - math.exp(-0.5 * (from_s + KNOTS_S[knot]) / _TURNING_S))
        east, north = right_ahead(now[0], now[1], -clip(turn_deg, -90.0, 90.0))
        run_m = now[2] * (KNOTS_S[knot] - from_s)
        east_m, north_m = east_m + run_m * east, north_m + run_m * north
        path[knot, 0], path[knot, 1], path[knot, 2], path[knot, 3] = east_m, north_m, east, north


@inner_kernel
def turn_path(path: Floats, start_m: Pair, turn_deg: float) -> None:
    """Turn a path clockwise about its start."""
    for knot in range(len(KNOTS_S)):
        east_m, north_m = right_ahead(path[knot, 0] - start_m[0], path[knot, 1] - start_m[1], -turn_deg)
        path[knot, 0], path[knot, 1] = start_m[0] + east_m, start_m[1] + north_m
        path[knot, 2], path[knot, 3] = right_ahead(path[knot, 2], path[knot, 3], -turn_deg)
