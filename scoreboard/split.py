"""The rule that splits each case into a tuning part and a test part. It was fixed before any tuning: do not change it.

Units (vessels, flights or meetings) are put in the order of the SHA-256 of their names, and dealt out like cards.
"""

from collections.abc import Iterable
from hashlib import sha256
from typing import Literal

Part = Literal["tuning", "test"]

LEARNED_SHARE = 2 / 3  # of one person's own track; the rest is held out


def own_controllers(units: Iterable[str], part: Part) -> list[str]:
    """Return a part's units, where each gets a controller of its own. Every second one is for the test."""
    return sorted(_shuffled(units)[part == "test" :: 2])


def one_controller(units: Iterable[str], part: Part, most: int | None = None) -> dict[str, str]:
    """Return whether each unit is to `train` or to `test` on, where all teach one controller.

    Every third one is for the test, whose controller learns from all the others. Tuning splits those others again.
    """
    dealt = _shuffled(units)[:most]
    if part == "tuning":
        del dealt[2::3]
    return {unit: "test" if place % 3 == 2 else "train" for place, unit in enumerate(dealt)}


def _shuffled(units: Iterable[str]) -> list[str]:
    return sorted(set(units), key=lambda unit: sha256(unit.encode()).digest())
