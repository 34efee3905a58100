"""The timeline of a recording under review, and the examples and corrections that are marked on it."""

from functools import lru_cache
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, StringConstraints

from wakeline.console.dispatch import Moment, Name, NeedsConsentError, Visitor, request
from wakeline.console.wording import with_study_settings
from wakeline.errors import WakelineError
from wakeline.formats.moments import resolve_time
from wakeline.recognition.corrections import NOTHING
from wakeline.recognition.matches import Match, name_key
from wakeline.recognition.timeline import timeline_table
from wakeline.selection.entities import some, spans_of
from wakeline.selection.marked_spans import check_example
from wakeline.study import layout
from wakeline.study.labels import StudyLabels, kept_sound
from wakeline.traces.recording import Recording
from wakeline.traces.schema import iso, to_epoch_s

_SAME_S = 0.01  # times that have been through a table and a page agree this closely


class Marked(BaseModel):
    """A label on a stretch of one entity's track."""

    maneuver: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
    start_s: Moment
    end_s: Moment
    target: Name | None = None

    def is_bar(self, bar: "Marked") -> bool:
        same_span = abs(self.start_s - bar.start_s) < _SAME_S and abs(self.end_s - bar.end_s) < _SAME_S
        return same_span and (name_key(self.maneuver), self.target) == (name_key(bar.maneuver), bar.target)


class Labelled:
    """The recording that a visitor has open, with the study's labels."""

    def __init__(self, visitor: Visitor) -> None:
        self.workspace, review = visitor.session.workspace, visitor.opened()
        self.labels = StudyLabels.of(self.workspace)
        self.name = self.labels.survey.name_of(review.file, review.recording.name)  # None for a run
        self.recording = self.labels.survey.shelf[self.name] if self.name else review.recording

    def corrections(self, added: pd.DataFrame | None = None) -> list[Match]:
        return self.labels.corrections_of(self.name, added) if self.name else []

    def matches(self, entity: str | None, added: pd.DataFrame | None = None) -> list[Match]:
        matches, ids = self.labels.matches(self.recording, self.corrections(added)), self.recording.ids
        return [match for match in matches if entity in (None, ids[match.entity])]

    def examples(self, entity: str | None) -> list[tuple[str, Marked]]:
        rows, first_s = self.labels.examples.rows, float(self.recording.first_s.min())
        rows = rows[rows["recording"] == self.name]
        return [
            (
                row["entity"],
                Marked(
                    maneuver=row["maneuver"],
                    start_s=resolve_time(row["start"], first_s, first_s, ""),
                    end_s=resolve_time(row["end"], first_s, first_s, ""),
                    target=None if pd.isna(row["target"]) else row["target"],
                ),
            )
            for row in rows.to_dict("records")
            if entity in (None, row["entity"])
        ]

    def marked(self, match: Match) -> Marked:
        target = self.recording.ids[match.target] if match.target >= 0 else None
        return Marked(maneuver=match.maneuver, start_s=match.start_s, end_s=match.end_s, target=target)

    def row(self, entity: str, marked: Marked) -> dict[str, object]:
        """Return a row of the examples or the corrections."""
        if self.name is None:
            raise WakelineError(f"Only the study's recordings can be marked. Copy this one into {layout.RECORDINGS}.")
        check_stretch(self.recording, entity, marked.start_s, marked.end_s, marked.target)
        span = {"start": _exactly(marked.start_s), "end": _exactly(marked.end_s)}
        return {"recording": self.name, "entity": entity, "maneuver": marked.maneuver, **span, "target": marked.target}


def check_stretch(recording: Recording, entity: str, start_s: float, end_s: float, target: str | None) -> None:
    if end_s <= start_s:
        raise WakelineError("The stretch ends before it begins. Set its start first, and its end at a later time.")
    if target == entity:
        raise WakelineError(f"{entity} cannot be relative to itself. Choose another under Relative to, or nobody.")
    roles = {"target": target} if target else {}
    spans_of({recording.name: recording}, entity, None, _exactly(start_s), _exactly(end_s), roles, "")


@request
def timeline(visitor: Visitor, entity: Name | None = None) -> dict[str, Any]:
    """Return the groups, corrected matches and examples of one entity or of all as bars, and what was passed over."""
    opened = Labelled(visitor)
    bars = [bar for bar in _groups(opened.recording) if entity is None or entity in bar["members"].split(";")]
    for match in opened.matches(entity):
        facts = {"quality": match.quality, "reason": match.reason or None, "corrected": match.source == "correction"}
        bars.append(_bar("match", opened.recording.ids[match.entity], opened.marked(match)) | facts)
    bars += [_bar("example", *example) | {"quality": 100} for example in opened.examples(entity)]
    return {
        "bars": bars,
        "notes": [with_study_settings(opened.workspace.shortened(note)) for note in opened.labels.notes()],
    }


@request
def mark_example(visitor: Visitor, entity: Name, marked: Marked) -> str:
    opened = Labelled(visitor)
    row, words = opened.row(entity, marked), f"{_when(marked)} of {entity} as an example of {marked.maneuver}"
    if name_key(marked.maneuver) == NOTHING:
        raise WakelineError(f"An example needs the name of a manoeuvre, and “{NOTHING}” only removes a label.")
    if any(marked.is_bar(example) for _, example in opened.examples(entity)):
        raise WakelineError(f"That is an example of {marked.maneuver} already, so nothing was changed.")
    examples = opened.labels.examples.rows
    check_example(row, examples if len(examples) else None, opened.labels.survey.shelf)
    with opened.workspace.change(f"Marked {words}"), kept_sound(opened.workspace):
        _check_readable(opened.labels.examples.faults)
        opened.workspace.append(layout.EXAMPLES, row)
    return f"Marked {words}."


@request
def correct_label(
    visitor: Visitor, entity: Name, marked: Marked, replaces: Marked | None = None, confirmed: bool = False
) -> str:
    """Give a stretch a label, in place of the bar that it `replaces`. The label `none` only removes."""
    opened = Labelled(visitor)
    before, removes = opened.matches(entity), name_key(marked.maneuver) == NOTHING
    if replaces and not any(replaces.is_bar(opened.marked(match)) for match in before):
        raise WakelineError(f"That {replaces.maneuver} is no longer on the timeline. Click the bar that is there now.")
    rows = [opened.row(entity, replaces) | {"quality": 0}] if replaces else []
    rows += [] if removes and replaces else [opened.row(entity, marked)]
    after = opened.matches(entity, pd.DataFrame(rows))
    gone, new = _lacking(before, after), _lacking(after, before)
    if not gone and not new:
        raise WakelineError("The timeline says that already, so nothing was changed.")
    if len(gone) > bool(replaces) and not confirmed:
        raise NeedsConsentError(f"This removes {_listed(opened, gone)} from {entity}. Go on?")
    done = [f"{verb} {_listed(opened, matches)}" for verb, matches in (("removed", gone), ("added", new)) if matches]
    words = f"Corrected {entity}: {' and '.join(done)}"
    with opened.workspace.change(words), kept_sound(opened.workspace):
        _check_readable(opened.labels.corrections.faults)
        for row in rows:
            opened.workspace.append(layout.CORRECTIONS, row)
    return f"{words}."


def _check_readable(faults: dict[int, str]) -> None:
    if 0 in faults:
        raise WakelineError(faults[0])


def _lacking(matches: list[Match], others: list[Match]) -> list[Match]:
    def key(match: Match) -> tuple[str, int, int, float, int]:
        return match.maneuver, round(match.start_s / _SAME_S), round(match.end_s / _SAME_S), match.quality, match.target

    kept = set(map(key, others))
    return [match for match in matches if key(match) not in kept]


def _listed(opened: Labelled, matches: list[Match]) -> str:
    bars = map(opened.marked, sorted(matches, key=lambda match: match.start_s))
    return some(
        f"{bar.maneuver}{f' relative to {bar.target}' * bool(bar.target)} at {_clock(bar.start_s)}" for bar in bars
    )


def _when(marked: Marked) -> str:
    return f"{_clock(marked.start_s)} to {_clock(marked.end_s)}"


def _clock(time_s: float) -> str:
    return iso(np.floor(time_s))[-9:-1]


def _exactly(time_s: float) -> str:
    """Return a time to the millisecond, since a short match rounded to seconds may no longer be the same one."""
    return f"{np.datetime64(round(time_s * 1000), 'ms')}Z".replace(".000Z", "Z")


def _bar(row: str, entity: str, marked: Marked) -> dict[str, Any]:
    span = {"start": marked.start_s, "end": marked.end_s}
    return {"row": row, "entity": entity, "maneuver": marked.maneuver, "target": marked.target, **span}


@lru_cache(4)
def _groups(recording: Recording) -> list[dict[Any, Any]]:
    table = timeline_table(recording, None)
    table = table.assign(row="group", start=to_epoch_s(table["start"]), end=to_epoch_s(table["end"]))
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))
