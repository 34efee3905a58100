"""A study as the console uses it: nothing outside it is touched, and nothing in it is lost."""

import re
import threading
from itertools import count
from pathlib import Path
from typing import cast

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.formats.options import Reading, hints_of
from wakeline.formats.output import write_table, write_traces
from wakeline.formats.readers import read_files
from wakeline.formats.recordings import combined
from wakeline.formats.sheets import append_rows, read_sheet
from wakeline.partitions.pieces import Shelf
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import as_text, write_controller
from wakeline.selection.demonstrations import DEMONSTRATION_COLUMNS, NAME_PATTERN
from wakeline.simulation.live.recorder import Recorder
from wakeline.study import layout
from wakeline.study.params import Params, read_params

LEAST_DEMONSTRATION_S = 5.0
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
        self._writing = threading.RLock()
        self._stored: dict[str, tuple[float, int]] = {}

    def inside(self, name: str | Path) -> Path:
        """Return the path in full, or refuse it if it, or a link on the way, leads out of the study."""
        path = (self.root / str(name).replace("\0", "")).resolve()
        if not path.is_relative_to(self.root):
            raise WakelineError(f"{name}: lies outside the study, {self.root}. Copy it into that folder.")
        return path

    def recordings(self, file: Path) -> Shelf:
        """Return one file's recordings. It need not have every column that the study's reading options name."""
        return Shelf.of(combined(read_files([file], hints_of(self.reading()))))

    def reading(self) -> Reading:
        """Return the reading options: those of the study's params.yaml, unless the console was given others."""
        params = read_params(self.root / layout.PARAMS) if (self.root / layout.PARAMS).is_file() else Params()
        return cast(
            Reading, params.ingest.model_dump() | {name: value for name, value in self._reading.items() if value}
        )

    def relative(self, path: str | Path) -> str:
        return Path(path).relative_to(self.root).as_posix()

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
        name = next(name for number in count(1) if (name := f"{controller}_simulated_{number}") not in taken)
        self._stored[name] = (0.0, 0)
        return name

    def store(self, recorder: Recorder) -> None:
        """Write a demonstration as far as it has got, and list it in the demonstrations table the first time."""
        with self._writing:
            extent = recorder.duration_s, len(recorder.log)
            if extent[0] < LEAST_DEMONSTRATION_S or extent == self._stored[recorder.name]:
                return
            if log := recorder.log[:]:
                write_table(pd.DataFrame(log), self.log_of(recorder.name))
            write_traces(recorder.traces(), self.inside(layout.RECORDINGS / f"{recorder.name}.parquet"))
            if not self._stored[recorder.name][0]:
                row = {"controller": recorder.controller, "recording": recorder.name, "entity": recorder.entity_id}
                roles = ";".join(f"{role}={id_}" for role, id_ in recorder.roles.items())
                self.append(layout.DEMONSTRATIONS, row | ({"roles": roles} if roles else {}) | {"use": "train"})
            self._stored[recorder.name] = extent

    def log_of(self, recording: str) -> Path:
        return self.inside(layout.LOGS / f"{recording}.csv")

    def append(self, table: Path, row: dict[str, object]) -> None:
        with self._writing:
            append_rows(self.inside(table), [row])

    def demonstrations(self) -> pd.DataFrame:
        path = self.inside(layout.DEMONSTRATIONS)
        source = path if path.exists() else pd.DataFrame(columns=["controller", "entity"])
        return read_sheet(source, *DEMONSTRATION_COLUMNS)

    def keep_controller(self, spec: ControllerSpec, name: str) -> Path:
        """Write a controller among the user's own. One that it replaces is moved to the folder `earlier`."""
        path = self.inside(layout.OWN_CONTROLLERS / f"{checked_name(name)}.json")
        with self._writing:
            self.set_aside(path, as_text(spec))
            write_controller(spec, path)
        return path

    def set_aside(self, path: Path, new_text: str | None = None) -> None:
        if path.exists() and path.read_bytes() != (new_text or "").encode():
            copies = (
                self.inside(path.parent / "earlier" / f"{path.stem}.{number}{path.suffix}") for number in count(1)
            )
            copy = next(each for each in copies if not each.exists())
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(path.read_bytes())


def checked_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise WakelineError(f"{name!r} cannot name a file. Use letters, digits, - and _.")
    return name
