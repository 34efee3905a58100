import numpy as np
import pytest

from synthetic.teams import routes_over_best
from wakeline.runtime.actions.team.navigation import MOVES, CognitiveMap
from wakeline.runtime.actions.team.neurons import EXCITATION, most_excited, reinforce, untrained


def test_an_untrained_network_settles_where_its_quadratic_says():
    # With all alike, q = (Λ + q/2) / (1 + q/2), so q² + q − 2Λ = 0.
    excited = np.empty(8)
    most_excited(untrained(1)[0], excited)
    assert excited == pytest.approx((np.sqrt(1 + 8 * EXCITATION) - 1) / 2, abs=1e-5)


@pytest.mark.parametrize(("rewarded", "extreme"), [(True, np.argmax), (False, np.argmin)])
def test_a_reward_makes_a_neuron_the_most_excited_and_a_punishment_the_least(rewarded, extreme):
    weights, excited = untrained(1)[0], np.empty(8)
    reinforce(weights, 5, rewarded, 0.2)
    most_excited(weights, excited)
    assert extreme(excited) == 5


def test_reinforcement_keeps_each_neurons_rate():
    weights = untrained(1)[0]
    for step in range(20):
        reinforce(weights, step % 8, step % 3 == 0, 0.4)
    assert weights.sum(axis=(0, 2)) == pytest.approx(1)


def test_one_network_learns_the_way_from_every_side_in_turn():
    chart, weights = CognitiveMap(np.ones((3, 3)), (1, 1)), untrained(1)[0]
    moves = np.random.default_rng(0).integers(0, 8, 300).tolist()
    assert [chart.decide(weights, 1 - MOVES[move][0], 1 - MOVES[move][1]) for move in moves] == moves


def test_the_smoothed_reward_rises_towards_the_rewards_earned():
    chart, weights = CognitiveMap(np.ones((3, 3)), (1, 1)), untrained(1)[0]
    first = chart.smoothed[0, 0]
    chart.decide(weights, 0, 0)
    assert first < chart.smoothed[0, 0] < 1


def test_there_is_no_move_through_a_diagonal_wall():
    cost = np.where(np.eye(4)[::-1], np.inf, 1.0)
    assert CognitiveMap(cost, (3, 3)).decide(untrained(1)[0], 1, 1) == -1


@pytest.mark.parametrize("seed", range(3))
def test_after_learning_a_route_costs_within_a_tenth_of_dijkstras(seed):
    assert 1 - 1e-9 <= routes_over_best(seed, trips=6)[-1] <= 1.1
