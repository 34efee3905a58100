"""An approach to a deck, judged as a landing signal officer would: by glide slope, line-up and angle of attack.

Every approach has much the same shape, and a few metres near the ship part a good one from a wave-off. So a template
finds them, and they are then compared with the examples at equal distances from the point of touchdown.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wakeline.compiled import Floats
from wakeline.recognition.deviations import SLIGHT, Deviations, Measurement, readings_at, spans_of_matches, squares
from wakeline.recognition.matches import NEAR_MISS, Match, explained
from wakeline.traces.recording import Recording

_TO_GO = np.linspace(1, 0.02, 50)  # where it is judged, as shares of the examples' length. After that it is on deck
_PHASES = {"at the start": (0.67, 2), "in the middle": (0.33, 0.67), "in close": (0.11, 0.33), "at the ramp": (0, 0.11)}
_IN_PHASE = np.array([(low <= _TO_GO) & (high > _TO_GO) for low, high in _PHASES.values()])
_PHASE_MEANS = (_IN_PHASE / _IN_PHASE.sum(axis=1, keepdims=True)).T
# The first two are angles in degrees, seen from a little beyond the touchdown.
_TOLERANCES = {"height": 0.5, "lineup": 1.4, "attack": 0.8, "climb": 1.0, "speed": 4.0, "bank": 7.0}
_BEYOND = 0.1
# Under and over. Low is the dangerous side of a glide slope, and an error there counts as one half as large again.
_WEIGHTS = {"height": (1.5**2 / 12, 1 / 12), "lineup": (1 / 12, 1 / 12), "attack": (1 / 12, 1 / 12)}
_EXAMPLES_WITHIN = 0.9  # tolerances
_LOOKS = 160


@dataclass(frozen=True, eq=False)
class GlidePath:
    end_m: Floats  # ahead of the ship's position, and to its right
    direction_deg: float  # in which the examples fly, from the ship's bow
    length_m: float
    mirror: bool
    usual: Floats  # (quantity, station)
    slack: float = 1.0  # times the tolerances, where the examples need it

    @classmethod
    def through(cls, shown: Sequence[tuple[Recording, Match]], end_m: complex, leg_m: complex, mirror: bool) -> Self:
        """Return the examples' mean path. Where it ends and how it runs are given as ahead + i·right."""
        path = cls(np.array([end_m.real, end_m.imag]), float(np.angle(leg_m, deg=True)), abs(leg_m), mirror, _TO_GO)
        profiles = np.ma.masked_invalid([path._profiles(recording, [each], 1)[0] for recording, each in shown])
        path = replace(path, usual=profiles.mean(axis=0).filled(np.nan))
        furthest = np.sqrt(max(path._costs(path._errors(recording, [each], 1)).sum() for recording, each in shown))
        return replace(path, slack=max(1.0, furthest / _EXAMPLES_WITHIN))

    @property
    def tolerances(self) -> Floats:
        sizes = np.repeat([[size] for size in _TOLERANCES.values()], len(_TO_GO), axis=1)
        sizes[:2] = np.radians(sizes[:2]) * (_TO_GO + _BEYOND) * self.length_m
        return np.asarray(self.slack * sizes)

    @property
    def measurements(self) -> list[Measurement]:
        return [
            Measurement(name, phase, tolerance, _WEIGHTS.get(name, (SLIGHT, SLIGHT)))
            for name, tolerances in zip(_TOLERANCES, (self.tolerances @ _PHASE_MEANS).tolist(), strict=True)
            for phase, tolerance in zip(_PHASES, tolerances, strict=True)
        ]

    def deviations(self, recording: Recording, matches: Sequence[Match]) -> Deviations:
        hands = np.array([self._errors(recording, matches, hand) for hand in (1, -1)[: 1 + self.mirror]])
        nearer = np.argmin([self._costs(errors).sum(axis=1) for errors in hands], axis=0)
        return Deviations(hands[nearer, np.arange(len(matches))], self.measurements)

    def judged(self, recording: Recording, matches: Sequence[Match]) -> list[Match]:
        """Return the matches, each with no better quality than its errors allow. One tolerance throughout is 60."""
        if not matches:
            return []
        costs = self._costs(self.deviations(recording, matches).errors)
        qualities = NEAR_MISS + (100 - NEAR_MISS) / (1 + costs.sum(axis=1))
        words = [word for each in self.measurements for word in each.words]
        return [
            match._replace(quality=quality, reason=words[worst] if explained(quality) else "")
            if quality < match.quality
            else match
            for match, quality, worst in zip(matches, qualities.tolist(), costs.argmax(axis=1), strict=True)
        ]

    def _costs(self, errors: Floats) -> Floats:
        return np.asarray(squares(errors) * np.ravel([each.weights for each in self.measurements]))

    def _errors(self, recording: Recording, matches: Sequence[Match], hand: int) -> Floats:
        usual = self.usual * np.array([hand if name == "lineup" else 1 for name in _TOLERANCES])[:, None]
        errors = np.nan_to_num((self._profiles(recording, matches, hand) - usual) / self.tolerances)
        return np.asarray(errors @ _PHASE_MEANS).reshape(len(matches), -1)

    def _profiles(self, recording: Recording, matches: Sequence[Match], hand: int) -> Floats:
        """Return each quantity by match, quantity and station. A match's ends are rough, so this looks past them."""
        entities, targets, starts_s, ends_s = spans_of_matches(matches)
        times_s = starts_s[:, None] + (ends_s - starts_s)[:, None] * np.linspace(-0.5, 1.5, _LOOKS)
        readings = readings_at(recording, entities, targets, times_s)
        place_m = readings["ahead"] - self.end_m[0] + 1j * (readings["right"] - hand * self.end_m[1])
        place_m = place_m * np.exp(-1j * hand * np.radians(self.direction_deg))
        readings["lineup"] = place_m.imag
        profiles = np.full((len(matches), len(_TOLERANCES), len(_TO_GO)), np.nan)
        for row, along_m in enumerate(place_m.real):
            if len(heard := np.flatnonzero(np.isfinite(along_m))):
                inbound = heard[along_m[heard[: len(heard) // 2 + 1]].argmin() :]
                stations_m, flown_m = -_TO_GO * self.length_m, np.maximum.accumulate(along_m[inbound])
                profiles[row] = [np.interp(stations_m, flown_m, readings[name][row, inbound]) for name in _TOLERANCES]
        return profiles
