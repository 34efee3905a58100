"""What a lookout keeps in mind, and what it works with."""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.runtime.records import Table, blank, layout

NEIGHBOURS = 12  # the most threatening ships, which are all that one decision weighs
CROWD = 6  # the range to this nearest ship measures the room
ROUTE_POINTS = 48
# A path is straight between these times.
KNOTS_S = (0.0, 8.0, 20.0, 40.0, 70.0, 115.0, 180.0, 280.0, 440.0, 720.0, 1300.0)

WATCH = layout(
    # The plan while evading, which other ships know as they would from her signals, and its cost when chosen.
    "east north to_deg speed_mps run_m cost "
    # The direction that she was following when she began to evade.
    "base_east base_north "
    # The suggestion at the last decision, and the speed that the land ahead allows.
    "seen_east_mps seen_north_mps safe_mps "
    "due_s decided_s searched_s crowd_m held_up_s stalled_s "
    # Her course when last seen, how long before that she was seen, and her swing and rudder as we reckon them.
    "course_deg course_s step_s rate_dps rudder lon "
    # How far short of her goal she stops, because another lies there.
    "taken_m "
    # The least clearance from land that she accepts, and the goal for which her route was made, on the chart.
    "offing_m route_due_s routed_s goal_x goal_y",
    "leg legs",
    "evading wants_route",
)
NEIGHBOUR = layout(
    "score east_m north_m range_m margin_m weight long_m wide_m buffer horizon_s act_s",
    "row suspect",  # the suspects are the neighbours in the order in which they last ruled out a plan
    # Whether the ellipse lies along her rather than us, and what the regulations ask of us.
    "along_her pass_to_port not_to_port",
)


class Scratch(NamedTuple):
    found: Ints
    crowd_m: Floats
    neighbours: Table
    paths: Floats  # (neighbour or last ourselves, knot, east and north of the position then of the heading)


class Traffic(NamedTuple):
    """By row of the states."""

    motion: Floats
    heading_deg: Floats
    length_m: Floats
    width_m: Floats
    arena: Ints
    place: Ints  # among those that this runner drives, or -1
    vectors: Floats  # east and north of the course, the speed and the length


def scratch_for(count: int) -> Scratch:
    paths = np.zeros((NEIGHBOURS + 1, len(KNOTS_S), 4))
    return Scratch(np.empty(count, dtype=np.int64), np.empty(CROWD), blank(NEIGHBOUR, NEIGHBOURS), paths)
