"""The disk cache of compiled kernels: Numba's own, made safe against upgrades, kills and two programs at once."""

import hashlib
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile, InTreeCacheLocator, NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

_IMPORT = re.compile(rb"^from (wakeline[\w.]*) import", re.MULTILINE)
_SOURCES = Path(__file__).parents[1]


class _LastResort(InTreeCacheLocator):  # type: ignore[misc]
    """Where kernels go if none of Numba's own folders can be written. Numba would raise an error."""

    def get_cache_path(self) -> str:
        from wakeline.caches import cache_folder  # here, so that kernels do not depend on that file

        return str(cache_folder() / "kernels" / self.get_suitable_cache_subpath(self._py_file))


class _Places(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (*CompileResultCacheImpl._locator_classes, _LastResort)


class KernelCache(FunctionCache):  # type: ignore[misc]
    _impl_class = _Places

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        digest = _code_digest(Path(function.__code__.co_filename))
        self._cache_file = _Entries(self.cache_path, self._impl.filename_base, digest)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would load its whole compiler first, for 0.3 s. Machine code needs only the allocator.
        rtsys.initialize(context)
        if (compiled := self._load_overload(signature, context)) is None:
            _announce()
        return compiled


class _BorrowedCache(KernelCache):
    """For a kernel of another package, whose version stands for its callees."""

    def __init__(self, function: Any, version: str) -> None:
        super().__init__(function)
        self._version = version

    def _index_key(self, signature: Any, codegen: Any) -> object:
        return signature, codegen.magic_tuple(), self._version  # Numba's key for a closure differs in every process


def keep_kernels(package: ModuleType, version: str) -> None:
    """Cache the kernels in a package's modules, where it would compile them again in every process."""
    for module in [each for name, each in list(sys.modules.items()) if name.startswith(f"{package.__name__}.")]:
        for each in vars(module).values():
            if isinstance(each, Dispatcher) and isinstance(each._cache, NullCache):
                each._cache = _BorrowedCache(each.py_func, version)


@cache
def _announce() -> None:
    """Say once why a command pauses, if a person is watching."""
    if sys.stderr.isatty():
        print("Compiling code for this command. This is done once, and may take up to a minute.", file=sys.stderr)


class _Entries(IndexDataCacheFile):  # type: ignore[misc]
    """One file for each signature, named after the code. Numba's index and its numbered files can fall out of step."""

    def __init__(self, folder: str, kernel_name: str, code_digest: str) -> None:
        super().__init__(folder, kernel_name, None)
        self._kernel_name, self._code_digest = kernel_name, code_digest

    def load(self, key: object) -> Any:
        with suppress(OSError):
            return self._load_data(self._file_name(key))

    def save(self, key: object, compiled: Any) -> None:
        with suppress(OSError):  # on a full disk the kernel still runs, and is compiled again next time
            self._save_data(self._file_name(key), compiled)
            for file in Path(self._cache_path).glob(f"{self._kernel_name}.*"):
                if self._code_digest not in file.name:
                    file.unlink()

    def _file_name(self, key: object) -> str:
        return f"{self._kernel_name}.{self._code_digest}.{_digest(repr(key).encode())}.nbc"


@cache
def _code_digest(source: Path) -> str:
    """Cover all that a file imports, because a kernel's machine code holds its callees and their constants too."""
    reached, waiting = {source}, [source]
    while waiting:
        waiting += (new := _read(waiting.pop())[1] - reached)
        reached |= new
    return _digest(" ".join([numba.__version__, *sorted(_read(file)[0] for file in reached)]).encode())


@cache
def _read(source: Path) -> tuple[str, set[Path]]:
    """Return a file's digest, and the files that it imports. A package stands for all its modules."""
    code = source.read_bytes()
    places = [_SOURCES.joinpath(*name.decode().split(".")) for name in _IMPORT.findall(code)]
    files = (place.rglob("*.py") if place.is_dir() else [place.with_suffix(".py")] for place in places)
    return _digest(code), set().union(*files)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
