"""Demonstrations as the transitions that imitation learning fits."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeline.bridges.learning.spaces import (
    Entities,
    Moments,
    Vectors,
    action_names,
    actions_of,
    observation_names,
    observed,
)
from wakeline.compiled import Bools, Floats, Ints
from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.kinds import KINDS
from wakeline.runtime.limits import Limits
from wakeline.runtime.states import MOTION
from wakeline.traces.demonstration import Demonstration

_SAMPLES_AT_A_TIME = 500_000
_MAKING_WAY_MPS = 0.25  # slower than this, a course from positions is noise
_SHORTEST_STEP_S = 0.01


class Transitions(NamedTuple):
    """A row for each step. The first four have the names that the `imitation` library gives them."""

    obs: Vectors
    acts: Vectors
    next_obs: Vectors
    dones: Bools  # the last step of an episode
    episode: Ints
    time_s: Floats  # since 1970
    observation_names: NDArray[np.str_]
    action_names: NDArray[np.str_]
    limits: NDArray[np.str_]  # as JSON: those that actions are shares of


def transitions(shown: Sequence[Demonstration], limits: Limits, step_s: float, others: int) -> Transitions:
    """Return an episode for each stretch of a demonstration that has no long silence."""
    names = observation_names(others)
    if not _SHORTEST_STEP_S <= step_s < np.inf:
        raise WakelineError(f"--step: {step_s} is out of range. Give {_SHORTEST_STEP_S} seconds or more.")
    if strange := [each for each in shown if KINDS[each.kind] != limits.kind]:
        raise WakelineError(
            f"{strange[0]} is of the kind {KINDS[strange[0].kind]}, and the actions are for {limits.kind}. "
            "Export one kind at a time, with a vehicle of that kind."
        )
    episodes: list[tuple[Any, ...]] = []
    for each in shown:
        for time_s in _stretches(each, step_s):
            obs, orders = _episode(each, time_s, step_s, others)
            steps = np.arange(len(orders))
            number = np.full_like(steps, len(episodes))
            episodes.append((obs[:-1], actions_of(orders, limits), obs[1:], steps == steps[-1], number, time_s[:-1]))
    if not episodes:
        raise NothingToLearnError(f"No demonstration lasts for one step of {step_s:g} s. Choose longer ones.")
    labels = map(np.array, (names, action_names(limits), limits.model_dump_json(exclude_none=True)))
    return Transitions(*map(np.concatenate, zip(*episodes, strict=True)), *labels)


def _stretches(shown: Demonstration, step_s: float) -> Iterator[Floats]:
    time_s = shown.clock_s(step_s)
    owner, from_s, _ = shown.recording.stretches
    parts = np.split(time_s, np.searchsorted(time_s, from_s[owner == shown.entity] - 1e-6))
    return (part for part in parts if len(part) > 1)


def _episode(shown: Demonstration, time_s: Floats, step_s: float, others: int) -> tuple[Vectors, Floats]:
    """Return the observation at each time, and the turn rate, speed and climb that lead to the next."""
    recording, track = shown.recording, shown.sample(time_s)
    motion = np.array([getattr(track, name) for name in MOTION])
    under_way = track.speed_mps > _MAKING_WAY_MPS
    # A ship at rest still points the way that she last went, or will first go.
    motion[4] = track.course_deg[np.maximum.accumulate(np.where(under_way, np.arange(len(time_s)), under_way.argmax()))]
    turn_dps = wrap_180(np.diff(motion[4], prepend=motion[4, 0])) / step_s
    roles = [recording.index(shown.roles[name]) for name in sorted(shown.roles)]
    about = (recording.last_s >= time_s[0]) & (recording.first_s <= time_s[-1]) & (recording.kind == shown.kind)
    chosen = np.union1d(np.flatnonzero(about), [shown.entity, *roles])
    facts = recording.kind[chosen], recording.side[chosen], recording.facts["length_m"].to_numpy()[chosen]
    places, parts = np.searchsorted(chosen, [shown.entity, *roles]), []
    for rows in np.array_split(np.arange(len(time_s)), -(-len(time_s) * len(chosen) // _SAMPLES_AT_A_TIME)):
        samples = recording.sample(chosen[:, None], time_s[rows])
        entities = Entities(np.array([getattr(samples, name).T for name in MOTION]), *facts)
        cast = np.tile(places, (len(rows), 1))
        own = Moments(motion[:, rows], turn_dps[rows], motion[:2, 0 * rows], cast[:, 0], cast[:, 1:])
        parts.append(observed(own, entities, KINDS[shown.kind], others))
    return np.concatenate(parts), np.column_stack([turn_dps, track.speed_mps, track.climb_mps])[1:]
