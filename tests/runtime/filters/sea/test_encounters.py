import numpy as np
import pytest

from synthetic import traffic
from synthetic.voyage import Voyage, at, craft
from targets import ships
from wakeline.geometry.angles import wrap_180
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.states import States
from wakeline.simulation.vehicles.catalogue import vehicle_named
from wakeline.simulation.world import Actor, World

HALF_A_MILE_M = 926
HEAD_ON, FROM_STARBOARD, FROM_PORT = ((0, 9000), (180, 6)), ((9000, 0), (270, 6)), ((-9000, 0), (90, 6))


def meeting(other, avoid="avoid_entities"):
    ferry = craft("ferry", "ferry", (0, -9000), (0, 6), {"move_to": {**at(0, 9000), "speed_mps": 6}}, avoid)
    return Voyage.of(4500, ferry, craft("other", "ferry", *other))


def turned_deg(voyage):
    return wrap_180(voyage.course_deg["ferry"])


def test_head_on_is_one_clear_alteration_to_starboard_made_early():
    voyage = meeting(HEAD_ON)
    closest = voyage.range_m("ferry", "other").argmin()
    turns = np.flatnonzero(np.diff((np.diff(turned_deg(voyage)[:closest]) > 0.2).astype(int)) == 1)
    assert len(turns) == 1
    assert turned_deg(voyage).max() >= 25
    assert voyage.range_m("ferry", "other")[turns[0]] > 4 * 1852
    assert voyage.seen_from("ferry", "other")[closest].real < -HALF_A_MILE_M / 2


def test_give_way_ship_passes_astern():
    voyage = meeting(FROM_STARBOARD)
    ours = voyage.seen_from("other", "ferry")
    assert ours[np.abs(ours.real).argmin()].imag < -HALF_A_MILE_M


def test_stand_on_ship_acts_later_than_she_would_give_way():
    stand_on_s, give_way_s = (
        np.argmax(np.abs(turned_deg(meeting(other))) > 5) for other in (FROM_PORT, FROM_STARBOARD)
    )
    assert stand_on_s > give_way_s + 200


def test_speed_first_rule_slows_and_keeps_her_course():
    voyage = meeting(FROM_STARBOARD, {"avoid_entities": {"rule": "speed_first"}})
    assert np.abs(turned_deg(voyage)).max() < 2
    assert voyage.range_m("ferry", "other").min() > HALF_A_MILE_M


def test_passing_distance_can_be_set():
    assert meeting(HEAD_ON, {"avoid_entities": {"passing_m": 1852}}).range_m("ferry", "other").min() > 1852


def test_ship_that_passes_clear_is_ignored():
    assert np.abs(turned_deg(meeting(((1500, 9000), (180, 6))))).max() < 0.1


def test_arrived_ship_gets_out_of_the_way_and_comes_back():
    lying = craft("ferry", "ferry", (0, 0), (90, 0), {"move_to": at(0, 0)}, "avoid_entities")
    voyage = Voyage.of(3000, lying, craft("other", "container_ship", (0, 7000), (180, 7)))
    assert voyage.range_m("ferry", "other").min() > HALF_A_MILE_M
    assert abs(voyage.position_m["ferry"][-1]) < 60


def test_escort_keeps_a_close_station_with_avoidance_on_in_both():
    ship = craft(
        "ship", "container_ship", (0, 0), (0, 7), {"move_to": {**at(0, 9000), "speed_mps": 7}}, "avoid_entities"
    )
    station = {"maintain_station": {"target": "ship", "range_m": 60, "bearing_deg": 90}}
    voyage = Voyage.of(600, ship, craft("boat", "rhib", (-900, 900), (0, 0), station, "avoid_entities"))
    assert voyage.times_s("contact") == []
    assert voyage.seen_from("ship", "boat")[-1] == pytest.approx(60, abs=3)
    assert np.abs(voyage.position_m["ship"].real).max() < 5


def test_ships_bound_for_one_place_do_not_touch():
    bound = ({"move_to": at(0, 0)}, "avoid_entities")
    fleet = [
        craft(f"s{n}", kind, (3000 * np.sin(n), 3000 * np.cos(n)), (0, 0), *bound)
        for n, kind in enumerate(["ferry", "tug"] * 3)
    ]
    assert Voyage.of(2500, *fleet).times_s("contact") == []


@pytest.mark.parametrize(
    ("column", "value", "seen"),
    [("arena", 0, True), ("arena", 1, False), ("ghost", True, False), ("present", False, False)],
)
def test_only_a_present_ship_of_the_same_arena_is_avoided(column, value, seen):
    states = States(["ours", "of unknown size"])
    states.lat[1], states.speed_mps[0] = 0.02, 6
    getattr(states, column)[1] = value
    run = World(states, [Actor(0, vehicle_named("ferry"), ControllerSpec(steps=["avoid_entities"]))]).run(200)
    assert run.motion[4].any() == seen


@pytest.mark.parametrize("seed", [500, 2004])  # in the second, her goal lies in the track of a ship that she overtook
def test_imazu_cases_pass_at_half_a_mile_and_arrive(corpus, seed):
    passing_m, short_m = np.transpose(ships.imazu(corpus / "sea" / "benchmarks", seed))
    assert passing_m.min() >= HALF_A_MILE_M
    assert short_m.max() < 350


def test_dnv_situations_end_without_contact_on_the_lawful_side(corpus):
    contacts, _, breaches = ships.dnv(corpus / "sea" / "benchmarks")
    assert (contacts, breaches) == (0, [])


def test_crowded_sea_has_no_contact_and_nearly_all_arrive():
    events, arrived = ships.crowded(traffic.open_sea(200, 500))
    assert events["contact"] == 0
    assert arrived >= 0.98


def test_each_of_two_ships_that_meet_head_on_alters_to_starboard():
    north, south = (
        craft(
            name, "ferry", (0, -sign * 5000), (90 - 90 * sign, 8.8), {"move_to": at(0, sign * 5000)}, "avoid_entities"
        )
        for name, sign in (("north", 1), ("south", -1))
    )
    voyage = Voyage.of(1500, north, south)
    assert voyage.course_deg["north"][120] == pytest.approx(30, abs=5)
    assert voyage.course_deg["south"][120] == pytest.approx(210, abs=5)
    assert (voyage.range_m("north", "south").min() > HALF_A_MILE_M, len(voyage.times_s("goal"))) == (True, 2)


def test_ships_sent_to_one_place_all_come_to_rest_about_it():
    starts = {"a": ((-4000, 0), (90, 8)), "b": ((4000, 0), (270, 8)), "c": ((0, 3000), (180, 6))}
    fleet = [craft(name, "ferry", *start, {"move_to": at(0, 0)}, "avoid_entities") for name, start in starts.items()]
    voyage = Voyage.of(2400, *fleet)
    assert (len(voyage.times_s("goal")), voyage.times_s("contact")) == (3, [])
    assert max(speed_mps[1800:].max() for speed_mps in voyage.speed_mps.values()) == 0
    assert max(abs(position_m[-1]) for position_m in voyage.position_m.values()) < 600


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("giving_way", [((-2000, 0), (90, 10)), ((0, -2600), (0, 13))], ids=["crossing", "overtaking"])
def test_boat_that_stands_on_holds_her_course_and_speed_whichever_is_listed_first(giving_way, order):
    def boat(name, where, way):
        return craft(name, "rhib", where, way, {"steer": {"course_deg": way[0], "speed_mps": way[1]}}, "avoid_entities")

    voyage = Voyage.of(400, *[boat("stands", (0, -2000), (0, 10)), boat("gives", *giving_way)][::order])
    assert np.abs(wrap_180(voyage.course_deg["stands"])).max() < 0.5
    assert voyage.speed_mps["stands"].min() > 9.9
    assert voyage.range_m("stands", "gives").min() > 100


@pytest.mark.parametrize(("scale", "reverse"), [(1.0, True), (0.1, False), (0.1, True)])
def test_dnv_pairs_that_both_avoid_keep_to_their_duties(corpus, scale, reverse):
    assert ships.duties(corpus / "sea" / "benchmarks", scale, reverse) == (140, [])


def test_check_of_duties_sees_a_stand_on_boat_that_does_the_avoiding():
    stands = craft("stands", "rhib", (0, -2000), (0, 10), "avoid_entities")
    run = Voyage.of(400, stands, craft("gives", "rhib", (-2000, 0), (90, 10))).run
    assert not ships.dutiful(run, 1, 0, "CR")


def test_wide_pass_starboard_to_starboard_is_widened_and_not_crossed():
    voyage = meeting(((800, 9000), (180, 6)))
    assert voyage.seen_from("ferry", "other")[voyage.range_m("ferry", "other").argmin()].real > HALF_A_MILE_M
