"""A learned activity, and the spells in which entities are at it.

A logistic model gives the odds at each fix. A hidden Markov model with two states smooths those in time.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, kernel
from wakeline.recognition.activities.features import FEATURES, Fixes, Sampling, columns, fixes_of
from wakeline.recognition.matches import BOUNDARY, NEAR_MISS, ExampleSpan, Match, explained
from wakeline.traces.recording import Recording

# A fix that lies FAR tolerances from the examples in one of these features is something else, whatever else it shows.
DEFINING = np.tile(columns("speed", "lasting_turn", "stillness", "climb"), 2)
FAR = 2.0
HOLDING_MPS = 0.1  # what climbs or descends more slowly than this holds its height
_MOST_DEVIATION = 4.0  # tolerances. One wild report must not outweigh the rest
_SUREST = 4.0  # log odds of one fix. Its neighbours share its windows, so none is taken for certain
_MOST_MARGINS = 0.25  # of a marked spell. Where more is unlike the rest, the user meant it
_NEAR_MISS_ODDS = 3.0  # a near miss would be a spell if each of its fixes had so much more in log odds


@dataclass(frozen=True, eq=False)
class Usual:
    """The range of each feature in the examples."""

    low: Floats
    high: Floats
    tolerance: Floats

    def deviations(self, values: Floats) -> Floats:
        """Return how many tolerances each fix lies below the range in each feature, and then how many above it."""
        both = np.hstack([(self.low - values) / self.tolerance, (values - self.high) / self.tolerance])
        return np.clip(both, 0, _MOST_DEVIATION)


@dataclass(frozen=True, eq=False)
class Activity:
    name: str
    family: str
    sampling: Sampling
    usual: Usual
    readings: Floats  # the examples' median of each feature, as a person would quote it
    best_odds: float  # the log odds of a fix with no deviation
    weights: Floats  # the log odds that each deviation costs, per tolerance
    spell_s: float  # how long a spell or a lapse is expected to last
    marked: tuple[ExampleSpan, ...]
    rises: int = 0  # 1 if a spell must gain height as a whole, and -1 if it must lose it
    slowing: float = 0.0  # an entity that never goes so many times faster than in a spell has not slowed down for it

    def log_odds(self, recording: Recording, fixes: Fixes) -> Floats:
        """Return the log odds that each fix, taken alone, belongs to the activity. One that the user marked does."""
        deviations = self.usual.deviations(fixes.values)
        # The weights know only what the examples' recordings held. Those may show no boat in port, for one.
        at_most = _SUREST * (FAR + 0.5 - deviations[:, DEFINING].max(axis=1))
        log_odds = np.clip(np.minimum(self.best_odds - deviations @ self.weights, at_most), -_SUREST, _SUREST)
        for each in self.marked:
            if each.recording == recording.name:
                marked = fixes.between(each.entity, each.start_s, each.end_s)
                log_odds[_without_margins(marked, log_odds, fixes.time_s)] += 10 * _SUREST
        return np.asarray(log_odds)

    def smoothed(self, fixes: Fixes, log_odds: Floats) -> Floats:
        return _forward_backward(log_odds, fixes.time_s, fixes.offsets, self.spell_s)

    def spells(self, fixes: Fixes, log_odds: Floats, found: Bools) -> list[Match]:
        """Return the runs of fixes that were found, and the near misses apart from those."""
        near = _runs(fixes, self.smoothed(fixes, log_odds + _NEAR_MISS_ODDS) > 0)
        half_legs_s = np.minimum(np.diff(fixes.time_s, prepend=0.0, append=0.0), self.sampling.thinned_s) / 2
        half_legs_s[fixes.offsets] = 0
        matches = []
        for spell in _runs(fixes, found) + [each for each in near if not found[each].any()]:
            quality = float(
                np.interp(log_odds[spell].mean(), (-_NEAR_MISS_ODDS, 0, _SUREST), (NEAR_MISS, BOUNDARY, 100))
            )
            quality = max(quality, BOUNDARY) if found[spell.start] else min(quality, BOUNDARY - 1)
            start_s, end_s = fixes.time_s[spell][[0, -1]] + (-half_legs_s[spell.start], half_legs_s[spell.stop])
            reason = self._reason(fixes, spell) if explained(quality) else ""
            marked = log_odds[spell].max() > _SUREST
            if found[spell.start] and not marked and (lack := self._lack(fixes, spell)):
                quality, reason = min(quality, BOUNDARY - 1), lack
            entity = int(fixes.entity[spell.start])
            matches.append(Match(self.name, start_s, end_s, quality, entity, reason=reason, family=self.family))
        return matches

    def _lack(self, fixes: Fixes, spell: slice) -> str:
        """Return what the spell lacks as a whole, which none of its fixes could show alone."""
        if self.sampling.circles and (turned_deg := np.ptp(fixes.course_deg[spell])) < 360:
            return f"turned only {turned_deg:.0f}°"
        if self.rises and self.rises * (climb_mps := fixes.climb_mps(spell.start, spell.stop - 1)) < HOLDING_MPS:
            return FEATURES["climb"].reason.format(climb_mps, self.readings[columns("climb")].item())
        speed_mps, top_mps = fixes.speed_and_top_mps(spell)
        if top_mps < self.slowing * speed_mps:
            return f"never made more than {top_mps:.2g} m/s, the examples slow down for it"
        return ""

    def _reason(self, fixes: Fixes, spell: slice) -> str:
        costs = self.usual.deviations(fixes.values[spell]) * (self.weights + DEFINING * 1e-3)
        worst = int(costs.sum(axis=0).argmax())
        if not costs[:, worst].any():
            return "was too brief to be sure of"
        feature = worst % len(FEATURES)
        reading = np.average(fixes.readings[spell, feature], weights=costs[:, worst])
        return list(FEATURES.values())[feature].reason.format(reading, self.readings[feature])


class _Scored(NamedTuple):
    activity: Activity
    fixes: Fixes
    clock_s: Floats  # on which entities lie one after another, so that one interpolation serves them all
    log_odds: Floats
    smoothed: Floats


def find_activities(recording: Recording, activities: Sequence[Activity]) -> list[Match]:
    """Return the spells of these activities. Within a family, each moment goes to the likeliest."""
    rivals, matches = defaultdict(list), []
    for activity in activities:
        fixes = fixes_of(recording, np.flatnonzero(recording.kind == activity.sampling.kind), activity.sampling)
        if len(fixes.time_s):
            clock_s = fixes.time_s - recording.time_s.min() + fixes.entity * (np.ptp(recording.time_s) + 1)
            log_odds = activity.log_odds(recording, fixes)
            reading = _Scored(activity, fixes, clock_s, log_odds, activity.smoothed(fixes, log_odds))
            rivals[activity.family, activity.sampling.kind].append(reading)
    for readings in rivals.values():
        for own in readings:
            others = [np.interp(own.clock_s, it.clock_s, it.smoothed) for it in readings if it is not own]
            found = own.smoothed > np.max([np.zeros(len(own.smoothed)), *others], axis=0)
            matches += own.activity.spells(own.fixes, own.log_odds, found)
    return matches


def _without_margins(marked: Ints, log_odds: Floats, time_s: Floats) -> Ints:
    """Return the marked fixes from the first to the last that look the part, since people mark a little too much."""
    alike = marked[log_odds[marked] > 0]
    if not len(alike) or np.ptp(time_s[alike]) < (1 - _MOST_MARGINS) * np.ptp(time_s[marked]):
        return marked
    return np.arange(alike[0], alike[-1] + 1)


def _runs(fixes: Fixes, holds: Bools) -> list[slice]:
    bounds = np.union1d(np.flatnonzero(np.diff(holds)) + 1, fixes.offsets)
    return [slice(bounds[place], bounds[place + 1]) for place in np.flatnonzero(holds[bounds[:-1]])]


@kernel
def _forward_backward(log_odds: Floats, time_s: Floats, offsets: Ints, spell_s: float) -> Floats:
    """Return each fix's log odds given its whole run. Either state lasts `spell_s` on average."""
    total = log_odds.copy()
    for run in range(len(offsets) - 1):
        for step in (1, -1):
            fix, prior = offsets[run] if step > 0 else offsets[run + 1] - 1, 0.0
            for _ in range(offsets[run + 1] - offsets[run] - 1):
                kept = np.exp(-2 * abs(time_s[fix + step] - time_s[fix]) / spell_s)
                prior = 2 * np.arctanh(kept * np.tanh((prior + log_odds[fix]) / 2))
                fix += step
                total[fix] += prior
    return total
