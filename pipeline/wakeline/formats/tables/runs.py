"""A column such as `run` or `encounter_id` that starts the clock again, so that each of its values is a recording."""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from wakeline.compiled import Floats, Ints
from wakeline.formats.tables import numbers as cell
from wakeline.formats.tables.counts import EPOCH_FROM_S
from wakeline.formats.tables.grid import simplified
from wakeline.traces.cleaning.reports import NO_TIME, Labels

_RUN = re.compile(
    r"(sim|simulation|test|mc)?(run|encounter|episode|trial|scenario|scene|session|experiment|case|replicate|replication"
    r"|repetition|rep|simulation|sim|game|match|round|seed|engagement|exercise|rollout)"
    r"(id|no|nr|num|number|name|index|idx)?"
)
_CLASHING = 0.1  # the share of rows that put an entity in two places, from which a cause is sought
_PROBED_TRACKS = 50
_LATE_US = 23 * 3600 * 10**6  # a step back from here on is midnight


def names_runs(header: str) -> bool:
    return bool(_RUN.fullmatch(simplified(header)))


def part(
    labels: dict[str, Labels], columns: Mapping[str, cell.Cells], time_us: Ints, places: Callable[[], Floats]
) -> list[str]:
    """Give each run a recording in `labels`, and return the names of the columns that told the runs apart."""
    names, others = [], {}
    for name, cells in columns.items():
        written = cell.distinct(cells)
        runs = Labels(written.codes, cell.tidy_ids(written.values))
        if not names_runs(name):
            others[name] = runs
        elif _restarts_clock(runs, labels, time_us):
            labels["recording"] = _parted(labels["recording"], runs)
            names.append(name)
    if others and (found := _parting_column(others.items(), labels, time_us, places())):
        labels["recording"] = _parted(labels["recording"], found[1])
        names.append(found[0])
    return names


def track_codes(labels: Mapping[str, Labels]) -> Ints:
    """Return a number for each row's recording and entity, whatever the order of the rows."""
    entity = labels["entity"].ranks() + 1
    if len(labels["recording"].values) == 1:
        return np.asarray(entity)
    return np.asarray(pd.factorize(labels["recording"].ranks().astype(np.int64) << 32 | entity, sort=True)[0])


def _restarts_clock(runs: Labels, labels: Mapping[str, Labels], time_us: Ints) -> bool:
    """Return whether most runs begin before an earlier one has ended.

    Runs with their own dates must do so for one entity, since other ships may well meet at the same time.
    """
    rows = pd.DataFrame({"within": labels["recording"].ranks(), "run": runs.ranks(), "time": time_us})
    rows = rows[(rows["time"] != NO_TIME) & (rows["run"] >= 0)]
    if not is_undated(time_us) and rows.groupby("run")["time"].min().nunique() > 1:
        rows["within"] = track_codes(labels)[rows.index]
    spans = rows.groupby(["within", "run"])["time"].agg(["min", "max"]).sort_values(["within", "min"])
    ended = spans["max"].groupby("within").cummax().groupby("within").shift().dropna()
    return bool(2 * (spans["min"][ended.index] < ended).sum() > len(ended))


def is_undated(time_us: Ints) -> bool:
    return bool(time_us.max(initial=NO_TIME) < EPOCH_FROM_S * 1e6)


def clashes(labels: Mapping[str, Labels], time_us: Ints, places: Floats) -> bool:
    """Return whether entities are often in two places at one time. `places` are numbers that differ by place."""
    track = track_codes(labels)
    some = np.flatnonzero((track <= _PROBED_TRACKS) & (time_us != NO_TIME) & np.isfinite(places))
    some = some[np.lexsort((time_us[some], track[some]))]
    tied = (np.diff(track[some]) == 0) & (np.diff(time_us[some]) == 0) & (np.diff(places[some]) != 0)
    return bool(tied.sum() > max(_CLASHING * len(some), 4))


def steps_back(labels: Mapping[str, Labels], time_us: Ints) -> tuple[Ints, Ints]:
    """Return the rows before and after each of a few places where an entity's stopwatch goes far back."""
    track = track_codes(labels)
    rows = np.flatnonzero((track <= _PROBED_TRACKS) & (time_us != NO_TIME) & is_undated(time_us))
    rows = rows[track[rows].argsort(kind="stable")]
    before, after = rows[:-1], rows[1:]
    back = (track[before] == track[after]) & (2 * time_us[after] < time_us[before]) & (time_us[before] < _LATE_US)
    back &= back.sum() < _CLASHING * len(rows)  # more of them are rows in no order
    return before[back], after[back]


def _parting_column(
    columns: Iterable[tuple[str, Labels]], labels: Mapping[str, Labels], time_us: Ints, places: Floats
) -> tuple[str, Labels] | None:
    """Return the column with the fewest values that explains the clashes, or changes wherever the clock goes back."""
    before, after = steps_back(labels, time_us)
    clashing = clashes(labels, time_us, places)
    for name, runs in sorted(columns, key=lambda column: len(column[1].values)):
        if not 1 < len(runs.values) <= len(time_us) / 3:
            continue
        if clashing and pd.Series(time_us).groupby(runs.codes).min().nunique() == 1:
            explains = not clashes({**labels, "recording": _parted(labels["recording"], runs)}, time_us, places)
        else:
            changes = len(runs.values) <= len(before) + 1 and (runs.codes[before] != runs.codes[after]).all()
            explains = bool(changes) and _restarts_clock(runs, labels, time_us)
        if explains:
            return name, runs
    return None


def _parted(recordings: Labels, runs: Labels) -> Labels:
    """Return a recording `NAME#RUN` for each run."""
    codes, pairs = pd.factorize(recordings.codes.astype(np.int64) << 32 | runs.codes)
    names, values = recordings.values.take(pairs >> 32).to_pylist(), runs.values.take(pairs & 0xFFFFFFFF).to_pylist()
    return Labels.of(codes, (name if run is None else f"{name}#{run}" for name, run in zip(names, values, strict=True)))
