"""Correcting and testing a controller in a real browser, with an instructor's mistakes and second tries."""

import json

import pandas as pd
import pytest
from pyproj import Geod

from synthetic.escort import escort, station_keeper
from tests.console.test_correcting import ATTACK, ESCORT, place_of, vessel
from wakeline import api

ABEAM = [vessel("ship", "ferry", 0, 0), vessel("boat", "rhib", 0, 185)]
LEARNING = ("ingest", "group", "recognize", "map-controls", "induce-rules", "extract-network", "export")


def driven_by(console, folder, steps, entities=ABEAM):
    (folder / "own.json").write_text(json.dumps(station_keeper() | {"steps": steps}))
    desk, _ = console([entities[0], entities[1] | {"controller": "own.json"}])
    desk.select("boat")
    return desk


def keys(desk, key, times):
    for _ in range(times):
        desk.page.keyboard.press(key)


def sidestep(desk, out, back, seconds, hold_s=150):
    """Take over, alter course by 20° for a while, steer the ship's course again, and hand back."""
    desk.press("Take over")
    desk.see("#keys", "change the course")
    keys(desk, out, 4)
    desk.advance(seconds)
    keys(desk, back, 4)
    desk.advance(hold_s)
    desk.press("Hand back")
    desk.hear("Press Learn again")


def last_place(folder, recording):
    """Return the boat's range and bearing from a ship that steers north, by pyproj."""
    ends = pd.read_parquet(folder / f"data/recordings/{recording}.parquet").groupby("entity").last()
    bearing_deg, _, range_m = Geod(ellps="WGS84").inv(
        *ends.loc["ship", ["lon", "lat"]], *ends.loc["boat", ["lon", "lat"]]
    )
    return pytest.approx((range_m, bearing_deg % 360), abs=10)


def steps_in(file):
    return json.loads(file.read_text())["steps"]


def keep(desk):
    desk.press("Learn again")
    desk.press("Keep the change")
    desk.hear("Saved as data/controllers/")


def test_an_escort_is_corrected_after_a_false_start_and_then_corrected_again(console, tmp_path):
    desk, file = driven_by(console, tmp_path, ESCORT), tmp_path / "data/controllers/own.json"
    desk.advance(20)
    sidestep(desk, "ArrowLeft", "ArrowRight", 40)
    desk.press("Learn again")
    desk.see("#correction del", "keep 185 m")
    desk.see("#correction-run .graphs", "Range")
    desk.press("Decide later")
    desk.press("Learn again")
    desk.press("Discard the take")
    desk.hear("own is as it was")
    assert not file.exists()

    desk.advance(120)
    sidestep(desk, "ArrowRight", "ArrowLeft", 80)
    keep(desk)
    assert [place_of(step) for step in steps_in(file)] == [last_place(tmp_path, "own_simulated_2")] * 2
    assert place_of(steps_in(file)[1])[0] == pytest.approx(350, abs=30)
    assert steps_in(file)[0]["when"] == [ESCORT[0]["when"]]
    desk.see(".box.active", f"keep {place_of(steps_in(file)[1])[0]:.0f} m")

    sidestep(desk, "ArrowLeft", "ArrowRight", 40)
    keep(desk)
    assert place_of(steps_in(file)[1]) == last_place(tmp_path, "own_simulated_3")
    desk.see("#lesson", "2 corrections so far")

    desk.listed("demonstrations", "own_simulated_3").get_by_role("button", name="Delete").click()
    desk.see("#list-demonstrations .deleted", "own_simulated_3")
    desk.press("Exercise")
    keep(desk)
    assert place_of(steps_in(file)[1]) == last_place(tmp_path, "own_simulated_2")


def test_a_touch_of_20_s_leaves_an_attack_its_four_steps(console, tmp_path):
    desk = driven_by(console, tmp_path, ATTACK, [ABEAM[0], vessel("boat", "rhib", -300, 0)])
    desk.advance(30)
    sidestep(desk, "ArrowRight", "ArrowLeft", 15, 5)
    desk.press("Learn again")
    desk.see("#correction", "Nothing in own would change")
    assert "Step 2, “keep 300 m astern of the leader”, stays as it is" in desk.page.inner_text("#correction-said")
    assert desk.page.locator("#correction-lines > *").count() == 4
    assert not desk.page.locator("#keep-correction").is_visible()


def test_wait_takes_over_from_a_controller_until_it_is_stopped(console, tmp_path):
    desk = driven_by(console, tmp_path, ESCORT)
    desk.advance(20)
    desk.start("Wait")
    desk.hear("until you stop it")
    desk.advance(90)
    desk.see("#readings", "0.0 kn")
    assert desk.page.locator(".box.active").all_inner_texts() == ["1. lie stopped"]
    desk.press("Stop: Wait")
    desk.advance(300)
    desk.see(".box.active", "2. keep 185 m")
    desk.see("#readings", "11.7 kn")


def order_station(desk, bearing_deg):
    desk.start("Maintain station", target="ship", range_m=185, bearing_deg=bearing_deg)


def test_a_study_makes_the_same_correction_to_the_controller_that_it_learns(console, tmp_path):
    api.init(tmp_path)
    escort(range_m=185).to_parquet(tmp_path / "data/recordings/harbour.parquet")
    (tmp_path / "data/demonstrations.csv").write_text("controller,entity,recording\nguard,boat,escort_0\n")

    def reproduce():
        for stage in LEARNING:
            api.stage(stage, tmp_path)
        return {file.name: file.read_text() for file in (tmp_path / "models").glob("*.json")}

    learned = reproduce()
    desk, _ = console([ABEAM[0], ABEAM[1] | {"controller": "models/guard.json"}])
    desk.select("boat")
    desk.advance(20)
    order_station(desk, 270)
    desk.advance(400)
    desk.press("Stop: Maintain station")
    desk.press("Learn again")
    desk.see("#correction ins", "port beam")
    assert reproduce() == learned  # it has not been kept yet
    desk.press("Keep the change")
    desk.hear("Saved as data/controllers/guard.json")
    kept = tmp_path / "data/controllers/guard.json"
    assert place_of(steps_in(kept)[-1]) == pytest.approx((185, 270), abs=6)
    assert reproduce() == dict.fromkeys(("guard.json", "guard.learned.json"), kept.read_text())


def test_a_controller_taught_only_here_earns_a_verdict_from_a_take_marked_as_a_test(console, tmp_path):
    api.init(tmp_path)
    weaving = [
        {"id": own, "steer": {"speed_mps": 6, "turn_rate_dps": rate_dps}, "until": {"lasted_s": 90}, "next": other}
        for own, other, rate_dps in (("right", "left", 0.5), ("left", "right", -0.5))
    ]
    desk, _ = console([ABEAM[0] | {"behaviors": weaving}, vessel("boat", "rhib", -500, 300)])
    desk.select("boat")
    desk.press("Record")
    order_station(desk, 90)
    desk.advance(300)
    desk.press("Save")
    desk.see("#learned", "it now drives boat")
    desk.press("Exercise")
    desk.press("Judge")
    desk.hear("boat has no test")

    desk.page.get_by_label("Record as a test").check()
    desk.press("Record")
    desk.see("#lesson", "Recording boat as a test")
    desk.press("Stop")
    desk.hear("so it was not kept")
    desk.press("Record")
    order_station(desk, 270)  # not what it was taught
    desk.advance(400)
    desk.press("Stop")
    desk.see("#lesson", "1 demonstration, 1 test so far")
    desk.press("Judge")
    desk.see("#judgement h2", "boat fail")
    desk.press("Close")

    desk.undo("Recorded boat_simulated_3")
    desk.see("#lesson", "1 demonstration so far")
    desk.press("Record")
    desk.advance(20)
    order_station(desk, 90)
    desk.advance(400)
    desk.press("Stop")
    desk.see("#lesson", "1 demonstration, 1 test so far")
    desk.press("Judge")
    assert desk.page.locator("#judgement[open] h2").inner_text() == "boat pass"
    for stage in (*LEARNING, "evaluate"):
        api.stage(stage, tmp_path)
    judged = json.loads((tmp_path / "build/evaluation.json").read_text())["controllers"][0]
    assert (judged["name"], judged["verdict"]) == ("boat", "pass")
    assert judged["checks"][0]["text"] in desk.page.inner_text("#judgement")
