"""The stages of dvc.yaml. Each writes all its outputs, and says what it left out instead of failing on it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from wakeline.errors import WakelineError
from wakeline.files import write_json, write_text
from wakeline.formats.output import write_table
from wakeline.formats.store import link_into, store
from wakeline.formats.tables.columns import Hints
from wakeline.overwriting import owning
from wakeline.partitions.code import code_digest
from wakeline.stages import finding, learning
from wakeline.stages.demonstrations import demonstrations_of
from wakeline.stages.study import Study
from wakeline.study import layout
from wakeline.study.params import read_params


def run_stage(name: str, root: Path) -> list[str]:
    """Run one stage in a study's folder, and return what it has to say."""
    if name not in _STAGES:
        raise WakelineError(f"There is no stage {name!r}. Use one of: {', '.join(_STAGES)}.")
    if not (root / layout.PARAMS).is_file():
        raise WakelineError(f"{root.resolve()}: has no {layout.PARAMS}, so it is no study. Run `wakeline init` on it.")
    # Stages share folders and clear what is stale in them, so two programs take turns.
    with FileLock(root / layout.LOCK), owning(*(root / folder for folder in layout.RESULTS)):
        return list(_STAGES[name](Study(root, read_params(root / layout.PARAMS))))


def _code(study: Study) -> Iterator[str]:
    """Only in a study that cannot link to the code: the other stages depend on this digest of it instead."""
    write_text(code_digest("*"), study.root / layout.CODE_DIGEST)
    yield f"The code's digest is in {layout.CODE_DIGEST}."


def _ingest(study: Study) -> Iterator[str]:
    with study.work("ingest") as work:
        pieces, summary = store(study.root / layout.RECORDINGS, work, Hints(**study.params.ingest.model_dump()))
        link_into(pieces, study.root / layout.TRACES)
    # The report is passed around, so it names files from the study's folder and not from the machine's root.
    for read in summary.files:
        read.file = read.file.removeprefix(f"{study.root}{os.sep}")
    summary.skipped = {file.removeprefix(f"{study.root}{os.sep}"): why for file, why in summary.skipped.items()}
    write_json(summary.to_dict(), study.root / layout.INGEST_SUMMARY)
    yield str(summary)


def _knowledge(study: Study) -> Iterator[str]:
    from wakeline.study.knowledge_base import build_base

    sources = [study.root / folder for folder in (layout.MODELS, layout.OWN_CONTROLLERS, layout.SEEDS)]
    counts = build_base(
        study.root / layout.KNOWLEDGE, sources, (), study.params.knowledge.model_dump(), study.params.scheduler
    )
    yield f"{layout.KNOWLEDGE}: {', '.join(f'{count} {what}' for what, count in counts.items())}."


def _evaluate(study: Study) -> Iterator[str]:
    from wakeline.evaluation.batches import judge_controllers
    from wakeline.evaluation.metrics import error_over_time, error_table, metrics
    from wakeline.study.evaluations import evaluation_of, read_controllers, write_evaluation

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
    from wakeline.evaluation.agreement import summary
    from wakeline.evaluation.rating_tables import compared
    from wakeline.report.agreement_pictures import agreement_figure
    from wakeline.report.pictures import save_picture

    boundary = study.params.agree.boundary
    marked = study.root / layout.REVIEWED, study.root / layout.EXAMPLES
    events, rated = compared(
        study.root / layout.MATCHES, study.root / layout.RATINGS, boundary, *marked, study.root / layout.TRACES, {}
    )
    save_picture(agreement_figure(events, boundary), study.root / layout.AGREEMENT_PICTURE)
    write_json(agreement := summary(events, rated, boundary), study.root / layout.AGREEMENT)
    return agreement


def _report(study: Study) -> Iterator[str]:
    from wakeline.report.writing import write_report

    yield f"The report is at {write_report(study.root)}"


_STAGES = {
    "code": _code,
    "ingest": _ingest,
    "group": finding.group,
    "recognize": finding.recognize,
    "map-controls": learning.map_controls,
    "induce-rules": learning.induce_rules,
    "extract-network": learning.extract_network,
    "export": learning.export,
    "knowledge": _knowledge,
    "evaluate": _evaluate,
    "report": _report,
}
