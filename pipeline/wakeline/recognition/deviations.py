"""The ways in which one instance of a manoeuvre can stray from the rest, in the words that a grader would use."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geometry.angles import bearing_deg, right_ahead, wrap_180
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import AIR
from wakeline.recognition.matches import Match
from wakeline.traces.recording import Recording


class Quantity(NamedTuple):
    under: str
    over: str
    unit: str
    finest: float  # no grader is taken to see a smaller difference


QUANTITIES = {
    "height": Quantity("low", "high", "m", 2.0),
    "lineup": Quantity("lined up left", "lined up right", "m", 2.0),
    "climb": Quantity("sinking fast or climbing slowly", "climbing fast or sinking slowly", "m/s", 0.3),
    "speed": Quantity("slow", "fast", "m/s", 0.1),
    "attack": Quantity("low angle of attack", "high angle of attack", "°", 0.3),
    "bank": Quantity("too little bank", "too much bank", "°", 3.0),
    "turn": Quantity("turning gently", "turning hard", "°/s", 0.05),
    "range": Quantity("close to the target", "far from the target", "m", 5.0),
    "off": Quantity("target too near the nose", "target too far off the nose", "°", 2.0),
}
_THIRDS, _LOOKS_A_THIRD = ("at the start", "in the middle", "at the end"), 6
SLIGHT = 0.01  # the weight of a squared error that nobody is yet known to mind


class Measurement(NamedTuple):
    """A quantity in one phase of a manoeuvre."""

    quantity: str
    phase: str
    tolerance: float  # in the quantity's unit
    weights: tuple[float, float]  # of a squared error under and over, until ratings say otherwise

    @property
    def words(self) -> tuple[str, str]:
        under, over, *_ = QUANTITIES[self.quantity]
        return f"{under} {self.phase}", f"{over} {self.phase}"

    @property
    def size(self) -> str:
        return f"{float(f'{self.tolerance:.2g}'):g} {QUANTITIES[self.quantity].unit}".replace(" °", "°")


class Deviations(NamedTuple):
    errors: Floats  # (match, measurement), in tolerances; 0 where a match does not show it
    measurements: list[Measurement]


def squares(errors: Floats) -> Floats:
    """Return each match's squared errors under and over, measurement by measurement."""
    sides: Floats = np.stack([np.minimum(errors, 0), np.maximum(errors, 0)], axis=2)
    return sides.reshape(-1, 2 * errors.shape[1]) ** 2


def readings_at(recording: Recording, entities: Ints, targets: Ints, times_s: Floats) -> dict[str, Floats]:
    """Return each quantity by entity and time, and the place `right` and `ahead` of the target. NaN is unknown."""
    entities, has_target = entities[:, None], np.where(targets >= 0, 1.0, np.nan)[:, None]
    targets = np.where(targets[:, None] >= 0, targets[:, None], entities)
    own, theirs = recording.sample(entities, times_s), recording.sample(targets, times_s)
    east_m, north_m = (part * has_target for part in offset_m(theirs.lat, theirs.lon, own.lat, own.lon))
    right_m, ahead_m = right_ahead(east_m, north_m, recording.bow_deg(targets, times_s))
    flying = np.where(recording.kind[entities] == AIR, 1.0, np.nan)
    path_deg = np.degrees(np.arctan2(own.climb_mps, own.level_speed_mps))
    return {
        "right": right_m,
        "ahead": ahead_m,
        "height": (own.alt_m - np.nan_to_num(theirs.alt_m * has_target)) * flying,
        "climb": own.climb_mps * flying,
        "speed": own.speed_mps,
        "attack": recording.sample_column("pitch_deg", entities, times_s) - path_deg,  # true in calm air, wings level
        "bank": np.abs(wrap_180(recording.sample_column("roll_deg", entities, times_s))),
        "turn": np.abs(own.turn_rate_dps),
        "range": np.hypot(east_m, north_m),
        "off": np.abs(wrap_180(bearing_deg(-east_m, -north_m) - own.course_deg)),
    }


def spans_of_matches(matches: Sequence[Match]) -> tuple[Ints, Ints, Floats, Floats]:
    """Return the entities, targets, starts and ends."""
    entities, targets = np.array([(each.entity, each.target) for each in matches]).T
    starts_s, ends_s = np.array([(each.start_s, each.end_s) for each in matches]).T
    return entities, targets, starts_s, ends_s


def by_thirds(recording: Recording, matches: Sequence[Match]) -> dict[str, Floats]:
    """Return each quantity's mean over each third of each match."""
    entities, targets, starts_s, ends_s = spans_of_matches(matches)
    looks = len(_THIRDS) * _LOOKS_A_THIRD
    times_s = starts_s[:, None] + (ends_s - starts_s)[:, None] * (np.arange(looks) + 0.5) / looks
    readings = readings_at(recording, entities, targets, times_s)
    shape = len(matches), len(_THIRDS), _LOOKS_A_THIRD
    return {name: readings[name].reshape(shape).mean(axis=2) for name in QUANTITIES if name in readings}


def from_the_median(thirds: Mapping[str, Floats]) -> Deviations:
    """Return how far each match lies from the median. A tolerance is the spread among the matches."""
    errors, measurements = [], []
    for name, values in thirds.items():
        for phase, column in zip(_THIRDS, values.T, strict=True):
            if np.isfinite(column).any():
                error = column - np.nanmedian(column)
                tolerance = max(float(np.nanmedian(np.abs(error))), QUANTITIES[name].finest)
                errors.append(np.nan_to_num(error) / tolerance)
                measurements.append(Measurement(name, phase, tolerance, (SLIGHT, SLIGHT)))
    return Deviations(np.reshape(errors, (len(errors), len(thirds["speed"]))).T, measurements)
