"""Sets of rules in flight."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from wakeline.compiled import Ints
from wakeline.geometry.kinds import OTHER
from wakeline.runtime.action import Briefing
from wakeline.runtime.actions.rules.action import Rules
from wakeline.runtime.actions.rules.agent import CARRYING_ON, CLOCK_SIZE, COUNTS_SIZE, Hands, Mind, Sky, fly
from wakeline.runtime.actions.rules.channels import CHANNELS
from wakeline.runtime.actions.rules.deciding import CARRIED_SIZE, DECISION_SIZE
from wakeline.runtime.actions.rules.features import CYCLE_S, MEMORY_SIZE, SEEN_SIZE
from wakeline.runtime.actions.rules.program import program_of
from wakeline.runtime.actions.rules.situations import SITUATIONS
from wakeline.runtime.actions.rules.temperament import DRIFTS
from wakeline.runtime.actions.rules.wording import labelled, sentence
from wakeline.runtime.cockpit import PilotedBatch
from wakeline.runtime.command import Event
from wakeline.runtime.flight.memory import load_limit_g
from wakeline.runtime.flight.pilot import Pilot
from wakeline.runtime.limits import Limits
from wakeline.runtime.records import Table
from wakeline.runtime.states import MOTION, SHOT_AT, Observation, States
from wakeline.runtime.tables import View

_MISSILES: WeakKeyDictionary[States, tuple[Ints, Ints]] = WeakKeyDictionary()


class RulesBatch(PilotedBatch[Rules]):
    def __init__(self, orders: Table, briefings: Sequence[Briefing[Rules]], pilot: Pilot) -> None:
        super().__init__(orders, briefings, pilot)
        distinct = {id(rules): rules for rules in self.actions}
        numbers = {key: number for number, key in enumerate(distinct)}
        self._seed, self._program = briefings[0].seed % 2**63, program_of(list(distinct.values()))
        self._places = np.array([briefing.place for briefing in briefings])
        limits = [pilot.limits[briefing.place] for briefing in briefings]
        leaders = [_leader_role(briefing) for briefing in briefings]
        self.mind = _new_mind(self.actions, limits, [numbers[id(rules)] for rules in self.actions], leaders)

    def begin(self, view: View, begun: Ints) -> None:
        mind = self.mind
        mind.memory[begun], mind.clock[begun], mind.counts[begun] = np.nan, np.nan, 0

    def act(self, view: View, observation: Observation) -> Sequence[Event]:
        pilot, rows = self.pilot, (self.orders, view.steps, view.helms)
        hands = Hands(pilot.task, pilot.asked.values, pilot.up_dps, pilot.floor_m, pilot.busy, pilot.memory)
        fly(view.time_s, self._seed, rows, view.own, view.roles, _sky(observation), self._program, self.mind, hands)
        return ()

    def doing(self, number: int) -> tuple[list[str], list[str]]:
        rules, code = labelled(self.actions[number]), self.mind.situation[number]
        situation = SITUATIONS[code] if code >= 0 else "no opponent"
        if self.pilot.memory["recovering"][self._places[number]]:
            return situation.split(), [f"Situation: {situation}.", "Floor: pull out."]
        if self.mind.counts[number, CARRYING_ON]:
            return situation.split(), [f"Situation: {situation}.", "Carrying on as it was flying."]
        obeyed = dict(rules[each] for each in self.mind.active[number].tolist() if each >= 0)
        fallback = ["fallback"] * any(label.startswith("Fall-back") for label in obeyed)
        deeds = [f"{label}: {sentence(rule)}" for label, rule in obeyed.items()]
        return [*situation.split(), *obeyed, *fallback], [f"Situation: {situation}.", *deeds]


def _leader_role(briefing: Briefing[Rules]) -> int:
    leader = briefing.action.leader
    return -1 if leader is None else list(vars(briefing.controller)["roles"]).index(leader)


def _new_mind(rule_sets: Sequence[Rules], limits: Sequence[Limits], controllers: list[int], leaders: list[int]) -> Mind:
    count = len(rule_sets)
    settings = [
        (
            *rules.bands_m, rules.look_ahead_s, rules.reaction_s, rules.sensor_noise_m, rules.variety, rules.floor_m,
            each.turn_rate_dps, load_limit_g(each), each.min_speed_mps, each.max_speed_mps,
        )
        for rules, each in zip(rule_sets, limits, strict=True)
    ]  # fmt: skip
    slots = int(max(rules.reaction_s for rules in rule_sets) / CYCLE_S) + 4
    return Mind(
        controller=np.array(controllers, dtype=np.int64),
        leader_role=np.array(leaders, dtype=np.int64),
        settings=np.array(settings, dtype=np.float64),
        memory=np.full((count, 2, MEMORY_SIZE), np.nan),
        seen=np.full((count, SEEN_SIZE), np.nan),
        carried=np.zeros((count, CARRIED_SIZE)),
        drifts=np.zeros((count, DRIFTS)),
        decisions=np.zeros((count, slots, DECISION_SIZE)),
        clock=np.full((count, CLOCK_SIZE), np.nan),
        counts=np.zeros((count, COUNTS_SIZE), dtype=np.int64),
        situation=np.full(count, -1),
        active=np.full((count, len(CHANNELS)), -1),
        motions=np.zeros((3, len(MOTION))),
        chosen=np.full(len(CHANNELS), -1),
    )


def _sky(observation: Observation) -> Sky:
    states = observation.states
    if (missiles := _MISSILES.get(states)) is None:
        rows = np.flatnonzero((states.kind == OTHER) & ~states.ghost)
        rows = rows[np.argsort(states.arena[rows], kind="stable")]
        missiles = _MISSILES[states] = rows, np.searchsorted(states.arena[rows], np.arange(states.arena.max() + 2))
    motions = states.motion, states.roll_deg, states.start_turn_dps, states.start_pitch_dps
    return Sky(
        *motions,
        states.shot_until_s[SHOT_AT],
        states.present,
        states.side,
        states.arena,
        observation.ground_m,
        *missiles,
    )
