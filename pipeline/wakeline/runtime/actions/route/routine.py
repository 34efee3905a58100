"""A routine as it stands in a controller's file. Places and points are in metres, in the routine's frame."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, PlainSerializer, field_serializer, field_validator, model_validator

from wakeline.compiled import Floats
from wakeline.runtime.documents import Document
from wakeline.runtime.parts import Latitude, Longitude

MAX_POINTS = 200_000
DAY_S = 86_400.0
SLOWEST_SHARE = 0.15  # of cruising speed. Below this, what counts as near a lane stops shrinking with the speed
TAXIING_MPS = 15.0  # no aeroplane flies this slowly
BAROMETRIC_M = 150.0  # the most that the weather moves a pressure altitude
MEASURED_TRIPS = 3  # from which a lane's spread is taken as measured

_USUAL_WIDTH_TURNS, _USUAL_FLATNESS = 0.06, 0.6  # about what busy lanes show, at sea and in the air


def usual_spreads_m(turning_s: float, cruising_mps: float, speed_mps: Floats) -> tuple[Floats, Floats]:
    """Return the width and the spread in height of a lane on which too few trips were seen to measure them."""
    width_m = _USUAL_WIDTH_TURNS * turning_s * np.clip(speed_mps, SLOWEST_SHARE * cruising_mps, cruising_mps)
    return width_m, _USUAL_FLATNESS * width_m


def _brief(value: float | None) -> Any:
    return int(value) if value is not None and value % 1 == 0 else value


Number = Annotated[float, PlainSerializer(_brief)]
Metres = Annotated[Number, Field(ge=-2e7, le=2e7)]
Spread = Annotated[Number, Field(ge=0, le=2e7)]
Share = Annotated[Number, Field(ge=0, le=1e9)]
Seconds = Annotated[Number, Field(ge=0, le=1e8)]
Fading = Annotated[float, Field(ge=0.1, le=1e6)]


class LanePoint(NamedTuple):
    """A point of a lane, written as a list. What is left off its end has these defaults."""

    x_m: Metres
    y_m: Metres
    speed_mps: Annotated[float, Field(ge=0.01, le=1e4)]  # on the leg that ends here
    height_m: Metres = 0  # at an airfield, 0 is on the ground
    trips: Annotated[int, Field(ge=1, le=10**9)] = 1  # that passed here
    width_m: Spread | None = None  # one standard deviation to either side; by default, the routine's usual width
    height_spread_m: Spread | None = None
    on_ground: Annotated[int, Field(ge=0, le=1)] = 0  # for ground that lies higher or lower than the airfield


class LaneBranch(Document):
    """A way off a lane: on to another, to a stop, or with neither, out of the routine."""

    at_m: Spread | None = None
    """How far along the lane; by default, at its end."""
    to: str | None = None
    """A lane."""
    joins_at_m: Spread = 0
    stop: str | None = None
    """A place."""
    share: Share = 1
    """Of those who come this far. At the end of a lane, the shares need not add up to 1."""

    @model_validator(mode="after")
    def _leads_one_way(self) -> Self:
        if self.to is not None and self.stop is not None:
            raise ValueError("a branch leads either to a lane or to a stop. Remove `to` or `stop`.")
        if self.at_m is not None and self.share > 1:
            raise ValueError(f"a share of {self.share:g} is more than everyone. Give a number from 0 to 1.")
        return self


class Lane(Document):
    """A smooth path through its points, in one direction."""

    came_from: str | None = None
    """The place that everyone on it has left, if there is one."""
    points: list[LanePoint] = Field(min_length=2)
    branches: list[LaneBranch] = Field(default_factory=list)

    @field_validator("points")
    @classmethod
    def _goes_somewhere(cls, points: list[LanePoint]) -> list[LanePoint]:
        for place in range(1, len(points)):
            if points[place][:2] == points[place - 1][:2]:
                raise ValueError(f"points {place - 1} and {place} lie at one place. Remove one.")
        return points

    @field_serializer("points")
    def _briefly(self, points: list[LanePoint]) -> Any:
        """Leave out the defaults at the end of each point."""
        written = [list(map(_brief, point)) for point in points]
        for values in written:
            while len(values) > 3 and values[-1] == LanePoint._field_defaults[LanePoint._fields[len(values) - 1]]:
                values.pop()
        return written


class Timetable(Document):
    every_s: Annotated[float, Field(ge=1, le=DAY_S)]
    first_s: Annotated[float, Field(ge=0, le=DAY_S)] = 0
    """The first departure after midnight, UTC."""
    spread_s: Seconds = 0
    longest_wait_s: Seconds | None = None
    """One that would wait longer than this is out of step, and leaves after a usual wait."""


class Departure(Document):
    to: str
    """A lane."""
    joins_at_m: Spread = 0
    share: Share = 1
    came_from: str | None = None
    """Only for those whose last stop was this place."""
    timetable: Timetable | None = None


class Place(Document):
    name: str = ""
    x_m: Metres
    y_m: Metres
    wait_s: Seconds | Annotated[list[Seconds], Field(min_length=1, max_length=1000)] = 0
    """One wait, or the quantiles of those to draw from. A timetable moves it to the nearest departure."""
    departures: list[Departure] = Field(default_factory=list)
    """With none, the routine ends here."""

    @property
    def waits_s(self) -> list[float]:
        return sorted(self.wait_s) if isinstance(self.wait_s, list) else [self.wait_s]


class LayUp(Document):
    """Hours of each day in which nobody leaves a place. They may run over midnight."""

    from_s: Annotated[Number, Field(ge=0, le=DAY_S)]
    """After midnight, UTC."""
    to_s: Annotated[Number, Field(ge=0, le=DAY_S)]


class Origin(Document):
    lat: Latitude
    lon: Longitude


class Fade(Document):
    """How long a difference from the lane lasts: the time in which it falls to 1/e."""

    offset_s: Fading = 60
    pace_s: Fading = 60
    height_s: Fading = 60


class Routine(Document):
    origin: Origin | None = None
    """For a routine on the ground: x is east of this and y north."""
    target: str | None = None
    """For one that moves with another entity, its role: x is to starboard, y ahead, and height above it."""
    field_m: Metres | None = None
    """The elevation of the airfield, above which heights are then given."""
    field_spread_m: Spread = 0
    """How much the reported elevation differed from flight to flight."""
    variation_deg: Annotated[float, Field(ge=-180, le=180)] = 0
    """From true north to magnetic, east positive. It only gives runways their numbers."""
    cruising_mps: float = Field(default=10, ge=0.01, le=1e4)
    turning_s: Fading = 30
    """The usual time to change course by 30°. With the cruising speed, it sets what counts as near a lane."""
    pace_spread: Annotated[float, Field(ge=0, le=1)] = 0
    """The standard deviation of a trip's speed, as a share of the lane's."""
    spacing_s: Annotated[float, Field(ge=0, le=600)] = 0
    """The least time that an aircraft keeps behind another. With it, it also goes around if the runway is taken."""
    fade: Fade = Fade()
    lay_ups: list[LayUp] = Field(default_factory=list, max_length=100)
    places: dict[str, Place] = Field(default_factory=dict)
    lanes: dict[str, Lane] = Field(min_length=1)

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if (self.origin is None) == (self.target is None):
            raise ValueError("a route lies either on the ground or on another entity. Give `origin` or `target`.")
        if sum(len(lane.points) for lane in self.lanes.values()) > MAX_POINTS:
            raise ValueError(f"the lanes have more than {MAX_POINTS:,} points. Remove some.")
        for where, noun, name in self._references():
            if name is not None and name not in (self.lanes if noun == "lane" else self.places):
                raise ValueError(f"{where} names the {noun} {name!r}, and there is none. Correct or remove that entry.")
        return self

    def place_name(self, key: str) -> str:
        return self.places[key].name or key

    def _references(self) -> Iterator[tuple[str, str, str | None]]:
        for key, lane in self.lanes.items():
            yield f"lane {key!r}", "place", lane.came_from
            for branch in lane.branches:
                yield f"a branch of lane {key!r}", "lane", branch.to
                yield f"a branch of lane {key!r}", "place", branch.stop
        for key, place in self.places.items():
            for departure in place.departures:
                yield f"a departure from place {key!r}", "lane", departure.to
                yield f"a departure from place {key!r}", "place", departure.came_from
