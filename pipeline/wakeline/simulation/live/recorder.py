"""A demonstration as it is being given: the tracks around one entity, and what the instructor pressed."""

from typing import Any

import numpy as np
import pandas as pd

from wakeline.compiled import Floats
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR
from wakeline.simulation.live.readings import settled_roles, steering_step
from wakeline.simulation.run_table import traces_of
from wakeline.simulation.scenario.staging import Stage
from wakeline.simulation.world import Run, World

MOST_ENTITIES = 60
_AIR_EVERY_S = 0.2
_SURFACE_EVERY_S = 1.0


class Recorder:
    """A hook. It keeps the entity, those in its roles, and its nearest neighbours."""

    def __init__(self, stage: Stage, row: int, name: str, controller: str, use: str) -> None:
        self.name, self.controller, self.row, self.use, self._stage = name, controller, row, use, stage
        world, states = stage.world, stage.world.states
        self.entity_id, roles = states.ids[row], world.filled_roles(world.actors[row])
        apart_m = distance_m(states.lat[row], states.lon[row], *world.seen_motion()[:2])
        apart_m[[row, *map(states.ids.index, roles.values())]] = -1
        self._rows = np.sort(np.argsort(apart_m)[:MOST_ENTITIES])  # the absent, at NaN, sort last
        self._every_ticks = max(
            1, round((_AIR_EVERY_S if states.kind[row] == AIR else _SURFACE_EVERY_S) / world.step_s)
        )
        self._first_tick = world.ticks
        self._moments: list[tuple[float, Floats, Floats, Floats]] = []
        self.log: list[dict[str, Any]] = []
        self(world)

    def __call__(self, world: World) -> None:
        if (world.ticks - self._first_tick) % self._every_ticks == 0:
            states, rows = world.states, self._rows
            self._moments.append(
                (world.time_s, world.seen_motion()[:, rows], states.attitude[:, rows], states.controls[:, rows])
            )

    @property
    def duration_s(self) -> float:
        return self._moments[-1][0] - self._moments[0][0]

    def listing(self) -> dict[str, object]:
        """Return its row of the demonstrations table."""
        return {"controller": self.controller, "recording": self.name, "entity": self.entity_id, "use": self.use}

    def note(self, action: str, what: str, cells: dict[str, Any]) -> None:
        """Add a row to the instructor's log."""
        time_s = self._stage.world.time_s - self._moments[0][0]
        self.log.append({"recording": self.name, "time": time_s, "action": action, "what": what} | cells)

    def traces(self) -> pd.DataFrame:
        """Return what has been recorded so far. It may be called from another thread."""
        time_s, *logs = zip(*self._moments[:], strict=True)
        motion, attitude, controls = (np.stack(log, axis=1) for log in logs)
        run = Run(np.array(time_s), self._rows, motion, attitude, controls, self._stage.world.states, [])
        return traces_of(run, self.name, self._stage.start_s, self._stage.names, self._stage.sides)


class TakeoverRecorder(Recorder):
    """Also notes the step that the instructor interrupted, and who filled the controller's roles then."""

    def __init__(self, stage: Stage, row: int, name: str, controller: str, use: str) -> None:
        self._actor = stage.world.actors[row]
        self._cells: dict[str, str] = {}
        super().__init__(stage, row, name, controller, use)

    def __call__(self, world: World) -> None:
        super().__call__(world)
        # A controller that has only just been assigned chooses its step in its first tick.
        if "step" not in self._cells and world.ticks <= self._first_tick + 1 and world.actors[self.row] is self._actor:
            number = steering_step(world, self.row)
            roles = ";".join(f"{role}={id_}" for role, id_ in settled_roles(world, self._actor, number).items())
            self._cells = {"roles": roles} if roles else {}
            if number is not None and self._actor.controller:
                self._cells["step"] = f"{number + 1} {self._actor.controller.steps[number].kind}"

    def listing(self) -> dict[str, object]:
        return super().listing() | self._cells
