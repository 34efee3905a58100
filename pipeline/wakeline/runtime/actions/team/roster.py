"""Who leads each member of a crew, and who its mates are."""

import numpy as np
from scipy.spatial import KDTree

from wakeline.compiled import Bools, Floats, Ints
from wakeline.runtime.actions.team.fields import MOST_MATES


def leaders_of(rows: Ints, squads: Ints, able: Bools, bound: Ints, last: Ints) -> Ints:
    """Return each member's leader, as a row of the states. `bound` is the row in its role, and `last` the old answer.

    A member follows the outsider that its role names, else one that its squad follows. A squad without one keeps its
    leader, else takes the member that most roles name, else its first member that is still able.
    """
    place_of = np.full(max(rows.max(), bound.max(), last.max()) + 2, -1)  # so that the row -1 has no place
    place_of[rows] = np.arange(len(rows))
    named = place_of[bound]
    outside = (bound >= 0) & (named < 0)
    claim = np.bincount(named[named >= 0], minlength=len(rows)) + len(rows) * (last == rows)
    order = np.lexsort((-claim, ~able, ~outside, squads))
    firsts = order[np.unique(squads[order], return_index=True)[1]]
    own_choice = np.where(outside, bound, rows)
    return np.where(outside, bound, own_choice[firsts][squads])


def mates_of(places: Floats, leaders: Ints, felt: Bools) -> Ints:
    """Return the nearest others with the same leader among those that are felt, and -1 for each that is lacking."""
    candidates = np.flatnonzero(felt)
    if not len(candidates):
        return np.full((len(places), 1), -1)
    gulf = 4 * np.abs(places).max() + 1  # sets the teams apart, along a third axis
    points = np.column_stack([places, 2 * gulf * leaders])
    count = min(MOST_MATES, np.bincount(leaders[candidates]).max()) + 1
    found = KDTree(points[candidates]).query(points, count, distance_upper_bound=gulf)[1]
    mates = np.append(candidates, -1)[found]
    return np.where(mates == np.arange(len(places))[:, None], -1, mates)
