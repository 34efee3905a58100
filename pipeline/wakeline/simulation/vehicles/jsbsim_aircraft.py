"""JSBSim's aircraft as vehicles: flight models that owe nothing to ours."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.runtime.command import Command, Event
from wakeline.runtime.flight.pilot import FIRST_STICK, Pilot
from wakeline.runtime.limits import Limits
from wakeline.runtime.states import MOTION, States
from wakeline.simulation.vehicles.autopilot import Autopilot
from wakeline.simulation.vehicles.base import Fleet, Vehicle
from wakeline.simulation.vehicles.flight_path import start_angles
from wakeline.simulation.vehicles.jsbsim_model import Model, definition_of
from wakeline.simulation.vehicles.jsbsim_survey import limits_of, own_mapping

_LEAST, _MOST, _RESTING = np.array([(-1.0, -1.0, -1.0, 0.0), (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 0.6)])[..., None]


class JsbsimAircraft(Vehicle):
    step_s: ClassVar[float] = 0.1
    model: str

    def limits(self) -> Limits:
        return limits_of(self.model)

    @classmethod
    def fleet(cls, vehicles: Sequence[Self], states: States, rows: Ints, ground_m: Floats) -> Fleet:
        return JsbsimFleet([vehicle.model for vehicle in vehicles], states, rows, ground_m)


def jsbsim_aircraft(model: str) -> JsbsimAircraft:
    return JsbsimAircraft(model=definition_of(model).stem)


class JsbsimFleet:
    def __init__(self, names: Sequence[str], states: States, rows: Ints, ground_m: Floats) -> None:
        self._states, self._rows, self._ground_m = states, rows, ground_m[states.arena[rows]]
        self._flying = {place: Model(name) for place, name in enumerate(names)}
        angles_deg = np.degrees(start_angles(states, rows))
        for place, model in self._flying.items():
            model.start(*states.motion[:4, rows[place]], *angles_deg[:, place])
            self._show(rows[place], model.state())
        self.autopilot = Autopilot(
            lambda: Pilot([limits_of(name) for name in names], [own_mapping(name) for name in names]),
            FIRST_STICK,
            states,
            rows,
        )

    def step(self, command: Command, time_s: float, step_s: float) -> list[Event]:
        stick = self.autopilot.complete(command, time_s)[FIRST_STICK:]
        stick = np.where(np.isnan(stick), _RESTING, stick).clip(_LEAST, _MOST)
        self._states.controls[:, self._rows] = stick
        events = []
        for place, model in list(self._flying.items()):
            row, ground_m = int(self._rows[place]), self._ground_m[place]
            model.set_stick(*stick[:, place].tolist())
            model.advance(step_s)
            state = model.state()
            diverged = not (np.isfinite(sum(state)) and state[3] < 10_000.0)
            if not diverged:
                self._show(row, state)
            if diverged or state[2] < ground_m:
                del self._flying[place]
                self._states.alt_m[row] = max(self._states.alt_m[row], ground_m)
                self._states.speed_mps[row] = self._states.climb_mps[row] = 0.0
                events.append(Event(time_s + step_s, row, "model_diverged" if diverged else "ground_strike"))
        return events

    def _show(self, row: int, state: Sequence[float]) -> None:
        self._states.motion[:, row], self._states.attitude[:, row] = state[: len(MOTION)], state[len(MOTION) :]
