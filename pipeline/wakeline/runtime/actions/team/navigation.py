"""The cognitive map of a grid, and a move on it as an agent's neural net decides."""

import numpy as np

from wakeline.compiled import Floats, kernel, subkernel
from wakeline.runtime.actions.team.neurons import NEURONS, most_excited, reinforce

MOVES = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))  # east, north
_FIRST_THRESHOLD = 0.92
_SMOOTHING = 0.9
_MOST_TRIES = 40


class CognitiveMap:
    """For each cell, the expected time of a safe transit to the goal and the smoothed reward of the moves made there.

    `cost` is the time to cross each cell, with its risk counted as delay, and infinite where the way is blocked.
    """

    def __init__(self, cost: Floats, goal: tuple[int, int]) -> None:
        self.goal = goal
        self.cost: Floats = cost.copy()
        self.to_go: Floats = _times_to(cost, *goal)
        self.smoothed: Floats = np.full(cost.shape, _FIRST_THRESHOLD)

    def revise(self, cost: Floats) -> None:
        """Take in new costs, and forget the rewards wherever the outlook has changed."""
        to_go = _times_to(cost, *self.goal)
        self.smoothed[to_go != self.to_go] = _FIRST_THRESHOLD
        self.cost[:], self.to_go[:] = cost, to_go

    def decide(self, weights: Floats, x: int, y: int) -> int:
        return decide(weights, self.cost, self.to_go, self.smoothed, x, y)


@subkernel
def _via(cost: Floats, to_go: Floats, x: int, y: int, move: int) -> tuple[float, float]:
    """Return a move's time and the time to go after it. No move leaves the grid or cuts a blocked corner."""
    to_x, to_y = x + MOVES[move][0], y + MOVES[move][1]
    if not (0 <= to_x < cost.shape[0] and 0 <= to_y < cost.shape[1]) or max(cost[x, to_y], cost[to_x, y]) == np.inf:
        return np.inf, np.inf
    return (cost[x, y] + cost[to_x, to_y]) * (0.5**0.5 if move % 2 else 0.5), to_go[to_x, to_y]


@kernel
def _times_to(cost: Floats, goal_x: int, goal_y: int) -> Floats:
    """Sweep the grid from each corner in turn, until no cell learns of a quicker way from its neighbours."""
    columns, rows = cost.shape
    to_go = np.full(cost.shape, np.inf)
    to_go[goal_x, goal_y] = 0.0
    sweep, changed = 0, True
    while changed:
        changed = False
        for across in range(columns):
            for along in range(rows):
                x, y = columns - 1 - across if sweep & 1 else across, rows - 1 - along if sweep & 2 else along
                for move in range(NEURONS):
                    spent, left = _via(cost, to_go, x, y, move)
                    if spent + left < to_go[x, y] * (1 - 1e-12):
                        to_go[x, y], changed = spent + left, True
        sweep += 1
    return to_go


@kernel
def decide(weights: Floats, cost: Floats, to_go: Floats, smoothed: Floats, x: int, y: int) -> int:
    """Return the move from a cell, or -1 at the goal and where there is no way to it.

    The neural net proposes, and is punished until it proposes a move whose reward reaches the cell's smoothed reward.
    The reward is the time to go that a move saves over the time that it takes: 1 on a quickest way.
    """
    if not 0 < to_go[x, y] < np.inf:
        return -1
    excited = np.empty(NEURONS)
    for _ in range(_MOST_TRIES):
        move = most_excited(weights, excited)
        spent, left = _via(cost, to_go, x, y, move)
        reward = max((to_go[x, y] - left) / spent, 0.0) if spent + left < np.inf else 0.0
        rewarded = reward >= smoothed[x, y] - 1e-6
        reinforce(weights, move, rewarded, 0.1 * reward if rewarded else 0.3 + 0.3 * (smoothed[x, y] - reward))
        if rewarded:
            smoothed[x, y] = _SMOOTHING * smoothed[x, y] + (1 - _SMOOTHING) * reward
            return move
    return -1
