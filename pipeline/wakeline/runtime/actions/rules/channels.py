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
    ITS_RIGHT_MPS,
    RANGE,
    RIGHT,
    SIGHT_DPS,
    SPEED,
)

CHANNELS = ("turn", "pitch", "speed")
TURNING, PITCHING, PACING = range(len(CHANNELS))
MODE, AMOUNT, RATE, EASE, REACH, ACTION_SIZE = range(6)

# Turn: AMOUNT is the bearing to bring the opponent to, and REACH the seconds of lead. To circle, they are the range and
# the spiral's width. From NAMED on, the pilot flies a whole manoeuvre.
TURNS = ("straight", "turn_toward", "pursue", "turn_away", "circle", "turn_left", "turn_right")
STRAIGHT, TOWARD, PURSUE, AWAY, CIRCLE, LEFT, RIGHTWARD, NAMED = range(len(TURNS) + 1)
# Pitch: AMOUNT is the value of the key, and REACH the steepest path.
PITCHES = ("climb_deg", "aim_above_deg", "above_opponent_m", "height_m")
PATH, AIM, STACK, LEVEL_AT = range(len(PITCHES))
PACES = ("speed_mps", "overtake_mps", "keep_range_m")
HOLD, OVERTAKE, KEEP_RANGE = range(len(PACES))

PITCH_EASE_S = 0.8
_LEAST_LEVEL_SHARE = 0.4  # upright, a course means little, but it must still be able to turn


@formula
def capped(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@formula
def turn_dps(action: Floats, percept: Floats) -> float:
    """Return the swing to the right. A rule gives the rate of the course, and on a steep path that takes less."""
    return _course_dps(action, percept) * float(max(np.cos(np.radians(percept[CLIMB])), _LEAST_LEVEL_SHARE))


@formula
def _course_dps(action: Floats, percept: Floats) -> float:
    mode, rate_dps = action[MODE], float(action[RATE])
    if mode == STRAIGHT or mode >= NAMED:
        return 0.0
    if mode >= LEFT:
        return rate_dps if mode == RIGHTWARD else -rate_dps
    lead_s, side_deg = action[REACH], 180.0 if mode == AWAY else action[AMOUNT]
    if mode == CIRCLE:
        lead_s, side_deg = 0.0, 90.0 - 90.0 * capped((percept[RANGE] - action[AMOUNT]) / action[REACH], 1.0)
    right_m = percept[RIGHT] + lead_s * percept[ITS_RIGHT_MPS]
    bearing_deg = np.degrees(np.arctan2(right_m, percept[AHEAD] + lead_s * percept[ITS_AHEAD_MPS]))
    error_deg = bearing_deg - np.copysign(side_deg, bearing_deg)
    # Pursuit also follows the line of sight, which matters only once the nose is nearly on.
    following_dps = capped(percept[SIGHT_DPS], rate_dps) if mode == PURSUE else 0.0
    return capped(error_deg / action[EASE] + following_dps, rate_dps)


@formula
def path_deg(action: Floats, percept: Floats) -> float:
    """Return the climb to fly."""
    if action[MODE] == PATH:
        return float(action[AMOUNT])
    if action[MODE] == AIM:
        return capped(percept[ELEVATION] + action[AMOUNT], action[REACH])
    rise_m = action[AMOUNT] - percept[ABOVE if action[MODE] == STACK else HEIGHT]
    return capped(np.degrees(rise_m / (action[EASE] * max(percept[SPEED], 1.0))), action[REACH])


@formula
def pitch_dps(wanted_deg: float, climb_deg: float, rate_dps: float) -> float:
    """Return the swing upwards that brings the climb to the one wanted."""
    return capped((wanted_deg - climb_deg) / PITCH_EASE_S, rate_dps)


@formula
def pace_mps(action: Floats, percept: Floats) -> float:
    """Return the speed to fly."""
    if action[MODE] == HOLD:
        return float(action[AMOUNT])
    over_mps = action[AMOUNT] if action[MODE] == OVERTAKE else (percept[RANGE] - action[AMOUNT]) / action[EASE]
    return float(percept[SPEED] - percept[FASTER] + over_mps)
