"""A duel flown by a set of rules."""

from wakeline.runtime.action import Action
from wakeline.runtime.actions.rules.rule_set import RuleSet
from wakeline.runtime.actions.rules.wording import graph, sentences
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Graph
from wakeline.runtime.phrases import who

OPPONENT = "opponent"


class Rules(RuleSet, Action):
    """Fight another aircraft. It has no goal, so it lasts until a trigger ends its step."""

    FAMILY = "rules"
    TRAITS = ("takes_helm", "piloted")

    target: str = OPPONENT
    """The role of the opponent."""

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
