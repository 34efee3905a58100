import numpy as np
import pytest

from synthetic.routines.marking import demonstration
from synthetic.routines.script import Boat, Order, perform, ship_track
from wakeline.learning.limits import estimate_limits

BOAT = Boat(top_mps=12, acceleration_mps2=0.6, turn_dps=8)


@pytest.fixture(scope="module")
def slalom():
    marks = (1500j, 1200 + 500j, 2000 + 2000j, 500 + 1500j)
    orders = [
        Order("wait", ("time", 60)),
        *(Order("move_to", point=mark) for mark in marks),
        Order("wait", ("time", 60)),
    ]
    return perform(orders, {}, 0j, 0, 1500, BOAT).tracks


@pytest.mark.parametrize(("every_s", "noise_m"), [(1, 0), (1, 3), (5, 3)])
def test_limits_are_near_the_boats_true_ones(slalom, every_s, noise_m):
    limits = estimate_limits([demonstration(slalom, every_s=every_s, noise_m=noise_m)])
    assert limits.max_speed_mps == pytest.approx(12, rel=0.15)
    assert (limits.acceleration_mps2, limits.turn_rate_dps) == pytest.approx((0.6, 8), rel=0.35)


def test_sparse_reports_do_not_make_a_boat_sluggish(slalom):
    limits = estimate_limits([demonstration(slalom, every_s=90)])
    assert limits.max_speed_mps >= 12
    assert limits.turn_rate_dps > 4


def test_one_bad_fix_is_no_burst_of_speed(slalom):
    track = slalom["boat"].copy()
    track[300] += 800
    assert estimate_limits([demonstration({"boat": track})]).max_speed_mps < 15


def test_a_straight_run_still_leaves_the_vehicle_able_to_turn():
    assert estimate_limits([demonstration({"boat": ship_track(0j, 40, 8, 600)}, noise_m=0)]).turn_rate_dps > 0.5


def test_an_aircrafts_load_is_that_of_its_tightest_turn():
    circle = 1020 * np.exp(1j * np.arange(120) * 200 / 1020)  # 200 m/s on this radius is 4 g sideways
    shown = demonstration({"boat": circle}, every_s=1, noise_m=0, heights_m={"boat": 5000})
    assert estimate_limits([shown]).load_g == pytest.approx(np.hypot(4, 1), rel=0.05)


def test_a_glider_that_circles_in_four_reports_keeps_its_speed():
    circle = 130 * np.exp(1j * np.arange(400) * 30 / 130)
    shown = demonstration({"boat": circle}, every_s=7, noise_m=0, heights_m={"boat": 900})
    assert estimate_limits([shown]).max_speed_mps == pytest.approx(30, rel=0.15)
