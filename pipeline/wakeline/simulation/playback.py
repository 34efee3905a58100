"""Recorded entities as background traffic."""

from typing import TYPE_CHECKING

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.runtime.states import ATTITUDE, MOTION, States
from wakeline.simulation.vehicles.ship_types import usual_length_m
from wakeline.traces.recording import Recording

if TYPE_CHECKING:
    from wakeline.simulation.world import World

_BLOCK_SAMPLES = 200_000  # sampled at a time, which bounds the memory
_BLOCK_TICKS = 256


class Playback:
    """A hook that moves rows of the states as their entities moved in a recording."""

    def __init__(self, states: States, rows: Ints, recording: Recording, entities: Ints, start_s: Floats | float):
        """`start_s` is the recording's time when the run begins, for all rows or for each."""
        self._rows, self._recording, self._entities = rows, recording, entities[:, None]
        self._start_s = np.reshape(start_s, (-1, 1))
        self._tilts = [name for name in ATTITUDE[1:] if recording.table[name].notna().any()]
        self._first_tick, self._block = 0, np.empty((0, 0, 0))
        describe(states, rows, recording, entities)

    def __call__(self, world: "World") -> None:
        if world.ticks >= self._first_tick + len(self._block):
            self._sample_block(world)
        now, states = self._block[world.ticks - self._first_tick], world.states
        states.motion[:, self._rows] = now[: len(MOTION)]
        states.present[self._rows] = np.isfinite(now[0]) & ~states.shot_down(self._rows)
        for name, values in zip(("heading_deg", *self._tilts), now[len(MOTION) :], strict=True):
            getattr(states, name)[self._rows] = values

    def _sample_block(self, world: "World") -> None:
        count = int(np.clip(_BLOCK_SAMPLES // max(len(self._rows), 1), 1, _BLOCK_TICKS))
        times_s = self._start_s + (world.ticks + np.arange(count)) * world.step_s
        samples = self._recording.sample(self._entities, times_s)
        quantities = [getattr(samples, name) for name in MOTION]
        heading_deg = self._recording.sample_column("heading_deg", self._entities, times_s)
        # A controller cannot know how one that is stopped lay before the run began, so it is told, as a learner is.
        unknown = np.isnan(heading_deg) & samples.valid & ~samples.under_way
        if unknown.any():
            entities, when_s = (each[unknown] for each in np.broadcast_arrays(self._entities, times_s))
            heading_deg[unknown] = self._recording.bow_deg(entities, when_s)
        quantities += [
            heading_deg,
            *(self._recording.sample_column(name, self._entities, times_s) for name in self._tilts),
        ]
        world.states.nav_status[self._rows] = self._recording.last_stated("nav_status", self._entities, times_s[:, :1])[
            :, 0
        ]
        self._first_tick, self._block = world.ticks, np.ascontiguousarray(np.transpose(quantities, (2, 0, 1)))


def describe(states: States, rows: Ints, recording: Recording, entities: Ints) -> None:
    """Give the rows the kind, side, size and identity of these recorded entities."""
    states.kind[rows], states.side[rows] = recording.kind[entities], recording.side[entities]
    for name in ("length_m", "width_m", "ship_type", "to_bow_m", "to_port_m"):
        getattr(states, name)[rows] = recording.facts[name].to_numpy()[entities]
    states.length_assumed[rows] = assumed = np.isnan(states.length_m[rows])
    states.length_m[rows[assumed]] = usual_length_m(states.ship_type[rows[assumed]])
