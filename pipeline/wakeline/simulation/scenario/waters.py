"""Where a scenario's ships may go, which is where its land must be charted."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wakeline.geometry.earth import distance_m
from wakeline.runtime.limits import Limits
from wakeline.runtime.states import States
from wakeline.runtime.steps import Step
from wakeline.simulation.land import Coast, read_coast
from wakeline.simulation.world import Actor


def coast_for(
    path: Path, duration_s: float, states: States, actors: Sequence[Actor], limits: Sequence[Limits]
) -> Coast:
    ships = [actor for actor in actors if limits[actor.row].kind == "sea"] or actors[:1]
    ids = {states.ids[ship.row] for ship in ships}
    places = [place for ship in ships for place in _haunts(ship, limits[ship.row], states, ids, duration_s)]
    lat, lon, roam_m = np.transpose(places)
    fastest_mps = max(max(limits[ship.row].max_speed_mps, states.speed_mps[ship.row]) for ship in ships)
    return read_coast(path, lat, lon, duration_s * fastest_mps, roam_m)


def _haunts(ship: Actor, limits: Limits, states: States, ids: set[str], duration_s: float) -> list[tuple[float, ...]]:
    """Return places, each with how far from it she may go."""
    spec, start = ship.controller, (states.lat[ship.row], states.lon[ship.row])
    reach_m, drift_m = duration_s * limits.max_speed_mps, duration_s * states.speed_mps[ship.row]
    steps = [step for step in spec.steps if step.takes_helm] if spec else []
    if not steps:
        return [(*start, drift_m)]
    moves = [step.move_to for step in steps if step.move_to]
    marks = [(move.lat, move.lon) for move in moves] + [(via.lat, via.lon) for move in moves for via in move.via]
    leaders = {role for role, other in ship.roles.items() if other in ids}
    goes_round = any(not branch.when for branch in steps[-1].next)
    stays = (goes_round or not steps[-1].until) and all(_stays(step, leaders) for step in steps)
    if not stays or any(distance_m(*start, *mark) > reach_m for mark in marks):
        return [(*start, reach_m)]
    return [(*start, drift_m if steps[0].when else 0.0), *((*mark, 0.0) for mark in marks)]


def _stays(step: Step, leaders: set[str]) -> bool:
    """Return whether this step keeps a ship near a place that is written down, or near another of the ships."""
    if step.move_to:
        return bool(step.move_to.stop or step.move_to.repeat)
    return step.kind == "wait" or getattr(step.chosen, "target", None) in leaders
