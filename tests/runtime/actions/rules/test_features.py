import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeline.geometry.earth import moved
from wakeline.runtime.actions.rules.features import FEATURES, ITS_MANEUVER, missile_impact_s
from wakeline.runtime.actions.rules.timeline import perceive, situation_timeline
from wakeline.runtime.flight.tasks import MANEUVERS

TIME_S = np.arange(0.0, 30.0, 0.3)


def flight(east_m, north_m, course_deg, alt_m=5000.0, turn_dps=0.0, speed_mps=200.0, lon=10.0):
    """A level turn, or a straight line."""
    rate, start = np.radians(turn_dps) + 1e-9, np.radians(course_deg)
    course = start + rate * TIME_S
    east_m = east_m + speed_mps / rate * (np.cos(start) - np.cos(course))
    north_m = north_m + speed_mps / rate * (np.sin(course) - np.sin(start))
    return np.array(
        np.broadcast_arrays(*moved(45.0, lon, east_m, north_m), alt_m, speed_mps, np.degrees(course) % 360, 0.0)
    )


def features(own, other, row=0):
    return dict(zip(FEATURES, perceive(TIME_S, own, other)[0][row], strict=False))


@pytest.mark.parametrize("lon", [10.0, 180.0])
def test_a_crossing_target_has_the_textbook_angles(lon):
    seen = features(flight(-500, 0, 0, lon=lon), flight(500, 1000, 270, lon=lon))
    names = ("range_m", "bearing_deg", "aspect_deg", "angle_off_deg", "closure_mps")
    assert [seen[name] for name in names] == pytest.approx([1414.2, 45, 135, 90, 282.8], abs=0.2)


@given(st.floats(-5e3, 5e3), st.floats(500, 5e3), st.floats(0, 360), st.floats(-12, 12))
def test_a_mirror_changes_nothing_but_the_signed_bearing(east_m, north_m, course_deg, turn_dps):
    seen = features(flight(0, 0, 0, turn_dps=5), flight(east_m, north_m, course_deg, 5300, turn_dps), row=3)
    mirrored = features(flight(0, 0, 0, turn_dps=-5), flight(-east_m, north_m, -course_deg, 5300, -turn_dps), row=3)
    assert mirrored == pytest.approx(seen | {"bearing_deg": -seen["bearing_deg"]}, abs=0.01, nan_ok=True)


@pytest.mark.parametrize(
    ("north_m", "course_deg", "alt_m", "situation"),
    [
        (1000, 0, 5000, "short attack"),
        (-1000, 0, 5000, "short defend"),
        (5000, 180, 5000, "medium approach"),
        (-9000, 180, 5000, "long split"),
        (300, 90, 3500, "short higher"),
        (300, 90, 6500, "short lower"),
        (-1000, 100, 5000, "short neutral"),
    ],
)
def test_each_situation_is_named(north_m, course_deg, alt_m, situation):
    first = situation_timeline(TIME_S, flight(0, 0, 0), flight(0, north_m, course_deg, alt_m))[0]
    assert f"{first.band} {first.position}" == situation


def test_a_range_that_jitters_about_a_band_edge_is_one_situation():
    jitter_m = np.random.default_rng(0).normal(0, 120, len(TIME_S))
    assert len(situation_timeline(TIME_S, flight(0, 0, 0), flight(0, 2500 + jitter_m, 0))) == 1


def test_a_percept_owes_nothing_to_later_samples():
    own, other = flight(0, 0, 0), flight(0, 2000, 0, turn_dps=10)
    changed = np.concatenate([other[:, :50], flight(900, 0, 90)[:, 50:]], axis=1)
    assert np.array_equal(perceive(TIME_S, own, other)[0][:50], perceive(TIME_S, own, changed)[0][:50], equal_nan=True)


@pytest.mark.parametrize(("turn_dps", "name"), [(0, "straight"), (-8, "turn_left"), (20, "extreme_turn_right")])
def test_the_opponents_manoeuvre_is_named(turn_dps, name):
    percepts, _ = perceive(TIME_S, flight(0, 0, 0), flight(0, 2000, 0, turn_dps=turn_dps))
    assert MANEUVERS[int(percepts[10, ITS_MANEUVER])] == name


def test_a_steady_turn_is_predicted_along_its_arc():
    _, moves_m = perceive(TIME_S, flight(0, 0, 0), flight(0, 2000, -90, turn_dps=15))
    radius_m = 200 / np.radians(15)  # at 6 s it heads north, and 3 s later it has turned by 45°
    assert moves_m[20] == pytest.approx([radius_m * (1 - 0.5**0.5), radius_m * 0.5**0.5, 0], abs=8)


@pytest.mark.parametrize(("course_deg", "impact_s"), [(180, 5.0), (90, 60.0), (0, 60.0)])
def test_only_a_missile_that_is_coming_has_a_time_to_impact(course_deg, impact_s):
    own, missile = flight(0, 0, 0)[:, 0].copy(), flight(0, 5000, course_deg, speed_mps=800)[:, 0].copy()
    assert missile_impact_s(own, missile) == pytest.approx(impact_s, abs=0.01)
