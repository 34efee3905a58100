"""Manoeuvres with no fixed length. Each is a state that is held, so its example is a band of readings, not a path."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, Numbers
from wakeline.motion.positions import spread
from wakeline.recognition.matches import BOUNDARY, NEAR_MISS, Match, explained, quality_at
from wakeline.recognition.series import SEEN, Series

Measure: TypeAlias = Callable[[Series, Ints, Ints], Numbers]
"""A figure for each spell, from its first sample and its last."""


class Band(NamedTuple):
    """From `low` to `high` costs no points, and `slack` outside that reaches the boundary."""

    what: str | Measure  # a property of `Readings`, held at each sample, or a measure of the whole spell
    low: float
    high: float
    slack: float
    reason: str  # given the figure found

    def distance(self, values: Numbers) -> Floats:
        return np.asarray(np.maximum(np.maximum(self.low - values, values - self.high), 0.0) / self.slack)

    def mirrored(self) -> "Band":
        return self._replace(low=-self.high, high=-self.low)

    def holds(self, values: Numbers) -> Bools:
        return np.asarray((self.low - self.slack <= values) & (values <= self.high + self.slack))


@dataclass(frozen=True)
class Steady:
    name: str
    least_s: float
    bands: tuple[Band, ...]
    family: str = ""


def total(values: Numbers, firsts: Ints, lasts: Ints) -> Floats:
    sums = np.append(0.0, np.cumsum(values, dtype=np.float64))
    return np.asarray(sums[lasts + 1] - sums[firsts])


def turned_deg(series: Series, firsts: Ints, lasts: Ints) -> Floats:
    return np.abs(total(series.readings.turn_dps, firsts, lasts)) * series.step_s


def held(series: Series, steady: Steady, free: Bools | None = None) -> list[Match]:
    """Return the spells in which the state is held. With `free`, use only those samples, and take them from it."""
    moments = [(band, getattr(series.readings, band.what)) for band in steady.bands if isinstance(band.what, str)]
    holds = series.values[SEEN] > 0 if len(series.values) > SEEN else np.ones(series.offsets[-1], dtype=bool)
    for band, values in moments:
        holds &= band.holds(values)
    firsts, lasts = _spells(series, holds if free is None else holds & free, steady.least_s, free)
    if not len(firsts):
        return []
    samples, spell = spread(firsts, lasts + 1)

    def mean(values: Numbers) -> Floats:
        return np.asarray(np.bincount(spell, values) / (lasts + 1 - firsts))

    wholes = [(band, band.what(series, firsts, lasts)) for band in steady.bands if callable(band.what)]
    figures = [(band, mean(values[samples])) for band, values in moments] + wholes
    distances = np.array(
        [mean(np.minimum(band.distance(values[samples]), 1)) for band, values in moments]
        + [band.distance(values) for band, values in wholes]
    )
    quality = quality_at(distances.max(axis=0))
    if free is not None:
        free[samples[quality[spell] >= BOUNDARY]] = False
    listed, worst = np.flatnonzero(quality >= NEAR_MISS), distances.argmax(axis=0)
    reasons = [
        band.reason.format(values[place] if "{:+" in band.reason else abs(values[place]))
        if explained(quality[place])
        else ""
        for place in listed.tolist()
        for band, values in [figures[worst[place]]]
    ]
    return series.matches(steady.name, steady.family, firsts[listed], lasts[listed], quality[listed], reasons)


def _spells(series: Series, holds: Bools, least_s: float, free: Bools | None) -> tuple[Ints, Ints]:
    """Return the first and last samples of each spell that lasts. A short lapse does not end one."""
    samples = np.flatnonzero(holds)
    if not len(samples):
        return samples, samples
    breaks = (np.diff(samples) - 1) * series.step_s > least_s / 3
    breaks[
        np.searchsorted(samples[1:], series.offsets[(series.offsets > samples[0]) & (series.offsets <= samples[-1])])
    ] = True
    if free is not None:
        breaks |= np.diff(np.cumsum(~free)[samples]) > 0
    firsts, lasts = samples[np.append(True, breaks)], samples[np.append(breaks, True)]
    lasting = (lasts - firsts) * series.step_s >= least_s
    return firsts[lasting], lasts[lasting]
