"""The small tables that users type: examples, demonstrations, ratings and corrections."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.containers import contents
from wakeline.formats.headers import checked_places, near_miss, places_of
from wakeline.formats.moments import moments
from wakeline.formats.output import write_table
from wakeline.formats.tables import numbers as cell
from wakeline.formats.tables.documents import frame_grid, is_binary_table, open_grid
from wakeline.formats.tables.grid import TEXT, Body, TableGrid
from wakeline.formats.text import as_utf8, matches
from wakeline.overwriting import owning

Table: TypeAlias = PathLike | pd.DataFrame
ColumnType: TypeAlias = Literal["text", "number", "bool", "time"]

_USES = {"train", "training", "test", "testing"}
_TRUE = ("true", "yes", "y", "t", "1", "1.0", "x", "wahr", "vrai", "ja")
_FALSE = ("false", "no", "n", "f", "0", "0.0", "falsch", "faux", "nein")


def sheet_name(source: PathLike | pd.DataFrame) -> str:
    """Return what a message calls this table."""
    return "the table" if isinstance(source, pd.DataFrame) else str(source)


def read_sheet(
    source: PathLike | pd.DataFrame,
    required: Mapping[str, ColumnType],
    optional: Mapping[str, ColumnType] | None = None,
    blank_ok: Collection[str] = (),
) -> pd.DataFrame:
    """Return the declared columns, indexed by line number. No row is ever skipped, unless it is empty.

    A required column must be filled in every row, unless it is `blank_ok`. An optional one that is absent is null.
    Pass the cells of a time column to `resolve_time`.
    """
    types = {**required, **(optional or {})}
    grid = _grid(source, types)
    places = _places(grid, types, required)
    body = _body(grid, places.values())
    texts = {
        name: (cell.tidy_ids if types[name] == "text" else cell.tidy)(cell.as_text(body.columns[at]))
        for name, at in places.items()
    }
    filled = np.flatnonzero(np.logical_or.reduce([np.asarray(text.is_valid()) for text in texts.values()]))
    texts = {name: text.take(filled).cast(pa.string()) for name, text in texts.items()}
    lines = [body.line(row) for row in filled.tolist()]
    sheet = _Sheet(grid.source, lines, {name: texts.get(name, pa.nulls(len(lines), pa.string())) for name in types})
    table = pd.DataFrame(sheet.columns(types), index=pd.Index(lines, dtype=np.int64, name="line"))
    for name in required:
        if name not in blank_ok and (empty := table[name].isna()).any():
            raise WakelineError(f"{grid.source}, line {empty.idxmax()}: {name} is empty. Fill it in or remove the row.")
    return table


def append_rows(path: PathLike, rows: Sequence[Mapping[str, Any]]) -> None:
    """Add rows to a table that a user keeps, or start one. Their columns and cells stay; a title above them goes."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    kept = read_cells(path, names) if Path(path).exists() else pd.DataFrame()
    columns = {str(name): [None if pd.isna(text) else text for text in kept[name]] for name in kept}
    old_rows = max(map(len, columns.values()), default=0)
    mark = "," if _has_decimal_commas([pa.array(cells, pa.string()) for cells in columns.values()]) else "."
    headers = list(columns)
    theirs = {name: headers[first] for name, (first, *_) in places_of(headers, names).items()}
    ours = {theirs.get(name, name): name for name in names}
    for header in {**columns, **ours}:
        added = (row.get(ours[header]) if header in ours else None for row in rows)
        columns.setdefault(header, [None] * old_rows).extend(
            None if pd.isna(value) else str(value).replace(".", mark) if isinstance(value, float) else str(value)
            for value in added
        )
    with owning(path):
        write_table(pd.DataFrame(columns, dtype="str").dropna(how="all"), path)


def read_cells(path: PathLike, names: Collection[str]) -> pd.DataFrame:
    """Return all of a table's cells as text, by line, under its own headers. `names` help to find those."""
    grid = _grid(path, names)
    body = _body(grid, range(len(grid.names))) if any(grid.names) else None
    columns: dict[str, list[str | None]] = {}
    for place, name in enumerate(grid.names):
        cells = cell.unprotected(cell.as_text(body.columns[place])).to_pylist() if body else []
        if name or any(cells):
            columns[name if name and name not in columns else f"column {place + 1}"] = [each or None for each in cells]
    table = pd.DataFrame(columns, dtype="str")
    return table.set_axis([body.line(row) for row in range(len(table))] if body else []).dropna(how="all")


def _body(grid: TableGrid, places: Iterable[int]) -> Body:
    body = grid.load(dict.fromkeys(places, TEXT), ())
    if body.broken:
        raise WakelineError(
            f"{grid.source}, line {body.broken[0]}: has more cells than the header has names. "
            "Put quotes around a cell that holds the separator, and write decimals with a point."
        )
    return body


def _has_decimal_commas(columns: Sequence[cell.Cells]) -> bool:
    points = any(matches(text, r"^[-+]?[\d,]*\.(\d\d?|\d{4,})$|,\d+\.\d+$").any() for text in columns)
    return not points and any(matches(text, r"^[-+]?[\d.]*,\d+$").any() for text in columns)


def _grid(source: PathLike | pd.DataFrame, names: Collection[str]) -> TableGrid:
    if isinstance(source, pd.DataFrame):
        return frame_grid(sheet_name(source), source)

    def score(row: Sequence[str]) -> int:
        return len(places_of(row, names))

    content, *others = contents(Path(source))
    if others:
        raise WakelineError(f"{source}: is an archive of several files. Give the one table.")
    if not is_binary_table(content.data):
        content.data = as_utf8(content.data)
    return open_grid(content, score)


def _places(grid: TableGrid, names: Collection[str], required: Collection[str]) -> dict[str, int]:
    if missing := [name for name in required if name not in places_of(grid.names, names)]:
        found = ", ".join(name[:30] for name in grid.names[:20] if name) or "nothing"
        raise WakelineError(
            f"{grid.source}: has no column {' or '.join(map(repr, missing))}; its header reads {found}. "
            f"Start the table with the line {','.join(required)}."
        )
    places = checked_places(grid.source, grid.names, names)
    if "use" in names and "use" not in places:
        _check_no_uses(grid, [at for at in range(len(grid.names)) if at not in places.values()])
    return places


def _check_no_uses(grid: TableGrid, unread: list[int]) -> None:
    """Refuse a column of train and test under any other header, or under none, since its test rows would train."""
    for at, cells in _body(grid, unread).columns.items() if unread else ():
        words = set(pc.utf8_lower(cell.tidy(cell.as_text(cells))).drop_null().to_pylist())
        if words and words <= _USES:
            raise near_miss(grid.source, grid.names[at] or f"number {at + 1}", "use")


class _Sheet:
    def __init__(self, source: str, lines: list[int], texts: dict[str, cell.Cells]) -> None:
        self.source, self.lines, self.texts = source, lines, texts

    def columns(self, types: Mapping[str, ColumnType]) -> dict[str, Any]:
        numeric = [self.texts[name] for name, kind in types.items() if kind in ("number", "time")]
        decimal_comma = _has_decimal_commas(numeric)
        times = self._times([name for name, kind in types.items() if kind == "time"], decimal_comma)
        columns = {}
        for name, kind in types.items():
            if kind == "number":
                columns[name] = cell.numbers(self.texts[name], decimal_comma)
                self._check(name, np.isfinite(columns[name]), "a number. Write one such as 72.5")
            elif kind == "bool":
                words = pc.utf8_lower(self.texts[name])
                true, false = (np.asarray(pc.is_in(words, pa.array(some))) for some in (_TRUE, _FALSE))
                self._check(name, true | false, "true or false. Write one of the two")
                columns[name] = pd.arrays.BooleanArray(true, ~(true | false))
            else:
                columns[name] = times[name] if kind == "time" else pd.array(self.texts[name], dtype="str")
        return columns

    def _times(self, names: list[str], decimal_comma: bool) -> dict[str, pd.Series]:
        """Read all time columns as one, so that a date in any of them settles the order of day and month."""
        rows = len(self.lines)

        def place(at: int) -> str:
            return f"{self.source}, line {self.lines[at % rows]}, {names[at // rows]}"

        cells = pa.array([text for name in names for text in self.texts[name].to_pylist()], pa.string())
        found = moments(cells, place, decimal_comma)
        return {
            name: pd.Series(found[at * rows : (at + 1) * rows], self.lines, object) for at, name in enumerate(names)
        }

    def _check(self, name: str, read: Any, expected: str) -> None:
        if (unread := ~read & ~cell.is_blank(self.texts[name])).any():
            row = int(unread.argmax())
            value = self.texts[name][row].as_py()[:60]
            raise WakelineError(f"{self.source}, line {self.lines[row]}: {name} is {value!r}, which is not {expected}.")
