"""The ships about us: which matter, what each is owed, and what a path of ours would cost with each."""

import math

from wakeline.compiled import Floats, inlined_kernel, inner_kernel
from wakeline.geometry.grid import Grid, gather
from wakeline.geometry.nearby import clip, length, offset_in, unit
from wakeline.runtime.board import Pair
from wakeline.runtime.filters.sea.paths import (
    Way,
    lay_path,
    lay_straight,
    lay_turning,
    present_plan,
    stopping_m,
    suggested_plan,
    turn_for,
)
from wakeline.runtime.filters.sea.tracks import Fix, fix_in, lay_along, lay_in_lane
from wakeline.runtime.filters.sea.watch import DOUBTS, KNOTS_S, LONGEST_GLANCE_S, NEIGHBOURS, Scratch, Traffic
from wakeline.runtime.hulls import size_m
from wakeline.runtime.manners import CONFINED_ACTING_SHARE, CROWD, OPEN_ACTING_SHARE, OPEN_CROWD_M, OPEN_PASSING_M
from wakeline.runtime.records import Record, Table

SOONEST_ACTION_S = 2 * LONGEST_GLANCE_S  # before the margin, so that one who gives way has looked before the other acts
_MARGIN_IN_LENGTHS = 12.0
_SIGHT_M = (3_000.0, 16_000.0)
_TIGHT_M = 1_300.0  # with the crowd further off than this, fewer ships can matter at once
_LAST_MOMENT_S = 8.0
STALLED_S = 120.0
_ROOM_SHARE = 0.22  # of the range to the crowd
_BUFFER = 1.4  # the ellipse of contact times this is kept clear at almost any cost
_ABEAM_BUFFER = 1.15  # ships on parallel courses in a lane know well how near they will pass
_BUFFER_ALARM = 0.1  # she acts on a path that goes this deep into the buffer
_LANE_NEARNESS_COST = 8.0
_ROOMY_SHARE = 0.75  # of half a lane's width: she takes this much where it is more than the usual passing distance
_ALONG_LANE_COSINE = math.cos(math.radians(35))
_DOUBTED_SHARE = 0.5  # of the margin, which is kept from where she would be on a less likely path
_STEADY_DPS = 0.1
_BANK_M = 1_000.0  # a vessel that lies clear of a lane ranks as if she were this much further off
_END_ON_COSINE = -math.cos(math.radians(45))
_REACTION_S = 3.0
_MOST_EARLY_S = 150.0  # for each 100 m of margin: slow ships do not act at the range at which fast ones do
_WRONG_SIDE_COST = 4.0


@inlined_kernel
def sight(grid: Grid, traffic: Traffic, scratch: Scratch, frame: Record, row: int, helm: Record, watch: Record) -> int:
    """Rank the most threatening ships into `scratch.neighbours`, measure the crowd, and return how many there are."""
    neighbours, crowd_m, vectors = scratch.neighbours, scratch.crowd_m, traffic.vectors
    sight_m = clip(1.6 * watch.crowd_m + 4.0 * max(watch.crowd_m - 3_000.0, 0.0), _SIGHT_M[0], _SIGHT_M[1])
    for rank in range(CROWD):
        crowd_m[rank] = sight_m
    count, most = 0, NEIGHBOURS if watch.crowd_m < _TIGHT_M else CROWD + 1
    if watch.in_lane:
        most = NEIGHBOURS - DOUBTS
    for number in range(gather(grid, frame, traffic.arena[row], sight_m, scratch.found)):
        other = scratch.found[number]
        east_m, north_m = offset_in(frame, traffic.motion[0, other], traffic.motion[1, other])
        if east_m * east_m + north_m * north_m > sight_m * sight_m or other == row or other == helm.rammed:
            continue
        range_m = length(east_m, north_m)
        rank = CROWD - 1
        if range_m < crowd_m[rank]:
            while rank > 0 and crowd_m[rank - 1] > range_m:
                crowd_m[rank], rank = crowd_m[rank - 1], rank - 1
            crowd_m[rank] = range_m
        east_mps = vectors[other, 0] * vectors[other, 2] - helm.east_mps
        north_mps = vectors[other, 1] * vectors[other, 2] - helm.north_mps
        time_s = clip(-(east_m * east_mps + north_m * north_mps) / (east_mps**2 + north_mps**2 + 1e-9), 0.0, 900.0)
        miss_m = length(east_m + time_s * east_mps, north_m + time_s * north_mps)
        score = 0.6 * miss_m + 0.4 * range_m - vectors[other, 3]
        if watch.in_lane and vectors[other, 2] == 0.0 and miss_m > watch.half_width_m + vectors[other, 3]:
            score += _BANK_M
        if count < most or score < neighbours[count - 1].score:
            count = min(count + 1, most)
            rank = count - 1
            while rank > 0 and neighbours[rank - 1].score > score:
                to, source = neighbours[rank], neighbours[rank - 1]
                to.score, to.row, to.east_m, to.north_m = source.score, source.row, source.east_m, source.north_m
                rank -= 1
            to = neighbours[rank]
            to.score, to.row, to.east_m, to.north_m = score, other, east_m, north_m
    watch.crowd_m = crowd_m[CROWD - 1]
    return count


@inlined_kernel
def foresee(her: Record, path: Floats, traffic: Traffic, helms: Table, watches: Table, our_place: int) -> None:
    """Lay her path, and note the way that she wishes to go: by her plan if she too keeps a lookout here.

    If we are idle and she has long been stalled, it is the path that she wants, so that we make way.
    """
    row, place, start_m = her.row, traffic.place[her.row], (her.east_m, her.north_m)
    now = (traffic.vectors[row, 0], traffic.vectors[row, 1], traffic.vectors[row, 2])
    her.range_m, her.sense, (her.east, her.north, her.speed_mps) = length(her.east_m, her.north_m), 0.0, now
    if place >= 0 and helms[place].avoid_entities >= 0:
        helm, watch = helms[place], watches[place]
        plan = present_plan(helm, watch, now)
        if watch.evading:
            her.east, her.north, her.speed_mps = (
                watch.base_east,
                watch.base_north,
                length(helm.east_mps, helm.north_mps),
            )
        else:
            her.east, her.north, her.speed_mps = plan[0], plan[1], plan[2]
        if watch.in_lane:
            fairway = traffic.fairways[place]
            here = fix_in(fairway, traffic.motion[0, row], traffic.motion[1, row], now, True)
            lay_in_lane(path, start_m, fairway, helm, here, now[2], (watch.aside_m, watch.sine, plan[2]))
            return
        if helms[our_place].arrive_s == 0.0 and watch.stalled_s > STALLED_S:
            plan = suggested_plan(helm, now)
        lay_path(path, start_m, helm, now, turn_for(helm, now, plan), plan)
    else:
        unknown = math.isnan(traffic.heading_deg[row])
        head = (now[0], now[1]) if unknown else unit(traffic.heading_deg[row])
        lay_straight(path, start_m, now, head)


@inlined_kernel
def beam_m(her: Record, way: Way) -> float:
    """Return how far to starboard she will pass, if she goes her way and we go this one."""
    east_mps, north_mps = way[0] * way[2] - her.east * her.speed_mps, way[1] * way[2] - her.north * her.speed_mps
    return float((her.east_m * north_mps - her.north_m * east_mps) / (length(east_mps, north_mps) + 1e-9))


@inner_kernel
def foresee_in_lane(
    her: Record, path: Floats, traffic: Traffic, watch: Record, fairway: Record, here: Fix, plans: bool
) -> None:
    """Note whether she goes up or down our lane. Unless her `plans` are known, she is then taken to follow it."""
    row = her.row
    now = (traffic.vectors[row, 0], traffic.vectors[row, 1], traffic.vectors[row, 2])
    hers = fix_in(fairway, traffic.motion[0, row], traffic.motion[1, row], now, False)
    if now[2] > 0.0 and abs(hers.cosine) > _ALONG_LANE_COSINE and abs(hers.aside_m) < 3.0 * watch.half_width_m:
        her.sense = math.copysign(1.0, hers.cosine)
        her.beam_m = hers.aside_m - (watch.aside_m if watch.evading else here.aside_m)
        if not plans:
            lay_along(path, (her.east_m, her.north_m), fairway, hers, now[2])


@inner_kernel
def doubt_strangers(scratch: Scratch, count: int, traffic: Traffic, helms: Table, helm: Record) -> int:
    """List the nearest strangers again, as not following the lane and as going on with a turn. Return the new count."""
    horizon_s = SOONEST_ACTION_S + 2.0 * answering_s(helm)
    for number in range(count):
        her = scratch.neighbours[number]
        place, rate_dps = traffic.place[her.row], traffic.swings[her.row, 1]
        if her.speed_mps == 0.0 or (place >= 0 and helms[place].avoid_entities >= 0):
            continue
        for turning in (False, True):
            if count < NEIGHBOURS and (abs(rate_dps) > _STEADY_DPS if turning else her.sense != 0.0):
                scratch.neighbours[count] = her
                again, way = scratch.neighbours[count], (her.east, her.north, her.speed_mps)
                lay_turning(scratch.paths[count], (her.east_m, her.north_m), way, rate_dps * turning)
                again.horizon_s, again.act_s = min(her.horizon_s, horizon_s), min(her.act_s, horizon_s)
                again.margin_m, again.weight = _DOUBTED_SHARE * her.margin_m, her.weight / _DOUBTED_SHARE
                again.pass_to_port = again.pass_to_starboard = False
                again.alarm, count = OPEN_ACTING_SHARE, count + 1
    return count


@inner_kernel
def answering_s(helm: Record) -> float:
    """Return about how long she takes to get out of her own track."""
    return float(2.0 * helm.lag_s + 1.0 / helm.turn_rate)


@inlined_kernel
def owe_room(
    her: Record,
    path: Floats,
    traffic: Traffic,
    helms: Table,
    watch: Record,
    row: int,
    now: Way,
    order: Record,
    room_m: float,
) -> None:
    """Set the ellipse that must not be entered, the margin wanted beyond it, and how far ahead to look."""
    helm, place = helms[traffic.place[row]], traffic.place[her.row]
    her_helm = helms[max(place, 0)]
    her_leader = her_helm.escorted if place >= 0 else -1
    close = helm.escorted == her.row or her_leader == row or (her_leader >= 0 and her_leader == helm.escorted)
    length_m, width_m = size_m(traffic.length_m[her.row], traffic.width_m[her.row])
    her.along_her = length_m >= helm.length_m
    long_m, wide_m, short_m = (
        (length_m, width_m, helm.length_m) if her.along_her else (helm.length_m, helm.width_m, length_m)
    )
    her.long_m, her.wide_m = 0.55 * (long_m + short_m) + 5.0, 0.7 * wide_m + 0.5 * short_m + 3.0
    if close:
        her.wide_m -= 0.35 * short_m * max(now[0] * path[0, 2] + now[1] * path[0, 3], 0.0) ** 8  # when on one heading
    else:
        her.wide_m = max(her.wide_m, 0.28 * (long_m + short_m) + 6.0)
    lying = traffic.vectors[her.row, 2] == 0.0
    if place < 0 and lying and her.along_her and math.isnan(traffic.heading_deg[her.row]):
        her.wide_m = her.long_m  # she may lie any way
    least_m = 1.3 * her.long_m + 25.0
    mean_m, open_m = 0.5 * (long_m + short_m), clip(_MARGIN_IN_LENGTHS * long_m, 150.0, OPEN_PASSING_M)
    if not math.isnan(order.open_passing_m):
        open_m = order.open_passing_m + order.open_passing_lengths * mean_m
    margin_m, her.buffer, her.alarm = min(open_m, least_m + room_m), _BUFFER, OPEN_ACTING_SHARE
    range_m, in_channel = order.open_range_m, not math.isnan(watch.half_width_m)
    if in_channel or (order.knows_confined and room_m < _ROOM_SHARE * OPEN_CROWD_M):
        margin_m = usual_m = order.confined_passing_m + order.confined_passing_lengths * mean_m
        if not order.knows_confined:
            margin_m = min(max(usual_m, _ROOMY_SHARE * watch.half_width_m), open_m)
        range_m = order.confined_range_m * max(margin_m / (usual_m + 1.0), 1.0)
        her.alarm = OPEN_ACTING_SHARE if order.room_m > 0.0 else CONFINED_ACTING_SHARE
        if her.sense != 0.0 or (lying and in_channel):
            her.buffer = _ABEAM_BUFFER
        if (
            lying or length(helm.east_mps, helm.north_mps) == 0.0
        ):  # vessels lie along a channel, just clear of its traffic
            margin_m = min(margin_m, 1.5 * her.wide_m)
    if helm.escorted >= 0:
        margin_m = min(margin_m, least_m + (0.0 if close else 0.5 * helm.station_m))
    if helm.arrive_s == 0.0 and place >= 0 and her_helm.avoid_entities >= 0 and her_helm.rammed != row:
        margin_m = 0.0  # we have arrived, and she is one who gives way
    # Where the behaviour asks to be nearer to her than the margin, the margin gives way.
    last = len(KNOTS_S) - 1
    if her_leader == row and helm.escorted != her.row:
        margin_m, her.buffer = 0.0, 1.05
    elif close and (helm.escorted == her.row or her_helm.avoid_entities >= 0):
        her_m = (
            (her.east_m, her.north_m)
            if helm.escorted == her.row
            else (her.east_m + her_helm.goal_east_m, her.north_m + her_helm.goal_north_m)
        )
        margin_m = min(margin_m, 0.6 * _make_way(her, helm, her_m, (path[0, 2], path[0, 3]), now))
    elif path[last, 0] == path[last - 1, 0] and helm.then_east_mps == 0.0 and not math.isnan(helm.goal_east_m):
        apart_m = _make_way(her, helm, (path[last, 0], path[last, 1]), (path[last, 2], path[last, 3]), now)
        margin_m = min(margin_m, 0.75 * apart_m)
    her.weight = _LANE_NEARNESS_COST if in_channel else 6.0 + 45.0 * min(margin_m / max(open_m, 1.0), 1.0) ** 2
    her.weight, her.margin_m = her.weight / max(margin_m, 1.0), min(margin_m, her.range_m)
    her.alarm = min(her.alarm * margin_m / max(her.margin_m, 1e-9), OPEN_ACTING_SHARE)  # or she would creep nearer
    early_s, turning_s = 0.6 * margin_m, 2.0 * answering_s(helm)
    if not math.isnan(range_m):
        early_s = (range_m - margin_m) / max(now[2] + traffic.vectors[her.row, 2], 1.0) - turning_s
        early_s = min(early_s, _MOST_EARLY_S * max(margin_m / 100.0, 1.0))
    her.horizon_s = 20.0 + 0.5 * turning_s if close else min(max(early_s, SOONEST_ACTION_S) + turning_s, 900.0)
    if her_leader == row and helm.escorted != her.row:  # it is for our follower to keep clear
        nimbler = her_helm.avoid_entities >= 0 and length_m <= helm.length_m
        her.horizon_s = _LAST_MOMENT_S + (0.0 if nimbler else helm.lag_s)
    her.act_s = her.horizon_s
    her.pass_to_port = her.pass_to_starboard = her.not_to_port = her.overtakes = her.overtaken = False


@inner_kernel
def _make_way(her: Record, helm: Record, her_m: Pair, head: Pair, now: Way) -> float:
    """Shrink her buffer until our goal lies outside it when she is at this place, and return the distance between."""
    east_m, north_m = helm.goal_east_m - her_m[0], helm.goal_north_m - her_m[1]
    x, y = in_ellipse(her, east_m, north_m, head if her.along_her else (now[0], now[1]))
    if length(x, y) < 1.2 * _BUFFER:
        her.buffer = max(length(x, y) / 1.2, 1.05)
    return length(east_m, north_m) if not math.isnan(east_m) else math.inf


@inner_kernel
def in_ellipse(her: Record, east_m: float, north_m: float, head: Pair) -> Pair:
    """Return an offset scaled so that the ellipse is the unit circle."""
    return (east_m * head[1] - north_m * head[0]) / her.wide_m, (east_m * head[0] + north_m * head[1]) / her.long_m


@inner_kernel
def safe_speed_mps(her: Record, helm: Record, now: Way, her_helm: Record, her_now: Way) -> float:
    """Return the speed from which we could stop short of where a ship that is end on to us could stop (rule 6).

    Each plans on the other's turn. Should both give up their turns, this still keeps them apart.
    """
    if now[0] * her_now[0] + now[1] * her_now[1] > _END_ON_COSINE:
        return math.inf
    her_run_m, head = stopping_m(her_helm, her_now[2]), (her_now[0], her_now[1]) if her.along_her else (now[0], now[1])
    east_m, north_m = her.east_m + her_run_m * her_now[0], her.north_m + her_run_m * her_now[1]
    (x, y), (by_x, by_y) = in_ellipse(her, east_m, north_m, head), in_ellipse(her, now[0], now[1], head)
    scale = length(by_x, by_y)
    inside = _ABEAM_BUFFER**2 - ((x * by_y - y * by_x) / scale) ** 2
    if inside <= 0.0 or her.east_m * now[0] + her.north_m * now[1] <= 0.0:
        return math.inf
    free_m = max(((x * by_x + y * by_y) / scale - math.sqrt(inside)) / scale, 0.0)
    braking_mps = helm.deceleration_mps2 * _REACTION_S
    return float(math.sqrt(braking_mps**2 + 2.0 * helm.deceleration_mps2 * free_m) - braking_mps)


@inlined_kernel
def passing(her: Record, path: Floats, ours: Floats, alarm: float, horizon_s: float) -> tuple[float, float, float]:
    """Return the cost of passing too near her, that of passing on the wrong side, and when the danger would begin.

    The danger is coming within the share `alarm` of the margin, or into the buffer.
    """
    nearness = intrusion = wrong_side = 0.0
    danger_s, nearest_m2 = math.inf, math.inf
    buffer_m = her.buffer * her.long_m
    notice_m = max(her.margin_m * (3.0 if her.pass_to_port or her.pass_to_starboard else 1.0), buffer_m)
    to_east_m, to_north_m = path[0, 0] - ours[0, 0], path[0, 1] - ours[0, 1]
    for knot in range(1, len(KNOTS_S)):
        from_s = KNOTS_S[knot - 1]
        if from_s > 2.0 * horizon_s:
            break
        east_m, north_m = to_east_m, to_north_m
        to_east_m, to_north_m = path[knot, 0] - ours[knot, 0], path[knot, 1] - ours[knot, 1]
        by_east_m, by_north_m = to_east_m - east_m, to_north_m - north_m
        share, apart_m2 = closest(east_m, north_m, by_east_m, by_north_m)
        if apart_m2 >= notice_m * notice_m:
            continue
        span_s, apart_m = KNOTS_S[knot] - from_s, math.sqrt(apart_m2)
        # The danger begins on entering the margin, which in a slow approach is long before the closest point.
        inside_m = math.sqrt(max(max(alarm * her.margin_m, buffer_m) ** 2 - apart_m2, 0.0))
        time_s = from_s + span_s * max(share - inside_m / (length(by_east_m, by_north_m) + 1e-9), 0.0)
        heed = clip(2.0 - time_s / horizon_s, 0.0, 1.0)
        if apart_m2 < nearest_m2 and share > 0.0:
            nearest_m2 = apart_m2
            wrong = her.pass_to_port if east_m * by_north_m - north_m * by_east_m < 0.0 else her.pass_to_starboard
            wrong_side = _WRONG_SIDE_COST * heed * min(2.0 - 2.0 * apart_m / notice_m, 1.0) if wrong else 0.0
        nearness = max(nearness, heed * (her.margin_m - apart_m))
        if apart_m < alarm * her.margin_m - 1.0:
            danger_s = min(danger_s, time_s)
        if apart_m < buffer_m:
            longer = path if her.along_her else ours
            head = (longer[knot, 2], longer[knot, 3])
            x, y = in_ellipse(her, east_m, north_m, head)
            by_x, by_y = in_ellipse(her, by_east_m, by_north_m, head)
            depth = her.buffer - math.sqrt(closest(x, y, by_x, by_y)[1])
            if depth > 0.0:
                intrusion += heed * depth * (1.0 + 6.0 * depth) * (4.0 + 600.0 / (time_s + 20.0))
                danger_s = min(danger_s, time_s) if depth > min(1.0 - alarm, _BUFFER_ALARM) else danger_s
    return her.weight * nearness + intrusion, wrong_side, danger_s


@inner_kernel
def still_closing(her: Record, path: Floats, ours: Floats) -> bool:
    """Return whether a ship crossing from port is near, and not yet past and clear (rule 8)."""
    if her.pass_to_port or not her.not_to_port:
        return False
    for knot in range(1, 6):
        if length(path[knot, 0] - ours[knot, 0], path[knot, 1] - ours[knot, 1]) < min(her.range_m, 6.0 * her.margin_m):
            return True
    return False


@inner_kernel
def closest(x: float, y: float, by_x: float, by_y: float) -> Pair:
    """Return the share of a straight move at which it is nearest to the origin, and the square of that distance."""
    share = clip(-(x * by_x + y * by_y) / (by_x * by_x + by_y * by_y + 1e-12), 0.0, 1.0)
    return share, (x + share * by_x) ** 2 + (y + share * by_y) ** 2


@inner_kernel
def room_m(watch: Record, shore_m: float) -> float:
    """Return how much margin there is room for. It shrinks while she is held up, so that nobody waits for ever."""
    crowd_m = watch.crowd_m * (_ROOM_SHARE - 0.1 * clip(2.0 - watch.crowd_m / 2_000.0, 0.0, 1.0))
    return float(
        min(crowd_m, 0.4 * shore_m) / (1.0 + max(watch.held_up_s - 600.0, 0.0) / 300.0 * (watch.crowd_m < 5_000.0))
    )
