import numpy as np
import pandas as pd
import pytest

from synthetic.crossings import DOG_LEG_M, crossing, track
from synthetic.escort import escort
from wakeline.evaluation.baselines import baseline_errors_m
from wakeline.selection.demonstrations import select

RADIUS_M, SPEED_MPS = 500.0, 5.0


def test_on_a_circle_each_baseline_misses_by_what_geometry_says():
    time_s = np.arange(601)
    angle = SPEED_MPS * time_s / RADIUS_M
    (whole,) = select(track("a", time_s, RADIUS_M * np.sin(angle), RADIUS_M * np.cos(angle)), entity="a")
    shown, judged = (whole.between(whole.start_s + at_s, whole.start_s + at_s + 200) for at_s in (50, 350))
    angle = angle[:201:10]
    expected_m = {
        "hold_course": RADIUS_M * np.hypot(angle - np.sin(angle), 1 - np.cos(angle)).mean(),
        "lying_still": 2 * RADIUS_M * np.sin(angle / 2).mean(),
        "nearest_replays": 0,
    }
    found_m = baseline_errors_m([shown], judged)
    assert found_m.pop("hold_turn") < 0.1 * expected_m["hold_course"]  # the start's turn rate is only an estimate
    assert found_m == pytest.approx(expected_m, abs=8.0)


def test_a_replay_is_not_turned_to_a_start_that_points_elsewhere():
    swerving = np.array([(-100, -100), *DOG_LEG_M])
    *shown, judged = select(pd.concat([crossing(1), crossing(2), crossing(3, swerving)]), entity="ferry")
    assert baseline_errors_m(shown, judged)["nearest_replays"] < 200  # turned by 45°, it would be kilometres


def test_replays_take_up_a_trip_in_its_middle():
    *shown, judged = select(pd.concat([crossing(day) for day in range(6)]), entity="ferry")
    assert baseline_errors_m(shown, judged.between(judged.start_s + 500, judged.end_s))["nearest_replays"] < 40


@pytest.mark.parametrize(("held_out_m", "expected_m"), [(150, 8), (250, 93)])
def test_the_fixed_station_is_where_the_person_lay_in_training(held_out_m, expected_m):
    """The boat wanders by 8 m. From 100 m further out, the station is joined with a time constant of 80 s in 1,200."""
    traces = pd.concat([escort(1), escort(2, range_m=held_out_m)])
    shown, judged = select(traces, entity="boat", roles={"leader": "ship"})
    assert baseline_errors_m([shown], judged)["fixed_station"] == pytest.approx(expected_m, abs=7)
