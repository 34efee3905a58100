"""Changing some rows of a table that a user keeps. Its other rows, and columns of the user's own, stay."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from wakeline.formats.headers import places_of
from wakeline.formats.output import write_table
from wakeline.formats.sheets import read_cells

Edits: TypeAlias = Mapping[int, Mapping[str, str] | None]  # by line: its new cells, or None to delete it
_Row: TypeAlias = frozenset[tuple[str, str]]

_USUAL_COLUMNS = ("controller", "recording", "entity", "maneuver", "start", "end")  # to tell the header from a title


def cells_in(path: Path | None) -> pd.DataFrame:
    """Return every cell as text, by line, under the file's own headers. A missing file has none."""
    return read_cells(path, _USUAL_COLUMNS) if path and path.exists() else pd.DataFrame(dtype="str")


def header_of(cells: pd.DataFrame, name: str) -> str:
    """Return the header under which a table has a column, or the name itself if it has none."""
    return str(next((cells.columns[at] for at in places_of(list(cells.columns), [name]).get(name, [])), name))


def edit_rows(path: Path, edits: Edits) -> None:
    cells = cells_in(path)
    for line, edit in edits.items():
        for name, text in (edit or {}).items():
            header = header_of(cells, name)
            cells = cells.reindex(columns=list(dict.fromkeys([*cells.columns, header]))).astype("str")
            cells.loc[line, header] = text
    write_table(cells.drop(index=[line for line, edit in edits.items() if edit is None]), path)


def revert_rows(path: Path, before: Path | None, after: Path | None) -> bool:
    """Take back the difference between two versions of a table from a third, as a three-way merge of rows.

    Return False, and change nothing, if a row that it added is no longer as it was added.
    """
    tables = [cells_in(each) for each in (path, before, after)]
    rows, old, new = map(_rows, tables)
    added, removed = Counter(new) - Counter(old), Counter(old) - Counter(new)
    if added - Counter(rows):
        return False
    for row in added.elements():
        del rows[len(rows) - 1 - rows[::-1].index(row)]
    for at, row in enumerate(old):
        if removed[row] > 0:
            removed[row] -= 1
            # Back to its place, since a later correction overrides an earlier one.
            rows.insert(next((rows.index(each) + 1 for each in reversed(old[:at]) if each in rows), 0), row)
    columns = list(dict.fromkeys([*tables[0].columns, *tables[1].columns]))
    write_table(pd.DataFrame(map(dict, rows), columns=columns, dtype="str"), path)
    return True


def _rows(cells: pd.DataFrame) -> list[_Row]:
    return [frozenset((str(name), text) for name, text in row.dropna().items()) for _, row in cells.iterrows()]
