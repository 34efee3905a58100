"""What the world asks of any vehicle."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Protocol, Self

from wakeline.compiled import Floats, Ints
from wakeline.runtime.command import Command, Event
from wakeline.runtime.documents import Document
from wakeline.runtime.limits import Limits
from wakeline.runtime.states import States


class Fleet(Protocol):
    def step(self, command: Command, time_s: float, step_s: float) -> list[Event]:
        """Move the fleet's rows of the states from `time_s` on by one step. The command has every row of the world."""


class Vehicle(Document):
    step_s: ClassVar[float]
    """How often it needs a new command."""
    restarts: ClassVar[bool] = False
    """Whether its fleet lies still until a start is written into the states, and then goes on from that."""

    @abstractmethod
    def limits(self) -> Limits: ...

    @classmethod
    @abstractmethod
    def fleet(cls, vehicles: Sequence[Self], states: States, rows: Ints, ground_m: Floats) -> Fleet:
        """Return one fleet for these rows, which hold their start states. `ground_m` is by arena."""
