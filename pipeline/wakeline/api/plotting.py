"""Drawing a run or a recording."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd
from matplotlib.figure import Figure

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment, resolve_time
from wakeline.formats.options import Reading
from wakeline.formats.output import check_extension
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import read_sheet
from wakeline.formats.shelves import recordings_in
from wakeline.report.track_chart import chart_of
from wakeline.simulation.run_table import events_path
from wakeline.traces.recording import Recording
from wakeline.traces.schema import to_times


def plot(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    entities: str | Sequence[str] | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    land: PathLike | None = None,
    events: pd.DataFrame | None = None,
    **reading: Unpack[Reading],
) -> Figure:
    """Draw the tracks of one recording, and write them as a picture (.png, .svg, .pdf) or an animation (.gif).

    The events of a run are marked: those given, or else those saved beside its file.
    """
    if output is not None:
        check_extension(output, (".png", ".svg", ".pdf", ".gif"))
    chosen = _one_of(recordings_in(recordings, **reading), recording)
    chart, first_s = chart_of(chosen, entities, start, end, land), float(chosen.first_s.min())
    if (events := _saved_events(recordings, first_s) if events is None else events) is not None:
        chart.add_events(events)
    if output is None:
        chart.draw()
    else:
        chart.save(output)
    return chart.figure


def _one_of(recordings: Mapping[str, Recording], name: str | None) -> Recording:
    chosen = [each for each in recordings if name in (None, each)]
    if len(chosen) != 1:
        names = ", ".join(list(recordings)[:12]) or "there are none"
        raise WakelineError(f"A chart shows one recording. Name one with --recording: {names}.")
    return recordings[chosen[0]]


def _saved_events(recordings: Sources, first_s: float) -> pd.DataFrame | None:
    source = recordings[0] if isinstance(recordings, list | tuple) and len(recordings) == 1 else recordings
    if not isinstance(source, str | Path) or not Path(source).is_file() or not events_path(source).is_file():
        return None
    events = read_sheet(events_path(source), {"time": "time", "event": "text"}, {"entity": "text"})
    return events.assign(time=to_times([resolve_time(moment, first_s) for moment in events["time"]]))
