"""Where in a routine an entity is, judged by its place, height and velocity.

Every stretch of every lane is weighed by how many passed there and by a kernel of its distance from the entity.
"""

import math

import numpy as np

from wakeline.compiled import Floats, Ints, inlined_kernel, inner_kernel, kernel
from wakeline.geometry.angles import right_ahead
from wakeline.geometry.nearby import clip, length
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.actions.route.itineraries import itinerary
from wakeline.runtime.actions.route.routine import SLOWEST_SHARE
from wakeline.runtime.actions.route.runs import UNDER_WAY, Motion, deviation, drawn, wander
from wakeline.runtime.actions.route.sections import enter, section_on
from wakeline.runtime.actions.route.stops import place_near, stop
from wakeline.runtime.actions.route.tables import LaneMap
from wakeline.runtime.draws import next_draw
from wakeline.runtime.records import Record

FAR = 4.0  # bandwidths from every lane, beyond which an entity does not join one
_NEAR = 2.0  # within which one that was far then comes to join

# The kernel's bandwidths, chosen on held-out circuits, arrivals and ferries. The score is flat around them.
_NEAR_TURNS = 0.3  # in place: the distance that is run in this many turning times
_FLATNESS = 0.5  # in height, as a share of that
_VELOCITY_SHARE = 0.3  # in each part of the velocity, as a share of the speed
_TURNED_DEG = 30.0  # in the rate of turn, over one turning time
_SLOW_SHARE = 0.3  # of cruising speed, below which the bandwidths stop shrinking
_FREEDOM = 6  # of Student's t, whose long tails let the nearest lanes count where none is close
_PACE_KEPT = 0.8  # of the difference from the lane's speed at the start; the rest is noise, or passes at once
_PACE_HEAD_START = 0.25  # of the way to its first draw, since speeds drift apart fastest at first
_DELAY_SPREAD = 1.0  # in the logarithm of how soon a run comes on to its lane: some turn at once, and some hold on
_MOST_PACE = 0.5  # the logarithm of a ratio of speeds
_LASTING_TURNS = 4.0  # a lane that ends sooner than this counts for less: there is little of the routine left on it
_VEER_DEG, _VEER_TURNS = 20.0, 4.0  # off the lanes: the spread of her turn in one turning time, and how long it lasts
_ROOM = 1.3  # times its tightest turn, that it allows itself on the way to a far lane
_GENTLY, _SLOPE = 0.5, 0.05  # on that way: the share of its braking that it uses, and a 3° descent
_LOOKS_PER_TURN = 3  # stretches that are weighed in each turning time
_MOST_LOOKS, _MOST_STRETCHES = 1000, 16_384  # on one leg, and in all


@kernel
def join(
    lane_map: LaneMap, routine: Record, run: Record, helm: Record, own: Motion, turn_dps: float, time_s: float
) -> None:
    """Put the run at a place or on a lane. If none is near, let it go on as it is and look again soon.

    A vessel may be on a passage that was never shown. She roams for what is left of it, then makes for a lane.
    A routine around another entity is an order to go to her, so from afar it makes for the busiest lane at once.
    """
    first = math.isnan(run.height_m)
    if first:
        run.x_mps, run.y_mps, run.height_m = own.x_mps, own.y_mps, own.height_m
    run.next_s = time_s + routine.turning_s / _LOOKS_PER_TURN
    place = place_near(lane_map, routine, own)
    distance, knots, times_s, weights = survey(lane_map, routine, own, turn_dps)
    near = place >= 0 or distance < (FAR if first else _NEAR)
    astray = not near and run.reference < 0 and not helm.airborne
    if astray and first and length(own.x_mps, own.y_mps) > UNDER_WAY_MPS:
        run.roams_until_s = time_s + next_draw(helm) * routine.longest_lane_s  # she may be anywhere along it
        run.veer.last, run.veer.next, run.veer.fade_s = (
            deviation(helm),
            deviation(helm),
            _VEER_TURNS * routine.turning_s,
        )
    if astray and time_s < run.roams_until_s:
        _roam(routine, run, helm)
    elif astray:
        swung = _make_for_nearest(lane_map, routine, run, own)
        distance, knots, times_s, weights = survey(lane_map, routine, swung, math.nan)
        near = distance < _NEAR
    if not near:
        if run.reference >= 0:
            _make_for_lanes(lane_map, routine, run, helm, own)
        return
    for trait, fade_s in ((run.offset, routine.offset_s), (run.rise, routine.height_s), (run.pace, routine.pace_s)):
        trait.next, trait.fade_s = deviation(helm), fade_s
    run.delay, run.pace.phase = math.exp(_DELAY_SPREAD * deviation(helm)), _PACE_HEAD_START
    if place >= 0:
        stop(lane_map, run, helm, place, time_s, next_draw(helm))
        return
    stretch, run.choice = itinerary(lane_map, routine, helm, knots, times_s, weights)
    run.mode, run.knot, run.choice_width = UNDER_WAY, knots[stretch], 1.0
    lane = lane_map.knots[run.knot].lane
    middle, slow_mps = section_on(lane_map, run.knot, times_s[stretch]).middle, SLOWEST_SHARE * routine.cruising_mps
    ratio = (length(own.x_mps, own.y_mps) + slow_mps) / (length(middle.x_mps, middle.y_mps) + slow_mps)
    run.came_from = lane_map.lanes[lane].came_from
    run.pace.carried = _PACE_KEPT * clip(math.log(ratio), -_MOST_PACE, _MOST_PACE)
    enter(lane_map, routine, run, own, lane, times_s[stretch])


@inner_kernel
def _roam(routine: Record, run: Record, helm: Record) -> None:
    """Turn her wish by a rate that itself wanders: a correlated random walk, since nothing says where she is bound."""
    wander(run.veer, helm, routine.turning_s / _LOOKS_PER_TURN)
    run.x_mps, run.y_mps = right_ahead(run.x_mps, run.y_mps, drawn(run.veer, 0.0) * _VEER_DEG / _LOOKS_PER_TURN)


@inner_kernel
def _make_for_nearest(lane_map: LaneMap, routine: Record, run: Record, own: Motion) -> Motion:
    """Wish to go to the nearest point of a lane, and return her motion as it would be if she turned along it here."""
    least_m, nearest, at_s = math.inf, routine.first_knot, 0.0
    for knot in range(routine.first_knot, routine.end_knot - 1):
        start, end = lane_map.knots[knot], lane_map.knots[knot + 1]
        if start.lane == end.lane:
            leg_x_m, leg_y_m = end.x_m - start.x_m, end.y_m - start.y_m
            x_m, y_m = own.x_m - start.x_m, own.y_m - start.y_m
            share = clip((x_m * leg_x_m + y_m * leg_y_m) / (leg_x_m**2 + leg_y_m**2), 0.0, 1.0)
            off_m = length(x_m - share * leg_x_m, y_m - share * leg_y_m)
            if off_m < least_m:
                least_m, nearest, at_s = off_m, knot, start.at_s + share * (end.at_s - start.at_s)
    there = section_on(lane_map, nearest, at_s).middle
    x_m, y_m = there.x_m - own.x_m, there.y_m - own.y_m
    rate = min(routine.cruising_mps / max(length(x_m, y_m), 1e-6), 1.0 / (_NEAR_TURNS * routine.turning_s))
    run.x_mps, run.y_mps = rate * x_m, rate * y_m
    return Motion(own.x_m, own.y_m, own.height_m, there.x_mps, there.y_mps, own.climb_mps)


@inner_kernel
def _make_for_lanes(lane_map: LaneMap, routine: Record, run: Record, helm: Record, own: Motion) -> None:
    """Wish to come up from astern to the beginning of the busiest lane, at its speed and height."""
    start = lane_map.knots[routine.gate]
    lane_mps = max(length(start.x_mps, start.y_mps), 1e-6)
    along_x, along_y, radius_m = start.x_mps / lane_mps, start.y_mps / lane_mps, _ROOM * lane_mps / helm.turn_rate
    x_m, y_m = start.x_m - own.x_m, start.y_m - own.y_m
    distance_m, astern_m = length(x_m, y_m), x_m * along_x + y_m * along_y
    lead_in_m, aside_m = min(0.5 * distance_m, 3.0 * radius_m), 0.0
    if astern_m < 0.0 or (astern_m < radius_m and own.x_mps * along_x + own.y_mps * along_y < 0.0):  # first downwind
        lead_in_m, aside_m = 3.0 * radius_m, math.copysign(2.0 * radius_m, y_m * along_x - x_m * along_y)
    x_m, y_m = x_m - lead_in_m * along_x + aside_m * along_y, y_m - lead_in_m * along_y - aside_m * along_x
    braking_mps = math.sqrt(lane_mps**2 + _GENTLY * helm.deceleration_mps2 * distance_m)
    speed_mps = min(max(length(own.x_mps, own.y_mps), routine.cruising_mps), braking_mps)
    run.x_mps, run.y_mps = speed_mps * x_m / max(length(x_m, y_m), 1e-6), speed_mps * y_m / max(length(x_m, y_m), 1e-6)
    run.height_m = clip(own.height_m, start.height_m, start.height_m + _SLOPE * distance_m)


@inlined_kernel
def _weigh(
    lane_map: LaneMap, routine: Record, own: Motion, turn_dps: float, knot: int, at_s: float, half_s: float
) -> tuple[float, float]:
    """Return the squared distance from a stretch of lane in bandwidths, and the stretch's weight."""
    start, here = lane_map.knots[knot], section_on(lane_map, knot, at_s)
    lane, middle = lane_map.lanes[start.lane], here.middle
    lane_mps = max(length(middle.x_mps, middle.y_mps), 1e-6)
    speed_mps = max(0.5 * (lane_mps + length(own.x_mps, own.y_mps)), _SLOW_SHARE * routine.cruising_mps)
    near_m, x_m, y_m = _NEAR_TURNS * routine.turning_s * speed_mps, own.x_m - middle.x_m, own.y_m - middle.y_m
    along_m2, aside_m2 = near_m**2 + (half_s * lane_mps) ** 2, near_m**2 + here.width_m**2
    height_m2 = (_FLATNESS * near_m) ** 2 + here.height_spread_m**2 + routine.field_spread_m**2
    off_mps2 = (own.x_mps - middle.x_mps) ** 2 + (own.y_mps - middle.y_mps) ** 2
    square = (
        ((x_m * middle.x_mps + y_m * middle.y_mps) / lane_mps) ** 2 / along_m2
        + ((x_m * middle.y_mps - y_m * middle.x_mps) / lane_mps) ** 2 / aside_m2
        + (own.height_m - middle.height_m) ** 2 / height_m2
        + (off_mps2 + (own.climb_mps - middle.climb_mps) ** 2) / (_VELOCITY_SHARE * speed_mps) ** 2
    )
    turning = 0.0 if math.isnan(turn_dps) else ((turn_dps - start.turn_dps) * routine.turning_s / _TURNED_DEG) ** 2
    density = (1.0 + (square + turning) / _FREEDOM) ** -_FREEDOM / math.sqrt(along_m2 * aside_m2 * height_m2)
    lasting = 1.0 if lane.leads_on else min((lane.end_s - at_s) / (_LASTING_TURNS * routine.turning_s), 1.0)
    return square, density * half_s * start.trips * lasting


@kernel
def survey(lane_map: LaneMap, routine: Record, own: Motion, turn_dps: float) -> tuple[float, Ints, Floats, Floats]:
    """Return the least distance from a lane in bandwidths, and of the near stretches the knots, times and weights."""
    least, count, knots = math.inf, 0, np.empty(_MOST_STRETCHES, np.int64)
    times_s, weights = np.empty(_MOST_STRETCHES), np.empty(_MOST_STRETCHES)
    reach_m = FAR * _NEAR_TURNS * routine.turning_s * max(length(own.x_mps, own.y_mps), routine.cruising_mps)
    for knot in range(routine.first_knot, routine.end_knot - 1):
        start, end = lane_map.knots[knot], lane_map.knots[knot + 1]
        within_m = reach_m + 0.5 * length(end.x_m - start.x_m, end.y_m - start.y_m) + FAR * start.width_m
        off_m = length(own.x_m - 0.5 * (start.x_m + end.x_m), own.y_m - 0.5 * (start.y_m + end.y_m))
        if start.lane != end.lane or off_m > within_m:
            continue
        looks = int(min(_LOOKS_PER_TURN * (end.at_s - start.at_s) / routine.turning_s, _MOST_LOOKS)) + 1
        half_s = 0.5 * (end.at_s - start.at_s) / looks
        for look in range(min(looks, _MOST_STRETCHES - count)):
            knots[count], times_s[count] = knot, start.at_s + (2 * look + 1) * half_s
            square, weights[count] = _weigh(lane_map, routine, own, turn_dps, knot, times_s[count], half_s)
            least, count = min(least, square), count + (square < 2 * FAR**2)
    return math.sqrt(least), knots[:count], times_s[:count], weights[:count]
