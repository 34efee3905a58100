"""Incremental map construction. Each trip is matched to the lanes so far, and what does not match becomes a new lane.

Matching is Viterbi's algorithm, as in hidden Markov map matching, with one further state for being off all lanes.
A node is one sample of the trip that founded its lane, and the nodes of a lane are numbered in a row.
"""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, kernel, subkernel

_OFF = -1
_GATE = 3.0  # the highest cost of a node that is considered. Being off all lanes costs 1 a sample
_MOST_CANDIDATES = 16
_MOST_SUCCESSORS = 6
_UNEVEN_COST = 0.2  # of staying at a node or skipping one
_WINDOW = 48  # samples. Half are settled at a time, so that a second lap can follow the first
_BUCKETS = 1 << 16


class NodeGraph(NamedTuple):
    """Nodes, with room for more, and a spatial hash of them."""

    used: Ints  # one number: how many are in use
    states: Floats  # x and y first, and all in metres
    lane: Ints  # the first node of its lane
    group: Ints
    successors: Ints  # padded with -1
    cell_m: float
    bucket_head: Ints
    bucket_next: Ints

    @classmethod
    def empty(cls, room: int, dimensions: int, widest_tolerance_m: float) -> "NodeGraph":
        lane, group, bucket_next = np.full((3, room), -1)
        successors, cell_m = np.full((room, _MOST_SUCCESSORS), -1), widest_tolerance_m * _GATE**0.5
        states = np.empty((room, dimensions))
        return cls(np.zeros(1, np.int64), states, lane, group, successors, cell_m, np.full(_BUCKETS, -1), bucket_next)


@kernel
def add_trip(
    graph: NodeGraph, states: Floats, tolerance_m: Floats, group: int, may_use: Bools, switch_cost: float
) -> tuple[Ints, Ints]:
    """Return the nodes that the trip passes, and its sample at each. `may_use` tells which groups of lanes are open."""
    nodes, samples, length = np.empty(3 * len(states), np.int64), np.empty(3 * len(states), np.int64), 0
    node, founding = _OFF, False
    for first in range(0, len(states), _WINDOW // 2):
        window = slice(first, first + _WINDOW)
        path = _viterbi(graph, states[window], tolerance_m[window], may_use, switch_cost, node, founding)
        for sample in range(first, min(first + _WINDOW // 2, len(states))):
            before, node = node, path[sample - first]
            between = _OFF
            if node == _OFF:
                if not founding and sample > 0:  # a lane begins where it leaves another
                    between = _add_node(graph, states[sample - 1], graph.used[0], group)
                lane = graph.lane[graph.used[0] - 1] if sample > 0 else graph.used[0]
                node, founding = _add_node(graph, states[sample], lane, group), True
            else:
                founding = False
                between = _between(graph, before, node)
            for passed in (between, node):
                if passed != _OFF and (length == 0 or passed != nodes[length - 1]):
                    if length:
                        _link(graph, nodes[length - 1], passed)
                    nodes[length], samples[length] = passed, sample - (passed == between)
                    length += 1
    return nodes[:length], samples[:length]


@subkernel
def _bucket(column: int, row: int) -> int:
    return (column * 73_856_093 ^ row * 19_349_663) % _BUCKETS


@subkernel
def _add_node(graph: NodeGraph, state: Floats, lane: int, group: int) -> int:
    node = int(graph.used[0])
    graph.used[0] += 1
    for dimension in range(len(state)):
        graph.states[node, dimension] = state[dimension]
    graph.lane[node], graph.group[node] = lane, group
    bucket = _bucket(int(state[0] // graph.cell_m), int(state[1] // graph.cell_m))
    graph.bucket_next[node], graph.bucket_head[bucket] = graph.bucket_head[bucket], node
    return node


@subkernel
def _link(graph: NodeGraph, node: int, successor: int) -> None:
    for slot in range(_MOST_SUCCESSORS):
        if graph.successors[node, slot] in (-1, successor):
            graph.successors[node, slot] = successor
            return


@subkernel
def _leads_to(graph: NodeGraph, node: int, other: int) -> bool:
    found = False
    for slot in range(_MOST_SUCCESSORS):
        found |= graph.successors[node, slot] == other
    return found


@subkernel
def _between(graph: NodeGraph, node: int, other: int) -> int:
    """Return the node that was skipped on the way from one to the other, if any."""
    if node != _OFF and node != other and not _leads_to(graph, node, other):
        for slot in range(_MOST_SUCCESSORS):
            successor = int(graph.successors[node, slot])
            if successor >= 0 and _leads_to(graph, successor, other):
                return successor
    return _OFF


@kernel
def _candidates(graph: NodeGraph, state: Floats, tolerance_m: float, may_use: Bools, nodes: Ints, costs: Floats) -> int:
    """Write the nearest nodes and their costs after the state of being off, and return how many states that makes."""
    nodes[0], costs[0], count = _OFF, 1.0, 1
    column, row = int(state[0] // graph.cell_m), int(state[1] // graph.cell_m)
    for cell in range(9):
        node = graph.bucket_head[_bucket(column + cell % 3 - 1, row + cell // 3 - 1)]
        while node >= 0:
            cost = 0.0
            for dimension in range(len(state)):
                cost += ((graph.states[node, dimension] - state[dimension]) / tolerance_m) ** 2
            if cost < _GATE and may_use[graph.group[node]] and (count < len(nodes) or cost < costs[-1]):
                count = min(count + 1, len(nodes))
                slot = count - 1
                while slot > 1 and costs[slot - 1] > cost:
                    nodes[slot], costs[slot] = nodes[slot - 1], costs[slot - 1]
                    slot -= 1
                nodes[slot], costs[slot] = node, cost
            node = graph.bucket_next[node]
    return count


@subkernel
def _move_cost(graph: NodeGraph, node: int, other: int, switch_cost: float) -> float:
    if node == _OFF or other == _OFF:
        return 0.0 if node == other else switch_cost
    if _leads_to(graph, node, other):
        return 0.0
    return _UNEVEN_COST if node == other or _between(graph, node, other) != _OFF else switch_cost


@subkernel
def _viterbi(
    graph: NodeGraph,
    states: Floats,
    tolerance_m: Floats,
    may_use: Bools,
    switch_cost: float,
    before: int,
    founding: bool,
) -> Ints:
    """Return the cheapest node for each sample, going on from the node before, which may be the end of a new lane."""
    shape = (len(states), _MOST_CANDIDATES + 1)
    nodes, costs, back = np.empty(shape, np.int64), np.empty(shape), np.empty(shape, np.int64)
    earlier = 0
    for sample in range(len(states)):
        count = _candidates(graph, states[sample], tolerance_m[sample], may_use, nodes[sample], costs[sample])
        for slot in range(count):
            node, least = nodes[sample, slot], np.inf
            if sample == 0:
                least = 0.0 if before == _OFF else _move_cost(graph, _OFF if founding else before, node, switch_cost)
            for last in range(earlier):
                if costs[sample - 1, last] < least:
                    cost = costs[sample - 1, last] + _move_cost(graph, nodes[sample - 1, last], node, switch_cost)
                    if cost < least:
                        least, back[sample, slot] = cost, last
            costs[sample, slot] += least
        earlier = count
    path, slot = np.empty(len(states), np.int64), 0
    for last in range(earlier):
        slot = last if costs[-1, last] < costs[-1, slot] else slot
    for sample in range(len(states) - 1, -1, -1):
        path[sample], slot = nodes[sample, slot], back[sample, slot]
    return path
