"""A study's learning, one controller at a time. Each learner writes NAME.json, or why there is none as NAME.txt."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wakeline.errors import NothingToLearnError
from wakeline.files import write_text
from wakeline.geometry.kinds import AIR
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import read_controller, write_controller
from wakeline.selection.excerpts import Excerpt

REFUSAL = ".txt"


class Job(NamedTuple):
    name: str
    excerpt: Excerpt
    earlier: list[Path]  # what earlier stages wrote for this controller


def map_controls(job: Job, folder: Path) -> None:
    with _result(folder, job.name) as file:
        if (shown := job.excerpt.shown())[0].kind != AIR:
            raise NothingToLearnError("only an aircraft has a stick to map.")
        from wakeline.learning.controls.fit import fit_controls
        from wakeline.runtime.flight.mapping import write_mapping

        write_mapping(fit_controls(shown), file)


def induce_rules(job: Job, folder: Path) -> None:
    from wakeline.learning.learners import LEARNERS, RULES, Options
    from wakeline.runtime.flight.mapping import read_mapping

    controls = None if job.earlier[0].suffix == REFUSAL else read_mapping(job.earlier[0])
    with _result(folder, job.name) as file:
        write_controller(LEARNERS[RULES].fit(job.excerpt.shown(), Options(controls=controls)), file)


def extract_network(literal: bool, job: Job, folder: Path) -> None:
    from wakeline.learning.learners import LEARNERS, NETWORK, Options

    with _result(folder, job.name) as file:
        write_controller(LEARNERS[NETWORK].fit(job.excerpt.shown(), Options(literal)), file)


def choose_kind(literal: bool, land: Path | None, job: Job, folder: Path) -> None:
    from wakeline.learning.choice import learn_best
    from wakeline.learning.learners import NETWORK, RULES, Options

    fitted = {name: partial(_learned, file) for name, file in zip((NETWORK, RULES), job.earlier, strict=True)}
    with _result(folder, job.name) as file:
        write_controller(learn_best(job.excerpt.shown(), Options(literal), land, fitted), file)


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
