"""The way out to an orbit round a place, and the way back from it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wakeline.geometry.plane import vector_m
from wakeline.learning.circling.seen import Seen
from wakeline.learning.network.literal import medoid, route_of
from wakeline.learning.network.surroundings import Surroundings
from wakeline.runtime.actions.orbit.action import Orbit
from wakeline.runtime.parts import Evidence
from wakeline.traces.demonstration import Demonstration

_AWAY = 2.0  # times the pattern's reach from its centre: a demonstration that begins or ends nearer has no such way


def with_ways(step: dict[str, Any], seen: Sequence[Seen], laps: float) -> list[dict[str, Any]]:
    """Return the orbit's step between the ways that most demonstrations share. `laps` are those of one."""
    orbit: Orbit = step["orbit"]
    if orbit.lat is None:
        return [step]
    before = [each.shown.between(each.shown.start_s, each.spells[0].track.time_s[0]) for each in seen]
    after = [
        each.shown.between(min(each.spells[-1].track.time_s[-1], each.shown.end_s), each.shown.end_s) for each in seen
    ]
    steps = [step]
    if way := _way(orbit, after, -1):
        # It stays about as long as they did, and leaves from the same part of the lap.
        in_time = np.mean([each.circling_s for each in seen]) * (orbit.speed_mps or 0.0) / orbit.lap_m
        laps = round(laps + int(np.round(in_time - laps)), 1)
        step |= {"orbit": orbit.model_copy(update={"laps": laps}), "next": "way_back"}
        steps.append({"id": "way_back", **way})
    if way := _way(orbit, before, 0):
        way["move_to"]["stop"] = False
        steps.insert(0, {"id": "way_out", **way, "next": step["id"]})
    return steps


def _way(orbit: Orbit, parts: Sequence[Demonstration], far_end: int) -> dict[str, Any] | None:
    """Return the most typical of these parts as a step, if most have their far end at one place well off the orbit."""
    assert orbit.lat is not None and orbit.lon is not None
    reach_m = orbit.radius_m + orbit.leg_m / 2
    ends = [part.sample(np.array([part.start_s, part.end_s])) for part in parts]
    ends_m = np.array([vector_m((orbit.lat, orbit.lon), (each.lat[far_end], each.lon[far_end])) for each in ends])
    alike = (np.abs(ends_m[:, None] - ends_m) < reach_m) & (np.abs(ends_m) > _AWAY * reach_m)
    shared = np.flatnonzero(alike[alike.sum(axis=1).argmax()]).tolist()
    if 2 * len(shared) <= len(parts):
        return None
    around = medoid([Surroundings(parts[number]) for number in shared])
    move = route_of(around, around.shown.start_s, around.shown.end_s)[1]
    return {"move_to": move, "evidence": Evidence(demonstrations=len(shared), of=len(parts))} if move else None
