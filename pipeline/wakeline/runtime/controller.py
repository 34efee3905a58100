"""A controller as another simulator embeds it: plain numbers in, plain numbers out."""

import hashlib
import json
import math
from collections.abc import Mapping
from copy import deepcopy
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.runtime.command import FIELDS
from wakeline.runtime.documents import validated
from wakeline.runtime.land import Land
from wakeline.runtime.limits import Limits
from wakeline.runtime.observed_world import ObservedWorld
from wakeline.runtime.runner import Runner
from wakeline.runtime.sequencer.building import Occasion
from wakeline.runtime.sightings import Listing, read_observation
from wakeline.runtime.snapshots import snapshot, write_back
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import as_document, read_controller


class Report(NamedTuple):
    """An event, on the caller's clock and with the caller's ids."""

    time_s: float
    entity: str | None
    event: str
    other: str | None
    detail: str


def load(
    path: PathLike,
    *,
    limits: Limits | Mapping[str, Any] | None = None,
    land: Land | None = None,
    seed: int = 0,
    epoch_s: float = math.nan,
) -> "Controller":
    """Read a controller file. `limits` are those of the vehicle, if they differ from the ones that the file holds.

    `epoch_s` is the UTC time, in seconds since 1970, at which the observations' clock reads 0. A timetable needs it.
    """
    return Controller(read_controller(path), limits=limits, land=land, seed=seed, epoch_s=epoch_s)


class Controller:
    """Drives one entity, or many that share a world. docs/embedding.md describes the observation and the command."""

    def __init__(
        self,
        spec: ControllerSpec,
        *,
        limits: Limits | Mapping[str, Any] | None = None,
        land: Land | None = None,
        seed: int = 0,
        epoch_s: float = math.nan,
    ) -> None:
        if limits is None and spec.limits is None:
            raise WakelineError("The controller holds no limits. Add them to the file, or pass `limits` to `load`.")
        if not isinstance(land, Land | None):
            raise WakelineError("land is no chart. Pass `wakeline.simulation.land.read_coast(...).chart`.")
        self._land, self._epoch_s = land, epoch_s
        self.spec, self.limits = spec, validated(Limits, spec.limits if limits is None else limits, "limits")
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        """Forget the run so far. The seed stays as it was unless one is given."""
        if seed is not None:
            if seed < 0:
                raise WakelineError(f"The seed is {seed}. Give 0 or more.")
            self._seed = int(seed)
        self._run: tuple[ObservedWorld, Runner] | None = None
        self._listing: Listing | None = None
        self._start_s = 0.0
        self._first: dict[str, Any] | None = None  # the world from which the runner laid itself out

    def step(self, observation: Mapping[str, Any]) -> SimpleNamespace:
        """Return the command for this moment: an attribute for each of `FIELDS`, NaN if not asked for, and `events`.

        The observation has `time_s` and `own`, and may have `roles` (by name), `traffic`, `flags`, `shots` and
        `ground_m`. `own`, each role and `traffic` map the traces' column names to numbers, or to arrays for many. An
        observation that is refused changes nothing.
        """
        listing, numbers = read_observation(observation, self.spec.roles, self.limits.kind)
        time_s, ground_m = _number(observation, "time_s"), _number(observation, "ground_m")
        flags, scheduled_flags = _names(observation, "flags"), _names(observation, "scheduled_flags")
        shots = _shots(observation)
        world, runner = self._ready(listing, time_s)
        world.fill(numbers, time_s - self._start_s)
        world.note_shots(shots)
        seen = world.observation
        seen.ground_m[:], seen.flags, seen.scheduled_flags, seen.land = ground_m, flags, scheduled_flags, self._land
        events = world.binder.update(seen.time_s)
        self._first = self._first or world.state()
        command = runner.step(seen)
        asked = np.vstack([command.values, command.surface_m])
        asked[FIELDS.index("course_deg")] %= 360.0
        values = asked if np.ndim(observation["own"]["lat"]) else asked[:, 0].tolist()
        ids = world.states.ids
        reports = [
            Report(self._start_s + when_s, _id(ids, row), event, _id(ids, other), detail)
            for when_s, row, event, other, detail in events + command.events
        ]
        return SimpleNamespace(**dict(zip((*FIELDS, "surface_m"), values, strict=True)), events=reports)

    def state(self) -> dict[str, Any]:
        """Return all that it remembers, as data that JSON can hold."""
        content: dict[str, Any] = {"seed": str(self._seed), "controller": self._fingerprint}
        if self._run:
            world, runner = self._run
            content |= {
                "start_s": repr(self._start_s),
                "first": deepcopy(self._first),
                "last": world.state(),
                "runner": snapshot(runner),
            }
        return content | {"checksum": _digest(content)}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from a state that this controller, or another loaded from the same file, returned."""
        content = dict(state) if isinstance(state, Mapping) else {}
        # Kernels trust the row numbers in a state, so a damaged one must not reach them.
        if content.pop("checksum", None) != _digest(content):
            raise WakelineError("The state is damaged or was edited. Pass what `state()` returned, unchanged.")
        if content["controller"] != self._fingerprint:
            raise WakelineError(
                "The state comes from another controller, other limits or land, or another release of wakeline. "
                "Restore it with the ones that saved it, or call reset()."
            )
        self.reset(int(content["seed"]))
        if "runner" in content:
            self._start_s, self._first = float(content["start_s"]), deepcopy(content["first"])
            first, last = (ObservedWorld.from_state(self.spec.roles, content[key]) for key in ("first", "last"))
            runner = self._runner(first)
            for world in (first, last):  # a runner makes some of its parts from the worlds that it meets
                world.observation.land = self._land
                runner.step(world.observation)
            write_back(runner, content["runner"])
            last.go_back_to(content["last"])
            self._run = last, runner

    def _ready(self, listing: Listing, time_s: float) -> tuple[ObservedWorld, Runner]:
        if self._run is None:
            world = ObservedWorld.of(listing, self.spec.roles, self.limits.kind, None)
            self._start_s = time_s
            self._run = world, self._runner(world)
        elif time_s - self._start_s < self._run[0].observation.time_s:
            raise WakelineError(f"time_s has gone back, to {time_s}. Call reset() or restore() before a new run.")
        elif listing != self._listing:
            self._run = ObservedWorld.of(listing, self.spec.roles, self.limits.kind, self._run[0]), self._run[1]
        self._listing = listing
        return self._run

    def _runner(self, world: ObservedWorld) -> Runner:
        count = len(world.named)
        occasions = [Occasion(place, epoch_s=self._epoch_s + self._start_s) for place in range(count)]
        return Runner([self.spec] * count, [self.limits] * count, self._seed, occasions)

    @cached_property
    def _fingerprint(self) -> str:
        from importlib.metadata import version

        return _digest([version("wakeline"), as_document(self.spec), self.limits.model_dump(), snapshot(self._land)])


def _number(observation: Mapping[str, Any], key: str) -> float:
    value = observation.get(key, 0.0)
    if not isinstance(value, int | float | np.integer | np.floating) or not math.isfinite(value):
        raise WakelineError(f"{key} is {value!r:.40}. Give one finite number.")
    return float(value)


def _names(observation: Mapping[str, Any], key: str) -> set[str]:
    names = observation.get(key, ())
    if isinstance(names, Mapping):
        return {name for name, raised in names.items() if raised}
    return {names} if isinstance(names, str) else set(names)


def _shots(observation: Mapping[str, Any]) -> list[tuple[str, str]]:
    shots = observation.get("shots", ())
    if not isinstance(shots, list | tuple) or not all(isinstance(s, list | tuple) and len(s) == 2 for s in shots):
        raise WakelineError(f"shots is {shots!r:.40}. Give a list of pairs of ids, each a shooter and its target.")
    return [(str(shooter), str(target)) for shooter, target in shots]


def _id(ids: list[str], row: int) -> str | None:
    return ids[row] if row >= 0 else None


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=repr).encode()).hexdigest()
