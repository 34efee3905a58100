"""Examples drawn as kinematic paths: legs at a constant speed and a constant rate of turn or pull."""

from typing import NamedTuple

import numpy as np

from wakeline.recognition.dtw import Singles
from wakeline.recognition.series import (
    AHEAD,
    ALL_CHANNELS,
    EAST,
    NORTH,
    OWN_CHANNELS,
    RADIAN_DEG,
    RIGHT,
    SEEN,
    TURN,
    UP,
)


class PathLeg(NamedTuple):
    points: int
    turn_deg: float = 0.0  # to the right
    pull_deg: float = 0.0  # nose up, in the vertical plane


def path(*legs: PathLeg, threat: bool = False) -> Singles:
    """Return the channels of a path that sets out north. A threat lies far to the north, and points at the path."""
    counts = [leg.points for leg in legs]
    rates = np.repeat([(leg.turn_deg / leg.points, leg.pull_deg / leg.points) for leg in legs], counts, axis=0)
    course, pitch = np.radians(np.cumsum(rates, axis=0) - rates / 2).T
    values = np.zeros((ALL_CHANNELS if threat else OWN_CHANNELS, sum(counts)), np.float32)
    values[EAST], values[NORTH] = RADIAN_DEG * np.cos(pitch) * np.array([np.sin(course), np.cos(course)])
    values[UP], values[TURN] = RADIAN_DEG * np.sin(pitch), rates[:, 0]
    if threat:
        values[AHEAD], values[RIGHT], values[SEEN] = values[NORTH], -values[EAST], 1
    return values
