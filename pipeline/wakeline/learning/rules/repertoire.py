"""The actions that may explain what a pilot flew, and how badly each does at each moment."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from wakeline.compiled import Floats, Ints, kernel
from wakeline.learning.rules.cycles import CLIMB_DEG, SPEED_MPS, UP_DPS, Cycles
from wakeline.learning.rules.figures import NO_FIGURE
from wakeline.runtime.actions.rules import channels as act
from wakeline.runtime.actions.rules.channels import AMOUNT, EASE, MODE, PACING, PITCHING, RATE, REACH, TURNING
from wakeline.runtime.actions.rules.features import ABOVE, HEIGHT, RANGE
from wakeline.runtime.limits import Limits

_PACE_EASE_S = 2.0
_SLIGHT_MPS2 = 0.5
_LEAST_PEAK = (4.0, 4.0, 4.0)  # of a channel, in °/s or m/s²: below this, a pilot was not using it
_PLAIN = 0.97  # a plainer action wins unless the other's loss is under this share of its own

# For each mode, the settings to fit: (column, step, least, most). A rate or a time is stepped by a factor, marked 0.
_RATE, _EASE, _STEEPEST = (RATE, 0, 0.5, 90.0), (EASE, 0, 0.2, 30.0), (REACH, 0, 2.0, 80.0)
_SETTLE, _LEAD, _BEARING = (EASE, 0, 1.5, 60.0), (REACH, 1.0, -8.0, 8.0), (AMOUNT, 10.0, 0.0, 180.0)
_SETTINGS: tuple[dict[int, list[tuple[int, float, float, float]]], ...] = (
    {
        act.TOWARD: [_RATE, _EASE, _LEAD, _BEARING],
        act.PURSUE: [_RATE, _EASE, _LEAD, _BEARING],
        act.AWAY: [_RATE, _EASE],
        act.CIRCLE: [(AMOUNT, 0, 300.0, 5e4), (REACH, 0, 500.0, 5e4), _EASE, _RATE],
        act.LEFT: [_RATE],
        act.RIGHTWARD: [_RATE],
    },
    {
        act.PATH: [(AMOUNT, 4.0, -80.0, 80.0), _RATE],
        act.AIM: [_STEEPEST, _RATE, (AMOUNT, 4.0, -60.0, 60.0)],
        act.STACK: [_SETTLE, _STEEPEST, (AMOUNT, 150.0, -2e4, 2e4), _RATE],
        act.LEVEL_AT: [(AMOUNT, 150.0, 0.0, 3e4), _SETTLE, _STEEPEST, _RATE],
    },
    {
        act.HOLD: [(AMOUNT, 6.0, 5.0, 2e3)],
        act.OVERTAKE: [(AMOUNT, 6.0, -300.0, 300.0)],
        act.KEEP_RANGE: [(AMOUNT, 80.0, 0.0, 5e4), _SETTLE],
    },
)
_STEPS = np.array([-4.0, -2.0, -1.0, -0.5, -0.25, -0.1, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0])


@kernel
def predict(channel: int, actions: Floats, percepts: Floats, flown: Floats, rows: Ints, pace: Floats) -> Floats:
    """Return the rate that each action asks for at each row. `pace` is from `pace_limits`."""
    rates = np.empty((len(rows), len(actions)))
    for place, row in enumerate(rows):
        percept = percepts[row]
        for which in range(len(actions)):
            action = actions[which]
            if channel == TURNING:
                rate = act.turn_dps(action, percept)
            elif channel == PITCHING:
                rate = act.pitch_dps(act.path_deg(action, percept), flown[row, CLIMB_DEG], action[RATE])
            else:
                wanted_mps = min(max(act.pace_mps(action, percept), pace[0]), pace[1])
                rate = min(max((wanted_mps - flown[row, SPEED_MPS]) / _PACE_EASE_S, -pace[2]), pace[3])
            rates[place, which] = rate
    return rates


def pace_limits(limits: Limits) -> Floats:
    slowing_mps2 = limits.deceleration_mps2 or limits.acceleration_mps2
    return np.array([limits.min_speed_mps, limits.max_speed_mps, slowing_mps2, limits.acceleration_mps2])


def peak_of(cycles: Cycles, channel: int) -> float:
    """Return the hardest that the pilot usually flew this channel."""
    return max(float(np.quantile(np.abs(cycles.flown[:, channel]), 0.99)), _LEAST_PEAK[channel])


@dataclass(frozen=True)
class Channel:
    """One channel of the cycles, as losses in shares of its peak."""

    which: int
    cycles: Cycles
    pace: Floats
    peak: float
    squared: bool  # fit the mean of what was flown, and not its median
    handed: bool  # left and right may differ
    scant: bool

    def losses(self, actions: Floats, rows: Ints) -> Floats:
        """Return the loss by (row, action)."""
        cycles = self.cycles
        errors = predict(self.which, actions, cycles.percepts, cycles.flown, rows, self.pace)
        errors -= cycles.flown[rows, self.which, None]
        errors = np.abs(errors, out=errors)
        if self.which == PACING:  # a metre a second is no habit
            errors -= 0.9 * np.minimum(errors, _SLIGHT_MPS2)
        errors /= self.peak
        if self.which == TURNING and ((cycles.figure[rows] != NO_FIGURE).any() or actions[:, MODE].max() >= act.NAMED):
            begun, named = cycles.figure[rows, None], actions[:, MODE] >= act.NAMED
            errors = np.where(named | (begun != NO_FIGURE), 2.0 * (begun != actions[:, MODE]), errors)
        return np.square(errors) if self.squared else errors

    def library(self) -> Floats:
        """Return a coarse grid of actions, the plainest first."""
        return np.array((self._turns, self._pitches, self._paces)[self.which](), dtype=np.float64)

    def fitted(self, action: Floats, rows: Ints) -> Floats:
        """Return the action with its settings fitted to these rows, one at a time."""
        rows = rows[:: 1 + len(rows) // 600]
        settings = _SETTINGS[self.which].get(int(action[MODE]), [])
        unchanged = 0
        for column, step, least, most in settings * 2:
            tried = np.tile(action, (len(_STEPS) + 1, 1))
            tried[1:, column] = action[column] + step * _STEPS if step else action[column] * 1.3**_STEPS
            if column == RATE:  # a very slow pitch rate fits well, but only says "carry on as a moment ago"
                least, most = 0.4 * self.peak if self.which == PITCHING else least, 1.3 * self.peak
            tried[:, column] = np.clip(tried[:, column], least, most)
            totals = self.losses(tried, rows).sum(axis=0)
            # A lead or an offset is one more thing to read, so it has to earn its place.
            totals[0] = totals[0] * 0.9 - 0.002 * len(rows) if action[column] == 0.0 else totals[0] * 0.999
            unchanged = unchanged + 1 if np.array_equal(best := tried[np.argmin(totals)], action) else 0
            action = best
            if unchanged == len(settings):
                break
        return action

    def _turns(self) -> list[tuple[float, ...]]:
        rates = self.peak * np.array([1.0, 0.75, 0.5, 0.3, 0.15])
        grid = [(act.STRAIGHT, 0.0, 1.0, 1.0, 0.0)]
        grid += [(act.TOWARD, 0.0, rate, ease, 0.0) for rate, ease in product(rates, (0.4, 1.2, 3.0))]
        grid += [(act.AWAY, 0.0, rate, 1.0, 0.0) for rate in rates]
        grid += [(act.PURSUE, 0.0, rate, 1.5, 0.0) for rate in rates[:3]]
        grid += [(act.TOWARD, side, rate, 1.5, 0.0) for side, rate in product((45.0, 90.0, 135.0), rates[:3:2])]
        grid += [(mode, 0.0, rate, 1.0, 0.0) for mode, rate in product((act.LEFT, act.RIGHTWARD), rates) if self.handed]
        if not self.scant:
            ranges_m = np.maximum(np.quantile(self.cycles.percepts[:, RANGE], [0.25, 0.5]), 1000.0)
            grid += [(act.CIRCLE, range_m, self.peak, 1.5, 0.7 * range_m) for range_m in ranges_m]
        figures = np.unique(self.cycles.figure[self.cycles.figure != NO_FIGURE])
        pull_dps = np.abs(self.cycles.flown[:, UP_DPS])
        return grid + [
            (mode, 0.0, np.quantile(pull_dps[self.cycles.figure == mode], 0.75), 0.0, 0.0) for mode in figures
        ]

    def _pitches(self) -> list[tuple[float, ...]]:
        climbs_deg = np.quantile(self.cycles.flown[:, CLIMB_DEG], [0.01, 0.05, 0.15, 0.3, 0.7, 0.85, 0.95, 0.99])
        steepest_deg = max(np.abs(climbs_deg).max(), 5.0)
        shapes = list(product((self.peak,), (4.0, 12.0), (steepest_deg, steepest_deg / 2)))
        heights = [
            (act.STACK, above_m) for above_m in (0.0, *np.quantile(self.cycles.percepts[:, ABOVE], [0.1, 0.5, 0.9]))
        ]
        if not self.scant:  # one fight that sinks to the ground shows where it ended, and no height that was wanted
            heights += [(act.LEVEL_AT, each) for each in np.quantile(self.cycles.percepts[:, HEIGHT], [0.1, 0.5, 0.9])]
        grid = [
            (act.PATH, climb, rate, 1.0, 0.0) for climb, rate in product((0.0, *climbs_deg), (self.peak, self.peak / 2))
        ]
        grid += [(act.AIM, 0.0, rate, 1.0, steep) for rate, _, steep in shapes[:2]]
        return grid + [(*height, *shape) for height, shape in product(heights, shapes)]

    def _paces(self) -> list[tuple[float, ...]]:
        speeds_mps = np.quantile(self.cycles.flown[:, SPEED_MPS], [0.5, 0.01, 0.1, 0.25, 0.75, 0.9, 0.99])
        ranges_m = np.quantile(self.cycles.percepts[:, RANGE], [0.05, 0.25, 0.5, 0.75])
        grid = [(act.HOLD, speed_mps, 0.0, 1.0, 0.0) for speed_mps in speeds_mps]
        grid += [(act.OVERTAKE, over_mps, 0.0, 1.0, 0.0) for over_mps in (0.0, 20.0, -20.0)]
        return grid + [
            (act.KEEP_RANGE, range_m, 0.0, ease, 0.0) for range_m, ease in product(ranges_m, (5.0, 12.0, 30.0))
        ]


def plainest(totals: Floats, slack: float = 0.0) -> int:
    """Return the first action whose total loss is about the least."""
    return int(np.argmax(totals * _PLAIN <= totals.min() + slack))
