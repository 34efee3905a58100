"""Changes to a study's files that are made whole or not at all, and that can be undone after a restart.

Files are changed in place under a rollback journal: what a file held is put away, and noted, before it is touched.
The log of finished changes only grows. Undo, redo and restore are further changes, which each revert an earlier one.
"""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeAlias

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from wakeline.errors import WakelineError
from wakeline.files import write_bytes, write_text
from wakeline.formats.sheet_edits import revert_rows
from wakeline.study import layout

# What reverting does with a file that has changed since: refuse, take back only this change's rows, or go on,
# as with a recording that was still being made.
Rule: TypeAlias = Literal["whole", "rows", "growing"]
How: TypeAlias = Literal["change", "undo", "redo", "refused undo", "refused redo"]


class ChangedSinceError(WakelineError):
    """Reverting a change would lose a later one."""


class FileChange(BaseModel):
    """The SHA-256 of a file before and after, or None where there was no file."""

    before: str | None
    after: str | None = None
    rule: Rule = "whole"


class Deletion(BaseModel):
    """What a change took out of one of the console's lists, from where it can be restored."""

    of: Literal["demonstrations", "examples", "corrections", "versions"]
    title: str
    detail: str = ""
    draft_of: str | None = None  # the scenario, if it was its unsaved changes


class LogEntry(BaseModel):
    """One line of the log."""

    number: int
    time_s: float
    words: str  # what the user did, in the past tense
    how: How = "change"
    reverts: int | None = None
    files: dict[str, FileChange] = {}
    scenarios: tuple[str, str] | None = None  # those that were open before and after, if it changed one
    deleted: Deletion | None = None


class Change:
    """A change that is being made."""

    def __init__(self, entry: LogEntry, keep: Callable[[str | Path, Rule], Path]) -> None:
        self.entry, self._keep = entry, keep

    def file(self, path: str | Path, rule: Rule = "whole") -> Path:
        """Put away what a file holds, and return its full path, to be written or deleted."""
        return self._keep(path, rule)


class History:
    def __init__(self, root: Path, inside: Callable[[str | Path], Path]) -> None:
        self._root, self._inside, self._folder = root, inside, root / layout.HISTORY
        self._log, self._journal = self._folder / "log.jsonl", self._folder / "journal.json"
        self._lock = threading.RLock()
        self._current: Change | None = None
        self._read: tuple[int, list[LogEntry]] = (0, [])
        if self._journal.exists():
            with self._writing():
                pass

    @contextmanager
    def change(self, words: str) -> Iterator[Change]:
        """Make the block one change, or a part of the one under way. If it raises, every file is put back."""
        with self._lock:
            if self._current:
                yield self._current
                return
            with self._writing():
                entry = LogEntry(number=self._next_number(), time_s=time.time(), words=words)
                self._current = Change(entry, lambda path, rule: self._keep(entry, path, rule))
                try:
                    yield self._current
                    self._finish(entry)
                except BaseException:
                    self._roll_back(entry)
                    raise
                finally:
                    self._current = None

    @property
    def revision(self) -> int:
        """A number that grows with every change."""
        return self._log.stat().st_size if self._log.exists() else 0

    def entries(self) -> list[LogEntry]:
        """Return the log. A line that a crash has cut short is passed over."""
        (read_bytes, entries), size = self._read, self.revision
        if size == read_bytes:
            return entries
        start, entries = (read_bytes, entries[:]) if size > read_bytes else (0, [])
        text = self._log.read_bytes() if size else b""
        end = text.rfind(b"\n") + 1
        entries += filter(None, map(_parsed, text[start:end].splitlines()))
        self._read = (end, entries)
        return entries

    def next_to(self, how: Literal["undo", "redo"]) -> LogEntry | None:
        """Return the change that Undo or Redo would revert."""
        stacks: dict[str, list[LogEntry]] = {"undo": [], "redo": []}
        for entry in self.entries():
            if entry.how == "change":
                stacks["redo"].clear()
            else:
                del stacks[entry.how.removeprefix("refused ")][-1:]
            if not entry.how.startswith("refused"):
                stacks["redo" if entry.how == "undo" else "undo"].append(entry)
        return stacks[how][-1] if stacks[how] else None

    def in_effect(self) -> list[LogEntry]:
        """Return the changes that have not been reverted, the latest first."""
        standing, reverted = [], set()
        for entry in reversed(self.entries()):
            if entry.number not in reverted:
                standing.append(entry)
                reverted.add(entry.reverts)
        return standing

    def undone(self) -> list[LogEntry]:
        """Return each Undo that has not been taken back, the latest first. Redo reaches only the newest ones."""
        reverted = {entry.reverts for entry in self.entries()}
        return [entry for entry in reversed(self.entries()) if entry.how == "undo" and entry.number not in reverted]

    def content_before(self, entry: LogEntry, name: str) -> bytes:
        copy = self._kept(entry.files[name].before)
        return copy.read_bytes() if copy else b""

    def revert(self, entry: LogEntry, change: Change) -> None:
        """Put back, as a part of `change`, what an earlier change replaced."""
        change.entry.reverts = entry.number
        for name, file in entry.files.items():
            path = change.file(name, file.rule)
            if file.rule == "growing" or change.entry.files[name].before == file.after:
                self._put(path, file.before)
            elif file.rule == "whole" or not revert_rows(path, *map(self._kept, (file.before, file.after))):
                raise ChangedSinceError(f"{name} has been changed since, and that would be lost.")

    def pass_over(self, how: Literal["undo", "redo"]) -> None:
        """Give up the change that is next to be reverted, so that those behind it can be reached."""
        refused: How = "refused undo" if how == "undo" else "refused redo"
        with self._lock, self._writing():
            self._append(LogEntry(number=self._next_number(), time_s=time.time(), words="", how=refused))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Keep out any other console on this study, and take back a change that a crash has left half made."""
        self._inside(layout.HISTORY).mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "lock"):
            if self._journal.exists():
                self._recover(LogEntry.model_validate_json(self._journal.read_bytes()))
            yield

    def _recover(self, entry: LogEntry) -> None:
        """Log it and then undo it, since the user may have edited its files after the crash."""
        if entry.number < self._next_number():  # only the journal's removal was left to do
            self._journal.unlink()
            return
        entry.how, entry.words = "change", f"{entry.words} (interrupted)"
        if self._finish(entry):
            undoing = LogEntry(number=entry.number + 1, time_s=time.time(), words=entry.words, how="undo")
            self.revert(entry, Change(undoing, lambda path, rule: self._keep(undoing, path, rule)))
            self._finish(undoing)

    def _next_number(self) -> int:
        return entries[-1].number + 1 if (entries := self.entries()) else 1

    def _keep(self, entry: LogEntry, name: str | Path, rule: Rule) -> Path:
        path = self._inside(name)
        if (relative := path.relative_to(self._root).as_posix()) not in entry.files:
            entry.files[relative] = FileChange(before=self._put_away(path), rule=rule)
            write_text(entry.model_dump_json(), self._journal)
        return path

    def _finish(self, entry: LogEntry) -> bool:
        """Log a change, unless it changed nothing."""
        for name, file in entry.files.items():
            file.after = self._put_away(self._inside(name))
        changed = {name: file for name, file in entry.files.items() if file.after != file.before}
        if logged := bool(changed) or entry.how != "change":
            growing = {name: file for name, file in entry.files.items() if file.rule == "growing"}
            self._append(entry.model_copy(update={"files": changed | growing}))
        self._journal.unlink(missing_ok=True)
        return logged

    def _append(self, entry: LogEntry) -> None:
        with self._log.open("ab") as log:
            log.write(b"\n" + entry.model_dump_json().encode() + b"\n")  # a line of its own, even after a cut one

    def _roll_back(self, entry: LogEntry) -> None:
        for name, file in entry.files.items():
            self._put(self._inside(name), file.before)
        self._journal.unlink(missing_ok=True)

    def _put_away(self, path: Path) -> str | None:
        if not path.exists():
            return None
        digest = hashlib.sha256(content := path.read_bytes()).hexdigest()
        if not (copy := self._folder / "contents" / digest).exists():
            write_bytes(content, copy)
        return digest

    def _kept(self, digest: str | None) -> Path | None:
        return self._inside(layout.HISTORY / "contents" / digest) if digest else None

    def _put(self, path: Path, digest: str | None) -> None:
        if (copy := self._kept(digest)) is None:
            path.unlink(missing_ok=True)
        elif not path.exists() or path.read_bytes() != copy.read_bytes():
            write_bytes(copy.read_bytes(), path)


def _parsed(line: bytes) -> LogEntry | None:
    try:
        return LogEntry.model_validate_json(line)
    except ValidationError:
        return None
