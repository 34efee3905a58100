"""Proposing examples."""

from typing import Unpack

import pandas as pd

from wakeline.api.grouping import picture_path
from wakeline.files import PathLike
from wakeline.formats.options import Reading
from wakeline.formats.output import check_extension, write_table
from wakeline.formats.recordings import Sources
from wakeline.formats.shelves import recordings_in
from wakeline.recognition.tables import patterns_in


def discover(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    picture: PathLike | bool | None = None,
    most: int = 6,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Return a table of examples, three for each pattern that recurs, to rename and give to `recognize`.

    `picture` is as for `episodes`.
    """
    if output is not None:
        check_extension(output)
    picture = picture_path(picture, output)
    read = recordings_in(recordings, **reading)
    table = patterns_in(read, most, seed)
    if picture is not None:
        from wakeline.report.pictures import save_picture
        from wakeline.report.track_gallery import patterns_figure

        save_picture(patterns_figure(read, table), picture)
    if output is not None:
        write_table(table, output)
    return table
