"""A team's navigation, as it is written."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from wakeline.runtime.action import Action
from wakeline.runtime.documents import Document
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Graph, Latitude, Longitude

LEADER = "leader"

Length = Annotated[float, Field(ge=0.01, le=1e6)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Exponent = Annotated[float, Field(ge=-2, le=12)]


class Force(Document):
    """A pull of a/r^alpha − b/r^beta towards another entity, r units away."""

    a: Weight = 1.0
    alpha: Exponent = 1.6
    b: Weight
    beta: Exponent = 3.6

    @model_validator(mode="after")
    def _has_a_stable_spacing(self) -> Self:
        if self.beta < self.alpha + 0.1:
            raise ValueError("beta must exceed alpha by 0.1 or more, or members collapse or scatter. Raise beta.")
        return self

    @property
    def spacing(self) -> float | None:
        """Where the force is zero, in units; None if it only pulls or only pushes."""
        return (self.b / self.a) ** (1 / (self.beta - self.alpha)) if self.a and self.b else None


class Grouping(Document):
    between_members: Force = Force(b=16.0)
    """Two-way."""
    from_leader: Force = Force(b=4.0)
    """One-way: the leader does not feel it."""
    gain: Weight = 40.0
    """A force of 1 asks for this many times the team's speed."""
    response_s: Annotated[float, Field(ge=0.1, le=3600)] | None = None
    """No member tries to reach its place faster than this. By default it follows from the vehicle's rate of turn."""


class Weights(Document):
    """What the coordinator gives to each module, for all but the leader, who only navigates."""

    navigation: Weight = 0.0
    grouping: Weight = 1.0
    imitation: Weight = 1.0


class Point(Document):
    lat: Latitude
    lon: Longitude


class Feature(Document):
    name: str = ""
    known: bool = True
    """If false, the team learns of it only when a member sees it."""
    appears_s: NonNegativeFloat = 0.0


class Obstacle(Feature):
    """One point makes a disc, two a wall, and more the outline of an area."""

    points: Annotated[list[Point], Field(min_length=1, max_length=10_000)]
    radius_m: Annotated[float, Field(ge=0, le=1e6)] = 0.0
    """How far it reaches beyond its points."""


class Threat(Feature, Point):
    range_m: Length
    risk_per_s: Annotated[float, Field(gt=0, le=1)] = 0.01
    """The chance that a member within range is hit in one second."""


class Mission(Document):
    goal: Point
    obstacles: Annotated[list[Obstacle], Field(max_length=10_000)] = Field(default_factory=list)
    threats: Annotated[list[Threat], Field(max_length=1000)] = Field(default_factory=list)
    cell_m: Length | None = None
    """The side of the map's cells. By default a unit, or more for a wide turning circle or a long way."""
    sight_m: Length | None = None
    """How far off a member sees an obstacle or the edge of a threat's range. By default five cells."""
    loss_s: Annotated[float, Field(ge=0, le=1e9)] = 3600.0
    """The delay that is as bad as being hit."""


class Team(Action):
    """Move as one of the entities that share this controller. Its goal is to have arrived at the mission's."""

    FAMILY = "team"
    TRAITS = ("takes_helm",)

    leader: str | None = None
    """The role of the entity that leads. By default the first member does."""
    unit_m: Length
    """The length in which forces measure distance."""
    speed_mps: Annotated[float, Field(ge=0.01, le=3000)]
    """The speed of navigation. Keep it well below the vehicles' best, so that members can catch up."""
    grouping: Grouping = Grouping()
    imitate: Literal["leader", "most_successful"] = "leader"
    weights: Weights = Weights()
    mission: Mission | None = None
    """Without one, the leader holds its course and speed."""
    team_size: Annotated[int, Field(gt=0, le=10**9)] | None = None
    """Split the entities that share this controller, in their order, into teams of so many."""
    members: list[str] = Field(default_factory=list)
    """Ids that count as members even when something else moves them, as in a replay."""

    def roles(self) -> dict[str, str]:
        return {} if self.leader is None else {"leader": self.leader}

    def words(self, airborne: bool) -> str:
        return "move as a team"

    def details(self, limits: Limits | None) -> list[str]:
        leader = f"the entity in the role {self.leader}" if self.leader else "its first member"
        teams = f"Each team of {self.team_size}" if self.team_size else "The team"
        lines = [f"{teams} is led by {leader}. If the leader is lost, the first member left takes over."]
        if mission := self.mission:
            lines.append(
                f"The leader navigates to {mission.goal.lat:.5f}, {mission.goal.lon:.5f} at {self.speed_mps:g} m/s, "
                f"by the quickest safe way (obstacles: {len(mission.obstacles)}, threats: {len(mission.threats)})."
            )
        else:
            lines.append("There is no mission, so a leader that this controller drives holds its course and speed.")
        lines += [
            f"The others {text} (weight {getattr(self.weights, key):g})." for key, text in self._modules().items()
        ]
        way = ", and navigates by itself while that way is closed" if self.mission else ""
        return [*lines, f"A member that is stuck or left behind makes straight for the leader{way}."]

    def graph(self) -> Graph:
        modules = self._modules()
        nodes = {key: f"{key.capitalize()}: {text}" for key, text in modules.items()}
        edges = [(key, "coordinator", f"× {getattr(self.weights, key):g}") for key in modules]
        nodes |= {"coordinator": "Coordinator: add them, keep off obstacles, free a member that is stuck"}
        return Graph(nodes | {"orders": "Course and speed"}, [*edges, ("coordinator", "orders", "")])

    def _modules(self) -> dict[str, str]:
        def kept(force: Force, whom: str) -> str:
            if force.spacing:
                return f"keep about {force.spacing * self.unit_m:,.1f} m from {whom}"
            return f"{'close on' if force.a else 'keep away from' if force.b else 'ignore'} {whom}"

        between, from_leader = self.grouping.between_members, self.grouping.from_leader
        example = "leader" if self.imitate == "leader" else "members nearest to the goal"
        texts = {
            "navigation": "navigate to the goal",
            "grouping": f"{kept(between, 'each other')} and {kept(from_leader, 'the leader')}",
            "imitation": f"imitate the {example}",
        }
        return {key: text for key, text in texts.items() if getattr(self.weights, key)}
