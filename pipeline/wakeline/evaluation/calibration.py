"""The rating that a run would get, predicted from how unlike the person it is."""

from dataclasses import dataclass

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.bootstrap import Interval

COVERAGE = 0.9
LEAST_CLIPS = 9  # with fewer, no 90 % interval can be had from the errors
_FOLDS = 5


@dataclass(frozen=True)
class Calibration:
    unlikeness: list[float]  # the corners of a falling curve
    rating: list[float]
    clips: int
    mean_error: float  # cross-validated
    margin: float

    def predict(self, unlikeness: Floats) -> Interval:
        """Return the mean rating of runs, with the interval that holds a single run's nine times in ten."""
        rating = float(np.mean(np.interp(unlikeness, self.unlikeness, self.rating)))
        return Interval(rating, max(rating - self.margin, 0.0), min(rating + self.margin, 100.0))


def calibrate(unlikeness: Floats, ratings: Floats) -> Calibration | None:
    """Fit the curve to rated clips. The margin is a conformal quantile of the errors on clips left out."""
    if len(ratings) < LEAST_CLIPS:
        return None
    from sklearn.isotonic import IsotonicRegression
    from sklearn.model_selection import KFold, cross_val_predict

    model = IsotonicRegression(increasing=False, out_of_bounds="clip")
    errors = np.sort(np.abs(cross_val_predict(model, unlikeness, ratings, cv=KFold(_FOLDS)) - ratings))
    margin = errors[min(int(np.ceil(COVERAGE * (len(errors) + 1) - 1e-9)), len(errors)) - 1]
    model.fit(unlikeness, ratings)
    corners = model.X_thresholds_.tolist(), model.y_thresholds_.tolist()
    return Calibration(*corners, len(ratings), float(errors.mean()), float(margin))
