"""The chart of a recording, narrowed to the entities and times that a user names."""

from collections.abc import Sequence

import numpy as np

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment, resolve_time
from wakeline.report.chart import Chart
from wakeline.traces.recording import Recording
from wakeline.traces.schema import iso


def chart_of(
    chosen: Recording, entities: str | Sequence[str] | None, start: Moment, end: Moment, land: PathLike | None
) -> Chart:
    first_s, last_s = float(chosen.first_s.min()), float(chosen.last_s.max())
    span_s = resolve_time(start, first_s, first_s, "--start"), resolve_time(end, first_s, last_s, "--end")
    shown = np.unique(chosen.owner[(chosen.time_s >= span_s[0]) & (chosen.time_s <= span_s[1])])
    if entities:
        shown = np.intersect1d(shown, [chosen.index(each) for each in np.atleast_1d(entities).astype(str).tolist()])
    if not len(shown):
        raise WakelineError(
            f"Recording {chosen.name!r} has nothing to draw then. It runs from {iso(first_s)} to {iso(last_s)}; "
            "change --start, --end or --entity."
        )
    chart = Chart(
        chosen, shown, (max(span_s[0], chosen.first_s[shown].min()), min(span_s[1], chosen.last_s[shown].max()))
    )
    if land is not None:
        from wakeline.simulation.coastlines import near_meridian, read_shapes

        chart.add_land(near_meridian(read_shapes(land, chart.corners), chart.lon))
    return chart
