"""Which recordings cover the same hours, as when each vessel has a file of her own."""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

from wakeline.formats.tables.counts import EPOCH_FROM_S


class Holding(NamedTuple):
    """What one recording holds."""

    first_s: float
    last_s: float
    ids: Collection[str]


def periods_of(recordings: Iterable[Holding]) -> list[int]:
    """Return each recording's period, numbered from 0 in order of time. Recordings that overlap share one.

    Separate runs on one clock stay apart: those with no date, those with an entity in common, and a set that all begin
    at one nominal instant.
    """
    recordings = list(recordings)
    if len({each.first_s for each in recordings}) == 1:
        return list(range(len(recordings)))
    numbers, number, end_s, seen = {}, -1, -math.inf, set[str]()
    for place, each in sorted(enumerate(recordings), key=lambda pair: pair[1].first_s):
        if not (EPOCH_FROM_S <= each.first_s < end_s and seen.isdisjoint(each.ids)):
            number, end_s, seen = number + 1, each.last_s, set()
        numbers[place], end_s = number, max(end_s, each.last_s)
        seen.update(each.ids)
    return [numbers[place] for place in sorted(numbers)]
