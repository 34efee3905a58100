"""A smoothed track between its reports.

Its level part is smoothed in Earth-centred axes, on the ellipsoid's surface, so poles and the 180th meridian need no
care. A state is (position, velocity) by (x, y, z, height).
"""

import math

import numpy as np

from wakeline.compiled import Floats, formula, kernel
from wakeline.geometry.earth import ECCENTRICITY_SQUARED, EQUATOR_RADIUS_M
from wakeline.geometry.nearby import unit
from wakeline.geometry.relative import Vector, dot

Triple = tuple[float, float, float]  # position, velocity and acceleration along one axis
_MONOTONE = 3.0  # a cubic whose end slopes are at most this many times its chord's does not overshoot


@kernel
def on_surface_m(lat: Floats, lon: Floats) -> Floats:
    """Return `ecef_m` at no height, in a third of its time."""
    place_m = np.empty((len(lat), 3))
    for row in range(len(lat)):
        (sin_lat, cos_lat), (sin_lon, cos_lon) = unit(lat[row]), unit(lon[row])
        prime_m = EQUATOR_RADIUS_M / math.sqrt(1.0 - ECCENTRICITY_SQUARED * sin_lat * sin_lat)
        place_m[row, 0], place_m[row, 1] = prime_m * cos_lat * cos_lon, prime_m * cos_lat * sin_lon
        place_m[row, 2] = prime_m * (1.0 - ECCENTRICITY_SQUARED) * sin_lat
    return place_m


@formula
def state_at(time_s: Floats, states: Floats, row: int, first: int, last: int, when_s: float) -> tuple[Triple, ...]:
    """Return x, y, z and height on the cubic between the states around a time. `row` is the last that is not later.

    The slopes are limited as by Fritsch and Carlson, so that a ship which stops in a silence does not sail far past her
    berth and come back.
    """
    row = max(min(row, last - 1), first)
    after = min(row + 1, last)
    step_s = time_s[after] - time_s[row] if after > row else 1.0
    chord_m2 = early_m2 = late_m2 = 0.0
    for axis in range(4):
        chord_m2 += (states[after, 0, axis] - states[row, 0, axis]) ** 2
        early_m2 += (states[row, 1, axis] * step_s) ** 2
        late_m2 += (states[after, 1, axis] * step_s) ** 2
    most_m2 = _MONOTONE**2 * chord_m2
    early_s = step_s * math.sqrt(most_m2 / early_m2) if early_m2 > most_m2 else step_s
    late_s = step_s * math.sqrt(most_m2 / late_m2) if late_m2 > most_m2 else step_s
    cubic = (row, after, early_s, late_s, 1.0 / step_s, (when_s - time_s[row]) / step_s)
    return _along(states, 0, cubic), _along(states, 1, cubic), _along(states, 2, cubic), _along(states, 3, cubic)


@formula
def _along(states: Floats, axis: int, cubic: tuple[int, int, float, float, float, float]) -> Triple:
    row, after, early_s, late_s, per_s, share = cubic
    chord_m = states[after, 0, axis] - states[row, 0, axis]
    early_m, late_m = states[row, 1, axis] * early_s, states[after, 1, axis] * late_s
    second_m, third_m = 3 * chord_m - 2 * early_m - late_m, early_m + late_m - 2 * chord_m
    return (
        states[row, 0, axis] + share * (early_m + share * (second_m + share * third_m)),
        (early_m + share * (2 * second_m + 3 * share * third_m)) * per_s,
        (2 * second_m + 6 * share * third_m) * per_s * per_s,
    )


@formula
def local_axes(state: tuple[Triple, ...]) -> tuple[Vector, Vector, Vector]:
    """Return east, north and up at a state's place, in Earth-centred axes."""
    x, y, z = state[0][0], state[1][0], state[2][0] / (1.0 - ECCENTRICITY_SQUARED)
    from_axis = max(math.sqrt(x * x + y * y), 1e-9)
    scale = 1.0 / math.sqrt(x * x + y * y + z * z)
    sin_lon, cos_lon, sin_lat, cos_lat = y / from_axis, x / from_axis, z * scale, from_axis * scale
    return (-sin_lon, cos_lon, 0.0), (-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat), (x * scale, y * scale, sin_lat)


@formula
def local(state: tuple[Triple, ...], axes: tuple[Vector, Vector, Vector], order: int) -> Vector:
    """Return a state's velocity (order 1) or acceleration (order 2) as east, north and up."""
    level = (state[0][order], state[1][order], state[2][order])
    return dot(level, axes[0]), dot(level, axes[1]), state[3][order]
