"""Judging matches against ratings."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.evaluation.agreement import summary
from wakeline.evaluation.rating_tables import compared, with_times
from wakeline.files import PathLike, write_json
from wakeline.formats.options import Reading
from wakeline.formats.output import check_extension, write_table
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import Table
from wakeline.formats.shelves import recordings_in
from wakeline.recognition.matches import BOUNDARY

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def agree(
    matches: Table,
    ratings: Table,
    output: PathLike | None = None,
    *,
    boundary: float = BOUNDARY,
    reviewed: Table | None = None,
    examples: Table | None = None,
    recordings: Sources | None = None,
    events: PathLike | None = None,
    picture: PathLike | None = None,
    **reading: Unpack[Reading],
) -> dict[str, Any]:
    """Return the counts, correlations and curves as JSON data.

    `reviewed` lists the spans that the raters looked through, and a match of one of the `examples` is never false.
    `recordings` are needed only where a time is given as seconds into one.
    `events` receives a row for each event, and `picture` the scatter and the curve.
    """
    if output is not None and Path(output).suffix.lower() != ".json":
        raise WakelineError(f"{output}: the agreement is written as JSON. End the name in .json.")
    if events is not None:
        check_extension(events)
    table, rated = compared(matches, ratings, boundary, reviewed, examples, recordings, reading)
    result = summary(table, rated, boundary)
    if picture is not None:
        from wakeline.report.agreement_pictures import agreement_figure
        from wakeline.report.pictures import save_picture

        save_picture(agreement_figure(table, boundary), picture)
    if events is not None:
        write_table(with_times(table), events)
    if output is not None:
        write_json(result, output)
    return result


def agreement_events(
    matches: Table,
    ratings: Table,
    *,
    boundary: float = BOUNDARY,
    reviewed: Table | None = None,
    examples: Table | None = None,
    recordings: Sources | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Return one row per rated or matched event, with its mean rating, its quality and the outcome."""
    return with_times(compared(matches, ratings, boundary, reviewed, examples, recordings, reading)[0])


def alignment_figures(
    recordings: Sources, examples: Table, events: pd.DataFrame, **reading: Unpack[Reading]
) -> Iterator["Figure"]:
    """Draw each row of `agreement_events` beside the examples, to see why the recogniser and a rater differ."""
    from wakeline.recognition.scenes import Scenes
    from wakeline.report import alignments

    return alignments.alignment_figures(Scenes(recordings_in(recordings, **reading)), examples, events)
