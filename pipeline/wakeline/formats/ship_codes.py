"""AIS's codes for a ship's type and status (ITU-R M.1371), from the numbers or the words that tables hold."""

import math
import re

import numpy as np

from wakeline.compiled import Floats
from wakeline.traces.cleaning.reports import Labels

# The first pattern that is found in the words decides.
_TYPES = {
    "fishing": 30,
    "towing.*long": 32,
    "towing": 31,
    "dredg": 33,
    "diving": 34,
    "military": 35,
    "sailing": 36,
    "pleasure|yacht": 37,
    "hsc|high.speed": 40,
    "pilot": 50,
    r"\bsar\b|rescue": 51,
    "tug": 52,
    "port tender": 53,
    "pollution": 54,
    r"\blaw\b": 55,
    "medical": 58,
    "passenger|ferry": 60,
    "cargo|container|bulk": 70,
    "tanker": 80,
    "^other": 90,
}
_TYPE_WORDS: dict[float, str] = {
    **{30: "fishing", 31: "towing", 32: "towing", 33: "dredger", 34: "diving", 35: "military", 36: "sailing"},
    **{37: "pleasure craft", 50: "pilot boat", 51: "rescue", 52: "tug", 53: "port tender", 54: "anti-pollution"},
    **{55: "law enforcement", 58: "medical"},
    **dict.fromkeys(range(40, 50), "high-speed craft"),
    **dict.fromkeys(range(60, 70), "passenger"),
    **dict.fromkeys(range(70, 80), "cargo"),
    **dict.fromkeys(range(80, 90), "tanker"),
}
_STATUSES = {
    "engine": 0,
    "anchor": 1,
    "not under command": 2,
    "restricted": 3,
    "constrained": 4,
    "moored": 5,
    "aground": 6,
    "fishing": 7,
    "sailing": 8,
    "towing astern": 11,
    "pushing ahead": 12,
}
# NOAA's files of 2015 to 2017 use the US Coast Guard's own numbers.
_COAST_GUARD_TYPES = {
    **dict.fromkeys((1001, 1002), 30),
    **dict.fromkeys((1023, 1025), 31),
    1019: 37,
    **dict.fromkeys(range(1012, 1016), 60),
    **dict.fromkeys((1003, 1004, 1016), 70),
    **dict.fromkeys((1017, 1024), 80),
}
_CODES = {
    "ship_type": (_TYPES, {code: code for code in range(1, 100)} | _COAST_GUARD_TYPES),  # 0 is "not available"
    "nav_status": (_STATUSES, {code: code for code in range(15)}),  # and so is 15
}
CODED = tuple(_CODES)


def codes_of(column: str, cells: Labels) -> Floats:
    """Return each row's code; NaN where it has none."""
    return np.array([_code(text or "", *_CODES[column]) for text in cells.values.to_pylist()], np.float64)[cells.codes]


def _code(text: str, words: dict[str, int], numbers: dict[int, int]) -> float:
    if number := re.fullmatch(r"\s*(\d{1,4})(?:[.,]0*)?\s*", text):
        return numbers.get(int(number[1]), math.nan)
    text = text[:100].lower().replace("_", " ")
    return next((code for pattern, code in words.items() if re.search(pattern, text)), math.nan)


def settle_dimensions(numbers: dict[str, Floats]) -> None:
    """Turn the antenna's four distances into the traces' two, and into a length and a width where those are lacking."""
    for near, far, size in (("to_bow_m", "to_stern_m", "length_m"), ("to_port_m", "to_starboard_m", "width_m")):
        if (far_m := numbers.pop(far, None)) is not None and near in numbers:
            stated_m = numbers.get(size, np.nan)
            numbers[size] = np.where(stated_m > 0, stated_m, numbers[near] + far_m)
    # Zero to the bow and to port says that the size is known, but not where the antenna is.
    if "to_bow_m" in numbers:
        unplaced = ~((numbers["to_bow_m"] > 0) | (numbers.get("to_port_m", 0.0) > 0))
        for name in numbers.keys() & {"to_bow_m", "to_port_m"}:
            numbers[name][unplaced | (numbers[name] < 0)] = np.nan


def type_words(code: float) -> str | None:
    """Return a ship's type in a word or two, or None if it is unknown or says nothing."""
    return _TYPE_WORDS.get(code)
