"""The stage that judges a study's controllers and its recogniser."""

from collections.abc import Iterator
from typing import Any

from wakeline.evaluation.agreement import summary
from wakeline.evaluation.batches import judge_controllers
from wakeline.evaluation.metrics import error_over_time, error_table, metrics
from wakeline.evaluation.rating_tables import compared
from wakeline.files import write_json
from wakeline.formats.output import write_table
from wakeline.report.agreement_pictures import agreement_figure
from wakeline.report.pictures import save_picture
from wakeline.stages.demonstrations import demonstrations_of
from wakeline.stages.study import Study
from wakeline.study import layout
from wakeline.study.evaluations import evaluation_of, read_controllers, write_evaluation


def evaluate(study: Study) -> Iterator[str]:

    specs = read_controllers(study.root / layout.MODELS)
    shown = (each for _, rows in demonstrations_of(study) for each in rows)
    with study.work("evaluate") as work:
        judged = judge_controllers(specs, shown, study.shelf, study.params.evaluate, study.coast, work)
    write_evaluation(
        evaluation := evaluation_of(judged, study.params.evaluate, study.root), study.root / layout.EVALUATION
    )
    agreement = _agree(study)
    write_json(metrics(evaluation, agreement), study.root / layout.METRICS)
    write_table(error_table(evaluation), study.root / layout.ERROR_PLOT)
    write_table(error_over_time(evaluation), study.root / layout.ERROR_OVER_TIME_PLOT)
    yield from (f"{each['name']}: {each['verdict']}" for each in evaluation["controllers"])


def _agree(study: Study) -> dict[str, Any]:

    boundary = study.params.agree.boundary
    marked = study.root / layout.REVIEWED, study.root / layout.EXAMPLES
    events, rated = compared(
        study.root / layout.MATCHES, study.root / layout.RATINGS, boundary, *marked, study.root / layout.TRACES, {}
    )
    save_picture(agreement_figure(events, boundary), study.root / layout.AGREEMENT_PICTURE)
    write_json(agreement := summary(events, rated, boundary), study.root / layout.AGREEMENT)
    return agreement
