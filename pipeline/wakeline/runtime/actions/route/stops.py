"""Lying at a place: where to go next, and when."""

import math

from wakeline.compiled import inner_kernel
from wakeline.geometry.nearby import length
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.actions.route.routine import DAY_S
from wakeline.runtime.actions.route.runs import WAITING, Motion, deviation, takes
from wakeline.runtime.actions.route.tables import LaneMap
from wakeline.runtime.draws import next_draw
from wakeline.runtime.records import Record

_ALONGSIDE_TURNS = 0.25  # one that lies within this run of a place, at cruising speed, is there
_MOST_LATE = 0.25  # of the timetable's period. One that is later waits for the next departure


@inner_kernel
def place_near(lane_map: LaneMap, routine: Record, own: Motion) -> int:
    """Return the place at which the entity lies, or -1."""
    nearest, least_m = -1, _ALONGSIDE_TURNS * routine.turning_s * routine.cruising_mps
    if length(own.x_mps, own.y_mps) < UNDER_WAY_MPS:
        for number in range(routine.first_place, routine.end_place):
            place = lane_map.places[number]
            distance_m = length(place.x_m - own.x_m, place.y_m - own.y_m)
            if distance_m < least_m:
                nearest, least_m = number, distance_m
    return nearest


@inner_kernel
def stop(lane_map: LaneMap, run: Record, helm: Record, number: int, time_s: float, waited_share: float) -> None:
    """Lie at a place, where this share of the wait is over already, and settle the departure."""
    place = lane_map.places[number]
    run.mode, run.place, run.next_s, run.choice_width = WAITING, number, math.inf, 0.0
    run.way = _departure(lane_map, run, helm, place)
    if run.way < 0:
        return
    way, rank = lane_map.ways[run.way], place.first_wait + next_draw(helm) * (place.last_wait - place.first_wait)
    shorter_s, longer_s = lane_map.waits_s[int(rank)], lane_map.waits_s[min(int(rank) + 1, place.last_wait)]
    run.next_s = time_s + (1.0 - waited_share) * (shorter_s + rank % 1.0 * (longer_s - shorter_s))
    if not math.isnan(way.every_s + run.epoch_s):
        ready_s = time_s + (waited_share == 0.0) * lane_map.waits_s[place.first_wait]
        late_s = ((run.epoch_s + run.next_s) % DAY_S - way.first_s) % way.every_s
        due_s = run.next_s - late_s + way.every_s * (late_s > 0.5 * way.every_s)  # the nearest to the drawn wait
        due_s += way.every_s * (due_s < ready_s - _MOST_LATE * way.every_s)
        if not due_s - time_s > way.longest_wait_s:
            run.next_s = max(ready_s, due_s + way.spread_s * deviation(helm))
    if run.epoch_s > 0.0:  # a scenario with no start time counts from 0, and is not meant to open at night
        run.next_s += _laid_up_s(lane_map, lane_map.routines[run.routine], run.epoch_s + run.next_s)


@inner_kernel
def _laid_up_s(lane_map: LaneMap, routine: Record, utc_s: float) -> float:
    """Return how long it is from this time to the end of a lay-up, or 0 outside them all."""
    left_s = 0.0
    for number in range(routine.first_lay_up, routine.end_lay_up):
        lay_up = lane_map.lay_ups[number]
        left_s = max(left_s, (lay_up.to_s - lay_up.from_s) % DAY_S - (utc_s - lay_up.from_s) % DAY_S)
    return left_s


@inner_kernel
def _is_open(way: Record, run: Record) -> bool:
    return bool(way.came_from < 0 or way.came_from == run.came_from)


@inner_kernel
def _departure(lane_map: LaneMap, run: Record, helm: Record, place: Record) -> int:
    """Draw among the departures that are open to one who came from where the run did, or else among all."""
    total = open_total = 0.0
    for number in range(place.first_way, place.end_way):
        total += lane_map.ways[number].share
        open_total += lane_map.ways[number].share * _is_open(lane_map.ways[number], run)
    particular = open_total > 0.0 and run.came_from >= 0
    left = open_total if particular else total
    for number in range(place.first_way, place.end_way):
        way = lane_map.ways[number]
        if not particular or _is_open(way, run):
            if takes(run, helm, way.share / left + 1e-9):
                return number
            left -= way.share
    return -1
