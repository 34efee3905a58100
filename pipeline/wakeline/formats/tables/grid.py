"""A table of any format as named columns of cells."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pyarrow as pa

from wakeline.formats import limits
from wakeline.formats.tables.numbers import Cells

NUMBER, TIME, LABEL, TEXT = range(4)  # what a column should hold; a label is text with few distinct values
HEADER_WITHIN_LINES = 100
SURE_SCORE = 12  # above this, a row is the header and no other need be tried

Score: TypeAlias = Callable[[Sequence[str]], int]  # how much a row looks like the header that is sought


@dataclass(frozen=True)
class Body:
    columns: dict[int, Cells]  # by place in the header
    line: Callable[[int], int]  # the line of a row, counted from 1
    broken: Sequence[int] = ()  # the lines that are not rows of this table


@dataclass(frozen=True)
class TableGrid:
    source: str
    format: str
    names: list[str]
    # Takes what each column wanted should hold (NUMBER and so on), and the places of those without which a row is
    # nothing. With none of those, the table is taken to be typed by hand, and a row may stop anywhere.
    load: Callable[[Mapping[int, int], Sequence[int]], Body]
    below: Sequence[str] = ()  # the row under the header, which may hold units


def simplified(name: str) -> str:
    """Return a column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.lower().replace("%", "pct").replace("°", "deg"))


def header_place(rows: Iterable[Sequence[str]], score: Score) -> int:
    """Return the first of the rows that score best, or else the first of the widest."""
    ranks: list[tuple[int, int]] = []
    for row in rows:
        ranks.append((score(row), sum(map(bool, row))))
        if ranks[-1][0] > SURE_SCORE:
            break
    best = max(ranks, default=(0, 0))
    return next((place for place, rank in enumerate(ranks) if rank == best or rank[0] == best[0] > 0), 0)


def cells_of(values: Any) -> Cells:
    """Return Python values, or a column of a DataFrame, as cells: as text if they are of several types."""
    values = list(values) if isinstance(values, Iterator) else values
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        nulls = ("None", "nan", "NaT", "<NA>")
        texts = (str(value).encode(errors="replace") for value in values)
        cells = pa.array([None if text.decode() in nulls else text for text in texts], pa.string())
    return plain(cells)


def plain(cells: Cells) -> Cells:
    if pa.types.is_dictionary(cells.type):
        return cells.cast(cells.type.value_type)
    return cells


def grid_of(
    source: str,
    format: str,
    columns: dict[str, Any],
    first_line: int = 1,
    below: Sequence[str] = (),
    broken: Sequence[int] = (),
) -> TableGrid:
    """Return a grid over columns that are in memory."""
    limits.check(source, len(columns), limits.COLUMNS, "columns")
    values = list(columns.values())

    def load(wanted: Mapping[int, int], _: Sequence[int]) -> Body:
        arrow = (pa.Array, pa.ChunkedArray)
        for at in wanted:  # and kept, since an iterator can be read only once
            values[at] = plain(values[at]) if isinstance(values[at], arrow) else cells_of(values[at])
        return Body({at: values[at] for at in wanted}, lambda row: row + first_line, broken)

    return TableGrid(source, format, list(columns), load, below)
