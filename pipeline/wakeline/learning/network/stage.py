"""One step of a routine, before it is written as a network."""

from dataclasses import dataclass, field

from wakeline.learning.network.accounts import Account
from wakeline.learning.network.phase import Phase
from wakeline.learning.network.scene import Scene
from wakeline.runtime.actions.move_to import Waypoint


@dataclass(eq=False)
class Stage:
    column: list[Phase]  # from the demonstrations that show it
    accounts: list[Account]  # best first
    broken_off: bool = False  # in one of the others
    stops: bool = False  # a move that ends in lying at its place
    route: list[Waypoint] = field(default_factory=list)  # to a place, where the way is no straight line; its end too

    @property
    def account(self) -> Account:
        return self.accounts[0]

    def phase_in(self, scene: Scene) -> Phase | None:
        return next((phase for phase in self.column if phase.scene is scene), None)
