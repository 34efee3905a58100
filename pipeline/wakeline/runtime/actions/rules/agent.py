"""The agent's cycle for a batch of aircraft: sense, decide, wait out the reaction time, and ask the pilot."""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, formula, inlined_kernel, lean_kernel
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.actions.rules import temperament
from wakeline.runtime.actions.rules.channels import (
    MODE,
    NAMED,
    PACING,
    PITCHING,
    RATE,
    TURNING,
    capped,
    pace_mps,
    path_deg,
    pitch_dps,
    turn_dps,
)
from wakeline.runtime.actions.rules.features import CYCLE_S, MISSILE, SEEN_S, SITUATION, missile_impact_s, sense
from wakeline.runtime.actions.rules.program import UNLIMITED_DPS, Program, choose
from wakeline.runtime.command import FIELDS
from wakeline.runtime.filters.ground import lowest_path_deg
from wakeline.runtime.flight import tasks
from wakeline.runtime.flight.aerobatics import ROLLING_OUT
from wakeline.runtime.records import Table
from wakeline.runtime.tables import ACTIVE

# The columns of `Mind.settings`; the first three are the view that `sense` takes.
SHORT_M, LONG_M, AHEAD_S, REACTION_S, NOISE_M, VARIETY, FLOOR_M, MOST_DPS, MOST_G, SLOWEST_MPS, FASTEST_MPS = range(11)
# The columns of a decision.
FROM_S, TASK, TURN_DPS, PATH_DEG, PITCH_DPS, SPEED_MPS, FIRST_RULE = range(7)
DECISION_SIZE = FIRST_RULE + 3
# The columns of `Mind.clock` and of `Mind.counts`.
RESTED_S, HELD_ALT_M, DUE_S, CLOCK_SIZE = range(4)
DECIDED, IN_FORCE, OPPONENT_ROW, COUNTS_SIZE = range(4)

_SPEED, _TURN_RATE, _CLIMB, _LOAD = map(FIELDS.index, ("speed_mps", "turn_rate_dps", "climb_mps", "load_g"))
_PULL_OUT_SHARE = 0.8  # of the floor. The pilot's own pull-out is for when easing off was too late
_REST_S = 3.0  # between figures, so that one that was declined is not asked for again and again
_LEVEL_DEG, _SLIP_M, _HOLDING_S = 2.0, 300.0, 5.0
_STEEPEST_DEG = 85.0
_CLIMB_PER_SPARE_SPEED_DEG = 400.0


class Mind(NamedTuple):
    """All that the agents remember, with a row for each."""

    controller: Ints  # its place in the program
    settings: Floats
    memory: Floats
    percept: Floats  # the latest
    drifts: Floats
    decisions: Floats  # (aircraft, slot, column): a ring, which holds those still waiting out the reaction time
    clock: Floats
    counts: Ints
    situation: Ints  # a place in SITUATIONS, or -1 with no opponent
    active: Ints  # the rule in force for turn, pitch and speed, counted through rules and then fall-backs; or -1
    motions: Floats  # these two are room to work in
    chosen: Ints


class Sky(NamedTuple):
    """What there is to see."""

    motion: Floats
    present: Bools
    side: Ints
    arena: Ints
    ground_m: Floats
    missiles: Ints  # the rows that may be missiles, by arena
    missile_starts: Ints


class Hands(NamedTuple):
    """The arrays of the pilot, with a row for each entity of the runner."""

    task: Ints
    asked: Floats
    up_dps: Floats
    floor_m: Floats
    busy: Bools
    memory: Table


@formula
def _copy(motion: Floats, row: int, into: Floats) -> None:
    for quantity in range(len(into)):
        into[quantity] = motion[quantity, row]


@lean_kernel
def fly(
    time_s: float, seed: int, rows: tuple[Table, Table, Table], own: Ints, roles: Ints, sky: Sky, program: Program,
    mind: Mind, hands: Hands,
) -> None:  # fmt: skip
    """Run the cycle of each active step. `rows` are the orders, the steps and the helms."""
    orders, steps, helms = rows
    for place in range(len(orders)):
        step, clock = steps[orders[place].step], mind.clock[place]
        if step.status != ACTIVE:
            continue
        owner, late_s = step.owner, time_s - clock[DUE_S]
        if np.isnan(late_s) or late_s > -1e-6:
            clock[DUE_S] = (clock[DUE_S] if late_s < CYCLE_S else time_s) + CYCLE_S
            _decide(time_s, seed, place, own[owner], roles[owner, step.role], sky, program, mind)
        floor_m = helms[owner].floor_m  # that of an `avoid_ground` step, if any
        floor_m = floor_m if floor_m > mind.settings[place, FLOOR_M] else mind.settings[place, FLOOR_M]
        hands.floor_m[owner] = _PULL_OUT_SHARE * floor_m
        _ask(time_s, place, owner, own[owner], floor_m, sky, mind, hands)


@inlined_kernel
def _decide(time_s: float, seed: int, place: int, row: int, other: int, sky: Sky, program: Program, mind: Mind) -> None:
    """Queue a decision."""
    ours, theirs, chosen, count = mind.motions[0], mind.motions[1], mind.chosen, mind.counts[place, DECIDED]
    settings, percept, drifts = mind.settings[place], mind.percept[place], mind.drifts[place]
    decision = mind.decisions[place, count % mind.decisions.shape[1]]
    mind.counts[place, DECIDED] += 1
    # An aircraft that is taken over in mid-fight has been watching it, so its first decision is not late.
    decision[FROM_S] = time_s + settings[REACTION_S] * (count > 0)
    decision[TASK], decision[TURN_DPS], decision[PATH_DEG] = tasks.SWING, 0.0, 0.0
    decision[PITCH_DPS], decision[SPEED_MPS] = UNLIMITED_DPS, np.nan
    for channel in range(3):
        decision[FIRST_RULE + channel] = -1
    if other != mind.counts[place, OPPONENT_ROW]:
        mind.memory[place, SEEN_S], mind.counts[place, OPPONENT_ROW] = np.nan, other
    if other < 0 or not sky.present[other] or not sky.present[row]:
        mind.situation[place] = -1
        return

    _copy(sky.motion, row, ours)
    _copy(sky.motion, other, theirs)
    if settings[NOISE_M] + settings[VARIETY] > 0.0:
        temperament.drift(drifts, seed, place, count)
        temperament.missee(theirs, drifts, settings[NOISE_M])
    arena = sky.arena[row]
    sense(time_s, ours, theirs, sky.ground_m[arena], settings, mind.memory[place], percept)
    for missile in sky.missiles[sky.missile_starts[arena] : sky.missile_starts[arena + 1]]:
        if sky.present[missile] and (sky.side[missile] < 0 or sky.side[missile] != sky.side[row]):
            _copy(sky.motion, missile, theirs)
            percept[MISSILE] = min(percept[MISSILE], missile_impact_s(ours, theirs))
    temperament.misjudge(percept, drifts, settings[VARIETY])
    mind.situation[place] = int(percept[SITUATION])

    choose(program, mind.controller[place], percept, time_s < mind.clock[place, RESTED_S], chosen)
    _fill(decision, program.actions, chosen, percept, settings, drifts)
    for channel in range(3):
        if chosen[channel] >= 0:
            decision[FIRST_RULE + channel] = chosen[channel] - program.starts[mind.controller[place]]


@formula
def _fill(decision: Floats, actions: Floats, chosen: Ints, percept: Floats, settings: Floats, drifts: Floats) -> None:
    if chosen[TURNING] >= 0:
        action = actions[chosen[TURNING], TURNING]
        if action[MODE] >= NAMED:
            decision[TASK] = action[MODE] - NAMED
            decision[TURN_DPS] = action[RATE] if action[RATE] < UNLIMITED_DPS else np.nan
        else:
            decision[TURN_DPS] = capped(turn_dps(action, percept), settings[MOST_DPS])
        decision[TURN_DPS] *= temperament.swayed(drifts, temperament.HARDNESS, 0.15 * settings[VARIETY])
    if chosen[PITCHING] >= 0:
        action = actions[chosen[PITCHING], PITCHING]
        decision[PATH_DEG], decision[PITCH_DPS] = path_deg(action, percept), action[RATE]
    if chosen[PACING] >= 0:
        speed_mps = pace_mps(actions[chosen[PACING], PACING], percept)
        speed_mps *= temperament.swayed(drifts, temperament.PACE, 0.04 * settings[VARIETY])
        decision[SPEED_MPS] = min(max(speed_mps, settings[SLOWEST_MPS]), settings[FASTEST_MPS])


@inlined_kernel
def _ask(time_s: float, place: int, owner: int, row: int, floor_m: float, sky: Sky, mind: Mind, hands: Hands) -> None:
    """Turn the decision in force into the pilot's task, unless it is still flying a figure."""
    slots, clock, counts = mind.decisions.shape[1], mind.clock[place], mind.counts[place]
    pilot, asked = hands.memory[owner], hands.asked[:, owner]
    while (
        counts[IN_FORCE] + 1 < counts[DECIDED]
        and mind.decisions[place, (counts[IN_FORCE] + 1) % slots, FROM_S] <= time_s + 1e-6
    ):
        counts[IN_FORCE] += 1
    if tasks.LOOP <= hands.task[owner] <= tasks.IMMELMANN:
        clock[RESTED_S] = time_s + _REST_S
        # The rules take over again as soon as it has rolled upright.
        if hands.busy[owner] and (pilot.phase != ROLLING_OUT or abs(pilot.bank) > 1.0):
            return
    decision = mind.decisions[place, counts[IN_FORCE] % slots]
    for channel in range(3):
        mind.active[place, channel] = int(decision[FIRST_RULE + channel])
    alt_m, speed_mps = sky.motion[2, row], max(sky.motion[3, row], 1.0)
    climb_deg = np.degrees(np.arcsin(capped(sky.motion[5, row] / speed_mps, 1.0)))
    wanted_deg = _holding_level(decision[PATH_DEG], climb_deg, alt_m, speed_mps, clock)
    wanted_deg = _safe_deg(wanted_deg, alt_m - sky.ground_m[sky.arena[row]] - floor_m, speed_mps, mind.settings[place])

    task, right_dps = int(decision[TASK]), decision[TURN_DPS]
    if tasks.LOOP <= task <= tasks.IMMELMANN and time_s < clock[RESTED_S]:
        task, right_dps = tasks.SWING, 0.0
    for field in range(len(asked)):
        asked[field] = np.nan
    hands.task[owner], asked[_SPEED] = task, decision[SPEED_MPS]
    if tasks.LOOP <= task <= tasks.IMMELMANN:
        asked[_TURN_RATE] = right_dps
    elif task == tasks.SWING:
        asked[_TURN_RATE], hands.up_dps[owner] = right_dps, pitch_dps(wanted_deg, climb_deg, decision[PITCH_DPS])
    elif task >= tasks.EXTREME_TURN_LEFT:
        asked[_LOAD] = np.hypot(1.0, speed_mps * np.radians(right_dps) / GRAVITY_MPS2)
    elif task >= tasks.TURN_LEFT and decision[PATH_DEG] != 0.0:
        asked[_CLIMB] = speed_mps * np.sin(np.radians(wanted_deg))


@formula
def _holding_level(wanted_deg: float, climb_deg: float, alt_m: float, speed_mps: float, clock: Floats) -> float:
    """Return the climb to fly. Level flight holds its height, or the slips of many turns would add up."""
    if wanted_deg != 0.0 or abs(alt_m - clock[HELD_ALT_M]) > _SLIP_M:
        clock[HELD_ALT_M] = np.nan
    elif np.isnan(clock[HELD_ALT_M]) and abs(climb_deg) < _LEVEL_DEG:
        clock[HELD_ALT_M] = alt_m
    if np.isnan(clock[HELD_ALT_M]):
        return wanted_deg
    return float(np.degrees((clock[HELD_ALT_M] - alt_m) / (_HOLDING_S * speed_mps)))


@formula
def _safe_deg(wanted_deg: float, spare_m: float, speed_mps: float, settings: Floats) -> float:
    """Return the nearest climb that neither bleeds the last of the speed nor leads under the floor."""
    spare_speed = speed_mps / max(settings[SLOWEST_MPS], 1.0) - 1.0
    highest_deg = min(max(_CLIMB_PER_SPARE_SPEED_DEG * spare_speed, -10.0), _STEEPEST_DEG)
    lowest_deg = lowest_path_deg(spare_m, speed_mps, settings[MOST_G])
    return max(min(wanted_deg, highest_deg), lowest_deg, -_STEEPEST_DEG)
