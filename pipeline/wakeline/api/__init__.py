"""One function per command, taking paths or DataFrames. Each is imported when first used; the stub lists them."""

import inspect
import os
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import lazy_loader

from wakeline.overwriting import PathLike, guarding

_OUTPUTS = ("output", "summary", "events", "timeline", "grading", "picture")  # a path in any other argument is an input
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    found = _load(name)
    # The console serves many calls, and each of those is guarded alone.
    globals()[name] = _guarded(found) if inspect.isfunction(found) and name != "console" else found
    return globals()[name]


def _guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return the function, made to replace no file that it reads and none of the user's that it was not given."""

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        given = dict(zip(inspect.signature(function).parameters, arguments, strict=False)) | options
        outputs = _paths(given.pop(name, None) for name in _OUTPUTS)
        with guarding(function.__name__, _paths(given.values()), outputs):
            return function(*arguments, **options)

    call.__module__ = __name__  # where pickle finds it
    return call


def _paths(values: Iterable[Any]) -> list[PathLike]:
    listed = (each for value in values for each in (value if isinstance(value, list | tuple) else [value]))
    return [each for each in listed if isinstance(each, str | os.PathLike)]
