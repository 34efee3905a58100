"""Tracks and demonstrations for other libraries."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from wakeline.bridges import trajectories
from wakeline.bridges.learning.demonstrations import Transitions, transitions
from wakeline.errors import WakelineError
from wakeline.files import PathLike, replacing
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources, read_traces
from wakeline.formats.sheets import Table
from wakeline.learning.limits import estimate_limits
from wakeline.selection.demonstrations import Roles, training
from wakeline.simulation.vehicles.catalogue import vehicle_named


def export_demonstrations(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    entity: str | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    examples: Table | None = None,
    roles: Roles = None,
    vehicle: str | None = None,
    step_s: float = 1.0,
    others: int = 4,
    **reading: Unpack[Reading],
) -> Transitions:
    """Return demonstrations as the observations and actions of our environments, and write them as `.npz`.

    Actions are shares of the vehicle's limits, by default of those seen. Of a table, the `train` rows are exported.
    """
    if output is not None and Path(output).suffix != ".npz":
        raise WakelineError(f"{output}: arrays are written in NumPy's format. End the name in .npz.")
    shown = training(
        recordings,
        entity=entity,
        recording=recording,
        start=start,
        end=end,
        demonstrations=demonstrations,
        examples=examples,
        roles=roles,
        **reading,
    )
    result = transitions(shown, vehicle_named(vehicle).limits() if vehicle else estimate_limits(shown), step_s, others)
    if output is not None:
        with replacing(output) as draft:
            np.savez(draft, **result._asdict())
    return result


def to_traffic(recordings: Sources, **reading: Unpack[Reading]) -> Any:
    """Return the tracks as a `traffic.core.Traffic`."""
    return trajectories.as_traffic(read_traces(recordings, **reading))


def from_traffic(flights: Any) -> pd.DataFrame:
    """Return a `Flight` or a `Traffic` as a traces table."""
    return trajectories.traces_of_traffic(flights)


def to_movingpandas(recordings: Sources, **reading: Unpack[Reading]) -> Any:
    """Return the tracks as a `movingpandas.TrajectoryCollection`. An entity with only one row is left out."""
    return trajectories.as_collection(read_traces(recordings, **reading))


def from_movingpandas(collection: Any) -> pd.DataFrame:
    """Return a `Trajectory` or a `TrajectoryCollection`, in any CRS, as a traces table."""
    return trajectories.traces_of_collection(collection)
