"""Who goes with whom."""

from pathlib import Path
from typing import Unpack

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.options import Reading
from wakeline.formats.output import check_extension, write_table
from wakeline.formats.recordings import Sources
from wakeline.formats.shelves import recordings_in
from wakeline.overwriting import claim
from wakeline.partitions.work import Executor
from wakeline.recognition import groups
from wakeline.recognition.tables import episodes_in, groups_in, timeline_in


def group(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    timeline: PathLike | None = None,
    near_m: float | None = None,
    share: float = groups.USUALLY,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Return `recording, entity, group, leader`, and write the groups' history to `timeline` if that is given.

    Entities of kind `other`, such as shells and buoys, have no row.

    Two entities are together if they are within `near_m` for `share` of their common time under way. By default,
    nearness follows each entity's kind, size and speed. `scheduler` is the address of a Dask cluster, and `cache` a
    folder of this call's own, which keeps each recording's result for the next time.
    """
    if not 0 < share <= 1:
        raise WakelineError(f"--share is {share:g}. Give a share of the time above 0 and up to 1, such as 0.8.")
    if near_m is not None and not 1 <= near_m <= 1e6:
        raise WakelineError(f"--near-m is {near_m:g}. Give a distance from 1 to 1000000 metres, such as 9260.")
    for path in filter(None, (output, timeline)):
        check_extension(path)
    read = recordings_in(recordings, scheduler, output, **reading)
    with Executor(scheduler, cache) as work:
        table = groups_in(read, work, near_m, share)
        if timeline is not None:
            write_table(timeline_in(read, work, near_m), timeline)
    if output is not None:
        write_table(table, output)
    return table


def episodes(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    picture: PathLike | bool | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Return the escorts, formations, fights and routines as a demonstrations table, and draw some in `picture`.

    With `picture=True`, that is a PNG beside the output.
    """
    if output is not None:
        check_extension(output)
    picture = picture_path(picture, output)
    read = recordings_in(recordings, scheduler, output, **reading)
    with Executor(scheduler, cache) as work:
        table = episodes_in(read, work)
    if picture is not None:
        from wakeline.report.pictures import save_picture
        from wakeline.report.track_gallery import episodes_figure

        save_picture(episodes_figure(read, table), picture)
    if output is not None:
        write_table(table, output)
    return table


def picture_path(picture: PathLike | bool | None, output: PathLike | None) -> PathLike | None:
    """Return where to draw. Refuse if a picture of the user's lies beside the output."""
    if not isinstance(picture, bool):
        return picture
    if not picture or output is None:
        return None
    claim(beside := Path(output).with_suffix(".png"))
    return beside
