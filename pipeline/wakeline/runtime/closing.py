"""The keys that the actions solved on the manoeuvring board share."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from wakeline.runtime.action import Action
from wakeline.runtime.parts import Direction, Speed, given
from wakeline.runtime.phrases import degrees, duration, knots


class Closing(Action):
    """How to get there, as on a manoeuvring board. With none of the three keys, at the vehicle's own speed."""

    speed_mps: Speed | None = None
    """At this speed, on whatever course it takes."""
    course_deg: Direction | None = None
    """On this course, at whatever speed it takes."""
    time_s: PositiveFloat | None = None
    """Arriving this long after the step begins."""

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if len(ways := given(self, ("speed_mps", "course_deg", "time_s"))) > 1:
            raise ValueError(f"{' and '.join(ways)} are both given, but one decides the other. Keep one.")
        return self

    def pace(self) -> str:
        if self.speed_mps is not None:
            return f" at {knots(self.speed_mps)}"
        if self.course_deg is not None:
            return f" on course {degrees(self.course_deg)}"
        return f" in {duration(self.time_s)}" if self.time_s else ""


class Pursuit(Closing):
    """Closing on another entity."""

    target: str
    """The role of that entity."""
    lead: float = Field(default=1.0, ge=0, le=1)
    """The share of the target's motion allowed for on the way: 1 intercepts, and 0 points straight at the place."""

    def pace(self) -> str:
        return super().pace() + " heading straight for it" * (self.lead < 0.5)
