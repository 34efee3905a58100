"""Closing to a station, where the step ends."""

from typing import Any

from wakeline.runtime.action import Briefing
from wakeline.runtime.actions.maintain_station import MaintainStation


class Approach(MaintainStation):
    """A place that moves with another entity, which is reached but not kept."""

    def words(self, airborne: bool) -> str:
        return f"close to {self.place_words(airborne)}{self.pace()}"

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        return super().order(briefing) | {"approaching": True}
