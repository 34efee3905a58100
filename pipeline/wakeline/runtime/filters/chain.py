"""The filters of a batch of entities, in the order in which they have their say."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from wakeline.runtime.action import Batch
from wakeline.runtime.command import Command
from wakeline.runtime.filters.air import AirLookout
from wakeline.runtime.filters.ground import keep_above_floor
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import Tables, View

if TYPE_CHECKING:
    from wakeline.runtime.filters.sea.lookout import Lookout

_FAIRWAY_S = 5.0  # how often the actions show their lanes again


class Filters:
    """A filter is loaded only if a step asks for it, and acts on an entity only while that step is active."""

    def __init__(self, tables: Tables, batches: Mapping[str, Batch[Any]]) -> None:
        self._helms, self._orders = tables.helms, {kind: batch.orders for kind, batch in batches.items()}
        self._in_lanes, self._shown_s = [batch for batch in batches.values() if batch.follows_lanes], -math.inf
        airborne = tables.helms["airborne"][tables.steps["owner"]]
        self._avoids_land = bool(tables.steps["avoids_land"][~airborne].any())
        self._avoids_afloat = self._avoids_land or bool(tables.steps["avoids_entities"][~airborne].any())
        self.lookout: Lookout | None = None
        self.air_lookout = AirLookout(len(tables.helms)) if tables.steps["avoids_entities"][airborne].any() else None

    def apply(self, view: View, observation: Observation, command: Command) -> None:
        helms, states = self._helms, observation.states
        if self._avoids_afloat:
            if self.lookout is None:
                from wakeline.runtime.filters.sea.lookout import Lookout

                self.lookout = Lookout(
                    len(helms), self._avoids_land and observation.land is not None, bool(self._in_lanes)
                )
            if self._in_lanes and not self._shown_s <= view.time_s < self._shown_s + _FAIRWAY_S:
                self._shown_s, fairways = view.time_s, self.lookout.fairways
                fairways["count"], fairways["sailed"], fairways["moored"] = 0, False, False
                for batch in self._in_lanes:
                    batch.show_lanes(view, fairways)
            # Going astern and turning short are ordered in tight water, where avoidance would only prevent them.
            handled = np.flatnonzero(command.speed_mps <= 0.0)
            handled = handled[(command.speed_mps[handled] < 0.0) | np.isnan(command.course_deg[handled])]
            orders = command.values[:, handled]
            self.lookout.filter(
                helms, self._orders, replace(observation, states=states.at_hull_centres()), view.step_s, command
            )
            command.values[:, handled] = orders
        if self.air_lookout:
            self.air_lookout.filter(helms, self._orders["avoid_entities"], observation, command)
        if "avoid_ground" in self._orders:
            keep_above_floor(helms, observation.own, states.motion, states.arena, observation.ground_m, command.values)
