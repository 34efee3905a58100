"""When an entity is under way, and which way it faces when it is not."""

import math

import numpy as np

from wakeline.compiled import Floats, formula, kernel
from wakeline.geometry.units import KNOT_MPS

UNDER_WAY_MPS = KNOT_MPS  # a moored ship's positions wander more slowly, and below it a course is mostly noise


@formula
def bow_deg(level_speed_mps: float, course_deg: float, heading_deg: float, last_deg: float) -> float:
    """Return the direction that stations and relative bearings are measured from.

    Under way that is her course. Stopped, it is the heading that she reports, and failing that it stays as it was.
    """
    if level_speed_mps > UNDER_WAY_MPS:
        return course_deg
    return last_deg if math.isnan(heading_deg) else heading_deg


@kernel
def bows_deg(level_speed_mps: Floats, course_deg: Floats, heading_deg: Floats, last_deg: Floats) -> Floats:
    bows = np.empty(len(course_deg))
    for place in range(len(bows)):
        bows[place] = bow_deg(level_speed_mps[place], course_deg[place], heading_deg[place], last_deg[place])
    return bows
