"""One look about: the water that she is in, the ships in sight, and then her decision."""

import math

from wakeline.compiled import Floats, inlined_kernel, inner_kernel
from wakeline.geometry.angles import bearing_deg, right_ahead
from wakeline.geometry.earth import polar_turn_deg
from wakeline.geometry.grid import Grid
from wakeline.geometry.nearby import clip, frame_at, length
from wakeline.runtime.filters.sea.berths import lying_off_m, owe_swinging_room
from wakeline.runtime.filters.sea.choice import Situation, decide
from wakeline.runtime.filters.sea.duties import owe_way, owes_her_share, share_of_room_m
from wakeline.runtime.filters.sea.encounters import (
    beam_m,
    doubt_strangers,
    foresee,
    foresee_in_lane,
    owe_room,
    room_m,
    safe_speed_mps,
    sight,
)
from wakeline.runtime.filters.sea.lane_keeping import keep_lane
from wakeline.runtime.filters.sea.paths import (
    Way,
    present_plan,
    stopping_m,
    suggested_plan,
    turn_path,
)
from wakeline.runtime.filters.sea.shore import clearance_m, least_offing_m, straight_run_m, wanted_offing_m
from wakeline.runtime.filters.sea.tracks import Fix, fix_in, left_m, point_at
from wakeline.runtime.filters.sea.watch import LONGEST_GLANCE_S, Scratch, Traffic
from wakeline.runtime.land import OPEN_SEA_M, Land, chart_position
from wakeline.runtime.manners import OPEN_CROWD_M, OPEN_HALF_WIDTH_M, USUAL_CONFINED
from wakeline.runtime.records import Record, Table

_COMPANY_M = 1_000.0  # this near her station, she leaves the regulations to her leader and merely keeps clear
_YAW_SINE = math.sin(math.radians(15))
_LANE_GLANCE_S = 12.0
_ENDING_LENGTHS = 3.0  # this near to a stop she is berthing, and may go any way
_FOLLOWING_COSINE = 0.5  # on a course further from the lane's, she has yet to turn into it
_USUAL_ALTERATION = math.radians(USUAL_CONFINED.alteration_deg or 0.0)


@inner_kernel
def glance(
    helms: Table,
    watches: Table,
    orders: tuple[Table, Table],
    row: int,
    now: Way,
    traffic: Traffic,
    grid: Grid,
    scratch: Scratch,
    land: Land,
    time_s: float,
) -> None:
    """Look about, decide, and set when to look again."""
    place = traffic.place[row]
    helm, watch = helms[place], watches[place]
    wish, lat, lon = suggested_plan(helm, now), traffic.motion[0, row], traffic.motion[1, row]
    x, y = chart_position(land, lat, lon)
    shore_m = clearance_m(land, x, y) if land.clearance_m.size else OPEN_SEA_M
    offing_m = look_ahead_s = math.nan
    glance_s, soon_mps = LONGEST_GLANCE_S, min(now[2] + 10.0 * helm.acceleration_mps2, helm.max_speed_mps)
    if helm.avoid_land >= 0 and land.clearance_m.size and shore_m > 0.0:
        offing_m, look_ahead_s = (
            _offing_m(land, helm, watch, orders[1][helm.avoid_land], shore_m),
            orders[1][helm.avoid_land].look_ahead_s,
        )
        glance_s = clip(0.4 * (shore_m - offing_m) / (soon_mps + 1.0), 2.0, glance_s)
    here, least_m = _take_fix(helm, watch, orders[0], traffic, row, now, wish[2]), offing_m
    if len(traffic.fairways) > 0 and traffic.fairways[place].sailed:
        offing_m, least_m = math.nan, least_offing_m(land, helm) if look_ahead_s > 0.0 else math.nan
    count, speed_first, meeting, owed_m, safe_mps = 0, False, False, 0.0, math.inf
    open_water, alteration, slowing_cost = shore_m > 2_000.0 and math.isnan(watch.half_width_m), _USUAL_ALTERATION, 1.0
    watch.taken_m = 0.0
    if helm.avoid_entities >= 0:
        order = orders[0][helm.avoid_entities]
        count, speed_first = sight(grid, traffic, scratch, frame_at(lat, lon), row, helm, watch), order.speed_first
        open_water &= watch.crowd_m > OPEN_CROWD_M and helm.escorted < 0 and not speed_first
        alteration = order.open_alteration if open_water else order.confined_alteration
        slowing_cost = order.open_slowing_cost if open_water else order.confined_slowing_cost
        spare_m, reach_mps = room_m(watch, max(shore_m, 0.0)), max(now[2], min(wish[2], soon_mps))
        meeting, owed_m, safe_mps = _size_up(
            helms, watches, order, row, now, here, open_water, spare_m, count, traffic, scratch
        )
        for number in range(count):
            her = scratch.neighbours[number]
            glance_s = min(glance_s, _breathing_s(her, (now[0], now[1], reach_mps), traffic.vectors[her.row]))
        if watch.in_lane:
            count = doubt_strangers(scratch, count, traffic, helms, helm)
    seen = Situation(
        now, wish, count, speed_first, open_water, meeting, x, y, offing_m, least_m, look_ahead_s, watch.stalled_s,
        watch.half_width_m, alteration, slowing_cost,
    )  # fmt: skip
    if time_s > watch.decided_s:
        elapsed_s = time_s - watch.decided_s
        stalled = now[2] < 0.15 * wish[2]
        # Swinging to and fro on the spot, she is no less held up for facing the right way at times.
        eased_s = 0.0 if stalled else 2.0 * elapsed_s
        watch.held_up_s = max(watch.held_up_s + (elapsed_s if watch.evading else -eased_s), 0.0)
        watch.stalled_s = max(watch.stalled_s + (elapsed_s if stalled else -elapsed_s), 0.0) * (watch.held_up_s > 0.0)
    if watch.in_lane:
        keep_lane(helm, watch, seen, traffic.fairways[place], here, owed_m, scratch, land)
        _, _, watch.base_east, watch.base_north = point_at(traffic.fairways[place], here.along_m, 0.0)
        watch.east, watch.north = now[0], now[1]
        glance_s = min(glance_s, _LANE_GLANCE_S)
    else:
        was_evading = watch.evading
        decide(helm, watch, seen, scratch, land, time_s)
        for number in range(count if open_water and watch.evading and not was_evading else 0):
            her_place = traffic.place[scratch.neighbours[number].row]
            if her_place >= 0 and scratch.neighbours[number].pass_to_port:  # she hears our signal (rule 34)
                watches[her_place].due_s = time_s
    watch.safe_mps = min(watch.safe_mps, safe_mps)
    if not math.isnan(offing_m):  # whatever the plan, she must be able to stop if the turn does not come off
        ahead_m = _sea_room_m(land, (x, y), now, offing_m, 1.5 * stopping_m(helm, helm.max_speed_mps))
        watch.safe_mps = min(watch.safe_mps, math.sqrt(1.6 * helm.deceleration_mps2 * max(ahead_m - 4.0 * now[2], 0.0)))
    watch.to_deg = bearing_deg(watch.east, watch.north)
    watch.due_s = time_s + glance_s * (0.9 + 0.0125 * (place % 8))  # staggered, to even out the work
    watch.decided_s, watch.seen_east_mps, watch.seen_north_mps = time_s, helm.east_mps, helm.north_mps


@inlined_kernel
def _size_up(
    helms: Table,
    watches: Table,
    order: Record,
    row: int,
    now: Way,
    here: Fix,
    open_water: bool,
    spare_m: float,
    count: int,
    traffic: Traffic,
    scratch: Scratch,
) -> tuple[bool, float, float]:
    """Lay the path of each ship in sight, and set what she is owed.

    Return whether one is altering for us in open water, our share of the room for one in a lane, and our safe speed.
    """
    place, lat, lon = traffic.place[row], traffic.motion[0, row], traffic.motion[1, row]
    helm, watch, wish = helms[place], watches[place], suggested_plan(helms[place], now)
    meeting, owed_m, safe_mps = False, 0.0, math.inf
    in_company = helm.escorted >= 0 and length(helm.goal_east_m, helm.goal_north_m) < helm.station_m + _COMPANY_M
    keeps_base = watch.evading and (open_water or watch.in_lane)
    base = (watch.base_east, watch.base_north, wish[2]) if keeps_base else (wish[0], wish[1], wish[2])
    plan, overtaking, overtaken_by = present_plan(helm, watch, now), -1, -1
    for number in range(count):
        her, path = scratch.neighbours[number], scratch.paths[number]
        her_place, vector = traffic.place[her.row], traffic.vectors[her.row]
        keeps_lookout = her_place >= 0 and helms[her_place].avoid_entities >= 0
        foresee(her, path, traffic, helms, watches, place)
        turn_deg = polar_turn_deg(traffic.motion[0, her.row], traffic.motion[1, her.row], lat, lon)
        if turn_deg != 0.0:  # her north is not ours
            turn_path(path, (her.east_m, her.north_m), turn_deg)
            her.east, her.north = right_ahead(her.east, her.north, -turn_deg)
        her.beam_m = beam_m(her, (plan[0], plan[1], plan[2]))
        if watch.in_lane:
            foresee_in_lane(her, path, traffic, watch, traffic.fairways[place], here, keeps_lookout)
        owe_room(her, path, traffic, helms, watch, row, now, order, spare_m)
        owe_swinging_room(her, helms, watches, place, her_place)
        watch.taken_m = max(watch.taken_m, lying_off_m(her, path, helms, place, her_place, now))
        her.weight /= 1.0 + watch.stalled_s / 120.0
        if not order.speed_first and not in_company:
            owe_way(her, helm, watch, base, helms, watches, her_place)
        overtaking = her.row if her.overtaken and overtaking < 0 else overtaking
        overtaken_by = her.row if her.overtakes and overtaken_by < 0 else overtaken_by
        if keeps_lookout:
            meeting |= open_water and owes_her_share(her, helms, watches, place, her_place)
            owed_m = max(owed_m, share_of_room_m(her, watch, watches[her_place], row))
            her_now = (vector[0], vector[1], vector[2])
            safe_mps = min(safe_mps, safe_speed_mps(her, helm, now, helms[her_place], her_now))
    watch.overtaking, watch.overtaken_by = overtaking, overtaken_by
    return meeting, owed_m, safe_mps


@inner_kernel
def _sea_room_m(land: Land, here: tuple[float, float], now: Way, offing_m: float, most_m: float) -> float:
    """Return how far she can run ahead, or on either bow should a turn overshoot."""
    room_m = straight_run_m(land, here, (now[0], now[1]), offing_m, most_m)
    for sine in (-_YAW_SINE, _YAW_SINE):
        cosine = math.sqrt(1.0 - sine * sine)
        bow = (now[0] * cosine + now[1] * sine, now[1] * cosine - now[0] * sine)
        room_m = min(room_m, straight_run_m(land, here, bow, 0.75 * offing_m, most_m))
    return room_m


@inner_kernel
def _breathing_s(her: Record, now: Way, vector: Floats) -> float:
    """Return how long she can go unwatched: a fraction of the time in which the gap could close."""
    east_mps, north_mps = now[0] * now[2] - vector[0] * vector[2], now[1] * now[2] - vector[1] * vector[2]
    closing_mps = max((east_mps * her.east_m + north_mps * her.north_m) / (her.range_m + 1e-9), 0.0)
    return float(0.35 * (her.range_m - her.long_m) / (0.7 * closing_mps + 0.3 * (now[2] + vector[2]) + 1.0))


@inner_kernel
def _offing_m(land: Land, helm: Record, watch: Record, order: Record, shore_m: float) -> float:
    """Return the clearance to keep. A ship that starts with less, at a quay, may keep less until she has got more."""
    least_m = least_offing_m(land, helm)
    if watch.narrows_m < 1.1 * least_m:  # her route has no room to spare, and she will not follow it exactly
        least_m = 0.5 * watch.narrows_m
    watch.offing_m = min(least_m, max(watch.offing_m, 0.8 * shore_m))
    wanted_m = wanted_offing_m(land, helm, order) if math.isnan(helm.goal_east_m) else least_m
    return float(min(max(watch.offing_m, min(wanted_m, 0.8 * shore_m)), shore_m - 1e-3))


@inner_kernel
def drop_plan(watch: Record, in_lane: bool) -> None:
    """Drop her plan, since one for a lane means nothing outside it."""
    watch.in_lane, watch.evading, watch.steering, watch.due_s = in_lane, False, False, -math.inf
    watch.aside_m, watch.sine, watch.pace, watch.cost = 0.0, _USUAL_ALTERATION, 1.0, 0.0


@inlined_kernel
def _take_fix(helm: Record, watch: Record, orders: Table, traffic: Traffic, row: int, now: Way, wish_mps: float) -> Fix:
    """Note how wide her lane is, if it is narrow, and whether she is following it. Return her place in it."""
    here = Fix(0.0, 0.0, 1.0, 0.0)
    if len(traffic.fairways) == 0:
        return here
    fairway, in_lane = traffic.fairways[traffic.place[row]], False
    if fairway.count >= 2 and (fairway.half_width_m < OPEN_HALF_WIDTH_M or fairway.sailed) and helm.escorted < 0:
        here = fix_in(fairway, traffic.motion[0, row], traffic.motion[1, row], now, True)
        watch.half_width_m = fairway.half_width_m
        if fairway.guessed and helm.avoid_entities >= 0:  # whoever asks for a passing distance has the room for it
            watch.half_width_m = max(fairway.half_width_m, orders[helm.avoid_entities].room_m)
        follows = watch.steering or (here.cosine > _FOLLOWING_COSINE and abs(here.aside_m) < 2.0 * watch.half_width_m)
        berthing = not fairway.sailed and left_m(fairway, here) < _ENDING_LENGTHS * helm.length_m + abs(here.aside_m)
        in_lane = follows and not berthing and wish_mps > 0.0 and watch.legs <= 0
    elif wish_mps > 0.0 and not length(helm.goal_east_m, helm.goal_north_m) < 2.0 * watch.half_width_m:
        watch.half_width_m = math.nan
    if in_lane != watch.in_lane:
        drop_plan(watch, in_lane)
    return here
