"""The first candidates: what each law can explain of a few demonstrations, each taken alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.learning.network.fitting import Candidate, fitted, guessed_values, prior_costs
from wakeline.learning.network.likelihood import ABSENT, Intervals
from wakeline.learning.network.references import ReferencePrior
from wakeline.learning.network.surroundings import GROUND
from wakeline.learning.segment import Scores, align_steps, gains_alone, select_steps
from wakeline.runtime.laws import Law

FIRST_SLACK = 0.08  # wide, so that a rough guess gets credit
_SEEDED = 3  # demonstrations
_MOST_WINDOWS = 48  # of one length, in a demonstration
_PROBES = 5  # intervals of a window, on which its reference is chosen


def seeds_of(intervals: Intervals, law: Law, prior: ReferencePrior, penalty: float) -> Iterator[Candidate]:
    numbers = np.unique(np.linspace(0, len(intervals.everywhere) - 1, _SEEDED).astype(np.int64)).tolist()
    starts = [(number, each) for number in numbers for each in _segmented(intervals, law, number, penalty)]
    if starts:
        seeds = fitted(intervals, [each for _, each in starts], FIRST_SLACK)
        yield from _carried_over(intervals, seeds, [number for number, _ in starts], prior) if law.refers else seeds


def _segmented(intervals: Intervals, law: Law, number: int, penalty: float) -> Iterator[Candidate]:
    """Yield the best segmentation of one demonstration by the law's guesses on windows of many lengths."""
    entities = intervals.everywhere[number].neighbours if law.refers else [GROUND]
    if not entities:
        return
    (first, stop), count = intervals.firsts[number : number + 2], len(intervals.everywhere)
    strides = [3**power for power in range(7) if (stop - first) / _MOST_WINDOWS <= 3**power < 3 * (stop - first)]
    windows = np.array([(at, min(at + each + 1, stop)) for each in strides for at in range(first, stop, each)])
    shifts = np.array([intervals.row_shift(number, entity) for entity in entities])
    values = guessed_values(intervals, law, windows[:, None], np.tile(shifts, (len(windows), 1)))
    probes = np.linspace(windows[:, 0], windows[:, 1] - 1, _PROBES).astype(np.int64).T[:, None] + shifts[:, None]
    costs = prior_costs(intervals, law, values)
    suited = (_scores(intervals, law, values[:, :, None], probes)[1].sum(axis=2) - costs).argmax(axis=1)
    values, costs = (each[np.arange(len(windows)), suited] for each in (values, costs))
    inside, ending = _scores(intervals, law, values[:, None], np.arange(first, stop) + shifts[suited, None])
    scores = Scores(inside, ending, costs + penalty, np.array([0, stop - first]))
    steps = select_steps(scores) or [int(gains_alone(scores).argmax())]
    for step, (span,) in zip(steps, align_steps(scores, steps), strict=True):
        spans, references = (
            np.repeat(intervals.firsts[:-1, None], 2, axis=1),
            [ABSENT if law.refers else GROUND] * count,
        )
        spans[number], references[number] = first + span, entities[suited[step]]
        if span[1] > span[0] and np.isfinite(values[step]).all():
            yield Candidate(
                law, tuple(references), spans, np.tile(values[step], (count, 1)), values[step], values[step]
            )


def _carried_over(
    intervals: Intervals, seeds: Sequence[Candidate], homes: Sequence[int], prior: ReferencePrior
) -> Iterator[Candidate]:
    """Yield each seed with its reference's namesakes in the other demonstrations, and with those who suit it best."""
    law, values = seeds[0].law, np.array([seed.values for seed in seeds])
    best = np.array([seed.references for seed in seeds])
    for number, entities in enumerate(each.neighbours for each in intervals.everywhere):
        if entities and len(away := np.flatnonzero(np.array(homes) != number)):
            at = np.arange(*intervals.firsts[number : number + 2])
            rows = at + np.array([intervals.row_shift(number, entity) for entity in entities])[:, None]
            inside, ending = (
                each.reshape(-1, len(at)) for each in _scores(intervals, law, values[away, None, None], rows)
            )
            gains = gains_alone(Scores(inside, ending, np.zeros(len(inside)), np.array([0, len(at)])))
            best[away, number] = np.take(entities, gains.reshape(len(away), -1).argmax(axis=1))
    for seed, home, suited in zip(seeds, homes, best.tolist(), strict=True):
        yield from (replace(seed, references=each) for each in prior.choices(home, tuple(suited)))


def _scores(intervals: Intervals, law: Law, values: Floats, rows: Ints) -> tuple[Floats, Floats]:
    """`values` has the parameters on its last axis."""
    return intervals.scores(law, intervals.miss(law, np.moveaxis(values, -1, 0), rows), rows, FIRST_SLACK)
