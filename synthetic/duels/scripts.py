"""Pilots' habits as scripts. Each takes what a batch of pilots saw a reaction time ago, and says what they want."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats


class View(NamedTuple):
    time_s: float
    range_m: Floats
    bearing_deg: Floats  # of the other, to the right of the nose
    elevation_deg: Floats
    its_bearing_deg: Floats  # of us, to the right of the other's nose
    above_m: Floats
    its_speed_mps: Floats
    alt_m: Floats
    climb_deg: Floats


class Wish(NamedTuple):
    turn_dps: Floats | float
    climb_deg: Floats | float  # over 90 pulls over the top
    speed_mps: Floats | float


@dataclass
class Script:
    count: int
    random: np.random.Generator
    reaction_s = 0.0
    pitch_dps = 10.0
    start_mps = 220.0

    def __post_init__(self) -> None:
        self.engaged = np.zeros(self.count, dtype=bool)
        self.until_s, self.held = np.zeros(self.count), np.zeros(self.count)

    def __call__(self, view: View) -> Wish:
        raise NotImplementedError

    def _now_and_then(self, view: View, choices: list[float], least_s: float, most_s: float) -> Floats:
        due = view.time_s >= self.until_s
        self.held = np.where(due, self.random.choice(choices, self.count), self.held)
        self.until_s = np.where(due, view.time_s + self.random.uniform(least_s, most_s, self.count), self.until_s)
        return self.held


class TailChaser(Script):
    """Gets behind the other, at its height, and stays 700 m back."""

    reaction_s = 0.6

    def __call__(self, view: View) -> Wish:
        speed_mps = np.clip(view.its_speed_mps + 0.08 * (view.range_m - 700.0), 150.0, 290.0)
        climb_deg = np.clip(-0.03 * view.above_m, -15.0, 15.0)
        return Wish(np.clip(0.7 * view.bearing_deg, -14.0, 14.0), climb_deg, speed_mps)


class Shadower(Script):
    """Closes in warily, and follows 1,600 m behind the other and 400 m above it."""

    reaction_s = 0.6

    def __call__(self, view: View) -> Wish:
        speed_mps = np.clip(view.its_speed_mps + 0.03 * (view.range_m - 1600.0), 160.0, 260.0)
        climb_deg = np.clip(0.03 * (400.0 - view.above_m), -12.0, 12.0)
        return Wish(np.clip(0.5 * view.bearing_deg, -11.0, 11.0), climb_deg, speed_mps)


class Extender(Script):
    """Makes a fast level pass, runs out straight to 5 km, and turns back. It remembers which of these it is doing."""

    reaction_s = 0.9
    start_mps = 300.0

    def __call__(self, view: View) -> Wish:
        self.engaged = np.where(self.engaged, view.range_m < 5000.0, view.range_m < 900.0)
        turning = ~self.engaged & (np.abs(view.bearing_deg) > 8.0)
        return Wish(12.0 * np.sign(view.bearing_deg) * turning, 0.0, 300.0)


class Zoomer(Script):
    """Fights in the vertical: dives on the other, zooms to 2,500 m above it, and comes round to dive again."""

    reaction_s = 0.5
    pitch_dps = 12.0
    start_mps = 260.0

    def __call__(self, view: View) -> Wish:
        self.engaged = np.where(self.engaged, view.above_m < 2500.0, view.range_m < 1000.0)
        ahead = np.abs(view.bearing_deg) < 45.0
        climb_deg = np.where(self.engaged, 55.0, np.where(ahead, np.clip(view.elevation_deg, -50.0, 30.0), 0.0))
        turn_dps = np.where(self.engaged, 0.0, np.clip(0.8 * view.bearing_deg, -15.0, 15.0))
        return Wish(turn_dps, climb_deg, np.where(self.engaged, 220.0, 290.0))


class Looper(Script):
    """Comes back from each pass with an Immelmann, and glides down on the other."""

    reaction_s = 0.5
    pitch_dps = 12.0
    start_mps = 280.0

    def __call__(self, view: View) -> Wish:
        behind = np.abs(view.bearing_deg) > 100.0
        begin = ~self.engaged & behind & (view.range_m > 2500.0) & (view.above_m < 800.0)
        self.until_s = np.where(begin, view.time_s + 180.0 / self.pitch_dps, self.until_s)
        self.engaged = view.time_s < self.until_s
        steering = ~self.engaged & (~behind | (view.range_m > 3500.0))
        climb_deg = np.where(self.engaged, 180.0, np.clip(-0.04 * view.above_m, -30.0, 30.0))
        return Wish(np.clip(0.7 * view.bearing_deg, -9.0, 9.0) * steering, climb_deg, 280.0)


class Circler(Script):
    """Closes to about 3 km, and circles the other there, 800 m above it."""

    reaction_s = 0.7
    start_mps = 290.0

    def __call__(self, view: View) -> Wish:
        abeam_deg = np.clip(90.0 - 0.04 * (view.range_m - 3000.0), 0.0, 140.0)
        error_deg = view.bearing_deg - np.copysign(abeam_deg, view.bearing_deg)
        climb_deg = np.clip(0.02 * (800.0 - view.above_m), -10.0, 10.0)
        return Wish(np.clip(0.6 * error_deg, -10.0, 10.0), climb_deg, 290.0)


class Skirmisher(Script):
    """Runs in to 2 km, breaks away in a shallow dive for 25 s by the clock, and climbs back to run in again."""

    reaction_s = 0.4
    start_mps = 260.0

    def __call__(self, view: View) -> Wish:
        begin = (view.time_s >= self.until_s) & (view.range_m < 2000.0)
        self.until_s = np.where(begin, view.time_s + 25.0, self.until_s)
        running = view.time_s < self.until_s
        error_deg = view.bearing_deg - running * np.copysign(180.0, view.bearing_deg)
        climb_deg = np.where(running, -6.0, np.clip(-0.02 * view.above_m, -8.0, 8.0))
        return Wish(np.clip(0.8 * error_deg, -13.0, 13.0), climb_deg, np.where(running, 290.0, 260.0))


class YoYo(Script):
    """Chases flat out, and climbs and slows whenever it is within 1,200 m, so as not to overshoot."""

    reaction_s = 1.1
    start_mps = 250.0

    def __call__(self, view: View) -> Wish:
        near = view.range_m < 1200.0
        climb_deg = np.where(near, 20.0, np.clip(view.elevation_deg, -25.0, 15.0))
        return Wish(np.clip(0.45 * view.bearing_deg, -16.0, 16.0), climb_deg, np.where(near, 170.0, 280.0))


class Corkscrew(Script):
    """Runs in to 1,200 m, spirals down to the left until it is 1,500 m below the other, and climbs back to attack."""

    reaction_s = 0.6
    start_mps = 250.0

    def __call__(self, view: View) -> Wish:
        self.engaged = np.where(self.engaged, view.above_m > -1500.0, view.range_m < 1200.0)
        turn_dps = np.where(self.engaged, -13.0, np.clip(0.6 * view.bearing_deg, -11.0, 11.0))
        climb_deg = np.where(self.engaged, -22.0, np.clip(view.elevation_deg, -10.0, 18.0))
        return Wish(turn_dps, climb_deg, np.where(self.engaged, 280.0, 250.0))


class Percher(Script):
    """Waits 1,800 m above the other until it is astern, then comes down on its tail, the faster the lower it is."""

    reaction_s = 0.8
    start_mps = 230.0

    def __call__(self, view: View) -> Wish:
        perch_m = np.interp(np.abs(view.its_bearing_deg), [120.0, 170.0], [1800.0, 200.0])
        speed_mps = np.clip(255.0 - 0.025 * view.above_m, 205.0, 270.0) - 60.0 * (view.range_m < 900.0)
        climb_deg = np.clip(0.025 * (perch_m - view.above_m), -25.0, 25.0)
        return Wish(np.clip(0.5 * view.bearing_deg, -12.0, 12.0), climb_deg, speed_mps)


class Flanker(Script):
    """Holds the other 50° off the nose from afar, turns in inside 2,500 m, and flies lower the further off it is."""

    reaction_s = 0.5
    start_mps = 285.0

    def __call__(self, view: View) -> Wish:
        error_deg = view.bearing_deg - np.copysign(50.0, view.bearing_deg) * (view.range_m > 2500.0)
        wanted_m = -np.minimum(0.3 * view.range_m, 1500.0)
        return Wish(np.clip(0.7 * error_deg, -9.0, 9.0), np.clip(0.03 * (wanted_m - view.above_m), -20.0, 20.0), 285.0)


class LeftHander(Script):
    """Turns left for anything that is not well ahead, whichever way would be shorter."""

    reaction_s = 0.3
    start_mps = 280.0

    def __call__(self, view: View) -> Wish:
        ahead = np.abs(view.bearing_deg) < 30.0
        return Wish(np.where(ahead, np.clip(0.5 * view.bearing_deg, -10.0, 10.0), -10.0), 0.0, 280.0)


class Straight(Script):
    start_mps = 200.0

    def __call__(self, view: View) -> Wish:
        return Wish(0.0, 0.0, self.start_mps)


class Turner(Script):
    """Turns left and right at random, neither very often nor very steeply."""

    start_mps = 200.0

    def __call__(self, view: View) -> Wish:
        return Wish(self._now_and_then(view, [-6.0, -3.0, 0.0, 3.0, 6.0], 10.0, 30.0), 0.0, self.start_mps)


class Weaver(Script):
    """Snakes from side to side and up and down, with no regard for the other."""

    start_mps = 190.0

    def __call__(self, view: View) -> Wish:
        phase = view.time_s / 7.0 + np.arange(self.count)
        return Wish(5.0 * np.sin(phase), 4.0 * np.sin(phase / 1.7), self.start_mps)


class Sparrer(Script):
    """Attacks whenever it can. With the other close behind, it breaks, reverses, climbs and dives."""

    reaction_s = 0.8
    start_mps = 230.0

    def __call__(self, view: View) -> Wish:
        threatened = (np.abs(view.its_bearing_deg) < 40.0) & (np.abs(view.bearing_deg) > 110.0) & (view.range_m < 2000)
        jink = self._now_and_then(view, [-20.0, -10.0, 10.0, 20.0], 4.0, 10.0)
        evading_dps = 13.0 * np.sign(view.bearing_deg) * np.where(jink == 10.0, -1.0, 1.0)
        turn_dps = np.where(threatened, evading_dps, np.clip(0.6 * view.bearing_deg, -13.0, 13.0))
        climb_deg = np.where(threatened, jink, np.clip(view.elevation_deg, -15.0, 15.0))
        climb_deg = np.clip(climb_deg, (2000.0 - view.alt_m) / 50.0, np.maximum((8000.0 - view.alt_m) / 50.0, -10.0))
        chasing = np.abs(view.bearing_deg) < 40.0
        speed_mps = np.where(chasing, np.clip(view.its_speed_mps + 0.05 * (view.range_m - 600.0), 180.0, 280.0), 240.0)
        return Wish(turn_dps, climb_deg, speed_mps)
