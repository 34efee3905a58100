"""Recordings of any supported format as one traces table."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Unpack

import pandas as pd

from wakeline.files import PathLike, replacing, write_json
from wakeline.formats.options import Reading, hints_of
from wakeline.formats.output import TRACES_EXTENSIONS, check_extension, write_traces
from wakeline.formats.recordings import Sources, read_recordings
from wakeline.formats.store import files_in, scratch_beside, store, worth_storing
from wakeline.formats.summary import Summary
from wakeline.partitions.pieces import write_recordings
from wakeline.partitions.work import ScratchExecutor
from wakeline.progress import progress
from wakeline.traces.schema import conform


class Ingested:
    """Unpacks as `traces, summary`. Traces that were written in pieces are read back only when asked for."""

    def __init__(self, traces: Callable[[], pd.DataFrame], summary: Summary) -> None:
        self._traces, self.summary = traces, summary

    @cached_property
    def traces(self) -> pd.DataFrame:
        return self._traces()

    def __iter__(self) -> Iterator[Any]:
        return iter((self.traces, self.summary))


def ingest(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    summary: PathLike | None = None,
    scheduler: str | None = None,
    **reading: Unpack[Reading],
) -> Ingested:
    """Return the clean traces, and a summary of what was read and left out.

    Like every function that reads recordings, it takes the reading options: `columns`, `units`, `date_order`, `origin`
    and `kind`. `summary` is a JSON file to write the summary to.
    Many files go to a Parquet output one at a time, so they may be larger than memory. `scheduler` is the address of
    a Dask cluster to read them on.
    """
    to_parquet = output is not None and check_extension(output, TRACES_EXTENSIONS) == ".parquet"
    hints = hints_of(reading)
    if (to_parquet or scheduler) and worth_storing(files_in(recordings), scheduler):
        with scratch_beside(output) as scratch:
            pieces, read = store(recordings, ScratchExecutor(scheduler, scratch), hints)
            tables = (piece.table() for piece in progress(pieces, "Writing"))
            if output is not None and to_parquet:
                with replacing(output) as draft:
                    write_recordings(tables, draft)
                return _summarized(Ingested(lambda: read_recordings(output).traces, read), summary)
            traces = pd.concat(tables, ignore_index=True) if pieces else conform(pd.DataFrame())
    else:
        traces, read = read_recordings(recordings, hints)
    if output is not None:
        write_traces(traces, output)
    return _summarized(Ingested(lambda: traces, read), summary)


def _summarized(ingested: Ingested, path: PathLike | None) -> Ingested:
    if path is not None:
        write_json(ingested.summary.to_dict(), path)
    return ingested
