"""The manoeuvring board: the velocity that reaches a point which is itself moving.

Our velocity is the point's plus a closing speed along the line to it, so each way of manoeuvring is a way of choosing
that one number.
"""

import math

from wakeline.compiled import inner_kernel
from wakeline.geometry.nearby import length, unit

Pair = tuple[float, float]  # east and north
Asked = tuple[float, float, float]  # a speed, a course and a time, NaN where not given


@inner_kernel
def closing_at_speed(toward: Pair, drift_mps: Pair, speed_mps: float) -> float:
    """Return the closing speed when we make this speed: NaN or negative where the point cannot be caught."""
    along_mps = drift_mps[0] * toward[0] + drift_mps[1] * toward[1]
    across_mps = drift_mps[0] * toward[1] - drift_mps[1] * toward[0]
    return math.sqrt(speed_mps * speed_mps - across_mps * across_mps) - along_mps


@inner_kernel
def closing_on_course(toward: Pair, drift_mps: Pair, course_deg: float) -> float:
    """Return the closing speed when we steer this course: not a positive number where it does not lead there."""
    east, north = unit(course_deg)
    closing_mps = (drift_mps[0] * north - drift_mps[1] * east) / (toward[1] * east - toward[0] * north)
    ahead_mps = (drift_mps[0] + closing_mps * toward[0]) * east + (drift_mps[1] + closing_mps * toward[1]) * north
    return float(closing_mps) if ahead_mps >= 0.0 else math.nan


@inner_kernel
def closing_in_time(distance_m: float, time_s: float, braking_mps2: float) -> float:
    """Return the closing speed that arrives in this time, slowing at the end: infinite where it is too late."""
    slack = 1.0 - 2.0 * distance_m / (braking_mps2 * time_s * time_s)
    return 2.0 * distance_m / (time_s * (1.0 + math.sqrt(slack))) if time_s > 0.0 and slack >= 0.0 else math.inf


@inner_kernel
def solve(
    toward: Pair,
    distance_m: float,
    drift_mps: Pair,
    asked: Asked,
    speeds_mps: Pair,
    braking_mps2: float,
    most_closing_mps: float,
) -> tuple[float, float, float]:
    """Return our velocity and the closing speed.

    `speeds_mps` are the usual and the greatest speed.
    What cannot be done as asked is done at the usual speed, then at the greatest, and failing that we get as near as
    we can.
    """
    speed_mps, course_deg, time_s = asked
    usual_mps, greatest_mps = speeds_mps
    fastest_mps = closing_at_speed(toward, drift_mps, greatest_mps)
    if not fastest_mps > 0.0:
        east_mps, north_mps = _nearest_miss(toward, drift_mps, greatest_mps)
        return east_mps, north_mps, 0.0
    if not math.isnan(time_s):
        closing_mps = closing_in_time(distance_m, time_s, braking_mps2)
    else:
        closing_mps = math.nan if math.isnan(course_deg) else closing_on_course(toward, drift_mps, course_deg)
        if not 0.01 < closing_mps <= fastest_mps:
            closing_mps = closing_at_speed(toward, drift_mps, usual_mps if math.isnan(speed_mps) else speed_mps)
        if not closing_mps >= 0.05 * length(drift_mps[0], drift_mps[1]):
            closing_mps = fastest_mps
    closing_mps = min(closing_mps, fastest_mps, most_closing_mps)
    return drift_mps[0] + closing_mps * toward[0], drift_mps[1] + closing_mps * toward[1], closing_mps


@inner_kernel
def with_less_lead(velocity_mps: Pair, toward: Pair, drift_mps: Pair, lead: float) -> Pair:
    """Return the same speed on the course that allows for only this share of the point's motion."""
    drift_mps = (lead * drift_mps[0], lead * drift_mps[1])
    closing_mps = closing_at_speed(toward, drift_mps, length(velocity_mps[0], velocity_mps[1]))
    if lead >= 1.0 or not closing_mps > 0.0:
        return velocity_mps
    return drift_mps[0] + closing_mps * toward[0], drift_mps[1] + closing_mps * toward[1]


@inner_kernel
def _nearest_miss(toward: Pair, drift_mps: Pair, speed_mps: float) -> Pair:
    """Return the velocity that passes closest to a point too fast to catch, or that follows it once it is past."""
    drift = length(drift_mps[0], drift_mps[1])
    east, north = drift_mps[0] / drift, drift_mps[1] / drift
    side = math.copysign(1.0, toward[0] * north - toward[1] * east)
    # The tangent to the circle of our velocities; but never further aft than straight at the point.
    ahead = min(speed_mps / drift, 1.0)
    if toward[0] * east + toward[1] * north > -math.sqrt(1.0 - ahead * ahead):
        ahead = max(ahead, toward[0] * east + toward[1] * north)
    across = side * math.sqrt(max(1.0 - ahead * ahead, 0.0))
    return speed_mps * (ahead * east + across * north), speed_mps * (ahead * north - across * east)
