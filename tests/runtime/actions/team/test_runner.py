import json
from pathlib import Path

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

from synthetic.teams import ORIGIN, eight_agents, paths_m, place, team, world_of
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.geometry.earth import offset_m
from wakeline.runtime import load
from wakeline.runtime.actions.team.action import Force
from wakeline.runtime.storage import as_document, read_controller, write_controller

PATROL = Path(__file__).parents[4] / "scenarios" / "team_patrol.yaml"
THREE = [(0, 0), (-20, -10), (20, -10)]


def wall(*corners_m, **keys):
    return {"points": [place(*corner_m) for corner_m in corners_m], "radius_m": 2, **keys}


def rows_with(run, name):
    return sorted({event.row for event in run.events if event.event == name})


def test_the_papers_forces_balance_at_four_and_two_units():
    assert (Force(b=16).spacing, Force(b=4).spacing) == pytest.approx((4, 2))


def test_a_member_settles_two_units_from_a_leader_that_does_not_feel_it():
    leader_m, member_m = paths_m(world_of(team((0, 0)), [(0, 0), (45, 0)]).run(120))[-1]
    assert (*leader_m, np.hypot(*member_m)) == pytest.approx((0, 0, 20), abs=0.3)


def test_two_members_both_move_to_stand_four_units_apart():
    spec = team((0, 0), grouping={"from_leader": {"a": 0, "b": 0}})
    ends_m = paths_m(world_of(spec, [(0, 0), (-10, 30), (10, 30)]).run(120))[-1]
    assert ends_m[1:, 0] == pytest.approx([-20, 20], abs=1)


def test_imitation_alone_copies_the_leaders_path():
    paths = paths_m(world_of(team((150, 300), weights={"grouping": 0}), THREE).run(200))
    assert paths[-1] - paths[-1, 0] == pytest.approx(np.array(THREE), abs=0.5)


@pytest.mark.parametrize(("imitate", "sign"), [("leader", 1), ("most_successful", -1)])
def test_a_member_imitates_whom_it_is_told(imitate, sign):
    # The leader is west of the goal, and the member that is nearest to it is east of it.
    spec = team((0, 0), imitate=imitate, weights={"navigation": 0.01, "grouping": 0})
    paths = paths_m(world_of(spec, [(-200, 0), (40, 0), (0, -200)]).run(6))
    assert sign * paths[-1, 2, 0] > 5


def test_the_coordinator_frees_a_member_from_a_dead_end():
    pocket = [wall((25, 60), (25, 140)), wall((25, 140), (110, 140)), wall((110, 140), (110, 60))]
    run = world_of(team(mission={"obstacles": pocket}, weights={"grouping": 0}), [(0, 0), (65, 0)]).run(400)
    assert (rows_with(run, "rejoining"), rows_with(run, "arrived")) == ([1], [0, 1])


def test_a_team_goes_round_a_wall_that_it_finds_on_the_way():
    run = world_of(team(mission={"obstacles": [wall((-150, 200), (150, 200), known=False)]}), THREE).run(450)
    paths = paths_m(run)
    assert abs(paths[60, 0, 0]) < 1  # it did not know
    assert rows_with(run, "arrived") == [0, 1, 2]
    assert (
        shapely.distance(shapely.LineString([(-150, 200), (150, 200)]), shapely.linestrings(paths.swapaxes(0, 1))).min()
        > 3
    )


def test_a_team_goes_round_a_threat_that_appears():
    threat = {**place(0, 250), "range_m": 70, "risk_per_s": 1, "appears_s": 40}
    run = world_of(team(mission={"threats": [threat]}), THREE).run(350)
    assert [event.time_s for event in run.events if event.event == "threat_seen"] == [40]
    assert (rows_with(run, "hit"), rows_with(run, "arrived")) == ([], [0, 1, 2])


def test_a_risk_that_costs_less_than_the_way_round_is_taken():
    threat = {**place(0, 200), "range_m": 100, "risk_per_s": 1e-6}
    assert abs(paths_m(world_of(team(mission={"threats": [threat]}), THREE[:1]).run(220))[:, 0, 0]).max() < 1


def test_a_threat_hits_at_its_stated_rate():
    threat = {**place(0, 0), "range_m": 1000, "risk_per_s": 0.05}
    starts_m = np.random.default_rng(0).uniform(-500, 500, (1000, 2))
    run = world_of(team(mission={"threats": [threat]}, team_size=1), starts_m).run(10)
    assert len(rows_with(run, "hit")) == pytest.approx(1000 * (1 - 0.95**9.5), abs=45)


def test_the_next_member_takes_over_from_a_leader_that_is_lost():
    world = world_of(team(), THREE)
    world.run(30)
    world.states.hull[0] = 0
    run = world.run(250)
    assert (rows_with(run, "leads"), rows_with(run, "arrived")) == ([0, 1], [1, 2])


def test_a_team_with_no_way_to_its_goal_says_so_and_stays():
    corners_m = [(-60, 340), (60, 340), (60, 460), (-60, 460)]
    run = world_of(team(mission={"obstacles": [wall(corners_m[n - 1], corners_m[n]) for n in range(4)]}), THREE).run(30)
    assert rows_with(run, "no_route") == [0, 1, 2]
    assert np.hypot(*paths_m(run)[-1, 0]) < 1


def test_members_that_start_on_one_spot_spread_out():
    assert pdist(paths_m(world_of(team(), [(0, 0)] * 5).run(60))[-1]).min() > 10


@pytest.mark.parametrize("apart", ["arena", "ghost", "present"])
def test_those_who_cannot_see_each_other_exert_no_force(apart):
    world = world_of(team(), [(0, 0), (5, 0)])
    if apart == "arena":
        world.states.arena[1] = 1
    else:
        getattr(world.states, apart)[0] = apart == "ghost"
    alone = paths_m(world_of(team(), [(5, 0)]).run(20))
    assert paths_m(world.run(20))[:, 1] == pytest.approx(alone[:, 0])


def test_team_size_splits_a_crew_in_order():
    assert rows_with(world_of(team(team_size=2), [(n * 30, 0) for n in range(5)]).run(1), "leads") == [0, 2, 4]


def test_fields_with_imitation_keep_the_least_energy_and_imitation_alone_the_most():
    energies = {name: np.median([eight_agents(name, seed, 200).mean_energy for seed in range(3)]) for name in "bcd"}
    assert energies["d"] < energies["c"] < energies["b"]


def test_the_patrol_scenario_brings_everyone_in_without_contact():
    events = api.simulate(PATROL).events["event"].value_counts()
    assert (events["arrived"], events["obstacle_seen"], events["threat_seen"]) == (8, 1, 1)
    assert not {"hit", "contact"} & set(events.index)


def test_boats_go_round_an_island(tmp_path):
    island = shapely.box(-500, 1200, 400, 1700)
    outline = [[(at := place(*corner_m))["lon"], at["lat"]] for corner_m in island.exterior.coords]
    (tmp_path / "land.json").write_text(json.dumps({"type": "Polygon", "coordinates": [outline]}))
    write_controller(team((0, 3000), unit_m=40, speed_mps=6), tmp_path / "team.json")
    boats = [
        {
            "id": f"b{n}",
            "vehicle": "rhib",
            "start": place(90 * (n % 3), -90 * (n // 3)),
            "controller": str(tmp_path / "team.json"),
        }
        for n in range(6)
    ]
    events = api.simulate({"duration_s": 1000, "land": str(tmp_path / "land.json"), "entities": boats}).events["event"]
    assert (events == "arrived").sum() == 6
    assert not {"grounding", "contact"} & set(events)


def test_another_simulator_steps_a_whole_team(tmp_path):
    limits = {"kind": "ground", "max_speed_mps": 8, "acceleration_mps2": 3, "turn_rate_dps": 90}
    write_controller(team((400, 0), limits=limits), tmp_path / "team.json")
    lat, lon = np.array([list(place(0, north_m).values()) for north_m in (0, 20)]).T
    own = {"lat": lat, "lon": lon, "speed_mps": [2, 2], "course_deg": [90, 90]}
    command = load(tmp_path / "team.json").step({"time_s": 0, "own": own})
    assert (*command.course_deg, *command.speed_mps) == pytest.approx((90, 90, 2, 2), rel=0.01)


def test_members_follow_the_outsider_that_their_role_names(tmp_path):
    write_controller(team(roles={"leader": {}}).model_copy(update={"mission": None}), tmp_path / "team.json")
    follow = {"vehicle": "rover", "controller": str(tmp_path / "team.json"), "roles": {"leader": "boss"}}
    boss = {"id": "boss", "vehicle": "truck", "start": {**place(0, 0), "heading_deg": 90, "speed_mps": 2}}
    entities = [boss, *({"id": f"r{n}", "start": place(-300, 40 * n), **follow} for n in range(3))]
    last = api.simulate({"duration_s": 400, "entities": entities}).traces.groupby("entity").last()
    assert np.hypot(*np.subtract(offset_m(*ORIGIN, last["lat"], last["lon"]), [[800], [0]])).max() < 35


def test_explain_gives_the_spacings_in_metres_and_draws(wakeline, tmp_path):
    said = wakeline("explain", PATROL.with_suffix(".json"), "-o", tmp_path / "team.svg").stdout
    assert "40.0 m from each other and keep about 20.0 m from the leader" in said
    assert "Coordinator" in (tmp_path / "team.svg").read_text()


def test_forces_with_no_stable_spacing_are_refused_with_their_place(tmp_path):
    document = as_document(team())
    document["steps"][0]["team"]["grouping"] = {"from_leader": {"b": 4, "beta": 1}}
    (tmp_path / "t.json").write_text(json.dumps(document))
    with pytest.raises(WakelineError, match=r"grouping\.from_leader: beta must exceed alpha"):
        read_controller(tmp_path / "t.json")


def test_a_map_of_too_many_cells_is_refused():
    with pytest.raises(WakelineError, match=r"cell_m is 0\.1.*Raise it"):
        world_of(team(mission={"cell_m": 0.1}), THREE).run(1)
