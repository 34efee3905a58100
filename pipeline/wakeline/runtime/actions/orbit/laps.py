"""Circling in a track: where it is, and the circle or racetrack that it follows.

A lap is the time in which the course goes once round the compass. The track is resampled at equal steps of course, so
a glider's 20-second turn and a tanker's 20-minute lap are treated alike, and four fixes a turn are enough.

A level vector is a complex number, north + i·east, so that its angle is a compass bearing.
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wakeline.compiled import Floats, Ints, Numbers
from wakeline.errors import NothingToLearnError
from wakeline.motion.arcs import Arcs, arcs_through
from wakeline.motion.under_way import UNDER_WAY_MPS

LEAST_LAPS = 1.4  # one turn may be a manoeuvre. This much shows both ends of a racetrack, wherever it begins

_STEPS = 24  # of course in a lap
_STEP = 2 * np.pi / _STEPS
_REVERSAL = np.radians(120.0)  # turning back by more than this ends a spell; less is a correction
_MOST_DRIFT = 0.7  # of the distance run in a lap. At 1 the track no longer loops
_FEWEST_REPORTS = 2.8  # in a lap. With fewer, a moored ship's jitter seems to go round
_CLOSES = 0.02  # a lap that ends within this share of its length from its start has come full circle
_LAP_TIMES = 2.0  # a lap that is longer or shorter than the usual by this factor holds something else
_SLOWEST = 0.4  # of the usual speed in the pattern: one that slows below this in every lap is making a stop
_MOST_SWING_M = 100.0  # of height within a lap: more is an airfield's circuit, or aerobatics
_LEAST_LEG = 0.5  # radii; a circle that is flown by eye seems to have shorter ones
_LEAST_LEG_S = 8.0  # a briefer one only moves the circle, as a glider does to find the lift
_TOO_FEW = "Once its drift is taken out, the track goes round too few times to show a pattern."


class Track(NamedTuple):
    time_s: Floats
    place_m: Numbers
    alt_m: Floats

    def between(self, start_s: float, end_s: float) -> Self:
        """Return the reports in this span, and the one on either side."""
        first, stop = np.searchsorted(self.time_s, [start_s, end_s])
        return type(self)(*(part[max(first - 1, 0) : stop + 1] for part in self))

    def known(self) -> Self:
        """Return the reports that have a place. An unknown height counts as 0."""
        known = np.isfinite(self.place_m)
        return type(self)(self.time_s[known], self.place_m[known], np.nan_to_num(self.alt_m[known]))

    def seen_from(self, drift_mps: complex) -> Self:
        return self._replace(place_m=self.place_m - drift_mps * (self.time_s - self.time_s[0]))


class Spell(NamedTuple):
    """Laps of one hand, one after another."""

    track: Track
    hand: int  # 1 to the right, -1 to the left
    drift_mps: complex  # the mean velocity over whole laps
    lap_m: float  # the distance run in one
    trend_mps: complex  # of the laps' centres. Unlike the drift, it does not hang on the first lap and the last
    copied_s: float = 0.0  # so much of the end of its track repeats a single lap, and was not recorded

    @property
    def recorded_s(self) -> float:
        return self.duration_s - self.copied_s

    @property
    def duration_s(self) -> float:
        return float(self.track.time_s[-1] - self.track.time_s[0])

    @property
    def size_m(self) -> float:
        """The radius of a circle as long as a lap."""
        return self.lap_m / (2 * np.pi)

    @property
    def middle_m(self) -> complex:
        """The middle of the box round its track."""
        north_m, east_m = self.track.place_m.real, self.track.place_m.imag
        return complex(north_m.min() + north_m.max(), east_m.min() + east_m.max()) / 2

    @property
    def stays(self) -> bool:
        """Whether it moves by less than its own size."""
        return abs(self.trend_mps) * self.duration_s < self.size_m


class Pattern(NamedTuple):
    """A spell as a racetrack, whose legs may have no length."""

    laps: float
    radius_m: float
    leg_m: complex  # from one turn's centre to the other's
    speed_mps: float
    centres_m: Numbers  # of its turns, one for each half lap
    radii_m: Floats
    misshape: float  # the share of the distance that is run on other courses, or the share of the radius strayed


def find_spells(track: Track) -> list[Spell]:
    """Return the spells of circling in a track. If it is one lap that comes back to its start, that is a spell too."""
    if len(track.time_s) < 5:
        return []
    if (spells := _spells(track)) or not (again := _once_more(track)):
        return spells
    return [each._replace(copied_s=max(each.track.time_s[-1] - track.time_s[-1], 0.0)) for each in _spells(again)]


def _once_more(track: Track) -> Track | None:
    """Return the first lap twice over, if the track passes its start again on the same course and does little more."""
    path, chord_m = arcs_through(track.time_s, track.place_m), np.diff(track.place_m)
    share = np.clip(((track.place_m[0] - track.place_m[:-1]) * chord_m.conj()).real / (abs(chord_m) ** 2 + 1e-9), 0, 1)
    miss_m = np.abs(track.place_m[:-1] + share * chord_m - track.place_m[0])
    once_round = np.abs(np.abs(path.course - path.course[0]) - 2 * np.pi) < 2 * _STEP
    last = int(np.argmin(np.where(once_round, miss_m, np.inf)))
    if not once_round[last] or miss_m[last] > _CLOSES * path.run_m[last] or path.run_m[-1] > 2 * path.run_m[last]:
        return None
    lap = Track(*(part[: last + 1] for part in track))
    lap_s = (
        np.ptp(lap.time_s)
        + share[last] * np.diff(track.time_s)[last]
        + miss_m[last] * np.ptp(lap.time_s) / path.run_m[last]
    )
    later = Track(lap.time_s + lap_s, lap.place_m, lap.alt_m + lap.alt_m[-1] - lap.alt_m[0])
    return Track(*(np.append(first[:-1], second) for first, second in zip(lap, later, strict=True)))


def _spells(track: Track) -> list[Spell]:
    path, spells = arcs_through(track.time_s, track.place_m), []
    for first, last in pairwise(_reversals(path.course)):
        if abs(turned := path.course[last] - path.course[first]) < 2 * np.pi * LEAST_LAPS:
            continue
        hand = int(np.sign(turned))
        steps = _by_course(Arcs(*(part[first : last + 1] for part in path)), hand)
        steps = Arcs(*(part[1:-1] for part in steps))  # the first and last may lie on the straight ways in and out
        _, lap_s, moved_m, lap_m, _ = (part[_STEPS:] - part[:-_STEPS] for part in steps)
        loops = (np.abs(moved_m) < _MOST_DRIFT * lap_m) & (lap_m - np.abs(moved_m) > UNDER_WAY_MPS * lap_s)
        usual = loops & (np.abs(np.log(lap_s / np.median(lap_s))) < np.log(_LAP_TIMES))
        for begin, stop in np.flatnonzero(np.diff(usual, prepend=False, append=False)).reshape(-1, 2):
            if stop - begin > (LEAST_LAPS - 1) * _STEPS:
                part = track.between(steps.time_s[begin], steps.time_s[stop - 1 + _STEPS])
                drift_mps = complex(moved_m[begin:stop].sum() / lap_s[begin:stop].sum())
                trend_mps = _trend_mps(*(each[begin : stop + _STEPS] for each in (steps.time_s, steps.place_m)))
                spell = Spell(part, hand, drift_mps, float(np.median(lap_m[begin:stop])), trend_mps)
                spells += [spell] * _is_steady(spell, steps.time_s[begin : stop + _STEPS : _STEPS])
    return spells


def _trend_mps(time_s: Floats, place_m: Numbers) -> complex:
    """Return Theil's median slope of the laps' mean places, each in the first half paired with one in the last."""
    time_s, place_m = (sliding_window_view(each, _STEPS).mean(axis=1) for each in (time_s, place_m))
    half = len(time_s) // 2
    return median_point((place_m[-half:] - place_m[:half]) / (time_s[-half:] - time_s[:half]))


def median_point(points: Numbers) -> complex:
    return complex(np.median(points.real), np.median(points.imag))


def _is_steady(spell: Spell, laps_s: Floats) -> bool:
    """Return whether most laps, which begin at these times, have no stop and no climb that is given back."""
    track, slowest_mps, swings_m = spell.track.seen_from(spell.drift_mps), [], []
    for start_s, end_s in pairwise(laps_s):
        time_s, place_m, alt_m = track.between(start_s, end_s)
        slowest_mps.append((np.abs(np.diff(place_m)) / np.diff(time_s)).min() * (end_s - start_s) / spell.lap_m)
        swings_m.append(min(np.max(each - np.minimum.accumulate(each)) for each in (alt_m, -alt_m)))
    reports = np.median(np.diff(laps_s)) / np.median(np.diff(track.time_s))
    return bool(reports > _FEWEST_REPORTS and np.median(slowest_mps) > _SLOWEST and np.median(swings_m) < _MOST_SWING_M)


def has_legs(tracks: list[Track], hands: list[int]) -> bool:
    """Return whether most are racetracks: legs account for over half of what is uneven in their turning."""
    found = []
    for track, hand in zip(tracks, hands, strict=True):
        steps = _by_course(arcs_through(track.time_s, track.place_m), hand)
        leg_m, radius_m = _shape(steps)
        least_m = max(_LEAST_LEG * radius_m, _LEAST_LEG_S * np.ptp(steps.run_m) / np.ptp(steps.time_s))
        found.append(abs(leg_m) > least_m and 2 * _misshape(steps, leg_m) < _misshape(steps, 0j))
    return 2 * sum(found) > len(found)


def fit_pattern(track: Track, hand: int, legs: bool) -> Pattern:
    """Return the pattern of a spell, in the frame that its track is given in."""
    path = arcs_through(track.time_s, track.place_m)
    steps = _by_course(path, hand)
    turned, lasted_s, _, run_m, _ = (part[-1] - part[0] for part in steps)
    leg_m = _shape(steps)[0] if legs else 0j
    # A turn is judged by its middle two thirds, since a racetrack's is entered and left in many ways.
    steps = _by_course(path, hand, float(np.angle(leg_m)))
    middles = np.flatnonzero(np.round(hand * (steps.course - np.angle(leg_m)) / _STEP) % (_STEPS // 2) == _STEPS // 4)
    reach = _STEPS // 6
    turns = middles[(middles >= reach) & (middles < len(steps.course) - reach), None] + np.arange(-reach, reach + 1)
    if len(turns) < 2:
        raise NothingToLearnError(_TOO_FEW)
    radii_m = np.ptp(steps.run_m[turns], axis=1) / (2 * reach * _STEP)
    inward = 1j * hand * np.exp(1j * steps.course[turns])
    centres_m = (steps.place_m[turns] + inward * radii_m[:, None]).mean(axis=1)
    radius_m = np.median(radii_m) if legs else run_m / abs(turned)
    figures = abs(turned) / (2 * np.pi), float(radius_m), leg_m, float(run_m / lasted_s)
    strayed = _strayed(path, steps.time_s[turns[:, reach]], centres_m, radii_m) if legs else 0.0
    return Pattern(*figures, centres_m, radii_m, max(_misshape(steps, leg_m), strayed))


def wind_mps(track: Track) -> complex:
    """Return the wind in a spell of circling: the centre of the circle that the velocities over the ground lie on.

    It supposes that the airspeed does not depend on the heading. The circle is fitted by Kåsa's least squares.
    """
    velocity_mps = np.diff(track.place_m) / np.diff(track.time_s)
    terms = np.column_stack([2 * velocity_mps.real, 2 * velocity_mps.imag, np.ones(len(velocity_mps))])
    return complex(*np.linalg.lstsq(terms, np.abs(velocity_mps) ** 2)[0][:2])


def _reversals(course: Floats) -> Ints:
    """Return the places at which turning one way gives way to turning the other, between the first and the last."""
    found: list[int] = []
    lowest = highest = hand = 0
    values = course.tolist()
    for place, value in enumerate(values):
        lowest, highest = place if value < values[lowest] else lowest, place if value >= values[highest] else highest
        if hand <= 0 and value > values[lowest] + _REVERSAL:
            found, hand, highest = [*found, lowest], 1, place
        elif hand >= 0 and value < values[highest] - _REVERSAL:
            found, hand, lowest = [*found, highest], -1, place
    return np.array([*found, highest if hand > 0 else lowest])


def _by_course(path: Arcs, hand: int, through: float | None = None) -> Arcs:
    """Return the path where it first comes to each step of course. By default they count from its first."""
    turned = hand * path.course
    first = int(turned[: turned.argmax() + 1].argmin())
    furthest = np.maximum.accumulate(turned[first:])
    start = furthest[0] + (0.0 if through is None else (hand * through - furthest[0]) % _STEP)
    wanted = np.arange(start, furthest[-1], _STEP)
    after = first + np.searchsorted(furthest, wanted, side="right")
    share = (wanted - turned[after - 1]) / (turned[after] - turned[after - 1])
    return Arcs(*(part[after - 1] + share * (part[after] - part[after - 1]) for part in path))


def _whole_laps(steps: Arcs) -> tuple[Floats, Floats]:
    """Return the course of each step of a lap, and the mean distance run on it."""
    run_m = np.diff(steps.run_m)
    if len(run_m) < _STEPS:
        raise NothingToLearnError(_TOO_FEW)
    which = np.arange(len(run_m)) % _STEPS
    course = (steps.course[:-1] + steps.course[1:])[:_STEPS] / 2
    return course, np.bincount(which, run_m) / np.bincount(which)


def _shape(steps: Arcs) -> tuple[complex, float]:
    """Return a leg and the radius. With courses doubled, the two legs add up and the turns cancel."""
    course, run_m = _whole_laps(steps)
    doubled_m = (run_m * np.exp(2j * course)).sum()
    leg_m = abs(doubled_m) / 2
    return complex(leg_m * np.exp(0.5j * np.angle(doubled_m))), float((run_m.sum() - 2 * leg_m) / (2 * np.pi))


def _strayed(path: Arcs, turns_s: Floats, centres_m: Numbers, radii_m: Floats) -> float:
    """Return the mean distance from the straight legs between these turns, in radii. A channel's bends show in it."""
    between = (path.time_s >= turns_s[0]) & (path.time_s < turns_s[-1])
    leg = np.searchsorted(turns_s, path.time_s[between], side="right") - 1
    offset_m, leg_m = path.place_m[between] - centres_m[leg], np.diff(centres_m)[leg]
    share = np.clip((offset_m / leg_m).real, 0.0, 1.0)
    return float(np.abs(np.abs(offset_m - share * leg_m) / (radii_m[leg] + share * np.diff(radii_m)[leg]) - 1).mean())


def _misshape(steps: Arcs, leg_m: complex) -> float:
    """Return the total variation distance between the courses run and the pattern's, which finds a patrol's corners."""
    course, run_m = _whole_laps(steps)
    on_legs = (np.abs(np.sin(course - np.angle(leg_m))) < np.sin(2 * _STEP)) & bool(leg_m)
    turning_m = run_m[~on_legs]
    return float(np.abs(turning_m - np.median(turning_m)).sum() / run_m.sum())
