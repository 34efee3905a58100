"""The keys of an orbit, and its words."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from wakeline.geometry.units import FOOT_M
from wakeline.runtime.action import Action, Briefing
from wakeline.runtime.actions.orbit.fit import LEAST_RADIUS_M, MOST_SIZE_M
from wakeline.runtime.actions.orbit.law import GoingRound
from wakeline.runtime.documents import Document
from wakeline.runtime.limits import Limits
from wakeline.runtime.parts import Direction, Height, Latitude, Longitude, PlacedError, Speed, given
from wakeline.runtime.phrases import degrees, duration, knots, length_words, position, who
from wakeline.runtime.tables import order_layout
from wakeline.runtime.tracking import TRACKING

Size = Annotated[float, Field(ge=0, le=MOST_SIZE_M)]


class OrbitSpread(Document):
    """Standard deviations, by which runs differ."""

    speed_mps: Speed = 0.0
    """From one run to another, as are the next three."""
    radius_m: Size = 0.0
    climb_mps: Speed = 0.0
    drift_mps: Speed = 0.0
    """In each direction."""
    turn_radius_m: Size = 0.0
    """From one half lap to the next, as are the next two."""
    along_m: Size = 0.0
    """Of a turn's centre, along the legs."""
    across_m: Size = 0.0


class Orbit(Action):
    """Go round a circle or a racetrack. Its centre is a place, a role, or else beside where the step begins."""

    LAWS = (GoingRound(),)
    ORDER = order_layout(
        # Its keys. `hand` is 1 to the right and -1 to the left.
        "lat lon radius_m leg_m leg_deg speed_mps alt_m gain_m climb_mps drift_north_mps drift_east_mps laps hand "
        + "left_share "
        + " ".join(f"spread_{name}" for name in OrbitSpread.model_fields)
        # The turn that it is in or is making for, and the one after: centres, from the pattern's, and radii.
        + " turn_north_m turn_east_m turn_m next_north_m next_east_m next_m "
        # Which end of the pattern that turn is (1 ahead, -1 behind), and the courses on which it is entered and left.
        "end entry exit "
        # The angle gone round so far, the path's direction in the last tick, and the speed that it came with.
        "gone_round tangent surplus_mps " + TRACKING,
        flags="anchored on_leg laid_out",
    )

    radius_m: float = Field(ge=LEAST_RADIUS_M, le=MOST_SIZE_M)
    """Of the turns. A vehicle that cannot turn so tightly goes wider."""
    hand: Literal["left", "right", "either"] = "left"
    """With `either`, one that is turning already keeps its hand, and any other draws one by `left_share`."""
    left_share: float = Field(default=0.5, ge=0, le=1)
    leg_m: Size = 0.0
    """The length of a racetrack's straight legs."""
    leg_deg: Direction | None = None
    """Their direction. By default, the course at the start of the step."""
    lat: Latitude | None = None
    lon: Longitude | None = None
    target: str | None = None
    speed_mps: Speed | None = None
    """By default the present speed. In a pattern that drifts, it is the speed through the air or the water."""
    alt_m: Height | None = None
    climb_mps: float | None = Field(default=None, ge=-300, le=300)
    """With `alt_m`, the rate at which that height is reached. With neither that nor `gain_m`, it has no end."""
    gain_m: float | None = Field(default=None, gt=0, le=1e5)
    """In place of `alt_m`: the climb levels off this far above where the step began."""
    drift_mps: Speed = 0.0
    drift_deg: Direction | None = None
    """The direction towards which the whole pattern moves."""
    laps: float | None = Field(default=None, gt=0, le=1e6)
    """The step ends after so many. Without, its goal is to be on the pattern, and it goes on."""
    spread: OrbitSpread = Field(default_factory=OrbitSpread)

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        if given(self, ("target", "lat", "lon")) not in ([], ["target"], ["lat", "lon"]):
            raise ValueError("an orbit has one centre. Give target, or both lat and lon, or none of them.")
        if self.gain_m is not None and (self.alt_m is not None or (self.climb_mps or 0.0) < 0):
            raise PlacedError(("gain_m",), "it ends a climb that has no alt_m. Remove it, or alt_m, or the descent.")
        if self.drift_mps and self.target is not None:
            raise PlacedError(("drift_mps",), "an orbit round a target moves with her. Remove the drift.")
        if self.drift_mps and self.drift_deg is None:
            raise PlacedError(("drift_mps",), "a drift needs a direction. Add drift_deg.")
        if self.speed_mps is not None and self.speed_mps <= self.drift_mps:
            cause = f"{self.speed_mps:g} m/s makes no way against a drift of {self.drift_mps:g} m/s. Raise it."
            raise PlacedError(("speed_mps",), cause)
        return self

    @property
    def lap_m(self) -> float:
        return 2 * (math.pi * self.radius_m + self.leg_m)

    def order(self, briefing: Briefing[Any]) -> dict[str, Any]:
        towards = math.radians(self.drift_deg or 0.0)
        return {
            **vars(self),
            **{f"spread_{name}": value for name, value in vars(self.spread).items()},
            "hand": {"left": -1.0, "right": 1.0}.get(self.hand),
            "drift_north_mps": self.drift_mps * math.cos(towards),
            "drift_east_mps": self.drift_mps * math.sin(towards),
            "anchored": self.lat is not None or self.target is not None,
        }

    def words(self, airborne: bool) -> str:
        clauses = [self._pattern(airborne) + self._centre()]
        if self.leg_m:
            direction = self.leg_deg is not None and f" on {degrees(self.leg_deg)} and {degrees(self.leg_deg + 180)}"
            clauses.append(f"with legs of {length_words(self.leg_m)}{direction or ''}")
            clauses[-1] += f" and turns of {length_words(self.radius_m)} radius"
        else:
            clauses[0] += f" on a radius of {length_words(self.radius_m)}"
        if self.speed_mps:
            lap_s = self.lap_m / self.speed_mps
            clauses.append(f"at {knots(self.speed_mps)} ({duration(lap_s)} a {'lap' if self.leg_m else 'turn'})")
        height = self.alt_m is not None and f"{self.alt_m:,.0f} m ({float(f'{self.alt_m / FOOT_M:.3g}'):,.0f} ft)"
        if self.climb_mps:
            rate = f"{'climbing' if self.climb_mps > 0 else 'descending'} at {abs(self.climb_mps):g} m/s"
            clauses.append(f"{rate} to {height}" if height else rate)
        elif height:
            clauses.append(f"level at {height}")
        if self.gain_m:
            clauses.append(f"levelling off {self.gain_m:,.0f} m above where it began")
        if self.drift_mps:
            clauses.append(f"drifting towards {degrees(self.drift_deg or 0.0)} at {knots(self.drift_mps)}")
        if self.laps:
            clauses.append(f"for {self.laps:g} lap{'s' * (self.laps != 1)}")
        return ", ".join(clauses)

    def details(self, limits: Limits | None) -> list[str]:
        spread, lines = self.spread, []
        if self.hand == "either":
            usual = {0.0: "to the right", 1.0: "to the left"}.get(self.left_share)
            usual = usual or f"to the left {100 * self.left_share:.0f} % of the time"
            lines.append(f"   If it is turning already, it keeps that hand. Otherwise it turns {usual}.")
        by_run = {
            f"{knots(spread.speed_mps)} in speed": round(spread.speed_mps, 1),
            f"{length_words(spread.radius_m)} in radius": round(spread.radius_m),
            f"{spread.climb_mps:g} m/s in climb": spread.climb_mps,
            f"{knots(spread.drift_mps)} in drift": round(spread.drift_mps, 1),
        }
        by_turn = {f"{length_words(spread.turn_radius_m)} in radius": round(spread.turn_radius_m)}
        if self.leg_m:
            by_turn[f"{length_words(spread.along_m)} along the legs"] = round(spread.along_m)
            by_turn[f"{length_words(spread.across_m)} across them"] = round(spread.across_m)
        else:
            shift_m = math.hypot(spread.along_m, spread.across_m)
            by_turn[f"{length_words(shift_m)} in place"] = round(shift_m)
        for what, amounts in (("Runs", by_run), ("Turns", by_turn)):
            if said := [words for words, amount in amounts.items() if amount]:
                lines.append(f"   {what} differ by about {', '.join(said)}.")
        return lines

    def _pattern(self, airborne: bool) -> str:
        if self.hand == "either":
            return "fly a racetrack" if self.leg_m and airborne else "run a racetrack" if self.leg_m else "circle"
        side = self.hand if airborne else {"left": "port", "right": "starboard"}[self.hand]
        if self.leg_m:
            return f"fly a {side}-hand racetrack" if airborne else f"run a racetrack, turning to {side},"
        return f"orbit to the {side}" if airborne else f"circle to {side}"

    def _centre(self) -> str:
        if self.lat is not None and self.lon is not None:
            return f" round {position(self.lat, self.lon)}"
        return " from here" if self.target is None else f" round {who(self.target)}"
