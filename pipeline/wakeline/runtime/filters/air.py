"""Aircraft keep clear of each other as TCAS has them do: by height alone, until they have passed."""

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import AIR
from wakeline.geometry.relative import velocity_mps
from wakeline.runtime.command import Command, Event
from wakeline.runtime.flight.pilot import FLOOR_M
from wakeline.runtime.grid import pairs_within
from wakeline.runtime.records import Table
from wakeline.runtime.states import Observation, States

USUAL_PASSING_M = 150.0  # 500 ft, within which a pass counts as a near collision
_LOOK_EVERY_S = 1.0
_SLOPE = 0.05  # an aircraft looks far enough ahead to gain the passing distance on this gradient,
_WARNING_S = (10.0, 35.0)  # within these bounds
_COMPANY_WARNING_S = 3.0  # a formation corrects itself all the time, so a longer forecast means nothing
_HOLD_S = 5.0  # it keeps its evading height this long after the closest point
_MARGIN = 1.3  # it aims this much wider than it needs, since the last of a height is made up slowly


class AirLookout:
    def __init__(self, count: int) -> None:
        self.alt_m, self.until_s = np.full(count, np.nan), np.full(count, -np.inf)  # of each aircraft's evasion
        self.due_s = -np.inf

    def filter(self, helms: Table, orders: Table, observation: Observation, command: Command) -> None:
        """Order a safe height for each aircraft that would pass another too close, whatever it was doing."""
        watching = helms["airborne"] & (helms["avoid_entities"] >= 0)
        if observation.time_s >= self.due_s:
            self.due_s = observation.time_s + _LOOK_EVERY_S - 1e-6
            command.events += self._look(helms, orders, np.flatnonzero(watching), observation)
        evading = watching & (observation.time_s < self.until_s)
        if evading.any():
            command.alt_m[evading], command.climb_mps[evading] = self.alt_m[evading], np.nan
            helms["flown"][evading], helms["steered"][evading] = False, True

    def _look(self, helms: Table, orders: Table, places: Ints, observation: Observation) -> list[Event]:
        states, time_s, rows = observation.states, observation.time_s, observation.own[places]
        passing_m = np.nan_to_num(orders["passing_m"][helms["avoid_entities"][places]], nan=USUAL_PASSING_M)
        warning_s = np.clip(passing_m / (_SLOPE * np.maximum(states.speed_mps[rows], 1.0)), *_WARNING_S)
        flying = states.present & (states.kind == AIR) & (states.speed_mps > 0.0)
        reach_m = warning_s * (states.speed_mps[rows] + states.speed_mps[flying].max(initial=0.0))
        which, others = pairs_within(states, rows, np.nan_to_num(reach_m))
        # Aircraft in one formation are meant to be near, and only keep from coming much nearer.
        leader = np.arange(len(states))
        leader[observation.own] = np.where(helms["escorted"] >= 0, helms["escorted"], observation.own)
        in_company = (leader[rows[which]] != rows[which]) | (leader[others] == rows[which])
        within_s = np.where(in_company, _COMPANY_WARNING_S, warning_s[which])
        range_m, in_s, miss_m = _closest_approach(states, rows[which], others, within_s)
        wanted_m = np.minimum(passing_m[which], np.where(in_company, range_m / 2, np.inf))
        meant = (others == leader[rows[which]]) | (others == helms["rammed"][places[which]])
        near = np.linalg.norm(miss_m, axis=0) < wanted_m
        threats, events = np.flatnonzero(flying[others] & ~meant & near), []
        soonest_first = threats[np.argsort(in_s[threats], kind="stable")]
        for pair in soonest_first[np.unique(which[soonest_first], return_index=True)[1]].tolist():
            place, row, other = places[which[pair]], int(rows[which[pair]]), int(others[pair])
            if time_s >= self.until_s[place]:
                events.append(Event(time_s, row, "evades", other))
            hers_m = states.alt_m[other] + states.climb_mps[other] * in_s[pair]
            # The higher one goes over. Of two that are level, both work out the same one.
            over = (round(-miss_m[2, pair]), states.lat[row], states.lon[row]) > (
                0,
                states.lat[other],
                states.lon[other],
            )
            lowest_m = min(observation.ground_m[states.arena[row]] + FLOOR_M, states.alt_m[row])
            clear_m = _MARGIN * wanted_m[pair]
            self.alt_m[place] = hers_m + clear_m if over else max(hers_m - clear_m, lowest_m)
            self.until_s[place] = time_s + in_s[pair] + _HOLD_S
        return events


def _closest_approach(states: States, rows: Ints, others: Ints, within_s: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the range now, the time until it is least if both fly straight, and where the other then lies."""
    level_m = offset_m(states.lat[rows], states.lon[rows], states.lat[others], states.lon[others])
    apart_m = np.array([*level_m, states.alt_m[others] - states.alt_m[rows]])
    closing_mps = np.subtract(velocity_mps(*states.motion[3:, others]), velocity_mps(*states.motion[3:, rows]))
    in_s = -(apart_m * closing_mps).sum(axis=0) / np.maximum((closing_mps**2).sum(axis=0), 1e-9)
    in_s = np.clip(in_s, 0.0, within_s)
    return np.linalg.norm(apart_m, axis=0), in_s, apart_m + in_s * closing_mps
