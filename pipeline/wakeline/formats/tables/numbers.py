"""Cells as numbers and as text, however they were saved."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wakeline.compiled import Bools, Floats
from wakeline.formats.text import matches
from wakeline.traces.cleaning.reports import Labels

Cells: TypeAlias = Any  # an Arrow array, chunked or not
Place: TypeAlias = Callable[[int], str]  # the file and line of a row, for a message

FORMULA = r"'*[=+\-@\t\r]"  # what a spreadsheet would run, or would once we had removed a protecting quote
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_BLANK = r"(?i)^\s*(|nan|nat|null|none|n/?a|#n/a|<na>|\\N|-+|–|—)\s*$"
_TOTAL = r"(?i)^\s*((grand |sub)?totals?|sum|summe|gesamt|average|mean)\s*:?\s*$"
_PROBE_ROWS = 200
_ANGLE = (
    r"(?i)^\s*(?P<before>[NSEW-]?)\s*(?P<degrees>\d{1,3}(?:[.,]\d+)?)"
    r"(?:[°º:\s-]+(?P<minutes>\d\d?(?:[.,]\d+)?)(?:['′’:\s-]+(?P<seconds>\d\d?(?:[.,]\d+)?))?)?"
    r"[°º'′’\"″”\s]*(?P<after>[NSEW]?)\s*$"
)
_RUN_TOGETHER = r"^(\s*[NSEW]?\s*\d{2,3})(\d\d[.,]\d+\s*[NSEW]?\s*)$"  # 5030.25N, as GPS receivers write it
_SURELY_DECIMAL = r"\d{mark}(\d\d?|\d{{4,}})\s*$|(\d{{4}}|^\W*0|\d{other}\d{{3}}){mark}\d|(\d{other}\d\d+){{2}}"


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def cast_or_none(cells: Cells, to: pa.DataType) -> Cells | None:
    """Return the cells cast if all of them can be. A cast that fails is slow, so a few are tried first."""
    try:
        cells[:_PROBE_ROWS].cast(to)
        return cells.cast(to)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def to_floats(cells: Cells) -> Floats:
    """Return a writable array, with NaN for null."""
    values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return np.asarray(values if values.flags.writeable else values.copy())


def as_text(cells: Cells) -> Cells:
    """Return cells as text; a whole number has no `.0`, and what has no text form is null."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if is_text(cells):
        return cells
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
        whole = cast_or_none(cells, pa.int64())
        cells = cells if whole is None else whole
    text = cast_or_none(cells, pa.string())
    return pa.nulls(len(cells), pa.string()) if text is None else text


def is_blank(cells: Cells) -> Bools:
    """Return which cells are empty, or say that there is no value."""
    cells = as_text(cells) if pa.types.is_dictionary(cells.type) else cells
    blank = np.asarray(cells.is_null(nan_is_null=True), dtype=bool)
    return blank | matches(cells, _BLANK) if is_text(cells) else blank


def ends_in_total(cells: Cells) -> bool:
    """Return whether the last cell, and not the one before, heads a spreadsheet's row of totals."""
    return list(matches(as_text(cells[max(len(cells) - 2, 0) :]), _TOTAL)) == [False, True]


def sample_of(cells: Cells) -> Cells:
    """Return a few cells that are not empty, from all over a column."""
    some = cells.take(np.arange(0, len(cells), len(cells) // _PROBE_ROWS + 1))
    some = as_text(some) if pa.types.is_dictionary(some.type) else some
    return some.filter(~is_blank(some))


def has_decimal_commas(cells: Cells) -> bool:
    """Return whether a column of small numbers, in which no mark groups thousands, is written with commas."""
    if not is_text(cells):
        return False
    sample = sample_of(cells)
    return bool(matches(sample, r"\d,\d").sum() > matches(sample, r"\d\.\d").sum())


def decimal_mark(cells: Cells) -> str | None:
    """Return the mark that a column's own cells prove to be its decimal one. `1,250` proves nothing."""
    if not is_text(cells):
        return None
    sample = sample_of(cells)
    comma, point = (
        matches(sample, _SURELY_DECIMAL.format(mark=mark, other=other)).any()
        for mark, other in ((",", r"\."), (r"\.", ","))
    )
    return None if comma == point else "," if comma else "."


def numbers(cells: Cells, decimal_comma: bool = False) -> Floats:
    """Return the cells' numbers, with NaN where there is none."""
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return to_floats(cells)
    cells = as_text(cells)
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    return to_floats(pa.chunked_array([_chunk_numbers(chunk, decimal_comma) for chunk in chunks], pa.float64()))


def _chunk_numbers(cells: pa.Array, decimal_comma: bool) -> pa.Array:
    if not decimal_comma and (plain := cast_or_none(cells, pa.float64())) is not None:
        return plain
    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    grouping = "." if decimal_comma else ","
    if pc.any(pc.match_substring(cells, grouping)).as_py():
        grouped = pc.match_substring_regex(cells, rf"^[-+−]?[1-9]\d{{0,2}}({re.escape(grouping)}\d{{3}})+([.,]\d*)?$")
        cells = pc.if_else(grouped, pc.replace_substring(cells, grouping, ""), cells)
    cells = pc.replace_substring(cells, ",", ".")
    if (plain := cast_or_none(cells, pa.float64())) is not None:
        return plain
    cells = pc.replace_substring_regex(cells, r"(\d)[ '’\x{a0}\x{202f}](\d{3})", r"\1\2")
    cells = pc.replace_substring_regex(pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-"), r"^'|°$", "")
    cells = pc.replace_substring_regex(cells, r"^(?:\(([\d.]+)\)|([\d.]+)-)$", r"-\1\2")  # as in accounts
    return pc.if_else(pc.match_substring_regex(cells, f"^{NUMBER}$"), cells, None).cast(pa.float64())


def degrees(cells: Cells) -> Floats:
    """Return latitudes or longitudes: decimal, or with minutes, seconds and a hemisphere."""
    values = numbers(cells, has_decimal_commas(cells))
    if is_text(cells) and len(rows := np.flatnonzero(np.isnan(values))):
        parts = pc.extract_regex(pc.replace_substring_regex(cells.take(rows), _RUN_TOGETHER, r"\1 \2"), _ANGLE)
        whole, minutes, seconds = (
            numbers(pc.replace_substring(pc.struct_field(parts, name), ",", "."))
            for name in ("degrees", "minutes", "seconds")
        )
        negative = matches(pc.struct_field(parts, "before"), "[SWsw-]") | matches(cells.take(rows), r"[SWsw]\s*$")
        marked = matches(cells.take(rows), r"(?i)[NSEW°º]")
        angle = whole + np.nan_to_num(minutes) / 60 + np.nan_to_num(seconds) / 3600
        values[rows] = np.where(marked & (np.nan_to_num(minutes) < 60), np.where(negative, -angle, angle), np.nan)
    return values


def distinct(cells: Cells) -> Labels:
    """Return text cells as labels, so that further work is done once for each distinct value."""
    coded = pa.types.is_dictionary(cells.type)
    encoded = cells if coded else pc.dictionary_encode(as_text(cells), null_encoding="encode")
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    codes, values = encoded.indices, encoded.dictionary.cast(pa.large_string())
    if codes.null_count:
        codes, values = codes.fill_null(len(values)), pa.concat_arrays([values, pa.nulls(1, values.type)])
    return Labels(codes.to_numpy(), values)


def unprotected(values: Cells) -> Cells:
    """Return text without the quote that kept a spreadsheet from running it."""
    return pc.replace_substring_regex(values, f"^'({FORMULA})", r"\1")


def tidy(values: Cells) -> Cells:
    """Return text trimmed, and null where it is empty."""
    values = pc.replace_substring_regex(pc.utf8_normalize(values, "NFC"), r"[\x00\x{a0}\x{202f}]", " ")
    values = unprotected(pc.utf8_trim_whitespace(values))
    return pc.if_else(pc.match_substring_regex(values, r"^(|NaN|nan|NULL|null|N/A|#N/A|<NA>|\\N)$"), None, values)


def tidy_ids(values: Cells) -> Cells:
    """Return ids as written, less what a spreadsheet did to them: `219000001.0`, `219,000,001`, `="007"`."""
    values = pc.replace_substring_regex(tidy(values), r"""^(?:="(\w+)"|'(\d+))$""", r"\1\2")
    if not matches(values, r"^\d+[.,]\d?[1-9]$").any():  # among 1.1 and 1.2, the id 1.0 is meant
        values = pc.replace_substring_regex(values, r"^(\d+)[.,]00?$", r"\1")
    return pc.replace_substring_regex(values, r"^(\d{1,3})[,. ](\d{3})[,. ](\d{3})$", r"\1\2\3")
