"""How far a driven track lies from the recorded one, beside the two baselines that any controller must beat."""

from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.angles import right_ahead, wrap_360
from wakeline.geometry.earth import distance_m, moved, offset_m
from wakeline.geometry.relative import velocity_mps
from wakeline.motion.samples import Samples
from wakeline.simulation.replay import Drive
from wakeline.simulation.start import Start, start_of
from wakeline.traces.demonstration import Demonstration


def gaps_m(track: Samples, truth: Samples) -> Floats:
    """Return the distance between two tracks at each time; NaN where either is unknown."""
    return np.asarray(np.hypot(distance_m(truth.lat, truth.lon, track.lat, track.lon), track.alt_m - truth.alt_m))


def track_error_m(drive: Drive) -> float:
    """Return the mean distance from where the recorded entity was at the same time."""
    return float(np.nanmean(gaps_m(drive.track, drive.trial.demonstration.sample(drive.time_s))))


def hold_course(start: Start, elapsed_s: Floats) -> Samples:
    """Return the track of one that keeps its course, level speed and height."""
    east_mps, north_mps, _ = velocity_mps(start.speed_mps, start.course_deg, start.climb_mps)
    lat, lon = moved(start.lat, start.lon, east_mps * elapsed_s, north_mps * elapsed_s)
    steady = np.outer([start.alt_m, np.hypot(east_mps, north_mps), start.course_deg, 0.0], np.ones(len(elapsed_s)))
    return Samples(np.isfinite(lat), lat, lon, *steady)


def play_back(shown: Demonstration, starts: Sequence[tuple[Start, Floats]]) -> list[Samples]:
    """Return the demonstration, moved and turned to begin at each start, at the times since. It ends holding course."""
    origin = start_of(shown)
    shown = shown.between(shown.start_s, shown.start_s + max(elapsed_s[-1] for _, elapsed_s in starts) + 1.0)
    known_s = shown.clock_s(min(1.0, shown.duration_s))
    path, known_s = shown.sample(known_s), known_s - shown.start_s
    columns = (
        *offset_m(origin.lat, origin.lon, path.lat, path.lon),
        path.alt_m - origin.alt_m,
        path.speed_mps,
        np.unwrap(path.course_deg, period=360),
        path.climb_mps,
    )
    played = []
    for start, elapsed_s in starts:
        east_m, north_m, up_m, speed_mps, course_deg, climb_mps = (np.interp(elapsed_s, known_s, c) for c in columns)
        beyond_s, turn_deg = np.maximum(elapsed_s - known_s[-1], 0.0), start.course_deg - origin.course_deg
        east_mps, north_mps, _ = velocity_mps(speed_mps, course_deg, climb_mps)
        turned_m = right_ahead(east_m + east_mps * beyond_s, north_m + north_mps * beyond_s, -turn_deg)
        lat, lon = moved(start.lat, start.lon, *turned_m)
        motion = speed_mps, wrap_360(course_deg + turn_deg), climb_mps * (beyond_s == 0)
        played.append(Samples(np.isfinite(lat), lat, lon, start.alt_m + up_m, *motion))
    return played


def baseline_errors_m(trained_on: Sequence[Demonstration], judged_on: Demonstration) -> dict[str, float]:
    """Return the track errors of holding course and of playing back the best of the demonstrations."""
    time_s, start = judged_on.clock_s(1.0), start_of(judged_on)
    truth, elapsed_s = judged_on.sample(time_s), time_s - judged_on.start_s
    return {
        "hold_course": float(np.nanmean(gaps_m(hold_course(start, elapsed_s), truth))),
        "play_back": min(
            float(np.nanmean(gaps_m(play_back(shown, [(start, elapsed_s)])[0], truth))) for shown in trained_on
        ),
    }
