"""The stages that learn each controller of a study, and export the best of what they learned."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

from wakeline.evaluation.holdout import to_train_on
from wakeline.files import write_json, write_text
from wakeline.formats.output import write_table
from wakeline.learning.correcting.correct import corrected, holds
from wakeline.learning.learners import NETWORK, ROUTES, RULES
from wakeline.runtime.storage import as_text, read_controller
from wakeline.selection.demonstrations import demonstrations_table
from wakeline.selection.entities import some
from wakeline.selection.excerpts import Excerpt
from wakeline.stages import learners
from wakeline.stages.demonstrations import corrections_in, demonstrations_of
from wakeline.stages.study import Study
from wakeline.study import layout
from wakeline.study.choosing import lists_demonstrations
from wakeline.study.models import publish

_FOLDERS = {learners.CONTROLS: layout.CONTROLS, RULES: layout.RULES, NETWORK: layout.NETWORKS}
_Learn: TypeAlias = Callable[[learners.Job, Path], None]


def map_controls(study: Study) -> Iterator[str]:
    return _learn_each(study, layout.CONTROLS, learners.map_controls)


def learn_routes(study: Study) -> Iterator[str]:
    return _learn_each(study, layout.ROUTES, partial(learners.learn_routes, study.coast))


def induce_rules(study: Study) -> Iterator[str]:
    return _learn_each(study, layout.RULES, learners.induce_rules, ROUTES, learners.CONTROLS)


def extract_network(study: Study) -> Iterator[str]:
    return _learn_each(
        study, layout.NETWORKS, partial(learners.extract_network, study.params.extract_network.literal), ROUTES
    )


def export(study: Study) -> Iterator[str]:
    used = demonstrations_table(each for _, rows in demonstrations_of(study) for each in rows)
    write_table(used, study.root / layout.USED_DEMONSTRATIONS)
    if len(used) and not lists_demonstrations(study.root):
        names = ", ".join(used["controller"].unique())
        yield f"{layout.DEMONSTRATIONS} is empty, so these were chosen automatically: {names}."
    learned, supplied, refused, corrections = {}, {}, {}, corrections_in(study)
    choose = partial(learners.choose_kind, study.params.extract_network.literal, study.coast)
    for file in _learned(study, "export", choose, ROUTES, NETWORK, RULES):
        if file.suffix == learners.REFUSAL:
            refused[file.stem] = file.read_text(encoding="utf-8")
            yield f"{file.stem}: left out. {refused[file.stem]}"
        else:
            spec, effects = corrected(read_controller(file), corrections.get(file.stem.casefold(), []))
            learned[file.stem] = as_text(spec)
            for (shown, *_), _, refusal in effects:
                yield f"{file.stem}: the correction in {shown.recording.name} " + (
                    f"is left out. {refusal}" if refusal else "is made."
                )
            yield from (f"{file.stem}: Warning: {warning}" for warning in spec.warnings)
            yield f"{file.stem}: {spec.notes[0]}"
    write_json(refused, study.root / layout.NOT_LEARNED)
    for file in layout.visible_files(study.root / layout.OWN_CONTROLLERS, "*.json"):
        supplied[file.stem] = as_text(spec := read_controller(file))
        if not all(holds(spec, each) for each in corrections.get(file.stem.casefold(), [])):
            own = layout.OWN_CONTROLLERS / file.name
            yield f"{file.stem}: {own} lacks a listed correction. To add it, press Learn again in the console."
    for name in publish(learned, supplied, study.root / layout.MODELS):
        yield f"{name}: a person edited {layout.MODELS / name}.json, so it is left as it is."


def _learned(study: Study, part: str, learn: _Learn, *earlier: str) -> list[Path]:
    """Return the cached file that `learn` wrote for each controller, given what the `earlier` learners made of it."""
    # Routes come from the cache, so that they are up to date in a study whose dvc.yaml has no stage for them.
    routes = {}
    if ROUTES in earlier:
        routes = {
            file.stem: file for file in _learned(study, layout.ROUTES.name, partial(learners.learn_routes, study.coast))
        }
    jobs = []
    for name, rows in demonstrations_of(study):
        if shown := to_train_on(rows):
            files = {
                each: routes[name] if each == ROUTES else learners.kept(study.root.absolute() / _FOLDERS[each], name)
                for each in earlier
            }
            jobs.append(learners.Job(name, Excerpt.of(shown, study.shelf), files))
    with study.work(part) as work:
        folders = work.folders(learn, jobs, "Learning")
    return [learners.kept(folder, job.name) for job, folder in zip(jobs, folders, strict=True)]


def _learn_each(study: Study, folder: Path, learn: _Learn, *earlier: str) -> Iterator[str]:
    files = _learned(study, folder.name, learn, *earlier)
    layout.keep_folder(study.root / folder)
    for stale in layout.visible_files(study.root / folder):
        stale.unlink()
    for file in files:
        write_text(file.read_text(encoding="utf-8"), study.root / folder / file.name)
    yield from (f"{file.stem}: learned." for file in files if file.suffix != learners.REFUSAL)
    if others := [file.stem for file in files if file.suffix == learners.REFUSAL]:
        yield f"This stage does not apply to {some(others)}. The report says why."
