"""The actions, found by the names of their modules.

`actions/flee.py` defines `Flee`, and may define `FleeBatch`. A package keeps the two in `action.py` and `batch.py`.
"""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from pydantic.alias_generators import to_pascal

from wakeline.runtime.action import Action, Batch

_ACTIONS = "wakeline.runtime.actions"
_IS_PACKAGE = {name: is_package for _, name, is_package in iter_modules(import_module(_ACTIONS).__path__)}


def _module(name: str, part: str) -> ModuleType:
    return import_module(f"{_ACTIONS}.{name}" + f".{part}" * _IS_PACKAGE[name])


ACTIONS: dict[str, type[Action]] = {name: getattr(_module(name, "action"), to_pascal(name)) for name in _IS_PACKAGE}


def batch_class(name: str) -> type[Batch[Any]]:
    return getattr(_module(name, "batch"), f"{to_pascal(name)}Batch", Batch)
