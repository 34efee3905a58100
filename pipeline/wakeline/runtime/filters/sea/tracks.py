"""Places and paths in the frame of a lane (a Frenet frame): so far along her track, and so far to starboard of it."""

import math
from typing import NamedTuple

from wakeline.compiled import Floats, inner_kernel
from wakeline.geometry.angles import bearing_deg
from wakeline.geometry.nearby import clip, frame_at, length, offset_in
from wakeline.runtime.board import Pair
from wakeline.runtime.filters.sea.paths import Way, lag_at_s, stopping_m
from wakeline.runtime.filters.sea.watch import KNOTS_S
from wakeline.runtime.records import Record
from wakeline.runtime.tables import STEERAGE

# The offset to make for, the sine of the angle at which to close it, and the speed.
Sidestep = tuple[float, float, float]

_LATER_LEG_COST = 0.1  # for each metre along, so that where a lane doubles back she is found on its first part
_CLOSING_LAGS = 2.2  # she aims this many lags ahead, which closes an offset without overshooting it
_DRIFT_S = 60.0  # a stranger's motion across the lane dies away in about this time
_LEAST_CHORD_M = 30.0


class Fix(NamedTuple):
    """A ship's place in a lane, and her course against the lane's direction there."""

    along_m: float
    aside_m: float
    cosine: float
    sine: float


@inner_kernel
def fix_in(fairway: Record, lat: float, lon: float, way: Way, is_own: bool) -> Fix:
    """Return the nearest place on the track, which runs straight on beyond both of its ends."""
    east_m, north_m = offset_in(frame_at(fairway.lat, fairway.lon), lat, lon)
    best, least_m = Fix(0.0, 0.0, 1.0, 0.0), math.inf
    for leg in range(fairway.count - 1):
        leg_m, (east, north) = fairway.along_m[leg + 1] - fairway.along_m[leg], _direction(fairway, leg)
        from_east_m, from_north_m = east_m - fairway.east_m[leg], north_m - fairway.north_m[leg]
        ahead_m, aside_m = from_east_m * east + from_north_m * north, from_east_m * north - from_north_m * east
        on_m = clip(ahead_m, 0.0 if leg else -math.inf, leg_m if leg < fairway.count - 2 else math.inf)
        off_m = length(ahead_m - on_m, aside_m)
        cost_m = off_m + is_own * _LATER_LEG_COST * max(fairway.along_m[leg] - fairway.along_m[1], 0.0)
        if cost_m < least_m:
            cosine, sine = way[0] * east + way[1] * north, way[0] * north - way[1] * east
            best, least_m = Fix(fairway.along_m[leg] + on_m, math.copysign(off_m, aside_m), cosine, sine), cost_m
    return best


@inner_kernel
def _direction(fairway: Record, leg: int) -> Pair:
    leg_m = fairway.along_m[leg + 1] - fairway.along_m[leg]
    return (
        (fairway.east_m[leg + 1] - fairway.east_m[leg]) / leg_m,
        (fairway.north_m[leg + 1] - fairway.north_m[leg]) / leg_m,
    )


@inner_kernel
def point_at(fairway: Record, along_m: float, aside_m: float) -> tuple[float, float, float, float]:
    """Return the east and north of a place in the lane, and of the lane's direction there."""
    leg = 0
    while leg < fairway.count - 2 and fairway.along_m[leg + 1] < along_m:
        leg += 1
    (east, north), on_m = _direction(fairway, leg), along_m - fairway.along_m[leg]
    return (
        fairway.east_m[leg] + on_m * east + aside_m * north,
        fairway.north_m[leg] + on_m * north - aside_m * east,
        east,
        north,
    )


@inner_kernel
def left_m(fairway: Record, here: Fix) -> float:
    """Return how far it is to her next stop, if that is in sight."""
    return float(max(fairway.along_m[fairway.count - 1] - here.along_m, 0.0)) if fairway.stops else math.inf


@inner_kernel
def _radius_m(helm: Record, speed_mps: float) -> float:
    return float(min(helm.max_speed_mps, speed_mps / STEERAGE) / helm.turn_rate)


@inner_kernel
def _closing_m(helm: Record, speed_mps: float) -> float:
    return max(_CLOSING_LAGS * speed_mps * lag_at_s(helm, speed_mps), 0.5 * _radius_m(helm, speed_mps), _LEAST_CHORD_M)


@inner_kernel
def course_for(fairway: Record, helm: Record, here: Fix, speed_mps: float, sidestep: Sidestep) -> float:
    """Return the course by line-of-sight guidance: along the lane a little ahead, and across it to close the offset."""
    ahead_m = here.along_m + speed_mps * lag_at_s(helm, speed_mps)
    chord_m = _LEAST_CHORD_M + 0.3 * (_radius_m(helm, speed_mps) + abs(here.aside_m))
    start, end = point_at(fairway, ahead_m - chord_m, 0.0), point_at(fairway, ahead_m + chord_m, 0.0)
    sine = clip((sidestep[0] - here.aside_m) / _closing_m(helm, speed_mps), -sidestep[1], sidestep[1])
    return float(bearing_deg(end[0] - start[0], end[1] - start[1]) + math.degrees(math.asin(sine)))


@inner_kernel
def aside_after_m(helm: Record, here: Fix, speed_mps: float, sidestep: Sidestep, run_m: float) -> float:
    """Return her offset under that guidance once she has run this far. Until her helm answers, she holds on."""
    to_m, sine, _ = sidestep
    swing = abs(math.copysign(sine, to_m - here.aside_m) - here.sine)
    held_m = speed_mps * lag_at_s(helm, speed_mps) + 0.5 * swing * _radius_m(helm, speed_mps)
    from_m = here.aside_m + here.sine * min(run_m, held_m)
    if run_m <= held_m:
        return float(from_m)
    gap_m, easing_m = abs(to_m - from_m), 0.6 * _closing_m(helm, speed_mps)
    straight_m = clip(gap_m / sine - easing_m, 0.0, run_m - held_m)
    gap_m = (gap_m - sine * straight_m) * math.exp((held_m + straight_m - run_m) / easing_m)
    return float(to_m - math.copysign(gap_m, to_m - from_m))


@inner_kernel
def lay_in_lane(
    path: Floats, start_m: Pair, fairway: Record, helm: Record, here: Fix, from_mps: float, sidestep: Sidestep
) -> None:
    """Lay the path of a ship in her own lane."""
    to_mps, most_m = sidestep[2], max(left_m(fairway, here), stopping_m(helm, from_mps))
    rate_mps2 = helm.acceleration_mps2 if to_mps > from_mps else -helm.deceleration_mps2
    origin = point_at(fairway, here.along_m, here.aside_m)
    for knot in range(len(KNOTS_S)):
        changing_s = min(KNOTS_S[knot], (to_mps - from_mps) / rate_mps2)
        run_m = (from_mps + 0.5 * rate_mps2 * changing_s) * changing_s + to_mps * (KNOTS_S[knot] - changing_s)
        # Unless she means to stay aside, she closes her track before she stops, however far off it she is now.
        aside_m = aside_after_m(helm, here, from_mps, sidestep, min(run_m, most_m) if sidestep[0] else run_m)
        lost_m = min(0.5 * sidestep[1] * abs(aside_m - here.aside_m), 0.5 * run_m)  # by crossing the lane
        along_m = here.along_m + min(run_m - lost_m, most_m)
        east_m, north_m, path[knot, 2], path[knot, 3] = point_at(fairway, along_m, aside_m)
        path[knot, 0], path[knot, 1] = start_m[0] + east_m - origin[0], start_m[1] + north_m - origin[1]


@inner_kernel
def lay_along(path: Floats, start_m: Pair, fairway: Record, here: Fix, speed_mps: float) -> None:
    """Lay the path of a stranger who is going up or down our lane, and so will follow its bends."""
    origin, sense = point_at(fairway, here.along_m, here.aside_m), math.copysign(1.0, here.cosine)
    for knot in range(len(KNOTS_S)):
        aside_m = here.aside_m + here.sine * speed_mps * _DRIFT_S * (1.0 - math.exp(-KNOTS_S[knot] / _DRIFT_S))
        east_m, north_m, east, north = point_at(fairway, here.along_m + sense * speed_mps * KNOTS_S[knot], aside_m)
        path[knot, 0], path[knot, 1] = start_m[0] + east_m - origin[0], start_m[1] + north_m - origin[1]
        path[knot, 2], path[knot, 3] = sense * east, sense * north
