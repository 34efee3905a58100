"""What pilots do in general: one rule, whose few figures were pooled from recorded fights and are fitted to each pilot.

The rule pulls toward the opponent in whatever plane that takes. Most figures are shares of something that the pilot
showed, so that one prior serves a jet and a piston fighter.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats
from wakeline.learning.rules.cycles import RIGHT_DPS, SPEED_MPS, UP_DPS, Cycles
from wakeline.runtime.actions.rules.features import CYCLE_S, HEIGHT, RANGE
from wakeline.runtime.actions.rules.rule import Rule
from wakeline.runtime.actions.rules.situations import BANDS_M


class Figures(NamedTuple):
    rate_share: float  # of the pilot's hard turn
    ease_s: float
    lead_s: float
    levelling_deg: float  # the plane of the pull is tilted this far towards the horizon in a steep climb or dive
    speed_share: float  # of the pilot's mean speed
    carry_on_s: float
    turn_spread_share: float  # of the pilot's unsteadiness in each channel
    pitch_spread_share: float


# `python -m targets.rules_prior` fits these, to the aircraft of the scoreboard's tuning part and three others.
POOLED = Figures(0.93, 2.2, 0.4, 10.0, 1.36, 8.0, 0.65, 0.91)
# How far one pilot is taken to differ from another, as a standard deviation. Those of times are of the logarithm.
_BETWEEN_PILOTS = np.array(Figures(0.15, 0.5, 1.5, 15.0, 0.2, 1.0, 0.25, 0.4))
_LOGARITHMIC = np.array([name in ("ease_s", "carry_on_s") for name in Figures._fields])
_LEAST = Figures(0.1, 0.3, -8.0, -45.0, 0.5, 0.1, 0.0, 0.0)
_MOST = Figures(3.0, 20.0, 8.0, 90.0, 2.0, 40.0, 3.0, 3.0)

_HARD_TURN_SHARE = 0.2
_UNSTEADY_S = 5.0  # about as long as one move of a fight lasts
_STEEP_DEG = 60.0
_LEAST_RATE_DPS = 1.0
_LEAST_BAND_M = 150.0  # either way; a level turn strays by less
_RETURN_DEG = 10.0
_AXES = 3  # a replay's miss is three observations
_ROUNDS = 3
_STRIDES = (0.5, 1.0, 1.6)  # of a Newton step, which is tried at each


class Scales(NamedTuple):
    """What a pilot showed, of which the figures are shares."""

    hard_turn_dps: float
    speed_mps: float
    turn_unsteadiness_dps: float
    pitch_unsteadiness_dps: float
    height_span_m: float  # the most that one fight used


def scales_of(cycles: Cycles) -> Scales:
    """A channel's unsteadiness is the root of its semivariance: how much its rate changes over a few seconds."""
    rates_dps, lag = cycles.flown[:, [RIGHT_DPS, UP_DPS]], round(_UNSTEADY_S / CYCLE_S)
    unbroken = np.abs(cycles.time_s[lag:] - cycles.time_s[:-lag] - lag * CYCLE_S) < CYCLE_S
    changes_dps = (rates_dps[lag:] - rates_dps[:-lag])[unbroken]
    unsteadiness_dps = np.sqrt(np.square(changes_dps).sum(axis=0) / (2 * max(len(changes_dps), 1)))
    # A run in from afar needs little turning, so only the time near the opponent counts towards the share.
    hard_share = _HARD_TURN_SHARE * np.mean(cycles.percepts[:, RANGE] < BANDS_M[1])
    hard_dps = max(np.quantile(np.hypot(*rates_dps.T), 1 - hard_share), _LEAST_RATE_DPS)
    span_m = max(np.ptp(cycles.percepts[cycles.duel == duel, HEIGHT]) for duel in np.unique(cycles.duel))
    return Scales(*map(float, (hard_dps, cycles.flown[:, SPEED_MPS].mean(), *unsteadiness_dps, span_m)))


def pooled_rule(figures: Figures, scales: Scales, fastest_mps: float) -> Rule:
    """Return the rule, in round numbers."""
    tilt_deg = round(figures.levelling_deg)
    tilt = {"by": "climb_deg", "at": (-_STEEP_DEG, _STEEP_DEG), "values": (tilt_deg, -tilt_deg)}
    return Rule.model_validate(
        {
            "fly": "pull",
            "rate_dps": round(figures.rate_share * scales.hard_turn_dps, 1),
            "ease_s": round(figures.ease_s, 1),
            "lead_s": round(figures.lead_s, 1),
            "plane_deg": tilt if tilt_deg else 0.0,
            "speed_mps": round(min(figures.speed_share * scales.speed_mps, fastest_mps)),
            "turn_spread_dps": round(figures.turn_spread_share * scales.turn_unsteadiness_dps, 1),
            "pitch_spread_dps": round(figures.pitch_spread_share * scales.pitch_unsteadiness_dps, 1),
            "carry_on_s": round(figures.carry_on_s, 1),
            "pooled": True,
            "support_s": 0.0,
        }
    )


def band_rules(scales: Scales) -> list[Rule]:
    """Return two rules that keep a fight to as much height as the pilot used, unless the opponent is far outside that.

    Without them, two clones that each pull toward the other drift up or down together for ever.
    """
    band_m = max(round(scales.height_span_m / 2, -1), _LEAST_BAND_M)
    marks = {"pitch_dps": round(scales.hard_turn_dps, 1), "pooled": True, "support_s": 0.0}
    return [
        Rule.model_validate(
            {
                "if": [f"risen_m {past} {way * band_m}", f"above_m {past} {-way * band_m}"],
                "climb_deg": -way * _RETURN_DEG,
            }
            | marks
        )
        for past, way in ((">", 1), ("<", -1))
    ]


def most_probable(prior: Figures, scores_m: Callable[[Sequence[Figures]], Floats], replays: float) -> Figures:
    """Return the maximum a posteriori figures, given a function that scores several sets of them in closed loop.

    The prior is Gaussian. A score is taken as the scale of the misses in so many independent replays, so the figures of
    a short fight stay near the prior, and those of a long one go where they must. The search is Newton's method with
    a diagonal Hessian, from central differences.
    """

    def costs(points: Floats) -> Floats:
        fit = _AXES * replays * np.log(np.maximum(scores_m([_moved(prior, point) for point in points]), 1.0))
        return np.asarray(fit + np.square(points).sum(axis=1) / 2)

    best, probes = np.zeros(len(prior)), np.eye(len(prior))
    for _ in range(_ROUNDS):
        points = best + np.vstack([np.zeros(len(prior)), probes, -probes])
        found = costs(points)
        here, (over, under) = found[0], found[1:].reshape(2, -1)
        step = np.clip((under - over) / 2 / np.maximum(over + under - 2 * here, 1.0), -2.0, 2.0)
        further = best + np.outer(_STRIDES, step)
        points, found = np.vstack([points, further]), np.append(found, costs(further))
        best = points[np.argmin(found)]
        if here - found.min() < 1.0:  # less than the prior asks for one figure's usual difference
            break
    return _moved(prior, best)


def _moved(prior: Figures, deviations: Floats) -> Figures:
    change = deviations * _BETWEEN_PILOTS
    return Figures(*np.clip(np.where(_LOGARITHMIC, prior * np.exp(change), prior + change), _LEAST, _MOST).tolist())
