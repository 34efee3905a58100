"""A check ride: the pilot flies each manoeuvre through a mapping, and the track is measured against the limits."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from synthetic.rigging import Rigged
from synthetic.sortie import STEP_S, Briefing, feel_of, started
from synthetic.stick_pilot import G, StickPilot, short_way
from wakeline import api
from wakeline.runtime.command import Command
from wakeline.runtime.composing import flying
from wakeline.runtime.flight.tasks import MANEUVERS
from wakeline.runtime.states import States
from wakeline.simulation.world import Actor, World
from wakeline.traces.schema import conform, to_epoch_s, to_times

COURSE_DEG = 70.0
_PLACE = (35.0, 20.0, COURSE_DEG)
FIGURES = ("loop", "split_s", "immelmann")
LEAD_IN_S, TURN_S, SETTLING_S, STEADY_S = 5.0, 25.0, 10.0, 20.0


class Measure(NamedTuple):
    what: str
    value: float
    limit: float

    @property
    def met(self):
        return bool(self.value <= self.limit)


class Flight:
    """One aircraft's part of a run."""

    def __init__(self, run, row):
        self.time_s, self.controls = run.time_s, run.controls[:, :, row]
        self.lat, self.lon, self.alt_m, self.speed_mps, self.course_deg, self.climb_mps = run.motion[:, :, row]
        self.heading_deg, self.pitch_deg, self.roll_deg = run.attitude[:, :, row]
        self.events = [event for event in run.events if event.row == row]

    def when(self, name):
        """Return the time of the first such event, or NaN."""
        return next((event.time_s for event in self.events if event.event == name), np.nan)

    @property
    def owned_up(self):
        """Whether the pilot said that it could not do all that it was asked."""
        return any(np.isfinite(self.when(f"maneuver_{word}")) for word in ("limited", "eased", "declined"))

    def during(self, start_s, end_s):
        return (self.time_s >= start_s - 1e-6) & (self.time_s <= end_s + 1e-6)

    def at(self, time_s):
        return min(int(np.searchsorted(self.time_s, time_s - 1e-6)), len(self.time_s) - 1)


def fly(vehicle, mapping, lists, alt_m, speed_mps, duration_s, override=None, ground_m=0.0, place=_PLACE):
    """Return a `Flight` for each list of manoeuvres. `place` is the latitude, longitude and course of the start."""
    states = States([str(row) for row in range(len(lists))])
    states.motion[:] = np.array([[*place[:2], alt_m, speed_mps, place[2], 0.0]]).T
    actors = [Actor(row, vehicle, flying(each, controls=mapping)) for row, each in enumerate(lists)]
    world = World(states, actors, ground_m=ground_m)
    world.overrides += [override] if override else []
    run = world.run(duration_s, 0.1)
    return [Flight(run, row) for row in range(len(lists))]


def checkride(*arguments, **options):
    return [measure for _, measures in rides(*arguments, **options) for measure in measures]


def rides(vehicle, mapping, alt_m, speed_mps, is_jet=True, duration_s=150.0, override=None):
    """Yield each flight of the check ride, with its measures."""
    lead_in = {"straight": LEAD_IN_S}
    lists = [[], *([lead_in, {side: TURN_S}] for side in ("turn_left", "turn_right")), *([lead_in, f] for f in FIGURES)]
    level, left, right, *figures = fly(vehicle, mapping, lists, alt_m, speed_mps, duration_s, override)
    yield level, straight(level, 0.0, 60.0)
    for name, flight, side in (("left turn", left, -1.0), ("right turn", right, 1.0)):
        yield flight, turn(name, flight, vehicle, LEAD_IN_S, LEAD_IN_S + 5.0, LEAD_IN_S + TURN_S, side)
    for name, flight in zip(FIGURES, figures, strict=True):
        yield flight, figure(name, flight, is_jet)


FAULTS = {
    "effect halved": {"gain": (0.5, 0.5, 0.5, 1.0)},
    "constant roll": {"offset": (0.0, 0.2, 0.0, 0.0)},
}


def recovery(vehicle, mapping, alt_m, speed_mps, fault, at_s=15.0):
    """Measure straight flight and a turn from 10 s after a fault sets in."""
    rigged = Rigged(aircraft=vehicle, from_s=at_s, **FAULTS[fault])
    lists = [[], [{"straight": LEAD_IN_S}, {"turn_right": 60.0}]]
    level, right = fly(rigged, mapping, lists, alt_m, speed_mps, 60.0)
    faulty = rigged.model_copy(update={"from_s": 0.0})
    return straight(level, at_s + 10.0, 60.0) + turn("turn", right, faulty, LEAD_IN_S, at_s + 10.0, at_s + 20.0, 1.0)


def as_traces(flights):
    """Return the positions alone, one recording for each flight in the dictionary."""
    tables = [
        pd.DataFrame(
            {"lat": each.lat, "lon": each.lon, "alt_m": each.alt_m, "time": to_times(1.7e9 + each.time_s)}
        ).assign(recording=name, entity="aircraft", kind="air")
        for name, each in flights.items()
    ]
    return conform(pd.concat(tables))


def names_given(vehicle, mapping, alt_m, speed_mps):
    """Fly each manoeuvre between straight legs, and return the recogniser's name for most of the time that it took."""
    lists = [[{"straight": 10.0}, name if name in FIGURES else {name: 15.0}] for name in MANEUVERS]
    flights = dict(zip(MANEUVERS, fly(vehicle, mapping, lists, alt_m, speed_mps, 150.0), strict=True))
    matches = api.recognize(as_traces(flights), maneuver=list(MANEUVERS)).query("quality >= 60")
    names = {}
    for name, flight in flights.items():
        from_s, to_s = (
            (flight.when("maneuver_begun"), flight.when("maneuver_finished")) if name in FIGURES else (10.0, 25.0)
        )
        own = matches[matches["recording"] == name]
        start_s, end_s = (to_epoch_s(own[column]) - 1.7e9 for column in ("start", "end"))
        shared_s = pd.Series(np.minimum(end_s, to_s) - np.maximum(start_s, from_s)).clip(lower=0.0)
        totals = shared_s.groupby(own["maneuver"].to_numpy()).sum()
        names[name] = totals.idxmax() if totals.sum() > 0 else "nothing"
    return names


def sustains_a_turn(vehicle, alt_m, speed_mps):
    """Tell whether the scripted pilot, at full throttle, ends a 78° turn with most of its load and of its speed."""
    states, fleet = started(vehicle, alt_m, speed_mps)
    pilot = StickPilot(1, feel=feel_of(vehicle, Briefing(alt_m, speed_mps)), shakiness=0.0)
    command, rows, loads_g = Command(1), np.arange(1), []
    for tick in range(round(TURN_S / STEP_S)):
        up_g = np.clip(1.0 - 0.3 * states.climb_mps[0] / G, 0.9, 1.1)
        load_g = up_g / max(np.cos(np.radians(states.roll_deg[0])), np.cos(np.radians(78.0)))
        command.values[7:] = pilot.fly(states, rows, 78.0, load_g, speed_mps)
        command.values[10] = 1.0
        fleet.step(command, tick * STEP_S, STEP_S)
        loads_g.append(pilot.load_g[0])
    return np.mean(loads_g[-50:]) > 0.85 / np.cos(np.radians(78.0)) and states.speed_mps[0] > 0.9 * speed_mps


def straight(flight, start_s, end_s):
    span = flight.during(start_s, end_s)
    return [
        Measure("straight, height (m)", _most(flight.alt_m[span] - flight.alt_m[0]), 25.0),
        Measure("straight, bank (°)", _most(flight.roll_deg[span]), 1.0),
        Measure("straight, heading (°)", _most(short_way(flight.heading_deg[span] - COURSE_DEG)), 2.0),
    ]


def turn(name, flight, vehicle, entry_s, start_s, end_s, side):
    """Only an aircraft that cannot sustain the turn may ease off, and a bank that is too steep counts even then."""
    span = flight.during(start_s, end_s)
    over_deg = side * flight.roll_deg[span] - 78.0
    bank_deg = np.sqrt(np.mean(over_deg**2))
    bled = flight.speed_mps[span][-1] < 0.9 * flight.speed_mps[flight.at(entry_s)]
    eased = bank_deg > 2.0 and bled and flight.controls[3, span].min() > 0.99
    banks = [Measure(f"{name}, bank RMS (°)", bank_deg, 2.0)]
    if eased and not sustains_a_turn(vehicle, flight.alt_m[0], flight.speed_mps[0]):
        banks = [
            Measure(f"{name}, bank RMS (°), eased off at full throttle", bank_deg, np.inf),
            Measure(f"{name}, bank RMS past 78° (°)", np.sqrt(np.mean(over_deg.clip(min=0.0) ** 2)), 2.0),
        ]
    return [
        *banks,
        Measure(f"{name}, height (m)", _most(flight.alt_m[span] - flight.alt_m[flight.at(entry_s)]), 50.0),
    ]


def figure(name, flight, is_jet=True):
    """Measure from the entry, after any preparation, to the moment that the pilot hands back and beyond."""
    begun_s, ended_s = flight.when("maneuver_begun"), flight.when("maneuver_finished")
    if not ended_s + SETTLING_S + 5.0 <= flight.time_s[-1]:
        declined = "declined" if np.isfinite(flight.when("maneuver_declined")) else "not flown"
        return [Measure(f"{name}, {declined}", 1.0, 0.0)]
    entry, leaving, flown = flight.at(begun_s), flight.at(ended_s), flight.during(begun_s, ended_s)
    later = flight.during(ended_s + SETTLING_S, ended_s + SETTLING_S + STEADY_S)
    exit_deg = _most(short_way(flight.heading_deg[leaving] - flight.course_deg[entry] - 180.0 * (name != "loop")))
    lost_m = flight.alt_m[entry] - flight.alt_m[flight.during(begun_s, ended_s + SETTLING_S)].min()
    level = np.sqrt(1.0 - np.minimum((flight.climb_mps / np.maximum(flight.speed_mps, 1.0)) ** 2, 1.0))
    aside_deg = np.degrees(np.arcsin(level * np.sin(np.radians(flight.course_deg - flight.course_deg[entry]))))
    own = {
        "loop": [
            ("exit heading (°)", exit_deg, 3.0),
            ("exit height (m)", abs(flight.alt_m[leaving] - flight.alt_m[entry]), 100.0),
        ],
        "split_s": [("exit heading (°)", exit_deg, 5.0), *[("height lost (m)", lost_m, 2800.0)] * is_jet],
        "immelmann": [("exit heading (°)", exit_deg, 10.0), ("dip (m)", lost_m, 50.0)],
    }[name]
    shared = [
        ("off the entry plane (°)", _most(aside_deg[flown]), 20.0),
        ("bank afterwards (°)", _most(flight.roll_deg[later]), 3.0),
        ("height afterwards (m)", np.ptp(flight.alt_m[later]), 15.0),
    ]
    return [Measure(f"{name}, {what}", value, limit) for what, value, limit in own + shared]


def _most(values):
    return float(np.abs(values).max())
