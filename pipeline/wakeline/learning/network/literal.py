"""The path as it was shown, swerves and all."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geometry.plane import vector_m
from wakeline.learning.network.surroundings import INTERVAL_S, Surroundings
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.parts import Evidence
from wakeline.runtime.steps import Step

_COMPARED_POINTS = 100
_MOST_POINTS = 20_000
_FAITHFUL_S = 1.5  # a route may be off by what is run in this time
_FAITHFUL_M = 10.0  # or by this
_CRUISING = 0.7  # of the usual speed
_CLIMB_WEIGHT = 3.0  # a metre of height counts as so many over the ground


def literal_steps(everywhere: Sequence[Surroundings]) -> list[Step]:
    """Return one route, with its stops, along the most typical demonstration; nothing if that never moves."""
    around = medoid(everywhere)
    opening_s, move = route_of(around, around.shown.start_s, around.shown.end_s)
    if not move:
        return []
    evidence = Evidence(demonstrations=1, of=len(everywhere), note=f"the path of {around.shown}")
    step = {"id": "route", "move_to": move, "evidence": evidence}
    waiting = [{"id": "wait", "wait": {}}, step | {"after": "wait", "when": {"elapsed_s": round(opening_s)}}]
    return [Step.model_validate(each) for each in (waiting if opening_s else [step])]


def route_of(around: Surroundings, from_s: float, to_s: float) -> tuple[float, dict[str, Any]]:
    """Return how long a part of a track lies stopped at first, and the rest as the keys of a `move_to`, if any."""
    shown = around.shown.between(from_s, to_s)
    time_s = shown.clock_s(max(INTERVAL_S[around.airborne] / 3, shown.duration_s / _MOST_POINTS))
    if len(time_s) < 2:
        return 0.0, {}
    own = shown.sample(time_s)
    level_m = np.append(0, np.cumsum(vector_m((own.lat[:-1], own.lon[:-1]), (own.lat[1:], own.lon[1:]))))
    track_m = np.column_stack([level_m.real, level_m.imag, own.alt_m * around.airborne])
    within_m = max(_FAITHFUL_M, _FAITHFUL_S * np.percentile(own.speed_mps, 98))
    points = _simplified(time_s, track_m * (1, 1, _CLIMB_WEIGHT), within_m)
    route: list[dict[str, Any]] = []
    opening_s = 0.0
    for start, end in pairwise(points):
        took_s = time_s[end] - time_s[start]
        speed_mps = np.linalg.norm(track_m[end] - track_m[start]) / took_s
        if speed_mps > UNDER_WAY_MPS:
            place = {"lat": round(own.lat[end], 6), "lon": round(own.lon[end], 6), "speed_mps": round(speed_mps, 2)}
            route.append(place | ({"alt_m": round(own.alt_m[end])} if around.airborne else {}))
        elif route:
            route[-1]["stop_s"] = round(route[-1].get("stop_s", 0.0) + took_s)
        else:
            opening_s += took_s
    if not route:
        return opening_s, {}
    # A slow last leg stays a waypoint, so that the move's own speed is the one that it cruises at.
    cruise_mps = round(float(np.percentile([each["speed_mps"] for each in route], 75)), 1)
    last = {key: value for key, value in route[-1].items() if key != "stop_s"}
    if last["speed_mps"] > _CRUISING * cruise_mps:
        return opening_s, last | {"via": route[:-1]}
    return opening_s, last | {"via": [*route[:-1], last], "speed_mps": cruise_mps}


def medoid(everywhere: Sequence[Surroundings]) -> Surroundings:
    """Return the demonstration nearest to all the others, at equal shares of the distance run."""
    origin, paths_m = (everywhere[0].own.lat[0], everywhere[0].own.lon[0]), []
    for around in everywhere:
        run_m = np.append(0, np.cumsum(np.abs(around.moved_m)))
        paths_m.append(np.interp(np.linspace(0, run_m[-1], _COMPARED_POINTS), run_m, vector_m(origin, around.place)))
    return everywhere[int(np.argmin([np.abs(np.array(paths_m) - path_m).sum() for path_m in paths_m]))]


def _simplified(time_s: Floats, track_m: Floats, within_m: float) -> Ints:
    """Return the points that Douglas-Peucker keeps, measuring at equal times so that a change of speed counts too."""
    kept, spans = {0, len(time_s) - 1}, [(0, len(time_s) - 1)]
    while spans:
        first, last = spans.pop()
        shares = (time_s[first:last] - time_s[first]) / (time_s[last] - time_s[first])
        line_m = track_m[first] + shares[:, None] * (track_m[last] - track_m[first])
        misses_m = np.linalg.norm(track_m[first:last] - line_m, axis=1)
        if misses_m.max() > within_m:
            worst = first + int(misses_m.argmax())
            kept.add(worst)
            spans += [(first, worst), (worst, last)]
    return np.array(sorted(kept))
