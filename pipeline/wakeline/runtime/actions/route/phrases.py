"""Shares, heights and directions as a pilot or a mariner rounds them."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from wakeline.geometry.angles import bearing_deg
from wakeline.geometry.units import FOOT_M, KNOT_MPS

Item = TypeVar("Item")

_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_RELATIVE = (
    *("ahead", "the starboard bow", "the starboard beam", "the starboard quarter"),
    *("astern", "the port quarter", "the port beam", "the port bow"),
)


def so_many(share: float) -> str:
    if share > 0.995:
        return "all"
    return "nearly all" if share >= 0.95 else "a few" if share < 0.05 else f"{max(round(10 * share), 1)} in 10"


def two_figures(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}" if abs(value) < 1e5 else f"{value:,.0f}"


def feet(height_m: float) -> str:
    return f"{two_figures(round(height_m / FOOT_M))} ft"


def whole_knots(speed_mps: float) -> str:
    return f"{two_figures(speed_mps / KNOT_MPS)} knots"


def minutes(time_s: float) -> str:
    return f"{time_s:.0f} s" if time_s < 120 else f"{time_s / 60:.0f} minutes"


def side(x_m: float, y_m: float, relative: bool = False) -> str:
    """Return the direction of a place from the origin, as a point of the compass or as seen from a ship."""
    octant = round(bearing_deg(x_m, y_m) / 45) % 8
    return _RELATIVE[octant] if relative else f"the {_COMPASS[octant]}"


def listed(parts: Iterable[str]) -> str:
    *firsts, last = parts
    return f"{', '.join(firsts)} and {last}" if firsts else last


def commonest(names: Iterable[str], most: int = 3) -> str:
    counts = Counter(names)
    return listed(f"{name} ({so_many(count / counts.total())})" for name, count in counts.most_common(most))


def usual(items: Iterable[Item], measure: Callable[[Item], float]) -> float:
    return float(np.median([measure(item) for item in items]))


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
