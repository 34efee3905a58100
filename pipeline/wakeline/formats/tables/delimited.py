"""CSV and its relatives: where the header is, what separates the cells, and which lines are rows."""

import csv
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wakeline.compiled import Bools, Ints
from wakeline.errors import WakelineError
from wakeline.formats import limits
from wakeline.formats.tables.grid import (
    HEADER_WITHIN_LINES,
    LABEL,
    NUMBER,
    TEXT,
    TIME,
    Body,
    Score,
    TableGrid,
    header_place,
)
from wakeline.formats.tables.numbers import Cells, cast_or_none, is_text
from wakeline.formats.tables.ragged import regular
from wakeline.formats.text import matches
from wakeline.threads import in_threads

_SEPARATORS = ",;\t| "
_HEAD_BYTES = 1 << 19
_BLOCK_BYTES = 1 << 22  # parsed at a time, and so the longest line
_NULLS = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"]
_LABELS = pa.dictionary(pa.int32(), pa.string())
_TIMESTAMPS = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
_TYPES = {
    NUMBER: [pa.float64(), pa.string()],
    TIME: [*_TIMESTAMPS, pa.float64(), _LABELS],
    LABEL: [_LABELS],
    TEXT: [pa.string()],
}
_OFTEN = 0.02  # the share of short rows from which they are the writer's habit and no damage


def delimited_grid(source: str, data: bytes, score: Score) -> TableGrid:
    """Find the header and the separator of UTF-8 text."""
    lines = data[:_HEAD_BYTES].splitlines(keepends=True)[: 2 * HEADER_WITHIN_LINES] or [b""]
    texts = [line.decode(errors="replace") for line in lines]
    candidates = [(at, mark) for at in range(min(len(lines), HEADER_WITHIN_LINES)) for mark in _SEPARATORS]
    candidates = [(at, mark) for at, mark in candidates if _may_separate(mark, texts[at])]
    header, separator = candidates[header_place((_split(texts[at], mark) for at, mark in candidates), score)]
    names = [name.strip() for name in _split(texts[header], separator)]
    limits.check(source, len(names), limits.COLUMNS, "columns")
    rows = [_split(text, separator) for text in texts[header + 1 :] if text.strip(separator + '" \r\n')]
    # In a few unquoted rows, one cell too many is more likely a decimal comma than a row number.
    maybe_numbered = separator != "," or len(rows) >= 20 or all(text[0] in '"\r\n' for text in texts[header + 1 :])
    names = _fitted(names, rows, maybe_numbered)
    body = memoryview(data)[sum(map(len, lines[: header + 1])) :] or memoryview(b"\n")
    is_padded = separator == " " or bool(re.search(f'[{separator}] +"|" +[{separator}]', "".join(texts[header + 1 :])))
    load = _Rows(source, body, header + 2, separator, max(len(names), 1), rows, b'"' in data, is_padded).load
    return TableGrid(source, "TSV" if separator == "\t" else "CSV", names, load, rows[0] if rows else [])


def _may_separate(mark: str, line: str) -> bool:
    return mark in line if mark != " " else not re.search("[,;\t|]", line)


def _split(line: str, separator: str) -> list[str]:
    line = line.strip(" \r\n")
    if '"' not in line and separator != " ":
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _fitted(names: list[str], rows: list[list[str]], maybe_numbered: bool) -> list[str]:
    """Return the header as wide as the rows, which may end in a separator or, from R, start with their number."""
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    usual = [row for row in rows if len(row) == width]
    numbered = maybe_numbered and len({row[0] for row in usual if re.fullmatch(r"\d+(\.0)?", row[0])}) == len(usual) > 1
    last_named = max((place for place, name in enumerate(names) if name), default=0)
    if numbered and width == len(names) + 1 and any(row[last_named + 1].strip() for row in usual):
        return ["", *names]
    if width > len(names) and not any("".join(row[len(names) :]).strip() for row in usual):
        return names + [""] * (width - len(names))
    while len(names) > width > 0 and not names[-1]:
        names = names[:-1]
    return names


@dataclass(frozen=True)
class _Rows:
    """The text below a header."""

    source: str
    data: memoryview
    first_line: int
    separator: str
    width: int
    first_rows: list[list[str]]
    has_quotes: bool
    is_padded: bool  # with spaces outside the quotes, or between the cells of aligned columns

    def load(self, wanted: Mapping[int, int], needed: Sequence[int]) -> Body:
        line_count = _line_count(self.data)
        limits.check(self.source, line_count, limits.ROWS, "rows")
        limits.check(self.source, line_count * len(wanted), 20 * limits.ROWS, "cells")
        types = self._types(wanted)
        table = None if self.is_padded else self._parsed(self.data, types)
        if table is not None and len(table) == line_count:  # so no stray quote has swallowed lines
            lines, sound = np.arange(line_count), np.ones(line_count, dtype=bool)
        else:
            del table
            data, lines, widths = regular(self.data, self.separator.encode(), self.width)
            sound = _sound_rows(widths, self.width, list(wanted), needed)
            if (table := self._parsed(data, types)) is None:
                raise WakelineError(f"{self.source}: has a line too long for a table. Export it again.")
        emptied = in_threads(lambda cells: _emptied(cells, self.has_quotes), table.columns, len(table))
        columns = dict(zip(wanted, emptied, strict=True))
        broken = (lines[~sound] + self.first_line).tolist()
        if all(cells.null_count for cells in columns.values()):
            sound &= np.logical_or.reduce([np.asarray(cells.is_valid()) for cells in columns.values()])
        if not sound.all():
            columns, lines = {place: cells.filter(sound) for place, cells in columns.items()}, lines[sound]
        return Body(columns, lambda row: self.first_line + int(lines[row]), broken)

    def _types(self, wanted: Mapping[int, int]) -> dict[int, pa.DataType]:
        """Return for each column the first type that its first cells fit."""
        rows = [row for row in self.first_rows if len(row) == self.width]
        types = {}
        for place, mode in wanted.items():
            cells = pa.array([row[place].strip() for row in rows if row[place] not in _NULLS], pa.string())
            *typed, text = _TYPES[mode]
            if mode == TIME and matches(cells, r"^0\d").any():  # 000130 is a time of day
                typed = []
            types[place] = next((each for each in typed if cast_or_none(cells, each) is not None), text)
        # Decimal commas in one column change what a point means in the others.
        if any(mode == NUMBER and types[place] == pa.string() for place, mode in wanted.items()):
            types |= {place: pa.string() for place, each in types.items() if each == pa.float64()}
        return types

    def _parsed(self, data: bytes | memoryview, types: dict[int, pa.DataType]) -> pa.Table | None:
        """Return a row for each line, or None if some have another width. Odd cells leave all columns as text."""
        as_text = {place: each if each == _LABELS else pa.string() for place, each in types.items()}
        for attempt in (types, as_text):
            named = {str(place): each for place, each in attempt.items()}
            try:
                return pyarrow.csv.read_csv(
                    pa.BufferReader(data),
                    pyarrow.csv.ReadOptions(column_names=list(map(str, range(self.width))), block_size=_BLOCK_BYTES),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.separator, newlines_in_values=self.has_quotes, ignore_empty_lines=False
                    ),
                    pyarrow.csv.ConvertOptions(
                        check_utf8=False, column_types=named, include_columns=list(named), null_values=_NULLS
                    ),
                )
            except pa.ArrowInvalid as error:
                if "conversion error" not in str(error):
                    break
        return None


def _line_count(data: memoryview) -> int:
    text = np.frombuffer(data, np.uint8)
    end = ord("\n" if b"\n" in bytes(data[:_HEAD_BYTES]) else "\r")
    blocks = (text[at : at + _BLOCK_BYTES] for at in range(0, len(text), _BLOCK_BYTES))
    return sum(in_threads(lambda block: int(np.count_nonzero(block == end)), blocks, len(text))) + (data[-1] != end)


def _sound_rows(widths: Ints, width: int, wanted: list[int], needed: Sequence[int]) -> Bools:
    """A short row was cut, perhaps inside a number, unless the writer habitually leaves off empty cells."""
    habit = (widths < width).sum() > max(_OFTEN * len(widths), 1)
    least = 0 if not needed else max(needed) + 1 if habit else min(max(wanted) + 2, width)
    return np.asarray((widths >= least) & (widths <= width))


def _emptied(cells: Cells, maybe_quoted: bool) -> Cells:
    """Return text with null for an empty cell. Spaces count as empty, unless quotes may have kept them."""
    if cells.type == _LABELS:
        cells = cells.combine_chunks()
        values, codes = _emptied(cells.dictionary, maybe_quoted), cells.indices
        if values.null_count:
            codes = pc.if_else(values.is_valid().take(codes), codes, None)
        return pa.DictionaryArray.from_arrays(codes, values, safe=False)
    if not is_text(cells):
        return cells
    cells = cells if maybe_quoted else pc.ascii_ltrim(cells, " ")
    return pc.if_else(pc.equal(cells, ""), None, cells)
