"""A recording or a run, opened for looking through."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wakeline.compiled import Bools, Floats, Ints
from wakeline.console.plane import Plane
from wakeline.formats.sheets import read_sheet
from wakeline.formats.ship_codes import type_words
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import GROUND, KINDS
from wakeline.simulation.run_table import events_path
from wakeline.traces.recording import Recording
from wakeline.traces.schema import to_epoch_s

# A page is sent this many reports: of the entities that it features, of the others in its window, and of all the rest.
_MOST_FEATURED, _MOST_IN_WINDOW, _MOST_ELSEWHERE = 40_000, 80_000, 15_000
_BERTH_M = 20.0  # an entity whose reports stay in one square of this size lies still
_PROBES = 200  # moments of each track that tell whether it moves, and how much it manoeuvres
_MOST_PROBES = 200_000


@dataclass(frozen=True)
class Review:
    file: Path
    recording: Recording

    @cached_property
    def plane(self) -> Plane:
        row = self.recording.offsets[self.liveliest]
        return Plane(float(self.recording.lat[row]), float(self.recording.lon[row]))

    @cached_property
    def span_s(self) -> tuple[float, float]:
        _, from_s, to_s = self.recording.stretches
        moving = to_s > from_s if (to_s > from_s).any() else slice(None)  # a stray timestamp must not set the scale
        return float(from_s[moving].min()), float(to_s[moving].max())

    @cached_property
    def _activity(self) -> tuple[Bools, Floats]:
        """Whether each entity is ever under way, and the sum of the changes in its velocity."""
        recording = self.recording
        shares = np.linspace(0, 1, np.clip(_MOST_PROBES // len(recording.ids), 3, _PROBES))
        rows = recording.offsets[:-1, None] + np.outer(np.diff(recording.offsets) - 1, shares).astype(np.int64)
        at = recording.sample(recording.owner[rows], recording.time_s[rows])
        changes_mps = np.linalg.norm(np.diff(at.velocity_mps), axis=0)
        return np.asarray(at.under_way.any(axis=1)), np.nansum(changes_mps, axis=1)

    @cached_property
    def liveliest(self) -> int:
        """The vehicle that manoeuvres most, which is the likeliest to be worth a first look."""
        moves, changes_mps = self._activity
        return int(np.lexsort((-changes_mps, ~moves, self.recording.kind >= GROUND))[0])

    def entities(self) -> list[dict[str, Any]]:
        recording, facts = self.recording, self.recording.facts
        table = facts[["name", "side", "length_m"]].assign(
            id=recording.ids,
            kind=np.array(KINDS)[recording.kind],
            type=list(map(type_words, facts["ship_type"])),
            moves=self._activity[0],
        )
        return list(table.astype(object).where(table.notna(), None).to_dict("records"))

    def tracks(self, window_s: tuple[float, float], featured: Sequence[str]) -> dict[str, Any]:
        """Return every entity's track, and whether it is `whole`: if not, it is thinned least in the window."""
        recording = self.recording
        margin_s = (window_s[1] - window_s[0]) / 4
        within = (recording.time_s >= window_s[0] - margin_s) & (recording.time_s <= window_s[1] + margin_s)
        chosen = within & np.isin(recording.owner, [recording.index(each) for each in featured])
        parts = (chosen, _MOST_FEATURED), (within & ~chosen, _MOST_IN_WINDOW), (~within, _MOST_ELSEWHERE)
        firsts, lasts = recording.stretch_offsets[:-1], recording.stretch_offsets[1:] - 1
        rows = np.unique(
            np.concatenate([firsts, lasts, *(self._thinned(np.flatnonzero(part), most) for part, most in parts)])
        )
        whole = len(rows) == len(recording.time_s)
        # A row between each two stretches of an entity marks the silence.
        resumed = np.setdiff1d(firsts, recording.offsets)
        places, silent_s = (
            np.searchsorted(rows, resumed),
            (recording.time_s[resumed - 1] + recording.time_s[resumed]) / 2,
        )
        who = np.insert(recording.owner[rows], places, recording.owner[resumed])
        time_s = np.insert(recording.time_s[rows], places, silent_s)
        columns = self.plane.track(time_s, recording.sample(who, time_s), recording.bow_deg(who, time_s))
        cuts = np.searchsorted(who, np.arange(len(recording.ids) + 1)).tolist()
        tracks = [
            {name: column[cuts[at] : cuts[at + 1]] for name, column in columns.items()} for at in range(len(cuts) - 1)
        ]
        return {"tracks": tracks, "whole": whole}

    @cached_property
    def _squares(self) -> Any:
        east_m, north_m = offset_m(self.plane.lat, self.plane.lon, self.recording.lat, self.recording.lon)
        return east_m // _BERTH_M + 1j * (north_m // _BERTH_M)

    def _thinned(self, rows: Ints, most: int) -> Ints:
        """Leave out reports at rest, and then keep one in each span of time, so that sparse tracks are thinned last."""
        recording, kept, spacing_s = self.recording, rows, 0.05
        while len(kept) > most and spacing_s < 2 * np.ptp(recording.time_s[rows]):
            kept = rows = rows[_changes(recording.owner[rows], recording.time_s[rows] // spacing_s)]
            moved = _changes(recording.owner[rows], self._squares[rows])
            kept, spacing_s = rows[moved | np.roll(moved, -1)], 2 * spacing_s
        return kept

    @cached_property
    def events(self) -> pd.DataFrame:
        """The events that a run keeps beside its file, with their `time_s`. A recording has none."""
        names, path = ("recording", "time", "entity", "event", "other", "detail"), events_path(self.file)
        table = read_sheet(
            path if path.is_file() else pd.DataFrame(columns=list(names)), {}, dict.fromkeys(names, "text")
        )
        table = table.assign(
            time_s=to_epoch_s(pd.to_datetime(table["time"], format="ISO8601", utc=True, errors="coerce"))
        )
        kept = (table["recording"] == self.recording.name) & table["time_s"].notna()
        return table.loc[kept, ["time_s", *names[2:]]].fillna("")


def _changes(owner: Ints, values: Any) -> Bools:
    """Return which rows begin an entity, or differ from the one before."""
    return np.append(True, (np.diff(owner) != 0) | (np.diff(values) != 0))
