import numpy as np
import pytest
from pyproj import Geod

from synthetic.checkride import COURSE_DEG, FAULTS, checkride, fly, names_given, recovery
from synthetic.paper_method import paper_stick
from synthetic.rigging import Rigged
from synthetic.sortie import Briefing, mapping_for, mapping_from, sortie, started
from synthetic.stick_pilot import G, short_way
from wakeline.runtime.flight import tasks
from wakeline.runtime.flight.pilot import Pilot
from wakeline.runtime.limits import Limits
from wakeline.runtime.states import Observation
from wakeline.simulation.vehicles.aircraft import aircraft_named, aircraft_within

FIGHTER = aircraft_named("fighter")


def flown(maneuvers, alt_m=5000, speed_mps=250, duration_s=100, mapping=None, **options):
    return fly(FIGHTER, mapping or mapping_for("fighter"), [maneuvers], alt_m, speed_mps, duration_s, **options)[0]


def missed(measures):
    return [measure for measure in measures if not measure.met]


def news(flight):
    return [event.event.removeprefix("maneuver_") for event in flight.events if event.event != "maneuver"]


class Cockpit:
    """A pilot in an aircraft, without a world around them."""

    def __init__(self, vehicle, mapping=None):
        self.states, self.fleet = started(vehicle, 5000.0, 230.0)
        self.pilot, self.time_s = Pilot([vehicle.limits()], [mapping]), 0.0

    def fly(self, seconds, step_s=0.1):
        substeps = int(np.ceil(step_s / 0.1))
        for _ in range(round(seconds / step_s)):
            command = self.pilot.step(Observation(self.time_s, self.states, np.arange(1), np.empty((1, 0))))
            for _ in range(substeps):
                self.fleet.step(command, self.time_s, step_s / substeps)
            self.time_s += step_s


@pytest.mark.parametrize(("name", "alt_m", "speed_mps"), [("fighter", 5000, 250), ("warbird", 2500, 160)])
def test_a_learned_mapping_passes_the_check_ride(name, alt_m, speed_mps):
    assert missed(checkride(aircraft_named(name), mapping_for(name), alt_m, speed_mps)) == []


@pytest.mark.parametrize("fault", FAULTS)
def test_it_is_back_within_the_limits_ten_seconds_after_a_fault(fault):
    assert missed(recovery(FIGHTER, mapping_for("fighter"), 5000, 250, fault)) == []


def test_rescaled_and_reversed_controls_fly_with_their_own_mapping_and_no_other():
    rigged = Rigged(aircraft=FIGHTER, gain=(-1.7, -0.7, 1.0, 1.0))
    assert missed(checkride(rigged, mapping_from(sortie(rigged)), 5000, 250)) == []
    assert len(missed(checkride(rigged, mapping_for("fighter"), 5000, 250))) >= 5


def test_a_reversed_throttle_is_learned():
    traces = sortie("fighter")
    mapping = mapping_from(traces.assign(throttle=1 - traces["throttle"]))
    rigged = Rigged(aircraft=FIGHTER, gain=(1, 1, 1, -1), offset=(0, 0, 0, 1))
    assert missed(checkride(rigged, mapping, 5000, 250)) == []


def test_the_papers_literal_mapping_misses_limits_that_ours_meets():
    stick = paper_stick(sortie("fighter"))
    assert len(missed(checkride(FIGHTER, mapping_for("fighter"), 5000, 250, override=stick))) >= 3


def test_the_recogniser_names_each_manoeuvre_from_the_positions():
    assert names_given(FIGHTER, mapping_for("fighter"), 5000, 250) == {name: name for name in tasks.MANEUVERS}


def test_a_turn_that_cannot_be_sustained_eases_off_and_keeps_its_height():
    (turn,) = fly(aircraft_named("warbird"), mapping_for("warbird"), [[{"turn_left": 180}]], 3000, 150, 180)
    assert 45 < -turn.roll_deg[-1] < 76
    assert np.abs(turn.alt_m - 3000).max() < 50
    assert news(turn) == ["eased"]
    assert "cannot keep up 4.8 g" in turn.events[1].detail


def test_a_turn_is_flown_as_hard_as_asked():
    turn = flown([{"turn_right": {"seconds": 20, "turn_rate_dps": 6}}])
    assert short_way(turn.course_deg[200] - turn.course_deg[100]) == pytest.approx(60, abs=2)
    assert news(turn) == []


def test_an_extreme_turn_holds_85_degrees_and_gives_up_height():
    turn = flown([{"extreme_turn_right": 15}])
    assert np.abs(turn.roll_deg[turn.during(3, 15)] - 85).max() < 1
    assert turn.alt_m[turn.at(15)] < 4700


@pytest.mark.parametrize("name", ["extreme_turn_left", "going_down", "straight_down"])
def test_a_descent_stops_at_the_floor(name):
    flight = flown([{name: 200}], duration_s=200, ground_m=2000.0)
    assert 2100 < flight.alt_m.min() < 2300


@pytest.mark.parametrize("after_s", [4, 9, 14, 19, 24, 29])
def test_a_loop_can_be_abandoned_anywhere(after_s):
    flight = flown([{"loop": after_s}])
    assert news(flight)[:2] == ["begun", "abandoned"]
    assert (flight.roll_deg[-1], flight.climb_mps[-1]) == pytest.approx((0, 0), abs=0.5)


def test_a_loop_just_above_the_floor_still_ends_at_its_entry_height():
    flight = flown(["loop"], alt_m=250)
    assert flight.alt_m[flight.at(flight.when("maneuver_finished"))] == pytest.approx(250, abs=30)


def test_it_survives_random_manoeuvres_cut_short_at_random():
    random = np.random.default_rng(0)
    lists = [[{name: random.uniform(2, 20)} for name in random.choice(tasks.MANEUVERS, 8).tolist()] for _ in range(30)]
    flights = fly(FIGHTER, mapping_for("fighter"), lists, 2500, 220, 200)
    assert min(flight.alt_m.min() for flight in flights) > 75
    assert max(abs(flight.roll_deg[-1]) + abs(flight.climb_mps[-1]) for flight in flights) < 1


def test_one_figure_can_follow_another_of_its_kind():
    flight = flown(["split_s", "split_s"], alt_m=7000)
    assert news(flight) == ["begun", "finished"] * 2
    assert flight.course_deg[-1] == pytest.approx(COURSE_DEG, abs=2)


def test_a_loop_from_too_slow_is_prepared_for():
    flight = flown(["loop"], speed_mps=130, duration_s=120)
    assert news(flight) == ["prepared", "limited", "begun", "finished"]  # 130 m/s is below the envelope, too
    assert "130 m/s is too slow" in flight.events[1].detail


def test_a_split_s_from_too_low_is_declined():
    flight = flown(["split_s"], alt_m=600)
    assert news(flight) == ["declined"]
    assert np.abs(flight.alt_m - 600).max() < 5


def test_a_split_s_from_a_little_too_low_climbs_first():
    flight = flown(["split_s"], alt_m=1800)
    assert news(flight) == ["prepared", "begun", "finished"]
    assert flight.alt_m.min() > 150


def test_it_keeps_to_the_load_that_the_recording_showed():
    gentle = mapping_from(sortie("fighter", briefing=Briefing(load_g=2.0)))
    flight = flown([{"turn_right": 20}, "loop"], mapping=gentle)
    turn_rate = np.radians(short_way(flight.course_deg[200] - flight.course_deg[100])) / 10
    assert np.hypot(1, turn_rate * flight.speed_mps[150] / G) < 2.2
    assert news(flight) == ["eased", "declined"]


def test_it_keeps_to_the_speeds_that_the_recording_showed():
    flight = flown([{"fly": {"seconds": 100, "speed_mps": 500}}])
    assert flight.speed_mps.max() < mapping_for("fighter").envelope.speed_mps[1] + 3


def test_a_pull_only_mapping_still_dives():
    traces = sortie("fighter")
    mapping = mapping_from(traces.assign(elevator=traces["elevator"].clip(lower=0)))
    flight = flown([{"going_down": 15}], speed_mps=200, mapping=mapping, duration_s=15)
    assert flight.climb_mps[-1] < -100


@pytest.mark.parametrize("vehicle", [FIGHTER, aircraft_within(None)], ids=["fighter", "point mass"])
def test_aiming_puts_the_path_on_a_direction_behind_and_below(vehicle):
    cockpit = Cockpit(vehicle)
    cockpit.pilot.task[:], cockpit.pilot.asked.course_deg[:], cockpit.pilot.asked.climb_mps[:] = tasks.AIM, 250, -40
    cockpit.fly(30)
    assert (cockpit.states.course_deg[0], cockpit.states.climb_mps[0]) == pytest.approx((250, -40), abs=1)


def test_swinging_turns_the_path_at_the_rate_asked():
    cockpit = Cockpit(aircraft_within(None))
    cockpit.pilot.task[:], cockpit.pilot.asked.turn_rate_dps[:] = tasks.SWING, 12
    cockpit.fly(2)
    before_deg = cockpit.states.course_deg[0]
    cockpit.fly(5)
    assert cockpit.states.course_deg[0] - before_deg == pytest.approx(60, abs=0.5)


@pytest.mark.parametrize("step_s", [1 / 60, 0.3, 0.5])
def test_it_holds_a_turn_at_other_frame_rates(step_s):
    cockpit = Cockpit(FIGHTER, mapping_for("fighter"))
    cockpit.pilot.task[:] = tasks.TURN_RIGHT
    cockpit.fly(30, step_s)
    assert cockpit.states.roll_deg[0] == pytest.approx(78, abs=1)
    assert cockpit.states.alt_m[0] == pytest.approx(5000, abs=10)


def test_its_arrays_are_all_of_its_state():
    cockpit = Cockpit(FIGHTER, mapping_for("fighter"))
    cockpit.pilot.task[:] = tasks.LOOP
    cockpit.fly(20)
    other = Pilot([FIGHTER.limits()], [mapping_for("fighter")])
    other.task[:], other.memory[:], other.controls[:] = tasks.LOOP, cockpit.pilot.memory, cockpit.pilot.controls
    observation = Observation(20.0, cockpit.states, np.arange(1), np.empty((1, 0)))
    np.testing.assert_array_equal(other.step(observation).values, cockpit.pilot.step(observation).values)


def test_it_flies_an_aircraft_whose_attitude_is_unknown():
    cockpit = Cockpit(aircraft_within(None))
    cockpit.pilot.task[:], cockpit.pilot.asked.course_deg[:] = tasks.FOLLOW, 150
    for _ in range(300):
        cockpit.states.attitude[:] = np.nan
        cockpit.fly(0.1)
    assert cockpit.states.course_deg[0] == pytest.approx(150, abs=2)
    assert cockpit.states.alt_m[0] == pytest.approx(5000, abs=50)


def test_an_immelmann_that_could_not_be_rolled_out_of_is_declined():
    mapping = mapping_for("fighter")
    sluggish = mapping.model_copy(update={"envelope": mapping.envelope.model_copy(update={"roll_rate_dps": 3.0})})
    assert news(flown(["immelmann"], duration_s=5, mapping=sluggish)) == ["declined"]


def test_a_point_mass_judges_a_split_s_at_the_speed_that_it_can_reach():
    limits = Limits(kind="air", max_speed_mps=200, acceleration_mps2=5, turn_rate_dps=20, load_g=5, roll_rate_dps=180)
    (flight,) = fly(aircraft_within(limits), None, [["split_s"]], 2500, 200, 30)  # 5 g at 200 m/s takes about 1,700 m
    assert news(flight) == ["begun", "finished"]


@pytest.mark.parametrize("lat", [90.0, 89.95, -89.95])
@pytest.mark.parametrize("vehicle", [FIGHTER, aircraft_within(None)], ids=["fighter", "point mass"])
def test_straight_flight_goes_straight_past_a_pole(vehicle, lat):
    (flight,) = fly(vehicle, None, [[]], 5000, 250, 80, place=(lat, 20.0, 2.0 if lat > 0 else 180.0))
    made_m = Geod(ellps="WGS84").inv(flight.lon[0], flight.lat[0], flight.lon[-1], flight.lat[-1])[2]
    assert made_m == pytest.approx(250 * 80, rel=0.005)
    assert np.abs(flight.roll_deg).max() < 0.1


def test_a_sortie_around_the_pole_teaches_as_much_as_any_other():
    mapping = mapping_from(sortie("fighter", duration_s=200, place=(89.99, 179.0)))
    assert min(mapping.elevator.r2, mapping.aileron.r2) > 0.995
