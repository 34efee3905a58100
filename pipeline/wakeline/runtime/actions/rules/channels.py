"""What a rule's words ask of the aircraft. The learner tries these same laws against what a pilot flew.

An action is a row of numbers: a mode, then its settings. There is one for each channel: turn, pitch and speed.
"""

import numpy as np

from wakeline.compiled import Floats, formula
from wakeline.runtime.actions.rules.features import (
    ABOVE,
    AHEAD,
    CLIMB,
    ELEVATION,
    FASTER,
    HEIGHT,
    ITS_AHEAD_MPS,
    ITS_CLIMB,
    ITS_RIGHT_MPS,
    PERCEPT_SIZE,
    RANGE,
    RIGHT,
    SIGHT_DPS,
    SPEED,
)

CHANNELS = ("turn", "pitch", "speed")
TURNING, PITCHING, PACING = range(len(CHANNELS))
(
    MODE, AMOUNT, RATE, EASE, REACH,
    # A gain schedule: as the feature BY goes from BY_LOW to BY_HIGH, the amount goes from AMOUNT to HIGH_AMOUNT.
    BY, BY_LOW, BY_HIGH, HIGH_AMOUNT,
    OF_LEADER,  # 1 where it steers by the leader, and not by the opponent
    SPREAD, CARRY_ON_S, ACTION_SIZE,
) = range(13)  # fmt: skip
UNSCHEDULED = -1

# Turn: AMOUNT is the bearing to bring the opponent to, or the tilt of a pull, and REACH the seconds of lead.
# From NAMED on, the pilot flies a whole manoeuvre.
TURNS = ("straight", "turn_toward", "pursue", "turn_away", "pull", "turn_left", "turn_right")
STRAIGHT, TOWARD, PURSUE, AWAY, PULL, LEFT, RIGHTWARD, NAMED = range(len(TURNS) + 1)
# Pitch: AMOUNT is the value of the key, and REACH the steepest path. PLANE has the settings of a pull.
PITCHES = ("climb_deg", "aim_above_deg", "above_opponent_m", "height_m", "plane_deg")
PATH, AIM, STACK, LEVEL_AT, PLANE = range(len(PITCHES))
PACES = ("speed_mps", "overtake_mps", "keep_range_m")
HOLD, OVERTAKE, KEEP_RANGE = range(len(PACES))

PITCH_EASE_S = 0.8
_LEAST_LEVEL_SHARE = 0.4  # upright, a course means little, but it must still be able to turn
_PASSING_M = 300.0  # nearer than this, the line of sight sweeps round too fast to follow


def action_row(mode: int, amount: float = 0.0, rate: float = 0.0, ease: float = 1.0, reach: float = 0.0) -> Floats:
    """Return an action that steers by the opponent, with no schedule and no spread."""
    action = np.zeros(ACTION_SIZE)
    action[: BY + 1] = mode, amount, rate, ease, reach, UNSCHEDULED
    return action


@formula
def capped(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@formula
def _amount(action: Floats, seen: Floats) -> float:
    if action[BY] == UNSCHEDULED:
        return float(action[AMOUNT])
    share = (seen[int(action[BY])] - action[BY_LOW]) / (action[BY_HIGH] - action[BY_LOW])
    return float(action[AMOUNT] + min(max(share, 0.0), 1.0) * (action[HIGH_AMOUNT] - action[AMOUNT]))


@formula
def _percept_at(action: Floats) -> int:
    """Return where the percept to steer by begins. What is seen holds the opponent's, and then the leader's."""
    return int(action[OF_LEADER]) * PERCEPT_SIZE


@formula
def turn_dps(action: Floats, seen: Floats, most_dps: float) -> float:
    """Return the swing to the right. A rule gives the rate of the course, and on a steep path that takes less."""
    if action[MODE] == PULL:
        return pull_dps(action, seen, most_dps)[0]
    percept = seen[_percept_at(action) :]
    level_share = float(max(np.cos(np.radians(percept[CLIMB])), _LEAST_LEVEL_SHARE))
    return _course_dps(action, _amount(action, seen), percept) * level_share


@formula
def _course_dps(action: Floats, side_deg: float, percept: Floats) -> float:
    mode, rate_dps, lead_s = action[MODE], float(action[RATE]), action[REACH]
    if mode == STRAIGHT or mode >= NAMED:
        return 0.0
    if mode >= LEFT:
        return rate_dps if mode == RIGHTWARD else -rate_dps
    right_m = percept[RIGHT] + lead_s * percept[ITS_RIGHT_MPS]
    bearing_deg = np.degrees(np.arctan2(right_m, percept[AHEAD] + lead_s * percept[ITS_AHEAD_MPS]))
    error_deg = bearing_deg - np.copysign(180.0 if mode == AWAY else side_deg, bearing_deg)
    # Pursuit also follows the line of sight, which matters only once the nose is nearly on.
    following_dps = capped(percept[SIGHT_DPS], rate_dps) if mode == PURSUE else 0.0
    return capped(error_deg / action[EASE] + following_dps, rate_dps)


@formula
def pull_dps(action: Floats, seen: Floats, most_dps: float) -> tuple[float, float]:
    """Return the swings to the right and upwards of a pull in the plane that holds our path and the other aircraft.

    This is pursuit in three dimensions. The amount tilts that plane upwards, as in a high yo-yo, or downwards.
    """
    percept, lead_s = seen[_percept_at(action) :], action[REACH]
    sine, cosine = np.sin(np.radians(percept[CLIMB])), np.cos(np.radians(percept[CLIMB]))
    its_climb_mps = (percept[SPEED] - percept[FASTER]) * np.sin(np.radians(percept[ITS_CLIMB]))
    ahead_m, high_m = percept[AHEAD] + lead_s * percept[ITS_AHEAD_MPS], lead_s * its_climb_mps - percept[ABOVE]
    right_m, up_m = percept[RIGHT] + lead_s * percept[ITS_RIGHT_MPS], high_m * cosine - ahead_m * sine
    along_m, across_m = ahead_m * cosine + high_m * sine, max(np.hypot(right_m, up_m), 1e-6)
    closing = np.arctan2(across_m, along_m) / action[EASE] / across_m
    following = (along_m > 0.0) / max(percept[RANGE], _PASSING_M)
    right = closing * right_m + following * percept[ITS_RIGHT_MPS]
    up = closing * up_m + following * (its_climb_mps * cosine - percept[ITS_AHEAD_MPS] * sine)
    rate_dps = min(np.degrees(np.hypot(right, up)), action[RATE], most_dps)
    plane = capped(np.arctan2(up, abs(right)) + np.radians(_amount(action, seen)), np.pi / 2)
    return float(np.copysign(rate_dps * np.cos(plane), right)), float(rate_dps * np.sin(plane))


@formula
def path_deg(action: Floats, seen: Floats) -> float:
    """Return the climb to fly, for any mode but PLANE."""
    percept, amount = seen[_percept_at(action) :], _amount(action, seen)
    if action[MODE] == PATH:
        return amount
    if action[MODE] == AIM:
        return capped(percept[ELEVATION] + amount, action[REACH])
    rise_m = amount - percept[ABOVE if action[MODE] == STACK else HEIGHT]
    return capped(np.degrees(rise_m / (action[EASE] * max(percept[SPEED], 1.0))), action[REACH])


@formula
def pitch_dps(wanted_deg: float, climb_deg: float, rate_dps: float) -> float:
    """Return the swing upwards that brings the climb to the one wanted."""
    return capped((wanted_deg - climb_deg) / PITCH_EASE_S, rate_dps)


@formula
def pace_mps(action: Floats, seen: Floats) -> float:
    """Return the speed to fly."""
    percept, amount = seen[_percept_at(action) :], _amount(action, seen)
    if action[MODE] == HOLD:
        return amount
    over_mps = amount if action[MODE] == OVERTAKE else (percept[RANGE] - amount) / action[EASE]
    return float(percept[SPEED] - percept[FASTER] + over_mps)
