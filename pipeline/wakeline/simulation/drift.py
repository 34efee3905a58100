"""A steady current and wind. A vehicle moves through the water or the air, and its orders are over the ground."""

from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geometry.angles import bearing_deg, east_north, wrap_360
from wakeline.geometry.earth import moved, offset_m
from wakeline.geometry.kinds import AIR, KINDS, SEA
from wakeline.geometry.relative import level_speed_mps
from wakeline.runtime.command import Command, Event
from wakeline.runtime.limits import Limits
from wakeline.runtime.states import States
from wakeline.simulation.vehicles.base import Fleet

LEEWAY_SHARE = 0.03  # of the wind's speed, at which a hull is blown to leeward
_AIRBORNE_M = 0.5
_STILL_MPS = 1e-6


def drift_by_kind_mps(current_mps: Floats, wind_mps: Floats) -> Floats:
    """Return the east and north parts of the drift of each kind of entity."""
    drift_mps = np.zeros((2, len(KINDS)))
    drift_mps[:, AIR], drift_mps[:, SEA] = wind_mps, current_mps + LEEWAY_SHARE * wind_mps
    return drift_mps


class Drifting:
    """A fleet that is stepped in the frame of the water or the air."""

    def __init__(
        self, fleet: Fleet, states: States, rows: Ints, limits: Sequence[Limits], drift_mps: Floats, ground_m: Floats
    ) -> None:
        """The start states are taken as relative to the water or the air."""
        self._fleet, self._states, self._rows = fleet, states, rows
        self._drift_mps, self._ground_m = drift_mps[:, states.kind[rows]], ground_m[states.arena[rows]]
        self._speeds_mps = np.array([(each.min_speed_mps, each.max_speed_mps) for each in limits]).T
        self._in_frame = states.motion[:2, rows]  # a JSBSim aircraft keeps its own position, so each has two
        self._carry(self._drift_mps)

    def step(self, command: Command, time_s: float, step_s: float) -> list[Event]:
        states, rows = self._states, self._rows
        aloft = states.alt_m[rows] > np.fmax(self._ground_m, command.surface_m[rows]) + _AIRBORNE_M
        drift_mps = self._drift_mps * (aloft | (states.kind[rows] != AIR))
        place, orders = states.motion[:2, rows], command.values[:2, rows]
        self._carry(-drift_mps)
        states.motion[:2, rows], command.values[:2, rows] = self._in_frame, self._to_steer(orders, drift_mps)
        events = self._fleet.step(command, time_s, step_s)
        run_m = np.array(offset_m(*self._in_frame, *states.motion[:2, rows])) + drift_mps * step_s
        self._in_frame, command.values[:2, rows] = states.motion[:2, rows], orders
        states.motion[:2, rows] = moved(*place, *run_m)
        self._carry(drift_mps)
        return events

    def _carry(self, drift_mps: Floats) -> None:
        states, rows = self._states, self._rows
        level_mps = level_speed_mps(states.speed_mps[rows], states.climb_mps[rows])
        velocity_mps = east_north(level_mps, states.course_deg[rows]) + drift_mps
        level_mps = np.hypot(*velocity_mps)
        still = np.where(np.isnan(states.heading_deg[rows]), states.course_deg[rows], states.heading_deg[rows])
        states.course_deg[rows] = np.where(level_mps > _STILL_MPS, bearing_deg(*velocity_mps), still)
        states.speed_mps[rows] = np.hypot(level_mps, states.climb_mps[rows])

    def _to_steer(self, orders: Floats, drift_mps: Floats) -> Floats:
        """Solve the triangle of velocities. Where the speed is out of reach, the course is still made good."""
        course_deg, speed_mps = orders
        wanted_mps = np.array(east_north(speed_mps, course_deg)) - drift_mps
        own_mps = np.clip(np.hypot(*wanted_mps), *self._speeds_mps)
        across_mps = np.hypot(*drift_mps) * np.sin(np.radians(bearing_deg(*drift_mps) - course_deg))
        crab_deg = np.degrees(np.arcsin(np.clip(across_mps / np.maximum(own_mps, _STILL_MPS), -1.0, 1.0)))
        out_of_reach = (own_mps != np.hypot(*wanted_mps)) & (speed_mps > 0.0)
        heading_deg = np.where(out_of_reach, wrap_360(course_deg - crab_deg), bearing_deg(*wanted_mps))
        # Going astern, and swinging with no course given, are orders through the water already.
        return np.where(
            (speed_mps >= 0.0) & np.isfinite(course_deg) & drift_mps.any(axis=0), [heading_deg, own_mps], orders
        )
