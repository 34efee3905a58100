"""What people made of the clips, without knowing which were recorded and which were driven by a controller."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wakeline.evaluation.bootstrap import Interval, Pool, mean, share
from wakeline.evaluation.calibration import Calibration, calibrate
from wakeline.evaluation.clips import ClipKey
from wakeline.evaluation.reliability import krippendorff_alpha
from wakeline.evaluation.windows import CONTROLLER, PERSON

SCALES = ("quality", "realism")


@dataclass(frozen=True)
class Rated:
    answers: int
    scores: dict[str, dict[str, Interval | None]]  # by scale, for the controller and for the person
    told_apart: Interval | None  # the share of right guesses, where a half is chance
    predicted_quality: Interval | None  # of its clips that nobody rated


@dataclass(frozen=True)
class BlindRatings:
    raters: list[str]
    answers: int
    alpha: dict[str, float | None]  # Krippendorff's, by question
    calibration: Calibration | None
    controllers: dict[str, Rated]
    earlier: dict[str, Rated]  # versions that were rated and have changed since, by name and version
    outdated: int  # the answers on those
    unmatched: list[str]


def blind_ratings(answers: pd.DataFrame, key: pd.DataFrame, current: Sequence[ClipKey]) -> BlindRatings:
    """`key` holds every clip that was ever shown, and `current` those of the controllers as they are now."""
    key = pd.DataFrame([*key.to_dict("records"), *map(vars, current)], columns=key.columns)
    is_known = answers["clip"].isin(key["clip"])
    matched = answers[is_known].merge(key.drop_duplicates("clip"), on="clip")
    by_clip = matched[matched["source"] == CONTROLLER].groupby("clip")[["unlikeness", "quality"]].mean().dropna()
    calibration = calibrate(*(by_clip[column].to_numpy(dtype=float) for column in by_clip))
    rated, counted = {}, pd.Index([], dtype=np.int64)
    for name, version in dict.fromkeys((clip.controller, clip.version) for clip in current):
        own = _answers_on(version, matched, key)
        unrated = [clip for clip in current if clip.controller == name and clip.clip not in set(own["clip"])]
        rated[name], counted = _rated(own, unrated, calibration), counted.union(own.index)
    earlier = {}
    for version, name in key.groupby("version", sort=False)["controller"].first().items():
        if not (own := _answers_on(str(version), matched, key)).index.isin(counted).all():
            earlier[f"{name} {version}"], counted = _rated(own, [], None), counted.union(own.index)
    now = key.loc[key["version"].isin([clip.version for clip in current]), "clip"]
    return BlindRatings(
        sorted(matched["rater"].unique()),
        len(matched),
        {question: _alpha(matched, question) for question in (*SCALES, "guess")},
        calibration,
        rated,
        earlier,
        int((~matched["clip"].isin(now)).sum()),
        [f"{row.place}: no clip has the id {row.clip}" for row in answers[~is_known].itertuples(index=False)],
    )


def _answers_on(version: str, answers: pd.DataFrame, key: pd.DataFrame) -> pd.DataFrame:
    """Return the answers on any clip that was ever made for this version, by raters who saw it drive.

    The same version may be driven again with other draws, or under another file's name. And a key may list one clip
    of the person under several versions, which says nothing of a version that the rater never saw.
    """
    own = answers[answers["clip"].isin(key.loc[key["version"] == version, "clip"])]
    return own[own["rater"].isin(own.loc[own["source"] == CONTROLLER, "rater"])]


def _alpha(answers: pd.DataFrame, question: str) -> float | None:
    given = answers.dropna(subset=question)
    if not given["clip"].duplicated().any():
        return None
    values = (given[question] == PERSON) if question == "guess" else given[question]
    # With two categories as 0 and 1, the interval measure is the nominal one.
    alpha = krippendorff_alpha(pd.factorize(given["clip"])[0], values.to_numpy(dtype=float))
    return float(alpha) if np.isfinite(alpha) else None


def _rated(own: pd.DataFrame, unrated: Sequence[ClipKey], calibration: Calibration | None) -> Rated:
    unlikeness = np.array([clip.unlikeness for clip in unrated if clip.source == CONTROLLER])
    predicted = calibration.predict(unlikeness) if calibration and len(unlikeness) else None
    if own.empty:
        return Rated(0, {}, None, predicted)
    guesses = own.dropna(subset="guess")
    right = int((guesses["guess"] == guesses["source"]).sum())
    return Rated(
        len(own),
        {scale: {who: _score(own[own["source"] == who], scale) for who in (CONTROLLER, PERSON)} for scale in SCALES},
        share(right, len(guesses)) if guesses["source"].nunique() == 2 else None,  # one kind alone shows only a bias
        predicted,
    )


def _score(answers: pd.DataFrame, scale: str) -> Interval | None:
    """Return the mean, with an interval that draws raters and clips."""
    if answers.empty:
        return None
    table = answers.pivot(index="rater", columns="clip", values=scale).to_numpy(dtype=float)
    return mean(Pool(table, np.arange(table.shape[1])))
