"""The scenarios that ship with wakeline end as the paper on behaviour networks describes."""

from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import pytest
from pyproj import Geod

from synthetic.voyage import Voyage
from wakeline import api

SCENARIOS = Path(__file__).parents[1] / "scenarios"
EARTH = Geod(ellps="WGS84")


def sail(name):
    return Voyage(SCENARIOS / f"{name}.yaml")


def test_sneak_attacker_hides_then_darts_ahead_and_rams():
    voyage = sail("sneak_attack")
    (dart_s,), (strike_s,), (ram_s,) = (
        voyage.times_s("step", "dart"),
        voyage.times_s("step", "strike"),
        voyage.times_s("ram"),
    )
    boat_m, destroyer_m = (voyage.seen_from("container_ship", other)[dart_s] for other in ("attacker", "destroyer"))
    assert boat_m.real > 0 > destroyer_m.real
    assert voyage.seen_from("destroyer", "attacker")[strike_s].imag > 100
    assert (voyage.times_s("contact"), voyage.hull["destroyer"]) == ([ram_s], 50)


def test_zig_zag_holds_each_station_until_the_next_flag_and_then_rams():
    voyage = sail("zig_zag")
    offset_m = (voyage.position_m["attacker"] - voyage.position_m["destroyer"])[
        [250, 500, 750, *voyage.times_s("goal", "close_in")]
    ]
    assert (90 - np.angle(offset_m, deg=True)) % 360 == pytest.approx([135, 45, 315, 90], abs=6)
    assert len(voyage.times_s("ram")) == 1


def test_shouldered_boat_gives_ground_without_contact_and_comes_back():
    voyage = sail("shouldering")
    off_station_m = np.abs(voyage.seen_from("ship", "intruder") - 150)
    assert off_station_m[100] < 3 and off_station_m[-1] < 3
    assert voyage.seen_from("ship", "intruder")[100:250].real.max() > 200
    assert voyage.times_s("contact") == []


def test_follower_is_never_lost_and_hits_nothing():
    voyage = sail("follower")
    assert voyage.range_m("destroyer", "follower").max() < 600
    assert voyage.times_s("contact") == []


def test_v_opens_to_pass_the_big_ships_and_forms_again():
    voyage = sail("v_formation")
    stations_m = {"wing1": 106 - 106j, "wing2": -106 - 106j, "wing3": 212 - 212j, "wing4": -212 - 212j}
    errors_m = np.max([np.abs(voyage.seen_from("leader", wing) - m) for wing, m in stations_m.items()], axis=0)
    assert errors_m.max() > 100 and errors_m[-1] < 3
    assert voyage.times_s("contact") == []


def test_formation_switches_under_way_and_splits_on_its_trigger():
    voyage = sail("formation_split")
    places_m = [voyage.seen_from("leader", boat)[time_s] for time_s in (140, 300) for boat in ("second", "third")]
    assert places_m == pytest.approx([-100j, -200j, 100, -100], abs=5)
    assert voyage.seen_from("frigate", "third")[-1] == pytest.approx(-283 - 283j, abs=5)
    assert voyage.times_s("ram") > voyage.times_s("fire")


def test_forty_ships_cross_the_harbour_unharmed():
    voyage = sail("harbour")
    assert (voyage.times_s("contact"), voyage.times_s("grounding"), len(voyage.times_s("goal"))) == ([], [], 40)


def test_the_pair_fights_each_intruder_in_turn_and_returns_to_its_patrol():
    traces, events = api.simulate(SCENARIOS / "air_patrol.yaml")
    for fighter in ("leader", "wingman"):
        steps = events[(events["entity"] == fighter) & (events["event"] == "step")]
        assert steps["detail"].str.partition(":")[0].tolist() == ["fight", "return", "patrol"] * 2
        assert steps["other"].tolist()[::3] == ["first_intruder", "second_intruder"]
    assert not set(events["event"]) & {"contact", "ground_strike"}
    leader, wingman = (traces.groupby("entity").last().loc[name] for name in ("leader", "wingman"))
    assert EARTH.inv(leader["lon"], leader["lat"], -70, 40)[2] < 15_000
    assert EARTH.inv(leader["lon"], leader["lat"], wingman["lon"], wingman["lat"])[2] < 1500


def test_the_ferry_serves_three_piers_all_day_and_never_grounds():
    traces, events = api.simulate(SCENARIOS / "ferry_day.yaml")
    assert not set(events["event"]) & {"contact", "grounding"}
    stopped = traces[traces["speed_mps"] < 0.1]
    piers = {"city": (-117.1775, 32.7155), "island": (-117.1696, 32.7002), "south": (-117.1555, 32.6965)}
    off_m = np.array(
        [EARTH.inv(*np.broadcast_arrays(*pier, stopped["lon"], stopped["lat"]))[2] for pier in piers.values()]
    )
    calls = [list(piers)[pier] for pier, _ in groupby(off_m.argmin(axis=0)[off_m.min(axis=0) < 50])]
    assert set(pairwise(calls)) == {("city", "island"), ("island", "city"), ("island", "south"), ("south", "city")}
    assert len(calls) > 45
    assert traces["speed_mps"].iloc[-360:].max() > 5  # still running in the last hour


def test_the_fighter_that_drags_outlives_the_one_that_presses_on():
    voyage = sail("air_fight")
    flown = [each.detail for each in voyage.run.events if each.event == "maneuver"]
    assert flown[:3] == ["crank", "drag", "turn_back"]
    assert (len(voyage.times_s("miss", "out of reach")), voyage.hull) == (1, {"blue": 100, "red": 0})
