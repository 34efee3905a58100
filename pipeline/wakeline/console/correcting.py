"""A correction is shown beside what it changes, and then kept or discarded."""

from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from wakeline.compiled import Floats
from wakeline.console.dispatch import Name, Visitor, request
from wakeline.console.plane import Plane
from wakeline.console.session import Session
from wakeline.console.takes import controller_name
from wakeline.console.wording import in_screen_units
from wakeline.errors import WakelineError
from wakeline.geometry.kinds import KINDS
from wakeline.learning.correcting.correct import Effect
from wakeline.learning.correcting.track import TakenTrack
from wakeline.motion.samples import Samples
from wakeline.runtime.phrases import duration
from wakeline.runtime.revisions import runs_beside
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.steps import Step
from wakeline.selection.demonstrations import controller_key
from wakeline.simulation.replay import Trial, drive
from wakeline.study import layout, proposals
from wakeline.study.history import Deletion
from wakeline.study.proposals import Proposal

_MOST_POINTS = 600
_PLAY_S = 10.0


def file_of(session: Session, controller: str, entity: str | None) -> Path | None:
    """Return the file that a name stands for: the one that drives the entity, else the user's own, else the study's."""
    workspace = session.workspace
    with session.lock:
        if entity is not None and controller_key(controller_name(session, entity) or "") == controller_key(controller):
            return Path(session.exercise.driving(entity)["controller"])
    files = workspace.controller_path(controller), workspace.inside(layout.MODELS / f"{controller}.json")
    return next(filter(Path.exists, files), None)


def preview(visitor: Visitor, proposal: Proposal) -> dict[str, Any]:
    """Return what the page shows of a proposal, which this visitor may then keep."""
    visitor.proposal = proposal
    said = [f"The correction in {each.recording} was deleted, so it is taken back." for each in proposal.withdrawn]
    return {
        "controller": proposal.name,
        "said": [*said, *map(effect_words, proposal.effects)],
        "lines": _compared(proposal.before, proposal.after),
        "changes": proposal.after != proposal.before,
        "drafts": len(proposal.drafts),
        "scene": next((_scene(proposal, each) for each in proposal.effects[::-1] if each.number is not None), None),
    }


def effect_words(effect: Effect) -> str:
    shown = effect.takeover.shown
    what = in_screen_units(effect.refusal) if effect.number is None else f"It changes step {effect.number + 1}."
    return f"You took over for {duration(shown.duration_s)} in {shown.recording.name}. {what}"


def _scene(proposal: Proposal, effect: Effect) -> dict[str, Any]:
    """Return the viewer's scene of a take, beside runs of the old and the new step from the same start."""
    shown, number = effect.takeover.shown, int(effect.number or 0)
    time_s = shown.clock_s(max(shown.duration_s / _MOST_POINTS, 1.0))
    own, step = shown.sample(time_s), proposal.after.steps[number]
    plane = Plane(float(own.lat[0]), float(own.lon[0]))

    def entity(id_: str, clock_s: Floats, motion: Samples, **keys: str) -> dict[str, Any]:
        track = plane.track(clock_s - shown.start_s, motion, motion.course_deg)
        return {"id": id_, "kind": KINDS[shown.kind], **track, **keys}

    after, before = drive([Trial(shown, _alone(spec, number)) for spec in (proposal.after, proposal.before)])
    entities = [
        entity("after", after.time_s, after.track),
        entity("before", before.time_s, before.track, twin="after", colour="#7b8794"),
        entity("you", time_s, own, twin="after"),
    ]
    for role in list(step.chosen.roles().values())[:1]:
        her = shown.recording.index(id_ := TakenTrack(shown, proposal.after).filling(role))
        kind = KINDS[shown.recording.kind[her]]
        entities.append(entity("other", time_s, shown.recording.sample(her, time_s), label=id_, kind=kind))
    return {"entities": entities, "selected": "after", "other": "other", "play_s": _PLAY_S}


def _alone(spec: ControllerSpec, number: int) -> ControllerSpec:
    """Return the controller with one step of its routine, which begins at once, and whatever runs beside all."""
    beside = [step for step in spec.steps if runs_beside(step)]
    steps = [Step.model_validate({step.kind: step.chosen}) for step in (spec.steps[number], *beside)]
    return spec.model_copy(update={"steps": steps})


def _compared(before: ControllerSpec, after: ControllerSpec) -> list[tuple[str, str]]:
    """Return the sentences of both, each marked as old, new or the same."""
    old, new = (list(map(in_screen_units, spec.sentences())) for spec in (before, after))
    lines = []
    for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        lines += [("same" if tag == "equal" else "old", line) for line in old[old_from:old_to]]
        lines += [("new", line) for line in new[new_from:new_to] if tag != "equal"]
    return lines


@request
def keep_correction(visitor: Visitor, entity: Name | None = None) -> str:
    """Write what was shown. The entity, and any other that the written file drives, goes on from the same step."""
    session, proposal = visitor.session, _shown(visitor)
    with session.change(f"Corrected {proposal.name}"):
        file, exercise = proposals.keep(session.workspace, proposal), session.exercise
        if entity is not None and (driving := exercise.driving(entity)).get("controller") == str(proposal.source):
            exercise.direct(entity, driving | {"controller": str(file)}, keep_progress=True)
        session.take_up(file)
    return f"Saved as {session.workspace.relative(file)}. Undo takes the correction back."


@request
def discard_correction(visitor: Visitor) -> str:
    session, proposal = visitor.session, _shown(visitor)
    with session.change(f"Discarded a correction of {proposal.name}") as change:
        takes = ", ".join(each.shown.recording.name for each in proposal.drafts)
        change.entry.deleted = Deletion(of="demonstrations", title=proposal.name, detail=f"taken over in {takes}")
        proposals.discard(session.workspace, proposal)
    return f"{proposal.name} is as it was. Undo brings the take back."


def _shown(visitor: Visitor) -> Proposal:
    proposal, visitor.proposal = visitor.proposal, None
    if proposal is None:
        raise WakelineError("No correction is being shown. Press Learn again.")
    return proposal
