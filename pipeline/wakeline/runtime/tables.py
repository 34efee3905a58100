"""The tables in which a runner keeps the state of its entities and their steps."""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.runtime.records import Table, layout

DISTANCE, WITHIN_RANGE, SPEED, HULL, FLAG, ABSENT, ELAPSED, LASTED, ON_STATION, GOAL_REACHED, SHOT = range(11)
PERMANENT, ENABLING, ORDERING, INTERRUPTING = range(4)
WAITING, ACTIVE, PAUSED, ACHIEVED, ENDED = range(5)  # achieved: it ended by reaching its goal
BEGAN, REACHED, TIMED_OUT, STRUCK, BRANCHED, JOINED = 1, 2, 4, 8, 16, 32  # the bits of a step's news
OWN_ROLE, NO_ROLE = -2, -1

STOPPED_MPS = 0.02
BRAKING_SHARE = 0.7  # of the deceleration that is planned on; the rest corrects
STEERAGE = 0.35  # below this share of full speed, a ship's rate of turn falls no further

HELM = layout(
    # What the vehicle can do.
    "max_speed_mps min_speed_mps acceleration_mps2 deceleration_mps2 turn_rate lag_s length_m width_m "
    # What it keeps to with nothing to do.
    "held_course_deg held_speed_mps held_alt_m "
    # What the actions wish: a velocity until they arrive, and another from then on.
    "east_mps north_mps arrive_s then_east_mps then_north_mps goal_east_m goal_north_m station_m "
    # From avoidance: how far short of the goal the water ends, and the least height above the ground.
    "shortfall_m floor_m",
    # Escorted and rammed are rows of the states, and the next two are rows of those actions' orders.
    "first_step end_step escorted rammed avoid_entities avoid_land "
    # Its random draws: what it shares with the other runs of its start, which of them it is, and how many it has had.
    "draw_key run runs drawn",
    "airborne settled arrived "  # settled: no step can begin or end any more; arrived: idle, she stops
    "steered flown",  # an action has just wished for a velocity or given orders; one has just set the pilot's task
)
STEP = layout(
    # What its action asks, NaN where nothing: a height, and either a velocity to add to the others' or orders.
    "began_s reached_s alt_m east_mps north_mps speed_mps course_deg turn_rate_dps climb_mps",
    "owner role order status news flow",  # flow: its row of the flows, or -1 if it begins at once and never ends
    # What its action is like.
    "takes_helm has_goal piloted announced avoids_entities avoids_land "
    # What its action finds: the goal holds now, the step is over, and a ship left idle by that stops.
    "holds finished halts "
    "fresh",  # it began in this tick
)
FLOW = layout(
    "due_s",  # when a branch last named the step
    # Its spans of the links, triggers and branches; the trigger that ended it, the branch taken, and how often one was.
    "first_link end_link first_when first_until end_until first_branch end_branch ended_by taken departures",
    "dormant left",  # it waits to be named by a branch; it has been left, and takes no branch any more
)
LINK = layout(integers="step kind")
BRANCH = layout("share", "step first_when end_when")
TRIGGER = layout("threshold default_after_s lat lon", "kind of to step owner", "above raised")


class Tables(NamedTuple):
    helms: Table  # one for each entity
    steps: Table
    flows: Table
    links: Table
    branches: Table
    triggers: Table


class View(NamedTuple):
    """What an action steers by."""

    helms: Table
    steps: Table
    own: Ints  # each helm's row of the states
    roles: Ints  # by helm and role, a row of the states or -1
    motion: Floats  # this and the next five are those of `States`
    heading_deg: Floats
    length_m: Floats
    width_m: Floats
    hull: Floats
    start_turn_dps: Floats
    time_s: float
    step_s: float  # since the last call


def order_layout(floats: str = "", integers: str = "", flags: str = "") -> np.dtype[np.void]:
    """Return the record type of an action's orders, each of which knows its row of the steps."""
    return layout(floats, f"step {integers}", flags)
