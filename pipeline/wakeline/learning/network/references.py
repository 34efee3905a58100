"""Whom a step may refer to in each demonstration, and how probable each choice is before the steering is looked at."""

from collections.abc import Iterator, Sequence

import numpy as np

from wakeline.learning.network.likelihood import ABSENT, References
from wakeline.learning.network.surroundings import GROUND, INTERVAL_S, Surroundings

# Log odds
_BY_CHANCE = 14.0  # against a stranger in a single demonstration, where one always fits some bend
_CHANGE_OF_SHIP = 4.0  # against a role that is now one ship's and now another's, though the first is there each time
_MOST_FOR_COMPANY = 4.0
_CLOSE_S = 90.0  # company counts within so much running of each other,
_COMPANY_INTERVALS = 2.0  # and so many of the shortest intervals in it are worth log odds of 1


class ReferencePrior:
    def __init__(self, everywhere: Sequence[Surroundings]) -> None:
        self.everywhere = everywhere
        names = dict.fromkeys(name for each in everywhere for name in each.named)
        self.named = [tuple(each.named.get(name, ABSENT) for each in everywhere) for name in names]
        ids = [{each.id_of(who): who for who in each.neighbours} for each in everywhere]
        self.namesakes = [tuple(each[id_] for each in ids) for id_ in ids[0] if all(id_ in each for each in ids)]
        self._costs: dict[References, float] = dict.fromkeys([(GROUND,) * len(everywhere), *self.named], 0.0)

    def choices(self, home: int, suited: References) -> Iterator[References]:
        """Yield the choices that share one demonstration's entity: its role or its namesakes, and those `suited`."""
        entity_id = self.everywhere[home].id_of(suited[home])
        namesakes = [each.recording.places.get(entity_id, ABSENT) for each in self.everywhere]
        role = next((each for each in self.named if each[home] == suited[home]), namesakes)
        options = zip(role, suited, self.everywhere, strict=True)
        likely = tuple(who if who in around.neighbours else other for who, other, around in options)
        yield from dict.fromkeys([likely, suited])

    def cost(self, references: References) -> float:
        """Return the log of the prior odds against them. Each different id is one choice among the neighbours."""
        if references not in self._costs:
            present = [(each, who) for each, who in zip(self.everywhere, references, strict=True) if who != ABSENT]
            ids = {each.id_of(who) for each, who in present}
            choice = len(ids) * np.log(1 + max(len(each.neighbours) for each in self.everywhere))
            changed = len(ids) > 1 and any(np.equal(who, references).any() for who in self.namesakes)
            chance = _BY_CHANCE / len(self.everywhere) ** 2 - sum(_company(*each) for each in present)
            self._costs[references] = float(choice + changed * _CHANGE_OF_SHIP + max(chance, -_MOST_FOR_COMPANY))
        return self._costs[references]


def _company(around: Surroundings, entity: int) -> float:
    """Return the log odds that an entity's company is no chance, which grow with the time and the closeness."""
    together = around.together(entity)
    apart_s = np.abs(around.offsets_m(entity, around.time_s[:-1])[together] / around.velocity_mps[together])
    closeness = np.clip(np.log(_CLOSE_S / np.maximum(apart_s, 1.0)), 0.0, 1.0)
    return float(closeness @ np.diff(around.time_s)[together] / (_COMPANY_INTERVALS * INTERVAL_S[around.airborne]))
