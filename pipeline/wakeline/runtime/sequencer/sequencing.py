"""Which steps are active: links, triggers and branches."""

import math
from typing import NamedTuple

from wakeline.compiled import Floats, Ints, inner_kernel, lean_kernel
from wakeline.geometry.nearby import frame_at, length, offset_in
from wakeline.runtime.draws import FIRST_FORK, draw
from wakeline.runtime.records import Record
from wakeline.runtime.tables import (
    ABSENT,
    ACHIEVED,
    ACTIVE,
    BEGAN,
    BRANCHED,
    DISTANCE,
    ELAPSED,
    ENABLING,
    ENDED,
    FLAG,
    GOAL_REACHED,
    HULL,
    INTERRUPTING,
    LASTED,
    NO_ROLE,
    OWN_ROLE,
    PAUSED,
    PERMANENT,
    SHOT,
    TIMED_OUT,
    WAITING,
    WITHIN_RANGE,
    Tables,
)  # fmt: skip

_SLACK_S = 1e-6


class _Now(NamedTuple):
    """What one entity's triggers watch."""

    row: int
    roles: Ints
    motion: Floats
    hull: Floats
    time_s: float


@lean_kernel
def sequence(tables: Tables, own: Ints, roles: Ints, motion: Floats, hull: Floats, time_s: float) -> bool:
    """Begin, pause and end the steps of every entity, and clear what its actions last wished. Tell if any began."""
    any_began = False
    for place in range(len(tables.helms)):
        helm = tables.helms[place]
        helm.arrive_s, helm.then_east_mps, helm.then_north_mps = math.inf, 0.0, 0.0
        helm.goal_east_m = helm.goal_north_m = helm.station_m = helm.floor_m = math.nan
        helm.escorted = helm.rammed = helm.avoid_entities = helm.avoid_land = -1
        if not helm.settled:
            any_began |= _direct(tables, helm, _Now(own[place], roles[place], motion, hull, time_s))
    return any_began


@inner_kernel
def _direct(tables: Tables, helm: Record, now: _Now) -> bool:
    for number in range(helm.first_step, helm.end_step):
        step = tables.steps[number]
        _begin_if_ready(tables, step, now)
        if step.flow < 0:
            continue
        flow = tables.flows[step.flow]
        forks = flow.end_branch > flow.first_branch
        if forks and step.fresh:  # it acts for a tick at least, so no loop can run round within one
            continue
        if step.status == ACTIVE or step.status == PAUSED:
            _pause_or_end(tables, step, flow, now)
        if forks and not flow.left and step.status != WAITING and step.status != PAUSED:
            _branch_if_ready(tables, helm, number, now)
    any_began, helm.settled = False, True
    for number in range(helm.first_step, helm.end_step):
        step = tables.steps[number]
        any_began |= step.fresh
        helm.settled &= step.flow < 0 or _is_settled(step, tables.flows[step.flow])
    return any_began


@inner_kernel
def _is_settled(step: Record, flow: Record) -> bool:
    if step.status == WAITING:
        return bool(flow.dormant)
    if flow.end_branch > flow.first_branch and not flow.left:
        return False
    return bool(step.status >= ACHIEVED or (flow.end_until == flow.first_until and flow.end_link == flow.first_link))


@inner_kernel
def _begin_if_ready(tables: Tables, step: Record, now: _Now) -> None:
    if step.status != WAITING:
        return
    waited = False
    if step.flow >= 0:
        flow = tables.flows[step.flow]
        if not _is_ready(tables, flow, now):
            return
        waited = flow.end_link > flow.first_link or flow.first_until > flow.first_when or not math.isnan(flow.due_s)
        for number in range(flow.first_link, flow.end_link):
            earlier = tables.steps[tables.links[number].step]
            if step.takes_helm and tables.links[number].kind != PERMANENT and earlier.status <= PAUSED:
                earlier.status, tables.flows[earlier.flow].left = ENDED, True
    step.status, step.began_s, step.fresh = ACTIVE, now.time_s, True
    if waited or step.announced:
        step.news |= BEGAN


@inner_kernel
def _is_ready(tables: Tables, flow: Record, now: _Now) -> bool:
    if flow.dormant:
        return False
    began_s = reached_s = flow.due_s if flow.end_link == flow.first_link and flow.due_s > 0.0 else 0.0
    for number in range(flow.first_link, flow.end_link):
        earlier = tables.steps[tables.links[number].step]
        if not _allows(tables, tables.links[number]):
            return False
        began_s = max(began_s, earlier.began_s)
        reached_s = math.inf if math.isnan(earlier.reached_s) else max(reached_s, earlier.reached_s)
    return _all_hold(tables, flow.first_when, flow.first_until, began_s, reached_s, now)


@inner_kernel
def _allows(tables: Tables, link: Record) -> bool:
    earlier = tables.steps[link.step]
    if link.kind == PERMANENT:
        return bool(earlier.holds and (earlier.status == ACTIVE or earlier.status == ACHIEVED))
    if link.kind == INTERRUPTING:
        return bool(earlier.status != WAITING)
    flow = tables.flows[earlier.flow]
    if flow.end_until > flow.first_until:
        return bool(earlier.status >= ACHIEVED)
    return bool(earlier.holds) if link.kind == ENABLING else not math.isnan(earlier.reached_s)


@inner_kernel
def _pause_or_end(tables: Tables, step: Record, flow: Record, now: _Now) -> None:
    if step.finished:
        step.status, step.reached_s = ACHIEVED, now.time_s if math.isnan(step.reached_s) else step.reached_s
        return
    step.status = ACTIVE
    for number in range(flow.first_link, flow.end_link):
        if tables.links[number].kind == PERMANENT and not _allows(tables, tables.links[number]):
            step.status = PAUSED
    for number in range(flow.first_until, flow.end_until):
        if _holds(tables, tables.triggers[number], step.began_s, step.reached_s, now):
            step.status, flow.ended_by = ENDED, number
            step.news |= TIMED_OUT
            return


@inner_kernel
def _branch_if_ready(tables: Tables, helm: Record, number: int, now: _Now) -> None:
    """Take the first branch whose conditions hold, else a plain one if the step is over. With shares, draw one."""
    step = tables.steps[number]
    flow = tables.flows[step.flow]
    over = step.status >= ACHIEVED or (flow.end_until == flow.first_until and not math.isnan(step.reached_s))
    for conditional in (True, False):
        taken, total = -1, 0.0
        for way in range(flow.first_branch, flow.end_branch):
            if (conditional or over) and _is_open(tables, tables.branches[way], conditional, step, now):
                taken = way if taken < 0 else taken
                total += tables.branches[way].share if tables.branches[way].share > 0.0 else 0.0
        if taken < 0:
            continue
        if tables.branches[taken].share > 0.0:
            rest = total * draw(helm, FIRST_FORK - (number - helm.first_step), flow.departures)
            for way in range(taken, flow.end_branch):
                branch = tables.branches[way]
                if rest > 0.0 and branch.share > 0.0 and _is_open(tables, branch, conditional, step, now):
                    taken, rest = way, rest - branch.share
        step.status, flow.left, flow.taken, flow.departures = ENDED, True, taken, flow.departures + 1
        step.news |= BRANCHED
        _call_up(tables, helm, tables.steps[tables.branches[taken].step], now)
        return


@inner_kernel
def _is_open(tables: Tables, branch: Record, conditional: bool, step: Record, now: _Now) -> bool:
    if (branch.end_when > branch.first_when) != conditional or branch.share == 0.0:
        return False
    return _all_hold(tables, branch.first_when, branch.end_when, step.began_s, step.reached_s, now)


@inner_kernel
def _call_up(tables: Tables, helm: Record, named: Record, now: _Now) -> None:
    """Make a step wait to begin anew, and with it each ended step that is linked after it."""
    _rewind(named, tables.flows[named.flow])
    tables.flows[named.flow].due_s, changed = now.time_s, True
    while changed:
        changed = False
        for number in range(helm.first_step, helm.end_step):
            step = tables.steps[number]
            if step.status >= ACHIEVED and step.flow >= 0:
                flow = tables.flows[step.flow]
                for link in range(flow.first_link, flow.end_link):
                    if tables.steps[tables.links[link].step].status == WAITING:
                        _rewind(step, flow)
                        changed = True
    _begin_if_ready(tables, named, now)


@inner_kernel
def _rewind(step: Record, flow: Record) -> None:
    step.status, step.reached_s = WAITING, math.nan
    step.holds = step.finished = step.halts = flow.dormant = flow.left = False


@inner_kernel
def _all_hold(tables: Tables, first: int, end: int, began_s: float, reached_s: float, now: _Now) -> bool:
    number = first
    while number < end and _holds(tables, tables.triggers[number], began_s, reached_s, now):
        number += 1
    return number >= end


@inner_kernel
def _holds(tables: Tables, trigger: Record, began_s: float, reached_s: float, now: _Now) -> bool:
    own_row, roles, motion, hull, time_s = now
    time_s += _SLACK_S
    if trigger.kind == FLAG:
        return bool(trigger.raised or time_s >= trigger.threshold or time_s - began_s >= trigger.default_after_s)
    if trigger.kind in (WITHIN_RANGE, SHOT):
        return bool(trigger.raised)
    if trigger.kind == GOAL_REACHED:
        return not math.isnan(tables.steps[trigger.step].reached_s)
    if trigger.kind >= ELAPSED:
        since_s = 0.0 if trigger.kind == ELAPSED else began_s if trigger.kind == LASTED else reached_s
        return bool(time_s - since_s >= trigger.threshold)
    row = own_row if trigger.of == OWN_ROLE else roles[trigger.of]
    if trigger.kind == ABSENT or row < 0:
        return bool(trigger.kind == ABSENT and row < 0)
    value = hull[row] if trigger.kind == HULL else motion[3, row]
    if trigger.kind == DISTANCE:
        lat, lon = trigger.lat, trigger.lon
        if trigger.to != NO_ROLE:
            other = own_row if trigger.to == OWN_ROLE else roles[trigger.to]
            if other < 0:
                return False
            lat, lon = motion[0, other], motion[1, other]
        east_m, north_m = offset_in(frame_at(motion[0, row], motion[1, row]), lat, lon)
        value = length(east_m, north_m)
    return bool(value > trigger.threshold if trigger.above else value < trigger.threshold)
