"""Tables of records, which kernels read by field name and which can be saved as plain arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Table: TypeAlias = NDArray[np.void]
Record: TypeAlias = Any  # one row of a table, whose fields a kernel sees as attributes


def layout(floats: str = "", integers: str = "", flags: str = "") -> np.dtype[np.void]:
    """Return a record type from the names of its fields."""
    groups = ((floats, np.float64), (integers, np.int32), (flags, np.bool_))
    return np.dtype([(name, kind) for names, kind in groups for name in names.split()], align=True)


def blank(record: np.dtype[np.void], count: int) -> Table:
    """Return a table that holds NaN, -1 and false."""
    row = np.zeros(1, record)
    for name in record.names or ():
        row[name] = {"f": np.nan, "i": -1, "b": False}[record[name].kind]
    return row.repeat(count)


def filled(record: np.dtype[np.void], rows: Sequence[Mapping[str, Any]]) -> Table:
    """Return a table of these rows, blank where a row has no value."""
    table = blank(record, len(rows))
    for name in set().union(*rows).intersection(record.names or ()):
        empty = table[name][0]
        table[name] = [empty if (value := row.get(name)) is None else value for row in rows]
    return table


def fill_blanks(record: Record, source: Record) -> None:
    """Give the record the source's value wherever it has NaN or -1."""
    for name in record.dtype.names:
        if np.isnan(record[name]) or (record.dtype[name].kind == "i" and record[name] == -1):
            record[name] = source[name]
