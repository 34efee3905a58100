"""Berthing, current and wind, and entities that are stuck."""

import json

import numpy as np
import pytest
from pyproj import Geod

from synthetic.crossings import ORIGIN, lat_lon
from wakeline import api
from wakeline.errors import WakelineError


def place(east_m, north_m):
    return dict(zip(("lat", "lon"), map(float, lat_lon(east_m, north_m)), strict=True))


def run(vehicle, behaviors=(), start=None, duration_s=600, **keys):
    """Return the entity's rows, with east and north of the origin, and the events."""
    entity = {"id": "own", "vehicle": vehicle, "start": place(0, 0) | (start or {}), "behaviors": list(behaviors)}
    rows, events = api.simulate({"duration_s": duration_s, "entities": [entity], **keys})
    bearing_deg, _, range_m = Geod(ellps="WGS84").inv(
        0 * rows.lon + ORIGIN[1], 0 * rows.lat + ORIGIN[0], rows.lon, rows.lat
    )
    angle = np.radians(bearing_deg)
    return rows.assign(east_m=range_m * np.sin(angle), north_m=range_m * np.cos(angle)), list(events["event"])


def land(folder, *corners_m):
    lat, lon = lat_lon(*np.transpose([*corners_m, corners_m[0]]))
    (folder / "land.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [np.c_[lon, lat].tolist()]}))
    return str(folder / "land.geojson")


def off_deg(angle_deg, wanted_deg):
    return np.abs((angle_deg - wanted_deg + 180) % 360 - 180)


@pytest.mark.parametrize("vehicle", ["tug", "ferry"])
def test_a_ship_backs_her_distance_with_her_head_kept_and_then_swings_on_the_spot(vehicle):
    steps = [{"id": "back", "go_astern": {"distance_m": 150}}, {"after": "back", "turn_short": {"heading_deg": 120}}]
    rows, _ = run(vehicle, steps)
    backing, last = rows[rows.speed_mps > 0.5], rows.iloc[-1]
    assert off_deg(backing.heading_deg, 0).max() < 3
    assert off_deg(backing.course_deg, 180).max() < 3
    assert (last.east_m, last.north_m, last.speed_mps) == pytest.approx((0, -150, 0), abs=6)
    assert off_deg(last.heading_deg, 120) < 5


def test_a_ship_backs_stern_first_to_a_berth_on_her_quarter():
    last = run("tug", [{"go_astern": place(100, -200)}])[0].iloc[-1]
    assert (last.east_m, last.north_m) == pytest.approx((100, -200), abs=8)
    assert off_deg(last.heading_deg, 333) < 15


@pytest.mark.parametrize(
    ("vehicle", "keys", "cause"),
    [("tug", {}, "either distance_m, or lat and lon"), ("fighter", {"distance_m": 10}, "only a ship")],
)
def test_going_astern_with_no_goal_or_in_the_air_is_refused(vehicle, keys, cause):
    with pytest.raises(WakelineError, match=cause):
        run(vehicle, [{"go_astern": keys}], {"alt_m": 1000 * (vehicle == "fighter")})


@pytest.mark.parametrize(("vehicle", "half_width_m", "head_m"), [("ferry", 30, 80), ("tug", 16, 30)])
def test_a_ship_that_lies_bow_in_backs_out_of_her_slip_and_goes_on(tmp_path, vehicle, half_width_m, head_m):
    sides = [(-half_width_m, -150), (-half_width_m, head_m), (half_width_m, head_m), (half_width_m, -150)]
    shore = land(tmp_path, (-3000, 900), (-3000, -150), *sides, (3000, -150), (3000, 900))
    rows, events = run(vehicle, [{"move_to": place(800, -2000)}, "avoid_land"], duration_s=1500, land=shore)
    assert not {"grounding", "no_progress"} & set(events)
    assert off_deg(rows.heading_deg[rows.north_m > -140], 0).max() < 5
    assert (rows.east_m.iloc[-1], rows.north_m.iloc[-1]) == pytest.approx((800, -2000), abs=60)


def test_a_ship_with_nothing_to_do_is_set_by_the_current_and_blown_to_leeward():
    weather = {"current": {"speed_mps": 1, "toward_deg": 90}, "wind": {"speed_mps": 10, "from_deg": 180}}
    last = run("ferry", start={"speed_mps": 5}, **weather)[0].iloc[-1]
    assert (last.east_m, last.north_m, last.heading_deg) == pytest.approx((600, 3180, 0), abs=2)
    assert (last.speed_mps, last.course_deg) == pytest.approx(
        (np.hypot(1, 5.3), np.degrees(np.arctan2(1, 5.3))), abs=0.01
    )


@pytest.mark.parametrize(("ordered_mps", "made_mps"), [(4, 4), (20, np.sqrt(7.5**2 - 2**2))])
def test_a_ship_steers_up_into_a_current_to_make_her_course_good(ordered_mps, made_mps):
    steer = {"steer": {"course_deg": 0, "speed_mps": ordered_mps}}
    last = run("tug", [steer], current={"speed_mps": 2, "toward_deg": 90})[0].iloc[-1]
    assert (off_deg(last.course_deg, 0), last.speed_mps) == pytest.approx((0, made_mps), abs=0.1)
    assert off_deg(last.heading_deg, -np.degrees(np.arctan2(2, made_mps))) < 0.5


def test_a_ship_that_has_arrived_stems_the_current():
    rows, _ = run("tug", [{"move_to": place(0, 600)}], duration_s=900, current={"speed_mps": 1, "toward_deg": 90})
    assert np.hypot(rows.east_m, rows.north_m - 600)[600:].max() < 50
    assert off_deg(rows.heading_deg.iloc[-1], 270) < 5


@pytest.mark.parametrize("vehicle", ["fighter", "jsbsim:f16"])
def test_the_wind_carries_an_aircraft(request, vehicle):
    if vehicle != "fighter":
        request.getfixturevalue("jsbsim")
    start = {"alt_m": 3000, "speed_mps": 200}
    calm, windy = (
        run(vehicle, start=start, duration_s=30, wind={"speed_mps": speed_mps, "from_deg": 270})[0].iloc[-1]
        for speed_mps in (0, 20)
    )
    assert (windy.east_m - calm.east_m, windy.north_m - calm.north_m) == pytest.approx((600, 0), abs=5)


def test_a_ship_that_cannot_make_way_says_so_once():
    _, events = run(
        "sailboat", [{"move_to": place(0, 5000)}], duration_s=2000, current={"speed_mps": 4, "toward_deg": 180}
    )
    assert events.count("no_progress") == 1


@pytest.mark.parametrize(
    "step", ["wait", {"steer": {"speed_mps": 3, "turn_rate_dps": 1.2}}, {"move_to": place(0, 500)}]
)
def test_waiting_circling_and_lying_at_the_goal_are_not_being_stuck(step):
    assert "no_progress" not in run("tug", [step], duration_s=2000)[1]
