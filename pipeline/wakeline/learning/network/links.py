"""Links between steps, from when each ran and when its goal held."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from wakeline.runtime.steps import Link

_WEAKEST_FIRST: tuple[Link, ...] = ("interrupting", "ordering", "enabling", "permanent")


class Showing(NamedTuple):
    """One step in one demonstration."""

    start_s: float
    end_s: float
    goal_s: tuple[float, float] | None  # from and until; None if it was never reached


Showings: TypeAlias = Mapping[Any, Showing]  # by demonstration


def link(earlier: Showing, later: Showing) -> Link | None:
    """Return what one demonstration supports, or None where the two merely ran side by side."""
    if earlier.goal_s is None or earlier.goal_s[0] > later.start_s:
        return "interrupting" if earlier.end_s <= later.start_s else None
    if earlier.goal_s[1] <= later.start_s:
        return "ordering"
    return "permanent" if earlier.goal_s[1] >= later.end_s else "enabling"


def build_links(steps: Sequence[Showings], aside: Collection[int] = ()) -> list[dict[int, Link]]:
    """Return each step's links to earlier ones: the weakest that all demonstrations support, less those implied.

    Nothing waits for the steps `aside`, which do not steer.
    """
    links: list[dict[int, Link]] = []
    ancestors: list[set[int]] = []
    for number, later in enumerate(steps):
        own: dict[int, Link] = {}
        implied: set[int] = set()
        for before in reversed(range(number)):
            found = [link(steps[before][shown], later[shown]) for shown in later if shown in steps[before]]
            if None in found or before in aside:
                continue
            weakest: Link = next((each for each in _WEAKEST_FIRST if each in found), "ordering")
            if before not in implied or weakest in ("permanent", "enabling"):
                own[before] = weakest
                implied |= {before, *ancestors[before]}
        links.append(dict(sorted(own.items())))
        ancestors.append(implied)
    return links
