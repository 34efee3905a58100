"""From what was demonstrated to a controller, and to a run of it beside a ghost of the demonstration."""

from itertools import count
from typing import Any

import pandas as pd

from wakeline.console.dispatch import Name, Visitor, request
from wakeline.errors import WakelineError
from wakeline.learning.choice import learn_best
from wakeline.learning.learners import Options
from wakeline.learning.network.authoring import authored_network
from wakeline.learning.network.log import STEERING, read_log
from wakeline.overwriting import guarding, is_free
from wakeline.report.explanation import explanation
from wakeline.runtime.spec import ControllerSpec
from wakeline.selection.demonstrations import select, training
from wakeline.simulation.replay import Trial, drive
from wakeline.simulation.replay_table import tables_of
from wakeline.simulation.run_table import RunTables, write_run
from wakeline.study import layout
from wakeline.study.usual_base import open_usual_base
from wakeline.study.workspace import LEAST_DEMONSTRATION_S, Workspace
from wakeline.traces.schema import conform


@request
def stop_recording(visitor: Visitor) -> None:
    session = visitor.session
    with session.lock:
        session.restart()
    session.save()


@request
def learn(visitor: Visitor, controller: Name, entity: Name | None = None) -> dict[str, Any]:
    """Learn from all of a controller's demonstrations, and give the result to the entity.

    Only then does any recording end and the exercise go back to its start. After a refusal it is where it was.
    """
    session, workspace = visitor.session, visitor.session.workspace
    file = workspace.controller_path(controller)
    with session.lock:
        was_running, session.running = session.running, False
    try:
        session.save()
        spec, ghosted = _learned(workspace, controller)
        with session.change(f"Learned {controller}"):
            workspace.keep_controller(spec, controller)
            if entity is not None:
                session.exercise.direct(entity, {"controller": str(file)})
            session.restart()
    except WakelineError:
        session.running = was_running
        raise
    return {"file": workspace.relative(file), "sentences": explanation(spec).splitlines()} | ghosted


def _learned(workspace: Workspace, controller: str) -> tuple[ControllerSpec, dict[str, str]]:
    rows = workspace.demonstrations()
    rows = rows[(rows["controller"] == controller) & (rows["use"].str.lower() != "test")]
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
    return spec, _ghosted(workspace, spec, traces, rows.tail(1))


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
