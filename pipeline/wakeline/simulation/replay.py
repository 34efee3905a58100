"""Controllers take over recorded entities while all the others follow the recording. Many trials share one world."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.files import PathLike
from wakeline.geometry.kinds import AIR, SEA
from wakeline.motion.samples import Samples
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.states import MOTION, States
from wakeline.simulation.contacts import Contacts
from wakeline.simulation.ground import ground_height_m
from wakeline.simulation.playback import Playback, describe
from wakeline.simulation.recorded_shots import RecordedShots, watch_shots
from wakeline.simulation.start import Start, start_of
from wakeline.simulation.vehicles.base import Vehicle
from wakeline.simulation.vehicles.catalogue import vehicle_for
from wakeline.simulation.world import Actor, Hook, Run, World
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording


@dataclass(frozen=True)
class Trial:
    demonstration: Demonstration  # the entity to take over, the span to drive, and any roles named
    controller: ControllerSpec | None  # with none, it holds its course and speed
    vehicle: Vehicle | None = None  # by default, one with the controller's limits
    start: Start | None = None  # by default, the recorded one
    run: int = 0  # which of the `runs` from this start it is. Their random draws are stratified, not independent
    runs: int = 1


class Happening(NamedTuple):
    time_s: float
    event: str
    other: str  # an id, or empty
    detail: str


@dataclass(frozen=True)
class Drive:
    """What the driven entity did in one trial, on the recording's clock."""

    trial: Trial
    time_s: Floats
    track: Samples
    attitude: Floats  # (heading, pitch, roll) by time
    controls: Floats  # (elevator, aileron, rudder, throttle) by time
    events: list[Happening]


def drive(
    trials: Sequence[Trial],
    seed: int = 0,
    record_every_s: float = 1.0,
    *,
    land: PathLike | None = None,
    contacts: bool = False,
) -> list[Drive]:
    """Run the trials in closed loop. They never see each other, and one call for many is far cheaper than many.

    With `contacts`, touching another entity is an event. With `land`, a GeoJSON file, so is running aground.
    """
    batches: dict[tuple[int, int], list[int]] = defaultdict(list)
    for place, trial in enumerate(trials):
        # A world steps at its fastest vehicle's rate until its longest trial ends, so like goes with like.
        batches[trial.demonstration.kind, int(np.log2(max(trial.demonstration.duration_s, 32.0)))].append(place)
    drives: dict[int, Drive] = {}
    for places in batches.values():
        batch = [trials[place] for place in places]
        run = _run(batch, seed, record_every_s, land, contacts)
        drives.update(zip(places, _drives(batch, run), strict=True))
    return [drives[place] for place in range(len(trials))]


def _run(trials: Sequence[Trial], seed: int, record_every_s: float, land: PathLike | None, contacts: bool) -> Run:
    states, ground_m, hooks = _staged(trials)
    actors = [_actor(row, trial) for row, trial in enumerate(trials)]
    duration_s, chart = max(trial.demonstration.duration_s for trial in trials), None
    if contacts:
        hooks.append(Contacts())
    if land is not None and trials[0].demonstration.kind == SEA:
        from wakeline.simulation.land import Groundings, read_coast

        reach_m = duration_s * max(actor.vehicle.limits().max_speed_mps for actor in actors)
        coast = read_coast(land, states.lat[: len(trials)], states.lon[: len(trials)], reach_m)
        hooks.append(Groundings(coast))
        chart = coast.chart
    epoch_s, step_s = np.empty_like(ground_m), min(record_every_s, 1.0)
    epoch_s[states.arena[: len(trials)]] = [trial.demonstration.start_s for trial in trials]
    world = World(
        states, actors, hooks=hooks, ground_m=ground_m, land=chart, seed=seed, max_step_s=step_s, epoch_s=epoch_s
    )
    return world.run(duration_s, record_every_s)


def _staged(trials: Sequence[Trial]) -> tuple[States, Floats, list[Hook]]:
    """Return the start states, the ground's height by arena, and the hooks that move the recorded entities."""
    arenas: dict[tuple[int, int, float], list[int]] = defaultdict(list)
    for row, trial in enumerate(trials):
        shown = trial.demonstration
        arenas[id(shown.recording), shown.entity, shown.start_s].append(row)
    ids = [trial.demonstration.entity_id for trial in trials]
    backgrounds: dict[Recording, list[tuple[int, Ints, Ints, float]]] = defaultdict(list)
    for arena, rows in enumerate(arenas.values()):
        shown, others = trials[rows[0]].demonstration, _others([trials[row].demonstration for row in rows])
        backgrounds[shown.recording].append((arena, len(ids) + np.arange(len(others)), others, shown.start_s))
        ids += [shown.recording.ids[other] for other in others]
    states = States(ids)
    ground_m = np.zeros(len(arenas))
    for arena, rows in enumerate(arenas.values()):
        shown = trials[rows[0]].demonstration
        states.arena[rows], states.ghost[rows] = arena, True
        describe(states, np.array(rows), shown.recording, np.array([shown.entity]))
        ground_m[arena] = ground_height_m(shown) if shown.kind == AIR else 0.0
        recorded = cache(partial(start_of, shown))
        starts = np.transpose([list(vars(trials[row].start or recorded()).values()) for row in rows])
        states.motion[:, rows], states.attitude[:, rows] = starts[: len(MOTION)], starts[len(MOTION) : -2]
        states.start_turn_dps[rows], states.start_pitch_dps[rows] = starts[-2:]
    hooks: list[Hook] = [_playback(states, recording, parts) for recording, parts in backgrounds.items()]
    if watch_shots(trial.controller for trial in trials):
        for recording, parts in backgrounds.items():
            driven = [
                (row, shown.entity, shown.start_s)
                for row, trial in enumerate(trials)
                if (shown := trial.demonstration).recording is recording
            ]
            hooks.append(RecordedShots(recording, *map(np.array, zip(*driven, strict=True)), driven=True))
            hooks += [RecordedShots(recording, *part[1:]) for part in parts]
    return states, ground_m, hooks


def _others(shown: Sequence[Demonstration]) -> Ints:
    """Return the entities that may be about during these demonstrations of one entity, or that a role names."""
    recording = shown[0].recording
    about = (recording.last_s >= shown[0].start_s) & (recording.first_s <= max(each.end_s for each in shown))
    about[[recording.index(entity) for each in shown for entity in each.roles.values()]] = True
    about[shown[0].entity] = False
    return np.flatnonzero(about)


def _playback(states: States, recording: Recording, parts: Sequence[tuple[int, Ints, Ints, float]]) -> Playback:
    arenas, rows, entities, starts_s = zip(*parts, strict=True)
    counts = [len(part) for part in rows]
    states.arena[np.concatenate(rows)] = np.repeat(arenas, counts)
    return Playback(states, np.concatenate(rows), recording, np.concatenate(entities), np.repeat(starts_s, counts))


def _actor(row: int, trial: Trial) -> Actor:
    spec, shown = trial.controller, trial.demonstration
    roles = {name: entity for name, entity in shown.roles.items() if spec and name in spec.roles}
    vehicle = trial.vehicle or vehicle_for(shown.kind, spec.limits if spec else None)
    return Actor(row, vehicle, spec, roles, trial.run, trial.runs)


def _drives(trials: Sequence[Trial], run: Run) -> list[Drive]:
    events: dict[int, list[Happening]] = defaultdict(list)
    for time_s, row, event, other, detail in run.events:
        if row < len(trials) and time_s <= trials[row].demonstration.duration_s:
            when_s = trials[row].demonstration.start_s + time_s
            events[row].append(Happening(when_s, event, run.states.ids[other] if other >= 0 else "", detail))
    drives = []
    for row, trial in enumerate(trials):
        count = int(np.searchsorted(run.time_s, trial.demonstration.duration_s + 1e-6))
        motion, attitude, controls = (log[:, :count, row] for log in (run.motion, run.attitude, run.controls))
        clock_s = trial.demonstration.start_s + run.time_s[:count]
        drives.append(Drive(trial, clock_s, Samples(np.isfinite(motion[0]), *motion), attitude, controls, events[row]))
    return drives
