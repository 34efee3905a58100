"""Who we are in an exercise, and what its enumerations mean to us."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from wakeline.bridges.sockets import Address
from wakeline.errors import WakelineError
from wakeline.geometry.kinds import AIR, GROUND, OTHER, SEA
from wakeline.simulation.scenario.staging import Stage

_PLATFORM, _LIFE_FORM = 1, 3
_DOMAINS = {GROUND: 1, AIR: 2, SEA: 3}
_KINDS = {domain: kind for kind, domain in _DOMAINS.items()} | {4: SEA}  # 4 is below the surface
_AFFILIATIONS, _LAST_FORCE = 3, 30  # forces go friendly, opposing, neutral, and then round again
_FORCES = {"blue": 1, "red": 2, "neutral": 3, "friendly": 1, "opposing": 2, "hostile": 2, "enemy": 2}


@dataclass(frozen=True)
class DisExercise:
    number: int = 1
    application: str = "1:3100"
    """Our site and application numbers, which no other simulator in the exercise may share."""
    types: Mapping[str, str] = field(default_factory=dict)
    """By entity id: kind.domain.country.category.subcategory.specific.extra."""

    def __post_init__(self) -> None:
        if not 1 <= self.number <= 255:
            raise WakelineError(f"--dis-exercise: {self.number} is out of range. Give 1 to 255.")
        if len(self.address) != 2 or not all(1 <= number <= 65534 for number in self.address):
            raise WakelineError(
                f"--dis-application: {self.application!r} is not SITE:APPLICATION. Give two of 1 to 65534."
            )

    @property
    def address(self) -> list[int]:
        return numbers_in(self.application)

    def entity_type(self, entity: str, kind: int) -> list[int]:
        """Return the eight bytes of its type: as given, or else a platform of its domain and no more."""
        if entity not in self.types:
            return [_PLATFORM * (kind in _DOMAINS), _DOMAINS.get(kind, 0), 0, 0, 0, 0, 0, 0]
        numbers = numbers_in(self.types[entity])
        if len(numbers) != 7 or numbers[2] > 65535 or max(numbers[:2] + numbers[3:]) > 255:
            raise WakelineError(
                f"--dis-type: {self.types[entity]!r} is no entity type. Give seven numbers, as in 1.3.0.61.0.0.0."
            )
        return [*numbers[:2], *divmod(numbers[2], 256), *numbers[3:]]


def check_outside(stage: Stage, listening_on: Address | None) -> None:
    if stage.scenario.outside and listening_on is None:
        raise WakelineError(
            f"Scenario {stage.name!r}, at outside: nothing would move {stage.scenario.outside[0].id!r}. "
            "Give --dis-listen PORT, or make it one of the entities."
        )


def numbers_in(text: str) -> list[int]:
    """Return the parts of a DIS id or type, or nothing if the text is none."""
    parts = re.split("[:./]", text.strip())
    return [int(part) for part in parts] if all(re.fullmatch("[0-9]{1,5}", part) for part in parts) else []


def kind_of(entity_kind: int, domain: int) -> int:
    return _KINDS.get(domain, OTHER) if entity_kind in (_PLATFORM, _LIFE_FORM) else OTHER


def forces_of(sides: Iterable[str | None]) -> dict[str, int]:
    """Return each side's force: the one that its name means, or else the first that is free."""
    named = dict.fromkeys(filter(None, sides))
    forces = {side: _FORCES[side.lower()] for side in named if side.lower() in _FORCES}
    free = (force for force in range(1, _LAST_FORCE + 1) if force % _AFFILIATIONS and force not in forces.values())
    return forces | {side: next(free, 0) for side in named if side not in forces}


def side_of(force: int, forces: Mapping[str, int]) -> str | None:
    """Return our side that has this force, or else its affiliation: force 4, "friendly 2", sides with force 1."""
    if not 1 <= force <= _LAST_FORCE:
        return None
    sides = {number: side for side, number in reversed([*forces.items(), *_FORCES.items()])}
    return sides.get(force) or sides[(force - 1) % _AFFILIATIONS + 1]
