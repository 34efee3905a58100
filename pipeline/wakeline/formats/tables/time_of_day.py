"""Time columns that hold no date: a time of day, or a stopwatch."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wakeline.compiled import Floats, Ints
from wakeline.errors import WakelineError
from wakeline.formats.clocks import DAY_S
from wakeline.formats.tables.counts import SPREADSHEET_1970
from wakeline.formats.tables.numbers import Cells, Place, as_text, numbers, sample_of
from wakeline.formats.tables.times import DateOrder, text_times_us, times_us
from wakeline.formats.text import joined, matches
from wakeline.traces.cleaning.reports import NO_TIME, microseconds

_DAY_US, _NEAR_MIDNIGHT_US = DAY_S * 10**6, 3600 * 10**6
_STOPWATCH = r"^\s*(?:(?P<days>\d+) days?,? )?(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>\d\d?(?:[.,]\d+)?)\s*$"
_CLOCK = r"(?i)^\s*(\d+ days?,? )?\d+:\d\d[\d:.,]*\s*([ap]\.? ?m\.?)?\s*[a-z]*([-+][\d:]+)?\s*$"


def with_dates(cells: Cells, dates: Cells) -> Cells:
    """Return a column of times of day joined to its dates, and any other column as it is."""
    return joined(_date_texts(dates), " ", as_text(cells).cast(pa.string())) if is_clock(cells) else cells


def midnights_us(dates: Cells, place: Place, order: DateOrder) -> Ints:
    """Return when each row's day began, or NO_TIME."""
    return text_times_us(joined(_date_texts(dates), " 00:00:00"), place, order)


def _date_texts(dates: Cells) -> Cells:
    if _mostly(dates, r"^\s*[345]\d{4}(\.0+)?\s*$"):  # a spreadsheet's days
        dates_us = microseconds((numbers(dates) - SPREADSHEET_1970) * DAY_S)
        dates = pa.array(dates_us, mask=dates_us == NO_TIME).cast(pa.timestamp("us"))
    return pc.replace_substring_regex(as_text(dates).cast(pa.string()), r"[T ]\d\d?:\d\d.*$|\s+$", "")


def is_clock(cells: Cells) -> bool:
    return _mostly(cells, _CLOCK)


def clock_us(cells: Cells, place: Place, order: DateOrder) -> Ints:
    """Return the times of a clock with no date, from 1970-01-01 on."""
    text = as_text(cells).cast(pa.string())
    if _mostly(text, r"^\s*\d+:\d\d[.,]\d+\s*$"):
        time_s = _stopwatch_s(text)
        if np.nanmin(time_s) < 60 and 3540 < np.nanmax(time_s) < 3600:
            raise WakelineError(
                f"{place(0)}: times such as {text[0].as_py()!r} have lost their hour, as a spreadsheet saves them. "
                "Give that column the format yyyy-mm-dd hh:mm:ss.000 and export it again."
            )
        return microseconds(time_s)
    if _mostly(text, r"\d:\d\d:\d\d[\d.,]*\s*$") and not _mostly(text, "[-+]"):
        return microseconds(_stopwatch_s(text))
    return times_us(joined("1970-01-01 ", text), place, order)


def _mostly(cells: Cells, pattern: str) -> bool:
    sample = as_text(sample_of(cells))
    return bool(2 * matches(sample, pattern).sum() > len(sample))


def _stopwatch_s(text: Cells) -> Floats:
    parts = pc.extract_regex(text, _STOPWATCH)
    days, hours, minutes, seconds = (
        numbers(pc.replace_substring(pc.struct_field(parts, name), ",", "."))
        for name in ("days", "hours", "minutes", "seconds")
    )
    return np.asarray(np.nan_to_num(days) * DAY_S + np.nan_to_num(hours) * 3600 + minutes * 60 + seconds)


def past_midnight(time_us: Ints, is_time_of_day: bool, track: Ints, recording: Ints) -> Ints:
    """Return a clock with no date carried on past each midnight, or each end of a GPS week, in each recording."""
    time_us = time_us.copy()
    timed = np.flatnonzero(time_us != NO_TIME)
    period_us = _DAY_US if is_time_of_day or time_us.max() <= _DAY_US else 7 * _DAY_US
    if time_us.max() > period_us or np.ptp(time_us[timed]) < period_us / 2:
        return time_us
    for _, rows in pd.Series(timed).groupby(recording[timed]):
        time_us[rows] += period_us * _periods_passed(time_us[rows], period_us, is_time_of_day, track[rows])
    return time_us


def _periods_passed(time_us: Ints, period_us: int, is_time_of_day: bool, track: Ints) -> Ints:
    """Rows in order of time show each midnight, if an entity is on both sides. In any other order, a silence does.

    A bare count may be a stopwatch, so one entity must also have run until nearly midnight and on from there.
    """
    steps_us = np.diff(time_us)
    wraps = steps_us < _NEAR_MIDNIGHT_US - period_us
    passed = np.append(0, wraps.cumsum())
    if wraps.any() and (steps_us[~wraps] >= 0).all() and np.isin(track[passed == 0], track[passed == 1]).any():
        return passed
    known_us = np.unique(time_us)
    gaps_us = np.diff(known_us, append=known_us[-1])
    after = time_us <= known_us[gaps_us.argmax()]
    runs_on = np.ptp(known_us) > period_us - _NEAR_MIDNIGHT_US and np.isin(track[after], track[~after]).any()
    return np.asarray(after & (gaps_us.max() > period_us / 2 and (is_time_of_day or runs_on)), dtype=np.int64)
