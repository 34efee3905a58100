"""The knowledge base: building it, auditing it, and searching it by example."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from wakeline.api.selection import Roles, select
from wakeline.errors import WakelineError
from wakeline.files import PathLike, write_json
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.output import check_extension, write_table
from wakeline.formats.recordings import Sources
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.knowledge import library
from wakeline.learning.knowledge import search as searching
from wakeline.learning.knowledge.build import Build, built_in
from wakeline.learning.knowledge.example import example_of
from wakeline.learning.knowledge.sources import own_units
from wakeline.learning.knowledge.store import INDEX, Base
from wakeline.learning.knowledge.story import LABELS, label_named
from wakeline.overwriting import claim, owning
from wakeline.runtime.documents import validated
from wakeline.runtime.storage import from_document, write_controller
from wakeline.study import layout

_MOST_HITS = 100
_USUAL_ENTRIES = 1000
_SAMPLED_KINDS = (AIR, SEA, AIR)
_OWN_STREAM = 1  # so that no seed repeats the built-in base


def search(
    recordings: Sources,
    output: PathLike | None = None,
    *,
    entity: str | None = None,
    recording: str | None = None,
    start: Moment = None,
    end: Moment = None,
    roles: Roles = None,
    add: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    correct: str | Sequence[str] | Mapping[str, str] = (),
    generality: float = searching.USUAL_GENERALITY,
    hits: int = 5,
    base: PathLike | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Return controllers that behave like an entity, the best first.

    With `output`, each is written beside it and `controller` holds its path from there; without, the controller itself.
    `attrs["labels"]` holds the labels that were searched for.
    """
    if not 0 <= generality <= 1:
        raise WakelineError(f"--generality: {generality} is out of range. Give 0 (literal) to 1 (general).")
    if not 1 <= hits <= _MOST_HITS:
        raise WakelineError(f"--hits: {hits} is out of range. Give 1 to {_MOST_HITS}.")
    if output is not None:
        check_extension(output)
    shown = select(recordings, entity=entity, recording=recording, start=start, end=end, roles=roles, **reading)
    longest = max(shown, key=lambda each: each.duration_s)
    example = example_of(longest, _listed(add), _listed(drop), _corrections(correct))
    (found,) = searching.search([example], open_base(base, [longest.kind]), hits, generality)
    whole = len(shown) == 1 and example.shown.end_s == longest.end_s
    used = "" if whole else f" The example is {example.shown}; choose another with --recording, --start and --end."
    table = pd.DataFrame(
        {
            "rank": range(1, len(found) + 1),
            "quality": [round(hit.quality, 1) for hit in found],
            "labels": [" ".join(hit.flown) for hit in found],
            "controller": [hit.controller for hit in found],
            "track_error_m": [round(hit.track_error_m, 1) for hit in found],
            "entries": [" ".join(hit.entries) for hit in found],
            "note": [hit.note + used for hit in found],
        }
    )
    if output is not None:
        table["controller"] = [f"{Path(output).stem}.{rank}.json" for rank in table["rank"]]
        for name in table["controller"]:
            claim(Path(output).with_name(name))
        for name, hit in zip(table["controller"], found, strict=True):
            write_controller(hit.controller, Path(output).with_name(name))
        write_table(table, output)
    table.attrs["labels"] = example.labels
    return table


def _listed(labels: str | Sequence[str]) -> list[str]:
    return [part for each in ([labels] if isinstance(labels, str) else labels) for part in each.split(",") if part]


def _corrections(correct: str | Sequence[str] | Mapping[str, str]) -> Mapping[str, str]:
    if isinstance(correct, Mapping):
        return correct
    pairs = [each.partition("=") for each in _listed(correct)]
    for old, _, new in pairs:
        if not new:
            raise WakelineError(f"--correct: {old!r:.60} names no new label. Write OLD=NEW, as in crank=beam.")
    return {old: new for old, _, new in pairs}


def open_base(base: PathLike | None, kinds: Sequence[int] = (AIR, SEA), with_excluded: bool = False) -> Base:
    """Return the user's base, if there is one, together with the built-in one."""
    folder = _folder(base)
    if not folder.is_dir() and folder.parts[-2:] != layout.KNOWLEDGE.parts:
        raise WakelineError(f"{folder}: no such knowledge base. Check the path, or make one with `wakeline kb build`.")
    own = [folder] if (folder / INDEX).exists() else []
    excluded = () if with_excluded else library.read_exclusions(_exclusions(folder))
    return Base.read([*own, *map(built_in, kinds)], excluded)


def _folder(base: PathLike | None) -> Path:
    return layout.KNOWLEDGE if base is None else Path(base)


def _exclusions(folder: Path) -> Path:
    """A study's are among its data, so that they outlast its build folder."""
    in_study = folder.parts[-2:] == layout.KNOWLEDGE.parts
    return folder.parents[1] / layout.EXCLUSIONS if in_study else folder / layout.EXCLUSIONS.name


def kb_build(
    base: PathLike | None = None,
    *,
    add: PathLike | Sequence[PathLike] = (),
    remove: PathLike | Sequence[PathLike] = (),
    entries: int | None = None,
    variations: int | None = None,
    seed: int | None = None,
    scheduler: str | None = None,
) -> dict[str, int]:
    """Build or bring up to date a base, and return what became of its runs. It remembers its sources and settings."""
    folder = _folder(base)
    added, removed = ([Path(each) for each in _several(paths)] for paths in (add, remove))
    if missing := [path for path in added if not path.exists()]:
        raise WakelineError(f"{missing[0]}: no such file or folder. Check the path.")
    old = library.read_recipe(folder) or library.Recipe(entries=0 if added else _USUAL_ENTRIES)
    gone = library.from_base(removed, folder)
    if unknown := [path for path, name in zip(removed, gone, strict=True) if name not in old.sources]:
        raise WakelineError(f"{unknown[0]}: was never added to {folder}. Its recipe.json lists what was.")
    sources = [name for name in dict.fromkeys(old.sources + library.from_base(added, folder)) if name not in gone]
    given = {"entries": entries, "variations": variations, "seed": seed, "sources": sources}
    given = {key: value for key, value in given.items() if value is not None}
    recipe = validated(library.Recipe, old.model_dump() | given, "kb build")
    paths = [(folder.resolve() / name).resolve() for name in recipe.sources]
    if missing := [path for path in paths if not path.exists()]:
        raise WakelineError(f"{missing[0]}: is a source of {folder}, and has gone. Restore it, or pass it to --remove.")
    with owning(folder):  # `read_recipe` has refused a folder in which other files bear a base's names
        build = Build(folder, scheduler)
        build.add(own_units(paths, recipe.variations, recipe.seed))
        library.write_recipe(recipe, folder)  # once the sources are known to be sound
        build.sample(recipe.entries, _SAMPLED_KINDS, (_OWN_STREAM, recipe.seed))
        return build.finish()


def _several(paths: PathLike | Sequence[PathLike]) -> Sequence[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def kb_list(
    base: PathLike | None = None, output: PathLike | None = None, *, labels: str | Sequence[str] = ()
) -> pd.DataFrame:
    """Return the entries that have at least these labels, built-in and excluded ones too."""
    wanted = {label_named(label, LABELS[AIR] + LABELS[SEA], "of the recogniser") for label in _listed(labels)}
    index = open_base(base, with_excluded=True).index
    for label in wanted:
        index = index[index["entry"].isin(index["entry"][index["label"] == label])]
    listed = {name: (name, "first") for name in ("kind", "source", "entity")}
    table = index.groupby("entry", sort=False).agg(**listed, labels=("story", "first"), quality=("quality", "mean"))
    table = table.reset_index().round({"quality": 1})
    table["excluded"] = table["entry"].isin(library.read_exclusions(_exclusions(_folder(base))))
    if output is not None:
        write_table(table, output)
    return table


def kb_show(entry: str, output: PathLike | None = None, *, base: PathLike | None = None) -> dict[str, Any]:
    """Return all that is stored of an entry. Write its picture, its controller (.json) or its scenario (.yaml)."""
    opened = open_base(base, with_excluded=True)
    stored = opened.entry(_entry_named(entry, opened))
    stored["excluded"] = stored["entry"] in library.read_exclusions(_exclusions(_folder(base)))
    stored["controller"] = from_document(stored["controller"])
    extension = output and check_extension(output, (".png", ".svg", ".pdf", ".json", ".yaml"))
    if output and extension == ".json":
        write_controller(stored["controller"], output)
    elif output and extension == ".yaml":
        write_json(stored["scenario"], output)  # JSON is YAML
    elif output:
        from wakeline.report.entry_picture import entry_picture
        from wakeline.report.pictures import save_picture

        save_picture(entry_picture(stored), output)
    return stored


def kb_exclude(entry: str, *, reason: str = "", base: PathLike | None = None) -> Path:
    """Keep an entry out of every search, and return the table in which that is noted."""
    path = _exclusions(_folder(base))
    library.add_exclusion(path, _entry_named(entry, open_base(base, with_excluded=True)), reason)
    return path


def _entry_named(text: str, base: Base) -> str:
    entries = base.index["entry"]
    found = entries[entries.str.startswith(text.strip().lower())].unique()
    if len(found) != 1:
        cause = f"{len(found):,} entries begin so" if len(found) else "there is no such entry"
        raise WakelineError(f"Entry {text!r:.60}: {cause}. Give an id from `wakeline kb list`.")
    return str(found[0])
