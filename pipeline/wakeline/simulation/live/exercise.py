"""A scenario and its running world, kept in step as either is changed."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from wakeline.errors import WakelineError
from wakeline.geometry.kinds import AIR
from wakeline.runtime.documents import spelled, validated
from wakeline.runtime.parts import PlacedError
from wakeline.runtime.runner import Runner
from wakeline.runtime.spec import ControllerSpec
from wakeline.simulation.live.helm import Helm
from wakeline.simulation.scenario.casting import Casting
from wakeline.simulation.scenario.model import Scenario
from wakeline.simulation.scenario.staging import Stage, stage
from wakeline.simulation.scenario.text import read_yaml
from wakeline.simulation.world import Actor, World, awaited_flags
from wakeline.simulation.world_coast import WORLD

Keys = dict[str, Any]
EMPTY: Keys = {"duration_s": 3600, "entities": []}
_STAND_IN: Keys = {"id": "stand-in", "vehicle": "rhib", "start": {"lat": 0, "lon": 0}}
_DRIVING = ("controller", "roles", "behaviors", "controls", "maneuvers")


def read_scenario(path: Path, check: Callable[[Path], Path]) -> Keys:
    """Return a scenario's keys, with each file that it names passed through `check`."""
    content = read_yaml(path)
    # A scenario needs an entity to run, but a chart may wait for its first with the rest of its keys kept.
    empty = isinstance(content, dict) and not (content.get("entities") or content.get("traffic"))
    scenario = validated(Scenario, EMPTY | content | {"entities": [_STAND_IN]} if empty else content, path)
    keys: Keys = scenario.model_dump(mode="json", exclude_defaults=True, by_alias=True)
    keys["entities"] = [] if empty else keys.get("entities", [])
    return _with_files(keys, lambda name: str(check(path.parent / name)))


def scenario_text(keys: Keys, path: Path) -> str:
    """Return a scenario as it is to be saved at this path."""
    relative = _with_files(keys, lambda name: Path(os.path.relpath(name, path.parent)).as_posix())
    return yaml.dump(relative, None, yaml.CSafeDumper, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _with_files(keys: Keys, change: Callable[[str], str]) -> Keys:
    def changed(part: Mapping[str, Any], *names: str) -> Keys:
        return {key: change(value) if key in names else value for key, value in part.items() if value is not None}

    background = {"background": changed(keys["background"], "file")} if "background" in keys else {}
    entities = [changed(entity, "controller", "controls") for entity in keys["entities"]]
    flows = [changed(flow, "controller", "controls") for flow in keys.get("traffic", {}).get("flows", [])]
    traffic = {"traffic": keys["traffic"] | {"flows": flows}} if flows else {}
    return changed(keys, *["land"] * (keys.get("land") != WORLD)) | background | traffic | {"entities": entities}


def _undriven(keys: Keys) -> Keys:
    entities = [{key: value for key, value in each.items() if key not in _DRIVING} for each in keys["entities"]]
    return keys | {"entities": entities}


class _Progress(NamedTuple):
    actor: Actor
    runner: tuple[Runner, int] | None


class Exercise:
    """A change that is refused leaves it as it was. `keys` is replaced, never changed in place."""

    def __init__(self, keys: Keys) -> None:
        self.keys: Keys = keys
        self.restart()

    def restart(self, keys: Keys | None = None) -> None:
        keys = self.keys if keys is None else keys
        self.stage: Stage | None = stage(keys) if keys["entities"] or "traffic" in keys else None
        self.keys, self.helm = keys, Helm()
        self.orders: dict[int, list[Keys]] = {}  # by row, the behaviours that drive it in place of its own keys
        self._interrupted: dict[int, _Progress] = {}  # and how far those keys had got
        self._rows = {id_: row for row, id_ in enumerate(self.world.states.ids)} if self.stage else {}
        self.flags = awaited_flags(self.world.actors.values()) if self.stage else []
        if self.stage:
            self.world.overrides.append(self.helm)

    @property
    def world(self) -> World:
        if self.stage is None:
            raise WakelineError("The chart is empty. Place a ship or an aircraft first.")
        return self.stage.world

    def row(self, entity_id: str) -> int:
        if entity_id not in self._rows:
            raise WakelineError(f"There is no entity {entity_id!r}. Choose one on the chart.")
        return self._rows[entity_id]

    def actor(self, entity_id: str) -> Actor:
        if self.row(entity_id) not in self.world.actors:
            raise WakelineError(f"{entity_id} follows a recording, and cannot be driven. Choose another.")
        return self.world.actors[self.row(entity_id)]

    def place(self, entity: Keys) -> None:
        """Add an entity, or change the one of that id, and go back to the start."""
        entities = {each["id"]: each for each in self.keys["entities"]}
        entities[entity["id"]] = entities.get(entity["id"], {}) | entity
        self.restart(self.keys | {"entities": list(entities.values())})

    def remove(self, entity_id: str) -> None:
        row = self.written_row(entity_id)
        entities = [each for each in self.keys["entities"] if each["id"] != entity_id]
        others = (each for each in self._own_actors() if each.row != row)
        self.restart(self._with_entities(entities, awaited_flags(others)))

    def direct(self, entity_id: str, driving: Keys, *, keep_progress: bool = False, lasting: bool = True) -> None:
        """Drive an entity by these scenario keys from now on. If `lasting`, they also stand in the scenario."""
        row = self.written_row(entity_id)
        before = self._progress(row)
        old, entity = self.keys["entities"][row], self._driven_by(row, driving)
        actor = self._cast(entity)
        self.world.assign(replace(actor, row=row, vehicle=self.world.actors[row].vehicle))
        self.orders.pop(row, None)
        self._interrupted.pop(row, None)
        self.flags = awaited_flags(self._own_actors())
        if keep_progress and before.runner and (after := self.world.runner_of(row)):
            after[0].carry_on(after[1], *before.runner)
        if lasting:
            entities = [entity if each is old else each for each in self.keys["entities"]]
            self.keys = self._with_entities(entities, self.flags)

    def assign(self, entity_id: str, file: Path, roles: Mapping[str, str]) -> None:
        """Let a controller's file alone drive an entity."""
        self.direct(entity_id, {"controller": str(file)} | ({"roles": dict(roles)} if roles else {}))

    def has_own_steps(self, entity_id: str) -> bool:
        """Return whether the scenario itself holds anything that assigning a file would replace."""
        return any(map(self.driving(entity_id).get, ("behaviors", "maneuvers", "controls")))

    def order(self, entity_id: str, behaviors: list[Keys]) -> None:
        """Let behaviours alone drive an entity, until it resumes or the run restarts. The scenario is not changed."""
        row = self.written_row(entity_id)
        self.check(entity_id, {"behaviors": behaviors})
        if row not in self.orders:
            self.resume(entity_id)  # in a runner of its own, which stands still once it is relieved
        interrupted = self._progress(row)
        self.direct(entity_id, {"behaviors": behaviors}, lasting=False)
        self.orders[row], self._interrupted[row] = behaviors, interrupted
        self.flags = awaited_flags(self._own_actors())

    def resume(self, entity_id: str) -> None:
        """Let the scenario's keys drive an entity again, from the step that its orders interrupted."""
        self.direct(entity_id, self.driving(entity_id), keep_progress=True, lasting=False)

    def own_controller(self, entity_id: str) -> ControllerSpec | None:
        """Return what the scenario gives an entity, even while orders drive it."""
        return self._progress(self.actor(entity_id).row).actor.controller

    def _own_actors(self) -> list[Actor]:
        return [self._interrupted[row].actor if row in self.orders else each for row, each in self.world.actors.items()]

    def _progress(self, row: int) -> _Progress:
        return self._interrupted.get(row) or _Progress(self.world.actors[row], self.world.runner_of(row))

    def redirect(self, keys: Keys, before: Keys, files: Collection[str] = ()) -> bool:
        """Go on with other keys, if they differ from `before` only in what drives the entities. Return whether they do.

        An entity that is driven by one of these files reads it again. Each goes on from the step that it had reached.
        """
        if _undriven(keys) != _undriven(before) or len(keys["entities"]) != len(self.keys["entities"]):
            return False
        if any(flow.get("controller") in files for flow in keys.get("traffic", {}).get("flows", [])):
            return False  # the traffic is cast only at the start
        for entity, old in zip(keys["entities"], before["entities"], strict=True):
            # One that orders drive reads its file when it resumes.
            if entity != old or (entity.get("controller") in files and self.row(entity["id"]) not in self.orders):
                self.direct(entity["id"], {key: entity[key] for key in _DRIVING if key in entity}, keep_progress=True)
        self.keys = keys
        return True

    def driving(self, entity_id: str) -> Keys:
        """Return the scenario's keys that drive an entity."""
        written = self.keys["entities"][self.actor(entity_id).row :][:1]
        return {key: value for entity in written for key, value in entity.items() if key in _DRIVING}

    def written_row(self, entity_id: str) -> int:
        """Return the row of one of the scenario's own entities."""
        if (row := self.actor(entity_id).row) >= len(self.keys["entities"]):
            raise WakelineError(f"{entity_id} is part of the traffic, which each seed draws anew. Choose another.")
        return row

    def check(self, entity_id: str, driving: Keys) -> None:
        """Refuse keys that could not drive an entity."""
        self._cast(self._driven_by(self.written_row(entity_id), driving))

    def _driven_by(self, row: int, driving: Keys) -> Keys:
        old = self.keys["entities"][row]
        entity = {key: value for key, value in old.items() if key not in _DRIVING} | driving
        if "vehicle" not in entity and "controller" not in entity:  # it had its vehicle from its controller
            entity["vehicle"] = "fighter" if self.world.states.kind[row] == AIR else "rhib"
        return entity

    def _cast(self, entity: Keys) -> Actor:
        alone = {"duration_s": 1, "vehicles": self.keys.get("vehicles", {}), "entities": [entity]}
        try:
            return Casting(validated(Scenario, alone, entity["id"]), Path(), self._rows).actor(0, ())
        except PlacedError as error:
            raise WakelineError(f"{entity['id']}, at {spelled(error.place)}: {error}") from error

    def _with_entities(self, entities: list[Keys], awaited: list[str]) -> Keys:
        """Return the keys with these entities, and without any scheduled flag that nobody waits for now."""
        flags = {name: time_s for name, time_s in self.keys.get("flags", {}).items() if name in awaited}
        keys = {key: value for key, value in self.keys.items() if key != "flags"}
        return keys | ({"flags": flags} if flags else {}) | {"entities": entities}
