"""Several entities learned in one go, so that no two of them wait on each other."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from wakeline.learning.network.extract import extract_network, suitable
from wakeline.learning.network.surroundings import Surroundings
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration

_NAMED = 100.0  # a role that the user names outweighs any sign of who follows


def extract_members(
    members: Mapping[str, Sequence[Demonstration]], *, literal: bool = False
) -> dict[str, ControllerSpec]:
    """Return each member's network, the leaders first.

    Two that move together could each be said to keep station on the other, and would then go nowhere. So the members
    are ranked, and none refers to a companion below it.
    """
    usable = {name: suitable(shown)[0] for name, shown in members.items()}
    leadership, companions = dict.fromkeys(members, 0.0), []
    for one, other in combinations(members, 2):
        pairs = [(shown, mate) for shown in usable[one] for mate in usable[other] if _overlap(shown, mate)]
        if signs := [sign for shown, mate in pairs if (sign := _follows(shown, mate)) is not None]:
            leadership[one] -= float(np.mean(signs))
            leadership[other] += float(np.mean(signs))
            companions.append({one, other})
    ranks = sorted(members, key=lambda name: -leadership[name])
    networks = {}
    for rank, name in enumerate(ranks):
        below = [
            shown.entity_id for other in ranks[rank + 1 :] if {name, other} in companions for shown in members[other]
        ]
        spec = extract_network(members[name], literal=literal, ignored=below)
        networks[name] = spec.model_copy(update={"name": name})
    return networks


def _overlap(one: Demonstration, other: Demonstration) -> bool:
    return (
        one.recording is other.recording
        and one.entity != other.entity
        and one.start_s < other.end_s
        and other.start_s < one.end_s
    )


def _follows(shown: Demonstration, mate: Demonstration) -> float | None:
    """Return how plainly we follow another member, or None if we never move together."""
    sign = Surroundings(shown).following(shown.entity, mate.entity)
    named = float(mate.entity_id in shown.roles.values()) - float(shown.entity_id in mate.roles.values())
    return None if sign is None else sign + _NAMED * named
