"""Finding manoeuvres."""

from collections.abc import Sequence
from typing import Unpack

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.options import Reading
from wakeline.formats.output import check_extension, write_table
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import Table
from wakeline.formats.shelves import recordings_in
from wakeline.partitions.work import Executor
from wakeline.progress import say
from wakeline.selection.matches import find_matches


def recognize(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    examples: Table | None = None,
    maneuver: str | Sequence[str] | None = None,
    corrections: Table | None = None,
    ratings: Table | None = None,
    grading: PathLike | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Return every match, the best first, near misses included. With no examples the built-in manoeuvres apply.

    With `ratings`, the quality of a rated manoeuvre is learned from them. `grading` gets the faults that they penalise.
    `scheduler` and `cache` are as for `group`.
    """
    if grading is not None and ratings is None:
        raise WakelineError("--grading lists the faults that raters penalise, so it needs ratings. Pass --ratings.")
    for path in filter(None, (output, grading)):
        check_extension(path)
    read = recordings_in(recordings, scheduler, output, **reading)
    with Executor(scheduler, cache) as work:
        table = find_matches(read, work, examples, maneuver, corrections)
    if ratings is not None:
        from wakeline.evaluation.grading import graded

        table, minded, notes = graded(table, ratings, read, examples)
        say("\n".join(notes))
        if grading is not None:
            write_table(minded, grading)
    if output is not None:
        write_table(table, output)
    return table
