"""An NMEA log as reports: each AIS position with the log's time, and the logger's own fixes."""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wakeline.compiled import Bools, Floats, Ints
from wakeline.formats import ais
from wakeline.formats.clocks import DAY_S, clock_restarts, days_since_1970, episode_name, seconds_of_day
from wakeline.formats.containers import Content
from wakeline.formats.nmea import messages as decode
from wakeline.formats.nmea.own_ship import own_fixes, rmc_times_s
from wakeline.formats.nmea.scan import PGHP, RMC, VDO, ZDA, Sentences, of_kind, scan
from wakeline.formats.ship_codes import settle_dimensions
from wakeline.formats.tables.counts import epoch_s
from wakeline.formats.tables.numbers import numbers
from wakeline.formats.tables.times import DateOrder, text_times_us
from wakeline.traces.cleaning.reports import BROKEN, DUPLICATE, NO_TIME, OWN_ENTITY, Labels, Reports, microseconds

Columns: TypeAlias = dict[str, Any]

_WRITTEN_TIME = (
    r"(?P<time>\d{1,4}[-/.]\d\d?[-/.]\d{2,4}[ T_,]+\d\d?:\d\d:\d\d(?:\.\d+)?(?: ?[AP]M)?(?: ?[+-]\d\d:?\d\d)?"
    r"|\b20\d{6}[T_ ]?\d{6}(?:\.\d+)?)"
)
_WRITTEN_EPOCH = r"(?:^|[^\w.])(?P<time>1\d{9}(?:\d{3}|\.\d+)?)(?:[^\w.]|$)"
_EPOCHS_S = 8e8, 4e9  # a smaller number is an MMSI, and a larger one a date run together
_HEARD_AGAIN_S = 2.0
_STRAY_SHARE = 0.1
_LEAST_RESTART_S, _LONG_RESTART_S = 30.0, 6 * 3600.0
_OWN, _NO_SHIP_MPS = -1, 25.0
_NO_SHIP_M = 100.0  # more than a receiver's error in height


def read_nmea(content: Content, order: DateOrder, guess_kinds: bool) -> Reports:
    sentences, broken, broken_lines, merged = scan(content.data, content.source)
    time_s = _log_times_s(content, sentences, order)
    own, is_own = own_fixes(sentences, time_s), sentences.kind == VDO
    messages, lost = decode.assembled(content.data, sentences)
    # Each step frees what it has used up, which keeps the peak near three times the file.
    content.data = b""
    del sentences
    particulars = decode.particulars(messages)
    rows, table = decode.positions(messages)
    table |= {"sentence": messages.sentence[rows], "payload": messages.hashes(rows)}
    table["time_s"] = time_s[table["sentence"]]
    del messages, rows, time_s
    ais.blank_unavailable(table)
    _add_own_fixes(table, own, np.unique(table["mmsi"][is_own[table["sentence"]]]))
    table["episode"] = _episodes(table["time_s"], merged)
    fresh = ~_heard_again(table.pop("payload") + table["episode"], table["time_s"], table["lat"])
    for name in table:
        table[name] = table[name][fresh]
    reports = _reports(table, particulars, content.stem, guess_kinds)
    reports.left_out = Counter({BROKEN: broken, "fragment of a lost message": lost, DUPLICATE: int((~fresh).sum())})
    reports.broken_lines = broken_lines
    return reports


def _add_own_fixes(table: Columns, own: Columns, own_mmsis: Floats) -> None:
    """Put the logger's fixes in their places in the log, under its MMSI if its transponder gave one."""
    known = len(own_mmsis) == 1 and ais.kind_of_mmsi(f"{own_mmsis[0]:.0f}") == "sea"
    own = {"mmsi": own_mmsis[0] if known else _OWN, "type": 0, "payload": own["sentence"], **own}
    places = table.pop("sentence").searchsorted(own["sentence"])
    if "alt_m" in own:
        table.setdefault("alt_m", np.full(len(table["lat"]), np.nan))
    for name in table if len(places) else ():
        table[name] = np.insert(table[name], places, own.get(name, np.nan))


def _stamps_s(content: Content, sentences: Sentences, order: DateOrder) -> Floats:
    """Return the time in each sentence's tag block, or written beside it."""
    time_s = epoch_s(sentences.stamp)
    time_s[(time_s < _EPOCHS_S[0]) | (time_s > _EPOCHS_S[1])] = np.nan
    starts, ends = sentences.spans[:, 2], sentences.spans[:, 3]
    if len(rows := np.flatnonzero(np.isnan(time_s) & (ends - starts > 10))):
        spans = zip(starts[rows].tolist(), ends[rows].tolist(), strict=True)
        beside = pa.array([content.data[start:end] for start, end in spans], pa.binary())
        dates, epochs = (
            pc.struct_field(pc.extract_regex(beside, pattern), "time").cast(pa.string())
            for pattern in (_WRITTEN_TIME, _WRITTEN_EPOCH)
        )
        written_us = text_times_us(dates, lambda _: content.source, order)
        time_s[rows] = np.where(written_us == NO_TIME, epoch_s(numbers(epochs)), written_us / 1e6)
    return time_s


def _log_times_s(content: Content, sentences: Sentences, order: DateOrder) -> Floats:
    """Return each sentence's time: its own stamp, that of a `$PGHP` just before, or the latest good fix's."""
    time_s = _stamps_s(content, sentences, order)
    given_s = np.full(len(time_s) + 1, np.nan)
    rows, (kind, year, month, day, hour, minute, second, millisecond, *_) = of_kind(sentences, PGHP)
    clock_s = (hour * 60 + minute) * 60 + second + millisecond / 1000
    given_s[rows + 1] = np.where(kind == 1, days_since_1970(year, month, day) * DAY_S + clock_s, np.nan)
    fix_s = np.full(len(time_s), np.nan)
    rows, fields = of_kind(sentences, ZDA)
    fix_s[rows] = days_since_1970(fields[3], fields[2], fields[1]) * DAY_S + seconds_of_day(fields[0])
    rows, fields = of_kind(sentences, RMC)
    fix_s[rows] = rmc_times_s(fields)
    stamped, by_fix = pd.Series(time_s).fillna(pd.Series(given_s[:-1])), pd.Series(fix_s).ffill()
    strays = stamped.count() < _STRAY_SHARE * (sentences.kind <= VDO).sum()  # test messages bring their own time
    return np.asarray(by_fix.fillna(stamped) if strays else stamped.fillna(by_fix))


def _episodes(time_s: Floats, merged: bool) -> Ints:
    """A feed merged from several receivers steps back with each one's batch, so there only days count."""
    least_s, long_s = (2.0 * DAY_S, 2.0 * DAY_S) if merged else (_LEAST_RESTART_S, _LONG_RESTART_S)
    timed = np.isfinite(time_s)
    restarts = np.zeros(len(time_s), dtype=bool)
    restarts[timed] = clock_restarts(time_s[timed], least_s, long_s, 10, 1)
    return np.cumsum(restarts)


def _heard_again(payload: Ints, time_s: Floats, lat: Floats) -> Bools:
    """Return which rows are a transmission that another receiver has just logged."""
    again = np.zeros(len(payload), dtype=bool)
    rows = np.flatnonzero(pd.Index(payload).duplicated(keep=False) & (np.abs(lat) <= 90))
    rows = rows[np.lexsort((time_s[rows], payload[rows]))]
    payload, time_s = payload[rows], time_s[rows]
    follows = (np.diff(payload, prepend=0) == 0) & (np.diff(time_s, prepend=np.nan) <= _HEARD_AGAIN_S)
    first = np.maximum.accumulate(np.where(follows, 0, np.arange(len(rows))))
    window = (time_s - time_s[first]) // (_HEARD_AGAIN_S + 1e-3)  # a steady stream still keeps a row for each window
    again[rows] = follows & (np.diff(window, prepend=np.nan) == 0)
    return again


def _is_aboard_a_ship(table: Columns, own: Bools) -> bool:
    """Any GPS receiver writes NMEA. Where its fixes leave a doubt, the kind is judged later, as a table's is."""
    speed_mps = pd.Series(table["speed_mps"][own]).quantile(0.9)
    high = "alt_m" in table and pd.Series(table["alt_m"][own]).median() > _NO_SHIP_M
    return not high and bool(speed_mps <= _NO_SHIP_MPS)


def _reports(table: Columns, particulars: dict[int, dict[str, Any]], stem: str, guess_kinds: bool) -> Reports:
    codes, mmsis = pd.factorize(table.pop("mmsi"), use_na_sentinel=False)
    codes, types = codes.astype(np.int32), table.pop("type")
    ids = [None if np.isnan(mmsi) else OWN_ENTITY if mmsi == _OWN else f"{mmsi:09.0f}" for mmsi in mmsis]
    kinds = np.array(list(map(ais.kind_of_mmsi, ids)), dtype=object)
    kinds[codes[types == decode.AIRCRAFT_TYPE]] = "air"
    kinds[2 * np.bincount(codes, np.isin(types, decode.NO_VESSEL_TYPES)) > np.bincount(codes)] = "other"
    if not (guess_kinds and _is_aboard_a_ship(table, types == 0)):
        kinds[mmsis == _OWN] = None
    facts = [particulars.get(mmsi, {}) for mmsi in mmsis.tolist()]
    episodes, time_us = table.pop("episode"), microseconds(table.pop("time_s"))
    static = {name: np.array([fact.get(name, np.nan) for fact in facts], np.float64) for name in decode.STATIC_NUMBERS}
    settle_dimensions(static)
    table |= {name: values[codes] for name, values in static.items()}
    labels = {
        "recording": Labels.of(episodes, (episode_name(stem, at) for at in range(episodes.max(initial=0) + 1))),
        "entity": Labels.of(codes, ids),
        "kind": Labels.of(codes, kinds),
        "name": Labels.of(codes, (fact.get("name") for fact in facts)),
    }
    return Reports("NMEA", time_us, table, labels, by_mmsi=True)
