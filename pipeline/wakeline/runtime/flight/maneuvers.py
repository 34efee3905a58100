"""The manoeuvres that the pilot flies. To add one, write its function here and list it in `FLOWN`."""

import math
from collections.abc import Callable
from typing import NamedTuple

from wakeline.compiled import inner_kernel
from wakeline.runtime.flight.aerobatics import EASED, fly_figure
from wakeline.runtime.flight.air import drag_g
from wakeline.runtime.flight.memory import clipped
from wakeline.runtime.flight.shortfalls import DIVE, note
from wakeline.runtime.flight.steering import (
    angle_for_climb,
    bank_error,
    bank_for,
    given,
    held_bank,
    held_climb_mps,
    hold,
    keep_bank,
    pull,
    turning_g,
    upward_g,
)
from wakeline.runtime.flight.tasks import (
    EXTREME_TURN_RIGHT,
    GOING_DOWN,
    STRAIGHT_UP,
    TASKS,
    TURN_BANK,
    TURN_RIGHT,
)
from wakeline.runtime.records import Record

EXTREME_BANK = math.radians(85.0)
_SLOPE = math.radians(15.0)  # of straight_up and straight_down
_DIVE = math.radians(50.0)  # of going_down, and the steepest that an extreme turn gets
_ROLLING_IN = math.radians(50.0)  # a second; a quicker roll into a turn slips, which costs speed
_NEARLY = 0.9  # a dive this near the top speed, and short of this share of its rate, is being held back
_EASED, _EASED_S = math.radians(2.0), 2.0  # a turn that gives up this much bank for this long says so


@inner_kernel
def fly_straight(me: Record) -> None:
    hold(me, held_bank(me), angle_for_climb(me, held_climb_mps(me)))


@inner_kernel
def _fly_slope(me: Record) -> None:
    me.held_alt_m = math.nan
    climb_mps = abs(given(me.asked_climb_mps, me.speed_mps * math.sin(_DIVE if me.task == GOING_DOWN else _SLOPE)))
    hold(me, held_bank(me), angle_for_climb(me, climb_mps if me.task == STRAIGHT_UP else -climb_mps))
    flattened = me.speed_mps > _NEARLY * me.top_speed_mps and -me.speed_mps * me.forward[2] < _NEARLY * climb_mps
    note(me, DIVE, me.has_mapping and me.task != STRAIGHT_UP and flattened)


@inner_kernel
def _turning_speed_mps(me: Record, load_g: float) -> float:
    """Return the speed that this load takes. A turn that would bleed speed asks for more before it has lost any."""
    bleeds = me.has_mapping and drag_g(me.parasitic_drag, me.induced_drag, me.pressure, load_g) > me.thrust * me.density
    return float(
        max(me.held_speed_mps * (1.15 if bleeds else 1.0), me.speed_mps * math.sqrt(1.15 * load_g / me.lift_g))
    )


@inner_kernel
def _fly_turn(me: Record) -> None:
    bank = TURN_BANK
    if not math.isnan(me.asked_turn_rate):
        bank = bank_for(me, abs(me.asked_turn_rate))
    elif not math.isnan(me.asked_load_g):
        bank = math.acos(1.0 / max(me.asked_load_g, 1.0))
    side, steepest = 1.0 if me.task == TURN_RIGHT else -1.0, bank
    if math.isnan(me.asked_speed_mps):
        me.wanted_speed_mps = _turning_speed_mps(me, 1.0 / math.cos(bank))
    if me.has_mapping:  # ease off rather than leave the speeds that the mapping knows
        spare = me.speed_mps / max(me.min_speed_mps, 1.0) - 0.8
        steepest = min(bank, math.acos(1.0 / (1.15 + 30.0 * max(spare, 0.0))))
    if math.isnan(me.asked_climb_mps):
        climb_mps = held_climb_mps(me)
    else:
        climb_mps, me.held_alt_m = me.asked_climb_mps, math.nan
    hold(me, side * steepest, angle_for_climb(me, climb_mps))
    if me.has_mapping and math.isnan(me.asked_turn_rate) and side * me.roll > -0.1:
        me.wanted_roll_rate = side * min(side * me.wanted_roll_rate, _ROLLING_IN)
    if min(steepest, math.acos(min(1.0 / turning_g(me), 1.0))) < bank - _EASED:
        if me.phase_s < _EASED_S <= me.phase_s + me.step_s:
            me.news, me.needed_g = EASED, 1.0 / math.cos(bank)
        me.phase_s += me.step_s


@inner_kernel
def _fly_extreme_turn(me: Record) -> None:
    side, me.held_alt_m = 1.0 if me.task == EXTREME_TURN_RIGHT else -1.0, math.nan
    if math.isnan(me.asked_speed_mps):
        me.wanted_speed_mps = max(me.held_speed_mps, me.speed_mps * math.sqrt(min(me.max_load_g / me.lift_g, 1.5)))
    up_g = upward_g(me, angle_for_climb(me, -me.speed_mps * math.sin(_DIVE)))
    steepest = math.acos(clipped(up_g / me.available_g, -0.3, 1.0))
    error = side * min(side * bank_error(me, side * EXTREME_BANK), steepest - side * me.bank)
    keep_bank(me, error)
    pull(me, 1.0 + (me.available_g - 1.0) * clipped(1.3 - abs(error) / 0.5, 0.0, 1.0))


class Flown(NamedTuple):
    fly: Callable[[Record], None]
    """Sets the roll rate, load and speed that are wanted in this step."""
    is_figure: bool = False
    """A figure lasts until it calls `finish`, and any other manoeuvre for as long as it is asked."""


FLOWN = {
    "straight": Flown(fly_straight),
    **dict.fromkeys(("straight_up", "straight_down", "going_down"), Flown(_fly_slope)),
    **dict.fromkeys(("turn_left", "turn_right"), Flown(_fly_turn)),
    **dict.fromkeys(("extreme_turn_left", "extreme_turn_right"), Flown(_fly_extreme_turn)),
    **dict.fromkeys(("loop", "split_s", "immelmann"), Flown(fly_figure, is_figure=True)),
}
NAMES = tuple(dict.fromkeys((*TASKS, *FLOWN)))  # by code
FIGURES = tuple(NAMES.index(name) for name, flown in FLOWN.items() if flown.is_figure)
