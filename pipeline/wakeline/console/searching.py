"""Searching the knowledge base for controllers like a stretch under review. A hit is written only when it is saved."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from wakeline.console.dispatch import Moment, Name, NeedsConsentError, Visitor, request
from wakeline.console.labels import Labelled, check_stretch
from wakeline.errors import WakelineError
from wakeline.learning.knowledge.story import LABELS
from wakeline.runtime.actions.maneuver import TARGET
from wakeline.selection.entities import spans_of
from wakeline.study import layout
from wakeline.study.hits import hits_for
from wakeline.traces.schema import iso


@request
def search(
    visitor: Visitor, entity: Name, start_s: Moment, end_s: Moment, target: Name | None = None
) -> dict[str, Any]:
    """Return the hits, and in words what was searched for: the stretch's labels as they have been corrected."""
    opened = Labelled(visitor)
    recording, base = opened.recording, opened.workspace.inside(layout.KNOWLEDGE)
    check_stretch(recording, entity, start_s, end_s, target)
    roles = {TARGET: target} if target else {}
    (shown,) = spans_of({recording.name: recording}, entity, None, iso(start_s), iso(end_s), roles, "")
    corrections = opened.corrections()
    hits = hits_for([shown], base if base.exists() else None, corrections=corrections)
    visitor.hits = [(replace(shown, roles=hits.attrs["roles"]), controller) for controller in hits["controller"]]
    about = hits.attrs["roles"].get(TARGET)
    words = (
        f"Searched for {', '.join(hits.attrs['labels']) or 'a steady course'}{f', relative to {about}' * bool(about)}."
    )
    within = [match for match in opened.matches(entity) if match.start_s < end_s and match.end_s > start_s]
    if unknown := {match.maneuver for match in within if match.source == "correction"} - {*LABELS[shown.kind]}:
        words += f" The knowledge base has no {' or '.join(sorted(unknown))}, so that was left out."
    listed = hits[["rank", "quality", "labels", "note"]].fillna("").to_dict("records")
    return {"words": words, "about": about, "hits": listed}


@request
def save_hit(visitor: Visitor, rank: Annotated[int, Field(ge=1)], name: Name, confirmed: bool = False) -> str:
    workspace = visitor.session.workspace
    if rank > len(visitor.hits):
        raise WakelineError("That hit is no longer held. Search again.")
    file = workspace.relative(path := workspace.controller_path(name))
    if path.exists() and not confirmed:
        raise NeedsConsentError(
            f"{file} exists, and a scenario may use it. Replace it? It will be kept under Earlier versions."
        )
    with workspace.change(f"Saved a search hit as {file}"):
        workspace.keep_controller(visitor.hits[rank - 1][1].model_copy(update={"name": name}), name)
    return f"Saved as {file}. You can assign it under Exercise."
