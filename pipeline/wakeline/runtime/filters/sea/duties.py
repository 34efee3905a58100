"""What rules 13 to 17 ask of us. Both ships judge by the ways that they wish to go, so they agree as they turn."""

import math

from wakeline.compiled import inlined_kernel, inner_kernel
from wakeline.geometry.nearby import length
from wakeline.runtime.filters.sea.encounters import SOONEST_ACTION_S, answering_s, closest
from wakeline.runtime.filters.sea.paths import Way
from wakeline.runtime.filters.sea.watch import LONGEST_GLANCE_S
from wakeline.runtime.manners import OPEN_ACTING_SHARE
from wakeline.runtime.records import Record, Table

_MAKING_WAY_MPS = 0.5
_SAME_WAY_COSINE = math.cos(math.radians(12))  # about a point of the compass
_HEAD_ON_COSINE = -_SAME_WAY_COSINE
_OPPOSITE_COSINE = -math.cos(math.radians(22.5))
_ABAFT_BEAM_COSINE = math.cos(math.radians(112.5))  # rule 13
_TRUSTING_SHARE = 0.75  # of our usual alarm: one who gives way may want less room than we would, and it is her choice
_GREEN_SHARE = 0.5  # of the margin: a pass that is this wide starboard to starboard is widened, not crossed
_OVERTAKING_MARGINS = 4.0  # from this range, an overtaking is kept in mind


@inlined_kernel
def owe_way(her: Record, helm: Record, watch: Record, wish: Way, helms: Table, watches: Table, her_place: int) -> None:
    """Set when we act, and on which side we pass, where the regulations apply."""
    if her.speed_mps < _MAKING_WAY_MPS or her.margin_m < her.wide_m:
        return
    east, north = her.east, her.north
    ahead = (her.east_m * wish[0] + her.north_m * wish[1]) / her.range_m
    we_are_ahead = -(her.east_m * east + her.north_m * north) / her.range_m
    alike, crossing_leftward = east * wish[0] + north * wish[1], east * wish[1] - north * wish[0] < 0.0
    if her.sense != 0.0:  # in a bend, courses differ although both ships follow the lane
        alike = her.sense
    # Rule 13(d): no later change of bearing relieves the one who overtakes, until she is past and clear.
    unclear = her.range_m < 1.5 * her.margin_m or (ahead * wish[2] + we_are_ahead * her.speed_mps) > 0.0
    overtaken = (ahead < _ABAFT_BEAM_COSINE and we_are_ahead > 0.0) or (watch.overtaken_by == her.row and unclear)
    overtaking = we_are_ahead < _ABAFT_BEAM_COSINE and wish[2] > her.speed_mps
    overtaking |= watch.overtaking == her.row and unclear
    overtaken &= watch.overtaking != her.row
    if her.range_m < _OVERTAKING_MARGINS * her.margin_m and unclear:
        her.overtakes, her.overtaken = overtaken and her.speed_mps > wish[2], overtaking and not overtaken
    stands_on = overtaken or wish[2] < _MAKING_WAY_MPS
    if stands_on:
        on_port_side = her.east_m * wish[1] < her.north_m * wish[0]
        her.not_to_port = wish[2] >= _MAKING_WAY_MPS and not crossing_leftward and on_port_side
    elif not overtaking and alike <= _SAME_WAY_COSINE:
        head_on = alike < _HEAD_ON_COSINE
        stands_on = not head_on and not crossing_leftward
        green = alike < _OPPOSITE_COSINE and her.beam_m > max(_GREEN_SHARE * her.margin_m, her.wide_m)
        her.pass_to_port, her.pass_to_starboard, her.not_to_port = not stands_on and not green, green, not green
    keeps_lookout = her_place >= 0 and helms[her_place].avoid_entities >= 0
    waiting_s = 0.5 * max(her.horizon_s - 2.0 * answering_s(helm), SOONEST_ACTION_S)
    if stands_on:
        if keeps_lookout and not watches[her_place].decided_s >= watch.changed_s:
            waiting_s = -answering_s(helm)  # she has not yet seen what we mean to do, so we act only in extremity
        her.act_s = min(her.horizon_s, waiting_s + 2.0 * answering_s(helm))
        her.alarm *= _TRUSTING_SHARE if keeps_lookout and wish[2] >= _MAKING_WAY_MPS else 1.0
    elif keeps_lookout:  # rule 16: early enough that she, however unhandy, has not yet had to act
        her.act_s = her.horizon_s = max(
            her.horizon_s, waiting_s + 2.0 * answering_s(helms[her_place]) + LONGEST_GLANCE_S
        )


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
    share, apart_m2 = closest(her.east_m, her.north_m, by_m[0], by_m[1])
    return bool(share > 0.0 and apart_m2 < (her.margin_m * (1.0 if watch.evading else OPEN_ACTING_SHARE**2)) ** 2)


@inner_kernel
def share_of_room_m(her: Record, watch: Record, her_watch: Record, row: int) -> float:
    """Return half of what the two have moved to starboard between them, if she comes down the lane and moves for us."""
    if her.sense >= 0.0 or not (her_watch.in_lane and her_watch.evading and her_watch.aside_m > 0.0):
        return 0.0
    if her_watch.threat != row or not her.pass_to_port:
        return 0.0
    return float(0.5 * (her_watch.aside_m + (max(watch.aside_m, 0.0) if watch.evading else 0.0)))
