"""Proposing examples."""

from typing import Unpack

import pandas as pd

from wakeline.api.grouping import picture_path
from wakeline.api.recognizing import scenes_in
from wakeline.files import PathLike
from wakeline.formats.options import Reading
from wakeline.formats.output import check_extension, write_table
from wakeline.formats.recordings import Sources
from wakeline.recognition.discovery import discover_patterns
from wakeline.recognition.matches import typed_table
from wakeline.traces.schema import TIME_DTYPE

_SOFTWARE = "wakeline discover"
_DTYPES = {
    **dict.fromkeys(("recording", "entity", "maneuver"), "str"),
    **dict.fromkeys(("start", "end"), TIME_DTYPE),
    "target": "str",
    "instances": "int64",
    "description": "str",
}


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
    picture = picture_path(picture, output, _SOFTWARE)
    scenes = scenes_in(recordings, **reading)
    rows = []
    for number, pattern in enumerate(discover_patterns(list(scenes.values()), most, seed), 1):
        for each in pattern.examples:
            name, ids = each.scene.recording.name, [*each.scene.recording.ids, None]
            marked = (name, ids[each.entity], f"pattern_{number}", each.start_s, each.end_s, ids[each.target])
            rows.append((*marked, pattern.instances, pattern.description))
    table = typed_table(rows, _DTYPES)
    if picture is not None:
        from wakeline.report.pictures import save_picture
        from wakeline.report.track_gallery import patterns_figure

        save_picture(patterns_figure(scenes.recordings, table), picture, _SOFTWARE)
    if output is not None:
        write_table(table, output)
    return table
