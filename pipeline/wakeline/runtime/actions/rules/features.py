"""What the agent knows of a duel at one moment. The learner and the runtime both get it from `sense`."""

import numpy as np

from wakeline.compiled import Floats, formula, inner_kernel, kernel, lean_kernel
from wakeline.geometry.angles import right_ahead
from wakeline.geometry.earth import offset_m
from wakeline.geometry.relative import (
    Vector,
    angle_between_deg,
    dot,
    elevation_deg,
    norm,
    plus,
    swing_dps,
    velocity_mps,
)
from wakeline.runtime.actions.rules.prediction import NO_MISSILE_S, displacement_m, impact_s, maneuver_seen
from wakeline.runtime.actions.rules.situations import POSITION_COUNT, band_of, position_of

CYCLE_S = 0.3
LOOK_AHEAD_S = 3.0

# Each name as a rule writes it, with its words. All but the last stay the same in a mirror.
FEATURES = {
    "range_m": "the range",
    "off_nose_deg": "the opponent's angle from the nose",
    "to_side_deg": "the opponent's bearing to either side",
    "elevation_deg": "the opponent's angle above the horizon",
    "aspect_deg": "the aspect",
    "angle_off_deg": "the angle off",
    "closure_mps": "the closure",
    "above_m": "the height over the opponent",
    "faster_mps": "the speed over the opponent's",
    "speed_mps": "the speed",
    "climb_deg": "the climb",
    "height_m": "the height above the ground",
    "turn_dps": "the turn toward the opponent",
    "opponent_turn_dps": "the opponent's turn toward us",
    "opponent_climb_deg": "the opponent's climb",
    "predicted_range_m": "the predicted range",
    "predicted_off_nose_deg": "the predicted angle from the nose",
    "since_pass_s": "the time since the last pass",
    "closest_m": "the least range since the opponent came ahead",
    "farthest_m": "the greatest range since the last pass",
    "missile_s": "the time to a missile's impact",
    "risen_m": "the height gained since the fight began",
    "leader_range_m": "the range to the leader",
    "leader_to_opponent_m": "the range from the leader to the opponent",
    "leader_off_nose_deg": "the opponent's angle from the leader's nose",
    "bearing_deg": "the opponent's bearing to the right",
}
(
    RANGE, OFF_NOSE, TO_SIDE, ELEVATION, ASPECT, ANGLE_OFF, CLOSURE, ABOVE, FASTER, SPEED, CLIMB, HEIGHT, TURN,
    ITS_TURN, ITS_CLIMB, PREDICTED_RANGE, PREDICTED_OFF_NOSE, SINCE_PASS, CLOSEST, FARTHEST, MISSILE,
    RISEN, LEADER_RANGE, LEADER_TO_OPPONENT, LEADER_OFF_NOSE, BEARING,
    # A percept is the features, then two codes, then what steering needs.
    SITUATION, ITS_MANEUVER, RIGHT, AHEAD, ITS_RIGHT_MPS, ITS_AHEAD_MPS, SIGHT_DPS, PERCEPT_SIZE,
) = range(len(FEATURES) + 8)  # fmt: skip
SEEN_SIZE = 2 * PERCEPT_SIZE  # rules see the percept of the opponent, and after it that of the leader

# A memory is a row of numbers, all NaN at first. A velocity or an acceleration takes three places.
# A steadied code takes two: the code, and when it was last true.
SEEN_S, _PASS_S, _CLOSEST_M, _FARTHEST_M, _IN_FRONT = range(5)
_OWN_VELOCITY, _ITS_VELOCITY, _ITS_ACCELERATION, _SITUATION, _MANEUVER, MEMORY_SIZE = 5, 8, 11, 14, 16, 18

_FORGET_S = 5.0
_SMOOTHING_S = 0.4
_DWELL_S = 0.85  # a new situation counts once the old one has been gone for three cycles
_NO_PASS_S, _NO_PASS_M = 300.0, 50_000.0  # before the first pass, it is as if it had come from far away


@formula
def _recall(memory: Floats, place: int) -> Vector:
    return memory[place], memory[place + 1], memory[place + 2]


@formula
def _keep(memory: Floats, place: int, vector: Vector) -> None:
    memory[place], memory[place + 1], memory[place + 2] = vector


@formula
def _steadied(memory: Floats, place: int, code: int, time_s: float) -> float:
    """Return the code in force. Once another has differed from it for the dwell, the latest takes over."""
    if np.isnan(memory[place]) or code == memory[place] or time_s - memory[place + 1] > _DWELL_S:
        memory[place], memory[place + 1] = code, time_s
    return float(memory[place])


@formula
def _offset_m(own: Floats, other: Floats) -> Vector:
    east_m, north_m = offset_m(own[0], own[1], other[0], other[1])
    return east_m, north_m, other[2] - own[2]


@lean_kernel
def missile_impact_s(own: Floats, missile: Floats) -> float:
    """Both are motions, in the order of `States`."""
    return impact_s(
        _offset_m(own, missile), velocity_mps(own[3], own[4], own[5]), velocity_mps(missile[3], missile[4], missile[5])
    )


@formula
def _track(memory: Floats, time_s: float, velocity: Vector, its_velocity: Vector) -> tuple[float, Vector]:
    """Take in both velocities, and return our own turn to the right and the other's acceleration."""
    elapsed_s = time_s - memory[SEEN_S]
    right_dps, acceleration = 0.0, (0.0, 0.0, 0.0)
    if 0.0 < elapsed_s <= _FORGET_S:
        change = plus(velocity, _recall(memory, _OWN_VELOCITY), -1.0)
        right_dps = swing_dps(velocity, change)[0] / elapsed_s
        share = 1.0 - np.exp(-elapsed_s / _SMOOTHING_S)
        acceleration = plus(acceleration, _recall(memory, _ITS_ACCELERATION), 1.0 - share)
        acceleration = plus(acceleration, plus(its_velocity, _recall(memory, _ITS_VELOCITY), -1.0), share / elapsed_s)
    else:
        for place in range(MEMORY_SIZE):
            memory[place] = np.nan
        memory[_PASS_S], memory[_IN_FRONT] = time_s - _NO_PASS_S, 0.0
        memory[_CLOSEST_M], memory[_FARTHEST_M] = np.inf, _NO_PASS_M
    memory[SEEN_S] = time_s
    _keep(memory, _OWN_VELOCITY, velocity)
    _keep(memory, _ITS_VELOCITY, its_velocity)
    _keep(memory, _ITS_ACCELERATION, acceleration)
    return right_dps, acceleration


@formula
def _note_pass(memory: Floats, time_s: float, percept: Floats) -> None:
    """A pass is the moment at which the opponent goes from ahead of the wings to behind them."""
    if percept[OFF_NOSE] < 80.0 and memory[_IN_FRONT] == 0.0:
        memory[_IN_FRONT], memory[_CLOSEST_M] = 1.0, np.inf
    elif percept[OFF_NOSE] > 90.0 and memory[_IN_FRONT] > 0.0:
        memory[_PASS_S], memory[_FARTHEST_M], memory[_IN_FRONT] = time_s, 0.0, 0.0
    percept[CLOSEST] = memory[_CLOSEST_M] = min(memory[_CLOSEST_M], percept[RANGE])
    percept[FARTHEST] = memory[_FARTHEST_M] = max(memory[_FARTHEST_M], percept[RANGE])
    percept[SINCE_PASS] = min(time_s - memory[_PASS_S], _NO_PASS_S)


@formula
def _name_situation(memory: Floats, time_s: float, short_m: float, long_m: float, percept: Floats) -> None:
    band, position = -1, -1
    if not np.isnan(memory[_SITUATION]):
        band, position = divmod(int(memory[_SITUATION]), POSITION_COUNT)
    band = band_of(percept[RANGE], short_m, long_m, band)
    position = position_of(percept[OFF_NOSE], percept[ASPECT], percept[ABOVE], percept[ELEVATION], position)
    percept[SITUATION] = _steadied(memory, _SITUATION, band * POSITION_COUNT + position, time_s)


@inner_kernel
def sense(
    time_s: float, own: Floats, other: Floats, ground_m: float, view: Floats, memory: Floats, percept: Floats
) -> None:
    """Fill the percept from two motions in the order of `States`, and bring the memory up to date.

    `view` holds the two band edges and the seconds to look ahead.
    """
    offset = _offset_m(own, other)
    velocity, its_velocity = velocity_mps(own[3], own[4], own[5]), velocity_mps(other[3], other[4], other[5])
    relative = plus(its_velocity, velocity, -1.0)
    right_dps, acceleration = _track(memory, time_s, velocity, its_velocity)
    its_right_dps, its_up_dps = swing_dps(its_velocity, acceleration)

    percept[RIGHT], percept[AHEAD] = right_ahead(offset[0], offset[1], own[4])
    percept[ITS_RIGHT_MPS], percept[ITS_AHEAD_MPS] = right_ahead(its_velocity[0], its_velocity[1], own[4])
    across = offset[1] * relative[0] - offset[0] * relative[1]
    percept[SIGHT_DPS] = np.degrees(across / max(offset[0] ** 2 + offset[1] ** 2, 1.0))
    percept[BEARING] = np.degrees(np.arctan2(percept[RIGHT], percept[AHEAD]))
    percept[TO_SIDE], percept[ELEVATION] = abs(percept[BEARING]), elevation_deg(offset)
    percept[RANGE] = norm(offset)
    percept[OFF_NOSE] = angle_between_deg(velocity, offset)
    percept[ASPECT] = angle_between_deg(its_velocity, offset)
    percept[ANGLE_OFF] = angle_between_deg(velocity, its_velocity)
    percept[CLOSURE] = -dot(offset, relative) / max(percept[RANGE], 1e-6)
    percept[ABOVE], percept[FASTER] = -offset[2], own[3] - other[3]
    percept[SPEED], percept[CLIMB] = own[3], elevation_deg(velocity)
    percept[HEIGHT], percept[MISSILE] = own[2] - ground_m, NO_MISSILE_S
    percept[TURN] = right_dps if percept[RIGHT] >= 0.0 else -right_dps
    on_its_right = offset[1] * its_velocity[0] >= offset[0] * its_velocity[1]
    percept[ITS_TURN] = its_right_dps if on_its_right else -its_right_dps
    percept[ITS_CLIMB] = elevation_deg(its_velocity)

    later = plus(plus(offset, displacement_m(its_velocity, acceleration, view[2]), 1.0), velocity, -view[2])
    percept[PREDICTED_RANGE], percept[PREDICTED_OFF_NOSE] = norm(later), angle_between_deg(velocity, later)
    maneuver = maneuver_seen(other[3], percept[ITS_CLIMB], its_right_dps, its_up_dps)
    percept[ITS_MANEUVER] = _steadied(memory, _MANEUVER, maneuver, time_s)
    _note_pass(memory, time_s, percept)
    _name_situation(memory, time_s, view[0], view[1], percept)


@inner_kernel
def sense_leader(own: Floats, leader: Floats, opponent: Floats, percept: Floats) -> None:
    """Fill in the features that are about the leader. All three are motions, and the opponent's may be NaN."""
    offset = _offset_m(leader, opponent)
    percept[LEADER_RANGE], percept[LEADER_TO_OPPONENT] = norm(_offset_m(own, leader)), norm(offset)
    percept[LEADER_OFF_NOSE] = angle_between_deg(velocity_mps(leader[3], leader[4], leader[5]), offset)


@kernel
def sense_track(time_s: Floats, own: Floats, other: Floats, ground_m: float, view: Floats) -> tuple[Floats, Floats]:
    """Return the percept at each row of two motions, and how far the other was then expected to move.

    Both are NaN where either aircraft is unknown.
    """
    percepts, moves_m = np.full((len(time_s), PERCEPT_SIZE), np.nan), np.full((len(time_s), 3), np.nan)
    memory = np.full(MEMORY_SIZE, np.nan)
    for row in range(len(time_s)):
        if np.isnan(own[row, 0] + other[row, 0]):
            memory[SEEN_S] = np.nan
            continue
        sense(time_s[row], own[row], other[row], ground_m, view, memory, percepts[row])
        move_m = displacement_m(_recall(memory, _ITS_VELOCITY), _recall(memory, _ITS_ACCELERATION), view[2])
        _keep(moves_m[row], 0, move_m)
    return percepts, moves_m
