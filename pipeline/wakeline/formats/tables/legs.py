"""A sample of a table's motion, as its positions alone show it: the evidence for how to read its other columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.earth import distance_m, offset_m

Rows: TypeAlias = Ints | slice
Positions: TypeAlias = Callable[[Rows], tuple[Floats, Floats]]  # the latitudes and longitudes of some rows

LEAST_LEGS = 4  # fewer are no evidence
_SAMPLE_ROWS, _SAMPLE_LEGS = 20_000, 1_000
_STRIDES = 2 ** np.arange(9)  # in rows
_LEG_M = 30.0  # some ten times a receiver's noise
_UNDER_WAY = 0.25  # of the speed that the fastest tenth of the legs reach
_VARIED = 0.8  # the mean resultant length of doubled bearings, for a spread of about 20° either way


@dataclass(frozen=True)
class Sample:
    """The rows of some tracks, by track and time."""

    rows: Ints
    track: Ints

    @classmethod
    def of(cls, track: Ints, time_us: Ints, usable: Bools) -> "Sample":
        chosen = np.arange(track.max(initial=0) + 1) % (len(track) // _SAMPLE_ROWS + 1) == 0
        rows = np.flatnonzero(chosen[track] & usable)[: 10 * _SAMPLE_ROWS]
        rows = rows[np.lexsort((time_us[rows], track[rows]))]
        rows = rows[_changes(track[rows], time_us[rows])]
        return cls(rows, track[rows])

    def roughness(self, positions: Positions, time_s: Floats) -> float:
        """Return the total variation of the logarithm of speed. For what lies still, that of the time step."""
        lat, lon = positions(self.rows)
        step_m = np.maximum(distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:]), 1.0)
        step_s = np.where((np.diff(self.track) == 0) & (np.diff(time_s) != 0), np.abs(np.diff(time_s)), np.nan)
        return float(np.nansum(np.abs(np.diff(np.log(step_m / step_s)))))

    def legs(self, positions: Positions, time_us: Ints, least_s: float) -> "Legs":
        """Return legs under way, each as short as it can be and still stand out from the noise."""
        lat, lon = positions(self.rows)
        fresh = _changes(self.track, lat, lon)  # ADS-B repeats a position until it has a new one
        rows, track, lat, lon = self.rows[fresh], self.track[fresh], lat[fresh], lon[fresh]
        last = np.searchsorted(track, track, side="right") - 1
        starts = np.flatnonzero(np.arange(len(rows)) < last)
        starts = starts[:: len(starts) // _SAMPLE_LEGS + 1]
        ends = np.minimum(starts + _STRIDES[:, None], last[starts])
        length_m = distance_m(lat[starts], lon[starts], lat[ends], lon[ends])
        leg_s = (time_us[rows[ends]] - time_us[rows[starts]]) / 1e6
        long = (length_m >= _LEG_M) & (leg_s >= least_s)
        pick = np.where(long.any(axis=0), long.argmax(axis=0), -1), np.arange(len(starts))
        kept = long[pick] if long[pick].sum() >= LEAST_LEGS else length_m[pick] > 1
        if kept.any():
            pace = length_m[pick] / leg_s[pick]
            kept &= pace >= _UNDER_WAY * np.quantile(pace[kept], 0.9, method="lower")
        starts, ends = starts[kept], ends[pick][kept]
        beyond = np.minimum(2 * ends - starts, last[ends])
        east_m, north_m = offset_m(lat[starts], lon[starts], lat[ends], lon[ends])
        course_deg = bearing_deg(east_m, north_m)
        turn_deg = wrap_180(bearing_deg(*offset_m(lat[ends], lon[ends], lat[beyond], lon[beyond])) - course_deg)
        turn_deg[beyond - ends < ends - starts] = np.nan
        return Legs(rows[starts], rows[ends], np.hypot(east_m, north_m), course_deg, turn_deg)


@dataclass(frozen=True)
class Legs:
    start: Ints  # a row of the table
    end: Ints
    length_m: Floats
    course_deg: Floats
    turn_deg: Floats  # from this leg to the next of as many rows

    def mean(self, values: Floats) -> Floats:
        return np.asarray((values[self.start] + values[self.end]) / 2)

    def change(self, values: Floats) -> Floats:
        return np.asarray(values[self.end] - values[self.start])

    def off_course_deg(self, values: Floats, to_deg: Callable[[Floats], Floats]) -> float:
        """Return by how much a column of directions typically differs from the legs' own."""
        start_deg, end_deg = to_deg(values[self.start]), to_deg(values[self.end])
        return typical(np.abs(wrap_180(start_deg + wrap_180(end_deg - start_deg) / 2 - self.course_deg)))

    @property
    def are_varied(self) -> bool:
        """Whether the legs lie along several lines. One line fits some wrong reading by chance."""
        return len(self.start) >= LEAST_LEGS and abs(np.exp(2j * np.radians(self.course_deg)).mean()) < _VARIED


def typical(values: Floats, least: int = LEAST_LEGS) -> float:
    """Return the median of the finite values, or NaN if they are too few."""
    values = values[np.isfinite(values)]
    return float(np.median(values)) if len(values) >= least else np.nan


def _changes(*columns: Floats | Ints) -> Bools:
    changes = np.ones(len(columns[0]), dtype=bool)
    changes[1:] = np.logical_or.reduce([values[1:] != values[:-1] for values in columns])
    return changes
