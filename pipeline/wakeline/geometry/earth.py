"""WGS-84 positions and the local frames around them, sound at the poles and across the 180th meridian."""

import numpy as np

from wakeline.compiled import Numbers, formula
from wakeline.geometry.angles import wrap_180

EQUATOR_RADIUS_M = 6_378_137.0
MEAN_RADIUS_M = 6_371_008.8
SHORTEST_DEGREE_M = 110_500.0  # of latitude, rounded down
POLAR_LAT = 80.0
_FLATTENING = 1 / 298.257223563
ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)


@formula
def _prime_radius_m(sin_lat: Numbers) -> Numbers:
    return EQUATOR_RADIUS_M / np.sqrt(1.0 - ECCENTRICITY_SQUARED * sin_lat * sin_lat)


@formula
def ecef_m(lat: Numbers, lon: Numbers, alt_m: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Return Earth-centred x, y and z."""
    sin_lat = np.sin(np.radians(lat))
    prime_m = _prime_radius_m(sin_lat)
    from_axis_m = (prime_m + alt_m) * np.cos(np.radians(lat))
    z_m = (prime_m * (1.0 - ECCENTRICITY_SQUARED) + alt_m) * sin_lat
    return from_axis_m * np.cos(np.radians(lon)), from_axis_m * np.sin(np.radians(lon)), z_m


@formula
def offset_m(from_lat: Numbers, from_lon: Numbers, to_lat: Numbers, to_lon: Numbers) -> tuple[Numbers, Numbers]:
    """Return east and north from one place to another: the distance over the surface, along the initial bearing."""
    sin_lat, cos_lat = np.sin(np.radians(from_lat)), np.cos(np.radians(from_lat))
    prime_m = _prime_radius_m(sin_lat)
    x_m, east_m, z_m = ecef_m(to_lat, to_lon - from_lon, 0.0)
    x_m = x_m - prime_m * cos_lat
    z_m = z_m - prime_m * (1.0 - ECCENTRICITY_SQUARED) * sin_lat
    north_m = z_m * cos_lat - x_m * sin_lat
    half_chord = np.sqrt(x_m * x_m + east_m * east_m + z_m * z_m) / (2.0 * MEAN_RADIUS_M)
    arc_m = 2.0 * MEAN_RADIUS_M * np.arcsin(np.minimum(half_chord, 1.0))
    stretch = arc_m / np.maximum(np.sqrt(east_m * east_m + north_m * north_m), 1e-12)
    return east_m * stretch, north_m * stretch


@formula
def distance_m(from_lat: Numbers, from_lon: Numbers, to_lat: Numbers, to_lon: Numbers) -> Numbers:
    """Return the distance over the surface."""
    east_m, north_m = offset_m(from_lat, from_lon, to_lat, to_lon)
    return np.sqrt(east_m * east_m + north_m * north_m)


@formula
def polar_turn_deg(from_lat: Numbers, from_lon: Numbers, to_lat: Numbers, to_lon: Numbers) -> Numbers:
    """Return what a straight move adds to a compass course near a pole, and 0 up to `POLAR_LAT`.

    Elsewhere a steady course is as good as straight. Near a pole it would wind into it.
    """
    if not np.any(np.abs(to_lat) > POLAR_LAT):
        return 0.0 * to_lat
    half_lon, half_lat = np.radians(wrap_180(to_lon - from_lon)) / 2, np.radians(to_lat - from_lat) / 2
    sine, cosine = np.sin(half_lon) * np.sin(np.radians(from_lat) + half_lat), np.cos(half_lon) * np.cos(half_lat)
    return 2.0 * np.degrees(np.arctan2(sine, cosine)) * (np.abs(to_lat) > POLAR_LAT)


@formula
def moved(lat: Numbers, lon: Numbers, east_m: Numbers, north_m: Numbers) -> tuple[Numbers, Numbers]:
    """Return the latitude and longitude at an offset: the inverse of `offset_m`."""
    sin_lat, cos_lat = np.sin(np.radians(lat)), np.cos(np.radians(lat))
    prime_m = _prime_radius_m(sin_lat)
    meridian_m = prime_m**3 * (1.0 - ECCENTRICITY_SQUARED) / EQUATOR_RADIUS_M**2
    east, north = east_m / prime_m, north_m / meridian_m
    angle = np.maximum(np.sqrt(east * east + north * north), 1e-30)
    along, across = np.cos(angle), np.sin(angle) / angle
    x, y = along * cos_lat - across * north * sin_lat, across * east
    z = along * sin_lat + across * north * cos_lat
    return np.degrees(np.arctan2(z, np.sqrt(x * x + y * y))), wrap_180(lon + np.degrees(np.arctan2(y, x)))
