"""The roles, and the entity that fills each in each demonstration."""

from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from wakeline.errors import WakelineError
from wakeline.geometry.kinds import KINDS
from wakeline.learning.network.likelihood import ABSENT, References
from wakeline.learning.network.surroundings import Surroundings
from wakeline.runtime.parts import OWN
from wakeline.runtime.spec import Meeting, Role
from wakeline.runtime.steps import Step

_MOSTLY_UNDER_WAY = 0.25  # of the time


class Roles:
    def __init__(self, everywhere: Sequence[Surroundings]) -> None:
        self.everywhere = everywhere
        names = dict.fromkeys(name for each in everywhere for name in each.named)
        if OWN in names:
            raise WakelineError(f"No role can be called {OWN!r}, which means the entity itself. Rename it.")
        self.filled = {name: tuple(each.named.get(name, ABSENT) for each in everywhere) for name in names}

    def name_of(self, references: References) -> str:
        """Return the role that these entities mostly fill or, if there is none, a name made from an id."""
        for name, known in self.filled.items():
            same = [one == other for one, other in zip(known, references, strict=True) if ABSENT not in (one, other)]
            if 2 * sum(same) > len(same):
                return name
        return "entity_" + next(around.id_of(who) for around, who in self._present(references))

    def enrol(self, references: References, *names: str) -> str:
        """Return the role of these entities. If it is new, it takes the first of the names that is free."""
        if (name := self.name_of(references)) not in self.filled:
            numbered = (f"{names[-1]}_{number}" for number in count(2))
            name = next(name for name in chain(names, numbered) if name not in self.filled)
        known = self.filled.get(name, references)
        self.filled[name] = tuple(new if old == ABSENT else old for old, new in zip(known, references, strict=True))
        return name

    def used_by(self, steps: Sequence[Step]) -> dict[str, Role]:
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

    def _present(self, references: References) -> list[tuple[Surroundings, int]]:
        return [(around, who) for around, who in zip(self.everywhere, references, strict=True) if who != ABSENT]

    def _role(self, name: str, meeting: Meeting | None) -> Role:
        """Return what those who filled the role had in common."""
        kinds, sides, tracks, lengths_m, ids = set(), set(), [], [], []
        for around, entity in self._present(self.filled[name]):
            recording = around.recording
            own_side, side = recording.side[around.shown.entity], recording.side[entity]
            kinds.add(KINDS[recording.kind[entity]])
            sides.add("any" if min(own_side, side) < 0 else "same" if side == own_side else "other")
            tracks.append(recording.sample(entity, around.time_s))
            lengths_m.append(around.length_m(entity))
            ids.append(around.id_of(entity))
        seen_mps = np.concatenate([track.speed_mps[track.valid] for track in tracks])
        return Role.model_validate(
            {
                "kind": kinds.pop() if len(kinds) == 1 else "any",
                "side": sides.pop() if len(sides) == 1 else "any",
                "under_way": all(track.under_way.mean() > _MOSTLY_UNDER_WAY for track in tracks),
                "speed_mps": np.percentile(seen_mps, [2, 98]).round(1).tolist() if len(seen_mps) else None,
                "length_m": (min(lengths_m), max(lengths_m)) if min(lengths_m) > 0 else None,
                "meets": meeting,
                "entities": list(dict.fromkeys(ids)),
            }
        )
