"""The loop, the split-S and the Immelmann: judging them beforehand, preparing for them and flying them.

`around` is how far the path has turned in the vertical plane of the entry: 0 at a loop's start, π at its top and 2π at
its end. A split-S is the second half, so its plane is taken along the course of its exit.
"""

import math

from wakeline.compiled import inner_kernel
from wakeline.geometry.relative import dot
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.flight.air import density_ratio, drag_g, pressure_ratio
from wakeline.runtime.flight.inputs import rate_scale
from wakeline.runtime.flight.mapping import LEAST_FIGURE_G
from wakeline.runtime.flight.memory import UNLIMITED_LIFT, clipped, vector
from wakeline.runtime.flight.sensing import available_g
from wakeline.runtime.flight.shortfalls import OFF_PLANE, PLANE, note
from wakeline.runtime.flight.steering import (
    STRAIGHT_BANK,
    angle_for_climb,
    bank_towards,
    climb_to,
    given,
    held_bank,
    hold,
    pull,
    roll_by,
    upward_g,
    wrapped,
)
from wakeline.runtime.flight.tasks import IMMELMANN, LOOP, SPLIT_S
from wakeline.runtime.records import Record

DONE, JUDGING, PREPARING, LEVELLING, ROLLING_IN, PULLING, ROLLING_OUT = range(7)
NO_NEWS, PREPARES, DECLINED, BEGUN, FINISHED, ABANDONED, PULLED_OUT, EASED = range(8)
ALLOWED, TOO_SLOW, TOO_LOW, TOO_GENTLE, TOO_FAST = range(5)

_UP_SHARE = 0.85  # of the available load, on the way up; the rest is in hand for closing the loop
_PREPARING_S = 90.0
_RECOVERING_S = 45.0
_MOST_TO_CLIMB_M = 1200.0
_MOST_SAG = 1.8  # how far gravity may bend the path while it rolls upright; with more it falls off into a dive
_NEARLY_TOP = 0.98  # of the top speed, which a dive only approaches
_DIVING_SPEED = 1.25  # times the highest speed known, as an airliner's design diving speed is to its cruising speed
_LEVEL = 0.03  # a path within this angle of the horizon
_ARC_STEP = math.radians(15.0)


@inner_kernel
def _pulled_g(me: Record, share: float, speed_mps: float, pressure: float, upright: float) -> float:
    """Return this share of the available load. What is asked counts as the usual share."""
    asked_g = given(abs(me.asked_turn_rate) * speed_mps / GRAVITY_MPS2 + upright, math.inf)
    asked_g = min(asked_g, given(me.asked_load_g, math.inf)) * (share / _UP_SHARE if me.task == LOOP else 1.0)
    most_g = available_g(me, speed_mps, pressure)
    return share * most_g if math.isinf(asked_g) else min(asked_g, most_g)


@inner_kernel
def _arc(me: Record, speed_mps: float, alt_m: float, start: float, end: float, share: float) -> tuple[float, float]:
    """Return the speed and height after pulling this share of the available load from one angle to another."""
    steps = int((end - start) / _ARC_STEP) + 1
    step = (end - start) / steps
    fastest_mps = max(me.max_speed_mps, speed_mps) if me.max_lift >= UNLIMITED_LIFT else math.inf  # a point mass
    for place in range(steps):
        around = start + (place + 0.5) * step
        sine, cosine = math.sin(around), math.cos(around)
        middle_mps, middle_m, change_mps, rise_m = speed_mps, alt_m, 0.0, 0.0
        for _ in range(2):  # the midpoint rule
            density = density_ratio(middle_m)
            pressure = pressure_ratio(density, middle_mps)
            load_g = _pulled_g(me, share, middle_mps, pressure, cosine)
            step_s = step * middle_mps / (GRAVITY_MPS2 * max(load_g - cosine, 0.05))
            excess_g = 0.0
            if me.max_lift < UNLIMITED_LIFT:
                thrust_g = me.thrust * density * (1.0 if around < math.pi else 0.3)
                excess_g = thrust_g - drag_g(me.parasitic_drag, me.induced_drag, pressure, load_g)
            change_mps, rise_m = GRAVITY_MPS2 * (excess_g - sine) * step_s, middle_mps * sine * step_s
            middle_mps, middle_m = clipped(speed_mps + change_mps / 2, 5.0, fastest_mps), alt_m + rise_m / 2
        speed_mps, alt_m = clipped(speed_mps + change_mps, 5.0, fastest_mps), alt_m + rise_m
    return speed_mps, alt_m


@inner_kernel
def _goes_over(me: Record, speed_mps: float, alt_m: float) -> bool:
    """Tell whether a pull-up from here reaches the top with flying speed and, in a loop, comes out high enough."""
    top_mps, top_m = _arc(me, speed_mps, alt_m, 0.0, math.pi, _UP_SHARE)
    if me.max_lift >= UNLIMITED_LIFT:
        return True
    top_g = me.max_lift * pressure_ratio(density_ratio(top_m), top_mps)
    if me.task == IMMELMANN:
        rolling_s = math.pi / (me.max_roll_rate * min(top_mps / me.max_speed_mps, 1.0))  # ailerons fade with speed
        return bool(top_g > 0.4 and rolling_s * GRAVITY_MPS2 / top_mps < _MOST_SAG)
    return bool(top_g > 0.3 and _arc(me, top_mps, top_m, math.pi, 2 * math.pi, 1.0)[1] > alt_m - 60.0)


@inner_kernel
def _has_elevator(me: Record, speed_mps: float, alt_m: float) -> bool:
    """Tell whether full stick would still give 1 g over the top, where a tight, slow arc takes much of the elevator."""
    top_mps, top_m = _arc(me, speed_mps, alt_m, 0.0, math.pi, _UP_SHARE)
    density = density_ratio(top_m)
    feel = pressure_ratio(density, top_mps) ** me.stick_power
    per_g = me.stick_per_rate * rate_scale(feel, density**me.stick_power, top_mps) * GRAVITY_MPS2 / top_mps
    return bool(me.stick_per_load / feel + 2.0 * per_g <= me.spare_stick)  # gravity adds 1 g to the pitch rate


@inner_kernel
def _gains_by_waiting(me: Record) -> bool:
    """Tell whether more speed would leave elevator in hand over the top. A figure can be flown without that."""
    if me.phase_s > _PREPARING_S / 2 or _has_elevator(me, me.speed_mps, me.alt_m):
        return False
    fastest_mps = _NEARLY_TOP * me.top_speed_mps
    return _has_elevator(me, fastest_mps, me.alt_m) and _goes_over(me, fastest_mps, me.alt_m)


@inner_kernel
def _hindrance(me: Record) -> int:
    if min(me.max_load_g, given(me.asked_load_g, math.inf)) < LEAST_FIGURE_G:
        return TOO_GENTLE
    if me.task != SPLIT_S:
        return ALLOWED if _goes_over(me, me.speed_mps, me.alt_m) and not _gains_by_waiting(me) else TOO_SLOW
    me.needed_mps, bottom_m = _arc(me, me.speed_mps, me.alt_m, math.pi, 2 * math.pi, 0.95)
    me.needed_m = 1.1 * (me.alt_m - bottom_m) + me.speed_mps
    if me.has_mapping and me.needed_mps > _DIVING_SPEED * max(me.max_speed_mps, me.speed_mps):
        return TOO_FAST
    return TOO_LOW if me.alt_m - me.needed_m < me.floor_m else ALLOWED


@inner_kernel
def _can_prepare(me: Record) -> bool:
    if me.reason == TOO_LOW:
        return bool(me.floor_m + me.needed_m - me.alt_m < _MOST_TO_CLIMB_M)
    lowest_m = max(me.alt_m - 2500.0, min(me.floor_m + 300.0, me.alt_m))
    return me.reason == TOO_SLOW and (_goes_over(me, _NEARLY_TOP * me.top_speed_mps, lowest_m) or _gains_by_waiting(me))


@inner_kernel
def enter(me: Record, phase: int, news: int) -> None:
    me.phase, me.phase_s = phase, 0.0
    if news != NO_NEWS:
        me.news = news


@inner_kernel
def finish(me: Record) -> None:
    enter(me, DONE, FINISHED)
    me.reason = me.task


@inner_kernel
def _begin_if_level(me: Record) -> None:
    """A dive for speed ends where the path is level again. That is the entry, to whose height a loop returns."""
    if me.phase == LEVELLING and me.around > -_LEVEL:
        enter(me, ROLLING_IN if me.task == SPLIT_S else PULLING, BEGUN)
        me.held_alt_m = me.alt_m


@inner_kernel
def _prepare(me: Record) -> None:
    """Level the wings, and gain the speed or the height that is lacking."""
    me.held_alt_m = given(me.held_alt_m, me.alt_m)
    reason = _hindrance(me)
    if reason != ALLOWED and me.phase == JUDGING:
        me.reason = reason
        enter(me, PREPARING, PREPARES)
        if not _can_prepare(me):
            enter(me, DONE, DECLINED)
    elif reason != ALLOWED and me.phase_s > _PREPARING_S:
        enter(me, DONE, DECLINED)
    climb_mps = 0.0
    if reason == TOO_LOW and me.phase == PREPARING:
        climb_mps = 0.25 * me.speed_mps
    elif reason == TOO_SLOW and me.phase == PREPARING:
        me.wanted_speed_mps = math.inf
        spent = me.phase_s > 6.0 and (me.excess_g < 0.04 or me.speed_mps > _NEARLY_TOP * me.top_speed_mps)
        if spent or me.phase_s > 35.0:  # thrust alone will not do it
            me.held_alt_m = max(me.alt_m - 1.2 * me.speed_mps, min(me.floor_m + 300.0, me.alt_m))
        climb_mps = climb_to(me, me.held_alt_m, 0.3 * me.speed_mps)
    hold(me, held_bank(me), angle_for_climb(me, climb_mps))
    if reason == ALLOWED and (me.task == SPLIT_S or (abs(me.bank) < 0.25 and me.climb_angle > -0.3)):
        enter(me, LEVELLING, NO_NEWS)
        me.held_course, me.held_alt_m, me.pull_share = me.course, me.alt_m, _UP_SHARE
        me.around = me.climb_angle
        if me.task == SPLIT_S:
            me.held_course, me.around = me.course + math.pi, math.pi - me.climb_angle
        _begin_if_level(me)


@inner_kernel
def _square_to_the_plane(me: Record, load_g: float) -> float:
    """Roll the lift into the plane of the manoeuvre, leaning it against any drift. Return the roll still to go."""
    east, north = math.sin(me.held_course), math.cos(me.held_course)
    forward, aside = vector(me.forward), (north, -east, 0.0)
    along, rise = dot(forward, (east, north, 0.0)), forward[2]
    me.around += wrapped(math.atan2(rise, along) - me.around)
    note(me, PLANE, me.has_mapping and abs(dot(forward, aside)) > math.sin(OFF_PLANE))
    inward = (-rise * east, -rise * north, along)
    lean = clipped(-0.6 * me.speed_mps / GRAVITY_MPS2 * dot(forward, aside) / max(load_g, 1.0), -0.45, 0.45)
    up, right = vector(me.up), vector(me.right)
    error = math.atan2(dot(inward, right) + lean * dot(aside, right), dot(inward, up) + lean * dot(aside, up))
    roll_by(me, error)
    return error


@inner_kernel
def _closing_share(me: Record) -> float:
    """Return the share of the available load that ends the loop at the height of its entry."""
    start, end = min(me.around, 2 * math.pi - 0.05), 2 * math.pi
    low_m = _arc(me, me.speed_mps, me.alt_m, start, end, me.pull_share)[1]
    high_m = _arc(me, me.speed_mps, me.alt_m, start, end, me.pull_share + 0.02)[1]
    change = 0.02 * (me.held_alt_m - low_m) / max(high_m - low_m, 0.5)
    return clipped(me.pull_share + clipped(change, -0.5 * me.step_s, me.step_s), 0.3, 1.0)


@inner_kernel
def _pull_around(me: Record) -> None:
    error = _square_to_the_plane(me, me.wanted_load_g)
    _begin_if_level(me)
    me.wanted_speed_mps = math.inf
    if me.around > math.pi - 0.3 and me.task != IMMELMANN:
        # Power only for the speed that gravity will not bring, and none where more speed widens the pull-out.
        entry_mps, drop_m = me.held_speed_mps, me.alt_m - me.held_alt_m if me.task == LOOP else 0.0
        me.wanted_speed_mps = math.sqrt(max(entry_mps * entry_mps - 2.0 * GRAVITY_MPS2 * drop_m, 0.0))
        if me.task == SPLIT_S:
            me.wanted_speed_mps = 0.8 * me.speed_mps * math.sqrt(me.max_load_g / me.lift_g)
    if me.max_lift >= UNLIMITED_LIFT:  # a point mass has no need of more speed
        me.wanted_speed_mps = me.held_speed_mps
    if me.task == SPLIT_S:
        me.pull_share = 1.0
    elif me.task == LOOP and me.around > math.pi:
        me.pull_share = _closing_share(me)
    load_g = _pulled_g(me, me.pull_share, me.speed_mps, me.pressure, math.cos(me.around))
    if me.phase == ROLLING_IN:
        load_g = 0.5 if abs(error) > 0.6 else load_g
        me.phase = ROLLING_IN if abs(error) > 0.6 else PULLING
    pull(me, load_g)
    if me.task == IMMELMANN:
        turn_rate = (me.load_g + 1.0) * GRAVITY_MPS2 / me.speed_mps
        rolling_s = math.pi / me.max_roll_rate
        if me.around > math.pi - turn_rate * me.lag_s - min(0.7 * rolling_s * GRAVITY_MPS2 / me.speed_mps, 0.3):
            me.held_course += math.pi
            enter(me, ROLLING_OUT, NO_NEWS)
    elif me.around > 1.8 * math.pi and upward_g(me, 0.0) < load_g:
        enter(me, ROLLING_OUT, NO_NEWS)


@inner_kernel
def _roll_out(me: Record) -> None:
    if abs(me.bank) > 1.0:
        roll_by(me, -me.bank)
        pull(me, clipped(me.up[2], 0.2, 1.0))
        return
    climb_mps = climb_to(me, me.held_alt_m, 0.1 * me.speed_mps) if me.task == LOOP else 0.0
    hold(
        me,
        clipped(bank_towards(me, me.held_course, math.inf), -STRAIGHT_BANK, STRAIGHT_BANK),
        angle_for_climb(me, climb_mps),
    )
    settled = abs(wrapped(me.held_course - me.course)) < 0.02 and abs(me.bank) < 0.15 and me.speed_mps > me.slowest_mps
    if (settled and abs(me.climb_angle) < _LEVEL + abs(climb_mps) / me.speed_mps) or me.phase_s > _RECOVERING_S:
        finish(me)
        if me.task != LOOP:
            me.held_alt_m = math.nan


@inner_kernel
def is_in_hand(me: Record) -> bool:
    """Tell whether a figure needs no pull-out: it is on its back as planned, or a loop closes with load to spare."""
    closing = me.task == LOOP and me.phase >= PULLING and me.pull_share < 1.0 and me.alt_m > me.held_alt_m - 30.0
    return bool(closing or (ROLLING_IN <= me.phase <= PULLING and abs(me.bank) > 1.0))


@inner_kernel
def fly_figure(me: Record) -> None:
    me.phase_s += me.step_s
    if me.phase <= PREPARING:
        _prepare(me)
    elif me.phase <= PULLING:
        _pull_around(me)
    else:
        _roll_out(me)
