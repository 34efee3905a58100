"""From trips to lanes: match them, then average what was matched to each node."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from wakeline.compiled import Bools, Floats, Ints
from wakeline.learning.routes.airfield import Ground
from wakeline.learning.routes.matching import NodeGraph, add_trip
from wakeline.recognition.trips import NOWHERE, Trip, TripScale
from wakeline.runtime.actions.route.routine import MEASURED_TRIPS, SLOWEST_SHARE

STEPS_PER_TURN = 5  # nodes in each turning time
_VELOCITY_TURNS = 0.5  # a difference of velocity counts as the distance that it makes in this many turning times
_HEIGHT_WEIGHT = 1.5  # a metre of height counts as this many on the level
_SWITCH_COST = 2.0 * STEPS_PER_TURN  # a change of lanes must save two turning times off them, or it is no merge
_BUSY_CELL_TURNS = 0.3  # the size of the cells in which traffic is counted, to find the usual trips
_TAPER = 4  # nodes over which a trip's weight grows after it joins a lane, so that the mean does not jump


@dataclass(frozen=True)
class Passes:
    """Each time that a trip passed a node, in the order of trips and then of time."""

    trip: Ints
    node: Ints
    time_s: Floats
    state: Floats  # x, y, height, and the velocity along x and y
    stays: Bools  # whether its next pass is at the next node of the same lane

    def paths(self) -> list[Ints]:
        """Return each trip's nodes."""
        return np.split(self.node, np.flatnonzero(np.diff(self.trip)) + 1)


@dataclass(frozen=True)
class Nodes:
    lane: Ints  # the first node of its lane
    leg: list[tuple[int, int]]  # the origin and destination that its lane is kept for, or NOWHERE twice
    trips: Ints
    place_m: Floats  # x, y and height
    velocity_mps: Floats
    step_s: Floats  # to the next node
    width_m: Floats  # this and the next are NaN where nothing shows them
    height_spread_m: Floats


def tolerance_m(scale: TripScale, speed_mps: Floats, coarseness: float) -> Floats:
    """Return how far from a lane a trip may be and still count as on it. It is less where they go slowly."""
    return coarseness * scale.turning_s * np.clip(speed_mps, SLOWEST_SHARE * scale.cruising_mps, scale.cruising_mps)


def matched(
    trips: Sequence[Trip], legs: Sequence[tuple[int, int]], scale: TripScale, coarseness: float, ground: Ground | None
) -> tuple[Nodes, Passes]:
    """Return the lanes that the trips make, and how each trip passed along them. Trips of unlike legs share no lane."""
    clocks_s = [_clock_s(trip, scale) for trip in trips]
    sampled = [trip.track.at(clock_s) for trip, clock_s in zip(trips, clocks_s, strict=True)]
    weights = _weights(scale)
    kept = sorted(set(legs))
    ends, group_of = np.array(kept), {leg: group for group, leg in enumerate(kept)}
    graph = NodeGraph.empty(
        2 * sum(map(len, sampled)), len(weights) + 1, coarseness * scale.turning_s * scale.cruising_mps
    )
    paths = {}
    for number in _usual_first(trips, sampled, scale):
        trip, states = trips[number], sampled[number]
        may_use = (ends == legs[number]).all(axis=1)
        if (trip.origin == NOWHERE) != (trip.destination == NOWHERE):  # a part of a trip may belong to any leg
            may_use |= ((ends == (trip.origin, trip.destination)) & (ends != NOWHERE)).any(axis=1)
        within_m = tolerance_m(scale, np.hypot(*states[:, 3:].T), coarseness)
        apart_m = ground.departing(states) * scale.turning_s * scale.cruising_mps if ground else 0 * within_m
        keys_m = np.column_stack([states * weights, apart_m])
        paths[number] = add_trip(graph, keys_m, within_m, group_of[legs[number]], may_use, _SWITCH_COST)
    count = int(graph.used[0])
    founders, lane = graph.states[:count, :-1] / weights, graph.lane[:count]
    passes = _passes(trips, [paths[number] for number in range(len(trips))], clocks_s, sampled, founders, lane)
    leg = [kept[group] for group in graph.group[:count]]
    return _averaged(passes, lane, leg, scale, coarseness), passes


def _weights(scale: TripScale) -> Floats:
    """Return what puts x, y, height and the two parts of velocity into like metres."""
    return np.array([1.0, 1.0, _HEIGHT_WEIGHT, *[_VELOCITY_TURNS * scale.turning_s] * 2])


def _clock_s(trip: Trip, scale: TripScale) -> Floats:
    steps = max(round(STEPS_PER_TURN * trip.track.duration_s / scale.turning_s), 2)
    return np.linspace(trip.track.time_s[0], trip.track.time_s[-1], steps + 1)


def _usual_first(trips: Sequence[Trip], sampled: Sequence[Floats], scale: TripScale) -> list[int]:
    """Return the order in which to match. Whole trips through the busiest places come first, and found the lanes."""
    states = np.concatenate(sampled)
    cells = np.round(states[:, :2] / (_BUSY_CELL_TURNS * scale.turning_s * scale.cruising_mps)).astype(np.int64)
    octant = np.round(np.arctan2(*states[:, 3:].T) / (np.pi / 4)).astype(np.int64) % 8
    _, cell_of, counts = np.unique((cells @ [1 << 24, 1]) * 8 + octant, return_inverse=True, return_counts=True)
    lengths = np.array([len(each) for each in sampled])
    owner = np.repeat(np.arange(len(trips)), lengths)
    usual = np.bincount(owner, np.log(counts[cell_of])) / np.maximum(lengths, np.median(lengths))
    return [int(number) for number in np.argsort(-usual, kind="stable")]


def _passes(
    trips: Sequence[Trip],
    paths: Sequence[tuple[Ints, Ints]],
    clocks_s: Sequence[Floats],
    sampled: Sequence[Floats],
    founders: Floats,
    lane: Ints,
) -> Passes:
    """Return when and where each trip came abreast of the nodes that it was matched to."""
    times_s, states = [], []
    for trip, (nodes, samples), clock_s, own in zip(trips, paths, clocks_s, sampled, strict=True):
        step_s, time_s, state = clock_s[1] - clock_s[0], clock_s[samples], own[samples]
        for _ in range(2):
            along = founders[nodes, 3:] + state[:, 3:]
            ahead_m2_s = ((founders[nodes, :2] - state[:, :2]) * along).sum(axis=1)
            time_s = time_s + np.clip(
                ahead_m2_s / np.maximum((state[:, 3:] * along).sum(axis=1), 1e-6), -step_s, step_s
            )
            time_s = np.maximum.accumulate(np.clip(time_s, clock_s[0], clock_s[-1]))
            state = trip.track.at(time_s)
        times_s.append(time_s)
        states.append(state)
    node = np.concatenate([nodes for nodes, _ in paths])
    owner = np.repeat(np.arange(len(trips)), [len(nodes) for nodes, _ in paths])
    stays = np.append((np.diff(owner) == 0) & (np.diff(node) == 1) & (np.diff(lane[node]) == 0), False)
    return Passes(owner, node, np.concatenate(times_s), np.concatenate(states), stays)


def _averaged(passes: Passes, lane: Ints, leg: list[tuple[int, int]], scale: TripScale, coarseness: float) -> Nodes:
    node, weight = passes.node, _tapered(passes, lane)

    def mean(values: Floats, weights: Floats = weight) -> Floats:
        total = np.maximum(np.bincount(node, weights, len(lane)), 1e-12)
        return np.asarray(np.bincount(node, weights * values, len(lane)) / total)

    trips = np.bincount(node, minlength=len(lane))
    state = np.column_stack([mean(column) for column in passes.state.T])
    step_s = mean(np.diff(passes.time_s, append=0.0) * passes.stays, weight * passes.stays)
    aside_m, above_m, _ = residuals(passes, state[:, :3], state[:, 3:]).T
    unbiased = trips / np.maximum(trips - 1, 1)
    spreads_m = np.sqrt(np.column_stack([mean(aside_m**2), mean(above_m**2)]) * unbiased[:, None])
    # A lane of few trips takes the spreads of a busy one beside it, so that it too narrows to a runway or a berth.
    busy, few = np.flatnonzero(trips >= MEASURED_TRIPS), np.flatnonzero(trips < MEASURED_TRIPS)
    apart_m, nearest = KDTree(state[busy] * _weights(scale)).query(state[few] * _weights(scale))
    beside = apart_m < tolerance_m(scale, np.hypot(*state[few, 3:].T), coarseness)
    spreads_m[few], spreads_m[few[beside]] = np.nan, spreads_m[busy[nearest[beside]]]
    return Nodes(lane, leg, trips, state[:, :3], state[:, 3:], step_s, *spreads_m.T)


def _tapered(passes: Passes, lane: Ints) -> Floats:
    """Return weights that grow from where a trip joins a lane and shrink to where it leaves, bar at a lane's ends."""
    rows, node = np.arange(len(passes.node)), passes.node
    first = np.maximum.accumulate(np.where(np.append(True, ~passes.stays[:-1]), rows, 0))
    last = np.minimum.accumulate(np.where(passes.stays, len(rows), rows)[::-1])[::-1]
    ends_lane = np.append(np.diff(lane) != 0, True)
    since = np.where(lane[node[first]] == node[first], _TAPER, rows - first + 0.5)
    until = np.where(ends_lane[node[last]], _TAPER, last - rows + 0.5)
    return np.asarray(np.minimum(np.minimum(since, until) / _TAPER, 1.0))


def residuals(passes: Passes, place_m: Floats, velocity_mps: Floats) -> Floats:
    """Return how far to the right of its node each pass was, how far above it, and how much faster."""
    off_m, along_mps = passes.state[:, :3] - place_m[passes.node], velocity_mps[passes.node]
    speed_mps = np.maximum(np.hypot(*along_mps.T), 1e-9)
    aside_m = (off_m[:, 0] * along_mps[:, 1] - off_m[:, 1] * along_mps[:, 0]) / speed_mps
    return np.column_stack([aside_m, off_m[:, 2], np.hypot(*passes.state[:, 3:].T) - speed_mps])
