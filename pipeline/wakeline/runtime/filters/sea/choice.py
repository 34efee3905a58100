"""One ship's decision: the suggestion if it is safe, else the cheapest course and speed that is."""

import math
from typing import NamedTuple

from wakeline.compiled import inlined_kernel, inner_kernel
from wakeline.geometry.nearby import clip
from wakeline.runtime.filters.sea.encounters import passing, still_closing
from wakeline.runtime.filters.sea.paths import Plan, Turn, Way, lay_path, stopping_m, turn_for
from wakeline.runtime.filters.sea.shore import free_run_m, straight_run_m
from wakeline.runtime.filters.sea.watch import NEIGHBOURS, Scratch
from wakeline.runtime.land import Land
from wakeline.runtime.records import Record

# Costs are in units of an alteration of 45°.
_ALTERATIONS_DEG = (0, 30, -30, 45, -45, 20, -20, 10, -10, 4, -4, 60, -60, 80, -80, 105, -105, 135, -135, 179)
_ALTERATIONS = tuple((math.sin(math.radians(turn)), math.cos(math.radians(turn))) for turn in _ALTERATIONS_DEG)
_CLEAR_SHARE = 0.8  # of her usual alteration: in open water she makes no smaller one (rule 8)
_TO_PORT_COST = 7.0
_TURNING_ABOUT_COST = 8.0  # in a channel
_SHIRKING_COST = 2.0  # of leaving the whole of a head-on meeting to the other ship
_CHANGE_COST = 0.6  # of giving up the plan that others have seen
MOST_IMPATIENCE = 10.0  # lying still ends no jam, so it comes to cost this much more
_OPEN_IMPATIENCE = 1.0  # with sea room there is no jam, and waiting is better than creeping into a margin
_AGROUND_COST = 300.0
_SEARCH_EVERY_S = 150.0


class Situation(NamedTuple):
    now: Way
    wish: Plan
    neighbours: int
    speed_first: bool
    open_water: bool
    meeting: bool  # head-on, with a ship that is making her own alteration
    x: float  # on the chart
    y: float
    offing_m: float  # NaN where land is no concern
    least_offing_m: float  # the same, except that on a lane that was sailed it alone is set
    look_ahead_s: float
    stalled_s: float
    half_width_m: float  # of her lane, or NaN
    alteration: float  # her usual one, in radians
    slowing_cost: float  # as a share of the usual one


@inner_kernel
def decide(helm: Record, watch: Record, seen: Situation, scratch: Scratch, land: Land, time_s: float) -> None:
    """Set the watch's plan."""
    wish = seen.wish
    if not watch.evading:
        watch.base_east, watch.base_north = wish[0], wish[1]
    cost, safe_mps = _lay_ours(helm, seen, scratch, land, wish, True)
    cost += _SHIRKING_COST * seen.meeting
    danger, not_to_port = cost > 0.0, False
    holding_off = watch.evading and seen.open_water and wish[0] * watch.base_east + wish[1] * watch.base_north > 0.4
    for number in range(seen.neighbours):
        her = scratch.neighbours[number]
        her.suspect = number
        alarm = 1.0 if watch.evading else her.alarm
        near, side, danger_s = passing(her, scratch.paths[number], scratch.paths[NEIGHBOURS], alarm, her.horizon_s)
        danger |= danger_s < (2.0 * her.horizon_s if watch.evading else her.act_s)
        not_to_port |= her.not_to_port and danger_s < 2.0 * her.horizon_s
        if holding_off and still_closing(her, scratch.paths[number], scratch.paths[NEIGHBOURS]):
            danger = not_to_port = True
        cost += near + side
    cost += _port_turn_cost(watch, seen, wish, not_to_port and watch.evading)
    if not danger:
        watch.evading, watch.safe_mps, watch.cost = False, safe_mps, 0.0
        return
    best, evading = wish, False
    if watch.evading:
        held = _alternative(helm, seen, watch.east, watch.north, watch.speed_mps)
        held_cost, held_safe_mps = _cost(helm, watch, seen, scratch, land, held, not_to_port, math.inf)
        if held_cost - _CHANGE_COST < cost:
            best, cost, safe_mps, evading = held, held_cost - _CHANGE_COST, held_safe_mps, True
    patience_s = _SEARCH_EVERY_S if helm.escorted < 0 and math.isnan(seen.offing_m) else 15.0
    if cost > watch.cost + 0.5 or cost > 12.0 or not time_s < watch.searched_s + patience_s:
        for number in range(_candidate_count()):
            east, north, speed_mps = _candidate(helm, seen, number)
            if not math.isnan(speed_mps):
                plan = _alternative(helm, seen, east, north, speed_mps)
                plan_cost, plan_safe_mps = _cost(helm, watch, seen, scratch, land, plan, not_to_port, cost)
                if plan_cost < cost:
                    best, cost, safe_mps, evading = plan, plan_cost, plan_safe_mps, True
                    watch.cost = cost - _CHANGE_COST
        watch.searched_s, watch.cost = time_s, min(watch.cost, cost) if evading and watch.cost > cost - 1.0 else cost
    watch.east, watch.north, watch.speed_mps, watch.run_m = best[0], best[1], best[2], best[3]
    watch.evading, watch.safe_mps = evading, safe_mps


@inner_kernel
def _candidate_count() -> int:
    return 6 * len(_ALTERATIONS) + 9


@inlined_kernel
def _candidate(helm: Record, seen: Situation, number: int) -> Way:
    """Return a course and speed to try, or a speed of NaN. The last few keep near her present heading."""
    wish, full_mps = seen.wish, helm.max_speed_mps
    pace, turn = number // len(_ALTERATIONS), number % len(_ALTERATIONS)
    east, north = wish[0], wish[1]
    if pace == 6:
        east, north, pace, turn = seen.now[0], seen.now[1], 2 * (turn // 3) + (turn >= 6), (0, 3, 4)[turn % 3]
    elif pace == 5 and turn > 0 and seen.now[2] < 0.5:
        return east, north, math.nan
    sine, cosine = _ALTERATIONS[turn]
    speed_mps = (wish[2], 0.6 * wish[2], 0.3 * wish[2], 0.4 * full_mps, full_mps, 0.0)[pace]
    useless = (pace < 3 and speed_mps < 0.3) or (2 < pace < 5 and speed_mps < 1.15 * wish[2])
    if useless or (seen.open_water and cosine > 0.0 and 0.0 < abs(sine) < _CLEAR_SHARE * seen.alteration):
        speed_mps = math.nan
    return east * cosine + north * sine, north * cosine - east * sine, speed_mps


@inner_kernel
def _alternative(helm: Record, seen: Situation, east: float, north: float, speed_mps: float) -> Plan:
    """Return this course and speed as a plan. A ship that is about to stop does not mean to run on for ever."""
    stops = seen.wish[4] == 0.0 and seen.wish[5] == 0.0
    run_m = max(seen.wish[3], 12.0 * helm.length_m + 600.0) if stops else math.inf
    return east, north, speed_mps, run_m, 0.0, 0.0


@inner_kernel
def _cost(
    helm: Record,
    watch: Record,
    seen: Situation,
    scratch: Scratch,
    land: Land,
    plan: Plan,
    not_to_port: bool,
    most: float,
) -> tuple[float, float]:
    """Return the plan's cost, or any above `most` once that is certain, and the speed that the land allows."""
    cost = _departure(helm, watch, seen, plan, not_to_port)
    if cost >= most:
        return cost, math.inf
    land_cost, safe_mps = _lay_ours(helm, seen, scratch, land, plan, False)
    cost += land_cost
    neighbours = scratch.neighbours
    for rank in range(seen.neighbours if cost < most else 0):
        number = neighbours[rank].suspect
        her = neighbours[number]
        near, side, _ = passing(her, scratch.paths[number], scratch.paths[NEIGHBOURS], 1.0, her.horizon_s)
        cost += near + side
        if cost >= most:  # she is likely to rule out the next plan too
            neighbours[rank].suspect, neighbours[rank // 3].suspect = neighbours[rank // 3].suspect, number
            break
    return cost, safe_mps


@inlined_kernel
def _departure(helm: Record, watch: Record, seen: Situation, plan: Plan, not_to_port: bool) -> float:
    """Return the cost of differing from the suggestion."""
    wish, now = seen.wish, seen.now
    starboard, ahead = plan[0] * wish[1] - plan[1] * wish[0], plan[0] * wish[0] + plan[1] * wish[1]
    chord = math.sqrt(max(2.0 - 2.0 * ahead, 0.0))
    purpose = clip(5.0 * wish[2] / helm.max_speed_mps, 0.1, 1.0)  # with no way on, any direction is as good
    turning = purpose * chord * (1.2 + 0.2 * chord * chord)
    slowing = max(1.0 - plan[2] / wish[2], 0.0) * purpose * seen.slowing_cost if wish[2] > 0.0 else 0.0
    hurrying = 1.0 + 1.5 * (plan[2] - wish[2]) / helm.max_speed_mps if plan[2] > 1.1 * wish[2] + 0.1 else 0.0
    if seen.speed_first:
        return float(2.0 * turning + (chord > 0.02) + 0.3 * (slowing + hurrying))
    if ahead < 0.0 and not math.isnan(seen.half_width_m):
        turning += _TURNING_ABOUT_COST
    turning *= 1.2 if starboard < -0.02 else 1.0
    if seen.open_water:
        # Running beside a ship that we must cross never ends, whereas slowing lets her by.
        long_held = clip(watch.held_up_s / 400.0 - 0.6, 0.0, 1.0)
        turning *= 1.0 + 2.5 * long_held * plan[2] / max(wish[2], plan[2], 0.1)
        slowing *= 2.6 - 1.4 * long_held
        turning += _SHIRKING_COST * (seen.meeting and starboard < _CLEAR_SHARE**2 * seen.alteration)
    else:
        # Where there is little room, she takes way off sooner than throw the helm over.
        turning *= 1.0 + clip(watch.held_up_s / 600.0 - 0.5, 0.0, 1.0) * now[2] / helm.max_speed_mps
        turning += 1.5 * (1.0 - plan[0] * now[0] - plan[1] * now[1]) * now[2] / helm.max_speed_mps
        slowing *= 1.7
    if plan[2] == 0.0:
        impatience = min(watch.stalled_s / 60.0, _OPEN_IMPATIENCE if seen.open_water else MOST_IMPATIENCE)
        slowing += purpose * (0.4 + impatience) * (wish[2] > 0.0)
    return float(turning + slowing + hurrying + _port_turn_cost(watch, seen, plan, not_to_port))


@inner_kernel
def _port_turn_cost(watch: Record, seen: Situation, plan: Plan, not_to_port: bool) -> float:
    to_port = (
        plan[0] * seen.now[1] - plan[1] * seen.now[0] < -0.05
        and plan[0] * watch.base_north - plan[1] * watch.base_east < -0.05
    )
    return _TO_PORT_COST * (not_to_port and to_port) * (1.0 if seen.open_water else 0.1)


@inner_kernel
def _lay_ours(
    helm: Record, seen: Situation, scratch: Scratch, land: Land, plan: Plan, wished: bool
) -> tuple[float, float]:
    """Lay our path, cut short by any land, and return what the land costs and the speed that it allows."""
    now, turn = seen.now, turn_for(helm, seen.now, plan)
    cost, safe_mps = 0.0, math.inf
    if not math.isnan(seen.offing_m):
        east, north, speed_mps, run_m, then_east_mps, then_north_mps = plan
        needed_m = stopping_m(helm, now[2])
        # With a goal she has a route to it. With none, slowing is no answer to land ahead: she turns along the coast.
        bound = not math.isnan(helm.goal_east_m)
        look_m = max((speed_mps if bound else seen.wish[2]) * seen.look_ahead_s, 2.0 * stopping_m(helm, speed_mps))
        stops = then_east_mps == 0.0 and then_north_mps == 0.0
        most_m = max(min(look_m, run_m) if stops else look_m, needed_m)
        free_m = free_run_m(land, (seen.x, seen.y), now, turn, plan, seen.offing_m, most_m)
        if free_m < most_m:
            # She keeps to a speed from which she can stop well short.
            safe_mps = math.sqrt(1.2 * helm.deceleration_mps2 * max(free_m - 3.0 * now[2], 0.0))
            safe_mps = min(safe_mps, free_m / 6.0)
            cost = _AGROUND_COST * max(1.0 - free_m / needed_m, 0.0) if needed_m > 1.0 else 0.0
            hindered = max(1.0 - safe_mps / speed_mps, 0.0) if speed_mps > 0.0 else 0.0
            if not bound:
                cost += 6.0 + 8.0 * (1.0 - free_m / most_m) + 3.0 * hindered
            elif not wished or hindered > 0.8:
                cost += (3.0 + min(seen.stalled_s / 60.0, MOST_IMPATIENCE) * (hindered > 0.8)) * hindered
                cost += max(1.0 - free_m / look_m, 0.0) if speed_mps > 0.0 else 0.0
            if free_m < run_m:
                run_m, then_east_mps, then_north_mps = free_m, 0.0, 0.0
            plan = (east, north, min(speed_mps, safe_mps), run_m, then_east_mps, then_north_mps)
        cost += _swinging_cost(seen, land, turn, needed_m)
    lay_path(scratch.paths[NEIGHBOURS], (0.0, 0.0), helm, now, turn, plan)
    return cost, safe_mps


@inner_kernel
def _swinging_cost(seen: Situation, land: Land, turn: Turn, needed_m: float) -> float:
    """Return the cost of being unable to stop on the chord of the turn, which lies inside the path that is laid."""
    first_m = turn[1] - 0.4 * turn[2]
    if needed_m <= first_m:
        return 0.0
    corner = (seen.x + first_m * seen.now[0] / land.cell_m, seen.y + first_m * seen.now[1] / land.cell_m)
    short_m = needed_m - first_m - straight_run_m(land, corner, (turn[3], turn[4]), seen.offing_m, needed_m)
    return 0.2 * _AGROUND_COST * max(short_m / needed_m, 0.0)
