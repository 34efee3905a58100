"""Finding the manoeuvres that a user names, or shows in a table of examples."""

from collections.abc import Iterable, Sequence
from functools import partial

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.formats.sheets import Table
from wakeline.partitions.pieces import Piece, Shelf
from wakeline.partitions.work import Executor
from wakeline.progress import say
from wakeline.recognition.corrections import corrected
from wakeline.recognition.labels import FAMILIES, label_scene
from wakeline.recognition.matches import DTYPES, Match, best_first, matches_table, name_key
from wakeline.recognition.namesakes import replaced, with_namesakes
from wakeline.recognition.scenes import Scenes, scene_of
from wakeline.recognition.ways import Way, find_shown
from wakeline.selection.marked_spans import read_corrections, read_examples


def find_matches(
    shelf: Shelf,
    work: Executor,
    examples: Table | None = None,
    maneuver: str | Sequence[str] | None = None,
    corrections: Table | None = None,
    *,
    shown_in: Shelf | None = None,
) -> pd.DataFrame:
    """Return every match, the best first, near misses included.

    The manoeuvres are those named, else those of the examples, else the built-in ones. `shown_in` holds the
    recordings that the examples name, if the shelf does not.
    """
    scenes = Scenes(shelf)
    shown = [] if examples is None else read_examples(examples, Scenes(shown_in) if shown_in else scenes)
    families = {each.name: each.family for each in shown}
    built_in = {name: family for name, family in FAMILIES.items() if name_key(name) not in map(name_key, families)}
    names = _named(maneuver, families | built_in) if maneuver else list(families or built_in)
    families |= {name: family for name, family in built_in.items() if name in names or not shown}
    overrides = {} if corrections is None else read_corrections(corrections, scenes, families)
    # A manoeuvre's whole family is looked for, so that asking for one name does not change what it finds.
    shown = [each for each in shown if each.family in {families[name] for name in names}]
    for name in replaced(shown):
        say(f"{name!r} is matched against your examples, in place of the built-in one. Rename them to have both.")
    units = [(piece, overrides.get(name, [])) for name, piece in shelf.pieces.items()]
    return best_first(work.table(partial(_matches, shown, names, bool(maneuver)), units, "Recognizing", DTYPES))


def _matches(shown: list[Way], names: list[str], only_named: bool, unit: tuple[Piece, list[Match]]) -> pd.DataFrame:
    piece, corrections = unit
    scene = scene_of(piece.recording())
    built_in = [name for name in names if name not in {each.name for each in shown}]
    found = with_namesakes(scene, find_shown(scene, shown), shown)
    found += label_scene(scene, built_in) if built_in else []
    matches = corrected(found, corrections)
    return matches_table([(scene.recording, [match for match in matches if not only_named or match.maneuver in names])])


def _named(maneuver: str | Sequence[str], known: Iterable[str]) -> list[str]:
    by_key = {name_key(name): name for name in known}
    asked = [maneuver] if isinstance(maneuver, str) else list(maneuver)
    if unknown := [name for name in asked if name_key(name) not in by_key]:
        raise WakelineError(
            f"--maneuver {unknown[0]}: there is no such manoeuvre. Name one of {', '.join(sorted(by_key.values()))}, "
            "or show it in a table of --examples."
        )
    return [by_key[name_key(name)] for name in asked]
