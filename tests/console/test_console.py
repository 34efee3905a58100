"""The console in a real browser, driven as an instructor drives it."""

import json
import re
import shutil
import time

import pandas as pd
import pytest
import yaml
from pyproj import Geod

from synthetic.escort import escort, station_keeper
from tests.console.desk import CONVOY, RAMMED, SCENARIOS, SLOW_MS


def under(trigger, miles):
    shown = f"document.querySelectorAll('#triggers output')[{trigger}].value"
    return f"{shown}.endsWith(' m') && parseFloat({shown}.replace(',', '')) < {miles * 1852}"


def test_the_sneak_attack_is_authored_by_clicks_and_runs_from_other_starts(console, tmp_path):
    desk, _ = console()
    page = desk.page
    for name, vehicle, heading, knots, x, y in (
        ("cover", "container_ship", 180, 12, 440, 170),
        ("victim", "destroyer", 0, 14, 483, 550),
        ("attacker", "speedboat", 140, 0, 405, 161),
    ):
        desk.fill("place", vehicle=vehicle, entity=name, heading_deg=heading, speed_mps=knots)
        desk.press("Place on the chart")
        desk.click_chart(x, y)
        page.wait_for_function(f"() => document.querySelector('#selected').value === '{name}'")
        if name == "cover":
            desk.press("Fit all")
    page.get_by_text("Triggers", exact=True).click()
    for of, to in (("cover", "victim"), ("attacker", "victim")):
        desk.fill("trigger", of=of, target=to)
        desk.press("Create")
        desk.see("#triggers label", f"{of} to {to}")
    page.get_by_label("Controller's name").fill("sneak")
    desk.press("Record")
    desk.start("Maintain station", target="cover", range_m=93, bearing_deg=90)
    desk.advance_until(under(0, 1.4), 60)
    desk.advance_until(under(0, 0.95), 10)
    desk.juncture("cover to victim")
    desk.start("Maintain station", target="victim", range_m=167, bearing_deg=0)
    desk.advance_until(under(1, 0.3), 10)
    desk.juncture("attacker to victim")
    desk.start("Ram", target="victim")
    desk.advance_until(RAMMED, 20)
    desk.press("Save")
    desk.see("#learned", "it now drives attacker")

    steps = json.loads((tmp_path / "data/controllers/sneak.json").read_text())["steps"]
    assert [next(key for key in step if key in ("maintain_station", "ram")) for step in steps] == [
        *["maintain_station"] * 2,
        "ram",
    ]
    assert [next(iter(step["when"][0])) for step in steps[1:]] == ["distance", "distance"]

    desk.press("Exercise")
    for name, x, y in (("victim", 492, 635), ("attacker", 345, 52)):
        desk.select(name)
        desk.press("Move its start")
        desk.click_chart(x, y)
    desk.see("#graph", "ram")
    page.evaluate("""() => {
        window.lit = [];
        new MutationObserver(() => {
            const key = document.querySelector('.box.active')?.dataset.key;
            if (key > 0 && key !== lit.at(-1)) lit.push(key);
        }).observe(document.querySelector('#graph'), {subtree: true, attributes: true});
    }""")
    desk.advance_until(under(1, 0.5), 20)
    desk.advance_until(RAMMED, 5)  # the ram is brief, and a longer stride could pass over it unseen
    assert page.evaluate("lit") == ["1", "2", "3"]


def test_an_escort_driven_by_keyboard_is_learned(console, tmp_path):
    desk, _ = console(CONVOY)
    desk.select("boat")
    desk.press("Record")
    desk.press("Take over")
    desk.see("#keys", "change the course")
    for _ in range(6):
        desk.page.keyboard.press("ArrowUp")
    desk.see("#readings", "18.0 kn")
    desk.advance(100)
    for _ in range(6):
        desk.page.keyboard.press("ArrowDown")
    desk.advance(440)
    desk.press("Learn")
    desk.see("#learned", "starboard")

    ends = pd.read_parquet(tmp_path / "data/recordings/boat_simulated_1.parquet").groupby("entity").last()
    bearing_deg, _, range_m = Geod(ellps="WGS84").inv(
        *ends.loc["ship", ["lon", "lat"]], *ends.loc["boat", ["lon", "lat"]]
    )
    station = json.loads((tmp_path / "data/controllers/boat.json").read_text())["steps"][-1]["maintain_station"]
    assert (station["range_m"], station["bearing_deg"]) == pytest.approx((range_m, bearing_deg), abs=15)
    listed = desk.page.locator("#review-entity option").evaluate_all("all => all.map(({value}) => value)")
    assert listed == ["boat", "boat (demonstration)", "ship"]


def test_taking_over_from_a_controller_is_kept_and_survives_a_kill(console, tmp_path):
    (tmp_path / "keeper.json").write_text(json.dumps(station_keeper()))
    desk, server = console(CONVOY)
    desk.select("boat")
    desk.fill("assign", file="keeper.json")
    desk.press("Assign")
    desk.see("#graph", "starboard beam")
    desk.press("Take over")
    desk.hear("a correction of keeper")
    desk.page.get_by_label("Speed-up").select_option("30")
    desk.press("Run")
    desk.page.wait_for_function("() => document.querySelector('#clock').value >= '00:00:10'")
    desk.press("Pause")
    desk.see("#play", "Run")
    desk.advance(110)
    recording, listed = tmp_path / "data/recordings/keeper_simulated_1.parquet", tmp_path / "data/demonstrations.csv"
    last, deadline_s = pd.Timestamp(f"2000-01-01 {desk.page.inner_text('#clock')}Z"), time.monotonic() + SLOW_MS / 1000
    while not listed.exists() or pd.read_parquet(recording)["time"].max() < last:
        assert time.monotonic() < deadline_s
        time.sleep(0.1)
    desk.page.close()
    server.kill()

    desk, _ = console()
    desk.select("boat")
    desk.see("#lesson", "what your take-over would change")
    desk.press("Learn again")
    desk.see("#correction ins", "quarter")


def test_a_flag_and_a_changed_parameter_act_on_the_running_step(console, tmp_path):
    shutil.copy(SCENARIOS / "sneak_attack.yaml", tmp_path / "day.yaml")
    desk, _ = console()
    desk.select("attacker")
    desk.see("#waiting", "the instructor raises 'start'")
    desk.press("Raise flag: start")
    desk.advance(1)
    desk.see(".box.active", "70 m")
    desk.page.get_by_text("Parameters").click()
    desk.page.get_by_label("step 1: range, m").fill("200")
    desk.page.keyboard.press("Enter")
    desk.see(".box.active", "200 m")
    desk.press("Save scenario")
    desk.hear("Saved as day.yaml")
    saved = yaml.safe_load((tmp_path / "day.yaml").read_text())
    assert saved["entities"][2]["behaviors"][0]["maintain_station"]["range_m"] == pytest.approx(200, abs=0.1)


def test_a_label_is_corrected_and_an_example_marked_in_the_studys_tables(console, tmp_path):
    (tmp_path / "data/recordings").mkdir(parents=True)
    escort().replace({"entity": {"ship": "<b>ship"}}).to_csv(tmp_path / "data/recordings/day.csv", index=False)
    desk, _ = console()
    desk.press("Review")
    desk.page.get_by_label("Open a recording or run").select_option("data/recordings/day.csv")
    desk.page.get_by_label("Entity", exact=True).select_option("boat")
    desk.see("#replay .timeline .group", "<b>ship")
    desk.page.locator("#replay .timeline .match", has_text="station").first.click()
    desk.fill("mark", maneuver="shadowing")
    desk.press("Correct the label")
    desk.see("#replay .timeline .match", "shadowing 100")
    assert not desk.page.locator("#replay .timeline .match", has_text="station").count()
    desk.press("Mark as an example")
    desk.hear("as an example of shadowing")
    example = pd.read_csv(tmp_path / "data/examples.csv").iloc[0]
    assert list(example[["recording", "entity", "maneuver", "target"]]) == ["escort_0", "boat", "shadowing", "<b>ship"]
    desk.press("Find controllers like this")
    desk.page.locator("#hits").get_by_role("button", name="Save").first.click()
    desk.hear("Saved as data/controllers/hit_1.json")


def test_an_aircraft_rolls_while_the_key_is_held(console):
    desk, _ = console([{"id": "jet", "vehicle": "fighter", "start": {"lat": 55, "lon": 11, "alt_m": 3048}}])
    desk.select("jet")
    desk.see("#readings", "10,000 ft")
    desk.press("Take over")
    desk.see("#keys", "to roll")
    desk.page.keyboard.down("ArrowRight")
    desk.press("Step")
    desk.see("#clock", "00:00:01")
    assert 25 < int(re.search(r"Bank\s+(-?\d+)", desk.page.inner_text("#readings"))[1]) < 70
