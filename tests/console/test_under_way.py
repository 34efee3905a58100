"""Changes that are made while a run goes on reach all whom they concern, and disturb nothing else."""

import json

import pytest

from tests.console.bridge import ATTACK, ESCORT, Bridge, station, vessel
from wakeline.console import correcting, lists, running, scenarios, takes, teaching, tuning, undoing, views
from wakeline.console.dispatch import NeedsConsentError, Visitor
from wakeline.console.happenings import concerning
from wakeline.console.session import Session
from wakeline.console.wording import check_words
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import read_controller
from wakeline.study.workspace import Workspace


def speed_mps(bridge):
    return bridge.session.exercise.world.states.speed_mps[0]


def test_firing_is_started_stopped_and_undone_without_sending_an_attack_back_to_its_first_step(tmp_path):
    bridge = Bridge(tmp_path, ATTACK, join=False)
    bridge.run(30)
    seen = []
    for change in (
        lambda: takes.start_behavior(bridge.session, "boat", "fire", {"target": "ship", "range_m": 10}),
        lambda: takes.stop_behavior(bridge.session, "boat", "fire"),
        lambda: undoing.undo(bridge.visitor),
    ):
        change()
        bridge.run(1)
        seen.append(bridge.active())
    assert seen == [["2", "5"], ["2"], ["2", "5"]]


def test_undoing_a_changed_number_goes_on_from_the_same_step(tmp_path):
    bridge = Bridge(tmp_path, ATTACK, join=False)
    bridge.run(30)
    tuning.tune(bridge.session, "boat", ["steps", 1, "maintain_station", "range_m"], 400)
    undoing.undo(bridge.visitor)
    bridge.run(1)
    assert bridge.active() == ["2"]
    assert bridge.session.exercise.actor("boat").controller.steps[1].maintain_station.range_m == 300


def test_a_speed_that_a_correction_added_is_gone_once_that_is_undone(tmp_path):
    bridge = Bridge(tmp_path, [{"steer": {"course_deg": 0}}])
    bridge.run(5)
    bridge.helm(40, 10)
    assert bridge.keep()[0]["steer"]["speed_mps"] == pytest.approx(10, abs=0.2)
    bridge.helm(40, 4)
    takes.hand_back(bridge.session, "boat")
    for _ in ("the second take", "the correction"):
        undoing.undo(bridge.visitor)
    bridge.run(40)
    assert speed_mps(bridge) == pytest.approx(4, abs=0.3)  # with no speed of its own, it keeps the one that it has


def test_a_correction_reaches_every_entity_that_the_file_drives_and_leaves_the_scenario_saved(tmp_path):
    others = [vessel("ship", "ferry", 0, 0), vessel("other", "rhib", 9000, 0)]
    bridge = Bridge(tmp_path, ESCORT, others=others)
    bridge.session.workspace.keep_controller(read_controller(tmp_path / "own.json"), "own")
    for entity in ("boat", "other"):
        scenarios.assign(bridge.session, entity, "data/controllers/own.json", {"leader": "ship"})
    scenarios.save_scenario(bridge.session, "both")
    bridge.run(30)
    bridge.hold(200, 350j)
    bridge.keep()
    range_m = bridge.session.exercise.actor("other").controller.steps[1].maintain_station.range_m
    assert (range_m, bridge.session.file.unsaved) == (pytest.approx(350, abs=10), False)


def test_a_discarded_take_leaves_no_recording_and_can_be_restored(tmp_path):
    bridge = Bridge(tmp_path, ESCORT)
    bridge.run(30)
    bridge.hold(20, 350j)
    bridge.learn()
    correcting.discard_correction(bridge.visitor)
    assert not list((tmp_path / "data/recordings").iterdir())
    (deleted,) = lists.inventory(bridge.visitor)["lists"]["demonstrations"]
    lists.restore(bridge.visitor, deleted["change"])
    assert bridge.learn()["drafts"] == 1


def test_a_name_in_other_letter_case_is_the_same_controller_and_learning_says_what_it_replaces(tmp_path):
    bridge = Bridge(tmp_path, ESCORT)
    session = bridge.session
    for name in ("Guard", "guard"):
        takes.start_behavior(session, "boat", "avoid_entities", {})
        takes.record(session, "boat", name)
        takes.start_behavior(session, "boat", "maintain_station", station() | {"target": "ship"})
        bridge.run(30)
        message = teaching.learn(bridge.visitor, name, "boat")["message"]
    (file,) = (tmp_path / "data/controllers").glob("*.json")
    assert (file.name, len(read_controller(file).learned_from)) == ("Guard.json", 2)
    assert views.files(bridge.visitor)["demonstrated"] == {"Guard": {"train": 2}}
    assert "It replaces the steps that boat had" in message


def test_an_aircraft_with_a_control_mapping_can_be_given_a_controller(tmp_path, monkeypatch):
    monkeypatch.setattr("wakeline.simulation.scenario.casting.read_mapping", lambda path: None)
    jet = {"id": "jet", "vehicle": "fighter", "start": {"lat": 0, "lon": 0, "alt_m": 3000}, "controls": "stick.json"}
    jet["behaviors"] = [{"steer": {}}]
    (tmp_path / "day.yaml").write_text(json.dumps({"duration_s": 60, "entities": [jet]}))
    session = Session(Workspace(tmp_path), tmp_path / "day.yaml")
    session.workspace.keep_controller(ControllerSpec(steps=[{"steer": {"course_deg": 90}}]), "east")
    with pytest.raises(NeedsConsentError):
        scenarios.assign(session, "jet", "data/controllers/east.json", {})
    scenarios.assign(session, "jet", "data/controllers/east.json", {}, confirmed=True)
    assert list(session.exercise.driving("jet")) == ["controller"]


def test_the_range_is_shown_to_whom_the_active_step_is_about(tmp_path):
    steps = [
        {"id": "hide", "maintain_station": station() | {"target": "ship"}, "until": {"lasted_s": 5}},
        {"after": "hide", "ram": {"target": "victim"}},
    ]
    entities = [vessel("boat", "rhib", 0, 185, behaviors=steps), vessel("ship", "ferry", 0, 0)]
    entities.append(vessel("victim", "tug", 3000, 0))
    (tmp_path / "day.yaml").write_text(json.dumps({"duration_s": 60, "entities": entities}))
    session, targets = Session(Workspace(tmp_path), tmp_path / "day.yaml"), []
    for _ in range(8):
        running.step(session)
        targets.append(views.frame(Visitor(session), "boat")["panel"]["target"])
    assert (targets[1], targets[-1]) == ("ship", "victim")


def test_events_and_verdicts_are_in_the_screens_units():
    (event,) = concerning("jet", [(0.0, "jet", "step", "", "steer 090° at 100 m/s and a height of 3,048 m")])
    assert event["detail"] == "steer 090° at 194.4 knots and a height of 10,000 ft"
    assert check_words("height_m", "It is 305 m off; 30.5 m is allowed.") == "It is 1,001 ft off; 100 ft is allowed."
    assert check_words("speed_mps", "Its speed is 5.0 m/s off.") == "Its speed is 9.7 knots off."
    assert check_words("range_m", "Its range is 305 m off.") == "Its range is 305 m off."
