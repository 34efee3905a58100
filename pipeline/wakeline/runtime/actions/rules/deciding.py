"""From the rules that apply to a decision: what they ask, what is carried on from before, and this run's own spread."""

import numpy as np

from wakeline.compiled import Floats, Ints, inlined_kernel
from wakeline.runtime.actions.rules import temperament
from wakeline.runtime.actions.rules.channels import (
    CARRY_ON_S,
    MODE,
    NAMED,
    PACING,
    PITCHING,
    PLANE,
    RATE,
    SPREAD,
    TURNING,
    capped,
    pace_mps,
    path_deg,
    pull_dps,
    turn_dps,
)
from wakeline.runtime.actions.rules.program import UNLIMITED_DPS
from wakeline.runtime.flight import tasks
from wakeline.runtime.records import Record

# The columns of an agent's settings; the first three are the view that `sense` takes.
SHORT_M, LONG_M, AHEAD_S, REACTION_S, NOISE_M, VARIETY, FLOOR_M, MOST_DPS, MOST_G, SLOWEST_MPS, FASTEST_MPS = range(11)
# The columns of a decision. The nose goes to PATH_DEG at up to PITCH_DPS, if there is a path, and UP_DPS is added.
FROM_S, TASK, TURN_DPS, UP_DPS, PATH_DEG, PITCH_DPS, SPEED_MPS, FIRST_RULE = range(8)
DECISION_SIZE = FIRST_RULE + 3
# The columns of what an aircraft was doing as its step began. PERSISTENCE times a rule's `carry_on_s` is how long it
# goes on so. It is NaN until the first decision, and 0 once the rules have taken over.
BEGUN_S, WAS_ALT_M, WAS_RIGHT_DPS, WAS_UP_DPS, WAS_MPS, PERSISTENCE, CARRIED_SIZE = range(7)

_PITCH_FADE_S = 8.0  # a turn can go on for ever, but a pull-up cannot. Recorded pilots' fade over about this long
_SPREADING_S = 3.0  # the runs of one start share its bank and load, and take this long to differ in full


@inlined_kernel
def ask_rules(decision: Floats, actions: Floats, chosen: Ints, seen: Floats, settings: Floats, drifts: Floats) -> None:
    """Fill in what the chosen rules ask. A channel with no rule flies straight, level, or at the speed that it has."""
    decision[TASK], decision[TURN_DPS], decision[UP_DPS], decision[PATH_DEG] = tasks.SWING, 0.0, 0.0, 0.0
    decision[PITCH_DPS], decision[SPEED_MPS] = UNLIMITED_DPS, np.nan
    hardness = temperament.swayed(drifts, temperament.HARDNESS, 0.15 * settings[VARIETY])
    if chosen[TURNING] >= 0:
        action = actions[chosen[TURNING], TURNING]
        if action[MODE] >= NAMED:
            decision[TASK] = action[MODE] - NAMED
            decision[TURN_DPS] = hardness * action[RATE] if action[RATE] < UNLIMITED_DPS else np.nan
        else:
            decision[TURN_DPS] = hardness * capped(turn_dps(action, seen, settings[MOST_DPS]), settings[MOST_DPS])
    if chosen[PITCHING] >= 0:
        action = actions[chosen[PITCHING], PITCHING]
        if action[MODE] == PLANE:
            decision[PATH_DEG], decision[UP_DPS] = np.nan, hardness * pull_dps(action, seen, settings[MOST_DPS])[1]
        else:
            decision[PATH_DEG], decision[PITCH_DPS] = path_deg(action, seen), action[RATE]
    if chosen[PACING] >= 0:
        speed_mps = pace_mps(actions[chosen[PACING], PACING], seen)
        speed_mps *= temperament.swayed(drifts, temperament.PACE, 0.04 * settings[VARIETY])
        decision[SPEED_MPS] = min(max(speed_mps, settings[SLOWEST_MPS]), settings[FASTEST_MPS])


@inlined_kernel
def carry_on(decision: Floats, action: Floats, carried: Floats, helm: Record, time_s: float, most_dps: float) -> bool:
    """Put what the aircraft was doing in the decision's place, unless the rules have taken over. Tell if it did.

    A pilot who is turning otherwise than the rules ask has some other purpose, and the greater the difference, the
    longer that lasts. The time is exponentially distributed over the runs. `action` is the turn rule's.
    """
    if np.isnan(carried[PERSISTENCE]):
        asked_dps = decision[TURN_DPS] if decision[TASK] == tasks.SWING else 0.0
        carried[PERSISTENCE] = temperament.persistence(helm) * abs(carried[WAS_RIGHT_DPS] - asked_dps) / most_dps
    elapsed_s = time_s - carried[BEGUN_S]
    if not elapsed_s < carried[PERSISTENCE] * action[CARRY_ON_S]:
        return False
    decision[TASK], decision[PATH_DEG], decision[SPEED_MPS] = tasks.SWING, np.nan, carried[WAS_MPS]
    decision[TURN_DPS], decision[PITCH_DPS] = carried[WAS_RIGHT_DPS], UNLIMITED_DPS
    decision[UP_DPS] = carried[WAS_UP_DPS] * np.exp(-elapsed_s / _PITCH_FADE_S)
    return True


@inlined_kernel
def spread(decision: Floats, actions: Floats, chosen: Ints, helm: Record, time_s: float, begun_s: float) -> None:
    """Add this run's share of the spread that the turn rule and the pitch rule state."""
    grown = min((time_s - begun_s) / _SPREADING_S, 1.0)
    for channel, column in ((TURNING, TURN_DPS), (PITCHING, UP_DPS)):
        spread_dps = actions[chosen[channel], channel, SPREAD] if chosen[channel] >= 0 else 0.0
        if spread_dps > 0.0 and decision[TASK] == tasks.SWING:
            decision[column] += grown * spread_dps * temperament.wander(helm, channel, time_s)
