"""What a controller asks of its vehicles."""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats

ORDERS = ("course_deg", "speed_mps", "alt_m", "turn_rate_dps", "climb_mps")
RATES = ("roll_rate_dps", "load_g")
STICK = ("elevator", "aileron", "rudder", "throttle")
FIELDS = (*ORDERS, *RATES, *STICK)


class Event(NamedTuple):
    """Something that happened to the entity in a row of the states."""

    time_s: float
    row: int
    event: str  # such as "bound", "trigger", "contact", "grounding", "ground_strike"
    other: int = -1  # the row of the other party
    detail: str = ""


class Command:
    """One value per driven entity in each field, NaN where nothing is asked.

    There are three levels: orders, rates and stick. A vehicle follows the lowest that is given and that it can use, and
    holds its course, speed and height with none. A negative speed sends a ship astern, with her head on the course.
    """

    def __init__(self, count: int) -> None:
        self.values: Floats = np.full((len(FIELDS), count), np.nan)
        orders, rates, stick = self.values[:5], self.values[5:7], self.values[7:]
        self.course_deg, self.speed_mps, self.alt_m, self.turn_rate_dps, self.climb_mps = orders
        self.roll_rate_dps, self.load_g = rates
        self.elevator, self.aileron, self.rudder, self.throttle = stick
        # The height of a runway or deck on which an aircraft may land, taxi and take off.
        self.surface_m: Floats = np.full(count, np.nan)
        self.events: list[Event] = []
