"""The filter between the actions and the helm of a ship."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from wakeline.compiled import Floats, Ints, inner_kernel, lean_kernel
from wakeline.geometry.angles import bearing_deg, right_ahead, wrap_180
from wakeline.geometry.earth import polar_turn_deg
from wakeline.geometry.grid import Grid
from wakeline.geometry.kinds import SEA
from wakeline.geometry.nearby import clip, length, unit
from wakeline.runtime.actions.avoid_entities import AvoidEntities
from wakeline.runtime.actions.avoid_land import AvoidLand
from wakeline.runtime.command import Command
from wakeline.runtime.fairways import FAIRWAY
from wakeline.runtime.filters.sea.berths import stop_short
from wakeline.runtime.filters.sea.glance import drop_plan, glance
from wakeline.runtime.filters.sea.paths import (
    lag_at_s,
    pivots,
    present_plan,
)
from wakeline.runtime.filters.sea.tracks import course_for, fix_in
from wakeline.runtime.filters.sea.watch import WATCH, Scratch, Traffic, scratch_for
from wakeline.runtime.grid import grid_of
from wakeline.runtime.hulls import size_m
from wakeline.runtime.land import OPEN_SEA_M, Land, no_land
from wakeline.runtime.records import Record, Table, blank
from wakeline.runtime.states import Observation, States
from wakeline.runtime.tables import STOPPED_MPS

if TYPE_CHECKING:
    from wakeline.runtime.filters.sea.pilotage import Pilotage

_CELL_M = 2_000.0
_GRID_S = 10.0  # a grid this old misses only ships at the very edge of sight
_ADRIFT_MPS = 0.25  # slower than this, a recorded ship's motion is noise
_SWING_S = 10.0  # long enough to quieten the course of a ship that yaws
_ON_COURSE_COSINE = 0.9
_NO_LAND = no_land()
_NO_TRAFFIC_ORDERS, _NO_LAND_ORDERS = blank(AvoidEntities.ORDER, 0), blank(AvoidLand.ORDER, 0)


class Lookout:
    """Its state is `watches`, `fairways`, and the `routes` of its `pilotage`."""

    def __init__(self, count: int, near_land: bool, in_lanes: bool) -> None:
        self.fairways = np.zeros(count * in_lanes, FAIRWAY)
        self.watches = blank(WATCH, count)
        self.watches[["due_s", "crowd_m", "safe_mps"]] = (-np.inf, OPEN_SEA_M, np.inf)
        self.watches[["held_up_s", "stalled_s", "offing_m", "taken_m", "rudder"]] = 0
        self.pilotage: Pilotage | None = None
        if near_land:
            from wakeline.runtime.filters.sea import pilotage

            self.pilotage = pilotage.Pilotage(count)
        self._states: States | None = None
        self._grid_key: tuple[float, bytes] | None = None

    def filter(
        self, helms: Table, orders_of: Mapping[str, Table], observation: Observation, step_s: float, command: Command
    ) -> None:
        """Replace, in the command, each suggestion that is not safe."""
        states, own, time_s = observation.states, observation.own, float(observation.time_s)
        land = observation.land or _NO_LAND
        orders = (orders_of.get("avoid_entities", _NO_TRAFFIC_ORDERS), orders_of.get("avoid_land", _NO_LAND_ORDERS))
        if states is not self._states:
            facts = (states.motion, states.heading_deg, states.length_m, states.width_m, states.arena)
            swings = np.full((len(states) if len(self.fairways) else 0, 2), np.nan)
            if self._states is not None and len(swings):  # a world that is made anew keeps its entities in their rows
                same = states.rows_kept_from(self._states)
                swings[same] = self._traffic.swings[same]
            self._states, self._scratch, self._grid_key = states, scratch_for(len(states)), None
            self._traffic: Traffic = Traffic(
                *facts, np.full(len(states), -1), np.zeros((len(states), 4)), swings, self.fairways
            )
            self._traffic.place[own] = np.arange(len(own))
        if (key := (time_s // _GRID_S, states.present.tobytes())) != self._grid_key:
            self._grid_key, self._grid = (
                key,
                grid_of(states, states.present & ~states.ghost & (states.kind == SEA), _CELL_M),
            )
        if self.pilotage and land.clearance_m.size:
            self.pilotage.lead(helms, self.watches, orders[1], observation, land)
        _keep_watch(
            helms,
            self.watches,
            orders,
            own,
            self._traffic,
            self._grid,
            self._scratch,
            land,
            time_s,
            step_s,
            command.values,
        )
        if self.pilotage and land.clearance_m.size:
            self.pilotage.check(helms, self.watches, observation, land, command)


@lean_kernel
def _keep_watch(
    helms: Table,
    watches: Table,
    orders: tuple[Table, Table],
    own: Ints,
    traffic: Traffic,
    grid: Grid,
    scratch: Scratch,
    land: Land,
    time_s: float,
    step_s: float,
    command: Floats,
) -> None:
    motion, vectors = traffic.motion, traffic.vectors
    for row in range(len(vectors)):
        place, course_deg = traffic.place[row], motion[4, row]
        if place >= 0:
            if watches[place].in_lane and traffic.fairways[place].count < 2:
                drop_plan(watches[place], False)
            _keep_bearings(watches[place], motion[0, row], motion[1, row])
            course_deg += _committed_swing_deg(helms[place], watches[place], course_deg, motion[3, row], time_s)
        if len(traffic.swings) > 0:
            _note_swing(traffic.swings[row], course_deg, step_s)
        vectors[row, 0], vectors[row, 1] = unit(course_deg)
        vectors[row, 2] = motion[3, row] if motion[3, row] > _ADRIFT_MPS or place >= 0 else 0.0
        vectors[row, 3] = size_m(traffic.length_m[row], 1.0)[0]
    # One after another, so that each knows what the others have just decided and no two dodge the same way.
    for place in range(len(own)):
        helm, watch, row = helms[place], watches[place], own[place]
        moored = len(traffic.fairways) > 0 and traffic.fairways[place].moored
        if helm.airborne or moored or (helm.avoid_entities < 0 and helm.avoid_land < 0):
            drop_plan(watch, False)
            helm.shortfall_m = 0.0
            continue
        if watch.legs <= 0:
            stop_short(helm, watch)
        if watch.steering and traffic.fairways[place].sailed:  # her action would hurry back to the track
            speed_mps = min(traffic.fairways[place].speed_mps, helm.max_speed_mps)
            helm.east_mps, helm.north_mps = speed_mps * watch.base_east, speed_mps * watch.base_north
        now = (vectors[row, 0], vectors[row, 1], vectors[row, 2])
        changed_mps = length(helm.east_mps - watch.seen_east_mps, helm.north_mps - watch.seen_north_mps)
        if not changed_mps <= 0.2 * now[2] + 0.3:
            watch.changed_s = watch.due_s = time_s
        if time_s >= watch.due_s:
            glance(helms, watches, orders, row, now, traffic, grid, scratch, land, time_s)
        is_free = not (watch.evading or watch.in_lane) and watch.legs <= 0 and command[1, place] <= watch.safe_mps
        if is_free and now[0] * helm.east_mps + now[1] * helm.north_mps > _ON_COURSE_COSINE * command[1, place] > 0.0:
            continue  # as most ships are, most of the time
        east, north, command[1, place], _, _, _ = present_plan(helm, watch, now)
        if watch.in_lane:
            if watch.steering:
                fairway = traffic.fairways[place]
                here = fix_in(fairway, motion[0, row], motion[1, row], now, True)
                command[0, place] = course_for(fairway, helm, here, now[2], (watch.aside_m, watch.sine, 0.0))
            continue
        if watch.evading:
            command[0, place] = watch.to_deg
        elif watch.legs > 0 and length(helm.east_mps, helm.north_mps) > STOPPED_MPS:
            command[0, place] = bearing_deg(east, north)
        if now[0] * east + now[1] * north < -0.5:  # so that a turn about goes the way that was reckoned on
            command[0, place] = bearing_deg(now[0], now[1]) + math.copysign(115.0, east * now[1] - north * now[0])
        if (watch.evading or helm.escorted < 0) and pivots(helm, now, east, north):
            command[1, place] = 0.0


@inner_kernel
def _note_swing(swing: Floats, course_deg: float, step_s: float) -> None:
    """Follow a rate of turn with a first-order filter."""
    turn_deg = wrap_180(course_deg - swing[0])
    swing[1] = (_SWING_S * swing[1] + turn_deg) / (_SWING_S + step_s) if not math.isnan(turn_deg + swing[1]) else 0.0
    swing[0] = course_deg


@inner_kernel
def _keep_bearings(watch: Record, lat: float, lon: float) -> None:
    """Turn the directions that she has in mind as north swings at a pole, where she also keeps a constant lookout."""
    turn_deg, watch.lon = polar_turn_deg(lat, watch.lon, lat, lon), lon
    if abs(turn_deg) > 0.0:
        watch.course_deg, watch.to_deg = watch.course_deg + turn_deg, watch.to_deg + turn_deg
        watch.east, watch.north = right_ahead(watch.east, watch.north, -turn_deg)
        watch.base_east, watch.base_north = right_ahead(watch.base_east, watch.base_north, -turn_deg)
        watch.due_s = -math.inf


@inner_kernel
def _committed_swing_deg(helm: Record, watch: Record, course_deg: float, speed_mps: float, time_s: float) -> float:
    """Return how much further she will swing whatever the helm does now."""
    watch.step_s = time_s - watch.course_s if time_s > watch.course_s else 0.0
    watch.rate_dps = wrap_180(course_deg - watch.course_deg) / watch.step_s if watch.step_s > 0.0 else 0.0
    watch.course_deg, watch.course_s = course_deg, time_s
    return clip(0.75 * watch.rate_dps * lag_at_s(helm, speed_mps), -60.0, 60.0)
