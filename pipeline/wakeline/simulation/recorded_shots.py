"""The shots of a recording, shown to the controllers that run among its entities."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.states import SHOT_AT, SHOT_BY, SHOT_SEEN_S
from wakeline.simulation.shots import fired
from wakeline.traces.recording import Recording

if TYPE_CHECKING:
    from wakeline.simulation.world import World


class RecordedShots:
    """A hook that marks who has a recorded shot in flight, and at whom. They harm nobody."""

    def __init__(
        self, recording: Recording, rows: Ints, entities: Ints, start_s: Floats | float, *, driven: bool = False
    ) -> None:
        """Each row stands for an entity from that time on. A `driven` one takes over only its shots from before."""
        start_s = np.broadcast_to(start_s, rows.shape)
        marks = [
            (shot.start_s - from_s, max(shot.over_s, shot.start_s + SHOT_SEEN_S) - from_s, party, row)
            for shot in fired(recording)
            for party, entity in ((SHOT_BY, shot.entity), (SHOT_AT, shot.target))
            for row, from_s in zip(rows[entities == entity].tolist(), start_s[entities == entity], strict=True)
            if not (driven and party == SHOT_BY and shot.start_s >= from_s)
        ]
        self._marks = sorted(marks, reverse=True)

    def __call__(self, world: "World") -> None:
        until_s = world.states.shot_until_s
        while self._marks and self._marks[-1][0] <= world.time_s:
            _, over_s, party, row = self._marks.pop()
            until_s[party, row] = np.maximum(until_s[party, row], over_s)


def watch_shots(specs: Iterable[ControllerSpec | None]) -> bool:
    """Tell whether any of these controllers has a trigger on a shot."""
    distinct = {id(spec): spec for spec in specs if spec}.values()
    return any(trigger.shot for spec in distinct for step in spec.steps for _, trigger in step.triggers())
