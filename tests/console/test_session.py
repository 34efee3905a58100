"""The console's session loses no work, and outlives a run that fails."""

import base64
import json
import os
import time

import numpy as np
import pytest

from synthetic.escort import station_keeper
from wakeline.console import running, scenarios, takes, tuning, undoing, views
from wakeline.console.dispatch import Visitor
from wakeline.console.session import Session
from wakeline.console.wording import cause_of
from wakeline.errors import WakelineError
from wakeline.study.inventory import earlier_versions
from wakeline.study.workspace import Workspace


def scenario(path, *ids, **keys):
    entities = [{"id": id_, "vehicle": "rhib", "start": {"lat": 0, "lon": 0, "speed_mps": 5}} for id_ in ids]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"duration_s": 60, "entities": entities} | keys))
    return path


def add(session, entity):
    scenarios.place(session, entity, 500, 500, {}, "tug")


def ids(session):
    return [each["id"] for each in session.exercise.keys["entities"]]


def eventually(condition):
    deadline_s = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline_s:
        time.sleep(0.02)
    return condition()


@pytest.fixture
def session(tmp_path):
    return Session(Workspace(tmp_path), None)


def test_scenarios_of_one_name_keep_their_own_changes(session, tmp_path):
    first, second = scenario(tmp_path / "scenario.yaml", "a"), scenario(tmp_path / "scenarios" / "scenario.yaml", "b")
    for path in (first, second):
        os.utime(path, (0, 0))  # file times are coarser than the clock
    add(session, "untitled")
    for path in (first, second):
        session.open(path)
        add(session, "added")
    session.save()
    reopened = [
        ids(Session(Workspace(tmp_path), path)) for path in (tmp_path / ".console/scenario.yaml", first, second)
    ]
    assert reopened == [["untitled"], ["a", "added"], ["b", "added"]]


def test_a_scenario_with_no_entity_keeps_its_other_keys(session, tmp_path):
    session.open(scenario(tmp_path / "empty.yaml", seed=7))
    assert session.exercise.keys == {"duration_s": 60, "seed": 7, "entities": []}


def test_a_run_that_fails_says_so_and_can_be_run_again(session):
    add(session, "tug")
    session.exercise.world.hooks.append(lambda world: 1 / 0)
    session.rate, session.running = 100, True
    session.start_threads()
    assert eventually(lambda: session.fault).startswith("The run has stopped")
    with session.lock:
        session.restart()
        session.running = True
    assert eventually(lambda: session.exercise.world.time_s > 5)
    session.running = False
    assert not session.fault


@pytest.fixture
def late(session, tmp_path):
    """A session with a boat, and a tug that enters 5 s into the run."""
    session.open(scenario(tmp_path / "late.yaml", "boat"))
    session.exercise.place({"id": "tug", "vehicle": "tug", "start": {"lat": 0.01, "lon": 0}, "enters_s": 5})
    return session


def test_an_entity_is_neither_drawn_nor_recorded_before_it_enters(late):
    def drawn():
        frame = views.frame(Visitor(late), "boat", "tug")
        east_m = np.frombuffer(base64.b64decode(frame["motion"]), "<f4")[::6]
        return np.isfinite(east_m).tolist(), "range_m" in frame["panel"]["readings"]

    assert drawn() == ([True, False], False)
    takes.record(late, "boat", "lesson")
    for _ in range(7):
        running.step(late)
    assert drawn() == ([True, True], True)
    assert late.lesson.traces().entity.value_counts().to_dict() == {"boat": 8, "tug": 3}


def test_an_absent_entity_cannot_be_taken_over_but_keeps_its_orders_for_when_it_enters(late):
    with pytest.raises(WakelineError, match="has not entered yet"):
        takes.take_over(late, "tug")
    late.exercise.direct("tug", {"behaviors": [{"steer": {"course_deg": 0, "speed_mps": 5}}]})
    speeds_mps = []
    for _ in range(9):
        running.step(late)
        speeds_mps.append(late.exercise.world.states.speed_mps[1])
    assert max(speeds_mps[:5]) == 0 < speeds_mps[-1]


def test_traffic_alone_centres_the_chart_and_cannot_be_recorded(session, tmp_path):
    flow = {"class": "tugs", "vehicle": "tug", "behaviors": "wait", "present": 1, "entries": {"lat": 55, "lon": 11}}
    session.open(scenario(tmp_path / "port.yaml", traffic={"flows": [flow]}))
    with pytest.raises(WakelineError, match="part of the traffic"):
        takes.record(session, "tugs_1", "lesson")
    assert (session.plane.lat, session.plane.lon, session.lesson) == (55, 11, None)


def test_a_draft_that_cannot_be_opened_does_not_keep_the_console_from_starting(tmp_path):
    (tmp_path / "land.geojson").write_text('{"type": "FeatureCollection", "features": []}')
    scenario(tmp_path / ".console/scenario.yaml", land="../land.geojson")
    assert "land.geojson: holds no polygon" in Session(Workspace(tmp_path), None).remark
    assert not Session(Workspace(tmp_path), None).remark


def test_a_file_edited_by_hand_outranks_older_unsaved_changes_which_undo_brings_back(session, tmp_path):
    session.open(scenario(tmp_path / "day.yaml", "a"))
    add(session, "unsaved")
    os.utime(session.file.draft, (0, 0))
    again = Session(Workspace(tmp_path), scenario(tmp_path / "day.yaml", "by hand"))
    assert (ids(again), "has been edited since" in again.remark) == (["by hand"], True)
    undoing.undo(Visitor(again))
    assert ids(again) == ["a", "unsaved"]


@pytest.mark.parametrize(
    ("opened", "saved"),
    [("day.yaml", "day.yaml"), ("harbour/day.yaml", "harbour/day.yaml"), ("build/day.yaml", "scenarios/day.yaml")],
)
def test_a_scenario_is_saved_where_it_was_opened_unless_a_stage_would_replace_it(session, tmp_path, opened, saved):
    session.open(scenario(tmp_path / opened, "a"))
    add(session, "b")
    assert scenarios.save_scenario(session, "day") == f"Saved as {saved}."
    assert ids(Session(Workspace(tmp_path), tmp_path / saved)) == ["a", "b"]
    replaced = [version.original for version in earlier_versions(session.workspace)]
    assert replaced == [tmp_path / opened] * (opened == saved)


def test_an_unreadable_recording_is_mended_by_the_setting_that_its_message_gives(tmp_path):
    (file := tmp_path / "day.csv").write_text("id,time,p,q\na,0,50,5\na,10,50.001,5\n")
    with pytest.raises(WakelineError) as refusal:
        (workspace := Workspace(tmp_path)).recordings(file)
    said = cause_of(refusal.value, workspace)
    assert (
        "columns: {lat: NAME, lon: NAME}" in said and "ingest in the study's params.yaml" in said and "--" not in said
    )
    (tmp_path / "params.yaml").write_text("ingest:\n  columns: {lat: p, lon: q}\n")
    assert list(workspace.recordings(file)) == ["day"]


def test_undo_goes_back_across_saving_and_opening_other_scenarios(session, tmp_path):
    add(session, "a")
    scenarios.save_scenario(session, "first")
    add(session, "b")
    session.open(scenario(tmp_path / "other.yaml", "other"))
    seen = []
    for step in (undoing.undo,) * 3 + (undoing.redo,) * 3:
        step(Visitor(session))
        seen.append((session.name, *ids(session)))
    there = [("first", "a"), ("scenario", "a")]
    assert seen == [*there, ("scenario",), *reversed(there), ("first", "a", "b")]


def test_a_change_that_cannot_be_undone_does_not_block_those_before_it(session, tmp_path):
    add(session, "a")
    session.workspace.replace(tmp_path / "own.json", b"1")
    (tmp_path / "own.json").write_text("2")
    with pytest.raises(WakelineError, match=r"own\.json has been changed since"):
        undoing.undo(Visitor(session))
    assert undoing.undo(Visitor(session)) == "Undone: Placed a."
    assert (tmp_path / "own.json").read_text() == "2"


def test_tuning_never_changes_a_controller_that_a_saved_scenario_uses(session, tmp_path):
    (tmp_path / "keeper.json").write_text(json.dumps(station_keeper()))
    session.open(scenario(tmp_path / "day.yaml", "ship", "boat"))
    scenarios.assign(session, "boat", "keeper.json", {})
    for range_m in (200, 300):
        tuning.tune(session, "boat", ["steps", 0, "maintain_station", "range_m"], range_m)
        scenarios.save_scenario(session, f"at_{range_m}")
    session.open(tmp_path / "scenarios/at_200.yaml")
    assert tuning.tunable(session, "boat")["steps"][0]["maintain_station"]["range_m"] == 200
