"""Filling a port or an airfield with traffic like a recording's."""

from pathlib import Path
from typing import Unpack

from wakeline.files import PathLike
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.shelves import recordings_in
from wakeline.learning.traffic import population
from wakeline.learning.traffic.writing import write_population
from wakeline.partitions.work import Executor


def populate(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    identify: bool = False,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    **reading: Unpack[Reading],
) -> population.Population:
    """Return a scenario of traffic like the recordings' with its controllers, and write them into the `output` folder.

    Nothing in them names a real vessel or aircraft, or gives the recordings' date, unless `identify` is set.
    `scheduler` and `cache` are as for `group`.
    """
    with Executor(scheduler, cache) as work:
        found = population.populate(recordings_in(recordings, scheduler, output, **reading), work, identify)
    if output is not None:
        write_population(found, Path(output))
    return found
