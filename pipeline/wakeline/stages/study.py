"""A study, as each stage is given it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wakeline.formats.shelves import recordings_in
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import Executor
from wakeline.study import layout
from wakeline.study.coast import coast_of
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
        return coast_of(self.root)

    def work(self, part: str) -> Executor:
        return Executor(self.params.scheduler, self.root / layout.CACHE / part)
