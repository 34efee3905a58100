"""Recordings read one file at a time into Parquet, for studies that are larger than memory."""

import json
import os
import platform
import shutil
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.recordings import Sources, Unit, check_parts, inputs_in, settle_names, units_in
from wakeline.formats.summary import FileSummary, Summary
from wakeline.formats.tables.columns import Hints
from wakeline.partitions.pieces import Stored, stored_in, write_recordings
from wakeline.partitions.work import Executor
from wakeline.traces.recording import split_tables

_BYTES_IN_MEMORY = 100e6  # of files that are simply read together
_INDEX = "parts.json"


@dataclass(frozen=True)
class _Input:
    unit: Unit  # with absolute paths, for a worker
    names: list[str]  # of its files as the user gave them; a path counts in the cache only by its content

    @classmethod
    def of(cls, unit: Unit) -> "_Input":
        return cls(replace(unit, files=[file.absolute() for file in unit.files]), list(map(str, unit.files)))

    @property
    def prefix(self) -> str:
        """What making the paths absolute put before them."""
        return str(self.unit.files[0]).removesuffix(self.names[0])


@dataclass
class _StoredPart:
    summary: FileSummary
    names_recordings: bool
    pieces: dict[str, Stored]  # under the file's own names


def files_in(sources: Sources) -> list[Path]:
    """Return the files that would be read; none if there is a DataFrame among the sources or a file is missing."""
    inputs = [source for source, _ in inputs_in(sources, Summary())]
    return inputs if all(isinstance(each, Path) and each.is_file() for each in inputs) else []


def worth_storing(files: Sequence[Path], scheduler: str | None) -> bool:
    if scheduler:
        return bool(files)
    return len(files) > 1 and sum(file.stat().st_size for file in files) > _BYTES_IN_MEMORY


def scratch_beside(output: PathLike | None) -> TemporaryDirectory[str]:
    """Return a hidden folder on the output's disk, which has room for the traces and which workers see."""
    import psutil

    folder = Path(output or "output").absolute().parent
    folder.mkdir(parents=True, exist_ok=True)
    for left in folder.glob(f"{_scratch_prefix()}*"):  # by a process that was killed
        owner = left.name.removeprefix(_scratch_prefix()).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(left, ignore_errors=True)
    prefix = f"{_scratch_prefix()}{os.getpid()}-"
    return TemporaryDirectory(prefix=prefix, dir=folder if os.access(folder, os.W_OK) else None)


def _scratch_prefix() -> str:
    """On a shared disk, another machine's process numbers mean nothing here."""
    return f".wakeline-{zlib.crc32(platform.node().encode()):08x}-"


def already_stored(files: Sequence[Path]) -> list[Stored] | None:
    """Return the recordings, if the files are all of the store's own sort and no two share a name."""
    pieces = []
    for file in files:
        if (own := stored_in(file)) is None:
            return None
        pieces += own
    return pieces if files and len({piece.name for piece in pieces}) == len(pieces) else None


def store(sources: Sources, work: Executor, hints: Hints) -> tuple[list[Stored], Summary]:
    """Read files into the work's cache, and return their recordings in order, as `read_recordings` names them."""
    summary, parts = Summary(), []
    units = [_Input.of(unit) for unit in units_in(sources, hints, summary) if isinstance(unit, Unit)]
    for folder in work.folders(partial(_store_unit, hints), units, "Reading"):
        index = json.loads((folder / _INDEX).read_text())
        summary.skipped |= index["skipped"]
        for part in index["parts"]:
            pieces = {
                name: Stored(name, rows, [(folder / file, groups)]) for name, rows, file, groups in part["pieces"]
            }
            parts.append(_StoredPart(FileSummary(**part["summary"]), part["names_recordings"], pieces))
    check_parts(parts, sources, hints)
    settle_names(parts, lambda part, name: part.pieces[name].columns("entity", "time"))
    summary.files = [part.summary for part in parts]
    return _joined(parts, work), summary


def link_into(pieces: Sequence[Stored], folder: Path) -> None:
    """Make a folder of one file for each recording, which reads as one traces table. It takes no new space."""
    with scratch_beside(folder) as scratch:
        (draft := Path(scratch) / "new").mkdir()
        for number, piece in enumerate(pieces):
            source, target = piece.places[0][0], draft / f"{number:07d}.parquet"
            try:
                target.hardlink_to(source)
            except OSError:  # another disk, or one without links
                shutil.copyfile(source, target)
        if not pieces:
            write_recordings([], draft / "empty.parquet")
        if folder.exists():
            folder.rename(Path(scratch) / "old")
        draft.rename(folder)


def _store_unit(hints: Hints, given: _Input, folder: Path) -> None:
    def as_given(text: str) -> str:
        return text.replace(given.prefix, "", 1)

    try:
        found, skipped = given.unit.read(hints)
    except WakelineError as error:
        raise type(error)(as_given(str(error))) from error
    parts = []
    for number, part in enumerate(found):
        part.summary.file, pieces = as_given(part.summary.file), []
        for place, table in enumerate(split_tables(part.traces)):
            write_recordings([table], file := folder / f"{number}_{place}.parquet")
            pieces.append((table["recording"].iloc[0], len(table), file.name, _row_groups(file)))
        parts.append({"summary": asdict(part.summary), "names_recordings": part.names_recordings, "pieces": pieces})
    skipped = {as_given(file): reason for file, reason in skipped.items()}
    (folder / _INDEX).write_text(json.dumps({"parts": parts, "skipped": skipped}))


def _joined(parts: Sequence[_StoredPart], work: Executor) -> list[Stored]:
    """Return each recording as one file. Only one that was renamed, or is in several files, is written again."""
    whole: dict[str, Stored] = {}
    changed: dict[str, Stored] = {}
    for part in parts:
        for name, piece in zip(part.summary.recordings, part.pieces.values(), strict=True):
            joined = whole.setdefault(name, Stored(name, 0, []))
            joined.rows += piece.rows
            joined.places += piece.places
            if name != piece.name or len(joined.places) > 1:
                changed[name] = joined
    for piece, folder in zip(changed.values(), work.folders(_rewrite, [*changed.values()], "Joining"), strict=True):
        piece.places = [(folder / "0.parquet", _row_groups(folder / "0.parquet"))]
    return [whole[name] for name in sorted(whole)]


def _rewrite(piece: Stored, folder: Path) -> None:
    write_recordings([piece.table()], folder / "0.parquet")


def _row_groups(file: Path) -> list[int]:
    return list(range(pq.read_metadata(file).num_row_groups))
