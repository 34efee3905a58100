"""The sequencer of a batch of entities: it watches their triggers, and says what has happened to their steps."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from wakeline.compiled import Ints
from wakeline.geometry.sides import NEUTRAL_SIDE
from wakeline.runtime.command import Event
from wakeline.runtime.damage import strike
from wakeline.runtime.grid import pairs_within
from wakeline.runtime.records import Record, Table
from wakeline.runtime.sequencer.sequencing import sequence
from wakeline.runtime.states import SHOT_AT, SHOT_BY, SHOT_SEEN_S, Observation
from wakeline.runtime.steps import Step
from wakeline.runtime.tables import (
    BEGAN,
    BRANCHED,
    FLAG,
    JOINED,
    OWN_ROLE,
    REACHED,
    SHOT,
    STRUCK,
    TIMED_OUT,
    WITHIN_RANGE,
    Tables,
)  # fmt: skip
from wakeline.runtime.triggers import Trigger
from wakeline.runtime.wording import trigger_words


class Sequencer:
    def __init__(self, tables: Tables, steps: Sequence[Step], triggers: Sequence[Trigger]) -> None:
        """The steps and triggers are those that were written, in the order of their tables."""
        self.tables, self.written, self._triggers = tables, steps, triggers
        self._flagged = np.flatnonzero(tables.triggers["kind"] == FLAG)
        self._ranged = np.flatnonzero(tables.triggers["kind"] == WITHIN_RANGE)
        self._on_shots = np.flatnonzero(tables.triggers["kind"] == SHOT)
        shots = [triggers[number].chosen for number in self._on_shots.tolist()]
        self._parties = np.array([SHOT_BY if shot.by else SHOT_AT for shot in shots], dtype=np.int64)
        self._over = np.array([shot.over for shot in shots], dtype=np.bool_)
        self._reaction_s = np.array([shot.reaction_s for shot in shots], dtype=np.float64)
        self._held, self._noticed_s = np.zeros(len(shots), dtype=np.bool_), np.full(len(shots), np.nan)
        self._flags_seen: tuple[set[str], set[str]] = (set(), set())

    def direct(self, observation: Observation) -> bool:
        """Begin, pause and end steps, and tell whether any began."""
        self._read_flags(observation)
        self._watch_ranges(observation)
        self._watch_shots(observation)
        states, time_s = observation.states, float(observation.time_s)
        return sequence(self.tables, observation.own, observation.roles, states.motion, states.hull, time_s)

    def steps_of(self, place: int) -> Table:
        helm = self.tables.helms[place]
        return self.tables.steps[helm["first_step"] : helm["end_step"]]

    def carry_on(self, place: int, old: "Sequencer", old_place: int, old_numbers: Mapping[int, int]) -> None:
        """Give an entity's steps the progress that the same steps had made, under these numbers, in another."""
        steps, old_steps = self.steps_of(place), old.steps_of(old_place)[list(old_numbers.values())]
        for name in ("status", "began_s", "reached_s", "holds"):
            steps[name][list(old_numbers)] = old_steps[name]
        flows, old_flows = (each["flow"][each["flow"] >= 0] for each in (steps[list(old_numbers)], old_steps))
        for name in ("due_s", "departures", "dormant", "left"):
            self.tables.flows[name][flows] = old.tables.flows[name][old_flows]
        for name in ("held_course_deg", "held_speed_mps", "held_alt_m"):
            self.tables.helms[name][place] = old.tables.helms[name][old_place]

    def report(self, observation: Observation) -> Iterator[Event]:
        """Yield what has just happened, and take the damage done off the hulls."""
        steps, states = self.tables.steps, observation.states
        for number in np.flatnonzero(steps["news"]).tolist():
            step, written = steps[number], self.written[number]
            place, news = step["owner"], int(step["news"])
            row = int(observation.own[place])
            other = int(observation.roles[place, step["role"]]) if step["role"] >= 0 else -1
            label = written.id or written.kind
            began = self._beginning(step, written, label) if news & BEGAN else ()
            yield from (Event(observation.time_s, row, event, other, detail) for event, detail in began)
            if news & STRUCK:
                yield from strike(states, observation.time_s, row, other, written.kind, written.chosen.damage)
            happened = [("goal", label)] if news & REACHED else []
            if happened and written.fire and states.hull[other] > 0.0:
                other = -1  # the one that it killed has left the role to the next
            happened += [("trigger", f"{label} ends: {trigger_words(each)}") for each in self._enders(step, written)]
            step["news"] = 0
            yield from (Event(observation.time_s, row, event, other, detail) for event, detail in happened)

    def _beginning(self, step: Record, written: Step, label: str) -> Iterator[tuple[str, str]]:
        if step["news"] & JOINED:
            yield "joined_routine", label
        else:
            yield from (("trigger", f"{label}: {trigger_words(trigger)}") for trigger in written.when)
        yield written.chosen.announcement(label, self.tables.helms["airborne"][step["owner"]])

    def _enders(self, step: Record, written: Step) -> Iterator[Trigger]:
        if step["news"] & TIMED_OUT:
            yield self._triggers[self.tables.flows["ended_by"][step["flow"]]]
        if step["news"] & BRANCHED:
            flow = self.tables.flows[step["flow"]]
            yield from written.next[flow["taken"] - flow["first_branch"]].when

    def _read_flags(self, observation: Observation) -> None:
        if (observation.flags, observation.scheduled_flags) == self._flags_seen:
            return
        self._flags_seen = (set(observation.flags), set(observation.scheduled_flags))
        for number in self._flagged.tolist():
            name, trigger = self._triggers[number].chosen.name, self.tables.triggers[number]
            trigger["raised"] = name in observation.flags
            if name in observation.scheduled_flags:
                trigger["threshold"] = trigger["default_after_s"] = np.nan

    def _watched(self, numbers: Ints, observation: Observation) -> Ints:
        """Return the row of the states that each of these triggers is about, or -1."""
        owner, role = self.tables.triggers["owner"][numbers], self.tables.triggers["of"][numbers]
        filled = observation.roles[owner, np.maximum(role, 0)]
        return np.asarray(np.where(role == OWN_ROLE, observation.own[owner], filled))

    def _watch_shots(self, observation: Observation) -> None:
        if not len(self._on_shots):
            return
        rows, time_s = self._watched(self._on_shots, observation), observation.time_s
        holds = ((rows >= 0) & (time_s < observation.states.shot_until_s[self._parties, rows])) != self._over
        if np.isnan(self._noticed_s[0]):  # what is so when the run begins has been noticed already
            self._noticed_s = np.where(holds, -np.inf, np.inf)
        else:
            np.copyto(self._noticed_s, time_s + self._reaction_s, where=holds & ~self._held)
        self._held, since_s = holds, time_s - self._noticed_s
        # A shot that lands before it is noticed is noticed all the same.
        self.tables.triggers["raised"][self._on_shots] = (since_s >= 0) & (
            holds | (since_s < SHOT_SEEN_S) & ~self._over
        )

    def _watch_ranges(self, observation: Observation) -> None:
        if not len(self._ranged):
            return
        states, triggers = observation.states, self.tables.triggers
        rows = self._watched(self._ranged, observation)
        watching = (rows >= 0) & ~self.tables.helms["settled"][triggers["owner"][self._ranged]]
        numbers, rows = self._ranged[watching], rows[watching]
        which, others = pairs_within(states, rows, triggers["threshold"][numbers])
        sides = np.array([self._triggers[number].chosen.side for number in numbers], dtype=str)[which]
        friendly = (states.side[others] == states.side[rows[which]]) & (states.side[others] >= 0)
        triggers["raised"][self._ranged] = False
        fits = ((sides == "same") == friendly) & (states.side[others] != NEUTRAL_SIDE)
        triggers["raised"][numbers[which[(sides == "any") | fits]]] = True
