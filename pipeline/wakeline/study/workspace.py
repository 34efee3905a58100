"""A study as the console uses it: nothing outside it is touched, and nothing in it is lost."""

import os
import re
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from typing import cast

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.files import write_bytes
from wakeline.formats.options import Reading, hints_of
from wakeline.formats.output import write_table, write_traces
from wakeline.formats.readers import read_files
from wakeline.formats.recordings import combined
from wakeline.formats.sheet_edits import Edits, edit_rows
from wakeline.formats.sheets import append_rows, read_sheet
from wakeline.partitions.pieces import Shelf
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import as_text
from wakeline.selection.demonstrations import DEMONSTRATION_COLUMNS, NAME_PATTERN, controller_key
from wakeline.simulation.live.recorder import Recorder
from wakeline.study import layout
from wakeline.study.history import Change, History
from wakeline.study.params import Params, read_params
from wakeline.study.recordings import FolderSurvey, RecordingsFolder

LEAST_DEMONSTRATION_S = 5.0
EARLIER_NAME = re.compile(r"(.+)\.(\d+)(\.\w+)")  # stem, version, extension
_MOST_LISTED = 500
_FOLDERS = {
    "scenarios": (("", "scenarios"), (".yaml", ".yml")),
    "coasts": (("", "data", "scenarios"), (".geojson",)),
    "controllers": ((layout.OWN_CONTROLLERS, layout.MODELS, "scenarios", "", layout.HITS.parent), (".json",)),
}
_NO_SCENARIOS = ("dvc.yaml", "params.yaml")
_RUN_EXTENSIONS = (".parquet", ".csv", ".acmi")


class Workspace:
    def __init__(self, root: Path, reading: Reading | None = None) -> None:
        self.root, self._reading = root.resolve(), reading or {}
        self.history = History(self.root, self.inside)
        self._recordings = RecordingsFolder(self.root / layout.RECORDINGS)
        self._stored: dict[str, tuple[float, int]] = {}

    def change(self, words: str) -> AbstractContextManager[Change]:
        """Make all that a block writes one step of Undo, or a part of the step under way."""
        return self.history.change(words)

    def inside(self, name: str | Path) -> Path:
        """Return the path in full, or refuse it if it, or a link on the way, leads out of the study."""
        path = (self.root / str(name).replace("\0", "")).resolve()
        if not path.is_relative_to(self.root):
            raise WakelineError(f"{name}: lies outside the study, {self.root}. Copy it into that folder.")
        return path

    def recordings(self, file: Path) -> Shelf:
        """Return one file's recordings. It need not have every column that the study's reading options name."""
        return Shelf.of(combined(read_files([file], hints_of(self.reading()))))

    def survey(self) -> FolderSurvey:
        """Return the study's recordings, and why any file among them cannot be read."""
        return self._recordings.survey(self.reading())

    def params(self) -> Params:
        return read_params(self.root / layout.PARAMS) if (self.root / layout.PARAMS).is_file() else Params()

    def reading(self) -> Reading:
        """Return the reading options: those of the study's params.yaml, unless the console was given others."""
        params = self.params()
        return cast(
            Reading, params.ingest.model_dump() | {name: value for name, value in self._reading.items() if value}
        )

    def relative(self, path: str | Path) -> str:
        return Path(path).relative_to(self.root).as_posix()

    def shortened(self, message: str) -> str:
        """Return a message with the study's files named as the console lists them."""
        return message.replace(f"{self.root}{os.sep}", "")

    def listing(self) -> dict[str, list[str]]:
        """Return the files that the console can open, by what they are."""
        found = {
            what: [
                path for folder in folders for path in self._files(folder, extensions) if path.name not in _NO_SCENARIOS
            ]
            for what, (folders, extensions) in _FOLDERS.items()
        }
        runs = [path for folder in (layout.RUNS, "") for path in self._files(folder, _RUN_EXTENSIONS)]
        found["recordings"] = layout.visible_files(self.root / layout.RECORDINGS, "**/*") + runs
        return {what: [self.relative(path) for path in paths[:_MOST_LISTED]] for what, paths in found.items()}

    def _files(self, folder: str | Path, extensions: tuple[str, ...]) -> list[Path]:
        files = layout.visible_files(self.root / folder)
        return [path for path in files if path.suffix.lower() in extensions and not path.name.endswith(".events.csv")]

    def new_recording_name(self, controller: str) -> str:
        taken = {path.stem for path in (self.root / layout.RECORDINGS).rglob("*")} | self._stored.keys()
        taken |= {Path(name).stem for entry in self.history.entries() for name in entry.files}  # it may be restored
        name = next(name for number in count(1) if (name := f"{controller}_simulated_{number}") not in taken)
        self._stored[name] = (0.0, 0)
        return name

    def store(self, recorder: Recorder) -> None:
        """Write a demonstration as far as it has got, and list it in the demonstrations table the first time."""
        extent = recorder.duration_s, len(recorder.log)
        if extent[0] < LEAST_DEMONSTRATION_S or extent == self._stored[recorder.name]:
            return
        file, log_file = self.inside(layout.RECORDINGS / f"{recorder.name}.parquet"), self.log_of(recorder.name)
        traces, log = recorder.traces(), recorder.log[:]
        with self.change(f"Recorded {recorder.name}") as change:
            if not self._stored[recorder.name][0]:
                change.file(file, "growing")
                change.file(log_file, "growing")
                self.append(layout.DEMONSTRATIONS, recorder.listing())
            if log:
                write_table(pd.DataFrame(log), log_file)
            write_traces(traces, file)
        self._stored[recorder.name] = extent

    def log_of(self, recording: str) -> Path:
        return self.inside(layout.LOGS / f"{recording}.csv")

    def append(self, table: Path, row: dict[str, object]) -> None:
        with self.change(f"Added a row to {table}") as change:
            append_rows(change.file(table, "rows"), [row])

    def edit_rows(self, table: Path, edits: Edits) -> None:
        """Change or delete rows by their lines, which are the index of what `read_sheet` returns."""
        with self.change(f"Changed {table}") as change:
            edit_rows(change.file(table, "rows"), edits)

    def demonstrations(self) -> pd.DataFrame:
        path = self.inside(layout.DEMONSTRATIONS)
        source = path if path.exists() else pd.DataFrame(columns=["controller", "entity"])
        return read_sheet(source, *DEMONSTRATION_COLUMNS)

    def demonstrations_of(self, controller: str) -> pd.DataFrame:
        rows = self.demonstrations()
        return rows[rows["controller"].map(controller_key) == controller_key(controller)]

    def controller_path(self, name: str) -> Path:
        """Return the file for a name. If there is one under another spelling of it, that is the one."""
        path = self.inside(layout.OWN_CONTROLLERS / f"{checked_name(name)}.json")
        alike = (each for each in self._files(layout.OWN_CONTROLLERS, (".json",)) if _is_named(each, name))
        return path if path.exists() else self.inside(next(alike, path))

    def keep_controller(self, spec: ControllerSpec, name: str) -> Path:
        """Write a controller among the user's own."""
        self.replace(path := self.controller_path(name), as_text(spec).encode())
        return path

    def replace(self, path: Path, content: bytes) -> None:
        """Write a controller or a scenario. What it replaces is kept among the earlier versions."""
        with self.change(f"Saved {self.relative(path)}") as change:
            if path.exists() and path.read_bytes() != content:
                self.set_aside(path)
            write_bytes(content, change.file(path))

    def earlier_versions(self, path: Path) -> list[Path]:
        """Return what a file held before, the oldest first."""
        copies = layout.visible_files(path.parent / layout.EARLIER)
        numbers = {each: int(found[2]) for each in copies if (found := _version_of(path, each))}
        return sorted(numbers, key=numbers.__getitem__)

    def set_aside(self, path: Path) -> None:
        folder = path.parent / layout.EARLIER
        numbers = [int(found[2]) for each in layout.visible_files(folder) if (found := _version_of(path, each))]
        with self.change(f"Kept a version of {self.relative(path)}") as change:
            copy = change.file(folder / f"{path.stem}.{max(numbers, default=0) + 1}{path.suffix}")
            write_bytes(path.read_bytes(), copy)


def _is_named(path: Path, controller: str) -> bool:
    return controller_key(path.stem) == controller_key(controller)


def _version_of(path: Path, copy: Path) -> re.Match[str] | None:
    found = EARLIER_NAME.fullmatch(copy.name)
    return found if found and found[1] + found[3] == path.name else None


def checked_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise WakelineError(f"{name!r} cannot name a file. Use letters, digits, - and _.")
    return name
