"""What an instructor's instruments show of a running world."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from wakeline.geometry.angles import bearing_deg
from wakeline.geometry.earth import distance_m, offset_m
from wakeline.geometry.relative import velocity_mps
from wakeline.runtime.runner import Runner
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.states import States
from wakeline.runtime.strangers import ranges_m
from wakeline.runtime.tables import ACTIVE, WAITING
from wakeline.runtime.wording import trigger_words
from wakeline.simulation.world import Actor, World

_STEADY_MPS = 0.1  # two that close more slowly are keeping their distance
# Numbers that are no parameter of the driving, or are too many to list.
_FIXED = (
    "evidence",
    "spread",
    "support_s",
    "accuracy",
    "place",
    "shown_s",
    "fallback",
    "via",
    "mission",
    "lanes",
    "places",
)


def encounter(states: States, row: int, other: int) -> dict[str, float]:
    """Return the range and true bearing of another, and how close and how soon she passes if both hold on."""
    offset = np.array(offset_m(states.lat[row], states.lon[row], states.lat[other], states.lon[other]))
    pair = [row, other]
    closing = np.diff(velocity_mps(states.speed_mps[pair], states.course_deg[pair], states.climb_mps[pair])[:2])[:, 0]
    in_s = max(-(offset @ closing) / (closing @ closing), 0.0) if np.hypot(*closing) > _STEADY_MPS else 0.0
    return {
        "range_m": float(np.hypot(*offset)),
        "bearing_deg": float(bearing_deg(*offset)),
        "closest_m": float(np.hypot(*(offset + in_s * closing))),
        "closest_in_s": float(in_s),
    }


def trigger_value(states: States, what: str, of: int, target: int | None) -> float:
    """Return what a distance, within-range or hull trigger measures now."""
    if what == "hull":
        return float(states.hull[of])
    if not states.present[[of, of if target is None else target]].all():
        return np.nan
    others = [target] if target is not None else np.flatnonzero(states.present & (np.arange(len(states)) != of))
    apart_m = distance_m(states.lat[of], states.lon[of], states.lat[others], states.lon[others])
    return float(apart_m.min()) if len(apart_m) else np.nan


def activity(world: World, row: int) -> tuple[list[str], list[str]]:
    """Return the keys of the active boxes of a controller's graph, and in words what it waits for or is doing."""
    found, spec = world.runner_of(row), world.actors[row].controller
    if found is None or spec is None:
        return [], []
    runner, place = found
    boxes, lines = [], list(_awaited(runner, place, spec))
    for number in runner.active_steps(place):
        own_boxes, deeds = runner.doing(place, number)
        boxes += [str(number + 1), *(f"{number + 1}/{key}" for key in own_boxes)]
        lines += deeds
    return boxes or ["start"], lines


def steering_step(world: World, row: int) -> int | None:
    """Return the place of the step that steers an entity now. Of several, it is the one that comes last."""
    found, spec = world.runner_of(row), world.actors[row].controller
    if found is None or spec is None or not found[0].has_begun:
        return None
    return max((number for number in found[0].active_steps(found[1]) if spec.steps[number].takes_helm), default=None)


def steered_by(world: World, row: int) -> int:
    """Return the row of the entity that the steering step is about, else of the one in the first role, else -1."""
    found = world.runner_of(row) if row in world.actors else None
    number = steering_step(world, row) if found else None
    role = found[0].sequencer.steps_of(found[1])["role"][number] if found and number is not None else 0
    return int(world.roles()[row, max(role, 0)])


def settled_roles(world: World, actor: Actor, steering: int | None) -> dict[str, str]:
    """Return the id in each role, except in one that still awaits a meeting and holds only a guess at who will come.

    The entity that the `steering` step steers by is no guess.
    """
    spec, filled, ids = actor.controller, world.filled_roles(actor), world.states.ids
    steered_by = spec.steps[steering].chosen.roles().values() if spec and steering is not None else ()
    settled = {}
    for name, role in spec.roles.items() if spec else ():
        if (id_ := filled.get(name)) is None:
            continue
        if role.meets and name not in (*actor.roles, *steered_by) and id_ not in role.entities:
            parties = [actor.row, *([ids.index(filled[role.meets.of])] if role.meets.of in filled else [])]
            if ranges_m(world.states, ids.index(id_), np.array(parties)).min() >= role.meets.within_m:
                continue
        settled[name] = id_
    return settled


def _awaited(runner: Runner, place: int, spec: ControllerSpec) -> Iterator[str]:
    steps, flows = runner.sequencer.steps_of(place), runner.sequencer.tables.flows
    numbers = {step.id: number for number, step in enumerate(spec.steps)}
    for number, step in enumerate(spec.steps):
        earlier = {numbers[name]: link for name, link in step.after.items()}
        if steps[number]["status"] == ACTIVE and step.until:
            yield f"Step {number + 1} ends when {' or '.join(map(trigger_words, step.until))}."
        for branch in step.next if steps[number]["status"] == ACTIVE else ():
            if branch.when:
                conditions = " and ".join(map(trigger_words, branch.when))
                yield f"Step {numbers[branch.to] + 1} follows as soon as {conditions}."
        dormant = steps[number]["flow"] >= 0 and flows[steps[number]["flow"]]["dormant"]
        if (
            not dormant
            and steps[number]["status"] == WAITING
            and all(steps[each]["status"] != WAITING for each in earlier)
        ):
            needs = [
                f"step {each + 1} reaches its goal"
                for each, link in earlier.items()
                if link != "interrupting" and steps[each]["status"] == ACTIVE and np.isnan(steps[each]["reached_s"])
            ]
            if needs := [*needs, *map(trigger_words, step.when)]:
                yield f"Step {number + 1} waits until {' and '.join(needs)}."


def parameters(part: Any, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], float]]:
    """Yield each number in a list of steps, with the keys that lead to it."""
    if isinstance(part, Mapping | list):
        for key, value in part.items() if isinstance(part, Mapping) else enumerate(part):
            if key not in _FIXED:
                yield from parameters(value, (*path, key))
    elif isinstance(part, int | float) and not isinstance(part, bool):
        yield path, part
