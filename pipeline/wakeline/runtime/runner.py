"""Drives a batch of entities, each by its own controller.

In each tick the sequencer says which steps are active, their actions say what they want, fusion adds that up, the
filters make it safe, and a pilot flies it for the aircraft that need one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wakeline.compiled import Bools, Ints
from wakeline.runtime.action import Batch, Briefing
from wakeline.runtime.catalogue import ACTIONS, batch_class
from wakeline.runtime.cockpit import Cockpit, PilotedBatch
from wakeline.runtime.command import Command, Event
from wakeline.runtime.filters.chain import Filters
from wakeline.runtime.limits import Limits
from wakeline.runtime.progress import Progress
from wakeline.runtime.records import Table
from wakeline.runtime.revisions import is_retuned, same_steps
from wakeline.runtime.sequencer.building import Occasion, TableBuilder
from wakeline.runtime.sequencer.fusion import fuse
from wakeline.runtime.sequencer.joining import join
from wakeline.runtime.sequencer.sequencer import Sequencer
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import ACTIVE, ENDED, View


class Runner:
    def __init__(
        self,
        specs: Sequence[ControllerSpec],
        limits: Sequence[Limits],
        seed: int = 0,
        occasions: Sequence[Occasion] | None = None,
    ) -> None:
        """Each entity has a controller and its vehicle's limits. By default each is the only run of its start."""
        builder = TableBuilder(specs, limits, seed, occasions or [Occasion(place) for place in range(len(specs))])
        tables, self._specs = builder.tables(), specs
        self.sequencer = Sequencer(tables, builder.steps, builder.triggers)
        needs_pilot = tables.steps["piloted"].any() or any(spec.controls for spec in specs)
        self.cockpit = _cockpit(specs, limits) if needs_pilot else None
        # Those that do not steer act first, since they may set bounds for those that do.
        kinds = sorted(builder.briefings, key=lambda kind: "takes_helm" in ACTIONS[kind].TRAITS)
        self.batches = {kind: self._batch(kind, builder.orders(kind), builder.briefings[kind]) for kind in kinds}
        self.filters = Filters(tables, self.batches)
        self.clock_s = np.full(1, np.nan)  # of the last call
        self._carries_on = False
        self._joining = {place for place, spec in enumerate(specs) if spec.join}
        self._at_first = tables.helms.copy(), tables.steps["status"].copy()
        self._progress = Progress(len(specs))
        self._command = Command(len(specs))

    def _batch(self, kind: str, orders: Table, briefings: Sequence[Briefing[Any]]) -> Batch[Any]:
        made = batch_class(kind)
        if self.cockpit and issubclass(made, PilotedBatch):
            return made(orders, briefings, self.cockpit.pilot)
        return made(orders, briefings)

    def step(self, observation: Observation) -> Command:
        """Return the command for the rows in `observation.own`, in that order. The next call may overwrite it."""
        helms, steps = self.sequencer.tables[:2]
        states, own, time_s = observation.states, observation.own, float(observation.time_s)
        step_s = time_s - float(self.clock_s[0]) if time_s > self.clock_s[0] else 0.0
        self.clock_s[0] = time_s
        hulls, command = (states.heading_deg, states.length_m, states.width_m, states.hull), self._command
        view = View(helms, steps, own, observation.roles, states.motion, *hulls, states.start_turn_dps, time_s, step_s)
        self._direct(view, observation)
        events: list[Event] = []
        for batch in self.batches.values():
            events += batch.act(view, observation)
        news = fuse(helms, steps, own, states.motion, states.hull, time_s, command.values)
        command.events = [*self.sequencer.report(observation), *events] if news else events
        for batch in self.batches.values():
            batch.complete(command)
        if stuck := self._progress.check(helms, observation):
            command.events = [*command.events, *stuck]
        self.filters.apply(view, observation, command)
        if self.cockpit:
            self.cockpit.fly(helms, observation, command)
        return command

    def _direct(self, view: View, observation: Observation) -> None:
        fitting = self._join(view) if self._joining else None
        for batch in self.batches.values():
            batch.look(view)
        if not self.sequencer.direct(observation):
            return
        fresh = view.steps["fresh"]
        for batch in self.batches.values():
            if len(begun := _orders_among(batch, fresh)):
                batch.begin(view, begun)
            if fitting is not None and len(chosen := _orders_among(batch, fresh & fitting)):
                batch.join(view, chosen)

    def _join(self, view: View) -> Bools:
        """Move each entity on to the step that fits its start, and mark the steps that fit."""
        misfit, fitting = np.empty(len(view.steps)), np.zeros(len(view.steps), dtype=np.bool_)
        for batch in self.batches.values():
            misfit[batch.orders["step"]] = batch.misfit(view)
        specs, self._joining = {place: self._specs[place] for place in sorted(self._joining)}, set()
        fitting[join(self.sequencer.tables, specs, misfit, view.time_s)] = True
        return fitting

    def suspend(self, places: Ints) -> None:
        """Let these entities do nothing, and cost next to nothing, because they are not in the run."""
        helms = self.sequencer.tables.helms
        helms["settled"][places], helms["avoid_entities"][places], helms["avoid_land"][places] = True, -1, -1
        helms["held_course_deg"][places] = np.nan
        for place in places.tolist():
            self.sequencer.steps_of(place)["status"] = ENDED
            self._joining.discard(place)

    def resume(self, place: int) -> None:
        """Let an entity that was suspended before it had done anything begin now."""
        helm = self.sequencer.tables.helms[place] = self._at_first[0][place]
        self.sequencer.steps_of(place)["status"] = self._at_first[1][helm["first_step"] : helm["end_step"]]
        if self._specs[place].join:
            self._joining.add(place)

    @property
    def has_begun(self) -> bool:
        """Whether it has been called, or has taken over the progress of one that had."""
        return self._carries_on or not np.isnan(self.clock_s[0])

    def active_steps(self, place: int) -> list[int]:
        """Return the places, in its controller's `steps`, of those that this entity is carrying out."""
        return [int(number) for number in np.flatnonzero(self.sequencer.steps_of(place)["status"] == ACTIVE)]

    def lost(self) -> Ints:
        """Return the entities whose active step has found no way to follow."""
        rows = [row for batch in self.batches.values() for row in batch.lost_steps().tolist()]
        steps = self.sequencer.tables.steps[rows]
        return np.asarray(steps["owner"][steps["status"] == ACTIVE])

    def doing(self, place: int, number: int) -> tuple[list[str], list[str]]:
        """Return `Batch.doing` of one of an entity's steps."""
        order = int(self.sequencer.steps_of(place)["order"][number])
        return self.batches[self._specs[place].steps[number].kind].doing(order)

    def carry_on(self, place: int, old: "Runner", old_place: int) -> None:
        """Let an entity go on from where it had got to, if its routine is the same but for its parameters."""
        steps, old_steps = self._specs[place].steps, old._specs[old_place].steps
        if not old.has_begun or not (old_numbers := same_steps(steps, old_steps)):
            return
        self._joining.discard(place)
        self._carries_on = True
        self.sequencer.carry_on(place, old.sequencer, old_place, old_numbers)
        orders, old_orders = self.sequencer.steps_of(place)["order"], old.sequencer.steps_of(old_place)["order"]
        for number, old_number in old_numbers.items():
            step = steps[number]
            if is_retuned(step, old_steps[old_number]):
                self.batches[step.kind].carry_on(orders[number], old.batches[step.kind], old_orders[old_number])


def _cockpit(specs: Sequence[ControllerSpec], limits: Sequence[Limits]) -> Cockpit:
    pairs = list(zip(specs, limits, strict=True))
    distinct = {(id(spec), id(vehicle)): (spec, vehicle) for spec, vehicle in pairs}
    flying = {key: (_held(*pair), pair[0].piloted and pair[1].kind == "air") for key, pair in distinct.items()}
    held, piloted = zip(*(flying[id(spec), id(vehicle)] for spec, vehicle in pairs), strict=True)
    return Cockpit(held, [spec.controls for spec in specs], np.array(piloted))


def _held(spec: ControllerSpec, vehicle: Limits) -> Limits:
    for step in spec.steps:
        vehicle = step.chosen.held_to(spec.limits, vehicle) if spec.limits else vehicle
    return vehicle


def _orders_among(batch: Batch[Any], steps: Bools) -> Ints:
    return np.flatnonzero(steps[batch.orders["step"]])
