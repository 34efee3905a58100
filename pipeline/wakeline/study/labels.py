"""A study's examples and corrections, applied to one recording at a time. A faulty row is named and passed over."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.formats.sheets import ColumnType, read_sheet
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import Executor
from wakeline.recognition.corrections import corrected
from wakeline.recognition.labels import FAMILIES
from wakeline.recognition.matches import BOUNDARY, Match, name_key
from wakeline.recognition.scenes import Scenes
from wakeline.selection.marked_spans import read_corrections, read_examples
from wakeline.selection.matches import find_matches
from wakeline.study import layout
from wakeline.study.recordings import FolderSurvey
from wakeline.study.workspace import Workspace
from wakeline.traces.recording import Recording
from wakeline.traces.schema import to_epoch_s

_SPAN: dict[str, ColumnType] = {"entity": "text", "maneuver": "text", "start": "time", "end": "time"}
_PLACE: dict[str, ColumnType] = {"recording": "text", "target": "text"}
_FURTHER: dict[Path, dict[str, ColumnType]] = {
    layout.EXAMPLES: {"mirror": "bool", "family": "text"},
    layout.CORRECTIONS: {"quality": "number", "note": "text"},
}
_IN_MEMORY = re.compile(r"the table, line \d+: ")  # how a message names a row that was handed over as a DataFrame


@dataclass(frozen=True)
class _Sheet:
    """A table as it was at one time. Two with the same content are equal, so what follows from it can be cached."""

    name: Path
    content: bytes
    path: Path = field(compare=False)

    @classmethod
    def of(cls, workspace: Workspace, name: Path) -> "_Sheet":
        path = workspace.inside(name)
        return cls(name, path.read_bytes() if path.exists() else b"", path)


@dataclass
class SoundRows:
    """The rows of a table that can be used, and why each of the others cannot."""

    rows: pd.DataFrame
    faults: dict[int, str]  # by line, or at 0 if the table cannot be read at all

    @classmethod
    def of(cls, sheet: _Sheet, use: Callable[[pd.DataFrame], object]) -> "SoundRows":
        optional = _PLACE | _FURTHER[sheet.name]
        nothing = pd.DataFrame(columns=[*_SPAN, *optional])
        try:
            rows = read_sheet(sheet.path, _SPAN, optional) if sheet.content else nothing
        except WakelineError as error:
            return cls(nothing, {0: str(error)})
        faults: dict[int, str] = {}
        if len(rows) and _fault(use, rows):
            for line in rows.index:
                if fault := _fault(use, rows.loc[:line].drop(index=list(faults))):
                    faults[line] = fault
        return cls(rows.drop(index=list(faults)), faults)


def _fault(use: Callable[[pd.DataFrame], object], rows: pd.DataFrame) -> str:
    try:
        use(rows)
    except WakelineError as error:
        return _IN_MEMORY.sub("", str(error))
    return ""


@dataclass(frozen=True)
class StudyLabels:
    """The labels of a study as its files stood at one time."""

    survey: FolderSurvey
    _examples: _Sheet
    _corrections: _Sheet

    @classmethod
    def of(cls, workspace: Workspace) -> "StudyLabels":
        return cls(workspace.survey(), *(_Sheet.of(workspace, name) for name in _FURTHER))

    @cached_property
    def examples(self) -> SoundRows:
        return _sound_examples(self.survey, self._examples)

    @cached_property
    def corrections(self) -> SoundRows:
        return _sound_corrections(self.survey, self._examples, self._corrections)

    def notes(self) -> list[str]:
        """Return, in sentences, what had to be passed over."""
        tables = {layout.EXAMPLES: self.examples, layout.CORRECTIONS: self.corrections}
        return [f"A file was passed over. {fault}" for fault in self.survey.faults] + [
            f"Line {line} of {name} was passed over: {fault}" if line else f"{name} was passed over. {fault}"
            for name, table in tables.items()
            for line, fault in table.faults.items()
        ]

    def corrections_of(self, name: str, added: pd.DataFrame | None = None) -> list[Match]:
        """Return a recording's corrections, as they would be with these rows added."""
        rows = pd.concat([self.corrections.rows, added]) if added is not None else self.corrections.rows
        try:
            return _read_corrections(rows, self.survey, self.examples).get(name, []) if len(rows) else []
        except WakelineError as error:
            raise WakelineError(_IN_MEMORY.sub("", str(error))) from error

    def matches(self, recording: Recording, corrections: list[Match]) -> list[Match]:
        """Return the matches of the built-in manoeuvres and of the study's own, corrected, without near misses."""
        found = _recognized(recording, self.survey, self._examples)
        return [
            each for each in corrected(found, corrections) if each.quality >= BOUNDARY or each.source == "correction"
        ]


@contextmanager
def kept_sound(workspace: Workspace) -> Iterator[None]:
    """Refuse a change that leaves an example or a correction which the study's stages would refuse."""
    before = StudyLabels.of(workspace)
    known = {*before.examples.faults.values(), *before.corrections.faults.values()}
    unreadable = 0 in before.examples.faults or 0 in before.corrections.faults  # then any change may be its cure
    yield
    after = StudyLabels.of(workspace)
    for what, table in (("an example", after.examples), ("a correction", after.corrections)):
        if not unreadable and (faults := set(table.faults.values()) - known):
            raise WakelineError(f"Nothing was changed, since {what} could then not be used: {min(faults)}")


@lru_cache(4)
def _sound_examples(survey: FolderSurvey, sheet: _Sheet) -> SoundRows:
    return SoundRows.of(sheet, lambda rows: read_examples(rows, Scenes(survey.shelf)))


@lru_cache(4)
def _sound_corrections(survey: FolderSurvey, examples: _Sheet, sheet: _Sheet) -> SoundRows:
    return SoundRows.of(sheet, lambda rows: _read_corrections(rows, survey, _sound_examples(survey, examples)))


def _read_corrections(rows: pd.DataFrame, survey: FolderSurvey, examples: SoundRows) -> dict[str, list[Match]]:
    return read_corrections(rows, Scenes(survey.shelf), _families(examples))


def _families(examples: SoundRows) -> dict[str, str]:
    """Return the family of each manoeuvre that is looked for, under the name that its first example gives it."""
    rows = examples.rows.fillna({"family": ""})
    own = {
        alike["maneuver"].iloc[0]: name_key(alike["family"].max())
        for _, alike in rows.groupby(rows["maneuver"].map(name_key))
    }
    return {name: family for name, family in FAMILIES.items() if name_key(name) not in map(name_key, own)} | own


@lru_cache(4)
def _recognized(recording: Recording, survey: FolderSurvey, sheet: _Sheet) -> list[Match]:
    examples = _sound_examples(survey, sheet)
    families, rows = _families(examples), examples.rows if len(examples.rows) else None
    table = find_matches(Shelf.of(recording.table), Executor(), rows, list(families), shown_in=survey.shelf)
    table = table.assign(start=to_epoch_s(table["start"]), end=to_epoch_s(table["end"])).fillna({"reason": ""})
    numbers = {id_: number for number, id_ in enumerate(recording.ids)}
    return [
        Match(
            row["maneuver"],
            row["start"],
            row["end"],
            row["quality"],
            entity=numbers[row["entity"]],
            target=numbers.get(row["target"], -1),
            reason=row["reason"],
            family=families.get(row["maneuver"], ""),
        )
        for row in table.to_dict("records")
    ]
