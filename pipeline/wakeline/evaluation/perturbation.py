"""Starts that differ a little from the recorded one."""

from dataclasses import replace

import numpy as np

from wakeline.evaluation.score import gaps_m
from wakeline.evaluation.settings import Settings
from wakeline.geometry.earth import moved
from wakeline.geometry.kinds import AIR
from wakeline.simulation.start import Start, start_of
from wakeline.traces.demonstration import Demonstration

_ROOM_SHARE = 0.25  # of the way to the nearest neighbour; a wingman set down inside its leader proves nothing


def starts_of(part: Demonstration, settings: Settings, number: int) -> list[Start]:
    """Return a start for each run, the recorded one first. `number` gives each demonstration draws of its own."""
    start = start_of(part)
    reach_m = 0.5 * start.speed_mps if part.kind == AIR else 10.0 + 3.0 * start.speed_mps
    size = settings.perturbation * min(1.0, _ROOM_SHARE * _nearest_m(part) / max(reach_m, 1.0))
    starts = [start]
    for run in range(1, settings.runs):
        east, north, up, turn, pace = size * np.random.default_rng([settings.seed, number, run]).uniform(-1, 1, 5)
        lat, lon = moved(start.lat, start.lon, east * reach_m, north * reach_m)
        starts.append(
            replace(
                start,
                lat=float(lat),
                lon=float(lon),
                alt_m=start.alt_m + (abs(up) * reach_m / 4 if part.kind == AIR else 0.0),
                speed_mps=start.speed_mps * (1 + 0.05 * pace),
                course_deg=(start.course_deg + 5 * turn) % 360,
                heading_deg=(start.heading_deg + 5 * turn) % 360,
            )
        )
    return starts


def _nearest_m(part: Demonstration) -> float:
    recording = part.recording
    others = np.setdiff1d(np.flatnonzero(recording.kind == part.kind), [part.entity])
    apart_m = gaps_m(recording.sample(others, part.start_s), recording.sample(part.entity, part.start_s))
    return float(np.fmin.reduce(apart_m, initial=np.inf))
