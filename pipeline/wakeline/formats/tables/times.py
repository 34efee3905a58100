"""Cells as UTC times. A time with no zone is UTC, and a date order is never guessed."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wakeline.compiled import Floats, Ints
from wakeline.errors import WakelineError
from wakeline.formats.clocks import DAY_S, days_since_1970, four_digit_year
from wakeline.formats.tables.counts import clocks_allowed
from wakeline.formats.tables.numbers import (
    Cells,
    Place,
    as_text,
    cast_or_none,
    decimal_mark,
    distinct,
    numbers,
    sample_of,
)
from wakeline.formats.text import matches
from wakeline.traces.cleaning.reports import NO_TIME, microseconds

DATE_ORDERS = ("dmy", "mdy", "ymd")
_NEARLY_A_YEAR = 300  # days
_MONTHS = pa.array(["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"])
_TIME = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? *)?"
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<mark>[-/. ]+)(?P<second>\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"[-/., ]+(?P<third>\d{1,4})\.?"
    r"(?:(?:[t_, ]+| at )(?P<hour>\d\d?)[:.](?P<minute>\d\d?)(?:[:.](?P<seconds>\d\d?)(?:[.,](?P<fraction>\d+))?)?"
    r" *(?P<half>[ap]?)(?:\.? ?m\.?)?)?"
    r" *(?:z|utc|gmt)? *(?:(?P<sign>[+-])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?)?(?: utc)?$"
)
# Only abbreviations that mean one zone: CST, IST and BST do not.
ZONES = {"cet": "+1", "cest": "+2", "eet": "+2", "eest": "+3", "jst": "+9", "aest": "+10", "aedt": "+11"}
ZONES |= {"edt": "-4", "est": "-5", "mdt": "-6", "mst": "-7", "pdt": "-7", "pst": "-8"}
_RESPELLINGS = (
    (r"[\x{a0}\x{202f}]", " "),
    (r" \([a-z ]+\)$|\[[a-z_/]+\]$", ""),  # the name of a zone, after its offset
    (r"^(\d{12})$", r"\100"),
    (r"^(\d{4})(\d\d)(\d\d)[t_ ]?(\d\d):?(\d\d):?(\d\d)", r"\1-\2-\3 \4:\5:\6"),  # 20200630T120000
    (r"^([a-z]{3} [a-z]{3} +\d+) ([\d:.]+)(?: utc| gmt)? (\d{4})$", r"\1 \3 \2"),  # Tue Jun 30 12:00:00 2020
    (r"^(\d\d?)([a-z]{3})(\d{2,4})[: ]", r"\1 \2 \3 "),  # 30JUN2020:12:00:00
    (r"^(\d\d?:[\d:.]+(?: ?[ap]m)?),? (\d+[-/.]\w+[-/.]\d+)$", r"\2 \1"),  # 12:00:00 30/06/2020
    *((f" {zone}$", f" {offset}") for zone, offset in ZONES.items()),
)


@dataclass(frozen=True)
class DateOrder:
    """How to read 01/02/2024."""

    given: str | None = None  # by the user
    usual: str | None = None  # of the layout, for when the dates themselves do not tell
    cure: str = "Write dates as 2024-02-01."


_UNKNOWN_ORDER = DateOrder()


def times_us(cells: Cells, place: Place, order: DateOrder) -> Ints:
    """Return microseconds since 1970, or NO_TIME, from timestamps, text or numbers."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return _whole_us(cells)
    if pa.types.is_dictionary(cells.type):
        labels = distinct(cells)
        each_us = times_us(labels.values, lambda code: place(int((labels.codes == code).argmax())), order)
        return np.asarray(each_us[labels.codes])
    if pa.types.is_duration(cells.type):
        return _whole_us(cells.cast(pa.duration("us"), safe=False).cast(pa.int64()))
    if (counts := counts_in(cells)) is None:
        return text_times_us(as_text(cells), place, order)
    return microseconds(clocks_allowed(counts, False, order.given)[0].seconds(counts))


def counts_in(cells: Cells, mark: str | None = None) -> Floats | None:
    """Return a time column's numbers, if it mostly holds bare numbers. `mark` is the table's decimal mark."""
    if pa.types.is_temporal(cells.type):
        return None
    some = sample_of(cells)
    decimal_comma = (decimal_mark(some) or mark) == ","
    if 2 * np.isfinite(numbers(some, decimal_comma)).sum() <= len(some):
        return None
    counts = numbers(cells, decimal_comma)
    counts[np.isinf(counts)] = np.nan
    return counts


def _whole_us(cells: Cells) -> Ints:
    if not pa.types.is_integer(cells.type):
        cells = cells.cast(pa.timestamp("us", getattr(cells.type, "tz", None)), safe=False).cast(pa.int64())
    return np.asarray(cells.fill_null(NO_TIME).to_numpy(zero_copy_only=False))


def text_times_us(cells: Cells, place: Place, order: DateOrder = _UNKNOWN_ORDER) -> Ints:
    """Return the times of written dates, or NO_TIME."""
    for zone in (None, "UTC"):
        if (iso := cast_or_none(cells, pa.timestamp("us", zone))) is not None:
            return _whole_us(iso)
    labels = distinct(cells)
    written = pc.utf8_lower(pc.utf8_trim_whitespace(labels.values)).cast(pa.string())
    parts = pc.extract_regex(written, _TIME)
    if parts.null_count > written.null_count:
        for pattern, replacement in _RESPELLINGS:
            written = pc.replace_substring_regex(written, pattern, replacement)
        parts = pc.extract_regex(written, _TIME)

    def where(value: int) -> str:
        return f"{place(int((labels.codes == value).argmax()))}: {labels.values[value].as_py()!r}"

    days, clock_us = _days(parts, where, order), _clock_us(parts)
    known = np.isfinite(days) & np.isfinite(clock_us)
    moments_us = np.full(len(days), NO_TIME)
    moments_us[known] = days[known].astype(np.int64) * DAY_S * 10**6 + clock_us[known].astype(np.int64)
    return np.asarray(moments_us[labels.codes])


def _number(parts: pa.Array, name: str, absent: float = np.nan) -> Floats:
    """Return a field of the matches; the name of a month gives its number."""
    labels = distinct(pc.struct_field(parts, name))
    months = pc.index_in(pc.utf8_slice_codeunits(labels.values, 0, 3).cast(pa.string()), _MONTHS)
    values = np.fmin(numbers(labels.values), numbers(months) + 1)
    return np.asarray(np.where(matches(labels.values, "^$"), absent, values)[labels.codes])


def _days(parts: pa.Array, where: Place, order: DateOrder) -> Floats:
    first, second, third = (_number(parts, name) for name in ("first", "second", "third"))
    year_first = matches(pc.struct_field(parts, "first"), r"^\d{4}")
    month_first = matches(pc.struct_field(parts, "first"), "^[a-z]")
    unsettled = np.isfinite(first + second) & ~year_first & ~month_first
    unsettled &= ~matches(pc.struct_field(parts, "second"), "^[a-z]")
    if unsettled.any():
        settled = order.given or _settled_order(parts, np.where(unsettled, first, np.nan), second, third, where, order)
        year_first = year_first | (unsettled & (settled == "ymd"))
        month_first = month_first | (unsettled & (settled == "mdy"))
    month = np.where(month_first, first, second)
    day = np.where(year_first, third, np.where(month_first, second, first))
    return _dated(np.where(year_first, first, third), month, day)


def _dated(year: Floats, month: Floats, day: Floats) -> Floats:
    return days_since_1970(four_digit_year(year), month, day)


def _settled_order(
    parts: pa.Array, first: Floats, second: Floats, third: Floats, where: Place, order: DateOrder
) -> str:
    dotted = matches(pc.struct_field(parts, "mark"), r"\.")  # which means day first, unless the dates say otherwise
    short = np.where(matches(pc.struct_field(parts, "first"), r"^\d\d$") & (third < 100), first, np.nan)
    by_year = _dated(short, second, third)
    year_first = _is_year_first(by_year, _dated(third, second, first), _dated(third, first, second))
    if year_first:
        return "ymd"
    either = np.isfinite(by_year) & (first != third) & ~dotted
    if year_first is None and order.usual is None and either.any():
        raise WakelineError(
            f"{where(int(either.argmax()))} could have its year first or last, and no other row settles the date "
            f"order. {order.cure}"
        )
    day_first = (first > 12) & (first <= 31) & (second <= 12)
    month_first = (second > 12) & (second <= 31) & (first <= 12)
    if day_first.any() and month_first.any():
        other = where(int(month_first.argmax()))
        raise WakelineError(f"{where(int(day_first.argmax()))} is day first, but {other} is month first. {order.cure}")
    if day_first.any() or month_first.any():
        return "dmy" if day_first.any() else "mdy"
    doubtful = (first <= 12) & (second <= 12) & (first != second) & ~dotted
    if order.usual is None and doubtful.any():
        raise WakelineError(
            f"{where(int(doubtful.argmax()))} could be day first or month first, and no other row settles the date "
            f"order. {order.cure}"
        )
    return order.usual or "dmy"


def _is_year_first(by_year: Floats, *others: Floats) -> bool | None:
    """Take the reading with more real dates, or else the one in which the next day is no year away. None if neither."""
    first, *last = (days[np.isfinite(days)] for days in (by_year, *others))
    most = max(map(len, last))
    if len(first) != most or not most:
        return len(first) > most
    span, other_span = np.ptp(first), min(np.ptp(days) for days in last if len(days) == most)
    return bool(span < other_span) if min(span, other_span) < _NEARLY_A_YEAR < max(span, other_span) else None


def _clock_us(parts: pa.Array) -> Floats:
    hour, minute, second = (_number(parts, name, 0) for name in ("hour", "minute", "seconds"))
    half = pc.struct_field(parts, "half")
    hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "p"), hour)
    digits = pc.utf8_rpad(pc.utf8_slice_codeunits(pc.struct_field(parts, "fraction"), 0, 6), 6, "0")
    zone_minutes = _number(parts, "zone_hours", 0) * 60 + _number(parts, "zone_minutes", 0)
    zone_minutes *= np.where(matches(pc.struct_field(parts, "sign"), "-"), -1, 1)
    clock_us = ((hour * 60 + minute - zone_minutes) * 60 + second) * 1e6 + numbers(digits)
    return np.asarray(np.where((hour <= 24) & (minute < 60) & (second <= 60), clock_us, np.nan))
