"""A column that says in which zone each row's time is written."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa

from wakeline.compiled import Bools, Ints
from wakeline.errors import WakelineError
from wakeline.formats.tables import numbers as cell
from wakeline.formats.tables.counts import EPOCH_FROM_S, epoch_s
from wakeline.formats.tables.times import ZONES
from wakeline.formats.text import matches
from wakeline.traces.cleaning.reports import NO_TIME

_OFFSET = re.compile(r"(?:utc|gmt)? *([-+]?)(?:(\d\d?):(\d\d)(?::00)?|(\d\d)(\d\d))")
_NUMBER = re.compile(r"(?:utc|gmt)? *([-+]?\d{1,5}(?:\.\d+)?)")
_STATES_ITS_ZONE = r"(?i):\d\d[\d:.,]*(\s*[ap]\.? ?m\.?)?\s*(z|[-+]\d|[a-z]{3})|\d{6}(\.\d+)?(z|[-+]\d{4})\s*$"
_FARTHEST = timedelta(hours=14)


def are_local(cells: cell.Cells, time_us: Ints) -> Bools:
    """Return which times are dated and leave their zone open. A count since 1970 does not."""
    dated = (time_us != NO_TIME) & ((time_us < 0) | (time_us >= EPOCH_FROM_S * 1e6))
    if pa.types.is_timestamp(cells.type):
        return np.asarray(dated & (cells.type.tz is None))
    written = cell.distinct(cells)
    counted = np.abs(epoch_s(cell.numbers(written.values))[written.codes] - time_us / 1e6) < 1
    return np.asarray(dated & ~counted & ~matches(written.values, _STATES_ITS_ZONE)[written.codes])


def are_zones(cells: cell.Cells) -> bool:
    """Return whether a column can hold nothing but time zones, whatever its header. A bare number could."""
    words = cell.tidy(cell.sample_of(cell.distinct(cells).values).cast(pa.string())).drop_null().to_pylist()
    return any(re.search(r"(?i)^[a-z]{3}|\d:\d\d", word) and _zone(word, None) for word in words)


def in_utc(time_us: Ints, local: Bools, zones: cell.Cells, unit_s: float | None, place: cell.Place) -> Ints:
    """Return the times with the `local` ones converted. A row with no zone has the table's, if that has only one."""
    labels = cell.distinct(zones)
    words = cell.tidy(labels.values).to_pylist()
    if not (stated := set(words) - {None}):
        return time_us
    time_us = time_us.copy()
    for code, rows in pd.Series(np.flatnonzero(local)).groupby(labels.codes[local]):
        at = rows.to_numpy()
        if (word := words[code] or (min(stated) if len(stated) == 1 else None)) is None:
            time_us[at] = NO_TIME
            continue
        if (zone := _zone(word, unit_s)) is None:
            raise WakelineError(
                f"{place(int(at[0]))}: {word[:40]!r} does not name one time zone. Write it like +02:00 or "
                "Europe/Paris, or remove that column if the times are UTC."
            )
        clock = pd.DatetimeIndex(time_us[at].view("datetime64[us]"))
        moments = clock.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        if moments.hasnans:
            first = int(moments.isna().argmax())
            raise WakelineError(
                f"{place(int(at[first]))}: {clock[first]} came twice or never in {word}, as the clocks changed. "
                "Write each row's offset, such as +02:00."
            )
        time_us[at] = moments.asi8
    return time_us


def _zone(word: str, unit_s: float | None) -> tzinfo | None:
    """A spreadsheet drops an offset's plus and may add seconds. A bare number is in hours unless the header says."""
    word = word.lower().lstrip("'").replace("−", "-").replace(",", ".")
    word = ZONES.get(word, word)
    if word in ("z", "utc", "gmt"):
        return UTC
    if (found := _OFFSET.fullmatch(word)) and (found[2] or unit_s is None):
        offset = timedelta(hours=int(found[2] or found[4]), minutes=int(found[3] or found[5]))
        offset *= -1 if found[1] == "-" else 1
    elif found := _NUMBER.fullmatch(word):
        offset = timedelta(seconds=float(found[1]) * (unit_s or 3600))
    else:
        return ZoneInfo(_places()[word]) if word in _places() else None
    return timezone(offset) if abs(offset) <= _FARTHEST and not offset % timedelta(minutes=15) else None


@cache
def _places() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() if "/" in name}
