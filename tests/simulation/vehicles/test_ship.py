import numpy as np
import pytest

from synthetic.voyage import ORIGIN
from wakeline.errors import WakelineError
from wakeline.geometry.earth import offset_m
from wakeline.geometry.kinds import SEA
from wakeline.runtime.command import Command
from wakeline.runtime.limits import Limits
from wakeline.runtime.states import States
from wakeline.simulation.vehicles.catalogue import SHIPS, vehicle_for, vehicle_named


def trial(ship, from_mps, duration_s, **orders):
    """Return east, north, speed and the angle turned, each second of a sea trial that begins heading north."""
    states, command = States(["ship"]), Command(1)
    states.lat[0], states.lon[0], states.speed_mps[0] = *ORIGIN, from_mps
    fleet = type(ship).fleet([ship], states, np.array([0]), np.zeros(1))
    for name, value in orders.items():
        getattr(command, name)[0] = value
    log = [states.motion[:, 0].copy()]
    for time_s in range(duration_s):
        fleet.step(command, time_s, 1.0)
        log.append(states.motion[:, 0].copy())
    lat, lon, _, speed_mps, course_deg, _ = np.transpose(log)
    return *offset_m(*ORIGIN, lat, lon), speed_mps, np.unwrap(course_deg, period=360)


def turning_circle(ship):
    east_m, north_m, speed_mps, turned_deg = trial(ship, ship.max_speed_mps, 1500, rudder=1, throttle=1)
    return np.interp(90, turned_deg, north_m), np.interp(180, turned_deg, east_m), speed_mps[-1]


@pytest.mark.parametrize("name", [name for name, ship in SHIPS.items() if ship.length_m >= 100])
def test_ship_meets_the_imo_turning_standard(name):
    advance_m, tactical_diameter_m, _ = turning_circle(SHIPS[name])
    assert 2 < advance_m / SHIPS[name].length_m <= 4.5
    assert 2 < tactical_diameter_m / SHIPS[name].length_m <= 5


def test_tanker_turns_as_the_kvlcc2_does():
    assert 3.1 <= turning_circle(SHIPS["tanker"])[1] / 320 <= 3.3


@pytest.mark.parametrize(
    ("name", "speed_mps", "gain", "time_s"), [("cargo_ship", 7.7, 0.185, 107), ("frigate", 9, 0.18, 27)]
)
def test_small_rudder_shows_the_published_nomoto_constants(name, speed_mps, gain, time_s):
    rudder_deg = 0.1
    rate_dps = np.diff(trial(SHIPS[name], speed_mps, 900, rudder=rudder_deg / 35, speed_mps=speed_mps)[3])
    assert rate_dps[-1] / rudder_deg == pytest.approx(gain, rel=0.05)
    assert np.argmax(rate_dps > 0.632 * rate_dps[-1]) == pytest.approx(time_s, rel=0.1)


def test_ship_loses_speed_in_a_turn():
    assert 0.5 < turning_circle(SHIPS["container_ship"])[2] / 12 < 0.8


def test_ship_of_ones_own_stops_in_her_stopping_distance():
    ship = type(SHIPS["tug"])(length_m=80, max_speed_mps=8, stopping_distance_m=640)
    assert trial(ship, 8, 400, speed_mps=0)[1][-1] == pytest.approx(640, rel=0.01)


@pytest.mark.parametrize("name", SHIPS)
def test_autopilot_settles_on_a_course_without_overshoot(name):
    turned_deg = trial(SHIPS[name], SHIPS[name].max_speed_mps, 600, course_deg=60)[3]
    assert (turned_deg.max(), turned_deg[-1]) == pytest.approx((60, 60), abs=1)


@pytest.mark.parametrize("speed_mps", [1, 14])
def test_ship_from_learned_limits_does_all_that_they_say(speed_mps):
    ship = vehicle_for(SEA, Limits(kind="sea", max_speed_mps=14, acceleration_mps2=0.4, turn_rate_dps=5, length_m=200))
    _, _, speeds_mps, turned_deg = trial(ship, speed_mps, 40, turn_rate_dps=90, speed_mps=14)
    assert np.diff(turned_deg)[5:] == pytest.approx(5, rel=0.03)
    assert speeds_mps[30] == pytest.approx(min(speed_mps + 12, 14))


def test_misspelt_vehicle_is_refused_with_the_nearest_name():
    with pytest.raises(WakelineError, match="Did you mean 'ferry'"):
        vehicle_named("fery")
