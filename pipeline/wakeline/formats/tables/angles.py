"""The unit and the convention of a table's angles, as its motion shows them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from wakeline.compiled import Floats
from wakeline.formats.ais import COURSE_FIELD_DEG, NO_HEADING
from wakeline.formats.tables.columns import Column
from wakeline.formats.tables.grid import simplified
from wakeline.formats.tables.legs import Legs, typical
from wakeline.geometry.units import GRAVITY_MPS2

ON_COURSE_DEG = 10.0  # noise and the curve of a leg stay within it
OFF_COURSE_DEG = 20.0
_CLEARLY_BETTER_DEG = 1.0
_RADIAN_DEG = 180 / math.pi
_FULL_TURN_RAD = 6.3  # 2π, rounded up as a log may write it
_MANOEUVRING_DEG = 5.0  # of bank or climb: beyond any value that radians can have
# Equations of motion use these symbols in radians, and so does SimConnect whatever its names say.
_USUALLY_RADIANS = ("psi", "theta", "phi", "planeheadingdegreestrue", "planepitchdegrees", "planebankdegrees")


@dataclass(frozen=True)
class Angle:
    """One reading of a column of directions."""

    unit: str
    to_deg: Callable[[Floats], Floats]
    from_east: bool = False  # and anticlockwise, as in mathematics and robotics
    off_deg: float = math.nan  # from the course that the positions show


def is_yaw(column: Column) -> bool:
    """Return whether the name leaves open from which axis the angle is measured."""
    return simplified(column.name).startswith(("yaw", "psi"))


def direction(values: Floats, column: Column, legs: Legs, twelve_bits: bool) -> Angle:
    """Return the reading of a course or heading that fits the legs clearly best, or else the usual one."""
    angles = _directions_allowed(values, column, twelve_bits)
    if is_yaw(column) or (legs.are_varied and column.basis != "user"):
        angles += [
            Angle(each.unit, lambda values, to_deg=each.to_deg: 90 - to_deg(values), True)  # type: ignore[misc]
            for each in angles
        ]
    angles = [Angle(a.unit, a.to_deg, a.from_east, legs.off_course_deg(values, a.to_deg)) for a in angles]
    if len(angles) > 1 and (negative := values[legs.start] < 0).any() and not negative.all():
        angles = _by_negative_values(angles, values, legs)
    usual, best = angles[0], min(angles, key=lambda each: each.off_deg + each.from_east * _CLEARLY_BETTER_DEG)
    if best.off_deg < min(ON_COURSE_DEG, usual.off_deg - _CLEARLY_BETTER_DEG):
        return best
    # A nose may point far from the track, but hardly stays within 6° of north while it does so.
    radians = next((each for each in angles if each.unit == "radians"), usual)
    return radians if usual.off_deg > OFF_COURSE_DEG and typical(np.abs(legs.change(values))) > 0 else usual


def _by_negative_values(angles: list[Angle], values: Floats, legs: Legs) -> list[Angle]:
    """Two readings that differ only in negative values are told apart by those alone."""
    if {each.unit for each in angles[:2]} != {"degrees", _TWELVE_BITS.unit}:
        return angles
    negative = np.where(values < 0, values, np.nan)
    first, second = (legs.off_course_deg(negative, each.to_deg) for each in angles[:2])
    return angles[1:] if second < min(first, ON_COURSE_DEG) else [angles[0], *angles[2:]]


def _scaled(unit: str, scale: float) -> Angle:
    return Angle(unit, lambda values: values if scale == 1 else values * scale)


_TWELVE_BITS = Angle(
    "degrees, with 409.6 added to the negative ones",
    lambda values: np.where(values < 0, np.round(values + COURSE_FIELD_DEG, 6), values),
)


def _directions_allowed(values: Floats, column: Column, twelve_bits: bool) -> list[Angle]:
    degrees = _scaled("degrees", column.scale or 1.0)
    low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    if column.scale is None and 0 < max(high, -low) <= _FULL_TURN_RAD and (values % 1 > 0).any():
        angles = [degrees, _scaled("radians", _RADIAN_DEG)]
        return angles[::-1] if simplified(column.name) in _USUALLY_RADIANS else angles
    if column.scale is None and high > 360 and high != NO_HEADING and low >= 0:
        return [degrees, _scaled("tenths of a degree", 0.1), _scaled("hundredths of a degree", 0.01)]
    # Twelve bits of tenths, read as signed, give −204.8 to −49.7 for the courses 204.8 to 359.9, and −49.6 for none.
    if column.scale is None and -COURSE_FIELD_DEG / 2 <= low < 0 and simplified(column.name).startswith("cog"):
        negative = values[values < 0]
        if (negative > 360.05 - COURSE_FIELD_DEG).mean() < 0.05:
            marked = twelve_bits or (high > 180 and np.isclose(negative, 360 - COURSE_FIELD_DEG).any()) or low < -180
            return [_TWELVE_BITS, degrees] if marked else [degrees, _TWELVE_BITS]
    return [degrees]


def attitude_units(
    numbers: Mapping[str, Floats], columns: Mapping[str, Column], heading: Angle | None, legs: Legs, leg_s: Floats
) -> dict[str, Angle]:
    """Return the unit of a pitch and a roll that name none and are small enough to be radians.

    In a coordinated turn the bank follows from speed and rate of turn, and the pitch is near the angle of climb. In
    straight and level motion they have the unit of the other angles.
    """
    speed_mps = legs.length_m / leg_s
    flown_rad = {"roll_deg": np.arctan(speed_mps * np.radians(legs.turn_deg) / leg_s / GRAVITY_MPS2)}
    if "alt_m" in numbers:
        flown_rad["pitch_deg"] = np.arctan2(legs.change(numbers["alt_m"]), legs.length_m)
    bare = [name for name in ("pitch_deg", "roll_deg") if name in numbers and columns[name].scale is None]
    sizes = {name: np.fmax.reduce(np.abs(numbers[name]), initial=0) for name in bare}
    small = [
        name
        for name in bare
        if (numbers[name] % 1 > 0).any()
        and sizes[name] <= (_FULL_TURN_RAD if name == "roll_deg" else math.pi / 2 + 0.01)
    ]
    shown = set()
    for name in flown_rad.keys() & small:
        flown = np.where(np.abs(flown_rad[name]) > np.radians(_MANOEUVRING_DEG), np.abs(flown_rad[name]), np.nan)
        if 0.5 < typical(np.abs(numbers[name][legs.end]) / flown) < 2:
            shown.add(name)
    if heading is not None and _is_settled(numbers["heading_deg"], heading):
        in_radians = heading.unit == "radians" or columns["heading_deg"].scale == _RADIAN_DEG
    else:
        stated = {columns[name].scale for name in ("heading_deg", "pitch_deg", "roll_deg") if name in columns}
        in_radians = _RADIAN_DEG in stated or any(simplified(columns[name].name) in _USUALLY_RADIANS for name in small)
    in_radians = (in_radians or bool(shown)) and all(name in small or not sizes[name] for name in bare)
    radians, degrees = _scaled("radians", _RADIAN_DEG), _scaled("degrees", 1.0)
    return {name: radians if in_radians or name in shown else degrees for name in small}


def _is_settled(heading_deg: Floats, heading: Angle) -> bool:
    too_large = (np.abs(heading_deg) > _FULL_TURN_RAD).any()
    return bool(heading.unit == "radians" or too_large or heading.off_deg < ON_COURSE_DEG)
