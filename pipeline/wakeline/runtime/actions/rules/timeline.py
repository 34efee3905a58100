"""The situations that an aircraft went through, as the agent would have named them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from wakeline.compiled import Floats
from wakeline.runtime.actions.rules.features import LOOK_AHEAD_S, SITUATION, sense_track
from wakeline.runtime.actions.rules.situations import BANDS_M, SITUATIONS
from wakeline.runtime.states import MOTION


class Moving(Protocol):
    """Any object with an array for `lat` and the rest of `MOTION`, such as the samples of a recording."""

    @property
    def lat(self) -> Floats: ...


class SituationSpell(NamedTuple):
    start_s: float
    end_s: float
    band: str
    position: str


def motion_of(track: Moving | Floats) -> Floats:
    """Return a row for each time. An array is taken to have a row for each of `MOTION`."""
    columns = track if isinstance(track, np.ndarray) else [getattr(track, name) for name in MOTION]
    return np.ascontiguousarray(np.transpose(columns), dtype=np.float64)


def perceive(
    time_s: Floats,
    track: Moving | Floats,
    other: Moving | Floats,
    ground_m: float = 0.0,
    bands_m: tuple[float, float] = BANDS_M,
) -> tuple[Floats, Floats]:
    """Return the agent's percept at each time, and how far it expected the other to move in `LOOK_AHEAD_S`."""
    view = np.array([*bands_m, LOOK_AHEAD_S])
    return sense_track(np.array(time_s, dtype=np.float64), motion_of(track), motion_of(other), float(ground_m), view)


def situation_timeline(
    time_s: Floats, track: Moving | Floats, other: Moving | Floats, bands_m: tuple[float, float] = BANDS_M
) -> list[SituationSpell]:
    """Return each spell in one situation. Times at which either aircraft is unknown belong to none."""
    if len(time_s) < 2:
        return []
    codes = np.nan_to_num(perceive(time_s, track, other, bands_m=bands_m)[0][:-1, SITUATION], nan=-1).astype(int)
    codes[np.diff(time_s) > 5 * np.median(np.diff(time_s))] = -1
    edges = [0, *np.flatnonzero(np.diff(codes)) + 1, len(codes)]
    return [
        SituationSpell(float(time_s[first]), float(time_s[end]), *SITUATIONS[codes[first]].split())
        for first, end in pairwise(edges)
        if codes[first] >= 0
    ]


def seconds_in(timeline: Sequence[SituationSpell], position: str) -> float:
    return sum(spell.end_s - spell.start_s for spell in timeline if spell.position == position)
