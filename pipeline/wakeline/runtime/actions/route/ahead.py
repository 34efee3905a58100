"""The way that a ship's run will take, shown to her avoidance."""

import math

from wakeline.compiled import inner_kernel
from wakeline.geometry.angles import right_ahead
from wakeline.geometry.nearby import length
from wakeline.runtime.actions.route.runs import MOST_DEVIATIONS, Motion, split
from wakeline.runtime.actions.route.sections import (
    first_way_from,
    knot_before,
    pace_of,
    place_on,
    section_ahead,
    section_on,
)
from wakeline.runtime.actions.route.tables import LaneMap
from wakeline.runtime.fairways import POINTS, add_point
from wakeline.runtime.records import Record

_POINT_EVERY_S = 25.0  # so that the points reach ten minutes ahead
_ASTERN_M = 60.0
_LEAST_HALF_WIDTH_M = 120.0  # few trips show a narrow lane, but there was room to pass another ship


@inner_kernel
def show_lane(lane_map: LaneMap, routine: Record, run: Record, own: Motion, fairway: Record) -> None:
    """Write her own track into the fairway, through the forks that she will take, as far as her next stop."""
    here = section_ahead(lane_map, run, 0.0)
    (x_m, y_m, _), middle = place_on(here, run), here.middle
    gap_x_m, gap_y_m, lane_mps = run.gap_x.size_m, run.gap_y.size_m, max(length(middle.x_mps, middle.y_mps), 1e-6)
    fairway.half_width_m = max(MOST_DEVIATIONS * here.width_m, _LEAST_HALF_WIDTH_M)
    fairway.place_m = (x_m - middle.x_m) * here.right_x + (y_m - middle.y_m) * here.right_y
    fairway.speed_mps, fairway.kept_m = lane_mps * pace_of(routine, run, middle), 0.0
    fairway.sailed, fairway.guessed, fairway.stops = True, False, False
    astern = _ASTERN_M / lane_mps
    _add(fairway, run, own, x_m + gap_x_m - astern * middle.x_mps, y_m + gap_y_m - astern * middle.y_mps)
    lane, knot, way, at_s, choice = lane_map.lanes[run.lane], run.knot, run.way, run.at_s, run.choice
    for _ in range(4 * POINTS):
        knot = knot_before(lane_map, lane, knot, at_s)
        section = section_on(lane_map, knot, at_s)
        x_m, y_m, _ = place_on(section, run)
        if not _add(fairway, run, own, x_m + gap_x_m, y_m + gap_y_m):
            return
        taken = False
        while not taken and way < lane.end_way and lane_map.ways[way].at_s <= at_s:
            (taken, choice), way = split(choice, lane_map.ways[way].share), way + 1
        if taken and lane_map.ways[way - 1].to >= 0:
            lane, at_s = lane_map.lanes[lane_map.ways[way - 1].to], lane_map.ways[way - 1].joins_s
            knot, way = knot_before(lane_map, lane, lane.first_knot, at_s), first_way_from(lane_map, lane, at_s)
            to_x_m, to_y_m, _ = place_on(section_on(lane_map, knot, at_s), run)
            gap_x_m, gap_y_m = gap_x_m + x_m - to_x_m, gap_y_m + y_m - to_y_m
        elif taken or at_s >= lane.end_s:
            fairway.stops = taken and lane_map.ways[way - 1].stop >= 0
            return
        step_s = min(_POINT_EVERY_S, (lane_map.ways[way].at_s if way < lane.end_way else lane.end_s) - at_s)
        kept = math.exp(-max(step_s, 0.0) / routine.turning_s)  # about as the follower closes a gap
        at_s, gap_x_m, gap_y_m = at_s + max(step_s, 1e-6), kept * gap_x_m, kept * gap_y_m


@inner_kernel
def _add(fairway: Record, run: Record, own: Motion, x_m: float, y_m: float) -> bool:
    east_m, north_m = right_ahead(x_m - own.x_m, y_m - own.y_m, -run.bow_deg)
    return add_point(fairway, east_m, north_m)
