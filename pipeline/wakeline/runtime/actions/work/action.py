"""The keys of work in an area, and its words."""

import cmath
import math
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from wakeline.geometry.plane import vector_m
from wakeline.runtime.action import Action, Briefing
from wakeline.runtime.documents import Document
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Direction, Height, Latitude, Longitude, PlacedError, Speed, given
from wakeline.runtime.phrases import degrees, duration, knots, length_words, position
from wakeline.runtime.tables import order_layout

MOST_SIZE_M = 500_000.0  # the area is laid out on a plane
MOST_CORNERS = 100
_MOST_LINES = 10_000
_USUAL_SIDE_M = 2000.0


class Corner(Document):
    lat: Latitude
    lon: Longitude


class Hauling(Document):
    """A stop or a slow spell that comes round regularly."""

    every_s: float = Field(gt=0, le=1e7)
    """The time at working speed between two hauls."""
    for_s: float = Field(gt=0, le=1e7)
    speed_mps: Speed = 0.0


class Work(Action):
    """Work an area for any length of time, in parallel lines or in legs that are drawn at random."""

    ORDER = order_layout(
        # The origin of its plane, the speed of work and the height, and the room that the vehicle needs to turn.
        "lat lon speed_mps alt_m room_m "
        # The present leg: its ends, its speed, and when it is given up.
        "from_north_m from_east_m to_north_m to_east_m leg_mps give_up_s "
        # When it next begins or ends a haul, and when it next works out its wish. Then that wish.
        "change_s due_s north_mps east_mps goal_north_m goal_east_m",
        "mark",  # the end of a line that it is making for
        "laid_out arrived hauling at_mark",  # at_mark: the present leg ends there, and not at a corner on the way
    )

    area: list[Corner] = Field(default_factory=list, max_length=MOST_CORNERS)
    """The corners of a polygon, in order. Without it, the area is a rectangle."""
    lat: Latitude | None = None
    """With `lon`, the rectangle's centre. By default, where the step begins."""
    lon: Longitude | None = None
    length_m: float | None = Field(default=None, ge=1, le=MOST_SIZE_M)
    """Of the rectangle, along `axis_deg`. By default 2,000 m."""
    width_m: float | None = Field(default=None, ge=1, le=MOST_SIZE_M)
    """By default, its length."""
    axis_deg: Direction = 0.0
    """The direction of the rectangle's length, and of the lines."""
    spacing_m: float | None = Field(default=None, ge=1, le=MOST_SIZE_M)
    """With this, the legs are parallel lines so far apart. Without, they are drawn at random."""
    leg_m: float | None = Field(default=None, ge=1, le=MOST_SIZE_M)
    """The mean length of a random leg. By default, each runs on to the edge."""
    turn_deg: float = Field(default=90.0, ge=1, le=179)
    """The median alteration of course between random legs. At 90, every course is as likely."""
    speed_mps: Speed | None = None
    """By default the present speed."""
    spread_mps: Speed = 0.0
    """The standard deviation of the speed, from leg to leg."""
    transit_mps: Speed | None = None
    """The speed on the way to the area. By default, that of the work."""
    shifts_within_m: float = Field(default=0.0, ge=0, le=MOST_SIZE_M)
    """One that begins so near outside, and already at the speed of the work, has the area moved to lie round it."""
    alt_m: Height | None = None
    haul: Hauling | None = None

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        if self.area and (others := given(self, ("lat", "lon", "length_m", "width_m"))):
            raise PlacedError((others[0],), f"{others[0]} is for a rectangle. Remove either it or the area.")
        if len(given(self, ("lat", "lon"))) == 1:
            raise ValueError("the centre needs both lat and lon. Give both, or neither.")
        if self.spacing_m and self.leg_m:
            raise PlacedError(("leg_m",), "lines run from edge to edge. Remove either leg_m or spacing_m.")
        for key in ("speed_mps", "transit_mps"):
            if getattr(self, key) == 0:
                raise PlacedError((key,), "it would never move. Give a speed above 0, or use wait.")
        corners_m = np.array(self.corners_m())
        across_m = np.abs(corners_m[:, None] - corners_m).max()
        if self.area:
            import shapely

            if across_m > MOST_SIZE_M:
                raise PlacedError(("area",), f"it is over {MOST_SIZE_M / 1000:g} km across. Check each lat and lon.")
            shape = shapely.Polygon(np.c_[corners_m.real, corners_m.imag] if len(corners_m) > 2 else None)
            if not (shape.is_valid and shape.area > across_m):
                raise PlacedError(("area",), "these corners enclose no area. Give three or more, in order round it.")
        if self.spacing_m and across_m / self.spacing_m > _MOST_LINES:
            raise PlacedError(("spacing_m",), f"that makes over {_MOST_LINES:,} lines. Give a wider spacing.")
        return self

    def corners_m(self) -> tuple[complex, ...]:
        """Return the corners as north + i·east, from the first of a polygon or the centre of a rectangle."""
        if self.area:
            lat, lon = np.array([(corner.lat, corner.lon) for corner in self.area]).T
            return tuple(np.ravel(vector_m((lat[0], lon[0]), (lat, lon))).tolist())
        (length_m, width_m), axis = self._sides_m(), cmath.rect(0.5, math.radians(self.axis_deg))
        return tuple(axis * complex(x * length_m, y * width_m) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1)))

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        return vars(self) | (vars(self.area[0]) if self.area else {})

    def words(self, airborne: bool) -> str:
        if self.spacing_m:
            courses = f"{degrees(self.axis_deg)} and {degrees(self.axis_deg + 180)}"
            clauses = [f"run lines {length_words(self.spacing_m)} apart on {courses} over {self._where()}"]
        else:
            clauses = [f"{'patrol' if airborne else 'work'} to and fro in {self._where()}"]
            clauses += [f"in legs of about {length_words(self.leg_m)}"] if self.leg_m else []
        if self.speed_mps:
            clauses.append(f"at {knots(self.speed_mps)}")
        if self.alt_m is not None:
            clauses.append(f"level at {self.alt_m:,.0f} m")
        if haul := self.haul:
            how = f"slowing to {knots(haul.speed_mps)}" if haul.speed_mps else "slowing" if airborne else "stopping"
            clauses.append(f"{how}{' to haul' * (not airborne)} for {duration(haul.for_s)}")
            clauses[-1] += f" after every {duration(haul.every_s)}"
        return ", ".join(clauses)

    def details(self, limits: Limits | None) -> list[str]:
        lines = []
        if self.area or self.lat is not None:
            pace = f" at {knots(self.transit_mps)}" if self.transit_mps else ""
            lines.append(f"   From outside the area, it first makes for the nearest part{pace}.")
        if self.shifts_within_m:
            near = length_words(self.shifts_within_m)
            lines.append(
                f"   If it begins within {near} of the area and at the speed of the work, it works there instead."
            )
        if self.leg_m:
            lines.append(f"   Between legs it alters course by about {self.turn_deg:.0f}°, and by more at the edge.")
        if self.spread_mps:
            lines.append(f"   Legs differ by about {knots(self.spread_mps)} in speed.")
        return lines

    def evidence(self) -> list[str]:
        return [f"   Corner {number}: {position(each.lat, each.lon)}" for number, each in enumerate(self.area, 1)]

    def _sides_m(self) -> tuple[float, float]:
        length_m = self.length_m or _USUAL_SIDE_M
        return length_m, self.width_m or length_m

    def _where(self) -> str:
        if self.area:
            along_m = np.array(self.corners_m()) / cmath.rect(1.0, math.radians(self.axis_deg))
            size = " by ".join(length_words(float(np.ptp(side_m))) for side_m in (along_m.real, along_m.imag))
            return f"an area of {size} with a corner at {position(self.area[0].lat, self.area[0].lon)}"
        centre = "here" if self.lat is None or self.lon is None else position(self.lat, self.lon)
        return f"a box of {' by '.join(map(length_words, self._sides_m()))} round {centre}"
