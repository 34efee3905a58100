"""Accidents that the person's own track has too, such as a berth alongside, a pier charted as land, or a landing."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.places import at_times
from wakeline.files import PathLike
from wakeline.geometry.angles import east_north
from wakeline.geometry.earth import distance_m, moved, offset_m
from wakeline.geometry.kinds import AIR
from wakeline.runtime.hulls import in_contact, size_m
from wakeline.simulation.ground import ground_height_m
from wakeline.simulation.replay import Drive, Happening
from wakeline.traces.demonstration import Demonstration

if TYPE_CHECKING:
    from shapely import STRtree

SHARED = "shared_accident"
_AIR_AROUND_S, _SURFACE_AROUND_S = 5.0, 60.0  # how far apart in time the person's and the controller's may be
_LOOKS = 121
_TOUCHDOWN_M = 10.0
_SAME_PLACE_M = 100.0  # about a berth


def with_shared_marked(run: Drive, shore: "STRtree | None") -> Drive:
    """Return the run with each accident that the person also had, at about that time or in that place, renamed."""
    part = run.trial.demonstration
    around_s = np.linspace(-1, 1, _LOOKS) * (_AIR_AROUND_S if part.kind == AIR else _SURFACE_AROUND_S)

    def is_shared(each: Happening) -> bool:
        if each.event not in ("contact", "grounding", "ground_strike"):
            return False
        time_s = np.add.outer([each.time_s, *_when_the_person_was_there_s(run, each.time_s)], around_s).ravel()
        if each.event == "contact":
            return _touches(part, part.recording.places[each.other], time_s)
        if each.event == "ground_strike":
            return bool(np.any(part.recording.sample(part.entity, time_s).alt_m < ground_height_m(part) + _TOUCHDOWN_M))
        return shore is not None and _is_aground(part, shore, time_s)

    return replace(run, events=[each._replace(event=SHARED) if is_shared(each) else each for each in run.events])


def _when_the_person_was_there_s(run: Drive, time_s: float) -> list[float]:
    """Return when the person, at any time in the recording, came nearest to where the run then was, if near."""
    part, (lat, lon, _) = run.trial.demonstration, at_times(run.time_s, run.track, np.array(time_s))
    recording, rows = part.recording, part.recording.rows(part.entity)
    apart_m = distance_m(lat, lon, recording.lat[rows], recording.lon[rows])
    return [float(recording.time_s[rows][apart_m.argmin()])] if apart_m.min() < _SAME_PLACE_M else []


def _size_m(part: Demonstration, entity: int) -> tuple[float, float]:
    length_m, width_m = size_m(*(part.recording.facts[name].to_numpy()[entity] for name in ("length_m", "width_m")))
    return float(length_m), float(width_m)


def _touches(part: Demonstration, other: int, time_s: Floats) -> bool:
    recording, pair = part.recording, np.array([[part.entity], [other]])
    at, heading_deg = recording.sample(pair, time_s), recording.sample_column("heading_deg", pair, time_s)
    heading_deg = np.where(np.isnan(heading_deg), at.course_deg, heading_deg)
    ours, hers = (heading_deg[0], *_size_m(part, part.entity)), (heading_deg[1], *_size_m(part, other))
    close = recording.ids[other] in part.roles.values()
    touching = in_contact(*offset_m(at.lat[0], at.lon[0], at.lat[1], at.lon[1]), ours, hers, close)
    level = (part.kind != AIR) | (np.abs(at.alt_m[0] - at.alt_m[1]) <= 0.25 * (ours[1] + hers[1]))
    return bool(np.any(touching & level))


def _is_aground(part: Demonstration, shore: "STRtree", time_s: Floats) -> bool:
    import shapely

    at = part.recording.sample(part.entity, time_s)
    ends_m = east_north(np.array([[0.5], [-0.5]]) * _size_m(part, part.entity)[0], at.course_deg[at.valid])
    lat, lon = moved(at.lat[at.valid], at.lon[at.valid], *ends_m)
    return bool(len(lat.T) and shore.query(shapely.linestrings(lon.T, lat.T), "intersects").size)


def shore_of(land: PathLike | None) -> "STRtree | None":
    if land is None:
        return None
    from shapely import STRtree

    from wakeline.simulation.coastlines import read_shapes

    return STRtree(read_shapes(land))
