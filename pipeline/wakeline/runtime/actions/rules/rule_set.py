"""A set of rules as it is written, with the manner of the pilot who follows them."""

from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from wakeline.runtime.actions.rules.features import LOOK_AHEAD_S
from wakeline.runtime.actions.rules.rule import Rule, Situation
from wakeline.runtime.actions.rules.situations import BANDS_M
from wakeline.runtime.documents import Document

MAX_RULES = 1000
MAX_REACTION_S = 10.0


class RuleSet(Document):
    reaction_s: float = Field(default=0.0, ge=0.0, le=MAX_REACTION_S)
    """A decision takes effect this long after what it answers."""
    sensor_noise_m: NonNegativeFloat = 0.0
    """The standard deviation of a slowly wandering error in where the opponent is seen."""
    variety: float = Field(default=0.0, ge=0.0, le=1.0)
    """How far its judgement of range and angle, and how hard it flies, drift during a run. The seed sets the drift."""
    floor_m: NonNegativeFloat = 300.0
    """The height above the ground at which any descent must have ended."""
    bands_m: tuple[PositiveFloat, PositiveFloat] = BANDS_M
    """Where the short range band ends and the long one begins."""
    look_ahead_s: float = Field(default=LOOK_AHEAD_S, ge=0.0, le=30.0)
    """How far on the predicted features look."""
    shown_s: dict[Situation, NonNegativeFloat] = Field(default_factory=dict)
    """The seconds demonstrated in each situation. Learned rules apply in these alone."""
    rules: list[Rule] = Field(default_factory=list, max_length=MAX_RULES)
    fallback: list[Rule] = Field(default_factory=list, max_length=MAX_RULES)
    """These apply where no rule does. Where none of these does either, it flies straight and level."""

    @model_validator(mode="after")
    def _has_rising_bands(self) -> Self:
        if self.bands_m[0] >= self.bands_m[1]:
            raise ValueError("bands_m must rise: first the end of the short band, then the start of the long one.")
        return self
