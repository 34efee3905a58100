"""Recordings by name, in memory or waiting on the disk."""

import weakref
from tempfile import TemporaryDirectory
from typing import Unpack

from wakeline.files import PathLike
from wakeline.formats.options import Reading, hints_of
from wakeline.formats.recordings import Sources, read_traces
from wakeline.formats.store import already_stored, files_in, scratch_beside, store, worth_storing
from wakeline.formats.tables.columns import Hints
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import ScratchExecutor
from wakeline.progress import say


def recordings_in(
    sources: Sources, scheduler: str | None = None, output: PathLike | None = None, **reading: Unpack[Reading]
) -> Shelf:
    """Return recordings by name. Many large files wait on the disk, beside the `output`, until each is asked for."""
    hints, files = hints_of(reading), files_in(sources)
    if hints == Hints() and (pieces := already_stored(files)) is not None:
        return Shelf(pieces)
    if not worth_storing(files, scheduler):
        return Shelf.of(read_traces(sources, **reading))
    scratch = scratch_beside(output) if output or scheduler else TemporaryDirectory()
    pieces, summary = store(sources, ScratchExecutor(scheduler, scratch.name), hints)
    say(summary.remarks())
    shelf = Shelf(pieces)
    weakref.finalize(shelf, scratch.cleanup)
    return shelf
