from itertools import combinations_with_replacement

import numpy as np
import pytest

from wakeline.learning.segment import SKIP_COST, Scores, align_steps, select_steps, total_of


def scores_of(*tracks, cost=4.0):
    """Candidate 0 explains each `a` of the tracks, 1 each `b`, and so on."""
    inside = np.array([[3.0 if each == letter else -1.0 for each in "".join(tracks)] for letter in "abcd"])
    return Scores(inside, inside, np.full(4, cost), np.cumsum([0, *map(len, tracks)]))


def test_the_shared_sequence_is_found_and_placed_in_each_track():
    scores = scores_of("aaa.bbcccc", "aabbbbb..cc")
    steps = select_steps(scores)
    assert steps == [0, 1, 2]
    assert align_steps(scores, steps).tolist() == [[[0, 3], [10, 12]], [[4, 6], [12, 17]], [[6, 10], [19, 21]]]


def test_a_track_may_skip_a_step():
    scores = scores_of("aabbbbcc", "aacc")
    first, stop = align_steps(scores, select_steps(scores))[1, 1]
    assert first == stop


@pytest.mark.parametrize(("cost", "expected"), [(4.0, [0, 1, 2]), (7.0, [0, 2])])
def test_a_step_must_gain_more_than_it_costs(cost, expected):
    assert select_steps(scores_of("aaaabbcccc", cost=cost)) == expected


@pytest.mark.parametrize("seed", range(5))
def test_the_alignment_is_the_best_of_all_that_there_are(seed):
    inside, ending = np.random.default_rng(seed).normal(0, 3, (2, 2, 6))

    def gain(step, first, stop):
        return inside[step, first : stop - 1].sum() + ending[step, stop - 1] if stop > first else -SKIP_COST

    best = max(gain(0, a, b) + gain(1, c, d) for a, b, c, d in combinations_with_replacement(range(7), 4))
    assert total_of(Scores(inside, ending, np.zeros(2), np.array([0, 6])), [0, 1]) == pytest.approx(best)
