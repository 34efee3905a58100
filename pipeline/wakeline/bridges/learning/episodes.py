"""A scenario in which a learner's agents drive some of the entities. Each library's environment is a view of this."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from wakeline.bridges.learning.spaces import (
    BOUND,
    Entities,
    Moments,
    Vectors,
    action_names,
    observation_names,
    observed,
    orders_of,
)
from wakeline.errors import WakelineError
from wakeline.extras import require
from wakeline.files import PathLike
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.kinds import OTHER
from wakeline.runtime.command import FIELDS, Command
from wakeline.runtime.roles import Binder
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.simulation.scenario.staging import stage
from wakeline.simulation.world import Actor, World

Reward: TypeAlias = Callable[[World, int], float]
"""Given the world after a step and the agent's row of its states."""

MISHAPS = ("contact", "grounding", "ground_strike", "model_diverged")
_MUTUAL = ("contact", "near_miss")
_ORDERED = [FIELDS.index(name) for name in ("turn_rate_dps", "speed_mps", "climb_mps")]


class StepResult(NamedTuple):
    observation: Vectors
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class Episodes:
    def __init__(
        self,
        scenario: PathLike | Mapping[str, Any],
        agents: Sequence[str] | None,
        *,
        step_s: float | None = None,
        others: int = 4,
        reward: Reward | None = None,
    ) -> None:
        self._scenario, self._others, self._reward = scenario, others, reward
        self.observation_names = observation_names(others)
        staged = stage(scenario)
        written, self.world = staged.scenario, staged.world
        staying = [each for row, each in enumerate(written.entities) if not self.world.actors[row].transient]
        idle = [
            each.id
            for each in staying
            if not (each.controller or each.maneuvers) and all(step.fire for step in each.behaviors)
        ]
        self.agents, ids = list(dict.fromkeys(idle if agents is None else agents)), [each.id for each in staying]
        if passing := (set(self.agents) - set(ids)) & {each.id for each in written.entities}:
            raise WakelineError(
                f"In scenario {staged.name!r}, {min(passing)!r} enters or leaves during the run. "
                "An agent must be there throughout: list it under entities, with no enters_s or leaves_s."
            )
        if not self.agents or not set(self.agents) <= set(ids):
            cause = f"has no entity {min(set(self.agents) - set(ids))!r}" if self.agents else "has no idle entity"
            cure = f"Name the agents, from: {', '.join(ids[:20])}." if ids else "Add one under entities."
            raise WakelineError(f"Scenario {staged.name!r} {cause}. {cure}")
        if step_s is None:
            step_s = max(round(1.0 / self.world.step_s), 1) * self.world.step_s
        self._ticks = round(step_s / self.world.step_s) if 0 < step_s < math.inf else 0
        if not self._ticks or not math.isclose(self._ticks * self.world.step_s, step_s):
            raise WakelineError(f"step_s is {step_s}. Give a multiple of the scenario's step, {self.world.step_s:g} s.")
        self._step_s, self._duration_s, self._seed = step_s, written.duration_s, written.seed
        self._random = np.random.default_rng(written.seed)
        self._begin(written.seed)
        self.limits = {agent: actor.vehicle.limits() for agent, actor in self._actors.items()}
        self.active: list[str] = []

    def spaces(self, agent: str) -> tuple[Any, Any]:
        """Return its observation space and its action space."""
        box, actions = require("gymnasium", "learning").spaces.Box, len(action_names(self.limits[agent]))
        return box(-BOUND, BOUND, (len(self.observation_names),), np.float32), box(-1.0, 1.0, (actions,), np.float32)

    def reset(self, seed: int | None) -> dict[str, StepResult]:
        """Begin an episode. With no seed the first has the scenario's, and each later one draws its own."""
        if seed is not None:
            self._seed, self._random = seed, np.random.default_rng(seed)
        self._begin(self._seed)
        self._seed, self.active = int(self._random.integers(2**31)), list(self.agents)
        seen = self._observe(self.world.states.course_deg)
        return {
            agent: StepResult(seen[agent], 0.0, False, False, {"time_s": 0.0, "events": []}) for agent in self.active
        }

    def step(self, actions: Mapping[str, Any]) -> dict[str, StepResult]:
        if not self.active:
            raise WakelineError("No episode is under way. Call reset().")
        for agent in self.active:
            orders = orders_of(self._checked(actions.get(agent), agent), self.limits[agent])
            self._command.values[_ORDERED[: len(orders)], self._actors[agent].row] = orders
        world, courses_deg = self.world, self.world.states.course_deg.copy()
        world.events.clear()
        for _ in range(self._ticks):
            world.step()
        seen, happened = self._observe(courses_deg), defaultdict(list)
        for event in world.events:
            for row in {event.row, event.other if event.event in _MUTUAL else event.row}:
                happened[row].append(event.event)
        crashed = {row for row, events in happened.items() if "ground_strike" in events}
        fallen = crashed.union(np.flatnonzero(world.states.hull <= 0.0).tolist()) - self._out
        self._out |= fallen
        outcomes = {agent: self._outcome(agent, seen[agent], happened, fallen) for agent in self.active}
        self.active = [agent for agent, each in outcomes.items() if not (each.terminated or each.truncated)]
        for agent in outcomes.keys() - self.active:  # it stays in the world, and a ship comes to rest
            self._command.values[_ORDERED, self._actors[agent].row] = 0.0, self.limits[agent].min_speed_mps, 0.0
        return outcomes

    def _begin(self, seed: int) -> None:
        actors: dict[str, Actor] = {}
        agents, command = set(self.agents), Command(len(self.world.states))

        def recast(actor: Actor, entity: str) -> Actor:
            if entity in agents:
                roles = dict(sorted(actor.controller.roles.items())) if actor.controller else {}
                steps = actor.controller.steps if actor.controller else []
                guns = [Step.model_validate({"fire": step.fire}) for step in steps if step.fire]
                # It keeps the roles, by which contacts are judged, and shoots whenever the agent has lined it up.
                actors[entity] = actor = replace(actor, controller=ControllerSpec(roles=roles, steps=guns, join=False))
            return actor

        self.world = stage(self._scenario, seed, recast=recast).world
        self._actors, self._command = {agent: actors[agent] for agent in self.agents}, command
        cast, states = self._actors.values(), self.world.states
        self._rows = np.array([actor.row for actor in cast])
        self.world.overrides.append(self._obey)
        self._roles = [actor.controller.roles for actor in cast if actor.controller]
        # The world's own binder has bound nothing yet when the first observation is due.
        self._binder = Binder(states, self._rows, self._roles, [actor.roles for actor in cast])
        self._starts = states.motion[:2, self._rows]
        self._opponents = {agent: _opponents(self.world, actor) for agent, actor in self._actors.items()}
        self._out = set(np.flatnonzero(states.hull <= 0.0).tolist())  # of the fight

    def _obey(self, world: World) -> None:
        world.command.values[:, self._rows] = self._command.values[:, self._rows]

    def _observe(self, courses_deg: Any) -> dict[str, Vectors]:
        states, rows = self.world.states, self._rows
        self._binder.update(self.world.time_s)
        entities = Entities(self.world.seen_motion()[:, None], states.kind, states.side, states.length_m)
        turn_dps = wrap_180(states.course_deg[rows] - courses_deg[rows]) / self._step_s
        alike: dict[tuple[str, int], list[int]] = defaultdict(list)
        for place, agent in enumerate(self.agents):
            alike[self.limits[agent].kind, len(self._roles[place])].append(place)
        seen: dict[str, Vectors] = {}
        for (kind, role_count), places in alike.items():
            roles = self._binder.rows[places, :role_count]
            own = Moments(
                states.motion[:, rows[places]], turn_dps[places], self._starts[:, places], rows[places], roles
            )
            vectors = observed(own, entities, kind, self._others)
            seen |= {self.agents[place]: vector for place, vector in zip(places, vectors, strict=True)}
        return seen

    def _checked(self, action: Any, agent: str) -> Any:
        names = action_names(self.limits[agent])
        if np.shape(action) != (len(names),) or not np.isfinite(action).all():
            raise WakelineError(
                f"The action of {agent!r} is {action!r:.60}. Give {', '.join(names)}, each from -1 to 1."
            )
        return action

    def _outcome(
        self, agent: str, observation: Vectors, happened: Mapping[int, list[str]], fallen: set[int]
    ) -> StepResult:
        world, row = self.world, self._actors[agent].row
        events = happened.get(row, [])
        lost = bool(world.states.hull[row] <= 0) or any(event in MISHAPS for event in events)
        opponents = self._opponents[agent]
        won = bool(opponents & fallen) and opponents <= self._out
        reward = float(self._reward(world, row) if self._reward else len(opponents & fallen) - lost)
        info = {"time_s": world.time_s, "events": events} | (
            {"outcome": "lost" if lost else "won"} if lost or won else {}
        )
        return StepResult(observation, reward, lost or won, world.time_s >= self._duration_s - 1e-6, info)


def _opponents(world: World, actor: Actor) -> set[int]:
    """Return the rows of another side, and those that it fires on where sides are not given."""
    states, filled = world.states, world.filled_roles(actor)
    steps = actor.controller.steps if actor.controller else []
    targets = [states.ids.index(filled[step.fire.target]) for step in steps if step.fire.target in filled]
    side = states.side[actor.row]
    hostile = (side >= 0) & (states.side >= 0) & (states.side != side) & (states.kind != OTHER)
    return {*np.flatnonzero(hostile).tolist(), *(row for row in targets if min(side, states.side[row]) < 0)}
