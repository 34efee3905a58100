"""An ACMI file's rows as reports: its header checked, its references applied and its objects described."""

import re
from itertools import pairwise
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa

from wakeline.compiled import Floats, Ints
from wakeline.errors import WakelineError
from wakeline.formats.acmi import scan as scanned
from wakeline.formats.acmi.episodes import frame_clock
from wakeline.formats.acmi.objects import Objects
from wakeline.formats.acmi.scan import CHANNELS, GLOBALS, NULLS, TEXTS, Scan, scan
from wakeline.formats.containers import Content
from wakeline.formats.tables.times import text_times_us
from wakeline.formats.text import line_numbers
from wakeline.traces.cleaning.reports import BROKEN, DUPLICATE, NO_TIME, Reports, microseconds

HEADER = "FileType=text/acmi/tacview\nFileVersion=2.2"
OWN_MARK = "0,DataRecorder=wakeline"
NULLS_MARK = f",{NULLS}=0"  # wakeline 0.1 wrote none, and left out of a line the numbers that were null
_UNDER_ID_0 = "position under id 0, which ACMI keeps for global properties"
_HEADER_LINE = re.compile(rb"File(Type|Version)=|0,Reference")
_HEAD_BYTES = 1 << 16
_FEW_LINES = 10  # a file may lose this many, however short it is


def read_acmi(content: Content, guess_kinds: bool) -> Reports:
    notes = _header_notes(content)
    marked = not {OWN_MARK, OWN_MARK + NULLS_MARK}.isdisjoint(content.data[:512].decode("latin-1").splitlines())
    found, own = _scanned(content, marked)
    counts, rows = found.counts.tolist(), int(found.counts[scanned.ROWS])
    starts, ends = found.words[: counts[scanned.WORDS]].T.tolist()
    words = [_text(content.data[start:end], marked) for start, end in zip(starts, ends, strict=True)]
    broken_lines = line_numbers(content.data, found.broken_at[: counts[scanned.BROKEN]].tolist())
    content.data = b""
    numbers = {}
    for name, values, first in zip(CHANNELS, found.values, found.first_rows, strict=True):
        if first < rows or name in ("lat", "lon"):
            values[: min(first, rows)] = np.nan
            numbers[name] = values[:rows]
    frames_s, episodes = frame_clock(found)
    reports = Reports("Tacview ACMI", microseconds(frames_s)[found.row_frames[:rows]], numbers, {}, own, own)
    reports.notes, reports.broken_lines = notes, broken_lines
    for reason, count in ((BROKEN, scanned.BROKEN), (_UNDER_ID_0, scanned.UNDER_ID_0), (DUPLICATE, scanned.MERGED)):
        reports.left_out[reason] = counts[count]
    _check_mostly_read(reports, content.source)
    _apply_references(reports, found, words, content.source)
    Objects(reports, found, words, frames_s, episodes).describe(content.stem, guess_kinds)
    return reports


def _header_notes(content: Content) -> list[str]:
    head = content.data[:_HEAD_BYTES]
    if b"FileVersion=1" in head[:512]:
        raise WakelineError(f"{content.source}: is ACMI 1.x. Open it in Tacview and save it again, as ACMI 2.")
    if not _HEADER_LINE.search(head):
        raise WakelineError(
            f"{content.source}: is Tacview ACMI that has lost its header, which may hold the date and an offset for "
            f"every position. Copy the file again, or put back its first lines: {' and '.join(HEADER.split())}."
        )
    return [] if b"FileType=" in head else ["has lost its FileType line, and is read as ACMI all the same"]


def _scanned(content: Content, marked: bool) -> tuple[Scan, bool]:
    """Return the scan, and whether the file is as we write one. Other programs keep our mark when they change it."""
    if marked:
        found = scan(content.data, content.source, own=True, whole_lines=NULLS_MARK.encode() not in content.data[:512])
        entities = found.descriptions[: found.counts[scanned.DESCRIPTIONS], TEXTS.index("WakelineEntity")]
        if not found.counts[scanned.PARTIAL] and (entities >= 0).all():
            return found, True
    return scan(content.data, content.source), False


def _check_mostly_read(reports: Reports, source: str) -> None:
    untimed = np.count_nonzero(reports.time_us == NO_TIME) if reports.left_out[BROKEN] else 0
    if reports.left_out[BROKEN] + untimed > max(len(reports.time_us) - untimed, _FEW_LINES):
        raise WakelineError(
            f"{source}, line {reports.broken_lines[0]}: cannot be read, and most of the file is lost to such lines. "
            "ACMI writes a frame like #12.5 and a position like 1,T=5.25|50.5|1200, with decimal points."
        )


def _text(raw: bytes, escaped: bool) -> str | None:
    text = raw.decode(errors="replace")
    if "\\" in text:
        text = re.sub(r"\\\r?\n", "\n", text).replace("\\,", ",")
    return (unquote(text) if escaped else text.strip()) or None


def _apply_references(reports: Reports, found: Scan, words: list[str | None], source: str) -> None:
    """A reference holds from the header before it until it is set again, or until the next header."""
    events = found.events[: found.counts[scanned.EVENTS]]
    dated = False
    for key, column in (("ReferenceTime", "time"), ("ReferenceLongitude", "lon"), ("ReferenceLatitude", "lat")):
        changes: list[tuple[int, str | None]] = []
        for which, word, row, _ in events[np.isin(events[:, 0], [GLOBALS.index(key), len(GLOBALS) - 1])].tolist():
            if GLOBALS[which] != key:
                changes.append((row, None))
            else:
                changes.append((changes.pop()[0] if changes and changes[-1][1] is None else row, words[word]))
        texts = [text for _, text in changes]
        values = _reference_values(key, texts, source)
        for ((first, text), (end, _)), value in zip(pairwise([*changes, (None, None)]), values, strict=True):
            if text is not None and column == "time":
                time_us, dated = reports.time_us[first:end], True
                np.add(time_us, value, out=time_us, where=time_us != NO_TIME)
            elif text is not None:
                reports.numbers[column][first:end] += value
    if not dated and len(reports.time_us):
        reports.notes.append("no ReferenceTime, so the clock starts at 1970-01-01")
    if not reports.finished:
        lon = reports.numbers["lon"]
        lon[lon < -180] += 360


def _reference_values(key: str, texts: list[str | None], source: str) -> Ints | Floats:
    values: Ints | Floats
    if key == "ReferenceTime":
        values = text_times_us(pa.array(texts, pa.string()), lambda _: f"{source}, {key}")
        unread = values == NO_TIME
    else:
        values = np.asarray(pd.to_numeric(texts, errors="coerce"), dtype=np.float64)
        unread = ~np.isfinite(values)
    for text, bad in zip(texts, unread, strict=True):
        if text is not None and bad:
            example = "2011-06-02T05:00:00Z" if key == "ReferenceTime" else "-4.5"
            raise WakelineError(f"{source}: {key}={text[:40]} cannot be read. Write it like {example}.")
    return values
