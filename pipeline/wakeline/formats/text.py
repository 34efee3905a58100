"""Bytes as text, and columns of text as lines."""

import logging
from collections.abc import Iterable
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wakeline.compiled import Bools

ROWS_AT_A_TIME = 100_000
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it takes an empty file for a failure


def as_utf8(data: bytes) -> bytes:
    """Return text as UTF-8 with no byte-order mark."""
    if data.isascii():
        return data
    from bs4.dammit import UnicodeDammit  # slow to import, and Parquet and ACMI do without

    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
    return text.markup if text.original_encoding == "utf-8" else (text.unicode_markup or "").encode()  # saves a copy


def line_numbers(data: bytes, places: Iterable[int]) -> list[int]:
    """Return the line, counted from 1, of each of a few bytes."""
    return [1 + data.count(b"\n", 0, at) + data.count(b"\r", 0, at) - data.count(b"\r\n", 0, at) for at in places]


def matches(cells: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False), dtype=bool)


def joined(*parts: Any, between: str = "") -> pa.Array:
    """Return columns of text and plain strings joined row by row; null where any part is."""
    return pc.binary_join_element_wise(*parts, between)


def iso_times(times: pd.Series) -> pa.Array:
    """Return ISO 8601 in UTC, with as many decimals as the column needs."""
    moments = times.to_numpy(dtype="datetime64[us]")
    fractions = moments[~np.isnat(moments)].view(np.int64) % 10**6
    unit = "us" if (fractions % 1000).any() else "ms" if fractions.any() else "s"
    text = pa.array(moments.astype(f"datetime64[{unit}]"), from_pandas=True).cast(pa.string())
    return joined(pc.replace_substring(text, " ", "T"), "Z")


def write_lines(lines: pa.Array, file: IO[bytes]) -> None:
    whole = pa.ListArray.from_arrays([0, len(lines)], lines)
    file.write(pc.binary_join(whole, "\n")[0].as_buffer())
    file.write(b"\n")
