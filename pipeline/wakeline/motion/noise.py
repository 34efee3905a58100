"""How often a track is reported, how fast it goes and how far its positions scatter, from a few probes along it."""

from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, formula, kernel
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.earth import MEAN_RADIUS_M, POLAR_LAT, offset_m
from wakeline.geometry.units import FOOT_M
from wakeline.motion.kalman import MANEUVER_S

CLOCK_SLOP_S = 0.5  # many sources round their times to the second, or stamp a position when they pass it on
RECEIVER_M = 5.0  # a satellite receiver's usual error
_STRIDES = (1, 2, 4)
_DEGREE_M = np.radians(1.0) * MEAN_RADIUS_M
_CHI_SQUARED = np.array([0.455, 1.323])  # its median and upper quartile
_COARSEST_HEIGHT_M = 100 * FOOT_M  # a transponder's step. In a level track, a greater change is a spike


class Habits(NamedTuple):
    """One value for each track; 0 where it is too short to show."""

    step_s: Floats  # the usual time between reports
    speed_mps: Floats  # when it is going well: about the upper quartile
    noise_m: Floats  # the standard deviation of a position along the track, where a poor clock adds to it
    height_noise_m: Floats


def habits_of(
    time_s: Floats, lat: Floats, lon: Floats, alt_m: Floats, firsts: Ints, stops: Ints, probes: int = 31
) -> Habits:
    """Return the habits of the tracks with rows `firsts[k]:stops[k]`.

    A third divided difference of the distance run cancels any turn and any steady acceleration, and leaves the noise.
    Between sparse reports it leaves changes of speed too. Those grow when every second report is taken, while noise
    stays the same, so the ratio tells the noise's share. A poor clock's error comes and goes, and may last for some
    reports. So up to what a clock can explain, the upper quartile counts, and so does every second report.
    """
    habits = _probe(time_s, lat, lon, alt_m, firsts, stops, probes)
    step_s, speed_mps = habits[0, 0], habits[1, 1]
    rough_m2 = habits[2:].reshape(len(_STRIDES), 2, 2, -1) / _CHI_SQUARED[:, None]
    near_m2, wide_m2 = rough_m2[:-1], np.maximum(np.maximum(rough_m2[:-1], rough_m2[1:]), 1e-30)
    along_m, up_m = np.moveaxis(np.sqrt(near_m2) * near_m2 / wide_m2, 1, 0)  # each by stride, quantile and track
    clock_m = np.minimum(along_m[:, 1].max(axis=0), CLOCK_SLOP_S * speed_mps)
    # Between reports that are a whole manoeuvre apart, no ratio tells; little more than a receiver's error is believed.
    believed_m = np.maximum(along_m[0, 0] / np.hypot(1.0, (step_s / MANEUVER_S) ** 2), RECEIVER_M)
    return Habits(
        step_s,
        speed_mps,
        np.maximum(np.minimum(along_m[0, 0], believed_m), clock_m),
        np.minimum(up_m[0, 1], _COARSEST_HEIGHT_M),
    )


@formula
def _quantiles(values: Floats, count: int) -> tuple[float, float]:
    """Return the median and upper quartile, sorting in place. Numba's own sort takes seconds to compile."""
    for last in range(1, count):
        value, place = values[last], last
        while place > 0 and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value
    return (values[count // 2], values[3 * count // 4]) if count else (0.0, 0.0)


@formula
def _leg_m(lat: Floats, lon: Floats, row: int, other: int, cos_lat: float) -> float:
    """Return the distance between near rows; away from the poles that needs no trigonometry."""
    east_m, north_m = wrap_180(lon[other] - lon[row]) * cos_lat * _DEGREE_M, (lat[other] - lat[row]) * _DEGREE_M
    if abs(lat[row]) > POLAR_LAT:
        east_m, north_m = offset_m(lat[row], lon[row], lat[other], lon[other])
    return float(np.sqrt(east_m * east_m + north_m * north_m))


@formula
def _roughness_m2(
    time_s: Floats, lat: Floats, lon: Floats, alt_m: Floats, row: int, stride: int, cos_lat: float
) -> tuple[float, float]:
    """Return the squared third differences of distance run and of height, scaled so that white noise keeps its size."""
    run_m = along = up = gain = 0.0
    for other in range(row, row + 4 * stride, stride):
        product = 1.0
        for third in range(row, row + 4 * stride, stride):
            product *= 1.0 if third == other else time_s[other] - time_s[third]
        weight = 1.0 / product
        run_m += _leg_m(lat, lon, max(other - stride, row), other, cos_lat)
        along, up, gain = along + weight * run_m, up + weight * (alt_m[other] - alt_m[row]), gain + weight * weight
    return along * along / gain, up * up / gain


@kernel
def _probe(time_s: Floats, lat: Floats, lon: Floats, alt_m: Floats, firsts: Ints, stops: Ints, most: int) -> Floats:
    """Return the median and upper quartile of the step, the speed, and the two roughnesses at each stride."""
    size = 2 + 2 * len(_STRIDES)
    habits, probes, counts = np.zeros((size, 2, len(firsts))), np.zeros((size, most)), np.zeros(size, np.int64)
    for track in range(len(firsts)):
        first, rows = firsts[track], stops[track] - firsts[track]
        span, cos_lat = min(rows - 1, 3), np.cos(np.radians(lat[first]))
        count = min(rows - span, most) if span else 0
        for habit in range(size):
            counts[habit] = count if habit < 2 else 0
        for probe in range(count):
            row = first + probe * (rows - span) // count
            probes[0, probe] = time_s[row + 1] - time_s[row]
            probes[1, probe] = _leg_m(lat, lon, row, row + span, cos_lat) / (time_s[row + span] - time_s[row])
            for place, stride in enumerate(_STRIDES):
                if rows > 6 * max(stride // 2, 1) and row + 3 * stride < stops[track]:
                    both_m2 = _roughness_m2(time_s, lat, lon, alt_m, row, stride, cos_lat)
                    for part in range(2):
                        if both_m2[part] > 0:  # a value that stands still says nothing of its rounding
                            habit = 2 + 2 * place + part
                            probes[habit, counts[habit]] = both_m2[part]
                            counts[habit] += 1
        for habit in range(size):
            habits[habit, 0, track], habits[habit, 1, track] = _quantiles(probes[habit], counts[habit])
    return habits
