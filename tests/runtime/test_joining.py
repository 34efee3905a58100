import numpy as np
import pytest

from synthetic.voyage import Voyage, at, craft
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import write_controller

TANKER = craft("tanker", "fighter", (0, 0, 6000), (0, 170))


@pytest.fixture
def driven(tmp_path):
    def drive(duration_s, entity, steps, *others, **keys):
        roles = {other["id"]: {} for other in others}
        write_controller(ControllerSpec(steps=steps, roles=roles, **keys), tmp_path / "c.json")
        return Voyage.of(duration_s, entity | {"controller": str(tmp_path / "c.json")}, *others)

    return drive


def refuelling():
    def station(name, range_m, bearing_deg, **keys):
        return {
            "id": name,
            "maintain_station": {"target": "tanker", "range_m": range_m, "bearing_deg": bearing_deg},
        } | keys

    return [
        station("astern", 200, 180, until={"on_station_s": 30}),
        station("contact", 50, 180, after="astern", until={"on_station_s": 90}),
        station("wing", 150, 90, after="contact"),
    ]


def test_a_receiver_on_station_stays_there_and_then_goes_on(driven):
    voyage = driven(160, craft("receiver", "fighter", (3, -56, 6000), (0, 170)), refuelling(), TANKER)
    seen_m = voyage.seen_from("tanker", "receiver")
    assert np.abs(seen_m[:85] + 50j).max() < 15
    assert voyage.times_s("joined_routine", "contact") == [0]
    assert seen_m[-1] == pytest.approx(150, abs=15)


def test_a_controller_that_does_not_join_drops_back_to_its_first_step(driven):
    voyage = driven(60, craft("receiver", "fighter", (3, -56, 6000), (0, 170)), refuelling(), TANKER, join=False)
    assert voyage.seen_from("tanker", "receiver").imag.min() < -160


def test_a_receiver_between_two_stations_goes_on_to_the_second(driven):
    voyage = driven(40, craft("receiver", "fighter", (0, -150, 6000), (0, 174)), refuelling(), TANKER)
    assert voyage.times_s("joined_routine", "contact") == [0]


@pytest.mark.parametrize(
    ("place", "motion"), [((0, -200), (0, 170)), ((2000, -3000), (300, 200)), ((0, -50), (180, 170))]
)
def test_one_that_is_at_the_beginning_or_fits_nothing_begins_at_the_beginning(driven, place, motion):
    voyage = driven(5, craft("receiver", "fighter", (*place, 6000), motion), refuelling(), TANKER)
    assert voyage.times_s("joined_routine") == []


def ferry_round(**last):
    return [
        {"id": "lie", "wait": {}, "until": {"lasted_s": 100}},
        {"id": "north", "after": "lie", "move_to": at(0, 3000)},
        {"id": "call", "after": "north", "wait": {}, "until": {"lasted_s": 100}},
        {"id": "east", "after": "call", "move_to": at(3000, 3000)},
        {"id": "home", "after": "east", "move_to": at(0, 0)} | last,
    ]


@pytest.mark.parametrize(
    ("place", "motion", "step"),
    [
        ((1000, 3040), (92, 6), "east"),
        ((1500, 1450), (225, 6), "home"),
        ((10, 2990), (0, 0), "north"),
        ((0, 900), (1, 6), "north"),
    ],
)
def test_a_ferry_takes_up_the_leg_that_she_is_on_and_completes_her_round(driven, place, motion, step):
    voyage = driven(2200, craft("ferry", "tug", place, motion), ferry_round())
    assert voyage.times_s("joined_routine") == voyage.times_s("joined_routine", step) == [0]
    assert abs(voyage.position_m["ferry"][-1]) < 20


def test_a_round_trip_begun_where_it_ends_is_still_made(driven):
    assert len(driven(2400, craft("ferry", "tug", (0, 0), (225, 0)), ferry_round()).times_s("goal")) == 3


def test_a_loop_that_is_joined_midway_comes_round_to_the_steps_that_were_skipped(driven):
    voyage = driven(1600, craft("ferry", "tug", (1500, 1450), (225, 6)), ferry_round(next="lie"))
    assert 0 < voyage.times_s("step", "lie")[0] < voyage.times_s("step", "north")[0] < voyage.times_s("step", "east")[0]


def test_a_route_is_taken_up_at_the_leg_that_runs_her_way(driven):
    route = {**at(60, 0), "via": [at(0, 0), at(0, 2000), at(0, 4000), at(60, 4000), at(60, 2000)]}
    southbound = driven(700, craft("ship", "tug", (10, 3000), (180, 6)), [{"move_to": route}]).position_m["ship"]
    assert southbound.imag.max() == pytest.approx(3000, abs=1)
    assert southbound[-1] == pytest.approx(60, abs=20)


def test_the_behaviours_of_a_scenario_always_begin_at_the_beginning():
    voyage = Voyage.of(150, craft("ferry", "tug", (1000, 3000), (90, 6), *ferry_round()))
    assert voyage.times_s("step") == voyage.times_s("step", "north") == [100]


@pytest.mark.parametrize(("speed_mps", "joined"), [(1.2, []), (10, [0])])
def test_a_boat_that_only_drifts_towards_a_later_step_is_not_taken_to_be_doing_it(driven, speed_mps, joined):
    steps = [
        {"id": "lie", "wait": {}},
        {"after": "lie", "when": {"flag": "go"}, "ram": {"target": "hulk", "speed_mps": 10}},
    ]
    voyage = driven(5, craft("boat", "rhib", (0, 0), (90, speed_mps)), steps, craft("hulk", "tug", (2000, 0), (0, 0)))
    assert voyage.times_s("joined_routine") == joined


@pytest.mark.parametrize(
    ("vehicle", "place", "course_deg"),
    [("ferry", (0, 40), 330), ("ferry", (20, 90), 0), ("rhib", (3000, 420), 90), ("rhib", (2930, 180), 90)],
)
def test_a_ship_taken_over_past_a_waypoint_does_not_go_back_for_it(driven, vehicle, place, course_deg):
    via = [at(0, 0), at(30, 130), at(110, 240), at(230, 300), at(2700, 300), at(2900, 300), at(3100, 300)]
    steps = [{"move_to": {**at(6000, 300), "via": via, "speed_mps": 6}}]
    voyage = driven(200, craft("ship", vehicle, place, (course_deg, 6)), steps)
    assert voyage.position_m["ship"][-1].real > place[0] + 600
