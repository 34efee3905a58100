"""What a vehicle can do."""

from typing import Annotated, Literal

from pydantic import Field

from wakeline.runtime.documents import Document

# Wide enough for any vehicle, and narrow enough that their squares and ratios stay finite.
LEAST_FIGURE, MOST_FIGURE = 1e-6, 1e5
Figure = Annotated[float, Field(ge=LEAST_FIGURE, le=MOST_FIGURE)]
FigureOrZero = Annotated[float, Field(ge=0, le=MOST_FIGURE)]
ShipType = Annotated[int, Field(ge=1, le=99)]
NavStatus = Annotated[int, Field(ge=0, le=14)]


class Power(Document):
    """An aircraft's thrust and drag, as accelerations along its path. Gravity adds to them in a dive."""

    thrust_mps2: FigureOrZero
    drag_mps2: FigureOrZero
    """At the highest speed. It falls with the square of the speed."""
    turn_drag_mps2: FigureOrZero
    """At 1 g and the highest speed. It grows with the square of the load, and as the square of the speed falls."""


class Limits(Document):
    """What the vehicle can do. In a learned controller, what it was seen to do."""

    kind: Literal["air", "sea", "ground"]
    max_speed_mps: Figure
    min_speed_mps: FigureOrZero = 0.0
    acceleration_mps2: Figure
    deceleration_mps2: Figure | None = None
    turn_rate_dps: Figure
    turn_lag_s: FigureOrZero | None = None
    """How long a turn lags its order."""
    climb_mps: Figure | None = None
    load_g: Figure | None = None
    roll_rate_dps: Figure | None = None
    stall_speed_mps: Figure | None = None
    """In level flight at sea level."""
    power: Power | None = None
    """With it, a point mass slows in a hard turn or a climb, and gathers speed in a dive, whatever speed is asked."""
    length_m: Figure | None = None
    width_m: Figure | None = None
    ship_type: ShipType | None = None
    """AIS's code, such as 60 for a passenger ship. With no length, she has the usual one of her type."""
    nav_status: NavStatus | None = None
    """AIS's code for what she does under way, such as 7 for fishing."""
    to_bow_m: FigureOrZero | None = None
    """From her antenna, whose position is hers. By default it is amidships."""
    to_port_m: FigureOrZero | None = None
