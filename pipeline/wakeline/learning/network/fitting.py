"""A law fitted to one span in each demonstration, many such fits at a time.

Each demonstration has its own parameters, drawn about shared ones (random effects). They are found by Gauss-Newton
steps on iteratively reweighted least squares. Laplace's approximation gives the evidence, which chooses how much the
demonstrations differ, and which charges a law for the parameters that it needs.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.learning.network.likelihood import DEGREES_OF_FREEDOM, Intervals, References
from wakeline.runtime.laws import Law, Parameter, Scale

_VARIATIONS = np.array([0.02, 0.25, 1.0])  # of what a law allows: a script's, a careful person's and a casual one's
_VARIATION_COSTS = np.array([0.0, 1.5, 3.0])  # the negative logs of their prior odds
_GUESS_REPORTS = 16
_STEPS = 4
_MOST_ROWS = 32  # of one span; a longer one is sampled
_CREDIBLE = 5.0  # deviations of the prior: a guess further out is not worth fitting
_WELL_SHOWN = 0.4  # a standard error below this share of the prior deviation
_NUDGE = 1e-4  # of a prior's deviation, for derivatives


@dataclass(frozen=True, eq=False)
class Candidate:
    """A step that the demonstrations may show."""

    law: Law
    references: References
    spans: Ints  # those that it is fitted to, by (demonstration, 2)
    each: Floats  # the parameters by (demonstration, parameter)
    values: Floats  # the shared ones
    doubts: Floats  # their standard errors
    cost: float = 0.0  # of the parameters: the negative log of Occam's factor
    evidence: float = -np.inf  # the score of the spans, less that cost


def guessed_values(intervals: Intervals, law: Law, spans: Ints, shifts: Ints) -> Floats:
    """Return the law's guesses by (..., parameter), for spans by (..., 2) and their references' row shifts."""
    share = (np.arange(_GUESS_REPORTS) + 0.5) / _GUESS_REPORTS
    counts = np.maximum(spans[..., 1:] - spans[..., :1], 1)
    picks = np.append((share[:-1] * counts).astype(np.int64), counts - 1, axis=-1)
    rows = np.minimum(spans[..., :1] + picks + shifts[..., None], len(intervals.interval) - 1)
    guesses = law.guess(intervals.span(rows), intervals.scale)
    _, _, least, most = _priors(law, intervals)
    values = np.empty((*rows.shape[:-1], len(guesses)))
    for place, guess in enumerate(guesses):
        values[..., place] = guess
    return np.asarray(np.clip(values, least, most))


def prior_costs(intervals: Intervals, law: Law, values: Floats) -> Floats:
    """Return about what values by (..., parameter) would cost as a fit: one nat each, and their distance out."""
    mean, deviation, _, _ = _priors(law, intervals)
    return np.asarray(np.fmin(0.5 * ((values - mean) / deviation) ** 2 + 1.0, 1e6).sum(axis=-1))


def guessed(intervals: Intervals, law: Law, problems: Sequence[tuple[References, Ints]]) -> list[Candidate]:
    """Return an unfitted candidate for each choice of references and spans."""
    spans = np.array([spans for _, spans in problems])
    shifts = np.array([intervals.row_shifts(references) for references, _ in problems])
    mean, deviation, _, _ = _priors(law, intervals)
    each = guessed_values(intervals, law, spans, shifts)
    each[np.isnan(each).any(axis=2) | (spans[..., 0] == spans[..., 1])] = np.nan
    if law.ends_at_goal:  # its guess rests on where each span ends, which is often wrong in some
        some = np.isfinite(each).any(axis=(1, 2))
        each[some] = np.nanmedian(each[some], axis=1, keepdims=True)
    priors = law.parameters(intervals.scale)
    each = np.where(np.isnan(each) | np.array([prior in intervals.habits for prior in priors], dtype=bool), mean, each)
    free = np.array([not prior.habit for prior in priors], dtype=bool)
    credible = (np.abs(each - mean) < _CREDIBLE * deviation)[..., free].all(axis=(1, 2))
    return [Candidate(law, *problems[at], each[at], mean, mean) for at in np.flatnonzero(credible).tolist()]


def fitted(
    intervals: Intervals, starts: Sequence[Candidate], slack: float, steps: int = _STEPS, most_rows: int = _MOST_ROWS
) -> list[Candidate]:
    """Return candidates of one law as they are after the best of so many Gauss-Newton steps."""
    law, best = starts[0].law, list(starts)
    mean, deviation, least, most = _priors(law, intervals)
    spans, each = np.array([start.spans for start in starts]), np.array([start.each for start in starts])
    shifts = np.array([intervals.row_shifts(start.references) for start in starts])
    sample = _Sample(intervals, law, spans, shifts, slack, most_rows)
    nudges = np.vstack([np.zeros(len(mean)), np.diag(_NUDGE * deviation)])
    shown = (spans[..., 1] > spans[..., 0])[..., None]
    _, curvature, slope = sample.linearised(each, nudges)
    for step in range(steps):
        centre = (each * shown).sum(axis=1) / np.maximum(shown.sum(axis=1), 1)
        allowed = np.empty_like(centre)
        for place, variation in enumerate(law.variation(centre.T, intervals.scale)):
            allowed[:, place] = variation
        shared, own, doubts, costs = _pooled(curvature, slope, (each - mean) / deviation, allowed / deviation)
        values, each = (np.clip(mean + deviation * scaled, least, most) for scaled in (shared, own))
        scores, curvature, slope = sample.linearised(each, nudges[: 1 if step == steps - 1 else None])
        for place, evidence in enumerate(scores - costs):
            if evidence > best[place].evidence or step == 0:
                found = each[place], values[place], doubts[place] * deviation, costs[place], evidence
                best[place] = Candidate(law, starts[place].references, spans[place], *found)
    return best


def _priors(law: Law, intervals: Intervals) -> Floats:
    """Return the parameters' means, deviations and two bounds."""
    priors = [intervals.habits.get(each, each) for each in law.parameters(intervals.scale)]
    return np.array([(each.mean, each.deviation, each.least, each.most) for each in priors]).reshape(-1, 4).T


def habits_of(steps: Sequence[Candidate], scale: Scale) -> dict[Parameter, Parameter]:
    """Return narrower priors for the parameters that several steps have in common (empirical Bayes)."""
    seen = defaultdict(list)
    for step in steps:
        for prior, value, doubt in zip(step.law.parameters(scale), step.values, step.doubts, strict=True):
            if prior.habit and doubt < _WELL_SHOWN * prior.deviation:
                seen[prior].append(value)
    return {
        prior: prior._replace(
            mean=float(np.median(values)),
            deviation=float(np.hypot(np.std(values), prior.deviation / (1 + 2 * len(values)))),
        )
        for prior, values in seen.items()
    }


class _Sample:
    """The rows of many spans, in one list."""

    def __init__(self, intervals: Intervals, law: Law, spans: Ints, shifts: Ints, slack: float, most_rows: int) -> None:
        self.intervals, self.law, self.slack, self.shape = intervals, law, slack, spans.shape[:2]
        lengths = (spans[..., 1] - spans[..., 0]).ravel()
        counts = np.minimum(lengths, most_rows)
        self.owner = np.repeat(np.arange(len(counts)), counts)
        self.starts = (np.cumsum(counts) - counts)[counts > 0]
        back = np.cumsum(counts)[self.owner] - 1 - np.arange(len(self.owner))  # rows from its span's last
        self.stride = (lengths / np.maximum(counts, 1))[self.owner]
        self.rows = (spans[..., 1] + shifts).ravel()[self.owner] - 1 - (back * self.stride).astype(np.int64)
        self.last = back == 0

    def linearised(self, each: Floats, nudges: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each fit's score, and the curvature and slope of each span's log likelihood in scaled parameters."""
        intervals, rows = self.intervals, self.rows
        values = each.reshape(int(np.prod(self.shape)), -1)[self.owner].T[:, None, :] + nudges.T[:, :, None]
        miss = intervals.miss(self.law, values, rows[None, :])
        inside, ending = intervals.scores(self.law, type(miss)(*(part[0] for part in miss)), rows, self.slack)
        # Not to arrive costs nothing here, since the span may be what is wrong.
        scores = self._summed(np.where(self.last, np.maximum(ending, 0.0), inside * self.stride)).sum(axis=1)

        scale_m = np.sqrt(intervals.variance_m2(rows, self.slack))
        detour_s = miss.detour_s if self.law.ends_at_goal else np.maximum(miss.detour_s, 0.0)
        errors = np.stack(
            [
                *(part / scale_m for part in (miss.position_m.real, miss.position_m.imag, miss.overrun_m)),
                detour_s / intervals.detour_deviation_s(rows, self.slack),
            ]
        )  # by (part, nudge, row)
        errors = np.where(np.isfinite(errors).all(axis=(0, 1)), errors, 0.0)
        at = intervals.interval[rows]
        steered = ~(self.last & self.law.ends_at_goal & ~intervals.closes[at]) * intervals.weight[at] * self.stride
        squares = errors[:, 0] ** 2
        steering = steered * (DEGREES_OF_FREEDOM + 2) / (DEGREES_OF_FREEDOM + squares[:3].sum(axis=0))
        arriving = self.last * (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + squares[3])
        errors = (errors * np.sqrt([steering, steering, steering, arriving])[:, None]).T
        jacobian = (errors[:, 1:] - errors[:, :1]) / _NUDGE  # by (row, parameter, part)
        curvature = self._summed(jacobian @ jacobian.swapaxes(1, 2))
        return scores, curvature, -self._summed((jacobian * errors[:, :1]).sum(axis=2))

    def _summed(self, by_row: Floats) -> Floats:
        sums = np.zeros((int(np.prod(self.shape)), *by_row.shape[1:]))
        sums[self.owner[self.starts]] = np.add.reduceat(by_row, self.starts)
        return sums.reshape(*self.shape, *by_row.shape[1:])


def _pooled(curvature: Floats, slope: Floats, at: Floats, allowed: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the shared parameters, each demonstration's, the standard errors and the cost, for the best variation.

    Parameters are scaled to a standard normal prior. Each demonstration's log likelihood is the quadratic with this
    curvature and slope `at` its present values, and they lie about the shared ones with a deviation of `allowed` times
    the variation. Axes are (variation, fit, demonstration, parameter, parameter).
    """
    identity = np.eye(at.shape[-1])
    pull = slope[..., None] + curvature @ at[..., None]
    varies = (_VARIATIONS[:, None, None] * allowed)[:, :, None, :, None]
    coupling = varies * curvature
    own_precision = identity + coupling * varies.swapaxes(-1, -2)
    own_covariance = np.linalg.inv(own_precision)
    absorbed = coupling.swapaxes(-1, -2) @ own_covariance
    precision = identity + (curvature - absorbed @ coupling).sum(axis=2, keepdims=True)
    covariance = np.linalg.inv(precision)
    shared = covariance @ (pull - absorbed @ (varies * pull)).sum(axis=2, keepdims=True)
    effects = own_covariance @ (varies * (pull - curvature @ shared))
    own = shared + varies * effects
    volumes = np.linalg.slogdet(precision)[1].sum(axis=2) + np.linalg.slogdet(own_precision)[1].sum(axis=2)
    costs = 0.5 * ((shared**2).sum(axis=(2, 3, 4)) + (effects**2).sum(axis=(2, 3, 4)) + volumes)
    costs += _VARIATION_COSTS[:, None]
    gains = (own * (pull - 0.5 * curvature @ own)).sum(axis=(2, 3, 4))
    best = np.argmax(gains - costs, axis=0), np.arange(len(at))
    doubts = np.sqrt(np.abs(np.diagonal(covariance[best][:, 0], axis1=1, axis2=2)))
    return shared[best][:, 0, :, 0], own[best][..., 0], doubts, costs[best]
