"""Lanes kept off a known coast. Between sparse reports a track may cut across a point that the vessel went round."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from wakeline.compiled import Floats, Ints
from wakeline.files import PathLike
from wakeline.geometry.earth import offset_m
from wakeline.learning.routes.averaging import STEPS_PER_TURN, Nodes
from wakeline.recognition.trips import Trip
from wakeline.runtime.actions.route.runs import MOST_DEVIATIONS
from wakeline.simulation.coastlines import near_meridian, read_shapes

_OFFING_M = 30.0  # that a lane keeps from land, and the water that a report proves around it
_BEYOND_M = 2000.0  # the tracks, to which the land matters
_SHARES = np.linspace(0, 1, 9)  # of the way from node to node, where a lane is sounded
_ASIDE_M = np.ravel(np.arange(0, 1000, _OFFING_M / 2)[:, None] * [1, -1])  # the moves that are tried, the least first
_ROUNDS = 3  # since moving one leg moves the ends of the next


def shallows(land: PathLike, origin: tuple[float, float], trips: Sequence[Trip]) -> Any:
    """Return the land and its offing in the frame's metres, less the places from which a vessel reported."""
    reports_m = np.concatenate(
        [trip.track.at(trip.track.shown.between(*trip.track.time_s[[0, -1]]).report_times_s())[:, :2] for trip in trips]
        + [trip.track.place_m[[0, -1], :2] for trip in trips]
    )
    reach_deg = (np.abs(reports_m).max() + _BEYOND_M) / 1e5 / np.array([np.cos(np.radians(origin[0])), 1.0])
    corners = np.array([origin[::-1] - reach_deg, origin[::-1] + reach_deg])
    shapes = near_meridian(read_shapes(land, corners), origin[1])
    shapes = shapely.clip_by_rect(shapely.make_valid(shapes), *corners.ravel())
    in_frame = shapely.transform(shapes, lambda at: np.column_stack(offset_m(*origin, at[:, 1], at[:, 0])))
    ashore = shapely.union_all(shapely.buffer(in_frame[~shapely.is_empty(in_frame)], _OFFING_M, quad_segs=2))
    proven = np.unique(np.round(reports_m[shapely.contains_xy(ashore, *reports_m.T)], -1), axis=0)
    return shapely.difference(ashore, shapely.buffer(shapely.multipoints(proven), _OFFING_M, quad_segs=2))


def afloat(nodes: Nodes, ashore: Any, usual_width_m: Floats) -> Nodes:
    """Return the lanes moved off the land, and no wider than the water beside them."""
    if ashore.is_empty:
        return nodes
    shapely.prepare(ashore)
    shore, place_m = shapely.STRtree(shapely.get_parts(ashore.boundary)), nodes.place_m.copy()
    starts = np.flatnonzero(np.diff(nodes.lane) == 0)
    for _ in range(_ROUNDS):
        place_m[:, :2] += _moves_m(place_m[:, :2], starts, ashore)
    room_m = (np.linalg.norm(_to_shore_m(shore, place_m[:, :2]), axis=1) + _OFFING_M / 2) / MOST_DEVIATIONS
    narrowed = room_m < np.where(np.isnan(nodes.width_m), usual_width_m, nodes.width_m)
    return replace(nodes, place_m=place_m, width_m=np.where(narrowed, room_m, nodes.width_m))


def _moves_m(place_m: Floats, starts: Ints, ashore: Any) -> Floats:
    """Return how to move each node so that its legs are afloat: square to the leg, and as little as will do."""
    legs_m, moves_m = place_m[starts + 1] - place_m[starts], np.zeros_like(place_m)
    soundings_m = place_m[starts, None] + _SHARES[:, None] * legs_m[:, None]
    for leg in np.flatnonzero(shapely.contains_xy(ashore, *soundings_m.T).any(axis=0)):
        leg_m = max(np.hypot(*legs_m[leg]), 1e-9)
        aside_m = _ASIDE_M[np.abs(_ASIDE_M) <= STEPS_PER_TURN * leg_m]  # little where she goes slowly, as at a berth
        tried_m = aside_m[:, None] * legs_m[leg, ::-1] * [1, -1] / leg_m
        aground = shapely.contains_xy(ashore, *(soundings_m[leg] + tried_m[:, None]).T).any(axis=0)
        for node in (starts[leg], starts[leg] + 1):  # where no move will do, the first is none
            moves_m[node] = max(moves_m[node], tried_m[aground.argmin()], key=np.linalg.norm)
    return moves_m


def _to_shore_m(shore: Any, places_m: Floats) -> Floats:
    points = shapely.points(places_m)
    lines = shapely.shortest_line(points, shore.geometries[shore.nearest(points)])
    return np.asarray(shapely.get_coordinates(lines)[1::2] - places_m)
