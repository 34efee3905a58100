"""The clocks that a column of bare numbers may be: a count in some unit, or a date and time without punctuation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from wakeline.compiled import Floats
from wakeline.formats.clocks import DAY_S, days_since_1970, four_digit_year, seconds_of_day

EPOCH_FROM_S = 1e8  # smaller numbers count from a start of their own
SPREADSHEET_1970 = 25_569  # in days
_UNITS_S = {"milliseconds": 1e-3, "microseconds": 1e-6, "nanoseconds": 1e-9, "minutes": 60.0, "hours": 3600.0}
_GPS_ERA_S = (8e8, 2.3e9)  # 1995 to 2042
_VALID_SHARE = 0.99  # the rest may be broken lines
_CONVINCING_VALUES = 20  # so many seconds would hardly all end in 00 to 59 by chance
_PROBES = 2_000


@dataclass(frozen=True)
class Clock:
    name: str
    seconds: Callable[[Floats], Floats]
    usual: bool = False  # it needs no speed column to vouch for it


SECONDS = Clock("seconds", lambda counts: counts, usual=True)
EPOCH = Clock("a count since 1970", lambda counts: epoch_s(np.where(counts > 0, counts, np.nan)), usual=True)
HHMMSS = Clock("HHMMSS", seconds_of_day, usual=True)
HHMM = Clock("HHMM", lambda counts: seconds_of_day(100 * counts))
_HHMMSS_MS = Clock("HHMMSSmmm", lambda counts: seconds_of_day(counts / 1000), usual=True)
_SPREADSHEET = Clock("a spreadsheet's days", lambda days: np.round((days - SPREADSHEET_1970) * DAY_S, 3), usual=True)
_SHORT_DATES = {"ymd": ("yymmdd", (0, 1, 2)), "dmy": ("ddmmyy", (2, 1, 0)), "mdy": ("mmddyy", (2, 0, 1))}


def clocks_allowed(counts: Floats, like_a_time_of_day: bool, date_order: str | None) -> list[Clock]:
    """Return the readings that the numbers allow, the likeliest first."""
    some = counts[:: len(counts) // _PROBES + 1]
    some = some[np.isfinite(some)]
    middle = float(np.median(np.abs(some))) if len(some) else 0.0
    scaled = [Clock(name, partial(np.multiply, unit_s)) for name, unit_s in _UNITS_S.items()]

    def is_valid(clock: Clock) -> bool:
        return bool(len(some) and np.isfinite(clock.seconds(some[some != 0])).sum() >= _VALID_SHARE * (some != 0).sum())

    if 1e10 < middle < 2.2e13:
        name, places = _SHORT_DATES[date_order or "ymd"]
        packed = [Clock(f"{name}HHMMSS", partial(_packed_s, places=places), usual=True)] if middle < 1e12 else []
        if 1.9e11 < middle < 2.1e11:
            packed.insert(0, Clock("yyyymmddHHMM", lambda counts: _packed_s(100 * counts), usual=True))
        elif middle > 1.9e13:
            packed.append(Clock("yyyymmddHHMMSS", _packed_s, usual=True))
        if packed := list(filter(is_valid, packed)):
            return packed
    to_the_minute = Clock("yymmddHHMM", lambda counts: _packed_s(100 * counts), usual=True)
    if 2e9 < middle < 1e10 and is_valid(to_the_minute):  # as a count since 1970 it would lie after 2033
        return [to_the_minute]
    if middle >= 5 * EPOCH_FROM_S:
        return [EPOCH] if _GPS_ERA_S[0] < epoch_s(np.array(middle)) < _GPS_ERA_S[1] else [EPOCH, *scaled[:3]]
    if _are_spreadsheet_days(counts, middle):
        return [_SPREADSHEET]
    if is_valid(HHMMSS) and (like_a_time_of_day or some.max() >= DAY_S):
        return [HHMMSS, SECONDS, *scaled]
    convincing = len(np.unique(some // 1)) >= _CONVINCING_VALUES and (some % 100 >= 50).any()
    if is_valid(HHMMSS) and (some.max() >= 10_000 or convincing):
        return [SECONDS, HHMMSS, *filter(is_valid, [HHMM]), *scaled]
    if middle >= 1e6 and is_valid(_HHMMSS_MS):
        return [SECONDS, _HHMMSS_MS, *scaled]
    return [SECONDS, *scaled]


def epoch_s(values: Floats) -> Floats:
    """Return as seconds the times since 1970 that are in seconds, milliseconds, microseconds or nanoseconds."""
    for _ in range(3):
        if (large := values > 1e11).any():
            values = np.where(large, values / 1000, values)
    return values


def _are_spreadsheet_days(values: Floats, middle: float) -> bool:
    """Days since 1900 look like seconds since midnight, but fall on whole seconds or come at over 100 Hz."""
    if not SPREADSHEET_1970 + 7_000 < middle < SPREADSHEET_1970 + 30_000:
        return False
    days = np.unique(values[np.isfinite(values)])
    if len(days) < 2 or days[-1] - days[0] > 400 or (days.round(3) == days.round(7)).all():
        return False
    return bool((np.abs(days * DAY_S - np.round(days * DAY_S)) < 0.05).all() or np.median(np.diff(days)) < 0.009)


def _packed_s(counts: Floats, places: tuple[int, int, int] = (0, 1, 2)) -> Floats:
    """`places` says which part of the date is the year, the month and the day."""
    parts = counts // 1e10, counts // 1e8 % 100, counts // 1e6 % 100
    year, month, day = (parts[place] for place in places)
    return np.asarray(days_since_1970(four_digit_year(year), month, day) * DAY_S + seconds_of_day(counts % 1e6))
