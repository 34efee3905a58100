"""One ordered map over units of work: in this process, on local processes or on a Dask cluster."""

import logging
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from wakeline.errors import WakelineError
from wakeline.extras import require
from wakeline.partitions.code import code_digest
from wakeline.progress import progress

Unit = TypeVar("Unit")
Result = TypeVar("Result")

_WORTH_PROCESSES_S = 15.0  # a new process takes a second or two to import and to load its kernels
_MOST_LOCAL_BYTES = 7e9  # for this process and its helpers together
_AHEAD = 4  # units handed out for each worker, which bounds the results that wait for their turn
_CONNECT_S = 10
_WAIT_FOR_WORKERS_S = 120


def ordered_map(
    function: Callable[[Unit], Result],
    units: Sequence[Unit],
    scheduler: str | None = None,
    description: str = "Working",
    worth_s: float = _WORTH_PROCESSES_S,
) -> Iterator[Result]:
    """Yield the function's result for each unit, in order. The first error in that order is raised as it is.

    The function and the units may be pickled, and a unit may be run twice if its worker dies. Local processes
    are started once more than `worth_s` of work remains.
    """
    results = (
        _on_cluster(function, units, scheduler) if scheduler and units else _on_this_machine(function, units, worth_s)
    )
    yield from progress(results, description, len(units))


def _on_this_machine(function: Callable[[Unit], Result], units: Sequence[Unit], worth_s: float) -> Iterator[Result]:
    """Start here, and share out the rest once it is seen to be long. The first unit also compiles, so says little."""
    done, spent_s = 0, 0.0
    while done < len(units):
        if done > 1 and spent_s / (done - 1) * (len(units) - done - 1) > worth_s:
            for result in on_processes(function, units[done:]):
                done += 1
                yield result
            yield from map(function, units[done:])
            return
        begun_s = time.thread_time()
        result = function(units[done])
        spent_s += (time.thread_time() - begun_s) * (done > 0)
        done += 1
        yield result


def on_processes(function: Callable[[Unit], Result], units: Sequence[Unit]) -> Iterator[Result]:
    """Yield results for as long as helpers can give them: none if there is no room, and no more once one is killed."""
    from joblib.externals.loky import ProcessPoolExecutor  # unlike the standard one, it never reruns a user's script

    if (count := min(_room_for_processes(), len(units))) < 2:
        return
    pool = ProcessPoolExecutor(count, env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
    try:
        for future in _in_turn(partial(pool.submit, function), units, lambda: count):
            yield future.result()
    except BrokenExecutor:
        return
    finally:
        pool.shutdown(kill_workers=isinstance(sys.exception(), KeyboardInterrupt))


def _room_for_processes() -> int:
    """Return how many helpers fit, if each needs as much memory as this process has needed so far."""
    if sys.platform == "win32":  # which has no `resource`
        return 1
    import resource

    import joblib
    import psutil

    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    free_bytes = min(psutil.virtual_memory().available / 2, _MOST_LOCAL_BYTES - psutil.Process().memory_info().rss)
    return int(min(joblib.cpu_count(), free_bytes // peak_bytes))


def _in_turn(submit: Callable[[Unit], Any], units: Sequence[Unit], workers: Callable[[], int]) -> Iterator[Any]:
    """Yield each unit's future, with the next few already submitted."""
    waiting: deque[Any] = deque()
    for unit in units:
        waiting.append(submit(unit))
        if len(waiting) > _AHEAD * workers():
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _on_cluster(function: Callable[[Unit], Result], units: Sequence[Unit], scheduler: str) -> Iterator[Result]:
    """The scheduler itself hands a dead worker's units to the others."""
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WakelineError(
            f"--scheduler {scheduler}: no Dask scheduler answers there ({error}). Start one with `dask scheduler` and "
            "give its address, as in tcp://127.0.0.1:8786, or leave the setting out to work on this machine."
        ) from error
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL), client:  # it logs a lost scheduler as a traceback
        # As a partial, a unit is one opaque thing: Dask would look into tuples and lists for tasks of its own.
        tasks = [partial(_on_worker, code_digest(), function, unit) for unit in units]
        ahead: deque[Any] = deque()

        def submit(task: Callable[[], object]) -> Any:
            ahead.append(client.submit(task, pure=False))
            return ahead[-1]

        try:
            for _ in _in_turn(submit, tasks, lambda: sum(client.nthreads().values())):
                result = _awaited(client, ahead.popleft(), scheduler)
                if isinstance(result, WakelineError):
                    # Dask cannot stop a running unit, which would write into a folder that the caller is removing.
                    for future in ahead:
                        with suppress(TimeoutError):
                            future.exception(_WAIT_FOR_WORKERS_S)
                    raise result
                yield result
        except distributed.KilledWorker as error:
            raise WakelineError(
                f"--scheduler {scheduler}: one piece of the work ended every worker that tried it. "
                "Give each worker more memory and one thread, or split the largest recording."
            ) from error
        except (distributed.CancelledError, OSError) as error:
            if isinstance(error, OSError) and error.errno:  # a worker's own, such as a full disk
                raise
            raise WakelineError(f"--scheduler {scheduler}: the scheduler has gone. Start it and run again.") from error


def _awaited(client: Any, future: Any, scheduler: str) -> Any:
    while True:
        try:
            return future.result(_WAIT_FOR_WORKERS_S)
        except TimeoutError:
            if future.done():
                return future.result()
            if not client.nthreads():
                raise WakelineError(
                    f"--scheduler {scheduler}: has no worker. Start some with `dask worker {scheduler} --nthreads 1`."
                ) from None


def _on_worker(code: str, function: Callable[[Unit], Result], unit: Unit) -> Result | WakelineError:
    """A user's error is returned, so that it is no failure in the worker's log."""
    if code != code_digest():
        return WakelineError("A Dask worker runs another version of wakeline. Install this one there and restart it.")
    try:
        return function(unit)
    except WakelineError as error:
        return error
