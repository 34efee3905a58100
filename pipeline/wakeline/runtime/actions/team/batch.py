"""Drives teams. The entities of one arena that share a controller are a crew, which shares one map."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.geometry.angles import east_north
from wakeline.geometry.earth import offset_m
from wakeline.runtime.action import Batch, Briefing
from wakeline.runtime.actions.team.action import Team, Threat
from wakeline.runtime.actions.team.coordinator import MEMBER, Tuning, coordinate, navigate
from wakeline.runtime.actions.team.fields import MOST_MATES, field_table, quickest_response_s
from wakeline.runtime.actions.team.neurons import untrained
from wakeline.runtime.actions.team.roster import leaders_of, mates_of
from wakeline.runtime.actions.team.terrain import Terrain
from wakeline.runtime.command import Event
from wakeline.runtime.limits import Limits
from wakeline.runtime.records import Table
from wakeline.runtime.states import Observation, States
from wakeline.runtime.tables import ACTIVE, View

_STEERAGE = {"ground": 0.0, "sea": 0.35, "air": 1.0}  # the share of its speed that it keeps while turning about
_MATES_LAST_S = 2.0
_NO_MAP = np.ones((1, 1))


class TeamBatch(Batch[Team]):
    def __init__(self, orders: Table, briefings: Sequence[Briefing[Team]]) -> None:
        super().__init__(orders, briefings)
        self._limits, self._seed = [briefing.limits for briefing in briefings], briefings[0].seed
        # Steps and roles are left out, so that a member may have further behaviours of its own.
        written = {(id(each.controller), id(each.action)): each for each in briefings}
        texts = {
            key: each.controller.model_dump_json(exclude={"steps", "roles"}) + each.action.model_dump_json()
            for key, each in written.items()
        }
        numbers = {text: number for number, text in enumerate(texts.values())}
        self._controllers = np.array([numbers[texts[id(each.controller), id(each.action)]] for each in briefings])
        self.crews: list[Crew] = []

    def begin(self, view: View, begun: Ints) -> None:
        for crew in self.crews:
            crew.members["arrived"][np.isin(crew.steps, self.orders["step"][begun])] = False

    def act(self, view: View, observation: Observation) -> Sequence[Event]:
        self.crews = self.crews or self._mustered(view, observation)
        return [event for crew in self.crews for event in crew.step(observation, view)]

    def _mustered(self, view: View, observation: Observation) -> list["Crew"]:
        crews: dict[tuple[int, int, int], list[int]] = defaultdict(list)
        arena, ghost, steps = observation.states.arena, observation.states.ghost, self.orders["step"].astype(np.int64)
        for number, row in enumerate(view.own[view.steps["owner"][steps]].tolist()):
            crews[self._controllers[number], arena[row], row if ghost[row] else -1].append(
                number
            )  # nobody sees a ghost
        return [
            Crew(
                self.actions[each[0]], steps[each], view.steps, [self._limits[n] for n in each], self._seed, observation
            )
            for each in crews.values()
        ]


class Crew:
    """All that changes is in `members`, `neural_nets`, `leaders`, `mates`, `clock_s` and the terrain's arrays."""

    def __init__(
        self, team: Team, steps: Ints, table: Table, limits: Sequence[Limits], seed: int, first: Observation
    ) -> None:
        """`steps` are the members' rows of the `table` of steps."""
        self.steps, self._roles, places = steps, table["role"][steps], table["owner"][steps].astype(np.int64)
        self._team, self._places, self._seed, self._table = team, places, seed, field_table(team)
        self._filtered = bool(np.isin(table["owner"][table["avoids_entities"] | table["avoids_land"]], places).any())
        self._squads = np.arange(len(places)) // (team.team_size or len(places))
        self.members = members = np.zeros(len(places), MEMBER)
        members["max_speed_mps"] = [each.max_speed_mps for each in limits]
        members["deceleration_mps2"] = [each.deceleration_mps2 or each.acceleration_mps2 for each in limits]
        members["response_s"] = [max(team.grouping.response_s or 0.0, quickest_response_s(each)) for each in limits]
        members["steerage"] = [_STEERAGE[each.kind] for each in limits]
        members["cell"], members["checked_apart"] = -1, np.inf
        self.leaders: Ints = np.full(len(places), -1)
        self.mates: Ints = np.full((len(places), 1), -1)
        self.clock_s = np.array([first.time_s, -np.inf])  # of the last step, and when the mates are next sought
        self.neural_nets = untrained(len(places) if team.mission else 0)
        rows, states = first.own[places], first.states
        self.terrain: Terrain | None = None
        if team.mission:
            boats = [each for each in limits if each.kind == "sea"]
            turn_m = max((each.max_speed_mps / np.radians(each.turn_rate_dps) for each in boats), default=0.0)
            width_m, land = max(each.width_m or 0.0 for each in limits), first.land if boats else None
            self.terrain = Terrain(
                team.mission,
                states.lat[rows],
                states.lon[rows],
                max(team.unit_m, turn_m),
                team.speed_mps,
                width_m,
                land,
            )
        weights = team.weights
        self._settings = Tuning(
            team.unit_m, self.terrain.cell_m if self.terrain else 1.0, team.speed_mps,
            weights.grouping * team.grouping.gain * team.speed_mps, weights.navigation, weights.imitation,
            team.imitate == "most_successful", self.terrain is not None,
        )  # fmt: skip
        self._states: States | None = None
        self._roll: Ints = places[:0]  # who was there when the leaders were last chosen

    def step(self, observation: Observation, view: View) -> list[Event]:
        states, rows, members = observation.states, observation.own[self._places], self.members
        time_s, before = observation.time_s, members[["escaping", "arrived"]].copy()
        active = view.steps["status"][self.steps] == ACTIVE
        if not active.any():
            self.clock_s[0] = time_s
            return []
        members["able"] = active & states.present[rows] & (states.hull[rows] > 0) & ~members["lost"]
        members["speed_mps"], members["course_deg"] = states.speed_mps[rows], states.course_deg[rows]
        events = self._survey(time_s, states, rows)
        places = self._muster(observation, rows, events)
        for axis, column in enumerate("xy"):
            members[f"leader_{column}"] = members[column] - places[: len(rows), axis] * (
                self._settings.unit_m / self._settings.cell_m
            )
        cost = self.terrain.map.cost if self.terrain else _NO_MAP
        if self.terrain:
            navigate(members, self.neural_nets, cost, self.terrain.map.to_go, self.terrain.map.smoothed, self._settings)
            there = members["at_goal"][members["leader"]] & (members["leader"] >= 0) & members["able"]
            members["arrived"] |= there & (np.hypot(*places[: len(rows)].T) <= members["astray"])
        leader_mps = np.column_stack(east_north(states.speed_mps[self.leaders], states.course_deg[self.leaders]))
        orders = np.empty((2, len(rows)))
        coordinate(members, places, self.mates, leader_mps, self._table, cost, self._settings, time_s, *orders)
        self._pass_on(view, active, orders, places[: len(rows)])
        self.clock_s[0] = time_s
        for flag, event in (("escaping", "rejoining"), ("arrived", "arrived")):
            events += [Event(time_s, row, event) for row in rows[members[flag] & ~before[flag]].tolist()]
        return events

    def _pass_on(self, view: View, active: Bools, orders: Floats, places: Floats) -> None:
        """Write the members' orders into their steps, and tell the filters who is in company with whom."""
        steps = self.steps[active]
        view.steps["course_deg"][steps], view.steps["speed_mps"][steps] = orders[:, active]
        view.steps["holds"][steps] = self.members["arrived"][active]
        if self._filtered:
            following, unit_m = active & ~self.members["leads"], self._team.unit_m
            helms, followers = view.helms, self._places[following]
            helms["escorted"][followers] = self.leaders[following]
            helms["station_m"][followers] = unit_m * np.hypot(*places[following].T)
            helms["goal_east_m"][followers], helms["goal_north_m"][followers] = -unit_m * places[following].T

    def _survey(self, time_s: float, states: States, rows: Ints) -> list[Event]:
        """Place the members on the map, let threats fire, and note what has come into sight."""
        members, terrain = self.members, self.terrain
        if terrain is None:
            return []
        places_m = terrain.places_m(states.lat[rows], states.lon[rows])
        members["x"], members["y"] = terrain.in_cells(places_m).T
        able = np.flatnonzero(members["able"])
        if not len(able):
            return []
        seen = terrain.look(time_s, places_m[able])
        events = [
            Event(
                time_s,
                int(rows[able[who]]),
                "threat_seen" if isinstance(what, Threat) else "obstacle_seen",
                -1,
                what.name,
            )
            for who, what in seen
        ]
        if seen or time_s == self.clock_s[0]:
            members["cell"] = -1
            x, y = terrain.in_cells(places_m[able]).astype(int).clip(0, np.array(terrain.map.cost.shape) - 1).T
            cut_off = np.isinf(terrain.map.to_go[x, y]) & np.isfinite(terrain.map.cost[x, y])
            events += [Event(time_s, row, "no_route") for row in rows[able[cut_off]].tolist()]
        chance = terrain.chance_of_hit(time_s, places_m[able], max(time_s - self.clock_s[0], 0.0))
        if chance.any():
            # Seeded by the moment, so that there is no generator to save.
            luck = np.random.default_rng([self._seed, int(rows[0]), abs(round(time_s * 1000))]).random(len(able))
            hit = able[luck < chance]
            members["lost"][hit], members["able"][hit], states.hull[rows[hit]] = True, False, 0.0
            events += [Event(time_s, row, "hit") for row in rows[hit].tolist()]
        return events

    def _muster(self, observation: Observation, rows: Ints, events: list[Event]) -> Floats:
        """Bring leaders and mates up to date. Return the places of the crew, then of its guests, from their leaders."""
        states, members = observation.states, self.members
        if states is not self._states:
            self._states, self._guests, self._roll = states, self._guests_in(states, rows), rows[:0]
        everyone = np.append(rows, self._guests)
        bound = observation.roles[self._places, self._roles] if self._team.leader else np.full(len(rows), -1)
        bound = np.where(states.hull[bound] > 0, bound, -1)
        felt = np.append(members["able"], states.present[self._guests] & (states.hull[self._guests] > 0))
        roll = np.append(felt, bound)
        changed = not np.array_equal(roll, self._roll)
        if changed:
            before, self.leaders = self.leaders, leaders_of(rows, self._squads, members["able"], bound, self.leaders)
            self._note_leaders(rows, len(states))
            new = members["leads"] & members["able"] & (before != rows)
            events += [Event(observation.time_s, row, "leads") for row in rows[new].tolist()]
        leaders = np.append(self.leaders, np.full(len(self._guests), self.leaders[0]))
        offsets_m = offset_m(states.lat[leaders], states.lon[leaders], states.lat[everyone], states.lon[everyone])
        places: Floats = np.nan_to_num(np.column_stack(offsets_m) / self._team.unit_m)
        if changed or observation.time_s >= self.clock_s[1]:
            self.mates = mates_of(places, leaders, felt & (everyone != leaders))
            crowded = self.mates.shape[1] > MOST_MATES
            self._roll, self.clock_s[1] = roll, observation.time_s + _MATES_LAST_S if crowded else np.inf
        return places

    def _note_leaders(self, rows: Ints, row_count: int) -> None:
        place_of = np.full(row_count, -1)
        place_of[rows] = np.arange(len(rows))
        members, grouping = self.members, self._team.grouping
        members["leader"], members["leads"] = place_of[self.leaders], self.leaders == rows
        members["escaping"] &= ~members["leads"]
        count = np.bincount(self.leaders)[self.leaders] + len(self._guests)
        # Well outside the disc that so many members fill.
        members["astray"] = 1.5 * (grouping.from_leader.spacing or 2.0)
        members["astray"] += 0.5 * (grouping.between_members.spacing or 4.0) * np.sqrt(count)

    def _guests_in(self, states: States, rows: Ints) -> Ints:
        """Return the rows of the listed members that this crew does not drive."""
        if not self._team.members:
            return rows[:0]
        visible: Bools = (states.arena == states.arena[rows[0]]) & ~states.ghost
        visible[rows] = False
        listed = set(self._team.members) - {states.ids[row] for row in rows}
        return np.array([row for row in np.flatnonzero(visible) if states.ids[row] in listed], dtype=np.int64)
