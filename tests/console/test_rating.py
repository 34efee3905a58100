import http.client
import json
import re
import shutil
from urllib.parse import urlsplit

import pandas as pd
import pytest

from synthetic.escort import escort, station_keeper
from wakeline import api
from wakeline.evaluation.settings import Settings
from wakeline.study.answers import read_answers


def evaluate(study):
    options = {
        "controllers": sorted(study.glob("keeper*.json")),
        "entity": "boat",
        "params": Settings(runs=1),
        "study": study,
    }
    return api.evaluate(escort(), study / "build" / "evaluation.json", **options)


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "keeper.json").write_text(json.dumps(station_keeper(220)))
    evaluate(folder)
    return folder


@pytest.fixture
def study(evaluated, tmp_path):
    return shutil.copytree(evaluated, tmp_path / "study")


def begin(page, rater, heading=r"Clip \d of 4"):
    page.get_by_label("Your name").fill(rater)
    page.keyboard.press("Enter")
    page.get_by_text(re.compile(heading)).wait_for()
    return page


def answer(page, keys, then):
    for key in keys:
        page.keyboard.press(key)
    page.get_by_text(then).wait_for()


def download(page, path):
    with page.expect_download() as started:
        page.get_by_text("Download answers").click()
    started.value.save_as(path)
    return pd.read_csv(path)


def exported(study):
    api.rate(study, study / "rate.html")
    return (study / "rate.html").as_uri()


def saved(study):
    return read_answers(study / "data" / "answers")[["quality", "realism", "guess"]].to_numpy().tolist()


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name).click()


def test_an_answer_is_on_disk_before_the_next_clip_shows(served, new_page, study):
    address, server = served("rate", study)
    answer(begin(new_page(address), "r1"), ["2", "Backspace", "5", "3", "c"], "Clip 2 of 4")
    server.kill()
    saved = read_answers(study / "data" / "answers")
    assert saved[["rater", "quality", "realism", "guess"]].to_numpy().tolist() == [["r1", 100, 50, "controller"]]


def test_raters_work_at_once_and_each_resumes(served, new_page, study):
    address, _ = served("rate", study)
    first, second = begin(new_page(address), "r1"), begin(new_page(address), "r2")
    answer(first, "11p", "Clip 2 of 4")
    answer(second, "22p", "Clip 2 of 4")
    answer(first, "11p", "Clip 3 of 4")
    assert begin(new_page(address), "r1").locator("h1").inner_text() == "Clip 3 of 4"
    assert read_answers(study / "data" / "answers")["rater"].value_counts().to_dict() == {"r1": 2, "r2": 1}


def test_an_exported_page_gives_a_csv_that_the_evaluation_and_the_report_use(wakeline, new_page, study):
    assert not wakeline("rate", study, "-o", study / "rate.html").failed
    page = begin(new_page((study / "rate.html").as_uri(), width=390), "=r3")
    for then in ("Clip 2", "Clip 3", "Clip 4", "All 4 clips are rated"):
        answer(page, "44p", then)
    download(page, study / "data" / "answers" / "returned.csv")
    ratings = evaluate(study)["ratings"]
    assert (ratings["raters"], ratings["controllers"]["keeper"]["told_apart"]["value"]) == (["=r3"], 0.5)
    assert "4 answers from =r3" in api.report(study).read_text()


def test_the_page_holds_no_key_and_its_clips_are_alike_in_form(study):
    api.rate(study, study / "rate.html")
    data = re.search(r'id="clips" type="application/json">(.*?)</script>', (study / "rate.html").read_text())[1]
    assert not re.search("person|controller|keeper|boat|escort", data)
    clips, key = json.loads(data)["clips"], pd.read_csv(study / "data" / "clips.csv")
    assert [clip["id"] for clip in clips] == sorted(key["clip"])
    assert {(tuple(clip), len(clip["own"]), len(clip["other"])) for clip in clips} == {
        (("id", "kind", "aim", "duration_s", "own", "other"), 60, 60)
    }


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "example.test"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Content-Length": "2000000"}, 413),
        ({"Content-Type": "application/json"}, 422),
    ],
)
def test_the_server_refuses_other_sites_and_bad_messages(served, study, headers, status):
    connection = http.client.HTTPConnection(urlsplit(served("rate", study)[0]).netloc)
    connection.request("POST", "/answers", "{}", headers)
    assert connection.getresponse().status == status
    connection.close()


def test_after_an_edit_a_returning_rater_sees_people_too_and_the_old_version_keeps_its_answers(served, new_page, study):
    page = begin(new_page(served("rate", study)[0]), "r1")
    for then in ("Clip 2", "Clip 3", "Clip 4", "All 4"):
        answer(page, "44p", then)
    shutil.copy(study / "keeper.json", study / "keeper.learned.json")
    (study / "keeper.json").write_text(json.dumps(station_keeper(300)))
    rated = evaluate(study)["ratings"]["controllers"]
    assert [(each["answers"], bool(each["told_apart"])) for each in rated.values()] == [(0, False), (4, True)]
    page = begin(new_page(served("rate", study)[0]), "R1", r"Clip \d of 8")
    for left in (3, 2, 1, 0):
        for key in "11c":
            page.keyboard.press(key)
        page.locator("fieldset [aria-pressed=true]").first.wait_for(state="detached")
        assert ("All 8" in page.inner_text("h1")) == (not left)
    new = read_answers(study / "data" / "answers").tail(4).merge(pd.read_csv(study / "data" / "clips.csv"))
    assert sorted(new["source"]) == ["controller", "controller", "person", "person"]
    (study / "keeper.learned.json").unlink()
    assert evaluate(study)["ratings"]["raters"] == ["r1"]
    rows = new_page(api.report(study).as_uri()).locator("tr", has_text="(earlier version)")
    assert [text.strip() for text in rows.locator("td").all_inner_texts()[:2]] == ["4", "75"]  # and no "75 to 75"


@pytest.mark.parametrize("where", ["served", "exported"])
def test_a_double_click_answers_one_clip(served, new_page, study, where):
    page = begin(new_page(served("rate", study)[0] if where == "served" else exported(study)), "r1")
    press(page, "4 well", "4 mostly")
    page.get_by_role("button", name="a person").dblclick(delay=60)
    page.get_by_text("Clip 2 of 4").wait_for()
    assert page.locator("fieldset [aria-pressed=true]").count() == 0


def test_a_rater_goes_back_and_changes_an_answer_even_after_the_last_clip_and_a_reload(served, new_page, study):
    page = begin(new_page(served("rate", study)[0]), "r1")
    answer(page, "11p", "Clip 2")
    answer(page, ["Backspace"], "Clip 1")
    for keys, then in (("c", "Clip 2"), ("22p", "Clip 3"), ("33p", "Clip 4"), ("44p", "All 4")):
        answer(page, keys, then)
    page.reload()
    press(begin(page, "r1", "All 4"), "Previous clip", "Previous clip")
    assert page.locator("fieldset [aria-pressed=true] kbd").all_inner_texts() == ["3", "3", "P"]
    with page.expect_response("**/answers"):
        press(page, "very well")
    assert page.inner_text("h1") == "Clip 3 of 4"
    assert saved(study) == [[0, 0, "controller"], [25, 25, "person"], [75, 75, "person"], [100, 50, "person"]]


def test_a_spoiled_file_locks_nobody_out_and_is_left_for_mending(served, new_page, study):
    address, _ = served("rate", study)
    answer(begin(new_page(address), "r1"), "11p", "Clip 2")
    (own,) = (study / "data" / "answers").glob("*.csv")
    own.write_text(spoiled := own.read_text().replace("person", "cat"))
    (own.parent / "notes.docx").write_bytes(bytes(range(256)))
    for rater in ("r1", "r2"):
        answer(begin(new_page(address), rater), "55c", "Clip 2")
    assert own.read_text() == spoiled
    own.write_text(spoiled.replace("cat", "person"))
    (own.parent / "notes.docx").unlink()
    assert saved(study) == [[100, 100, "controller"]] * 2


def test_exported_pages_of_two_studies_keep_their_answers_apart(new_page, study, tmp_path):
    other = shutil.copytree(study, tmp_path / "other")
    page = begin(new_page(exported(study)), "r1")
    answer(page, "11p", "Clip 2")
    page.goto(exported(other))
    answer(begin(page, "r1", "Clip 1"), "55c", "Clip 2")
    assert download(page, tmp_path / "other.csv")["quality"].tolist() == [100]
    page.goto(exported(study))
    begin(page, "R1 ", "Clip 2")


def test_an_exported_page_takes_up_its_own_answers_from_the_first_releases_storage(new_page, study, tmp_path):
    page = new_page(exported(study))
    ids = [pd.read_csv(study / "data" / "clips.csv")["clip"][0], "c_of_another_study"]
    rows = [{"clip": id_, "rater": "R1", "quality": "75", "realism": "0", "guess": "person"} for id_ in ids]
    page.evaluate("(rows) => localStorage.setItem('wakeline R1', JSON.stringify(rows))", rows)
    assert download(begin(page, "r1"), tmp_path / "a.csv")["clip"].tolist() == ids[:1]


def test_the_rater_is_told_the_aim_in_general_words_or_in_the_studys_own(new_page, study):
    assert begin(new_page(exported(study)), "r1").inner_text("#aim") == "The aim: keep station on the grey one"
    (study / "data" / "demonstrations.csv").write_text("controller,entity,aim\nKeeper,boat,screen her <b>beam\n")
    assert begin(new_page(exported(study)), "r1").inner_text("#aim") == "The aim: screen her <b>beam"


def test_on_a_phone_every_action_has_a_button_and_a_failure_is_in_view(new_page, study):
    page = new_page(exported(study), width=360)
    page.set_viewport_size({"width": 360, "height": 560})
    page.get_by_label("Your name").fill("r1")
    press(page, "Start", "very badly", "Take back", "very well", "fully", "Play again")
    page.evaluate("() => { localStorage.__proto__.setItem = new Proxy(Storage.prototype.setItem, window.full = {}) }")
    page.evaluate("() => { full.apply = () => { throw new Error('No room.') } }")
    press(page, "a person")
    page.mouse.wheel(0, 1000)
    assert "not saved. No room." in page.get_by_role("alert").inner_text()
    assert page.get_by_role("alert").bounding_box()["y"] == 0
    page.evaluate("delete full.apply")
    press(page, "Try again", "Previous clip")
    assert page.locator("fieldset [aria-pressed=true] kbd").all_inner_texts() == ["5", "5", "P"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    press(page, "Next clip", "Change rater")
    begin(page, "r2", "Clip 1")


@pytest.mark.parametrize("where", ["served", "exported"])
def test_the_page_works_in_firefox(served, firefox, study, where):
    firefox.open(served("rate", study)[0] if where == "served" else exported(study))
    firefox.find("#rater").send_keys("r1")
    firefox.find("#start button").click()
    firefox.see("h1", "Clip 1 of 4")
    for question, key in (("quality", 5), ("realism", 2), ("guess", "c")):
        firefox.find(f"[name={question}] [data-key='{key}']").click()
    firefox.see("h1", "Clip 2 of 4")
    if where == "exported":
        firefox.find("#download").click()
        (study / "data" / "answers").mkdir()
        shutil.copy(firefox.downloaded(), study / "data" / "answers")
    assert saved(study) == [[100, 25, "controller"]]
