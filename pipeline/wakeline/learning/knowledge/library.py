"""What a user keeps beside a base: what it is built from, and the entries that they have excluded."""

import os
from collections.abc import Iterable
from pathlib import Path

from pydantic import Field

from wakeline.errors import WakelineError
from wakeline.files import write_json
from wakeline.formats.sheets import append_rows, read_sheet
from wakeline.learning.knowledge.store import INDEX
from wakeline.runtime.documents import Document, read_json, validated

_RECIPE = "recipe.json"
MAX_ENTRIES = 1_000_000


class BaseRecipe(Document):
    entries: int = Field(default=0, ge=0, le=MAX_ENTRIES)
    """Sampled runs, beyond those of the built-in base."""
    variations: int = Field(default=4, ge=0, le=10_000)
    """Of each of the user's scenarios."""
    seed: int = Field(default=0, ge=0)
    sources: list[str] = Field(default_factory=list)
    """Scenarios, controllers and folders of them, from the base's folder."""


def read_recipe(folder: Path) -> BaseRecipe | None:
    path = folder / _RECIPE
    if not path.exists() and (folder / INDEX).exists():
        raise WakelineError(f"{folder}: holds an {INDEX} that is no knowledge base's. Choose another folder.")
    return validated(BaseRecipe, read_json(path), path) if path.exists() else None


def write_recipe(recipe: BaseRecipe, folder: Path) -> None:
    write_json(recipe.model_dump(), folder / _RECIPE)


def from_base(paths: Iterable[Path], folder: Path) -> list[str]:
    return [Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix() for path in paths]


def read_exclusions(path: Path) -> set[str]:
    return set(read_sheet(path, {"entry": "text"})["entry"].str.lower()) if path.exists() else set()


def add_exclusion(path: Path, entry: str, reason: str) -> None:
    if entry not in read_exclusions(path):
        append_rows(path, [{"entry": entry, "reason": reason}])
