"""Gating: the reports that the smoother must not believe, and the jumps after which it starts afresh."""

import math

from wakeline.compiled import Bools, Floats, formula, kernel
from wakeline.motion.kalman import State, corrected, first_covariance, measured, predicted, predicted_covariance, singer
from wakeline.motion.noise import CLOCK_SLOP_S

UNHEARD_M2 = 1e30  # the noise of a report that is left out
_GATE = 5.0  # standard deviations of the innovation
_JUMP = 50.0
_RETURNED = 0.5  # a report this much nearer to the prediction than the suspect ones shows them to be a fault
_GROWN = 5.0  # a fault leaps to its size. A miss that grows to this many times its first is a manoeuvre, such as a loop
_LONGEST_FAULT_S, _LONGEST_FAULT_REPORTS = 30.0, 30
_LONGEST_LAST_FAULT = 2  # reports; at a track's end no return can show that they were a fault

Axes = tuple[State, State, State]


@kernel
def screen(time_s: Floats, place_m: Floats, q: Floats, noise_m2: Floats, starts: Bools, level: bool) -> None:
    """Set the noise of each spike and stale position to `UNHEARD_M2`, and add each jump to `starts`.

    A filter that expects brisk manoeuvres, of intensity `q`, runs along the track. Reports outside its gate, or that
    repeat a `level` position while it is moving, are a fault if the track then returns to the prediction. If it does
    not, they are a manoeuvre or, far outside the gate, a jump.
    """
    x = y = z = (0.0, 0.0, 0.0)
    p, (f, added) = first_covariance(1.0, 1.0, 1.0), singer(0.0)
    faulty_until = 0
    for row in range(len(time_s)):
        slop_m2 = 0.0
        if not starts[row]:
            if time_s[row] - time_s[row - 1] != f[0]:
                f, added = singer(time_s[row] - time_s[row - 1])
            x, y, z = predicted(x, f), predicted(y, f), predicted(z, f)
            p = predicted_covariance(p, f, added, q[row])
            if row >= faulty_until:
                slop_m2 = min(f[0] / 2, CLOCK_SLOP_S) ** 2 / 3 * (x[1] * x[1] + y[1] * y[1] + z[1] * z[1])
                miss_m2, expected_m2 = _miss_m2((x, y, z), place_m, row), p[0] + noise_m2[row] + slop_m2
                stale = level and _repeats(place_m, row) and miss_m2 > _GATE**2 * noise_m2[row]
                deviations = math.sqrt(miss_m2 / expected_m2)
                if stale or deviations > _GATE:
                    faulty_until = _fault_end(time_s, place_m, starts, row, (x, y, z), deviations, stale)
                    starts[row] = faulty_until == row and deviations > _JUMP
        if row < faulty_until:
            noise_m2[row] = UNHEARD_M2
            continue
        if starts[row]:
            x, y, z, step_s = first_states(time_s, place_m, starts, row)
            p = first_covariance(noise_m2[row], step_s, q[row])
        gain, _, p = measured(p, noise_m2[row] + slop_m2)
        x, y = corrected(x, gain, place_m[row, 0] - x[0]), corrected(y, gain, place_m[row, 1] - y[0])
        z = corrected(z, gain, place_m[row, 2] - z[0])


@formula
def first_states(time_s: Floats, place_m: Floats, starts: Bools, row: int) -> tuple[State, State, State, float]:
    """Return a first guess along each axis, from this report and the next, and the time between the two."""
    after = row + 1 if row + 1 < len(time_s) and not starts[row + 1] else row
    step_s = time_s[after] - time_s[row] if after > row else 1.0
    return (
        (place_m[row, 0], (place_m[after, 0] - place_m[row, 0]) / step_s, 0.0),
        (place_m[row, 1], (place_m[after, 1] - place_m[row, 1]) / step_s, 0.0),
        (place_m[row, 2], (place_m[after, 2] - place_m[row, 2]) / step_s, 0.0),
        step_s,
    )


@formula
def _miss_m2(axes: Axes, place_m: Floats, row: int) -> float:
    x, y, z = axes
    return float((place_m[row, 0] - x[0]) ** 2 + (place_m[row, 1] - y[0]) ** 2 + (place_m[row, 2] - z[0]) ** 2)


@formula
def _later_miss_m2(axes: Axes, time_s: Floats, place_m: Floats, first: int, row: int) -> float:
    f, _ = singer(time_s[row] - time_s[first])
    return _miss_m2((predicted(axes[0], f), predicted(axes[1], f), predicted(axes[2], f)), place_m, row)


@formula
def _repeats(place_m: Floats, row: int) -> bool:
    before = place_m[row - 1, 0], place_m[row - 1, 1], place_m[row - 1, 2]
    return bool((place_m[row, 0], place_m[row, 1], place_m[row, 2]) == before)


@formula
def _fault_end(
    time_s: Floats, place_m: Floats, starts: Bools, first: int, axes: Axes, deviations: float, frozen: bool
) -> int:
    """Return the row at which the track returns to the prediction, or `first` if it does not.

    A fault ends in a step. A manoeuvre may cross the prediction too, but it draws near first and then leaves again.
    """
    fault_m2 = first_m2 = worst_m2 = miss_m2 = _miss_m2(axes, place_m, first)
    for row in range(first + 1, first + _LONGEST_FAULT_REPORTS + 1):
        if time_s[row - 1] - time_s[first] > _LONGEST_FAULT_S:
            break
        if row == len(time_s) or starts[row]:
            return row if deviations > _GATE and (frozen or row - first <= _LONGEST_LAST_FAULT) else first
        drew_near, worst_m2 = miss_m2 < _RETURNED**2 * worst_m2, max(worst_m2, miss_m2)
        miss_m2 = _later_miss_m2(axes, time_s, place_m, first, row)
        if frozen and _repeats(place_m, row):
            fault_m2 = first_m2 = miss_m2
        elif miss_m2 < _RETURNED**2 * fault_m2:
            goes_on = row + 1 < len(time_s) and not starts[row + 1]
            crosses = drew_near and goes_on and _later_miss_m2(axes, time_s, place_m, first, row + 1) > fault_m2
            return first if crosses and not frozen else row
        elif deviations > _GATE and miss_m2 < _GROWN**2 * first_m2:
            fault_m2, frozen = min(fault_m2, miss_m2), False
        else:
            break
    return first
