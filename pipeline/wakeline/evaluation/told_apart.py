"""How well a classifier tells the person from a run by speeds, turns and climbs, never by place. A half is chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.evaluation.places import offsets_m
from wakeline.evaluation.windows import CONTROLLER, PERSON, Window
from wakeline.geometry.angles import bearing_deg, wrap_180
from wakeline.geometry.kinds import AIR

FEWEST_PAIRS = 30
# Both get this jitter, which is well above a receiver's own. Without it, sensor noise alone gives the person away.
_JITTER_M = 20.0
_JITTER_SHARE = 0.12  # of the step in time
_AIR_STEP_S, _SURFACE_STEP_S = 5.0, 30.0  # so that a leg is longer than the jitter
_FEWEST_LEGS = 4
_KEPT_SHARE = 0.8  # of a trip; in the rest the classifier would only see who berthed first
_FOLDS = 5


@dataclass(frozen=True)
class MannerPair:
    """The features of the person and of one run, in one window."""

    entity: str
    person: list[float]
    run: list[float]


def manner_pairs(windows: Sequence[Window], seed: int, who: str = CONTROLLER) -> list[MannerPair]:
    pairs, random = [], np.random.default_rng(seed)
    for number, window in enumerate(windows):
        if len(kept := _moments(window)) > _FEWEST_LEGS:
            part, person, runs = window.demonstration, window.places[PERSON][:, 0, kept], window.places[who][:, :, kept]
            features = [
                _features(window.time_s[kept], offsets_m(person[:, :1], places), part.kind == AIR, random)
                for places in (person, runs[:, number % runs.shape[1]])
            ]
            pairs.append(MannerPair(f"{part.entity_id} in {part.recording.name}", *features))
    return pairs


def told_apart(pairs: Sequence[MannerPair]) -> float | None:
    """Return the area under the ROC curve of boosted trees, cross-validated by entity; None for too few pairs.

    Where there are too few entities to fill the folds, the folds are spans of time.
    """
    if len(pairs) < FEWEST_PAIRS:
        return None
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import GroupKFold, cross_val_predict

    groups = np.unique([pair.entity for pair in pairs], return_inverse=True)[1]
    if groups.max() + 1 < _FOLDS:
        groups = np.arange(len(pairs)) * _FOLDS // len(pairs)
    features = np.array([(pair.person, pair.run) for pair in pairs]).reshape(2 * len(pairs), -1)
    is_run, folds = np.tile([False, True], len(pairs)), GroupKFold(_FOLDS)
    model = GradientBoostingClassifier(max_features="sqrt", random_state=0)
    odds = cross_val_predict(model, features, is_run, groups=np.repeat(groups, 2), cv=folds, method="decision_function")
    return float(roc_auc_score(is_run, odds))


def _moments(window: Window) -> Ints:
    """Return the rows to use: thinned, from when the person gets under way to a fifth short of the next stop."""
    part, time_s = window.demonstration, window.time_s
    under_way = part.sample(time_s).under_way
    first = int(under_way.argmax())
    last = first + int(np.append(~under_way[first + 1 :], True).argmax())
    step_s = min(_AIR_STEP_S if part.kind == AIR else _SURFACE_STEP_S, part.duration_s / (2 * _FEWEST_LEGS))
    wanted_s = np.arange(time_s[first], time_s[first] + _KEPT_SHARE * (time_s[last] - time_s[first]), step_s)
    return np.unique(np.searchsorted(time_s, wanted_s - 1e-6))


def _features(time_s: Floats, path_m: Floats, flies: bool, random: np.random.Generator) -> list[float]:
    """Return the mean, the spread and three quantiles of the speed, its change, the turn, its size and the climb."""
    steps_s = np.diff(time_s) * np.exp(np.diff(random.normal(0, _JITTER_SHARE, len(time_s))))
    east_m, north_m, up_m = np.diff(path_m + random.normal(0, _JITTER_M, path_m.shape), axis=1)
    speed_mps = np.hypot(east_m, north_m) / steps_s
    turn_dps = wrap_180(np.diff(bearing_deg(east_m, north_m))) / steps_s[1:]
    series = speed_mps, np.diff(speed_mps) / steps_s[1:], turn_dps, np.abs(turn_dps), up_m / steps_s * flies
    summaries = [(each.mean(), each.std(), *np.quantile(each, [0.1, 0.5, 0.9])) for each in series]
    return [float(f"{value:.3g}") for value in np.ravel(summaries)]
