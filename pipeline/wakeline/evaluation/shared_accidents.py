"""Accidents that the person's own track has too, such as a berth alongside, a pier charted as land, or a landing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.places import at_times, offsets_m
from wakeline.files import PathLike
from wakeline.geometry.angles import east_north
from wakeline.geometry.earth import distance_m, moved
from wakeline.geometry.identity import centre_from_antenna_m, hull_centre
from wakeline.geometry.kinds import AIR
from wakeline.runtime.hulls import in_contact, size_m
from wakeline.simulation.ground import ground_height_m
from wakeline.simulation.replay import Drive, Happening
from wakeline.simulation.vehicles.ship_types import reported_or_usual_length_m
from wakeline.simulation.world_coast import corners_about
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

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


def _hull(recording: Recording, entity: int, time_s: Floats) -> tuple[Floats, tuple[Floats, float, float]]:
    """Return the places of a recorded hull's centre, and its heading, length and width, as a run takes them."""
    facts, at = recording.facts.iloc[entity], recording.sample(entity, time_s)
    length_m = reported_or_usual_length_m(facts.length_m, facts.ship_type)
    heading_deg = recording.sample_column("heading_deg", entity, time_s)
    heading_deg = np.where(np.isnan(heading_deg), recording.bow_deg(entity, time_s), heading_deg)
    centre_m = centre_from_antenna_m(facts.to_bow_m, facts.to_port_m, length_m, facts.width_m)
    length_m, width_m = size_m(length_m, facts.width_m)
    place = np.array([*hull_centre(at.lat, at.lon, heading_deg, centre_m), at.alt_m])
    return place, (heading_deg, float(length_m), float(width_m))


def _touches(part: Demonstration, other: int, time_s: Floats) -> bool:
    (our_place, ours), (her_place, hers) = (_hull(part.recording, entity, time_s) for entity in (part.entity, other))
    east_m, north_m, up_m = offsets_m(our_place, her_place)
    touching = in_contact(east_m, north_m, ours, hers, part.recording.ids[other] in part.roles.values())
    return bool(np.any(touching & ((part.kind != AIR) | (np.abs(up_m) <= 0.25 * (ours[1] + hers[1])))))


def _is_aground(part: Demonstration, shore: "STRtree", time_s: Floats) -> bool:
    import shapely

    place, (heading_deg, length_m, _) = _hull(part.recording, part.entity, time_s)
    known = np.isfinite(place[0])
    lat, lon = moved(
        place[0, known], place[1, known], *east_north(np.array([[0.5], [-0.5]]) * length_m, heading_deg[known])
    )
    return bool(len(lat.T) and shore.query(shapely.linestrings(lon.T, lat.T), "intersects").size)


def shore_of(land: PathLike | None, parts: Sequence[Demonstration]) -> "STRtree | None":
    """Return the land about everywhere that these entities were."""
    if land is None or not parts:
        return None
    from shapely import STRtree

    from wakeline.simulation.coastlines import read_shapes

    tracks = {(part.recording, part.entity): part.recording.rows(part.entity) for part in parts}
    lat, lon = np.hstack([(recording.lat[rows], recording.lon[rows]) for (recording, _), rows in tracks.items()])
    return STRtree(read_shapes(land, corners_about(lat, lon)))
