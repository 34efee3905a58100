import numpy as np
import pandas as pd
import pytest
from scipy.integrate import cumulative_trapezoid

from synthetic.beams import on_globe
from synthetic.drawn_tracks import drawn, together
from wakeline import api
from wakeline.geometry.earth import distance_m, moved
from wakeline.learning.circling.learn import circles, learn_circling, only_circles
from wakeline.selection.demonstrations import select


def blown(track, east_mps):
    lat, lon = moved(track.lat.to_numpy(), track.lon.to_numpy(), east_mps * seconds(track), 0.0)
    return track.assign(lat=lat, lon=lon)


def seconds(track):
    return (track.time - track.time.iloc[0]).dt.total_seconds().to_numpy()


def thermal(number, hand, step_s):
    """Six turns of 30 s at 30 m/s, climbing at 1.5 m/s in a wind of 5 m/s from the west, between two glides."""
    course, slope_deg = [(0, 40), (25, 40), (205, 40 + hand * 2160), (230, 40 + hand * 2160)], np.degrees(1.5 / 30)
    how = {"climb": slope_deg, "step_s": step_s, "noise_m": 2, "recording": f"climb{number}"}
    return blown(drawn("own", 30, course, at=(9000 * number, 0, 900), **how), 5)


def laps(corners, count, before=(), after=()):
    """Return the course of legs and turns, each given as seconds and degrees turned."""
    return np.cumsum([(0, 0), *before, *corners * count, *after], axis=0).tolist()


RACETRACK = [(120, 0), (60, -180)] * 2  # at 100 m/s, legs of 12 km and a radius of 1,910 m


def learned(*tracks, **how):
    return learn_circling(select(together(*tracks), entity="own", **how))


@pytest.mark.parametrize("step_s", [1, 4, 8])
def test_thermals_of_both_hands_give_one_orbit_that_can_be_anywhere(step_s):
    orbit = learned(*(thermal(number, hand, step_s) for number, hand in enumerate((-1, 1, -1)))).steps[0].orbit
    assert (orbit.hand, orbit.left_share, orbit.lat, orbit.leg_m, orbit.alt_m) == ("either", 0.67, None, 0, None)
    assert (orbit.radius_m, orbit.speed_mps, orbit.climb_mps) == pytest.approx((143, 30, 1.5), rel=0.08)
    assert orbit.drift_mps * np.exp(1j * np.radians(orbit.drift_deg)) == pytest.approx(5j, abs=0.7)


@pytest.mark.parametrize("start_m", [500, 3000])
def test_a_learned_thermal_levels_off_wherever_it_begins(start_m):
    spec = learned(*(thermal(number, 1, 1) for number in range(3)))
    glide = together(drawn("own", 30, [(0, 0), (1800, 0)], at=(0, 0, start_m)))
    gained_m = api.replay(glide, controller=spec, entity="own").traces.alt_m.to_numpy() - start_m
    shown_m = 180 * 1.5
    assert shown_m < gained_m[-1] < 1.6 * shown_m and gained_m.max() < gained_m[-1] + 10
    assert gained_m[100] == pytest.approx(150, rel=0.15)


def test_wind_is_read_from_the_circling():
    steady = blown(drawn("own", 30, [(0, 0), (180, 2160)], at=(0, 0, 900)), 10 * 1852 / 3600)
    assert learned(steady).notes == ["The circling shows a wind of 10 knots from 270°."]


@pytest.mark.parametrize("lasted_s", [360, 450, 730])
@pytest.mark.parametrize("start_s", [0, 70, 150])
def test_racetrack_is_found_wherever_its_laps_are_cut(start_s, lasted_s):
    track = drawn("own", 100, laps(RACETRACK, 3), at=(0, 0, 5000), step_s=5, noise_m=15)
    orbit = learned(track, start=start_s, end=start_s + lasted_s).steps[0].orbit
    assert (orbit.hand, orbit.climb_mps, orbit.drift_mps) == ("left", None, 0)
    assert (orbit.radius_m, orbit.leg_m, orbit.alt_m) == pytest.approx((1910, 12_000, 5000), rel=0.04)
    assert abs(np.sin(np.radians(orbit.leg_deg))) < 0.02
    assert distance_m(orbit.lat, orbit.lon, *on_globe(-1910, 6000)) < 150


def test_one_racetrack_at_several_places_can_be_flown_anywhere():
    tracks = [
        drawn("own", 100, np.add(laps(RACETRACK, 3), (0, 70 * day)), at=(9e4 * day, 0, 5000), recording=f"day{day}")
        for day in range(3)
    ]
    orbit = learned(*tracks).steps[0].orbit
    assert (orbit.lat, orbit.leg_deg, orbit.leg_m) == (None, None, pytest.approx(12_000, rel=0.03))


@pytest.mark.parametrize("roles", [None, {"charge": "ship"}])
def test_boat_that_circles_a_ship_under_way_gets_her_as_a_role(roles):
    boat = blown(drawn("own", 8, [(0, 0), (942, 1440)], at=(-300, 0, 0), step_s=10, noise_m=3), 3)
    spec = learned(boat, drawn("ship", 3, [(0, 90), (942, 90)], step_s=10), roles=roles)
    orbit = spec.steps[0].orbit
    assert (orbit.target, orbit.hand, orbit.alt_m) == ("charge" if roles else "centre", "right", None)
    assert (orbit.radius_m, spec.roles[orbit.target].entities) == (pytest.approx(300, abs=10), ["ship"])


def test_aircraft_that_orbits_alone_learns_that_whoever_else_is_in_the_air():
    own = drawn("own", 150, [(0, 0), (600, -1800)], at=(0, 0, 5000), noise_m=3)
    traces = together(own, drawn("friend", 200, [(0, 0), (600, 40)], at=(50_000, 0, 6000)))
    spec = api.learn(traces, entity="own", end=400)
    assert ([step.kind for step in spec.steps], spec.roles, spec.warnings) == (["orbit"], {}, [])
    run = api.replay(traces, controller=spec, entity="own", start=400).traces.query("entity == 'own'")
    assert distance_m(*run.iloc[-1][["lat", "lon"]], *own.iloc[-1][["lat", "lon"]]) < 200


def test_wingman_of_a_circling_leader_is_left_to_the_other_learners_too():
    pair = [drawn(name, 150, [(0, 0), (600, -1800)], at=(x, 0, 5000)) for name, x in (("own", 0), ("leader", 200))]
    assert not only_circles(select(together(*pair), entity="own"))


def test_spiral_descent_levels_off_where_the_demonstration_did():
    orbit = learned(drawn("own", 60, [(0, 0), (200, 1440)], at=(0, 0, 2000), climb=-np.degrees(5 / 60))).steps[0].orbit
    assert (orbit.climb_mps, orbit.alt_m) == pytest.approx((-5, 1000), rel=0.03)


def sortie(speed_mps, lap, count, **how):
    """Out on a dog-leg, so many laps and a half, and away."""
    return drawn(
        "own", speed_mps, laps(lap, count, [(200, 0), (20, 60), (300, 0)], [*lap[: len(lap) // 2], (500, 0)]), **how
    )


def test_whole_sortie_is_flown_out_round_and_back():
    track = sortie(100, RACETRACK, 4, at=(0, 0, 3000), step_s=2, noise_m=5)
    spec = api.learn(track, entity="own")
    assert [step.kind for step in spec.steps] == ["move_to", "orbit", "move_to"]
    run = (
        api.replay(track, controller=spec, entity="own")
        .traces.set_index("time")
        .reindex(track.time)
        .dropna(subset="lat")
    )
    assert (
        distance_m(run.lat.to_numpy(), run.lon.to_numpy(), *track[["lat", "lon"]].to_numpy()[: len(run)].T).max() < 1500
    )


@pytest.mark.parametrize(("lap", "leg_m"), [([(100, -180)] * 2, 0), ([(100, 0), (100, -180)] * 2, 800)])
def test_network_has_an_orbit_as_one_of_its_steps(lap, leg_m):
    days = [sortie(8, lap, 3, step_s=5, noise_m=4, at=(20 * day, 0, 0), recording=f"day{day}") for day in range(2)]
    steps = api.extract_network(together(*days), entity="own").steps
    (orbit,) = [step.orbit for step in steps[1:-1] if step.orbit]
    assert (steps[0].kind, steps[-1].kind, orbit.hand) == ("move_to", "move_to", "left")
    assert (orbit.radius_m, orbit.leg_m) == pytest.approx((255, leg_m), rel=0.04)


def test_network_has_an_orbit_round_a_ship_under_way():
    # The boat keeps 8 m/s, so her speed past a ship that makes 2 m/s to the east depends on her direction.
    course = np.radians(np.arange(0, 1441, 5))
    past_mps = np.sqrt(8**2 - (2 * np.cos(course)) ** 2) - 2 * np.sin(course)
    time_s = cumulative_trapezoid(300 / past_mps, course, initial=0)
    past = np.c_[time_s, past_mps], np.c_[time_s, np.degrees(course)]
    boat = blown(drawn("own", *past, at=(-300, 0, 0), step_s=10, noise_m=3), 2)
    (step,) = api.extract_network(
        together(boat, drawn("ship", 2, [(0, 90), (1000, 90)], step_s=10)), entity="own"
    ).steps
    assert (step.orbit.target is not None, step.orbit.radius_m) == (True, pytest.approx(300, abs=10))


def test_racetrack_whose_last_lap_strays_still_belongs_to_its_place():
    track = drawn("own", 100, laps(RACETRACK, 6, after=[(30, 0), (60, -180), (200, 0), (60, -180)]), at=(0, 0, 3000))
    assert learned(track).steps[0].orbit.lat == pytest.approx(on_globe(-1910, 6000)[0], abs=0.005)


CIRCUIT_DEG = [(360 * lap + at_s, deg) for lap in range(3) for at_s, deg in ((0, 3), (179, 3), (180, -3), (359, -3))]
STOPS_MPS = [(360 * lap + at_s, mps) for lap in range(3) for at_s, mps in ((0, 0), (30, 0), (50, 6), (340, 6))]
NO_ORBITS = {
    "straight": drawn("own", 100, [(0, 0), (600, 0)], at=(0, 0, 900), noise_m=5),
    "one turn": drawn("own", 100, [(0, 0), (20, 0), (80, 360), (100, 360)], at=(0, 0, 900)),
    "figure of eight": drawn("own", 100, laps([(60, 360), (60, -360)], 4), at=(0, 0, 900)),
    "square patrol": drawn("own", 6, laps([(200, 0), (20, 90)] * 4, 3), step_s=5),
    "triangle patrol": drawn("own", 6, laps([(200, 0), (20, 120)] * 3, 3), step_s=5),
    "up and down a bent channel": drawn(
        "own",
        6,
        laps([(300, 0), (20, 30), (300, 0), (40, -180), (300, 0), (20, -30), (300, 0), (40, -180)], 3),
        step_s=5,
    ),
    "circuits": drawn("own", 40, laps(RACETRACK, 3), at=(0, 0, 300), climb=CIRCUIT_DEG),
    "ferry": drawn("own", STOPS_MPS, laps(RACETRACK, 3), step_s=5),
    "at anchor": drawn("own", 0.1, [(0, 0), (9000, 1440)], step_s=30, noise_m=2),
    "three reports": drawn("own", 6, [(0, 0), (20, 0)], step_s=10),
}


@pytest.mark.parametrize("name", NO_ORBITS)
def test_is_no_orbit(name):
    assert not circles(select(NO_ORBITS[name], entity="own"))


@pytest.mark.parametrize("end_s", [800, None], ids=["one lap", "a lap and a half"])
def test_tanker_beside_another_in_a_simulator_learns_her_racetrack(corpus, end_s):
    traces = api.ingest(corpus / "air/acmi/dcs_air_to_air_trainer.zip.acmi").traces
    spec, real = api.learn(traces, entity="19f02", end=end_s), traces.query("entity == '19f02'")
    run = api.replay(traces, controller=spec, entity="19f02", start=800).traces.query("entity == '19f02'")
    assert ([step.kind for step in spec.steps], spec.roles) == (["orbit", "avoid_entities"], {})
    assert distance_m(*run.iloc[-1][["lat", "lon"]], *real.iloc[-1][["lat", "lon"]]) < 2000  # after 68 km


def test_two_real_thermals_of_opposite_hands_teach_a_climb_from_straight_flight(corpus):
    traces = api.ingest(corpus / "air/igc/napret.igc").traces
    times = pd.to_datetime([f"2016-04-03T{at}Z" for at in ("13:11:30", "13:14:16", "12:45:00", "12:47:39")])
    rows = {"controller": "thermal", "entity": traces.entity.iloc[0], "start": times[::2], "end": times[1::2]}
    spec = api.learn(traces, demonstrations=pd.DataFrame(rows))
    run = api.replay(traces, controller=spec, entity=rows["entity"], start=1200, end=1300).traces
    # The pilot made 17 turns and gained 520 m in those 325 s.
    assert np.ptp(np.unwrap(run.course_deg, period=360)) / 360 == pytest.approx(17 / 3.25, abs=0.7)
    assert np.ptp(run.alt_m) == pytest.approx(520 / 3.25, rel=0.15)
