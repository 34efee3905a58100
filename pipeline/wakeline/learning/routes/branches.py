"""The branches between lanes and their shares, counted from the trips' paths."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Ints
from wakeline.learning.routes.averaging import STEPS_PER_TURN, Nodes
from wakeline.learning.routes.calls import Start
from wakeline.learning.routes.shapes import Shape, significant
from wakeline.recognition.trips import NOWHERE, Trip
from wakeline.runtime.actions.route.routine import LaneBranch

_SNAP = 2  # nodes. Like ways that are no further apart are one branch, and a trip this near a lane's end reaches it
_ALONG = 2 * STEPS_PER_TURN  # nodes. A shorter jump along one lane is no branch, and ends this near are one way out
_NO_NODE = -1


class _Way(NamedTuple):
    node: int  # that it joins
    stop: int = NOWHERE


_OUT = _Way(_NO_NODE)


class LaneTraffic:
    def __init__(self, nodes: Nodes, shapes: Mapping[int, Shape]) -> None:
        """`shapes` go by their first nodes, the busiest first."""
        self._nodes, self._shapes, self._lane = nodes, shapes, nodes.lane
        self._last = np.searchsorted(nodes.lane, nodes.lane, side="right") - 1
        self._written = np.isin(nodes.lane, list(shapes))
        self._main_lanes = {nodes.leg[first]: first for first in reversed(list(shapes))}
        self._leaving: dict[int, Counter[_Way]] = defaultdict(Counter)
        self._onward, self._ended = np.zeros((2, len(nodes.lane)), np.int64)

    def add(self, trip: Trip, path: Ints, cut: bool) -> Start | None:
        """Count one trip's moves, and return where it started. What only a `cut` one did at last is no branch."""
        lane, path = self._lane, path[self._written[path]]
        if cut and (self._nodes.trips[path] > 1).any():
            path = path[: np.flatnonzero(self._nodes.trips[path] > 1)[-1] + 1]
        if not len(path):
            return None
        if path[0] - lane[path[0]] <= _SNAP:
            path = np.append(np.arange(lane[path[0]], path[0]), path)
        leg = self._nodes.leg[path[0]]
        if NOWHERE not in (*leg, trip.origin) and path[0] != self._main_lanes[leg]:  # so that a leg has one departure
            path = np.append(self._main_lanes[leg], path)
        if self._last[path[-1]] - path[-1] <= _SNAP:
            path = np.append(path, np.arange(path[-1], self._last[path[-1]]) + 1)
        stays = (lane[path[1:]] == lane[path[:-1]]) & (np.diff(path) >= -_SNAP) & (np.diff(path) <= _ALONG)
        np.add.at(self._onward, path[:-1][stays], 1)
        for node, onto in zip(path[:-1][~stays].tolist(), path[1:][~stays].tolist(), strict=True):
            self._leaving[node][_Way(max(onto - 1, int(lane[onto])))] += 1
        if trip.destination == NOWHERE:
            self._ended[path[-1]] += 1
        else:
            self._leaving[int(path[-1])][_Way(_NO_NODE, trip.destination)] += 1
        return self._start(int(path[0]))

    def _start(self, node: int) -> Start:
        shape = self._shapes[int(self._lane[node])]
        return shape.key, round(float(shape.along_m[node - self._lane[node]]))

    def branches(self, first: int, keys: Sequence[str]) -> list[LaneBranch]:
        """Return the branches of one lane. `keys` are the places'."""
        last, branches = int(self._last[first]), []
        for node in range(first, last + 1):
            if node not in self._leaving and not self._ended[node]:
                continue
            ways, onward = self._gathered(node, last), int(self._onward[node]) * (node < last)
            # A track that ends where others go on was lost from view, unless most end about there.
            ended = int(self._ended[max(node - _ALONG, first) : node + 1].sum())
            is_last = self._ended[node] and not self._ended[node + 1 : min(node + _ALONG, last) + 1].any()
            if is_last and ended > onward + ways.total() and (node < last or ways):
                ways[_OUT] = ended
            for way, count in ways.most_common():
                to, joins_at_m = (None, 0) if way.node == _NO_NODE else self._start(way.node)
                branch = LaneBranch(
                    at_m=None if node == last else self._start(node)[1],
                    to=to,
                    joins_at_m=joins_at_m,
                    stop=None if way.stop == NOWHERE else keys[way.stop],
                    share=significant(count / (ways.total() + onward), 2),
                )
                branches.append(branch)
        return branches

    def _gathered(self, node: int, last: int) -> Counter[_Way]:
        """Return the ways off a node, with the like ways of the next few nodes moved here."""
        ways = self._leaving[node]
        for way in list(ways):
            for later in range(node + 1, min(node + _SNAP + 1, last)):
                for other in [each for each in self._leaving.get(later, ()) if self._alike(way, each)]:
                    count = self._leaving[later].pop(other)
                    ways[way] += count
                    self._onward[node:later] = np.maximum(self._onward[node:later] - count, 0)
        return ways

    def _alike(self, way: _Way, other: _Way) -> bool:
        if _NO_NODE in (way.node, other.node):
            return way == other
        return bool(self._lane[way.node] == self._lane[other.node] and abs(way.node - other.node) <= 2 * _SNAP)
