"""Looking through recordings: their groups and matches, corrections and examples, and the knowledge base."""

from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from wakeline.console.dispatch import Name, Visitor, request
from wakeline.console.review import Review
from wakeline.errors import WakelineError
from wakeline.formats.sheets import ColumnType, read_sheet
from wakeline.formats.shelves import recordings_in
from wakeline.partitions.work import Executor
from wakeline.recognition.labels import BUILT_IN
from wakeline.recognition.timeline import timeline_table
from wakeline.selection.demonstrations import select
from wakeline.selection.entities import spans_of
from wakeline.selection.matches import find_matches
from wakeline.simulation.world_coast import IN_SIGHT_M, corners_about
from wakeline.study import layout
from wakeline.study.hits import hits_for, write_hits
from wakeline.traces.schema import iso, to_epoch_s

Moment = Annotated[float, Field(ge=-1e10, le=1e11)]  # epoch seconds
_MOST_BARS = 5000
_MARKED: dict[str, ColumnType] = {
    "recording": "text",
    "entity": "text",
    "maneuver": "text",
    "start": "time",
    "end": "time",
}


@request
def open_review(visitor: Visitor, file: Name, recording: Name | None = None) -> dict[str, Any]:
    path = visitor.session.workspace.inside(file)
    recordings = visitor.session.workspace.recordings(path)
    reviewed = recordings.get(recording or "") or next(iter(recordings.values()))
    visitor.review = Review(path, reviewed)
    coast = visitor.session.exercise.keys.get("land")
    if coast:
        from wakeline.simulation.coastlines import read_shapes

        coast = visitor.review.plane.coast(read_shapes(coast, corners_about(reviewed.lat, reviewed.lon, IN_SIGHT_M)))
    return visitor.review.setting() | {"recordings": list(recordings), "land": coast or [], "labels": BUILT_IN}


@request
def review_frame(visitor: Visitor, time_s: Moment) -> str:
    return _opened(visitor).motion(time_s)


@request
def timeline(visitor: Visitor) -> list[dict[str, Any]]:
    """Return the groups, the matches with the study's corrections applied, and its examples, as bars."""
    review, root = _opened(visitor), visitor.session.workspace.root
    name, traces = review.recording.name, review.recording.table
    examples, corrections = (_marked(visitor, table) for table in (layout.EXAMPLES, layout.CORRECTIONS))
    corrections = corrections[corrections["recording"] == name]
    matches = find_matches(recordings_in(traces), Executor(), corrections=corrections)
    if len(examples) and _in_study(visitor):
        shelf = recordings_in(root / layout.RECORDINGS, **visitor.session.workspace.reading())
        shown = find_matches(shelf, Executor(), root / layout.EXAMPLES, corrections=corrections)
        shown = shown[shown["recording"] == name]
        matches = pd.concat([shown, matches[~matches["maneuver"].isin(examples["maneuver"])]])
    matches = matches[matches["quality"] >= 60].drop_duplicates(["entity", "maneuver", "start"])
    groups = timeline_table(review.recording, None)
    return _bars(groups.assign(row="group")) + _bars(matches.assign(row="match"))


@request
def mark(
    visitor: Visitor,
    table: Literal["examples", "corrections"],
    entity: Name,
    maneuver: Name,
    start_s: Moment,
    end_s: Moment,
    target: Name | None = None,
    replaces: Name | None = None,
) -> str:
    """Add an example or a correction. A correction that `replaces` a label removes that one."""
    recording, workspace = _opened(visitor).recording, visitor.session.workspace
    if not _in_study(visitor):
        raise WakelineError(f"Only the study's recordings can be marked. Copy this one into {layout.RECORDINGS}.")
    span = {"start": iso(start_s), "end": iso(end_s)}
    spans_of(
        {recording.name: recording}, entity, None, span["start"], span["end"], {"target": target} if target else {}, ""
    )
    row: dict[str, object] = {
        "recording": recording.name,
        "entity": entity,
        "maneuver": maneuver,
        **span,
        "target": target,
    }
    path = layout.EXAMPLES if table == "examples" else layout.CORRECTIONS
    if table == "corrections" and replaces:
        workspace.append(path, row | {"maneuver": replaces, "quality": 0})
    if maneuver != "none" or not replaces:
        workspace.append(path, row)
    return f"Written to {path}."


@request
def search(visitor: Visitor, entity: Name, start_s: Moment, end_s: Moment) -> list[dict[str, Any]]:
    workspace = visitor.session.workspace
    file, base = workspace.inside(layout.HITS), workspace.inside(layout.KNOWLEDGE)
    traces, span = _opened(visitor).recording.table, (iso(start_s), iso(end_s))
    shown = select(traces, entity=entity, start=span[0], end=span[1])
    hits = write_hits(hits_for(shown, base if base.exists() else None), file)
    hits["file"] = [workspace.relative(file.parent / name) for name in hits["controller"]]
    return list(hits[["quality", "labels", "note", "file"]].fillna("").to_dict("records"))


def _opened(visitor: Visitor) -> Review:
    if visitor.review is None:
        raise WakelineError("No recording is open. Choose one under Review.")
    return visitor.review


def _in_study(visitor: Visitor) -> bool:
    return _opened(visitor).file.is_relative_to(visitor.session.workspace.root / layout.RECORDINGS)


def _marked(visitor: Visitor, table: Any) -> pd.DataFrame:
    path = visitor.session.workspace.inside(table)
    source = path if path.exists() else pd.DataFrame(columns=list(_MARKED))
    return read_sheet(source, {}, _MARKED | {"target": "text", "quality": "number", "note": "text"})


def _bars(table: pd.DataFrame) -> list[dict[str, Any]]:
    table = table.head(_MOST_BARS)
    table = table.assign(start=to_epoch_s(table["start"]), end=to_epoch_s(table["end"]))
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))
