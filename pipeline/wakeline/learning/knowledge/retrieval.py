"""Finding the entries that have at least some labels, and ranking them by how well they show them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from wakeline.compiled import Floats
from wakeline.learning.knowledge.course import TRAITS
from wakeline.learning.knowledge.story import agreement

_UNLIKE_POINTS = 8.0  # lost for each trait that is e times the example's
_DISORDER_POINTS = 40.0  # lost as other manoeuvres, or another order, bring the stories' agreement to 0
_SHORTLIST = 200


class Wanted(NamedTuple):
    label: str
    traits: Mapping[str, float]  # as the example shows it; those that are absent or NaN do not count


class Retrieved(NamedTuple):
    entry: str
    source: str
    story: list[str]
    quality: float
    showings: list[pd.Series]  # the entry's best row of the index for each wanted label


def retrieve(index: pd.DataFrame, wanted: Sequence[Wanted], count: int) -> list[Retrieved]:
    """Return the best entries among those that have every wanted label."""
    if not len(index) or not wanted:
        return []
    firsts = np.flatnonzero(index["place"].to_numpy() == 0)
    lengths = np.diff(firsts, append=len(index))
    has = {label: (index["label"] == label).to_numpy() for label in {each.label for each in wanted}}
    complete = np.logical_and.reduce([np.logical_or.reduceat(rows, firsts) for rows in has.values()])
    rows, lengths = np.flatnonzero(np.repeat(complete, lengths)), lengths[complete]
    if not len(rows):
        return []
    starts = np.cumsum(lengths) - lengths
    figures = {name: index[name].to_numpy()[rows] for name in ("quality", *TRAITS)}
    points = np.array([np.where(has[each.label][rows], _points(figures, each), -np.inf) for each in wanted])
    shown = np.maximum.reduceat(points, starts, axis=1).mean(axis=0)
    # Comparing stories is slow, so a shortlist is drawn up by the most that stories of these lengths could agree.
    most = 2 * np.minimum(lengths, len(wanted)) / (lengths + len(wanted))
    shortlist = np.argsort(-(shown + _DISORDER_POINTS * most), kind="stable")[:_SHORTLIST]
    stories = [story.split() for story in index["story"].iloc[rows[starts[shortlist]]]]
    labels = [each.label for each in wanted]
    quality = shown[shortlist] - _DISORDER_POINTS * (1 - np.array([agreement(labels, story) for story in stories]))
    found = []
    for place in np.argsort(-quality, kind="stable")[:count]:
        start, length = starts[shortlist[place]], lengths[shortlist[place]]
        showings = [index.iloc[row] for row in rows[start + points[:, start : start + length].argmax(axis=1)]]
        found.append(Retrieved(showings[0]["entry"], showings[0]["source"], stories[place], quality[place], showings))
    return found


def best_showing(index: pd.DataFrame, wanted: Wanted) -> pd.Series | None:
    """Return the row whose step shows this label most like the example, whatever else its entry does."""
    rows = np.flatnonzero((index["label"] == wanted.label) & (index["step"] != ""))
    figures = {name: index[name].to_numpy()[rows] for name in ("quality", *TRAITS)}
    return index.iloc[rows[_points(figures, wanted).argmax()]] if len(rows) else None


def _points(figures: Mapping[str, Floats], wanted: Wanted) -> Floats:
    """Return the recogniser's quality, less what is lost for being unlike the example."""
    points = figures["quality"].copy()
    for trait, value in wanted.traits.items():
        ratio = (figures[trait] + TRAITS[trait]) / (value + TRAITS[trait])
        points -= _UNLIKE_POINTS * np.nan_to_num(np.abs(np.log(ratio)))
    return points
