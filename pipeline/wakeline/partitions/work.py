"""Units of work whose results are kept under a digest of their content and of the code."""

import dataclasses
import hashlib
import json
import re
import secrets
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from wakeline.errors import WakelineError
from wakeline.files import PathLike, replacing, write_text
from wakeline.overwriting import owning
from wakeline.partitions.code import code_digest
from wakeline.partitions.executors import ordered_map

Unit = TypeVar("Unit")
Result = TypeVar("Result")

_ENTRY = re.compile(r"wl_[0-9a-f]{32}|\.[0-9a-f]{8}\.wl_[0-9a-f]{32}")  # or a draft that a killed process left
_LOCK = ".lock"
_ALWAYS_READ_BYTES = 1 << 24  # a larger file is read again only if its size, date or place on the disk has changed


class Executor:
    """Where units run, and the folder that keeps their results. With no folder, nothing is kept.

    A function may be a `partial`. Its arguments and the units are JSON data, dataclasses, models, arrays or tables;
    a `Path` among them counts by its content.
    """

    def __init__(self, scheduler: str | None = None, cache: PathLike | None = None) -> None:
        self.scheduler, self.cache = scheduler, None if cache is None else Path(cache).absolute()
        self._used: set[Path] = set()
        self._digests: dict[Path, str] = {}
        self._held = ExitStack()

    def table(
        self,
        function: Callable[[Unit], pd.DataFrame],
        units: Sequence[Unit],
        description: str,
        dtypes: Mapping[str, str],
    ) -> pd.DataFrame:
        """Return the units' tables as one, with these columns."""
        tables = self._results(function, units, description, _write_table, _read_table)
        return pd.concat(tables or [pd.DataFrame(columns=list(dtypes))], ignore_index=True).astype(dtypes)

    def documents(self, function: Callable[[Unit], Any], units: Sequence[Unit], description: str) -> list[Any]:
        """Return each unit's JSON data."""
        texts = self._results(partial(_as_json, function), units, description, write_text, Path.read_text)
        return [json.loads(text) for text in texts]

    def folders(self, function: Callable[[Unit, Path], None], units: Sequence[Unit], description: str) -> list[Path]:
        """Return the folder that the function filled for each unit. Workers write there themselves."""
        folders = self._entries(function, units)
        missing = {folder: unit for folder, unit in zip(folders, units, strict=True) if not folder.exists()}
        list(ordered_map(partial(_fill, function), list(missing.items()), self.scheduler, description))
        return folders

    def __enter__(self) -> Self:
        """Wait for any other work in this cache, which would delete our entries as unused."""
        if self.cache is not None:
            from filelock import FileLock

            self.cache.mkdir(parents=True, exist_ok=True)
            self._held.enter_context(owning(self.cache))
            self._held.enter_context(FileLock(self.cache / _LOCK))
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """After a success, delete the entries that were not asked for, so that the cache does not grow."""
        with self._held:
            if failure is None and self.cache is not None:
                for entry in set(self.cache.glob("*")) - self._used:
                    if _ENTRY.fullmatch(entry.name):
                        _delete(entry)

    def _results(
        self,
        function: Callable[[Unit], Result],
        units: Sequence[Unit],
        description: str,
        write: Callable[[Result, Path], None],
        read: Callable[[Path], Result],
    ) -> list[Result]:
        if self.cache is None:
            return list(ordered_map(function, units, self.scheduler, description))
        files = self._entries(function, units)
        missing = {file: unit for file, unit in zip(files, units, strict=True) if not file.exists()}
        results = ordered_map(function, list(missing.values()), self.scheduler, description)
        for file, result in zip(missing, results, strict=True):
            write(result, file)
        return [read(file) for file in files]

    def _entries(self, function: object, units: Sequence[object]) -> list[Path]:
        common = self._key([code_digest(), np.__version__, pd.__version__, pa.__version__, function])
        return [self._entry([common, unit]) for unit in units]

    def _entry(self, content: object) -> Path:
        assert self.cache is not None
        self._used.add(entry := self.cache / f"wl_{self._key(content)}")
        return entry

    def _key(self, content: object) -> str:
        return hashlib.sha256(json.dumps(content, default=self._plain).encode()).hexdigest()[:32]

    def _plain(self, value: Any) -> object:
        if isinstance(value, Path):
            return self._digests.get(value) or self._digests.setdefault(value, self._file_digest(value))
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, pd.DataFrame):
            return hashlib.sha256(pd.util.hash_pandas_object(value, index=False).to_numpy()).hexdigest()
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, Mapping):
            return dict(value)
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if hasattr(value, "model_dump_json"):
            return value.model_dump_json()
        return [value.__module__, value.__qualname__]

    def _file_digest(self, path: Path) -> str:
        status = path.stat()
        if status.st_size < _ALWAYS_READ_BYTES:
            return _digest(path)
        known = self._entry([str(path), status.st_ino, status.st_size, status.st_mtime_ns])
        if not known.exists():
            write_text(_digest(path), known)
        return known.read_text()


class ScratchExecutor(Executor):
    """Work in a folder that is about to be thrown away, so that no digest is worth its time."""

    def _key(self, content: object) -> str:
        return secrets.token_hex(16)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _as_json(function: Callable[[Unit], Any], unit: Unit) -> str:
    return json.dumps(function(unit))


def _write_table(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as draft:
        table.to_feather(draft)


def _read_table(path: Path) -> pd.DataFrame:
    return pd.read_feather(path, use_threads=False)


def _draft_of(entry: Path) -> Path:
    return entry.with_name(f".{secrets.token_hex(4)}.{entry.suffix[1:] or entry.name}")


def _delete(entry: Path) -> None:
    """A folder loses its name first, so that a kill cannot leave half of it to be taken for a result."""
    if entry.is_dir():
        shutil.rmtree(entry.rename(_draft_of(entry)))
    else:
        entry.unlink()


def _fill(function: Callable[[Unit, Path], None], job: tuple[Path, Unit]) -> None:
    """A folder appears whole or not at all, even if its worker is killed or another one has the same unit."""
    folder, unit = job
    draft = _draft_of(folder)
    try:
        draft.mkdir(parents=True)
        function(unit, draft)
        draft.rename(folder)
    except OSError as error:
        if not folder.exists():
            raise WakelineError(
                f"{folder.parent}: cannot be written ({error.strerror or error}). Free some space, and run it again."
            ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
