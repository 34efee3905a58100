import subprocess
import sys

import numpy as np
import pytest

from synthetic import traffic
from synthetic.voyage import Voyage, at, craft, land
from targets import ships
from wakeline.simulation.scenario.staging import stage

ISLAND = (-1500, 1500, 1500, 3000)
# A bay that opens towards the ship, with the goal behind it.
BAY = [(-2000, 3000, 2000, 3300), (-2000, 1000, -1700, 3300), (1700, 1000, 2000, 3300)]


def bound_north(vehicle, goal_m=4500):
    return craft("ship", vehicle, (0, 0), (0, 5), {"move_to": at(0, goal_m)}, "avoid_land")


@pytest.mark.parametrize("vehicle", ["rhib", "ferry", "container_ship"])
@pytest.mark.parametrize("boxes", [[ISLAND], BAY, [(-900, 2000, 900, 2002)]], ids=["island", "bay", "thin pier"])
def test_route_leads_round_the_land(tmp_path, vehicle, boxes):
    voyage = Voyage.of(2500, bound_north(vehicle), land=land(tmp_path, *boxes), record_every_s=10)
    assert voyage.times_s("grounding") == []
    assert voyage.position_m["ship"][-1] == pytest.approx(4500j, abs=100)


def test_goal_on_land_ends_in_the_nearest_water(tmp_path):
    voyage = Voyage.of(900, bound_north("ferry", 1900), land=land(tmp_path, ISLAND))
    assert (voyage.times_s("grounding"), len(voyage.times_s("goal")), voyage.speed_mps["ship"][-1]) == ([], 1, 0)
    assert voyage.position_m["ship"][-1] == pytest.approx(1400j, abs=60)


def test_ship_holding_her_course_turns_away_four_minutes_from_land(tmp_path):
    ship = craft("ship", "ferry", (0, -2000), (0, 6), "avoid_land")
    voyage = Voyage.of(1200, ship, land=land(tmp_path, (-20_000, 1500, 20_000, 3000)))
    turns = np.argmax(np.abs(voyage.position_m["ship"].real) > 1)
    assert (1500 - voyage.position_m["ship"][turns].imag) / 6 == pytest.approx(240, abs=60)
    assert voyage.times_s("grounding") == []


def test_ship_leaves_a_berth_that_is_closer_than_she_would_come(tmp_path):
    ship = craft("ship", "ferry", (0, 1470), (90, 0), {"move_to": at(0, 4500)}, "avoid_land")
    voyage = Voyage.of(1500, ship, land=land(tmp_path, ISLAND))
    assert (voyage.times_s("grounding"), len(voyage.times_s("goal"))) == ([], 1)


def test_ships_pass_each_other_in_a_narrow_channel(tmp_path):
    both = ("avoid_entities", "avoid_land")
    up, down = (
        craft(f"{sign}", "ferry", (0, -sign * 3000), (90 - 90 * sign, 6), {"move_to": at(0, sign * 3000)}, *both)
        for sign in (1, -1)
    )
    voyage = Voyage.of(1800, up, down, land=land(tmp_path, (-9000, -2500, -200, 2500), (200, -2500, 9000, 2500)))
    assert (voyage.times_s("contact"), voyage.times_s("grounding"), len(voyage.times_s("goal"))) == ([], [], 2)


def test_ship_that_does_not_avoid_land_is_reported_aground_as_her_bow_touches(tmp_path):
    voyage = Voyage.of(400, craft("ship", "ferry", (0, 3), (0, 6)), land=land(tmp_path, ISLAND))
    assert voyage.times_s("grounding") == [240]


def test_new_york_harbour_has_no_contact_grounding_or_deadlock(corpus):
    events, arrived = ships.crowded(traffic.harbour(corpus / "sea/coast/new_york_boroughs.geojson", 80, 500, 7200))
    assert (events["contact"], events["grounding"], arrived) == (0, 0, 1)


def test_network_without_avoidance_imports_none_of_it():
    script = (
        "import sys; from wakeline.runtime import Controller; from wakeline.runtime.spec import ControllerSpec\n"
        "limits = dict(kind='sea', max_speed_mps=5, acceleration_mps2=1, turn_rate_dps=5)\n"
        "own = dict(lat=0, lon=0, speed_mps=1, course_deg=0)\n"
        "Controller(ControllerSpec(limits=limits, steps=['wait'])).step(dict(time_s=0, own=own))\n"
        "print([name for name in sys.modules if 'avoidance' in name or 'shapely' in name])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_boat_lying_ahead_of_a_ship_that_is_boxed_in_draws_off_and_returns(tmp_path):
    berth = (-124.5, 199.3)
    ship = craft("ship", "container_ship", (0, 0), (-32, 0), {"move_to": at(0, 4000)}, "avoid_entities", "avoid_land")
    boat = craft("boat", "rhib", berth, (180, 0), {"move_to": at(*berth)}, "avoid_entities")
    voyage = Voyage.of(1500, ship, boat, land=land(tmp_path, (190, -600, 900, 1500)), record_every_s=10)
    assert (voyage.times_s("contact"), voyage.times_s("grounding"), len(voyage.times_s("goal"))) == ([], [], 2)
    assert voyage.position_m["boat"][-1] == pytest.approx(complex(*berth), abs=30)


def test_ferry_that_brakes_within_a_turn_stays_off_the_pier(corpus):
    scenario = traffic.harbour(corpus / "sea/coast/san_diego_noaa_enc_land.geojson", 80, 1005)
    world = stage(scenario).world
    assert ships.mishaps(world.run(420, 60))["grounding"] == 0


def test_tug_leaves_a_basin_by_a_mouth_in_which_she_could_not_swing(tmp_path):
    walls = [(-900, -400, 900, -300), (-900, -400, -300, 500), (300, -400, 900, 500)]
    mouth = [(-900, 300, 100, 500), (165, 300, 900, 500), (9000, 9000, 9100, 9100), (-9100, -9100, -9000, -9000)]
    tug = craft("ship", "tug", (0, 0), (0, 0), {"move_to": at(0, 1500)}, "avoid_land")
    voyage = Voyage.of(1500, tug, land=land(tmp_path, *walls, *mouth), record_every_s=10)
    assert voyage.times_s("grounding") == []
    assert voyage.position_m["ship"][-1] == pytest.approx(1500j, abs=30)


def test_two_ferries_that_each_count_on_the_others_turn_do_not_touch(corpus):
    scenario = traffic.harbour(corpus / "sea/coast/san_diego_noaa_enc_land.geojson", 80, 3008)
    assert ships.mishaps(stage(scenario).world.run(1800, 60))["contact"] == 0
