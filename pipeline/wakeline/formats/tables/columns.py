"""Which column of a table holds what, and in which unit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from wakeline.errors import WakelineError
from wakeline.formats.tables.grid import TableGrid, simplified
from wakeline.formats.tables.layouts import COMMON, FIELDS, LAYOUTS, Layout
from wakeline.formats.tables.times import DATE_ORDERS, DateOrder
from wakeline.geometry.kinds import KINDS
from wakeline.traces.schema import DTYPES

Basis = Literal["habit", "stated", "user"]  # for a unit: the name alone, a unit in the table, or --unit

LOCAL_AXES: tuple[str, ...] = ("east_m", "north_m", "up_m", "down_m")
_NAMEABLE = (*DTYPES, "date", "zone", "position", "climb_mps", *LOCAL_AXES)
_ALIASES = {"id": "entity", "altitude": "alt_m", "latitude": "lat", "longitude": "lon"}


class NotTracksError(WakelineError):
    """Nothing in the file looks like a recording."""


@dataclass(frozen=True)
class Hints:
    """What the user says about recordings that their files do not."""

    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)  # by our name for a column, or by theirs
    date_order: str | None = None
    origin: str | Sequence[float] | None = None  # of local east, north and up: "LAT,LON", or "LAT,LON,HEIGHT_M"
    kind: str | None = None  # of the entities whose file does not state theirs

    def __post_init__(self) -> None:
        if self.origin is not None:
            object.__setattr__(self, "origin", _origin(self.origin))
        if self.kind not in (None, *KINDS):
            raise WakelineError(f"--kind {self.kind}: is no kind of entity. Use {', '.join(KINDS)}.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise WakelineError(f"--date-order {self.date_order}: is no date order. Use {', '.join(DATE_ORDERS)}.")
        named = {}
        for ours, theirs in self.columns.items():
            if _field_named(ours) is None:
                ours, theirs = theirs, ours
            if (name := _field_named(ours)) is None:
                raise WakelineError(
                    f"--column {theirs}={ours}: traces have no column {theirs!r}. Use one of {', '.join(_NAMEABLE)}."
                )
            named[name] = theirs
        object.__setattr__(self, "columns", named)

    def dates(self, usual: str | None = None) -> DateOrder:
        cure = "Pass --date-order dmy, mdy or ymd, or write dates as 2024-02-01."
        return DateOrder(self.date_order, usual, cure)


@dataclass(frozen=True)
class Column:
    place: int
    name: str
    scale: float | None  # to the traces table's unit; None if nothing says
    basis: Basis = "stated"
    is_named: bool = False  # by the user


def _origin(given: str | Sequence[float]) -> tuple[float, float, float]:
    """Return latitude, longitude and height above sea level in metres."""
    parts = given.split(",") if isinstance(given, str) else given
    try:
        lat, lon, height_m = (*map(float, parts), 0.0) if len(parts) == 2 else map(float, parts)
    except (TypeError, ValueError):
        lat = lon = height_m = math.nan
    if not (abs(lat) <= 90 and abs(lon) <= 180 and math.isfinite(height_m)):
        raise WakelineError(
            f"--origin {given}: is no position. Give latitude and longitude in degrees, such as 40.68,-74.03, "
            "and after them the height in metres if it is not sea level."
        )
    return lat, lon, height_m


def _field_named(name: str) -> str | None:
    name = _ALIASES.get(name.strip().lower(), name.strip().lower())
    return next((ours for ours in _NAMEABLE if name in (ours, ours.partition("_")[0])), None)


@cache
def _units(name: str) -> dict[str, float]:
    return {simplified(unit): scale for units, scale in FIELDS[name].units.items() for unit in units.split()}


@cache
def _spellings(name: str, names: str) -> dict[str, tuple[int, float | None, Basis]]:
    """Return every header that means this field, with its rank and the scale that it implies."""
    spellings: dict[str, tuple[int, float | None, Basis]] = {}
    for rank, entry in enumerate(names.split()):
        base, _, usual = entry.partition(":")
        for word in ("", *FIELDS[name].qualifiers.split()):
            spellings.setdefault(base + word, (rank, _units(name).get(usual), "habit"))
            for unit, scale in _units(name).items():
                for suffix in (unit + word, word + unit, f"in{unit}{word}"):
                    spellings.setdefault(base + suffix, (rank, scale, "stated"))
    return spellings


@cache
def _known_headers() -> dict[str, str]:
    known: dict[str, str] = {}
    for layout in (*LAYOUTS, COMMON):
        for name, common in FIELDS.items():
            known |= dict.fromkeys(_spellings(name, layout.columns.get(name, common.names)), name)
    return known


def header_score(names: Sequence[str], hints: Hints) -> int:
    """Return how many of our columns a row names; a position counts most."""
    given = {simplified(theirs): ours for ours, theirs in hints.columns.items()}
    fields = {given.get(name) or _known_headers().get(name) for name in map(simplified, names)} - {None}
    return len(fields) + 10 * (
        {"lat", "lon"} <= fields or {"position", "time"} <= fields or {"east_m", "north_m", "time"} <= fields
    )


def find_columns(grid: TableGrid, hints: Hints) -> tuple[Layout, dict[str, Column]]:
    simple = [simplified(name) for name in grid.names]
    layout = next((layout for layout in LAYOUTS if set(layout.marks.split()) <= set(simple)), COMMON)
    columns = {}
    for name, common in FIELDS.items():
        spellings = _spellings(name, layout.columns.get(name, common.names))
        given = simplified(hints.columns.get(name, ""))
        if given and given in simple:
            place = simple.index(given)
            _, scale, basis = spellings.get(given, (0, _suffix_scale(name, grid.names[place]), "stated"))
            columns[name] = Column(place, grid.names[place], scale, basis, is_named=True)
        elif found := [(spellings[header][0], place) for place, header in enumerate(simple) if header in spellings]:
            place = min(found)[1]
            columns[name] = Column(place, grid.names[place], *spellings[simple[place]][1:])
    taken = {simplified(theirs) for theirs in hints.columns.values()}
    columns = {name: at for name, at in columns.items() if name in hints.columns or simple[at.place] not in taken}
    for name, column in columns.items():
        if unit := unit_scale(name, "".join(grid.below[column.place : column.place + 1])):
            columns[name] = replace(column, scale=unit, basis="stated")
    if {"lat", "lon"} <= columns.keys():
        columns.pop("position", None)
    for name in _unused_coordinates(columns):
        columns.pop(name, None)
    if "heading_deg" in columns:
        columns.pop("magnetic_deg", None)
    for name in ("date", "sent"):
        if name in columns and "time" in columns and columns[name].place == columns["time"].place:
            del columns[name]
    _check_complete(grid, columns, hints)
    return layout, _with_given_units(columns, hints)


def _unused_coordinates(columns: dict[str, Column]) -> Sequence[str]:
    """Local axes serve where there are no latitudes, or where the user names them. One height is enough."""
    geodetic = ("lat", "lon", "position")
    if not {"east_m", "north_m", "time"} <= columns.keys():
        return () if {"east_m", "north_m", "entity"} <= columns.keys() and not columns.keys() & geodetic else LOCAL_AXES
    if ({"lat", "lon"} <= columns.keys() or "position" in columns) and not columns["east_m"].is_named:
        return LOCAL_AXES
    heights = sorted(
        (name for name in ("alt_m", "up_m", "down_m") if name in columns), key=lambda name: not columns[name].is_named
    )
    return (*geodetic, *heights[1:])


def absent_note(theirs: str) -> str:
    return f"has no column {theirs!r}, which --column names"


def absent_notes(grid: TableGrid, hints: Hints) -> list[str]:
    """Return a note for each column that the user named and that this table lacks. Another table may have it."""
    headers = set(map(simplified, grid.names))
    return [absent_note(theirs) for theirs in hints.columns.values() if simplified(theirs) not in headers]


def unit_scale(name: str, unit: str) -> float | None:
    return _units(name).get(simplified(unit))


def _suffix_scale(name: str, header: str) -> float | None:
    """Return the scale of the unit that ends a header, as in `Höhe (ft)`."""
    for mark in "([_ ":
        if mark in header and (unit := simplified(header.rpartition(mark)[2])) in _units(name):
            return _units(name)[unit]
    return None


def _with_given_units(columns: dict[str, Column], hints: Hints) -> dict[str, Column]:
    for key, unit in hints.units.items():
        theirs = [name for name, column in columns.items() if simplified(column.name) == simplified(key)]
        name = theirs[0] if theirs else _field_named(key)
        if name is None or not _units(name):
            raise WakelineError(f"--unit {key}={unit}: no column {key!r} has a unit. Write it like --unit alt_m=ft.")
        if simplified(unit) not in _units(name):
            known = ", ".join(units.split()[0] for units in FIELDS[name].units)
            raise WakelineError(f"--unit {key}={unit}: {unit!r} is no unit of {name}. Use one of {known}.")
        if name == "alt_m":
            name = next((axis for axis in ("up_m", "down_m") if axis in columns), name)
        if name in columns:
            columns[name] = replace(columns[name], scale=_units(name)[simplified(unit)], basis="user")
    return columns


def _check_complete(grid: TableGrid, columns: dict[str, Column], hints: Hints) -> None:
    placed = "position" in columns or "east_m" in columns
    missing = [name for name in (("time",) if placed else ("lat", "lon", "time")) if name not in columns]
    if not missing:
        if "east_m" in columns and hints.origin is None:
            east, north = columns["east_m"].name, columns["north_m"].name
            raise WakelineError(
                f"{grid.source}: has local positions in {east!r} and {north!r}, and no latitude or longitude. Say "
                "where they are measured from with --origin LAT,LON, such as --origin 54.5,10.3. If they are degrees, "
                f"pass --column lon={east} --column lat={north}."
            )
        return
    shown = ", ".join(repr(name[:30]) for name in grid.names[:20] if name) + (", …" if len(grid.names) > 20 else "")
    words = {"lat": "latitude", "lon": "longitude", "time": "time"}
    lacking = " or ".join(words[name] for name in missing)
    cure = " ".join(f"--column {name}=NAME" for name in missing)
    if len(missing) == 3 and len(columns) < 2 and not hints.columns:
        raise NotTracksError(
            f"{grid.source}: holds no positions. It is not ACMI, NMEA, GPX or IGC, nor a table with a {lacking} "
            f"column (its header reads {shown or 'nothing'}). If it is a table of tracks, name them with {cure}."
        )
    raise WakelineError(f"{grid.source}: has no {lacking} column among {shown}. Name it with {cure}.")
