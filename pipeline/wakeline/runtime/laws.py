"""What makes an action learnable: its steering law, as NumPy over many places and parameter values at once.

An action lists its laws in `LAWS`. The learner steers by each from one report to the next, and takes the likelihood
from how far off the next report it arrives. It fits the parameters by least squares, starting from the law's `guess`.

A level vector is a complex number, north + i·east, so that its angle is a compass bearing. Divided by a unit course
it is ahead + i·starboard.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wakeline.compiled import Floats, Numbers
from wakeline.geometry.earth import moved


class Sight(NamedTuple):
    """What a law steers by. The reference is another entity, or a fixed place that faces north."""

    offset_m: Numbers  # from the reference to us
    her_velocity_mps: Numbers
    her_bow: Numbers  # a unit vector
    first_velocity_mps: Numbers  # ours, as the demonstration began


class Span(NamedTuple):
    """A part of a demonstration. Reports are on the last axis; any axes before it hold several spans."""

    time_s: Floats
    velocity_mps: Numbers  # ours, from each report to the next
    above_m: Floats  # our height above the reference; a fixed place is at sea level
    sight: Sight


class Scale(NamedTuple):
    """The sizes in the demonstrations, from which a law takes its priors."""

    cruise_mps: float
    extent_m: float  # of all the tracks about the fixed place
    airborne: bool


class Parameter(NamedTuple):
    """A normal prior within bounds, and the standard deviation by which a person may vary it from day to day."""

    mean: float
    deviation: float
    varies: float = 0.0
    least: float = -np.inf
    most: float = np.inf
    habit: bool = False  # a teacher keeps much the same value in all the steps that have this very prior


class Fit(NamedTuple):
    """A law as fitted to the demonstrations that show it."""

    values: Floats  # by parameter
    doubts: Floats  # their standard errors
    each: Floats  # the values by (demonstration, parameter)
    spans: Sequence[Span]  # by demonstration
    at_goal: Sequence[Span]  # the part of each from the arrival on, which may hold no report
    tolerance_m: float  # how near counted as having arrived
    last: bool  # every demonstration ends in this step
    scale: Scale
    origin: tuple[float, float]  # the latitude and longitude of the fixed place

    def place(self, offset_m: complex) -> dict[str, float]:
        """Return the keys `lat` and `lon` of a point, given from the fixed place."""
        lat, lon = moved(*self.origin, offset_m.imag, offset_m.real)
        return {"lat": round(float(lat), 6), "lon": round(float(lon), 6)}

    def last_height_m(self) -> float | None:
        """Return an aircraft's mean height above the reference at the end of the spans, and None for a ship."""
        heights_m = [span.above_m[-1] for span in self.spans if np.isfinite(span.above_m[-1])]
        return round(float(np.mean(heights_m or [0.0])), 1) if self.scale.airborne else None

    def shows(self, parameter: int, within: float) -> bool:
        """Return whether the tracks settle a parameter to this standard error."""
        return bool(self.doubts[parameter] < within)


class Law(ABC):
    """One way in which an action steers. `values` has the parameters on its first axis, and the rest broadcasts."""

    refers: bool = False  # to another entity, whose role becomes the key `target`; otherwise to the fixed place
    ends_at_goal: bool = False  # the next step begins on arrival
    share: float = 0.1  # its prior probability: about so many of all steps follow it

    def parameters(self, scale: Scale) -> Sequence[Parameter]:
        return []

    def guess(self, span: Span, scale: Scale) -> Sequence[Numbers]:
        """Return a rough value of each parameter, supposing that the law was followed all through the span."""
        return [parameter.mean for parameter in self.parameters(scale)]

    @abstractmethod
    def velocity_mps(self, values: Floats, sight: Sight) -> Numbers:
        """Return the velocity that it wishes."""

    def keys(self, fit: Fit) -> dict[str, Any]:
        """Return the action's keys, but for `target`."""
        return {}

    def to_goal_m(self, values: Floats, sight: Sight) -> Numbers:
        """Return the vector from us to the goal, or None if the law has no goal to reach."""
        return None

    def variation(self, values: Floats, scale: Scale) -> Sequence[Numbers]:
        """Return how much each parameter may vary between demonstrations. Override it if that depends on them."""
        return [parameter.varies for parameter in self.parameters(scale)]

    def evidence(self, fit: Fit) -> tuple[str, str]:
        """Return how much it varied between the demonstrations, such as '±40 m', and any note."""
        return "", ""

    def variants(self, demonstrations: Sequence[Span], scale: Scale) -> Sequence["Law"]:
        """Return the laws to search for in its place, given the whole tracks as seen from the fixed place."""
        return [self] if self.suits(scale) else []

    def admits(self, values: Floats) -> bool:
        """Return whether these fitted parameters still make it this action, and not another."""
        return True

    def suits(self, scale: Scale) -> bool:
        """Return whether such a vehicle can follow it."""
        return True


def unit(vectors: Numbers) -> Numbers:
    return vectors * (1.0 / np.maximum(np.abs(vectors), 1e-9))  # dividing a complex NaN would warn


def geometric_median(vectors: Numbers) -> complex:
    """Return the point with the least mean distance to these, by Weiszfeld's iteration."""
    centre = complex(np.median(vectors.real), np.median(vectors.imag))
    for _ in range(8):
        weights = 1.0 / np.maximum(np.abs(vectors - centre), 0.1)
        centre = complex((vectors * weights).sum() / weights.sum())
    return centre


def bearing_key(vector: complex) -> float:
    """Return a bearing for a file. A tenth of a degree is 2 m at a kilometre, so a far one gets another figure."""
    return round(float(np.degrees(np.angle(vector))) % 360, 1 + (abs(vector) > 300)) % 360


def spread_words(points: Numbers, unit_name: str = " m") -> str:
    """Return the standard deviation of one point from each demonstration, or nothing if there is only one."""
    return f"±{np.std(points, ddof=1):.0f}{unit_name}" if len(points) > 1 else ""


# What the laws that make for a goal have in common.

LEAD = Parameter(0.7, 0.5, 0.2, 0.0, 1.0, habit=True)  # the share of the goal's motion that is allowed for
_CATCHING_UP = {False: 1.25, True: 1.05}  # times her speed, by whether it flies
SHOWN_LOG_GAIN = 0.3  # the standard error below which a gain is worth keeping
USUAL_GAIN_PER_S = 0.04  # the closing speed, divided by the distance left


def speed_parameter(scale: Scale) -> Parameter:
    cruise_mps = scale.cruise_mps
    return Parameter(cruise_mps, 0.3 * cruise_mps, varies=0.15 * cruise_mps, least=0.05 * cruise_mps, habit=True)


def log_gain_parameter(scale: Scale) -> Parameter:
    least_per_s = 0.02 if scale.airborne else 0.005  # with less, it would hardly matter where the goal is
    return Parameter(np.log(USUAL_GAIN_PER_S), 1.0, 0.4, np.log(least_per_s), np.log(0.5), habit=True)


def pursuit_keys(fit: Fit, speed: int) -> dict[str, Any]:
    """Return the keys for the speed and the lead, which are this parameter and the next, where the tracks show them."""
    speed_mps, lead = fit.values[speed : speed + 2]
    # To keep pace with her shows nothing of the speed that would be used to catch up.
    hers_mps = np.concatenate([np.abs(span.sight.her_velocity_mps) for span in fit.spans])
    catches_up = np.mean(speed_mps < _CATCHING_UP[fit.scale.airborne] * hers_mps) < 0.1
    return {
        "speed_mps": round(speed_mps, 1) if catches_up and fit.shows(speed, 0.05 * speed_mps) else None,
        "lead": round(lead, 2) if fit.shows(speed + 1, LEAD.deviation / 2) and lead < 0.9 else 1.0,
    }


def usual_mps(span: Span) -> Numbers:
    return np.median(np.abs(span.velocity_mps), axis=-1)


def fastest_mps(span: Span) -> Numbers:
    return np.abs(span.velocity_mps).max(axis=-1)


def making_for(to_goal_m: Numbers, drift_mps: Numbers, speed_mps: Numbers, lead: Numbers) -> Numbers:
    """Return the velocity of this speed towards a drifting goal: pure pursuit at a lead of 0, interception at 1."""
    toward = unit(to_goal_m)
    across_mps = np.clip(lead * (drift_mps * toward.conj()).imag, -speed_mps, speed_mps)
    return toward * (np.sqrt(speed_mps**2 - across_mps**2) + 1j * across_mps)


def settling_on(
    to_goal_m: Numbers, drift_mps: Numbers, speed_mps: Numbers, lead: Numbers, log_gain: Numbers
) -> Numbers:
    """Return the velocity that closes in proportion to the distance, or makes for the goal where that is too fast."""
    wanted_mps = drift_mps + np.exp(log_gain) * to_goal_m
    allowed = speed_mps / np.maximum(np.abs(wanted_mps), speed_mps)
    return np.where(allowed < 1.0, making_for(to_goal_m, drift_mps, speed_mps, lead + (1 - lead) * allowed), wanted_mps)
