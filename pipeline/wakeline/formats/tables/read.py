"""A table's cells as reports."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wakeline.compiled import Bools, Floats, Ints
from wakeline.errors import WakelineError
from wakeline.formats import ais
from wakeline.formats.tables import numbers as cell
from wakeline.formats.tables import zones
from wakeline.formats.tables.columns import Hints, absent_notes, find_columns, unit_scale
from wakeline.formats.tables.grid import LABEL, NUMBER, TEXT, TIME, Grid, simplified
from wakeline.formats.tables.layouts import COMMON, FIELDS, KIND_WORDS
from wakeline.formats.tables.speeds import AIS_SPEED_UNITS, SPEED_UNITS, speed_unit
from wakeline.formats.tables.time_of_day import clock_us, is_clock, with_dates
from wakeline.formats.tables.times import EPOCH_FROM_S, times_us
from wakeline.formats.text import matches
from wakeline.geometry.units import FOOT_M
from wakeline.traces.cleaning.reports import BROKEN, NO_POSITION, NO_TIME, OWN_ENTITY, Labels, Reports
from wakeline.traces.schema import CONTROLS, DTYPES

_NUMBERS = [name for name, field in FIELDS.items() if field.units and name not in ("time", "zone", "lat", "lon")]
_MODES = {"time": TIME, "sent": TIME, "zone": LABEL, "position": TEXT}
_MAY_BE_NO_TIME_ZONE = ("zone", "offset")
_NOT_AVAILABLE = (-999.0, -9999.0, -99999.0)
_KINDS = {word: kind for kind, words in KIND_WORDS.items() for word in words.split()}
_YEAR_1_US = -62_135_596_800 * 10**6
_ADSB_IDS = ("icao24", "icao", "hex", "hexid")
_TAXIING_MPS, _FLYING_MPS = 1.5, 40.0
_MAY_NUMBER_ROWS = ("id", "objectid", "uid")
_PAIR = r"^[\s(\[]*(?P<lat>[^,; ]+)[,; ]+(?P<lon>[^,; )\]]+)[\s)\]]*$"
_POINT = r"(?i)^\s*(?:SRID=4326;)?POINT\s*Z?\s*\(\s*(\S+) +([^ )]+).*"  # well-known text, longitude first
_WITH_UNIT = r"^\s*(?P<number>[-+]?\d[\d.,]*)\s*(?P<unit>[a-zA-Z%][a-zA-Z/]*)\s*$"


def read_table(grid: Grid, stem: str, hints: Hints) -> Reports:
    table = _Table(grid, hints)
    if "entity" not in hints.columns and table.numbers_its_rows():
        column = table.columns["entity"]
        other = _Table(replace(grid, names=["" if name == column.name else name for name in grid.names]), hints)
        ids, times = other.cells.get("entity"), other.cells["time"]
        if 2 * _variety(times) > other.rows if ids is None else 2 * _variety(ids) <= other.rows:
            table = other
            table.notes.append(f"{column.name!r} differs in every row, so it is no entity's id")
    return table.reports(stem)


class _Table:
    def __init__(self, grid: Grid, hints: Hints) -> None:
        self.source, self.format, self.names = grid.source, grid.format, grid.names
        self.layout, self.columns = find_columns(grid, hints)
        if "\0" in self.columns["time"].name:
            raise WakelineError(f"{self.source}: has zero bytes among the letters of its header. Save it as UTF-8.")
        self.by_mmsi = "entity" in self.columns and simplified(self.columns["entity"].name) == "mmsi"
        self.own = set(DTYPES) <= set(grid.names) and not hints.columns and not hints.units
        self.order = hints.dates(self.layout.date_order)
        self.notes, self.names_zone = absent_notes(grid, hints), "zone" in hints.columns
        needed = [self.columns[name].place for name in ("time", "lat", "lon", "position") if name in self.columns]
        modes: dict[int, int] = {}
        number = TEXT if "position" in self.columns else NUMBER  # with no latitude column to show the decimal mark
        for name, column in self.columns.items():
            mode = _MODES.get(name, number if FIELDS[name].units else LABEL)
            if name == "time" and "zone" in self.columns:  # to see which times state a zone of their own
                mode = LABEL
            modes[column.place] = mode if modes.get(column.place, mode) == mode else TEXT
        body = grid.load(modes, needed)
        self.line, self.left_out = body.line, Counter({BROKEN: len(body.broken)})
        # Each column is taken out of here as it is read, which frees its text.
        self.cells = {name: body.columns[column.place] for name, column in self.columns.items()}
        self.rows = len(self.cells["time"])

    def place(self, row: int) -> str:
        return f"{self.source}, {'line' if self.format in ('CSV', 'TSV') else 'row'} {self.line(row)}"

    def numbers_its_rows(self) -> bool:
        """Return whether the id column is a database's key, with another value in each row."""
        column = self.columns.get("entity")
        if column is None or simplified(column.name) not in _MAY_NUMBER_ROWS or self.rows < 10:
            return False
        return all(_variety(ids) == len(ids) for ids in (self.cells["entity"][:1000], self.cells["entity"]))

    def reports(self, stem: str) -> Reports:
        blank_rows = self._blank_rows()
        mark = self._decimal_mark()
        numbers = self._positions()
        time_us = self._times(located := ~np.isnan(numbers["lat"]))
        numbers |= {name: self._numbers(name, mark) for name in _NUMBERS if name in self.cells}
        labels = self._labels(stem, located)
        if not self.own:
            self._interpret(numbers, labels, time_us)
        self.left_out[NO_POSITION] -= blank_rows  # an empty line is no row
        layout = "wakeline traces" if self.own else self.layout.name
        reports = Reports(f"{self.format} ({layout})", time_us, numbers, labels, self.own, "recording" in self.columns)
        reports.by_mmsi = self.by_mmsi
        reports.ordered, reports.left_out, reports.notes = False, self.left_out, self.notes
        reports.stale_above_mps, reports.clash_cause = self._stale_above_mps(), self._clash_cause(time_us)
        if "sent" in self.cells:
            reports.sent_us = times_us(self.cells["sent"], self.place, self.order)
        return reports

    def _decimal_mark(self) -> str | None:
        if "lat" in self.cells:
            return "," if cell.has_decimal_commas(self.cells["lat"]) else "."
        return next(
            filter(None, (cell.decimal_mark(self.cells[name]) for name in _NUMBERS if name in self.cells)), None
        )

    def _stale_above_mps(self) -> float | None:
        """Only ADS-B sends a position again. A table of unknown source may be that, if it has no attitude."""
        id_header = simplified(self.columns["entity"].name) if "entity" in self.columns else None
        if self.layout.adsb or id_header in _ADSB_IDS:
            return _TAXIING_MPS
        unknown = self.layout is COMMON and not self.by_mmsi and not self.columns.keys() & {"pitch_deg", "roll_deg"}
        return _FLYING_MPS if unknown else None

    def _clash_cause(self, time_us: Ints) -> str | None:
        some_us = time_us[:: len(time_us) // 1000 + 1]
        if not (some_us[some_us != NO_TIME] % 10**7).any() and "sent" not in self.columns:
            grain_s = np.gcd.reduce(time_us[time_us != NO_TIME]) // 10**6
            if grain_s >= 60 and ("entity" in self.columns or self.layout is not COMMON):
                return (
                    f"The times in {self.columns['time'].name!r} are rounded to {grain_s:,} s, as a spreadsheet does "
                    "when it saves what it shows. Export the table again with the whole times."
                )
        if "entity" not in self.columns and self.layout is COMMON:
            return (
                "No column is known as an id: if the table holds several entities, name theirs with "
                "`wakeline ingest --column entity=NAME`. If it holds one, export its times with all their digits."
            )
        return None

    def _blank_rows(self) -> int:
        if not self.cells["time"].null_count or self.format in ("CSV", "TSV"):  # which come without them
            return 0
        return int(np.logical_and.reduce([np.asarray(cells.is_null()) for cells in self.cells.values()]).sum())

    def _positions(self) -> dict[str, Floats]:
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

    def _times(self, located: Bools) -> Ints:
        cells, column = self.cells.pop("time"), self.columns["time"]
        if "date" in self.cells:
            cells = with_dates(cells, self.cells["date"])
        if is_clock(cells):
            time_us = clock_us(cells, self.place, self.order)
        else:
            time_us = times_us(cells, self.place, self.order, column.scale)
        if located.any() and not pa.types.is_timestamp(cells.type):
            self._check_read("a time", cells, time_us == NO_TIME, "Write times like 2024-02-01T13:05:00Z.")
        if "zone" in self.cells:
            time_us = self._in_utc(cells, time_us)
        timed = time_us != NO_TIME
        if "seconds_since_year_1" in self.cells and timed.any():
            time_us = self._from_year_1(time_us, timed)
        if not self.own and timed.any() and time_us.max() < EPOCH_FROM_S * 1e6 and time_us[timed].min() >= 0:
            self.notes.append(f"{column.name!r} gives no date, so the clock starts at 1970-01-01")
        others = [
            name for name in self.names if "time" in name.lower() or simplified(name) in ("utc", "lastcontact", "eta")
        ]
        if others := [repr(name) for name in others if name != column.name and "zone" not in name.lower()]:
            self.notes.append(f"time is taken from {column.name!r}, not from {' or '.join(others[:5])}")
        return time_us

    def _in_utc(self, cells: cell.Cells, time_us: Ints) -> Ints:
        column, stated = self.columns["zone"], self.cells.pop("zone")
        if re.search("utc|gmt|zulu", simplified(self.columns["time"].name)):
            return time_us
        if simplified(column.name) in _MAY_BE_NO_TIME_ZONE and not self.names_zone and not zones.are_zones(stated):
            return time_us
        utc_us = zones.in_utc(time_us, zones.are_local(cells, time_us), stated, column.scale, self.place)
        if (utc_us != time_us).any():
            self.notes.append(f"times are local, in the zone that {column.name!r} gives")
        return utc_us

    def _from_year_1(self, time_us: Ints, timed: Bools) -> Ints:
        since_s = cell.numbers(self.cells.pop("seconds_since_year_1"))
        known = np.flatnonzero(timed & (since_s > 0) & (since_s < 1e11))
        counts_from_start = len(known) and time_us[known].min() < EPOCH_FROM_S * 1e6
        if not len(known) or not (counts_from_start or self.columns["time"] == self.columns["seconds_since_year_1"]):
            return time_us
        first = known[time_us[known].argmin()]
        return np.where(timed, time_us - time_us[first] + round(since_s[first] * 1e6) + _YEAR_1_US, NO_TIME)

    def _without_unit(self, name: str, cells: cell.Cells) -> cell.Cells:
        """Take the column's unit from its cells, if they are written like `12.5 kn`."""
        if not cell.is_text(cells):
            return cells
        units = pc.struct_field(pc.extract_regex(cell.sample_of(cells), _WITH_UNIT), "unit").unique().to_pylist()
        if len(units) != 1 or not units[0] or not (scale := unit_scale(name, units[0])):
            return cells
        self.columns[name] = replace(self.columns[name], scale=scale)
        return pc.replace_substring_regex(cells, rf"\s*{units[0]}\s*$", "")

    def _has_decimal_commas(self, cells: cell.Cells, mark: str | None) -> bool:
        """A column's own cells know best, then the table's. Beside whole numbers, a mark groups thousands."""
        if mark := cell.decimal_mark(cells) or mark:
            return mark == ","
        if not cell.is_text(cells):
            return False
        grouped = self.layout.whole_numbers or matches(cells, r"^\s*-?[1-9]\d{0,2}\s*$").any()
        return bool(grouped != matches(cells, ",").any())

    def _numbers(self, name: str, mark: str | None) -> Floats:
        cells = self._without_unit(name, self.cells.pop(name))
        values, column = cell.numbers(cells, self._has_decimal_commas(cells, mark)), self.columns[name]
        if cell.is_text(cells) and np.isnan(values).sum() > cells.null_count:
            rows = np.flatnonzero(np.isnan(values) & np.asarray(cells.is_valid()))
            if len(rows := rows[~cell.is_blank(cells.take(rows))]):
                example = f"{cells[int(rows[0])].as_py()[:30]!r} at {self.place(int(rows[0]))}"
                self.notes.append(f"cells of {column.name!r} that are no number: {len(rows):,}, such as {example}")
        if not self.own:
            _blank_unavailable(values)
        if (scale := (column.scale or 1.0) * (-1 if name in self.layout.negated else 1)) != 1:
            values *= scale
        if name in CONTROLS and (np.abs(values) > 2).sum() > 0.01 * self.rows:
            self.notes.append(f"{column.name!r} is left out, as it exceeds 1; for percent, pass --unit {name}=pct")
            values[:] = np.nan
        return values

    def _labels(self, stem: str, located: Bools) -> dict[str, Labels]:
        labels = {
            "recording": Labels.constant(stem, self.rows),
            "entity": Labels.constant(OWN_ENTITY, self.rows),
            "kind": Labels.constant(self.layout.kind, self.rows),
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
                    kinds = (_KINDS.get(simplified(word or ""), self.layout.kind) for word in values.to_pylist())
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
        return labels

    def _check_ids_filled(self, empty: Bools) -> None:
        if empty.sum() > max(self.rows / 2, 4):
            raise WakelineError(
                f"{self.place(int(empty.argmax()))}: the id in {self.columns['entity'].name!r} is empty, as in "
                f"{empty.sum():,} of {self.rows:,} rows. Fill it in every row, or name another column with "
                "`wakeline ingest --column entity=NAME`."
            )

    def _interpret(self, numbers: dict[str, Floats], labels: dict[str, Labels], time_us: Ints) -> None:
        """Apply what the source's trade implies."""
        headers = {name: simplified(column.name) for name, column in self.columns.items()}
        self._settle_units(numbers, labels, time_us)
        if self.by_mmsi or headers.get("speed_mps") == "sog" or headers.get("course_deg") == "cog":
            ais.blank_unavailable(numbers)
        if self.by_mmsi:
            labels["kind"] = _ais_kinds(labels["entity"], labels["kind"])
        elif headers.get("entity") in _ADSB_IDS and "kind" not in headers:
            labels["kind"] = Labels.constant("air", self.rows)
        if (variation_deg := numbers.pop("variation_deg", None)) is not None:
            for name in numbers.keys() & {"heading_deg", "course_deg"}:
                numbers[name] += pd.Series(variation_deg).ffill().bfill().to_numpy()
        if "entity" not in self.columns:
            self.notes.append(f"no id column, so all rows are the entity {OWN_ENTITY!r}")
        elif self.layout is COMMON and headers["entity"] not in FIELDS["entity"].names.split()[:3]:
            self.notes.append(f"ids are taken from {self.columns['entity'].name!r}")

    def _settle_units(self, numbers: dict[str, Floats], labels: dict[str, Labels], time_us: Ints) -> None:
        """Where a header names no unit, the positions tell that of the speed, and heights follow it."""
        bare, in_feet = {name for name, column in self.columns.items() if column.scale is None}, False
        if "speed_mps" in bare:
            units = AIS_SPEED_UNITS if self.by_mmsi else SPEED_UNITS
            unit = speed_unit(numbers, labels["entity"], time_us, units)
            numbers["speed_mps"] *= units[unit]
            self._note_unit("speed_mps", unit)
            in_feet = unit == "knots" and not self.by_mmsi
        if "alt_m" in bare:
            numbers["alt_m"] *= FOOT_M if in_feet else 1.0
            self._note_unit("alt_m", "feet" if in_feet else "metres")
        if "climb_mps" in bare or (self.columns.get("speed_mps") and self.columns["speed_mps"].name == "speed_mps"):
            numbers.pop("climb_mps", None)

    def _note_unit(self, name: str, unit: str) -> None:
        self.notes.append(
            f"{self.columns[name].name!r} names no unit, and is read as {unit}; --unit {name}=… changes it"
        )


def _variety(cells: cell.Cells) -> int:
    return len(np.unique(cell.distinct(cells).codes))


def _blank_unavailable(values: Floats) -> None:
    if (values <= _NOT_AVAILABLE[0]).any():
        values[np.isin(values, _NOT_AVAILABLE)] = np.nan


def _ais_kinds(ids: Labels, stated: Labels) -> Labels:
    """Return for each id the kind that its MMSI implies, unless some row says that it is no ship."""
    kinds = np.array([ais.kind_of_mmsi(mmsi) for mmsi in ids.values.to_pylist()], dtype=object)
    for code, kind in enumerate(stated.values.to_pylist()):
        if kind not in (None, "sea"):
            kinds[ids.codes[stated.codes == code]] = kind
    return Labels.of(ids.codes, kinds)
