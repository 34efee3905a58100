"""Reported positions as arrays, cut into stretches at long silences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from wakeline.compiled import Floats, Ints, Numbers, formula, kernel
from wakeline.motion.noise import Habits, habits_of

Track: TypeAlias = tuple[ArrayLike, ArrayLike, ArrayLike, ArrayLike]
"""Seconds on any clock, latitude, longitude and height in metres."""

# By kind: a silence is bridged up to five usual steps, kept within these bounds.
_BRIDGED_STEPS = 5
_BRIDGED_S = np.array([(30.0, 300.0), (600.0, 1800.0), (120.0, 900.0), (30.0, 300.0)])
ROUNDING_S = 1e-6  # of timestamps


@dataclass(frozen=True, eq=False)
class Positions:
    """Stretch s has rows `offsets[s]:offsets[s + 1]`. They are sorted by entity and time, and hold no NaN."""

    time_s: Floats
    lat: Floats
    lon: Floats
    alt_m: Floats
    offsets: Ints
    entity: Ints  # of each stretch
    kind: Ints  # of each stretch

    def __post_init__(self) -> None:
        for name in ("time_s", "lat", "lon", "alt_m"):
            object.__setattr__(self, name, read_only(getattr(self, name)))

    @classmethod
    def of(cls, tracks: Sequence[Track], kind: int) -> "Positions":
        """Return these tracks as entities 0, 1, … A row with a NaN is left out, and so is a repeated time."""
        blocks = [np.array(np.broadcast_arrays(*track), dtype=np.float64) for track in tracks]
        blocks = [block[:, np.isfinite(block).all(axis=0)] for block in blocks]
        blocks = [block[:, np.unique(block[0], return_index=True)[1]] for block in blocks]
        begins = []
        for block in blocks:
            steps_s = np.diff(block[0], prepend=-np.inf)
            begins.append(steps_s > bridged_s(kind, np.median(steps_s[1:]) if len(steps_s) > 1 else np.nan))
        time_s, lat, lon, alt_m = np.concatenate(blocks, axis=1)
        entity = np.repeat(np.arange(len(blocks)), [begin.sum() for begin in begins])
        offsets = np.flatnonzero(np.concatenate([*begins, [True]]))
        return cls(time_s, lat, lon, alt_m, offsets, entity, np.full(len(entity), kind))

    @property
    def columns(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.time_s, self.lat, self.lon, self.alt_m

    @cached_property
    def first_s(self) -> Floats:
        return self.time_s[self.offsets[:-1]]

    @cached_property
    def last_s(self) -> Floats:
        return self.time_s[self.offsets[1:] - 1]

    @cached_property
    def habits(self) -> Habits:
        """Of each stretch."""
        return habits_of(*self.columns, self.offsets[:-1], self.offsets[1:])

    def locate(self, entities: Ints, times_s: Floats) -> tuple[Ints, Ints]:
        """Return the stretch that covers each entity at each time, or -1, and its last row that is not later."""
        stretches, rows = np.empty((2, len(entities)), np.int64)
        _locate(self.time_s, self.offsets, self._first_stretches, self.first_s, entities, times_s, stretches, rows)
        return stretches, rows

    @cached_property
    def _first_stretches(self) -> Ints:
        return np.searchsorted(self.entity, np.arange(self.entity.max(initial=-1) + 2))


def bridged_s(kind: Numbers, step_s: Numbers) -> Floats:
    """Return the longest silence that is bridged, for an entity of this kind and usual step."""
    least_s, most_s = _BRIDGED_S[kind].T
    return np.asarray(np.fmin(np.fmax(_BRIDGED_STEPS * step_s, least_s), most_s))


def read_only(values: ArrayLike) -> Floats:
    """Return a read-only view: one array type, so that each kernel compiles once."""
    view = np.ascontiguousarray(values, dtype=np.float64).view()
    view.flags.writeable = False
    return view


def spread(firsts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Return the numbers of several ranges in one array, and the range that each came from."""
    counts = stops - firsts
    source = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(source)) + (stops - np.cumsum(counts))[source], source


def queries(entities: ArrayLike, times_s: ArrayLike) -> tuple[Ints, Floats, tuple[int, ...]]:
    """Return entities and times broadcast against each other and flattened, and the shape that they had."""
    who, when_s = np.broadcast_arrays(np.asarray(entities, dtype=np.int64), np.asarray(times_s, dtype=np.float64))
    return who.flatten(), when_s.flatten(), who.shape


@kernel
def filled(time_s: Floats, values: Floats, offsets: Ints) -> Floats:
    """Return the values with each entity's nulls interpolated, held at its ends, or 0 if it has no value at all."""
    whole = np.zeros(len(values))
    for entity in range(len(offsets) - 1):
        known = -1
        for row in range(offsets[entity], offsets[entity + 1]):
            if np.isnan(values[row]):
                whole[row] = values[known] if known >= 0 else 0.0
                continue
            for null in range(max(known + 1, offsets[entity]), row):
                whole[null] = values[row]
                if known >= 0:
                    share = (time_s[row] - time_s[null]) / (time_s[row] - time_s[known])
                    whole[null] += share * (values[known] - values[row])
            whole[row], known = values[row], row
    return whole


@formula
def row_before(time_s: Floats, first: int, last: int, when_s: float, guess: int) -> int:
    """Return the last row from `first` to `last` that is not after the time, else `first`."""
    if first <= guess < last - 1 and time_s[guess] <= when_s < time_s[guess + 2]:  # times mostly come in order
        return guess + int(time_s[guess + 1] <= when_s)
    while first < last:
        middle = (first + last + 1) // 2
        if time_s[middle] <= when_s:
            first = middle
        else:
            last = middle - 1
    return first


@kernel
def _locate(
    time_s: Floats,
    offsets: Ints,
    first_stretches: Ints,
    first_s: Floats,
    who: Ints,
    when_s: Floats,
    stretches: Ints,
    rows: Ints,
) -> None:
    stretch = row = len(time_s)
    for query in range(len(who)):
        stretches[query], rows[query], entity, now_s = -1, 0, who[query], when_s[query]
        if 0 <= entity < len(first_stretches) - 1 and first_stretches[entity] < first_stretches[entity + 1]:
            first, last = first_stretches[entity], first_stretches[entity + 1] - 1
            stretch = row_before(first_s, first, last, now_s + ROUNDING_S, stretch)
            first, last = offsets[stretch], offsets[stretch + 1] - 1
            if time_s[first] - ROUNDING_S <= now_s <= time_s[last] + ROUNDING_S:
                row = row_before(time_s, first, last, now_s, row)
                stretches[query], rows[query] = stretch, row
