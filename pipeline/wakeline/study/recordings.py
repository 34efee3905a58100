"""A study's recordings under the names that its stages give them. A file that cannot be read hinders no other."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.formats.options import Reading, hints_of
from wakeline.formats.readers import FileTraces
from wakeline.formats.recordings import Unit, settle_names, units_in
from wakeline.formats.summary import FileSummary, Summary
from wakeline.formats.tables.columns import Hints
from wakeline.partitions.pieces import Piece, Shelf
from wakeline.selection.entities import recording_named
from wakeline.traces.schema import conform, to_epoch_s

_FILES_IN_MEMORY = 8
_Stamp = tuple[tuple[Path, int, int], ...]  # each file with its size and the time of its last change


@dataclass
class _Part:
    """One file, or one file of an archive."""

    summary: FileSummary  # with its recordings under the study's names
    names_recordings: bool
    own_names: list[str]
    source: "_Source"
    number: int

    def traces(self, name: str) -> pd.DataFrame:
        traces = _read(self.source)[self.number].traces
        own_name = self.own_names[self.summary.recordings.index(name)]
        return traces[traces["recording"] == own_name].assign(recording=name).reset_index(drop=True)


@dataclass(eq=False)
class _Source:
    """A file as it was at one time. It is read once for its recordings' names, and again when they are needed."""

    unit: Unit
    hints: Hints

    def __post_init__(self) -> None:
        self.found: list[tuple[FileSummary, bool]] = []
        self.fault = ""
        try:
            self.found = [(part.summary, part.names_recordings) for part in _read(self)]
        except (WakelineError, OSError) as error:
            self.fault = str(error)

    def parts(self) -> list[_Part]:
        return [
            _Part(deepcopy(summary), named, summary.recordings, self, number)
            for number, (summary, named) in enumerate(self.found)
        ]


@lru_cache(_FILES_IN_MEMORY)
def _read(source: _Source) -> list[FileTraces]:
    return source.unit.read(source.hints)[0]


@dataclass(eq=False)
class _InFiles(Piece):
    name: str
    rows: int
    parts: list[_Part]

    @property
    def first_s(self) -> float:
        return float(to_epoch_s(self.table()["time"]).min())

    def table(self) -> pd.DataFrame:
        tables = [part.traces(self.name) for part in self.parts]
        return tables[0] if len(tables) == 1 else conform(pd.concat(tables, ignore_index=True))

    def columns(self, *names: str) -> pd.DataFrame:
        return self.table()[list(names)]


class FolderSurvey:
    """What a folder of recordings held when it was looked at."""

    def __init__(self, sources: list[_Source]) -> None:
        self.faults = [source.fault for source in sources if source.fault]
        self._parts = [part for source in sources for part in source.parts()]
        settle_names(self._parts, lambda part, name: part.traces(name)[["entity", "time"]])
        holders = defaultdict(list)
        for part in self._parts:
            for name in part.summary.recordings:
                holders[name].append(part)
        self.shelf = Shelf(
            _InFiles(name, sum(part.summary.rows // len(part.own_names) for part in parts), parts)
            for name, parts in holders.items()
        )

    def traces(self, names: pd.Series) -> pd.DataFrame:
        """Return the recordings that a table's column names. An empty cell stands for all of them."""
        if not self.shelf:
            raise WakelineError(" ".join(["The study has no recording that can be read.", *self.faults]))
        try:
            named = self.shelf if names.isna().any() else {recording_named(self.shelf, name, "") for name in names}
        except WakelineError as error:
            raise WakelineError(" ".join([str(error), *self.faults])) from error
        return conform(pd.concat([self.shelf.pieces[name].table() for name in sorted(named)], ignore_index=True))

    def name_of(self, file: Path, own_name: str) -> str | None:
        """Return what the study calls a recording of this file, which may share its own name with another's."""
        for part in self._parts:
            if own_name in part.own_names and file in map(Path.resolve, part.source.unit.files):
                return part.summary.recordings[part.own_names.index(own_name)]
        return None


class RecordingsFolder:
    """Only the files that have changed since the last survey are read for the next."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: tuple[Hints, dict[_Stamp, _Source], FolderSurvey] = (Hints(), {}, FolderSurvey([]))

    def survey(self, reading: Reading) -> FolderSurvey:
        hints, (old_hints, known, survey) = hints_of(reading), self._known
        known = known if hints == old_hints else {}
        units = units_in(self._folder, hints, Summary()) if self._folder.is_dir() else []
        stamped = {_stamp(unit): unit for unit in units if isinstance(unit, Unit)}
        if stamped.keys() != known.keys():
            sources = {stamp: known.get(stamp) or _Source(unit, hints) for stamp, unit in stamped.items()}
            self._known = hints, sources, (survey := FolderSurvey(list(sources.values())))
        return survey


def _stamp(unit: Unit) -> _Stamp:
    return tuple((file, file.stat().st_size, file.stat().st_mtime_ns) for file in unit.files if file.exists())
