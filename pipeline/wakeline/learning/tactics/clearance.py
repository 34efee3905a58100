"""How far a learned aircraft keeps from others: the usual distance, unless its pilot passed an opponent closer."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from wakeline.learning.rules.opponent import FLYING_MPS
from wakeline.motion.pairs import pair
from wakeline.runtime.filters.air import USUAL_PASSING_M
from wakeline.runtime.parts import Evidence
from wakeline.runtime.steps import Step
from wakeline.traces.demonstration import Demonstration

_WARNING_S = 6.0  # enough for a fighter to gain the usual distance, and short enough to leave the fight alone
_LEAST_PASSING_M = 40.0  # simulated fighters that aim for 30 m sometimes touch
_STEP_S = 0.05  # head on, two jets close by about 25 m in this time


def keeping_clear(shown: Sequence[Demonstration], opponents: Collection[str]) -> Step:
    """Return `avoid_entities`. At one acceleration, the time to gain a distance goes with its square root."""
    passes_m = np.array([_closest_m(each, opponents) for each in shown])
    if (closest_m := float(passes_m.min())) >= USUAL_PASSING_M:
        return Step.model_validate({"avoid_entities": {"warning_s": _WARNING_S}})
    passing_m = max(round(closest_m, -1), _LEAST_PASSING_M)
    keys = {"passing_m": passing_m, "warning_s": round(_WARNING_S * math.sqrt(passing_m / USUAL_PASSING_M), 1)}
    note = f"the pilot's closest pass was {closest_m:.0f} m"
    evidence = Evidence(demonstrations=int((passes_m < USUAL_PASSING_M).sum()), of=len(shown), note=note)
    return Step.model_validate({"avoid_entities": keys, "evidence": evidence})


def _closest_m(shown: Demonstration, opponents: Collection[str]) -> float:
    recording, closest_m = shown.recording, math.inf
    for other in set(opponents).intersection(recording.ids) - {shown.entity_id}:
        time_s = shown.clock_s(_STEP_S)
        both = pair(shown.sample(time_s), recording.sample(recording.index(other), time_s))
        flying = (both.own.speed_mps > FLYING_MPS) & (both.other.speed_mps > FLYING_MPS)
        closest_m = float(np.fmin.reduce(both.range_m[flying], initial=closest_m))
    return closest_m
