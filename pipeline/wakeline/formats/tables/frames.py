"""The ways in which a table's coordinates may give positions: as named, swapped, in radians, or along local axes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.formats.tables.columns import LOCAL_AXES, Column, Hints
from wakeline.formats.tables.grid import simplified
from wakeline.formats.tables.legs import Positions, Rows
from wakeline.geometry.earth import moved
from wakeline.geometry.units import FOOT_M

_FARTHEST_START_M = 1e6  # projected and Earth-centred coordinates lie farther from their origin
_DEEP_M = -50.0


@dataclass(frozen=True)
class CoordinateFrame:
    positions: Positions
    text: str = ""  # for the summary or a refusal; empty if the columns are simply what they say
    cure: str = ""  # how the user can choose it
    rescaled: bool = False  # it differs from the usual frame only by its unit
    needs_courses: bool = False  # even as the usual frame, it is in doubt unless a column of directions bears it out
    unit_m: float | None = None  # of local axes
    up: Floats | None = field(default=None, repr=False)


def frames_allowed(
    source: str, numbers: dict[str, Floats], columns: Mapping[str, Column], hints: Hints
) -> list[CoordinateFrame]:
    """Return the frames that the coordinates allow, the usual one first. This takes them out of `numbers`."""
    if "lat" in numbers:
        return _geodetic(numbers.pop("lat"), numbers.pop("lon"), columns)
    axes = {name: numbers.pop(name) for name in LOCAL_AXES if name in numbers}
    return _local(source, axes, columns, hints)


def _geodetic(lat: Floats, lon: Floats, columns: Mapping[str, Column]) -> list[CoordinateFrame]:
    def positions(lat: Floats, lon: Floats, scale: float, rows: Rows) -> tuple[Floats, Floats]:
        return (lat[rows], lon[rows]) if scale == 1 else (lat[rows] * scale, lon[rows] * scale)

    as_named, swapped = partial(positions, lat, lon, 1), partial(positions, lon, lat, 1)
    most_lat, most_lon = (_extent(values) for values in (lat, lon))
    may_swap = max(most_lat, most_lon) <= 90
    if pair := columns.get("position"):
        frames = [CoordinateFrame(as_named, cure=_naming(position=pair))]
        other = CoordinateFrame(
            swapped, f"{pair.name!r} has the longitude first", "give each coordinate a column of its own"
        )
        return [*frames, other] if may_swap and not pair.is_named else frames
    north, east = columns["lat"], columns["lon"]
    frames = [CoordinateFrame(as_named, cure=_naming(lat=north, lon=east))]
    if may_swap and not north.is_named and not east.is_named:
        frames.append(
            CoordinateFrame(swapped, f"{north.name!r} and {east.name!r} are swapped", _naming(lat=east, lon=north))
        )
    if north.scale is None and east.scale is None and most_lat <= math.pi / 2 and most_lon <= 2 * math.pi:
        text, cure = f"{north.name!r} and {east.name!r} are in radians", "pass --unit lat=rad --unit lon=rad"
        frames.append(CoordinateFrame(partial(positions, lat, lon, 180 / math.pi), text, cure, rescaled=True))
        if simplified(north.name) == "planelatitude":  # SimConnect's own unit is the radian
            return [frames[-1], replace(frames[0], rescaled=True)]
    return frames


def _local(source: str, axes: dict[str, Floats], columns: Mapping[str, Column], hints: Hints) -> list[CoordinateFrame]:
    """An axis with no unit has that of the level ones. Axes called x, y and z are usually east, north and up."""
    assert hints.origin is not None
    lat, lon, _ = map(float, hints.origin)
    stated_m = next(filter(None, (columns[name].scale for name in ("east_m", "north_m"))), None)
    unit_m = stated_m or 1.0
    for name, values in axes.items():
        values *= (columns[name].scale or unit_m) / unit_m
    x, y, z = axes["east_m"], axes["north_m"], axes.get("up_m", -axes["down_m"] if "down_m" in axes else None)
    first, second, third = columns["east_m"], columns["north_m"], columns.get("up_m")
    if (nearest_m := np.fmin.reduce(np.hypot(x, y), initial=np.nan) * unit_m) > _FARTHEST_START_M:
        raise WakelineError(
            f"{source}: {first.name!r} and {second.name!r} are never within {nearest_m / 1000:,.0f} km of the origin, "
            "so they are a map projection or Earth-centred. Convert them to latitude and longitude."
        )

    def frame(east: Floats, north: Floats, up: Floats | None, unit_m: float, text: str, cure: str) -> CoordinateFrame:
        def positions(rows: Rows) -> tuple[Floats, Floats]:
            return moved(lat, lon, east[rows] * unit_m, north[rows] * unit_m)

        return CoordinateFrame(positions, text, cure, up=up, unit_m=unit_m)

    text = f"{first.name!r} is east and {second.name!r} north of the origin"
    cure = _naming(east=first, north=second, up=third)
    frames = [frame(x, y, z, unit_m, text + ("" if stated_m else ", in metres"), cure)]
    if stated_m is None:
        in_feet = frame(x, y, z, FOOT_M, f"{text}, in feet", "pass --unit east=ft")
        frames.append(replace(in_feet, rescaled=True))
    if first.is_named or "east" in simplified(first.name) or simplified(first.name).startswith("e"):
        return frames
    text = f"{first.name!r} is north and {second.name!r} east"
    if third and z is not None and np.isfinite(z).any() and np.nanmedian(z) * unit_m < _DEEP_M:
        down = frame(
            y, x, -z, unit_m, f"{text}, and {third.name!r} down", _naming(north=first, east=second, down=third)
        )
        return [replace(down, needs_courses=True), frames[0]]
    frames.append(frame(y, x, z, unit_m, text, _naming(north=first, east=second)))
    if third and z is not None:
        cure = _naming(east=first, north=third, up=second)
        frames.append(frame(x, z, y, unit_m, f"{second.name!r} is up and {third.name!r} north", cure))
    return frames


def _extent(values: Floats) -> float:
    """Return the size that all but a few broken or unavailable values stay within."""
    some = np.abs(values[:: len(values) // 1000 + 1])
    some = some[np.isfinite(some) & (some != 91) & (some != 181)]
    return float(np.quantile(some, 0.99)) if len(some) else math.inf


def _naming(**columns: Column | None) -> str:
    quoted = {ours: repr(each.name) if " " in each.name else each.name for ours, each in columns.items() if each}
    return "pass " + " ".join(f"--column {ours}={theirs}" for ours, theirs in quoted.items())
