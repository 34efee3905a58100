"""Journeys along the middle of a routine's lanes, drawn by its shares. Summaries rest on them, and so follow edits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.runtime.actions.route.curves import hermite
from wakeline.runtime.actions.route.routine import Departure, Routine
from wakeline.runtime.actions.route.tables import Path, branches_in_order

Key = TypeVar("Key")

_STEPS_PER_TURN = 4
_MOST_STEPS = 2000  # on one lane
_MOST_LANES = 40  # in one journey, which may otherwise go round for ever


@dataclass(frozen=True)
class Journey:
    points: Floats  # by step, the columns named below
    stop: str | None = None  # where it ends; None if it goes out
    goes_on: bool = False  # it was broken off

    def __getitem__(self, rows: slice) -> "Journey":
        return replace(self, points=self.points[rows])

    @property
    def x_m(self) -> Floats:
        return self.points[:, 0]

    @property
    def y_m(self) -> Floats:
        return self.points[:, 1]

    @property
    def height_m(self) -> Floats:
        return self.points[:, 2]

    @property
    def speed_mps(self) -> Floats:
        return np.asarray(np.hypot(self.points[:, 3], self.points[:, 4]))

    @property
    def course_deg(self) -> Floats:
        return np.asarray(bearing_deg(self.points[:, 3], self.points[:, 4]))

    @property
    def width_m(self) -> Floats:
        return self.points[:, 5]

    @property
    def height_spread_m(self) -> Floats:
        return self.points[:, 6]

    @property
    def trips(self) -> Floats:
        return self.points[:, 7]

    @property
    def duration_s(self) -> float:
        return float(self.points[1:, 8].sum())

    @property
    def length_m(self) -> float:
        return float(np.hypot(np.diff(self.x_m), np.diff(self.y_m)).sum())

    @property
    def turned_deg(self) -> float:
        """To the right, in all."""
        return float(wrap_180(np.diff(self.course_deg)).sum())


def traced(path: Path, turning_s: float) -> tuple[Floats, Journey]:
    """Return times along a lane, and the curve that is driven at those times."""
    knots = path.knots
    at_s = np.linspace(0, knots["at_s"][-1], min(int(_STEPS_PER_TURN * knots["at_s"][-1] / turning_s) + 2, _MOST_STEPS))
    leg = np.minimum(np.searchsorted(knots["at_s"], at_s, side="right") - 1, len(knots) - 2)
    start, end = knots[leg], knots[leg + 1]
    leg_s = end["at_s"] - start["at_s"]
    (x_m, x_mps), (y_m, y_mps), (height_m, _) = (
        hermite(start[value], start[rate], end[value], end[rate], leg_s, (at_s - start["at_s"]) / leg_s)
        for value, rate in (("x_m", "x_mps"), ("y_m", "y_mps"), ("height_m", "climb_mps"))
    )
    spreads = [np.interp(at_s, knots["at_s"], knots[name]) for name in ("width_m", "height_spread_m", "trips")]
    return at_s, Journey(np.column_stack([x_m, y_m, height_m, x_mps, y_mps, *spreads, np.full(len(at_s), at_s[1])]))


class Traveller:
    def __init__(self, routine: Routine) -> None:
        self._routine, self._random = routine, np.random.default_rng(0)
        self._paths = {key: Path.of(lane, routine) for key, lane in routine.lanes.items()}
        self._curves = {key: traced(path, routine.turning_s) for key, path in self._paths.items()}
        self._branches = {key: branches_in_order(routine.lanes[key], path) for key, path in self._paths.items()}

    def ways_in(self) -> dict[str, int]:
        """Return the lanes to whose beginning nothing leads, each with its number of trips."""
        routine = self._routine
        fed = {each.to for lane in routine.lanes.values() for each in lane.branches if each.joins_at_m == 0}
        fed |= {each.to for place in routine.places.values() for each in place.departures if each.joins_at_m == 0}
        unfed = {key: lane for key, lane in routine.lanes.items() if key not in fed and lane.came_from is None}
        return {key: self._entering(key) for key in unfed}

    def _entering(self, key: str) -> int:
        """Return the most trips on a lane before another joins it, since each came into view at its own place."""
        joins_m = [each.joins_at_m for lane in self._routine.lanes.values() for each in lane.branches if each.to == key]
        before = self._paths[key].along_m < min(joins_m, default=np.inf)
        return int(self._paths[key].knots["trips"][before].max(initial=1))

    def coming_in(self, count: int) -> list[Journey]:
        ways = self.ways_in()
        return [self.along(key) for key, share in _shared_out(ways, count).items() for _ in range(share)]

    def leaving(self, departures: list[Departure], count: int) -> list[Journey]:
        shares = _shared_out(dict(enumerate(each.share for each in departures)), count)
        taken = [departures[number] for number, share in shares.items() for _ in range(share)]
        return [self.along(each.to, each.joins_at_m) for each in taken]

    def along(self, key: str, from_m: float = 0.0) -> Journey:
        parts = []
        for _ in range(_MOST_LANES):
            from_s, (at_s, curve) = self._paths[key].time_s(from_m), self._curves[key]
            ahead = (way for way in self._branches[key] if way[0] >= from_s - 1e-6)
            to_s, branch = next((way[:2] for way in ahead if self._random.random() < way[2]), (at_s[-1], None))
            first = min(int(np.searchsorted(at_s, from_s)), len(at_s) - 1)
            parts.append(curve.points[first : max(np.searchsorted(at_s, to_s + 1e-6), first + 1)])
            if branch is None or branch.to is None:
                return Journey(np.concatenate(parts), branch.stop if branch else None)
            key, from_m = branch.to, branch.joins_at_m
        return Journey(np.concatenate(parts), goes_on=True)


def spells(holds: Bools) -> list[slice]:
    """Return the runs of equal values."""
    edges = [0, *(np.flatnonzero(np.diff(holds)) + 1).tolist(), len(holds)]
    return [slice(first, end) for first, end in pairwise(edges)]


def _shared_out(weights: Mapping[Key, float], count: int) -> dict[Key, int]:
    total = sum(weights.values())
    ends = np.round(np.cumsum([0, *weights.values()]) * count / total) if total else np.zeros(len(weights) + 1)
    return dict(zip(weights, np.diff(ends).astype(int).tolist(), strict=True))
