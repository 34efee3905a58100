"""An instructor's mistakes and second tries, in a real browser: nothing is lost, and all can be undone."""

import json
import shutil

import pandas as pd
import pytest
import yaml

from synthetic.escort import station_keeper
from tests.console.desk import CONVOY, SCENARIOS, await_place, kill

STATION = {"maintain_station": {"target": "ship", "range_m": 150, "bearing_deg": 90}}
SCRIPTED = [CONVOY[0], CONVOY[1] | {"behaviors": [STATION]}]


def ids_in(path):
    return [each["id"] for each in yaml.safe_load(path.read_text())["entities"]]


def test_a_scripted_entity_keeps_its_steps_unless_they_are_knowingly_replaced(console, tmp_path):
    (tmp_path / "keeper.json").write_text(json.dumps(station_keeper(300)))
    desk, _ = console(SCRIPTED)
    desk.select("boat")
    desk.advance(20)
    desk.press("Assign")
    desk.hear("no controller file to take away")
    desk.fill("assign", file="keeper.json")
    desk.press("Assign")
    desk.hear("Nothing was changed")
    assert "boat has steps of its own" in desk.questions[0]
    assert "150 m" in desk.page.inner_text("#graph")

    desk.will_answer(True)
    desk.press("Assign")
    desk.see("#graph", "300 m")
    desk.undo("Assigned keeper.json to boat")
    desk.see("#graph", "150 m")
    assert desk.page.inner_text("#clock") == "00:00:20"
    desk.page.keyboard.press("Control+Shift+Z")
    desk.see("#graph", "300 m")


def test_unsaved_changes_are_marked_after_a_restart_and_can_be_reverted_and_undone(console, tmp_path):
    desk, server = console(CONVOY)
    desk.select("boat")
    assert desk.page.locator("#unsaved").is_hidden()
    desk.press("Remove")
    desk.miss("#selected option", "boat")
    kill(desk, server)

    desk, _ = console()
    desk.see("#notice", "day.yaml has unsaved changes")
    desk.press("Revert")
    desk.page.locator("#unsaved").wait_for(state="hidden")
    desk.select("boat")
    desk.undo("Went back to the saved day.yaml")
    desk.miss("#selected option", "boat")
    desk.undo("Removed boat")  # which was done before the restart
    desk.select("boat")
    assert desk.page.locator("#unsaved").is_hidden()
    assert ids_in(tmp_path / "day.yaml") == ["ship", "boat"]


def test_save_asks_before_it_replaces_another_scenario_and_that_can_be_restored(console, tmp_path):
    (other := tmp_path / "scenarios/other.yaml").parent.mkdir()
    other.write_text(original := "# mine\n" + yaml.safe_dump({"duration_s": 60, "entities": CONVOY[:1]}))
    desk, _ = console(CONVOY)
    desk.select("boat")
    desk.page.get_by_label("Scenario's name").fill("other")
    desk.press("Save scenario")
    desk.hear("Nothing was changed")
    assert other.read_text() == original

    desk.will_answer(True)
    for _ in range(2):
        desk.press("Save scenario")
        desk.hear("Saved as scenarios/other.yaml")
    assert (ids_in(other), len(desk.questions)) == (["ship", "boat"], 2)  # once it is its own file, nothing is asked

    desk.listed("versions", "other, version 1").get_by_role("button", name="Restore").click()
    desk.hear("Restored other, version 1")
    assert other.read_text() == original
    desk.miss("#selected option", "boat")
    second = desk.listed("versions", "other, version 2")
    second.get_by_role("button", name="Delete").click()
    desk.see("#list-versions .deleted", "other, version 2")
    assert not (copy := tmp_path / "scenarios/earlier/other.2.yaml").exists()
    second.get_by_role("button", name="Restore").click()
    desk.hear("Restored other, version 2")
    assert ids_in(copy) == ["ship", "boat"]


def test_an_empty_coast_is_refused_and_a_new_scenario_loses_nothing(console, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/land.geojson").write_text('{"type": "FeatureCollection", "features": []}')
    desk, server = console()
    desk.page.get_by_label("Coast").select_option("data/land.geojson")
    desk.hear("data/land.geojson: holds no polygon")
    assert desk.page.get_by_label("Coast").input_value() == ""
    desk.fill("place", vehicle="rhib", entity="first", speed_mps=900)
    desk.press("Place on the chart")
    desk.click_chart(300, 300)
    desk.hear("her full speed is 38.9 knots")  # 20 m/s
    desk.fill("place", speed_mps=10)
    desk.press("Place on the chart")
    desk.click_chart(300, 300)
    desk.see("#readings", "10.0 kn")
    desk.press("New")
    desk.miss("#selected option", "first")
    kill(desk, server)

    desk, _ = console()
    desk.listed("versions", "an untitled scenario").get_by_role("button", name="Restore").click()
    desk.hear("Restored an untitled scenario")
    desk.press("Exercise")
    desk.select("first")


def test_a_refused_learn_leaves_the_run_and_a_bad_take_can_be_deleted_and_restored(console, tmp_path):
    (tmp_path / "data/recordings").mkdir(parents=True)
    (tmp_path / "data/recordings/broken.csv").write_text("no,tracks\n1,2\n")
    listed = tmp_path / "data/demonstrations.csv"
    listed.write_text("controller,recording,entity,Remark\nboat,mislaid,boat,from last week\n")
    desk, _ = console(CONVOY)
    desk.select("boat")
    desk.press("Record")
    desk.start("Maintain station", target="ship", range_m=150, bearing_deg=90)
    desk.advance(60)
    desk.press("Save")
    desk.hear("can be deleted under History")
    desk.advance(5)
    assert desk.page.inner_text("#clock") == "00:01:05"
    desk.see("#lesson", "Recording boat")

    desk.listed("demonstrations", "boat_simulated_1").get_by_role("button", name="Delete").click()
    desk.hear("is being recorded")
    desk.listed("demonstrations", "mislaid").get_by_role("button", name="Delete").click()
    desk.hear("Deleted the demonstration")
    desk.press("Exercise")
    desk.press("Save")
    desk.see("#learned", "150 m")

    take, file = (
        desk.listed("demonstrations", "boat_simulated_1"),
        tmp_path / "data/recordings/boat_simulated_1.parquet",
    )
    recorded = file.read_bytes()
    take.get_by_label("Use").select_option("test")
    desk.hear("to test boat")
    desk.page.wait_for_function("() => document.querySelector('#list-demonstrations select').value === 'test'")
    take.get_by_role("button", name="Delete").click()
    desk.see("#list-demonstrations .deleted", "boat_simulated_1")
    assert not file.exists()
    for name in ("mislaid", "boat_simulated_1"):  # not in the order of Undo
        desk.listed("demonstrations", name).get_by_role("button", name="Restore").click()
        desk.miss("#list-demonstrations .deleted", name)
    rows = pd.read_csv(listed).set_index("recording")
    assert (rows.loc["mislaid", "Remark"], rows.loc["boat_simulated_1", "use"]) == ("from last week", "test")
    assert file.read_bytes() == recorded


def test_a_typed_number_is_kept_whole_and_an_emptied_field_changes_nothing(console, tmp_path):
    desk, _ = console([CONVOY[0] | {"behaviors": [{"move_to": {"lat": 55.123456, "lon": 11, "speed_mps": 5}}]}])
    desk.select("ship")
    desk.page.get_by_text("Parameters").click()

    def enter(label, text):
        desk.page.get_by_label(label).fill(text)
        desk.page.keyboard.press("Enter")

    assert desk.page.get_by_label("latitude").input_value() == "55.123456"
    for text, refusal in (("", "Type a number for latitude"), ("95", "The latitude must be at most 90°")):
        enter("latitude", text)
        desk.hear(refusal)
        assert desk.page.get_by_label("latitude").input_value() == "55.123456"
    enter("latitude", "55.067891")
    desk.see("#graph", "55.0679")
    enter("step 1: speed, kn", "12.34")
    desk.see("#graph", "12.3 knots")
    desk.press("Save scenario")
    desk.hear("Saved as")
    (step,) = yaml.safe_load((tmp_path / "day.yaml").read_text())["entities"][0]["behaviors"]
    assert step["move_to"]["lat"] == 55.067891
    assert step["move_to"]["speed_mps"] == pytest.approx(12.34 * 1852 / 3600, abs=1e-6)


def test_the_helm_keeps_the_keys_after_a_menu_or_a_field_is_used(console):
    desk, _ = console(CONVOY)
    desk.select("boat")
    desk.press("Take over")
    desk.see("#keys", "change the course")
    for menu, knots in (("Range and bearing to", "13.0 kn"), ("Selected", "14.0 kn"), ("Behaviour", "15.0 kn")):
        field = desk.page.get_by_label(menu).first
        field.focus()
        chosen = field.input_value()
        desk.page.keyboard.press("ArrowUp")
        desk.see("#readings", knots)
        assert field.input_value() == chosen
    desk.page.get_by_label("Controller's name").fill("typed")
    for key in ("ArrowUp", "ArrowUp", "Enter", "ArrowDown"):  # the first two belong to the field
        desk.page.keyboard.press(key)
    desk.see("#readings", "14.0 kn")


def test_heights_speeds_and_distances_each_have_one_unit_on_the_screen(console):
    orders = [{"steer": {"course_deg": 0, "speed_mps": 200, "alt_m": 3048}}, {"avoid_ground": {"floor_m": 1524}}]
    jet = {"id": "jet", "vehicle": "fighter", "start": {"lat": 55, "lon": 11, "alt_m": 3048}, "behaviors": orders}
    desk, _ = console([*SCRIPTED, jet])
    desk.select("jet")
    for part in ("#readings", "#graph"):
        desk.see(part, "10,000 ft")
    desk.page.get_by_text("Parameters").click()
    assert desk.page.get_by_label("step 2: floor, ft").input_value() == "5000"
    desk.select("boat")
    desk.see("#graph", "150 m")
    desk.page.get_by_label("Range and bearing to").first.select_option("ship")
    desk.see("#readings", "385 m")  # 334 m south and 192 m east
    assert desk.page.get_by_label("step 1: range, m").input_value() == "150"


def test_a_restart_returns_to_the_same_scenario_entity_and_time(console, tmp_path):
    (tmp_path / "scenarios").mkdir()
    shutil.copy(SCENARIOS / "sneak_attack.yaml", tmp_path / "scenarios")
    desk, server = console()
    desk.page.get_by_label("Open a scenario").select_option("scenarios/sneak_attack.yaml")
    desk.select("attacker")
    desk.page.get_by_text("Triggers", exact=True).click()
    for target in ("container_ship", "destroyer"):
        desk.fill("trigger", of="attacker", target=target)
        desk.press("Create")
        desk.see("#triggers", f"attacker to {target}")
    desk.press("Remove the trigger attacker to container_ship")
    desk.advance(5)
    desk.press("Raise flag: start")
    desk.advance(40)
    before = desk.page.inner_text("#readings")
    desk.reload()
    desk.see("#readings", "Range")
    assert desk.page.inner_text("#readings") == before
    await_place(tmp_path, lambda place: (place["time_s"], place["view"]["selected"]) == (45, "attacker"))
    kill(desk, server)

    desk, _ = console()
    desk.see("#clock", "00:00:45")
    desk.see("#readings", "Range")
    assert desk.page.get_by_label("Scenario's name").input_value() == "sneak_attack"
    (trigger,) = desk.page.locator("#triggers label").all_text_contents()
    assert "attacker to destroyer" in trigger
    assert desk.page.inner_text("#readings") == before
