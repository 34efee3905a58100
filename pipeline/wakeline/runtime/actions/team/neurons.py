"""Gelenbe's random neural network, with a neuron for each of the eight moves, and its reinforcement rule.

The weights are (excitation or inhibition, from, to). A neuron fires at the rate 1, the sum of its outgoing weights.
"""

import numpy as np

from wakeline.compiled import Floats, kernel

NEURONS = 8
EXCITATION = 0.25  # Λ, from outside; there is no outside inhibition
_TOLERANCE = 1e-6


def untrained(count: int) -> Floats:
    """Return so many neural nets that favour no move."""
    return np.tile((1.0 - np.eye(NEURONS)) / (2 * (NEURONS - 1)), (count, 2, 1, 1))


@kernel
def most_excited(weights: Floats, excited: Floats) -> int:
    """Solve q_i = (Λ + Σ q_j w⁺_ji) / (r_i + Σ q_j w⁻_ji) into `excited`, and return the greatest's neuron."""
    excited[:] = 0.25
    change = 1.0
    while change > _TOLERANCE:
        change = 0.0
        for neuron in range(NEURONS):
            raised, lowered = EXCITATION, 1.0
            for source in range(NEURONS):
                raised += excited[source] * weights[0, source, neuron]
                lowered += excited[source] * weights[1, source, neuron]
            level = min(raised / lowered, 1.0)
            change, excited[neuron] = max(change, abs(level - excited[neuron])), level
    return int(np.argmax(excited))


@kernel
def reinforce(weights: Floats, chosen: int, rewarded: bool, amount: float) -> None:
    """Excite the chosen neuron and inhibit the rest, or the reverse, and keep each neuron's rate."""
    towards = 0 if rewarded else 1
    for source in range(NEURONS):
        rate = 0.0
        for neuron in range(NEURONS):
            if neuron == chosen != source:
                weights[towards, source, neuron] += amount
            elif neuron != source:
                weights[1 - towards, source, neuron] += amount / (NEURONS - 2)
            rate += weights[0, source, neuron] + weights[1, source, neuron]
        for neuron in range(NEURONS):
            weights[0, source, neuron] /= rate
            weights[1, source, neuron] /= rate
