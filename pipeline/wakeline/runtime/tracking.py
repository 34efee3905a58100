"""Judging a target's motion, which is exact in a simulation and noisy in a recording."""

import math
from typing import NamedTuple

from wakeline.geometry.angles import east_north, wrap_180
from wakeline.geometry.relative import level_speed_mps
from wakeline.runtime.board import Pair
from wakeline.runtime.hulls import size_m
from wakeline.runtime.nearby import clip, frame_at, offset_in
from wakeline.runtime.records import Record, inlined_kernel, inner_kernel
from wakeline.runtime.tables import View

# Fields of an order: the target's motion as we judge it, and how her reported course has been swinging.
TRACKING = "frame_deg frame_rate_dps swing_dps her_speed_mps said_deg swung_deg swung_s jitter_deg"
UNDER_WAY_MPS = 0.5  # below this a recorded course is noise
_RATE_SMOOTHING_S = 2.0
# A course that swings back within this time has not been steered so.
_QUICKEST_YAW_AT_SEA_S = 20.0
_QUICKEST_YAW_IN_AIR_S = 2.0
_WORST_JITTER_DEG = 15.0
_HEIGHT_LAG_S = 4.0  # of an aircraft behind its ordered height


class Target(NamedTuple):
    row: int  # of the states, or -1 while the role is unfilled
    offset_m: Pair
    drift_mps: Pair
    hull: tuple[float, float, float]  # her heading, length and width
    alt_m: float  # the height to order so as to be at hers
    above_m: float  # how far she is above us, if we fly


@inlined_kernel
def sight_target(view: View, step: Record, order: Record) -> Target:
    """Return the step's target as we see her. The order must have the `TRACKING` fields."""
    helm, row, target = view.helms[step.owner], view.own[step.owner], view.roles[step.owner, step.role]
    if target < 0:
        step.holds, order.frame_deg = False, math.nan
        return Target(target, (0.0, 0.0), (0.0, 0.0), (0.0, 0.0, 0.0), 0.0, 0.0)
    motion = view.motion
    frame = frame_at(motion[0, row], motion[1, row])
    # Her north is not quite ours.
    turned_deg = wrap_180(motion[1, target] - motion[1, row]) * frame[4]
    heading_deg = (motion[4, target] if math.isnan(view.heading_deg[target]) else view.heading_deg[target]) - turned_deg
    speed_mps, clock_s = (
        level_speed_mps(motion[3, target], motion[5, target]),
        (view.time_s - step.began_s, view.step_s),
    )
    length_m, width_m = size_m(view.length_m[target], view.width_m[target])
    return Target(
        target,
        offset_in(frame, motion[0, target], motion[1, target]),
        _track(helm, order, speed_mps, motion[4, target] - turned_deg, heading_deg, clock_s),
        (heading_deg, length_m, width_m),
        motion[2, target] + _HEIGHT_LAG_S * motion[5, target],
        motion[2, target] - motion[2, row] if helm.airborne else 0.0,
    )


@inner_kernel
def _track(helm: Record, order: Record, speed_mps: float, course_deg: float, heading_deg: float, clock_s: Pair) -> Pair:
    """Return her velocity, and keep the direction that relative bearings are from, which stays put when she stops.

    This is an alpha-beta filter, so a steady turn has no lag. Its time constant grows from 0 with her course's jitter.
    `clock_s` is how long she has been watched, and the last step.
    """
    watched_s, step_s = clock_s
    under_way = speed_mps > UNDER_WAY_MPS
    if math.isnan(order.frame_deg):
        order.frame_deg = order.said_deg = course_deg if under_way else heading_deg
        order.frame_rate_dps = order.swing_dps = order.swung_deg = order.swung_s = order.jitter_deg = 0.0
        order.her_speed_mps = speed_mps
    elif step_s > 0.0:
        quickest_s = _QUICKEST_YAW_IN_AIR_S if helm.airborne else _QUICKEST_YAW_AT_SEA_S
        _gauge_jitter(order, course_deg if under_way else order.said_deg, step_s, quickest_s)
        smoothing_s = 0.8 * quickest_s * math.sqrt(min(order.jitter_deg / _WORST_JITTER_DEG, 1.0))
        kept = smoothing_s / (smoothing_s + step_s)
        order.her_speed_mps = speed_mps + kept * kept * (order.her_speed_mps - speed_mps)
        if under_way:
            surprise_deg = wrap_180(course_deg - order.frame_deg - order.swing_dps * step_s)
            order.frame_deg += order.swing_dps * step_s + (1.0 - kept * kept) * surprise_deg
            order.swing_dps = clip(order.swing_dps + (1.0 - kept) ** 2 * surprise_deg / step_s, -30.0, 30.0)
        else:
            order.swing_dps = 0.0
        # At first it is the mean so far, or a wingman who starts in a turn would roll out of it.
        memory_s = clip(watched_s - step_s, 0.0, _RATE_SMOOTHING_S) if helm.airborne else _RATE_SMOOTHING_S
        order.frame_rate_dps += (order.swing_dps - order.frame_rate_dps) * step_s / (step_s + memory_s)
    return east_north(order.her_speed_mps, order.frame_deg if under_way else course_deg)


@inner_kernel
def _gauge_jitter(order: Record, course_deg: float, step_s: float, quickest_s: float) -> None:
    """Keep the mean size of those swings of her course that reverse too soon to be real."""
    change_deg, order.said_deg = wrap_180(course_deg - order.said_deg), course_deg
    order.jitter_deg *= 1.0 - min(step_s / (6.0 * quickest_s), 1.0)
    if change_deg * order.swung_deg < 0.0:
        swing_deg = min(abs(order.swung_deg), 2.0 * _WORST_JITTER_DEG) if order.swung_s < quickest_s else 0.0
        order.jitter_deg += 0.25 * (swing_deg - order.jitter_deg)
        order.swung_deg = order.swung_s = 0.0
    order.swung_deg, order.swung_s = order.swung_deg + change_deg, order.swung_s + step_s
