"""Judging a target's motion, which is exact in a simulation, smoothed in a replay, and noisy in a live feed."""

import math
from typing import NamedTuple

from wakeline.compiled import inlined_kernel, inner_kernel
from wakeline.geometry.angles import east_north, wrap_180
from wakeline.geometry.nearby import clip, frame_at, offset_in
from wakeline.geometry.relative import level_speed_mps
from wakeline.motion.kalman import corrected, measured, predicted, predicted_covariance, singer
from wakeline.motion.under_way import UNDER_WAY_MPS, bow_deg
from wakeline.runtime.board import Pair
from wakeline.runtime.hulls import size_m
from wakeline.runtime.records import Record
from wakeline.runtime.tables import View

# Fields of an order: the target's bow and speed as we judge them, the rest of the filter, and her reported course.
TRACKING = "frame_deg frame_rate_dps her_speed_mps swing_dps swing_dps2 p0 p1 p2 p3 p4 p5"
TRACKING += " jitter_deg said_deg said_s change_deg"
_RATE_SMOOTHING_S = 2.0
_FASTEST_DPS = 30.0
# The intensity of the yaw's jerk, in deg²/s⁵. Through 5° of noise, a ship is followed in about 10 s and a jet in 1 s.
_YAW_AT_SEA, _YAW_IN_AIR = 3e-5, 3.0
_NOISE_REPORTS = 12.0  # the jitter is a mean over about this many
_EXACT_DEG, _MOST_JITTER_DEG = 0.1, 20.0  # AIS rounds a course to the first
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
    course_deg, heading_deg = motion[4, target] - turned_deg, view.heading_deg[target] - turned_deg
    speed_mps, clock_s = (
        level_speed_mps(motion[3, target], motion[5, target]),
        (view.time_s - step.began_s, view.step_s),
    )
    length_m, width_m = size_m(view.length_m[target], view.width_m[target])
    return Target(
        target,
        offset_in(frame, motion[0, target], motion[1, target]),
        _track(helm, order, speed_mps, course_deg, heading_deg, clock_s),
        (course_deg if math.isnan(heading_deg) else heading_deg, length_m, width_m),
        motion[2, target] + _HEIGHT_LAG_S * motion[5, target],
        motion[2, target] - motion[2, row] if helm.airborne else 0.0,
    )


@inner_kernel
def _track(helm: Record, order: Record, speed_mps: float, course_deg: float, heading_deg: float, clock_s: Pair) -> Pair:
    """Return her velocity, and keep the direction that relative bearings are from.

    A course that is exact, or already smoothed, is taken as it is. `clock_s` is how long she has been watched, and the
    last step.
    """
    watched_s, step_s = clock_s
    under_way, first = speed_mps > UNDER_WAY_MPS, math.isnan(order.frame_deg)
    if first:
        order.frame_deg, order.frame_rate_dps, order.jitter_deg, order.said_deg = course_deg, 0.0, 0.0, math.nan
    if first or step_s > 0.0:
        before_deg, going_on = order.frame_deg, under_way and not math.isnan(order.said_deg)
        if going_on:
            _gauge_jitter(order, course_deg, step_s)
        else:
            order.said_deg, order.said_s, order.change_deg = course_deg if under_way else math.nan, 0.0, 0.0
        if going_on and order.jitter_deg > _EXACT_DEG:
            _filter(order, speed_mps, course_deg, step_s, _YAW_IN_AIR if helm.airborne else _YAW_AT_SEA)
        else:
            order.frame_deg, order.her_speed_mps = bow_deg(speed_mps, course_deg, heading_deg, before_deg), speed_mps
            order.swing_dps = order.swing_dps2 = order.p0 = order.p1 = order.p2 = order.p3 = order.p4 = order.p5 = 0.0
        if not first:
            swing_dps = clip(wrap_180(order.frame_deg - before_deg) / step_s, -_FASTEST_DPS, _FASTEST_DPS) * going_on
            # At first it is the mean so far, or a wingman who starts in a turn would roll out of it.
            memory_s = clip(watched_s - step_s, 0.0, _RATE_SMOOTHING_S) if helm.airborne else _RATE_SMOOTHING_S
            order.frame_rate_dps += (swing_dps - order.frame_rate_dps) * step_s / (step_s + memory_s)
    return east_north(order.her_speed_mps, order.frame_deg if under_way else course_deg)


@inner_kernel
def _gauge_jitter(order: Record, course_deg: float, step_s: float) -> None:
    """Keep the noise of her course. White noise makes changes undo each other: their product's mean is -σ²."""
    change_deg, order.said_s = wrap_180(course_deg - order.said_deg), order.said_s + step_s
    variance = order.jitter_deg**2
    if abs(change_deg) > _EXACT_DEG / 10:  # less is the same report, seen from where we are now
        undone = -change_deg * order.change_deg * order.said_s / step_s  # a report that is repeated counts once
        variance += (clip(undone, -variance, _MOST_JITTER_DEG**2) - variance) / _NOISE_REPORTS
        order.said_deg, order.said_s, order.change_deg = course_deg, 0.0, change_deg
    order.jitter_deg = math.sqrt(variance)


@inner_kernel
def _filter(order: Record, speed_mps: float, course_deg: float, step_s: float, q: float) -> None:
    """Take one step of the Kalman filter, with her course in the place of a position."""
    f, added = singer(step_s)
    state = predicted((order.frame_deg, order.swing_dps, order.swing_dps2), f)
    p = predicted_covariance((order.p0, order.p1, order.p2, order.p3, order.p4, order.p5), f, added, q)
    gain, _, p = measured(p, order.jitter_deg**2)
    order.frame_deg, order.swing_dps, order.swing_dps2 = corrected(state, gain, wrap_180(course_deg - state[0]))
    order.p0, order.p1, order.p2, order.p3, order.p4, order.p5 = p
    order.her_speed_mps += gain[0] * (speed_mps - order.her_speed_mps)
