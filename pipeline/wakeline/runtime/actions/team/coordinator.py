"""One step of every member: navigate, add the three modules' velocities, keep off obstacles, and give the orders."""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, inner_kernel, kernel
from wakeline.geometry.angles import bearing_deg, east_north
from wakeline.runtime.actions.team.fields import grouping_mps
from wakeline.runtime.actions.team.navigation import MOVES, decide
from wakeline.runtime.records import Record, Table, layout

MEMBER = layout(
    # What the vehicle can do, then this step's facts. x and y are in cells, and `astray` in units from the leader.
    "max_speed_mps deceleration_mps2 response_s steerage x y leader_x leader_y speed_mps course_deg astray "
    # The navigation module's wish, and how far from the leader it was when its headway was last checked.
    "east_mps north_mps to_go_s checked_s checked_apart",
    # The leader's place in the crew or -1, the cell of the last decision, and where that leads.
    "leader cell next_x next_y",
    "able leads escaping at_goal arrived lost",
)
_PATIENCE = (
    10.0  # response times, or the times to cover a quarter unit, without headway before a member counts as stuck
)
_HEADWAY = 0.2  # of the team's speed
_PROBE = 0.25  # cells
_RESCUE_CELLS = 30
_ANY_RISK = 1e300  # a cost above that of any cell but a blocked one


class Tuning(NamedTuple):
    unit_m: float
    cell_m: float
    speed_mps: float
    gain_mps: float  # the grouping weight is in it
    navigation: float
    imitation: float
    most_successful: bool
    has_map: bool


@kernel
def navigate(members: Table, neural_nets: Floats, cost: Floats, to_go: Floats, smoothed: Floats, team: Tuning) -> None:
    """Set the navigation module's wish of each member that uses it. A neural net decides once in each cell."""
    for place in range(len(members)):
        me = members[place]
        x, y = _cell(cost, me.x, me.y)
        me.east_mps, me.north_mps, me.to_go_s = 0.0, 0.0, np.inf
        # Members stop navigating once they have arrived, or all would crowd into the goal's cell.
        if not (me.able and (me.leads or me.escaping or (team.navigation > 0 and not me.arrived))):
            continue
        if me.cell != x * cost.shape[1] + y:
            move = decide(neural_nets[place], cost, to_go, smoothed, x, y)
            me.cell, me.next_x, me.next_y = x * cost.shape[1] + y if move >= 0 or to_go[x, y] == 0 else -1, x, y
            if move >= 0:
                me.next_x, me.next_y = x + MOVES[move][0], y + MOVES[move][1]
            elif cost[x, y] == np.inf:
                me.next_x, me.next_y = _way_out(to_go, x, y)
        # One that has left the map, in keeping clear of traffic, goes the way that it would from the nearest edge.
        at_x, at_y = min(max(me.x, 0.0), cost.shape[0]), min(max(me.y, 0.0), cost.shape[1])
        east_m, north_m = (me.next_x + 0.5 - at_x) * team.cell_m, (me.next_y + 0.5 - at_y) * team.cell_m
        away_m, speed_mps = np.hypot(east_m, north_m) + 1e-9, team.speed_mps
        me.to_go_s, me.at_goal = to_go[x, y], to_go[x, y] == 0
        if to_go[me.next_x, me.next_y] == np.inf or (me.at_goal and away_m < (0.1 + me.steerage) * team.cell_m):
            continue
        if to_go[me.next_x, me.next_y] == 0:
            speed_mps = min(speed_mps, away_m / (2 * me.response_s), np.sqrt(me.deceleration_mps2 * away_m))
        me.east_mps, me.north_mps = speed_mps * east_m / away_m, speed_mps * north_m / away_m


@inner_kernel
def _cell(cost: Floats, x: float, y: float) -> tuple[int, int]:
    return int(min(max(x, 0.0), cost.shape[0] - 1)), int(min(max(y, 0.0), cost.shape[1] - 1))


@inner_kernel
def _way_out(to_go: Floats, x: int, y: int) -> tuple[int, int]:
    """Return the nearest cell that has a way to the goal, for a member that finds itself in a blocked one."""
    best, nearest = (x, y), np.inf
    for to_x in range(max(x - _RESCUE_CELLS, 0), min(x + _RESCUE_CELLS + 1, to_go.shape[0])):
        for to_y in range(max(y - _RESCUE_CELLS, 0), min(y + _RESCUE_CELLS + 1, to_go.shape[1])):
            if to_go[to_x, to_y] < np.inf and (to_x - x) ** 2 + (to_y - y) ** 2 < nearest:
                best, nearest = (to_x, to_y), (to_x - x) ** 2 + (to_y - y) ** 2
    return best


@kernel
def coordinate(
    members: Table, places: Floats, mates: Ints, leader_mps: Floats, table: Floats, cost: Floats, team: Tuning,
    time_s: float, course_deg: Floats, speed_mps: Floats,
) -> None:  # fmt: skip
    """Fill in each member's course and speed. `places` are in units from its leader."""
    for place in range(len(members)):
        me = members[place]
        course_deg[place], speed_mps[place] = me.course_deg, 0.0
        if not me.able or (me.leads and not team.has_map):
            speed_mps[place] = me.speed_mps * me.able
            continue
        east_mps, north_mps = me.east_mps, me.north_mps
        if not me.leads:
            apart = np.hypot(places[place, 0], places[place, 1]) + 1e-9
            in_line = _watch(me, apart, cost, team, time_s)
            if not me.escaping:
                copied = _imitated(members, place, mates[place], leader_mps, team)
                east_mps = team.navigation * east_mps + team.imitation * copied[0]
                north_mps = team.navigation * north_mps + team.imitation * copied[1]
            elif in_line:
                east_mps = leader_mps[place, 0] - team.speed_mps * places[place, 0] / apart
                north_mps = leader_mps[place, 1] - team.speed_mps * places[place, 1] / apart
            brisk_mps = team.unit_m / me.response_s
            pull = grouping_mps(places, place, mates[place], table, not me.escaping, team.gain_mps, brisk_mps)
            aside = 0.5 * me.escaping  # so that two who meet head on pass each other
            east_mps, north_mps = east_mps + pull[0] - aside * pull[1], north_mps + pull[1] + aside * pull[0]
        wanted_mps = min(np.hypot(east_mps, north_mps), me.max_speed_mps)
        if wanted_mps < (0.02 + 0.3 * me.steerage) * team.speed_mps:
            continue
        wanted_deg, most_mps = bearing_deg(east_mps, north_mps), np.inf
        if team.has_map:
            wanted_deg, wanted_mps, most_mps = _kept_clear(me, wanted_deg, wanted_mps, cost, team)
        # It slows while it points the wrong way, but a boat needs some way on to turn at all.
        wanted_mps = min(wanted_mps * max(np.cos(np.radians(wanted_deg - me.course_deg)), me.steerage), most_mps)
        course_deg[place], speed_mps[place] = wanted_deg, wanted_mps


@inner_kernel
def _watch(me: Record, apart: float, cost: Floats, team: Tuning, time_s: float) -> bool:
    """Decide whether a member must escape, and return whether it then has an open line to its leader.

    It must if it is astray and gains nothing on the leader, or stands in more danger, until it has rejoined.
    """
    accepted = _leaders_cost(me, cost)
    me.escaping |= cost[_cell(cost, me.x, me.y)] > accepted
    waited_s = time_s - me.checked_s
    if waited_s >= _PATIENCE * max(me.response_s, 0.25 * team.unit_m / team.speed_mps):
        gained_m = (me.checked_apart - apart) * team.unit_m
        me.escaping |= apart > me.astray and gained_m < _HEADWAY * team.speed_mps * waited_s
        me.checked_s, me.checked_apart = time_s, apart
    if not me.escaping:
        return False
    east, north = me.leader_x - me.x, me.leader_y - me.y
    cells = np.hypot(east, north)
    in_line = not team.has_map or _clear_cells(cost, me, bearing_deg(east, north), cells, accepted) >= cells
    me.escaping = not (in_line and apart < 0.7 * me.astray)
    return bool(in_line)


@inner_kernel
def _leaders_cost(me: Record, cost: Floats) -> float:
    return float(min(cost[_cell(cost, me.leader_x, me.leader_y)], _ANY_RISK))


@inner_kernel
def _imitated(members: Table, place: int, mates: Ints, leader_mps: Floats, team: Tuning) -> tuple[float, float]:
    """Return the leader's wish, or a mean of the navigating mates' wishes that favours those nearest to the goal."""
    leader = members[place].leader
    if leader < 0 or not team.has_map:  # of a leader that does not navigate here, only the motion is known
        return leader_mps[place, 0], leader_mps[place, 1]
    best_s = members[leader].to_go_s
    if not team.most_successful or best_s == np.inf:
        return members[leader].east_mps, members[leader].north_mps
    for mate in mates:
        best_s = min(best_s, members[mate].to_go_s) if 0 <= mate < len(members) else best_s
    east_mps, north_mps, total = 0.0, 0.0, 0.0
    for slot in range(len(mates) + 1):
        other = mates[slot] if slot < len(mates) else leader
        if 0 <= other < len(members):
            weight = np.exp((best_s - members[other].to_go_s) * team.speed_mps / (2 * team.unit_m))
            east_mps, north_mps = (
                east_mps + weight * members[other].east_mps,
                north_mps + weight * members[other].north_mps,
            )
            total += weight
    return east_mps / total, north_mps / total


@inner_kernel
def _kept_clear(
    me: Record, wanted_deg: float, wanted_mps: float, cost: Floats, team: Tuning
) -> tuple[float, float, float]:
    """Return the nearest open course, the wish's speed along it, and the speed from which it can still stop in time.

    A course is closed by an obstacle, and for one that merely follows, by more risk than its leader runs.
    """
    if cost[_cell(cost, me.x, me.y)] == np.inf:
        return wanted_deg, wanted_mps, np.inf
    accepted, needed = _ANY_RISK, 0.5  # its route weighs the risk, and turns in time
    if not (me.leads or me.escaping):
        accepted = _leaders_cost(me, cost)
        needed = (wanted_mps * me.response_s + wanted_mps**2 / (2 * me.deceleration_mps2)) / team.cell_m + _PROBE
    for attempt in range(1, 13):
        swerve_deg = 15.0 * (attempt // 2) * (1 if attempt % 2 else -1)
        if _clear_cells(cost, me, wanted_deg + swerve_deg, needed, accepted) >= needed:
            wanted_deg, wanted_mps = (wanted_deg + swerve_deg) % 360.0, wanted_mps * np.cos(np.radians(swerve_deg))
            break
    else:
        wanted_mps = 0.0
    stopping = (me.speed_mps * me.response_s + me.speed_mps**2 / me.deceleration_mps2) / team.cell_m + 1.0
    room = _clear_cells(cost, me, me.course_deg, stopping, accepted)
    most_mps = np.sqrt(me.deceleration_mps2 * room * team.cell_m) if room < stopping else np.inf
    return wanted_deg, wanted_mps, max(most_mps, 0.5 * me.steerage * team.speed_mps)


@inner_kernel
def _clear_cells(cost: Floats, me: Record, course_deg: float, most: float, accepted: float) -> float:
    """Return how far a course is open, in cells, up to `most`."""
    east, north = east_north(1.0, course_deg)
    clear = 0.0
    while clear < most:
        ahead = min(clear + _PROBE, most)
        if cost[_cell(cost, me.x + ahead * east, me.y + ahead * north)] > accepted:
            break
        clear = ahead
    return clear
