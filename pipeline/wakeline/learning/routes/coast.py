"""Lanes kept off a known coast. Between sparse reports a track may cut across a point that the vessel went round."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from wakeline.compiled import Floats
from wakeline.files import PathLike
from wakeline.geometry.earth import offset_m
from wakeline.learning.routes.averaging import Nodes
from wakeline.recognition.trips import Trip
from wakeline.runtime.actions.route.runs import MOST_DEVIATIONS
from wakeline.simulation.coastlines import near_meridian, read_shapes

_OFFING_M = 30.0  # that a lane keeps from land, and the water that a report proves around it
_BEYOND_M = 2000.0  # the tracks, to which the land matters
_SHARES = np.array([0.0, 0.25, 0.5, 0.75])  # of the way from node to node, where a lane is sounded
_ROUNDS = 8


def shallows(land: PathLike, origin: tuple[float, float], trips: Sequence[Trip]) -> Any:
    """Return the land and its offing in the frame's metres, less the places from which a vessel reported."""
    shapes = near_meridian(read_shapes(land), origin[1])
    reports_m = np.concatenate(
        [trip.track.at(trip.track.shown.between(*trip.track.time_s[[0, -1]]).report_times_s())[:, :2] for trip in trips]
        + [trip.track.place_m[[0, -1], :2] for trip in trips]
    )
    reach_deg = (np.abs(reports_m).max() + _BEYOND_M) / 1e5 / np.array([np.cos(np.radians(origin[0])), 1.0])
    shapes = shapely.clip_by_rect(shapely.make_valid(shapes), *(origin[::-1] - reach_deg), *(origin[::-1] + reach_deg))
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
        legs_m = place_m[starts + 1, :2] - place_m[starts, :2]
        soundings_m = place_m[starts, None, :2] + _SHARES[:, None] * legs_m[:, None]
        aground = shapely.contains_xy(ashore, soundings_m[..., 0], soundings_m[..., 1])
        moves_m = np.zeros_like(soundings_m)
        moves_m[aground] = _to_shore_m(shore, soundings_m[aground])
        deepest_m = moves_m[np.arange(len(starts)), np.linalg.norm(moves_m, axis=2).argmax(axis=1)]
        for ends in (starts, starts + 1):  # half each, since a node belongs to two legs
            place_m[ends, :2] += deepest_m / 2
    room_m = (np.linalg.norm(_to_shore_m(shore, place_m[:, :2]), axis=1) + _OFFING_M / 2) / MOST_DEVIATIONS
    narrowed = room_m < np.where(np.isnan(nodes.width_m), usual_width_m, nodes.width_m)
    return replace(nodes, place_m=place_m, width_m=np.where(narrowed, room_m, nodes.width_m))


def _to_shore_m(shore: Any, places_m: Floats) -> Floats:
    points = shapely.points(places_m)
    lines = shapely.shortest_line(points, shore.geometries[shore.nearest(points)])
    return np.asarray(shapely.get_coordinates(lines)[1::2] - places_m)
