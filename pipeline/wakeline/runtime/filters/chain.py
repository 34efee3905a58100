"""The filters of a batch of entities, in the order in which they have their say."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from wakeline.runtime.command import Command
from wakeline.runtime.filters.air import AirLookout
from wakeline.runtime.filters.ground import keep_above_floor
from wakeline.runtime.records import Table
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import Tables

if TYPE_CHECKING:
    from wakeline.runtime.filters.sea.lookout import Lookout


class Filters:
    """A filter is loaded only if a step asks for it, and acts on an entity only while that step is active."""

    def __init__(self, tables: Tables, orders: Mapping[str, Table]) -> None:
        self._helms, self._orders = tables.helms, orders
        airborne = tables.helms["airborne"][tables.steps["owner"]]
        self._avoids_land = bool(tables.steps["avoids_land"][~airborne].any())
        self._avoids_afloat = self._avoids_land or bool(tables.steps["avoids_entities"][~airborne].any())
        self.lookout: Lookout | None = None
        self.air_lookout = AirLookout(len(tables.helms)) if tables.steps["avoids_entities"][airborne].any() else None

    def apply(self, observation: Observation, command: Command) -> None:
        helms, states = self._helms, observation.states
        if self._avoids_afloat:
            if self.lookout is None:
                from wakeline.runtime.filters.sea.lookout import Lookout

                self.lookout = Lookout(len(helms), self._avoids_land and observation.land is not None)
            self.lookout.filter(helms, self._orders, observation, command)
        if self.air_lookout:
            self.air_lookout.filter(helms, self._orders["avoid_entities"], observation, command)
        if "avoid_ground" in self._orders:
            keep_above_floor(helms, observation.own, states.motion, states.arena, observation.ground_m, command.values)
