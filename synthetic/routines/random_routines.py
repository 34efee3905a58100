"""Random routines of three to six phases, each performed in a new geometry among bystanders.

Some draws are thrown back, and each is counted in the `tally` that the caller passes. A performance that does not end
within the hour shows no routine. One with a brief phase is a hard case, which `keep_brief` keeps.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from synthetic.routines.script import Boat, Order, compass, perform, ship_track

LONGEST_S = 3600
KEPT, ENDLESS, BRIEF = "performances kept", "performances that did not end", "performances with a brief phase"
REDRAWN = "routines that could seldom be performed"


@dataclass(frozen=True)
class Routine:
    orders: list
    boat: Boat


def random_routine(seed, tally=None, keep_brief=False):
    """Return a routine that can be performed: its distances do come about, and only after its goals are reached."""
    random, tally = np.random.default_rng([seed, 1]), Counter() if tally is None else tally
    while True:
        boat = Boat(
            acceleration_mps2=random.uniform(0.4, 1.0),
            turn_dps=random.uniform(6, 14),
            gain_per_s=random.uniform(0.04, 0.09),
            leads=bool(random.random() < 0.5),
            wander_m=random.choice([0.0, 4.0, 8.0]),
        )
        routine = Routine(_orders(random), boat)
        if sum(_attempt(routine, random, 0, keep_brief)[0] == KEPT for _ in range(8)) >= 2:
            return routine
        tally[REDRAWN] += 1


def _orders(random):
    count, speed_mps, orders = int(random.integers(3, 7)), random.uniform(10, 13), []
    for number in range(count):
        last, before = number == count - 1, orders[-1] if orders else Order("")
        choices = ["maintain_station"] * 4 + ["move_to"] * 2 + ["approach"] * (not last and before.do != "approach")
        do = str(random.choice(choices + ["wait"] * 7 * (number == 0) + ["ram"] * 4 * last))
        order = Order(do, speed_mps=speed_mps)
        if do in ("maintain_station", "approach", "ram"):
            order = replace(order, target="alpha" if random.random() < 0.6 else "bravo")
        while do not in ("wait", "ram") and (
            not order.point or abs(order.point - before.point) < (1500 if do == "move_to" else 300)
        ):
            length_m = random.uniform(500, 3500) if do == "move_to" else random.uniform(120, 600)
            order = replace(
                order, point=compass(length_m, random.uniform(0, 360)), relative=bool(random.random() < 0.7)
            )
        orders.append(order)
    return [replace(order, until=_ending(order, orders[number + 1 :], random)) for number, order in enumerate(orders)]


def _ending(order, later, random):
    if order.do in ("approach", "ram") or (order.do == "move_to" and later and random.random() < 0.5):
        return ("goal",)
    if not later:
        return ("time", 240)
    kind = random.choice(["near", "time", "flag"], p=[0.45, 0.4, 0.15])
    target = later[0].target
    if kind == "near" and target and target != order.target:
        watcher = order.target if order.target and random.random() < 0.5 else "boat"
        return ("near", watcher, target, random.uniform(900, 2000))
    return ("flag",) if kind == "flag" else ("time", random.uniform(120, 420))


def performance(routine, seed, bystanders=6, tally=None, keep_brief=False):
    """Return the routine as performed in a geometry of this seed. An instructor raises each flag when he pleases."""
    random, tally = np.random.default_rng([seed, 2]), Counter() if tally is None else tally
    while True:
        outcome, shown = _attempt(routine, random, bystanders, keep_brief)
        tally[outcome] += 1
        if outcome == KEPT:
            return shown


def _attempt(routine, random, bystanders, keep_brief):
    def crossing(near_m, speed_mps, turns):
        course_deg, at_s = random.uniform(0, 360), random.uniform(300, 1200)
        start = compass(random.uniform(0, near_m), random.uniform(0, 360)) - compass(speed_mps * at_s, course_deg)
        alterations = [(random.uniform(0, 2400), random.uniform(-50, 50)) for _ in range(turns)]
        return ship_track(start, course_deg, speed_mps, LONGEST_S, alterations)

    ships = {name: crossing(1200, random.uniform(3.5, 6.5), 3) for name in ("alpha", "bravo")}
    orders = [
        replace(order, until=("flag", random.uniform(60, 600))) if order.until == ("flag",) else order
        for order in routine.orders
    ]
    start, heading_deg = compass(random.uniform(0, 2000), random.uniform(0, 360)), random.uniform(0, 360)
    shown = perform(orders, ships, start, heading_deg, LONGEST_S, routine.boat, seed=random.integers(2**31))
    ends_s = [*shown.began_s[1:], len(shown.tracks["boat"]) - 1]
    if ends_s[-1] >= LONGEST_S:
        return ENDLESS, shown
    for number, order in enumerate(orders):
        since_s = shown.began_s[number] if order.until == ("goal",) else shown.reached_s[number]
        if ends_s[number] - since_s < (20 if order.do == "ram" else 50) and not keep_brief:
            return BRIEF, shown
    for number in range(bystanders):
        track = crossing(4000, random.choice([0.0, *random.uniform(2, 10, 4)]), 2)
        shown.tracks[f"traffic_{number}"] = track[: ends_s[-1] + 1]
    return KEPT, shown
