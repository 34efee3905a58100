import json

import numpy as np
import pytest

from synthetic.duels.arena import Side, fight, random_starts
from synthetic.duels.outcomes import attack_and_defence_s, ground_strikes, settled_share
from synthetic.duels.scripts import Sparrer, Straight, Turner
from targets.rules_scenarios import agent, duels, unevenness
from wakeline.errors import WakelineError
from wakeline.runtime.actions.rules.action import Rules
from wakeline.runtime.composing import duelling, rules_of, with_rules
from wakeline.runtime.controller import Controller
from wakeline.runtime.general import general_purpose
from wakeline.runtime.limits import Limits
from wakeline.runtime.runner import Runner
from wakeline.runtime.states import Observation
from wakeline.runtime.storage import from_document
from wakeline.simulation.vehicles.aircraft import aircraft_named, aircraft_within
from wakeline.simulation.world import Actor, World

LIMITS = Limits(kind="air", max_speed_mps=300, acceleration_mps2=6, turn_rate_dps=18, load_g=8, roll_rate_dps=200)
OWN = {"lat": 40.0, "lon": 5.0, "alt_m": 4000.0, "speed_mps": 220.0, "course_deg": 0.0, "climb_mps": 0.0}
AHEAD = OWN | {"lat": 40.01}


def general(**manner):
    spec = general_purpose(LIMITS)
    return with_rules(spec, rules_of(spec).model_copy(update=manner))


def controller(*rules, limits=LIMITS, controls=None, **keys):
    return duelling(Rules(rules=rules, **keys), limits=limits, controls=controls)


def flown(spec, duration_s=20, count=1, seed=0, **options):
    return fight(Side(spec), Side(Straight), count, duration_s, seed, **options)


def turn_dps(fought):
    return np.diff(np.unwrap(fought.motion[4, :, 0, 0], period=360))


@pytest.mark.parametrize("rate_dps", [5, 12])
def test_it_turns_as_hard_as_its_rule_says(rate_dps):
    assert turn_dps(flown(controller({"fly": "turn_left", "rate_dps": rate_dps})))[3:] == pytest.approx(
        -rate_dps, abs=0.2
    )


def test_it_turns_no_harder_than_its_own_limits_on_a_better_aircraft():
    gentle = controller({"fly": "turn_right", "rate_dps": 25}, limits=LIMITS.model_copy(update={"turn_rate_dps": 8}))
    fought = fight(Side(gentle, aircraft_named("fighter")), Side(Straight), 1, 20, 0)
    assert turn_dps(fought)[5:] == pytest.approx(8, abs=0.5)


def test_pitch_and_speed_come_from_the_first_rule_that_sets_each():
    end = flown(controller({"climb_deg": 10}, {"climb_deg": -20, "speed_mps": 250})).motion[:, -1, 0, 0]
    assert (end[3], end[5]) == pytest.approx((250, 250 * np.sin(np.radians(10))), abs=1)


def test_a_learned_rule_leaves_a_situation_that_was_never_shown_to_the_fall_backs():
    spec = controller({"speed_mps": 180, "support_s": 9}, shown_s={"long higher": 9}, fallback=[{"speed_mps": 260}])
    assert flown(spec).motion[3, -1, 0, 0] == pytest.approx(260, abs=1)


def test_a_reaction_time_delays_the_answer_by_that_much():
    def answered_s(reaction_s):
        spec = controller({"if": ["speed_mps > 240"], "fly": "turn_right"}, {"speed_mps": 280}, reaction_s=reaction_s)
        return np.argmax(turn_dps(flown(spec, every_s=0.1)) > 0.1) / 10

    assert answered_s(1.7) - answered_s(0.0) == pytest.approx(1.7, abs=0.11)


@pytest.mark.parametrize(
    "rule", [{"climb_deg": -80}, {"fly": "split_s"}, {"fly": "extreme_turn_left"}, {"height_m": -900}]
)
@pytest.mark.parametrize("aircraft", ["fighter", "warbird"])
def test_the_floor_holds_whatever_the_rules_say(rule, aircraft):
    pilot = Side(controller(rule), aircraft_named(aircraft), 170.0)
    assert fight(pilot, Side(Straight), 6, 90, 0, alt_m=2500, spread_m=3000).motion[2, :, 0].min() > 100


def test_a_figure_is_flown_to_its_end_though_its_rule_no_longer_holds():
    fought = flown(controller({"if": ["height_m < 5050"], "fly": "immelmann", "rate_dps": 12}), 30)
    assert abs(fought.motion[4, -1, 0, 0] - fought.motion[4, 0, 0, 0]) == pytest.approx(180, abs=3)


@pytest.mark.parametrize("manner", [{"variety": 1.0}, {"sensor_noise_m": 100.0}])
def test_noise_and_variety_follow_the_seed(manner):
    def end(seed):
        states = random_starts(1, 0, (220.0, 200.0), 4000.0, 0.0)
        spec = general(**manner)
        return World(states, [Actor(0, aircraft_within(LIMITS), spec)], seed=seed).run(20).motion[:, -1, 0].tolist()

    assert end(1) == end(1) != end(2)


def test_a_slow_noisy_and_varied_pilot_still_follows_its_target():
    pilot = agent("fighter", reaction_s=0.5, sensor_noise_m=20.0, variety=0.5)
    assert settled_share(duels(pilot, Side(Turner), 12)) > 0.8


def test_it_answers_a_missile_of_the_other_side_alone():
    def roll_dps(side):
        missile = {"entity": ["m"], "kind": ["other"], "side": [side], "lat": [40.03], "lon": [5.0], "alt_m": [4000.0]}
        seen = {"time_s": 0, "own": OWN | {"side": "blue"}, "roles": {"opponent": AHEAD}}
        spec = controller({"if": ["missile_s < 5"], "fly": "turn_left"})
        return (
            Controller(spec)
            .step(seen | {"traffic": missile | {"speed_mps": [800.0], "course_deg": [180.0], "climb_mps": [0.0]}})
            .roll_rate_dps
        )

    assert roll_dps("red") < -10 < -1 < roll_dps("blue")


def test_a_saved_run_goes_on_as_it_would_have():
    spec = general(variety=1.0, reaction_s=0.9)
    first, second = Controller(spec), Controller(spec)

    def steps(one, ticks):
        seen = [
            {"time_s": tick / 10, "own": OWN, "roles": {"opponent": AHEAD | {"lon": 5 + tick / 1e5}}} for tick in ticks
        ]
        return [one.step(each).roll_rate_dps for each in seen]

    steps(first, range(20))
    second.restore(json.loads(json.dumps(first.state())))
    assert steps(second, range(20, 40)) == steps(first, range(20, 40))


def test_it_says_which_rule_it_is_obeying():
    states = random_starts(1, 0, (220.0, 200.0), 4000.0, 0.0)
    runner = Runner([controller({"if": ["range_m < 10"], "fly": "loop"}, {"fly": "beam"})], [LIMITS], 0)
    runner.step(Observation(0.0, states, np.array([0]), np.array([[1]])))
    assert runner.doing(0, 0)[1][1:] == ["Rule 2: Put the opponent on the beam."]


def test_a_ship_is_refused():
    with pytest.raises(WakelineError, match="aircraft only"):
        Runner([general_purpose()], [LIMITS.model_copy(update={"kind": "sea"})], 0)


@pytest.mark.parametrize("opponent", [Straight, Turner])
def test_the_general_rules_settle_behind_a_flier_that_does_not_fight(opponent):
    assert settled_share(duels(agent("fighter"), Side(opponent), 20)) >= 0.95


def test_the_general_rules_attack_seven_times_as_long_as_they_defend():
    attack_s, defence_s = attack_and_defence_s(duels(agent("fighter"), Side(Sparrer, aircraft_named("fighter")), 20))
    assert attack_s.sum() > 7 * defence_s.sum()


def test_against_itself_it_comes_out_even_and_stays_off_the_ground():
    fought = duels(agent("fighter"), agent("fighter"), 30)
    assert (unevenness(fought) < 2, ground_strikes(fought, sides=2)) == (True, 0)


def test_it_settles_behind_a_turning_flier_in_jsbsim(jsbsim):
    assert settled_share(duels(agent("jsbsim:f16"), Side(Turner), 2)) == 1


def test_the_manuals_example_passes_extends_and_comes_back(pytestconfig):
    text = (pytestconfig.rootpath / "docs" / "rules.md").read_text(encoding="utf-8")
    range_m = flown(from_document(json.loads(text.split("```json")[1].split("```")[0])), 300).range_m()[:, 0]
    passed = np.argmax(range_m < 900)
    extended = passed + np.argmax(range_m[passed:] > 5000)
    assert 0 < passed < extended
    assert range_m[extended:].min() < 900
