"""Corrections of the steps that follow a way: the track that was steered replaces the part that it lay abreast of."""

from typing import Any, NamedTuple

import numpy as np
import shapely

from wakeline.compiled import Floats, Ints, Numbers
from wakeline.errors import NothingToLearnError
from wakeline.geometry.plane import vector_m
from wakeline.learning.correcting.track import TakenTrack
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.actions.move_to import MoveTo
from wakeline.runtime.actions.route.action import Route
from wakeline.runtime.actions.route.routine import LanePoint
from wakeline.runtime.phrases import duration

_ASIDE_S = 10.0  # a track is another way once it lies as far from the old one as is run in this time


class _Line(NamedTuple):
    points_m: Numbers

    @property
    def along_m(self) -> Floats:
        return np.append(0.0, np.cumsum(np.abs(np.diff(self.points_m))))

    def abreast(self, places_m: Numbers) -> tuple[Floats, Floats]:
        """Return how far along the line each place lies, and how far from it."""
        line, places = shapely.linestrings(_xy(self.points_m)), shapely.points(_xy(places_m))
        return shapely.line_locate_point(line, places), shapely.distance(line, places)


def _xy(points_m: Numbers) -> Floats:
    return np.column_stack([np.imag(points_m), np.real(points_m)])


def passage(action: MoveTo, track: TakenTrack) -> dict[str, Any]:
    """Return another place to stop or another way there, and any other speed and height."""
    goal, own, near_m = (action.lat, action.lon), track.own, _ASIDE_S * float(np.max(track.own.speed_mps))
    place_m, keys = vector_m(goal, track.places), dict[str, Any](track.new_height(action.alt_m))
    if speed := track.new_speed(action.speed_mps):
        keys |= speed | {"course_deg": None, "time_s": None}
    if action.stop and np.all(own.speed_mps[-round(track.hold_s / track.step_s) :] < UNDER_WAY_MPS):
        marks_m = np.array([vector_m(goal, (mark.lat, mark.lon)) for mark in action.via])
        if np.all(np.abs(marks_m - place_m[-1]) > abs(place_m[-1])):  # on the last leg, and not at a call on the way
            keys |= _place(track, -1)
    elif track.shown.duration_s >= track.hold_s:
        keys |= _detour(action, track, place_m, near_m)
    if not keys:
        raise NothingToLearnError(
            f"You kept to its way and its speed. Steer another way for {duration(track.hold_s)} or more, hold another "
            "speed, or on the last leg lie stopped where it should end."
        )
    return keys


def _place(track: TakenTrack, sample: int) -> dict[str, float]:
    return {"lat": round(float(track.own.lat[sample]), 6), "lon": round(float(track.own.lon[sample]), 6)}


def _detour(action: MoveTo, track: TakenTrack, place_m: Numbers, near_m: float) -> dict[str, Any]:
    marks_m = np.array([*(vector_m((action.lat, action.lon), (mark.lat, mark.lon)) for mark in action.via), 0j])
    on_first_leg = not action.via or _Line(marks_m).abreast(place_m[:1])[0][0] == 0
    line = _Line(np.append(place_m[0], marks_m) if on_first_leg else marks_m)
    along_m, aside_m = line.abreast(place_m)
    if aside_m.max() <= near_m:
        return {}
    # Douglas-Peucker, with each sample's number carried as its third coordinate.
    steered = shapely.linestrings(np.column_stack([_xy(place_m), np.arange(len(place_m))]))
    corners = shapely.get_coordinates(shapely.simplify(steered, near_m / 2), include_z=True)[:, 2].astype(int)
    corners = corners[int(on_first_leg) :]  # a passage begins wherever the entity is
    added = [_place(track, each) for each in corners if abs(place_m[each]) > near_m]
    marks = list(zip(action.via, line.along_m[int(on_first_leg) :], strict=False))
    before = [mark for mark, at_m in marks if at_m <= along_m[0]]
    after = [mark for mark, at_m in marks if at_m > along_m[0] and (at_m > along_m.max() or mark.stop_s)]
    return {"via": [*before, *added, *after]}


def routine(action: Route, track: TakenTrack) -> dict[str, Any]:
    """Return the lanes and places with a part of one lane laid where, and as fast as, the instructor went."""
    if action.origin is None:
        place_m, height_m = track.seen_from(str(action.target), True)
    else:
        place_m = vector_m((action.origin.lat, action.origin.lon), track.places)
        height_m = track.own.alt_m - (action.field_m or 0.0)
    knots = _knots(place_m, round(min(action.turning_s, track.hold_s / 3) / track.step_s) or 1, track.step_s)
    lines = {key: _Line(np.array([complex(y, x) for x, y, *_ in lane.points])) for key, lane in action.lanes.items()}
    abreast = {key: line.abreast(place_m[knots]) for key, line in lines.items()} if len(knots) > 1 else {}
    onward = [key for key, (along_m, _) in abreast.items() if along_m[1] > along_m[0]]
    if track.shown.duration_s < track.hold_s or not onward:
        raise NothingToLearnError(
            f"You did not go along any of its lanes for {duration(track.hold_s)}. Take over on a lane, and steer "
            "where it should lie. Its waits and shares are under Parameters."
        )
    key = min(onward, key=lambda each: abreast[each][1][0])
    lane, old_m, along_m = action.lanes[key], lines[key].along_m, abreast[key][0]
    # Only as far as it goes on along this lane: not back, and not past the end, which others join.
    count = int(np.argmin(np.append((np.diff(along_m, prepend=0.0) >= 0) & (along_m < old_m[-1]), False)))
    laid = []
    for before, sample, at_m in zip(knots, knots[1:count], along_m[1:], strict=False):
        speed_mps = abs(place_m[sample] - place_m[before]) / (track.time_s[sample] - track.time_s[before])
        old = lane.points[int(np.abs(old_m - at_m).argmin())]
        x_m, y_m = round(place_m[sample].imag), round(place_m[sample].real)
        up_m = round(height_m[sample]) if track.airborne else old.height_m
        laid.append(old._replace(x_m=x_m, y_m=y_m, speed_mps=round(speed_mps, 1), height_m=up_m))
    if not laid:
        raise NothingToLearnError(f"You took over at the very end of lane {key}. Take over earlier, or on the next.")
    head, tail = old_m <= along_m[0], old_m > along_m[count - 1]
    old_points = np.arange(len(old_m))
    points = [*(lane.points[at] for at in old_points[head]), *laid, *(lane.points[at] for at in old_points[tail])]
    return _relaid(action, key, points, np.concatenate([old_m[head], along_m[1:count], old_m[tail]]))


def _knots(place_m: Numbers, every: int, step_s: float) -> Ints:
    """Return evenly spaced samples, without those at which the entity had hardly moved."""
    knots = np.flatnonzero(np.isfinite(place_m))[::every]
    return np.asarray(knots[np.abs(np.diff(place_m[knots], prepend=np.inf)) > UNDER_WAY_MPS * every * step_s])


def _relaid(action: Route, key: str, points: list[LanePoint], old_m: Floats) -> dict[str, Any]:
    """Give a lane new points, which lie abreast of these distances along it, and move its junctions with them."""
    new_m = _Line(np.array([complex(y, x) for x, y, *_ in points])).along_m
    document = action.model_dump(include={"lanes", "places"})
    document["lanes"][key]["points"] = points
    ways = [way for lane in document["lanes"].values() for way in lane["branches"]]
    ways += [way for place in document["places"].values() for way in place["departures"]]
    leaving = [(way, "at_m") for way in document["lanes"][key]["branches"]]
    for way, name in [*leaving, *((way, "joins_at_m") for way in ways if way["to"] == key)]:
        if way[name]:
            way[name] = round(float(np.interp(way[name], old_m, new_m)))
    return document
