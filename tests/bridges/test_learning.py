import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyproj import Geod

from wakeline import api
from wakeline.errors import WakelineError

gymnasium = pytest.importorskip("gymnasium", reason="needs the learning extra")

from gymnasium.utils.env_checker import check_env  # noqa: E402
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test  # noqa: E402
from pettingzoo.utils import parallel_to_aec  # noqa: E402

from wakeline.bridges.learning.environments import ParallelScenarioEnv, ScenarioEnv  # noqa: E402

GEOD = Geod(ellps="WGS84")


def ship(name, vehicle, east_m, north_m, speed_mps=6, heading_deg=0, **keys):
    lon, lat, _ = GEOD.fwd(-70, 40, np.degrees(np.arctan2(east_m, north_m)), np.hypot(east_m, north_m))
    start = {"lat": lat, "lon": lon, "speed_mps": speed_mps, "heading_deg": heading_deg}
    return {"id": name, "vehicle": vehicle, "start": start, **keys}


STATION = [{"maintain_station": {"target": "ferry", "range_m": 300, "bearing_deg": 90}}]
HARBOUR = {
    "duration_s": 120,
    "entities": [
        ship("ferry", "ferry", 0, 500, behaviors=[{"steer": {"course_deg": 30}}], side="blue"),
        ship("escort", "rhib", 200, 0, behaviors=STATION, side="red"),
        ship("learner", "rhib", 0, 0, heading_deg=90, side="blue"),
    ],
}
JETS = [
    {"id": name, "vehicle": "fighter", "start": {"lat": 40, "lon": lon, "alt_m": 3000}}
    for name, lon in (("jet", -70), ("bandit", -70.1))
]
MIXED = {"duration_s": 15, "entities": HARBOUR["entities"] + JETS}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("entity", ["learner", "escort", "jet"])
def test_gymnasiums_checker_passes_without_a_warning(entity):
    check_env(gymnasium.make("wakeline/Scenario-v0", scenario=MIXED, entity=entity).unwrapped)


def test_pettingzoos_checkers_pass():
    parallel_api_test(ParallelScenarioEnv(MIXED), num_cycles=30)
    parallel_seed_test(lambda: ParallelScenarioEnv(MIXED), num_cycles=30)
    with pytest.warns(UserWarning, match="render|named|action space"):  # advice about style
        api_test(parallel_to_aec(ParallelScenarioEnv(MIXED)), num_cycles=30)


def named(env, observation):
    return dict(zip(env.observation_names, observation.tolist(), strict=True))


def test_others_are_seen_from_the_agents_own_bow_nearest_first():
    env = ScenarioEnv(HARBOUR)
    seen = named(env, env.reset()[0])
    expected = {"other0_ahead": 0.2, "other0_right": 0, "other0_side": -1, "other0_ahead_speed": -0.6}
    expected |= {"other1_right": -0.5, "other1_side": 1, "other1_length": 1.2, "other2_present": 0, "speed": 0.6}
    assert {key: seen[key] for key in expected} == pytest.approx(expected, abs=1e-3)


def test_a_role_has_the_first_slot_though_another_is_nearer():
    env = ScenarioEnv(HARBOUR, "escort")
    seen = named(env, env.reset()[0])
    assert (seen["other0_ahead"], seen["other1_right"], seen["other2_present"]) == pytest.approx(
        (0.5, -0.2, 0), abs=1e-3
    )


def test_the_other_entities_run_their_controllers_until_time_is_up():
    env, truncated = ScenarioEnv(HARBOUR), False
    env.reset()
    while not truncated:
        *_, truncated, info = env.step([0, -1])
    last = api.simulate(HARBOUR).traces.groupby("entity").last()
    assert info["time_s"] == 120
    assert env.world.states.lat[:2].tolist() == last.loc[["ferry", "escort"], "lat"].tolist()


def test_an_aircraft_follows_its_action():
    env = ScenarioEnv(MIXED, "jet")
    env.reset()
    for _ in range(10):
        seen = named(env, env.step([-0.2, 0, 0.2])[0])
    assert seen["turn_rate"] < -0.1
    assert seen["climb"] > 0.01


def test_a_collision_ends_the_episode_for_both_and_costs_one():
    scenario = {"duration_s": 99, "entities": [ship("a", "rhib", 0, 0), ship("b", "tug", 0, 150, 0)]}
    env = ParallelScenarioEnv(scenario)
    env.reset()
    while env.agents:
        _, rewards, terminated, _, infos = env.step({"a": [0, 0], "b": [0, -1]})
    assert (rewards, terminated) == ({"a": -1, "b": -1}, {"a": True, "b": True})
    assert infos["b"]["events"] == ["contact"]


def test_the_reward_can_be_the_users_own():
    env = ScenarioEnv(HARBOUR, reward=lambda world, row: world.states.speed_mps[row], step_s=30)
    env.reset()
    assert env.step([0, 1])[1] == pytest.approx(20)  # a rhib's top speed


@pytest.mark.parametrize("action", [[0.0], [np.nan, 0.0], None])
def test_a_bad_action_is_refused(action):
    env = ScenarioEnv(HARBOUR)
    env.reset()
    with pytest.raises(WakelineError, match="Give turn_rate, speed"):
        env.step(action)


def test_the_default_step_suits_a_scenario_with_an_odd_one():
    env = ScenarioEnv(HARBOUR | {"record_every_s": 0.3})
    env.reset()
    assert env.step([0, 0])[4]["time_s"] == pytest.approx(0.9)


def test_an_unknown_agent_is_refused_with_the_candidates():
    with pytest.raises(WakelineError, match="from: ferry, escort, learner"):
        ScenarioEnv(HARBOUR, "nobody")


def test_exported_actions_retrace_the_demonstration_in_the_environment():
    traces = api.simulate(HARBOUR).traces
    arrays = api.export_demonstrations(traces, entity="escort", roles={"ferry": "ferry"}, vehicle="rhib")
    env = ScenarioEnv(HARBOUR, "escort")
    env.reset()
    seen = np.array([env.step(action)[0] for action in arrays.acts])
    places = [env.observation_names.index(name) for name in ("other0_right", "other0_ahead", "east_of_start")]
    assert np.ptp(arrays.next_obs[:, places], axis=0).max() > 0.4
    assert np.abs(seen - arrays.next_obs)[:, places].max() < 0.06  # kilometres, in open loop


def test_the_command_writes_arrays_that_load_without_pickle(wakeline, harbour_hour, tmp_path):
    file = tmp_path / "escort.npz"
    wakeline("export-demonstrations", harbour_hour, "--entity", "367639130", "--role", "leader=367796040", "-o", file)
    with np.load(file, allow_pickle=False) as arrays:
        obs = pd.DataFrame(arrays["obs"], columns=arrays["observation_names"])
        assert arrays["acts"].shape == (len(obs), 2)
    assert np.hypot(obs["other0_right"], obs["other0_ahead"]).median() == pytest.approx(0.13, abs=0.03)


def test_a_long_silence_ends_an_episode():
    time_s = np.r_[0:20, 5000:5010]
    track = {"entity": "a", "time": pd.to_datetime(time_s, unit="s", utc=True), "lat": 40 + 5e-5 * time_s, "lon": -70}
    arrays = api.export_demonstrations(pd.DataFrame(track), entity="a")
    assert np.bincount(arrays.episode).tolist() == [19, 9]
    assert np.flatnonzero(arrays.dones).tolist() == [18, 27]


@pytest.mark.parametrize("kind", [ScenarioEnv, ParallelScenarioEnv])
def test_a_pickled_environment_is_a_new_one_even_with_jsbsim_in_it(jsbsim, kind):
    env = kind({"duration_s": 9, "entities": [JETS[0] | {"vehicle": "jsbsim:f16"}]}, others=1)
    action = np.ones(3) if kind is ScenarioEnv else {"jet": np.ones(3)}
    env.reset(seed=0)
    seen, copy = env.step(action)[0], pickle.loads(pickle.dumps(env))
    with pytest.raises(WakelineError, match="reset"):
        copy.step(action)
    copy.reset(seed=0)
    np.testing.assert_equal(copy.step(action)[0], seen)


def test_an_entity_that_enters_or_leaves_is_no_agent():
    scenario = HARBOUR | {"entities": [*HARBOUR["entities"], ship("late", "tug", 900, 0, enters_s=30)]}
    assert ParallelScenarioEnv(scenario).possible_agents == ["learner"]
    with pytest.raises(WakelineError, match="'late' enters or leaves"):
        ScenarioEnv(scenario, "late")


@pytest.mark.parametrize(("their_range_m", "reward", "outcome"), [(1000, 1, "won"), (5000, -1, "lost")])
def test_the_default_reward_follows_the_outcome_of_a_fight(their_range_m, reward, outcome):
    def jet(name, north_m, heading_deg, target, range_m):
        fire = {"fire": {"target": target, "range_m": range_m, "off_nose_deg": 20, "damage": 100}}
        entity = ship(name, "fighter", 0, north_m, 200, heading_deg, side=name, behaviors=[fire])
        return entity | {"start": entity["start"] | {"alt_m": 5000}}

    entities = [jet("blue", 0, 0, "red", 3000), jet("red", 8000, 180, "blue", their_range_m)]
    env, rewards, over = ScenarioEnv({"duration_s": 60, "entities": entities}, "blue"), [], False
    env.reset(seed=0)
    while not over:
        observation, earned, over, truncated, info = env.step(np.zeros(3, dtype=np.float32))
        rewards.append(earned)
        assert not truncated and observation in env.observation_space
    assert (rewards[-1], sum(rewards), info["outcome"]) == (reward, reward, outcome)


def test_what_a_mapping_cannot_do_is_said_once_and_not_at_every_reset(tmp_path, capsys):
    clone = shutil.copy(Path(__file__).parents[1] / "fixtures/format_1/rules.json", tmp_path)
    env = ScenarioEnv({"duration_s": 9, "entities": [JETS[0], JETS[1] | {"controller": clone}]}, "jet")
    for seed in range(3):
        env.reset(seed=seed)
    assert capsys.readouterr().err.count("never unloads") == 1
