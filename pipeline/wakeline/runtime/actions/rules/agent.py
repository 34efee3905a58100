"""The agent's cycle for a batch of aircraft: sense, decide, wait out the reaction time, and ask the pilot."""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, formula, inlined_kernel, lean_kernel
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.units import GRAVITY_MPS2
from wakeline.runtime.actions.rules import temperament
from wakeline.runtime.actions.rules.channels import PITCH_EASE_S, TURNING, capped, pitch_dps
from wakeline.runtime.actions.rules.deciding import (
    BEGUN_S,
    FIRST_RULE,
    FLOOR_M,
    FROM_S,
    MOST_DPS,
    MOST_G,
    NOISE_M,
    PATH_DEG,
    PERSISTENCE,
    PITCH_DPS,
    REACTION_S,
    SLOWEST_MPS,
    SPEED_MPS,
    TASK,
    TURN_DPS,
    UP_DPS,
    VARIETY,
    WAS_ALT_M,
    WAS_MPS,
    WAS_RIGHT_DPS,
    WAS_UP_DPS,
    ask_rules,
    carry_on,
    spread,
)
from wakeline.runtime.actions.rules.features import (
    CYCLE_S,
    MISSILE,
    PERCEPT_SIZE,
    RISEN,
    SEEN_S,
    SITUATION,
    missile_impact_s,
    sense,
    sense_leader,
)
from wakeline.runtime.actions.rules.program import Program, choose
from wakeline.runtime.command import FIELDS
from wakeline.runtime.filters.ground import lowest_path_deg
from wakeline.runtime.flight import tasks
from wakeline.runtime.flight.aerobatics import ROLLING_OUT
from wakeline.runtime.records import Record, Table
from wakeline.runtime.tables import ACTIVE

# The columns of `Mind.clock` and of `Mind.counts`.
RESTED_S, HELD_ALT_M, DUE_S, COURSE_DEG, CLOCK_SIZE = range(5)
DECIDED, IN_FORCE, CARRYING_ON, OPPONENT_ROW, LEADER_ROW, COUNTS_SIZE = range(6)

_SPEED, _TURN_RATE, _CLIMB, _LOAD = map(FIELDS.index, ("speed_mps", "turn_rate_dps", "climb_mps", "load_g"))
_PULL_OUT_SHARE = 0.8  # of the floor. The pilot's own pull-out is for when easing off was too late
_REST_S = 3.0  # between figures, so that one that was declined is not asked for again and again
_LEVEL_DEG, _SLIP_M, _HOLDING_S = 2.0, 300.0, 5.0
_STEEPEST_DEG = 85.0
_CLIMB_PER_SPARE_SPEED_DEG = 400.0


class Mind(NamedTuple):
    """All that the agents remember, with a row for each."""

    controller: Ints  # its place in the program
    leader_role: Ints  # the leader's place among its controller's roles, or -1
    settings: Floats
    memory: Floats  # (aircraft, opponent or leader, column)
    seen: Floats  # the latest percepts
    carried: Floats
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
    roll_deg: Floats
    start_turn_dps: Floats
    start_pitch_dps: Floats
    shot_lands_s: Floats  # when the latest shot of a simulated fight, which has no object to see, reaches each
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
        if np.isnan(late_s):
            _take_over(time_s, own[owner], sky, hands.memory[owner], mind.carried[place])
        if abs(wrap_180(sky.motion[4, own[owner]] - clock[COURSE_DEG])) > 90.0:
            _go_over_the_top(mind.decisions[place], mind.carried[place])
        clock[COURSE_DEG] = sky.motion[4, own[owner]]
        if np.isnan(late_s) or late_s > -1e-6:
            clock[DUE_S] = (clock[DUE_S] if late_s < CYCLE_S else time_s) + CYCLE_S
            leader = roles[owner, mind.leader_role[place]] if mind.leader_role[place] >= 0 else -1
            _see(time_s, seed, place, own[owner], (roles[owner, step.role], leader), sky, mind)
            _decide(time_s, place, helms[owner], program, mind)
        floor_m = helms[owner].floor_m  # that of an `avoid_ground` step, if any
        floor_m = floor_m if floor_m > mind.settings[place, FLOOR_M] else mind.settings[place, FLOOR_M]
        hands.floor_m[owner] = _PULL_OUT_SHARE * floor_m
        _ask(time_s, place, owner, own[owner], floor_m, sky, mind, hands)


@inlined_kernel
def _take_over(time_s: float, row: int, sky: Sky, pilot: Record, carried: Floats) -> None:
    """Note how the aircraft is flying as the step begins: as the run's start gives it, or as its pilot last felt it."""
    right_dps = up_dps = 0.0
    if time_s == 0.0:
        right_dps, up_dps = sky.start_turn_dps[row], sky.start_pitch_dps[row]
    elif pilot.step_s > 0.0:
        dps_per_g = np.degrees(GRAVITY_MPS2 / pilot.speed_mps)
        right_dps = dps_per_g * pilot.load_g * np.sin(pilot.bank)
        up_dps = dps_per_g * (pilot.load_g * np.cos(pilot.bank) - np.cos(pilot.climb_angle))
    if right_dps == 0.0 and abs(sky.roll_deg[row]) < _STEEPEST_DEG:  # with only a bank to go by, a level turn
        right_dps = np.degrees(GRAVITY_MPS2 * np.tan(np.radians(sky.roll_deg[row])) / max(sky.motion[3, row], 1.0))
    carried[WAS_RIGHT_DPS], carried[WAS_UP_DPS], carried[WAS_MPS] = right_dps, up_dps, sky.motion[3, row]
    carried[BEGUN_S], carried[WAS_ALT_M], carried[PERSISTENCE] = time_s, sky.motion[2, row], np.nan


@inlined_kernel
def _go_over_the_top(decisions: Floats, carried: Floats) -> None:
    """Past the vertical, right and up are the other way, so a pull that is to go on must change its signs."""
    carried[WAS_RIGHT_DPS], carried[WAS_UP_DPS] = -carried[WAS_RIGHT_DPS], -carried[WAS_UP_DPS]
    for slot in range(len(decisions)):
        if np.isnan(decisions[slot, PATH_DEG]) and decisions[slot, TASK] == tasks.SWING:
            decisions[slot, TURN_DPS], decisions[slot, UP_DPS] = -decisions[slot, TURN_DPS], -decisions[slot, UP_DPS]


@inlined_kernel
def _see(time_s: float, seed: int, place: int, row: int, others: tuple[int, int], sky: Sky, mind: Mind) -> None:
    """Fill in the percepts of the opponent and of the leader. That of one who is not there is NaN."""
    ours, theirs, opponents = mind.motions[0], mind.motions[1], mind.motions[2]
    settings, seen, drifts, arena = mind.settings[place], mind.seen[place], mind.drifts[place], sky.arena[row]
    for column in range(len(seen)):
        seen[column] = np.nan
    _copy(sky.motion, row, ours)
    opponents[0] = opponents[1] = np.nan
    if settings[NOISE_M] + settings[VARIETY] > 0.0:
        temperament.drift(drifts, seed, place, mind.counts[place, DECIDED])
    for whom in range(len(others)):
        other, memory, motion = others[whom], mind.memory[place, whom], theirs if whom else opponents
        if other != mind.counts[place, OPPONENT_ROW + whom]:
            memory[SEEN_S], mind.counts[place, OPPONENT_ROW + whom] = np.nan, other
        if other < 0 or not sky.present[other] or not sky.present[row]:
            continue
        _copy(sky.motion, other, motion)
        if settings[NOISE_M] > 0.0 and not whom:
            temperament.missee(motion, drifts, settings[NOISE_M])
        sense(time_s, ours, motion, sky.ground_m[arena], settings, memory, seen[whom * PERCEPT_SIZE :])
        if whom:
            sense_leader(ours, motion, opponents, seen)
    seen[RISEN] = ours[2] - mind.carried[place, WAS_ALT_M]
    mind.situation[place] = -1 if np.isnan(seen[SITUATION]) else int(seen[SITUATION])
    if mind.situation[place] < 0:
        return
    if sky.shot_lands_s[row] > time_s:
        seen[MISSILE] = min(seen[MISSILE], sky.shot_lands_s[row] - time_s)
    for missile in sky.missiles[sky.missile_starts[arena] : sky.missile_starts[arena + 1]]:
        if sky.present[missile] and (sky.side[missile] < 0 or sky.side[missile] != sky.side[row]):
            _copy(sky.motion, missile, theirs)
            seen[MISSILE] = min(seen[MISSILE], missile_impact_s(ours, theirs))
    temperament.misjudge(seen, drifts, settings[VARIETY])


@inlined_kernel
def _decide(time_s: float, place: int, helm: Record, program: Program, mind: Mind) -> None:
    """Queue a decision."""
    chosen, counts, settings, carried = mind.chosen, mind.counts[place], mind.settings[place], mind.carried[place]
    decision = mind.decisions[place, counts[DECIDED] % mind.decisions.shape[1]]
    # An aircraft that is taken over in mid-fight has been watching it, so its first decision is not late.
    decision[FROM_S] = time_s + settings[REACTION_S] * (counts[DECIDED] > 0)
    counts[DECIDED] += 1
    choose(program, mind.controller[place], mind.seen[place], time_s < mind.clock[place, RESTED_S], chosen)
    ask_rules(decision, program.actions, chosen, mind.seen[place], settings, mind.drifts[place])
    counts[CARRYING_ON] = chosen[TURNING] >= 0 and carry_on(
        decision, program.actions[chosen[TURNING], TURNING], carried, helm, time_s, settings[MOST_DPS]
    )
    if not counts[CARRYING_ON]:
        carried[PERSISTENCE] = 0.0
    spread(decision, program.actions, chosen, helm, time_s, carried[BEGUN_S])
    for channel in range(3):
        first = program.starts[mind.controller[place]]
        decision[FIRST_RULE + channel] = chosen[channel] - first if chosen[channel] >= 0 else -1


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
    # With no path to fly, a pull may go right through the vertical.
    wanted_deg, steepest_deg = (climb_deg, np.inf) if np.isnan(wanted_deg) else (wanted_deg, _STEEPEST_DEG)
    wanted_deg = capped(wanted_deg + decision[UP_DPS] * PITCH_EASE_S, steepest_deg)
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
    highest_deg = max(_CLIMB_PER_SPARE_SPEED_DEG * spare_speed, -10.0)
    lowest_deg = lowest_path_deg(spare_m, speed_mps, settings[MOST_G])
    return max(min(wanted_deg, highest_deg), lowest_deg if lowest_deg > -90.0 else -np.inf)
