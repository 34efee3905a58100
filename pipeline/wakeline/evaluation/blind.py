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
    outdated: int  # answers on a controller that has changed since; they only inform the calibration
    unmatched: list[str]


def blind_ratings(answers: pd.DataFrame, key: pd.DataFrame, current: Sequence[ClipKey]) -> BlindRatings:
    """`key` holds every clip that was ever shown, and `current` those of the controllers as they are now."""
    known = pd.DataFrame([*key.to_dict("records"), *map(vars, current)], columns=key.columns).drop_duplicates("clip")
    is_known = answers["clip"].isin(known["clip"])
    matched = answers[is_known].merge(known, on="clip")
    by_clip = matched[matched["source"] == CONTROLLER].groupby("clip")[["unlikeness", "quality"]].mean().dropna()
    calibration = calibrate(*(by_clip[column].to_numpy(dtype=float) for column in by_clip))
    names = dict.fromkeys(clip.controller for clip in current)
    return BlindRatings(
        sorted(matched["rater"].unique()),
        len(matched),
        {question: _alpha(matched, question) for question in (*SCALES, "guess")},
        calibration,
        {name: _rated(matched, [c for c in current if c.controller == name], calibration) for name in names},
        int((~matched["clip"].isin([clip.clip for clip in current])).sum()),
        [f"{row.place}: no clip has the id {row.clip}" for row in answers[~is_known].itertuples(index=False)],
    )


def _alpha(answers: pd.DataFrame, question: str) -> float | None:
    given = answers.dropna(subset=question)
    if not given["clip"].duplicated().any():
        return None
    values = (given[question] == PERSON) if question == "guess" else given[question]
    # With two categories as 0 and 1, the interval measure is the nominal one.
    alpha = krippendorff_alpha(pd.factorize(given["clip"])[0], values.to_numpy(dtype=float))
    return float(alpha) if np.isfinite(alpha) else None


def _rated(answers: pd.DataFrame, clips: Sequence[ClipKey], calibration: Calibration | None) -> Rated:
    rated = set(answers["clip"])
    unrated = np.array([clip.unlikeness for clip in clips if clip.source == CONTROLLER and clip.clip not in rated])
    predicted = calibration.predict(unrated) if calibration and len(unrated) else None
    if rated.isdisjoint(clip.clip for clip in clips):
        return Rated(0, {}, None, predicted)
    own = answers[answers["clip"].isin([clip.clip for clip in clips])]
    guesses = own.dropna(subset="guess")
    return Rated(
        len(own),
        {scale: {who: _score(own[own["source"] == who], scale) for who in (CONTROLLER, PERSON)} for scale in SCALES},
        share(int((guesses["guess"] == guesses["source"]).sum()), len(guesses)) if len(guesses) else None,
        predicted,
    )


def _score(answers: pd.DataFrame, scale: str) -> Interval | None:
    """Return the mean, with an interval that draws raters and clips."""
    if answers.empty:
        return None
    table = answers.pivot(index="rater", columns="clip", values=scale).to_numpy(dtype=float)
    return mean(Pool(table, np.arange(table.shape[1])))
