"""From a scenario to a world that is ready to run."""

import gc
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from pydantic import ValidationError

from wakeline.compiled import Ints
from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import resolve_time
from wakeline.formats.options import Reading
from wakeline.geometry.angles import east_north, wrap_360
from wakeline.geometry.kinds import KINDS
from wakeline.geometry.sides import SideNumbers
from wakeline.runtime.command import Event
from wakeline.runtime.documents import first_fault, spelled
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Place, PlacedError
from wakeline.runtime.states import States
from wakeline.simulation.comings import Comings, Visit
from wakeline.simulation.contacts import Contacts
from wakeline.simulation.drift import drift_by_kind_mps
from wakeline.simulation.playback import Playback
from wakeline.simulation.recorded_shots import RecordedShots, watch_shots
from wakeline.simulation.scenario.casting import Casting, placed
from wakeline.simulation.scenario.model import MAX_ROWS, Placement, Scenario
from wakeline.simulation.scenario.text import line_of, read_yaml
from wakeline.simulation.scenario.traffic import draw_traffic
from wakeline.simulation.world import Actor, Hook, Run, World, awaited_flags
from wakeline.simulation.world_coast import found_from
from wakeline.traces.recording import Recording, split_recordings

if TYPE_CHECKING:
    from wakeline.simulation.land import Coast

_YEAR_2000_S = 946_684_800.0
_MOST_OVERSPEED = 3.0  # times her full speed, at which a ship may start

Recast: TypeAlias = Callable[[Actor, str], Actor]
"""Given an actor and its id, returns the actor to use in its place."""


@dataclass(frozen=True)
class Stage:
    name: str
    scenario: Scenario
    world: World
    start_s: float  # epoch seconds
    names: list[str | None]  # of each row of the states
    sides: list[str | None]
    coast: "Coast | None"

    def run(self) -> Run:
        """Run the scenario, recording every entity."""
        duration_s, every_s, count = self.scenario.duration_s, self.scenario.record_every_s, len(self.world.states)
        if (rows := count * duration_s / every_s) > MAX_ROWS:
            raise WakelineError(
                f"Scenario {self.name!r}, at record_every_s: the run would have {rows:,.0f} rows, over the limit of "
                f"{MAX_ROWS:,}. Raise it to {math.ceil(every_s * rows / MAX_ROWS)}, or shorten duration_s."
            )
        return self.world.run(duration_s, every_s, np.arange(count))


def stage(
    source: PathLike | Mapping[str, Any],
    seed: int | None = None,
    *,
    spare_rows: int = 0,
    recast: Recast | None = None,
    reading: Reading | None = None,
    folder: Path = Path(),
) -> Stage:
    """Return the stage for a scenario file, or for the same keys as a mapping.

    `seed` replaces the scenario's, and `spare_rows` are added to the states for entities that arrive from outside.
    `reading` is how to read the background. A mapping's paths are relative to `folder`.
    """
    path = None if isinstance(source, Mapping) else Path(source)
    try:
        with _no_collection():
            try:
                scenario = Scenario.model_validate(read_yaml(path) if path else source)
            except ValidationError as error:
                raise PlacedError(*first_fault(Scenario, error)) from error
            return _staged(
                scenario,
                path or folder / "scenario",
                scenario.seed if seed is None else seed,
                spare_rows,
                recast,
                reading or {},
            )
    except PlacedError as error:
        where = f"{path}, line {line_of(path, error.place)}" if path else "The scenario"
        raise WakelineError(f"{where}, at {spelled(error.place)}: {error}") from error


@contextmanager
def _no_collection() -> Iterator[None]:
    """Hold off the cycle collector, which would spend half of a large scenario's time looking through its objects."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _staged(
    scenario: Scenario, path: Path, seed: int, spare_rows: int, recast: Recast | None, reading: Reading
) -> Stage:
    recording, recorded, start_s = _background(scenario, path.parent, reading)
    with placed("start_time"):
        epoch_s = resolve_time(scenario.start_time, start_s, start_s)
    written, drawn = len(scenario.entities), draw_traffic(scenario, epoch_s, seed)
    visits = {
        row: Visit(entity.enters_s, entity.leaves_s or math.inf)
        for row, entity in enumerate(scenario.entities)
        if entity.enters_s or entity.leaves_s
    } | {row: each.visit for row, each in enumerate(drawn, written)}
    if not written + len(drawn):
        raise PlacedError(("traffic",), "nobody comes during this run. Raise the density or duration_s.")
    scenario = scenario.model_copy(update={"entities": [*scenario.entities, *(each.entity for each in drawn)]})
    places: list[Place] = [("entities", row) for row in range(written)]
    places += [("traffic", "flows", each.flow) for each in drawn]
    states, names, sides = _roll(scenario, recording, recorded, spare_rows)
    casting, count = Casting(scenario, path.parent, set(states.ids)), len(scenario.entities)
    actors = [replace(casting.actor(row, places[row]), transient=row in visits) for row in range(count)]
    limits = [casting.limits(actor.vehicle) for actor in actors]
    starts = [
        _start(places[row], entity.start, limits[row], scenario.ground_m, actors[row])
        for row, entity in enumerate(scenario.entities)
    ]
    states.motion[:, :count], states.kind[:count] = np.transpose(starts), [KINDS.index(each.kind) for each in limits]
    states.heading_deg[:count] = states.course_deg[:count]
    hooks: list[Hook] = [_FlagSchedule(scenario.flags, actors), Contacts()]
    if recording:
        hooks.insert(0, Playback(states, count + np.arange(len(recorded)), recording, recorded, start_s))
    if recording and watch_shots(actor.controller for actor in actors):
        hooks.append(RecordedShots(recording, count + np.arange(len(recorded)), recorded, start_s))
    if visits:
        hooks.insert(bool(recording), Comings(visits, scenario.traffic.keep_out))
    states.side[:] = SideNumbers().of(sides)
    coast = None
    if scenario.land is not None:
        from wakeline.simulation.land import Groundings
        from wakeline.simulation.scenario.waters import coast_for

        with placed("land"):
            coast = coast_for(found_from(path.parent, scenario.land), scenario.duration_s, states, actors, limits)
        for row in coast.ashore(states.lat[:written], states.lon[:written]).tolist():
            if limits[row].kind == "sea":
                cause = f"{states.ids[row]!r} starts on the land of {scenario.land}. Give a lat and lon in the water."
                raise PlacedError(("entities", row, "start"), cause)
        hooks.append(Groundings(coast))
    actors = [recast(actor, states.ids[actor.row]) for actor in actors] if recast else actors
    every_s, longest_s = scenario.record_every_s, min(actor.vehicle.step_s for actor in actors)
    with placed("entities"):
        world = World(
            states,
            actors,
            hooks=hooks,
            ground_m=scenario.ground_m,
            land=coast.chart if coast else None,
            scheduled_flags=scenario.flags,
            seed=seed,
            epoch_s=epoch_s if scenario.start_time or scenario.background else 0.0,
            drift_mps=drift_by_kind_mps(
                np.array(east_north(scenario.current.speed_mps, scenario.current.toward_deg)),
                np.array(east_north(-scenario.wind.speed_mps, scenario.wind.from_deg)),
            ),
            max_step_s=every_s / math.ceil(every_s / longest_s - 1e-9),  # a whole number of steps between records
        )
    return Stage(path.stem, scenario, world, epoch_s, names, sides, coast)


def _roll(
    scenario: Scenario, recording: Recording | None, recorded: Ints, spare_rows: int
) -> tuple[States, list[str | None], list[str | None]]:
    """Return the states with their names and sides: the scenario's entities, the recorded ones, then those outside."""
    entities, outside = scenario.entities, scenario.outside
    ids, names, sides = [e.id for e in entities], [e.name for e in entities], [e.side for e in entities]
    if recording:
        facts = recording.facts.iloc[recorded].astype(object)
        ids += [recording.ids[entity] for entity in recorded]
        names += facts["name"].where(facts["name"].notna(), None).tolist()
        sides += facts["side"].where(facts["side"].notna(), None).tolist()
    unheard: list[str | None] = [None] * (len(outside) + spare_rows)
    states = States([*ids, *(each.id for each in outside), *[""] * spare_rows])
    states.hull[: len(entities)] = [entity.hull for entity in entities]
    states.present[len(ids) :], states.motion[:, len(ids) :] = False, np.nan
    for row, each in enumerate(outside, len(ids)):
        states.length_m[row], states.width_m[row] = each.length_m or np.nan, each.width_m or np.nan
    return states, names + unheard, sides + unheard


def _start(whose: Place, start: Placement, limits: Limits, ground_m: float, actor: Actor) -> tuple[float, ...]:
    """Return the motion, in the order of `States`. Only an aircraft that has a route can start on the ground."""
    alt_m, speed_mps, place = start.alt_m, start.speed_mps, (*whose, "start")
    if limits.kind == "air":
        taxis = actor.controller is not None and any(step.route for step in actor.controller.steps)
        if alt_m is None or alt_m < ground_m or (alt_m == ground_m and not taxis):
            raise PlacedError((*place, "alt_m"), f"an aircraft starts in flight. Give a height above {ground_m:g} m.")
        speed_mps = (limits.min_speed_mps + limits.max_speed_mps) / 2 if speed_mps is None else speed_mps
    elif alt_m is None:
        alt_m = ground_m if limits.kind == "ground" else 0.0
    if limits.kind == "sea" and speed_mps and speed_mps > _MOST_OVERSPEED * limits.max_speed_mps:
        raise PlacedError(
            (*place, "speed_mps"), f"her full speed is {limits.max_speed_mps:.3g} m/s. Give less, in metres per second."
        )
    return start.lat, start.lon, alt_m, speed_mps or 0.0, wrap_360(start.heading_deg), 0.0


def _background(scenario: Scenario, folder: Path, reading: Reading) -> tuple[Recording | None, Ints, float]:
    """Return the recording, those of its entities that are about during the run, and the time at which that begins."""
    background = scenario.background
    if background is None:
        return None, np.empty(0, dtype=np.int64), _YEAR_2000_S
    from wakeline.formats.recordings import read_traces

    with placed("background"):
        recordings = {each.name: each for each in split_recordings(read_traces(folder / background.file, **reading))}
        chosen = [each for name, each in recordings.items() if background.recording in (None, name)]
        if len(chosen) != 1:
            raise PlacedError(("recording",), f"name one of the file's recordings: {', '.join(recordings) or 'none'}.")
        recording = chosen[0]
        first_s = float(recording.first_s.min())
        start_s = resolve_time(background.start, first_s, first_s, "start")
        about = (recording.last_s >= start_s) & (recording.first_s <= start_s + scenario.duration_s)
        if not about.any():
            raise PlacedError(("start",), "the recording holds nothing at that time. Choose a start within it.")
        about[[recording.index(entity) for entity in background.without]] = False
    replaced = {entity.id for entity in scenario.entities} | {entity.id for entity in scenario.outside}
    about[[recording.places[entity] for entity in replaced if entity in recording.places]] = False
    return recording, np.flatnonzero(about), start_s


class _FlagSchedule:
    """A hook that raises each flag at its time."""

    def __init__(self, flags: Mapping[str, float], actors: list[Actor]) -> None:
        self._flags = flags
        awaited = awaited_flags(actors) if flags else []
        for name in flags:
            if name not in awaited:
                near = get_close_matches(name, awaited, n=1)
                cure = f"Did you mean {near[0]!r}?" if near else "Remove it, or add a trigger."
                raise PlacedError(("flags", name), f"no trigger waits for the flag {name!r}. {cure}")

    def __call__(self, world: World) -> None:
        for name, time_s in self._flags.items():
            if world.time_s >= time_s and name not in world.flags:
                world.flags.add(name)
                world.events.append(Event(world.time_s, -1, "flag", detail=name))
