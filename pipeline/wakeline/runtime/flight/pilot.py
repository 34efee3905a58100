"""A batch of pilots. Each flies its task by rates and, where it has a mapping, by stick and throttle."""

import math
from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Bools, Floats, Ints, lean_kernel
from wakeline.runtime.command import FIELDS, Command, Event
from wakeline.runtime.flight import aerobatics
from wakeline.runtime.flight.aerobatics import DONE, NO_NEWS
from wakeline.runtime.flight.guidance import guide, take_up
from wakeline.runtime.flight.maneuvers import FLOWN, NAMES
from wakeline.runtime.flight.mapping import ControlMapping
from wakeline.runtime.flight.memory import SHORTFALLS, fresh_memory
from wakeline.runtime.flight.sensing import follow_north, sense
from wakeline.runtime.flight.shortfalls import watch, worded
from wakeline.runtime.flight.stick import move_controls
from wakeline.runtime.flight.tasks import HANDS_OFF, STRAIGHT
from wakeline.runtime.limits import Limits
from wakeline.runtime.records import Table
from wakeline.runtime.states import Observation

FLOOR_M = 150.0
COURSE, SPEED, ALT, TURN_RATE, CLIMB, ROLL_RATE, LOAD, FIRST_STICK = range(FIELDS.index("elevator") + 1)
_EVENTS = {
    aerobatics.PREPARES: "maneuver_prepared",
    aerobatics.DECLINED: "maneuver_declined",
    aerobatics.BEGUN: "maneuver_begun",
    aerobatics.FINISHED: "maneuver_finished",
    aerobatics.ABANDONED: "maneuver_abandoned",
    aerobatics.PULLED_OUT: "pull_out",
    aerobatics.EASED: "maneuver_eased",
}


class Pilot:
    """Write `task`, and in `asked` how to fly it; both stay until they are changed. Call `step` about every 0.1 s.

    All its state is in its arrays, and docs/flying.md lists what each task reads from `asked`.
    """

    def __init__(self, limits: Sequence[Limits], mappings: Sequence[ControlMapping | None] | None = None) -> None:
        self.limits, count = limits, len(limits)
        self.task: Ints = np.full(count, STRAIGHT)
        self.asked = Command(count)
        self.up_dps: Floats = np.zeros(count)
        self.floor_m: Floats = np.full(count, FLOOR_M)  # above the ground
        self.busy: Bools = np.zeros(count, dtype=np.bool_)  # with a figure, such as a loop
        self.command = Command(count)
        pairs = list(zip(limits, mappings or [None] * count, strict=True))
        distinct = {(id(pair[0]), id(pair[1])): pair for pair in pairs}
        fresh = [fresh_memory(*pair) for pair in distinct.values()]
        places = {key: place for place, key in enumerate(distinct)}
        chosen = [places[id(pair[0]), id(pair[1])] for pair in pairs]
        self.memory: Table = np.stack([memory for memory, _ in fresh])[chosen]
        self.controls: Table = np.stack([controls for _, controls in fresh])[chosen]

    def step(self, observation: Observation) -> Command:
        states = observation.states
        has_news = _fly(
            self.memory,
            self.controls,
            self.task,
            self.asked.values,
            self.up_dps,
            self.floor_m,
            float(observation.time_s),
            states.motion,
            states.attitude,
            states.arena,
            observation.ground_m,
            observation.own,
            self.command.values,
            self.busy,
        )
        self.command.events = self._events(observation) if has_news else []
        return self.command

    def restart(self, places: Ints | Bools) -> None:
        """Have these pilots fly their task anew, such as a second loop straight after the first."""
        self.memory["task"][places] = STRAIGHT

    def _events(self, observation: Observation) -> list[Event]:
        events = []
        for place in np.flatnonzero(self.memory["news"] | self.memory["shortfalls"]).tolist():
            me, row = self.memory[place], int(observation.own[place])
            if news := int(me["news"]):
                events.append(Event(observation.time_s, row, _EVENTS[news], detail=self._detail(place, news)))
            name = NAMES[me["task"]] if NAMES[me["task"]] in FLOWN else "fly"
            events += [
                Event(observation.time_s, row, "maneuver_limited", detail=f"{name}: {worded(me, cause)}")
                for cause in range(SHORTFALLS)
                if me["shortfalls"] >> cause & 1
            ]
        return events

    def _detail(self, place: int, news: int) -> str:
        me = self.memory[place]
        if news == aerobatics.PULLED_OUT:
            return f"to stay above {me['floor_m']:,.0f} m"
        name: str = NAMES[me["reason" if news in (aerobatics.ABANDONED, aerobatics.FINISHED) else "task"]]
        if news == aerobatics.EASED:
            return f"{name}: it cannot keep up {me['needed_g']:.1f} g at {me['speed_mps']:.0f} m/s, so it banks less"
        if news not in (aerobatics.PREPARES, aerobatics.DECLINED):
            return name
        if me["reason"] == aerobatics.TOO_GENTLE:
            return f"{name}: {np.fmin(me['max_load_g'], me['asked_load_g']):.1f} g is too little to fly it with"
        if me["reason"] == aerobatics.TOO_FAST:
            known = f"the mapping knows {me['max_speed_mps']:.0f} m/s"
            return f"{name}: it would reach {me['needed_mps']:.0f} m/s, and {known}"
        if me["reason"] == aerobatics.TOO_LOW:
            lack = f"it needs {me['needed_m']:,.0f} m above the floor and has {me['alt_m'] - me['floor_m']:,.0f} m"
            return f"{name}: {lack}" + (", so it climbs first" if news == aerobatics.PREPARES else "")
        lack = f"{me['speed_mps']:.0f} m/s is too slow at {me['alt_m']:,.0f} m"
        return f"{name}: {lack}" + (", so it gains speed first" if news == aerobatics.PREPARES else "")


@lean_kernel
def _fly(
    memory: Table,
    controls: Table,
    task: Ints,
    asked: Floats,
    up_dps: Floats,
    floor_m: Floats,
    time_s: float,
    motion: Floats,
    attitude: Floats,
    arena: Ints,
    ground_m: Floats,
    own: Ints,
    command: Floats,
    busy: Bools,
) -> bool:
    has_news = False
    for place in range(len(own)):
        me, row = memory[place], own[place]
        me.news, me.shortfalls, me.holds_height = NO_NEWS, 0, False
        if task[place] == HANDS_OFF or math.isnan(motion[2, row] + motion[3, row] + motion[4, row] + motion[5, row]):
            me.task = -1
            for field in range(len(command)):
                command[field, place] = math.nan
            continue
        velocity = (motion[3, row], motion[4, row], motion[5, row])
        follow_north(me, motion[0, row], motion[1, row])
        sense(me, time_s, motion[2, row], velocity, (attitude[0, row], attitude[1, row], attitude[2, row]))
        me.floor_m = ground_m[min(arena[row], len(ground_m) - 1)] + floor_m[place]
        me.asked_course, me.asked_turn_rate = math.radians(asked[COURSE, place]), math.radians(asked[TURN_RATE, place])
        me.asked_speed_mps, me.asked_alt_m = asked[SPEED, place], asked[ALT, place]
        me.asked_climb_mps, me.asked_load_g = asked[CLIMB, place], asked[LOAD, place]
        me.asked_roll_rate = math.radians(asked[ROLL_RATE, place])
        if task[place] != me.task:
            take_up(me, task[place], velocity[0])
        guide(me, math.radians(up_dps[place]))
        command[ROLL_RATE, place], command[LOAD, place] = math.degrees(me.wanted_roll_rate), me.wanted_load_g
        command[SPEED, place] = me.wanted_speed_mps
        if me.has_mapping:
            move_controls(me, controls[place])
            watch(me, controls[place])
            for control in range(4):
                command[FIRST_STICK + control, place] = controls[place, control].position
        busy[place] = me.phase != DONE
        has_news |= me.news != NO_NEWS or me.shortfalls != 0
    return has_news
