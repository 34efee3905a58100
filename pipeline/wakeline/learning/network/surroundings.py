"""One demonstration cut into intervals between its reports, with the few entities that it may have to do with.

Level vectors are complex numbers, as in `runtime.laws`.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from wakeline.compiled import Bools, Floats, Ints, Numbers
from wakeline.geometry.kinds import AIR, OTHER
from wakeline.geometry.plane import Place, shifted, vector_m
from wakeline.motion.leading import LIKELY, following, signs_of
from wakeline.motion.samples import Samples
from wakeline.motion.under_way import UNDER_WAY_MPS
from wakeline.runtime.laws import unit
from wakeline.traces.demonstration import Demonstration

GROUND = -1  # in place of an entity: the fixed place
# By whether it flies. Reports closer than this add little, since a helm takes longer to answer.
INTERVAL_S = {False: 10.0, True: 3.0}
_MOST_INTERVALS = 400  # a longer demonstration is cut more coarsely, which bounds the work
_MOST_NEIGHBOURS = 8
_GLANCES = 60  # times at which everyone is looked at, to choose the neighbours
_TOGETHER = 0.4  # velocities that differ by less than this share of our speed
_LEAST_COMPANY = 6  # of the shortest intervals, to judge who follows whom
_LEAST_ESCORT = 20  # and to call two others a ship and her escort: briefly, any two may be on one course
_SAMPLES_AN_INTERVAL = 3.5  # at which that is judged
_THROUGHOUT = 0.8  # of her time with us, a fellow escort is with the ship too
_ALSO_NEAR = 2.5  # times as far as a fellow escort
_YAW_INTERVALS = np.array([-1.5, 0.0, 1.5])  # her bow is averaged at so many of the shortest before and after
_BOW_M = 100.0  # any short distance ahead of her


def level_velocity_mps(samples: Samples) -> Numbers:
    return samples.level_speed_mps * np.exp(1j * np.radians(samples.course_deg))


def closest_m(offsets_m: Numbers) -> Numbers:
    """Return the least length of an offset that runs straight between its values on the last axis."""
    start_m, change_m = offsets_m[..., :-1], np.diff(offsets_m)
    share = np.clip(-(start_m * change_m.conj()).real / np.maximum(np.abs(change_m) ** 2, 1e-9), 0.0, 1.0)
    return np.fmin.reduce(np.abs(start_m + share * change_m), axis=-1, initial=np.inf)


class Surroundings:
    def __init__(self, shown: Demonstration, ignored: Collection[str] = ()) -> None:
        """Entities whose ids are `ignored` are never neighbours. Those named for a role always are."""
        self.shown, self.recording, self.airborne = shown, shown.recording, shown.kind == AIR
        self.time_s = _thinned(shown.report_times_s(), INTERVAL_S[self.airborne])
        self.own = shown.sample(self.time_s)
        self.place: Place = self.own.lat, self.own.lon
        self.moved_m = vector_m((self.own.lat[:-1], self.own.lon[:-1]), (self.own.lat[1:], self.own.lon[1:]))
        self.velocity_mps = self.moved_m / np.diff(self.time_s)
        self.heard = shown.sample((self.time_s[:-1] + self.time_s[1:]) / 2).valid  # false across a long silence
        self.named = {name: self.recording.index(entity) for name, entity in shown.roles.items()}
        self._together: dict[int, Bools] = {}
        self._ignored = [shown.entity, *(self.recording.places[id_] for id_ in ignored if id_ in self.recording.places)]

    def about(self, from_s: float, to_s: float) -> Ints:
        """Return the other vehicles that are heard at some time in this span."""
        owner, first_s, last_s = self.recording.stretches
        heard = np.setdiff1d(owner[(first_s <= to_s) & (last_s >= from_s)], self._ignored)
        return np.asarray(heard[self.recording.kind[heard] != OTHER])

    @cached_property
    def neighbours(self) -> list[int]:
        """Those that came nearest and those that kept company most, by turns."""
        others = self.about(self.time_s[0], self.time_s[-1])
        times_s = self.time_s[np.unique(np.linspace(0, len(self.time_s) - 1, _GLANCES).round().astype(np.int64))]
        offsets_m = self.offsets_m(others[:, None], times_s)
        travel_m = np.abs(np.diff(times_s) * self.shown.sample(times_s[1:]).speed_mps)
        alike = np.abs(np.diff(offsets_m)) < travel_m / 2
        company = np.where(alike, travel_m / (np.abs(offsets_m[:, 1:]) + travel_m + 1.0), 0.0).sum(axis=1)
        ranks = np.minimum(*(np.argsort(np.argsort(each)) for each in (closest_m(offsets_m), -company)))
        return list(dict.fromkeys([*self.named.values(), *others[np.argsort(ranks)[:_MOST_NEIGHBOURS]].tolist()]))

    def together(self, entity: int) -> Bools:
        """Return the intervals in which an entity moves much as we do."""
        if entity not in self._together:
            drift_mps = np.diff(self.offsets_m(entity, self.time_s)) / np.diff(self.time_s)
            speed_mps = np.abs(self.velocity_mps)
            self._together[entity] = (np.abs(drift_mps) < _TOGETHER * speed_mps) & (speed_mps > UNDER_WAY_MPS)
        return self._together[entity]

    def following(self, one: int, other: int) -> float | None:
        """Return the log odds that one entity follows another while both move as we do. None if they seldom do."""
        together = self.together(one) & self.together(other)
        if np.diff(self.time_s)[together].sum() < _LEAST_COMPANY * INTERVAL_S[self.airborne] or together.sum() < 3:
            return None
        times_s = self.shown.clock_s(
            max(np.median(np.diff(self.time_s)) / _SAMPLES_AN_INTERVAL, INTERVAL_S[self.airborne] / 2)
        )
        with_us = together[np.clip(np.searchsorted(self.time_s, times_s) - 1, 0, len(together) - 1)]
        both = self.recording.sample([[one], [other]], times_s)
        velocities_mps = level_velocity_mps(both)
        apart_m = vector_m((both.lat[0], both.lon[0]), (both.lat[1], both.lon[1]))
        astern = (unit(apart_m) * unit(velocities_mps.sum(axis=0)).conj()).real
        signs = signs_of(velocities_mps, astern, with_us, (self.length_m(one), self.length_m(other)))
        return following(signs, self.airborne)

    def eligible(self, entity: int) -> Bools:
        """Return the intervals in which a step may have this reference.

        Company with a named entity is no chance, so nothing else counts then. One who follows us is never a reference,
        and a fellow escort is none while we are both with the ship that she follows.
        """
        if entity in self.named.values():
            return self.heard
        barred = [~self.heard, *(self.together(each) for each in self.named.values())]
        if entity >= 0:
            if (self.following(entity, self.shown.entity) or 0.0) > LIKELY:
                return np.zeros_like(self.heard)
            ours_m, with_us = np.abs(self.offsets_m(entity, self.time_s[:-1])), self.together(entity)
            lasting = np.diff(self.time_s)[with_us].sum() >= _LEAST_ESCORT * INTERVAL_S[self.airborne]
            for other in self.neighbours if lasting else ():
                throughout = other != entity and self.together(other)[with_us].sum() > _THROUGHOUT * with_us.sum()
                if throughout and (self.following(entity, other) or 0.0) > LIKELY:
                    near = np.abs(self.offsets_m(other, self.time_s[:-1])) < _ALSO_NEAR * ours_m
                    barred.append(self.together(other) & near)
        return np.asarray(~np.any(barred, axis=0))

    def offsets_m(self, entities: ArrayLike, times_s: Floats) -> Numbers:
        """Return the vectors from entities to us. The entities and the times broadcast, and silence gives NaN."""
        own, others = self.shown.sample(times_s), self.recording.sample(entities, times_s)
        return -vector_m((own.lat, own.lon), (others.lat, others.lon))

    def reference(self, entity: int, origin: Place, seen_from: Place, times_s: Floats) -> tuple[Numbers, Numbers]:
        """Return where an entity was and where her bow pointed, or the same of the fixed place at `origin`."""
        if entity == GROUND:
            place, bow = origin, np.ones_like(times_s)
        else:
            track = self.recording.sample(entity, times_s)
            # Nobody follows every yaw, and noise in her bow would tell against relative bearings.
            around_s = np.add.outer(_YAW_INTERVALS * INTERVAL_S[self.airborne], times_s)
            bows = np.exp(1j * np.radians(self.recording.bow_deg(entity, around_s)))
            place, bow = (track.lat, track.lon), unit(np.where(np.isnan(bows), bows[1], bows).sum(axis=0))
        # Her north is not quite ours, so her bow is found as the way to a point ahead of her.
        at_m = vector_m(seen_from, place) + np.zeros_like(times_s)
        return at_m, unit(vector_m(seen_from, shifted(place, _BOW_M * bow)) - at_m)

    def reference_mps(self, entity: int, seen_from: Place, times_s: Floats) -> Numbers:
        """Return an entity's velocity, on the plane at `seen_from`. The fixed place has none."""
        if entity == GROUND:
            return np.zeros(len(times_s), dtype=np.complex128)
        track = self.recording.sample(entity, times_s)
        place = track.lat, track.lon
        return vector_m(seen_from, shifted(place, level_velocity_mps(track))) - vector_m(seen_from, place)

    def id_of(self, entity: int) -> str:
        return self.recording.ids[entity]

    def length_m(self, entity: int) -> float:
        """Return an entity's stated length, or 0."""
        return float(self._lengths_m[entity])

    @cached_property
    def _lengths_m(self) -> Floats:
        return np.nan_to_num(np.array(self.recording.facts["length_m"], dtype=np.float64))


def _thinned(times_s: Floats, interval_s: float) -> Floats:
    """Return the first report of each interval, and the last of all."""
    usual_s = np.median(np.diff(times_s))
    every_s = max(interval_s, (len(times_s) - 1) * usual_s / _MOST_INTERVALS)
    kept_s = times_s[np.unique(((times_s - times_s[0]) / every_s + 1e-3).astype(np.int64), return_index=True)[1]]
    return np.append(kept_s[(kept_s < times_s[-1] - max(every_s, usual_s) / 2) | (kept_s == times_s[0])], times_s[-1])
