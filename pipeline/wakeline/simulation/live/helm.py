"""Entities steered by hand. Their controllers keep running unheard, so each goes on from the right step afterwards."""

import math

import numpy as np

from wakeline.geometry.angles import wrap_360
from wakeline.geometry.kinds import AIR
from wakeline.runtime.limits import Limits
from wakeline.simulation.world import World

_USUAL_ROLL_DPS = 60.0
_USUAL_LOAD_G = 5.0


class Helm:
    """An override of the world's command."""

    def __init__(self) -> None:
        self.orders: dict[int, dict[str, float]] = {}  # by row
        self._limits: dict[int, Limits] = {}

    def take(self, world: World, row: int) -> None:
        states, self._limits[row] = world.states, world.actors[row].vehicle.limits()
        course = (
            {"roll": 0.0, "pull": 0.0} if states.kind[row] == AIR else {"course_deg": round(states.course_deg[row])}
        )
        self.orders[row] = course | {"speed_mps": float(states.speed_mps[row])}

    def release(self, world: World, row: int) -> None:
        if self.orders.pop(row, None):
            world.command.values[:, row] = np.nan

    def steer(self, row: int, turn_deg: float, faster_mps: float, roll: float, pull: float) -> None:
        """Change the ordered course and speed by so much. An aircraft's stick is held where given, from -1 to 1."""
        order, limits = self.orders[row], self._limits[row]
        order["speed_mps"] = min(max(order["speed_mps"] + faster_mps, limits.min_speed_mps), limits.max_speed_mps)
        order |= (
            {"roll": roll, "pull": pull}
            if "roll" in order
            else {"course_deg": wrap_360(order["course_deg"] + turn_deg)}
        )

    def __call__(self, world: World) -> None:
        command, states = world.command, world.states
        for row, order in self.orders.items():
            command.values[:, row], limits = np.nan, self._limits[row]
            command.speed_mps[row] = order["speed_mps"]
            if "course_deg" in order:
                command.course_deg[row] = order["course_deg"]
                continue
            # With the stick centred it keeps its climb angle in any bank that allows that, as a pilot would trim it.
            most_g, upright = (
                limits.load_g or _USUAL_LOAD_G,
                math.cos(math.radians(np.nan_to_num(states.roll_deg[row]))),
            )
            path = math.sqrt(max(1 - (states.climb_mps[row] / max(states.speed_mps[row], 1.0)) ** 2, 0.0))
            steady_g = min(path / upright, most_g) if upright > 0.1 else 1.0
            command.load_g[row] = steady_g + order["pull"] * (most_g - steady_g if order["pull"] > 0 else steady_g + 1)
            command.roll_rate_dps[row] = order["roll"] * min(limits.roll_rate_dps or np.inf, _USUAL_ROLL_DPS)
