"""Social potential fields. Driving and fitting both take the grouping velocity from here."""

import numpy as np

from wakeline.compiled import Floats, Ints, subkernel
from wakeline.runtime.actions.team.action import Team
from wakeline.runtime.limits import Limits

MOST_MATES = 12  # a member feels only its nearest mates, so that a step takes linear time
_ELBOW_ROOM = 0.4  # of the spacing
_TOUCHING = 0.02  # in units; nearer than this, the force grows no more


def quickest_response_s(limits: Limits) -> float:
    return max(1.0, 60.0 / limits.turn_rate_dps)


def field_table(team: Team) -> Floats:
    """Return a, alpha, b, beta and the spacing between members, then from the leader."""
    forces = (team.grouping.between_members, team.grouping.from_leader)
    return np.array([(force.a, force.alpha, force.b, force.beta, force.spacing or 1.0) for force in forces])


@subkernel
def force_on(places: Floats, me: int, mates: Ints, table: Floats, attracted: bool) -> tuple[float, float, float]:
    """Return east and north of the total force on a member, and how fast it can change with the member's place.

    `places` are in units from the leader, and `mates` are rows of it, or -1. A member that is not `attracted` feels
    only the push of those that are very near.
    """
    east, north, stiffness = 0.0, 0.0, 0.0
    for slot in range(len(mates) + 1):
        leader = int(slot == len(mates))
        to_east, to_north = -places[me, 0], -places[me, 1]
        if not leader:
            if mates[slot] < 0:
                continue
            to_east, to_north = to_east + places[mates[slot], 0], to_north + places[mates[slot], 1]
        if to_east == 0.0 and to_north == 0.0:  # those who start on one spot must part somehow
            to_east, to_north = 1e-6 * np.sin(2.4 * me), 1e-6 * np.cos(2.4 * me)
        apart = np.sqrt(to_east * to_east + to_north * to_north)
        felt = max(apart, _TOUCHING)
        logarithm, alpha, beta = np.log(felt), table[leader, 1], table[leader, 3]
        pull, push = table[leader, 0] * np.exp(-alpha * logarithm), table[leader, 2] * np.exp(-beta * logarithm)
        if attracted or (push > pull and apart < _ELBOW_ROOM * table[leader, 4]):
            east, north = east + (pull - push) * to_east / apart, north + (pull - push) * to_north / apart
            # Measured over the spacing at least, so that the push does not fade as two members close in.
            stiffness += 0.5 * max(beta * push - alpha * pull, 0.0) / max(felt, table[leader, 4])
    return east, north, stiffness


@subkernel
def grouping_mps(
    places: Floats, me: int, mates: Ints, table: Floats, attracted: bool, gain_mps: float, brisk_mps: float
) -> tuple[float, float]:
    """Return the velocity that grouping asks for. `brisk_mps` is one unit in the response time.

    Where the field is so steep that the member would overshoot its place within that time, the gain gives way.
    """
    east, north, stiffness = force_on(places, me, mates, table, attracted)
    scale_mps = gain_mps / max(1.0, gain_mps * stiffness / brisk_mps)
    return east * scale_mps, north * scale_mps
