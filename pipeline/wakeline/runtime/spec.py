"""A controller: roles, limits and steps."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from wakeline.runtime.documents import Document
from wakeline.runtime.flight.mapping import ControlMapping
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import OWN, Graph, PlacedError
from wakeline.runtime.steps import MAX_STEPS, Step, check_links
from wakeline.runtime.wording import evidence_of, graph_of, sentences_of

FORMAT_VERSION = 2
MAX_ROLES = 1000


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
    least_length_m: PositiveFloat | None = None
    """Only a vessel of at least this length fits, unless she is named."""
    meets: Meeting | None = None
    """Among strangers, take the one that will do so soonest, and change as often as need be until she has."""
    unshared: bool = False
    """With `meets`: leave a stranger to another entity that has such a role and has met her first."""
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
    corrected_step: PositiveInt | None = None
    """The number of the step that it changed, if it was an instructor's correction."""


class ControllerSpec(Document):
    format_version: Literal[2] = 2
    name: str = ""
    warnings: list[str] = Field(default_factory=list)
    """What went wrong when `learn` drove it. It does not affect the driving."""
    notes: list[str] = Field(default_factory=list)
    """What the learner has to say about where this came from. It does not affect the driving."""
    learned_from: list[Source] = Field(default_factory=list)
    limits: Limits | None = None
    roles: dict[str, Role] = Field(default_factory=dict, max_length=MAX_ROLES)
    steps: list[Step] = Field(max_length=MAX_STEPS)
    """Steps that are active together add their velocities as vectors."""
    join: bool = True
    """Begin at the step that fits the entity's start state. If false, always begin at the beginning."""
    variety: float | None = Field(default=None, ge=0, le=10)
    """Above 0, each run draws its stations and thresholds from their `spread`, scaled by this. By default it is 1 when
    there are several runs from one start, and 0 for a single run."""
    controls: ControlMapping | None = None
    """With a mapping it moves an aircraft's stick and throttle."""

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        check_links(self.steps, "steps")
        if OWN in self.roles:
            raise PlacedError(("roles", OWN), f"{OWN!r} stands for the driven entity. Rename the role.")
        for number, step in enumerate(self.steps):
            for place, role in step.roles():
                if role not in self.roles:
                    known = ", ".join(self.roles) or "none"
                    raise PlacedError(
                        ("steps", number, *place), f"unknown role {role!r}. Add it to roles, or use one of: {known}."
                    )
        return self

    @property
    def kind(self) -> str:
        """What its steps are made of, in a word or two for a report: "network", "rules", "network and rules"..."""
        families = dict.fromkeys(step.chosen.FAMILY for step in self.steps if step.takes_helm)
        return " and ".join(families) or "network"

    @property
    def duels(self) -> bool:
        """Whether its first role is an opponent, who would react to it."""
        first = next(iter(self.roles), None)
        return any((fights := step.rules or step.tactic) and fights.target == first for step in self.steps)

    @property
    def piloted(self) -> bool:
        """Whether it flies an aircraft by rates or by stick, and not by orders alone."""
        return self.controls is not None or any("piloted" in step.chosen.TRAITS for step in self.steps)

    def flags(self) -> set[str]:
        """Return the names of the instructor's flags that it waits for."""
        return {trigger.flag.name for step in self.steps for _, trigger in step.triggers() if trigger.flag}

    def sentences(self) -> list[str]:
        """Return what it does, in plain words."""
        stick = ["It flies by stick and throttle.", *self.controls.shortcomings()] if self.controls else []
        return [*sentences_of(self.steps, self.limits), *stick]

    def grounds(self) -> list[str]:
        """Return why it was learned so: the evidence for its steps, and the learner's notes."""
        return [*evidence_of(self.steps), *self.notes]

    def graph(self) -> Graph:
        return graph_of(self.steps, self.limits)
