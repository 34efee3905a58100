"""Work on whole columns, spread over the cores. NumPy and Arrow release Python's lock while they do it."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

_LEAST_SIZE = 200_000  # with less, starting the threads takes longer than they save
_MOST_THREADS = 4  # each holds a spare copy of a column


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], size: int) -> list[Result]:
    """Return the result for each item, in order. `size` is how many rows or bytes the work goes through."""
    if size < _LEAST_SIZE:
        return list(map(work, items))
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        return list(pool.map(work, items))
