"""One file at a time: recognise it by content, read it and clean it. Nothing here depends on other files."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from wakeline.errors import WakelineError
from wakeline.formats.containers import Content, contents
from wakeline.formats.format import known_formats
from wakeline.formats.kinds import settle_kinds
from wakeline.formats.summary import FileSummary
from wakeline.formats.tables.columns import Hints, NotTracksError, header_score
from wakeline.formats.tables.documents import frame_grid, is_binary_table, open_grid
from wakeline.formats.tables.read import read_table
from wakeline.formats.text import as_utf8
from wakeline.traces.cleaning.reports import BROKEN, Reports
from wakeline.traces.cleaning.steps import clean
from wakeline.traces.schema import is_traces, run_starts

_HEAD_BYTES = 1 << 16
_LINES_NAMED = 5
_NO_HINTS = Hints()
_BESIDE_RECORDINGS = (".txt", ".xml", ".json", "")  # what may be an archive's description of itself


@dataclass
class Part:
    """The clean traces of one file."""

    traces: pd.DataFrame
    summary: FileSummary
    names_recordings: bool  # false if they are named after the file


def read_file(path: Path, hints: Hints = _NO_HINTS) -> Iterator[Part]:
    """Yield a file's traces; an archive yields those of each file in it."""
    parts, skipped = [], {}
    for content in contents(path):
        try:
            reports = _reports(content, hints)
        except NotTracksError as error:
            if Path(content.source).suffix.lower() not in _BESIDE_RECORDINGS:
                raise
            skipped[content.source] = error
            continue
        content.data = b""
        pa.default_memory_pool().release_unused()
        parts.append(_cleaned(reports, content.source, hints))
    if not parts:
        raise next(iter(skipped.values()))
    parts[-1].summary.notes += [f"skipped {source}: not a recording" for source in skipped]
    yield from parts


def read_frame(frame: pd.DataFrame, name: str, hints: Hints = _NO_HINTS) -> Part:
    if is_traces(frame):
        entities = int((run_starts(frame["recording"]) | run_starts(frame["entity"])).sum())
        summary = FileSummary(name, "DataFrame (wakeline traces)", entities=entities)
        traces = frame.reset_index(drop=True)
        summary.notes = settle_kinds(traces, hints.kind, name, may_refuse=False) if hints.kind else []
        return _part(traces, summary, True)
    return _cleaned(read_table(frame_grid(name, frame), name, hints), name, hints)


def _reports(content: Content, hints: Hints) -> Reports:
    if not is_binary_table(content.data):
        if not any(each.raw and each.recognises(content.data[:_HEAD_BYTES]) for each in known_formats()):
            content.data = as_utf8(content.data)
        head = content.data[:_HEAD_BYTES]
        if not head.strip():
            raise NotTracksError(f"{content.source}: is empty, so it holds no positions. Copy or export it again.")
        for each in known_formats():
            if each.recognises(head):
                return each.read(content, hints)
    return read_table(open_grid(content, partial(header_score, hints=hints)), content.stem, hints)


def _cleaned(reports: Reports, source: str, hints: Hints) -> Part:
    traces, entities = clean(reports, source)
    left_out = dict(+reports.left_out)
    if lines := reports.broken_lines[:_LINES_NAMED]:
        more = reports.left_out[BROKEN] - len(lines)
        reports.notes.insert(
            0, f"broken lines: {', '.join(map(str, lines))}" + (f" and {more:,} more" if more > 0 else "")
        )
    if traces.empty and (left_out or not reports.finished):
        why = ", ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
        raise WakelineError(
            f"{source}: holds no positions with a time{f' (left out for {why})' if why else ''}. "
            "Check that the recorder logged both, or leave this file out."
        )
    reports.notes += settle_kinds(traces, hints.kind, source, may_refuse=not reports.finished)
    summary = FileSummary(source, reports.format, entities=entities, left_out=left_out, notes=reports.notes)
    return _part(traces, summary, reports.names_recordings)


def _part(traces: pd.DataFrame, summary: FileSummary, names_recordings: bool) -> Part:
    recordings = traces["recording"]
    single = recordings.array[:1].tolist() == recordings.array[-1:].tolist()
    summary.recordings = (recordings[:1] if single else recordings[run_starts(recordings)]).tolist()
    summary.rows = len(traces)
    return Part(traces, summary, names_recordings)
