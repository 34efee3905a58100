"""What the other aircraft is doing and where it will be, from its past alone."""

import numpy as np

from wakeline.compiled import formula
from wakeline.geometry.relative import Vector, dot, norm, plus
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.flight import tasks

NO_MISSILE_S = 60.0
_TURNING_DPS = 3.0
_EXTREME_G = 5.5  # a level turn at 78° of bank pulls 4.7 g sideways
_MISSILE_MPS = 200.0
_MISSILE_CONE = np.cos(np.radians(25.0))


@formula
def displacement_m(velocity: Vector, acceleration: Vector, ahead_s: float) -> Vector:
    """Return how far it moves if it keeps its speed and its rate of turn, in whatever plane it turns."""
    speed_mps = max(norm(velocity), 1e-6)
    inward = plus(acceleration, velocity, -dot(acceleration, velocity) / speed_mps**2)
    rate = max(norm(inward) / speed_mps, 1e-4)
    angle = rate * ahead_s
    return plus(plus((0.0, 0.0, 0.0), velocity, np.sin(angle) / rate), inward, (1.0 - np.cos(angle)) / rate**2)


@formula
def maneuver_seen(speed_mps: float, climb_deg: float, right_dps: float, up_dps: float) -> int:
    """Return a place in `MANEUVERS`. A loop begins as an Immelmann and ends as a split-S, and is named so."""
    if abs(up_dps) > max(abs(right_dps), _TURNING_DPS) and abs(climb_deg) > 30.0:
        return tasks.SPLIT_S if climb_deg < 0.0 else tasks.IMMELMANN if up_dps > 0.0 else tasks.LOOP
    if abs(right_dps) > _TURNING_DPS:
        if speed_mps * np.radians(abs(right_dps)) > _EXTREME_G * GRAVITY_MPS2:
            return tasks.EXTREME_TURN_RIGHT if right_dps > 0.0 else tasks.EXTREME_TURN_LEFT
        return tasks.TURN_RIGHT if right_dps > 0.0 else tasks.TURN_LEFT
    if abs(climb_deg) < 5.0:
        return tasks.STRAIGHT
    return tasks.STRAIGHT_UP if climb_deg > 0.0 else tasks.STRAIGHT_DOWN if climb_deg > -30.0 else tasks.GOING_DOWN


@formula
def impact_s(offset: Vector, own_velocity: Vector, velocity: Vector) -> float:
    """Return the time until a fast object at this offset arrives, or `NO_MISSILE_S` if it is not coming this way."""
    relative, range_m = plus(velocity, own_velocity, -1.0), max(norm(offset), 1e-6)
    closure_mps = -dot(offset, relative) / range_m
    coming = closure_mps > _MISSILE_CONE * norm(relative) and dot(offset, velocity) < 0.0
    if not coming or norm(velocity) < max(_MISSILE_MPS, norm(own_velocity)):
        return NO_MISSILE_S
    return float(min(range_m / closure_mps, NO_MISSILE_S))
