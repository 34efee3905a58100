import numpy as np
import pytest
from scipy.integrate import quad_vec
from scipy.linalg import expm

from synthetic.beams import on_globe
from synthetic.drawn_tracks import drawn, together
from synthetic.duels.arena import Side, fight
from synthetic.duels.scripts import Looper, Turner
from wakeline.formats.recordings import read_traces
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import AIR, SEA
from wakeline.motion.kalman import MANEUVER_S, singer
from wakeline.motion.pairs import pair
from wakeline.motion.smoothing import Smoothing, variances
from wakeline.motion.tracks import estimate
from wakeline.traces.recording import Recording

DRIFT = np.array([[0, 1, 0], [0, 0, 1], [0, 0, -1 / MANEUVER_S]])


def continuous_model(step_s):
    """Singer's F and Q, by integrating the differential equation."""
    added, _ = quad_vec(lambda t: np.outer(expm(DRIFT * t)[:, 2], expm(DRIFT * t)[:, 2]), 0, step_s)
    return expm(DRIFT * step_s), added


@pytest.mark.parametrize("step_s", [0.04, 1.0, 70.0])
def test_the_discrete_model_is_the_integral_of_the_continuous_one(step_s):
    (f, q), (transition, added) = singer(step_s), continuous_model(step_s)
    assert f == pytest.approx(transition[[0, 0, 1, 2], [1, 2, 2, 2]])
    assert q == pytest.approx(added[np.triu_indices(3)], rel=0.01)


def test_the_smoother_gives_what_solving_for_all_states_at_once_gives():
    time_s, seen_m = np.array([0.0, 3, 5, 9, 10, 16]), np.array([0.0, 31, 48, 99, 104, 181])
    noise_m2, q = 4.0, 0.3
    information = np.diag(np.tile([1 / noise_m2, 0, 0], 6))
    information[2, 2] = 2 / (q * MANEUVER_S)
    for row, step_s in enumerate(np.diff(time_s)):
        transition, added = continuous_model(step_s)
        link = np.hstack([-transition, np.eye(3)])
        information[3 * row : 3 * row + 6, 3 * row : 3 * row + 6] += link.T @ np.linalg.solve(q * added, link)
    covariance = np.linalg.inv(information)
    states = (covariance[:, ::3] @ seen_m / noise_m2).reshape(6, 3)

    run = Smoothing(time_s, np.outer(seen_m, [1, 0, 0]), time_s == 0, np.full(6, noise_m2), np.full(6, q))
    run.smooth(informed=True)
    assert run.states[:, :, 0] == pytest.approx(states[:, :2], abs=1e-3)
    assert variances(run.spread, 2, 0.0, 4.0) == pytest.approx(np.diag(covariance)[6:9], rel=1e-3)


def straight(time_s, speed_mps=200.0):
    return on_globe(speed_mps * np.asarray(time_s), 0 * np.asarray(time_s))


@pytest.mark.parametrize("origin", [(36, -125), (0, 179.99), (-70, 10), (89.99, 0)])
def test_a_standard_turn_has_its_speed_and_rate_anywhere_on_earth(origin):
    recording = Recording(drawn("a", 100, [(0, 0), (120, 360)], at=(0, 0, 1000), origin=origin))
    at = recording.sample(0, recording.first_s[0] + np.arange(5, 115, 0.7))
    assert at.speed_mps == pytest.approx(100, rel=0.01)
    assert at.turn_rate_dps == pytest.approx(3, rel=0.02)


def test_a_loop_at_25_hz_has_its_rate_of_pitch_through_noise():
    time_s, random = np.arange(0, 20, 0.04), np.random.default_rng(0)
    east_m, up_m = 60 * np.array([np.sin(time_s / 2), 2 - np.cos(time_s / 2)]) + random.normal(0, 0.2, (2, 500))
    at = estimate(time_s, *on_globe(east_m, random.normal(0, 0.2, 500)), up_m, AIR).sample(0, time_s[50:-50])
    assert np.hypot(at.turn_rate_dps, at.pitch_rate_dps) == pytest.approx(np.degrees(0.5), rel=0.1)


def test_a_clock_rounded_to_the_second_does_not_shake_the_speed():
    time_s = np.arange(600.0)
    lat, lon = straight(time_s + np.random.default_rng(0).uniform(-0.5, 0.5, 600))
    assert estimate(time_s, lat, lon, 7000, AIR).sample(0, time_s[20:-20]).speed_mps == pytest.approx(200, abs=4)


@pytest.mark.parametrize("reports", [1, 4])
@pytest.mark.parametrize("spike_m", [150, 19_000])
def test_a_spike_in_height_is_no_climb(reports, spike_m):
    time_s, alt_m = np.arange(200.0), np.random.default_rng(0).normal(7000, 2, 200)
    alt_m[100 : 100 + reports] += spike_m
    at = estimate(time_s, *straight(time_s), alt_m, AIR).sample(0, time_s[10:-10])
    assert (np.abs(at.climb_mps).max() < 2, np.abs(at.alt_m - 7000).max() < 5) == (True, True)


@pytest.mark.parametrize(("step_s", "repeats"), [(1, 1), (1, 14), (10, 2)])
def test_stale_positions_are_no_stop(step_s, repeats):
    time_s = step_s * np.arange(100.0)
    fixed_s = np.clip(time_s, None, np.where(time_s <= time_s[50 + repeats], time_s[50], np.inf))
    assert estimate(time_s, *straight(fixed_s), 7000, AIR).sample(0, time_s).speed_mps == pytest.approx(200, rel=0.01)


def test_a_quick_loop_that_returns_to_its_height_is_no_fault():
    loop = drawn("a", 150, [(0, 0), (100, 0)], climb=[(0, 0), (20, 0), (48, 360)], at=(0, 0, 6000))
    recording = Recording(loop)
    assert recording.sample(0, recording.time_s).alt_m == pytest.approx(loop["alt_m"].to_numpy(), abs=10)


def test_a_jump_disturbs_only_its_own_step():
    time_s = np.arange(100.0)
    at = estimate(time_s, *straight(time_s + 300 * (time_s >= 50)), 7000, AIR).sample(0, [48.5, 50.5])
    assert at.speed_mps == pytest.approx(200, rel=0.01)


def test_a_wreck_that_is_still_reported_lies_still():
    time_s = np.arange(0, 100, 0.1)
    at = estimate(time_s, *straight(np.minimum(time_s, 30)), 700, AIR).sample(0, [29, 31, 99])
    assert at.speed_mps == pytest.approx([200, 0, 0], abs=1)


def test_a_ship_that_berths_in_a_silence_does_not_sail_far_past_her_berth():
    time_s = np.append(np.arange(0, 700, 70.0), np.arange(1200, 2000, 70.0))
    lat, lon = straight(np.minimum(time_s, 640), 5.0)
    assert estimate(time_s, lat, lon, 0, SEA).sample(0, np.arange(630, 1200)).lon.max() < lon[-1] + 0.0003  # 27 m


def test_the_uncertainty_covers_the_error_and_grows_between_sparse_reports():
    course = [(0, 0), (900, 0), (1100, 90), (2000, 90), (2300, -30), (4200, 20)]
    truth, sparse = Recording(drawn("a", 6, course)), Recording(drawn("a", 6, course, step_s=70, noise_m=5))
    doubt, at = sparse.uncertainty(0, truth.time_s), sparse.sample(0, truth.time_s)
    errors_m = distance_m(at.lat, at.lon, truth.lat, truth.lon)
    assert 0.7 < np.mean(errors_m < 2.45 * doubt.position_m) <= 1  # the circle that should hold 95 %
    assert np.median(doubt.position_m) < 3 * np.median(errors_m)
    assert doubt.position_m[14 * 70 + 35] > doubt.position_m[14 * 70]


def test_position_noise_is_measured_through_the_manoeuvres():
    slalom = [(time_s, 60 * (-1) ** place) for place, time_s in enumerate(range(0, 3000, 40))]
    assert Recording(drawn("a", 12, slalom, step_s=2, noise_m=7)).noise_m[0] == pytest.approx(7, rel=0.2)


def test_a_stopped_ship_faces_as_she_reports_or_else_as_she_last_sailed():
    speeds = [(0, 5), (300, 5), (400, 0), (900, 0)]
    ships = together(drawn("a", speeds, [(0, 70), (900, 70)]), drawn("b", speeds, [(0, 70), (900, 70)], heading_deg=95))
    recording = Recording(ships)
    bows_deg = recording.bow_deg([[0], [1]], recording.first_s[0] + np.array([100, 800]))
    assert bows_deg == pytest.approx(np.array([[70, 70], [70, 95]]), abs=0.5)


def test_a_pair_is_described_as_a_navigator_would():
    recording = Recording(
        together(drawn("own", 8, [(0, 0), (60, 0)], at=(-300, -400, 0)), drawn("ship", 5, [(0, 90), (60, 90)]))
    )
    seen = pair(*(recording.sample(entity, recording.first_s[0]) for entity in (0, 1)))
    found = (seen.range_m, seen.ahead_m, seen.right_m, seen.off_nose_deg, seen.aspect_deg, seen.closure_mps)
    assert found == pytest.approx((500, -300, 400, 36.9, 126.9, 8 * 0.8 - 5 * 0.6), rel=0.02)


def test_a_real_aircrafts_estimated_velocity_is_the_one_that_it_broadcast(corpus):
    recording = Recording(read_traces(corpus / "air" / "tables" / "opensky_dlr_sample.csv"))
    at = recording.sample(0, recording.time_s)
    assert np.nanpercentile(np.abs(at.speed_mps - recording.column("speed_mps")), 95) < 3
    assert np.nanpercentile(np.abs(wrap_180(at.course_deg - recording.column("course_deg"))), 95) < 1.5


def test_a_hard_pull_up_that_later_crosses_the_filters_prediction_is_no_spike():
    duels = fight(Side(Looper), Side(Turner), 10, 300, 11, spread_m=600)  # Immelmanns at a steady 280 m/s
    for lat, lon, alt_m in np.moveaxis(duels.motion[:3, :, 0], 2, 0):
        at = estimate(duels.time_s, lat, lon, alt_m, AIR).sample(0, duels.time_s)
        assert at.speed_mps == pytest.approx(280, abs=10)
