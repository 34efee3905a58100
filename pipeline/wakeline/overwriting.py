"""Which files a call may replace: never one that it reads, and otherwise only one that the user named or that we wrote.

Readers call `note_read`, and `files.replacing` checks every write. A side file is any file that a call writes and the
user did not name. Side files, and outputs inside a folder of inputs, are listed in a hidden ledger beside them, so that
the next run can tell them from the user's own.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from wakeline.errors import WakelineError

PathLike: TypeAlias = str | os.PathLike[str]
Identity: TypeAlias = tuple[int, int] | Path

LEDGER = ".wakeline-outputs"  # lines of: SHA-256, command, file name
_NO_COMMAND = "-"  # in the ledger, for a file that is not inside a folder which its command read


@dataclass
class _Call:
    command: str
    named: set[Path]  # the outputs
    existing: dict[Identity, PathLike]  # the outputs that were there before the call
    read: set[Identity] = field(default_factory=set)
    folders: set[Path] = field(default_factory=set)  # of inputs
    ledgers: dict[Path, dict[str, set[tuple[str, str]]]] = field(default_factory=dict)


_CALL: ContextVar[_Call | None] = ContextVar("call", default=None)
_OWNED: ContextVar[tuple[Path, ...]] = ContextVar("owned", default=())


@contextmanager
def guarding(command: str, inputs: Iterable[PathLike] = (), outputs: Iterable[PathLike] = ()) -> Iterator[None]:
    """Check every write in the block. Inside another call, the block is a part of that one."""
    token = _CALL.set(_CALL.get() or _new_call(command, outputs))
    try:
        for path in inputs:
            note_read(path)
        yield
    finally:
        _CALL.reset(token)


def _new_call(command: str, outputs: Iterable[PathLike]) -> _Call:
    call = _Call(command, set(), {})
    for output in outputs:
        real = _real(output)
        if any(str(real).casefold() == str(other).casefold() for other in call.named):  # as most file systems do
            raise WakelineError(f"{output}: is given for two outputs, so one would be lost. Give each its own name.")
        call.named.add(real)
        if identity := _identity(output):
            call.existing[identity] = output
    return call


@contextmanager
def owning(*paths: PathLike) -> Iterator[None]:
    """Let the block replace these files, or any in these folders: a cache, a study's results, a growing table."""
    token = _OWNED.set((*_OWNED.get(), *map(_real, paths)))
    try:
        yield
    finally:
        _OWNED.reset(token)


def note_read(path: PathLike) -> None:
    """Keep a file from being replaced by this call. If it is one of the call's outputs, refuse before any work."""
    if (call := _CALL.get()) and (identity := _identity(path)):
        if identity in call.existing:
            raise _input_too(call.existing[identity])
        call.read.add(identity)


def note_folder(folder: PathLike) -> None:
    """Say that the call reads the files in a folder, so that a rerun can pass over what this call writes there."""
    if call := _CALL.get():
        call.folders.add(_real(folder))


def is_input(path: Path) -> bool:
    """Return whether to read a file found in a folder: not if it is a result that a command made from that folder.

    Either way it is kept from being replaced, save by the command that made it.
    """
    makers = _writers(path) - {_NO_COMMAND}
    if (call := _CALL.get()) and call.command not in makers:
        note_read(path)
    return not makers


def is_free(path: Path) -> bool:
    """Return whether a side file can be written here with nothing lost."""
    return not path.exists() or bool(_writers(path))


def claim(path: PathLike) -> None:
    """Refuse if the call may not replace this file. Call it for a side file before long work, or before any writing."""
    if (call := _CALL.get()) is None or _is_owned(real := _real(path)):
        return
    if _identity(real) in call.read:
        raise _input_too(path)
    if real not in call.named and not is_free(real):
        raise WakelineError(
            f"{path}: would be replaced by a file that this command also writes, and it is not as wakeline left it. "
            "Move or delete it, or give the output another name."
        )


def note_written(path: Path, draft: Path) -> None:
    """Enter a draft in the ledger before it takes its place, so that a kill leaves the old or the new one known."""
    if (call := _CALL.get()) is None or _is_owned(path := _real(path.parent) / path.name):
        return
    among_inputs = not call.folders.isdisjoint(path.parents)
    if among_inputs or _real(path) not in call.named:
        entry = _digest(draft), call.command if among_inputs else _NO_COMMAND
        if entry not in (entries := _ledger(path.parent).setdefault(path.name, set())):
            entries.add(entry)
            with (path.parent / LEDGER).open("ab") as ledger:  # appending lets several programs share a folder
                ledger.write(os.fsencode(" ".join((*entry, path.name))) + b"\n")


def _writers(path: Path) -> set[str]:
    entries = _ledger(path.parent).get(path.name, set())
    digest = _digest(path) if entries and path.is_file() else None
    return {command for written, command in entries if written == digest}


def _ledger(folder: Path) -> dict[str, set[tuple[str, str]]]:
    known = call.ledgers if (call := _CALL.get()) else {}
    if (folder := _real(folder)) not in known:
        known[folder] = {}
        for line in (folder / LEDGER).read_bytes().splitlines() if (folder / LEDGER).is_file() else ():
            digest, _, rest = os.fsdecode(line).partition(" ")
            command, _, name = rest.partition(" ")
            known[folder].setdefault(name, set()).add((digest, command))
    return known[folder]


def _input_too(path: PathLike) -> WakelineError:
    return WakelineError(f"{path}: is an input too, and would be lost. Give the output another name or folder.")


def _is_owned(real: Path) -> bool:
    return any(real.is_relative_to(owned) for owned in _OWNED.get())


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))


def _identity(path: PathLike) -> Identity | None:
    """Return what all links to a file and all spellings of its path share, or None if it is no file."""
    try:
        status = (real := _real(path)).stat()
    except (OSError, ValueError):
        return None
    if real.is_dir():
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else real  # some network disks number no files


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
