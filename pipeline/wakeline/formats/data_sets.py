"""One table stored as many files, as Spark, Arrow and DuckDB write it: `ships/mmsi=219000617/part-0.parquet`."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from wakeline.formats import limits
from wakeline.formats.containers import without_extensions
from wakeline.formats.tables.columns import Hints, header_score
from wakeline.formats.tables.grid import Body, TableGrid, simplified
from wakeline.formats.tables.layouts import FIELDS
from wakeline.formats.tables.numbers import Cells, as_text

_KEY = re.compile(r"([^=]+)=(.*)")
_PARQUET, _DELIMITED = re.compile(r"(?i).*\.(parquet|parq|pq)"), re.compile(r"(?i).*\.[ct]sv(\.\w+)?")
_PART = re.compile(r"part[-.]\d.*")
_CALENDAR = ("year", "month", "week", "day", "hour", "minute", "date", "dt", "ds")
_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Partition:
    """Where a file belongs in a data set."""

    source: str  # what a message calls the files that make one recording
    name: str  # of that recording
    values: Mapping[str, str | None]  # the columns that its folders' names hold


def partition_of(file: str | Path, hints: Hints) -> Partition | None:
    """Return None for a file that stands alone.

    Keys of ids, dates and other known columns divide one recording. Any other key above the id, such as `seed=3`, may
    tell runs apart that have the same ids and clock, so each of its values is a recording.
    """
    path = Path(os.path.abspath(file))  # noqa: PTH100 - links keep their names
    pairs = list(takewhile(bool, (_KEY.fullmatch(folder.name) for folder in path.parents)))[::-1]
    keys = [(unquote(pair[1]), unquote(pair[2])) for pair in pairs if pair]
    ids = {simplified(hints.columns.get("entity", "entity")), *FIELDS["entity"].names.split()}
    above_id = list(takewhile(lambda key: simplified(key[0]) not in ids, keys))
    is_part = _PARQUET.fullmatch(path.name) and (keys or _PART.fullmatch(path.name))
    if not (is_part or (_DELIMITED.fullmatch(path.name) and len(above_id) < len(keys))):
        return None
    apart = [pair for pair in above_id if simplified(pair[0]) not in _CALENDAR and not header_score(pair[:1], hints)]
    root, runs = path.parents[len(keys)], [f"{key}={value}" for key, value in apart]
    shown = root if Path(file).is_absolute() else Path(os.path.relpath(root))
    values = {key: None if value == _NULL else value for key, value in keys if (key, value) not in apart}
    return Partition(str(shown.joinpath(*runs)), "/".join([without_extensions(root.name), *runs]), values)


def joined_grid(files: Sequence[tuple[TableGrid, Partition]]) -> TableGrid:
    """Return the files as one table. Columns go by name, and a file's own comes before its folder's."""
    source = files[0][1].source
    names = list(dict.fromkeys(name for grid, partition in files for name in (*grid.names, *partition.values)))

    def load(wanted: Mapping[int, int], needed: Sequence[int]) -> Body:
        pieces: dict[int, list[Cells]] = {place: [] for place in wanted}
        rows, lines = 0, list[int]()
        for grid, partition in files:
            own = {place: grid.names.index(names[place]) for place in wanted if names[place] in grid.names}
            modes = {at: wanted[place] for place, at in own.items()} or {0: next(iter(wanted.values()))}
            body = grid.load(modes, [own[place] for place in needed if place in own])
            size = len(next(iter(body.columns.values())))
            rows += size
            limits.check(source, rows, limits.ROWS, "rows")
            for place, cells in pieces.items():
                value = pa.scalar(partition.values.get(names[place]), pa.string())
                cells.append(body.columns[own[place]] if place in own else pa.repeat(value, size))
            lines.extend(body.broken)
        return Body({place: _joined(cells) for place, cells in pieces.items()}, lambda row: row + 1, lines)

    return replace(files[0][0], source=source, format=f"{files[0][0].format} data set", names=names, load=load)


def _joined(pieces: list[Cells]) -> Cells:
    """Return pieces of a column as one, in a type that holds them all."""
    tables = [pa.table([piece if piece.null_count < len(piece) else pa.nulls(len(piece))], [""]) for piece in pieces]
    try:
        return pa.concat_tables(tables, promote_options="permissive").column(0)
    except pa.ArrowException:
        return pa.concat_tables(pa.table([as_text(piece).cast(pa.large_string())], [""]) for piece in pieces).column(0)
