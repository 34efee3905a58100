"""The stages of dvc.yaml. Each writes all its outputs, and says what it left out instead of failing on it."""

import os
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from filelock import FileLock

from wakeline.errors import WakelineError
from wakeline.files import write_json, write_text
from wakeline.formats.store import link_into, store
from wakeline.formats.tables.columns import Hints
from wakeline.overwriting import owning
from wakeline.partitions.code import code_digest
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
        return list(resolve_name(f"wakeline.stages.{_STAGES[name]}")(Study(root, read_params(root / layout.PARAMS))))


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


def _report(study: Study) -> Iterator[str]:
    from wakeline.report.writing import write_report

    yield f"The report is at {write_report(study.root)}"


# Each is imported when it is run, since a stage is a program of its own and should load only what it needs.
_STAGES = {
    "code": "running:_code",
    "ingest": "running:_ingest",
    "group": "finding:group",
    "recognize": "finding:recognize",
    "map-controls": "learning:map_controls",
    "learn-routes": "learning:learn_routes",
    "induce-rules": "learning:induce_rules",
    "extract-network": "learning:extract_network",
    "export": "learning:export",
    "knowledge": "running:_knowledge",
    "populate": "populating:populate",
    "evaluate": "judging:evaluate",
    "report": "running:_report",
}
