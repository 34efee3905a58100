"""Where a controller's score stands against each baseline's."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from wakeline.evaluation.bootstrap import Interval
from wakeline.evaluation.closed_loop import Outcome
from wakeline.evaluation.fidelity import trait_pool
from wakeline.evaluation.paired import PairedScores
from wakeline.evaluation.windows import CONTROLLER, PERSON, Window

Result: TypeAlias = Literal["beats", "may beat", "ties", "may lose", "loses"]

# A smaller difference is a tie, however sure its interval.
TIE_FACTOR = 1.1
_LEAST_M = 10.0  # about the error of a satellite fix
_RANGE_SHARE = 0.1
_TRAVEL_SHARE = 0.01


@dataclass(frozen=True)
class Standing:
    scores_m: dict[str, Interval]  # by contender
    ratios: dict[str, Interval]  # the controller's score over each baseline's
    results: dict[str, Result]
    best_baseline: str
    tolerance_m: float  # a distance too small to matter in this behaviour


def standing(outcome: Outcome) -> Standing:
    scores, tolerance = PairedScores(outcome.windows), _tolerance_m(outcome.windows)
    scores_m, ratios = scores.means_m(), scores.ratios(CONTROLLER)
    results = {
        baseline: _result(ratio, abs(scores_m[CONTROLLER].value - scores_m[baseline].value) < tolerance)
        for baseline, ratio in ratios.items()
    }
    return Standing(scores_m, ratios, results, min(ratios, key=lambda baseline: scores_m[baseline].value), tolerance)


def travel_m(windows: list[Window]) -> float:
    """Return how far the person goes in a window, on average."""
    return float(np.mean([np.nanmean(each.traits(PERSON)["speed_mps"]) * each.elapsed_s[-1] for each in windows]))


def _tolerance_m(windows: list[Window]) -> float:
    ranges_m = trait_pool(windows, PERSON, "range_m").values
    range_m = np.nanmedian(ranges_m) if np.isfinite(ranges_m).any() else np.inf
    return float(max(_LEAST_M, min(_RANGE_SHARE * range_m, _TRAVEL_SHARE * travel_m(windows))))


def is_even(ratio: Interval) -> bool:
    return 1 / TIE_FACTOR < ratio.value < TIE_FACTOR


def _result(ratio: Interval, within_tolerance: bool) -> Result:
    if within_tolerance or is_even(ratio):
        return "ties"
    if ratio.value < 1:
        return "beats" if ratio.high < 1 else "may beat"
    return "loses" if ratio.low > 1 else "may lose"
