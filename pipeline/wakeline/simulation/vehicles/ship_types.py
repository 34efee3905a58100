"""The usual length of each AIS type of ship, for one whose length is not given."""

import numpy as np

from wakeline.compiled import Floats, Numbers

# The medians of about 1,100 vessels in NOAA's files of 2020 and 2023.
_LENGTHS_M = np.full(100, np.nan)
for _types, _length_m in (
    ([30], 26.0),  # fishing
    ([31, 32, 52], 24.0),  # towing, and tugs
    ([33], 41.0),  # dredgers
    ([36, 37], 15.0),  # sailing and pleasure craft
    (range(40, 50), 32.0),  # high-speed craft
    ([50], 16.0),  # pilot boats
    ([51], 8.0),  # rescue boats
    (range(60, 70), 34.0),  # passenger ships
    (range(70, 80), 200.0),  # cargo ships
    (range(80, 90), 183.0),  # tankers
    (range(90, 100), 50.0),  # others
):
    _LENGTHS_M[list(_types)] = _length_m


def usual_length_m(ship_type: Numbers) -> Floats:
    """Return NaN for a type that is unknown, or whose ships have no usual length."""
    return np.asarray(_LENGTHS_M[np.nan_to_num(ship_type).astype(np.int64).clip(0, len(_LENGTHS_M) - 1)])


def reported_or_usual_length_m(length_m: float, ship_type: float) -> float:
    """AIS reports an unknown length as 0."""
    return float(length_m if length_m > 0 else usual_length_m(ship_type))
