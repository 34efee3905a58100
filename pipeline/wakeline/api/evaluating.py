"""Controllers judged in closed loop."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Unpack

from wakeline.api.excerpts import Excerpt
from wakeline.api.selection import Roles, Table, check_drivable, recordings_in, selected
from wakeline.errors import WakelineError
from wakeline.evaluation.blind import blind_ratings
from wakeline.evaluation.clips import ClipKey
from wakeline.evaluation.closed_loop import Case
from wakeline.evaluation.holdout import outings, to_drive, trained_on, unseen
from wakeline.evaluation.judgement import BATCH, judge_cases
from wakeline.evaluation.settings import Settings
from wakeline.files import PathLike, write_text
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.recordings import Sources
from wakeline.partitions.pieces import ROWS_IN_MEMORY, Piece, Shelf
from wakeline.partitions.work import Work
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import read_controller
from wakeline.study import layout
from wakeline.study.answers import read_answers, read_key
from wakeline.study.params import read_params


@dataclass(frozen=True)
class _Subject:
    """A controller with all that its evaluation reads."""

    name: str
    spec: ControllerSpec
    own: Excerpt
    pieces: list[Piece]  # those of `own`, and those that it learned from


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
    files, shelf = _files(controllers), recordings_in(recordings, scheduler, output, **reading)
    listed = Excerpt.of(selected(shelf, entity, recording, start, end, demonstrations, roles), shelf).by_controller()
    listed = {name.casefold(): excerpt for name, excerpt in listed.items()}
    batches = list(_batches([_subject(file, shelf, listed) for file in files]))
    judge = partial(_judged, settings, None if land is None else Path(land).absolute())
    with Work(scheduler, cache) as work:
        judged = [each for batch in work.documents(judge, batches, "Evaluating") for each in batch]
    keys = [ClipKey(**key) for each in judged if each["findings"] for key in each["findings"]["clip_keys"]]
    blind = blind_ratings(read_answers(Path(study) / layout.ANSWERS), read_key(Path(study) / layout.CLIP_KEY), keys)
    result = {
        "version": version("wakeline"),
        "settings": settings.model_dump(),
        "controllers": judged,
        "ratings": asdict(blind),
    }
    if output is not None:
        write_text(json.dumps(result, ensure_ascii=False, allow_nan=False), output)
    return result


def _files(controllers: PathLike | Sequence[PathLike]) -> list[Path]:
    paths = [Path(controllers)] if isinstance(controllers, str | os.PathLike) else [Path(each) for each in controllers]
    files: dict[str, Path] = {}
    for file in (
        file for path in paths for file in (layout.visible_files(path, "*.json") if path.is_dir() else [path])
    ):
        if files.setdefault(file.stem, file) != file:
            raise WakelineError(f"{file}: has the same name as {files[file.stem]}. Rename one.")
    return list(files.values())


def _subject(file: Path, shelf: Shelf, listed: dict[str, Excerpt]) -> _Subject:
    """Return a controller with its demonstrations: those under its file's name, else under the name that it holds."""
    spec = read_controller(file)
    own = next((listed[name] for name in map(str.casefold, (file.stem, spec.name, "")) if name in listed), Excerpt([]))
    names = {piece.name for piece, _ in own.spans} | {source.recording for source in spec.learned_from}
    return _Subject(file.stem, spec, own, [shelf.pieces[name] for name in sorted(names) if name in shelf])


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
