"""Controllers judged in closed loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from wakeline.evaluation.batches import judge_controllers
from wakeline.evaluation.settings import Settings
from wakeline.files import PathLike
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.formats.sheets import Table
from wakeline.formats.shelves import recordings_in
from wakeline.partitions.work import Executor
from wakeline.selection.demonstrations import Roles, selected
from wakeline.selection.maneuvers import Maneuvers
from wakeline.study.evaluations import evaluation_of, read_controllers, write_evaluation
from wakeline.study.params import read_params


def evaluate(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    controllers: PathLike | Sequence[PathLike],
    entity: str | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    demonstrations: Table | None = None,
    examples: Table | None = None,
    roles: Roles = None,
    params: PathLike | Settings | None = None,
    land: PathLike | None = None,
    study: PathLike = ".",
    scheduler: str | None = None,
    cache: PathLike | None = None,
    **reading: Unpack[Reading],
) -> dict[str, Any]:
    """Drive each controller file, or each in a folder, on what it was not fitted to, and return all findings.

    `params` is a params.yaml. Blind ratings are taken from the `study` folder, if it has any. `scheduler` and
    `cache` are as for `group`.
    """
    settings = params if isinstance(params, Settings) else read_params(Path(params)).evaluate if params else Settings()
    specs, shelf = read_controllers(controllers), recordings_in(recordings, scheduler, output, **reading)
    shown = selected(shelf, entity, recording, start, end, demonstrations, roles, Maneuvers(examples))
    with Executor(scheduler, cache) as work:
        evaluation = evaluation_of(judge_controllers(specs, shown, shelf, settings, land, work), settings, study)
    if output is not None:
        write_evaluation(evaluation, output)
    return evaluation
