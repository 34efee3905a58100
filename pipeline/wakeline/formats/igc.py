"""IGC flight recorder files."""

import re
from itertools import islice

import numpy as np

from wakeline.compiled import Bools, Floats
from wakeline.errors import WakelineError
from wakeline.formats import limits
from wakeline.formats.clocks import DAY_S, days_since_1970, past_midnights, seconds_of_day
from wakeline.formats.containers import Content
from wakeline.formats.format import Format
from wakeline.formats.tables.columns import Hints
from wakeline.formats.text import line_numbers
from wakeline.traces.cleaning.reports import BROKEN, OWN_ENTITY, Labels, Reports, microseconds

_START = re.compile(rb"(^|[\r\n])(H[FOP]DTE(DATE)?:? *\d{6}|B\d{13}[NS]\d{8}[EW][AV])")
_DATE = re.compile(rb"H[FOP]DTE(?:DATE)?:? *(\d\d)(\d\d)(\d\d)")
_FIELDS = rb"\d{8}[0-5]\d{4}[NS]\d{3}[0-5]\d{4}[EW][AV][-\d]\d{4}[-\d]\d{4}"
_FIX, _BROKEN_FIX = re.compile(rb"[\r\n]B(%b[^\r\n]{0,64})" % _FIELDS), re.compile(rb"[\r\n]B(?!%b)" % _FIELDS)
_ADDITIONS = re.compile(rb"[\r\n]I\d\d((?:\d{4}\w{3})+)")
_FIX_BYTES = 98  # after the B; an I record cannot place anything further out


def is_igc(head: bytes) -> bool:
    return bool(_START.search(head))


def read_igc(content: Content, _: Hints) -> Reports:
    data = content.data
    records = np.array(_FIX.findall(data), f"S{_FIX_BYTES}").view(np.uint8).reshape(-1, _FIX_BYTES)
    additions = _additions(data)

    def field(start: int, end: int) -> Floats:
        digits = np.maximum(records[:, start:end].astype(np.float64) - ord("0"), 0)
        return np.asarray(
            digits @ 10.0 ** np.arange(end - start)[::-1] * np.where(records[:, start] == ord("-"), -1, 1)
        )

    def decimals(code: bytes) -> Floats | float:
        """Return the further decimal places that a recorder adds to a field."""
        start, end = additions.get(code, (0, 0))
        return np.abs(field(start, end)) / 10.0 ** (end - start) if 0 <= start < end else 0.0

    lat = (field(6, 8) + (field(8, 13) + decimals(b"LAD")) / 60_000) * np.where(records[:, 13] == ord("S"), -1, 1)
    lon = (field(14, 17) + (field(17, 22) + decimals(b"LOD")) / 60_000) * np.where(records[:, 22] == ord("W"), -1, 1)
    pressure_m, gps_m = field(24, 29), field(29, 34)
    # V is a fix with no height or, where the position stands or is zero, no fix at all.
    flat = records[:, 23] == ord("V")
    lat[flat & (((lat == np.roll(lat, 1)) & (lon == np.roll(lon, 1))) | ((lat == 0) & (lon == 0)))] = np.nan
    numbers = {"lat": lat, "lon": lon}
    if gps_m.any() or pressure_m.any():
        numbers["alt_m"] = np.where(flat, np.nan, gps_m) if gps_m.any() else pressure_m
    time_s = _date_s(content) + past_midnights(seconds_of_day(field(0, 6))) + decimals(b"TDS")
    sound = ~_out_of_step(time_s)
    texts = {
        "recording": content.stem,
        "entity": _header(data, b"GID") or OWN_ENTITY,
        "kind": "air",
        "name": _header(data, b"GTY"),
    }
    labels = {name: Labels.constant(text, int(sound.sum())) for name, text in texts.items()}
    numbers = {name: values[sound] for name, values in numbers.items()}
    reports = Reports("IGC", microseconds(time_s[sound]), numbers, labels)
    reports.left_out[BROKEN] = data.count(b"\nB") + data.count(b"\rB") - len(records)
    first_broken = islice(_BROKEN_FIX.finditer(data), limits.BROKEN_LINES_NAMED if reports.left_out[BROKEN] else 0)
    reports.broken_lines = line_numbers(data, (fix.end() for fix in first_broken))
    reports.left_out["time out of step"] = int((~sound).sum())
    return reports


def _additions(data: bytes) -> dict[bytes, tuple[int, int]]:
    """Return where the I record puts each further field of a fix, counted from after its B."""
    found = _ADDITIONS.search(data)
    fields = re.findall(rb"(\d\d)(\d\d)(\w{3})", found[1]) if found else []
    return {code: (int(first) - 2, int(last) - 1) for first, last, code in fields}


def _header(data: bytes, code: bytes) -> str | None:
    found = re.search(rb"[\r\n]H[FOP]" + code + rb"[^:\r\n]{0,40}:([^\r\n]*)", data)
    text = found[1].decode().strip() if found else ""
    return None if text.upper() in ("", "NKN", "NIL", "UNKNOWN", "NOT SET") else text


def _date_s(content: Content) -> float:
    found = _DATE.search(content.data)
    day, month, year = (np.array(float(part)) for part in (found.groups() if found else (0, 0, 0)))
    if np.isnan(days := days_since_1970(year + (2000 if year < 80 else 1900), month, day)):
        raise WakelineError(
            f"{content.source}: has no valid date. Give it a header line such as HFDTE030416, day first."
        )
    return float(days * DAY_S)


def _out_of_step(time_s: Floats) -> Bools:
    """Return the fixes whose time steps back, or runs ahead of the two that follow."""
    padded = np.pad(time_s, 2, constant_values=np.nan)
    before, after, later = padded[1:-3], padded[3:-1], padded[4:]
    ahead = (time_s > after) & (time_s > later) & (after > before)
    return np.asarray(ahead | ((time_s < before) & ~np.roll(ahead, 1)))


FORMAT = Format(is_igc, read_igc)
