"""A table's cells as reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wakeline.compiled import Bools, Floats, Ints
from wakeline.errors import WakelineError
from wakeline.formats import ais
from wakeline.formats.ship_codes import CODED, codes_of, settle_dimensions
from wakeline.formats.tables import numbers as cell
from wakeline.formats.tables import runs
from wakeline.formats.tables.columns import LOCAL_AXES, Hints, absent_notes, find_columns, unit_scale
from wakeline.formats.tables.frames import frames_allowed
from wakeline.formats.tables.grid import LABEL, NUMBER, TEXT, TIME, TableGrid, simplified
from wakeline.formats.tables.layouts import COMMON, FIELDS, KIND_WORDS, NOAA
from wakeline.formats.tables.legs import Sample
from wakeline.formats.tables.readings import ColumnReadings
from wakeline.formats.tables.times import times_us
from wakeline.formats.tables.timing import Timing
from wakeline.formats.text import matches
from wakeline.threads import in_threads
from wakeline.traces.cleaning.reports import BROKEN, NO_POSITION, NO_TIME, OWN_ENTITY, Labels, Reports
from wakeline.traces.schema import CONTROLS, FIRST_COLUMNS

_COORDINATES = ("lat", "lon", "east_m", "north_m")
_NUMBERS = [name for name, field in FIELDS.items() if field.units and name not in ("time", "zone", "lat", "lon")]
_BY_MOTION = (*LOCAL_AXES, "speed_mps", "alt_m", "course_deg", "heading_deg")  # converted once their reading is chosen
_MODES = {"time": TIME, "sent": TIME, "zone": LABEL, "position": TEXT}
_NOT_AVAILABLE = (-999.0, -9999.0, -99999.0)
_KINDS = {word: kind for kind, words in KIND_WORDS.items() for word in words.split()}
_ADSB_IDS = ("icao24", "icao", "hex", "hexid")
_TAXIING_MPS, _FLYING_MPS = 1.5, 40.0
_MAY_NUMBER_ROWS = ("id", "objectid", "uid")
_PAIR = r"^[\s(\[]*(?P<lat>[^,; ]+)[,; ]+(?P<lon>[^,; )\]]+)[\s)\]]*$"
_POINT = r"(?i)^\s*(?:SRID=4326;)?POINT\s*Z?\s*\(\s*(\S+) +([^ )]+).*"  # well-known text, longitude first
_WITH_UNIT = r"^\s*(?P<number>[-+]?\d[\d.,]*)\s*(?P<unit>[a-zA-Z%][a-zA-Z/]*)\s*$"


def read_table(grid: TableGrid, stem: str, hints: Hints) -> Reports:
    table = _best_timed(_best_identified(_Table(grid, hints, stem)))
    if table.may_hide_runs():
        table = _Table(table.grid, hints, stem, table.notes, other_columns=True)
    return table.reports()


def _best_identified(table: "_Table") -> "_Table":
    if "entity" not in table.hints.columns and table.numbers_its_rows():
        other = table.without("entity", "differs in every row, so it is no entity's id")
        ids, times = other.cells.get("entity"), other.timing.cells
        if 2 * _variety(times) > other.rows if ids is None else 2 * _variety(ids) <= other.rows:
            return other
    return table


def _best_timed(table: "_Table") -> "_Table":
    """A time column that cannot be read, or is rounded, gives way to a dated one that is sound."""
    other = table
    while not other.is_well_timed() and not table.columns["time"].is_named and not table.own:
        try:
            other = other.without("time", "does not give each row's time")
        except WakelineError:
            break
        if other.is_well_timed() and not runs.is_undated(other.timing.time_us):
            return other
    return table


class _Table:
    def __init__(
        self, grid: TableGrid, hints: Hints, stem: str, notes: Sequence[str] = (), other_columns: bool = False
    ) -> None:
        self.grid, self.hints, self.stem = grid, hints, stem
        self.source, self.format, self.names = grid.source, grid.format, grid.names
        self.layout, self.columns = find_columns(grid, hints)
        if "\0" in self.columns["time"].name:
            raise WakelineError(f"{self.source}: has zero bytes among the letters of its header. Save it as UTF-8.")
        self.by_mmsi = self._header("entity") == "mmsi"
        self.own = set(FIRST_COLUMNS) <= set(grid.names) and not hints.columns and not hints.units
        self.notes = [*absent_notes(grid, hints), *notes]
        modes = self._modes()
        self.unused = [place for place, name in enumerate(grid.names) if name and place not in modes]
        maybe_runs = [place for place in self.unused if other_columns or runs.names_runs(grid.names[place])]
        needed = [self.columns[name].place for name in ("time", *_COORDINATES, "position") if name in self.columns]
        body = grid.load(modes | dict.fromkeys(maybe_runs, LABEL), needed)
        self.line, self.broken = body.line, body.broken
        # Each column is taken out of here as it is read, which frees its text.
        self.cells = {name: body.columns[column.place] for name, column in self.columns.items()}
        self.maybe_runs = {grid.names[place]: body.columns[place] for place in maybe_runs}
        if not self.own and any(map(cell.ends_in_total, body.columns.values())):
            self.notes.append(f"line {self.line(len(self.cells['time']) - 1)} holds totals, and is left out")
            self.cells, self.maybe_runs = (
                {name: cells[:-1] for name, cells in each.items()} for each in (self.cells, self.maybe_runs)
            )
        del body
        self.rows, self.blank_rows, self.mark = len(self.cells["time"]), self._blank_rows(), self._decimal_mark()
        self.numbers = self._positions()
        self.located = ~np.isnan(next(iter(self.numbers.values())))
        self.order = hints.dates(self.layout.date_order)
        self.timing = Timing(self.cells, self.columns, self.place, self.order, self.mark)

    def without(self, field: str, why: str) -> "_Table":
        """Return the table read again, without the column that was taken for this field."""
        header = self.columns[field].name
        grid = replace(self.grid, names=["" if name == header else name for name in self.names])
        return _Table(grid, self.hints, self.stem, [*self.notes, f"{header!r} {why}"])

    def _header(self, field: str) -> str:
        return simplified(self.columns[field].name) if field in self.columns else ""

    def _modes(self) -> dict[int, int]:
        modes: dict[int, int] = {}
        number = TEXT if "position" in self.columns else NUMBER  # with no latitude column to show the decimal mark
        for name, column in self.columns.items():
            mode = _MODES.get(name, number if FIELDS[name].units else LABEL)
            if name == "time" and "zone" in self.columns:  # to see which times state a zone of their own
                mode = LABEL
            modes[column.place] = mode if modes.get(column.place, mode) == mode else TEXT
        return modes

    def place(self, row: int) -> str:
        return f"{self.source}, {'line' if self.format in ('CSV', 'TSV') else 'row'} {self.line(row)}"

    def numbers_its_rows(self) -> bool:
        """Return whether the id column is a database's key, with another value in each row."""
        column = self.columns.get("entity")
        if column is None or simplified(column.name) not in _MAY_NUMBER_ROWS or self.rows < 10:
            return False
        return all(_variety(ids) == len(ids) for ids in (self.cells["entity"][:1000], self.cells["entity"]))

    def is_well_timed(self) -> bool:
        """Return whether the positions have times, and not ones rounded so far that reports share them."""
        if not self.timing.covers(self.located):
            return False
        return not (
            self.timing.grain_s()
            and runs.clashes(self.labels, self.timing.time_us, np.arange(self.rows, dtype=np.float64))
        )

    def may_hide_runs(self) -> bool:
        """Return whether entities are in two places at once, or start again, as another column may explain."""
        if self.layout is not COMMON or self.own or "entity" not in self.columns or not self.unused:
            return False
        if self.by_mmsi and not runs.is_undated(self.timing.time_us):  # which are ships that share an id
            return False
        labels, time_us = self.labels, self.timing.time_us
        return runs.clashes(labels, time_us, self._places()) or bool(len(runs.steps_back(labels, time_us)[0]))

    def _places(self) -> Floats:
        first, second, *_ = self.numbers.values()
        return np.asarray(first + np.pi * second)

    def reports(self) -> Reports:
        self._check_times()
        numbers, labels, time_us = self.numbers, self.labels, self.timing.time_us
        names, noted = [name for name in _NUMBERS if name in self.cells], len(self.notes)
        numbers |= zip(names, in_threads(self._numbers, names, self.rows), strict=True)
        self.notes[noted:] = sorted(self.notes[noted:])  # whichever thread ended first
        numbers |= {name: codes_of(name, cell.distinct(self.cells.pop(name))) for name in CODED if name in self.cells}
        if not self.own:
            settle_dimensions(numbers)
            time_us = self._interpret()
        layout = "wakeline traces" if self.own else self.layout.name
        reports = Reports(f"{self.format} ({layout})", time_us, numbers, labels, self.own, "recording" in self.columns)
        reports.by_mmsi, reports.ordered, reports.notes = self.by_mmsi, False, list(dict.fromkeys(self.notes))
        reports.left_out = Counter({BROKEN: len(self.broken), NO_POSITION: -self.blank_rows})  # an empty line is no row
        reports.broken_lines = list(self.broken)
        reports.stale_above_mps, reports.clash_cause = self._stale_above_mps(), self._clash_cause()
        if "sent" in self.cells:
            reports.sent_us = times_us(self.cells["sent"], self.place, self.order)
        return reports

    def _decimal_mark(self) -> str | None:
        if "lat" in self.cells:
            return "," if cell.has_decimal_commas(self.cells["lat"]) else "."
        marks = (cell.decimal_mark(self.cells[name]) for name in _NUMBERS if name in self.cells)
        return next(filter(None, marks), None)

    def _stale_above_mps(self) -> float | None:
        """Only ADS-B sends a position again. A table of unknown source may be that, if it has no attitude."""
        if self.layout.adsb or self._header("entity") in _ADSB_IDS:
            return _TAXIING_MPS
        simulated = self.columns.keys() & {"pitch_deg", "roll_deg", "east_m"}
        return _FLYING_MPS if self.layout is COMMON and not self.by_mmsi and not simulated else None

    def _clash_cause(self) -> str | None:
        has_ids, time = "entity" in self.columns, self.columns["time"].name
        undated = runs.is_undated(self.timing.time_us)
        if "sent" not in self.columns and (has_ids or self.layout is not COMMON) and (grain_s := self.timing.grain_s()):
            return (
                f"The times in {time!r} are rounded to {grain_s:,} s, as a spreadsheet does when it saves what it "
                "shows. Export the table again with the whole times."
            )
        if not has_ids and self.layout is COMMON:
            return (
                "No column is known as an id: if the table holds several entities, name theirs with "
                "--column entity=NAME, and if several runs, with --column recording=NAME. If it holds one, export its "
                "times with all their digits."
            )
        if undated and self.layout is COMMON and not self.by_mmsi and not self.own:
            return (
                f"If {time!r} starts again for each run, name the column that tells them apart with "
                "--column recording=NAME, or save each run in a file of its own."
            )
        return None

    def _blank_rows(self) -> int:
        if not self.cells["time"].null_count or self.format in ("CSV", "TSV"):  # which come without them
            return 0
        return int(np.logical_and.reduce([np.asarray(cells.is_null()) for cells in self.cells.values()]).sum())

    def _positions(self) -> dict[str, Floats]:
        if "east_m" in self.cells:
            return {name: self._numbers(name) for name in LOCAL_AXES if name in self.cells}
        if "position" in self.cells:
            packed = pc.replace_substring_regex(cell.as_text(self.cells.pop("position")), _POINT, r"\2 \1")
            pairs = pc.extract_regex(packed, _PAIR)
            self.cells |= {name: pc.struct_field(pairs, name) for name in ("lat", "lon")}
        positions = {}
        for name, hemisphere in (("lat", "north_south"), ("lon", "east_west")):
            cells = self.cells.pop(name)
            positions[name] = values = cell.degrees(cells)
            self._check_read(name, cells, np.isnan(values), "Write degrees, such as -74.0716.")
            _blank_unavailable(values)
            if name in self.columns and (scale := self.columns[name].scale) not in (None, 1.0):
                values *= scale
            if hemisphere in self.cells:
                values[matches(cell.as_text(self.cells.pop(hemisphere)), r"(?i)^\s*[SW]") & (values > 0)] *= -1
        if "fix" in self.cells:
            positions["lat"][matches(cell.as_text(self.cells.pop("fix")), "(?i)nosoln")] = np.nan
        return positions

    def _check_read(self, name: str, cells: cell.Cells, unread: Bools, cure: str) -> None:
        """Refuse a column that is mostly unreadable. A few such cells are broken lines, which are counted later."""
        rows = np.flatnonzero(unread)
        if name in self.columns and len(rows) and cell.is_text(cells):
            self._check_one_header(self.columns[name].name, cells.take(rows), rows)
        if len(rows) and len(rows := rows[~cell.is_blank(cells.take(rows))]) > (~unread).sum():
            value = str(cells[int(rows[0])].as_py())[:60]
            raise WakelineError(f"{self.place(int(rows[0]))}: {value!r} cannot be read as {name}. {cure}")

    def _check_one_header(self, header: str, cells: cell.Cells, rows: Ints) -> None:
        """Tables are often joined end to end, which is only sound if their columns are in the same order."""
        others = pa.array({name.lower() for name in self.names} - {header.lower(), ""}, cells.type)
        if (moved := np.asarray(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), others))).any():
            raise WakelineError(
                f"{self.place(int(rows[moved.argmax()]))}: a second header has its columns in another order. "
                "Save each table in a file of its own."
            )

    def _check_times(self) -> None:
        timing, header = self.timing, self.columns["time"].name
        if timing.fault:
            raise timing.fault
        if self.located.any() and not pa.types.is_timestamp(timing.cells.type):
            unread = timing.time_us == NO_TIME
            self._check_read("a time", timing.cells, unread, "Write times like 2024-02-01T13:05:00Z.")
        others = [
            name for name in self.names if "time" in name.lower() or simplified(name) in ("utc", "lastcontact", "eta")
        ]
        if others := [repr(name) for name in others if name != header and "zone" not in name.lower()]:
            self.notes.append(f"time is taken from {header!r}, not from {' or '.join(others[:5])}")

    def _without_unit(self, name: str, cells: cell.Cells) -> cell.Cells:
        """Take the column's unit from its cells, if they are written like `12.5 kn`."""
        if not cell.is_text(cells):
            return cells
        units = pc.struct_field(pc.extract_regex(cell.sample_of(cells), _WITH_UNIT), "unit").unique().to_pylist()
        if len(units) != 1 or not units[0] or not (scale := unit_scale(name, units[0])):
            return cells
        self.columns[name] = replace(self.columns[name], scale=scale, basis="stated")
        return pc.replace_substring_regex(cells, rf"\s*{units[0]}\s*$", "")

    def _has_decimal_commas(self, cells: cell.Cells) -> bool:
        """A column's own cells know best, then the table's. Beside whole numbers, a mark groups thousands."""
        if mark := cell.decimal_mark(cells) or self.mark:
            return mark == ","
        if not cell.is_text(cells):
            return False
        grouped = self.layout.whole_numbers or matches(cells, r"^\s*-?[1-9]\d{0,2}\s*$").any()
        return bool(grouped != matches(cells, ",").any())

    def _numbers(self, name: str) -> Floats:
        cells = self._without_unit(name, self.cells.pop(name))
        values, column = cell.numbers(cells, self._has_decimal_commas(cells)), self.columns[name]
        if cell.is_text(cells) and np.isnan(values).sum() > cells.null_count:
            rows = np.flatnonzero(np.isnan(values) & np.asarray(cells.is_valid()))
            if len(rows := rows[~cell.is_blank(cells.take(rows))]):
                example = f"{cells[int(rows[0])].as_py()[:30]!r} at {self.place(int(rows[0]))}"
                self.notes.append(f"cells of {column.name!r} that are no number: {len(rows):,}, such as {example}")
        if not self.own and name not in LOCAL_AXES:
            _blank_unavailable(values)
        scale = 1.0 if name in _BY_MOTION else column.scale or 1.0
        if (scale := -scale if name in self.layout.negated else scale) != 1:
            values *= scale
        if name in CONTROLS and (np.abs(values) > 2).sum() > 0.01 * self.rows:
            self.notes.append(f"{column.name!r} is left out, as it exceeds 1; for percent, pass --unit {name}=pct")
            values[:] = np.nan
        return values

    @cached_property
    def labels(self) -> dict[str, Labels]:
        stem, located, usual_kind = self.stem, self.located, None if self.hints.kind else self.layout.kind
        labels = {
            "recording": Labels.constant(stem, self.rows),
            "entity": Labels.constant(OWN_ENTITY, self.rows),
            "kind": Labels.constant(usual_kind, self.rows),
        }
        for name in ("recording", "entity", "kind", "name", "side"):
            if name in self.cells:
                found = cell.distinct(self.cells.pop(name))
                tidied = cell.tidy_ids if name in ("entity", "recording") else cell.tidy
                verbatim = cell.unprotected if self.format in ("CSV", "TSV") else pc.coalesce
                values = (verbatim if self.own else tidied)(found.values)
                if name == "entity":
                    values = pc.replace_substring_regex(values, r"^(\d{9})\.0$", r"\1")
                if name == "kind":
                    kinds = (_KINDS.get(simplified(word or ""), usual_kind) for word in values.to_pylist())
                    values = pa.array(list(kinds), pa.large_string())
                labels[name] = Labels(found.codes, values.fill_null(stem) if name == "recording" else values)
        ids = labels["entity"].values
        if len(stated := ids.drop_null().unique()) <= self.layout.one_flight:
            labels["entity"] = Labels.constant(stated[0].as_py() if len(stated) else OWN_ENTITY, self.rows)
        elif not self.own and (rounded := matches(ids, r"^\d[.,]\d+E\+\d+$")).any():
            row = int((labels["entity"].codes == rounded.argmax()).argmax())
            raise WakelineError(
                f"{self.place(row)}: a spreadsheet has rounded the id to {ids[int(rounded.argmax())].as_py()}. "
                "Export the table again with that column as text."
            )
        elif ids.null_count and "entity" in self.columns:
            self._check_ids_filled(np.asarray(ids.is_null())[labels["entity"].codes] & located)
        if not self.own:
            for name in runs.part(labels, self.maybe_runs, self.timing.time_us, self._places):
                self.notes.append(f"the clock starts again with each {name!r}, so each is a recording")
        return labels

    def _check_ids_filled(self, empty: Bools) -> None:
        if empty.sum() > max(self.rows / 2, 4):
            raise WakelineError(
                f"{self.place(int(empty.argmax()))}: the id in {self.columns['entity'].name!r} is empty, as in "
                f"{empty.sum():,} of {self.rows:,} rows. Fill it in every row, or name another column with "
                "--column entity=NAME."
            )

    def _interpret(self) -> Ints:
        """Apply what the table's motion shows and its trade implies, and return its times."""
        numbers, labels = self.numbers, self.labels
        is_ais = self.by_mmsi or self._header("speed_mps") == "sog" or self._header("course_deg") == "cog"
        time_us = self._settle_readings(is_ais)
        if is_ais:
            ais.blank_unavailable(numbers)
        if self.by_mmsi:
            labels["kind"] = ais.kinds_of(labels["entity"], labels["kind"], None if self.hints.kind else "sea")
        elif self._header("entity") in _ADSB_IDS and "kind" not in self.columns and not self.hints.kind:
            labels["kind"] = Labels.constant("air", self.rows)
        self._make_headings_true()
        speed, climb = self.columns.get("speed_mps"), self.columns.get("climb_mps")
        if climb and (climb.scale is None or (speed and speed.name == "speed_mps")):  # ours includes the climb
            del numbers["climb_mps"]
        if "entity" not in self.columns:
            self.notes.append(f"no id column, so all rows are the entity {OWN_ENTITY!r}")
        elif self.layout is COMMON and self._header("entity") not in FIELDS["entity"].names.split()[:3]:
            self.notes.append(f"ids are taken from {self.columns['entity'].name!r}")
        return time_us

    def _settle_readings(self, is_ais: bool) -> Ints:
        numbers, timing, track = self.numbers, self.timing, runs.track_codes(self.labels)
        if (course_deg := numbers.get("course_deg")) is not None and (course_deg[course_deg < 0] == -1).all():
            course_deg[course_deg < 0] = np.nan  # as phones write when they stand still
        frames = frames_allowed(self.source, numbers, self.columns, self.hints)
        is_noaa = self.layout is NOAA
        readings = ColumnReadings(
            self.source, self.columns, numbers, timing.counts, timing.clocks, self.notes, is_ais, is_noaa, self.names
        )
        has_choices = bool(numbers) or len(timing.clocks) > 1
        sample = Sample.of(track, timing.time_us, self.located & (timing.time_us != NO_TIME) & has_choices)
        clock = readings.settle(frames, sample, timing.time_us, float((self.hints.origin or [0])[-1]))
        time_us = timing.settled_us(clock, track, self.labels["recording"])
        self.notes += timing.notes
        return time_us

    def _make_headings_true(self) -> None:
        numbers = self.numbers
        variation_deg, magnetic_deg = numbers.pop("variation_deg", None), numbers.pop("magnetic_deg", None)
        if variation_deg is not None:
            variation_deg = pd.Series(variation_deg).ffill().bfill().to_numpy()
            for name in numbers.keys() & {"heading_deg", "course_deg"} if self.layout.magnetic else ():
                numbers[name] += variation_deg
        if magnetic_deg is not None and variation_deg is not None:
            numbers["heading_deg"] = magnetic_deg + variation_deg
        elif magnetic_deg is not None:
            name = self.columns["magnetic_deg"].name
            self.notes.append(f"{name!r} is magnetic, and left out; if it is true, pass --column heading_deg={name}")


def _variety(cells: cell.Cells) -> int:
    return len(np.unique(cell.distinct(cells).codes))


def _blank_unavailable(values: Floats) -> None:
    if (values <= _NOT_AVAILABLE[0]).any():
        values[np.isin(values, _NOT_AVAILABLE)] = np.nan
