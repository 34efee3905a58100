"""An aircraft's own pilot, who flies whenever a command stops short of the level that the aircraft needs."""

import math
from collections.abc import Callable

import numpy as np

from wakeline.compiled import Floats, Ints, lean_kernel
from wakeline.runtime.command import Command
from wakeline.runtime.flight.pilot import FIRST_STICK, Pilot
from wakeline.runtime.flight.tasks import FOLLOW, HANDS_OFF
from wakeline.runtime.states import Observation, States


class Autopilot:
    def __init__(self, hire: Callable[[], Pilot], needed: int, states: States, rows: Ints) -> None:
        """`needed` is the field without which the aircraft cannot fly a command. `hire` is called on first need."""
        self.pilot: Pilot | None = None
        self._hire, self._needed = hire, needed
        self._observation = Observation(0.0, states, rows, np.empty((len(rows), 0), dtype=np.int64))
        self._values = Command(len(rows)).values

    def complete(self, command: Command, time_s: float) -> Floats:
        """Return the values of the command for the fleet's rows, with what was missing filled in."""
        if _gather(command.values, self._observation.own, self._needed, self._values):
            if self.pilot is None:
                self.pilot = self._hire()
                self.pilot.floor_m[:] = -np.inf
            _hand_over(self._values, self._needed, self.pilot.asked.values, self.pilot.task)
            self._observation.time_s = time_s
            np.copyto(self._values, self.pilot.step(self._observation).values, where=self.pilot.task == FOLLOW)
        return self._values


@lean_kernel
def _gather(commanded: Floats, rows: Ints, needed: int, values: Floats) -> bool:
    lacking = False
    for field in range(len(values)):
        for place in range(len(rows)):
            values[field, place] = commanded[field, rows[place]]
    for place in range(len(rows)):
        lacking |= math.isnan(values[needed, place])
    return lacking


@lean_kernel
def _hand_over(values: Floats, needed: int, asked: Floats, task: Ints) -> None:
    for place in range(len(task)):
        task[place] = FOLLOW if math.isnan(values[needed, place]) else HANDS_OFF
        for field in range(FIRST_STICK):
            asked[field, place] = values[field, place]
