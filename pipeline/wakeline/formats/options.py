"""The reading options, which every function and command that reads a recording takes."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from wakeline.formats.tables.columns import Hints


class Reading(TypedDict, total=False):
    columns: Mapping[str, str] | None  # a table's own names for our columns: {"lat": "Breite"}
    units: Mapping[str, str] | None  # {"alt_m": "ft"}
    date_order: str | None  # how to read 01/02/2024: "dmy", "mdy" or "ymd"
    origin: str | Sequence[float] | None  # of local east, north and up: latitude, longitude and optionally height
    kind: str | None  # of the entities whose file does not state theirs


def hints_of(reading: Reading) -> Hints:
    if unknown := reading.keys() - Reading.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    given: dict[str, Any] = {name: value for name, value in reading.items() if value is not None}
    return Hints(**given)
