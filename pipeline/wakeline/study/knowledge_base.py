"""A user's knowledge base, in a study or by itself: opening, building and auditing it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.knowledge import library
from wakeline.learning.knowledge.build import Build, built_in
from wakeline.learning.knowledge.sources import own_units
from wakeline.learning.knowledge.store import INDEX, Base
from wakeline.learning.knowledge.story import LABELS, label_named
from wakeline.overwriting import owning
from wakeline.runtime.documents import validated
from wakeline.runtime.storage import from_document
from wakeline.study import layout

_USUAL_ENTRIES = 1000
_SAMPLED_KINDS = (AIR, SEA, AIR)
_OWN_STREAM = 1  # so that no seed repeats the built-in base


def open_base(base: PathLike | None, kinds: Sequence[int] = (AIR, SEA), with_excluded: bool = False) -> Base:
    """Return the user's base, if there is one, together with the built-in one."""
    folder = _folder(base)
    if not folder.is_dir() and folder.parts[-2:] != layout.KNOWLEDGE.parts:
        raise WakelineError(f"{folder}: no such knowledge base. Check the path, or make one with `wakeline kb build`.")
    own = [folder] if (folder / INDEX).exists() else []
    excluded = () if with_excluded else library.read_exclusions(_exclusions(folder))
    return Base.read([*own, *map(built_in, kinds)], excluded)


def build_base(
    base: PathLike | None,
    added: Sequence[Path],
    removed: Sequence[Path],
    settings: Mapping[str, int],
    scheduler: str | None,
) -> dict[str, int]:
    """Bring a base up to date with its recipe, changed by these sources and settings, and count its runs."""
    folder = _folder(base)
    if missing := [path for path in added if not path.exists()]:
        raise WakelineError(f"{missing[0]}: no such file or folder. Check the path.")
    old = library.read_recipe(folder) or library.BaseRecipe(entries=0 if added else _USUAL_ENTRIES)
    gone = library.from_base(removed, folder)
    if unknown := [path for path, name in zip(removed, gone, strict=True) if name not in old.sources]:
        raise WakelineError(f"{unknown[0]}: was never added to {folder}. Its recipe.json lists what was.")
    sources = [name for name in dict.fromkeys(old.sources + library.from_base(added, folder)) if name not in gone]
    recipe = validated(library.BaseRecipe, {**old.model_dump(), **settings, "sources": sources}, "kb build")
    paths = [(folder.resolve() / name).resolve() for name in recipe.sources]
    if missing := [path for path in paths if not path.exists()]:
        raise WakelineError(f"{missing[0]}: is a source of {folder}, and has gone. Restore it, or pass it to --remove.")
    with owning(folder):  # `read_recipe` has refused a folder in which other files bear a base's names
        build = Build(folder, scheduler)
        build.add(own_units(paths, recipe.variations, recipe.seed))
        library.write_recipe(recipe, folder)  # once the sources are known to be sound
        build.sample(recipe.entries, _SAMPLED_KINDS, (_OWN_STREAM, recipe.seed))
        return build.finish()


def entries_in(base: PathLike | None, labels: Sequence[str]) -> pd.DataFrame:
    wanted = {label_named(label, LABELS[AIR] + LABELS[SEA], "of the recogniser") for label in labels}
    index = open_base(base, with_excluded=True).index
    for label in wanted:
        index = index[index["entry"].isin(index["entry"][index["label"] == label])]
    listed = {name: (name, "first") for name in ("kind", "source", "entity")}
    table = index.groupby("entry", sort=False).agg(**listed, labels=("story", "first"), quality=("quality", "mean"))
    table = table.reset_index().round({"quality": 1})
    table["excluded"] = table["entry"].isin(library.read_exclusions(_exclusions(_folder(base))))
    return table


def stored_entry(entry: str, base: PathLike | None) -> dict[str, Any]:
    opened = open_base(base, with_excluded=True)
    stored = opened.entry(_entry_named(entry, opened))
    stored["excluded"] = stored["entry"] in library.read_exclusions(_exclusions(_folder(base)))
    stored["controller"] = from_document(stored["controller"])
    return stored


def exclude_entry(entry: str, reason: str, base: PathLike | None) -> Path:
    path = _exclusions(_folder(base))
    library.add_exclusion(path, _entry_named(entry, open_base(base, with_excluded=True)), reason)
    return path


def _folder(base: PathLike | None) -> Path:
    return layout.KNOWLEDGE if base is None else Path(base)


def _exclusions(folder: Path) -> Path:
    """A study's are among its data, so that they outlast its build folder."""
    in_study = folder.parts[-2:] == layout.KNOWLEDGE.parts
    return folder.parents[1] / layout.EXCLUSIONS if in_study else folder / layout.EXCLUSIONS.name


def _entry_named(text: str, base: Base) -> str:
    entries = base.index["entry"]
    found = entries[entries.str.startswith(text.strip().lower())].unique()
    if len(found) != 1:
        cause = f"{len(found):,} entries begin so" if len(found) else "there is no such entry"
        raise WakelineError(f"Entry {text!r:.60}: {cause}. Give an id from `wakeline kb list`.")
    return str(found[0])
