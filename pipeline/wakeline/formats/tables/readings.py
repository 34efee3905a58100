"""How to read what a table's headers leave open: list the readings that its cells allow, and let its motion choose.

The usual reading stands unless the speeds and directions that the table reports contradict it and fit another. Where
they cannot tell two readings apart, the table is refused with the options that would.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.errors import WakelineError
from wakeline.formats.ais import NO_HEADING, are_no_speed
from wakeline.formats.tables import angles
from wakeline.formats.tables.columns import Column
from wakeline.formats.tables.counts import EPOCH, HHMM, HHMMSS, SECONDS, Clock
from wakeline.formats.tables.frames import CoordinateFrame
from wakeline.formats.tables.grid import simplified
from wakeline.formats.tables.legs import LEAST_LEGS, Legs, Sample, typical
from wakeline.geometry.units import FOOT_M, KNOT_MPS
from wakeline.traces.kinds import HIGHEST_LAKE_M, SLOWEST_AIRCRAFT_MPS

_SPEED_UNITS = {"m/s": 1.0, "knots": KNOT_MPS, "km/h": 1 / 3.6, "mph": 5280 * FOOT_M / 3600}
_IMPERIAL_MPS = (KNOT_MPS, _SPEED_UNITS["mph"], FOOT_M)
# A misfit is the median of |log(speed by the positions / reported speed)|.
_FITS, _CONTRADICTS = 0.1, 0.2
_NO_UNIT = 0.4  # even an airspeed in a gale comes nearer to the speed over the ground
_ORDERS_APART = 2.0  # beside such a misfit, a rough fit is proof
_FAR_TOO_SLOW = 0.02  # of the reported speed: no unit of speed explains it, so even one leg faults the clock
_EXACTLY = 0.03  # a bias so small is no coincidence
_CLOSER = 3.0  # a reading must fit this many times as closely as the usual one to cast doubt on it
_STEADIER = 0.5  # in roughness; reading HHMMSS as seconds adds 1 or more at each minute, for steps up to a minute
_LEG_S = 5.0  # a feed's times may be a second off
_CRAWLING_MPS, _HYPERSONIC_MPS = 0.35, 3_000.0  # the first is the speed of sound, with milliseconds read as seconds
_CONVINCING_LEGS = 10
_CEILING_M, _BALLOON_MPS, _ROCKET_MPS = 20_000.0, 60.0, 700.0  # between these speeds, nothing cruises higher
_HIGHEST_BOAT_M = 500.0  # the large lakes lie lower
_GPS_NAMES = re.compile("sog|gps|ele")  # a receiver gives knots beside metres, and an aircraft knots beside feet
_AVIATION_UNIT = re.compile(r"(?i)(^|[\W_])(kts?|kn|knots|k[icte]as|fpm|ft|feet)\W*$")
_UNFIT, _FITS_OTHERWISE, _FITS_AS_USUAL = range(3)


@dataclass(frozen=True)
class PaceReading:
    """One reading of the clock and the speed column."""

    clock: Clock
    unit: str
    unit_mps: float
    bias: float = math.nan  # the median of the logarithm
    misfit: float = math.nan
    scatter: float = math.nan  # the misfit that the best factor would leave
    grade: int | None = None  # None if the table gives no evidence


@dataclass(frozen=True)
class FrameReading:
    """A frame, with the readings of the other columns that suit it best."""

    frame: CoordinateFrame
    legs: Legs
    pace: PaceReading
    steering: int | None  # the grade of the course, or else of the heading


@dataclass
class ColumnReadings:
    source: str
    columns: Mapping[str, Column]
    numbers: dict[str, Floats]  # those with no unit, and speeds, as written; `settle` converts them in place
    counts: Floats  # the time column's numbers, which each clock turns into seconds
    clocks: list[Clock]
    notes: list[str]
    is_ais: bool
    is_noaa: bool
    headers: Sequence[str]  # all of them, since a column that is not read may still show the table's units

    def settle(self, frames: list[CoordinateFrame], sample: Sample, time_us: Ints, origin_m: float) -> Clock:
        """Put positions and converted columns into `numbers`, and return the clock."""
        with np.errstate(all="ignore"):
            self._put_steadiest_clock_first(frames[0], sample)
            least_s = _LEG_S if len(self.clocks) == 1 else 0.0
            trials = (self._trial(frame, sample.legs(frame.positions, time_us, least_s)) for frame in frames)
            usual = next(trials)
            doubted = usual.pace.misfit > _EXACTLY or usual.steering != _FITS_AS_USUAL or usual.frame.needs_courses
            chosen = self._chosen(usual, list(trials)) if doubted else usual
            frame, legs, pace = chosen.frame, chosen.legs, chosen.pace
            leg_s = self._leg_s(legs, pace.clock)
            self._check_clock(chosen, leg_s)
            self.notes += [frame.text] if frame.text else []
            self.numbers["lat"], self.numbers["lon"] = frame.positions(slice(None))
            if "speed_mps" in self.numbers:
                self._settle_speed(pace)
            if "alt_m" in self.numbers:
                self._settle_height(chosen, leg_s)
            elif frame.up is not None and frame.unit_m is not None:
                self.numbers["alt_m"] = origin_m + frame.up * frame.unit_m
            self._settle_angles(legs, leg_s)
        return pace.clock

    def _name(self, field: str) -> str:
        return repr(self.columns[field].name)

    def _note(self, field: str, unit: str) -> None:
        self.notes.append(f"{self._name(field)} names no unit, and is read as {unit}; --unit {field}=… changes it")

    def _leg_s(self, legs: Legs, clock: Clock) -> Floats:
        return np.asarray(clock.seconds(self.counts[legs.end]) - clock.seconds(self.counts[legs.start]))

    def _put_steadiest_clock_first(self, frame: CoordinateFrame, sample: Sample) -> None:
        """Digits read as a count leap at each minute, and a count read as digits does the opposite."""
        if len(self.clocks) < 2 or not self.clocks[1].usual:
            return
        first, second, *others = self.clocks
        counts = self.counts[sample.rows]
        rough, other = (sample.roughness(frame.positions, clock.seconds(counts)) for clock in (first, second))
        gain = rough - other
        if gain > _STEADIER:
            first, second = second, first
        self.clocks = [first, second, *others] if others or abs(gain) <= _STEADIER else [first]

    def _trial(self, frame: CoordinateFrame, legs: Legs) -> FrameReading:
        grades = (self._steering(name, frame, legs) for name in ("course_deg", "heading_deg") if name in self.numbers)
        steering = next((grade for grade in grades if grade is not None), None)
        return FrameReading(frame, legs, self._pace(frame, legs), steering)

    def _direction(self, name: str, legs: Legs) -> angles.Angle:
        return angles.direction(self.numbers[name], self.columns[name], legs, self.is_noaa)

    def _steering(self, name: str, frame: CoordinateFrame, legs: Legs) -> int | None:
        written = self.numbers[name][legs.start]
        if np.isin(written, (0, 360, NO_HEADING)).all():  # what stands for no sensor
            return None
        angle = self._direction(name, legs)
        off_deg = angle.off_deg / (2 if name == "heading_deg" else 1)  # wind and current turn the nose off the track
        if not off_deg < angles.ON_COURSE_DEG:
            return _UNFIT if off_deg > angles.OFF_COURSE_DEG else None
        # On a flat plane, a yaw from east is the mirror image of one from north. Only an axis that points up tells.
        oriented = frame.unit_m is None or (frame.up is not None and typical(frame.up[legs.start]) > 0)
        is_usual = not angle.from_east or (oriented and angles.is_yaw(self.columns[name]))
        return _FITS_AS_USUAL if is_usual else _FITS_OTHERWISE

    def _speed_units(self, frame: CoordinateFrame) -> tuple[dict[str, float], dict[str, float]]:
        """Return the units that need no proof, the likeliest first, and those that do."""
        column = self.columns["speed_mps"]
        units = ({"knots": KNOT_MPS} if self.is_ais else {}) | _SPEED_UNITS
        units |= {"ft/s": FOOT_M} if frame.unit_m == FOOT_M else {}
        units |= {"tenths of a knot": KNOT_MPS / 10} if self.is_ais else {}
        if column.scale is None:
            return units, {}
        name = next((name for name, unit_mps in units.items() if math.isclose(unit_mps, column.scale)), "its unit")
        return {name: column.scale}, {} if column.basis == "user" else units

    def _pace(self, frame: CoordinateFrame, legs: Legs) -> PaceReading:
        if "speed_mps" not in self.numbers:
            return PaceReading(self.clocks[0], "", 1.0)
        written, (usual_units, other_units) = self.numbers["speed_mps"], self._speed_units(frame)
        unavailable = (are_no_speed(written[legs.start]) | are_no_speed(written[legs.end])) & self.is_ais
        reported = np.where(unavailable, np.nan, legs.mean(written))
        ratios = legs.length_m / self._leg_s(legs, self.clocks[0]) / reported
        least = 1 if typical(ratios, 1) < _FAR_TOO_SLOW else LEAST_LEGS

        def fit(clock: Clock, unit: str, unit_mps: float, grade: int) -> PaceReading:
            logs = np.log(legs.length_m / self._leg_s(legs, clock) / reported / unit_mps)
            bias = typical(logs, least)
            return PaceReading(
                clock, unit, unit_mps, bias, typical(np.abs(logs), least), typical(np.abs(logs - bias)), grade
            )

        usual = [fit(self.clocks[0], *unit, _FITS_AS_USUAL) for unit in usual_units.items()]
        nearest = min(usual, key=lambda pace: abs(pace.bias))
        if nearest.misfit < _FITS:
            return nearest
        if nearest.misfit > _CONTRADICTS:
            others = [fit(self.clocks[0], *unit, _FITS_OTHERWISE) for unit in other_units.items()]
            others += [fit(clock, *unit, _FITS_OTHERWISE) for clock in self.clocks[1:] for unit in usual_units.items()]
            best = min(others, key=lambda pace: pace.misfit, default=nearest)
            closely = best.misfit < _FITS and abs(best.bias) < 2 * _EXACTLY
            if closely or (best.misfit < _NO_UNIT and nearest.misfit > _ORDERS_APART):
                return best
        kept = nearest if nearest.scatter < _NO_UNIT else usual[0]
        return replace(kept, grade=_UNFIT if nearest.misfit > _CONTRADICTS else None)

    def _chosen(self, usual: FrameReading, rivals: list[FrameReading]) -> FrameReading:
        """Return the trial that the evidence proves, or else the usual one."""
        if usual.frame.needs_courses:
            if usual.steering != _FITS_AS_USUAL:
                raise self._either(rivals[0], usual, "the negative heights suggest")
            return usual
        has_unit = "speed_mps" in self.columns and self.columns["speed_mps"].scale is not None
        for rival in rivals:
            pace, steering = _gain(rival.pace.grade, usual.pace.grade), _gain(rival.steering, usual.steering)
            exact = rival.pace.grade == _FITS_AS_USUAL and abs(rival.pace.bias) < _EXACTLY
            varied, closer = rival.legs.are_varied, usual.pace.misfit > _CLOSER * max(rival.pace.misfit, _EXACTLY)
            if steering < 0 or (pace < 0 and (usual.pace.misfit < _FITS or not (steering and varied))):
                continue
            if rival.frame.rescaled:
                if pace > 0 and exact:
                    return rival
            elif steering > 0 and (pace > 0 or (usual.steering == _UNFIT and varied and pace == 0)):
                return rival
            elif steering > 0:
                raise self._either(usual, rival, "the directions in the table suggest")
            elif exact and ((has_unit and pace > 0) or (varied and closer)):
                raise self._either(usual, rival, "the speeds in the table suggest")
        return usual

    def _either(self, usual: FrameReading, rival: FrameReading, why: str) -> WakelineError:
        return WakelineError(
            f"{self.source}: {why} that {rival.frame.text}, but nothing else in it settles that. "
            f"If so, {rival.frame.cure}. If not, {usual.frame.cure}."
        )

    def _check_clock(self, trial: FrameReading, leg_s: Floats) -> None:
        """With no speed column to vouch for the clock, it must at least give speeds that something has."""
        clock, legs, vouched = trial.pace.clock, trial.legs, trial.pace.misfit < _NO_UNIT
        rivals = [HHMMSS, HHMM] if clock is HHMMSS and HHMM in self.clocks else self.clocks
        if not vouched and len(rivals) == 2:
            raise WakelineError(
                f"{self.source}: the times in {self._name('time')} could be {rivals[0].name} or "
                f"{rivals[1].name}. Write them like 2024-02-01T13:05:00Z."
            )
        if not vouched and len(self.clocks) > 1 and clock in (SECONDS, EPOCH) and len(leg_s) >= _CONVINCING_LEGS:
            speed_mps, steps = typical(legs.length_m / leg_s), legs.change(self.counts)
            whole, straight = not (steps % 1).any(), typical(np.abs(legs.turn_deg)) < angles.OFF_COURSE_DEG
            aloft = "alt_m" in self.numbers and typical(self.numbers["alt_m"][legs.start]) > HIGHEST_LAKE_M
            slowest_mps = _HYPERSONIC_MPS / 1000 if aloft else _CRAWLING_MPS
            crawls = speed_mps < slowest_mps and whole and (steps % 60).any() | (steps % 100 == 0).all()
            if straight and (crawls or (speed_mps > _HYPERSONIC_MPS and not whole)):
                raise WakelineError(
                    f"{self.source}: {self._name('time')} names no unit, and read as {clock.name} it gives a steady "
                    f"{speed_mps:.2g} m/s. Pass --unit time=ms, or s, us, ns, min or h."
                )
        if clock is HHMMSS or (len(self.clocks) > 1 and clock is not EPOCH):
            self._note("time", clock.name)
        elif "HHMM" in clock.name:
            self.notes.append(f"{self._name('time')} is read as {clock.name}")

    def _settle_speed(self, pace: PaceReading) -> None:
        column, name = self.columns["speed_mps"], self._name("speed_mps")
        if column.scale is None and pace.scatter < _FITS and pace.misfit > _NO_UNIT:
            raise WakelineError(
                f"{self.source}: {name} names no unit, and fits none: by the positions and times, 1 of it is "
                f"{pace.unit_mps * math.exp(pace.bias):.2g} m/s. Pass --unit speed_mps=UNIT, or --unit time=UNIT."
            )
        is_vouched_for = "user" in (column.basis, self.columns["time"].basis)
        if pace.scatter < _FITS and math.exp(pace.bias) < _FAR_TOO_SLOW and not is_vouched_for:
            raise WakelineError(
                f"{self.source}: {name} is {math.exp(-pace.bias):.0f} times the speed that the positions and "
                f"{self._name('time')} give. Pass --unit time=UNIT, or --unit speed_mps=UNIT, with the right one."
            )
        if column.scale is None:
            self._note("speed_mps", pace.unit)
        elif pace.unit_mps != column.scale and column.basis == "stated":
            raise WakelineError(
                f"{self.source}: by the positions and times, {name} is in {pace.unit}, which is not what the table "
                "says. Pass --unit speed_mps=UNIT with the right one."
            )
        elif pace.unit_mps != column.scale:
            self.notes.append(f"{name} is read as {pace.unit}, as the positions show; --unit speed_mps=… changes it")
        elif pace.scatter < _FITS and pace.misfit > _NO_UNIT:
            self.notes.append(f"{name} is kept, though the positions give {math.exp(pace.bias):.2g} times its speed")
        self.numbers["speed_mps"] *= pace.unit_mps

    def _settle_height(self, trial: FrameReading, leg_s: Floats) -> None:
        """A layout's habit holds for the height only as long as it does for the speed."""
        column, speed = self.columns["alt_m"], self.columns.get("speed_mps")
        habit_broken = column.basis == "habit" and speed and speed.scale not in (None, trial.pace.unit_mps)
        if column.scale is not None and not habit_broken:
            self.numbers["alt_m"] *= column.scale
            return
        in_feet = self._is_in_feet(trial, leg_s)
        self.numbers["alt_m"] *= FOOT_M if in_feet else 1.0
        self._note("alt_m", "feet" if in_feet else "metres")

    def _is_in_feet(self, trial: FrameReading, leg_s: Floats) -> bool:
        """The rate of climb knows best, then what can fly so high, then the units of the other columns."""
        legs, heights, climb = trial.legs, self.numbers["alt_m"], self.columns.get("climb_mps")
        if climb and climb.scale:
            climb_mps = legs.mean(self.numbers["climb_mps"])
            unit_m = typical(np.where(np.abs(climb_mps) > 1, climb_mps * leg_s / legs.change(heights), np.nan))
            if abs(np.log(unit_m)) < _NO_UNIT or abs(np.log(unit_m / FOOT_M)) < _NO_UNIT:
                return bool(unit_m < math.sqrt(FOOT_M))
        speeds_mps = np.append(
            legs.length_m / leg_s, self.numbers.get("speed_mps", np.empty(0))[:: len(heights) // 1000 + 1]
        )
        fast_mps, high = (
            np.nanquantile(np.append(values, 0), 0.9, method="higher") for values in (speeds_mps, heights)
        )
        if high > _CEILING_M and _BALLOON_MPS < fast_mps < _ROCKET_MPS:
            return True
        imperial = "speed_mps" in self.columns and any(math.isclose(trial.pace.unit_mps, mps) for mps in _IMPERIAL_MPS)
        if not imperial or trial.frame.unit_m == 1:
            beside_feet = "speed_mps" not in self.columns and any(map(_AVIATION_UNIT.search, self.headers))
            beside_feet &= fast_mps > SLOWEST_AIRCRAFT_MPS and not _GPS_NAMES.match(simplified(self._name("alt_m")))
            by_climb = climb is not None and climb.scale == FOOT_M / 60
            return trial.frame.unit_m == FOOT_M or by_climb or bool(beside_feet and trial.frame.unit_m is None)
        names = (simplified(self.columns[name].name) for name in ("speed_mps", "alt_m"))
        if not any(map(_GPS_NAMES.match, names)) and not self.is_ais:
            return bool(fast_mps > SLOWEST_AIRCRAFT_MPS or high > _HIGHEST_BOAT_M)
        if fast_mps > SLOWEST_AIRCRAFT_MPS and high > 0 and not self.is_ais:
            raise WakelineError(
                f"{self.source}: {self._name('alt_m')} names no unit, and beside a speed in {trial.pace.unit} it could "
                "be feet or metres. Pass --unit alt_m=ft or --unit alt_m=m."
            )
        return False

    def _settle_angles(self, legs: Legs, leg_s: Floats) -> None:
        found = {name: self._direction(name, legs) for name in ("course_deg", "heading_deg") if name in self.numbers}
        attitude = angles.attitude_units(self.numbers, self.columns, found.get("heading_deg"), legs, leg_s)
        for name, angle in (found | attitude).items():
            self.numbers[name] = angle.to_deg(self.numbers[name])
            if name in attitude or angle.unit != "degrees":
                self._note(name, angle.unit)
            if angle.from_east:
                self.notes.append(f"{self._name(name)} runs anticlockwise from east, as the positions show")


def _gain(grade: int | None, other: int | None) -> int:
    """A grade of None is a fit too rough to tell anything, which is worse only than a good one."""
    if grade is None or other is None:
        return -1 if other or grade == _UNFIT else 0
    return grade - other
