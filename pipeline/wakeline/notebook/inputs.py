"""The files that an object was made from, which saving it must not replace."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from wakeline.files import PathLike
from wakeline.overwriting import guarding, note_folder


@dataclass(frozen=True)
class Inputs:
    paths: frozenset[Path] = frozenset()  # files, and the folders that they were found in

    def plus(self, *given: object) -> "Inputs":
        """Return these inputs and the paths among the arguments, which may also be DataFrames or None."""
        return Inputs(self.paths | {Path(each).absolute() for each in given if isinstance(each, str | os.PathLike)})

    @contextmanager
    def kept_from(self, output: PathLike) -> Iterator[None]:
        with guarding("save", self.paths, [output]):
            for folder in filter(Path.is_dir, self.paths):
                note_folder(folder)
            yield
