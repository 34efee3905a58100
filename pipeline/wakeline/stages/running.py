"""The stages of dvc.yaml. Each writes all its outputs, and says what it left out instead of failing on it."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock

from wakeline.errors import WakelineError
from wakeline.evaluation.holdout import to_train_on
from wakeline.files import write_json, write_text
from wakeline.formats.output import write_table
from wakeline.formats.shelves import recordings_in
from wakeline.formats.store import link_into, store
from wakeline.formats.tables.columns import Hints
from wakeline.overwriting import owning
from wakeline.partitions.code import code_digest
from wakeline.partitions.work import Work
from wakeline.runtime.documents import read_json
from wakeline.runtime.storage import as_text, read_controller
from wakeline.selection.demonstrations import by_controller, selected
from wakeline.selection.excerpts import Excerpt
from wakeline.stages import learners
from wakeline.study import layout
from wakeline.study.models import publish
from wakeline.study.params import Params, read_params

_REFUSALS_SAID = 3
_Learn: TypeAlias = Callable[[learners.Job, Path], None]


def run_stage(name: str, root: Path) -> list[str]:
    """Run one stage in a study's folder, and return what it has to say."""
    if name not in _STAGES:
        raise WakelineError(f"There is no stage {name!r}. Use one of: {', '.join(_STAGES)}.")
    if not (root / layout.PARAMS).is_file():
        raise WakelineError(f"{root.resolve()}: has no {layout.PARAMS}, so it is no study. Run `wakeline init` on it.")
    # Stages share folders and clear what is stale in them, so two programs take turns.
    with FileLock(root / layout.LOCK), owning(*(root / folder for folder in layout.RESULTS)):
        return list(_STAGES[name](root, read_params(root / layout.PARAMS)))


def _code(root: Path, params: Params) -> Iterator[str]:
    """Only in a study that cannot link to the code: the other stages depend on this digest of it instead."""
    write_text(code_digest("*"), root / layout.CODE_DIGEST)
    yield f"The code's digest is in {layout.CODE_DIGEST}."


def _ingest(root: Path, params: Params) -> Iterator[str]:
    with _work(root, params, "ingest") as work:
        pieces, summary = store(root / layout.RECORDINGS, work, Hints(**params.ingest.model_dump()))
        link_into(pieces, root / layout.TRACES)
    # The report is passed around, so it names files from the study's folder and not from the machine's root.
    for read in summary.files:
        read.file = read.file.removeprefix(f"{root}{os.sep}")
    summary.skipped = {file.removeprefix(f"{root}{os.sep}"): why for file, why in summary.skipped.items()}
    write_json(summary.to_dict(), root / layout.INGEST_SUMMARY)
    yield str(summary)


def _group(root: Path, params: Params) -> Iterator[str]:
    from wakeline.recognition.tables import episodes_in, groups_in

    shelf = recordings_in(root / layout.TRACES)
    with _work(root, params, "group") as work:
        write_table(groups := groups_in(shelf, work), root / layout.GROUPS)
        write_table(episodes := episodes_in(shelf, work), root / layout.EPISODES)
    several = groups.groupby(["recording", "group"]).size() > 1
    yield f"{several.sum()} groups of two or more; {len(episodes)} episodes to learn from in {layout.EPISODES}."


def _recognize(root: Path, params: Params) -> Iterator[str]:
    from wakeline.selection.matches import find_matches

    shelf = recordings_in(root / layout.TRACES)
    with _work(root, params, "recognize") as work:
        matches = find_matches(shelf, work, root / layout.EXAMPLES, corrections=root / layout.CORRECTIONS)
    write_table(matches, root / layout.MATCHES)
    yield f"{len(matches)} matches, near misses included, in {layout.MATCHES}."


def _map_controls(root: Path, params: Params) -> Iterator[str]:
    return _learn_each(root, params, layout.CONTROLS, learners.map_controls)


def _induce_rules(root: Path, params: Params) -> Iterator[str]:
    return _learn_each(root, params, layout.RULES, learners.induce_rules, layout.CONTROLS)


def _extract_network(root: Path, params: Params) -> Iterator[str]:
    return _learn_each(root, params, layout.NETWORKS, partial(learners.extract_network, params.extract_network.literal))


def _export(root: Path, params: Params) -> Iterator[str]:
    learned, supplied, refused = {}, {}, {}
    choose = partial(learners.choose_kind, params.extract_network.literal, _coast(root.absolute() / layout.LAND))
    for file in _learned(root, params, "export", choose, layout.NETWORKS, layout.RULES):
        if file.suffix == learners.REFUSAL:
            refused[file.stem] = file.read_text(encoding="utf-8")
            yield f"{file.stem}: left out. {refused[file.stem]}"
        else:
            learned[file.stem], spec = file.read_text(encoding="utf-8"), read_controller(file)
            yield from (f"{file.stem}: Warning: {warning}" for warning in spec.warnings)
            yield f"{file.stem}: {spec.notes[0]}"
    write_json(refused, root / layout.NOT_LEARNED)
    for file in layout.visible_files(root / layout.OWN_CONTROLLERS, "*.json"):
        supplied[file.stem] = as_text(read_controller(file))
    for name in publish(learned, supplied, root / layout.MODELS):
        yield f"{name}: a person edited {layout.MODELS / name}.json, so it is left as it is."


def _knowledge(root: Path, params: Params) -> Iterator[str]:
    from wakeline.study.knowledge_base import build_base

    sources = [root / folder for folder in (layout.MODELS, layout.OWN_CONTROLLERS, layout.SEEDS)]
    counts = build_base(root / layout.KNOWLEDGE, sources, (), params.knowledge.model_dump(), params.scheduler)
    yield f"{layout.KNOWLEDGE}: {', '.join(f'{count} {what}' for what, count in counts.items())}."


def _evaluate(root: Path, params: Params) -> Iterator[str]:
    from wakeline.evaluation.batches import judge_controllers
    from wakeline.evaluation.metrics import error_over_time, error_table, metrics
    from wakeline.study.evaluations import evaluation_of, read_controllers, write_evaluation

    specs, shelf = read_controllers(root / layout.MODELS), recordings_in(root / layout.TRACES)
    shown = selected(shelf, demonstrations=root / layout.DEMONSTRATIONS)
    with _work(root, params, "evaluate") as work:
        judged = judge_controllers(specs, shown, shelf, params.evaluate, _coast(root / layout.LAND), work)
    write_evaluation(evaluation := evaluation_of(judged, params.evaluate, root), root / layout.EVALUATION)
    agreement = _agree(root, params.agree.boundary)
    write_json(metrics(evaluation, agreement), root / layout.METRICS)
    write_table(error_table(evaluation), root / layout.ERROR_PLOT)
    write_table(error_over_time(evaluation), root / layout.ERROR_OVER_TIME_PLOT)
    yield from (f"{each['name']}: {each['verdict']}" for each in evaluation["controllers"])


def _agree(root: Path, boundary: float) -> dict[str, Any]:
    from wakeline.evaluation.agreement import summary
    from wakeline.evaluation.rating_tables import compared
    from wakeline.report.agreement_pictures import agreement_figure
    from wakeline.report.pictures import save_picture

    marked = root / layout.REVIEWED, root / layout.EXAMPLES
    events, rated = compared(root / layout.MATCHES, root / layout.RATINGS, boundary, *marked, root / layout.TRACES, {})
    save_picture(agreement_figure(events, boundary), root / layout.AGREEMENT_PICTURE)
    write_json(agreement := summary(events, rated, boundary), root / layout.AGREEMENT)
    return agreement


def _coast(path: Path) -> Path | None:
    """Return the land file, unless it is the empty one that a study starts with."""
    content = read_json(path) if path.stat().st_size < 1000 else None
    return None if isinstance(content, dict) and content.get("features") == [] else path


def _report(root: Path, params: Params) -> Iterator[str]:
    from wakeline.report.writing import write_report

    yield f"The report is at {write_report(root)}"


def _work(root: Path, params: Params, part: str) -> Work:
    return Work(params.scheduler, root / layout.CACHE / part)


def _learned(root: Path, params: Params, part: str, learn: _Learn, *earlier: Path) -> list[Path]:
    """Return the cached file that `learn` wrote for each controller, given what the `earlier` folders hold for it."""
    shelf, units = recordings_in(root / layout.TRACES), []
    for name, rows in by_controller(shelf, root / layout.DEMONSTRATIONS):
        if shown := to_train_on(rows):
            files = [learners.kept(root.absolute() / folder, name) for folder in earlier]
            units.append(learners.Job(name, Excerpt.of(shown, shelf), files))
    with _work(root, params, part) as work:
        folders = work.folders(learn, units, "Learning")
    return [learners.kept(folder, unit.name) for unit, folder in zip(units, folders, strict=True)]


def _learn_each(root: Path, params: Params, folder: Path, learn: _Learn, *earlier: Path) -> Iterator[str]:
    files = _learned(root, params, folder.name, learn, *earlier)
    layout.keep_folder(root / folder)
    for stale in layout.visible_files(root / folder):
        stale.unlink()
    for file in files:
        write_text(file.read_text(encoding="utf-8"), root / folder / file.name)
    yield from (f"{file.stem}: learned." for file in files if file.suffix != learners.REFUSAL)
    refusals = [file for file in files if file.suffix == learners.REFUSAL]
    yield from (f"{file.stem}: left out: {file.read_text(encoding='utf-8')}" for file in refusals[:_REFUSALS_SAID])
    if len(refusals) > _REFUSALS_SAID:
        yield f"{len(refusals) - _REFUSALS_SAID} more were left out. The report says why."


_STAGES = {
    "code": _code,
    "ingest": _ingest,
    "group": _group,
    "recognize": _recognize,
    "map-controls": _map_controls,
    "induce-rules": _induce_rules,
    "extract-network": _extract_network,
    "export": _export,
    "knowledge": _knowledge,
    "evaluate": _evaluate,
    "report": _report,
}
