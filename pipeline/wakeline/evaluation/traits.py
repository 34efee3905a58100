"""What a track looks like from outside. A run and a recording are measured alike: from positions, on one clock."""

from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import AIR
from wakeline.geometry.relative import angle_between_deg
from wakeline.motion.samples import Samples
from wakeline.traces.demonstration import Demonstration

TRAITS = ("speed_mps", "turn_rate_dps", "range_m", "bearing_deg")

# Steps shorter than these measure the position noise.
_AIR_STEP_S = 1.0
_SURFACE_STEP_S = 10.0
_MOST_TIMES = 900
_STEERING_MPS = 0.5  # slower than this, a course means nothing
_JITTER_M = 50.0  # a longer leg is no position noise
_LEGS_AROUND = 3


def scoring_clock_s(demonstration: Demonstration) -> Floats:
    """Return the times of the entity's own reports, thinned, so that nothing is judged against an interpolation."""
    step_s = max(_AIR_STEP_S if demonstration.kind == AIR else _SURFACE_STEP_S, demonstration.duration_s / _MOST_TIMES)
    time_s = demonstration.report_times_s()
    wanted_s = np.arange(demonstration.start_s, demonstration.end_s + 1e-6, step_s) - 1e-6
    places = np.unique(np.searchsorted(time_s, wanted_s))
    time_s = time_s[places[places < len(time_s)]]
    time_s = time_s[np.diff(time_s, prepend=-np.inf) >= step_s / 2]
    return time_s if len(time_s) >= 3 else np.linspace(demonstration.start_s, demonstration.end_s, 3)


def positions(tracks: Sequence[Samples]) -> Floats:
    """Return latitude, longitude and height by (run, time)."""
    return np.stack([(track.lat, track.lon, track.alt_m) for track in tracks], axis=1)


def at_times(time_s: Floats, track: Samples, wanted_s: Floats) -> Floats:
    """Return a run's latitude, longitude and height at other times."""
    lon = np.unwrap(track.lon, period=360)
    return np.array([np.interp(wanted_s, time_s, values) for values in (track.lat, lon, track.alt_m)])


def offsets_m(origin: Floats, place: Floats) -> Floats:
    """Return east, north and up between positions."""
    return np.array([*offset_m(origin[0], origin[1], place[0], place[1]), place[2] - origin[2]])


def lengths(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=0))


def traits(time_s: Floats, own: Floats, reference: Samples | None) -> dict[str, Floats]:
    """Return each trait by (run, time).

    The turn rate is that of the path in any plane. The bearing is ours from the reference, clockwise from its course;
    `off_nose_deg` is the reference's from our course.
    """
    legs_m, legs_s = offsets_m(own[..., :-1], own[..., 1:]), np.diff(time_s)
    found = {name: np.full(own.shape[1:], np.nan) for name in (*TRAITS, "off_nose_deg")}
    found["speed_mps"][:, 1:] = _speeds_mps(time_s, own, lengths(legs_m))
    east_m, north_m, up_m = np.where(found["speed_mps"][:, 1:] > _STEERING_MPS, legs_m, np.nan)
    turns_deg = angle_between_deg(
        (east_m[:, :-1], north_m[:, :-1], up_m[:, :-1]), (east_m[:, 1:], north_m[:, 1:], up_m[:, 1:])
    )
    found["turn_rate_dps"][:, 1:-1] = turns_deg / ((legs_s[1:] + legs_s[:-1]) / 2)
    if reference is not None:
        apart_m = offsets_m(positions([reference]), own)
        outward_deg = bearing_deg(apart_m[0], apart_m[1])
        found["range_m"] = lengths(apart_m)
        found["bearing_deg"] = wrap_180(outward_deg - reference.course_deg)
        found["off_nose_deg"][:, 1:] = wrap_180(outward_deg[:, 1:] + 180 - bearing_deg(east_m, north_m))
    return found


def _speeds_mps(time_s: Floats, own: Floats, legs_m: Floats) -> Floats:
    """Return each leg's speed. Short legs that lead nowhere are noise around a stop, so only their drift counts."""
    legs = np.arange(len(time_s) - 1)
    first, last = np.maximum(legs - _LEGS_AROUND, 0), np.minimum(legs + 1 + _LEGS_AROUND, len(legs))
    drift_mps = lengths(offsets_m(own[..., first], own[..., last])) / (time_s[last] - time_s[first])
    speeds_mps = legs_m / np.diff(time_s)
    return np.where((drift_mps < _STEERING_MPS) & (legs_m < _JITTER_M), np.minimum(drift_mps, speeds_mps), speeds_mps)
