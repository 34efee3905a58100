"""The steps that account for the demonstrations, by segmental k-means: select among candidates, refit, and repeat.

Each round fits every law, with every likely choice of references, to the spans that the last selection found, to their
halves, to their unions and to the gaps between them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from wakeline.compiled import Ints
from wakeline.learning.network.fitting import Candidate, fitted, guessed, habits_of
from wakeline.learning.network.goals import looseness
from wakeline.learning.network.likelihood import Intervals, Miss, References
from wakeline.learning.network.references import ReferencePrior
from wakeline.learning.network.seeds import FIRST_SLACK, seeds_of
from wakeline.learning.network.surroundings import GROUND
from wakeline.learning.segment import Scores, align_steps, gains_alone, select_steps, totals_with
from wakeline.runtime.laws import Law

STEP_PENALTY = 1.0  # in log likelihood, for each demonstration. `python -m targets.networks penalties` compares others
_WANDERING = 9.0  # a loose helm's misses are correlated for minutes, which overstates evidence up to 1 + this times
_SLACKS = 0.005 * 1.6 ** np.arange(11)  # tried for the helm, as shares of the distance run
_MOST_ROUNDS = 5
_FURTHER_REFERENCES = 3  # choices of them that are tried, beside those named, in use, or with one id throughout
_ROUGH_STEPS, _ROUGH_ROWS = 2, 6  # of a first fit to a set of spans
_SHORTLIST = 3  # of those fits are made in full, and so is each law's best,
_HOPELESS = -8.0  # unless its evidence is below this
_HANDICAP = 0.6  # of the score of a well explained interval


class Search:
    """`steps` are places in `pool`, and `scores` are the pool's."""

    def __init__(self, intervals: Intervals, laws: Iterable[Law], penalty: float = STEP_PENALTY) -> None:
        self.intervals, self.laws = intervals, list(laws)
        self.count, self.penalty = len(intervals.everywhere), penalty
        self.prior, self.slack, self.looseness = ReferencePrior(intervals.everywhere), FIRST_SLACK, 0.0
        self.pool: list[Candidate] = []
        self.steps: list[int] = []
        self._misses: list[tuple[Law, Miss, Ints]] = []
        self._tried: set[tuple[bytes, float, int]] = set()
        self._add(each for law in self.laws for each in seeds_of(intervals, law, self.prior, penalty))
        self.improve()

    def improve(self) -> None:
        """Search on from where it last stopped."""
        self.scores = self._select()
        for _ in range(_MOST_ROUNDS):
            chosen = [self.pool[step] for step in self.steps]
            self.slack = self._likeliest_slack(chosen)
            spans = align_steps(self.scores, self.steps)
            self.looseness = looseness(self.intervals, list(zip(chosen, spans, strict=True)))
            self.intervals.habits = habits_of(chosen, self.intervals.scale) if len(chosen) > 1 else {}
            if not (refits := self._refits(spans)):
                break
            self._add(refits)
            self.scores = self._select()

    def _likeliest_slack(self, steps: Sequence[Candidate]) -> float:
        """Return the slack that best suits all the intervals, each under the step that explains it best."""
        best = np.full((len(_SLACKS), self.intervals.firsts[-1]), -np.inf)
        for each in steps:
            rows = self.intervals.rows(each.references)
            miss = self.intervals.miss(each.law, each.each[self.intervals.demonstration].T, rows)
            best = np.maximum(best, self.intervals.scores(each.law, miss, rows, _SLACKS[:, None])[0])
        return float(_SLACKS[best.sum(axis=1).argmax()])

    def _select(self) -> Scores:
        parts = [self.intervals.scores(*each, self.slack) for each in self._misses]
        inside, ending = (np.concatenate(part) for part in zip(*parts, strict=True))
        in_use = self._in_use()
        penalty = self.penalty * self.count * (1 + _WANDERING * self.looseness)
        costs = np.array([each.cost + self._rarity(each, in_use) for each in self.pool]) + penalty
        scores = Scores(inside, ending, costs, self.intervals.firsts)
        self.steps = select_steps(scores, self.steps) or [int(gains_alone(scores).argmax())]
        return scores

    def _in_use(self) -> set[References]:
        """Return the references that a step stays with. Any stranger may seem to be run at, so that proves nothing."""
        return {self.pool[step].references for step in self.steps if not self.pool[step].law.ends_at_goal}

    def _rarity(self, candidate: Candidate, in_use: set[References]) -> float:
        chosen = 0.0 if candidate.references in in_use else self.prior.cost(candidate.references)
        return chosen - float(np.log(candidate.law.share))

    def _add(self, candidates: Iterable[Candidate]) -> None:
        for law, alike in _by_law(each for each in candidates if each.law.admits(each.values)):
            rows = np.array([self.intervals.rows(each.references) for each in alike])
            values = np.array([each.each for each in alike])[:, self.intervals.demonstration]
            self._misses.append((law, self.intervals.miss(law, np.moveaxis(values, -1, 0), rows), rows))
            self.pool += alike

    def _refits(self, spans: Ints) -> list[Candidate]:
        """Return the best fits to the spans that have not been tried."""
        intervals, in_use = self.intervals, self._in_use()
        trials = {(each.tobytes(), self.slack, len(intervals.habits)): each for each in self._trial_spans(spans)}
        fresh = [each for key, each in trials.items() if key not in self._tried]
        self._tried |= trials.keys()
        if not fresh:
            return []
        choices = self._reference_choices()
        rough: dict[bytes, list[Candidate]] = defaultdict(list)
        for law in self.laws:
            problems = [(who, each) for who in (choices if law.refers else [(GROUND,) * self.count]) for each in fresh]
            if problems and (guesses := guessed(intervals, law, problems)):
                for each in fitted(intervals, guesses, self.slack, _ROUGH_STEPS, _ROUGH_ROWS):
                    rough[each.spans.tobytes()].append(each)
        starts = [replace(self.pool[step], spans=span) for step, span in zip(self.steps, spans, strict=True)]
        for alike in rough.values():
            alike.sort(key=lambda each: self._rarity(each, in_use) - each.evidence)
            of_each_law = {each.law: each for each in reversed(alike) if each.evidence > _HOPELESS}
            named = [each for each in alike if each.references in self.prior.named]
            starts += dict.fromkeys([*alike[:_SHORTLIST], *of_each_law.values(), *named])
        starts = [each for each in starts if np.diff(each.spans).any()]
        return [each for _, alike in _by_law(starts) for each in fitted(intervals, alike, self.slack)]

    def _reference_choices(self) -> list[References]:
        gains = np.max([totals_with(self.scores, self.steps, place) for place in range(len(self.steps) + 1)], axis=0)
        ranked = (self.pool[each] for each in [*self.steps, *np.argsort(-gains)])
        best = list(dict.fromkeys(each.references for each in ranked if each.law.refers))
        best = best[: len({self.pool[step].references for step in self.steps}) + _FURTHER_REFERENCES]
        return list(dict.fromkeys([*self.prior.named, *self.prior.namesakes, *best]))

    def _trial_spans(self, spans: Ints) -> Iterator[Ints]:
        firsts, inside = self.intervals.firsts, self.scores.inside
        # Under a handicap a step keeps only what it explains well, and the gaps show where one may be missing.
        usual = [
            np.concatenate([inside[step, a:b] for a, b in span]) for step, span in zip(self.steps, spans, strict=True)
        ]
        handicaps = _HANDICAP * np.array([[np.quantile(np.append(each, 0.0), 0.75)] for each in usual])
        scores = self.scores._replace(inside=inside[self.steps] - handicaps, ending=self.scores.ending[self.steps])
        cores = align_steps(scores, range(len(self.steps)))
        opening, closing = (np.stack([edge, edge], axis=1) for edge in (firsts[:-1], firsts[1:]))
        trials = [(firsts[:-1], firsts[1:])]
        for span in spans:
            middle = (span.sum(axis=1) + 1) // 2
            trials += [(span[:, 0], span[:, 1]), (span[:, 0], middle), (middle, span[:, 1])]
        trials += [(before[:, 0], after[:, 1]) for before, after in pairwise([opening, *spans, closing])]
        for before, after in pairwise([opening, *cores, closing]):
            # The longest gap is also taken alone, since in the others a neighbour may have run on over the step.
            gaps = after[:, 0] - before[:, 1]
            trials += [(before[:, 1], after[:, 0]), (before[:, 1], before[:, 1] + gaps * (gaps == max(gaps.max(), 2)))]
        return (np.stack(trial, axis=1) for trial in trials if (trial[1] > trial[0]).any())


def _by_law(candidates: Iterable[Candidate]) -> Iterable[tuple[Law, list[Candidate]]]:
    groups = defaultdict(list)
    for candidate in candidates:
        groups[candidate.law].append(candidate)
    return groups.items()
