"""Corrections of a routine of lanes.

A routine often has several lanes through the same water, and draws one. So every lane that passes where the instructor
took over, and every lane that those lead to, is laid on the instructor's track for as far as it runs abreast of it.
"""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from wakeline.compiled import Floats
from wakeline.errors import NothingToLearnError
from wakeline.geometry.plane import vector_m
from wakeline.learning.correcting.polyline import Polyline
from wakeline.learning.correcting.track import TakenTrack
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.actions.route.action import Route
from wakeline.runtime.actions.route.routine import Lane, LanePoint
from wakeline.runtime.phrases import duration

_WIDTHS = 3.0  # standard deviations to either side, within which nearly all of a lane's trips pass
_SAME_WAY = np.cos(np.radians(70.0))  # a leg that is further off the instructor's course crosses it, or leaves it


class _Steered(NamedTuple):
    """The instructor's track in the routine's frame, at knots that are evenly spaced in time."""

    line: Polyline
    speed_mps: Floats
    height_m: Floats | None

    def goes_along(self, leg_m: complex, at_m: float) -> bool:
        """Return whether a leg runs the track's way: its course at that place, or its course made good."""
        points_m = self.line.points_m
        leg = min(int(np.searchsorted(self.line.along_m[1:], at_m)), len(points_m) - 2)
        courses_m = np.array([points_m[leg + 1] - points_m[leg], points_m[-1] - points_m[0]])
        return bool(np.any(np.real(leg_m * courses_m.conj()) > _SAME_WAY * np.abs(leg_m * courses_m)))

    def point(self, at_m: float, old: LanePoint) -> LanePoint:
        place_m, along_m = self.line.at(at_m), self.line.along_m
        speed_mps = round(float(np.interp(at_m, along_m, self.speed_mps)), 1)
        height_m = old.height_m if self.height_m is None else round(np.interp(at_m, along_m, self.height_m))
        return old._replace(x_m=round(place_m.imag), y_m=round(place_m.real), speed_mps=speed_mps, height_m=height_m)


class _Relaid(NamedTuple):
    points: list[LanePoint]
    old_m: Floats  # how far along the old lane each lies
    span_m: tuple[float, float]  # the part of the old lane that was replaced


def routine(action: Route, track: TakenTrack) -> dict[str, Any]:
    """Return the lanes and places, with the lanes laid where, and as fast as, the instructor went."""
    steered, relaid = _steered(action, track), dict[str, _Relaid]()
    waiting = [(key, at_m, False) for key, at_m in _entries(action, steered)] if steered else []
    for key, entry_m, joined in waiting:
        if steered and key not in relaid and (new := _laid_on(steered, action.lanes[key], entry_m, joined)):
            relaid[key], length_m = new, new.old_m[-1]
            for way in action.lanes[key].branches:
                if way.to and new.span_m[0] < (length_m if way.at_m is None else way.at_m) <= new.span_m[1]:
                    waiting.append((way.to, way.joins_at_m, True))
    if not relaid:
        raise NothingToLearnError(
            f"You did not go along any of its lanes for {duration(track.hold_s)}. Take over on a lane, and steer "
            "where it should lie. To change a wait or a share, edit the routine."
        )
    return _with_junctions_moved(action, relaid)


def _steered(action: Route, track: TakenTrack) -> _Steered | None:
    if action.origin is None:
        place_m, height_m = track.seen_from(str(action.target), True)
    else:
        place_m = vector_m((action.origin.lat, action.origin.lon), track.places)
        height_m = track.own.alt_m - (action.field_m or 0.0)
    every = round(min(action.turning_s, track.hold_s / 3) / track.step_s) or 1
    knots = np.flatnonzero(np.isfinite(place_m))[::every]
    knots = knots[np.abs(np.diff(place_m[knots], prepend=np.inf)) > UNDER_WAY_MPS * every * track.step_s]
    if len(knots) < 2 or track.shown.duration_s < track.hold_s:
        return None
    speed_mps = np.abs(np.diff(place_m[knots])) / (every * track.step_s)
    heights_m = height_m[knots] if track.airborne else None
    return _Steered(Polyline(place_m[knots]), np.append(speed_mps[0], speed_mps), heights_m)


def _line(points: list[LanePoint]) -> Polyline:
    return Polyline(np.array([complex(point.y_m, point.x_m) for point in points]))


def _entries(action: Route, steered: _Steered) -> list[tuple[str, float]]:
    """Return the lanes that pass the start of the track in its direction, and how far along each that is."""
    passing = []
    for key, lane in action.lanes.items():
        (at_m,), (aside_m,) = (line := _line(lane.points)).abreast(steered.line.points_m[:1])
        leg = int(np.searchsorted(line.along_m[1:], at_m, "right"))
        if leg < len(lane.points) - 1 and steered.goes_along(np.diff(line.points_m)[leg], 0.0):
            # About as far off as a run would still join it.
            reach_m = max(action.turning_s * action.cruising_mps, _WIDTHS * (lane.points[leg].width_m or 0.0))
            passing.append((key, float(at_m), aside_m, reach_m))
    nearest_m = min((aside_m for _, _, aside_m, _ in passing), default=0.0)
    return [(key, at_m) for key, at_m, aside_m, reach_m in passing if aside_m <= nearest_m + reach_m]


def _laid_on(steered: _Steered, lane: Lane, entry_m: float, joined: bool) -> _Relaid | None:
    """Return a lane laid on the track from this far along it. If another is `joined` to it there, that place moves."""
    line, knots_m = _line(lane.points), steered.line.along_m
    old_m, abreast_m = line.along_m, steered.line.abreast(line.points_m)[0]
    from_m = to_m = steered.line.abreast(line.at(np.array([entry_m])))[0][0]
    last = first = int(np.searchsorted(old_m, entry_m, "right")) - 1
    for leg_m, end_m in zip(np.diff(line.points_m)[first:], abreast_m[first + 1 :], strict=True):
        if np.isclose(to_m, knots_m[-1]) or not steered.goes_along(leg_m, (to_m + end_m) / 2):
            break
        last, to_m = last + 1, max(to_m, end_m)
    if to_m <= from_m:
        return None
    # A lane's end moves with the lanes that go on from it. One at a stop, or at a way out, stays.
    at_end = [way.to for way in lane.branches if way.at_m is None]
    outruns = np.isclose(to_m, knots_m[-1])
    end_moves = last == len(old_m) - 1 and not outruns and bool(at_end) and all(at_end)
    clear_m = np.median(np.diff(knots_m)) / 2  # a much shorter leg would make the spline overshoot
    inner_m = knots_m[(knots_m > from_m + clear_m) & (knots_m < to_m - clear_m)]
    places_m = np.array([*[from_m] * joined, *inner_m, *[to_m] * bool(outruns or end_moves)])
    if not len(places_m):
        return None
    was_m = np.maximum.accumulate(line.abreast(steered.line.at(places_m))[0].clip(entry_m, old_m[last]))
    was_m[0], was_m[-1] = entry_m if joined else was_m[0], old_m[-1] if end_moves else was_m[-1]
    laid = [
        steered.point(at_m, lane.points[np.abs(old_m - was).argmin()])
        for at_m, was in zip(places_m, was_m, strict=True)
    ]
    head, tail = first + (not joined or old_m[first] < entry_m), last + end_moves
    # The ways off the old lane and back to it are at least as long as they are wide, so they slant by 45° or less.
    (_, back_m), (off_m, aside_m) = line.abreast(steered.line.at(np.array([from_m, places_m[-1]])))
    head = head if joined else max(int(np.searchsorted(old_m, entry_m - off_m, "right")), 1)
    tail = max(tail, min(int(np.searchsorted(old_m, back_m + aside_m)), len(old_m) - 1))
    points = [*lane.points[:head], *laid, *lane.points[tail:]]
    kept = np.diff(_line(points).points_m, prepend=np.inf) != 0
    was_m = np.concatenate([old_m[:head], was_m, old_m[tail:]])[kept]
    span_m = entry_m, old_m[-1] if end_moves else was_m[kept[: head + len(laid)].sum() - 1]
    return _Relaid(list(compress(points, kept)), was_m, span_m) if kept.sum() > 1 else None


def _with_junctions_moved(action: Route, relaid: dict[str, _Relaid]) -> dict[str, Any]:
    """Return the lanes and places. A junction is given as a distance along a lane, so it changes with the lane."""
    document = action.model_dump(include={"lanes", "places"})
    ways = [way for lane in document["lanes"].values() for way in lane["branches"]]
    ways += [way for place in document["places"].values() for way in place["departures"]]
    for key, new in relaid.items():
        document["lanes"][key]["points"] = new.points
        leaving = [(way, "at_m") for way in document["lanes"][key]["branches"]]
        for way, name in [*leaving, *((way, "joins_at_m") for way in ways if way["to"] == key)]:
            if way[name]:
                way[name] = round(float(np.interp(way[name], new.old_m, _line(new.points).along_m)))
    return document
