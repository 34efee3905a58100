"""The objects of an ACMI file: what each is, which entity it becomes, and the rows in which it rests."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wakeline.compiled import Floats, Ints
from wakeline.formats.acmi import scan as scanned
from wakeline.formats.acmi.kinds import can_rest, kinds_by_motion, stated_kind
from wakeline.formats.acmi.lives import Lives, held_rows, successors
from wakeline.formats.acmi.scan import END, ID, LIFE, TEXTS, TRANSFORM, Scan
from wakeline.formats.clocks import episode_name
from wakeline.traces.cleaning.reports import NO_TIME, Labels, Reports, microseconds

_KEPT_AT_REST = (*TRANSFORM, "length_m", "width_m")


class Objects:
    """Texts go by the scan's descriptions, and `codes` gives the description of each row."""

    def __init__(self, reports: Reports, found: Scan, words: list[str | None], frames_s: Floats, episodes: Ints):
        self.reports, self.frames_s, self.episodes = reports, frames_s, episodes
        self.descriptions = found.descriptions[: found.counts[scanned.DESCRIPTIONS]]
        rows = found.counts[scanned.ROWS]
        self.codes, self.frames = found.row_descriptions[:rows], found.row_frames[:rows]
        self.ids_return = bool(found.counts[scanned.RETURNED])
        lookup = np.array([*words, None], dtype=object)
        self.text = {key: lookup[self.descriptions[:, column]] for column, key in enumerate((*TEXTS, "id"))}

    def describe(self, stem: str, guess_kinds: bool) -> None:
        """Give the reports their labels and, unless we wrote the file, the rows of objects at rest."""
        text, reports = self.text, self.reports
        ours = pd.notna(text["WakelineEntity"])
        labels = {
            "entity": np.where(ours, text["WakelineEntity"], text["id"]),
            "kind": self._kinds(guess_kinds),
            "name": text["Name"],
            "side": np.where(ours | pd.isna(text["Color"]), text["Coalition"], text["Color"]),
        }
        if not reports.finished:
            life = self.descriptions[:, LIFE][self.codes]
            if self.episodes[-1]:
                life = pd.factorize(self.episodes[self.frames] * len(self.descriptions) + life)[0]
            lives = Lives.of(reports, life)
            if self.ids_return:
                self._rename_successors(lives, labels)
            self._hold(lives, labels["kind"])
            reports.life = self.descriptions[:, LIFE][self.codes] if self.ids_return else None
        reports.labels = {name: Labels.of(self.codes, values) for name, values in labels.items()}
        reports.labels["recording"] = self._recordings(stem)

    def _kinds(self, guess: bool) -> Any:
        text, reports = self.text, self.reports
        if reports.finished:
            return np.array([stated_kind(tags, None, None) for tags in text["Type"]], dtype=object)
        kinds = np.array(list(map(stated_kind, text["Type"], text["Shape"], text["Name"])), dtype=object)
        if guess and (unstated := pd.isna(kinds)).any():
            rows = np.flatnonzero(unstated[self.codes] & (reports.time_us != NO_TIME))
            lat, lon = reports.numbers["lat"][rows], reports.numbers["lon"][rows]
            alt_m = reports.numbers["alt_m"][rows] if "alt_m" in reports.numbers else np.zeros(len(rows))
            life = self.descriptions[:, LIFE].astype(np.int64)
            if moving := kinds_by_motion(life[self.codes[rows]], reports.time_us[rows] / 1e6, lat, lon, alt_m):
                kinds[unstated] = list(map(moving.get, life[unstated].tolist()))
                chosen = ", ".join(f"{count:,} {kind}" for kind, count in Counter(moving.values()).items())
                reports.notes.append(f"objects with no Type, judged by their motion: {chosen}; --kind changes that")
        return kinds

    def _rename_successors(self, lives: Lives, labels: dict[str, Any]) -> None:
        """Give an id of its own to each object that has taken over a removed one's."""
        codes = self.codes[lives.first_rows]
        ids = self.episodes[self.frames[lives.first_rows]] << 32 | self.descriptions[codes, ID]
        likeness = np.column_stack([pd.factorize(labels[name])[0][codes] for name in ("kind", "name", "side")])
        numbers = np.zeros(len(self.descriptions), dtype=np.int64)
        np.maximum.at(numbers, self.descriptions[codes, LIFE], successors(lives, ids, labels["kind"][codes], likeness))
        numbers = numbers[self.descriptions[:, LIFE]]
        if len(renamed := np.flatnonzero(numbers)):
            names = list(map(episode_name, labels["entity"][renamed], numbers[renamed].tolist()))
            labels["entity"][renamed] = names
            self.reports.notes.append(
                f"objects that took a removed one's id, and get their own: {len(set(names)):,}, such as {names[0]!r}"
            )

    def _hold(self, lives: Lives, kinds: Sequence[str | None]) -> None:
        """Add rows for the objects at rest."""
        reports, codes, frames = self.reports, self.codes[lives.last_rows], self.frames[lives.last_rows]
        ends_s = pd.Series(self.frames_s).groupby(self.episodes).max().to_numpy()[self.episodes[frames]]
        gone = self.descriptions[self.descriptions[codes, LIFE], END]
        ends_s = np.where((gone >= 0) & (self.episodes[gone] == self.episodes[frames]), self.frames_s[gone], ends_s)
        rests = np.fromiter(map(can_rest, kinds, self.text["Type"]), dtype=bool)[codes]
        rows, later_s = held_rows(lives, np.where(rests, np.nan_to_num(ends_s - self.frames_s[frames]), np.nan))
        if not len(rows):
            return
        reports.time_us = np.concatenate([reports.time_us, reports.time_us[rows] + microseconds(later_s)])
        for name, values in reports.numbers.items():
            held = values[rows] if name in _KEPT_AT_REST else np.full(len(rows), np.nan)
            reports.numbers[name] = np.concatenate([values, held])
        self.codes, self.frames = (np.concatenate([values, values[rows]]) for values in (self.codes, self.frames))
        reports.notes.append(f"rows added for objects at rest, which ACMI does not write again: {len(rows):,}")

    def _recordings(self, stem: str) -> Labels:
        places, names = pd.factorize(np.array([name or stem for name in self.text["WakelineRecording"]], dtype=object))
        recordings = places[self.codes] if len(names) > 1 else np.broadcast_to(np.int32(0), len(self.codes))
        if self.episodes[-1]:
            recordings, pairs = pd.factorize(self.episodes[self.frames] * len(names) + recordings)
            names = [episode_name(names[pair % len(names)], pair // len(names)) for pair in pairs]
        return Labels.of(recordings, names)
