"""Random draws, stratified over the runs of one start.

This is Latin hypercube sampling (McKay, Beckman and Conover, 1979). For each decision, n runs share out the n equal
parts of (0, 1) in a random order, and each draws within its part. A draw depends on its arguments alone, so there is
no generator to save.
"""

import numpy as np

from wakeline.compiled import Floats, Ints, formula, lean_kernel
from wakeline.runtime.records import Record, Table

# Topics below 0 are the runtime's own. An action may number its decisions from 0.
_IN_TURN, VARIETY, FIRST_FORK = -1, -2, -3


@formula
def uniform(parts: tuple[int, ...]) -> float:
    """Return a number in (0, 1) that depends on these alone."""
    bits = np.uint64(0)
    for part in parts:  # SplitMix64's mixer
        bits += np.uint64(part) + np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
    return (float(bits >> np.uint64(11)) + 0.5) / 2.0**53


@formula
def _uniform_of(key: int, topic: int, count: int, run: int) -> float:
    return uniform((np.int64(key), np.int64(topic), np.int64(count), np.int64(run)))  # type: ignore[arg-type]


@lean_kernel
def stratum(key: int, run: int, runs: int, topic: int, count: int) -> int:
    """Return which of the equal parts this run gets in a decision: its rank among the runs, by a random number each."""
    own, rank = _uniform_of(key, topic, count, run), 0
    for other in range(runs):
        rank += _uniform_of(key, topic, count, other) < own
    return rank


@lean_kernel
def draw(helm: Record, topic: int, count: int) -> float:
    """Return the entity's number in (0, 1) for the `count`th decision on a topic, such as the way at one fork."""
    within = _uniform_of(helm.draw_key, topic, count, helm.runs + helm.run)
    return float((stratum(helm.draw_key, helm.run, helm.runs, topic, count) + within) / helm.runs)


@lean_kernel
def next_draw(helm: Record) -> float:
    """Return the entity's number in (0, 1) for its next decision, whatever that is about."""
    helm.drawn += 1
    return draw(helm, _IN_TURN, helm.drawn)


def next_draws(helms: Table, places: Ints) -> Floats:
    """Return `next_draw` of each of these entities."""
    records = helms.view(np.recarray)
    return np.array([next_draw(records[place]) for place in places.tolist()])
