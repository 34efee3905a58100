"""Learning how an aircraft answers its controls."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import Table
from wakeline.learning.controls.fit import fit_controls
from wakeline.runtime.flight.mapping import ControlMapping, read_mapping, write_mapping
from wakeline.selection.demonstrations import select, training

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def map_controls(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    entity: str | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    examples: Table | None = None,
    **reading: Unpack[Reading],
) -> ControlMapping:
    """Return the polynomial control mapping of one aircraft type, and write it as JSON if `output` is given."""
    if output is not None and Path(output).suffix.lower() != ".json":
        raise WakelineError(f"{output}: a control mapping is written as JSON. End its name in .json.")
    shown = training(
        recordings,
        entity=entity,
        recording=recording,
        start=start,
        end=end,
        demonstrations=demonstrations,
        examples=examples,
        **reading,
    )
    mapping = fit_controls(shown)
    if output is not None:
        write_mapping(mapping, output)
    return mapping


def control_figures(
    recordings: Sources, *, controls: PathLike, demonstrations: Table, **reading: Unpack[Reading]
) -> tuple["Figure", "Figure"]:
    """Draw a mapping's stick beside the recorded one in these demonstrations, and its errors by input and degree."""
    from wakeline.report.control_fits import errors_figure, fits_figure
    from wakeline.report.pictures import displayable

    mapping, shown = read_mapping(controls), select(recordings, demonstrations=demonstrations, **reading)
    return displayable(fits_figure(mapping, shown)), displayable(errors_figure(mapping))
