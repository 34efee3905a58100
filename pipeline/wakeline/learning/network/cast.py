"""The roles, and the entity that plays each in each demonstration."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import TypeAlias

import numpy as np

from wakeline.errors import WakelineError
from wakeline.geometry.kinds import KINDS
from wakeline.learning.network.scene import UNDER_WAY_MPS, Scene
from wakeline.runtime.parts import OWN
from wakeline.runtime.spec import Meeting, Role
from wakeline.runtime.steps import Step

Players: TypeAlias = dict[Scene, int]


class Cast:
    def __init__(self, scenes: Sequence[Scene]) -> None:
        self.roles: dict[str, Players] = {}
        for scene in scenes:
            for name, entity in scene.named.items():
                if name == OWN:
                    raise WakelineError(f"No role can be called {OWN!r}, which means the entity itself. Rename it.")
                self.roles.setdefault(name, {})[scene] = entity

    def known(self, scene: Scene) -> list[int]:
        return [players[scene] for players in self.roles.values() if scene in players]

    def among(self, scenes: Sequence[Scene]) -> Iterator[tuple[str, Players]]:
        """Yield the roles that are filled in all of these."""
        for name, players in self.roles.items():
            if all(scene in players for scene in scenes):
                yield name, {scene: players[scene] for scene in scenes}

    def role_of(self, players: Players) -> str | None:
        """Return the role that these entities mostly play already."""
        for name, known in self.roles.items():
            same = [known[scene] == entity for scene, entity in players.items() if scene in known]
            if 2 * sum(same) > len(same):
                return name
        return None

    def name_for(self, players: Players) -> str:
        """Return their role or, for an account that was passed over, an id."""
        return self.role_of(players) or "entity_" + next(scene.id_of(entity) for scene, entity in players.items())

    def enrol(self, players: Players, *names: str) -> str:
        """Return the role of these entities. If it is new, it takes the first of the names that is free."""
        numbered = (f"{names[-1]}_{number}" for number in count(2))
        name = self.role_of(players) or next(name for name in chain(names, numbered) if name not in self.roles)
        self.roles[name] = players | self.roles.get(name, {})
        return name

    def roles_in(self, steps: Sequence[Step]) -> dict[str, Role]:
        """Return the roles that these steps use. One that a distance brings in is for whoever comes that near."""
        meetings: dict[str, Meeting | None] = {}
        for step in steps:
            new = [name for _, name in step.roles() if name not in meetings]
            meetings |= dict.fromkeys(new)
            for distance in (each.distance for each in step.when if each.distance):
                parties = [distance.of, distance.to or ""]
                if distance.within_m and distance.to and (arriving := [name for name in new if name in parties]):
                    parties.remove(arriving[-1])
                    of = None if parties[0] == OWN else parties[0]
                    meetings[arriving[-1]] = Meeting(within_m=distance.within_m, of=of)
        return {name: self._role(name, meeting) for name, meeting in meetings.items()}

    def _role(self, name: str, meeting: Meeting | None) -> Role:
        """Return what the role's players had in common."""
        kinds, sides, speeds_mps, lengths_m = set(), set(), [], []
        for scene, entity in self.roles[name].items():
            recording = scene.shown.recording
            own_side, side = recording.side[scene.shown.entity], recording.side[entity]
            kinds.add(KINDS[recording.kind[entity]])
            sides.add("any" if min(own_side, side) < 0 else "same" if side == own_side else "other")
            speeds_mps.append(recording.sample(entity, scene.time_s, 60.0).speed_mps)
            lengths_m.append(scene.length_m(entity))
        seen_mps = np.concatenate(speeds_mps)
        seen_mps = seen_mps[np.isfinite(seen_mps)]
        return Role.model_validate(
            {
                "kind": kinds.pop() if len(kinds) == 1 else "any",
                "side": sides.pop() if len(sides) == 1 else "any",
                "under_way": all(np.mean(each > UNDER_WAY_MPS) > 0.25 for each in speeds_mps),
                "speed_mps": np.percentile(seen_mps, [2, 98]).round(1).tolist() if len(seen_mps) else None,
                "length_m": (min(lengths_m), max(lengths_m)) if min(lengths_m) > 0 else None,
                "meets": meeting,
                "entities": list(dict.fromkeys(scene.id_of(entity) for scene, entity in self.roles[name].items())),
            }
        )


def namesakes(scenes: Sequence[Scene], entities: Sequence[int]) -> Iterator[Players]:
    """Yield, for each of these entities of the first scene, the ones with its id in all scenes, if there are any."""
    for entity in entities:
        players = {scene: scene.shown.recording.places.get(scenes[0].id_of(entity), -1) for scene in scenes}
        if all(place not in (-1, scene.shown.entity) for scene, place in players.items()):
            yield players
