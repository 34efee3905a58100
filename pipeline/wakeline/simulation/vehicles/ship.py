"""A ship's particulars."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from wakeline.compiled import Floats, Ints
from wakeline.geometry.identity import IDENTITY
from wakeline.runtime.hulls import UNKNOWN_LENGTH_M, size_m
from wakeline.runtime.limits import FigureOrZero, Limits, NavStatus, ShipType
from wakeline.runtime.states import States
from wakeline.simulation.vehicles.base import Fleet, Vehicle
from wakeline.simulation.vehicles.ship_motion import HARD_OVER_DEG, ShipFleet
from wakeline.simulation.vehicles.ship_types import usual_length_m

Positive = Annotated[float, Field(ge=1e-4, le=1e6)]


class Ship(Vehicle):
    """What is left out is that of a usual ship of this length and speed."""

    step_s: ClassVar[float] = 1.0
    restarts: ClassVar[bool] = True

    length_m: float = Field(ge=0.1, le=2000)
    max_speed_mps: float = Field(ge=0.01, le=200)
    width_m: Positive | None = None
    acceleration_mps2: Positive | None = None
    stopping_distance_m: Positive | None = None
    """From full speed."""
    turning_diameter_m: Positive | None = None
    """Of the steady circle, with the rudder hard over."""
    nomoto_gain_per_s: Positive | None = None
    """K: the rate of turn for each degree of a little rudder, at full speed."""
    nomoto_time_s: Positive | None = None
    """T: how long that rate takes to build."""
    rudder_time_s: Positive | None = None
    """From amidships to hard over."""
    turn_speed_loss: float = Field(default=0.3, ge=0, le=0.9)
    """The share of her speed that she loses in the tightest turn."""
    steerage: float = Field(default=0.35, gt=0, le=1)
    """Below this share of full speed, propeller wash and thrusters keep up her rate of turn."""
    ship_type: ShipType | None = None
    nav_status: NavStatus | None = None
    to_bow_m: FigureOrZero | None = None
    to_port_m: FigureOrZero | None = None

    @classmethod
    def within(cls, limits: Limits) -> "Ship":
        """Return a ship that can do all that the limits say, at any speed and with little lag."""
        speed_mps, rate_dps = limits.max_speed_mps, limits.turn_rate_dps
        return cls.model_construct(
            length_m=limits.length_m
            or float(np.nan_to_num(usual_length_m(limits.ship_type or 0), nan=UNKNOWN_LENGTH_M)),
            width_m=limits.width_m,
            max_speed_mps=speed_mps,
            acceleration_mps2=limits.acceleration_mps2,
            stopping_distance_m=speed_mps**2 / (2 * (limits.deceleration_mps2 or limits.acceleration_mps2)),
            turning_diameter_m=2 * speed_mps / math.radians(rate_dps),
            nomoto_gain_per_s=2 * rate_dps / HARD_OVER_DEG,
            nomoto_time_s=3.0,
            rudder_time_s=1.0,
            turn_speed_loss=0.0,
            steerage=1.0,
            **{name: getattr(limits, name) for name in IDENTITY},
        )

    def handling(self) -> dict[str, float]:
        """Return every particular, given or usual."""
        own_length_s = self.length_m / self.max_speed_mps
        deceleration_mps2 = self.max_speed_mps**2 / (2 * (self.stopping_distance_m or 6 * self.length_m))
        rate_dps = math.degrees(2 * self.max_speed_mps / (self.turning_diameter_m or max(3 * self.length_m, 50.0)))
        gain_per_s = self.nomoto_gain_per_s or 2.0 / own_length_s
        rate_dps = min(rate_dps, gain_per_s * HARD_OVER_DEG)
        time_s = self.nomoto_time_s or 2.4 * own_length_s
        rudder_time_s = self.rudder_time_s or min(1.0 + self.length_m / 15, 14.0)
        return {
            "length_m": self.length_m,
            "width_m": float(size_m(self.length_m, self.width_m or 0.0)[1]),
            "max_speed_mps": self.max_speed_mps,
            "acceleration_mps2": self.acceleration_mps2 or 0.8 * deceleration_mps2,
            "deceleration_mps2": deceleration_mps2,
            "turn_rate_dps": rate_dps,
            "turn_lag_s": 1.0 + 0.65 * (rudder_time_s + rate_dps * time_s / (gain_per_s * HARD_OVER_DEG)),
            "gain_per_s": gain_per_s,
            "time_s": time_s,
            "rudder_time_s": rudder_time_s,
            "turn_speed_loss": self.turn_speed_loss,
            "steerage": self.steerage,
        }

    def limits(self) -> Limits:
        figures: dict[str, Any] = {key: value for key, value in self.handling().items() if key in Limits.model_fields}
        return Limits.model_construct(kind="sea", **figures)

    @classmethod
    def fleet(cls, vehicles: Sequence[Self], states: States, rows: Ints, ground_m: Floats) -> Fleet:
        distinct = {id(ship): ship for ship in vehicles}
        identities = {key: [getattr(ship, name) for name in IDENTITY] for key, ship in distinct.items()}
        own = np.array([identities[id(ship)] for ship in vehicles], dtype=np.float64).T
        states.identity[:, rows] = np.where(np.isnan(states.identity[:, rows]), own, states.identity[:, rows])
        handlings = {key: ship.handling() for key, ship in distinct.items()}
        return ShipFleet([handlings[id(ship)] for ship in vehicles], states, rows)
