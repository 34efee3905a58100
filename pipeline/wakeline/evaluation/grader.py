"""A model of a grader: rating = floor + span / (1 + Σ weight · error²).

The first fault costs most, and no number of them takes a rating below the floor. An error under the ideal and one over
it each have a weight. The logarithms of the weights have a hierarchical normal prior, and the fit is the maximum a
posteriori. So a few ratings show that height matters, and more show that it is being low at the ramp.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import least_squares

from wakeline.compiled import Floats, Numbers
from wakeline.recognition.deviations import SLIGHT, Deviations, squares

_RATING_NOISE = 15.0  # points. Each of the prior's levels has a standard deviation of 1
_BEST_SHARE = 0.25  # of the rated events, whose mean is taken for the ideal


class Grader(NamedTuple):
    floor: float
    span: float
    ideal: Floats  # the errors of a flawless instance
    weights: Floats  # under and over for each measurement, and lastly that of unlikeness

    @classmethod
    def fit(cls, deviations: Deviations, unlikeness: Floats, rating: Floats) -> Self:
        """`unlikeness` is the recogniser's own verdict, in tolerances. It is weighed like any other error."""
        errors, measurements = deviations
        ideal = errors[rating >= np.quantile(rating, 1 - _BEST_SHARE)].mean(axis=0)
        faults = np.column_stack([squares(errors - ideal), unlikeness**2])
        prior = np.ravel([each.weights for each in measurements])
        # Errors that have a weight already are part of the recogniser's verdict, and must not count twice.
        prior = np.append(prior, SLIGHT if (prior > SLIGHT).any() else 1.0)
        # What each weight shares with others: all, its quantity, that to one side, its phase; and what is its own.
        ways = [(each.quantity, side, each.phase) for each in measurements for side in "-+"] + [("", "", "")]
        levels = [[way[0] for way in ways], [way[0] + way[1] for way in ways], [way[2] for way in ways]]
        shared = np.column_stack([np.ones(len(ways)), *map(_one_hot, levels), np.eye(len(ways))])
        penalty = np.column_stack([np.zeros((shared.shape[1], 2)), _RATING_NOISE * np.eye(shared.shape[1])])

        def costs(values: Floats) -> Floats:
            return np.asarray(faults * prior * np.exp(shared @ values[2:]))

        def residuals(values: Floats) -> Floats:
            return np.append(values[0] + values[1] / (1 + costs(values).sum(axis=1)) - rating, penalty @ values)

        def slopes(values: Floats) -> Floats:
            kept = 1 / (1 + costs(values).sum(axis=1, keepdims=True))
            return np.vstack([np.hstack([kept**0, kept, -values[1] * kept**2 * costs(values) @ shared]), penalty])

        start, free = np.append([rating.min(), np.ptp(rating)], np.zeros(len(penalty))), np.full(len(penalty), np.inf)
        bounds = np.append([-100, 0], -free), np.append([100, 200], free)
        values = least_squares(residuals, start, slopes, bounds, x_scale="jac", ftol=1e-5).x
        return cls(values[0], values[1], ideal, prior * np.exp(shared @ values[2:]))

    def lost(self, errors: Floats, unlikeness: Floats) -> Floats:
        """Return the points that each match loses to each fault, in the order of the weights."""
        costs = np.column_stack([squares(errors - self.ideal), unlikeness**2]) * self.weights
        return np.asarray(self.span * costs / (1 + costs.sum(axis=1, keepdims=True)))


def _one_hot(names: list[str]) -> Numbers:
    return np.equal.outer(names, np.unique(names))
