"""A case's evaluations pooled into rows of the scoreboard."""

import json
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from scoreboard.running import folder_of
from scoreboard.split import Part
from wakeline.evaluation.bootstrap import Interval
from wakeline.evaluation.paired import ratio
from wakeline.evaluation.told_apart import MannerPair, told_apart

_FEWEST_POOLED = 3  # with fewer controllers than this, each has a row of its own


@dataclass(frozen=True)
class Row:
    title: str
    verdicts: Counter
    scores_m: dict[str, float] = field(default_factory=dict)  # of the controllers and of each baseline that all have
    best_baseline: str = ""
    ratio: Interval | None = None
    told_apart: float | None = None


def rows_of(name: str, part: Part) -> list[Row]:
    title = name.replace("_", " ").capitalize()
    if not (folder_of(name, part) / "refusals.json").exists():
        return [Row(title, Counter({"not run": 1}))]
    judged, refused = _results(name, part)
    if 1 < len(judged) + len(refused) < _FEWEST_POOLED:
        rows = [_row(f"{title}, {_place(each['name'])}", [each], []) for each in judged]
        return rows + [_row(f"{title}, {_place(each)}", [], [each]) for each in refused]
    rows = [_row(title, judged, refused)]
    if (name, part) == ("escorts", "test"):
        more_judged, more_refused = _results(name, "tuning")
        rows.append(_row("Escorts, with the tuning part", judged + more_judged, refused + more_refused))
    return rows


def _place(controller: str) -> str:
    return controller.partition("_")[2].replace("_", " ").title()


def _results(name: str, part: Part) -> tuple[list[dict], list[str]]:
    evaluation, refusals = (
        json.loads((folder_of(name, part) / file).read_bytes()) for file in ("evaluation.json", "refusals.json")
    )
    return evaluation["controllers"], list(refusals)


def _row(title: str, judged: list[dict], refused: list[str]) -> Row:
    """Several controllers count equally, and are the blocks of the interval."""
    verdicts = Counter(each["verdict"] for each in judged) + Counter({"not learned": len(refused)})
    if not judged:
        return Row(title, verdicts)
    standings = [each["findings"]["standing"] for each in judged]
    common = [who for who in standings[0]["scores_m"] if all(who in each["scores_m"] for each in standings)]
    scores_m = {who: np.array([each["scores_m"][who]["value"] for each in standings]) for who in common}
    means_m = {who: float(each.mean()) for who, each in scores_m.items()}
    best = min(means_m.keys() - {"controller"}, key=means_m.get)
    against = ratio(scores_m["controller"], scores_m[best]) if judged[1:] else Interval(**standings[0]["ratios"][best])
    pairs = [MannerPair(**pair) for each in judged for pair in each["findings"]["manner_pairs"]]
    return Row(title, verdicts, means_m, best, against, told_apart(pairs))
