"""Places as complex numbers, north + i·east, on the plane that touches the Earth at one of them."""

from typing import TypeAlias

import numpy as np

from wakeline.compiled import Numbers
from wakeline.geometry.earth import moved, offset_m

Place: TypeAlias = tuple[Numbers, Numbers]  # latitude, longitude


def vector_m(start: Place, end: Place) -> Numbers:
    east_m, north_m = offset_m(*start, *end)
    return north_m + 1j * east_m


def shifted(place: Place, by_m: Numbers) -> Place:
    return moved(*place, np.imag(by_m), np.real(by_m))
