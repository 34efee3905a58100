"""The manual's examples, and what any action can be combined with."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from synthetic.voyage import Voyage, at, craft

DOCS = Path(__file__).parents[2] / "docs"
WITH_FLEE = """
import sys
from wakeline.runtime import actions
actions.__path__.append(sys.argv[1])
from wakeline import api
flee = {"id": "flee", "flee": {"target": "pirate", "safe_m": 1000}, "next": "hide"}
start = {"lat": 0, "lon": 0, "heading_deg": 90}
entities = [
    {"id": "boat", "vehicle": "rhib", "start": start, "behaviors": [flee, {"id": "hide", "wait": {}}]},
    {"id": "pirate", "vehicle": "rhib", "start": {"lat": 0, "lon": -0.001}},
]
boat = api.simulate({"duration_s": 200, "entities": entities}).traces.query("entity == 'boat'").iloc[-1]
print(boat["lon"] * 111_319, boat["speed_mps"], int("Flee" in api.schema()["$defs"]))
"""


def example(page, language, after=""):
    return (
        (DOCS / page).read_text(encoding="utf-8").partition(after or "#")[2].split(f"```{language}")[1].split("```")[0]
    )


def test_the_manuals_new_action_needs_only_its_own_module(tmp_path):
    (tmp_path / "flee.py").write_text(example("architecture.md", "python", "### Adding an action"))
    said = subprocess.run([sys.executable, "-c", WITH_FLEE, tmp_path], capture_output=True, text=True, check=True)
    east_m, speed_mps, in_schema = map(float, said.stdout.split())
    assert (east_m, speed_mps, in_schema) == (pytest.approx(890 + 70, abs=40), 0, 1)  # a RHIB stops in 70 m


def test_the_manuals_controller_escorts_one_ferry_after_another(tmp_path):
    document = json.loads(example("controllers.md", "json"))
    document["steps"][2]["move_to"] = at(0, 0)
    (tmp_path / "c.json").write_text(json.dumps(document))
    boat = craft("boat", "rhib", (0, 0), (0, 0)) | {"controller": str(tmp_path / "c.json")}
    voyage = Voyage.of(
        3000, boat, craft("a", "ferry", (-2000, 500), (90, 5)), craft("b", "ferry", (10_000, -500), (270, 5))
    )
    first_s, second_s = (int(time_s) + 300 for time_s in voyage.times_s("step", "escort"))
    assert voyage.seen_from("a", "boat")[first_s] == pytest.approx(120, abs=10)
    assert voyage.seen_from("b", "boat")[second_s] == pytest.approx(120, abs=10)


def test_an_aircraft_loops_between_two_passages_and_flies_on_from_where_the_loop_left_it():
    steps = [
        {"id": "out", "move_to": at(0, 4000), "next": "figure"},
        {"id": "figure", "maneuver": "immelmann", "next": "back"},
        {"id": "back", "move_to": at(0, -6000)},
    ]
    voyage = Voyage.of(150, craft("jet", "fighter", (0, 0, 4000), (0, 250), *steps))
    back_s = int(voyage.times_s("step", "back")[0]) + 1
    assert voyage.alt_m["jet"][back_s] > 4800
    assert voyage.alt_m["jet"][back_s + 40] == pytest.approx(voyage.alt_m["jet"][back_s], abs=50)
    assert np.abs(voyage.position_m["jet"] + 6000j).min() < 300


def test_fire_works_beside_rules():
    rules = {"rules": {"target": "drone", "rules": [{"fly": "pursue", "speed_mps": 260}]}}
    jet = craft("jet", "fighter", (3000, 0, 4000), (90, 230), rules, {"fire": {"target": "drone", "damage": 50}})
    assert Voyage.of(150, jet, craft("drone", "fighter", (0, 0, 4000), (0, 150))).hull["drone"] == 0


def test_a_team_sets_out_on_a_flag_and_disperses_on_arrival():
    team = {"team": {"unit_m": 10, "speed_mps": 2, "mission": {"goal": at(0, 200)}}}
    rovers = [
        craft(
            name,
            "rover",
            (east_m, 0),
            (0, 0),
            {"id": "march", "when": {"flag": "go"}, **team, "next": "post"},
            {"id": "post", "move_to": at(10 * east_m, 300)},
        )
        for name, east_m in (("a", -10), ("b", 10))
    ]
    voyage = Voyage.of(400, *rovers, flags={"go": 50})
    assert abs(voyage.position_m["a"][50] + 10) < 0.1
    assert min(voyage.times_s("step", "post")) > 50 + 180 / 2
    assert [voyage.position_m[name][-1] for name in "ab"] == pytest.approx([-100 + 300j, 100 + 300j], abs=15)


def test_a_team_of_boats_that_avoids_traffic_goes_round_a_ship_in_its_way():
    def nearest_m(*more):
        team = {"team": {"unit_m": 30, "speed_mps": 5, "mission": {"goal": at(0, 2000)}}}
        boats = [craft(name, "rhib", (0, north_m), (0, 5), team, *more) for name, north_m in (("a", 0), ("b", -60))]
        voyage = Voyage.of(1700, *boats, craft("ship", "ferry", (0, 1000), (90, 0)))
        assert voyage.position_m["a"][-1] == pytest.approx(2000j, abs=100)
        return min(voyage.range_m("ship", name).min() for name in "ab")

    assert nearest_m() < 40 < 70 < nearest_m("avoid_entities")
