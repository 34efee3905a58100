"""What AIS says of a ship besides her size: her type and status, and where on her the position is measured."""

import numpy as np

from wakeline.compiled import Numbers
from wakeline.geometry.angles import right_ahead
from wakeline.geometry.earth import moved

IDENTITY = ("ship_type", "nav_status", "to_bow_m", "to_port_m")


def centre_from_antenna_m(to_bow_m: Numbers, to_port_m: Numbers, length_m: Numbers, width_m: Numbers) -> Numbers:
    """Return how far to starboard and ahead of the antenna the hull's centre lies; 0 where that is not known."""
    right_m = width_m / 2 - np.minimum(to_port_m, width_m)
    return np.nan_to_num([right_m, np.minimum(to_bow_m, length_m) - length_m / 2])


def hull_centre(lat: Numbers, lon: Numbers, heading_deg: Numbers, centre_m: Numbers) -> tuple[Numbers, Numbers]:
    """Return the latitude and longitude of the centre, from the antenna's."""
    return moved(lat, lon, *right_ahead(centre_m[0], centre_m[1], -heading_deg))
