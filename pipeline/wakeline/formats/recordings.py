"""Any supported recordings as one clean traces table."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple, Protocol, TypeAlias, TypeVar, Unpack

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.containers import is_hidden, is_note, stem
from wakeline.formats.data_sets import partition_of
from wakeline.formats.options import Reading, hints_of
from wakeline.formats.readers import FileTraces, NoRowsError, read_files, read_frame, skip_reason
from wakeline.formats.summary import FileSummary, Summary
from wakeline.formats.tables.columns import Hints, NotTracksError, absent_note
from wakeline.overwriting import is_input, note_folder, note_read
from wakeline.progress import progress, say
from wakeline.traces.schema import conform, is_traces

Source: TypeAlias = PathLike | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source]

_SURELY_DATA = (".csv", ".tsv", ".parquet", ".xlsx", ".acmi", ".nmea", ".gpx", ".igc", ".gz", ".zip")


class ReadTraces(NamedTuple):
    traces: pd.DataFrame
    summary: Summary


class Named(Protocol):
    """A file that has been read, whether or not its traces are in memory."""

    summary: FileSummary
    names_recordings: bool


@dataclass(frozen=True)
class Unit:
    """A file, or the files of one data set."""

    files: list[Path]
    may_be_no_recording: bool  # it was only found in a folder, and its name does not say that it is data
    may_be_empty: bool  # there are other inputs

    def read(self, hints: Hints) -> tuple[list[FileTraces], dict[str, str]]:
        """Return the traces, or else the file that is passed over and why."""
        try:
            return read_files(self.files, hints), {}
        except NotTracksError as error:
            if not (self.may_be_no_recording or (self.may_be_empty and isinstance(error, NoRowsError))):
                raise
            return [], dict.fromkeys(map(str, self.files), skip_reason(error))


File = TypeVar("File", bound=Named)


def read_traces(sources: Sources, **reading: Unpack[Reading]) -> pd.DataFrame:
    """Return files, folders and DataFrames as one clean traces table, and say on stderr what was guessed or lost."""
    traces, summary = read_recordings(sources, hints_of(reading))
    say(summary.remarks())
    return traces


def read_recordings(sources: Sources, hints: Hints | None = None) -> ReadTraces:
    """Return the traces and their summary."""
    hints, summary = hints or Hints(), Summary()
    inputs = units_in(sources, hints, summary)
    parts: list[FileTraces] = []
    frames = 0
    for unit in progress(inputs, "Reading", len(inputs)):
        if isinstance(unit, pd.DataFrame):
            frames += 1
            parts.append(read_frame(unit, "table" if frames == 1 else f"table{frames}", hints))
            continue
        found, skipped = unit.read(hints)
        parts += found
        summary.skipped |= skipped
    check_parts(parts, sources, hints)
    summary.files = [part.summary for part in parts]
    return ReadTraces(combined(parts), summary)


def units_in(sources: Sources, hints: Hints, summary: Summary) -> list[Unit | pd.DataFrame]:
    """Return what is read in one go: each DataFrame, each file that stands alone, and each data set."""
    inputs = list(inputs_in(sources, summary))
    units: dict[int | str, Unit | pd.DataFrame] = {}
    data_sets: dict[str, list[Path]] = defaultdict(list)
    for place, (source, in_folder) in enumerate(inputs):
        if isinstance(source, pd.DataFrame):
            units[place] = source
        elif partition := partition_of(source, hints):
            data_sets[partition.source].append(source)
            units[partition.source] = Unit(data_sets[partition.source], False, len(inputs) > 1)
        else:
            units[place] = Unit([source], in_folder and source.suffix.lower() not in _SURELY_DATA, len(inputs) > 1)
    return list(units.values())


def check_parts(parts: Sequence[Named], sources: Sources, hints: Hints) -> None:
    if not parts:
        where = ", ".join(map(str, _listed(sources))) or "The list of inputs"
        raise WakelineError(f"{where}: holds no recording. Put ACMI, NMEA, GPX or IGC files or tables of tracks there.")
    for note in map(absent_note, hints.columns.values()):
        if all(note in part.summary.notes for part in parts):
            raise WakelineError(f"{parts[0].summary.file}: {note}. Spell it as the header does.")


def _listed(sources: Sources) -> list[Source]:
    return [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else list(sources)


def inputs_in(sources: Sources, summary: Summary) -> Iterator[tuple[Path | pd.DataFrame, bool]]:
    """Yield each DataFrame, and each file once, with whether it was only found in a folder."""
    seen: set[Path] = set()
    for source in _listed(sources):
        if isinstance(source, pd.DataFrame):
            yield source, False
            continue
        in_folder = Path(source).is_dir()
        for path in _files_under(Path(source)) if in_folder else [Path(source)]:
            if in_folder and is_note(path):
                summary.skipped[str(path)] = "not a recording"
            elif in_folder and not is_input(path):
                summary.skipped[str(path)] = "a result made from this folder, which is read only if it is named"
            elif path.resolve() not in seen:
                seen.add(path.resolve())
                note_read(path)
                yield path, in_folder


def _files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if folder.resolve() not in above:  # a link may lead back up
        note_folder(folder)
        for path in sorted(path for path in folder.iterdir() if not is_hidden(PurePath(path.name))):
            yield from _files_under(path, above | {folder.resolve()}) if path.is_dir() else [path]


def combined(parts: list[FileTraces]) -> pd.DataFrame:
    """Return the parts as one table, after renaming recordings that only happen to share a name."""
    own_names = [list(part.summary.recordings) for part in parts]
    settle_names(parts, lambda part, name: part.traces.loc[part.traces["recording"] == name, ["entity", "time"]])
    for part, names in zip(parts, own_names, strict=True):
        if renamed := {old: new for old, new in zip(names, part.summary.recordings, strict=True) if old != new}:
            part.traces = part.traces.assign(recording=part.traces["recording"].replace(renamed))
    tables = [part.traces for part in sorted(parts, key=lambda part: part.summary.recordings)]
    if len(tables) == 1:
        return tables[0]
    traces = pd.concat(tables, ignore_index=True)
    return traces if is_traces(traces) else conform(traces)


def settle_names(parts: Sequence[File], reports: Callable[[File, str], pd.DataFrame]) -> None:
    """Rename, in the summaries, recordings that only happen to share a name. `reports` gives entities and times."""
    holders: dict[str, list[File]] = defaultdict(list)
    for part in parts:
        for name in part.summary.recordings:
            holders[name].append(part)
    taken = set(holders)
    for name, sharing in holders.items():
        if len(sharing) > 1 and not _are_pieces(name, sharing, reports):
            for part, new_name in zip(sharing, _distinct_names(name, sharing), strict=True):
                while new_name in taken:
                    new_name += "+"
                taken.add(new_name)
                _rename(part, name, new_name)


def _are_pieces(name: str, parts: Sequence[File], reports: Callable[[File, str], pd.DataFrame]) -> bool:
    """Return whether files that each say they are of this recording can be one: no report is in two of them."""
    if not all(part.names_recordings for part in parts):
        return False
    return not pd.concat([reports(part, name) for part in parts]).duplicated().any()


def _distinct_names(name: str, parts: Sequence[Named]) -> list[str]:
    """Return the name with as little of each file's path as tells them apart."""
    paths = [Path(os.path.abspath(part.summary.file)) for part in parts]  # noqa: PTH100 - links keep their names
    common = os.path.commonpath([path.parent for path in paths])
    whole = [path.relative_to(common) for path in paths]
    short = [path.with_name(stem(path.name)) for path in whole]
    files = short if len(set(short)) == len(short) else whole
    return [
        f"{file.as_posix()}/{name}" if part.names_recordings else file.as_posix() + name.removeprefix(stem(path.name))
        for part, path, file in zip(parts, paths, files, strict=True)
    ]


def _rename(part: Named, name: str, new_name: str) -> None:
    part.summary.recordings[part.summary.recordings.index(name)] = new_name
    part.summary.notes.append(f"another file also has a recording {name!r}, so this one is {new_name!r}")
