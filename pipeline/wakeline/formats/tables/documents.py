"""Tables that are not lines of text: workbooks, JSON and DataFrames."""

import io
import re
import zipfile
from datetime import date, datetime, time
from typing import Any

import pandas as pd

from wakeline.formats import limits
from wakeline.formats.containers import Content, damaged, is_workbook
from wakeline.formats.tables.delimited import delimited_grid
from wakeline.formats.tables.grid import (
    HEADER_WITHIN_LINES,
    SURE_SCORE,
    Score,
    TableGrid,
    grid_of,
    header_place,
    simplified,
)
from wakeline.formats.tables.json_rows import json_grid
from wakeline.formats.tables.parquet import parquet_grid

# JSON allows no comment or Markdown fence before it, but the refusal should then come from its parser.
_JSON = re.compile(rb'\s*+((//|```)[^\n]*\n\s*+)*+(\{\s*["}]|\[\s*[\[\]{])')
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def is_binary_table(data: bytes) -> bool:
    return data.startswith((b"PAR1", _OLD_WORKBOOK)) or is_workbook(data)


def open_grid(content: Content, score: Score) -> TableGrid:
    """Return the table in a binary file or in UTF-8 text."""
    if content.data.startswith(b"PAR1"):
        return parquet_grid(content, score)
    if is_binary_table(content.data):
        return _workbook_grid(content, score)
    if _JSON.match(content.data):
        return json_grid(content, score)
    return delimited_grid(content.source, content.data, score)


def frame_grid(source: str, frame: pd.DataFrame) -> TableGrid:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    elif isinstance(frame.index, pd.DatetimeIndex) and "time" not in frame.columns:
        frame = frame.reset_index(names="time")
    columns = {str(name): column for name, column in frame.loc[:, ~frame.columns.duplicated()].items()}
    return grid_of(source, "DataFrame", columns, first_line=2)


def _workbook_grid(content: Content, score: Score) -> TableGrid:
    """Return the sheet whose header fits best; other sheets with its columns continue it."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_extent(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
        found = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheets = [sheet.to_python(skip_empty_area=False) for sheet in found]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise damaged(content, "workbook", error) from error
    tables = []
    for title, rows in zip(book.sheet_names, sheets, strict=True):
        if head := [[str(cell).strip() for cell in row] for row in rows[:HEADER_WITHIN_LINES]]:
            header = header_place(head, score)
            tables.append((head[header], header, rows[header + 1 :], title))
    names, header, _, _ = max(tables, key=lambda table: score(table[0]), default=([], 0, [], ""))
    columns: dict[str, list[Any]] = {name: [] for name in names}
    titles = []
    for other_names, _, rows, title in tables:
        places = {simplified(name): place for place, name in reversed(list(enumerate(other_names)))}
        if score([name for name in names if simplified(name) in places]) >= min(score(names), SURE_SCORE + 1):
            titles += [title] * len(rows)
            for name, cells in columns.items():
                place = other_names.index(name) if name in other_names else places.get(simplified(name))
                cells += [None if place is None else _workbook_cell(row[place]) for row in rows]
    if len(set(titles)) > 1:  # which tells the entities apart, if no column does
        columns.setdefault("sheet", titles)
    return grid_of(content.source, "xlsx", columns, header + 2, [str(cells[0]) for cells in columns.values() if cells])


def _workbook_cell(cell: Any) -> Any:
    if type(cell) is date:  # as midnight comes; Arrow would then cut the rest of the column to dates
        return datetime.combine(cell, time())
    return None if cell == "" else cell


def _check_extent(content: Content) -> None:
    """A sheet is loaded as a full rectangle, so one far cell in a tiny file could take all memory."""
    if not is_workbook(content.data):
        return
    with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                sheet = archive.read(name)
                letters = max((len(found[1]) for found in re.finditer(rb' r="([A-Z]{2,})\d', sheet)), default=1)
                rows = max((int(found[1]) for found in re.finditer(rb'<row r="(\d{1,9})', sheet)), default=0)
                limits.check(content.source, rows * 26 ** (letters - 1), limits.SHEET_CELLS, "cells in a sheet")
