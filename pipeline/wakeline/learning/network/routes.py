"""A path over the ground as a few waypoints, each with the speed of its leg."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wakeline.compiled import Floats
from wakeline.learning.network.phase import Phase
from wakeline.learning.network.scene import Scene, Vectors, closest_m, shifted, unit, vector_m
from wakeline.learning.network.swerves import Swerve
from wakeline.runtime.actions.move_to import Waypoint

_COMPARED_POINTS = 150
_MOST_COMPARED = 12
_TOGETHER_M = 100.0


class _Path(NamedTuple):
    scene: Scene
    time_s: Floats
    lat: Floats
    lon: Floats
    alt_m: Floats
    track_m: Vectors


def shared_route(legs: Sequence[Phase], swerves: Sequence[Swerve] = ()) -> list[Waypoint]:
    """Return the route that these legs all follow, without the swerves; nothing if they go different ways."""
    paths = [_path(leg, swerves) for leg in legs[:_MOST_COMPARED]]
    typical = paths[most_typical(legs[:_MOST_COMPARED])]
    length_m = np.abs(np.diff(typical.track_m)).sum()
    nearest = [_nearest(typical, path) for path in paths]
    aside_m = np.array([offsets_m for offsets_m, _ in nearest])
    if (
        np.median(np.abs(aside_m), axis=1).max() > 60.0 + 0.03 * length_m
        or np.abs(aside_m[:, -1]).max() > 150.0 + 0.15 * length_m
    ):
        return []
    shift_m = np.median(aside_m.real, axis=0) + 1j * np.median(aside_m.imag, axis=0)
    # Each stretch takes as long as it took them on average.
    time_s = np.mean([np.maximum.accumulate(times_s) - times_s[0] for _, times_s in nearest], axis=0)
    pace = time_s[-1] / max(typical.time_s[-1] - typical.time_s[0], 1e-6)
    time_s = 0.9 * time_s + 0.1 * pace * (typical.time_s - typical.time_s[0])
    # From different starts they come together on the way. A bend before that belongs to one start, not to the route.
    apart_m = np.abs(aside_m).max(axis=0)
    joined = int(np.argmax(apart_m <= max(_TOGETHER_M, 3 * np.median(apart_m))))
    return _waypoints(typical._replace(time_s=time_s), shift_m, first_point=joined)


def literal_route(leg: Phase) -> list[Waypoint]:
    """Return the route of one leg, just as it was shown."""
    path = _path(leg, ())
    return _waypoints(path, 0 * path.track_m, 0.4)


def route_keys(route: Sequence[Waypoint]) -> dict[str, Any]:
    """Return a route as the keys of a move. Its speed is the cruising one, so a slow last leg stays a waypoint."""
    last, usual_mps = route[-1], float(np.percentile([each.speed_mps or 0.0 for each in route], 75))
    keys = {"lat": last.lat, "lon": last.lon, "alt_m": last.alt_m}
    if (last.speed_mps or 0.0) > 0.7 * usual_mps:
        return keys | {"via": list(route[:-1]), "speed_mps": last.speed_mps}
    return keys | {"via": [*route[:-1], last.model_copy(update={"stop_s": 0.0})], "speed_mps": round(usual_mps, 1)}


def most_typical(legs: Sequence[Phase]) -> int:
    """Return which of the legs lies nearest to all the others."""
    paths = [_path(leg, (), _COMPARED_POINTS) for leg in legs]
    apart_m = np.array([[np.abs(_nearest(one, other)[0]).mean() for other in paths] for one in paths])
    return int(np.argmin(apart_m.sum(axis=0) + apart_m.sum(axis=1)))


def _path(leg: Phase, swerves: Sequence[Swerve], most_points: int = 2000) -> _Path:
    scene, span = leg.scene, leg.scene.span(leg.start_s, leg.end_s)
    samples = np.unique(np.linspace(span.start, span.stop - 1, most_points).round().astype(np.int64))
    for swerve in swerves:
        if swerve.scene is scene and swerve.resumed:
            inside = (scene.time_s[samples] > swerve.start_s) & (scene.time_s[samples] < swerve.end_s)
            samples = samples[~inside | (samples == samples[-1]) | (samples == samples[0])]
    own = scene.own
    return _Path(
        scene, scene.time_s[samples], own.lat[samples], own.lon[samples], own.alt_m[samples], scene.track_m[samples]
    )


def _nearest(path: _Path, other: _Path) -> tuple[Vectors, Floats]:
    """Return, for each point of a path, the vector to another path and when that one was there."""
    if other is path or len(other.lat) < 2:
        return 0 * path.track_m, path.time_s
    origin = path.lat[len(path.lat) // 2], path.lon[len(path.lat) // 2]
    ours_m, theirs_m = vector_m(*origin, path.lat, path.lon), vector_m(*origin, other.lat, other.lon)
    offsets_m, steps_m = theirs_m[:-1] - ours_m[:, None], np.diff(theirs_m)
    # A route may pass one place twice, so how far along it lies counts too.
    along, their_along = (np.append(0, np.cumsum(np.abs(np.diff(each)))) for each in (ours_m, theirs_m))
    lag_m = (along[-1] - along)[:, None] - (their_along[-1] - their_along[:-1])
    nearest = np.argmin(closest_m(offsets_m, steps_m) + 0.3 * np.maximum(np.abs(lag_m) - 0.15 * along[-1], 0.0), axis=1)
    offset_m, step_m = offsets_m[np.arange(len(ours_m)), nearest], steps_m[nearest]
    share = np.clip(-(offset_m * unit(step_m).conj()).real / np.maximum(np.abs(step_m), 1e-9), 0.0, 1.0)
    return offset_m + share * step_m, other.time_s[nearest] + share * np.diff(other.time_s)[nearest]


def _waypoints(path: _Path, shift_m: Vectors, fineness: float = 1.0, first_point: int = 0) -> list[Waypoint]:
    """Simplify in space and time together, so that a change of speed makes a waypoint as a turn does."""
    scene, track_m = path.scene, path.track_m + shift_m
    slack_m = max(4 * min(scene.noise_m, 10.0), fineness * 4 * scene.top_mps, 5.0)
    kept, spans = {0, len(track_m) - 1}, [(0, len(track_m) - 1)]
    while spans:
        first, last = spans.pop()
        inner = slice(first, last + 1)
        share = (path.time_s[inner] - path.time_s[first]) / max(path.time_s[last] - path.time_s[first], 1e-6)
        miss_m = (track_m[inner] - track_m[first] - share * (track_m[last] - track_m[first])) * unit(
            track_m[last] - track_m[first] + 1e-6
        ).conj()
        rise_m = path.alt_m[inner] - path.alt_m[first] - share * (path.alt_m[last] - path.alt_m[first])
        errors_m = np.sqrt((0.4 * miss_m.real) ** 2 + miss_m.imag**2 + (3 * rise_m * scene.flies) ** 2)
        worst = first + int(np.argmax(errors_m))
        if errors_m.max() > slack_m and first < worst < last:
            kept.add(worst)
            spans += [(first, worst), (worst, last)]
    points = np.array(sorted(point for point in kept if not 0 < point < first_point))
    speeds_mps = np.hypot(np.abs(np.diff(track_m[points])), np.diff(path.alt_m[points]) * scene.flies) / np.maximum(
        np.diff(path.time_s[points]), 1e-6
    )
    route = []
    for point, speed_mps in zip(points[1:], np.clip(speeds_mps, 0.3, 1.3 * scene.top_mps + 1), strict=True):
        lat, lon = shifted((path.lat[point], path.lon[point]), shift_m[point])
        alt_m = round(path.alt_m[point]) if scene.flies else None
        route.append(Waypoint(lat=round(lat, 6), lon=round(lon, 6), alt_m=alt_m, speed_mps=round(speed_mps, 2)))
    return route
