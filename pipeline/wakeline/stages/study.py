"""A study, as each stage is given it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wakeline.formats.shelves import recordings_in
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import Executor
from wakeline.runtime.documents import read_json
from wakeline.study import layout
from wakeline.study.params import Params


@dataclass(frozen=True)
class Study:
    root: Path
    params: Params

    @cached_property
    def shelf(self) -> Shelf:
        return recordings_in(self.root / layout.TRACES)

    @property
    def coast(self) -> Path | None:
        """The land file, unless it is the empty one that a study starts with."""
        path = self.root.absolute() / layout.LAND
        content = read_json(path) if path.stat().st_size < 1000 else None
        return None if isinstance(content, dict) and content.get("features") == [] else path

    def work(self, part: str) -> Executor:
        return Executor(self.params.scheduler, self.root / layout.CACHE / part)
