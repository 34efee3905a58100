"""Manoeuvres that a user has shown by example, and the search for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wakeline.errors import WakelineError
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR
from wakeline.motion.positions import ROUNDING_S
from wakeline.recognition.company import gets_about
from wakeline.recognition.glide_path import GlidePath
from wakeline.recognition.matches import NEAR_MISS, ExampleSpan, Match, comes_next
from wakeline.recognition.scene import Scene, clipped
from wakeline.recognition.search import fit_at, search, turn_onsets, unlikeness
from wakeline.recognition.series import Series, batches, own_series
from wakeline.recognition.template import Fits, Template
from wakeline.recognition.ticks import on_ticks

LEAST_REPORTS = 4  # in an example
LEAST_POINTS = 24  # a template has between this many points and twice as many
_QUIET_DEG = 2.0  # the noise that is tolerated in a step's turn
_COARSEST_REPORTS = 16  # a track whose reports lie more steps apart than this cannot show the manoeuvre


@dataclass(frozen=True)
class Example:
    scene: Scene
    entity: int
    target: int  # -1 for none
    start_s: float
    end_s: float
    place: str = ""  # where the user wrote it, for messages

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def rows(self) -> slice:
        """Its reports, among the recording's."""
        own = self.scene.recording.rows(self.entity)
        span_s = self.start_s - ROUNDING_S, self.end_s + ROUNDING_S
        return slice(*(own.start + np.searchsorted(self.scene.recording.time_s[own], span_s)).tolist())

    @property
    def reports(self) -> int:
        return int(self.rows.stop - self.rows.start)

    @property
    def marked(self) -> ExampleSpan:
        return ExampleSpan(self.scene.recording.name, self.entity, self.start_s, self.end_s)

    @property
    def kinds(self) -> tuple[int, int]:
        """Of the entity and of its target, or -1. A missile counts as an aircraft."""
        scene, kind = self.scene, self.scene.recording.kind
        missile = scene.missiles[scene.positions.entity == self.target].any()
        return int(kind[self.entity]), -1 if self.target < 0 else AIR if missile else int(kind[self.target])

    def range_m(self) -> float:
        """Return the distance to the target at the start; NaN with none."""
        if self.target < 0:
            return np.nan
        at = self.scene.recording.sample([self.entity, self.target], self.start_s)
        return float(np.hypot(distance_m(at.lat[0], at.lon[0], at.lat[1], at.lon[1]), at.alt_m[0] - at.alt_m[1]))


@dataclass(frozen=True)
class SearchField:
    """Whom a manoeuvre is looked for in, and at what pace. Manoeuvres with one field share their series."""

    step_s: float
    kind: int
    target_kind: int = -1
    opposed: bool = True
    reach_m: float = 0.0
    moving: bool = False  # everyone in the examples is under way, so what lies moored need not be searched

    @classmethod
    def at_most(cls, step_s: float, kind: int) -> "SearchField":
        """Steps are powers of two, so that many manoeuvres share one."""
        return cls(float(2.0 ** np.floor(np.log2(step_s))), kind)

    @property
    def smoothing(self) -> tuple[float, float, float]:
        """The step, window and tolerated noise for `on_ticks`."""
        return self.step_s, 1.5 * self.step_s, _QUIET_DEG / self.step_s

    def series(self, scene: Scene, only: int | None = None) -> Iterator[Series]:
        """Yield all who are searched, or `only` this entity."""
        positions = scene.positions
        taking_part = gets_about(positions) if self.moving and self.kind != AIR else True
        subjects = (
            (scene.kind == self.kind) & taking_part & (positions.habits.step_s <= _COARSEST_REPORTS * self.step_s)
        )
        subjects &= positions.last_s - positions.first_s >= LEAST_POINTS / 2 * self.step_s
        subjects &= only is None or positions.entity == only
        if self.target_kind < 0:
            yield from own_series(positions, subjects & ~scene.has_attitude, *self.smoothing)
            yield from map(scene.with_attitude, own_series(positions, subjects & scene.has_attitude, *self.smoothing))
        elif subjects.any():
            targets = scene.targets_of(self.target_kind) & taking_part
            tracks = on_ticks(positions, subjects | targets, *self.smoothing)
            seeks, sought = subjects[tracks.stretch], targets[tracks.stretch]
            spans = scene.pairs(tracks, seeks, sought, self.reach_m, 2 * LEAST_POINTS, self.opposed)
            yield from batches(tracks, spans)


@dataclass(frozen=True)
class Shown:
    """One way of flying a figure."""

    name: str
    family: str
    field: SearchField
    template: Template
    follows: tuple[str, ...] = ()  # the manoeuvres that its examples come straight after
    marked: tuple[ExampleSpan, ...] = ()
    glide_path: GlidePath | None = None

    def find(self, scene: Scene, series: Series) -> list[Match]:
        matches = search(series, self.template, NEAR_MISS)
        return self.glide_path.judged(scene.recording, matches) if self.glide_path else matches


def find_figures(scene: Scene, ways: Sequence[Shown], only: int | None = None) -> list[Match]:
    """Return each way's matches in one recording, near misses included, for everyone or `only` for this entity."""
    matches = []
    for field in dict.fromkeys(way.field for way in ways):
        for series in field.series(scene, only):
            matches += [each for way in ways if way.field == field for each in way.find(scene, series)]
    return matches


def comes_after(example: Example, other: Example) -> bool:
    return (
        example.scene is other.scene
        and example.entity == other.entity
        and comes_next(other.start_s, other.end_s, example.start_s, example.end_s)
    )


def excerpt(field: SearchField, example: Example, margin_s: float = 0.0) -> Series:
    """Return the series of one entity, against its target if it has one, between two times."""
    positions = example.scene.positions
    shared_s = np.minimum(positions.last_s, example.end_s) - np.maximum(positions.first_s, example.start_s)
    own, other = (
        np.argmax(np.where(positions.entity == entity, shared_s, -np.inf), keepdims=True)
        for entity in (example.entity, example.target)
    )
    chosen = np.isin(np.arange(len(shared_s)), [own, other] if example.target >= 0 else own)
    tracks = on_ticks(positions, chosen, *field.smoothing)
    for role, stretch in [("entity", own), ("target", other)][: 1 + (example.target >= 0)]:
        if shared_s[stretch] <= 0 or not tracks.counts[stretch]:
            who = example.scene.recording.ids[positions.entity[stretch[0]]]
            raise WakelineError(
                f"{example.place}the {role}, {who!r}, is not recorded through that time. "
                "Check the start and the end, or choose an instance without a long gap."
            )
    ends_s = np.array([[example.start_s - margin_s], [example.end_s + margin_s]])
    first, last = np.rint((ends_s - tracks.origin_s) / field.step_s).astype(np.int64)
    spans = clipped(tracks, own, other if example.target >= 0 else np.array([-1]), first, last)
    series = Series.of(tracks, spans)
    return example.scene.with_attitude(series) if example.scene.has_attitude[own] else series


class Alignment(NamedTuple):
    fits: Fits  # one
    step_s: float
    target: str | None


def align_event(ways: Sequence[Shown], scene: Scene, entity: int, start_s: float, end_s: float) -> Alignment | None:
    """Return the best alignment, however poor, with what an entity did between two times; None if there is none."""
    best, ids = None, scene.recording.ids
    for series, template in ((series, way.template) for way in ways for series in way.field.series(scene, entity)):
        runs = np.flatnonzero(series.entity == entity)
        ends = series.sample_at(runs, end_s)
        ends = np.minimum(ends, series.offsets[runs + 1] - 1)[ends > series.offsets[runs]]
        ends = ends[series.time_s(ends) > start_s]
        for hand in template.for_series(series).hands if len(ends) else ():
            fits = fit_at(series, hand, ends)
            unlike = unlikeness(series, fits, turn_onsets(series, hand, np.maximum(fits.paths[:, 0, 0], 0)))
            if unlike.min() < (best[0] if best else np.inf):
                target = series.target[series.run_of(ends[unlike.argmin()])]
                alignment = Alignment(fits.take([unlike.argmin()]), series.step_s, ids[target] if target >= 0 else None)
                best = unlike.min(), alignment
    return best[1] if best else None
