"""A corrected controller that is offered to the instructor, and written only if it is kept."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.learning.correcting.correct import Effect, corrected, corrections_of, is_source
from wakeline.runtime.spec import ControllerSpec, Source
from wakeline.runtime.storage import read_controller
from wakeline.selection.demonstrations import CORRECTION, DRAFT, controller_key
from wakeline.selection.takeovers import Takeover, takeover_rows, takeovers_in
from wakeline.study import layout
from wakeline.study.inventory import delete_takes
from wakeline.study.workspace import Workspace


@dataclass(frozen=True)
class Proposal:
    name: str
    source: Path  # the file that holds the controller now
    before: ControllerSpec
    after: ControllerSpec
    effects: list[Effect]
    withdrawn: list[Source]  # the corrections that it held, and whose rows have been deleted since
    drafts: list[Takeover]
    revision: int  # of the study's history, when this was worked out


def takeovers_of(workspace: Workspace, name: str) -> list[Takeover]:
    table = workspace.inside(layout.DEMONSTRATIONS)
    if not table.exists():
        return []
    rows = takeover_rows(table)
    rows = rows[rows["controller"].map(controller_key) == controller_key(name)]
    try:
        return takeovers_in(workspace.survey().shelf, rows, table)
    except WakelineError as error:
        raise WakelineError(f"{error} A take that went wrong can be deleted under History.") from error


def propose(workspace: Workspace, name: str, source: Path) -> Proposal:
    """Return the controller in a file with every correction that is listed for it, and without any other."""
    revision, before, takeovers = workspace.history.revision, read_controller(source), takeovers_of(workspace, name)

    def unlisted(spec: ControllerSpec) -> list[Source]:
        return [each for each in corrections_of(spec) if not any(is_source(each, listed) for listed in takeovers)]

    versions = [before, *(_versions_like(before, workspace, source) if unlisted(before) else [])]
    base = min(versions, key=lambda spec: len(unlisted(spec)))
    after, effects = corrected(base, takeovers)
    withdrawn = [each for each in unlisted(before) if each not in corrections_of(base)]
    drafts = [each for each in takeovers if each.draft]
    return Proposal(name, source, before, after, effects, withdrawn, drafts, revision)


def _versions_like(spec: ControllerSpec, workspace: Workspace, file: Path) -> list[ControllerSpec]:
    """Return the file's earlier versions that have the same steps from the same demonstrations, the latest first."""

    def origin(each: ControllerSpec) -> object:
        return [step.kind for step in each.steps], [shown for shown in each.learned_from if not shown.corrected_step]

    versions = []
    for path in workspace.earlier_versions(file)[::-1]:
        try:
            versions.append(read_controller(path))
        except WakelineError:
            continue  # it was replaced because it was broken
    return [each for each in versions if origin(each) == origin(spec)]


def keep(workspace: Workspace, proposal: Proposal) -> Path:
    """Write the controller among the user's own. A draft that changed it becomes a correction, and any other goes."""
    _check_fresh(workspace, proposal)
    own = proposal.source.parent == workspace.inside(layout.OWN_CONTROLLERS)
    stem = proposal.source.stem if own else proposal.name
    if not own:  # so that it is among the earlier versions, to which deleting a correction goes back
        workspace.keep_controller(proposal.before, stem)
    idle = {effect.takeover.line for effect in proposal.effects if effect.refusal}
    if proposal.drafts:
        edits = {each.line: None if each.line in idle else {"use": CORRECTION} for each in proposal.drafts}
        workspace.edit_rows(layout.DEMONSTRATIONS, edits)
        delete_takes(workspace, [each.shown.recording.name for each in proposal.drafts])
    return workspace.keep_controller(proposal.after.model_copy(update={"name": proposal.name}), stem)


def discard(workspace: Workspace, proposal: Proposal) -> None:
    _check_fresh(workspace, proposal)
    workspace.edit_rows(layout.DEMONSTRATIONS, dict.fromkeys(each.line for each in proposal.drafts))
    delete_takes(workspace, [each.shown.recording.name for each in proposal.drafts])


def _check_fresh(workspace: Workspace, proposal: Proposal) -> None:
    drafts = takeover_rows(workspace.inside(layout.DEMONSTRATIONS))["use"].str.lower().eq(DRAFT)
    lines = pd.Index([each.line for each in proposal.drafts])
    same_rows = workspace.history.revision == proposal.revision and lines.isin(drafts.index[drafts]).all()
    if not same_rows or read_controller(proposal.source) != proposal.before:
        raise WakelineError("The study has changed since this was shown, so nothing was done. Press Learn again.")
