"""The states that an embedded controller sees. Runners remember rows, so each entity keeps its own."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, lean_kernel
from wakeline.errors import WakelineError
from wakeline.geometry.sides import SideNumbers
from wakeline.runtime.roles import Binder
from wakeline.runtime.sightings import Listing, labels_of, one_each
from wakeline.runtime.snapshots import snapshot, write_back
from wakeline.runtime.spec import Role
from wakeline.runtime.states import SHOT_AT, SHOT_BY, SHOT_SEEN_S, Observation, States

_FORGOTTEN_S = 900.0  # after this long unlisted, an entity's row may go to a newcomer


class ObservedWorld:
    def __init__(
        self, roles: Mapping[str, Role], labels: Sequence[Sequence[Any]], named: Sequence[Mapping[str, str]]
    ) -> None:
        """`labels` has the id, kind and side of each row. The first rows are our own, one for each of `named`."""
        self.labels, self.named = list(labels), named
        self._listing_rows = np.empty(0, dtype=np.int64)
        ids, kinds, sides = zip(*labels, strict=True)
        self.states = States(ids)
        self.states.kind[:], self.states.side[:] = kinds, SideNumbers().of(sides)
        self.listed_s = np.zeros(len(ids))
        own = np.arange(len(named))
        self.binder = Binder(self.states, own, [roles] * len(own), named)
        self.observation = Observation(0.0, self.states, own, self.binder.rows)

    @classmethod
    def of(cls, listing: Listing, roles: Mapping[str, Role], own_kind: str, earlier: "ObservedWorld | None") -> Self:
        """Return the world for this listing, which goes on from the earlier one and leaves it as it was."""
        kinds = {f"roles.{name}": role.kind for name, role in roles.items() if role.kind != "any"}
        parts = {part.name: labels_of(part, kinds.get(part.name, own_kind)) for part in listing.parts}
        own_ids = [id_ for id_, *_ in parts["own"]]
        if earlier and own_ids != earlier.states.ids[: len(earlier.named)]:
            raise WakelineError("own holds other entities than before, or another order. Call reset() to change them.")
        given = {name: tuple(map(str, ids)) for name, ids in listing.named}
        given |= {name: tuple(id_ for id_, *_ in parts[key]) for name in roles if (key := f"roles.{name}") in parts}
        given = {name: one_each(ids, len(own_ids), f"roles.{name}") for name, ids in given.items() if ids}
        listed: dict[str, Sequence[Any]] = {}
        for part in parts.values():
            for label in part:
                listed.setdefault(label[0], label)
        labels = earlier._seated(listed, set().union(*given.values())) if earlier else list(listed.values())
        world = cls(roles, labels, [{name: ids[place] for name, ids in given.items()} for place in range(len(own_ids))])
        row_of = {id_: row for row, id_ in enumerate(world.states.ids)}
        world._listing_rows = np.array([row_of[id_] for part in parts.values() for id_, *_ in part])
        if earlier:
            world._go_on_from(earlier)
        return world

    def fill(self, numbers: Floats, time_s: float) -> None:
        """Take the numbers of the listing that it was made for."""
        states, self.observation.time_s = self.states, time_s
        rest = states.length_m, states.width_m, states.hull
        _fill(numbers, self._listing_rows, states.motion, states.attitude, rest, states.present, self.listed_s, time_s)

    def note_shots(self, shots: Sequence[tuple[str, str]]) -> None:
        """Take the ids of the shooter and the target of each shot that is in flight. Unknown ones are passed over."""
        ids, until_s = self.states.ids, self.states.shot_until_s
        for shot in shots:
            for party, id_ in zip((SHOT_BY, SHOT_AT), shot, strict=True):
                if id_ in ids:
                    row = ids.index(id_)
                    until_s[party, row] = max(until_s[party, row], self.observation.time_s + SHOT_SEEN_S)

    @classmethod
    def from_state(cls, roles: Mapping[str, Role], state: Mapping[str, Any]) -> Self:
        world = cls(roles, state["labels"], state["named"])
        world.go_back_to(state)
        return world

    def state(self) -> dict[str, Any]:
        labels, named = [list(label) for label in self.labels], [dict(roles) for roles in self.named]
        return {
            "labels": labels,
            "named": named,
            "arrays": snapshot(self._arrays()),
            "moment": snapshot(self.observation),
        }

    def go_back_to(self, state: Mapping[str, Any]) -> None:
        write_back(self._arrays(), state["arrays"])
        write_back(self.observation, state["moment"])

    def _arrays(self) -> dict[str, Any]:
        states = self.states
        columns = ("motion", "attitude", "length_m", "width_m", "hull", "present", "shot_until_s")
        return {name: getattr(states, name) for name in columns} | {
            "listed_s": self.listed_s,
            "missed_s": self.binder.missed_s,
        }

    def _seated(self, listed: Mapping[str, Sequence[Any]], named: set[str]) -> list[Sequence[Any]]:
        """Return the labels by row, with the listed entities in their old rows, in forgotten ones, or at the end."""
        ids, known = self.states.ids, set(self.states.ids)
        labels = [listed.get(label[0], label) for label in self.labels]
        forgotten = np.flatnonzero(self.listed_s < self.observation.time_s - _FORGOTTEN_S).tolist()
        free = [row for row in forgotten if ids[row] not in listed and ids[row] not in named]
        for id_, label in listed.items():
            if id_ in known:
                continue
            if free:
                labels[free.pop()] = label
            else:
                labels.append(label)
        return labels

    def _go_on_from(self, earlier: "ObservedWorld") -> None:
        same = self.states.rows_kept_from(earlier.states)
        self.states.hull[same], self.listed_s[same] = earlier.states.hull[same], earlier.listed_s[same]
        self.states.shot_until_s[:, same] = earlier.states.shot_until_s[:, same]
        self.binder.rows[:], self.binder.missed_s[:] = earlier.binder.rows, earlier.binder.missed_s


@lean_kernel
def _fill(
    numbers: Floats,
    rows: Ints,
    motion: Floats,
    attitude: Floats,
    rest: tuple[Floats, Floats, Floats],
    present: Bools,
    listed_s: Floats,
    time_s: float,
) -> None:
    length_m, width_m, hull = rest
    for row in range(len(present)):
        present[row] = False
        for quantity in range(len(motion)):
            motion[quantity, row] = math.nan
    for place in range(len(rows) - 1, -1, -1):  # so that own and the roles overrule the traffic
        row, given = rows[place], numbers[place]
        for quantity in range(len(motion)):
            motion[quantity, row] = given[quantity]
        for angle in range(len(attitude)):
            attitude[angle, row] = given[len(motion) + angle]
        length_m[row], width_m[row] = given[-3], given[-2]
        hull[row] = hull[row] if math.isnan(given[-1]) else given[-1]
        present[row], listed_s[row] = not math.isnan(given[0] + given[1]), time_s
