import numpy as np
import pytest

from wakeline.evaluation.paired import ratio
from wakeline.evaluation.score import energy_m


def test_identical_runs_score_their_distance():
    assert energy_m(np.tile(np.reshape([3.0, 4.0, 12.0], (3, 1, 1)), (1, 5, 2))) == pytest.approx([13, 13])


def test_three_runs_score_as_worked_by_hand():
    east_m = np.array([[0.0], [3.0], [9.0]])  # 4 m off on average, and 3, 6 and 9 m apart
    assert energy_m(np.array([east_m, 0 * east_m, 0 * east_m])) == pytest.approx([4 - 6 / 2])


def test_the_persons_own_variety_scores_better_than_less_or_more():
    random = np.random.default_rng(0)
    person_m, runs_m = random.normal(0, 100, (3, 1, 4000)), random.normal(0, 1, (3, 5, 4000))
    scores_m = {spread_m: energy_m(spread_m * runs_m - person_m).mean() for spread_m in (0, 50, 100, 200)}
    assert min(scores_m, key=scores_m.get) == 100


@pytest.mark.parametrize("blocks", [4, 8, 40])
def test_the_interval_of_a_ratio_holds_the_true_one_19_times_in_20(blocks):
    random = np.random.default_rng(blocks)
    difficulty = random.lognormal(0, 0.5, (1000, 1, blocks))
    found = [ratio(2 * top, bottom) for top, bottom in difficulty * random.lognormal(0, 0.4, (1000, 2, blocks))]
    assert np.mean([each.low < 2 < each.high for each in found]) == pytest.approx(0.95, abs=0.03)


def test_one_block_tells_nothing():
    assert ratio(np.array([1.0]), np.array([100.0])).high > 1
