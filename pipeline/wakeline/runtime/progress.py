"""Noticing an entity that wants to go somewhere and is getting nowhere."""

import numpy as np

from wakeline.geometry.earth import offset_m
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.command import Event
from wakeline.runtime.records import Table
from wakeline.runtime.states import Observation

_SPAN_S, _SPANS = 300.0, 2  # together, longer than a ship waits for another to pass
_LOOK_S = 10.0
_LEAST_SHARE = 0.05  # of the way that its actions asked for


class Progress:
    """Compares how far each entity has got with the sum of its wishes, in which a patrol's or an orbit's cancel."""

    def __init__(self, count: int) -> None:
        self._since_s = self._looked_s = np.nan
        self._from, self._wished_m = np.zeros((2, count)), np.zeros((2, count))
        self._spans_stuck = np.zeros(count, dtype=np.int64)

    def check(self, helms: Table, observation: Observation) -> list[Event]:
        """Return a `no_progress` event for each entity that has just become stuck."""
        time_s, own = float(observation.time_s), observation.own
        if self._looked_s <= time_s < self._looked_s + _LOOK_S:
            return []
        here, newly = observation.states.motion[:2, own], np.zeros(len(own), dtype=np.bool_)
        if time_s > self._looked_s:
            self._wished_m += np.nan_to_num([helms["east_mps"], helms["north_mps"]]) * (time_s - self._looked_s)
        if time_s >= self._since_s + _SPAN_S:
            wished_m, made_m = np.hypot(*self._wished_m), np.hypot(*offset_m(*self._from, *here))
            stuck = (wished_m > UNDER_WAY_MPS * _SPAN_S) & (made_m < _LEAST_SHARE * wished_m)
            self._spans_stuck = (self._spans_stuck + 1) * stuck
            newly = self._spans_stuck == _SPANS
        if not self._since_s <= time_s < self._since_s + _SPAN_S:
            self._since_s, self._from, self._wished_m[:] = time_s, here, 0.0
        self._looked_s = time_s
        return [
            Event(time_s, row, "no_progress", detail=f"for {_SPANS * _SPAN_S / 60:g} minutes")
            for row in own[newly].tolist()
        ]
