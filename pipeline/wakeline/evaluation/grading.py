"""Quality learned from ratings: which deviations the graders mind, and by how much.

A rated event is always scored by a model that never saw its rating, so agreement with those ratings stays a fair test.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wakeline.compiled import Floats, Ints
from wakeline.evaluation.agreement import rated_matches
from wakeline.evaluation.rating_tables import ratings_of
from wakeline.formats.sheets import Table
from wakeline.partitions.pieces import Shelf
from wakeline.recognition.deviations import Deviations, by_thirds, from_the_best
from wakeline.recognition.examples import Shown
from wakeline.recognition.matches import Match, best_first, typed_table
from wakeline.recognition.scenes import Scenes
from wakeline.selection.marked_spans import read_examples
from wakeline.traces.schema import to_epoch_s

DTYPES = {
    **dict.fromkeys(("maneuver", "deviation", "size"), "str"),
    **dict.fromkeys(("points", "mean_points"), "float64"),
    "events": "int64",
    "raters": "str",
    **dict.fromkeys(("correlation", "correlation_before"), "float64"),
}
LEAST_EVENTS = 8
_UNLIKENESS = "plain unlikeness (a lower quality before learning)"
# The recogniser's own quality is hardly penalised, so that with few ratings the model stays close to a rescaling of it.
_POINTS_A_UNIT = 5.0
_PENALTIES, _INNER_FOLDS, _MOST_FOLDS = (0.3, 3.0, 30.0), 5, 20
_LEAST_POINTS = 0.5  # that are worth a mention


class Grading(NamedTuple):
    matches: pd.DataFrame
    minded: pd.DataFrame  # what the graders mind, in the columns of DTYPES
    notes: list[str]


def graded(matches: pd.DataFrame, ratings: Table, shelf: Shelf, examples: Table | None) -> Grading:
    """Return the matches with a learned quality for each manoeuvre that has enough rated events."""
    matches = matches.assign(start_s=to_epoch_s(matches["start"]), end_s=to_epoch_s(matches["end"]))
    rated = ratings_of(matches, ratings, {name: piece.first_s for name, piece in shelf.pieces.items()})
    rows, notes, ways = [], [], None
    for name, its_ratings in rated.groupby("maneuver"):
        own = matches[(matches["maneuver"] == name) & (matches["source"] == "recognizer")]
        if own.empty:
            continue
        rating, group = rated_matches(own, its_ratings)
        known = np.isfinite(rating)
        if (count := len(np.unique(group[known]))) < LEAST_EVENTS:
            notes.append(f"{name}: {count} rated events have a match. It takes {LEAST_EVENTS} to learn the quality.")
            continue
        if ways is None:
            ways = [] if examples is None else read_examples(examples, Scenes(shelf))
        deviations = _deviations(own, shelf, [way for way in ways if isinstance(way, Shown) and way.name == name])
        before = own["quality"].to_numpy()
        # tanh, since a grader has only so many points to take for one fault.
        faults = np.column_stack([np.tanh(deviations.sizes), (100 - before) / _POINTS_A_UNIT])
        quality, costs, weights = _cross_validated(faults, before, rating, group)
        matches.loc[own.index, "quality"], matches.loc[own.index, "basis"] = quality, "ratings"
        matches.loc[own.index, "reason"] = _reasons(costs, deviations.words, own["reason"].fillna("").tolist())
        raters = ", ".join(sorted(its_ratings["rater"].unique()))
        correlations = [_correlation(rating[known], each[known]) for each in (quality, before)]
        mean_points = faults[known].mean(axis=0) * weights
        points = weights * np.append(np.full(len(weights) - 1, np.tanh(1)), 10 / _POINTS_A_UNIT)
        words, sizes = [*deviations.words, _UNLIKENESS], [*deviations.tolerances, "10 points"]
        minded = [way for way in np.argsort(-mean_points, kind="stable") if points[way] >= _LEAST_POINTS]
        rows += [(name, words[i], sizes[i], points[i], mean_points[i], count, raters, *correlations) for i in minded]
        most = ", ".join([words[way] for way in minded if words[way] != _UNLIKENESS][:3])
        notes.append(
            f"{name}: quality learned from {count} events rated by {raters}. Cross-validated, it correlates at "
            f"{correlations[0]:.2f} with the ratings ({correlations[1]:.2f} before)."
            + f" Beyond plain unlikeness, they mind most: {most}."
            * bool(most)
        )
    return Grading(best_first(matches.drop(columns=["start_s", "end_s"])), typed_table(rows, DTYPES).round(2), notes)


def _deviations(table: pd.DataFrame, shelf: Shelf, ways: Sequence[Shown]) -> Deviations:
    """Return each row's deviations: from the examples' glide path if they have one, else from the best matches."""
    table = table.reset_index(drop=True)
    path = next((way.glide_path for way in ways if way.glide_path and table["target"].notna().all()), None)
    parts: list[Any] = []
    order = []
    for name, rows in table.groupby("recording"):
        recording = shelf[str(name)]
        places = recording.places
        matches = [
            Match("", row.start_s, row.end_s, row.quality, places[row.entity], places.get(row.target, -1))
            for row in rows.itertuples()
        ]
        parts.append(path.deviations(recording, matches) if path else by_thirds(recording, matches))
        order += rows.index.tolist()
    back = np.argsort(order)
    if path:
        return Deviations(np.concatenate([part.sizes for part in parts])[back], parts[0].words, parts[0].tolerances)
    thirds = {name: np.concatenate([part[name] for part in parts])[back] for name in parts[0]}
    return from_the_best(thirds, table["quality"].to_numpy())


def _cross_validated(faults: Floats, before: Floats, rating: Floats, group: Ints) -> tuple[Floats, Floats, Floats]:
    """Return each match's quality and the points that each fault costs it, and the weights from all the ratings.

    Matches that touch a rating are scored by folds of whole groups, and the others by the model of all the ratings.
    """
    known = np.isfinite(rating)
    fold = np.where(group >= 0, np.unique(group, return_inverse=True)[1] % _MOST_FOLDS, _MOST_FOLDS)
    quality, costs = np.empty(len(faults)), np.empty(faults.shape)
    for held_out in np.union1d(fold, _MOST_FOLDS):
        learned_from, scored = known & (fold != held_out), fold == held_out
        best, weights = _fit(faults[learned_from], rating[learned_from])
        costs[scored] = faults[scored] * weights
        # The ratings say nothing of a match that is less like the manoeuvre than any that was rated.
        at_most = np.where(before[scored] < before[learned_from].min(), before[scored], 100)
        quality[scored] = np.clip(best - costs[scored].sum(axis=1), 0, at_most)
    return quality, costs, weights


def _fit(faults: Floats, rating: Floats) -> tuple[float, Floats]:
    """Return the rating of a flawless instance and the cost of each fault, by ridge regression with no negative cost.

    The penalty is chosen by a cross-validation of its own, within these ratings alone.
    """
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GridSearchCV

    folds = np.arange(len(rating)) % min(_INNER_FOLDS, len(rating))
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
    search = GridSearchCV(Ridge(positive=True), {"alpha": _PENALTIES}, scoring="neg_mean_squared_error", cv=splits)
    model = search.fit(-faults, rating).best_estimator_
    return float(model.intercept_), model.coef_


def _reasons(costs: Floats, words: list[str], before: list[str]) -> list[str | None]:
    """Name the two faults that cost each match most. Its unlikeness goes by the reason that it had."""
    reasons = []
    for points, unlike in zip(costs, before, strict=True):
        told: dict[str, float] = {}
        for way in np.flatnonzero(points):
            text = words[way] if way < len(words) else unlike
            told[text] = told.get(text, 0.0) + points[way]
        most = sorted((text for text in told if text and told[text] >= _LEAST_POINTS), key=lambda text: -told[text])
        reasons.append("; ".join(most[:2]) or None)
    return reasons


def _correlation(rating: Floats, quality: Floats) -> float:
    return float(np.corrcoef(rating, quality)[0, 1]) if np.ptp(rating) and np.ptp(quality) else np.nan
