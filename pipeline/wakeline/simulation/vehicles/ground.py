"""Ground vehicles on level ground: limited in speed, acceleration and rate of turn, and able to turn on the spot."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from pydantic import PositiveFloat

from wakeline.compiled import Floats, Ints
from wakeline.geometry.angles import east_north, wrap_180, wrap_360
from wakeline.geometry.earth import moved, polar_turn_deg
from wakeline.runtime.command import Command, Event
from wakeline.runtime.limits import Limits
from wakeline.runtime.states import States
from wakeline.simulation.vehicles.base import Fleet, Vehicle


class GroundVehicle(Vehicle):
    step_s: ClassVar[float] = 0.5

    length_m: PositiveFloat = 7.0
    width_m: PositiveFloat = 2.5
    max_speed_mps: PositiveFloat = 25.0
    acceleration_mps2: PositiveFloat = 1.5
    deceleration_mps2: PositiveFloat = 4.0
    turn_rate_dps: PositiveFloat = 30.0

    def limits(self) -> Limits:
        return Limits(kind="ground", **self.model_dump())

    @classmethod
    def fleet(cls, vehicles: Sequence[Self], states: States, rows: Ints, ground_m: Floats) -> Fleet:
        return _GroundFleet(vehicles, states, rows)


GROUND_VEHICLES = {
    "rover": GroundVehicle(length_m=3, width_m=1.8, max_speed_mps=8, acceleration_mps2=3, turn_rate_dps=90),
    "truck": GroundVehicle(),
}


def ground_within(limits: Limits | None) -> GroundVehicle:
    figures = limits.model_dump(include=set(GroundVehicle.model_fields), exclude_none=True) if limits else {}
    return GroundVehicle(**figures)


class _GroundFleet:
    def __init__(self, vehicles: Sequence[GroundVehicle], states: States, rows: Ints) -> None:
        self._states, self._rows = states, rows
        self._most = {name: np.array([getattr(each, name) for each in vehicles]) for name in GroundVehicle.model_fields}
        for sizes_m, name in ((states.length_m, "length_m"), (states.width_m, "width_m")):
            sizes_m[rows] = np.where(sizes_m[rows] > 0, sizes_m[rows], self._most[name])
        states.heading_deg[rows], states.climb_mps[rows] = states.course_deg[rows], 0.0

    def step(self, command: Command, time_s: float, step_s: float) -> list[Event]:
        states, rows, most = self._states, self._rows, self._most
        speed_mps, course_deg, sound = states.speed_mps[rows], states.course_deg[rows], states.hull[rows] > 0
        turn_deg = wrap_180(command.course_deg[rows] - course_deg)
        turn_deg = np.nan_to_num(np.where(np.isnan(turn_deg), command.turn_rate_dps[rows] * step_s, turn_deg))
        turn_deg = sound * turn_deg.clip(-most["turn_rate_dps"] * step_s, most["turn_rate_dps"] * step_s)
        wanted_mps = command.speed_mps[rows].clip(0.0, most["max_speed_mps"])
        change_mps = sound * np.where(np.isnan(wanted_mps), speed_mps, wanted_mps) - speed_mps
        change_mps = change_mps.clip(-most["deceleration_mps2"] * step_s, most["acceleration_mps2"] * step_s)
        travel_m = east_north((speed_mps + change_mps / 2) * step_s, course_deg + turn_deg / 2)
        lat, lon = states.lat[rows], states.lon[rows]
        states.lat[rows], states.lon[rows] = moved(lat, lon, *travel_m)
        turn_deg += polar_turn_deg(lat, lon, states.lat[rows], states.lon[rows])
        states.speed_mps[rows] = speed_mps + change_mps
        states.course_deg[rows] = states.heading_deg[rows] = wrap_360(course_deg + turn_deg)
        return []
