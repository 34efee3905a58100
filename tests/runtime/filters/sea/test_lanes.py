import numpy as np
import pytest

from synthetic.voyage import Voyage, at, craft, land
from wakeline.geometry.angles import wrap_180

NORTH = [(0, north_m) for north_m in range(-2000, 2001, 400)]
WINDING = [(600 * np.sin(north_m / 1200), north_m) for north_m in range(-2000, 2001, 400)]


def along(name, points, *behaviors, vehicle="tug", speed_mps=5, **keys):
    move = {**at(*points[-1]), "via": [at(*point) for point in points[1:-1]], "speed_mps": speed_mps, **keys}
    heading_deg = np.degrees(np.arctan2(*np.subtract(points[1], points[0])))
    return craft(name, vehicle, points[0], (heading_deg, speed_mps), {"move_to": move}, *behaviors)


def abeam_m(voyage):
    return voyage.seen_from("ours", "hers")[voyage.range_m("ours", "hers").argmin()].real


@pytest.mark.parametrize("vehicle", ["rhib", "tug", "ferry"])
def test_ship_sidesteps_in_a_winding_channel_and_rejoins_ahead(vehicle):
    alone = Voyage.of(1000, along("ours", WINDING, vehicle=vehicle))
    voyage = Voyage.of(1000, along("ours", WINDING, "avoid_entities", vehicle=vehicle), along("hers", WINDING[::-1]))
    assert -200 < abeam_m(voyage) < -70
    assert np.abs(voyage.position_m["ours"] - alone.position_m["ours"]).max() < 200
    assert voyage.position_m["ours"][-1] == pytest.approx(alone.position_m["ours"][-1], abs=30)


def test_two_ships_share_the_room_that_they_need():
    voyage = Voyage.of(500, along("ours", NORTH, "avoid_entities"), along("hers", NORTH[::-1], "avoid_entities"))
    assert (voyage.position_m["ours"][400].real, voyage.position_m["hers"][400].real) == pytest.approx(
        (60, -60), abs=25
    )


@pytest.mark.parametrize(("east_m", "most_m"), [(110, 1), (-110, 1), (65, 80)])
def test_pass_is_kept_on_its_side_and_widened_only_if_it_is_too_near(east_m, most_m):
    voyage = Voyage.of(600, along("ours", NORTH, "avoid_entities"), craft("hers", "tug", (east_m, 2000), (180, 5)))
    assert abeam_m(voyage) * np.sign(east_m) > 90
    assert np.abs(voyage.position_m["ours"].real).max() < most_m


def test_ship_keeps_to_the_starboard_half_of_a_channel():
    voyage = Voyage.of(500, along("ours", NORTH, "avoid_entities", lane_width_m=400))
    assert voyage.position_m["ours"][-1].real == pytest.approx(100, abs=5)


@pytest.mark.parametrize(("width_m", "overtakes"), [(400, True), (40, False)])
def test_ship_overtakes_where_there_is_room_and_else_follows(width_m, overtakes):
    slow = craft("hers", "tug", (width_m / 4, -1400), (0, 2))
    voyage = Voyage.of(600, along("ours", NORTH, "avoid_entities", lane_width_m=width_m), slow)
    assert (voyage.seen_from("hers", "ours")[-1].imag > 0) == overtakes
    assert np.abs(voyage.position_m["ours"].real).max() < width_m / 2 + 2
    assert voyage.range_m("ours", "hers").min() > 60


def test_sidestep_stays_off_a_bank(tmp_path):
    ours = along("ours", NORTH, "avoid_entities", "avoid_land")
    bank = land(tmp_path, (90, -3000, 2000, 3000))
    voyage = Voyage.of(900, ours, craft("hers", "tug", (-15, 2000), (180, 5)), land=bank)
    assert (voyage.times_s("grounding"), voyage.times_s("contact"), len(voyage.times_s("goal"))) == ([], [], 1)


def test_waypoint_that_is_abeam_has_been_passed():
    ship = along("ours", [(0, 0), (0, 1000), (0, 2000), (0, 9000)])
    lying = craft("hers", "container_ship", (0, 1000), (90, 0))
    voyage = Voyage.of(900, ship | {"behaviors": [*ship["behaviors"], "avoid_entities"]}, lying)
    assert np.abs(wrap_180(voyage.course_deg["ours"])).max() < 90
    assert (voyage.times_s("contact"), voyage.position_m["ours"][-1].imag > 2500) == ([], True)


def test_route_with_long_legs_is_open_water():
    route = [(0, -6000), (0, 0), (0, 6000)]
    ours = along("ours", route, "avoid_entities", vehicle="ferry")
    assert Voyage.of(1500, ours, craft("hers", "ferry", (0, 6000), (180, 5))).range_m("ours", "hers").min() > 926


def test_manner_sets_how_near_and_how_early():
    def meeting(**manner):
        ours = along("ours", NORTH, {"avoid_entities": {"confined_water": manner}})
        voyage = Voyage.of(500, ours, craft("hers", "tug", (0, 2000), (180, 5)))
        return -abeam_m(voyage), voyage.range_m("ours", "hers")[np.argmax(voyage.position_m["ours"].real > 1)]

    (near_m, late_m), (wide_m, early_m) = meeting(passing_m=60, range_m=1100), meeting(passing_m=140, range_m=2200)
    assert (near_m, wide_m) == pytest.approx((60, 140), abs=20)
    assert (late_m, early_m) == pytest.approx((1100, 2200), abs=250)


@pytest.mark.parametrize(("engine_share", "slows"), [(0.0, False), (1.0, True)])
def test_manner_sets_helm_or_engine(engine_share, slows):
    ours = along("ours", NORTH, {"avoid_entities": {"confined_water": {"engine_share": engine_share}}})
    voyage = Voyage.of(500, ours, craft("hers", "tug", (0, -1500), (0, 3)))
    assert (voyage.speed_mps["ours"].min() < 3.5) == slows


def test_ferry_swings_in_her_berth_beside_a_moored_ship_and_does_not_run_on_to_the_quay():
    points = [[0, north_m, speed_mps] for north_m, speed_mps in ((20, 1), (80, 2), (400, 6), (2000, 6))]
    route = {
        "origin": at(0, 0),
        "cruising_mps": 6,
        "turning_s": 200,
        "places": {"A": {"x_m": 0, "y_m": 0, "wait_s": [30], "departures": [{"to": "1"}]}},
        "lanes": {"1": {"points": points}},
    }
    ours = craft("ours", "ferry", (0, 0), (180, 0), {"route": route}, "avoid_entities")
    north_m = Voyage.of(400, ours, craft("hers", "ferry", (60, 10), (180, 0))).position_m["ours"].imag
    assert north_m.min() > -15 and north_m[-1] > 500
