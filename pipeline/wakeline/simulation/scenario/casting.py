"""A scenario's entities as actors: each with its vehicle, its controller and its roles."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from wakeline.errors import WakelineError
from wakeline.geometry.kinds import KINDS
from wakeline.progress import say
from wakeline.runtime.composing import ManeuverList, flying
from wakeline.runtime.documents import first_fault
from wakeline.runtime.flight.mapping import read_mapping
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Place, PlacedError
from wakeline.runtime.spec import ControllerSpec, Role
from wakeline.runtime.steps import Step
from wakeline.runtime.storage import read_controller
from wakeline.simulation.scenario.model import Entity, Scenario
from wakeline.simulation.vehicles.base import Vehicle
from wakeline.simulation.vehicles.catalogue import vehicle_for, vehicle_named
from wakeline.simulation.world import Actor

_say_once = cache(say)  # a scenario is cast again for every episode of training


@contextmanager
def placed(*place: int | str) -> Iterator[None]:
    """Give any fault within the block its place in the scenario."""
    try:
        yield
    except PlacedError as error:
        raise PlacedError((*place, *error.place), str(error)) from error
    except WakelineError as error:
        raise PlacedError(place, str(error)) from error


class Casting:
    def __init__(self, scenario: Scenario, folder: Path, ids: Collection[str]) -> None:
        self._scenario, self._folder, self._ids = scenario, folder, ids
        self._vehicle_named, self._read_controller = cache(vehicle_named), cache(read_controller)
        self._vehicle_for = cache(vehicle_for)
        self._limits: dict[int, Limits] = {}
        self._followers: Counter[str] = Counter()  # of each leader of a formation, so far
        self._bare = ControllerSpec(steps=[], join=False)  # hand-written behaviours begin at the beginning

    def actor(self, row: int, place: Place) -> Actor:
        entity = self._scenario.entities[row]
        with placed(*place):
            spec = self._controller(entity)
            for sentence in spec.controls.shortcomings() if spec and spec.controls else ():
                _say_once(f"{entity.controller or entity.controls}: {sentence}")
            roles = dict(entity.roles)
            if entity.behaviors:
                spec = self._with_behaviors(entity, spec or self._bare, roles)
            vehicle = self._vehicle(entity, spec)
            self._check_roles(entity, spec)
            return Actor(row, vehicle, spec, roles)

    def limits(self, vehicle: Vehicle) -> Limits:
        if id(vehicle) not in self._limits:
            self._limits[id(vehicle)] = vehicle.limits()
        return self._limits[id(vehicle)]

    def _controller(self, entity: Entity) -> ControllerSpec | None:
        if entity.controller is not None:
            with placed("controller"):
                return self._read_controller(self._folder / entity.controller)
        if entity.controls is None and entity.maneuvers is None:
            return None
        with placed("controls"):
            controls = read_mapping(self._folder / entity.controls) if entity.controls else None
        if entity.behaviors and entity.maneuvers is None:
            return self._bare.model_copy(update={"controls": controls})
        try:
            return flying(entity.maneuvers or [], controls=controls)
        except ValidationError as error:
            raise PlacedError(*first_fault(ManeuverList, error)) from error

    def _vehicle(self, entity: Entity, spec: ControllerSpec | None) -> Vehicle:
        limits = spec.limits if spec else None
        if entity.vehicle is None:
            if limits is None:
                raise PlacedError(("vehicle",), "this key is required, since the controller holds no limits. Add it.")
            return self._vehicle_for(KINDS.index(limits.kind), limits)
        with placed("vehicle"):
            vehicle = self._scenario.vehicles.get(entity.vehicle) or self._vehicle_named(entity.vehicle)
            flies = self.limits(vehicle).kind == "air"
        meant_to_fly = spec is not None and (spec.piloted or (limits is not None and limits.kind == "air"))
        if meant_to_fly and not flies:
            raise PlacedError(("vehicle",), f"a {entity.vehicle} cannot fly as it is told to. Name an aircraft.")
        return vehicle

    def _with_behaviors(self, entity: Entity, spec: ControllerSpec, roles: dict[str, str]) -> ControllerSpec:
        """Return the controller with the entity's behaviours added, and bind in `roles` the ids that they name."""
        known = dict(spec.roles)
        for number, step in enumerate(entity.behaviors):
            if step.id and any(step.id == other.id for other in spec.steps):
                raise PlacedError(("behaviors", number, "id"), f"the controller has a step {step.id!r}. Rename this.")
            for place, role in step.roles():
                if role not in known:
                    if role not in roles:
                        roles[role] = self._other_id(entity, role, ("behaviors", number, *place), "role or entity")
                    known[role] = Role()
        return spec.model_copy(update={"steps": [*spec.steps, *self._numbered(entity, roles)], "roles": known})

    def _numbered(self, entity: Entity, roles: dict[str, str]) -> list[Step]:
        """Return the steps, with the next free place in each formation that gives none."""
        places: dict[str, int] = {}
        steps = []
        for step in entity.behaviors:
            if step.formation:
                leader = roles.get(step.formation.target, step.formation.target)
                if leader not in places:
                    places[leader] = step.formation.place or self._followers[leader] + 1
                    self._followers[leader] = max(self._followers[leader], places[leader])
                formation = step.formation.model_copy(update={"place": step.formation.place or places[leader]})
                step = step.model_copy(update={"formation": formation})
            steps.append(step)
        return steps

    def _check_roles(self, entity: Entity, spec: ControllerSpec | None) -> None:
        for role, other in entity.roles.items():
            if spec is None or role not in spec.roles:
                known = ", ".join(spec.roles if spec else ()) or "none"
                raise PlacedError(("roles", role), f"unknown role {role!r}. Remove it, or use one of: {known}.")
            self._other_id(entity, other, ("roles", role), "entity")

    def _other_id(self, entity: Entity, other: str, place: Place, what: str) -> str:
        if other == entity.id:
            raise PlacedError(place, f"{other!r} is this entity itself. Name another, or leave `of` out of a trigger.")
        if other not in self._ids:
            near = get_close_matches(other, [*entity.roles, *self._ids], n=1)
            raise PlacedError(
                place, f"unknown {what} {other!r}. " + (f"Did you mean {near[0]!r}?" if near else "Check the id.")
            )
        return other
