"""A reviewer's mistakes and second tries with labels, in a real browser."""

import shutil

import pandas as pd
import pytest

from synthetic.escort import START, escort
from tests.console.desk import await_place, kill
from wakeline import api

DAY, HOUR = "data/recordings/day.csv", "data/recordings/hour.csv.gz"
START_S = START.timestamp()
MATCHES = """async () => (await import('/static/review.js')).viewer.timeline.bars
    .flatMap(({source: bar}) => (bar?.row === 'match' ? [[bar.maneuver, bar.target, bar.start, bar.end]] : []))"""
BAR = """([maneuver, target, start]) => [...document.querySelectorAll('#replay .match')]
    .find(({bar: {source}}) => source.maneuver === maneuver && source.target === target && source.start === start)"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "data/recordings").mkdir(parents=True)
    escort().to_csv(tmp_path / DAY, index=False)
    return tmp_path


def recognized(study):
    """Return what the stage `recognize` would find."""
    tables = {name: study / f"data/{name}.csv" for name in ("examples", "corrections")}
    return api.recognize(study / DAY, **{name: path for name, path in tables.items() if path.exists()})


def test_a_bar_is_corrected_twice_and_each_correction_can_be_undone_or_deleted(console, study):
    desk, _ = console()
    desk.review(DAY, "boat")
    desk.bars("station").first.wait_for()
    desk.label("none")
    desk.hear("Choose a stretch first")
    desk.choose_stretch(START_S, START_S + 1200)
    desk.label("none")
    desk.hear("Nothing was changed")
    assert "This removes" in desk.questions[0]
    assert not (study / "data/corrections.csv").exists()

    desk.choose_bar("station")
    desk.label("shadowing")
    desk.hear("removed station_keeping")
    desk.press("Correct the label")
    desk.hear("says that already")
    desk.label("escorting")
    desk.hear("removed shadowing")
    desk.bars("escorting").wait_for()
    assert desk.bars("shadowing").count() == desk.bars("station").count() == 0
    assert {"escorting", "shadowing"} & {*recognized(study)["maneuver"]} == {"escorting"}

    desk.undo("Corrected boat: removed shadowing")
    desk.bars("shadowing").wait_for()
    desk.listed("corrections", "in place of station_keeping").get_by_role("button", name="Delete").click()
    desk.bars("station").first.wait_for()
    desk.listed("undone", "added escorting").get_by_role("button", name="Do again").click()
    desk.hear("Nothing was changed, since a correction could then not be used")
    desk.listed("corrections", "in place of station_keeping").get_by_role("button", name="Restore").click()
    desk.bars("shadowing").wait_for()


def test_a_match_of_ones_own_manoeuvre_is_removed_and_its_example_deleted(console, study):
    (study / "data/recordings/broken.csv").write_text("no,tracks\n1,2\n")
    desk, _ = console()
    desk.review(DAY, "boat")
    desk.see("#passed-over", "data/recordings/broken.csv: holds no positions")
    desk.choose_bar("station")
    desk.label("shadowing", "Mark as an example")
    desk.hear("as an example of shadowing")
    desk.press("Mark as an example")
    desk.hear("an example of shadowing already")
    desk.choose_bar("shadowing")
    desk.label("none")
    desk.hear("removed shadowing")
    desk.bars("shadowing").first.wait_for(state="detached")
    desk.bars("station").first.wait_for()

    desk.listed("examples", "shadowing").get_by_role("button", name="Delete").click()
    desk.hear("and 1 correction that had nothing left to correct")
    assert "station_keeping" in {*recognized(study)["maneuver"]}
    desk.undo("Deleted the example")
    assert len(pd.read_csv(study / "data/examples.csv")) == len(pd.read_csv(study / "data/corrections.csv")) == 1


def test_in_a_real_harbour_a_short_example_is_refused_and_one_crossing_is_removed_alone(console, study, harbour_hour):
    shutil.copy(harbour_hour, study / HOUR)
    desk, _ = console()
    desk.review(HOUR, "369990373")
    turn_s = pd.Timestamp("2020-06-30T00:19:44Z").timestamp()
    desk.choose_stretch(turn_s, turn_s + 96)
    desk.label("turn", "Mark as an example")
    desk.hear("This cannot be an example")
    assert not (study / "data/examples.csv").exists()

    def matches():
        return {tuple(each) for each in desk.page.evaluate(MATCHES)}

    desk.page.get_by_label("Entity", exact=True).select_option("366999618")
    desk.bars("crossing").first.wait_for()
    before = matches()
    crossings = [each for each in before if each[0] == "crossing"]
    removed = next(
        one
        for one in sorted(crossings, key=lambda each: each[2] - each[3])
        if any(other[1] != one[1] and one[2] <= other[2] and other[3] <= one[3] for other in crossings)
    )  # she crosses another ship within the same minutes
    desk.page.evaluate_handle(BAR, list(removed)).click()
    desk.label("none")
    desk.hear(f"removed crossing relative to {removed[1]}")
    while matches() == before:
        desk.page.wait_for_timeout(50)
    assert matches() == before - {removed}


def test_a_search_follows_the_target_and_the_corrected_label_and_overwrites_no_hit(console, study):
    desk, _ = console()
    desk.review(DAY, "boat")
    desk.choose_bar("station")
    desk.press("Find controllers like this")
    desk.hear("Searched for station_keeping, relative to ship.")
    desk.save_hit("escort")
    desk.hear("Saved as data/controllers/escort.json")
    saved = (study / "data/controllers/escort.json").read_bytes()

    desk.fill("mark", target="bystander_0")
    desk.press("Find controllers like this")
    desk.hear("relative to bystander_0.")
    assert desk.page.locator("#review-other").input_value() == "bystander_0"  # the hit's range is graphed to her
    desk.fill("mark", target="")
    desk.will_answer(True)
    desk.label("zig_zag")
    desk.hear("added zig_zag")
    desk.press("Find controllers like this")
    desk.hear("Searched for zig_zag.")
    desk.will_answer(False)
    desk.save_hit("escort")
    desk.hear("Nothing was changed")
    assert (study / "data/controllers/escort.json").read_bytes() == saved


def test_a_reload_and_a_restart_return_to_the_same_file_entity_and_time(console, study):
    def check(desk):
        desk.see("body.reviewing", "08:07:30")
        assert [desk.reviewed(name) for name in ("file", "entity", "time_s")] == [DAY, "ship", START_S + 450]

    desk, server = console()
    desk.review(DAY, "ship")
    desk.scrub(START_S + 450)
    desk.reload()
    check(desk)
    desk.press("Exercise")
    desk.reload()
    desk.see("#place select", "rhib")
    await_place(study, lambda place: place["view"]["file"] and not place["view"]["reviewing"])
    desk.press("Review")
    check(desk)
    await_place(study, lambda place: place["view"]["reviewing"])
    kill(desk, server)
    check(console()[0])
