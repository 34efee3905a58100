"""The numbers in a controller or a scenario that may be varied, whatever its kind."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

Keys: TypeAlias = tuple[str | int, ...]

# By key: a step that just shows in a run, as an amount plus a share of the value, and the bounds.
_KNOBS = {
    "seconds": (0.4, 0.0, 0.5, math.inf),
    "lasted_s": (2.0, 0.0, 1.0, math.inf),
    "on_station_s": (2.0, 0.02, 1.0, math.inf),
    "turn_rate_dps": (0.02, 0.02, -90.0, 90.0),
    "rate_dps": (0.02, 0.02, 0.1, 90.0),
    "climb_mps": (1.0, 0.0, -1000.0, 1000.0),
    "speed_mps": (0.02, 0.01, 0.01, 3000.0),
    "load_g": (0.1, 0.0, 2.3, 15.0),
    "off_deg": (1.0, 0.0, -180.0, 180.0),
    "bearing_deg": (1.0, 0.0, -360.0, 360.0),
    "course_deg": (1.0, 0.0, -360.0, 360.0),
    **dict.fromkeys(("range_m", "keep_range_m", "within_m", "beyond_m"), (2.0, 0.02, 1.0, 2e7)),
}
_FIXED = {"limits", "controls", "evidence", "spread", "vehicles", "fallback", "traffic"}


class Knob(NamedTuple):
    keys: Keys
    value: float
    step: float
    low: float
    high: float


def knobs_of(document: Any, keys: Keys = ()) -> Iterator[Knob]:
    for key, value in document.items() if isinstance(document, dict) else enumerate(document):
        if key in _KNOBS and isinstance(value, int | float | str):  # a scenario's numbers are read as text
            (amount, share, low, high), value = _KNOBS[key], float(value)
            yield Knob((*keys, key), value, amount + share * abs(value), min(low, value), max(high, value))
        elif isinstance(value, dict | list) and key not in _FIXED:
            yield from knobs_of(value, (*keys, key))


def turned(document: Any, knobs: Sequence[Knob], values: Sequence[float]) -> Any:
    """Return a copy with these values, kept within bounds and cut to the digits that matter."""
    for knob, value in zip(knobs, values, strict=True):
        if value != knob.value:
            digits = 1 - math.floor(math.log10(knob.step))
            document = _with(document, knob.keys, min(max(round(float(value), digits), knob.low), knob.high))
    return document


def _with(document: Any, keys: Keys, value: float) -> Any:
    copy = document.copy()
    copy[keys[0]] = _with(document[keys[0]], keys[1:], value) if keys[1:] else value
    return copy
