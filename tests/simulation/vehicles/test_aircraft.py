import numpy as np
import pytest

from synthetic.checkride import COURSE_DEG, checkride, fly
from synthetic.sortie import started
from synthetic.stick_pilot import G, short_way
from wakeline.errors import WakelineError
from wakeline.geometry.earth import distance_m
from wakeline.runtime.command import Command
from wakeline.runtime.limits import Limits
from wakeline.simulation.vehicles.aircraft import aircraft_named, aircraft_within

FIGHTER = aircraft_named("fighter")
AIRLINER = Limits(kind="air", max_speed_mps=250, acceleration_mps2=0.5, turn_rate_dps=2, climb_mps=10, roll_rate_dps=5)
EVERY_SORT = pytest.mark.parametrize(
    "vehicle", [FIGHTER, aircraft_named("warbird"), aircraft_within(None)], ids=["fighter", "warbird", "point mass"]
)


def commanded(vehicle, seconds, alt_m=3000.0, speed_mps=150.0, /, **fields):
    """Return the motion and attitude at each step, the events and the last states."""
    states, fleet = started(vehicle, alt_m, speed_mps)
    command, log, events = Command(1), [], []
    for name, value in fields.items():
        getattr(command, name)[:] = value
    for tick in range(round(seconds * 10)):
        events += fleet.step(command, tick / 10, 0.1)
        log.append([*states.motion[:, 0], *states.attitude[:, 0]])
    return np.transpose(log), events, states


def loads_g(log):
    speed, course, climb = log[3], np.radians(log[4]), log[5]
    level = np.sqrt(np.maximum(speed**2 - climb**2, 0))
    velocity = np.array([level * np.sin(course), level * np.cos(course), climb])
    force = np.gradient(velocity, 0.1, axis=1) / G + [[0], [0], [1]]
    return np.linalg.norm(np.cross(force, velocity / speed, axis=0), axis=0)


@EVERY_SORT
def test_an_aircraft_with_no_command_holds_course_speed_and_height(vehicle):
    log, _, _ = commanded(vehicle, 60)
    assert log[2:5, -1] == pytest.approx((3000, 150, 90), abs=1)
    assert distance_m(40, -70, *log[:2, -1]) == pytest.approx(150 * 60, rel=0.005)


@EVERY_SORT
def test_an_aircraft_follows_orders(vehicle):
    log, _, _ = commanded(vehicle, 120, course_deg=300, speed_mps=130, alt_m=2400)
    assert log[2:5, -1] == pytest.approx((2400, 130, 300), abs=1)


@EVERY_SORT
def test_an_aircraft_keeps_turning_while_it_descends(vehicle):
    log, _, _ = commanded(vehicle, 8, turn_rate_dps=10, climb_mps=-60)
    assert log[4, -1] - 90 > 45


@EVERY_SORT
def test_an_aircraft_follows_rates(vehicle):
    log, _, _ = commanded(vehicle, 4, roll_rate_dps=10, load_g=2)
    assert (log[8, -1], loads_g(log)[-2]) == pytest.approx((40, 2), rel=0.2)


def test_a_point_mass_keeps_within_its_limits():
    log, _, _ = commanded(aircraft_within(AIRLINER), 200, course_deg=260, speed_mps=400, alt_m=4000)
    assert np.diff(log[3]).max() <= 0.0501
    assert np.abs(short_way(np.diff(log[4]))).max() <= 0.21
    assert log[5].max() <= 10.5
    assert log[2:5, -1] == pytest.approx((4000, 250, 260), abs=1)


def test_a_point_mass_at_rest_stays_where_it_is():
    log, _, _ = commanded(aircraft_within(None), 10, 100.0, 0.0)
    assert log[:4, -1] == pytest.approx((40, -70, 100, 0))


def test_full_stick_at_speed_meets_the_g_limit():
    log, _, _ = commanded(FIGHTER, 3, 1000.0, 320.0, elevator=1, throttle=1)
    assert loads_g(log).max() == pytest.approx(9, abs=0.2)


def test_full_stick_at_low_speed_stalls_the_wing():
    stalled, flying = (commanded(FIGHTER, 3, 1000.0, 100.0, elevator=stick, throttle=1)[0] for stick in (1.0, 0.8))
    assert loads_g(stalled)[-2] < 0.8 * loads_g(flying)[-2]


def test_a_loop_passes_through_the_vertical_without_leaving_its_plane():
    (loop,) = fly(FIGHTER, None, [["loop"]], 3000, 250, 40)
    assert loop.pitch_deg.max() > 89
    assert np.abs(np.sin(np.radians(loop.course_deg - COURSE_DEG))).max() < 1e-6


@EVERY_SORT
def test_hitting_the_ground_is_one_event_and_the_end_of_the_flight(vehicle):
    _, events, states = commanded(vehicle, 30, 300.0, 150.0, climb_mps=-40)
    assert [event.event for event in events] == ["ground_strike"]
    assert (states.alt_m[0], states.speed_mps[0]) == (0, 0)


def test_a_track_with_no_height_does_not_strike_the_ground():
    _, events, states = commanded(aircraft_within(None), 30, 0.0, 150.0, course_deg=180)
    assert events == []
    assert states.course_deg[0] == pytest.approx(180, abs=1)


@EVERY_SORT
def test_manoeuvres_need_no_mapping(vehicle):
    alt_m, speed_mps = (2500, 160) if vehicle is aircraft_named("warbird") else (5000, 250)
    assert [measure for measure in checkride(vehicle, None, alt_m, speed_mps) if not measure.met] == []


def test_an_unknown_aircraft_is_refused_with_the_known_ones():
    with pytest.raises(WakelineError, match="fighter, warbird or jsbsim:<model>"):
        aircraft_named("glider")
