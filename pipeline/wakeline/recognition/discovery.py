"""What recurs in recordings that nobody has labelled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geometry.kinds import AIR, SEA
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.progress import progress
from wakeline.recognition.activities.learning import ROUND_AND_ROUND_DEG
from wakeline.recognition.activities.telling import STEEP_SHARE
from wakeline.recognition.calibration import resampled, shape_tolerances
from wakeline.recognition.clustering import warped_clusters
from wakeline.recognition.company import flies, gets_about
from wakeline.recognition.dtw import Singles
from wakeline.recognition.examples import LEAST_REPORTS, Example
from wakeline.recognition.scene import Scene
from wakeline.recognition.series import (
    EAST,
    HEIGHT,
    NORTH,
    RADIAN_DEG,
    TURN,
    UP,
    Readings,
    Series,
    by_report_step,
    mirrored,
    own_series,
)
from wakeline.recognition.template import Template
from wakeline.recognition.threats import AGREEMENT_DEG, threat_of
from wakeline.recognition.ticks import unbroken


class _Scales(NamedTuple):
    steps_s: tuple[float, float]
    active_dps: float  # a path that bends faster than this is manoeuvring
    pause_s: float  # and a shorter pause does not end the manoeuvre


_SCALES = {AIR: _Scales((1.0, 8.0), 1.2, 60.0), SEA: _Scales((4.0, 32.0), 0.12, 180.0)}
_POINTS, _MOST_BOUTS, _LEAST_INSTANCES, _EXAMPLES = 32, 600, 3, 3
_LEAST_BEND_DEG = 40.0
_CIRCLING_SHARE = 0.4  # of a bout's time
_LEVEL_SLOPE = 0.01  # height gained over way made


class Circles(NamedTuple):
    """What a bout shows while it goes round."""

    turned_deg: float
    turn_dps: float  # to the right
    climb_mps: float
    speed_mps: float

    @property
    def rises(self) -> int:
        """1 if it climbs, -1 if it descends, else 0."""
        return int(np.sign(self.climb_mps)) * (abs(self.climb_mps) > _LEVEL_SLOPE * self.speed_mps)


class Bout(NamedTuple):
    """A spell of manoeuvring between steady flight, turned to set out north and to bend first to the right."""

    example: Example
    values: Singles
    circles: Circles | None  # if it goes round and round
    held_deg: float = np.nan  # how far off the nose it holds the example's target


class RecurringPattern(NamedTuple):
    examples: list[Example]  # the most typical first
    instances: int
    description: str


def discover_patterns(scenes: Sequence[Scene], most: int, seed: int) -> list[RecurringPattern]:
    """Return up to `most` patterns for each kind of entity, the commonest first."""
    patterns, random = [], np.random.default_rng(seed)
    for kind in _SCALES:
        bouts = [bout for scene in progress(scenes, "Discovering") for bout in _bouts(scene, kind)]
        bouts = [bouts[place] for place in np.sort(random.permutation(len(bouts))[:_MOST_BOUTS])]
        found = _circling([bout for bout in bouts if bout.circles])
        figures = [_with_threat(bout) if kind == AIR else bout for bout in bouts if not bout.circles]
        for about_target in (True, False):
            some = [bout for bout in figures if (bout.example.target >= 0) == about_target]
            found += _patterns(some, most, seed) if len(some) >= _LEAST_INSTANCES else []
        patterns += sorted(found, key=lambda pattern: -pattern.instances)[:most]
    return patterns


def _bouts(scene: Scene, kind: int) -> list[Bout]:
    positions, scales, bouts = scene.positions, _SCALES[kind], []
    chosen = (scene.kind == kind) & (flies(positions) if kind == AIR else gets_about(positions))
    for step_s, some in by_report_step(positions, chosen, *scales.steps_s):
        for series in own_series(positions, some, step_s, 2 * step_s, quiet_dps=scales.active_dps / 4):
            readings = series.readings
            active = np.flatnonzero((readings.bend_dps > scales.active_dps) & (readings.speed_mps > UNDER_WAY_MPS))
            for first, last in _spells(series, active, scales.pause_s / step_s):
                entity, (start_s, end_s) = series.entity[series.run_of(first)], series.time_s(np.array([first, last]))
                example = Example(scene, int(entity), -1, float(start_s), float(end_s))
                values = _set_out_north(resampled(series.values[:, first : last + 1], _POINTS))
                bouts.append(Bout(example, values, _circles_in(series, slice(first, last + 1))))
    return [bout for bout in bouts if bout.example.reports >= LEAST_REPORTS]


def _circles_in(series: Series, marked: slice) -> Circles | None:
    """Return the circling in these samples, unless they are mostly something else."""
    course_deg = np.unwrap(series.readings.course_deg[marked], period=360)
    first, last = sorted((int(course_deg.argmin()), int(course_deg.argmax())))
    turned, steep = abs(float(course_deg[last] - course_deg[first])), np.abs(series.readings.climb_deg[marked]) > 45
    if turned < ROUND_AND_ROUND_DEG or steep.mean() > STEEP_SHARE:
        return None
    done = np.abs(course_deg[first : last + 1] - course_deg[first]) / turned
    first, last = first + int(np.argmax(done > 0.02)) - 1, first + int(np.argmax(done > 0.98))
    if last - first < _CIRCLING_SHARE * len(course_deg):
        return None
    turn_dps, climb_mps = (
        float(values[last] - values[first]) / ((last - first) * series.step_s)
        for values in (course_deg, series.values[HEIGHT, marked])
    )
    return Circles(turned, turn_dps, climb_mps, float(series.readings.speed_mps[marked][first : last + 1].mean()))


def _with_threat(bout: Bout) -> Bout:
    target, held_deg = threat_of(bout.example)
    return (
        bout if np.isnan(held_deg) else bout._replace(example=replace(bout.example, target=target), held_deg=held_deg)
    )


def _circling(bouts: list[Bout]) -> list[RecurringPattern]:
    """Circling is alike whatever its number of turns. The longest bouts show it best."""
    patterns = []
    for rises, words in [(1, "circles and climbs"), (0, "circles"), (-1, "circles and descends")]:
        alike = [(bout.circles, bout.example) for bout in bouts if bout.circles and bout.circles.rises == rises]
        if len(alike) >= _LEAST_INSTANCES:
            circles, examples = zip(*sorted(alike, key=lambda pair: -pair[0].turned_deg)[:_EXAMPLES], strict=True)
            turn_dps = np.mean([abs(each.turn_dps) for each in circles])
            patterns.append(RecurringPattern(list(examples), len(alike), f"{words}, at {turn_dps:.2g}°/s"))
    return patterns


def _spells(series: Series, active: Ints, pause: float) -> list[tuple[Ints, Ints]]:
    """Return the first and last sample of each bout, with a little steady flight on both sides.

    Where manoeuvres follow each other without a rest, as in a display, the pause that parts them is made shorter.
    """
    spells, bend_deg = [], series.readings.bend_dps * series.step_s
    runs = series.run_of(active)
    _, bounds = unbroken(runs, active, pause)
    for first, stop in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        samples, run = active[first:stop], runs[first]
        length, bent_deg = samples[-1] - samples[0], bend_deg[samples].sum()
        if (bent_deg > 450 or length > 4 * pause) and pause > 2 and np.diff(samples).max(initial=0) > 2:
            spells += _spells(series, samples, np.diff(samples).max() - 1)
        elif bent_deg >= _LEAST_BEND_DEG and length >= 4:
            margin = max(length // 10, 2)
            spells.append(
                (max(samples[0] - margin, series.offsets[run]), min(samples[-1] + margin, series.offsets[run + 1] - 1))
            )
    return spells


def _set_out_north(values: Singles) -> Singles:
    turned_deg = np.cumsum(values[TURN])
    if turned_deg[np.argmax(np.abs(turned_deg) >= min(np.abs(turned_deg).max(), _LEAST_BEND_DEG))] < 0:
        values = mirrored(values)
    course = values[NORTH] + 1j * values[EAST]
    course *= np.exp(-1j * np.angle(course[:2].sum()))
    values[NORTH], values[EAST] = course.real, course.imag
    return values


def _patterns(bouts: list[Bout], most: int, seed: int) -> list[RecurringPattern]:
    """Cluster the bouts' paths, and keep of each cluster those that the recogniser would call alike."""
    paths = np.array([bout.values[[EAST, NORTH, UP]].T for bout in bouts], dtype=float) / RADIAN_DEG
    count = int(np.clip(len(np.unique(paths.round(1), axis=0)) // _LEAST_INSTANCES, 1, 3 * most))
    clusters, off_centre = warped_clusters(paths, count, seed)
    values, firsts = np.concatenate([bout.values for bout in bouts], axis=1), np.arange(len(bouts)) * _POINTS
    lasts_s = np.array([bout.example.duration_s for bout in bouts])
    patterns, free = [], np.ones(len(bouts), dtype=bool)
    for cluster in np.argsort(-np.bincount(clusters), kind="stable"):
        central = int(np.argmin(np.where(clusters == cluster, off_centre, np.inf)))
        template = Template("", bouts[central].values, shape_tolerances(bouts[central].values))
        distance = template.fit(values, firsts, firsts + _POINTS, 2).distance
        distance[np.abs([bout.held_deg - bouts[central].held_deg for bout in bouts]) > AGREEMENT_DEG / 2] = np.inf
        alike = np.flatnonzero(free & (distance < 1) & (np.abs(np.log2(lasts_s / lasts_s[central])) < 1))
        if free[central] and len(alike) >= _LEAST_INSTANCES:
            free[alike] = False
            typical = [bouts[place].example for place in alike[np.argsort(distance[alike], kind="stable")[:_EXAMPLES]]]
            patterns.append(RecurringPattern(typical, len(alike), _described(bouts[central])))
    return patterns


def _described(bout: Bout) -> str:
    values, duration_s = bout.values, bout.example.duration_s
    readings = Readings(values, duration_s / (_POINTS - 1))
    turned_deg: Floats = np.cumsum(values[TURN], dtype=float)
    parts = [f"turns {turned_deg.max():.0f}°"] * bool(turned_deg.max() > 20)
    parts += [f"holds its target {bout.held_deg:.0f}° off"] * (bout.example.target >= 0)
    parts += [f"turns back {turned_deg.max() - turned_deg[-1]:.0f}°"] * bool(turned_deg.max() - turned_deg[-1] > 20)
    parts += [f"climbs at up to {readings.climb_deg.max():.0f}°"] * bool(readings.climb_deg.max() > 15)
    parts += [f"dives at up to {-readings.climb_deg.min():.0f}°"] * bool(readings.climb_deg.min() < -15)
    return ", ".join([*parts, f"in {duration_s:.0f} s"])
