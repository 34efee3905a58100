"""Aircraft in sequence at an airfield: each keeps its distance behind the one ahead, and goes around if it must."""

import numpy as np

from wakeline.compiled import Floats
from wakeline.geometry.angles import right_ahead, wrap_180
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import AIR
from wakeline.runtime.command import Event
from wakeline.runtime.records import Record, Table
from wakeline.runtime.states import Observation, States
from wakeline.runtime.tables import ACTIVE, View

_LOOK_S = 1.0
_AHEAD_DEG, _SAME_WAY_DEG, _SAME_LEVEL_M = 40.0, 100.0, 100.0  # wide, so as to hold through a turn of the circuit
_TAXI_GAP_M, _TAXI_WIDTH_M, _TAXI_S = 40.0, 15.0, 4.0
_ON_THE_GROUND_M = 5.0
_DECISION_M = 45.0  # 150 ft: the height by which the runway must be clear
_RUNWAY_M, _RUNWAY_WIDTH_M = 1500.0, 30.0  # ahead, and to either side
_CIRCUIT_M = 300.0  # 1,000 ft
_UPWIND_S, _TURN_DPS = 40.0, 3.0  # a go-around climbs straight ahead, and then turns left on to the downwind leg


class Sequencing:
    def __init__(self, spacings_s: Floats) -> None:
        """There is a spacing for each run, or 0."""
        self._spacings_s, self._looked_s = spacings_s, -np.inf
        self._most_mps = np.full(len(spacings_s), np.inf)
        self._go_around = np.full((len(spacings_s), 4), np.nan)  # when it began, its course, height and speed

    def keep(self, view: View, observation: Observation, runs: Table, fresh: Table, surfaces_m: Floats) -> list[Event]:
        """Amend the orders that the lanes have just given."""
        flying = np.flatnonzero((view.steps["status"][runs["step"]] == ACTIVE) & (self._spacings_s > 0))
        events = []
        if not self._looked_s <= view.time_s < self._looked_s + _LOOK_S:
            self._looked_s = view.time_s
            for number in flying.tolist():
                events += self._look(number, view, observation.states, runs[number], surfaces_m[number])
        for number in flying[np.isfinite(self._most_mps[flying])].tolist():
            step = view.steps[runs["step"][number]]
            step["speed_mps"] = min(step["speed_mps"], self._most_mps[number])
        for number in flying[np.isfinite(self._go_around[flying, 0])].tolist():
            began_s, course_deg, alt_m, speed_mps = self._go_around[number]
            turned_deg, step = max(view.time_s - began_s - _UPWIND_S, 0.0) * _TURN_DPS, view.steps[runs["step"][number]]
            step["course_deg"], step["alt_m"], step["speed_mps"] = (course_deg - turned_deg) % 360, alt_m, speed_mps
            step["finished"] = step["holds"] = False
            runs[number] = fresh[number]  # so that it finds its lane afresh afterwards
            runs["next_s"][number] = view.time_s + _LOOK_S
            if turned_deg >= 180.0:
                self._go_around[number] = np.nan
        return events

    def _look(self, number: int, view: View, states: States, run: Record, surface_m: float) -> list[Event]:
        row, helm = int(view.own[run["owner"]]), view.helms[run["owner"]]
        others = np.flatnonzero(
            states.present & ~states.ghost & (states.kind == AIR) & (states.arena == states.arena[row])
        )
        others, speed_mps, course_deg = others[others != row], states.speed_mps[row], states.course_deg[row]
        apart_m = offset_m(states.lat[row], states.lon[row], states.lat[others], states.lon[others])
        (right_m, ahead_m), up_m = right_ahead(*apart_m, course_deg), states.alt_m[others] - states.alt_m[row]
        range_m, off_deg = np.hypot(right_m, ahead_m), np.abs(wrap_180(states.course_deg[others] - course_deg))
        if run["on_ground"]:
            wanted_m, least_mps = _TAXI_GAP_M + _TAXI_S * speed_mps, 0.0
            leads = (np.abs(right_m) < _TAXI_WIDTH_M) & (np.abs(up_m) < _ON_THE_GROUND_M)
        else:
            wanted_m, least_mps = self._spacings_s[number] * speed_mps, helm["min_speed_mps"]
            leads = (np.abs(right_m) < range_m * np.sin(np.radians(_AHEAD_DEG))) & (np.abs(up_m) < _SAME_LEVEL_M)
            leads &= states.speed_mps[others] > least_mps / 2
        leads &= (ahead_m > 0) & (range_m < wanted_m) & (off_deg < _SAME_WAY_DEG)
        # At the wanted distance she may match the leader's speed, and nearer she must drop back.
        allowed_mps = states.speed_mps[others[leads]] * range_m[leads] / max(wanted_m, 1.0)
        self._most_mps[number] = max(allowed_mps.min(initial=np.inf), least_mps)
        height_m = states.alt_m[row] - surface_m
        if (
            not (_ON_THE_GROUND_M < height_m < _DECISION_M and states.climb_mps[row] < 0)
            or self._go_around[number, 0] >= 0
        ):
            return []
        taken = (height_m + up_m < _ON_THE_GROUND_M) & (np.abs(right_m) < _RUNWAY_WIDTH_M) & (ahead_m > 0)
        taken &= (ahead_m < _RUNWAY_M) & (states.speed_mps[others] < speed_mps)
        if not taken.any():
            return []
        self._go_around[number] = view.time_s, course_deg, surface_m + _CIRCUIT_M, max(speed_mps, 1.3 * least_mps)
        return [Event(view.time_s, row, "goes_around", int(others[taken][0]), "the runway is taken")]
