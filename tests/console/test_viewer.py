"""The viewer in the console, in a real browser."""

import json
import re
import shutil
from itertools import pairwise

import pandas as pd
import pytest
import yaml

from synthetic.drawn_tracks import drawn, together
from synthetic.escort import escort
from tests.console.desk import SCENARIOS
from wakeline import api
from wakeline.console import routines, views
from wakeline.console.dispatch import Visitor
from wakeline.console.session import Session
from wakeline.study.workspace import Workspace

ROUTINE = {
    "origin": {"lat": 55, "lon": 11},
    "cruising_mps": 6,
    "places": {
        "quay": {
            "x_m": 0,
            "y_m": 0,
            "wait_s": [60, 120, 300],
            "departures": [{"to": "north", "share": 6}, {"to": "east", "share": 3}, {"to": "south"}],
        },
        "island": {"x_m": 0, "y_m": 2000},
    },
    "lanes": {
        "north": {"points": [[0, 0, 6], [0, 2000, 6]], "branches": [{"at_m": 900, "share": 0.2}, {"stop": "island"}]},
        "east": {"points": [[0, 0, 6], [2000, 0, 6]]},
        "south": {"points": [[0, 0, 6], [0, -2000, 6]]},
    },
}


def ask_viewer(desk, expression, module="review"):
    """Return an expression in `viewer`, once it has been drawn."""
    return desk.page.evaluate(f"""async () => {{
        const {{viewer}} = await import('/static/{module}.js');
        viewer.draw();
        return {expression};
    }}""")


def ink(desk, east_m, north_m, module):
    """Return the colour, with its opacity, of a place on the lower canvas."""
    return ask_viewer(
        desk,
        f"""await (async () => {{
            viewer.chart.redrawGround();
            viewer.draw();
            const canvas = viewer.element.querySelector('.ground'), {{view}} = viewer.chart;
            const [x, y] = view.toScreen([{east_m}, {north_m}]);
            return [...canvas.getContext('2d').getImageData(x + view.width / 4, y + view.height / 4, 1, 1).data];
        }})()""",
        module,
    )


@pytest.fixture
def review(console, tmp_path):
    """Open a file, or a table of traces, under Review."""

    def start(source):
        (folder := tmp_path / "data/recordings").mkdir(parents=True)
        if isinstance(source, pd.DataFrame):
            source.to_parquet(folder / "day.parquet")
            source = folder / "day.parquet"
        elif not source.is_relative_to(tmp_path):
            source = folder / shutil.copy(source, folder)
        desk, _ = console()
        desk.press("Review")
        desk.page.select_option("#review-files", source.relative_to(tmp_path).as_posix())
        desk.see("#replay .transport output", "UTC")
        return desk

    return start


def find_entity(desk, words):
    desk.page.get_by_label("Find in this recording").fill(words)
    desk.page.keyboard.press("Enter")


def go_to(desk, seconds):
    ask_viewer(desk, f"(viewer.seek(viewer.span_s[0] + {seconds}), viewer.draw())")


def readings(desk, graph):
    texts = desk.page.locator(f"#replay section[aria-label={graph}] p span").all_inner_texts()
    return [float(re.sub(r"[^\d.]", "", text)) for text in texts]


def test_a_real_dogfight_opens_on_a_fighter_at_a_readable_scale_with_its_range(review, corpus):
    desk = review(corpus / "air/acmi/dcs_air_to_air_trainer.zip.acmi")
    assert desk.page.locator("#review-entity optgroup").first.get_attribute("label") == "Aircraft (16)"
    assert re.match("F|MiG", desk.page.locator("#review-entity option:checked").inner_text())
    assert ask_viewer(desk, "viewer.chart.view.metresPerPixel") < 100

    find_entity(desk, "hornet blue")
    assert [desk.page.input_value(each) for each in ("#review-entity", "#review-other")] == ["203", "64902"]
    ask_viewer(desk, "viewer.focusOn(viewer.span_s[0] + 251, viewer.span_s[0] + 443)")
    go_to(desk, 311 - 4)  # the first report is 4 s into the file's clock
    desk.see("#replay section[aria-label=Range] p span", " m")
    assert readings(desk, "Range")[0] < 450  # they pass at about 250 m
    desk.page.locator("#replay .instant.grave", has_text="loss").wait_for()  # it ends with 203 hitting the ground
    assert {"203", "64902"} <= set(ask_viewer(desk, "viewer.chart.seen.map(({entity}) => entity.id)"))


def test_a_harbour_has_its_coast_names_and_types(review, harbour_hour):
    pytest.importorskip("mpl_toolkits.basemap_data", reason="needs the coast extra")
    desk = review(harbour_hour)
    desk.page.get_by_label("Find in this recording").fill("nypd 28")
    assert desk.page.locator("#review-entity option").all_inner_texts() == ["NYPD 28 (367639130)"]
    find_entity(desk, "367639130")
    assert desk.page.input_value("#review-other") in ("367796040", "367639110")  # the tug, and her other escort
    assert "towing" in desk.page.locator("#review-entity option[value='367796040']").inner_text()
    east_m, north_m, _ = ask_viewer(desk, "viewer.selected.track.at(viewer.span_s[0] + 300).point")
    assert ink(desk, east_m + 2500, north_m, "review") == [0xF0, 0xE9, 0xD2, 255]  # Brooklyn, across the Narrows
    assert ink(desk, east_m - 500, north_m, "review")[3] < 255


def test_sparse_reports_of_a_turn_are_drawn_round_and_followed(review):
    radius_m = 200 * 60 / (2 * 3.14159)
    turning = drawn("jet", 200, [(0, 0), (120, 720)], at=(0, 0, 3048))[::5]  # every 30°, so a chord cuts 65 m off
    desk = review(together(turning, drawn("other", 100, [(0, 0), (120, 0)], at=(0, 0, 6096))))
    across_m = "Math.hypot(...[0, 1].map((axis) => points[0][axis] - points[1][axis]))"
    points = "[32.5, 62.5].map((at_s) => viewer.selected.track.at(viewer.span_s[0] + at_s).point)"
    assert ask_viewer(desk, f"((points) => {across_m})({points})") == pytest.approx(2 * radius_m, abs=25)

    desk.press("Follow")
    go_to(desk, 40)
    desk.press("One step on")
    desk.see("#replay .transport output", "41 s")
    assert (readings(desk, "Height"), readings(desk, "Speed")[1]) == ([10_000, 20_000], 194)
    off_centre = (
        "viewer.chart.seen.filter(({entity}) => entity.id === 'jet').map(({x}) => x - viewer.chart.view.width / 2)"
    )
    assert ask_viewer(desk, off_centre) == [0]
    desk.page.locator("#replay").get_by_label("Playing speed").select_option("100")
    desk.press("Play")
    desk.see("#replay .transport output", f"{(len(turning) - 1) * 5} s")
    desk.see("#replay .play", "Play")


def test_the_ram_is_on_the_timeline_whose_names_never_overlap_as_it_zooms(review, tmp_path):
    api.simulate(SCENARIOS / "sneak_attack.yaml", run := tmp_path / "runs/sneak.parquet")
    events = pd.read_csv(tmp_path / "runs/sneak.events.csv")
    desk = review(run)
    desk.page.locator("#replay .match").first.wait_for()
    desk.page.locator("#replay .grave", has_text="attacker rams destroyer").click()
    desk.see("#replay .transport output", events.query("event == 'ram'")["time"].iloc[0][11:19])
    for length_s in (600, 300, 150):
        assert ask_viewer(desk, "viewer.window_s[1] - viewer.window_s[0]") == pytest.approx(length_s)
        names = "all => all.map((each) => each.getBoundingClientRect().toJSON())"
        boxes = desk.page.locator("#replay .lane button:not(.unnamed) span").evaluate_all(names)
        boxes.sort(key=lambda box: (box["top"], box["left"]))
        assert len(boxes) > 3
        assert not [
            one for one, other in pairwise(boxes) if one["top"] == other["top"] and one["right"] > other["left"] + 1
        ]
        desk.press("Zoom the timeline in")

    rows = desk.page.locator("#replay .rows").bounding_box()
    desk.page.keyboard.down("Shift")
    desk.page.mouse.move(300, rows["y"] + rows["height"] - 5)
    desk.page.mouse.down()
    desk.page.mouse.move(500, rows["y"] + rows["height"] - 5, steps=3)
    desk.page.mouse.up()
    desk.see("#span", " to 00:0")


def test_a_hit_plays_beside_the_stretch_and_is_saved(review, tmp_path):
    desk = review(escort())
    desk.page.select_option("#review-entity", "boat")
    desk.page.locator("#replay .match", has_text="station").first.click()
    desk.press("Find controllers like this")
    desk.see("#hits [aria-pressed=true]", "Play beside")
    desk.press("Pause")
    go_to(desk, "(viewer.loop_s[0] + viewer.loop_s[1]) / 2 - viewer.span_s[0]")
    person_m, hit_m = readings(desk, "Range")
    assert hit_m == pytest.approx(person_m, abs=60)
    assert "hit 1" in ask_viewer(desk, "viewer.chart.seen.map(({entity}) => entity.label)")
    desk.page.get_by_label("Name for hit 1").fill("shadow")
    desk.page.keyboard.press("Enter")
    desk.hear("Saved as data/controllers/shadow.json")
    assert (tmp_path / "data/controllers/shadow.json").is_file()
    desk.page.select_option("#review-entity", "ship")
    assert not desk.page.locator("#hits li").count()
    assert "hit 1" not in ask_viewer(desk, "viewer.entities.map(({label}) => label)")


def test_a_routine_is_drawn_and_its_waits_and_shares_are_edited_and_undone(console, tmp_path):
    (file := tmp_path / "ferry.json").write_text(json.dumps({"format_version": 2, "steps": [{"route": ROUTINE}]}))
    desk, _ = console([{"id": "ferry", "vehicle": "tug", "start": {"lat": 55, "lon": 11}, "controller": "ferry.json"}])
    desk.select("ferry")
    desk.see("#routine", "Leaving quay")
    assert [ink(desk, east_m, 0, "map")[3] > 0 for east_m in (1500, -1500)] == [True, False]

    def edit(label, value, heard):
        desk.page.get_by_label(label).fill(value)
        desk.page.keyboard.press("Enter")
        desk.hear(heard)
        return json.loads(file.read_text())["steps"][0]["route"]

    assert edit("Usual wait at quay", "4", "Set the usual wait")["places"]["quay"]["wait_s"] == [120, 240, 600]
    departures = edit("Leaving quay, take lane north", "20", "to 20 %")["places"]["quay"]["departures"]
    assert [each["share"] for each in departures] == [2, 6, 2]
    edited = edit("900 m along lane north, go on", "50", "to 50 %")
    assert edited["lanes"]["north"]["branches"][0]["share"] == 0.5
    assert edit("Usual wait at quay", "", "Nothing was changed") == edited
    desk.page.locator("#undo").click()
    desk.page.wait_for_function("() => document.querySelector('[aria-label$=\"go on\"]').value === '80'")


def test_a_ship_of_the_traffic_shows_its_flows_routine_and_takes_up_an_edit(tmp_path):
    (tmp_path / "ferry.json").write_text(json.dumps({"format_version": 2, "steps": [{"route": ROUTINE}]}))
    flow = {"class": "ferry", "vehicle": "tug", "controller": "ferry.json", "present": 1}
    flow["entries"] = [{"lat": 55, "lon": 11}]
    (tmp_path / "port.yaml").write_text(json.dumps({"duration_s": 600, "traffic": {"flows": [flow]}}))
    visitor = Visitor(session := Session(Workspace(tmp_path), tmp_path / "port.yaml"))
    ferry = session.exercise.world.states.ids[0]
    assert views.frame(visitor, ferry)["panel"]["routine_file"] == "ferry.json"
    routines.set_wait(visitor, "ferry.json", 0, "quay", 60)
    assert session.exercise.actor(ferry).controller.steps[0].route.places["quay"].wait_s == [30, 60, 150]


def test_the_exercises_timeline_has_its_events_and_the_page_fits_a_phone(console):
    desk, _ = console(yaml.safe_load((SCENARIOS / "sneak_attack.yaml").read_text())["entities"])
    desk.page.get_by_label("Find by name, type or id").fill("speedb")
    desk.page.keyboard.press("Enter")
    desk.press("Raise flag: start")
    desk.advance(2)
    desk.see("#map .event", "flag start")
    desk.see("#map .event", "hide: keep 70 m")
    desk.page.set_viewport_size({"width": 390, "height": 800})
    desk.press("Graphs")
    desk.see("#map section[aria-label=Range]", " m")
    assert desk.page.evaluate("document.documentElement.scrollWidth") <= 390
