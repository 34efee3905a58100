"""A table's time column, with the date and the zone that other columns may give it."""

import re
from collections.abc import Mapping

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.errors import WakelineError
from wakeline.formats.clocks import DAY_S
from wakeline.formats.tables import numbers as cell
from wakeline.formats.tables import zones
from wakeline.formats.tables.columns import Column
from wakeline.formats.tables.counts import EPOCH_FROM_S, Clock, clocks_allowed
from wakeline.formats.tables.grid import simplified
from wakeline.formats.tables.runs import is_undated
from wakeline.formats.tables.time_of_day import clock_us, is_clock, midnights_us, past_midnight, with_dates
from wakeline.formats.tables.times import DateOrder, counts_in, times_us
from wakeline.formats.text import matches
from wakeline.traces.cleaning.reports import NO_TIME, Labels, microseconds

_WRITTEN = Clock("dates and times", lambda time_us: time_us / 1e6)
_MAY_BE_NO_TIME_ZONE = ("zone", "offset")
_YEAR_1_US = -62_135_596_800 * 10**6
_MOST_UNTIMED = 0.1  # of the rows with a position; beyond it, another time column is sought


class Timing:
    """Holds the times by the likeliest clock, until the table's motion has chosen one."""

    def __init__(
        self,
        cells: dict[str, cell.Cells],
        columns: Mapping[str, Column],
        place: cell.Place,
        order: DateOrder,
        mark: str | None,
    ) -> None:
        self.columns, self.place, self.order = columns, place, order
        self.cells, self.others, self.notes = cells.pop("time"), cells, list[str]()
        self.fault: WakelineError | None = None
        self.clocks, self.is_time_of_day = [_WRITTEN], False
        try:
            self.time_us = self._read(mark)
        except WakelineError as error:
            self.fault, self.time_us = error, np.full(len(self.cells), NO_TIME)

    @property
    def counts(self) -> Floats:
        return self.time_us if self.clocks == [_WRITTEN] else self._counts  # type: ignore[return-value]

    def _read(self, mark: str | None) -> Ints:
        if "date" in self.others:
            self.cells = with_dates(self.cells, self.others["date"])
        if is_clock(self.cells):
            self.is_time_of_day = True
            return clock_us(self.cells, self.place, self.order)
        if (counts := counts_in(self.cells, mark)) is None:
            return times_us(self.cells, self.place, self.order)
        if unit_s := self.columns["time"].scale:
            self.clocks = [Clock("its unit", lambda counts: counts * unit_s)]
        else:
            padded = matches(cell.as_text(cell.sample_of(self.cells)), r"^\s*0\d{5}(\D|$)").any()
            dated = "date" in self.others and np.fmin.reduce(counts, initial=np.inf) >= 10_000
            self.clocks = clocks_allowed(counts, bool(padded or dated), self.order.given)
        self._counts = counts
        return microseconds(self.clocks[0].seconds(counts))

    def grain_s(self) -> int:
        """Return to how many seconds the times are rounded, if that is a minute or more."""
        some_us = self.time_us[:: len(self.time_us) // 1000 + 1]
        if (some_us[some_us != NO_TIME] % 10**7).any():
            return 0
        grain_s = int(np.gcd.reduce(self.time_us[self.time_us != NO_TIME]) // 10**6)
        return grain_s if grain_s >= 60 else 0

    def covers(self, located: Bools) -> bool:
        """Return whether the column times nearly every position."""
        untimed = np.count_nonzero(located & (self.time_us == NO_TIME))
        return not self.fault and bool(untimed <= _MOST_UNTIMED * np.count_nonzero(located))

    def settled_us(self, clock: Clock, track: Ints, recordings: Labels) -> Ints:
        """Return the times by this clock, in UTC."""
        time_us = self.time_us if clock is self.clocks[0] else microseconds(clock.seconds(self._counts))
        if is_undated(time_us) and (time_us != NO_TIME).any():
            time_us = self._dated(time_us, self.is_time_of_day or clock.name.startswith("HHMM"), track, recordings)
        if "zone" in self.others:
            time_us = self._in_utc(time_us)
        if "seconds_since_year_1" in self.others:
            time_us = self._from_year_1(time_us)
        if is_undated(time_us) and time_us[time_us != NO_TIME].min(initial=0) >= 0 and len(time_us):
            self.notes.append(f"{self.columns['time'].name!r} gives no date, so the clock starts at 1970-01-01")
        return time_us

    def _dated(self, time_us: Ints, is_time_of_day: bool, track: Ints, recordings: Labels) -> Ints:
        """Add each row's date to a time of day, and the first date to a stopwatch."""
        timed = time_us != NO_TIME
        dates_us = midnights_us(self.others["date"], self.place, self.order) if "date" in self.others else None
        if dates_us is None or not (dated := timed & (dates_us != NO_TIME)).any():
            later_us = past_midnight(time_us, is_time_of_day, track, recordings.ranks().astype(np.int64))
            if (later_us != time_us).any():
                self.notes.append(f"{self.columns['time'].name!r} is taken to pass midnight")
            return later_us
        first = dated & (dates_us == dates_us[dated].min())
        runs_on = (
            (dated & ~first).any()
            and time_us[first].min() < 10**6
            and time_us[first].max() <= time_us[dated & ~first].min()
        )
        if not is_time_of_day and (runs_on or time_us.max() > DAY_S * 10**6):
            return np.where(timed, time_us + dates_us[dated].min(), NO_TIME)
        return np.where(dated, time_us + dates_us, NO_TIME)

    def _in_utc(self, time_us: Ints) -> Ints:
        column, stated = self.columns["zone"], self.others["zone"]
        if re.search("utc|gmt|zulu", simplified(self.columns["time"].name)):
            return time_us
        if simplified(column.name) in _MAY_BE_NO_TIME_ZONE and not column.is_named and not zones.are_zones(stated):
            return time_us
        utc_us = zones.in_utc(time_us, zones.are_local(self.cells, time_us), stated, column.scale, self.place)
        if (utc_us != time_us).any():
            self.notes.append(f"times are local, in the zone that {column.name!r} gives")
        return utc_us

    def _from_year_1(self, time_us: Ints) -> Ints:
        since_s, timed = cell.numbers(self.others["seconds_since_year_1"]), time_us != NO_TIME
        known = np.flatnonzero(timed & (since_s > 0) & (since_s < 1e11))
        counts_from_start = len(known) and time_us[known].min() < EPOCH_FROM_S * 1e6
        is_the_time = self.columns["time"].place == self.columns["seconds_since_year_1"].place
        if not len(known) or not (counts_from_start or is_the_time):
            return time_us
        first = known[time_us[known].argmin()]
        return np.where(timed, time_us - time_us[first] + round(since_s[first] * 1e6) + _YEAR_1_US, NO_TIME)
