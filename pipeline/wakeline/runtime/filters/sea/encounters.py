"""The ships about us: which matter, what each is owed, and what a path of ours would cost with each."""

import math

from wakeline.compiled import Floats, inlined_kernel, inner_kernel
from wakeline.geometry.grid import Grid, gather
from wakeline.geometry.nearby import clip, length, offset_in, unit
from wakeline.runtime.board import Pair
from wakeline.runtime.filters.sea.paths import Way, lay_path, lay_straight, present_plan, suggested_plan, turn_for
from wakeline.runtime.filters.sea.watch import CROWD, KNOTS_S, NEIGHBOURS, Scratch, Traffic
from wakeline.runtime.hulls import size_m
from wakeline.runtime.records import Record, Table

OPEN_MARGIN_M = 1130.0  # planned, so that what is sailed stays above half a mile
ACTING_SHARE = 0.9  # of the margin: she acts below it, and resumes only at the whole margin
_MARGIN_IN_LENGTHS = 12.0
_SIGHT_M = (3_000.0, 16_000.0)
_TIGHT_M = 1_300.0  # with the crowd further off than this, fewer ships can matter at once
_LAST_MOMENT_S = 8.0
STALLED_S = 120.0
_ROOM_SHARE = 0.22  # of the range to the crowd
_BUFFER = 1.4  # the ellipse of contact times this is kept clear at almost any cost
_HEAD_ON_COSINE = -math.cos(math.radians(22.5))
_SAME_WAY_COSINE = math.cos(math.radians(12))
_ABAFT_BEAM_COSINE = math.cos(math.radians(112.5))  # rule 13
_WRONG_SIDE_COST = 4.0


@inlined_kernel
def sight(grid: Grid, traffic: Traffic, scratch: Scratch, frame: Record, row: int, helm: Record, watch: Record) -> int:
    """Rank the most threatening ships into `scratch.neighbours`, measure the crowd, and return how many there are."""
    neighbours, crowd_m, vectors = scratch.neighbours, scratch.crowd_m, traffic.vectors
    sight_m = clip(1.6 * watch.crowd_m + 4.0 * max(watch.crowd_m - 3_000.0, 0.0), _SIGHT_M[0], _SIGHT_M[1])
    for rank in range(CROWD):
        crowd_m[rank] = sight_m
    count, most = 0, NEIGHBOURS if watch.crowd_m < _TIGHT_M else CROWD + 1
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
        score = (
            0.6 * length(east_m + time_s * east_mps, north_m + time_s * north_mps) + 0.4 * range_m - vectors[other, 3]
        )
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
def foresee(her: Record, path: Floats, traffic: Traffic, helms: Table, watches: Table, idle: bool) -> None:
    """Lay her path: by her plan if she too keeps a lookout here, else straight on.

    If we are idle and she has long been stalled, it is the path that she wants, so that we make way.
    """
    row, place = her.row, traffic.place[her.row]
    now = (traffic.vectors[row, 0], traffic.vectors[row, 1], traffic.vectors[row, 2])
    her.range_m = length(her.east_m, her.north_m)
    if place >= 0 and helms[place].avoid_entities >= 0:
        plan = present_plan(helms[place], watches[place], now)
        if idle and watches[place].stalled_s > STALLED_S:
            plan = suggested_plan(helms[place], now)
        lay_path(path, (her.east_m, her.north_m), helms[place], now, turn_for(helms[place], now, plan), plan)
    else:
        unknown = math.isnan(traffic.heading_deg[row])
        head = (now[0], now[1]) if unknown else unit(traffic.heading_deg[row])
        lay_straight(path, (her.east_m, her.north_m), now, head)


@inlined_kernel
def owe_room(
    her: Record, path: Floats, traffic: Traffic, helms: Table, row: int, now: Way, passing_m: float, room_m: float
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
    if place < 0 and traffic.vectors[her.row, 2] == 0.0 and math.isnan(traffic.heading_deg[her.row]):
        her.wide_m = her.long_m  # she may lie any way
    least_m = 1.3 * her.long_m + 25.0
    open_m = (
        passing_m / ACTING_SHARE**2 if passing_m >= 0.0 else clip(_MARGIN_IN_LENGTHS * long_m, 150.0, OPEN_MARGIN_M)
    )
    margin_m, her.buffer = min(open_m, least_m + room_m), _BUFFER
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
    her.weight = (6.0 + 45.0 * (margin_m / max(open_m, 1.0)) ** 2) / max(margin_m, 1.0)
    her.margin_m = min(margin_m, her.range_m)
    answering_s = 2.0 * helm.lag_s + 1.0 / helm.turn_rate
    her.horizon_s = 20.0 + answering_s if close else min(max(0.6 * margin_m, 45.0) + 2.0 * answering_s, 900.0)
    if her_leader == row and helm.escorted != her.row:  # it is for our follower to keep clear
        nimbler = her_helm.avoid_entities >= 0 and length_m <= helm.length_m
        her.horizon_s = _LAST_MOMENT_S + (0.0 if nimbler else helm.lag_s)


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


@inlined_kernel
def owe_way(her: Record, path: Floats, wish: Way, by_regulations: bool) -> None:
    """Set what rules 13 to 17 ask of us, judged on the way that we wish to go, so that it holds as we turn."""
    her.act_s, her.pass_to_port, her.not_to_port = her.horizon_s, False, False
    east_m, north_m = path[3, 0] - path[0, 0], path[3, 1] - path[0, 1]
    run_m = length(east_m, north_m)
    if not by_regulations or run_m < 0.5 * KNOTS_S[3] or her.margin_m < her.long_m:
        return
    east, north = east_m / run_m, north_m / run_m
    ahead = (her.east_m * wish[0] + her.north_m * wish[1]) / her.range_m
    we_are_ahead = -(her.east_m * east + her.north_m * north) / her.range_m
    standing_on_s = min(her.horizon_s, max(0.55 * her.horizon_s, 200.0))
    crossing_leftward = east * wish[1] - north * wish[0] < 0.0
    if wish[2] < 0.5 or (ahead < _ABAFT_BEAM_COSINE and we_are_ahead > 0.0):
        her.act_s = standing_on_s  # we are stopped or being overtaken, and stand on
        her.not_to_port = wish[2] >= 0.5 and not crossing_leftward and her.east_m * wish[1] < her.north_m * wish[0]
    elif (we_are_ahead < _ABAFT_BEAM_COSINE and wish[2] * KNOTS_S[3] > run_m) or east * wish[0] + north * wish[
        1
    ] > _SAME_WAY_COSINE:
        return  # one is overtaking the other, on either side
    elif east * wish[0] + north * wish[1] < _HEAD_ON_COSINE or crossing_leftward:
        her.pass_to_port = her.not_to_port = True
    else:
        her.act_s, her.not_to_port = standing_on_s, True


@inner_kernel
def owes_her_share(her: Record, helms: Table, watches: Table, place: int, her_place: int) -> bool:
    """Return whether a ship met head-on is altering to starboard for us. Rule 14 has each of the two alter."""
    if her_place < 0 or not her.pass_to_port:
        return False
    helm, watch, her_helm, her_watch = helms[place], watches[place], helms[her_place], watches[her_place]
    east_mps, north_mps = her_helm.east_mps, her_helm.north_mps
    if not her_watch.evading or her_watch.east * north_mps <= her_watch.north * east_mps:
        return False
    speeds = length(east_mps, north_mps) * length(helm.east_mps, helm.north_mps)
    if east_mps * helm.east_mps + north_mps * helm.north_mps >= _HEAD_ON_COSINE * speeds:
        return False
    span_s = min(2.0 * her.horizon_s, helm.arrive_s, her_helm.arrive_s)
    by_m = ((east_mps - helm.east_mps) * span_s, (north_mps - helm.north_mps) * span_s)
    share, apart_m2 = _closest(her.east_m, her.north_m, by_m[0], by_m[1])
    return bool(share > 0.0 and apart_m2 < (her.margin_m * (1.0 if watch.evading else ACTING_SHARE**2)) ** 2)


@inlined_kernel
def passing(her: Record, path: Floats, ours: Floats, alarm: float) -> tuple[float, float, float]:
    """Return the cost of passing too near her, that of passing on the wrong side, and when the danger would begin.

    The danger is coming within the share `alarm` of the margin or of the buffer.
    """
    nearness = intrusion = wrong_side = 0.0
    danger_s, nearest_m2 = math.inf, math.inf
    buffer_m = her.buffer * her.long_m
    notice_m = max(her.margin_m * (3.0 if her.pass_to_port else 1.0), buffer_m)
    to_east_m, to_north_m = path[0, 0] - ours[0, 0], path[0, 1] - ours[0, 1]
    for knot in range(1, len(KNOTS_S)):
        from_s = KNOTS_S[knot - 1]
        if from_s > 2.0 * her.horizon_s:
            break
        east_m, north_m = to_east_m, to_north_m
        to_east_m, to_north_m = path[knot, 0] - ours[knot, 0], path[knot, 1] - ours[knot, 1]
        by_east_m, by_north_m = to_east_m - east_m, to_north_m - north_m
        share, apart_m2 = _closest(east_m, north_m, by_east_m, by_north_m)
        if apart_m2 >= notice_m * notice_m:
            continue
        span_s, apart_m = KNOTS_S[knot] - from_s, math.sqrt(apart_m2)
        # The danger begins on entering the margin, which in a slow approach is long before the closest point.
        inside_m = math.sqrt(max(max(alarm * her.margin_m, buffer_m) ** 2 - apart_m2, 0.0))
        time_s = from_s + span_s * max(share - inside_m / (length(by_east_m, by_north_m) + 1e-9), 0.0)
        heed = clip(2.0 - time_s / her.horizon_s, 0.0, 1.0)
        if apart_m2 < nearest_m2 and share > 0.0:
            nearest_m2 = apart_m2
            wrong = her.pass_to_port and east_m * by_north_m - north_m * by_east_m < 0.0
            wrong_side = _WRONG_SIDE_COST * heed * min(2.0 - 2.0 * apart_m / notice_m, 1.0) if wrong else 0.0
        nearness = max(nearness, heed * (her.margin_m - apart_m))
        if apart_m < alarm * her.margin_m - 1.0:
            danger_s = min(danger_s, time_s)
        if apart_m < buffer_m:
            longer = path if her.along_her else ours
            head = (longer[knot, 2], longer[knot, 3])
            x, y = in_ellipse(her, east_m, north_m, head)
            by_x, by_y = in_ellipse(her, by_east_m, by_north_m, head)
            depth = her.buffer - math.sqrt(_closest(x, y, by_x, by_y)[1])
            if depth > 0.0:
                intrusion += heed * depth * (1.0 + 6.0 * depth) * (4.0 + 600.0 / (time_s + 20.0))
                danger_s = min(danger_s, time_s) if depth > 1.0 - alarm else danger_s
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
def _closest(x: float, y: float, by_x: float, by_y: float) -> Pair:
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
