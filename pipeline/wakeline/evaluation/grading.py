"""Quality learned from ratings: which deviations the graders mind, and by how much.

A rated event is always scored by a model that never saw its rating. Only the choice to use it or not sees them all.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wakeline.compiled import Floats, Ints
from wakeline.evaluation.agreement import rated_matches
from wakeline.evaluation.grader import Grader
from wakeline.evaluation.rating_tables import ratings_of
from wakeline.formats.sheets import Table
from wakeline.partitions.pieces import Shelf
from wakeline.recognition.deviations import Deviations, Measurement, by_thirds, from_the_median
from wakeline.recognition.examples import Shown
from wakeline.recognition.matches import BOUNDARY, Match, best_first, typed_table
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
_UNLIKENESS = "unlikeness of shape"
_MOST_FOLDS = 20
_LEAST_POINTS = 0.5  # that are worth a mention


class Grading(NamedTuple):
    matches: pd.DataFrame
    minded: pd.DataFrame  # what the graders mind, in the columns of DTYPES
    notes: list[str]


def graded(matches: pd.DataFrame, ratings: Table, shelf: Shelf, examples: Table | None) -> Grading:
    """Return the matches with a learned quality for each manoeuvre, unless it follows the ratings clearly worse."""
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
        if not np.ptp(rating[known]):
            notes.append(f"{name}: all {count} rated events have the same rating, so the quality cannot be learned.")
            continue
        if ways is None:
            ways = [] if examples is None else read_examples(examples, Scenes(shelf))
        deviations = _deviations(own, shelf, [way for way in ways if isinstance(way, Shown) and way.name == name])
        before = own["quality"].to_numpy()
        quality, lost, grader = _cross_validated(deviations, before, rating, group)
        correlations = [_correlation(rating[known], each[known]) for each in (quality, before)]
        error = (1 - correlations[1] ** 2) / np.sqrt(count)  # within one standard error, the raters' own scale wins
        if correlations[0] <= max(correlations[1] - error, 0.0):
            notes.append(
                f"{name}: the quality is left as it was. Learned from {count} rated events and cross-validated, it "
                f"correlates at only {correlations[0]:.2f} with the ratings ({correlations[1]:.2f} as it is)."
            )
            continue
        words = [word for each in deviations.measurements for word in each.words]
        matches.loc[own.index, "quality"], matches.loc[own.index, "basis"] = quality, "ratings"
        matches.loc[own.index, "reason"] = _reasons(lost, words, own["reason"].fillna("").tolist())
        raters = ", ".join(sorted(its_ratings["rater"].unique()))
        minded = _minded(grader, deviations.measurements, lost[known].mean(axis=0))
        rows += [(name, *row, count, raters, *correlations) for row in minded]
        notes.append(
            f"{name}: quality learned from {count} events rated by {raters}. Cross-validated, it correlates at "
            f"{correlations[0]:.2f} with the ratings ({correlations[1]:.2f} before). "
            f"Most points were lost to: {', '.join(row[0] for row in minded[:3]) or 'nothing'}."
        )
    return Grading(best_first(matches.drop(columns=["start_s", "end_s"])), typed_table(rows, DTYPES).round(2), notes)


def _deviations(table: pd.DataFrame, shelf: Shelf, ways: Sequence[Shown]) -> Deviations:
    """Return each row's deviations: from the examples' glide path if they have one, else from the median."""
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
        return Deviations(np.concatenate([part.errors for part in parts])[back], path.measurements)
    thirds = {name: np.concatenate([part[name] for part in parts])[back] for name in parts[0]}
    return from_the_median(thirds)


def _cross_validated(
    deviations: Deviations, before: Floats, rating: Floats, group: Ints
) -> tuple[Floats, Floats, Grader]:
    """Return each match's quality and the points that it loses to each fault, and the model of all the ratings.

    Matches that touch a rating are scored by folds of whole groups, and the others by that model.
    """
    errors, unlikeness = deviations.errors, (100 - before) / (100 - BOUNDARY)
    fold = np.where(group >= 0, np.unique(group, return_inverse=True)[1] % _MOST_FOLDS, _MOST_FOLDS)
    quality, lost = np.empty(len(errors)), np.empty((len(errors), 2 * errors.shape[1] + 1))
    for held_out in np.union1d(fold, _MOST_FOLDS):
        seen, scored = np.isfinite(rating) & (fold != held_out), fold == held_out
        grader = Grader.fit(deviations._replace(errors=errors[seen]), unlikeness[seen], rating[seen])
        lost[scored] = grader.lost(errors[scored], unlikeness[scored])
        # The ratings say nothing of a match that is less like the manoeuvre than any that was rated.
        at_most = np.where(before[scored] < before[seen].min(), before[scored], 100)
        quality[scored] = np.clip(grader.floor + grader.span - lost[scored].sum(axis=1), 0, at_most)
    return quality, lost, grader


def _minded(
    grader: Grader, measurements: Sequence[Measurement], mean_lost: Floats
) -> list[tuple[str, str, float, float]]:
    """Return each fault's words, a size, what that alone costs, and the mean cost. The costliest come first."""
    faults = [(word, each.size) for each in measurements for word in each.words] + [(_UNLIKENESS, "to quality 60")]
    points = grader.span * grader.weights / (1 + grader.weights)
    order = np.argsort(-mean_lost, kind="stable")
    return [(*faults[at], points[at], mean_lost[at]) for at in order if max(points[at], mean_lost[at]) >= _LEAST_POINTS]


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
    return float(np.corrcoef(rating, quality)[0, 1]) if np.ptp(rating) and np.ptp(quality) else 0.0
