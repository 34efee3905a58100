import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from pydantic import ValidationError

from synthetic.drawn_tracks import drawn
from synthetic.voyage import Voyage, at, craft, land
from wakeline import api
from wakeline.geometry.earth import offset_m
from wakeline.runtime.actions.orbit.action import Orbit
from wakeline.runtime.spec import ControllerSpec

LIMITS = {"kind": "air", "max_speed_mps": 150, "acceleration_mps2": 4, "turn_rate_dps": 15, "load_g": 3}
STRAIGHT = drawn("jet", 100, [(0, 0), (900, 0)], at=(0, 0, 3000))


def flown(orbit, track=STRAIGHT, start_s=20, end_s=900, runs=1, then=()):
    """Return the rows of each run, with their places from the start as east + i·north."""
    steps = [{"id": "orbit", "orbit": orbit, "next": [step["id"] for step in then]}, *then]
    spec = ControllerSpec.model_validate({"limits": LIMITS, "steps": steps})
    rows = api.replay(track, controller=spec, entity="jet", start=start_s, end=end_s, runs=runs).traces
    east_m, north_m = offset_m(rows.lat.iloc[0], rows.lon.iloc[0], rows.lat.to_numpy(), rows.lon.to_numpy())
    return [run for _, run in rows.assign(place_m=east_m + 1j * north_m).groupby("recording")]


def turns(run):
    return np.diff(np.unwrap(run.course_deg, period=360)[[0, -1]])[0] / 360


def circling(vehicle, start_m, heading_deg, duration_s=900, **keys):
    voyage = Voyage.of(duration_s, craft("boat", vehicle, start_m, (heading_deg, 5), {"orbit": at(0, 0) | keys}))
    return voyage.position_m["boat"][-duration_s // 3 :], voyage.course_deg["boat"][-duration_s // 3 :]


@pytest.mark.parametrize("start_m", [(0, 0), (150, 0), (-900, 400)], ids=["centre", "inside", "outside"])
@pytest.mark.parametrize("heading_deg", [0, 180])
def test_boat_settles_on_the_circle_from_anywhere(start_m, heading_deg):
    place_m, course_deg = circling("rhib", start_m, heading_deg, radius_m=200, hand="right", speed_mps=8)
    assert np.abs(place_m) == pytest.approx(200, abs=5)
    assert np.diff(np.unwrap(course_deg, period=360)) == pytest.approx(np.degrees(8 / 200), abs=0.2)


def test_racetrack_has_its_length_and_width():
    place_m, _ = circling("tug", (0, -800), 0, 2100, radius_m=150, leg_m=600, leg_deg=90, speed_mps=5)
    assert sorted([np.ptp(place_m.real), np.ptp(place_m.imag)]) == pytest.approx([300, 900], abs=20)


def test_ship_that_cannot_turn_so_tightly_goes_round_wider():
    place_m, _ = circling("ferry", (0, -1500), 0, 1500, radius_m=20)
    assert np.ptp(np.abs(place_m)) < 20 < 120 < np.abs(place_m).min()


@pytest.mark.parametrize("filters", [[], ["avoid_entities"]])
def test_boat_circles_a_ship_under_way_at_her_own_speed(filters):
    orbit = {"orbit": {"target": "ship", "radius_m": 500, "speed_mps": 10}}
    voyage = Voyage.of(
        1200, craft("ship", "ferry", (0, 0), (90, 4)), craft("boat", "rhib", (0, -900), (0, 5), orbit, *filters)
    )
    offset_m = voyage.seen_from("ship", "boat")[300:]
    assert np.abs(offset_m) == pytest.approx(500, abs=25)
    assert np.ptp(np.unwrap(np.angle(offset_m))) > 4 * np.pi
    assert voyage.speed_mps["boat"][300:] == pytest.approx(10, abs=0.5)


def test_thermal_drifts_and_climbs_from_where_it_begins():
    lap = {"radius_m": 6000 / (2 * np.pi), "speed_mps": 100}  # a minute
    (run,) = flown(lap | {"climb_mps": 2, "drift_mps": 10, "drift_deg": 90})
    early, late = run.iloc[120], run.iloc[720]
    assert late.place_m - early.place_m == pytest.approx(6000, abs=150)
    assert late.alt_m - early.alt_m == pytest.approx(1200, abs=20)


def test_climb_ends_at_the_height():
    (run,) = flown({"radius_m": 1000, "climb_mps": 2, "alt_m": 3500})
    assert run.alt_m.iloc[[100, -1]].tolist() == pytest.approx([3200, 3500], abs=10)


def test_step_ends_after_its_laps():
    (run,) = flown({"radius_m": 1000, "laps": 3}, then=[{"id": "on", "steer": {}}])
    assert turns(run) == pytest.approx(-3, abs=0.1)


def test_either_hand_is_shared_out_over_the_runs():
    runs = flown({"radius_m": 1000, "hand": "either", "left_share": 0.7}, end_s=60, runs=10)
    assert sum(turns(run) < 0 for run in runs) == 7


def test_either_hand_keeps_the_turn_that_it_is_in():
    right = drawn("jet", 100, [(0, 0), (120, 720)], at=(0, 0, 3000))
    (run,) = flown({"radius_m": 955, "hand": "either", "left_share": 1}, right, end_s=80)
    assert turns(run) == pytest.approx(1, abs=0.05)


def test_runs_spread_as_written_and_one_alone_is_the_usual():
    orbit = {"radius_m": 1000, "climb_mps": 3, "spread": {"climb_mps": 1}}
    climbs_mps = [[np.ptp(run.alt_m) / 200 for run in flown(orbit, end_s=220, runs=runs)] for runs in (1, 20)]
    assert (*climbs_mps[0], np.mean(climbs_mps[1]), np.std(climbs_mps[1])) == pytest.approx((3, 3, 1), abs=0.1)


def test_aircraft_on_a_leg_keeps_to_it_although_it_is_off_the_usual_one():
    # The usual northbound leg is 300 m west of her, and ends 8 km ahead.
    middle = drawn("middle", 0, [(0, 0), (1, 0)], at=(-2300, 2000, 0)).iloc[0]
    orbit = {"lat": middle.lat, "lon": middle.lon, "radius_m": 2000, "leg_m": 16_000, "leg_deg": 0}
    (run,) = flown(orbit | {"spread": {"across_m": 400}}, end_s=140)
    assert np.abs(run.place_m.to_numpy().real[:75]).max() < 30
    assert turns(run) == pytest.approx(-40 * 100 / 2000 / (2 * np.pi), abs=0.03)


def test_routine_is_joined_at_the_orbit_that_the_boat_is_on():
    steps = [
        {"id": "out", "move_to": at(5000, 5000), "next": "round"},
        {"id": "round", "orbit": at(0, 0) | {"radius_m": 300}},
    ]
    spec = ControllerSpec.model_validate({"steps": steps})
    track = drawn("boat", 6, [(0, 0), (314, -360)], at=(300, 0, 0), origin=tuple(at(0, 0).values()))
    run = api.replay(track, controller=spec, entity="boat", start=40, vehicle="rhib")
    assert "joined_routine" in run.events.event.tolist()
    assert turns(run.traces) == pytest.approx(-274 / 314, abs=0.05)


@pytest.mark.parametrize(
    ("keys", "cure"),
    [
        ({"lat": 1}, "both lat and lon"),
        ({"lat": 1, "lon": 1, "target": "ship"}, "one centre"),
        ({"drift_mps": 1}, "Add drift_deg"),
        ({"drift_mps": 1, "drift_deg": 0, "target": "ship"}, "Remove the drift"),
        ({"drift_mps": 9, "drift_deg": 0, "speed_mps": 5}, "makes no way"),
    ],
)
def test_keys_that_contradict_each_other_are_refused(keys, cure):
    with pytest.raises(ValidationError, match=cure):
        Orbit(radius_m=100, **keys)


def test_racetrack_is_explained_as_a_pilot_would():
    orbit = Orbit(lat=47, lon=1, radius_m=12_964, leg_m=55_560, leg_deg=10, speed_mps=216.07, alt_m=7010.4)
    assert orbit.words(airborne=True) == (
        "fly a left-hand racetrack round 47.0000°N 1.0000°E, with legs of 30.0 NM on 010° and 190° and turns of 7.0 NM "
        "radius, at 420 knots (14.9 minutes a lap), level at 7,010 m (23,000 ft)"
    )


def test_scenario_in_the_manual_runs(tmp_path):
    text = re.search(r"```yaml\n(.*?)```", (Path(__file__).parents[3] / "docs/circling.md").read_text(), re.S)[1]
    (tmp_path / "s.yaml").write_text(yaml.safe_dump(yaml.safe_load(text) | {"duration_s": 400}))
    events = api.simulate(tmp_path / "s.yaml").events
    assert set(events.query("event == 'goal'").entity) == {"tanker", "guard"}


def test_boat_that_avoids_land_finds_her_way_to_an_orbit_and_keeps_it_near_the_shore(tmp_path):
    coast = land(tmp_path, (-600, -1500, 600, -1000), (400, -300, 2000, 2000))
    boat = craft(
        "boat", "rhib", (0, -2200), (0, 5), {"orbit": at(0, 0) | {"radius_m": 200, "speed_mps": 8}}, "avoid_land"
    )
    voyage = Voyage.of(1000, boat, land=coast)
    assert voyage.times_s("grounding") == []
    assert np.abs(voyage.position_m["boat"][-300:]) == pytest.approx(200, abs=15)
    assert voyage.speed_mps["boat"][-300:] == pytest.approx(8, abs=1)


def test_turns_that_wander_come_as_often_as_steady_ones():
    orbit = {"radius_m": 25, "speed_mps": 10, "spread": {"along_m": 8, "across_m": 8, "turn_radius_m": 6}}
    limits = {"kind": "air", "max_speed_mps": 15, "acceleration_mps2": 3, "turn_rate_dps": 50, "load_g": 2}
    spec = ControllerSpec.model_validate({"limits": limits, "steps": [{"orbit": orbit}]})
    glide = drawn("wing", 10, [(0, 0), (620, 0)], at=(0, 0, 900))
    run = api.replay(glide, controller=spec, entity="wing", start=20).traces
    assert turns(run) == pytest.approx(-600 * 10 / (2 * np.pi * 25), rel=0.04)
