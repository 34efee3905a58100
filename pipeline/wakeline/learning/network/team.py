"""Several entities learned in one go, so that no two of them wait on each other."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from wakeline.learning.network.extract import check_suitable, extract_network
from wakeline.learning.network.leading import following
from wakeline.learning.network.scene import Scene
from wakeline.runtime.spec import ControllerSpec
from wakeline.traces.demonstration import Demonstration


def extract_team(members: Mapping[str, Sequence[Demonstration]], *, literal: bool = False) -> dict[str, ControllerSpec]:
    """Return each member's network, the leaders first.

    Two that move together could each be said to keep station on the other, and would then go nowhere. So the members
    are ranked, and none refers to a companion below it.
    """
    scenes: dict[str, list[Scene]] = {}
    for name, shown in members.items():
        check_suitable(shown)
        scenes[name] = [Scene(each, wanted=_mates(each, members)) for each in shown]
    leadership, companions = dict.fromkeys(members, 0.0), []
    for one, other in combinations(members, 2):
        pairs = [(scene, mate) for scene in scenes[one] for mate in members[other] if _overlap(scene.shown, mate)]
        if signs := [sign for scene, mate in pairs if (sign := _follows(scene, mate)) is not None]:
            leadership[one] -= float(np.mean(signs))
            leadership[other] += float(np.mean(signs))
            companions.append({one, other})
    ranks = sorted(members, key=lambda name: -leadership[name])
    team = {}
    for rank, name in enumerate(ranks):
        below = [
            shown.entity_id for other in ranks[rank + 1 :] if {name, other} in companions for shown in members[other]
        ]
        team[name] = extract_network(members[name], literal=literal, ignored=below).model_copy(update={"name": name})
    return team


def _overlap(one: Demonstration, other: Demonstration) -> bool:
    return (
        one.recording is other.recording
        and one.entity != other.entity
        and one.start_s < other.end_s
        and other.start_s < one.end_s
    )


def _mates(shown: Demonstration, members: Mapping[str, Sequence[Demonstration]]) -> set[int]:
    return {mate.entity for each in members.values() for mate in each if _overlap(shown, mate)}


def _follows(scene: Scene, mate: Demonstration) -> float | None:
    """Return how plainly we follow a team mate, or None if we never move together."""
    row, speed_mps = scene.row(mate.entity), np.abs(scene.velocity_mps)
    theirs_mps = scene.their_velocity_mps[row]
    together = (np.abs(scene.velocity_mps - theirs_mps) < 0.3 * speed_mps) & (speed_mps > 0.2 * scene.top_mps)
    if together.sum() < 5:
        return None
    joining = np.convolve(together, np.ones(12))[11:] > 0
    lengths_m = scene.length_m(scene.shown.entity), scene.length_m(mate.entity)
    astern = -np.mean(np.cos(np.angle(scene.relative_m[row, together])))
    named = float(mate.entity in scene.named.values()) - float(scene.shown.entity_id in mate.roles.values())
    return following(scene.velocity_mps, theirs_mps, joining, lengths_m) + 0.7 * float(astern) + 100.0 * named
