"""What a reader hands to the cleaning: columns in the source's row order, already in the traces table's units."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wakeline.compiled import Bools, Floats, Ints

NO_TIME = np.iinfo(np.int64).min
OWN_ENTITY = "own"  # the id of a logger's own vehicle, where the source gives it none

# The reasons for which a row is left out.
BROKEN = "broken line"
NO_ID = "no id"
UNTIMED = "no time"
NO_POSITION = "no position"
OUT_OF_RANGE = "position out of range"
DUPLICATE = "duplicate"
STALE = "stale repeat"
JUMP = "impossible jump"

_LAST_US = 253_402_300_800 * 10**6  # the year 10000
_FIRST_US = -62_135_596_800 * 10**6  # the year 1


@dataclass(frozen=True)
class Labels:
    """A text column as each row's place among a few values, which may repeat or be null."""

    codes: NDArray[np.int32]
    values: pa.Array

    @classmethod
    def of(cls, codes: NDArray[Any], values: Iterable[str | None]) -> "Labels":
        return cls(codes.astype(np.int32, copy=False), pa.array(list(values), pa.large_string()))

    @classmethod
    def constant(cls, value: str | None, rows: int) -> "Labels":
        return cls.of(np.broadcast_to(np.int32(0), rows), [value])

    def ranks(self) -> NDArray[np.int32]:
        """Return each row's place in the sorted distinct values; -1 for null."""
        ranks = pc.rank(self.values, tiebreaker="dense").to_numpy().astype(np.int32) - 1
        ranks[self.values.is_null().to_numpy(zero_copy_only=False)] = -1
        return np.asarray(ranks[self.codes])


@dataclass
class Reports:
    format: str
    time_us: Ints  # since 1970, or NO_TIME
    numbers: dict[str, Floats]  # lat, lon and whichever others the source has; the cleaning changes them in place
    labels: dict[str, Labels]  # entity, recording and whichever others the source has
    finished: bool = False  # written by wakeline, so only to be sorted
    names_recordings: bool = False  # the file itself says which recording a row is of
    ordered: bool = True  # a log, in which the first of two rows with one time is the original
    by_mmsi: bool = False  # ids are typed into transmitters, so ships may share one that is not even a ship's
    stale_above_mps: float | None = None  # for ADS-B: the speed from which an unchanged position was sent again
    clash_cause: str | None = None  # why to refuse the file, should many rows put one entity in two places
    sent_us: Ints | None = None  # when each row was written, where one position is written again and again
    life: NDArray[np.int32] | None = None  # changes when an id is given up and used again
    left_out: Counter[str] = field(default_factory=Counter)
    broken_lines: list[int] = field(default_factory=list)  # at least the first few of those counted as BROKEN
    notes: list[str] = field(default_factory=list)


def are_times(time_us: Ints | Floats) -> Bools:
    """Return which lie in the years 1 to 9999."""
    return np.asarray((time_us >= _FIRST_US) & (time_us < _LAST_US))


def microseconds(seconds: Floats) -> Ints:
    """Return whole microseconds, and NO_TIME for what is no time."""
    with np.errstate(over="ignore"):
        scaled = np.rint(seconds * 1e6)
    scaled[~are_times(scaled)] = NO_TIME
    return np.asarray(scaled.astype(np.int64))
