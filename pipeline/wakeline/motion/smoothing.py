"""The Rauch-Tung-Striebel smoother, and the maximum-likelihood estimate of its two noises along a track.

The backward pass is in the Bryson-Frazier form, which inverts no matrix and yields the likelihood's gradient on the
way (Durbin and Koopman, Time Series Analysis by State Space Methods, 4.4 and 4.5).
"""

import numpy as np

from wakeline.compiled import Bools, Floats, formula, kernel
from wakeline.motion.kalman import (
    Symmetric,
    carried_back,
    corrected,
    first_covariance,
    information_carried_back,
    measured,
    predicted,
    predicted_covariance,
    singer,
    squared,
    times,
)
from wakeline.motion.screening import UNHEARD_M2, first_states

_LEAST_Q = 1e-12
_ROUNDS, _ROUNDS_OF_Q_ALONE = 10, 2
# Each noise is pooled over about this many degrees of freedom either way. Manoeuvres come and go; a sensor stays.
_Q_POOL, _NOISE_POOL = 5.0, 20.0
_PRIOR_DOF = 0.1  # the weight of the last estimate
_CAUTION = 1.4  # the usual inflation of the degrees of freedom against undersmoothing, since real noise is not white
_STUDENT_DOF = 4.0

# The columns that the passes keep for each report: its step's F and Q; the filter's gain, 1 / S, innovations and
# covariance; the smoother's information N; and what the report and the step before it say of the noises.
_F, _Q, _GAIN, _WEIGHT, _INNOVATION, _COVARIANCE, _INFORMATION = 0, 4, 10, 13, 14, 17, 23
_MISS, _MISS_DOF, _JERK, _JERK_DOF, _COLUMNS = range(29, 34)
SPREAD_COLUMNS = 13  # the covariance, the information and q


class Smoothing:
    """One run of the smoother over tracks laid end to end. Each begins where `starts` is true."""

    def __init__(self, time_s: Floats, place_m: Floats, starts: Bools, noise_m2: Floats, q: Floats) -> None:
        """`place_m` has three axes. `noise_m2` is the variance of each report, and `q` that of the step before it."""
        self._track, self._noise_m2, self._q = (time_s, place_m, starts), noise_m2, q
        self._kept = np.empty((len(time_s), _COLUMNS))
        self.states = np.empty((len(time_s), 2, 3))  # position and velocity, by axis
        _discretise(time_s, starts, self._kept)

    def smooth(self, informed: bool = False) -> None:
        """Fill in `states`. Only an `informed` run can be asked for its `spread`."""
        _filter(*self._track, self._noise_m2, self._q, self._kept, self.states)
        _smooth(self._track[2], self._noise_m2, self._q, self._kept, self.states, informed)

    def adapt(self, dimensions: int, least_m2: Floats, most_m2: Floats, most_q: Floats) -> None:
        """Estimate both noises along the track by Fellner-Schall updates, and give outliers Student's t weights.

        The likelihood takes errors that last for a few reports for motion, and manoeuvres between sparse reports
        for noise. Hence the bounds.
        """
        kept, starts, heard = self._kept, self._track[2], self._noise_m2 < UNHEARD_M2
        usual_m2 = least_m2
        for round_ in range(_ROUNDS):
            self.smooth(informed=True)
            q = _pooled(self._q, kept[:, _JERK] / (dimensions * _CAUTION), kept[:, _JERK_DOF], starts, _Q_POOL)
            self._q = np.fmin(np.fmax(q, _LEAST_Q), most_q)
            if round_ >= _ROUNDS_OF_Q_ALONE:  # or a manoeuvre that q has yet to allow for would pass for noise
                miss_m2 = kept[:, _MISS] * self._noise_m2
                usual_m2 = _pooled(usual_m2, kept[:, _MISS] / dimensions, kept[:, _MISS_DOF], starts, _NOISE_POOL)
                usual_m2 = np.fmin(np.fmax(usual_m2, least_m2), most_m2)
                inflated_m2 = (_STUDENT_DOF * usual_m2 + miss_m2) / (_STUDENT_DOF + dimensions)
                self._noise_m2 = np.where(heard, np.clip(inflated_m2, usual_m2, most_m2), UNHEARD_M2)

    @property
    def spread(self) -> Floats:
        """What `variances` needs of each report."""
        return np.column_stack([self._kept[:, _COVARIANCE:_MISS], self._q])


@formula
def variances(spread: Floats, row: int, since_s: float, until_s: float) -> tuple[float, float, float]:
    """Return the variances of position, velocity and acceleration between a report and the next.

    At a track's last report both times are 0.
    """
    after = row + 1 if since_s + until_s > 0 else row
    f, added = singer(since_s)
    p = predicted_covariance(_symmetric(spread, row, 0), f, added, spread[after, 12])
    if after == row:
        return p[0], p[3], p[5]
    n = information_carried_back(_symmetric(spread, after, 6), singer(until_s)[0])
    return (
        p[0] - squared(n, (p[0], p[1], p[2])),
        p[3] - squared(n, (p[1], p[3], p[4])),
        p[5] - squared(n, (p[2], p[4], p[5])),
    )


@formula
def _symmetric(kept: Floats, row: int, at: int) -> Symmetric:
    return kept[row, at], kept[row, at + 1], kept[row, at + 2], kept[row, at + 3], kept[row, at + 4], kept[row, at + 5]


@formula
def _keep(kept: Floats, row: int, at: int, values: tuple[float, ...]) -> None:
    for place in range(len(values)):
        kept[row, at + place] = values[place]


@kernel
def _discretise(time_s: Floats, starts: Bools, kept: Floats) -> None:
    f, added = singer(0.0)
    for row in range(len(time_s)):
        step_s = 0.0 if starts[row] else time_s[row] - time_s[row - 1]
        if step_s != f[0]:
            f, added = singer(step_s)
        _keep(kept, row, _F, f + added)


@kernel
def _filter(
    time_s: Floats, place_m: Floats, starts: Bools, noise_m2: Floats, q: Floats, kept: Floats, states: Floats
) -> None:
    x = y = z = (0.0, 0.0, 0.0)
    p = first_covariance(1.0, 1.0, 1.0)
    for row in range(len(time_s)):
        if starts[row]:
            x, y, z, step_s = first_states(time_s, place_m, starts, row)
            p = first_covariance(noise_m2[row], step_s, q[row])
        else:
            f = kept[row, _F], kept[row, _F + 1], kept[row, _F + 2], kept[row, _F + 3]
            x, y, z = predicted(x, f), predicted(y, f), predicted(z, f)
            p = predicted_covariance(p, f, _symmetric(kept, row, _Q), q[row])
        gain, weight, p = measured(p, noise_m2[row])
        miss = place_m[row, 0] - x[0], place_m[row, 1] - y[0], place_m[row, 2] - z[0]
        x, y, z = corrected(x, gain, miss[0]), corrected(y, gain, miss[1]), corrected(z, gain, miss[2])
        _keep(kept, row, _GAIN, gain + (weight,) + miss + p)  # noqa: RUF005 (Numba joins tuples with +)
        for order in range(2):
            states[row, order, 0], states[row, order, 1], states[row, order, 2] = x[order], y[order], z[order]


@kernel
def _smooth(starts: Bools, noise_m2: Floats, q: Floats, kept: Floats, states: Floats, informed: bool) -> None:
    adjoints, n = np.zeros((3, 3)), (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for row in range(len(starts) - 1, -1, -1):
        f = kept[row, _F], kept[row, _F + 1], kept[row, _F + 2], kept[row, _F + 3]
        gain, weight = (kept[row, _GAIN], kept[row, _GAIN + 1], kept[row, _GAIN + 2]), kept[row, _WEIGHT]
        p, added = _symmetric(kept, row, _COVARIANCE), _symmetric(kept, row, _Q)
        miss = jerk = 0.0
        for axis in range(3):
            r = adjoints[axis, 0], adjoints[axis, 1], adjoints[axis, 2]
            shift = times(p, r)
            states[row, 0, axis] += shift[0]
            states[row, 1, axis] += shift[1]
            surprise = weight * kept[row, _INNOVATION + axis] - (gain[0] * r[0] + gain[1] * r[1] + gain[2] * r[2])
            r = r[0] + surprise, r[1], r[2]
            miss, jerk = miss + surprise * surprise, jerk + squared(added, r)
            _keep(adjoints, axis, 0, (0.0, 0.0, 0.0) if starts[row] else carried_back(r, f))
        if informed:
            through, precision = times(n, gain), weight + squared(n, gain)
            n = (n[0] - 2 * through[0] + precision, n[1] - through[1], n[2] - through[2], n[3], n[4], n[5])
            trace = added[0] * n[0] + added[3] * n[3] + added[5] * n[5]
            trace += 2 * (added[1] * n[1] + added[2] * n[2] + added[4] * n[4])
            if starts[row]:
                n = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
            heard_m2 = noise_m2[row] if noise_m2[row] < UNHEARD_M2 else 0.0
            evidence = (heard_m2 * miss, heard_m2 * precision, q[row] * jerk, q[row] * trace)
            _keep(kept, row, _INFORMATION, n + evidence)
            n = information_carried_back(n, f)


@kernel
def _pooled(variance: Floats, seen: Floats, expected: Floats, starts: Bools, pool: float) -> Floats:
    """Return each variance as those around it suggest: times the squared disturbances seen, over those expected.

    Evidence fades over `pool` degrees of freedom either way. Where there is none, the variance stays.
    """
    count = len(variance)
    sums, dofs, pooled = np.empty(count), np.empty(count), np.empty(count)
    total = dof = 0.0
    for row in range(count):
        fading = 0.0 if starts[row] else pool / (pool + abs(expected[row]))
        total, dof = fading * total + variance[row] * seen[row], fading * dof + abs(expected[row])
        sums[row], dofs[row] = total, dof
    total = dof = 0.0
    for row in range(count - 1, -1, -1):
        pooled[row] = (sums[row] + total + _PRIOR_DOF * variance[row]) / (dofs[row] + dof + _PRIOR_DOF)
        fading = 0.0 if starts[row] else pool / (pool + abs(expected[row]))
        total, dof = fading * (total + variance[row] * seen[row]), fading * (dof + abs(expected[row]))
    return pooled
