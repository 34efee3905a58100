"""Many controllers judged in batches, each on its own demonstrations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from wakeline.evaluation.closed_loop import Case
from wakeline.evaluation.holdout import outings, to_drive, trained_on, unseen
from wakeline.evaluation.judgement import BATCH, judge_cases
from wakeline.evaluation.settings import Settings
from wakeline.files import PathLike
from wakeline.partitions.pieces import ROWS_IN_MEMORY, Piece, Shelf
from wakeline.partitions.work import Executor
from wakeline.runtime.spec import ControllerSpec
from wakeline.selection.demonstrations import check_drivable
from wakeline.selection.excerpts import Excerpt
from wakeline.simulation.world_coast import found_from
from wakeline.traces.demonstration import Demonstration


@dataclass(frozen=True)
class _Subject:
    """A controller with all that its evaluation reads."""

    name: str
    spec: ControllerSpec
    own: Excerpt
    pieces: list[Piece]  # those of `own`, and those that it learned from


def judge_controllers(
    specs: Mapping[str, ControllerSpec],
    shown: Iterable[Demonstration],
    shelf: Shelf,
    settings: Settings,
    land: PathLike | None,
    work: Executor,
) -> list[dict[str, Any]]:
    """Return the judgement of each controller, as JSON data."""
    listed = {name.casefold(): excerpt for name, excerpt in Excerpt.of(shown, shelf).by_controller().items()}
    batches = list(_batches([_subject(name, spec, shelf, listed) for name, spec in specs.items()]))
    judge = partial(_judged, settings, None if land is None else found_from(Path.cwd(), land))
    return [each for batch in work.documents(judge, batches, "Evaluating") for each in batch]


def _subject(name: str, spec: ControllerSpec, shelf: Shelf, listed: dict[str, Excerpt]) -> _Subject:
    """Return a controller with its demonstrations: those under its file's name, else under the name that it holds."""
    own = next((listed[key] for key in map(str.casefold, (name, spec.name, "")) if key in listed), Excerpt([]))
    names = {piece.name for piece, _ in own.spans} | {source.recording for source in spec.learned_from}
    return _Subject(name, spec, own, [shelf.pieces[each] for each in sorted(names) if each in shelf])


def _batches(subjects: Sequence[_Subject]) -> Iterator[list[_Subject]]:
    """Driving many together is far cheaper than driving each, as long as their recordings fit in memory."""
    batch: list[_Subject] = []
    pieces: set[Piece] = set()
    for subject in subjects:
        more = pieces | set(subject.pieces)
        if len(batch) == BATCH or (pieces and more != pieces and sum(each.rows for each in more) > ROWS_IN_MEMORY):
            yield batch
            batch, more = [], set(subject.pieces)
        batch.append(subject)
        pieces = more
    if batch:
        yield batch


def _judged(settings: Settings, land: Path | None, batch: Sequence[_Subject]) -> list[dict[str, Any]]:
    return [asdict(each) for each in judge_cases([_case(each) for each in batch], settings, land)]


def _case(subject: _Subject) -> Case:
    own = subject.own.shown()
    check_drivable(subject.name, subject.spec.limits, own)
    shown = trained_on(subject.spec, Shelf(subject.pieces), own)
    held_out = unseen(own, shown, subject.spec.learned_from)
    return Case(subject.name, subject.spec, outings(shown), to_drive(held_out or own), bool(held_out))
