import json

import numpy as np
import pytest

from synthetic.voyage import Voyage, at, craft

STRAIGHT_RULES = {"rules": {"target": "b", "rules": [{"fly": "straight", "climb_deg": 0}]}}
MEETINGS = {"head on": ((0, 16_000), 180, 200), "crossing": ((8000, 8000), 270, 200), "overtaken": ((0, 2000), 0, 150)}


def least_range_m(voyage, one="a", other="b"):
    apart = voyage.position_m[one] - voyage.position_m[other], voyage.alt_m[one] - voyage.alt_m[other]
    return np.hypot(np.abs(apart[0]), apart[1]).min()


def meeting(name, ours, theirs):
    place, course_deg, speed_mps = MEETINGS[name]
    return Voyage.of(
        70,
        craft("a", "fighter", (0, 0, 3000), (0, 200), *ours),
        craft("b", "fighter", (*place, 3000), (course_deg, speed_mps), *theirs),
    )


@pytest.mark.parametrize("name", MEETINGS)
@pytest.mark.parametrize(
    "step", ["steer", {"maneuver": "straight"}, STRAIGHT_RULES], ids=["orders", "manoeuvre", "rules"]
)
@pytest.mark.parametrize("theirs", [[], ["avoid_entities"]], ids=["alone", "both"])
def test_an_aircraft_that_avoids_passes_500_feet_clear_whatever_flies_it(name, step, theirs):
    assert least_range_m(meeting(name, [step, "avoid_entities"], theirs)) > 150


@pytest.mark.parametrize("name", MEETINGS)
def test_without_avoidance_the_same_aircraft_all_but_collide(name):
    assert least_range_m(meeting(name, ["steer"], [])) < 60


def test_a_formation_that_avoids_traffic_does_not_avoid_itself():
    def wing(name, side):
        station = {"target": "lead", "range_m": 50, "bearing_deg": side * 135, "above_m": 0}
        return craft(name, "fighter", (side * 35, -35, 3000), (0, 200), {"maintain_station": station}, "avoid_entities")

    lead = craft("lead", "fighter", (0, 0, 3000), (0, 200), {"steer": {"turn_rate_dps": 1}}, "avoid_entities")
    assert Voyage.of(90, lead, wing("two", 1), wing("three", -1)).times_s("evades") == []


def test_a_version_1_aircraft_still_avoids_nobody(tmp_path):
    limits = {"kind": "air", "max_speed_mps": 300, "acceleration_mps2": 5, "turn_rate_dps": 10}
    old = {"format_version": 1, "kind": "network", "limits": limits, "steps": ["steer", "avoid_entities"]}
    (tmp_path / "old.json").write_text(json.dumps(old))
    ours = craft("a", "fighter", (0, 0, 3000), (0, 200)) | {"controller": str(tmp_path / "old.json")}
    assert least_range_m(Voyage.of(70, ours, craft("b", "fighter", (0, 16_000, 3000), (180, 200)))) < 60


@pytest.mark.parametrize(
    "dive",
    [
        {"move_to": {**at(0, 40_000), "alt_m": -500}},
        {"maneuver": "going_down"},
        {"maneuver": {"fly": {"alt_m": 0}}},
        {"rules": {"target": "b", "rules": [{"climb_deg": -30}]}},
    ],
    ids=["orders", "manoeuvre", "ordered height", "rules"],
)
def test_the_floor_holds_whatever_flies_the_aircraft(dive):
    def lowest_m(*more):
        ours = craft("a", "fighter", (0, 0, 4000), (0, 200), dive, *more)
        return Voyage.of(120, ours, craft("b", "fighter", (9000, 0, 4000), (0, 200)), ground_m=500).alt_m["a"].min()

    assert lowest_m() < 1000
    assert lowest_m({"avoid_ground": {"floor_m": 1000}}) > 1470
