"""Measures by name, and figures as a reader wants them."""

from wakeline.evaluation.fidelity import STRAY, TRACK_ERROR

MANEUVERS = "maneuver_mismatch"

# Each measure's name, the unit that follows it, and the factor to that unit.
MEASURES = {
    TRACK_ERROR: ("track error", " m", 1),
    STRAY: ("path", " m", 1),
    "range_m": ("range", " m", 1),
    "bearing_deg": ("bearing", "°", 1),
    "height_m": ("height", " m", 1),
    "speed_mps": ("speed", " m/s", 1),
    "turn_rate_dps": ("turn rate", "°/s", 1),
    MANEUVERS: ("mix of manoeuvres", " %", 100),
}


def rounded(value: float) -> str:
    """Return a figure to about three digits, with no exponent."""
    return f"{value:,.0f}" if abs(value) >= 10 or value == 0 else f"{value:.1f}" if abs(value) >= 1 else f"{value:.2f}"


def in_words(measure: str, value: float) -> str:
    _, unit, factor = MEASURES[measure]
    return rounded(value * factor) + unit


def metres(value_m: float) -> str:
    return in_words(TRACK_ERROR, value_m)
