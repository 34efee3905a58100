"""Figures whose examples follow straight on from each other, as in an aerobatic schedule."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from wakeline.recognition.matches import BOUNDARY, IN_ORDER_POINTS, Match, comes_next

_LEAST_FIGURES = 5  # fewer may follow each other by chance


def held_to_order(matches: Sequence[Match], follows: Mapping[str, Collection[str]]) -> list[Match]:
    """Return the matches, with points taken from each stray figure of an entity that flies a schedule.

    The way to the display line, and the lines between figures, often look like some figure. A true one has at least
    one of its two neighbours. `follows` holds, for each figure, those that its examples come straight after.
    """
    scheduled = {name for later, earlier in follows.items() if earlier for name in (later, *earlier)}
    flown, strays = defaultdict(list), set[Match]()
    for match in sorted(matches, key=lambda match: match.start_s):
        if match.quality >= BOUNDARY and match.maneuver in scheduled:
            flown[match.entity, match.family].append(match)
    for figures in flown.values():
        in_order = {
            match
            for one, other in pairwise(figures)
            if one.maneuver in follows.get(other.maneuver, ()) and comes_next(*one[1:3], *other[1:3])
            for match in (one, other)
        }
        if len(in_order) >= max(_LEAST_FIGURES, len(figures) / 2):
            strays |= set(figures) - in_order
    return [
        match._replace(quality=match.quality - 2 * IN_ORDER_POINTS, reason="was flown out of the examples' order")
        if match in strays
        else match
        for match in matches
    ]
