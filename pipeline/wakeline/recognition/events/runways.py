"""Take-offs, landings, touch-and-goes and go-arounds, with no map of the runways.

The ground is wherever an aircraft taxies: slow, level, and as low as anything flies there. As in a flight manual, a
take-off runs from taxiing speed to the screen height of 50 ft, and a landing from that height to taxiing speed.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy  # loads each subpackage when it is first used

from wakeline.compiled import Floats
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.earth import ecef_m
from wakeline.geometry.kinds import AIR
from wakeline.geometry.units import FOOT_M
from wakeline.recognition.airfields import FASTEST_MPS, HIGHEST_M, LEAST_CLIMB_M, SPIKE_REPORTS
from wakeline.recognition.evidence import TrackEvidence
from wakeline.recognition.matches import BOUNDARY, Match
from wakeline.recognition.trips import runs_of

NAMES = TAKE_OFF, LANDING, TOUCH_AND_GO, GO_AROUND = "take_off", "landing", "touch_and_go", "go_around"
FAMILY = "runway"

_SCREEN_M = 50 * FOOT_M
_TAXIING, _FASTEST_TAXIING_MPS = 1 / 3, 20.0  # of cruising speed, and at most. A carrier's deck moves more slowly
_ROLL_S = 120.0  # no take-off or landing takes longer
_SETTLED_S = 10.0  # of taxiing, over which the height of the ground is read
_ROLLING_ON_S = 0.5  # at taxiing speed: no brake stops an aircraft in a shorter distance
_FLOWN_M = 2 * _SCREEN_M  # above the ground, within `_ROLL_S`: less is a bump or a fault of the altimeter
_FIELD_M, _RELIEF_M = 3000.0, 100.0  # within that range of an airfield, nothing flies so far below it
_FAULTY = 0.02  # the share of heights that may be faults
_MOST_FIXES = 20_000
_CIRCUIT_M = 1000 * FOOT_M  # an approach that is broken off has come below this height
_FINAL_M = 200 * FOOT_M  # above the lowest point: the final approach and the climb away are judged up to here
_GLIDE_DEG = (1.5, 12.0)
_ALIGNED_DEG = 25.0  # between the final approach and the climb away
_LEVEL_RUN_S = 10.0  # the shortest run on the wheels. In a go-around the climb follows the descent sooner
_SLOWED = 0.9  # of the speed on the approach, once the wheels have rolled
_UNSURE = BOUNDARY - 10.0
_EXACT_M = 2.0  # the error of the best heights, with the length of the undercarriage
_ROLLING_MPS = 3.0  # slower, it is a full stop


@dataclass(frozen=True, eq=False)
class _Flight:
    """An unbroken track, at its reports."""

    time_s: Floats
    place_m: Floats  # Earth-centred, at sea level
    alt_m: Floats
    speed_mps: Floats
    course_deg: Floats
    entity: int
    taxiing_mps: float
    error_m: float  # of a height

    def backwards(self) -> "_Flight":
        """A take-off is a landing with time reversed."""
        time_s, *series, entity, taxiing_mps, error_m = (getattr(self, each.name) for each in fields(self))
        return _Flight(-time_s[::-1], *(each[::-1] for each in series), entity, taxiing_mps, error_m)  # type: ignore[call-arg]

    def near(self, row: int, before_s: float, after_s: float) -> slice:
        first, stop = np.searchsorted(self.time_s, [self.time_s[row] - before_s, self.time_s[row] + after_s], "right")
        return slice(min(first, row), stop)


class _Roll(NamedTuple):
    screen_s: float
    taxiing_s: float
    place_m: Floats
    ground_m: float


class _Sky:
    """Where aircraft have been."""

    def __init__(self, flights: list[_Flight]) -> None:
        self.flights = flights

    @cached_property
    def _fixes(self) -> tuple["scipy.spatial.KDTree", Floats]:
        every = 1 + sum(len(flight.time_s) for flight in self.flights) // _MOST_FIXES
        flown = [
            (flight, np.flatnonzero(flight.speed_mps > 2 * flight.taxiing_mps)[::every]) for flight in self.flights
        ]
        place_m = np.concatenate([flight.place_m[rows] for flight, rows in flown])
        return scipy.spatial.KDTree(place_m), np.concatenate([flight.alt_m[rows] for flight, rows in flown])

    def over_lowest_m(self, flight: _Flight, row: int) -> float:
        """Return how far a report lies above the lowest flying near it, apart from a few spikes."""
        tree, flown_m = self._fixes
        near_m = np.sort(flown_m[tree.query_ball_point(flight.place_m[row], _FIELD_M)])
        near_m = near_m[max(SPIKE_REPORTS, round(_FAULTY * len(near_m))) :]
        return float(flight.alt_m[row] - near_m.min(initial=np.inf)) if flight.alt_m[row] < HIGHEST_M else np.inf


def runway_events(evidence: TrackEvidence) -> list[Match]:
    """Return what every aircraft did on and over runways and decks."""
    flights = _flights(evidence)
    sky, matches = _Sky(flights), []
    for flight in flights:
        landings = _landings(flight, sky)
        take_offs = [_Roll(-each.screen_s, -each.taxiing_s, *each[2:]) for each in _landings(flight.backwards(), sky)]
        rolled = _rolled(flight, landings, take_offs)
        matches += rolled + _dips(flight, sky, rolled, landings + take_offs)
    return matches


def _flights(evidence: TrackEvidence) -> list[_Flight]:
    positions, flights = evidence.positions, []
    for stretch in np.flatnonzero((positions.kind == AIR) & (np.diff(positions.offsets) > SPIKE_REPORTS)).tolist():
        rows, entity = slice(*positions.offsets[stretch : stretch + 2]), int(positions.entity[stretch])
        time_s, lat, lon, alt_m = (column[rows] for column in positions.columns)
        if alt_m.min() < HIGHEST_M and np.ptp(alt_m) > _FLOWN_M:
            motion, alt_m = (
                evidence.smoother.sample(entity, time_s),
                scipy.ndimage.median_filter(alt_m, SPIKE_REPORTS, mode="nearest"),
            )
            taxiing_mps = min(_TAXIING * evidence.cruising_mps[entity], _FASTEST_TAXIING_MPS)
            series = time_s, np.column_stack(ecef_m(lat, lon, 0.0 * lat)), alt_m, motion.speed_mps, motion.course_deg
            flights.append(_Flight(*series, entity, taxiing_mps, _height_error_m(alt_m)))
    return flights


def _height_error_m(alt_m: Floats) -> float:
    """A height that is rounded, as a transponder's is, holds and then steps. It may be half a step off."""
    steps_m = np.abs(np.diff(alt_m))
    lone_m = steps_m[1:-1][(steps_m[:-2] == 0) & (steps_m[1:-1] > 0) & (steps_m[2:] == 0)]
    return _EXACT_M + min(float(np.median(lone_m)) / 2 if len(lone_m) else 0.0, _SCREEN_M)


def _landings(flight: _Flight, sky: _Sky) -> list[_Roll]:
    found, since = [], 0
    for first, stop in runs_of(flight.speed_mps < flight.taxiing_mps).tolist():
        settled = slice(first, min(max(flight.near(first, 0.0, _SETTLED_S).stop, first + 3), stop))
        ground_m, before = float(np.median(flight.alt_m[settled])), flight.near(first, _ROLL_S, 0.0).start
        before, since = max(before, since), stop
        height_m = flight.alt_m[before:first] - ground_m
        # A position that freezes in the air stops dead, where an aircraft rolls on.
        rolled_m = np.linalg.norm(flight.place_m[settled.stop - 1] - flight.place_m[first])
        rolls_on = rolled_m > _ROLLING_ON_S * flight.taxiing_mps
        level = np.ptp(flight.alt_m[settled]) <= max(_SCREEN_M, 2 * flight.error_m)
        if rolls_on and level and height_m.max(initial=0.0) > _FLOWN_M + flight.error_m:
            screen = before + np.flatnonzero(height_m > _SCREEN_M + flight.error_m)[-1]
            if _glides(flight, screen, before) and sky.over_lowest_m(flight, first) < _RELIEF_M:
                found.append(_Roll(flight.time_s[screen], flight.time_s[first], flight.place_m[first], ground_m))
    return found


def _glides(flight: _Flight, row: int, earliest: int) -> bool:
    """Return whether the aircraft came down to this report in flight, and not by a leap of the altimeter."""
    above = np.flatnonzero(flight.alt_m[earliest:row] > flight.alt_m[row] + flight.error_m)
    if not len(above):
        return False
    higher = earliest + above[-1]
    run_m = np.linalg.norm(flight.place_m[row] - flight.place_m[higher])
    return bool(run_m > flight.taxiing_mps * (flight.time_s[row] - flight.time_s[higher]))


def _rolled(flight: _Flight, landings: list[_Roll], take_offs: list[_Roll]) -> list[Match]:
    """Return the landings and take-offs. One of each with no stop and no taxiing between is a touch-and-go."""
    matches, left = [], {each.taxiing_s: each for each in take_offs}
    for landing in landings:
        next_s = min((at_s for at_s in left if at_s >= landing.taxiing_s), default=np.inf)
        between = (flight.time_s >= landing.taxiing_s) & (flight.time_s <= next_s)
        if next_s - landing.taxiing_s < 3 * _SETTLED_S and flight.speed_mps[between].min() > _ROLLING_MPS:
            matches.append(_match(flight, TOUCH_AND_GO, landing.screen_s, left.pop(next_s).screen_s))
        else:
            matches.append(_match(flight, LANDING, landing.screen_s, landing.taxiing_s))
    return matches + [_match(flight, TAKE_OFF, each.taxiing_s, each.screen_s) for each in left.values()]


class _Dip(NamedTuple):
    """The rows of a descent and a climb: the lowest, and the nearest to it above the screen and above `_FINAL_M`."""

    high_in: int
    low_in: int
    lowest: int
    low_out: int
    high_out: int


def _dips(flight: _Flight, sky: _Sky, rolled: list[Match], rolls: list[_Roll]) -> list[Match]:
    """Return the approaches that end in a climb straight ahead, without slowing to taxiing speed."""
    from scipy.signal import find_peaks  # slow to import

    matches: list[Match] = []
    for row in find_peaks(-flight.alt_m, prominence=LEAST_CLIMB_M)[0].tolist():
        around = flight.near(row, _ROLL_S, _ROLL_S)
        height_m = flight.alt_m[around] - flight.alt_m[row]
        low, high = (around.start + np.flatnonzero(height_m > at_m) for at_m in (_SCREEN_M + flight.error_m, _FINAL_M))
        if not len(high) or not high[0] < row < high[-1]:
            continue
        dip = _Dip(high[high < row][-1], low[low < row][-1], row, low[low > row][0], high[high > row][0])
        start_s, end_s = flight.time_s[[dip.low_in, dip.low_out]]
        told = any(match.start_s < end_s and match.end_s > start_s for match in matches + rolled)
        if not told and _is_approach(flight, dip) and (over_m := sky.over_lowest_m(flight, row)) < _CIRCUIT_M:
            name, quality, reason = (GO_AROUND, 100.0, "") if over_m > _RELIEF_M else _outcome(flight, dip, rolls)
            matches.append(_match(flight, name, start_s, end_s)._replace(quality=quality, reason=reason))
    return matches


def _is_approach(flight: _Flight, dip: _Dip) -> bool:
    """Return whether a dip is a glide and a powered climb on one course. A dive is fastest at the bottom."""
    for high, steepest_deg in ((dip.high_in, _GLIDE_DEG[1]), (dip.high_out, 2 * _GLIDE_DEG[1])):
        low = dip.low_in if high == dip.high_in else dip.low_out
        low += (low == high) * np.sign(dip.lowest - high)
        run_m = np.linalg.norm(flight.place_m[high] - flight.place_m[low])
        if not _GLIDE_DEG[0] < np.degrees(np.arctan2(flight.alt_m[high] - flight.alt_m[low], run_m)) < steepest_deg:
            return False
    course_deg, speed_mps = (
        flight.course_deg[dip.lowest : dip.high_out + 1],
        flight.speed_mps[dip.low_in : dip.low_out + 1],
    )
    glide_mps, climb_mps = (flight.speed_mps[first : last + 1].mean() for first, last in (dip[:2], dip[3:]))
    fastest_mps = min(
        FASTEST_MPS, climb_mps / _SLOWED, glide_mps / _SLOWED**2
    )  # it gathers speed as the power comes on
    aligned = np.abs(wrap_180(course_deg - course_deg[0])).max() < _ALIGNED_DEG
    return bool(aligned and flight.taxiing_mps < speed_mps.min() and np.median(speed_mps) < fastest_mps)


def _outcome(flight: _Flight, dip: _Dip, rolls: list[_Roll]) -> tuple[str, float, str]:
    """Return whether the wheels touched, as a name, with a quality and a reason."""
    floor_m, place_m = flight.alt_m[dip.lowest], flight.place_m[dip.lowest]
    grounds_m = [each.ground_m for each in rolls if np.linalg.norm(each.place_m - place_m) < _FIELD_M]
    over_m = floor_m - np.median(grounds_m) if grounds_m else np.nan
    if over_m > 2 * flight.error_m + _EXACT_M:
        return GO_AROUND, 100.0, f"came down to {over_m:.0f} m above the ground"
    fine = flight.error_m < _SCREEN_M / 2
    if grounds_m and fine:
        return TOUCH_AND_GO, 100.0, ""
    # Where the ground is unknown or the heights are coarse, a run on the wheels shows as level, and as slowing.
    level_s = _reaches_s(flight, dip.high_out, dip.low_out, floor_m) - _reaches_s(
        flight, dip.high_in, dip.low_in, floor_m
    )
    slowed = (
        flight.speed_mps[dip.low_in : dip.low_out + 1].min()
        < _SLOWED * flight.speed_mps[dip.high_in : dip.low_in + 1].mean()
    )
    if level_s >= 1.5 * _LEVEL_RUN_S and slowed:
        return TOUCH_AND_GO, 100.0, ""
    if level_s < (_LEVEL_RUN_S if fine else _LEVEL_RUN_S / 2):
        return GO_AROUND, 100.0, ""
    return TOUCH_AND_GO if slowed else GO_AROUND, _UNSURE, "the heights do not show whether the wheels touched"


def _reaches_s(flight: _Flight, high: int, low: int, floor_m: float) -> float:
    """Return when the slope through two reports, carried on, comes down to the floor."""
    left_m = max(flight.alt_m[low] - floor_m - 2 * (flight.error_m - _EXACT_M), 0.0)
    return float(
        flight.time_s[low]
        + (flight.time_s[low] - flight.time_s[high]) * left_m / max(flight.alt_m[high] - flight.alt_m[low], 1.0)
    )


def _match(flight: _Flight, name: str, start_s: float, end_s: float) -> Match:
    return Match(name, float(start_s), float(end_s), 100.0, flight.entity, family=FAMILY)
