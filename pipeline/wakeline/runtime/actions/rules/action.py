"""A duel flown by a set of rules."""

from typing import Self

from pydantic import model_validator

from wakeline.runtime.action import Action
from wakeline.runtime.actions.rules.rule_set import RuleSet
from wakeline.runtime.actions.rules.wording import graph, sentences
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Graph
from wakeline.runtime.phrases import who

OPPONENT, LEADER = "opponent", "leader"


class Rules(RuleSet, Action):
    """Fight another aircraft. It has no goal, so it lasts until a trigger ends its step."""

    FAMILY = "rules"
    TRAITS = ("takes_helm", "piloted")

    target: str = OPPONENT
    """The role of the opponent."""
    leader: str | None = None
    """The role of a friend that the rules may refer to."""

    @model_validator(mode="after")
    def _names_the_leader_that_it_refers_to(self) -> Self:
        if self.leader is None and any(rule.needs_leader for rule in (*self.rules, *self.fallback)):
            raise ValueError('a rule refers to the leader, and none is named. Add "leader": with one of the roles.')
        return self

    def roles(self) -> dict[str, str]:
        return super().roles() | ({} if self.leader is None else {"leader": self.leader})

    def words(self, airborne: bool) -> str:
        return f"fight {who(self.target)} by rules"

    def details(self, limits: Limits | None) -> list[str]:
        return sentences(self, limits)

    def graph(self) -> Graph:
        return graph(self)

    def held_to(self, shown: Limits, vehicle: Limits) -> Limits:
        """Return the vehicle's limits, with no more turn, load or speed than the controller's own allow."""
        names = ("turn_rate_dps", "load_g", "max_speed_mps")
        least = {key: min(filter(None, (getattr(shown, key), getattr(vehicle, key))), default=None) for key in names}
        return vehicle.model_copy(
            update=least | {"max_speed_mps": max(least["max_speed_mps"] or 0, 1.5 * vehicle.min_speed_mps)}
        )
