"""An evaluation cut down to what DVC compares and plots."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from wakeline.evaluation.fidelity import TRACK_ERROR
from wakeline.evaluation.windows import CONTROLLER, PERSON

RECOGNIZER = "(recognizer)"  # no controller's name begins with a bracket


def metrics(evaluation: Mapping[str, Any], agreement: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for each in evaluation["controllers"]:
        row = found[each["name"]] = {"verdict": each["verdict"]}
        if findings := each["findings"]:
            figures, safety = findings["figures"], findings["safety"]
            scores_m, best = findings["standing"]["scores_m"], findings["standing"]["best_baseline"]
            row["best_baseline"] = best
            estimates = {
                "energy_score_m": scores_m[CONTROLLER],
                "ratio_to_best_baseline": findings["standing"]["ratios"][best],
                TRACK_ERROR: figures[TRACK_ERROR][CONTROLLER],
                **{f"{who}_error_m": score for who, score in scores_m.items() if who != CONTROLLER},
                **{f"{name}_gap": by_who.get(CONTROLLER) for name, by_who in figures.items() if name != TRACK_ERROR},
                **{name: safety[name] for name in ("accident_share", "over_limits_share", "uncovered_share")},
                "told_apart": evaluation["ratings"]["controllers"][each["name"]]["told_apart"],
            }
            row |= {name: round(estimate["value"], 3) for name, estimate in estimates.items() if estimate}
    counts = ("true_positives", "false_positives", "false_negatives", "correlation")
    recognizer = {name: agreement[name] for name in counts if agreement["raters"] and agreement[name] is not None}
    return found | {RECOGNIZER: recognizer | {"rated_events": agreement["rated_events"]}}


def error_table(evaluation: Mapping[str, Any]) -> pd.DataFrame:
    """Return every contender's energy score, under the column that a study's dvc.yaml plots."""
    rows = [
        (f"{each['name']}: {who}", round(estimate["value"], 1))
        for each in evaluation["controllers"]
        if each["findings"]
        for who, estimate in each["findings"]["standing"]["scores_m"].items()
    ]
    return pd.DataFrame(rows, columns=["contender", TRACK_ERROR])


def error_over_time(evaluation: Mapping[str, Any]) -> pd.DataFrame:
    rows = []
    for each in evaluation["controllers"]:
        if each["findings"]:
            episode = each["findings"]["first_episode"]
            moments = zip(episode["time_s"], episode["paths"][PERSON], episode["paths"][CONTROLLER], strict=True)
            rows += [
                (each["name"], time_s, round(np.linalg.norm(np.subtract(person, run))))
                for time_s, person, run in moments
                if person and run
            ]
    return pd.DataFrame(rows, columns=["controller", "time_s", "error_m"])
