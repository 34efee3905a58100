"""Each lane with as few points as give it back."""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.geometry.angles import bearing_deg, right_ahead
from wakeline.learning.routes.airfield import Ground
from wakeline.learning.routes.averaging import STEPS_PER_TURN, Nodes
from wakeline.recognition.trips import TripScale
from wakeline.runtime.actions.route.curves import hermite, level_slopes, slopes
from wakeline.runtime.actions.route.routine import MEASURED_TRIPS, LanePoint, usual_spreads_m

_FAITHFUL = 0.5  # of a lane's spread: how closely its points give back the mean
_NARROWER = 0.5  # than usual, for a lane of few trips to be written with the spread of its neighbour
_FINEST_M = 0.2
_SLACK = 0.04  # of the usual spread: what each step of looseness allows even the narrowest lane
_FAST_MPS = 20.0  # above this, one trip's speed is written to two figures
_NARROW_M = 3.0  # where a lane is narrower, its points are written to a tenth of a metre
_SHORTEST_STEP = 0.05  # of the usual time between nodes


class Shape(NamedTuple):
    key: str
    points: list[LanePoint]
    along_m: Floats  # of each of its nodes


def shapes_of(nodes: Nodes, scale: TripScale, ground: Ground | None, looseness: float) -> dict[int, Shape]:
    """Return the lanes by their first nodes, numbered from the busiest.

    Where nothing shows a lane's spread, its points may stray from it `looseness` times as far as otherwise.
    """
    firsts, lengths = np.unique(nodes.lane, return_counts=True)
    height_m, on_ground = nodes.place_m[:, 2], np.zeros(len(nodes.lane), np.bool_)
    if ground:
        on_ground = ground.touched(nodes.place_m)
        height_m = np.where(on_ground, ground.under(nodes.place_m), height_m)
    usual_m = np.transpose(usual_spreads_m(scale.turning_s, scale.cruising_mps, np.hypot(*nodes.velocity_mps.T)))
    spreads_m = np.column_stack([nodes.width_m, nodes.height_spread_m * ~on_ground])
    spreads_m[(nodes.trips < MEASURED_TRIPS) & ~(nodes.width_m < _NARROWER * usual_m[:, 0])] = np.nan
    within_m = _FAITHFUL * np.where(np.isnan(spreads_m), looseness * usual_m, spreads_m)
    within_m = np.maximum(within_m, _FINEST_M + _SLACK * (looseness - 1) * usual_m)
    if ground:  # or a climb could be smoothed into the ground
        within_m[:, 1] = np.minimum(within_m[:, 1], np.abs(height_m) * _FAITHFUL / 2 + _FINEST_M + looseness)
    within_m = np.column_stack([within_m, np.maximum(_FAITHFUL * looseness * usual_m[:, 0] / 2, within_m[:, 0])])
    place_m = np.column_stack([nodes.place_m[:, :2], np.where(on_ground, height_m, _off_the_ground(height_m, ground))])
    place_m = np.where(spreads_m[:, :1] < _NARROW_M, place_m.round(1), place_m.round())
    width_m = np.where(np.isnan(spreads_m[:, 0]), usual_m[:, 0], spreads_m[:, 0])
    step_s = np.maximum(nodes.step_s, _SHORTEST_STEP * scale.turning_s / STEPS_PER_TURN)
    shapes: dict[int, Shape] = {}
    for lane in np.argsort(-np.add.reduceat(nodes.trips, firsts), kind="stable"):
        first, rows = int(firsts[lane]), slice(firsts[lane], firsts[lane] + lengths[lane])
        time_s = np.append(0.0, np.cumsum(step_s[rows][:-1]))
        knots = _knots(time_s, place_m[rows], width_m[rows], within_m[rows], on_ground[rows])
        if len(knots) > 1:
            legs_m, kept = np.hypot(*np.diff(place_m[first + knots, :2], axis=0).T), first + knots
            speed_mps = legs_m / np.diff(time_s[knots])
            columns = place_m[kept], np.append(speed_mps[0], speed_mps), nodes.trips[kept], spreads_m[kept]
            points = list(map(_point, *columns, on_ground[kept]))
            along_m = np.interp(time_s, time_s[knots], np.append(0.0, np.cumsum(legs_m)))
            shapes[first] = Shape(str(len(shapes) + 1), points, along_m)
    return shapes


def _off_the_ground(height_m: Floats, ground: Ground | None) -> Floats:
    """At an airfield a height of 0 means on the ground, so none in the air may round to that."""
    return height_m if ground is None else np.where(np.abs(height_m) < 1, 1.0, height_m)


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _point(place_m: Floats, speed_mps: float, trips: int, spreads_m: Floats, on_ground: bool) -> LanePoint:
    x_m, y_m, height_m = place_m.tolist()
    width_m, height_spread_m = (None if np.isnan(each) else round(significant(each, 2), 2) for each in spreads_m)
    speed_mps = max(round(significant(speed_mps, 2 if speed_mps > _FAST_MPS and width_m is None else 3), 2), 0.01)
    height_spread_m = None if on_ground or not height_m else height_spread_m
    return LanePoint(
        x_m, y_m, speed_mps, height_m, int(trips), width_m, height_spread_m, int(on_ground and height_m != 0)
    )


def _knots(time_s: Floats, place_m: Floats, width_m: Floats, within_m: Floats, on_ground: Bools) -> Ints:
    """Return the nodes to keep. As in Douglas-Peucker, the worst of each leg is added until the curve fits them all.

    `within_m` has how far it may lie aside, above and ahead. A narrows must not be smoothed over either.
    """
    kept = np.zeros(len(time_s), np.bool_)
    kept[[0, -1]] = True
    changes = np.flatnonzero(np.diff(on_ground))
    kept[changes + on_ground[changes + 1]] = True  # touch-down and lift-off
    while kept.sum() > 1:
        knots = np.flatnonzero(kept)
        at_s, values = time_s[knots], place_m[knots]
        rates = np.column_stack([slopes(at_s, values[:, :2]), level_slopes(at_s, values[:, 2])])
        leg = np.minimum(np.cumsum(kept) - 1, len(knots) - 2)
        leg_s = np.diff(at_s)[leg, None]
        shares = (time_s - at_s[leg])[:, None] / leg_s
        curve_m, rates_mps = hermite(values[leg], rates[leg], values[leg + 1], rates[leg + 1], leg_s, shares)
        off_m = curve_m - place_m
        aside_m, ahead_m = right_ahead(off_m[:, 0], off_m[:, 1], bearing_deg(rates_mps[:, 0], rates_mps[:, 1]))
        aside_m = np.abs(aside_m) + np.maximum(np.interp(time_s, at_s, width_m[knots]) - 2 * width_m, 0)
        errors = (np.abs(np.column_stack([aside_m, off_m[:, 2], ahead_m])) / within_m).max(axis=1)
        worst = (errors > 1) & (errors == np.maximum.reduceat(errors, knots[:-1])[leg])
        if not worst.any():
            break
        kept |= worst
    knots = np.flatnonzero(kept)
    return np.asarray(knots[np.append(True, np.diff(place_m[knots, :2], axis=0).any(axis=1))])
