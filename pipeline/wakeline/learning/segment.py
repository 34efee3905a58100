"""One sequence of steps that accounts for several tracks: a left-to-right semi-Markov model, searched stepwise.

A track is a row of intervals. A candidate step has a score for each: the log of its likelihood over that of steering
at random. As in a profile hidden Markov model, a track may skip a step, and intervals between steps may be left
unexplained, for a score of 0. The Viterbi recursion finds where each step lies in each track, which aligns the tracks.
Stepwise selection finds the sequence: at each place it adds, removes or replaces steps while the total rises.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, kernel

SKIP_COST = 2.0  # about one step in eight is not seen in a given track
_MOST_REPLACED = 3  # steps, by one


class Scores(NamedTuple):
    """The intervals of all tracks lie end to end. Track t has `firsts[t]` up to `firsts[t + 1]`."""

    inside: Floats  # by (candidate, interval), where the step goes on after the interval
    ending: Floats  # where it is the step's last
    costs: Floats  # by candidate: its prior and the penalty for a further step
    firsts: Ints


def select_steps(scores: Scores, start: Sequence[int] = ()) -> list[int]:
    """Return a sequence of candidates that no local change improves, beginning the search from `start`."""
    steps, seen = list(start), set()
    while tuple(steps) not in seen:
        seen.add(tuple(steps))
        rest, suffixes, steps = steps, _suffixes(scores, steps), []
        prefix, place = suffixes[-1], 0
        while place <= len(rest):
            # Each option takes out so many of the steps ahead, and puts in one candidate or none.
            best, taken, added = _total(prefix, suffixes[place], scores.firsts) + 1e-6, 0, []
            for count, suffix in enumerate(suffixes[place : place + _MOST_REPLACED + 1]):
                saved = scores.costs[rest[place : place + count]].sum()
                totals = _totals_with(scores.inside, scores.ending, scores.firsts, prefix, suffix)
                totals += saved - scores.costs
                if totals.max() > best:
                    best, taken, added = totals.max(), count, [int(totals.argmax())]
                if (without := _total(prefix, suffix, scores.firsts) + saved) > best:
                    best, taken, added = without, count, []
            for step in added if taken else [*added, *rest[place : place + 1]]:
                steps.append(step)
                prefix = _forward(scores.inside[step], scores.ending[step], scores.firsts, prefix)[0]
            place += max(taken, 1)
    return steps


def align_steps(scores: Scores, steps: Sequence[int]) -> Ints:
    """Return each step's first interval in each track and the one after its last, by (step, track, 2).

    The two are equal where the track skips the step.
    """
    tracks = np.arange(len(scores.firsts) - 1)
    prefix, pointers = np.zeros(scores.firsts[-1] + len(tracks)), []
    for step in steps:
        prefix, pointer = _forward(scores.inside[step], scores.ending[step], scores.firsts, prefix)
        pointers.append(pointer)
    spans, bound = np.empty((len(steps), len(tracks), 2), dtype=np.int64), scores.firsts[1:]
    for place in reversed(range(len(steps))):
        spans[place] = pointers[place][bound + tracks]
        bound = spans[place, :, 0]
    return spans


def totals_with(scores: Scores, steps: Sequence[int], place: int) -> Floats:
    """Return the total score with each candidate put in before this place, less that candidate's cost."""
    prefix = _suffixes(scores, [])[0]
    for step in steps[:place]:
        prefix = _forward(scores.inside[step], scores.ending[step], scores.firsts, prefix)[0]
    suffix = _suffixes(scores, steps[place:])[0]
    return _totals_with(scores.inside, scores.ending, scores.firsts, prefix, suffix) - scores.costs


def total_of(scores: Scores, steps: Sequence[int]) -> float:
    """Return the score of the steps' best alignment, less their costs."""
    suffixes = _suffixes(scores, steps)
    return _total(suffixes[-1], suffixes[0], scores.firsts) - float(scores.costs[list(steps)].sum())


def gains_alone(scores: Scores) -> Floats:
    """Return the total score of each candidate as the only step."""
    return totals_with(scores, [], 0)


# A prefix holds the best score of some steps before each bound between intervals, and a suffix that of some steps
# after it. A track has one more bound than intervals, so bound b of track t is at b + t.


def _suffixes(scores: Scores, steps: Sequence[int]) -> list[Floats]:
    suffixes = [np.zeros(scores.firsts[-1] + len(scores.firsts) - 1)]
    for step in reversed(steps):
        suffixes.append(_backward(scores.inside[step], scores.ending[step], scores.firsts, suffixes[-1]))
    return suffixes[::-1]


def _total(prefix: Floats, suffix: Floats, firsts: Ints) -> float:
    return float(np.maximum.reduceat(prefix + suffix, firsts[:-1] + np.arange(len(firsts) - 1)).sum())


@kernel
def _forward(inside: Floats, ending: Floats, firsts: Ints, prefix: Floats) -> tuple[Floats, Ints]:
    """Return the prefix with one more step, and for each bound the span that the step then has."""
    longer, spans = np.empty_like(prefix), np.empty((len(prefix), 2), dtype=np.int64)
    for track in range(len(firsts) - 1):
        running, began = -np.inf, firsts[track]
        longer[began + track], spans[began + track] = prefix[began + track] - SKIP_COST, began
        for interval in range(firsts[track], firsts[track + 1]):
            bound = interval + track + 1
            if prefix[bound - 1] > running:
                running, began = prefix[bound - 1], interval
            longer[bound], spans[bound] = longer[bound - 1], spans[bound - 1]
            if prefix[bound] - SKIP_COST > longer[bound]:
                longer[bound], spans[bound] = prefix[bound] - SKIP_COST, interval + 1
            if running + ending[interval] > longer[bound]:
                longer[bound], spans[bound, 0], spans[bound, 1] = running + ending[interval], began, interval + 1
            running += inside[interval]
    return longer, spans


@kernel
def _backward(inside: Floats, ending: Floats, firsts: Ints, suffix: Floats) -> Floats:
    """Return the suffix with one more step before it."""
    longer = suffix - SKIP_COST
    for track in range(len(firsts) - 1):
        running = -np.inf
        for interval in range(firsts[track + 1] - 1, firsts[track] - 1, -1):
            bound = interval + track
            running = max(running + inside[interval], ending[interval] + suffix[bound + 1])
            longer[bound] = max(longer[bound], longer[bound + 1], running)
    return longer


@kernel
def _totals_with(inside: Floats, ending: Floats, firsts: Ints, prefix: Floats, suffix: Floats) -> Floats:
    """Return the total score with each candidate between the prefix and the suffix."""
    totals = np.zeros(len(inside))
    for track in range(len(firsts) - 1):
        skipped = -np.inf
        for bound in range(firsts[track] + track, firsts[track + 1] + track + 1):
            skipped = max(skipped, prefix[bound] + suffix[bound] - SKIP_COST)
        for candidate in range(len(inside)):
            running, best = -np.inf, skipped
            for interval in range(firsts[track], firsts[track + 1]):
                running = max(running, prefix[interval + track])
                best = max(best, running + ending[candidate, interval] + suffix[interval + track + 1])
                running += inside[candidate, interval]
            totals[candidate] += best
    return totals
