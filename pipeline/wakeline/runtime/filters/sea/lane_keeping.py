"""One ship's decision in a lane (rule 9): her own track if that is safe, else the cheapest offset and speed along it.

Every choice leads on along the lane, so she never turns about, and she rejoins her track further ahead.
"""

import math

from wakeline.compiled import inner_kernel
from wakeline.runtime.filters.sea.choice import MOST_IMPATIENCE, Situation
from wakeline.runtime.filters.sea.encounters import passing
from wakeline.runtime.filters.sea.paths import stopping_m
from wakeline.runtime.filters.sea.shore import clearance_m
from wakeline.runtime.filters.sea.tracks import Fix, Sidestep, aside_after_m, lay_in_lane, left_m, point_at
from wakeline.runtime.filters.sea.watch import NEIGHBOURS, Scratch
from wakeline.runtime.land import Land
from wakeline.runtime.records import Record

_OFFSETS = (0.0, 0.15, -0.15, 0.3, -0.3, 0.45, -0.45, 0.6, -0.6, 0.8, -0.8, 1.0, -1.0, 1.4, -1.4, 2.0, -2.0, 3.0, -3.0)
_PACES = (1.0, 0.8, 0.6, 0.4, 0.2, 0.0, 1.3)  # shares of the speed that her action asks for
_BOLD_SINES = (0.0, 0.5, 0.85)  # her usual alteration, 30° and 58°
# The costs, in the order in which she resorts to them. Passing through the other ship's centre would cost 8.
_SIDESTEP_COST = 0.6  # of going half the lane's width aside
_PORT_SIDE_COST = 0.3  # more, if that is to port
_BOLD_COST = 1.0  # for the sine of an alteration beyond her usual one
_HURRYING_COST = 1.5
_SLOWING_COST = 2.5  # of losing all her way
_SPEED_FIRST_SHARE = 0.05  # of that, under the rule `speed_first`
_LEAVING_COST = 3.5  # of leaving the lane, and as much again for each half-width beyond
_INSHORE_COST = 60.0  # of giving up all her clearance from land
_CHANGE_COST = 0.15  # of giving up the plan that others have seen
_ON_TRACK_M = 10.0
_LAND_AHEAD_S = 90.0


@inner_kernel
def keep_lane(
    helm: Record,
    watch: Record,
    seen: Situation,
    fairway: Record,
    here: Fix,
    owed_m: float,
    scratch: Scratch,
    land: Land,
) -> None:
    """Set the watch's sidestep. `owed_m` is her share of the room for a ship that is making way for her."""
    wish_mps, usual, kept_m = seen.wish[2], math.sin(seen.alteration), max(fairway.kept_m, owed_m)
    watch.steering &= watch.evading or abs(here.aside_m) > _ON_TRACK_M
    watch.steering |= kept_m > 0.0
    # Left to itself, her action closes the track no sooner than at its next point.
    sine = max(usual, abs(here.sine))
    if not watch.steering:
        sine = min(max(abs(here.aside_m) / max(fairway.along_m[1] - here.along_m, 1.0), 1e-3), usual)
    best = (kept_m, sine, wish_mps)
    lay_in_lane(scratch.paths[NEIGHBOURS], (0.0, 0.0), fairway, helm, here, seen.now[2], best)
    least = _inshore_cost(helm, seen, fairway, here, best, land)
    danger, worst, watch.threat = least > 0.0, 0.0, -1
    for number in range(seen.neighbours):
        her = scratch.neighbours[number]
        alarm = 1.0 if watch.evading else her.alarm
        near, side, danger_s = passing(her, scratch.paths[number], scratch.paths[NEIGHBOURS], alarm, her.horizon_s)
        if math.isinf(danger_s) and side > 0.0:  # a safe pass is kept, whichever side it is on
            her.pass_to_port, her.pass_to_starboard, side = False, False, 0.0
        if danger_s < (2.0 * her.horizon_s if watch.evading else her.act_s):
            danger = True
            if near > worst:
                worst, watch.threat = near, her.row
        least += near + side
    if danger:
        best = _cheapest(helm, watch, seen, fairway, here, kept_m, scratch, land, best, least)
    watch.aside_m, watch.sine, watch.pace = best[0], best[1], best[2] / wish_mps
    watch.evading, watch.safe_mps = danger or owed_m > fairway.kept_m, math.inf
    watch.steering |= danger


@inner_kernel
def _cheapest(
    helm: Record,
    watch: Record,
    seen: Situation,
    fairway: Record,
    here: Fix,
    kept_m: float,
    scratch: Scratch,
    land: Land,
    best: Sidestep,
    least: float,
) -> Sidestep:
    """Return the best of the plan in hand and a lattice of others, or `best` if none costs less than `least`."""
    wish_mps, usual = seen.wish[2], math.sin(seen.alteration)
    for number in range(-1 if watch.evading else 0, len(_OFFSETS) * len(_BOLD_SINES) * len(_PACES)):
        sidestep, cost = (watch.aside_m, watch.sine, watch.pace * wish_mps), -_CHANGE_COST
        if number >= 0:
            offset, rest = _OFFSETS[number % len(_OFFSETS)], number // len(_OFFSETS)
            sine, pace = max(_BOLD_SINES[rest % len(_BOLD_SINES)], usual), _PACES[rest // len(_BOLD_SINES)]
            sidestep, cost = (kept_m + offset * seen.half_width_m, sine, min(pace * wish_mps, helm.max_speed_mps)), 0.0
        cost += _departure(seen, fairway, kept_m, sidestep)
        if cost >= least:
            continue
        lay_in_lane(scratch.paths[NEIGHBOURS], (0.0, 0.0), fairway, helm, here, seen.now[2], sidestep)
        for rank in range(seen.neighbours):
            her = scratch.neighbours[rank]
            horizon_s = her.horizon_s
            if her.sense < 0.0:  # slowing puts off a meeting with an oncoming ship, but does not settle it
                horizon_s *= (wish_mps + her.speed_mps + 1.0) / (min(sidestep[2], wish_mps) + her.speed_mps + 1.0)
            near, side, _ = passing(her, scratch.paths[rank], scratch.paths[NEIGHBOURS], 1.0, horizon_s)
            cost += near + side
            if cost >= least:
                break
        if cost < least:
            cost += _inshore_cost(helm, seen, fairway, here, sidestep, land)
        if cost < least:
            best, least = sidestep, cost
    return best


@inner_kernel
def _departure(seen: Situation, fairway: Record, kept_m: float, sidestep: Sidestep) -> float:
    """Return the cost of differing from her own track and speed."""
    aside_m, sine, speed_mps = sidestep
    across, pace = (aside_m - kept_m) / seen.half_width_m, speed_mps / seen.wish[2]
    cost = _SIDESTEP_COST * abs(across) + _PORT_SIDE_COST * max(-across, 0.0)
    cost += _BOLD_COST * max(sine - math.sin(seen.alteration), 0.0)
    # A track that itself lies outside the lane is no fault of the sidestep.
    outside = (abs(fairway.place_m + aside_m) - max(seen.half_width_m, abs(fairway.place_m))) / seen.half_width_m
    cost += _LEAVING_COST * (1.0 + outside) * (outside > 0.01)
    slowing = _SLOWING_COST * (_SPEED_FIRST_SHARE if seen.speed_first else seen.slowing_cost) * max(1.0 - pace, 0.0)
    cost += min(slowing, 0.9 * _LEAVING_COST) + _HURRYING_COST * (pace > 1.01)
    return float(cost + min(seen.stalled_s / 60.0, MOST_IMPATIENCE) * (pace == 0.0))


@inner_kernel
def _inshore_cost(helm: Record, seen: Situation, fairway: Record, here: Fix, sidestep: Sidestep, land: Land) -> float:
    """Return the cost of coming nearer to land than her offing, and than her own track does."""
    if not seen.least_offing_m > 0.0 or sidestep[0] == 0.0:
        return 0.0
    origin = point_at(fairway, here.along_m, here.aside_m)
    x, y = seen.x - origin[0] / land.cell_m, seen.y - origin[1] / land.cell_m
    most_m = min(_LAND_AHEAD_S * sidestep[2] + stopping_m(helm, seen.now[2]), left_m(fairway, here))
    run_m, worst = 0.0, 0.0
    while run_m < most_m:
        aside_m = aside_after_m(helm, here, seen.now[2], sidestep, run_m)
        ours, track = point_at(fairway, here.along_m + run_m, aside_m), point_at(fairway, here.along_m + run_m, 0.0)
        shore_m = clearance_m(land, x + ours[0] / land.cell_m, y + ours[1] / land.cell_m)
        track_m = clearance_m(land, x + track[0] / land.cell_m, y + track[1] / land.cell_m)
        spare_m = shore_m - min(seen.least_offing_m, track_m - 0.2 * abs(track_m))
        worst = max(worst, -spare_m / seen.least_offing_m)
        run_m += max(0.5 * spare_m, land.cell_m)
    return _INSHORE_COST * worst
