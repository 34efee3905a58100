"""A start or an end as users give it: a UTC time, or seconds into the recording."""

import math
from datetime import datetime
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from wakeline.errors import WakelineError
from wakeline.formats.tables.counts import EPOCH_FROM_S
from wakeline.formats.tables.numbers import Cells, Place, as_text, is_blank, numbers
from wakeline.formats.tables.times import DateOrder, text_times_us, times_us
from wakeline.traces.cleaning.reports import NO_TIME

Moment: TypeAlias = str | float | datetime | None

_LATEST_S = 253_402_300_799.0  # the end of the year 9999


def resolve_time(moment: Moment, first_s: float, default_s: float = math.nan, place: str = "") -> float:
    """Return epoch seconds, or the default if there is no moment.

    `first_s` is the time of the recording's first row, and `place` says in a message where the moment was given.
    """
    if isinstance(moment, str):
        text, (moment,) = moment, moments(pa.array([moment]), lambda _: place or "The time")
        if moment is None and text.strip():  # in a table "nan" is an empty cell, but as an option it is a slip
            raise _no_time(place or "The time", text)
    if moment is None or pd.isna(moment):
        return default_s
    if isinstance(moment, datetime | np.datetime64):
        return float(pd.Timestamp(moment).timestamp())  # pandas takes a time with no zone as UTC
    seconds = min(max(float(moment), -EPOCH_FROM_S), _LATEST_S)  # so that even infinity can be shown as a date
    return seconds if seconds >= EPOCH_FROM_S else first_s + seconds


def moments(cells: Cells, place: Place, decimal_comma: bool = False) -> list[Moment]:
    """Return each cell as a UTC timestamp, as seconds into the recording, or as None if it is empty."""
    text = as_text(cells)
    seconds = numbers(text, decimal_comma).tolist()
    written_us = text_times_us(text, place).tolist()
    found: list[Moment] = []
    for row, blank in enumerate(is_blank(text)):
        if written_us[row] == NO_TIME and EPOCH_FROM_S <= seconds[row] < math.inf:
            written_us[row] = int(times_us(pa.array([seconds[row]]), place, DateOrder())[0])
        if written_us[row] != NO_TIME:
            found.append(pd.Timestamp(written_us[row], unit="us", tz="UTC"))
        elif blank or abs(seconds[row]) < EPOCH_FROM_S:
            found.append(None if blank else seconds[row])
        else:
            raise _no_time(place(row), text[row].as_py())
    return found


def _no_time(place: str, text: str) -> WakelineError:
    return WakelineError(
        f"{place}: {text[:60]!r} is not a time. Give a UTC date and time, such as 2024-02-01T13:05:00Z, "
        "or seconds into the recording, such as 90."
    )
