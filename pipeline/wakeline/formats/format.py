"""What a module of this package offers, as `FORMAT`, to have its files read. Any other file is taken for a table."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from wakeline.formats.containers import Content
from wakeline.formats.tables.columns import Hints
from wakeline.traces.cleaning.reports import Reports


@dataclass(frozen=True)
class Format:
    """Every format's module is imported for every file, so it leaves slow imports to `read`."""

    recognises: Callable[[bytes], bool]  # by the start of the file
    read: Callable[[Content, Hints], Reports]
    raw: bool = False  # it is binary, or prescribes its encoding; any other is given UTF-8


@cache
def known_formats() -> list[Format]:
    from wakeline import (
        formats,
    )  # here, since at the top it would tie the readers' kernels to every file of the package

    modules = (import_module(module.name) for module in pkgutil.iter_modules(formats.__path__, f"{formats.__name__}."))
    return [module.FORMAT for module in modules if hasattr(module, "FORMAT")]
