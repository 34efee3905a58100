"""A demonstration as its pilot saw it: where the opponent lay, and whose shots were in flight."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.evaluation.holdout import to_drive
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.kinds import AIR
from wakeline.motion.pairs import Pair, pair
from wakeline.motion.samples import Estimate
from wakeline.recognition.events.losses import alive_until_s
from wakeline.recognition.labels import label_entity
from wakeline.recognition.matches import Match
from wakeline.recognition.scene import AIR_REACH_M
from wakeline.runtime.actions.rules.action import OPPONENT
from wakeline.simulation.shots import fired
from wakeline.traces.demonstration import Demonstration

STEP_S = 1.0
_ROLLING_IN_S = 1.0  # a turn shows this long after the pilot decided on it
_MOST_CANDIDATES = 6
_LEAST_QUALITY = 40.0  # a tactic that was cut short is only a near miss to the recogniser


@dataclass(frozen=True, eq=False)
class Engagement:
    """Each array has a value for every second at which the pilot had an opponent."""

    shown: Demonstration
    time_s: Floats
    opponent: Ints
    labels: list[Match]  # the recogniser's, against the opponent of their time

    @cached_property
    def own(self) -> Estimate:
        return self.shown.sample(self.time_s)

    @cached_property
    def turn_dps(self) -> Floats:
        return np.nan_to_num(self.shown.sample(self.time_s + _ROLLING_IN_S, STEP_S).turn_rate_dps)

    @cached_property
    def lies_deg(self) -> Floats:
        """The opponent's bearing from the nose, to the right."""
        return np.asarray(wrap_180(self.pair_with(self.opponent).bearing_deg - self.own.course_deg))

    @cached_property
    def range_m(self) -> Floats:
        return self.range_from_m(self.shown.entity)

    def pair_with(self, other: Ints | int) -> Pair:
        return pair(self.own, self.shown.recording.sample(other, self.time_s))

    def range_from_m(self, entity: int) -> Floats:
        """Return the level range from an entity to the opponent, as a trigger measures it."""
        sample = self.shown.recording.sample
        both = pair(sample(entity, self.time_s), sample(self.opponent, self.time_s))
        return np.hypot(both.east_m, both.north_m)

    def in_flight(self, party: str, entity: Ints | int) -> Bools:
        """Return when a shot was in flight `by` this entity, or `at` it, at some time within each second."""
        flying = np.zeros(len(self.time_s), dtype=np.bool_)
        for shot in fired(self.shown.recording):
            during = (shot.start_s < self.time_s + STEP_S) & (self.time_s <= shot.over_s)
            flying |= during & (entity == (shot.entity if party == "by" else shot.target))
        return flying

    def during(self, match: Match) -> Bools:
        within = (match.start_s <= self.time_s) & (self.time_s <= match.end_s)
        return np.asarray(within & (self.opponent == match.target))


def engagements_in(demonstrations: Sequence[Demonstration]) -> list[Engagement]:
    """Return those flights in which the recogniser sees the pilot do something about an opponent."""
    parts = to_drive([shown for shown in demonstrations if shown.kind == AIR and len(hostiles(shown))])
    return [found for part in parts if (found := _engagement(part))]


def hostiles(shown: Demonstration) -> Ints:
    """Return the aircraft that may be its opponent. Traffic with no sides and no shots is nobody's opponent."""
    recording = shown.recording
    if OPPONENT in shown.roles:
        return np.array([recording.index(shown.roles[OPPONENT])])
    others = (recording.kind == AIR) & (recording.last_s > shown.start_s) & (recording.first_s < shown.end_s)
    others[[shown.entity, *map(recording.index, shown.roles.values())]] = False
    if (side := recording.side[shown.entity]) >= 0:
        return np.flatnonzero(others & (recording.side >= 0) & (recording.side != side))
    if others.sum() > 1:
        parties = [(shot.entity, shot.target) for shot in fired(recording)]
        others &= np.isin(np.arange(len(others)), [each for each in parties if shown.entity in each])
    return np.flatnonzero(others)


def _engagement(shown: Demonstration) -> Engagement | None:
    recording, others = shown.recording, hostiles(shown)
    alive_s, time_s = alive_until_s(recording), shown.clock_s(STEP_S)
    time_s = time_s[time_s < alive_s[shown.entity]]
    range_m = pair(shown.sample(time_s), recording.sample(others[:, None], time_s)).range_m
    there = np.isfinite(range_m) & (time_s < alive_s[others, None])
    closest_m = np.where(there, range_m, np.inf).min(axis=1, initial=np.inf)
    labels: dict[int, list[Match]] = {}
    labelled = np.zeros_like(there)
    for place in np.argsort(closest_m, kind="stable")[: min(_MOST_CANDIDATES, (closest_m < AIR_REACH_M).sum())]:
        found = label_entity(recording, shown.entity, int(others[place]), shown.start_s, shown.end_s, _LEAST_QUALITY)
        labels[place] = [match for match in found if match.target >= 0]
        for match in labels[place]:
            labelled[place] |= there[place] & (match.start_s <= time_s) & (time_s <= match.end_s)
    # As a role does, the pilot keeps one opponent for as long as that one is there.
    chosen, now = np.full(len(time_s), -1), 0
    while labelled[:, now:].any():
        now += int((there[:, now:] & labelled[:, now:].any(axis=1, keepdims=True)).any(axis=0).argmax())
        best = int((labelled[:, now:].sum(axis=1) * there[:, now]).argmax())
        end = now + int(np.append(there[best, now:], False).argmin())
        chosen[now:end], now = best, end
    if not (engaged := chosen >= 0).any():
        return None
    kept = [match for place in np.unique(chosen[engaged]) for match in labels[place]]
    return Engagement(shown, time_s[engaged], others[chosen[engaged]], kept)
