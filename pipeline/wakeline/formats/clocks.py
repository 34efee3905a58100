"""The clocks of logs: dates, times of day, midnights and restarts."""

import numpy as np

from wakeline.compiled import Bools, Floats, kernel

DAY_S = 86_400
_NEARLY_A_DAY_S = 20 * 3600


def days_since_1970(year: Floats, month: Floats, day: Floats) -> Floats:
    """Return NaN where there is no such date."""
    valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    start, end = (month.astype("datetime64[D]").astype(np.int64) for month in (months, months + 1))
    return np.asarray(np.where(valid & (day <= end - start), start + day - 1, np.nan))


def four_digit_year(year: Floats) -> Floats:
    """Return two-digit years as 1969 to 2068, as POSIX has it."""
    return np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)


def seconds_of_day(hhmmss: Floats) -> Floats:
    """Return NaN where there is no such time."""
    hour, minute, second = hhmmss // 10_000, hhmmss // 100 % 100, hhmmss % 100
    valid = (hhmmss >= 0) & (hour < 24) & (minute < 60) & (second < 61)
    return np.asarray(np.where(valid, hour * 3600 + minute * 60 + second, np.nan))


def past_midnights(clock_s: Floats) -> Floats:
    """Return a log's times of day as seconds since its first day began."""
    timed = np.flatnonzero(np.isfinite(clock_s))
    steps_s = np.diff(clock_s[timed])
    time_s = clock_s.copy()
    time_s[timed[1:]] -= DAY_S * np.cumsum(np.sign(steps_s) * (np.abs(steps_s) > _NEARLY_A_DAY_S))
    return time_s


@kernel
def clock_restarts(time_s: Floats, least_s: float, long_s: float, witnesses: int, needed: int) -> Bools:
    """Return at which of a log's times the clock starts again.

    It must step back by `long_s`, or by `least_s` and nearly to where it began, and then run on from there. Up to
    `witnesses` times on each side, and at least `needed`, must be in order and agree that the step is no stray.
    """
    restarts = np.zeros(len(time_s), dtype=np.bool_)
    start = 0
    for at in range(1, len(time_s)):
        back_s, run_s = time_s[at - 1] - time_s[at], time_s[at - 1] - time_s[start]
        if not (back_s > long_s or (back_s > least_s and back_s > 0.8 * run_s > 0)):
            continue
        agreed = min(at - start, len(time_s) - at) > needed
        for step in range(1, witnesses + 1):
            if at - 1 - step >= start:
                agreed &= time_s[at - 1 - step] < time_s[at - step] + least_s
            if at + step < len(time_s):
                agreed &= time_s[at + step] > time_s[at + step - 1] - least_s
        if at - 2 >= start:
            agreed &= time_s[at] <= time_s[at - 2]
        if at + 1 < len(time_s):
            agreed &= time_s[at + 1] < time_s[at - 1] + (1e-6 if at - start == 2 else 0.0)
        if agreed:
            restarts[at], start = True, at
    return restarts


def episode_name(stem: str, episode: int) -> str:
    return f"{stem}#{episode + 1}" if episode else stem
