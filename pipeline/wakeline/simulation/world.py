"""The loop: controllers observe and command, vehicles move, hooks feed and watch the world."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.progress import progress
from wakeline.runtime.command import Command, Event
from wakeline.runtime.limits import Limits
from wakeline.runtime.roles import Binder
from wakeline.runtime.runner import Runner
from wakeline.runtime.sequencer.building import Occasion
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.states import Observation, States
from wakeline.simulation.drift import Drifting
from wakeline.simulation.vehicles.base import Fleet, Vehicle

if TYPE_CHECKING:
    from wakeline.runtime.land import Land

Hook: TypeAlias = Callable[["World"], None]
"""Called at the start and after every step. It may write the rows that no vehicle moves, raise flags and add events."""

_LANDINGS = ("fire", "miss", "kill")  # of shots, which are all that is heard of one that is out of the run


@dataclass(frozen=True)
class Actor:
    """An entity that the world moves."""

    row: int
    vehicle: Vehicle
    controller: ControllerSpec | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    run: int = 0  # which of the `runs` from one start this is. Their random draws are stratified
    runs: int = 1
    transient: bool = False  # it is absent until it enters


@dataclass(frozen=True)
class Run:
    """The actors' states, each array indexed by (quantity, time, actor) in the order of `States`."""

    time_s: Floats
    rows: Ints
    motion: Floats
    attitude: Floats
    controls: Floats
    states: States  # at the end, with every entity's id
    events: list[Event]


@dataclass
class _Driver:
    runner: Runner
    binder: Binder
    observation: Observation
    every_ticks: int
    columns: Ints | slice  # its rows, as a slice where they run on, which copies far quicker
    relieved: list[int] = field(default_factory=list)  # the places of actors that have another controller by now


class World:
    def __init__(
        self,
        states: States,
        actors: Sequence[Actor],
        *,
        hooks: Sequence[Hook] = (),
        ground_m: float | Floats = 0.0,
        land: "Land | None" = None,
        scheduled_flags: Iterable[str] = (),
        seed: int = 0,
        max_step_s: float = 1.0,
        epoch_s: float | Floats = np.nan,
        drift_mps: Floats | None = None,
    ) -> None:
        """`ground_m` and `epoch_s`, the UTC time of the start, may be given for each arena. `drift_mps` is by kind."""
        self.states, self.hooks = states, list(hooks)
        self.overrides: list[Hook] = []  # called after the controllers, and may change the command
        self.actors = {actor.row: actor for actor in actors}
        self._land, self._seed = land, seed
        self.rows = _rows(actors)
        self.ground_m = np.broadcast_to(np.asarray(ground_m, dtype=np.float64), states.arena.max() + 1).copy()
        self.epoch_s = np.broadcast_to(np.asarray(epoch_s, dtype=np.float64), self.ground_m.shape)
        self.flags: set[str] = set()
        self.scheduled_flags = set(scheduled_flags)
        self.events: list[Event] = []
        self.command = Command(len(states))
        self.step_s = min(max_step_s, *{actor.vehicle.step_s for actor in actors})
        self.ticks = 0
        self._wrecks: dict[int, tuple[Floats, Floats]] = {}  # the motion and attitude of each that was shot down
        by_vehicle: dict[type[Vehicle], list[Actor]] = defaultdict(list)
        by_cycle: dict[float, list[Actor]] = defaultdict(list)
        for actor in actors:
            if not actor.transient or actor.vehicle.restarts:
                by_vehicle[type(actor.vehicle)].append(actor)
            if actor.controller is not None:
                by_cycle[actor.vehicle.step_s].append(actor)
        self._drift_mps, self._starts = drift_mps, states.motion.copy()
        self._fleets = {batch[0].row: self._fleet(batch) for batch in by_vehicle.values()}
        self._drivers = [self._driver(batch, cycle_s) for cycle_s, batch in by_cycle.items()]
        self._withdraw(_rows([actor for actor in actors if actor.transient]))
        self._call_hooks()

    def _fleet(self, actors: list[Actor]) -> Fleet:
        vehicles, rows = [actor.vehicle for actor in actors], _rows(actors)
        fleet = type(vehicles[0]).fleet(vehicles, self.states, rows, self.ground_m)
        if (drift_mps := self._drift_mps) is None or not drift_mps[:, self.states.kind[rows]].any():
            return fleet
        return Drifting(fleet, self.states, rows, _limits(actors), drift_mps, self.ground_m)

    def _driver(self, actors: list[Actor], cycle_s: float) -> _Driver:
        specs = [actor.controller for actor in actors if actor.controller is not None]
        own = _rows(actors)
        binder = Binder(self.states, own, [spec.roles for spec in specs], [actor.roles for actor in actors])
        arenas = self.states.arena[own]
        starts = np.where(self.states.ghost[own], arenas, own)  # the ghosts of an arena are runs of one start
        occasions = [
            Occasion(start, actor.run, actor.runs, epoch_s)
            for start, actor, epoch_s in zip(starts.tolist(), actors, self.epoch_s[arenas].tolist(), strict=True)
        ]
        return _Driver(
            Runner(specs, _limits(actors), self._seed, occasions),
            binder,
            Observation(
                0.0, self.states, own, binder.rows, self.flags, self.ground_m, self._land, self.scheduled_flags
            ),
            max(1, round(cycle_s / self.step_s)),
            slice(own[0], own[-1] + 1) if (np.diff(own) == 1).all() else own,
        )

    @property
    def time_s(self) -> float:
        return round(self.ticks * self.step_s, 9)

    def roles(self) -> Ints:
        """Return, for each row of the states, the rows that now fill its roles, padded with -1."""
        roles = np.full((len(self.states), max([1, *(each.binder.rows.shape[1] for each in self._drivers)])), -1)
        for driver in self._drivers:
            roles[driver.observation.own, : driver.binder.rows.shape[1]] = driver.binder.rows
        return roles

    def filled_roles(self, actor: Actor) -> dict[str, str]:
        """Return the id in each of an actor's roles, even before its first step has bound them."""
        roles = actor.controller.roles if actor.controller else {}
        binder = Binder(self.states, _rows([actor]), [roles], [actor.roles])
        binder.rows[0, : len(roles)] = self.roles()[actor.row, : len(roles)]
        binder.update(self.time_s)
        return {name: self.states.ids[row] for name, row in zip(roles, binder.rows[0], strict=False) if row >= 0}

    def seen_motion(self) -> Floats:
        """Return a copy of the states' motion, with NaN for whoever is absent."""
        return np.where(self.states.present, self.states.motion, np.nan)

    def runner_of(self, row: int) -> tuple[Runner, int] | None:
        """Return the runner that drives a row, and the row's place in its batch."""
        found = self._driver_of(row)
        return found and (found[0].runner, found[1])

    def assign(self, actor: Actor) -> None:
        """Give an actor another controller, or none, from now on. Its vehicle stays."""
        added = [self._driver([actor], actor.vehicle.step_s)] if actor.controller else []
        if found := self._driver_of(actor.row):
            found[0].relieved.append(found[1])
        self._drivers = [each for each in self._drivers if len(each.relieved) < len(each.observation.own)] + added
        self.actors[actor.row], self.command.values[:, actor.row] = actor, np.nan
        self.command.surface_m[actor.row] = np.nan
        if not self.states.present[actor.row]:
            self._withdraw(np.array([actor.row]))

    def start_of(self, row: int) -> Floats:
        """Return the motion with which an actor begins."""
        return self._starts[:, row]

    def enter(self, row: int) -> None:
        """Bring a transient actor in at its start."""
        states, actor = self.states, self.actors[row]
        states.present[row], states.motion[:, row] = True, self.start_of(row)
        states.heading_deg[row] = states.course_deg[row]
        if not actor.vehicle.restarts:
            self._fleets[row] = self._fleet([actor])
        if found := self.runner_of(row):
            found[0].resume(found[1])
        if self.ticks:
            self.events.append(Event(self.time_s, row, "enters"))

    def leave(self, row: int) -> None:
        """Take a transient actor out for good."""
        self._withdraw(np.array([row]))
        if not self.actors[row].vehicle.restarts:
            del self._fleets[row]
        self.events.append(Event(self.time_s, row, "leaves"))

    def _withdraw(self, rows: Ints) -> None:
        """An absent actor keeps a place, though nobody sees it, so that no kernel has to expect a NaN there."""
        self.states.present[rows], self.states.speed_mps[rows], self.command.values[:, rows] = False, 0.0, np.nan
        for driver in self._drivers:
            driver.runner.suspend(np.flatnonzero(np.isin(driver.observation.own, rows)))

    def wishes(self, rows: Ints) -> tuple[Bools, Floats]:
        """Return whether each of these rows has anything left to do, and the speed that its steps ask for."""
        busy, speed_mps = np.zeros(len(self.states), dtype=np.bool_), np.zeros(len(self.states))
        for driver in self._drivers:
            helms, own = driver.runner.sequencer.tables.helms, driver.observation.own
            busy[own] = helms["steered"] | helms["flown"] | ~helms["settled"]
            speed_mps[own] = np.hypot(helms["east_mps"], helms["north_mps"])
        return busy[rows], speed_mps[rows]

    def lost(self, rows: Ints) -> Bools:
        """Return whether each of these rows has found no way to follow."""
        return np.isin(rows, [row for each in self._drivers for row in each.observation.own[each.runner.lost()]])

    def _driver_of(self, row: int) -> tuple[_Driver, int] | None:
        for driver in self._drivers:
            for place in np.flatnonzero(driver.observation.own == row).tolist():
                if place not in driver.relieved:
                    return driver, place
        return None

    def step(self) -> None:
        time_s = self.time_s
        for driver in self._drivers:
            if self.ticks % driver.every_ticks == 0:
                self._drive(driver, time_s)
        for override in self.overrides:
            override(self)
        if not self.states.hull.all():
            self._take_out_wrecks()
        for fleet in self._fleets.values():
            self.events += [
                each for each in fleet.step(self.command, time_s, self.step_s) if each.row not in self._wrecks
            ]
        for row, wreck in self._wrecks.items():
            self.states.motion[:, row], self.states.attitude[:, row] = wreck
        self.ticks += 1
        self._call_hooks()

    def _take_out_wrecks(self) -> None:
        """An aircraft that is shot down stays where it was hit. It keeps its rows in the run, but nobody sees it."""
        states = self.states
        for row in self.rows[states.shot_down(self.rows) & states.present[self.rows]].tolist():
            self._withdraw(np.array([row]))
            states.climb_mps[row] = 0.0
            self._wrecks[row] = states.motion[:, row].copy(), states.attitude[:, row].copy()

    def _drive(self, driver: _Driver, time_s: float) -> None:
        events = driver.binder.update(time_s)
        driver.observation.time_s = time_s
        if driver.relieved:
            driver.binder.rows[driver.relieved] = -1  # so that it fires at nobody
            relieved = driver.observation.own[driver.relieved]
            others = self.command.values[:, relieved], self.command.surface_m[relieved]
        command = driver.runner.step(driver.observation)
        self.command.values[:, driver.columns] = command.values
        self.command.surface_m[driver.columns] = command.surface_m
        events += command.events
        if driver.relieved:
            self.command.values[:, relieved], self.command.surface_m[relieved] = others
            events = [event for event in events if event.row not in relieved]
        self.events += [each for each in events if self.states.present[each.row] or each.event in _LANDINGS]

    def _call_hooks(self) -> None:
        for hook in self.hooks:
            hook(self)

    def run(self, duration_s: float, record_every_s: float = 1.0, rows: Ints | None = None) -> Run:
        """Step for this long, and return the states of these rows, by default the actors', from now on."""
        rows = self.rows if rows is None else rows
        every_ticks = max(1, round(record_every_s / self.step_s))
        count = int(duration_s / (every_ticks * self.step_s) + 1e-6) + 1
        blocks = (self.states.motion, self.states.attitude, self.states.controls)
        motion, attitude, controls = logs = [np.empty((len(block), count, len(rows))) for block in blocks]
        time_s = np.empty(count)
        for record in progress(range(count), "Simulating"):
            for _ in range(every_ticks if record else 0):
                self.step()
            time_s[record] = self.time_s
            for log, block in zip(logs, blocks, strict=True):
                log[:, record] = block.take(rows, axis=1)
            absent = ~self.states.present[rows]
            motion[:, record, absent & ~np.isin(rows, list(self._wrecks)) if self._wrecks else absent] = np.nan
        while self.time_s < duration_s + time_s[0] - 1e-6:  # events after the last record still count
            self.step()
        return Run(time_s, rows, motion, attitude, controls, self.states, self.events)


def awaited_flags(actors: Iterable[Actor]) -> list[str]:
    """Return the names of the instructor's flags that their controllers wait for."""
    return sorted({name for actor in actors if actor.controller for name in actor.controller.flags()})


def _limits(actors: Sequence[Actor]) -> list[Limits]:
    vehicles = {id(actor.vehicle): actor.vehicle for actor in actors}  # most actors share one
    known = {key: vehicle.limits() for key, vehicle in vehicles.items()}
    return [known[id(actor.vehicle)] for actor in actors]


def _rows(actors: Sequence[Actor]) -> Ints:
    return np.array([actor.row for actor in actors], dtype=np.int64)
