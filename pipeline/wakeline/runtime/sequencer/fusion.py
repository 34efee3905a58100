"""Fusion: the wishes of each entity's active actions, added as vectors."""

import math

from wakeline.compiled import Floats, Ints, inlined_kernel, lean_kernel
from wakeline.geometry.angles import bearing_deg, east_north
from wakeline.geometry.nearby import length
from wakeline.runtime.records import Record, Table
from wakeline.runtime.tables import ACHIEVED, ACTIVE, REACHED, STOPPED_MPS


@lean_kernel
def fuse(helms: Table, steps: Table, own: Ints, motion: Floats, hull: Floats, time_s: float, command: Floats) -> int:
    """Write each entity's orders into the command, and return how many steps have news."""
    news = 0
    for place in range(len(helms)):
        helm, row = helms[place], own[place]
        count, east_mps, north_mps, alt_m = 0.0, 0.0, 0.0, math.nan
        orders, helm.flown = (math.nan, math.nan, math.nan, math.nan), False
        for number in range(helm.first_step, helm.end_step):
            step = steps[number]
            if step.status == ACTIVE:
                if not math.isnan(step.speed_mps):
                    orders = (step.course_deg, step.speed_mps, step.turn_rate_dps, step.climb_mps)
                    course_deg = motion[4, row] if math.isnan(step.course_deg) else step.course_deg
                    step.east_mps, step.north_mps = east_north(step.speed_mps, course_deg)
                    step.course_deg = step.speed_mps = step.turn_rate_dps = step.climb_mps = math.nan
                if not math.isnan(step.east_mps):
                    helm.arrived = False
                    count, east_mps, north_mps = count + 1, east_mps + step.east_mps, north_mps + step.north_mps
                    alt_m = alt_m if math.isnan(step.alt_m) else step.alt_m
                    step.east_mps = step.alt_m = math.nan
                _take_note(helm, step, time_s)
            step.fresh = False
            news += step.news != 0
        if hull[row] <= 0.0:  # disabled, so others must not count on her to give way
            helm.avoid_entities = helm.avoid_land = -1
        helm.steered = count > 0
        if helm.flown:  # these stand by for a filter that takes the aircraft from its pilot
            count, orders, alt_m = 1, (motion[4, row], motion[3, row], math.nan, math.nan), motion[2, row]
        if count == 1 and not math.isnan(orders[1]):  # orders that stand alone are passed on as they are
            helm.east_mps, helm.north_mps = east_mps, north_mps
            helm.held_course_deg = helm.held_alt_m = math.nan
            command[0, place], command[1, place], command[3, place], command[4, place] = orders
            command[2, place] = alt_m
        else:
            _order(helm, count, (east_mps, north_mps, alt_m), motion[:, row], command[:, place])
    return news


@inlined_kernel
def _take_note(helm: Record, step: Record, time_s: float) -> None:
    """Note the filters that an active step switches on, and what its action has found."""
    helm.flown |= step.piloted and not step.finished
    if step.avoids_entities:
        step.holds, helm.avoid_entities = True, step.order
    if step.avoids_land:
        step.holds, helm.avoid_land = True, step.order
    if step.holds and math.isnan(step.reached_s):
        step.reached_s = time_s
        step.news |= REACHED * step.has_goal
    if step.finished:
        step.status = ACHIEVED
        helm.arrived |= step.halts and not helm.airborne


@inlined_kernel
def _order(helm: Record, count: float, wish: tuple[float, float, float], motion: Floats, command: Floats) -> None:
    """Turn the sum of `count` wishes into orders. With none, the entity keeps to what it was doing."""
    east_mps, north_mps, alt_m = wish
    if count != 1:
        helm.arrive_s, helm.goal_east_m, helm.goal_north_m = math.inf, math.nan, math.nan
    if count == 0:
        if math.isnan(helm.held_course_deg):
            helm.held_course_deg, helm.held_speed_mps = motion[4], 0.0 if helm.arrived else motion[3]
        east_mps, north_mps = east_north(helm.held_speed_mps, helm.held_course_deg)
    else:
        helm.held_course_deg = math.nan
    speed_mps = length(east_mps, north_mps)
    share = helm.max_speed_mps / speed_mps if speed_mps > helm.max_speed_mps else 1.0
    helm.east_mps, helm.north_mps = share * east_mps, share * north_mps
    command[0] = bearing_deg(east_mps, north_mps) if speed_mps > STOPPED_MPS else motion[4]
    command[1] = share * speed_mps if speed_mps > STOPPED_MPS else 0.0
    command[2] = command[3] = command[4] = math.nan
    if helm.airborne:
        if not math.isnan(alt_m) or math.isnan(helm.held_alt_m):
            helm.held_alt_m = motion[2] if math.isnan(alt_m) else alt_m
        command[1] = max(length(command[1], motion[5] if count else 0.0), helm.min_speed_mps)
        command[2] = helm.held_alt_m
