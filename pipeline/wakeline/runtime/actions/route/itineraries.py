"""Which way each of the runs from one start goes.

Itineraries are drawn from the lanes and their shares by systematic sampling. A lone run takes one at random. Several
runs take those that best stand for them all: the support points of Mak and Joseph (2018), which have the least energy
distance from the whole sample. So a few runs cover what may happen, and many take each branch by its share.
"""

import math

import numpy as np

from wakeline.compiled import Floats, Ints, inner_kernel, subkernel
from wakeline.geometry.nearby import length
from wakeline.runtime.actions.route.runs import split
from wakeline.runtime.actions.route.sections import first_way_from, knot_before, section_on
from wakeline.runtime.actions.route.tables import LaneMap
from wakeline.runtime.draws import next_draw, uniform
from wakeline.runtime.records import Record

_SAMPLE = 40
_LOOKS = 3  # the times at which itineraries are compared
_LOOK_TURNS = 1.5  # turning times from one to the next
_MOST_FORKS = 64  # between two looks; a file may hold a loop of no length
_EXCHANGES = 2  # rounds in which each support point is chosen again, given the others


@subkernel
def itinerary(
    lane_map: LaneMap, routine: Record, helm: Record, knots: Ints, times_s: Floats, weights: Floats
) -> tuple[int, float]:
    """Return which of the weighed stretches this run joins, and the number that decides its forks."""
    group, member = divmod(helm.run, _SAMPLE)
    # The same for all the runs of a group.
    shift = uniform((np.int64(helm.draw_key), np.int64(helm.drawn), np.int64(group)))  # type: ignore[arg-type]
    stretches, spans, tracks_m = np.empty(_SAMPLE, np.int64), np.empty((_SAMPLE, 2)), np.empty((_SAMPLE, _LOOKS, 2))
    total, stretch, before = weights.sum(), 0, 0.0
    for number in range(_SAMPLE):
        wanted = (number + shift) / _SAMPLE * total
        while before + weights[stretch] <= wanted and stretch < len(weights) - 1:
            before, stretch = before + weights[stretch], stretch + 1
        choice, stretches[number] = min((wanted - before) / weights[stretch], 1.0 - 1e-9), stretch
        spans[number, 0], spans[number, 1] = _walk(
            lane_map, knots[stretch], times_s[stretch], choice, _LOOK_TURNS * routine.turning_s, tracks_m[number]
        )
    members = min(helm.runs - group * _SAMPLE, _SAMPLE)
    chosen = int(next_draw(helm) * _SAMPLE) if helm.runs == 1 else _support_points(tracks_m, members)[member]
    return stretches[chosen], spans[chosen, 0] + spans[chosen, 1] * next_draw(helm)


@inner_kernel
def _walk(
    lane_map: LaneMap, knot: int, at_s: float, choice: float, look_s: float, track_m: Floats
) -> tuple[float, float]:
    """Write where an itinerary is at each look. Return the start and width of the numbers that go the same way."""
    lane = lane_map.lanes[lane_map.knots[knot].lane]
    number, first, width, stop_s = first_way_from(lane_map, lane, at_s), choice, 1.0, math.inf
    for look in range(len(track_m)):
        at_s += look_s
        for _ in range(_MOST_FORKS):
            if number == lane.end_way or lane_map.ways[number].at_s > at_s:
                break
            way = lane_map.ways[number]
            taken, choice = split(choice, way.share)
            number, width = number + 1, width * (way.share if taken else 1.0 - way.share)
            if taken and way.to >= 0:
                lane, at_s = lane_map.lanes[way.to], at_s - way.at_s + way.joins_s
                number = first_way_from(lane_map, lane, way.joins_s)
            elif taken:
                number, stop_s = lane.end_way, way.at_s if way.stop >= 0 else math.inf
        middle = section_on(lane_map, knot_before(lane_map, lane, knot, min(at_s, stop_s)), min(at_s, stop_s)).middle
        track_m[look, 0], track_m[look, 1] = middle.x_m, middle.y_m
    return max(first - choice * width, 0.0), width


@subkernel
def _support_points(tracks_m: Floats, count: int) -> Ints:
    apart_m = np.zeros((len(tracks_m), len(tracks_m)))
    for one in range(len(tracks_m)):
        for other in range(len(tracks_m)):
            for look in range(_LOOKS):
                first_m, second_m = tracks_m[one, look], tracks_m[other, look]
                apart_m[one, other] += length(first_m[0] - second_m[0], first_m[1] - second_m[1])
    chosen, free = np.full(count, -1), np.ones(len(tracks_m), np.bool_)
    from_all_m, from_chosen_m = apart_m.sum(axis=1) / len(tracks_m), np.zeros(len(tracks_m))
    for turn in range((1 + _EXCHANGES) * count):
        place, least_m = turn % count, math.inf
        if chosen[place] >= 0:
            free[chosen[place]] = True
            from_chosen_m -= apart_m[chosen[place]]
        for other in range(len(tracks_m)):
            cost_m = from_all_m[other] - from_chosen_m[other] / min(turn + 1, count)
            if free[other] and cost_m < least_m:
                chosen[place], least_m = other, cost_m
        free[chosen[place]] = False
        from_chosen_m += apart_m[chosen[place]]
    return chosen
