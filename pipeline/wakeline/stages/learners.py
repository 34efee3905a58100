"""A study's learning, one controller at a time. Each learner writes NAME.json, or why there is none as NAME.txt."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wakeline.errors import NothingToLearnError
from wakeline.files import write_text
from wakeline.geometry.kinds import AIR
from wakeline.learning.choice import learn_best, try_learners
from wakeline.learning.learners import LEARNERS, NETWORK, ROUTES, RULES, Options
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import read_controller, write_controller
from wakeline.selection.excerpts import Excerpt

REFUSAL = ".txt"
CONTROLS = "control mapping"


class Job(NamedTuple):
    name: str
    excerpt: Excerpt
    earlier: dict[str, Path]  # what earlier stages wrote for this controller, by learner


def map_controls(job: Job, folder: Path) -> None:
    with _result(folder, job.name) as file:
        if (shown := job.excerpt.shown())[0].kind != AIR:
            raise NothingToLearnError("only an aircraft has a stick to map.")
        from wakeline.learning.controls.fit import fit_controls
        from wakeline.runtime.flight.mapping import write_mapping

        write_mapping(fit_controls(shown), file)


def learn_routes(land: Path | None, job: Job, folder: Path) -> None:
    with _result(folder, job.name) as file:
        if not LEARNERS[ROUTES].suits(job.excerpt.shown(), Options()):
            raise NothingToLearnError("these demonstrations are for another learner.")
        write_controller(_fit(ROUTES, job, Options(land=land)), file)


def induce_rules(job: Job, folder: Path) -> None:
    from wakeline.runtime.flight.mapping import read_mapping

    controls = None if job.earlier[CONTROLS].suffix == REFUSAL else read_mapping(job.earlier[CONTROLS])
    with _result(folder, job.name) as file:
        write_controller(_fit(RULES, job, Options(controls=controls)), file)


def extract_network(literal: bool, job: Job, folder: Path) -> None:
    with _result(folder, job.name) as file:
        write_controller(_fit(NETWORK, job, Options(literal)), file)


def choose_kind(literal: bool, land: Path | None, job: Job, folder: Path) -> None:
    with _result(folder, job.name) as file:
        write_controller(learn_best(job.excerpt.shown(), Options(literal), land, _fitted(job)), file)


def _fit(name: str, job: Job, options: Options) -> ControllerSpec:
    """Run one learner, unless a learner of routines makes it needless, as it would for `learn`."""
    shown, order = job.excerpt.shown(), list(LEARNERS)
    routines = order[: min(order.index(name), order.index(NETWORK))]
    if settled := try_learners(routines, shown, options, _fitted(job))[2]:
        raise NothingToLearnError(f"not needed, since the {settled} learner accounts for the demonstrations.")
    return LEARNERS[name].fit(shown, options)


def _fitted(job: Job) -> dict[str, Callable[[], ControllerSpec]]:
    return {name: partial(_learned, file) for name, file in job.earlier.items() if name in LEARNERS}


def kept(folder: Path, name: str) -> Path:
    refusal = folder / f"{name}{REFUSAL}"
    return refusal if refusal.exists() else folder / f"{name}.json"


@contextmanager
def _result(folder: Path, name: str) -> Iterator[Path]:
    """Yield the file to write, and if the learner refuses, write why in its place."""
    try:
        yield folder / f"{name}.json"
    except NothingToLearnError as refusal:
        write_text(str(refusal), folder / f"{name}{REFUSAL}")


def _learned(file: Path) -> ControllerSpec:
    if file.suffix == REFUSAL:
        raise NothingToLearnError(file.read_text(encoding="utf-8"))
    return read_controller(file)
