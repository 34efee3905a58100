"""One rule as a person reads and edits it: where it applies, when, and what to fly."""

import re
from difflib import get_close_matches
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from wakeline.runtime.actions.rules.channels import PACES, PITCHES, TURNS
from wakeline.runtime.actions.rules.features import FEATURES
from wakeline.runtime.actions.rules.situations import BANDS, POSITIONS, SITUATIONS
from wakeline.runtime.documents import Document
from wakeline.runtime.flight.tasks import MANEUVERS
from wakeline.runtime.limits import LEAST_FIGURE, MOST_FIGURE

FLIGHTS = tuple(dict.fromkeys((*TURNS, "beam", "circle", *MANEUVERS)))
STEERED = ("turn_toward", "pursue", "turn_away", "beam", "pull")

_CONDITION = re.compile(r"\s*(\w+)\s*([<>])=?\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*", re.IGNORECASE)


class Condition(NamedTuple):
    feature: str
    over: bool
    value: float

    @classmethod
    def parse(cls, text: str) -> "Condition":
        found = _CONDITION.fullmatch(text) if len(text) < 100 else None
        if not found:
            raise ValueError(f'{text!r:.60} is no condition. Write a feature, < or >, and a number: "range_m < 1500".')
        return cls(_one_of(found[1], tuple(FEATURES), "feature"), found[2] == ">", float(found[3]))

    def __str__(self) -> str:
        return f"{self.feature} {'>' if self.over else '<'} {self.value:.10g}"


def _one_of(text: str, known: tuple[str, ...], what: str) -> str:
    spellings = {re.sub(r"[\s_-]+", " ", name): name for name in known}
    plain = re.sub(r"[\s_-]+", " ", text.strip().lower())
    if plain in spellings:
        return spellings[plain]
    near = get_close_matches(plain[:100], spellings, n=1)
    cure = f"Did you mean {spellings[near[0]]!r}?" if near else f"Use one of: {', '.join(known)}."
    raise ValueError(f"{text!r:.60} is no {what}. {cure}")


def _named(known: tuple[str, ...], what: str) -> AfterValidator:
    return AfterValidator(lambda text: _one_of(text, known, what))


Situation = Annotated[str, _named(SITUATIONS, "situation")]


class Schedule(Document):
    """A setting that follows a feature: in a straight line between two points, and constant beyond them."""

    by: Annotated[str, _named(tuple(FEATURES), "feature")]
    at: tuple[float, float]
    """Two values of the feature, the lower first."""
    values: tuple[float, float]
    """The setting at each."""

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.at[0] >= self.at[1]:
            raise ValueError("at must rise. Give the lower value of the feature first.")
        return self


def _form(given: object) -> str:
    return "schedule" if isinstance(given, dict | Schedule) else "number"


Setting = Annotated[Annotated[float, Tag("number")] | Annotated[Schedule, Tag("schedule")], Discriminator(_form)]
# The settings that may follow a schedule, with the least and the most of each.
SCHEDULABLE = {
    "to_side_deg": (0.0, 180.0),
    "climb_deg": (-90.0, 90.0),
    "plane_deg": (-90.0, 90.0),
    "speed_mps": (LEAST_FIGURE, MOST_FIGURE),
}


def values_of(setting: Setting | None) -> tuple[float, ...]:
    return setting.values if isinstance(setting, Schedule) else () if setting is None else (setting,)


class Rule(Document):
    """A rule may set the turn, the pitch and the speed. For each, the first rule that applies and sets it wins."""

    model_config = ConfigDict(validate_by_name=True)

    situations: list[Annotated[str, _named((*POSITIONS, *BANDS, *SITUATIONS), "situation")]] = Field(
        default_factory=list, alias="in"
    )
    """Any of these: a position, a range band, or both, as in "short attack". With none, it applies in all."""
    conditions: list[Annotated[str, AfterValidator(lambda text: str(Condition.parse(text)))]] = Field(
        default_factory=list, alias="if", max_length=50
    )
    """All of these, each as in "range_m < 1500"."""
    opponent_flies: list[Annotated[str, _named(MANEUVERS, "manoeuvre")]] = Field(default_factory=list)
    """Any of these manoeuvres."""

    steer_by: Literal["opponent", "leader"] = "opponent"
    """The aircraft that its turn, pitch and speed refer to."""
    fly: Annotated[str, _named(FLIGHTS, "manoeuvre")] | None = None
    rate_dps: PositiveFloat | None = None
    """How hard to fly it. Without this, a turn left or right banks 78°, and the rest go to the aircraft's limit."""
    ease_s: float = Field(default=1.0, ge=0.1)
    """The last of the angle to the opponent is taken out over this long."""
    lead_s: float = 0.0
    """Steer for where the opponent will be this much later; if negative, for where it was."""
    to_side_deg: Setting = 0.0
    """Bring the opponent to this bearing, and not to the nose."""
    circle_m: PositiveFloat = 3000.0
    """The range at which to circle the opponent."""
    spiral_m: PositiveFloat = 2000.0
    """This far outside the circle it heads straight in, and this far inside it straight out."""

    climb_deg: Setting | None = None
    aim_above_deg: float | None = Field(default=None, ge=-90.0, le=90.0)
    """Point the nose this far above the opponent."""
    above_opponent_m: float | None = None
    height_m: float | None = None
    """Above the ground."""
    plane_deg: Setting | None = None
    """Pitch as a `pull` does, in a plane tilted this far above the one that holds the opponent."""
    pitch_dps: PositiveFloat | None = None
    """How fast the nose is raised or lowered."""
    steepest_deg: float = Field(default=45.0, gt=0.0, le=90.0)
    settle_s: float = Field(default=5.0, ge=0.5)
    """The last of a height is made up over this long."""

    speed_mps: Setting | None = None
    overtake_mps: float | None = None
    """Fly this much faster than the opponent."""
    keep_range_m: NonNegativeFloat | None = None
    close_s: float = Field(default=10.0, ge=0.5)
    """The last of the range is made up over this long."""

    turn_spread_dps: float = Field(default=0.0, ge=0.0, le=90.0)
    """The standard deviation of a slowly wandering rate that each run adds to this rule's turn."""
    pitch_spread_dps: float = Field(default=0.0, ge=0.0, le=90.0)
    """Likewise for its pitch."""
    carry_on_s: NonNegativeFloat = 0.0
    """As the step begins, the aircraft goes on as it was flying. This is the mean time until this rule takes over,
    where the turn that it asks differs from the present one by the aircraft's whole limit."""

    pooled: bool = False
    """It also rests on what pilots do in general, so it applies in situations that were never shown."""
    support_s: NonNegativeFloat | None = None
    """The seconds of demonstration behind it. This marks a learned rule, which keeps to the situations shown."""
    accuracy: float | None = Field(default=None, ge=0.0, le=1.0)
    """The share of those seconds in which the pilot did as the rule says."""
    note: str = ""

    @field_validator("situations", "conditions", "opponent_flies", mode="before")
    @classmethod
    def _may_be_one_alone(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @field_validator(*SCHEDULABLE)
    @classmethod
    def _is_within_bounds(cls, setting: Setting | None, info: ValidationInfo) -> Setting | None:
        least, most = SCHEDULABLE[str(info.field_name)]
        for value in values_of(setting):
            if not least <= value <= most:
                raise ValueError(f"{value:g} is out of range. Give a value from {least:.0f} to {most:,.0f}.")
        return setting

    @property
    def needs_leader(self) -> bool:
        schedules = [each.by for key in SCHEDULABLE if isinstance(each := getattr(self, key), Schedule)]
        return any(text.startswith("leader") for text in (self.steer_by, *self.conditions, *schedules))

    @property
    def pitch_key(self) -> str | None:
        """The key by which it sets the pitch. A plane with no rate of its own is part of a pull, and goes with that."""
        key = self.chosen(PITCHES)
        if self.fly == "pull":
            return key or "plane_deg"
        return None if key == "plane_deg" and self.fly and not self.pitch_dps else key

    def chosen(self, keys: tuple[str, ...]) -> str | None:
        """Return the one of these keys that is set."""
        return next((key for key in keys if getattr(self, key) is not None), None)

    @model_validator(mode="after")
    def _does_one_thing_in_each_channel(self) -> Self:
        for keys in (PITCHES, PACES):
            if len(given := [key for key in keys if getattr(self, key) is not None]) > 1:
                raise ValueError(f"{' and '.join(given)} contradict each other. Keep one.")
        if not self.chosen(("fly", *PITCHES, *PACES)):
            raise ValueError(f"the rule does nothing. Add one of: fly, {', '.join((*PITCHES, *PACES))}.")
        # The spreads and carry_on_s may lie idle, since an edit of a learned rule leaves them behind.
        for setting, used, needs in (("rate_dps", self.fly, ("fly",)), ("pitch_dps", self.pitch_key, PITCHES)):
            if getattr(self, setting) and not used:
                raise ValueError(f"{setting} has nothing to apply to. Add {' or '.join(needs)}, or remove it.")
        return self
