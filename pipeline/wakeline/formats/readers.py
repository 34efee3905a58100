"""One file or data set at a time: recognise it by content, read it and clean it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from wakeline.errors import WakelineError
from wakeline.formats import limits
from wakeline.formats.containers import Content, contents
from wakeline.formats.data_sets import Partition, joined_grid, partition_of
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
_NO_HINTS = Hints()
_BESIDE_RECORDINGS = (".txt", ".xml", ".json", "")  # what may be an archive's description of itself


class NoRowsError(NotTracksError):
    """The file is empty, or has only its header, as when a logger was started and stopped at once."""


@dataclass
class FileTraces:
    """The clean traces of one file."""

    traces: pd.DataFrame
    summary: FileSummary
    names_recordings: bool  # false if they are named after the file


def read_files(paths: Sequence[Path], hints: Hints = _NO_HINTS) -> list[FileTraces]:
    """Return the traces of a file, or of the files of one data set. An archive gives those of each file in it."""
    parts, skipped = [], {}
    for source, read in _units(paths, hints):
        try:
            reports = read()
            pa.default_memory_pool().release_unused()
            parts.append(_cleaned(reports, source, hints))
        except NotTracksError as error:
            if not isinstance(error, NoRowsError) and Path(source).suffix.lower() not in _BESIDE_RECORDINGS:
                raise
            skipped[source] = error
    if not parts:
        raise next(iter(skipped.values()))
    parts[-1].summary.notes += [f"skipped {source}: {skip_reason(error)}" for source, error in skipped.items()]
    return parts


def skip_reason(error: NotTracksError) -> str:
    return "has no rows" if isinstance(error, NoRowsError) else "not a recording"


def _units(paths: Sequence[Path], hints: Hints) -> Iterator[tuple[str, Callable[[], Reports]]]:
    """Yield what each file or data set is called, and how to read it."""
    data_sets: dict[str, list[tuple[Content, Partition]]] = defaultdict(list)
    for content in (content for path in paths for content in contents(path)):
        if partition := partition_of(content.source, hints):
            data_sets[partition.source].append((content, partition))
        else:
            yield content.source, partial(_reports, content, hints)
    for source, files in data_sets.items():
        yield source, partial(_data_set_reports, files, hints)


def _data_set_reports(files: list[tuple[Content, Partition]], hints: Hints) -> Reports:
    grids, first = [], files[0][1]
    for content, partition in files:
        content.data = content.data if is_binary_table(content.data) else as_utf8(content.data)
        if content.data.strip():
            grids.append((open_grid(content, partial(header_score, hints=hints)), partition))
    if not grids:
        raise _no_rows(first.source)
    return read_table(joined_grid(grids), first.name, hints)


def _no_rows(source: str) -> NoRowsError:
    return NoRowsError(f"{source}: is empty or has only a header, so it holds no positions. Copy or export it again.")


def read_frame(frame: pd.DataFrame, name: str, hints: Hints = _NO_HINTS) -> FileTraces:
    if is_traces(frame):
        entities = int((run_starts(frame["recording"]) | run_starts(frame["entity"])).sum())
        summary = FileSummary(name, "DataFrame (wakeline traces)", entities=entities)
        traces = frame.reset_index(drop=True)
        summary.notes = settle_kinds(traces, hints.kind, name, may_refuse=False) if hints.kind else []
        return _part(traces, summary, True)
    return _cleaned(read_table(frame_grid(name, frame), name, hints), name, hints)


def _reports(content: Content, hints: Hints) -> Reports:
    reports = _recognised(content, hints)
    content.data = b""
    return reports


def _recognised(content: Content, hints: Hints) -> Reports:
    if not is_binary_table(content.data):
        if not any(each.raw and each.recognises(content.data[:_HEAD_BYTES]) for each in known_formats()):
            content.data = as_utf8(content.data)
        head = content.data[:_HEAD_BYTES]
        if not head.strip():
            raise _no_rows(content.source)
        for each in known_formats():
            if each.recognises(head):
                return each.read(content, hints)
    return read_table(open_grid(content, partial(header_score, hints=hints)), content.stem, hints)


def _cleaned(reports: Reports, source: str, hints: Hints) -> FileTraces:
    traces, entities = clean(reports, source)
    left_out = dict(+reports.left_out)
    if lines := reports.broken_lines[: limits.BROKEN_LINES_NAMED]:
        more = reports.left_out[BROKEN] - len(lines)
        reports.notes.insert(
            0, f"broken lines: {', '.join(map(str, lines))}" + (f" and {more:,} more" if more > 0 else "")
        )
    if traces.empty and not left_out and not reports.finished:
        raise _no_rows(source)
    if traces.empty and left_out:
        why = ", ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
        raise WakelineError(
            f"{source}: holds no positions with a time (left out for {why}). "
            "Check that the recorder logged both, or leave this file out."
        )
    reports.notes += settle_kinds(traces, hints.kind, source, may_refuse=not reports.finished)
    summary = FileSummary(source, reports.format, entities=entities, left_out=left_out, notes=reports.notes)
    return _part(traces, summary, reports.names_recordings)


def _part(traces: pd.DataFrame, summary: FileSummary, names_recordings: bool) -> FileTraces:
    recordings = traces["recording"]
    single = recordings.array[:1].tolist() == recordings.array[-1:].tolist()
    summary.recordings = (recordings[:1] if single else recordings[run_starts(recordings)]).tolist()
    summary.rows = len(traces)
    return FileTraces(traces, summary, names_recordings)
