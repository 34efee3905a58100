"""What every controller file holds, whatever its kind."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Protocol, Self

from pydantic import AwareDatetime, Field, NonNegativeFloat, PositiveFloat

from wakeline.runtime.command import Command
from wakeline.runtime.documents import Document
from wakeline.runtime.states import Observation

FORMAT_VERSION = 1
MAX_ROLES = 1000

# Wide enough for any vehicle, and narrow enough that their squares and ratios stay finite.
LEAST_FIGURE, MOST_FIGURE = 1e-6, 1e5
Figure = Annotated[float, Field(ge=LEAST_FIGURE, le=MOST_FIGURE)]
FigureOrZero = Annotated[float, Field(ge=0, le=MOST_FIGURE)]


class Limits(Document):
    """What the vehicle can do. In a learned controller, what it was seen to do."""

    kind: Literal["air", "sea", "ground"]
    max_speed_mps: Figure
    min_speed_mps: FigureOrZero = 0.0
    acceleration_mps2: Figure
    deceleration_mps2: Figure | None = None
    turn_rate_dps: Figure
    turn_lag_s: FigureOrZero | None = None
    """How long a turn lags its order."""
    climb_mps: Figure | None = None
    load_g: Figure | None = None
    roll_rate_dps: Figure | None = None
    stall_speed_mps: Figure | None = None
    """In level flight at sea level."""
    length_m: Figure | None = None
    width_m: Figure | None = None


class Meeting(Document):
    """The role is for whoever comes within this range."""

    within_m: PositiveFloat
    of: str | None = None
    """Another role; by default, ourselves."""


class Role(Document):
    """Another entity that the controller refers to."""

    kind: Literal["air", "sea", "ground", "other", "any"] = "any"
    side: Literal["same", "other", "any"] = "any"
    under_way: bool = False
    """Among strangers, prefer one that is moving."""
    speed_mps: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """The least and the most shown. Among strangers, prefer one that is near these."""
    length_m: tuple[PositiveFloat, PositiveFloat] | None = None
    """Likewise."""
    meets: Meeting | None = None
    """Among strangers, take the one that will do so soonest, and change as often as need be until she has."""
    entities: list[str] = Field(default_factory=list)
    """The ids that filled it in the demonstrations."""


class Source(Document):
    """A stretch of track that the controller was fitted to. Evaluation leaves it out."""

    recording: str
    entity: str
    start: AwareDatetime
    end: AwareDatetime
    fingerprint: str = Field(default="", pattern=r"^([A-Za-z0-9+/]{43}=)?$")
    """A digest of its positions, by which it is known under any name. It does not say where they were."""


@dataclass(frozen=True)
class Graph:
    """A controller as boxes and arrows, for drawing."""

    nodes: dict[str, str]  # key: text
    edges: list[tuple[str, str, str]]  # from, to, text


class Runner(Protocol):
    def step(self, observation: Observation) -> Command:
        """Return the command for the rows in `observation.own`, in that order. The next call may overwrite it."""


class ControllerSpec(Document):
    format_version: Literal[1] = 1
    kind: str
    name: str = ""
    warnings: list[str] = Field(default_factory=list)
    """What went wrong when `learn` drove it. It does not affect the driving."""
    notes: list[str] = Field(default_factory=list)
    """What the learner has to say about where this came from. It does not affect the driving."""
    learned_from: list[Source] = Field(default_factory=list)
    limits: Limits | None = None
    roles: dict[str, Role] = Field(default_factory=dict, max_length=MAX_ROLES)

    @property
    def sequential(self) -> bool:
        """Whether it goes through phases, and so cannot be started midway."""
        return False

    @property
    def duels(self) -> bool:
        """Whether its first role is an opponent, who would react to it."""
        return self.kind == "rules" and bool(self.roles)

    @classmethod
    @abstractmethod
    def runner(cls, specs: Sequence[Self], limits: Sequence[Limits], seed: int) -> Runner:
        """Return one runner for a batch of entities, each with its own controller and its vehicle's limits."""

    @abstractmethod
    def sentences(self) -> list[str]:
        """Return what it does, in plain words."""

    @abstractmethod
    def graph(self) -> Graph: ...
