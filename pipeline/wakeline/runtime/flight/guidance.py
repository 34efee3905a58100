"""From a task to the roll rate, load and speed that fly it."""

import math
from collections.abc import Callable
from functools import reduce

from wakeline.compiled import inner_kernel, kernel_with
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.flight.aerobatics import (
    ABANDONED,
    DONE,
    FINISHED,
    JUDGING,
    PREPARING,
    PULLED_OUT,
    ROLLING_OUT,
    is_in_hand,
)
from wakeline.runtime.flight.maneuvers import FIGURES, FLOWN, NAMES, Flown, fly_straight
from wakeline.runtime.flight.memory import UNLIMITED_LIFT, clipped
from wakeline.runtime.flight.steering import (
    aim,
    angle_for_climb,
    bank_for,
    bank_towards,
    climb_to,
    given,
    held_bank,
    held_climb_mps,
    hold,
    keep_off_the_floor,
    pull,
    swing,
)
from wakeline.runtime.flight.tasks import AIM, FOLLOW, STRAIGHT, SWING, TURN_LEFT, TURN_RIGHT
from wakeline.runtime.records import Record


def _or_else(otherwise: Callable[[Record], None], flown: Flown) -> Callable[[Record], None]:
    """Return a kernel that flies the tasks of `flown`, and passes on any other. Kernels cannot look up a function."""
    fly, codes = flown.fly, tuple(NAMES.index(name) for name, each in FLOWN.items() if each == flown)

    @kernel_with(cache=False, inline="always")
    def fly_task(me: Record) -> None:
        if me.task in codes:
            fly(me)
        else:
            otherwise(me)

    return fly_task


_by_default: Callable[[Record], None] = fly_straight
_fly_maneuver = reduce(_or_else, dict.fromkeys(FLOWN.values()), _by_default)


@inner_kernel
def take_up(me: Record, task: int, speed_mps: float) -> None:
    """Change to another task. Between level ones the height is kept, and after a figure its exit course too."""
    after_figure, is_figure = me.task in FIGURES, task in FIGURES
    if after_figure and me.phase != DONE:
        me.news, me.reason = FINISHED if me.phase == ROLLING_OUT else ABANDONED, me.task
    if not (after_figure and me.phase == DONE and task == STRAIGHT):
        me.held_course = math.nan
    if me.task < 0 or me.phase != DONE or not abs(me.held_alt_m - me.alt_m) < 100.0:
        me.held_alt_m = math.nan
    if me.task < 0 or FOLLOW <= me.task <= SWING:
        me.held_speed_mps = speed_mps
    if is_figure:
        me.held_speed_mps = max(me.held_speed_mps, speed_mps)
    me.task, me.phase, me.phase_s = task, JUDGING if is_figure else DONE, 0.0


@inner_kernel
def guide(me: Record, up_rate: float) -> None:
    task = me.task
    following_rates = task == FOLLOW and not math.isnan(me.asked_roll_rate)
    if not math.isnan(me.asked_speed_mps):
        me.held_speed_mps = me.asked_speed_mps
    me.wanted_speed_mps = me.held_speed_mps
    most_g = me.available_g
    if not following_rates and me.asked_load_g > 1.0 and task not in (TURN_LEFT, TURN_RIGHT):
        me.available_g = min(most_g, me.asked_load_g)
    if following_rates or task in (AIM, SWING):
        _fly_free(me, up_rate)
    elif task == FOLLOW:
        _fly_orders(me)
    elif task in FIGURES and me.phase == DONE:
        fly_straight(me)
    else:
        _fly_maneuver(me)
    me.available_g = most_g
    if not is_in_hand(me):
        was_recovering = me.recovering
        keep_off_the_floor(me)
        if me.recovering and not was_recovering and me.phase <= PREPARING:
            me.news = PULLED_OUT
    lowest_mps = me.min_speed_mps if me.max_lift >= UNLIMITED_LIFT else max(me.min_speed_mps, 1.1 * me.slowest_mps)
    highest_mps = me.top_speed_mps if math.isnan(me.asked_speed_mps) or me.phase != DONE else me.max_speed_mps
    me.wanted_speed_mps = clipped(me.wanted_speed_mps, lowest_mps * (me.phase == DONE), highest_mps)


@inner_kernel
def _fly_orders(me: Record) -> None:
    if not math.isnan(me.asked_alt_m):
        me.held_alt_m = math.nan
        climb_mps = climb_to(me, me.asked_alt_m, abs(given(me.asked_climb_mps, 0.4 * me.speed_mps)))
    elif not math.isnan(me.asked_climb_mps):
        climb_mps, me.held_alt_m = me.asked_climb_mps, math.nan
    else:
        climb_mps = held_climb_mps(me)
    if not math.isnan(me.asked_course):
        bank, me.held_course = bank_towards(me, me.asked_course, abs(given(me.asked_turn_rate, math.inf))), math.nan
    elif not math.isnan(me.asked_turn_rate):
        bank, me.held_course = bank_for(me, me.asked_turn_rate), math.nan
    else:
        bank = held_bank(me)
    me.floor_m = -math.inf  # an ordered height is obeyed, however low
    hold(me, bank, angle_for_climb(me, climb_mps))


@inner_kernel
def _fly_free(me: Record, up_rate: float) -> None:
    """Fly one of the tasks that hold on to no course and no height."""
    me.held_course = me.held_alt_m = math.nan
    if me.task == FOLLOW:
        me.wanted_roll_rate = clipped(me.asked_roll_rate, -me.max_roll_rate, me.max_roll_rate)
        pull(me, given(me.asked_load_g, 1.0))
    elif me.task == SWING:
        swing(me, given(me.asked_turn_rate, 0.0), given(up_rate, 0.0), False)
    else:
        if not math.isnan(me.asked_turn_rate):
            turning_g = me.asked_turn_rate * me.speed_mps / GRAVITY_MPS2
            me.available_g = min(me.available_g, math.sqrt(1.0 + turning_g * turning_g))
        course = given(me.asked_course, me.course)
        rise = clipped(given(me.asked_climb_mps, 0.0) / me.speed_mps, -1.0, 1.0)
        level = math.sqrt(1.0 - rise * rise)
        aim(me, (level * math.sin(course), level * math.cos(course), rise))
