"""One recording as arrays, to be sampled at any time. A short drop-out is bridged and a long one is masked."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wakeline.compiled import Floats, Ints, kernel
from wakeline.errors import WakelineError
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.kinds import KINDS
from wakeline.geometry.sides import SideNumbers
from wakeline.motion.noise import habits_of
from wakeline.motion.positions import Positions, bridged_s, filled, queries, read_only
from wakeline.motion.samples import Estimate, Uncertainty
from wakeline.motion.tracks import Smoother
from wakeline.traces.kinds import judged_by_motion
from wakeline.traces.schema import to_epoch_s

_RUN_BLOCK = 64
_STEP_PROBES = 127
_NOISE_PROBES = 255
_GOLDEN_RATIO = 0.6180339887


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
            self._columns[name] = read_only(self.table[name])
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
        """Each entity's first stated kind, name, side, size, type of ship and place of its antenna."""
        names = ("kind", "name", "side", "length_m", "width_m", "ship_type", "to_bow_m", "to_port_m")
        return pd.DataFrame({name: self.fact(name) for name in names})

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
        """Each entity's side as a number; below 0 where it has none or is neutral."""
        return np.array(SideNumbers().of(self.fact("side").fillna("").tolist()), dtype=np.int64)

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

    @cached_property
    def positions(self) -> Positions:
        entity = self.stretches[0]
        columns = self.time_s, self.lat, self.lon, self.filled_alt_m
        return Positions(*columns, self.stretch_offsets, entity, self.kind[entity])

    @cached_property
    def noise_m(self) -> Floats:
        """How far each entity's positions scatter about its path, as a standard deviation."""
        return habits_of(*self.positions.columns, self.offsets[:-1], self.offsets[1:], _NOISE_PROBES).noise_m

    def sample(self, entities: ArrayLike, times_s: ArrayLike, baseline_s: float = 0.0) -> Estimate:
        """Return the motion at these entities and times, which broadcast against each other, from positions alone.

        With `baseline_s`, velocity and acceleration are means over a window of that length around the time.
        """
        return self._smoother.sample(entities, times_s, baseline_s)

    def last_stated(self, name: str, entities: ArrayLike, times_s: ArrayLike) -> Floats:
        """Return a column as it was in the last report up to each time, for a code that cannot be interpolated."""
        who, when_s, shape = queries(entities, times_s)
        stretches, rows = self.positions.locate(who, when_s)
        return np.where(stretches >= 0, self.column(name)[rows], np.nan).reshape(shape)

    def uncertainty(self, entities: ArrayLike, times_s: ArrayLike) -> Uncertainty:
        """Return how far off `sample` may be."""
        return self._smoother.uncertainty(entities, times_s)

    def bow_deg(self, entities: ArrayLike, times_s: ArrayLike) -> Floats:
        """Return what stations are measured from: the course under way, else the heading or last course."""
        return self._smoother.bow_deg(entities, times_s, self.sample_column("heading_deg", entities, times_s))

    def sample_column(self, name: str, entities: ArrayLike, times_s: ArrayLike) -> Floats:
        """Return a column as the source reported it, interpolated; angles go the short way round."""
        who, when_s, shape = queries(entities, times_s)
        located = self.positions.locate(who, when_s)
        values = _reported(
            self.time_s, self.column(name), name.endswith("_deg"), self.stretch_offsets, *located, when_s
        )
        return values.reshape(shape)

    @cached_property
    def stretch_offsets(self) -> Ints:
        """Stretch s has rows `stretch_offsets[s]:stretch_offsets[s + 1]`."""
        return np.union1d(_after_silences(self.time_s, self.offsets, self.bridged_s), self.offsets)

    @cached_property
    def _smoother(self) -> Smoother:
        return Smoother(self.positions)

    @cached_property
    def filled_alt_m(self) -> Floats:
        """The height at each row, interpolated where it is null, and 0 for an entity that reports none."""
        alt_m = self.column("alt_m")
        return read_only(filled(self.time_s, alt_m, self.offsets) if np.isnan(alt_m.sum()) else alt_m)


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
def _reported(
    time_s: Floats, values: Floats, is_angle: bool, offsets: Ints, stretches: Ints, rows: Ints, when_s: Floats
) -> Floats:
    reported = np.full(len(rows), np.nan)
    for query, row in enumerate(rows):
        if stretches[query] >= 0:
            reported[query] = values[row]
            if row + 1 < offsets[stretches[query] + 1] and when_s[query] > time_s[row]:
                change = values[row + 1] - values[row]
                share = (when_s[query] - time_s[row]) / (time_s[row + 1] - time_s[row])
                reported[query] += share * (wrap_180(change) if is_angle else change)
    return reported
