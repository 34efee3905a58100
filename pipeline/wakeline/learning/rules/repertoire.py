"""The actions that may explain what a pilot flew, and how badly each does at each moment."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from wakeline.compiled import Floats, Ints, formula, kernel
from wakeline.learning.rules.cycles import CLIMB_DEG, SPEED_MPS, UP_DPS, Cycles, load_g
from wakeline.learning.rules.figures import NO_FIGURE
from wakeline.runtime.actions.rules import channels as act
from wakeline.runtime.actions.rules import features as f
from wakeline.runtime.actions.rules.channels import (
    AMOUNT,
    BY,
    BY_HIGH,
    BY_LOW,
    EASE,
    HIGH_AMOUNT,
    MODE,
    OF_LEADER,
    PACING,
    PITCHING,
    RATE,
    REACH,
    TURNING,
    UNSCHEDULED,
    action_row,
)
from wakeline.runtime.limits import Limits
from wakeline.simulation.vehicles.point_mass import power_of, speed_change_mps2

_PACE_EASE_S = 2.0
_SLIGHT_MPS2 = 0.5
_LEAST_PEAK = (4.0, 4.0, 4.0)  # of a channel, in °/s or m/s²: below this, a pilot was not using it
_PLAIN = 0.97  # a plainer action wins unless the other's loss is under this share of its own
_WORTH_A_SCHEDULE = 0.75  # it is four more numbers to read, so it must cut the loss to this share
_SLIGHT_LOSS = 0.01  # and by this much at least, since a near-perfect fit is easily bettered by a quarter
_WRONG = 2.0  # the loss of an action that is quite another thing: full one way, for full the other

# For each mode, the settings to fit: (column, step, least, most). A rate or a time is stepped by a factor, marked 0.
_Setting = tuple[int, float, float, float]
_RATE, _EASE, _STEEPEST = (RATE, 0, 0.5, 90.0), (EASE, 0, 0.2, 30.0), (REACH, 0, 2.0, 80.0)
_SETTLE, _LEAD, _BEARING = (EASE, 0, 1.5, 60.0), (REACH, 1.0, -8.0, 8.0), (AMOUNT, 10.0, 0.0, 180.0)
_CLIMB, _TILT, _SPEED = (AMOUNT, 4.0, -80.0, 80.0), (AMOUNT, 8.0, -80.0, 80.0), (AMOUNT, 6.0, 5.0, 2e3)
_PULLING_EASE = (EASE, 0, 0.5, 3.0)  # a slower pull asks for next to nothing, which fits any steady flight
_SETTINGS: tuple[dict[int, list[_Setting]], ...] = (
    {
        act.TOWARD: [_RATE, _EASE, _LEAD, _BEARING],
        act.PURSUE: [_RATE, _EASE, _LEAD, _BEARING],
        act.AWAY: [_RATE, _EASE],
        act.PULL: [_RATE, _EASE, _LEAD],
        act.LEFT: [_RATE],
        act.RIGHTWARD: [_RATE],
    },
    {
        act.PATH: [_CLIMB, _RATE],
        act.AIM: [_STEEPEST, _RATE, (AMOUNT, 4.0, -60.0, 60.0)],
        act.STACK: [_SETTLE, _STEEPEST, (AMOUNT, 150.0, -2e4, 2e4), _RATE],
        act.LEVEL_AT: [(AMOUNT, 150.0, 0.0, 3e4), _SETTLE, _STEEPEST, _RATE],
        act.PLANE: [_RATE, _PULLING_EASE, _TILT, _LEAD],
    },
    {
        act.HOLD: [_SPEED],
        act.OVERTAKE: [(AMOUNT, 6.0, -300.0, 300.0)],
        act.KEEP_RANGE: [(AMOUNT, 80.0, 0.0, 5e4), _SETTLE],
    },
)
_STEPS = np.array([-4.0, -2.0, -1.0, -0.5, -0.25, -0.1, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0])
# By channel, the modes whose amount may follow a feature, and those features. None is the channel's own doing.
_SCHEDULED = ({act.TOWARD: _BEARING, act.PURSUE: _BEARING}, {act.PATH: _CLIMB, act.PLANE: _TILT}, {act.HOLD: _SPEED})
_SCHEDULED_BY = (
    (f.RANGE, f.ASPECT, f.ABOVE),
    (f.RANGE, f.TO_SIDE, f.ASPECT, f.CLOSURE, f.ABOVE, f.SPEED),
    (f.RANGE, f.TO_SIDE, f.ASPECT, f.ABOVE),
)
# By channel, the modes that steer by another aircraft.
_RELATIVE = ((act.TOWARD, act.PURSUE, act.PULL), (act.AIM, act.STACK, act.PLANE), (act.OVERTAKE, act.KEEP_RANGE))
_SLOPES = np.array([-8.0, -4.0, -2.0, -1.0, 1.0, 2.0, 4.0, 8.0])  # steps of the amount, from the middle to either end
_NARROWEST = 2.0  # of a schedule, in its feature's unit: rounding must leave its two ends apart


@kernel
def predict(channel: int, actions: Floats, percepts: Floats, flown: Floats, rows: Ints, pace: Floats) -> Floats:
    """Return the rate that each action asks for at each row. `pace` is from `pace_limits`."""
    rates = np.empty((len(rows), len(actions)))
    for place, row in enumerate(rows):
        seen = percepts[row]
        for which in range(len(actions)):
            action = actions[which]
            if action[OF_LEADER] and np.isnan(seen[f.LEADER_RANGE]):
                rate = np.inf
            elif channel == TURNING:
                rate = act.turn_dps(action, seen, np.inf)
            elif channel == PITCHING and action[MODE] == act.PLANE:
                rate = act.pull_dps(action, seen, np.inf)[1]
            elif channel == PITCHING:
                rate = act.pitch_dps(act.path_deg(action, seen), flown[row, CLIMB_DEG], action[RATE])
            else:
                rate = _gain_mps2(act.pace_mps(action, seen), flown[row], pace)
            rates[place, which] = rate
    return rates


@formula
def _gain_mps2(wanted_mps: float, flown: Floats, pace: Floats) -> float:
    """Return what the aircraft makes of a wish for speed, so that speed lost to drag is not taken for a wish."""
    slowest_mps, fastest_mps, slowing_mps2, gaining_mps2, thrust, drag, turn_drag = pace
    gain = (min(max(wanted_mps, slowest_mps), fastest_mps) - flown[SPEED_MPS]) / _PACE_EASE_S
    if not np.isnan(thrust):
        rise = np.sin(np.radians(flown[CLIMB_DEG]))
        gain = speed_change_mps2(gain, flown[SPEED_MPS] / fastest_mps, load_g(flown), rise, (thrust, drag, turn_drag))
    return float(min(max(gain, -slowing_mps2), gaining_mps2))


def pace_limits(limits: Limits) -> Floats:
    changes_mps2 = limits.deceleration_mps2 or limits.acceleration_mps2, limits.acceleration_mps2
    return np.array([limits.min_speed_mps, limits.max_speed_mps, *changes_mps2, *power_of(limits)])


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
        errors[np.isinf(errors)] = _WRONG
        if self.which == TURNING and ((cycles.figure[rows] != NO_FIGURE).any() or actions[:, MODE].max() >= act.NAMED):
            begun, named = cycles.figure[rows, None], actions[:, MODE] >= act.NAMED
            errors = np.where(named | (begun != NO_FIGURE), _WRONG * (begun != actions[:, MODE]), errors)
        return np.square(errors) if self.squared else errors

    def library(self) -> Floats:
        """Return a coarse grid of actions, the plainest first."""
        grid = (self._turns, self._pitches, self._paces)[self.which]
        actions = np.array(grid(self.cycles.percepts))
        if self.cycles.has_leader:
            led = self.cycles.percepts[np.isfinite(self.cycles.percepts[:, f.LEADER_RANGE]), f.PERCEPT_SIZE :]
            by_leader = np.array(grid(led))
            by_leader[:, OF_LEADER] = 1.0
            relative = np.isin(by_leader[:, MODE], _RELATIVE[self.which]) & (by_leader[:, BY] == UNSCHEDULED)
            actions = np.vstack([actions, by_leader[relative]])
        return actions

    def fitted(self, action: Floats, rows: Ints) -> Floats:
        """Return the action with its settings fitted to these rows, and with a schedule where one is worth it."""
        rows = rows[:: 1 + len(rows) // 600]
        action = self._descended(action, rows)
        if self.scant or action[BY] != UNSCHEDULED or not len(tried := self._schedules(action, rows)):
            return action
        scheduled = self._descended(tried[np.argmin(self.losses(tried, rows).sum(axis=0))], rows)
        plain, sloped = self.losses(np.array([action, scheduled]), rows).mean(axis=0)
        return scheduled if sloped + _SLIGHT_LOSS < _WORTH_A_SCHEDULE * plain else action

    def _schedules(self, action: Floats, rows: Ints) -> Floats:
        """Return the action with its amount rising or falling, more or less steeply, with each feature."""
        if not (amount := _SCHEDULED[self.which].get(int(action[MODE]))):
            return np.empty((0, len(action)))
        _, step, least, most = amount
        spans = np.quantile(self.cycles.percepts[rows][:, _SCHEDULED_BY[self.which]], [0.05, 0.95], axis=0).T
        return np.array(
            [
                _scheduled(
                    action, feature, span, np.clip(action[AMOUNT] + step * slope * np.array([-1, 1]), least, most)
                )
                for (feature, span), slope in product(zip(_SCHEDULED_BY[self.which], spans, strict=True), _SLOPES)
                if span[1] - span[0] > _NARROWEST
            ]
        )

    def _settings(self, action: Floats) -> list[_Setting]:
        settings = _SETTINGS[self.which].get(int(action[MODE]), [])
        if action[BY] == UNSCHEDULED:
            return settings
        low, high = action[[BY_LOW, BY_HIGH]]
        middle, step = (low + high) / 2, (high - low) / 8
        ends = (BY_LOW, step, -np.inf, middle - _NARROWEST / 2), (BY_HIGH, step, middle + _NARROWEST / 2, np.inf)
        return [*ends, (HIGH_AMOUNT, *_SCHEDULED[self.which][int(action[MODE])][1:]), *settings]

    def _descended(self, action: Floats, rows: Ints) -> Floats:
        """Fit the settings one at a time, by coordinate descent."""
        settings, unchanged = self._settings(action), 0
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

    def _turns(self, percepts: Floats) -> list[Floats]:
        rates = self.peak * np.array([1.0, 0.75, 0.5, 0.3, 0.15])
        grid = [action_row(act.STRAIGHT, 0.0, 1.0)]
        grid += [action_row(act.TOWARD, 0.0, rate, ease) for rate, ease in product(rates, (0.4, 1.2, 3.0))]
        grid += [action_row(act.AWAY, 0.0, rate) for rate in rates]
        grid += [action_row(mode, 0.0, rate, 1.5) for mode, rate in product((act.PURSUE, act.PULL), rates[:3])]
        grid += [action_row(act.TOWARD, side, rate, 1.5) for side, rate in product((45.0, 90.0, 135.0), rates[:3:2])]
        grid += [action_row(mode, 0.0, rate) for mode, rate in product((act.LEFT, act.RIGHTWARD), rates) if self.handed]
        if not self.scant:  # keeping a range: the nearer the other is, the further round it is held
            steering, ranges_m = (
                action_row(act.TOWARD, 0.0, self.peak, 1.5),
                np.quantile(percepts[:, f.RANGE], [0.25, 0.5]),
            )
            grid += [
                _scheduled(steering, f.RANGE, span, (180, 0))
                for span in np.outer(np.maximum(ranges_m, 1e3), [0.3, 1.7])
            ]
        figures = np.unique(self.cycles.figure[self.cycles.figure != NO_FIGURE])
        up_dps = np.abs(self.cycles.flown[:, UP_DPS])
        return grid + [action_row(mode, 0.0, np.quantile(up_dps[self.cycles.figure == mode], 0.75)) for mode in figures]

    def _pitches(self, percepts: Floats) -> list[Floats]:
        climbs_deg = np.quantile(self.cycles.flown[:, CLIMB_DEG], [0.01, 0.05, 0.15, 0.3, 0.7, 0.85, 0.95, 0.99])
        steepest_deg = max(np.abs(climbs_deg).max(), 5.0)
        shapes = list(product((self.peak,), (4.0, 12.0), (steepest_deg, steepest_deg / 2)))
        heights = [(act.STACK, above_m) for above_m in (0.0, *np.quantile(percepts[:, f.ABOVE], [0.1, 0.5, 0.9]))]
        if not self.scant:  # one fight that sinks to the ground shows where it ended, and no height that was wanted
            heights += [(act.LEVEL_AT, each) for each in np.quantile(percepts[:, f.HEIGHT], [0.1, 0.5, 0.9])]
        rates = self.peak, self.peak / 2
        grid = [action_row(act.PATH, climb, rate) for climb, rate in product((0.0, *climbs_deg), rates)]
        grid += [action_row(act.AIM, 0.0, rate, 1.0, steep) for rate, _, steep in shapes[:2]]
        grid += [action_row(*height, *shape) for height, shape in product(heights, shapes)]
        if self.peak > _LEAST_PEAK[PITCHING]:  # a pilot who never pitches briskly is not pulling in any plane
            grid += [action_row(act.PLANE, tilt, rate, 1.5) for tilt, rate in product((0.0, -25.0, 25.0), rates)]
        return grid + self._best_schedule(grid[0])

    def _paces(self, percepts: Floats) -> list[Floats]:
        speeds_mps = np.quantile(self.cycles.flown[:, SPEED_MPS], [0.5, 0.01, 0.1, 0.25, 0.75, 0.9, 0.99])
        ranges_m = np.quantile(percepts[:, f.RANGE], [0.05, 0.25, 0.5, 0.75])
        grid = [action_row(act.HOLD, speed_mps) for speed_mps in speeds_mps]
        grid += [action_row(act.OVERTAKE, over_mps) for over_mps in (0.0, 20.0, -20.0)]
        grid += [action_row(act.KEEP_RANGE, range_m, 0.0, ease) for range_m, ease in product(ranges_m, (5, 12, 30))]
        return grid + self._best_schedule(grid[0])

    def _best_schedule(self, plain: Floats) -> list[Floats]:
        """Return the plain action as fitted to all the cycles, if it then has a schedule."""
        fitted = self.fitted(plain, np.arange(len(self.cycles)))
        return [fitted] if fitted[BY] != UNSCHEDULED else []


def _scheduled(action: Floats, feature: int, span: Floats, amounts: ArrayLike) -> Floats:
    scheduled = action.copy()
    scheduled[BY], scheduled[[BY_LOW, BY_HIGH]], scheduled[[AMOUNT, HIGH_AMOUNT]] = feature, span, amounts
    return scheduled


def plainest(totals: Floats, slack: float = 0.0) -> int:
    """Return the first action whose total loss is about the least."""
    return int(np.argmax(totals * _PLAIN <= totals.min() + slack))
