"""The conditions that begin and end a step, as they are written."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from wakeline.runtime.documents import Document
from wakeline.runtime.parts import OWN, Choice, Distance, Evidence, Latitude, Longitude, Place, Speed, given


class DistanceTrigger(Document):
    """The level distance from one entity to another, or to a place, is under or over a threshold."""

    of: str = OWN
    to: str | None = None
    lat: Latitude | None = None
    lon: Longitude | None = None
    within_m: Distance | None = None
    beyond_m: Distance | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if given(self, ("to", "lat", "lon")) not in (["to"], ["lat", "lon"]):
            raise ValueError("a distance is to a role or to a place. Give either to, or lat and lon.")
        if len(given(self, ("within_m", "beyond_m"))) != 1:
            raise ValueError("a distance has one threshold. Give either within_m or beyond_m.")
        if self.of == self.to:
            raise ValueError(f"this is the distance from {self.of!r} to itself. Change `of` or `to`.")
        return self


class RangeTrigger(Document):
    """Any entity has come within range."""

    range_m: Distance
    of: str = OWN
    side: Literal["same", "other", "any"] = "any"
    """Only entities of the same side as `of`, or only those not of it."""


class SpeedTrigger(Document):
    """An entity has got under way, or slowed."""

    of: str = OWN
    above_mps: Speed | None = None
    below_mps: Speed | None = None

    @model_validator(mode="after")
    def _has_one_threshold(self) -> Self:
        if len(given(self, ("above_mps", "below_mps"))) != 1:
            raise ValueError("a speed has one threshold. Give either above_mps or below_mps.")
        return self


class HullTrigger(Document):
    below: float = Field(gt=0, le=100)
    """Hull strength, of 100."""
    of: str = OWN


class ShotTrigger(Document):
    """A shot is in flight."""

    by: str | None = None
    """The role that fired it, or `own`."""
    at: str | None = None
    """The role that it flies at, or `own`."""
    over: bool = False
    """It holds while no such shot is in flight."""
    reaction_s: float = Field(default=0.0, ge=0, le=60)
    """It notices a shot, or its end, this much later."""

    @model_validator(mode="after")
    def _names_one_party(self) -> Self:
        if len(given(self, ("by", "at"))) != 1:
            raise ValueError("a shot is known by one party. Give either `by` or `at`, such as `at: own`.")
        return self


class FlagTrigger(Document):
    name: str
    default_s: NonNegativeFloat | None = None
    """Seconds into the run at which it counts as raised, unless the scenario schedules it."""
    default_after_s: NonNegativeFloat | None = None
    """The same, but counted as `lasted_s` is."""


class Trigger(Choice):
    CHOICES = (
        *("distance", "within_range", "speed", "hull", "flag", "absent"),
        *("elapsed_s", "lasted_s", "on_station_s", "goal_reached", "shot"),
    )

    distance: DistanceTrigger | None = None
    within_range: RangeTrigger | None = None
    speed: SpeedTrigger | None = None
    hull: HullTrigger | None = None
    flag: FlagTrigger | None = None
    absent: str | None = None
    """A role that nobody fills now."""
    elapsed_s: NonNegativeFloat | None = None
    """Since the run began."""
    lasted_s: NonNegativeFloat | None = None
    """Since this step began; under a step's own `when`, since the last of those that it comes after did."""
    on_station_s: NonNegativeFloat | None = None
    """As `lasted_s`, but since that step first reached its goal."""
    goal_reached: str | None = None
    """The id of a step that has reached its goal."""
    shot: ShotTrigger | None = None
    spread: NonNegativeFloat = 0.0
    """The threshold's standard deviation, in its own unit. Used when the controller's `variety` is above 0."""
    evidence: Evidence | None = None

    @field_validator("flag", mode="before")
    @classmethod
    def _flag_by_name(cls, flag: Any) -> Any:
        return {"name": flag} if isinstance(flag, str) else flag

    def roles(self) -> dict[Place, str]:
        """Return the roles that it refers to, by their keys."""
        if self.absent is not None:
            return {("absent",): self.absent}
        names = {key: getattr(self.chosen, key, None) for key in ("of", "to", "by", "at")}
        return {(self.kind, key): name for key, name in names.items() if isinstance(name, str) and name != OWN}
