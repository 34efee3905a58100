"""Whole controllers from the usual short forms: a list of manoeuvres, and a set of rules."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, field_validator

from wakeline.runtime.actions.maneuver import Maneuver
from wakeline.runtime.actions.rules.action import Rules
from wakeline.runtime.documents import Document
from wakeline.runtime.spec import ControllerSpec, Role
from wakeline.runtime.steps import MAX_STEPS

USUAL_S = 10.0  # how long a listed manoeuvre with no end of its own lasts


class ManeuverList(Document):
    maneuvers: list[Maneuver] = Field(default_factory=list, max_length=MAX_STEPS)

    @field_validator("maneuvers")
    @classmethod
    def _each_ends(cls, maneuvers: list[Maneuver]) -> list[Maneuver]:
        return [each.model_copy(update={"seconds": USUAL_S}) if each.endless else each for each in maneuvers]


def enemy_aircraft() -> Role:
    return Role(kind="air", side="other")


def in_turn(maneuvers: Sequence[Any]) -> list[dict[str, Any]]:
    """Return steps that fly these one after another, with their numbers as their ids."""
    if not maneuvers:
        return [{"maneuver": "straight"}]
    return [
        {"id": str(number), "maneuver": maneuver} | ({"next": str(number + 1)} if number < len(maneuvers) else {})
        for number, maneuver in enumerate(maneuvers, 1)
    ]


def flying(maneuvers: Sequence[Any], **keys: Any) -> ControllerSpec:
    """Return a controller that flies a list of manoeuvres and then straight on. `keys` are its other keys."""
    listed = ManeuverList(maneuvers=list(maneuvers)).maneuvers
    roles = {role: enemy_aircraft() for each in listed for role in each.roles().values()}
    return ControllerSpec.model_validate({"roles": roles, "steps": in_turn(listed), "join": False} | keys)


def duelling(rules: Rules, **keys: Any) -> ControllerSpec:
    """Return a controller that does nothing but fight by these rules. `keys` are its other keys."""
    return ControllerSpec.model_validate(
        {"roles": {rules.target: enemy_aircraft()}, "steps": [{"rules": rules}]} | keys
    )


def rules_of(duellist: ControllerSpec) -> Rules:
    """Return the rules of its first step that has any."""
    rules: Rules = next(step.rules for step in duellist.steps if step.rules)
    return rules


def with_rules(duellist: ControllerSpec, rules: Rules) -> ControllerSpec:
    """Return the controller with these in place of the rules that it has."""
    steps = [step.model_copy(update={"rules": rules}) if step.rules else step for step in duellist.steps]
    return duellist.model_copy(update={"steps": steps})
