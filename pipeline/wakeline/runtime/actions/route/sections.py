"""A lane at one place along it, and where a run belongs there."""

import math
from typing import NamedTuple

from wakeline.compiled import inlined_kernel, inner_kernel
from wakeline.geometry.nearby import clip
from wakeline.runtime.actions.route.curves import hermite
from wakeline.runtime.actions.route.routine import SLOWEST_SHARE
from wakeline.runtime.actions.route.runs import MOST_DEVIATIONS, Motion, deviations, drawn
from wakeline.runtime.actions.route.tables import LaneMap
from wakeline.runtime.records import Record

_MOST_SLIP_TURNS = 0.5  # how far along a lane a run is moved, to be abreast of the entity
_LEAD_IN_TURNS = 2.0  # and how far back at its beginning, where the lane is continued straight
_MOMENT_S = 0.5  # over which a velocity is taken


class Section(NamedTuple):
    middle: Motion
    right_x: float  # across the lane. It shortens through a hairpin, so that an offset crosses over smoothly
    right_y: float
    width_m: float
    height_spread_m: float
    variety: float  # the share of those spreads that runs are drawn over: none where too few trips showed any
    closing_s: float
    ground_m: float  # the height of a runway near by, or NaN
    on_ground: bool


@inlined_kernel
def knot_before(lane_map: LaneMap, lane: Record, knot: int, at_s: float) -> int:
    """Return the knot that begins the leg at this time, searching from a knot near by."""
    knot = min(max(knot, lane.first_knot), lane.last_knot - 1)
    while knot < lane.last_knot - 1 and lane_map.knots[knot + 1].at_s <= at_s:
        knot += 1
    while knot > lane.first_knot and lane_map.knots[knot].at_s > at_s:
        knot -= 1
    return knot


@inner_kernel
def first_way_from(lane_map: LaneMap, lane: Record, at_s: float) -> int:
    number = int(lane.first_way)
    while number < lane.end_way and lane_map.ways[number].at_s < at_s - 1e-6:
        number += 1
    return number


@inlined_kernel
def section_on(lane_map: LaneMap, knot: int, at_s: float) -> Section:
    """Return the lane on the leg from this knot. Beyond its ends it runs straight on."""
    start, end = lane_map.knots[knot], lane_map.knots[knot + 1]
    leg_s = end.at_s - start.at_s
    share = clip((at_s - start.at_s) / leg_s, 0.0, 1.0)
    beyond_s = at_s - start.at_s - share * leg_s
    x_m, x_mps = hermite(start.x_m, start.x_mps, end.x_m, end.x_mps, leg_s, share)
    y_m, y_mps = hermite(start.y_m, start.y_mps, end.y_m, end.y_mps, leg_s, share)
    up_m, climb_mps = hermite(start.height_m, start.climb_mps, end.height_m, end.climb_mps, leg_s, share)
    return Section(
        Motion(x_m + beyond_s * x_mps, y_m + beyond_s * y_mps, up_m + beyond_s * climb_mps, x_mps, y_mps, climb_mps),
        start.right_x + share * (end.right_x - start.right_x),
        start.right_y + share * (end.right_y - start.right_y),
        start.width_m + share * (end.width_m - start.width_m),
        start.height_spread_m + share * (end.height_spread_m - start.height_spread_m),
        start.variety + share * (end.variety - start.variety),
        start.closing_s + share * (end.closing_s - start.closing_s),
        end.ground_m if math.isnan(start.ground_m) else start.ground_m,
        (start.on_ground or share >= 1.0) and end.on_ground,
    )


@inner_kernel
def section_ahead(lane_map: LaneMap, run: Record, ahead_s: float) -> Section:
    at_s = run.at_s + ahead_s
    return section_on(lane_map, knot_before(lane_map, lane_map.lanes[run.lane], run.knot, at_s), at_s)


@inlined_kernel
def pace_of(routine: Record, run: Record, middle: Motion) -> float:
    """Return how fast the run gets along the lane, as a share of the lane's speed, less what crossing it costs."""
    pace = math.exp(run.pace.carried + drawn(run.pace, 0.0) * routine.pace_spread)
    square_mps2 = max(middle.x_mps**2 + middle.y_mps**2, 1e-9)
    crossing = (run.gap_x.rate_mps * middle.y_mps - run.gap_y.rate_mps * middle.x_mps) / square_mps2
    return math.sqrt(max(pace * pace - crossing * crossing, 0.25 * pace * pace))


@inlined_kernel
def place_on(section: Section, run: Record, ahead_s: float = 0.0) -> tuple[float, float, float]:
    """Return where the run belongs in this section, once its gap has closed. It gets there so much later than now."""
    offset, rise = deviations(run.offset, section.variety, ahead_s), deviations(run.rise, section.variety, ahead_s)
    return (
        section.middle.x_m + offset * section.width_m * section.right_x,
        section.middle.y_m + offset * section.width_m * section.right_y,
        section.middle.height_m + rise * section.height_spread_m,
    )


@inner_kernel
def enter(lane_map: LaneMap, routine: Record, run: Record, own: Motion, lane_number: int, at_s: float) -> None:
    """Put the run on a lane, abreast of where it is, with no jump in where it belongs or in how it moves."""
    lane = lane_map.lanes[lane_number]
    run.lane, run.at_s, run.way = lane_number, at_s, first_way_from(lane_map, lane, at_s)
    middle = section_ahead(lane_map, run, 0.0).middle
    square_mps2 = max(middle.x_mps**2 + middle.y_mps**2, (SLOWEST_SHARE * routine.cruising_mps) ** 2)
    ahead_s = ((own.x_m - middle.x_m) * middle.x_mps + (own.y_m - middle.y_m) * middle.y_mps) / square_mps2
    slip_s = _MOST_SLIP_TURNS * routine.turning_s
    run.at_s += clip(ahead_s, -slip_s if at_s > slip_s else -_LEAD_IN_TURNS * routine.turning_s, slip_s)
    run.knot = knot_before(lane_map, lane, run.knot, run.at_s)
    here = section_ahead(lane_map, run, 0.0)
    middle = here.middle
    offset = ((own.x_m - middle.x_m) * here.right_x + (own.y_m - middle.y_m) * here.right_y) / max(here.width_m, 1e-6)
    rise = (own.height_m - middle.height_m) / max(here.height_spread_m, 1e-6)
    run.offset.carried = clip(offset, -MOST_DEVIATIONS, MOST_DEVIATIONS) - here.variety * drawn(run.offset, 0.0)
    run.rise.carried = clip(rise, -MOST_DEVIATIONS, MOST_DEVIATIONS) - here.variety * drawn(run.rise, 0.0)
    run.gap_x.rate_mps, run.gap_y.rate_mps = own.x_mps, own.y_mps  # so far, right only across the lane
    (x_m, y_m, height_m), pace = place_on(here, run), pace_of(routine, run, middle)
    next_x_m, next_y_m, next_height_m = place_on(section_ahead(lane_map, run, pace * _MOMENT_S), run, _MOMENT_S)
    _open(run.gap_x, own.x_m - x_m, own.x_mps - (next_x_m - x_m) / _MOMENT_S)
    _open(run.gap_y, own.y_m - y_m, own.y_mps - (next_y_m - y_m) / _MOMENT_S)
    _open(run.gap_height, own.height_m - height_m, own.climb_mps - (next_height_m - height_m) / _MOMENT_S)


@inlined_kernel
def _open(gap: Record, size_m: float, rate_mps: float) -> None:
    gap.size_m, gap.rate_mps = size_m, rate_mps
