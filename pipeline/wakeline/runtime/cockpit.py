"""The pilot whom all of an aircraft's steps share, so that one takes over from another without a jolt."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, lean_kernel
from wakeline.errors import WakelineError
from wakeline.runtime.action import Action, Batch, Briefing
from wakeline.runtime.command import ORDERS, Command, Event
from wakeline.runtime.flight.mapping import ControlMapping
from wakeline.runtime.flight.pilot import FIRST_STICK, Pilot
from wakeline.runtime.flight.tasks import FOLLOW, HANDS_OFF, STRAIGHT
from wakeline.runtime.limits import Limits
from wakeline.runtime.records import Table
from wakeline.runtime.states import Observation

A = TypeVar("A", bound=Action)


class PilotedBatch(Batch[A]):
    """For an action with the trait `piloted`. In every tick it sets its pilot's task, and what is asked."""

    def __init__(self, orders: Table, briefings: Sequence[Briefing[A]], pilot: Pilot) -> None:
        super().__init__(orders, briefings)
        self.pilot = pilot
        if any(briefing.limits.kind != "air" for briefing in briefings):
            raise WakelineError(
                f"A step of {self.actions[0].FAMILY} flies aircraft only. Give the controller one, or remove the step."
            )


class Cockpit:
    """Flies the aircraft that have a piloted step or a control mapping. Other entities keep their orders."""

    def __init__(self, limits: Sequence[Limits], mappings: Sequence[ControlMapping | None], piloted: Bools) -> None:
        self.pilot, self._piloted = Pilot(limits, mappings), piloted
        self._idle = np.zeros(len(limits), dtype=np.bool_)
        self._fell_idle = np.zeros(len(limits), dtype=np.bool_)

    def fly(self, helms: Table, observation: Observation, command: Command) -> None:
        """Replace the orders of each piloted aircraft with its pilot's rates and stick."""
        pilot = self.pilot
        idle = (self._idle, self._fell_idle)
        if _hand_over(helms, self._piloted, command.values, pilot.task, pilot.asked.values, pilot.floor_m, *idle):
            rows = observation.own[self._fell_idle].tolist()
            command.events += [Event(observation.time_s, row, "maneuver", detail="straight") for row in rows]
        flown = pilot.step(observation)
        np.copyto(command.values, flown.values, where=self._piloted)
        command.events += flown.events


@lean_kernel
def _hand_over(
    helms: Table, piloted: Bools, orders: Floats, task: Ints, asked: Floats, floor_m: Floats, idle: Bools,
    fell_idle: Bools,
) -> bool:  # fmt: skip
    """Have each pilot whom no action has tasked follow the orders, or fly straight on. Tell if any began to."""
    anyone = False
    for place in range(len(helms)):
        helm = helms[place]
        is_idle = piloted[place] and not (helm.flown or helm.steered)
        fell_idle[place], idle[place] = is_idle and not idle[place], is_idle
        anyone |= fell_idle[place]
        if not piloted[place]:
            task[place] = HANDS_OFF
        elif not helm.flown:
            task[place] = FOLLOW if helm.steered else STRAIGHT
            floor_m[place] = floor_m[place] if math.isnan(helm.floor_m) else helm.floor_m
            for field in range(FIRST_STICK):
                asked[field, place] = orders[field, place] if helm.steered and field < len(ORDERS) else math.nan
    return anyone
