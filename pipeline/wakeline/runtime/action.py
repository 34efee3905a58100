"""What a module of `actions` defines: an `Action` for the file, and where it needs one a `Batch` for the run."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.runtime.command import Command, Event
from wakeline.runtime.documents import Document
from wakeline.runtime.laws import Law
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Graph
from wakeline.runtime.records import Table, fill_blanks
from wakeline.runtime.states import Observation
from wakeline.runtime.tables import View, order_layout

A = TypeVar("A", bound="Action")


@dataclass(slots=True)
class Briefing(Generic[A]):
    """One step of one entity, as its action is told of it before the run."""

    action: A
    place: int  # of the entity, among those of the runner
    limits: Limits  # of its vehicle
    controller: Document
    seed: int
    epoch_s: float  # the UTC time at which the run's clock reads 0, or NaN
    deviations: Callable[[int], Floats] | None  # draws so many, scaled by the controller's variety; None without any
    earlier: Sequence["Action"]  # those that steer and can lead to this step, the nearest first
    is_last: bool  # no step that steers follows it


class Action(Document):
    """What a step does. Its fields are its keys in a file."""

    FAMILY: ClassVar[str] = "network"  # what a report calls a controller that is made of it
    TRAITS: ClassVar[tuple[str, ...]] = ("takes_helm", "has_goal")  # flags of `tables.STEP`
    ORDER: ClassVar[np.dtype[np.void]] = order_layout()  # the keys that `steer` reads, and its memory
    LAWS: ClassVar[tuple[Law, ...]] = ()  # the ways in which it steers that can be learned from tracks

    @abstractmethod
    def words(self, airborne: bool) -> str:
        """Return what it does, as an order."""

    def details(self, limits: Limits | None) -> list[str]:
        """Return any further sentences for `explain`. The limits are the controller's."""
        return []

    def evidence(self) -> list[str]:
        """Return any lines that are too many for `explain` to give unasked."""
        return []

    def graph(self) -> Graph:
        """Return any boxes that the diagram hangs below the step's own."""
        return Graph({}, [])

    def roles(self) -> dict[str, str]:
        """Return the roles that it refers to, by their keys. The first is the step's `role` in the tables."""
        return {"target": target} if (target := vars(self).get("target")) is not None else {}

    def announcement(self, label: str, airborne: bool) -> tuple[str, str]:
        """Return the event, and its detail, with which a step that had to wait or is `announced` begins."""
        return "step", f"{label}: {self.words(airborne)}"

    def held_to(self, shown: Limits, vehicle: Limits) -> Limits:
        """Return the limits within which a `piloted` action flies this vehicle, given the controller's own."""
        return vehicle

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        """Return the values of its `ORDER` record. The rest start as NaN, -1 or false."""
        return dict(vars(self))

    @staticmethod
    def steer(view: View, orders: Table) -> None:
        """Write into each active step what it asks of the vehicle, and whether its goal holds."""

    @staticmethod
    def misfit(view: View, orders: Table) -> Floats:
        """Return how far each entity's state is from its step, in standard deviations, or NaN if that cannot be told.

        Under 1 the entity is doing this step, and from 2 it would not be joined here.
        """
        return np.full(len(orders), np.nan)


class Batch(Generic[A]):
    """Every step of one action, for all the entities of a runner. Each has a row of `orders`.

    A subclass may keep any state in its attributes. Arrays and plain values there are saved and restored with the run.
    """

    follows_lanes = False  # whether `show_lanes` has anything to show

    def __init__(self, orders: Table, briefings: Sequence[Briefing[A]]) -> None:
        self.orders, self.actions = orders, [briefing.action for briefing in briefings]
        self._written = orders.copy()

    def look(self, view: View) -> None:
        """Mark as finished the steps that are over already, so that the next can act in this same tick."""

    def begin(self, view: View, begun: Ints) -> None:
        """Forget what these orders remember. A step in a loop begins many times."""
        self.orders[begun] = self._written[begun]

    def act(self, view: View, observation: Observation) -> Sequence[Event]:
        """Carry out the active steps, and return what happened."""
        self.actions[0].steer(view, self.orders)
        return ()

    def show_lanes(self, view: View, fairways: Table) -> None:
        """Write the `FAIRWAY` of each ship that an active order takes along a lane, so that avoidance keeps to it."""

    def complete(self, command: Command) -> None:
        """Add to the fused command what steps have no field for."""

    def misfit(self, view: View) -> Floats:
        """Return `Action.misfit` of every order."""
        return self.actions[0].misfit(view, self.orders)

    def join(self, view: View, chosen: Ints) -> None:
        """Find the place at which each of these orders, which fits its entity and has just begun, is taken up."""

    def carry_on(self, number: int, old: "Batch[A]", old_number: int) -> None:
        """Take over what an order with other parameters had learned or fixed, such as its leg."""
        fill_blanks(self.orders[number], old.orders[old_number])

    def lost_steps(self) -> Ints:
        """Return the rows of the steps that have found no way to follow, and only go on as they are."""
        return np.empty(0, dtype=np.int64)

    def doing(self, number: int) -> tuple[list[str], list[str]]:
        """Return the keys of the active boxes of the action's graph, and in words what it is doing now."""
        return [], []
