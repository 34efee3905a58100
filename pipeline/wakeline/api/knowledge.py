"""The knowledge base: building it, auditing it, and searching it by example."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.files import PathLike, write_json
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading
from wakeline.formats.output import check_extension, write_table
from wakeline.formats.recordings import Sources
from wakeline.learning.knowledge import search as searching
from wakeline.runtime.storage import write_controller
from wakeline.selection.demonstrations import Roles, select
from wakeline.study.hits import USUAL_HITS, hits_for, write_hits
from wakeline.study.knowledge_base import build_base, entries_in, exclude_entry, stored_entry

_MOST_HITS = 100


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
    hits: int = USUAL_HITS,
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
    table = hits_for(shown, base, hits, generality, _listed(add), _listed(drop), _corrections(correct))
    return table if output is None else write_hits(table, Path(output))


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
    added, removed = ([Path(each) for each in _several(paths)] for paths in (add, remove))
    settings = {"entries": entries, "variations": variations, "seed": seed}
    return build_base(
        base, added, removed, {key: value for key, value in settings.items() if value is not None}, scheduler
    )


def _several(paths: PathLike | Sequence[PathLike]) -> Sequence[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def kb_list(
    base: PathLike | None = None, output: PathLike | None = None, *, labels: str | Sequence[str] = ()
) -> pd.DataFrame:
    """Return the entries that have at least these labels, built-in and excluded ones too."""
    table = entries_in(base, _listed(labels))
    if output is not None:
        write_table(table, output)
    return table


def kb_show(entry: str, output: PathLike | None = None, *, base: PathLike | None = None) -> dict[str, Any]:
    """Return all that is stored of an entry. Write its picture, its controller (.json) or its scenario (.yaml)."""
    stored = stored_entry(entry, base)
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
    return exclude_entry(entry, reason, base)
