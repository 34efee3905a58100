"""Corrections of a passage: the track that was steered replaces the waypoints that it lay abreast of."""

from typing import Any

import numpy as np
import shapely

from wakeline.compiled import Numbers
from wakeline.errors import NothingToLearnError
from wakeline.geometry.plane import vector_m
from wakeline.learning.correcting.polyline import ASIDE_S, Polyline, xy
from wakeline.learning.correcting.track import TakenTrack
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.actions.move_to import MoveTo
from wakeline.runtime.phrases import duration


def passage(action: MoveTo, track: TakenTrack) -> dict[str, Any]:
    """Return another place to stop or another way there, and any other speed and height."""
    goal, own, near_m = (action.lat, action.lon), track.own, ASIDE_S * float(np.max(track.own.speed_mps))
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
    on_first_leg = not action.via or Polyline(marks_m).abreast(place_m[:1])[0][0] == 0
    line = Polyline(np.append(place_m[0], marks_m) if on_first_leg else marks_m)
    along_m, aside_m = line.abreast(place_m)
    if aside_m.max() <= near_m:
        return {}
    # Douglas-Peucker, with each sample's number carried as its third coordinate.
    steered = shapely.linestrings(np.column_stack([xy(place_m), np.arange(len(place_m))]))
    corners = shapely.get_coordinates(shapely.simplify(steered, near_m / 2), include_z=True)[:, 2].astype(int)
    corners = corners[int(on_first_leg) :]  # a passage begins wherever the entity is
    added = [_place(track, each) for each in corners if abs(place_m[each]) > near_m]
    marks = list(zip(action.via, line.along_m[int(on_first_leg) :], strict=False))
    before = [mark for mark, at_m in marks if at_m <= along_m[0]]
    after = [mark for mark, at_m in marks if at_m > along_m[0] and (at_m > along_m.max() or mark.stop_s)]
    return {"via": [*before, *added, *after]}
