"""A replay as users get it: how long it lasts by default, and its traces and events."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints
from wakeline.errors import WakelineError
from wakeline.geometry.angles import wrap_180, wrap_360
from wakeline.geometry.kinds import AIR
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.states import ATTITUDE
from wakeline.simulation.replay import Drive
from wakeline.simulation.run_table import EVENT_DTYPES, RunTables
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording
from wakeline.traces.schema import CONTROLS, conform, to_times

MAX_ROWS = 25_000_000  # about 10 GB while the table is put together
_LONG_SILENT_AIR_S = 120.0
_LONG_SILENT_S = 1800.0
_TRACK = ("lat", "lon", "alt_m", "speed_mps", "course_deg")


def default_span(shown: Demonstration, spec: ControllerSpec) -> Demonstration:
    """Return the span until the recording ends, or until all that the controller refers to have long been silent."""
    recording = shown.recording
    long_s = _LONG_SILENT_AIR_S if shown.kind == AIR else _LONG_SILENT_S
    ids = [[shown.roles[name]] if name in shown.roles else role.entities for name, role in spec.roles.items()]
    known = [[recording.places[id_] for id_ in each if id_ in recording.places] for each in ids]
    owner, from_s, to_s = recording.stretches
    # A role that no known entity fills can take any other. With no role, only the entity's own reports matter.
    if not known:
        return replace(shown, end_s=min(float(recording.last_s.max()), shown.end_s + long_s))
    referred = np.isin(owner, np.concatenate(known)) if all(known) else owner != shown.entity
    referred &= to_s >= shown.start_s
    order = np.argsort(from_s[referred])
    heard_until_s = np.maximum.accumulate(to_s[referred][order])
    silent = np.append(from_s[referred][order][1:], np.inf)[: len(order)] - heard_until_s > long_s
    end_s = heard_until_s[silent][0] if silent.any() else shown.start_s
    return replace(shown, end_s=float(min(recording.last_s.max(), end_s + long_s)))


def check_size(shown: Sequence[Demonstration], runs: int) -> None:
    """Refuse runs whose table would not fit in memory. Each has a row a second for every entity that is about."""
    rows = 0.0
    for each in shown:
        _, from_s, to_s = each.recording.stretches
        rows += runs * np.maximum(np.minimum(to_s, each.end_s) - np.maximum(from_s, each.start_s), 0.0).sum()
    if rows > MAX_ROWS:
        raise WakelineError(
            f"The replay would have {rows:,.0f} rows, over the limit of {MAX_ROWS:,}, since every entity in the "
            "recording gets a row each second. Shorten it with --start and --end, or ask for fewer --runs."
        )


def tables_of(drives: Sequence[Drive]) -> RunTables:
    """Return the runs, each as a recording: `NAME`, then `NAME#2`...

    The other entities keep their reports, and get a row each second between those.
    """
    names = _names([drive.trial.demonstration.recording.name for drive in drives])
    by_recording: dict[Recording, list[int]] = defaultdict(list)
    for number, drive in enumerate(drives):
        by_recording[drive.trial.demonstration.recording].append(number)
    parts = [
        rows.assign(recording=names.take(np.array(numbers)[run]))
        for recording, numbers in by_recording.items()
        for rows_of in (_driven, _others)
        for rows, run in [rows_of(recording, [drives[number] for number in numbers])]
    ]
    happened = [
        (name, time_s, drive.trial.demonstration.entity_id, event, other or None, detail or None)
        for name, drive in zip(names, drives, strict=True)
        for time_s, event, other, detail in drive.events
    ]
    events = pd.DataFrame(happened, columns=list(EVENT_DTYPES))
    events = events.assign(time=to_times(events["time"].astype(float))).astype(EVENT_DTYPES)
    return RunTables(conform(pd.concat(parts)), events.sort_values("recording", kind="stable", ignore_index=True))


def _names(recordings: Sequence[str]) -> pd.api.extensions.ExtensionArray:
    """Number the runs of each recording, passing over any name that another recording has."""
    taken, last, names = set(recordings), dict.fromkeys(recordings, 0), []
    for name in recordings:
        last[name] += 1
        while last[name] > 1 and f"{name}#{last[name]}" in taken:
            last[name] += 1
        names.append(f"{name}#{last[name]}" if last[name] > 1 else name)
    return pd.array(names, dtype="str")


def _driven(recording: Recording, drives: Sequence[Drive]) -> tuple[pd.DataFrame, Ints]:
    """Return the driven entities' rows, and the place of each row's drive."""
    run = np.repeat(np.arange(len(drives)), [len(drive.time_s) for drive in drives])
    who = np.array([drive.trial.demonstration.entity for drive in drives])[run]
    columns = {name: np.concatenate([getattr(drive.track, name) for drive in drives]) for name in _TRACK}
    logs = np.hstack([np.vstack([drive.attitude, drive.controls]) for drive in drives])
    columns |= dict(zip((*ATTITUDE, *CONTROLS), logs, strict=True))
    return _rows(recording, who, np.concatenate([drive.time_s for drive in drives])).assign(**columns), run


def _others(recording: Recording, drives: Sequence[Drive]) -> tuple[pd.DataFrame, Ints]:
    """Return the same of the recorded entities. Runs of one span share the work."""
    rows_of: dict[tuple[int, float, float], Ints] = {}  # in the recording's table, with the new rows appended
    between, size, taken = [], len(recording.table), []
    for drive in drives:
        shown = drive.trial.demonstration
        if (span := (shown.entity, shown.start_s, shown.end_s)) not in rows_of:
            during = (recording.time_s >= shown.start_s - 1e-6) & (recording.time_s <= shown.end_s + 1e-6)
            reported = np.flatnonzero(during & (recording.owner != shown.entity))
            who, when_s = _about(recording, shown.entity, drive.time_s)
            new = ~np.isin(_keys(who, when_s), _keys(recording.owner[reported], recording.time_s[reported]))
            between.append((who[new], when_s[new]))
            rows_of[span] = np.append(reported, size + np.arange(new.sum()))
            size += new.sum()
        taken.append(rows_of[span])
    rows = np.concatenate(taken)
    table = pd.concat([recording.table, _between_reports(recording, *map(np.concatenate, zip(*between, strict=True)))])
    return table.take(rows), np.repeat(np.arange(len(drives)), [len(each) for each in taken])


def _keys(who: Ints, when_s: Floats) -> NDArray[np.complex128]:
    return np.asarray(who + 1j * np.rint(when_s * 1e6))


def _rows(recording: Recording, who: Ints, when_s: Floats) -> pd.DataFrame:
    table = recording.facts.assign(entity=recording.ids).take(who).reset_index(drop=True)
    return table.assign(time=to_times(when_s))


def _about(recording: Recording, driven: int, time_s: Floats) -> tuple[Ints, Floats]:
    """Return each other entity with each of these times at which it is present."""
    owner, from_s, to_s = (part[recording.stretches[0] != driven] for part in recording.stretches)
    firsts = np.searchsorted(time_s, from_s)
    counts = np.searchsorted(time_s, to_s, side="right") - firsts
    who = np.repeat(owner, counts)
    return who, time_s[np.arange(len(who)) + np.repeat(firsts - (np.cumsum(counts) - counts), counts)]


def _between_reports(recording: Recording, who: Ints, when_s: Floats) -> pd.DataFrame:
    track = recording.sample(who, when_s)
    table = _rows(recording, who, when_s).assign(lat=track.lat, lon=track.lon)
    table["nav_status"] = recording.last_stated("nav_status", who, when_s)
    for column in ("alt_m", "speed_mps", "course_deg", *ATTITUDE, *CONTROLS):
        if recording.table[column].notna().any():
            wrap = {"course_deg": wrap_360, "heading_deg": wrap_360, "roll_deg": wrap_180}.get(column, np.asarray)
            table[column] = wrap(recording.sample_column(column, who, when_s))
    return table
