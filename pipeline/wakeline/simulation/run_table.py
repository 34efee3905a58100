"""A run as a traces table and a table of events."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from wakeline.compiled import Ints
from wakeline.files import PathLike
from wakeline.formats.output import write_table, write_traces
from wakeline.geometry.identity import IDENTITY
from wakeline.geometry.kinds import KINDS
from wakeline.overwriting import claim
from wakeline.runtime.states import ATTITUDE, MOTION
from wakeline.simulation.world import Run
from wakeline.traces.schema import CONTROLS, DTYPES, TIME_DTYPE, to_times

EVENT_DTYPES = {"recording": "str", "time": TIME_DTYPE, **dict.fromkeys(("entity", "event", "other", "detail"), "str")}


class RunTables(NamedTuple):
    traces: pd.DataFrame
    events: pd.DataFrame


def traces_of(
    run: Run, recording: str, start_s: float, names: Sequence[str | None], sides: Sequence[str | None]
) -> pd.DataFrame:
    """Return a row for each recorded entity and time at which it was present. Names and sides go by state row."""
    states = run.states
    order = pd.array([states.ids[row] for row in run.rows], dtype="str").argsort()
    present = np.isfinite(run.motion[0].T[order])
    kept = slice(None) if present.all() else present.ravel()
    rows = np.repeat(run.rows[order], present.sum(axis=1))
    columns = {
        "recording": _texts([recording], np.zeros_like(rows)),
        "entity": _texts(states.ids, rows),
        "time": to_times(np.tile(start_s + run.time_s, len(order))[kept]),
        "kind": _texts(KINDS, states.kind[rows]),
        "name": _texts(names, rows),
        "side": _texts(sides, rows),
        "length_m": np.where(states.length_assumed, np.nan, states.length_m)[rows],
        "width_m": states.width_m[rows],
        **dict(zip(IDENTITY, states.identity[:, rows], strict=True)),
    }
    for keys, logs in ((MOTION, run.motion), (ATTITUDE, run.attitude), (CONTROLS, run.controls)):
        columns |= {key: log.T[order].ravel()[kept] for key, log in zip(keys, logs, strict=True) if key in DTYPES}
    return pd.DataFrame({key: columns[key] for key in DTYPES}, copy=False)


def events_of(run: Run, recording: str, start_s: float) -> pd.DataFrame:
    ids = [*run.states.ids, None]  # so that row -1 is nobody
    rows = [
        (recording, time_s, ids[row], event, ids[other], detail or None)
        for time_s, row, event, other, detail in run.events
    ]
    table = pd.DataFrame(rows, columns=list(EVENT_DTYPES))
    table["time"] = to_times(start_s + table["time"].to_numpy(dtype=np.float64))
    return table.astype(EVENT_DTYPES).sort_values("time", kind="stable", ignore_index=True)


def events_path(run_path: PathLike) -> Path:
    """Return where the events of a run are kept: `run.events.csv` beside `run.parquet`."""
    return Path(run_path).with_suffix(".events.csv")


def write_run(tables: RunTables, path: PathLike) -> None:
    claim(events_path(path))
    write_traces(tables.traces, path)
    write_table(tables.events, events_path(path))


def _texts(values: Sequence[str | None], places: Ints) -> pd.api.extensions.ExtensionArray:
    return pd.array(list(values), dtype="str").take(places)
