"""What a lookout keeps in mind, and what it works with."""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.runtime.manners import CROWD
from wakeline.runtime.records import Table, blank, layout

NEIGHBOURS = 12  # the most threatening ships, which are all that one decision weighs
DOUBTS = 4  # in a lane, so many of those places are kept for further guesses at strangers' paths
LONGEST_GLANCE_S = 30.0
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
    "due_s decided_s changed_s searched_s crowd_m held_up_s stalled_s "
    # Her course when last seen, how long before that she was seen, and her swing and rudder as we reckon them.
    "course_deg course_s step_s rate_dps rudder lon "
    # How far short of her goal she stops, because another lies there.
    "taken_m "
    # Her plan in a lane: the offset from her track, the sine of the angle to close it at, and a share of her speed.
    "aside_m sine pace "
    # Half the width of the lane that she follows or has come to rest in, or NaN.
    "half_width_m "
    # The least clearance from land that she accepts, and the goal for which her route was made, on the chart.
    "offing_m route_due_s routed_s goal_x goal_y "
    "narrows_m",  # the least clearance of the part of her route that is at hand, or NaN
    # The last three are rows of the states. The threat is the ship that she has left her track for.
    "leg legs threat overtaking overtaken_by",
    "evading wants_route in_lane steering",  # steering: along the lane, in place of her action
)
NEIGHBOUR = layout(
    "score east_m north_m range_m margin_m weight long_m wide_m buffer horizon_s act_s "
    "alarm "  # the share of the margin below which we act
    # The way that she wishes to go, and 1 or -1 if that is up or down our lane.
    "east north speed_mps sense "
    "beam_m",  # how far to starboard she will pass, as things stand
    "row suspect",  # the suspects are the neighbours in the order in which they last ruled out a plan
    # Whether the ellipse lies along her rather than us, and what the regulations ask of us.
    "along_her pass_to_port pass_to_starboard not_to_port overtakes overtaken",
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
    swings: Floats  # a stranger's course when last seen, and her rate of turn in degrees a second
    fairways: Table  # by place, or empty where nobody follows a lane


def scratch_for(count: int) -> Scratch:
    paths = np.zeros((NEIGHBOURS + 1, len(KNOTS_S), 4))
    return Scratch(np.empty(count, dtype=np.int64), np.empty(CROWD), blank(NEIGHBOUR, NEIGHBOURS), paths)
