"""A search of the knowledge base, as a table of controllers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from wakeline.files import PathLike
from wakeline.formats.output import write_table
from wakeline.learning.knowledge import search as searching
from wakeline.learning.knowledge.example import example_of
from wakeline.overwriting import claim
from wakeline.recognition.matches import Match
from wakeline.runtime.storage import write_controller
from wakeline.study.knowledge_base import open_base
from wakeline.traces.demonstration import Demonstration

USUAL_HITS = 5


def hits_for(
    shown: Sequence[Demonstration],
    base: PathLike | None,
    hits: int = USUAL_HITS,
    generality: float = searching.USUAL_GENERALITY,
    add: Sequence[str] = (),
    drop: Sequence[str] = (),
    correct: Mapping[str, str] | None = None,
    corrections: Sequence[Match] = (),
) -> pd.DataFrame:
    """Return the hits for the longest of the demonstrations. `attrs["labels"]` holds what was searched for."""
    longest = max(shown, key=lambda each: each.duration_s)
    example = example_of(longest, add, drop, correct or {}, corrections)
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
    table.attrs["labels"], table.attrs["roles"] = example.labels, dict(example.shown.roles)
    return table


def write_hits(hits: pd.DataFrame, output: Path) -> pd.DataFrame:
    """Write the table with its controllers beside it, and return it with their files' names in their place."""
    names = [f"{output.stem}.{rank}.json" for rank in hits["rank"]]
    for name in names:
        claim(output.with_name(name))
    for name, controller in zip(names, hits["controller"], strict=True):
        write_controller(controller, output.with_name(name))
    write_table(table := hits.assign(controller=names), output)
    return table
