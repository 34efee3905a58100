"""Shots, kills and near misses of aircraft."""

from pathlib import Path

import numpy as np
import pytest

from synthetic.voyage import Voyage, at, craft
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.runtime.controller import Controller
from wakeline.runtime.spec import ControllerSpec


def jet(name, east_m, north_m, course_deg, *steps, alt_m=5000, speed_mps=200, **keys):
    return craft(name, "fighter", (east_m, north_m, alt_m), (course_deg, speed_mps), *steps) | keys


def gun(target="b", **keys):
    return {"fire": {"target": target, "range_m": 4000, "damage": 100} | keys}


def head_on(*steps, theirs=(), **keys):
    """They close at 400 m/s, and are 4 km apart after 15 s."""
    return Voyage.of(60, jet("a", 0, 0, 0, *steps), jet("b", 300, 9990, 180, *theirs), **keys)


def details(voyage, event):
    return [each.detail for each in voyage.run.events if each.event == event]


def test_a_shot_waits_until_the_range_has_held():
    assert head_on(gun(hold_s=3.2)).times_s("shot") == [18]


def test_a_target_outside_the_angle_is_not_shot_at():
    assert head_on(gun(off_nose_deg=4)).times_s("shot") == []  # 300 m aside at 4 km is 4.3°
    assert head_on(gun(off_nose_deg=5)).times_s("shot") == [15]


def test_the_hold_begins_again_when_the_angle_is_lost():
    circle = {"steer": {"turn_rate_dps": 10}}  # the target crosses a cone of 40° in about 4 s
    shots = [
        Voyage.of(100, jet("a", 0, 0, 90, circle, gun(range_m=1e5, off_nose_deg=20, hold_s=s)), jet("b", 0, 3e4, 0))
        for s in (2, 6)
    ]
    assert [len(each.times_s("shot")) for each in shots] == [1, 0]


def test_a_killed_aircraft_stays_where_it_was_hit_and_shoots_no_more():
    voyage = head_on(gun(), theirs=[gun("a", range_m=2000)])
    assert (voyage.times_s("kill"), voyage.times_s("killed"), voyage.hull["a"]) == ([15], [15], 100)
    assert np.ptp(np.abs(voyage.position_m["b"][16:])) == 0 == voyage.speed_mps["b"][-1]


def test_a_wreck_logs_nothing_but_the_landing_of_its_last_shot():
    mapped = {"controls": str(Path(__file__).parents[1] / "fixtures/format_1/controls.json")}
    theirs = jet("b", 300, 9990, 180, {"maneuver": "straight"}, gun("a", flight_s=8, chance=0), **mapped)
    events = Voyage.of(60, jet("a", 0, 0, 0, gun(flight_s=1)), theirs).run.events
    assert [each.event for each in events if each.row == 1 and each.time_s > 15.5] == ["killed", "miss"]


def test_shots_in_flight_outlive_their_shooters():
    voyage = head_on(gun(flight_s=4), theirs=[gun("a", flight_s=8)])
    assert voyage.times_s("kill") == [19, 23]
    assert voyage.hull == {"a": 0, "b": 0}


def test_a_target_that_runs_out_of_reach_is_missed():
    shot = gun(range_m=9000, flight_s=30, reach_m=8000, shots=1)
    drag = {"tactic": {"name": "drag", "target": "a"}, "when": {"shot": {"at": "own"}}}
    assert head_on(shot).hull["b"] == 0
    assert details(head_on(shot, theirs=[drag]), "miss") == ["out of reach"]


def test_hits_come_as_often_as_their_chance():
    shooter = jet("a", 0, 0, 0, gun(chance=0.3, damage=0, every_s=0.2))
    voyage = Voyage.of(100, shooter, jet("b", 0, 2000, 0))
    assert len(voyage.times_s("fire")) / len(voyage.times_s("shot")) == pytest.approx(0.3, abs=0.06)


def test_a_fighter_goes_on_to_the_next_opponent_until_its_shots_run_out(tmp_path):
    spec = {"roles": {"opponent": {"kind": "air", "side": "other"}}, "steps": [gun("opponent", shots=2)]}
    (tmp_path / "a.json").write_text(ControllerSpec.model_validate(spec).model_dump_json(exclude_none=True))
    reds = [jet(f"red{n}", 500, 3000 * n, 180, side="red") for n in (2, 3, 4)]
    voyage = Voyage.of(40, jet("a", 0, 0, 0, side="blue", controller=str(tmp_path / "a.json")), *reds)
    assert voyage.hull == {"a": 100, "red2": 0, "red3": 0, "red4": 100}
    assert [each.other for each in voyage.run.events if each.event == "goal"] == [-1]  # not the next, who is alive


@pytest.mark.parametrize("place", [(38, 5000), (0, 5038)], ids=["beside", "above"])
@pytest.mark.parametrize("start_m", [6000, 6013, 6027])
def test_a_pass_at_38_m_is_one_near_miss_even_with_the_opponent(place, start_m):
    ours = jet("a", 0, 0, 0, gun(range_m=0), side="blue")
    voyage = Voyage.of(30, ours, jet("b", place[0], start_m, 180, alt_m=place[1], side="red"))
    assert (details(voyage, "near_miss"), voyage.times_s("near_miss")) == (["38 m"], [15])


def test_neither_a_wide_pass_nor_a_close_formation_is_a_near_miss():
    station = {"maintain_station": {"target": "a", "range_m": 30, "bearing_deg": 135, "above_m": 0}}
    lead = jet("a", 0, 0, 0, {"steer": {"turn_rate_dps": 0.1}})
    assert Voyage.of(60, lead, jet("two", 60, -60, 0, station), jet("b", -200, 4000, 180)).times_s("near_miss") == []


def test_in_a_replay_recorded_shots_are_seen_and_a_recorded_target_flies_on(corpus):
    steps = [
        {"id": "in", "tactic": "commit", "next": {"to": "out", "when": {"shot": {"by": "opponent"}}}},
        {"id": "out", "tactic": "drag"},
        gun("opponent", range_m=12_000, shots=1),
    ]
    spec = ControllerSpec.model_validate({"roles": {"opponent": {"entities": ["A0200"]}}, "steps": steps})
    run = api.replay(corpus / "air/acmi/jsbsim_rl_4v4.txt.acmi.gz", entity="B0200", controller=spec, end=60)
    assert {"shot", "fire", "trigger"} <= set(run.events["event"]) and "kill" not in set(run.events["event"])
    assert run.traces.query("entity == 'A0200'")["lat"].iloc[-50:].is_unique


def test_an_embedded_controller_is_told_of_shots():
    steps = [{"tactic": {"name": "beam", "turn": "right"}, "when": {"shot": {"at": "own"}}}]
    limits = {"kind": "air", "max_speed_mps": 300, "acceleration_mps2": 5, "turn_rate_dps": 10}
    controller = Controller(ControllerSpec.model_validate({"roles": {"opponent": {}}, "steps": steps}), limits=limits)
    flight = {"alt_m": 5000.0, "speed_mps": 200.0, "course_deg": 0.0, "climb_mps": 0.0}
    own, other = at(0, 0) | flight | {"entity": "a"}, at(0, 30_000) | flight | {"entity": "b"}
    seen = {"own": own, "roles": {"opponent": other}}
    assert controller.step(seen | {"time_s": 0.0}).course_deg == pytest.approx(0)
    assert controller.step(seen | {"time_s": 0.1, "shots": [("b", "a")]}).course_deg == pytest.approx(90)
    with pytest.raises(WakelineError, match="pairs of ids"):
        controller.step(seen | {"time_s": 0.2, "shots": "b"})
