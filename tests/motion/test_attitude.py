import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from wakeline.motion.attitude import rotation_at

LEVEL = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, 1]])  # forward, right and up, heading north
TIME_S = np.arange(0, 30, 0.1)


def turned_about(axis, angles):
    """Return the axes after turning about one of them: forward is a roll, and right a pitch."""
    return np.array([Rotation.from_rotvec(np.outer(angles, LEVEL[axis])).apply(each).T for each in LEVEL])


def test_a_loop_has_one_pitch_rate_through_the_vertical():
    rotation = rotation_at(TIME_S, turned_about(1, 0.3 * TIME_S), TIME_S[5:-5], 0.6)
    assert pytest.approx(np.tile([0, 0.3, 0], (290, 1)), abs=1e-3) == rotation.rates.T


def test_a_quickening_roll_has_its_acceleration():
    rotation = rotation_at(TIME_S, turned_about(0, 0.05 * TIME_S**2), np.array([10.0, 20.0]), 0.6)
    assert rotation.rates[0] == pytest.approx([1, 2], rel=0.01)
    assert rotation.accelerations[0] == pytest.approx([0.1, 0.1], rel=0.02)


def test_noise_is_smoothed_more_than_by_the_window_alone():
    noise = np.radians(0.5)
    reported = Rotation.from_rotvec(np.random.default_rng(0).normal(0, noise, (len(TIME_S), 3)))
    axes = np.array([reported.apply(each.T).T for each in turned_about(1, 0.3 * TIME_S)])
    rates = rotation_at(TIME_S, axes, TIME_S[10:-10], 0.6).rates
    assert np.std(rates[1]) < 0.5 * noise * np.sqrt(2) / 0.6


def test_nothing_is_known_across_a_gap_or_beyond_the_ends():
    time_s = TIME_S[(TIME_S < 10) | (TIME_S > 15)]
    rotation = rotation_at(time_s, turned_about(1, 0.3 * time_s), np.array([-5, 0.1, 5, 9.8, 12, 20, 29.8, 40]), 0.6)
    assert np.flatnonzero(np.isfinite(rotation.rates[1])).tolist() == [2, 5]
    assert np.flatnonzero(np.isfinite(rotation.axes[0][0])).tolist() == [2, 5]
