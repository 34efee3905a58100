"""Which entity fills each role of a controller."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from wakeline.compiled import Bools, Ints
from wakeline.errors import WakelineError
from wakeline.geometry.kinds import AIR, KINDS, OTHER, SEA
from wakeline.geometry.sides import NEUTRAL_SIDE
from wakeline.runtime.command import Event
from wakeline.runtime.spec import Meeting, Role
from wakeline.runtime.states import States
from wakeline.runtime.strangers import due_in_s, nearest, ranges_m

# A ship may report only every few minutes. A role waits this long for the entity that it knows before it takes another.
_PATIENCE_AT_SEA_S = 300.0
_PATIENCE_S = 3.0
_LOOK_AGAIN_S = (1.0, 10.0)  # the least and the most, while a role awaits a meeting


def _is_for_an_enemy(role: Role) -> bool:
    return (role.kind, role.side) == ("air", "other")


class Binder:
    """Fills a role with the entity named for it, else one that it had when shown, else the nearest that fits.

    Aircraft of one side share out the aircraft of the other, and give up one that lies wrecked.
    """

    def __init__(
        self, states: States, own: Ints, roles: Sequence[Mapping[str, Role]], named: Sequence[Mapping[str, str]]
    ) -> None:
        self.rows: Ints = np.full((len(own), max(1, *map(len, roles))), -1)
        self._states, self._own, self._roles = states, own, roles
        self._named = np.full_like(self.rows, -1)
        self._familiar: dict[tuple[int, int], Ints] = {}  # for each role that was not named
        self.missed_s = np.zeros(self.rows.shape)
        self._present: Bools = np.zeros(0, dtype=np.bool_)
        self._due_s = 0.0
        self._arenas: dict[int, Ints] = {}
        seen = np.flatnonzero(~states.ghost).tolist() if any(roles) or any(named) else []
        row_of = {(int(states.arena[row]), states.ids[row]): row for row in seen}
        for place, row in enumerate(own.tolist()):
            if roles[place] or named[place]:
                self._prepare(place, row, named[place], row_of)
        self._unshared = [each for each in self._familiar if self._role(*each).unshared]
        self._keepers: dict[int, int] = {}
        sides: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        for place, row in enumerate(own.tolist()):
            for column, role in enumerate(roles[place].values()):
                if _is_for_an_enemy(role):
                    alone = states.ghost[row] or states.side[row] < 0
                    sides[(-1, place) if alone else (states.arena[row], states.side[row])].append((place, column))
        self._fighting, self._sides = bool(sides), [comrades for comrades in sides.values() if len(comrades) > 1]

    def _prepare(self, place: int, row: int, named: Mapping[str, str], row_of: dict[tuple[int, str], int]) -> None:
        arena, own_id, roles = int(self._states.arena[row]), self._states.ids[row], self._roles[place]
        for name, entity in named.items():
            if name not in roles:
                raise WakelineError(
                    f"The controller of {own_id!r} has no role {name!r}. Its roles are: {', '.join(roles) or 'none'}."
                )
            if (arena, entity) not in row_of or entity == own_id:
                raise WakelineError(
                    f"Role {name!r} of {own_id!r} names {entity!r}, which is no other entity of this run. Check the id."
                )
        for column, (name, role) in enumerate(roles.items()):
            if role.meets and role.meets.of not in (None, *roles.keys() - {name}):
                raise WakelineError(
                    f"Role {name!r} of {own_id!r} meets {role.meets.of!r}, which is no other role. Correct `meets.of`."
                )
            if name in named:
                self._named[place, column] = row_of[arena, named[name]]
            else:
                known = np.array(
                    [row_of[arena, id_] for id_ in role.entities if (arena, id_) in row_of], dtype=np.int64
                )
                self._familiar[place, column] = self._fitting(row, role, known)

    def update(self, time_s: float) -> list[Event]:
        """Bind again if entities have come or gone, and return an event for each change."""
        present = self._states.present
        if self._fighting and not (able := self._states.speed_mps * self._states.hull).all():
            present = present & ((able != 0.0) | (self._states.kind != AIR))
        if time_s < self._due_s and present.tobytes() == self._present.tobytes():
            return []
        self._present, self._due_s = present.copy(), np.inf
        before = self.rows.copy()
        self.missed_s[(before >= 0) & ~present[before]] = time_s
        self.rows[:] = np.where(self._named >= 0, self._named, before)
        self.rows[~present[self.rows]] = -1
        self._note_keepers()
        # Familiar entities go first, so that a stranger's role cannot take one of them.
        for choose in (self._familiar_one, self._stranger):
            for place, column in (each for each in self._familiar if self._states.present[self._own[each[0]]]):
                self.rows[place, column] = choose(place, column, time_s)
        for comrades in self._sides:
            self._share_out(comrades, before)
        return [
            Event(
                time_s, int(self._own[place]), "bound" if row >= 0 else "unbound", row, list(self._roles[place])[column]
            )
            for place, column in np.argwhere(self.rows != before).tolist()
            for row in [int(self.rows[place, column])]
        ]

    def _note_keepers(self) -> None:
        """Give each stranger in an unshared role to the nearest of those who have met her."""
        claims = []
        for place, column in self._unshared:
            row, her = int(self._own[place]), int(self.rows[place, column])
            if her >= 0 and self._present[row]:
                range_m, meeting = ranges_m(self._states, row, np.array([her]))[0], self._role(place, column).meets
                claims += [(range_m, her, place)] if meeting and range_m < meeting.within_m else []
        self._keepers = {her: place for _, her, place in sorted(claims, reverse=True)}

    def _familiar_one(self, place: int, column: int, time_s: float) -> int:
        current, familiar = int(self.rows[place, column]), self._familiar[place, column]
        if len(familiar) == 0 or current in familiar:
            return current
        row = int(self._own[place])
        found = nearest(self._states, self._role(place, column), row, self._free(place, familiar), familiar=True)
        return found if found >= 0 else current

    def _stranger(self, place: int, column: int, time_s: float) -> int:
        current, row, role = int(self.rows[place, column]), int(self._own[place]), self._role(place, column)
        if current >= 0 and (role.meets is None or current in self._familiar[place, column]):
            return current
        patience_s = _PATIENCE_AT_SEA_S if self._states.kind[row] == SEA else _PATIENCE_S
        until_s = self.missed_s[place, column] + patience_s
        if current < 0 and len(self._familiar[place, column]) and time_s < until_s:
            self._due_s = min(self._due_s, until_s)
            return -1
        others = self._free(place, self._candidates(place, column))
        if role.unshared:
            others = others[~np.isin(others, [her for her, keeper in self._keepers.items() if keeper != place])]
            if self._keepers.get(current, place) != place:
                self.rows[place, column] = -1
        found = self._next_to_meet(place, column, role.meets, others, time_s) if role.meets else -1
        return found if found >= 0 else nearest(self._states, role, row, others)

    def _next_to_meet(self, place: int, column: int, meeting: Meeting, others: Ints, time_s: float) -> int:
        """Return whoever has come within range, else whoever is due to, else the present choice."""
        states, own, current = self._states, int(self._own[place]), int(self.rows[place, column])
        party = int(self.rows[place, list(self._roles[place]).index(meeting.of)]) if meeting.of else own
        party, soonest_s, role = party if party >= 0 else own, np.inf, self._role(place, column)
        if current < 0 or ranges_m(states, current, np.array([own, party])).min() >= meeting.within_m:
            others = np.append(others, current) if current >= 0 else others
            due_s = due_in_s(states, role, party, others, meeting.within_m)
            if _is_for_an_enemy(role):  # one who is within range already cannot be passed over
                due_s[ranges_m(states, party, others) < meeting.within_m] = 0.0
            due_s[others == current] /= 2  # so that noise does not swap two who are about as near
            if (soonest_s := due_s.min(initial=np.inf)) < np.inf:
                current = int(others[np.argmin(due_s)])
        self._due_s = min(self._due_s, time_s + float(np.clip(soonest_s / 2, *_LOOK_AGAIN_S)))
        return current

    def _share_out(self, comrades: list[tuple[int, int]], before: Ints) -> None:
        """Move members from a crowded target to a free one: back to the one they had, else by the least detour."""
        targets = self._candidates(*comrades[0])
        targets = targets[self._present[targets]]
        places, columns = np.transpose(comrades)
        apart_m = np.array([ranges_m(self._states, row, targets) for row in self._own[places]])
        meetings = [self._role(*member).meets for member in comrades]
        out_of_range = apart_m >= np.array([[each.within_m if each else np.inf] for each in meetings])
        apart_m[before[places, columns][:, None] == targets] = 0.0
        while len(targets) > 1:
            taken = self.rows[places, columns][:, None] == targets
            crowds = taken.sum(axis=0)
            may_move = ((taken @ crowds)[:, None] >= crowds + 2) & ~out_of_range
            may_move[self._named[places, columns] >= 0] = False
            if not may_move.any():
                return
            detours_m = np.where(may_move, apart_m - (apart_m * taken).sum(axis=1, keepdims=True), np.inf)
            member, target = np.unravel_index(np.argmin(detours_m), detours_m.shape)
            self.rows[comrades[member]] = targets[target]

    def _candidates(self, place: int, column: int) -> Ints:
        row = int(self._own[place])
        arena = int(self._states.arena[row])
        if arena not in self._arenas:
            self._arenas[arena] = np.flatnonzero((self._states.arena == arena) & ~self._states.ghost)
        role, others = self._role(place, column), self._arenas[arena]
        if role.side == "other" or (role.side == "same" and self._states.side[row] != NEUTRAL_SIDE):
            others = others[self._states.side[others] != NEUTRAL_SIDE]
        return self._fitting(row, role, others)

    def _role(self, place: int, column: int) -> Role:
        return list(self._roles[place].values())[column]

    def _fitting(self, row: int, role: Role, others: Ints) -> Ints:
        kind, side, own_side = self._states.kind[others], self._states.side[others], self._states.side[row]
        fits = (others != row) & (kind != OTHER if role.kind == "any" else kind == KINDS.index(role.kind))
        if role.least_length_m:
            fits &= self._states.length_m[others] >= role.least_length_m
        if role.side != "any" and own_side >= 0:
            fits &= (side < 0) | ((side == own_side) == (role.side == "same"))
        return np.asarray(others[fits])

    def _free(self, place: int, others: Ints) -> Ints:
        """Return those that are present and fill none of this entity's roles."""
        return np.asarray(others[self._present[others] & (others[:, None] != self.rows[place]).all(axis=1)])
