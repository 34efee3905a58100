"""From what was demonstrated to a controller, and to a run of it beside a ghost of the demonstration."""

from itertools import count
from typing import Any

import pandas as pd

from wakeline.console.correcting import effect_words, file_of, preview
from wakeline.console.dispatch import Name, Visitor, request
from wakeline.console.session import Session
from wakeline.console.takes import give_back
from wakeline.console.wording import check_words, in_screen_units
from wakeline.errors import WakelineError
from wakeline.evaluation.batches import judge_controllers
from wakeline.learning.choice import learn_best
from wakeline.learning.correcting.correct import corrected
from wakeline.learning.learners import Options
from wakeline.learning.network.authoring import authored_network
from wakeline.learning.network.log import STEERING, read_log
from wakeline.overwriting import guarding, is_free
from wakeline.partitions.work import Executor
from wakeline.report.explanation import explanation
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import read_controller
from wakeline.selection.demonstrations import is_takeover, select, selected, training
from wakeline.simulation.replay import Trial, drive
from wakeline.simulation.replay_table import tables_of
from wakeline.simulation.run_table import RunTables, write_run
from wakeline.study import layout
from wakeline.study.coast import coast_of
from wakeline.study.proposals import Proposal, propose, takeovers_of
from wakeline.study.usual_base import open_usual_base
from wakeline.study.workspace import LEAST_DEMONSTRATION_S, Workspace
from wakeline.traces.schema import conform


@request
def stop_recording(visitor: Visitor) -> str:
    session = visitor.session
    with session.lock:
        lesson = session.lesson
        session.restart()
    session.save()
    if lesson and lesson.duration_s < LEAST_DEMONSTRATION_S:
        return f"That take was shorter than {LEAST_DEMONSTRATION_S:g} s, so it was not kept."
    return f"Kept as a {'test' if lesson.use == 'test' else 'demonstration'} of {lesson.controller}." if lesson else ""


@request
def learn(visitor: Visitor, controller: Name, entity: Name | None = None) -> dict[str, Any]:
    """Learn from all of a controller's demonstrations, and give the result to the entity.

    Only then does any recording end and the exercise go back to its start. After a refusal it is where it was.
    If what is new is a correction, nothing is learned or written: the change is returned to be shown.
    """
    session, workspace = visitor.session, visitor.session.workspace
    file = workspace.controller_path(controller)
    message = f"Saved as {workspace.relative(file)}."
    with session.lock:
        was_running, session.running = session.running, False
        if entity is not None and session.exercise.row(entity) in session.corrections:
            give_back(session, entity)
    try:
        session.save()
        if proposal := _correction(session, controller, entity):
            return {"correction": preview(visitor, proposal)}
        learned, traces, rows = _learned(workspace, controller)
        spec, effects = corrected(learned, [each for each in takeovers_of(workspace, controller) if not each.draft])
        ghosted = _ghosted(workspace, spec, traces, rows.tail(1))
        with session.change(f"Learned {controller}"):
            for version in (learned, spec):  # deleting a correction goes back to the first
                workspace.keep_controller(version, controller)
            if entity is not None:
                if session.exercise.has_own_steps(entity):
                    message += f" It replaces the steps that {entity} had. Undo brings them back."
                named = session.exercise.driving(entity).get("roles", {})
                session.exercise.assign(entity, file, {role: named[role] for role in named if role in spec.roles})
            session.restart()
    except WakelineError:
        session.running = was_running
        raise
    sentences = [*in_screen_units(explanation(spec)).splitlines(), *map(effect_words, effects)]
    return {"message": message, "sentences": sentences} | ghosted


@request
def judge(visitor: Visitor, controller: Name, entity: Name | None = None) -> dict[str, Any]:
    """Return the verdict on a controller, from its tests, as a study's `evaluate` stage would give it."""
    session, workspace = visitor.session, visitor.session.workspace
    session.save()
    rows = workspace.demonstrations_of(controller)
    if not (file := file_of(session, controller, entity)):
        raise WakelineError(f"There is no controller {controller} yet. Record a demonstration, and press Learn.")
    if not rows["use"].str.lower().eq("test").any():
        raise WakelineError(f"{controller} has no test. Tick “Record as a test”, and show it the same task again.")
    shelf, land = workspace.survey().shelf, (workspace.root / layout.LAND).is_file() and coast_of(workspace.root)
    shown, settings = selected(shelf, demonstrations=rows), workspace.params().evaluate
    (judged,) = judge_controllers({controller: read_controller(file)}, shown, shelf, settings, land or None, Executor())
    checks = [check | {"text": check_words(check["name"], check["text"])} for check in judged["checks"]]
    return {"name": judged["name"], "verdict": judged["verdict"], "checks": checks}


def _correction(session: Session, controller: str, entity: str | None) -> Proposal | None:
    """Return the corrected controller, unless there is nothing to correct or a new demonstration to learn first."""
    workspace, file = session.workspace, file_of(session, controller, entity)
    if file is None or (session.lesson and session.lesson.controller == controller):
        return None
    rows, takeovers = _training_rows(workspace, controller), takeovers_of(workspace, controller)
    try:
        proposal = propose(workspace, controller, file)
    except WakelineError:
        if takeovers:
            raise
        return None  # a file that cannot be read is no reason not to learn a new one
    all_learned = rows["recording"].isin([source.recording for source in proposal.before.learned_from]).all()
    changes = proposal.after != proposal.before
    if rows.empty and takeovers and not (changes or proposal.drafts):
        raise WakelineError(f"{controller} holds its corrections already. Take over again, or record a demonstration.")
    return proposal if proposal.drafts or (changes and all_learned) else None


def _training_rows(workspace: Workspace, controller: str) -> pd.DataFrame:
    rows = workspace.demonstrations_of(controller)
    return rows[(rows["use"].str.lower() != "test") & ~is_takeover(rows)]


def _learned(workspace: Workspace, controller: str) -> tuple[ControllerSpec, pd.DataFrame, pd.DataFrame]:
    """Return the controller, with the traces and the rows that it was learned from."""
    rows = _training_rows(workspace, controller)
    if rows.empty:
        raise WakelineError(f"{controller} has no demonstration of {LEAST_DEMONSTRATION_S:g} s or more. Record one.")
    try:
        traces = workspace.survey().traces(rows["recording"])
        shown, log = training(traces, demonstrations=rows), _logs(workspace, rows)
        spec = (
            learn_best(shown, Options(open_base=open_usual_base))
            if log is None
            else authored_network(shown, read_log(log, shown))
        )
    except WakelineError as error:
        raise WakelineError(f"{error} A take that went wrong can be deleted under History.") from error
    return spec, traces, rows


def _logs(workspace: Workspace, rows: pd.DataFrame) -> pd.DataFrame | None:
    """Return the instructor's logs, if every demonstration was steered by behaviours."""
    files = [workspace.log_of(name) for name in rows["recording"].fillna("")]
    logs = [pd.read_csv(file, dtype="str", keep_default_na=False) for file in files if file.exists()]
    steered = [log for log in logs if log["what"].isin(STEERING).any()]
    return pd.concat(steered, ignore_index=True) if len(steered) == len(files) else None


def _ghosted(workspace: Workspace, spec: ControllerSpec, traces: pd.DataFrame, row: pd.DataFrame) -> dict[str, str]:
    trials = [Trial(each, spec) for each in select(traces, demonstrations=row)]
    (run, events), entity = tables_of(drive(trials)), row["entity"].iloc[0]
    shown = traces[traces["recording"].isin(run["recording"].unique()) & (traces["entity"] == entity)]
    ghost = shown[shown["time"].between(run["time"].min(), run["time"].max())].assign(
        entity=f"{entity} (demonstration)"
    )
    names = (f"{spec.name}.parquet" if number == 1 else f"{spec.name}.{number}.parquet" for number in count(1))
    with guarding("console"):
        path = next(filter(is_free, (workspace.inside(layout.RUNS / name) for name in names)))
        write_run(RunTables(conform(pd.concat([run, ghost])), events), path)
    return {"run": workspace.relative(path), "entity": entity}
