import numpy as np
import pytest

from wakeline.evaluation.traits import traits
from wakeline.geometry.kinds import SEA

TIME_S = np.arange(0.0, 1000.0, 10.0)
DEGREE_M = 111_000.0  # near the equator, to within 0.4 %


def measured(north_m, east_m):
    return traits(TIME_S, np.array([[north_m / DEGREE_M], [east_m / DEGREE_M], [0 * TIME_S]]), SEA)


def test_position_noise_around_a_stop_is_neither_speed_nor_turning():
    found = measured(*np.random.default_rng(0).normal(0, 4, (2, len(TIME_S))))
    assert np.nanmean(found["speed_mps"]) < 0.2
    assert np.isnan(found["turn_rate_dps"]).all()


def test_a_slow_circle_keeps_its_speed_and_turn_rate():
    angle = 0.01 * TIME_S
    found = measured(100 * np.cos(angle), 100 * np.sin(angle))
    assert found["speed_mps"][0, 1:] == pytest.approx(1.0, rel=0.01)
    assert found["turn_rate_dps"][0, 3:-3] == pytest.approx(np.degrees(0.01), rel=0.02)
