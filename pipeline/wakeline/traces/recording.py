"""One recording as arrays, to be sampled at any time. A short drop-out is bridged and a long one is masked."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wakeline.compiled import Bools, Floats, Ints, Numbers, kernel
from wakeline.errors import WakelineError
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import KINDS
from wakeline.traces.kinds import judged_by_motion
from wakeline.traces.schema import to_epoch_s

# By kind: a silence is bridged up to five usual steps, kept within these bounds.
_BRIDGED_STEPS = 5
_BRIDGED_S = np.array([(30.0, 300.0), (600.0, 1800.0), (120.0, 900.0), (30.0, 300.0)])
_RUN_BLOCK = 64
_STEP_PROBES = 127
_GOLDEN_RATIO = 0.6180339887


@dataclass(frozen=True)
class Samples:
    """Motion derived from positions alone. Where `valid` is false the rest is NaN."""

    valid: Bools
    lat: Floats
    lon: Floats
    alt_m: Floats  # 0 where the entity reports no height
    speed_mps: Floats  # including the climb
    course_deg: Floats
    climb_mps: Floats


class Recording:
    """The rows of one recording. Entities go by their place in `ids`, and times are epoch seconds."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self._columns: dict[str, Floats] = {}
        self.name = str(table["recording"].iloc[0])
        self.offsets = _run_offsets(table["entity"])  # entity i has rows offsets[i]:offsets[i + 1]
        self.ids: list[str] = table["entity"].iloc[self.offsets[:-1]].tolist()
        self.time_s = to_epoch_s(table["time"])
        self.lat, self.lon = self.column("lat"), self.column("lon")
        self.first_s: Floats = self.time_s[self.offsets[:-1]]
        self.last_s: Floats = self.time_s[self.offsets[1:] - 1]

    def column(self, name: str) -> Floats:
        """Return a numeric column, read-only."""
        if name not in self._columns:
            self._columns[name] = values = np.ascontiguousarray(self.table[name], dtype=np.float64).view()
            values.flags.writeable = False  # one array type, so that each kernel compiles once
        return self._columns[name]

    def rows(self, entity: int) -> slice:
        return slice(int(self.offsets[entity]), int(self.offsets[entity + 1]))

    def index(self, entity_id: str) -> int:
        if entity_id not in self.places:
            some = ", ".join(self.ids[:8]) + (", …" if len(self.ids) > 8 else "")
            raise WakelineError(f"Recording {self.name!r} has no entity {entity_id!r}. Name one of its ids: {some}.")
        return self.places[entity_id]

    @cached_property
    def places(self) -> dict[str, int]:
        return {entity_id: place for place, entity_id in enumerate(self.ids)}

    @cached_property
    def owner(self) -> Ints:
        """The entity of each row."""
        return np.repeat(np.arange(len(self.ids)), np.diff(self.offsets))

    @cached_property
    def facts(self) -> pd.DataFrame:
        """Each entity's first stated kind, name, side, length and width."""
        return pd.DataFrame({name: self.fact(name) for name in ("kind", "name", "side", "length_m", "width_m")})

    def fact(self, name: str) -> pd.Series:
        """Return each entity's first stated value of a column."""
        column, firsts = self.table[name].array, self.offsets[:-1]
        values = pd.Series(column.take(firsts))
        if values.hasnans and len(stated := np.flatnonzero(~column.isna())):
            rows = stated[np.minimum(np.searchsorted(stated, firsts), len(stated) - 1)]
            values = pd.Series(column.take(rows)).where((firsts <= rows) & (rows < self.offsets[1:]))
        return values

    @cached_property
    def step_s(self) -> Floats:
        """Each entity's median time between reports; NaN with only one."""
        return _median_steps_s(self.time_s, self.offsets)

    @cached_property
    def kind(self) -> Ints:
        """Each entity's kind as stated, or else as its motion shows."""
        kinds: Ints = pd.Index(KINDS).get_indexer(self.fact("kind")).astype(np.int64)
        if (kinds < 0).any():
            judged = judged_by_motion(self.time_s, self.lat, self.lon, self.column("alt_m"), self.offsets)
            kinds = np.where(kinds < 0, judged["kind"], kinds)
        return kinds

    @cached_property
    def side(self) -> Ints:
        """Each entity's side as a number; -1 where it has none."""
        return np.asarray(pd.factorize(self.fact("side"))[0], dtype=np.int64)

    @cached_property
    def bridged_s(self) -> Floats:
        """The longest silence of each entity that sampling bridges."""
        return bridged_s(self.kind, self.step_s)

    @cached_property
    def stretches(self) -> tuple[Ints, Floats, Floats]:
        """The entity, start and end of every run of reports with no long silence."""
        first_rows = self.stretch_offsets[:-1]
        return (
            np.searchsorted(self.offsets, first_rows, side="right") - 1,
            self.time_s[first_rows],
            self.time_s[self.stretch_offsets[1:] - 1],
        )

    def sample(self, entities: ArrayLike, times_s: ArrayLike, baseline_s: float = 0.0) -> Samples:
        """Return the motion at these entities and times, which broadcast against each other.

        Velocity is the displacement over a window centred on the time, of one usual step or of `baseline_s` if that
        is longer. Lengthen it to quieten noisy positions.
        """
        who, when_s, shape = _queries(entities, times_s)
        window_s = np.fmax(np.fmin(self.step_s, self.bridged_s), baseline_s)
        motion = _motion(
            self.time_s, self.lat, self.lon, self.filled_alt_m, self.offsets, *self._stretch_rows, window_s, who, when_s
        ).reshape(6, *shape)
        return Samples(np.isfinite(motion[0]), *motion)

    def sample_column(self, name: str, entities: ArrayLike, times_s: ArrayLike) -> Floats:
        """Return a column as the source reported it, interpolated; angles go the short way round."""
        who, when_s, shape = _queries(entities, times_s)
        values = _reported(
            self.time_s, self.column(name), name.endswith("_deg"), self.offsets, self._stretch_rows[1], who, when_s
        )
        return values.reshape(shape)

    @cached_property
    def stretch_offsets(self) -> Ints:
        """Stretch s has rows `stretch_offsets[s]:stretch_offsets[s + 1]`."""
        return np.union1d(_after_silences(self.time_s, self.offsets, self.bridged_s), self.offsets)

    @cached_property
    def _stretch_rows(self) -> tuple[Ints, Ints]:
        """For each row, the first and the last row of its stretch."""
        offsets = self.stretch_offsets
        return np.repeat(offsets[:-1], np.diff(offsets)), np.repeat(offsets[1:] - 1, np.diff(offsets))

    @cached_property
    def filled_alt_m(self) -> Floats:
        """The height at each row, interpolated where it is null, and 0 for an entity that reports none."""
        alt_m = self.column("alt_m")
        filled_m = _filled(self.time_s, alt_m, self.offsets) if np.isnan(alt_m.sum()) else alt_m
        filled_m.flags.writeable = False
        return filled_m


def bridged_s(kind: Numbers, step_s: Numbers) -> Floats:
    """Return the longest silence that is bridged, for an entity of this kind and usual step."""
    least_s, most_s = _BRIDGED_S[kind].T
    return np.asarray(np.fmin(np.fmax(_BRIDGED_STEPS * step_s, least_s), most_s))


def split_recordings(traces: pd.DataFrame) -> Iterator[Recording]:
    """Return each recording of a traces table in turn."""
    return map(Recording, split_tables(traces))


def split_tables(traces: pd.DataFrame) -> Iterator[pd.DataFrame]:
    if len(traces):
        offsets = _run_offsets(traces["recording"])
        for place in range(len(offsets) - 1):
            yield traces.iloc[offsets[place] : offsets[place + 1]]


def _run_offsets(labels: pd.Series) -> Ints:
    """Return where each run of a sorted column begins. Comparing text is slow, so long runs are skipped by blocks."""
    edges = np.append(np.arange(0, len(labels) - 1, _RUN_BLOCK), len(labels) - 1)
    probes = labels.array.take(edges)
    changing = np.asarray(probes[1:] != probes[:-1], dtype=bool)
    rows = np.minimum(edges[:-1][changing, None] + np.arange(_RUN_BLOCK + 1), len(labels) - 1).ravel()
    near = labels.array.take(rows)
    return np.concatenate([[0], rows[1:][np.asarray(near[1:] != near[:-1], dtype=bool)], [len(labels)]]).astype(
        np.int64
    )


def _queries(entities: ArrayLike, times_s: ArrayLike) -> tuple[Ints, Floats, tuple[int, ...]]:
    who, when_s = np.broadcast_arrays(np.asarray(entities, dtype=np.int64), np.asarray(times_s, dtype=np.float64))
    return who.flatten(), when_s.flatten(), who.shape


def _median_steps_s(time_s: Floats, offsets: Ints) -> Floats:
    """Return each entity's median step, taken over at most `_STEP_PROBES` steps spread along its track."""
    steps = np.diff(offsets) - 1
    counts = np.minimum(steps, _STEP_PROBES)
    owner = np.repeat(np.arange(len(steps)), counts)
    probe = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    share = (probe + probe * _GOLDEN_RATIO % 1.0) / counts[owner]  # uneven, so as not to beat with a rhythm
    rows = offsets[owner] + (share * steps[owner]).astype(np.int64)
    sorted_s = np.full((len(steps), max(counts.max(), 1)), np.nan)
    sorted_s[owner, probe] = time_s[rows + 1] - time_s[rows]
    sorted_s.sort(axis=1)
    return np.asarray(np.take_along_axis(sorted_s, np.stack([counts - 1, counts], axis=1) // 2, axis=1).mean(axis=1))


@kernel
def _after_silences(time_s: Floats, offsets: Ints, bridged_s: Floats) -> Ints:
    rows, count = np.empty(len(time_s), np.int64), 0
    for entity in range(len(bridged_s)):
        for row in range(offsets[entity] + 1, offsets[entity + 1]):
            rows[count] = row
            count += time_s[row] - time_s[row - 1] > bridged_s[entity]
    return rows[:count]


@kernel
def _filled(time_s: Floats, values: Floats, offsets: Ints) -> Floats:
    """Return the values with each entity's nulls interpolated, held at its ends, or 0 if it has no value at all."""
    filled = np.zeros(len(values))
    for entity in range(len(offsets) - 1):
        known = -1
        for row in range(offsets[entity], offsets[entity + 1]):
            if np.isnan(values[row]):
                filled[row] = values[known] if known >= 0 else 0.0
                continue
            for null in range(max(known + 1, offsets[entity]), row):
                filled[null] = values[row]
                if known >= 0:
                    share = (time_s[row] - time_s[null]) / (time_s[row] - time_s[known])
                    filled[null] += share * (values[known] - values[row])
            filled[row], known = values[row], row
    return filled


@kernel
def _row_before(time_s: Floats, first: int, last: int, when_s: float, guess: int) -> int:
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
def _bracket(time_s: Floats, row: int, last: int, when_s: float) -> tuple[int, float]:
    """Return the row after this one and the share of the way to it."""
    if row == last or when_s <= time_s[row]:
        return row, 0.0
    return row + 1, (when_s - time_s[row]) / (time_s[row + 1] - time_s[row])


@kernel
def _covered(time_s: Floats, row: int, last: int, when_s: float) -> bool:
    return bool(time_s[row] - 1e-6 <= when_s <= time_s[last] + 1e-6)  # timestamps are rounded to microseconds


@kernel
def _position(
    time_s: Floats, lat: Floats, lon: Floats, alt_m: Floats, row: int, last: int, when_s: float
) -> tuple[float, float, float]:
    after, share = _bracket(time_s, row, last, when_s)
    return (
        lat[row] + share * (lat[after] - lat[row]),
        wrap_180(lon[row] + share * wrap_180(lon[after] - lon[row])),
        alt_m[row] + share * (alt_m[after] - alt_m[row]),
    )


@kernel
def _motion(
    time_s: Floats,
    lat: Floats,
    lon: Floats,
    alt_m: Floats,
    offsets: Ints,
    first_rows: Ints,
    last_rows: Ints,
    window_s: Floats,
    who: Ints,
    when_s: Floats,
) -> Floats:
    motion = np.full((6, len(who)), np.nan)
    row = early = late = len(time_s)
    for query in range(len(who)):
        entity, now_s = who[query], when_s[query]
        row = _row_before(time_s, offsets[entity], offsets[entity + 1] - 1, now_s, row)
        first, last = first_rows[row], last_rows[row]
        if not _covered(time_s, row, last, now_s):
            continue
        motion[0, query], motion[1, query], motion[2, query] = _position(time_s, lat, lon, alt_m, row, last, now_s)
        from_s = max(now_s - window_s[entity] / 2, time_s[first])
        to_s = min(now_s + window_s[entity] / 2, time_s[last])
        early, late = _row_before(time_s, first, last, from_s, early), _row_before(time_s, first, last, to_s, late)
        from_lat, from_lon, from_alt_m = _position(time_s, lat, lon, alt_m, early, last, from_s)
        to_lat, to_lon, to_alt_m = _position(time_s, lat, lon, alt_m, late, last, to_s)
        east_m, north_m = offset_m(from_lat, from_lon, to_lat, to_lon)
        up_m, elapsed_s = to_alt_m - from_alt_m, max(to_s - from_s, 1e-6)
        motion[3, query] = np.sqrt(east_m * east_m + north_m * north_m + up_m * up_m) / elapsed_s
        motion[4, query] = bearing_deg(east_m, north_m)
        motion[5, query] = up_m / elapsed_s
    return motion


@kernel
def _reported(
    time_s: Floats, values: Floats, is_angle: bool, offsets: Ints, last_rows: Ints, who: Ints, when_s: Floats
) -> Floats:
    reported = np.full(len(who), np.nan)
    row = len(time_s)
    for query in range(len(who)):
        row = _row_before(time_s, offsets[who[query]], offsets[who[query] + 1] - 1, when_s[query], row)
        if _covered(time_s, row, last_rows[row], when_s[query]):
            after, share = _bracket(time_s, row, last_rows[row], when_s[query])
            change = values[after] - values[row]
            reported[query] = values[row] + share * (wrap_180(change) if is_angle else change)
    return reported
