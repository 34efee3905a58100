import numpy as np
import pandas as pd
import pytest

from synthetic.traffic import place
from synthetic.voyage import ORIGIN, Voyage, at, craft
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import write_controller

LEADER = craft("leader", "ferry", (0, 0), (90, 6))
BEAM = {"target": "leader", "range_m": 200, "bearing_deg": 90}  # 200 m south of her


def joining(behavior="maintain_station", duration_s=900, **how):
    return Voyage.of(duration_s, LEADER, craft("boat", "rhib", (0, -3200), (45, 10), {behavior: BEAM | how}))


def test_constant_speed_steers_the_course_of_the_vector_triangle():
    voyage = joining(speed_mps=10)  # 6 east leaves 8 north
    assert (voyage.course_deg["boat"][100], voyage.speed_mps["boat"][100]) == pytest.approx((36.87, 10), abs=0.3)


def test_constant_course_makes_the_speed_of_the_vector_triangle():
    voyage = joining(course_deg=45)
    assert (voyage.course_deg["boat"][100], voyage.speed_mps["boat"][100]) == pytest.approx((45, 6 * 2**0.5), abs=0.1)


def test_given_time_arrives_then():
    assert joining(time_s=500).times_s("goal") == pytest.approx([500], abs=6)


@pytest.mark.parametrize("how", [{"speed_mps": 4}, {"course_deg": 270}, {"time_s": 10}])
def test_manoeuvre_with_no_solution_still_takes_station(how):
    assert joining(**how).seen_from("leader", "boat")[-1] == pytest.approx(200, abs=2)


def test_ship_too_slow_to_catch_her_target_follows_at_full_speed():
    fast = craft("leader", "speedboat", (0, 0), (90, 25))
    voyage = Voyage.of(300, fast, craft("tug", "tug", (-500, -500), (0, 3), {"maintain_station": BEAM}))
    assert (voyage.course_deg["tug"][-1], voyage.speed_mps["tug"][-1]) == pytest.approx((90, 7.5), abs=3)


def test_true_bearing_ignores_her_heading():
    voyage = joining(relative=False)
    assert voyage.position_m["boat"][-1] - voyage.position_m["leader"][-1] == pytest.approx(200, abs=2)


def test_approach_does_not_keep_the_station():
    voyage = joining("approach")
    assert (len(voyage.times_s("goal")), voyage.speed_mps["boat"][-1]) == (1, 0)


def test_way_to_a_station_on_the_far_side_goes_round_her_hull():
    voyage = Voyage.of(200, LEADER, craft("boat", "rhib", (0, 200), (90, 6), {"maintain_station": BEAM}))
    assert (voyage.times_s("contact"), len(voyage.times_s("goal"))) == ([], 1)


def test_station_is_tight_on_a_turning_leader_heard_once_a_minute(tmp_path):
    minutes = np.arange(31)
    track = [place(ORIGIN, 3000 * (1 - np.cos(angle)), 3000 * np.sin(angle)) for angle in 0.12 * minutes]
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, "min")
    pd.DataFrame(track).assign(entity="leader", time=times).to_csv(tmp_path / "ais.csv", index=False)
    boat = craft("boat", "rhib", (200, 0), (0, 6), {"maintain_station": BEAM})
    voyage = Voyage.of(1700, boat, background=str(tmp_path / "ais.csv"))
    assert np.abs(voyage.seen_from("leader", "boat")[100:] - 200).max() < 8


@pytest.mark.parametrize("vehicle", ["rhib", "ferry", "container_ship"])
@pytest.mark.parametrize("goal", [(3000, 3000), (250, 50), (0, -500)])
def test_move_to_stops_at_the_place_even_inside_her_turning_circle(vehicle, goal):
    voyage = Voyage.of(1200, craft("ship", vehicle, (0, 0), (0, 8), {"move_to": at(*goal)}))
    assert (voyage.position_m["ship"][-1], voyage.speed_mps["ship"][-1]) == (pytest.approx(complex(*goal), abs=40), 0)


def test_route_lies_at_a_stop_for_its_time():
    route = {**at(2000, 2000), "via": [at(0, 1000), {**at(0, 2000), "stop_s": 200}]}
    voyage = Voyage.of(1200, craft("tug", "tug", (0, 0), (0, 5), {"move_to": route}))
    assert (np.abs(voyage.position_m["tug"] - 2000j) < 5).sum() == pytest.approx(205, abs=10)


def test_move_to_in_a_given_time_spreads_it_over_the_route():
    route = {**at(2000, 2000), "via": [at(0, 2000)], "time_s": 1000}
    assert Voyage.of(1100, craft("tug", "tug", (0, 0), (0, 4), {"move_to": route})).times_s("goal") == pytest.approx(
        [1000], abs=15
    )


def test_active_behaviours_add_as_vectors():
    north, east = {"steer": {"course_deg": 0, "speed_mps": 4}}, {"steer": {"course_deg": 90, "speed_mps": 3}}
    voyage = Voyage.of(60, craft("boat", "rhib", (0, 0), (0, 0), north, east))
    assert (voyage.course_deg["boat"][-1], voyage.speed_mps["boat"][-1]) == pytest.approx((36.87, 5), abs=0.01)


def test_steered_course_swings_at_its_rate():
    course_deg = Voyage.of(60, craft("boat", "rhib", (0, 0), (0, 8), {"steer": {"turn_rate_dps": 2}})).course_deg[
        "boat"
    ]
    assert course_deg[60] - course_deg[30] == pytest.approx(60, abs=0.5)


def test_ram_takes_its_damage_once():
    assert (
        Voyage.of(
            300, LEADER, craft("boat", "rhib", (900, -900), (0, 0), {"ram": {"target": "leader", "damage": 35}})
        ).hull["leader"]
        == 65
    )


def test_fire_hits_only_within_range():
    gun = {"fire": {"target": "leader", "range_m": 500, "every_s": 10}}
    voyage = Voyage.of(400, LEADER, craft("boat", "rhib", (1000, 400), (0, 0), gun))  # in range from 117 s to 217 s
    assert voyage.times_s("fire") == list(range(117, 217, 10))


def test_ship_with_no_hull_left_loses_way():
    gun = {"fire": {"target": "leader", "damage": 100}}
    assert Voyage.of(200, LEADER, craft("boat", "rhib", (0, 400), (0, 0), gun)).speed_mps["leader"][-1] == 0


def test_aircraft_keeps_station_at_its_height():
    station = {"target": "lead", "range_m": 100, "bearing_deg": 135, "above_m": -30}
    wing = craft("wing", "fighter", (-2000, -2000, 4500), (90, 200), {"maintain_station": station})
    voyage = Voyage.of(240, craft("lead", "fighter", (0, 0, 5000), (0, 200)), wing)
    assert voyage.seen_from("lead", "wing")[-1] == pytest.approx(70.7 - 70.7j, abs=10)
    assert voyage.alt_m["wing"][-1] == pytest.approx(4970, abs=10)


def test_aircraft_flies_through_its_place_and_on():
    jet = craft("jet", "fighter", (0, 0, 3000), (0, 200), {"move_to": {**at(15_000, -5000), "alt_m": 4000}})
    voyage = Voyage.of(200, jet)
    assert np.abs(voyage.position_m["jet"] - (15_000 - 5000j)).min() < 200
    assert (voyage.alt_m["jet"][-1], voyage.speed_mps["jet"][-1]) == pytest.approx((4000, 200), rel=0.1)


@pytest.mark.parametrize(("variety", "distinct"), [(0, 1), (1, 2)])
def test_variety_draws_a_station_for_each_seed(tmp_path, variety, distinct):
    step = {"maintain_station": BEAM | {"spread": {"along_m": 80}}}
    write_controller(ControllerSpec(roles={"leader": {}}, steps=[step], variety=variety), tmp_path / "c.json")
    boat = craft("boat", "rhib", (0, -200), (90, 6)) | {"controller": str(tmp_path / "c.json")}
    ends = {Voyage.of(100, LEADER, boat, seed=seed).position_m["boat"][-1] for seed in (1, 2, 1)}
    assert len(ends) == distinct


def test_wingman_joins_without_overshooting():
    station = {"maintain_station": {"target": "leader", "range_m": 50, "bearing_deg": 90}}
    wingman = craft("wingman", "fighter", (-700, -1100, 4800), (90, 220), station)
    seen_m = Voyage.of(120, craft("leader", "fighter", (0, 0, 5000), (90, 220)), wingman).seen_from("leader", "wingman")
    assert seen_m.imag.max() < 50
    assert seen_m[-1] == pytest.approx(50, abs=5)
