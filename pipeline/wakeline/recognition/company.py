"""Which entities of one kind are near each other under way, and whether as companions or as opponents."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from wakeline.compiled import Bools, Floats, Ints, Numbers
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.kinds import AIR, GROUND, SEA
from wakeline.geometry.units import NAUTICAL_MILE_M
from wakeline.motion.positions import Positions
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.recognition.neighbours import nearest
from wakeline.recognition.ticks import ALT_M, BANK_DEG, EAST, SPEED_MPS, UP, on_ticks, unbroken
from wakeline.traces.recording import Recording


@dataclass(frozen=True)
class Pace:
    """The time scales of one kind of entity."""

    tick_s: tuple[float, float]  # the least and the most
    window_s: float  # positions are smoothed over this
    spell_s: float  # a shorter meeting is only a passing, and a parting of half this is no split
    proof_s: float  # company for this long makes a group, however long the two tracks are


PACES = {
    AIR: Pace((1.0, 30.0), 2.5, 60.0, 300.0),
    SEA: Pace((10.0, 60.0), 90.0, 300.0, 600.0),
    GROUND: Pace((2.0, 30.0), 15.0, 120.0, 300.0),
}

_TICKS_PER_STRETCH = 120
_MOST_NEIGHBOURS = 12
_FIGHTER_NEAR_M, _FIGHTER_MPS = 5 * NAUTICAL_MILE_M, 200.0
_SURFACE_NEAR_M, _NEAR_LENGTHS, _NEAR_S = 500.0, 4.0, 90.0
_SOARING_MPS = 50.0  # slower aircraft circle together on opposite courses, and do not fight
_HARD_BANK_DEG = 60.0
_GENTLE_MPS2, _SUSTAINED_S = 7.0, 15.0  # a turn at 35° of bank
_AIRWAYS_M, _FLIGHT_LEVEL_M, _PARADE_M = 9000.0, 250.0, 150.0


class Company:
    """The contacts among the entities of one kind: the ticks at which two are near each other and under way."""

    def __init__(self, recording: Recording, kind: int, near_m: float | None = None, tick_s: float = np.inf) -> None:
        self.recording, self.kind, self.pace = recording, kind, PACES[kind]
        positions = recording.positions
        chosen = positions.kind == kind
        if kind != AIR:
            chosen &= np.bincount(positions.entity, gets_about(positions))[positions.entity] > 0
        lasts_s = np.median((positions.last_s - positions.first_s)[chosen]) if chosen.any() else 0.0
        tick_s = min(tick_s, float(np.clip(np.ceil(lasts_s / _TICKS_PER_STRETCH), *self.pace.tick_s)))
        self.tracks = on_ticks(positions, chosen, tick_s, self.pace.window_s, quiet_dps=1.5)
        self.under_way = self._under_way()
        reach_m = self._near_m() if near_m is None else np.full(len(self.under_way), near_m)
        first, second, distance_m = nearest(
            self.tracks, reach_m, self.under_way, self.under_way, self.tracks.entity, _MOST_NEIGHBOURS
        )
        kept = (first < second) | (distance_m > reach_m[second])  # each contact once
        if kind == AIR and near_m is None:
            kept[kept] = ~self._kept_apart(first[kept], second[kept], distance_m[kept])
        first, second, self.distance_m = first[kept], second[kept], distance_m[kept]
        self.first, self.second = np.minimum(first, second), np.maximum(first, second)
        self._keys = self.tracks.entity[self.first] * len(recording.ids) + self.tracks.entity[self.second]

    @cached_property
    def gentle(self) -> Bools:
        """For each entity, whether it flies like a transport: it has no side and hardly ever banks steeply."""
        tracks, count = self.tracks, len(self.recording.ids)
        lag = int(np.ceil(_SUSTAINED_S / tracks.step_s))  # over which a jump in the positions is no turn
        change = tracks.motion[lag:, EAST : UP + 1] - tracks.motion[:-lag, EAST : UP + 1]
        pull_mps2 = (
            np.sqrt(np.einsum("ij,ij->i", change, change)) * tracks.motion[lag:, SPEED_MPS] / (lag * tracks.step_s)
        )
        pulls = (pull_mps2 > _GENTLE_MPS2) & (tracks.stretch[lag:] == tracks.stretch[:-lag])
        # Airliners' positions jump now and then, and at their cruising heights little else does.
        allowed = np.bincount(tracks.entity, np.where(tracks.motion[:, ALT_M] > _AIRWAYS_M, 0.08, 0.01), count)
        agile = np.bincount(tracks.entity[lag:], pulls, count) > allowed
        return np.asarray((self.recording.side < 0) & ~agile)

    def pairs(self) -> dict[str, Numbers]:
        """Return each pair that ever meets."""
        labels, keys = pd.factorize(self._keys)
        return self._summary(labels, keys)

    def spells(self) -> pd.DataFrame:
        """Return each unbroken meeting of two entities that lasts."""
        ticks = self.tracks.tick[self.first]
        order, bounds = unbroken(self._keys, ticks, self.pace.spell_s / 2 / self.tracks.step_s + 1)
        labels = np.empty_like(order)
        labels[order] = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        spells = pd.DataFrame(self._summary(labels, self._keys[order[bounds[:-1]]]))
        spells["first_tick"], spells["last_tick"] = ticks[order[bounds[:-1]]], ticks[order[bounds[1:] - 1]]
        spells["median_m"] = pd.Series(self.distance_m).groupby(labels).median()
        return spells[spells["ticks"] * self.tracks.step_s >= self.pace.spell_s].reset_index(drop=True)

    def _summary(self, labels: Ints, keys: Ints) -> dict[str, Numbers]:
        motion, side = self.tracks.motion, self.recording.side
        first, second = np.divmod(keys, len(self.recording.ids))
        ticks = np.bincount(labels)

        def mean(values: Floats | Bools) -> Floats:
            return np.asarray(np.bincount(labels, values) / ticks)

        ours, theirs = (motion[:, EAST : UP + 1][samples] for samples in (self.first, self.second))
        alike = mean(np.einsum("ij,ij->i", ours, theirs) > np.cos(np.radians(45.0)) * 0.9) >= 0.5
        hard = np.zeros(len(keys))
        if self.kind == AIR:
            steep = np.abs(motion[:, BANK_DEG]) > _HARD_BANK_DEG
            hard = mean(steep[self.first] | steep[self.second])
            soaring = mean(motion[self.first, SPEED_MPS]) < _SOARING_MPS
            alike = soaring | (alike & ((hard < 0.6) | (mean(self.distance_m) < _PARADE_M)))
        sided = (side[first] >= 0) & (side[second] >= 0)
        friendly = np.where(sided, side[first] == side[second], alike)
        return {"first": first, "second": second, "ticks": ticks, "friendly": friendly, "alike": alike, "hard": hard}

    def _under_way(self) -> Bools:
        tracks, positions = self.tracks, self.tracks.positions
        if self.kind != AIR:
            return np.asarray(tracks.motion[:, SPEED_MPS] > UNDER_WAY_MPS)
        return np.asarray(tracks.motion[:, SPEED_MPS] > airborne_mps(positions)[tracks.stretch])

    def _near_m(self) -> Floats:
        tracks, positions = self.tracks, self.tracks.positions
        if self.kind == AIR:
            return np.asarray(_FIGHTER_NEAR_M * np.clip(positions.habits.speed_mps / _FIGHTER_MPS, 0.1, 1.0))[
                tracks.stretch
            ]
        length_m = np.minimum(self.recording.fact("length_m").to_numpy(), 460.0)  # no ship is longer
        own_m = np.fmax(_NEAR_LENGTHS * length_m, _SURFACE_NEAR_M)[tracks.entity]
        return np.asarray(np.maximum(own_m, np.minimum(_NEAR_S * tracks.motion[:, SPEED_MPS], NAUTICAL_MILE_M)))

    def _kept_apart(self, first: Ints, second: Ints, distance_m: Floats) -> Bools:
        """Return the contacts of transports on different flight levels, which share an airway and nothing else."""
        gentle, alt_m = self.gentle[self.tracks.entity], self.tracks.motion[:, ALT_M]
        return np.asarray(gentle[first] & gentle[second] & (np.abs(alt_m[first] - alt_m[second]) > _FLIGHT_LEVEL_M))


def _extent(values: Floats, positions: Positions) -> Floats:
    firsts = positions.offsets[:-1]
    return np.asarray(np.maximum.reduceat(values, firsts) - np.minimum.reduceat(values, firsts))


def gets_about(positions: Positions) -> Bools:
    """For each stretch, whether it moves further than a moored ship's position wanders: some 100 m."""
    east_deg = np.abs(wrap_180(_extent(positions.lon, positions))) * np.cos(
        np.radians(positions.lat[positions.offsets[:-1]])
    )
    return np.asarray(
        (np.hypot(_extent(positions.lat, positions), east_deg) > 0.001) | (positions.habits.speed_mps > UNDER_WAY_MPS)
    )


def flies(positions: Positions) -> Bools:
    """For each stretch of an aircraft, whether it is more than parked, taxiing or carried on a deck."""
    fast = positions.habits.speed_mps > 20.0
    return fast if fast.all() else np.asarray(fast | (_extent(positions.alt_m, positions) > 50.0))


def airborne_mps(positions: Positions) -> Floats:
    """Return, for each stretch of an aircraft, the speed below which it is taken to be on the ground."""
    return np.where(flies(positions), np.maximum(0.15 * positions.habits.speed_mps, UNDER_WAY_MPS), np.inf)


def companies(recording: Recording, near_m: float | None = None, tick_s: float = np.inf) -> list[Company]:
    """Return the company of each kind of which the recording holds two entities or more."""
    kinds = [kind for kind in PACES if np.count_nonzero(recording.kind == kind) > 1]
    return [Company(recording, kind, near_m, tick_s) for kind in kinds]
