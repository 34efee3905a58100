"""The cleaning itself. Columns are sorted a few at a time, so that memory holds little more than one copy."""

from itertools import count, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wakeline.compiled import Bools, Floats, Ints
from wakeline.errors import WakelineError
from wakeline.geometry.angles import wrap_180, wrap_360
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import KINDS, OTHER, SEA
from wakeline.threads import in_threads
from wakeline.traces.cleaning import motion, namesakes
from wakeline.traces.cleaning import reports as reason
from wakeline.traces.cleaning.reports import Labels, Reports, are_times
from wakeline.traces.schema import BEYOND_MEASURE, DTYPES, TIME_DTYPE, in_range

_NO_LATITUDE, _NO_LONGITUDE = 91.0, 181.0
_MOST_OUT_OF_RANGE = 0.01  # more than this share is no longer a few broken lines
_MOST_CLASHES, _ELSEWHERE_M = 0.3, 30.0
_NOTHING = np.empty(0)


def clean(reports: Reports, source: str) -> tuple[pd.DataFrame, int]:
    """Return the traces table and its number of tracks.

    This uses up the reports' columns, and adds to their `left_out` and `notes`.
    """
    order, offsets = _sorted_rows(reports, _usable(reports, source))
    numbers = reports.numbers
    sorted_names = numbers.keys() & {"lat", "lon", "alt_m", "speed_mps"}
    _take(numbers, sorted_names, order)
    if reports.finished and not reports.ordered:
        reports.finished = _is_untouched(reports, order, offsets)
    if not reports.finished and reports.life is None and reports.clash_cause is None:
        offsets = _part_namesakes(reports, order, offsets, sorted_names)
    verdicts = _judge(reports, order, offsets, sorted_names)
    _check_clashes(reports, verdicts, source)
    kept = verdicts == motion.KEPT
    if not kept.all():
        order, reports.time_us = order[kept], reports.time_us[kept]
        _take(numbers, sorted_names, np.flatnonzero(kept))
    _take(numbers, numbers.keys() - sorted_names, order)
    if not reports.finished:
        _normalise(numbers)
    return _table(reports, order), int(np.logical_or.reduceat(kept, offsets[:-1]).sum())


def _take(numbers: dict[str, Floats], names: set[str], rows: Ints) -> None:
    in_threads(lambda name: numbers.update({name: numbers[name].take(rows)}), names, len(rows))


def _usable(reports: Reports, source: str) -> Bools:
    """Return which rows have a position and a time."""
    lat, lon = reports.numbers["lat"], reports.numbers["lon"]
    timed = are_times(reports.time_us)
    if timed.all() and _are_within(lat, 90) and _are_within(lon, 180):
        return timed
    located = np.isfinite(lat) & np.isfinite(lon) & (lat != _NO_LATITUDE)
    east = located & (lon > 180)
    if (lon[east] == _NO_LONGITUDE).all():  # otherwise longitudes run from 0 to 360
        located &= ~east
    beyond = located & timed & ((lat > 90) | (lat < -90) | (lon < -180) | (lon > 360))
    if np.count_nonzero(beyond) > _MOST_OUT_OF_RANGE * np.count_nonzero(located):
        row = beyond.argmax()
        what = "latitudes beyond 90°" if abs(lat[row]) > 90 else "longitudes beyond 180°"
        raise WakelineError(
            f"{source}: has {what}: {beyond.sum():,} of {located.sum():,} positions, the first being latitude "
            f"{lat[row]:g}, longitude {lon[row]:g}. Positions must be WGS-84 degrees. If the columns are swapped, "
            "name them with --column lat=NAME --column lon=NAME."
        )
    reports.left_out[reason.NO_POSITION] += int(np.count_nonzero(~located))
    reports.left_out[reason.OUT_OF_RANGE] += int(np.count_nonzero(beyond))
    located &= ~beyond
    reports.left_out[reason.UNTIMED] += int(np.count_nonzero(located & ~timed))
    return np.asarray(located & timed)


def _are_within(values: Floats, most: float) -> bool:
    return bool(-most <= values.min(initial=0) and values.max(initial=0) <= most)


def _sorted_rows(reports: Reports, usable: Bools) -> tuple[Ints, Ints]:
    """Return the usable rows by recording, entity and time, and the tracks' offsets. Sorts `time_us` too."""
    track = _tracks(reports)
    reports.left_out[reason.NO_ID] += int(np.count_nonzero(usable & (track < 0)))
    track[~usable] = -1
    return _by_track(track, reports)


def _tracks(reports: Reports) -> NDArray[np.int32]:
    """Return each row's place among the sorted pairs of recording and entity; -1 if it has no id."""
    track = reports.labels["entity"].ranks()
    if len(reports.labels["recording"].values) > 1:
        pairs = reports.labels["recording"].ranks().astype(np.int64) << 32 | track
        track = np.where(track < 0, -1, pd.factorize(pairs, sort=True)[0]).astype(np.int32)
    return track


def rows_by_track(track: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """Return the rows of tracks from 0 on, grouped and otherwise as they were, and the offsets of the groups."""
    narrow = (track + 1).astype(np.min_scalar_type(track.max(initial=0) + 1))  # NumPy sorts 16 bits by radix
    ends = np.bincount(narrow, minlength=1).cumsum()
    return narrow.argsort(kind="stable")[ends[0] :], np.unique(ends - ends[0])


def _by_track(track: NDArray[np.int32], reports: Reports) -> tuple[Ints, Ints]:
    order, offsets = rows_by_track(track)
    time_us = reports.time_us = reports.time_us.take(order)
    back = np.append(False, time_us[1:] < time_us[:-1])
    back[offsets[:-1]] = False
    for place in np.flatnonzero(np.logical_or.reduceat(back, offsets[:-1])):
        rows = slice(offsets[place], offsets[place + 1])
        by_time = time_us[rows].argsort(kind="stable")
        order[rows], time_us[rows] = order[rows][by_time], time_us[rows][by_time]
    return order, offsets


def _part_namesakes(reports: Reports, order: Ints, offsets: Ints, sorted_names: set[str]) -> Ints:
    """Give each further ship under one id an id of her own, sort again in place, and return the new offsets."""
    numbers, ids = reports.numbers, reports.labels["entity"]
    kinds = _kinds(reports, order[offsets[:-1]])
    if reports.by_mmsi:
        kinds[kinds == OTHER] = SEA
    if not (shared := namesakes.ships_of(reports.time_us, numbers["lat"], numbers["lon"], offsets, kinds)):
        return offsets
    codes, names = ids.codes.copy(), ids.values.to_pylist()
    taken, first_added = set(names), len(names)
    for track, ships in shared.items():
        rows = order[offsets[track] : offsets[track + 1]]
        name = names[codes[rows[0]]]
        spare = (new for number in count(2) if (new := f"{name}#{number}") not in taken)
        codes[rows[ships > 0]] = len(names) - 1 + ships[ships > 0]
        names += islice(spare, int(ships.max()))
    added = names[first_added:]
    reports.notes.append(f"ships that share another's id, and get their own: {len(added):,}, such as {added[0]!r}")
    reports.labels["entity"] = Labels.of(codes, names)
    again, offsets = _by_track(_tracks(reports)[order], reports)
    for values in (order, *(numbers[name] for name in sorted_names)):
        values[:] = values.take(again)
    return offsets


def _is_untouched(reports: Reports, order: Ints, offsets: Ints) -> bool:
    """Return whether a table with our columns is still as we write one. If someone has edited it, it is cleaned."""
    later = np.append(True, np.diff(reports.time_us) > 0)
    later[offsets[:-1]] = True
    whole = not any(reports.left_out.values())
    return bool(whole and later.all() and (np.diff(order) > 0).all() and in_range(reports.numbers))


def _check_clashes(reports: Reports, verdicts: motion.Verdicts, source: str) -> None:
    """Refuse a table of which the cleaning would throw away much that is no repeat."""
    if reports.clash_cause is None:
        return
    lat, lon = reports.numbers["lat"], reports.numbers["lon"]
    rows = np.flatnonzero(verdicts == motion.DUPLICATE)
    twins = np.where((rows > 0) & (reports.time_us[rows - 1] == reports.time_us[rows]), rows - 1, rows + 1)
    elsewhere = distance_m(lat[rows], lon[rows], lat[twins], lon[twins]) > _ELSEWHERE_M
    clashes = np.count_nonzero(elsewhere) + np.count_nonzero(verdicts == motion.JUMP)
    if clashes > max(_MOST_CLASHES * len(verdicts), 4):
        raise WakelineError(
            f"{source}: {clashes:,} of {len(verdicts):,} rows put an entity in two places at once. "
            f"{reports.clash_cause}"
        )


def _judge(reports: Reports, order: Ints, offsets: Ints, sorted_names: set[str]) -> motion.Verdicts:
    time_us, numbers = reports.time_us, reports.numbers
    lat, lon, alt_m = numbers["lat"], numbers["lon"], numbers.get("alt_m", _NOTHING)
    verdicts = np.zeros(len(order), dtype=np.uint8)
    if not reports.finished:
        motion.mark_unfixed(lat, lon, offsets, verdicts)
    same = np.append(False, time_us[1:] == time_us[:-1])
    same[offsets[:-1]] = False
    if same.any():
        tied = np.flatnonzero(same | np.roll(same, -1))
        cost = _cost(reports, order, tied, sorted_names)
        motion.mark_duplicates(time_us, lat, lon, offsets, tied, cost, verdicts)
    if not reports.finished and len(order):
        if reports.life is not None:
            offsets = np.union1d(offsets, np.flatnonzero(np.diff(reports.life.take(order))) + 1)
        if reports.stale_above_mps is not None and ((lat[1:] == lat[:-1]) & (lon[1:] == lon[:-1])).any():
            speed_mps = numbers.get("speed_mps", _NOTHING)
            motion.mark_stale(time_us, lat, lon, alt_m, speed_mps, reports.stale_above_mps, offsets, verdicts)
            stale = np.flatnonzero(verdicts == motion.STALE)
            verdicts[stale[_kinds(reports, order[stale]) == SEA]] = motion.KEPT  # ships in an ADS-B layout
        kinds = _kinds(reports, order[offsets[:-1]])
        motion.mark_jumps(time_us, lat, lon, offsets, kinds, motion.REACH, verdicts)
        if len(alt_m):
            _blank_height_spikes(reports, offsets, kinds, verdicts)
    repeated = reason.DUPLICATE if reports.sent_us is None else reason.STALE
    counts = np.bincount(verdicts[verdicts != motion.KEPT], minlength=5)[1:].tolist()
    for why, rows in zip((repeated, reason.STALE, reason.JUMP, reason.NO_POSITION), counts, strict=True):
        reports.left_out[why] += rows
    return verdicts


def _cost(reports: Reports, order: Ints, tied: Ints, sorted_names: set[str]) -> Floats:
    """Rank rows that share a time. A table's row order means nothing, so there the fullest row wins."""
    rows = order[tied]
    if reports.sent_us is not None:
        return reports.sent_us[rows].astype(np.float64)
    cost = np.zeros(len(tied))
    if not reports.ordered:
        for place, name in enumerate(sorted(reports.numbers)):
            values = reports.numbers[name][tied if name in sorted_names else rows]
            cost += np.where(np.isfinite(values), values * np.sqrt(place + 2), 1e6)
        for name in sorted(reports.labels.keys() - {"entity", "recording"}):
            ranks = Labels(reports.labels[name].codes[rows], reports.labels[name].values).ranks()
            cost += np.where(ranks < 0, 1e6, ranks * 1e-3)
    return cost


def _kinds(reports: Reports, rows: Ints) -> Ints:
    if (kind := reports.labels.get("kind")) is None:
        return np.full(len(rows), len(KINDS))
    places = pc.index_in(kind.values, pa.array(KINDS, pa.large_string())).fill_null(len(KINDS))
    return np.asarray(places.to_numpy()[kind.codes[rows]], dtype=np.int64)


def _blank_height_spikes(reports: Reports, offsets: Ints, kinds: Ints, verdicts: motion.Verdicts) -> None:
    """A height comes from another sensor than the position, so a spike in it does not cost the row."""
    alt_m = reports.numbers["alt_m"]
    heights = ((verdicts != motion.KEPT) | ~np.isfinite(alt_m)).view(np.uint8)
    motion.mark_jumps(reports.time_us, alt_m, _NOTHING, offsets, kinds, motion.VERTICAL_REACH, heights)
    if len(spikes := np.flatnonzero(heights == motion.JUMP)):
        alt_m[spikes] = np.nan
        reports.notes.append(f"impossible heights made null: {len(spikes):,}")


def _normalise(numbers: dict[str, Floats]) -> None:
    """Bring values into the table's ranges, and make null of those that can only mean "not available"."""
    climb_mps = numbers.pop("climb_mps", None)
    in_threads(lambda name: _normalise_column(name, numbers[name]), numbers, len(numbers["lat"]))
    if climb_mps is not None and "speed_mps" in numbers:
        np.hypot(numbers["speed_mps"], climb_mps, out=numbers["speed_mps"], where=np.isfinite(climb_mps))


def _normalise_column(name: str, values: Floats) -> None:
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if max(high, -low) > BEYOND_MEASURE:
        values[np.abs(values) > BEYOND_MEASURE] = np.nan
    if name in ("course_deg", "heading_deg") and (low < 0 or high >= 360):
        rows = np.flatnonzero((values < 0) | (values >= 360))
        values[rows] = np.where(values[rows] == 511, np.nan, wrap_360(values[rows]))
    elif (name == "lon" and high > 180) or (name == "roll_deg" and max(high, -low) > 185):
        rows = np.flatnonzero(np.abs(values) > 180)
        values[rows] = wrap_180(values[rows])
    elif name in ("elevator", "aileron", "rudder", "throttle"):
        values.clip(0 if name == "throttle" else -1, 1, out=values)
    elif name in ("length_m", "width_m") and low <= 0:
        values[values <= 0] = np.nan
    elif name == "speed_mps" and low < 0:
        values[values < 0] = np.nan


def _table(reports: Reports, order: Ints) -> pd.DataFrame:
    columns = {name: pd.Series(values, copy=False) for name, values in reports.numbers.items()}
    columns["time"] = pd.Series(reports.time_us, dtype=TIME_DTYPE, copy=False)
    stated = {name: each for name, each in reports.labels.items() if each.values.null_count < len(each.values)}
    texts = in_threads(lambda labels: _text(labels, order), stated.values(), len(order))
    columns |= {name: pd.Series(text, dtype="str") for name, text in zip(stated, texts, strict=True)}
    # Absent columns share one array, which pandas copies if someone writes to it.
    absent = {
        "float64": pd.Series(np.full(len(order), np.nan), copy=False),
        "str": pd.Series(pa.nulls(len(order), pa.large_string()), dtype="str"),
    }
    return pd.DataFrame({name: columns.get(name, absent.get(dtype)) for name, dtype in DTYPES.items()}, copy=False)


def _text(labels: Labels, order: Ints) -> pa.Array:
    if len(labels.values.unique()) == 1:
        return _repeated(labels.values[0].as_py(), len(order))
    return pc.take(labels.values, labels.codes.take(order), boundscheck=False)


def _repeated(text: str, rows: int) -> pa.Array:
    """Return a constant column, several times faster than Arrow builds one."""
    encoded = np.frombuffer(text.encode(), dtype=np.uint8)
    offsets = np.arange(rows + 1)
    offsets *= len(encoded)
    repeated = np.tile(np.tile(encoded, 256), rows // 256 + 1)
    return pa.LargeStringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer(repeated))
