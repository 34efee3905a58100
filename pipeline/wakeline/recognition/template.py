"""A manoeuvre as the search knows it, and the quality of a stretch of track beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, Numbers, kernel, subkernel
from wakeline.geometry.angles import wrap_180
from wakeline.recognition.dtw import UNREACHABLE, Singles, align
from wakeline.recognition.matches import explained, quality_at
from wakeline.recognition.series import (
    AHEAD,
    ASPECT,
    BEND,
    EAST,
    HEIGHT,
    NORTH,
    RANGE,
    RIGHT,
    SEEN,
    SPEED,
    TEMPO,
    TURN,
    UP,
    UPRIGHT,
    Readings,
    Series,
    mirrored,
)


class TemplateFeature(NamedTuple):
    channels: tuple[int, ...]
    reading: str  # the property of `Readings` that a person would quote
    reason: str  # given the match's reading and the examples'


FEATURES = {
    "course": TemplateFeature((EAST, NORTH), "course_deg", "turned {:.0f}° by then, the examples turn {:.0f}°"),
    "swing": TemplateFeature((), "swing_deg", "turned through {:.0f}°, the examples turn through {:.0f}°"),
    "climb": TemplateFeature((UP,), "climb_deg", "climbed at {:z.0f}°, the examples climb at {:z.0f}°"),
    "turn": TemplateFeature((TURN,), "turn_dps", "turned at {:.1f}°/s, the examples turn at {:.1f}°/s"),
    "bend": TemplateFeature((BEND,), "bend_dps", "curved at {:.1f}°/s, the examples curve at {:.1f}°/s"),
    "height": TemplateFeature((HEIGHT,), "height_m", "was {:+.0f} m from its mean height, the examples are {:+.0f} m"),
    "attitude": TemplateFeature((UPRIGHT,), "tilt_deg", "was {:.0f}° from upright, the examples are {:.0f}°"),
    "tempo": TemplateFeature((TEMPO,), "tempo", "took {:.1f} times as long as the examples"),
    "speed": TemplateFeature((SPEED,), "speed_mps", "made {:.3g} m/s, the examples make {:.3g} m/s"),
    "bearing": TemplateFeature((AHEAD, RIGHT), "off_deg", "held {:.0f}° off, the examples hold {:.0f}°"),
    "aspect": TemplateFeature(
        (ASPECT,), "aspect_deg", "was {:.0f}° off the target's nose, the examples are {:.0f}° off"
    ),
    "range": TemplateFeature((RANGE,), "range_m", "was {:.0f} m from the target, the examples are {:.0f} m from it"),
}

_UNSEEN_WEIGHT = 0.08  # of a squared error, once the target has gone
_LEAST_SEEN = 0.35
_LEEWAY_POINTS = 1


@dataclass(frozen=True, eq=False)
class Template:
    name: str
    values: Singles  # (channel, point)
    tolerance: Mapping[str, float]  # for each feature that counts, the error that brings quality down to the boundary
    mirror: bool = True
    family: str = ""
    opening: tuple[float, ...] = ()  # how the examples stand to their target as they begin; see `search.situations`
    open_ended: bool = False  # a match lasts for as long as the bearing of the last point is held

    @property
    def points(self) -> int:
        return int(self.values.shape[1])

    @property
    def relative(self) -> bool:
        return len(self.values) > AHEAD

    @cached_property
    def hands(self) -> tuple["Template", ...]:
        return (self, replace(self, values=mirrored(self.values))) if self.mirror else (self,)

    @cached_property
    def weights(self) -> Singles:
        weights = np.zeros(len(self.values), np.float32)
        for name, tolerance in self.tolerance.items():
            weights[list(FEATURES[name].channels)] = tolerance**-2.0
        weights[[HEIGHT, TEMPO]] = 0  # these judge an alignment, and have no part in making it
        return weights

    @cached_property
    def scan_weights(self) -> Singles:
        """Without the course, which means nothing until a match has been turned to lie along the template."""
        weights = self.weights.copy()
        weights[[EAST, NORTH]] = 0
        return weights

    @cached_property
    def firmness(self) -> Singles:
        """How much each point's direction counts. At the top of a stall turn it means little."""
        return np.asarray(np.minimum(1.3 * np.exp(self.values[SPEED] - self.values[SPEED].max()), 1))

    @cached_property
    def judged(self) -> list[str]:
        """The features that cost points. Beside the course, the turn rate only guides the search."""
        return [name for name in self.tolerance if name != "turn" or "course" not in self.tolerance]

    def for_series(self, series: Series) -> "Template":
        """A track with no attitude is judged without it."""
        if "attitude" not in self.tolerance or np.isfinite(series.values[UPRIGHT]).all():
            return self
        return replace(self, tolerance={name: value for name, value in self.tolerance.items() if name != "attitude"})

    def fit(self, values: Singles, firsts: Ints, stops: Ints, slack: int) -> "Fits":
        """Align the template within each window, ending in its last `slack` samples."""
        warped, paths = _fit(values, firsts, stops, slack, self.values, self.scan_weights, self.weights)
        return Fits(self, warped, paths)


@dataclass(frozen=True, eq=False)
class Fits:
    """Stretches of track, each warped onto the points of one template."""

    template: Template
    warped: Singles  # (channel, fit, point)
    paths: Ints  # (fit, first or last sample, point); negative where there is no alignment

    def _quarters(self, name: str) -> Floats:
        """Return a feature's squared error over each quarter of the manoeuvre, sliding point by point."""
        if name == "swing":
            ours, theirs = (Readings(values, 1.0).swing_deg for values in (self.warped, self.template.values))
            return np.asarray((ours[:, :1] - theirs[0]) ** 2, dtype=np.float64)
        channels, width = list(FEATURES[name].channels), max(self.template.points // 4, 1)
        gaps = self.warped[channels] - self.template.values[channels, None]
        if name == "bearing":
            gaps = self._nearest_gaps(channels)
        elif name == "height":
            gaps -= gaps.mean(axis=2, keepdims=True)
        elif name in ("course", "climb", "bend", "speed"):
            gaps *= self.template.firmness
        if self.template.relative:
            gaps *= np.sqrt(np.maximum(self.warped[SEEN], _UNSEEN_WEIGHT))
        if name == "turn":  # a rate is noisy, and what counts is the angle that it adds up to
            return np.asarray(_sliding_mean(gaps[0], width) ** 2)
        if name == "tempo":
            return np.asarray(np.log(np.maximum(gaps[0].mean(axis=1, keepdims=True) + 1, 0.1)) ** 2)
        return _sliding_mean((gaps * gaps).sum(axis=0), width)

    def _nearest_gaps(self, channels: list[int]) -> Singles:
        """Return the gap to the nearest of the points close by. A turn caught a moment early is no error of angle."""
        warped, points = self.warped[channels], self.template.points
        squares = np.full(warped.shape[1:], np.inf, np.float32)
        for shift in range(-_LEEWAY_POINTS, _LEEWAY_POINTS + 1):
            shifted = self.template.values[channels][:, None, np.clip(np.arange(points) + shift, 0, points - 1)]
            np.minimum(squares, ((warped - shifted) ** 2).sum(axis=0), out=squares)
        return np.sqrt(squares)[None]

    def error(self, name: str) -> Floats:
        """Return a feature's error over the worst quarter, so that a fault is not averaged away."""
        return np.asarray(np.sqrt(np.maximum(self._quarters(name).max(axis=1), 0.0)))

    @cached_property
    def shares(self) -> Floats:
        """(feature, fit): each judged feature's error as a share of its tolerance."""
        return np.array([self.error(name) / self.template.tolerance[name] for name in self.template.judged])

    @cached_property
    def distance(self) -> Floats:
        """1 at the boundary. The worst feature all but decides it."""
        distance = (self.shares**4).sum(axis=0) ** 0.25
        usable = self.paths[:, 0, 0] >= 0
        if self.template.relative:
            usable &= self.warped[SEEN].mean(axis=1) >= _LEAST_SEEN
        return np.where(usable, distance, np.inf)

    def take(self, which: Numbers) -> "Fits":
        return Fits(self.template, self.warped[:, which], self.paths[which])

    def reasons(self, step_s: float) -> list[str]:
        """Say where each fit lost most of its points."""
        reasons, points = [""] * len(self.paths), self.template.points
        ours, theirs = Readings(self.warped, step_s), Readings(self.template.values[:, None], step_s)
        for place, name in enumerate(self.template.judged):
            fits = np.flatnonzero((self.shares.argmax(axis=0) == place) & explained(quality_at(self.distance)))
            if not len(fits):
                continue
            quarter = self._quarters(name)[fits].argmax(axis=1)[:, None] + np.arange(max(points // 4, 1))
            found, wanted = read(name, ours)[fits], read(name, theirs)
            found, wanted = np.take_along_axis(found, quarter, axis=1), wanted[0, quarter]
            telling = np.argsort(np.abs(found - wanted), axis=1)[:, [2 * quarter.shape[1] // 3]]
            found, wanted = (np.take_along_axis(values, telling, axis=1)[:, 0] for values in (found, wanted))
            if name in ("course", "turn"):  # as the examples turn is positive, to either hand
                found, wanted = found * np.where(wanted < 0, -1, 1), np.abs(wanted)
            for fit, pair in zip(fits.tolist(), zip(found.tolist(), wanted.tolist(), strict=True), strict=True):
                reasons[fit] = FEATURES[name].reason.format(*pair)
        return reasons


def read(name: str, readings: Readings) -> Floats:
    """Return a feature as a person would quote it, for each fit and point. A course is counted from the start."""
    values = getattr(readings, FEATURES[name].reading)
    return np.asarray(
        np.cumsum(wrap_180(np.diff(values, prepend=values[:, :1])), axis=1) if name == "course" else values
    )


def _sliding_mean(values: Numbers, width: int) -> Floats:
    sums = np.zeros((len(values), values.shape[1] + 1))
    np.cumsum(values, axis=1, out=sums[:, 1:])
    return np.asarray((sums[:, width:] - sums[:, :-width]) / width)


@kernel
def _fit(
    values: Singles, firsts: Ints, stops: Ints, slack: int, template: Singles, scan_weights: Singles, weights: Singles
) -> tuple[Singles, Ints]:
    channels, points = template.shape
    warped = np.zeros((channels, len(firsts), points), np.float32)
    paths = np.full((len(firsts), 2, points), -1)
    for fit in range(len(firsts)):
        count, path = stops[fit] - firsts[fit], paths[fit]
        window = np.empty((channels, count), np.float32)
        for channel in range(channels):
            for column in range(count):
                window[channel, column] = values[channel, firsts[fit] + column]
        for attempt in range(3 if weights[EAST] > 0 else 1):
            if (
                align(window, template, weights if attempt else scan_weights, max(count - slack, 0), path)
                >= UNREACHABLE
            ):
                break
            _turn_onto(window, template, path)
        if path[0, 0] < 0:
            continue
        for point in range(points):
            first, last = path[0, point], path[1, point]
            for channel in range(channels):
                warped[channel, fit, point] = (window[channel, first] + window[channel, last]) / 2
            # The turn per point follows the warp, so that a slow turn and a quick one through one angle are alike.
            shared = (point > 0 and path[1, point - 1] == first) or (point < points - 1 and path[0, point + 1] == last)
            warped[TEMPO, fit, point] = 0.5 if shared else last - first + 1
            warped[TURN, fit, point] *= warped[TEMPO, fit, point]
        for point in range(points):
            path[0, point] += firsts[fit]
            path[1, point] += firsts[fit]
    return warped, paths


@subkernel
def _turn_onto(window: Singles, template: Singles, path: Ints) -> None:
    """Turn the window about the vertical until its courses lie closest to the template's."""
    along, across = 1e-9, 0.0
    for point in range(template.shape[1]):
        east, north = window[EAST, path[0, point]], window[NORTH, path[0, point]]
        along += east * template[EAST, point] + north * template[NORTH, point]
        across += north * template[EAST, point] - east * template[NORTH, point]
    length = np.sqrt(along * along + across * across)
    for column in range(window.shape[1]):
        east, north = window[EAST, column], window[NORTH, column]
        window[EAST, column] = (east * along + north * across) / length
        window[NORTH, column] = (north * along - east * across) / length
