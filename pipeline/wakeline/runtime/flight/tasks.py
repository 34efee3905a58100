"""What a pilot can be asked to fly. Arrays hold a task as its code: its place in `TASKS`."""

import math

TURN_BANK = math.radians(78.0)  # of a plain turn

# The eleven that rules choose between and the recogniser names. `maneuvers.py` flies them, and may add others.
MANEUVERS = (
    "straight",
    "straight_up",
    "straight_down",
    "going_down",
    "turn_left",
    "turn_right",
    "extreme_turn_left",
    "extreme_turn_right",
    "loop",
    "split_s",
    "immelmann",
)
STRAIGHT, STRAIGHT_UP, STRAIGHT_DOWN, GOING_DOWN, TURN_LEFT, TURN_RIGHT = range(6)
EXTREME_TURN_LEFT, EXTREME_TURN_RIGHT, LOOP, SPLIT_S, IMMELMANN = range(6, 11)

TASKS = (*MANEUVERS, "follow", "aim", "swing", "hands_off")
FOLLOW = 11  # the rates that are asked, or else the orders
AIM = 12  # put the flight path on a direction
SWING = 13  # swing the flight path to the right and up at given rates
HANDS_OFF = 14  # someone else is flying
