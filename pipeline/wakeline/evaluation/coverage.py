"""How far a moment is from anything that the demonstrations showed."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial import KDTree

from wakeline.compiled import Floats
from wakeline.evaluation.windows import PERSON, Window
from wakeline.geometry.angles import wrap_360

# A moment is covered if a demonstrated one is within all of these.
_SPEED_SHARE = 0.25  # of the fastest shown
_RANGE_FACTOR = 2.0
_ANGLE_DEG = 45.0


class Coverage:
    def __init__(self, shown: Sequence[Window], mirrored: bool) -> None:
        """With `mirrored`, a state on the left also covers the one on the right."""
        persons = [each.traits(PERSON) for each in shown]
        self._mirrored = mirrored
        self._speed_mps = _SPEED_SHARE * max(float(np.fmax.reduce(p["speed_mps"][0], initial=1.0)) for p in persons)
        self._columns = 4 if any(np.isfinite(person["off_nose_deg"]).any() for person in persons) else 1
        states = np.concatenate([self._states(person)[0] for person in persons])
        periods = [0.0, 0.0, 360 / _ANGLE_DEG, 360 / _ANGLE_DEG][: self._columns]
        self._tree = KDTree(states[np.isfinite(states).all(axis=1)], boxsize=periods)

    def distances(self, traits: Mapping[str, Floats]) -> Floats:
        """Return the distance to the nearest moment shown, by run and time. Above 1 it is uncovered."""
        states = self._states(traits)
        known = np.isfinite(states).all(axis=-1) & (self._tree.n > 0)
        distances = np.full(known.shape, np.nan)
        distances[known] = self._tree.query(states[known], p=np.inf)[0]
        return distances

    def _states(self, traits: Mapping[str, Floats]) -> Floats:
        angles = [traits[name] for name in ("bearing_deg", "off_nose_deg")]
        columns = [
            traits["speed_mps"] / self._speed_mps,
            np.log(np.maximum(traits["range_m"], 1.0)) / np.log(_RANGE_FACTOR),
            *(wrap_360(np.abs(angle) if self._mirrored else angle) / _ANGLE_DEG for angle in angles),
        ]
        return np.stack(columns[: self._columns], axis=-1)
