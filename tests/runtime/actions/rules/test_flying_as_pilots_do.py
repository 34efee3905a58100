"""Pulls in any plane, schedules, carrying on, spread, thrust and drag, and the leader."""

import numpy as np
import pytest

from wakeline.errors import WakelineError
from wakeline.geometry.earth import distance_m, moved
from wakeline.geometry.kinds import AIR
from wakeline.runtime.actions.rules.action import Rules
from wakeline.runtime.actions.rules.rule import Rule
from wakeline.runtime.actions.rules.wording import sentence
from wakeline.runtime.composing import duelling
from wakeline.runtime.documents import validated
from wakeline.runtime.limits import Limits, Power
from wakeline.runtime.spec import Role
from wakeline.runtime.states import States
from wakeline.simulation.vehicles.aircraft import aircraft_within
from wakeline.simulation.world import Actor, World

LIMITS = Limits(kind="air", max_speed_mps=300, acceleration_mps2=15, turn_rate_dps=20, load_g=9, roll_rate_dps=300)
POWERED = LIMITS.model_copy(update={"power": Power(thrust_mps2=4, drag_mps2=4.5, turn_drag_mps2=0.15)})
ROLES = {"opponent": Role(kind="air", side="other"), "leader": Role(kind="air", side="same")}


def flown(*rules, opponent_m=(0, 30e3, 0), leader_m=None, limits=LIMITS, turn_dps=0.0, runs=1, duration_s=20):
    """Return motion by quantity, second and row. All begin northbound at 200 m/s, and the others hold that."""
    others_m = [each for each in (opponent_m, leader_m) if each]
    east_m, north_m, up_m = np.transpose([(0, 0, 0)] * runs + others_m).astype(float)
    states = States(["own"] * runs + ["bandit"] * bool(opponent_m) + ["lead"] * bool(leader_m))
    states.kind[:], states.side[:], states.ghost[:runs] = AIR, [int(name == "bandit") for name in states.ids], True
    states.lat[:], states.lon[:] = moved(40.0, 5.0, east_m, north_m)
    states.alt_m[:], states.speed_mps[:], states.start_turn_dps[:runs] = 6000 + up_m, 200, turn_dps
    spec = duelling(Rules(rules=rules, leader="leader"), limits=limits, roles=ROLES)
    actors = [Actor(run, aircraft_within(limits), spec, {}, run, runs) for run in range(runs)]
    actors += [Actor(row, aircraft_within(LIMITS), None) for row in range(runs, len(states))]
    return World(states, actors).run(duration_s).motion


def turns_dps(motion):
    return np.diff(np.unwrap(motion[4], period=360, axis=0), axis=0)


def climbs_deg(motion):
    return np.degrees(np.arcsin(motion[5] / motion[3]))


def test_a_pull_keeps_to_the_plane_that_holds_the_opponent():
    motion = flown({"fly": "pull", "rate_dps": 10}, opponent_m=(30e3, 0, 30e3), duration_s=6)
    east_m = distance_m(motion[0, -1, 0], 5.0, *motion[:2, -1, 0])
    assert east_m > 300
    assert motion[2, -1, 0] - 6000 == pytest.approx(east_m, rel=0.1)


def test_a_pull_goes_over_the_top_to_an_opponent_who_is_behind_and_above():
    motion = flown({"fly": "pull", "rate_dps": 12}, opponent_m=(0, -30e3, 3000))
    assert climbs_deg(motion)[:, 0].max() > 80
    assert (motion[4, -1, 0], climbs_deg(motion)[-1, 0]) == pytest.approx((180, 2), abs=5)


@pytest.mark.parametrize("tilt_deg", [-25, 25])
def test_a_tilted_pull_is_a_yo_yo(tilt_deg):
    motion = flown({"fly": "pull", "rate_dps": 10, "plane_deg": tilt_deg}, opponent_m=(30e3, -10e3, 0), duration_s=2)
    assert np.diff(climbs_deg(motion)[1:, 0]) == pytest.approx(10 * np.sin(np.radians(tilt_deg)), rel=0.25)


@pytest.mark.parametrize(("range_m", "speed_mps"), [(1000, 200), (20e3, 240), (50e3, 280)])
def test_a_schedule_is_straight_between_its_points_and_flat_beyond(range_m, speed_mps):
    rule = {"speed_mps": {"by": "range_m", "at": [10e3, 30e3], "values": [200, 280]}}
    assert flown(rule, opponent_m=(range_m, 0, 0), duration_s=12)[3, -1, 0] == pytest.approx(speed_mps, abs=1)


def test_runs_carry_on_the_turn_that_they_began_in_for_as_long_as_the_rule_says_on_average():
    motion = flown({"fly": "straight", "carry_on_s": 12}, turn_dps=10, runs=40, duration_s=40)
    turned_deg = turns_dps(motion)[:, :40].sum(axis=0)
    assert turned_deg.mean() / 10 == pytest.approx(12 * 10 / 20, rel=0.15)  # the turn is half of the limit
    assert turned_deg.max() > 10 * turned_deg.min()


def test_a_rule_that_does_not_carry_on_takes_over_at_once():
    rules = {"if": "range_m < 5000", "fly": "straight"}, {"fly": "straight", "carry_on_s": 1000}
    assert turns_dps(flown(*rules, turn_dps=10))[2:, 0] == pytest.approx(10, abs=0.3)
    assert turns_dps(flown(*rules, turn_dps=10, opponent_m=(0, 3000, 0)))[2:, 0] == pytest.approx(0, abs=0.3)


def test_runs_spread_about_the_rule_by_as_much_as_it_states():
    rates_dps = turns_dps(flown({"fly": "turn_right", "rate_dps": 8, "turn_spread_dps": 2}, runs=40))[5:, :40]
    assert (rates_dps.mean(), rates_dps.std()) == pytest.approx((8, 2), rel=0.1)


@pytest.mark.parametrize("tilt", [{}, {"plane_deg": {"by": "climb_deg", "at": [-60, 60], "values": [10, -10]}}])
def test_a_learned_pull_that_is_edited_to_straight_flies_level_and_says_so(tilt):
    edited = {"fly": "straight", "rate_dps": 12, "pitch_spread_dps": 4, "carry_on_s": 8, **tilt}
    motion = flown(edited, opponent_m=(2000, -3000, 1000))
    assert motion[2, :, 0] == pytest.approx(6000, abs=5)
    assert turns_dps(motion)[:, 0] == pytest.approx(0, abs=0.1)
    assert sentence(Rule(**edited)).startswith("Fly straight. If it is turning")


def test_a_rule_whose_turn_is_deleted_keeps_its_speed():
    edited = {"speed_mps": 230, "turn_spread_dps": 3, "pitch_spread_dps": 4, "carry_on_s": 8}
    assert flown(edited)[2:4, -1, 0] == pytest.approx((6000, 230), abs=1)
    assert sentence(Rule(**edited)) == "Fly at 230 m/s."


def test_a_wide_spread_of_pitch_never_leads_under_the_floor():
    rule = {"fly": "pull", "plane_deg": -45, "pitch_spread_dps": 12}
    assert flown(rule, opponent_m=(3000, 0, -5950), runs=20, duration_s=120)[2, :, :20].min() > 150


def test_an_aircraft_with_thrust_and_drag_slows_in_a_hard_turn_and_trades_height_for_speed():
    def end_mps(rule, limits=POWERED):
        return flown(rule | {"speed_mps": 200}, limits=limits, duration_s=10)[3, -1, 0]

    hard_turn = {"fly": "turn_left", "rate_dps": 18}
    assert (end_mps({"fly": "straight"}), end_mps(hard_turn, LIMITS)) == pytest.approx((200, 200), abs=1)
    assert end_mps(hard_turn) < 150
    assert end_mps({"climb_deg": 45}) < 170 < 205 < end_mps({"climb_deg": -60})


def test_a_wingman_stays_with_the_leader_until_the_opponent_is_near_the_leader():
    rules = {"if": "leader_to_opponent_m < 8000", "fly": "turn_toward"}, {"steer_by": "leader", "fly": "turn_toward"}

    def course_deg(opponent_m):
        return flown(*rules, opponent_m=opponent_m, leader_m=(2000, 2000, 0), duration_s=6)[4, -1, 0]

    assert 30 < course_deg((-20e3, 2000, 0)) < 60
    assert 30 < course_deg(None) < 60
    assert 280 < course_deg((-3000, 2000, 0)) < 330


def test_rules_about_a_leader_who_is_not_there_do_not_apply():
    rules = {"steer_by": "leader", "speed_mps": 150}, {"if": "leader_range_m > 0", "speed_mps": 160}, {"speed_mps": 250}
    assert flown(*rules)[3, -1, 0] == pytest.approx(250, abs=1)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"climb_deg": {"by": "rang_m", "at": [0, 1], "values": [0, 1]}}, "Did you mean 'range_m'"),
        ({"climb_deg": {"by": "range_m", "at": [5, 5], "values": [0, 1]}}, "at must rise"),
        ({"climb_deg": {"by": "range_m", "at": [0, 1], "values": [0, 100]}}, "from -90 to 90"),
        ({"climb_deg": {"by": "range_m", "at": [0, 1], "value": [0, 1]}}, "Did you mean 'values'"),
        ({"fly": "straight", "pitch_dps": 5}, "pitch_dps has nothing to apply to"),
        ({"if": "leader_range_m < 900", "fly": "straight"}, "none is named"),
    ],
)
def test_a_faulty_rule_is_refused_with_the_cure(rule, message):
    with pytest.raises(WakelineError, match=message):
        validated(Rules, {"rules": [rule]}, "c.json")
