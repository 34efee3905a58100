"""Tracktable's text files: a `*T*` line for each trajectory, or a `*P*` header and then a line for each point."""

import csv
import io
import re
from collections.abc import Iterator

from wakeline.errors import WakelineError
from wakeline.formats.containers import Content
from wakeline.formats.format import Format
from wakeline.formats.tables.columns import Hints
from wakeline.formats.tables.grid import grid_of
from wakeline.formats.tables.read import read_table
from wakeline.traces.cleaning.reports import Reports

_START = re.compile(rb'(?:^|[\r\n])[ "]*\*[TP]\*"?([,;|\t ]) *"?(?:[0-9a-fA-F-]{36}"?\1 *"?)?(terrestrial|cartesian)')
_TRAJECTORY, _POINTS = "*T*", "*P*"


def read_tracktable(content: Content, hints: Hints) -> Reports:
    start = _START.search(content.data)
    assert start is not None
    if start[2] != b"terrestrial":
        raise WakelineError(
            f"{content.source}: holds Tracktable's Cartesian points, which have no place on the Earth. "
            "Write them as a table with the columns id, time, x_m and y_m, and read that with --origin."
        )
    columns: dict[str, list[str | None]] = {name: [] for name in ("entity", "time", "lon", "lat")}
    broken, names = [], []
    for line, tokens in _lines(content, start[1].decode()):
        try:
            if tokens[0] == _POINTS:
                names = _point_names(tokens)[0]
                continue
            found = _trajectory(tokens) if tokens[0] == _TRAJECTORY else _points(names, tokens, 1)
        except (ValueError, IndexError):
            broken.append(line)
            continue
        rows = len(columns["time"])
        for name in dict.fromkeys([*columns, *found]):
            columns.setdefault(name, [None] * rows).extend(found.get(name, [None] * len(found["time"])))
    return read_table(grid_of(content.source, "Tracktable", columns, broken=broken), content.stem, hints)


def _lines(content: Content, separator: str) -> Iterator[tuple[int, list[str]]]:
    text = io.StringIO(content.data.decode(), newline="")
    reader = csv.reader(text, delimiter=separator, escapechar="\\", skipinitialspace=separator != " ")
    try:
        for tokens in reader:
            if any(tokens) and not tokens[0].startswith("#"):
                yield reader.line_num, [tokens[0].strip(), *tokens[1:]]
    except csv.Error as error:
        raise WakelineError(f"{content.source}, line {reader.line_num}: {error}. Export the file again.") from error


def _trajectory(tokens: list[str]) -> dict[str, list[str | None]]:
    """The header is an optional UUID, the domain, the number of points, and properties as name, type and value."""
    at = 2 if tokens[1] == "terrestrial" else 3
    count, end = _count(tokens[at]), at + 2 + 3 * _count(tokens[at + 1])
    names, used = _point_names(tokens[end:])
    points = _points(names, tokens[end + used :], count)
    properties = zip(tokens[at + 2 : end : 3], tokens[at + 4 : end : 3], strict=True)
    return {name: [value or None] * count for name, value in properties} | points


def _point_names(tokens: list[str]) -> tuple[list[str], int]:
    """Return the fields of a point, and the length of the header that declares them."""
    dimensions, has_id, has_time, properties = map(_count, tokens[2:6])
    if (tokens[0].strip(), dimensions, has_id, has_time) != (_POINTS, 2, 1, 1):
        raise ValueError(tokens[0])
    end = 6 + 2 * properties
    return ["entity", "time", "lon", "lat", *tokens[6:end:2]], end


def _count(token: str) -> int:
    return int(token.strip().removesuffix(".0"))  # as a spreadsheet may save it


def _points(names: list[str], tokens: list[str], count: int) -> dict[str, list[str | None]]:
    size = len(names) * count
    if not names or not 0 <= size <= len(tokens) or any(map(str.strip, tokens[size:])):
        raise ValueError(size)
    fields = reversed(list(enumerate(names)))  # so that no property replaces the position or the time
    return {name: [token or None for token in tokens[place : size : len(names)]] for place, name in fields}


FORMAT = Format(lambda head: bool(_START.search(head)), read_tracktable)
