"""The follower: it takes a run along lanes, through forks and stops, and says how to move in the routine's frame.

It steers after a virtual target that runs along the lane at the lane's speed. The target waits for an entity that falls
behind, so one that has given way to traffic takes up the lane where it left it.
"""

import math

from wakeline.compiled import inlined_kernel, inner_kernel
from wakeline.geometry.nearby import clip, length
from wakeline.runtime.actions.route.routine import SLOWEST_SHARE
from wakeline.runtime.actions.route.runs import OVER, UNDER_WAY, WAITING, Motion, close, takes, wander
from wakeline.runtime.actions.route.sections import Section, enter, knot_before, pace_of, place_on, section_ahead
from wakeline.runtime.actions.route.stops import stop
from wakeline.runtime.actions.route.tables import LaneMap
from wakeline.runtime.records import Record
from wakeline.runtime.tables import BRAKING_SHARE

_CORRECTING_LAGS = 3.0  # an error is steered out in this many of the vehicle's lags, with hardly any overshoot
_STEEPEST_CUT = 0.7  # of the lane's speed: the most that is spent on an error, so that it cuts in at about 35°
_SETTLING_SHARE = 0.4  # of an offset's fading time: that in which a run's own velocity gives way to the lane's
_URGENT_LAGS = 20.0  # a gap that must close sooner than this is not put off
# The longest time in which a gap falls to 1/e. It is short for a vessel: nobody has sailed the water beside the lane.
_AIR_CLOSING_TURNS, _CLOSING_TURNS = 6.0, 0.6
_CLEAR_M = 3.0  # the least height over a runway, until the lane touches it


@inner_kernel
def follow(
    lane_map: LaneMap, routine: Record, run: Record, helm: Record, own: Motion, time_s: float, step_s: float
) -> None:
    """Move the run on by a step, and write in it the velocity and height that it wishes."""
    if run.mode == UNDER_WAY:
        _advance(lane_map, routine, run, helm, own, step_s)
        _take_branches(lane_map, routine, run, helm, own, time_s)
    if run.mode == WAITING and time_s >= run.next_s:
        way = lane_map.ways[run.way]
        run.mode, run.came_from, run.pace.carried = UNDER_WAY, run.place, 0.0
        enter(lane_map, routine, run, own, way.to, way.joins_s)
        run.gap_x.rate_mps = run.gap_y.rate_mps = 0.0
    if run.mode == UNDER_WAY:
        _steer(lane_map, routine, run, helm, own)
    elif run.mode == WAITING:
        run.x_mps = run.y_mps = run.climb_mps = 0.0


@inlined_kernel
def _advance(lane_map: LaneMap, routine: Record, run: Record, helm: Record, own: Motion, step_s: float) -> None:
    here = section_ahead(lane_map, run, 0.0)
    (x_m, y_m, _), middle = place_on(here, run), here.middle
    lane_mps = max(length(middle.x_mps, middle.y_mps), 1e-6)
    speed_mps = max(lane_mps, SLOWEST_SHARE * routine.cruising_mps)
    lead_m = (x_m + run.gap_x.size_m - own.x_m) * middle.x_mps + (y_m + run.gap_y.size_m - own.y_m) * middle.y_mps
    leash_m = _CORRECTING_LAGS * helm.lag_s * speed_mps
    run.at_s += step_s * pace_of(routine, run, middle) * clip(1.0 - lead_m / lane_mps / leash_m, 0.0, 3.0)
    run.knot = knot_before(lane_map, lane_map.lanes[run.lane], run.knot, run.at_s)
    wander(run.offset, helm, step_s)
    wander(run.rise, helm, step_s)
    wander(run.pace, helm, step_s)
    usual_s = min(here.closing_s, (_AIR_CLOSING_TURNS if helm.airborne else _CLOSING_TURNS) * routine.turning_s)
    closing_s = min(usual_s * run.delay, usual_s + run.delay * max(usual_s - _URGENT_LAGS * helm.lag_s, 0.0))
    settling_s = min(_SETTLING_SHARE * routine.offset_s * run.delay, max(closing_s / 2.0, helm.lag_s))
    closing_s = max(closing_s, length(run.gap_x.size_m, run.gap_y.size_m) / (_STEEPEST_CUT * speed_mps))
    close(run.gap_x, closing_s, settling_s, step_s)
    close(run.gap_y, closing_s, settling_s, step_s)
    # A descent that is put off cannot be made up, so the height follows the lane at once.
    close(run.gap_height, min(closing_s, usual_s) / 2.0, min(settling_s, _CORRECTING_LAGS * helm.lag_s), step_s)


@inlined_kernel
def _take_branches(lane_map: LaneMap, routine: Record, run: Record, helm: Record, own: Motion, time_s: float) -> None:
    lane, over = lane_map.lanes[run.lane], False
    while not over and run.way < lane.end_way and lane_map.ways[run.way].at_s <= run.at_s:
        way = lane_map.ways[run.way]
        run.way += 1
        over = takes(run, helm, way.share)
        if over and way.to >= 0:
            enter(lane_map, routine, run, own, way.to, way.joins_s)
            return
        if over and way.stop >= 0:
            stop(lane_map, run, helm, way.stop, time_s, 0.0)
            return
    if over or run.at_s >= lane.end_s:
        run.mode, run.place, run.way, run.next_s = WAITING if run.on_ground else OVER, -1, -1, math.inf


@inlined_kernel
def _steer(lane_map: LaneMap, routine: Record, run: Record, helm: Record, own: Motion) -> None:
    """Wish for the lane's velocity of a moment ahead, since the vehicle lags, and for what corrects the error."""
    lead_s, lane, here = 2.0 * helm.lag_s, lane_map.lanes[run.lane], section_ahead(lane_map, run, 0.0)
    pace = pace_of(routine, run, here.middle)
    ahead = section_ahead(lane_map, run, pace * lead_s)
    (x_m, y_m, height_m), (ahead_x_m, ahead_y_m, ahead_height_m) = place_on(here, run), place_on(ahead, run, lead_s)
    x_mps, y_mps = (ahead_x_m - x_m) / lead_s, (ahead_y_m - y_m) / lead_s
    error_x_m, error_y_m = x_m + run.gap_x.size_m - own.x_m, y_m + run.gap_y.size_m - own.y_m
    most_mps = _STEEPEST_CUT * max(length(x_mps, y_mps), SLOWEST_SHARE * routine.cruising_mps)
    gain = min(1.0 / (_CORRECTING_LAGS * helm.lag_s), most_mps / max(length(error_x_m, error_y_m), 1e-9))
    x_mps, y_mps = x_mps + run.gap_x.rate_mps + gain * error_x_m, y_mps + run.gap_y.rate_mps + gain * error_y_m
    share = 1.0
    if lane.ends_at_stop and not helm.airborne:  # a heavier ship than the teacher must take way off sooner
        end = lane_map.knots[lane.last_knot]
        left_m = max(length(end.x_m - x_m, end.y_m - y_m), (lane.end_s - run.at_s) * length(x_mps, y_mps) / 2.0)
        stopping_mps = math.sqrt(2.0 * BRAKING_SHARE * helm.deceleration_mps2 * (left_m + 0.5 * helm.length_m))
        share = min(stopping_mps / max(length(x_mps, y_mps), 1e-9), 1.0)
    run.x_mps, run.y_mps = share * x_mps, share * y_mps
    # A climb answers in half the time of a turn, for which the wings must first roll.
    run.climb_mps = (
        0.5 * ((ahead_height_m - height_m) / lead_s + pace * here.middle.climb_mps) + run.gap_height.rate_mps
    )
    behind_s = (error_x_m * x_mps + error_y_m * y_mps) / max(x_mps * x_mps + y_mps * y_mps, 1e-9)
    run.height_m = height_m + run.gap_height.size_m - run.climb_mps * clip(behind_s, -lead_s, lead_s)  # as abreast
    if helm.airborne and routine.has_field:
        _mind_the_ground(run, here, own)


@inlined_kernel
def _mind_the_ground(run: Record, here: Section, own: Motion) -> None:
    """Clear the run to use a runway near by, and keep it off the ground until the lane itself touches."""
    run.on_ground = here.on_ground and own.height_m < here.ground_m + _CLEAR_M
    run.surface_m = math.nan if math.isnan(here.ground_m) else min(here.ground_m, own.height_m)
    ground_m = 0.0 if math.isnan(here.ground_m) else here.ground_m
    least_m = min(0.5 * (here.middle.height_m + ground_m), here.middle.height_m)
    least_m += _CLEAR_M * (not here.on_ground and least_m < ground_m + _CLEAR_M)
    run.height_m = max(run.height_m, least_m)
    run.climb_mps = max(run.climb_mps, (least_m - run.height_m) / 4.0 + min(here.middle.climb_mps, 0.0))
    if run.on_ground:
        run.climb_mps = 0.0
