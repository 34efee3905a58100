"""A routine of lanes, forks and stops, which an entity joins wherever it is."""

from wakeline.runtime.action import Action
from wakeline.runtime.actions.route.routine import Routine
from wakeline.runtime.limits import Limits
from wakeline.runtime.phrases import who


class Route(Routine, Action):
    """Follow lanes from wherever the entity is. The goal is reached at a way out, or at a place with no departure."""

    FAMILY = "routes"

    def words(self, airborne: bool) -> str:
        around = f" around {who(self.target)}" if self.target else ""
        lanes = f"these {len(self.lanes)} lanes" if len(self.lanes) > 1 else "this lane"
        return f"{'fly' if airborne else 'follow'} {lanes}{around}, joining wherever we are"

    def details(self, limits: Limits | None) -> list[str]:
        from wakeline.runtime.actions.route.wording import summary

        return summary(self, limits is not None and limits.kind == "air")

    def evidence(self) -> list[str]:
        from wakeline.runtime.actions.route.wording import lane_by_lane

        return lane_by_lane(self)
