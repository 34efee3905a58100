import json

import pandas as pd
import pytest
import shapely

from synthetic.escort import escort, station_keeper
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.evaluation.settings import Settings
from wakeline.report.maneuvers_found import maneuvers_found
from wakeline.report.study_report import detailed


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory):
    path = tmp_path_factory.mktemp("judged") / "c.json"
    path.write_text(json.dumps(station_keeper()))
    return api.evaluate(escort(), controllers=path, entity="boat", params=Settings(runs=1))


def with_verdicts(evaluation, verdicts):
    (judged,) = evaluation["controllers"]
    return evaluation | {"controllers": [judged | {"name": f"c{n}", "verdict": v} for n, v in enumerate(verdicts)]}


def reported(folder, evaluation):
    (folder / "e.json").write_text(json.dumps(evaluation))
    return api.report(folder / "e.json", folder / "report.html")


def test_many_failures_do_not_crowd_out_the_few_that_pass(evaluation):
    sections = detailed(with_verdicts(evaluation, ["fail"] * 100 + ["pass"] * 2))
    assert [each["verdict"] for each in sections] == ["pass"] * 2 + ["fail"] * 34


def test_a_verdict_opens_its_folded_section(evaluation, tmp_path, new_page):
    page = new_page(reported(tmp_path, with_verdicts(evaluation, ["fail", "pass", "fail", "fail"])).as_uri(), 390)
    assert "Pass: 1. Fail: 3." in page.inner_text("main")
    page.get_by_role("link", name="c2").click()
    page.locator("details.section[open] output", has_text="apart").first.wait_for()
    assert page.locator("details.section[open] h2").all_inner_texts() == ["c2 fail"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_report_draws_its_runs_in_firefox(evaluation, tmp_path, firefox):
    firefox.open(reported(tmp_path, with_verdicts(evaluation, ["fail"] * 4)).as_uri())
    firefox.find("#verdicts a").click()
    firefox.see("figure.episode figcaption output", "apart")
    assert firefox.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_run_is_drawn_with_the_coast_that_it_was_judged_against(tmp_path, new_page):
    traces = escort()
    lat, lon = traces["lat"].iloc[0], traces["lon"].iloc[0]
    islands = [shapely.box(lon + east, lat, lon + east + 0.01, lat + 0.01) for east in (0.03, 5)]
    (tmp_path / "land.geojson").write_text(shapely.to_geojson(shapely.multipolygons(islands)))
    (tmp_path / "c.json").write_text(json.dumps(station_keeper()))
    options = {"entity": "boat", "params": Settings(runs=1), "land": tmp_path / "land.geojson"}
    page = new_page(reported(tmp_path, api.evaluate(traces, controllers=tmp_path / "c.json", **options)).as_uri())
    page.locator("figcaption output", has_text="apart").first.wait_for()
    land_pixels = """(canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
        .filter((value, at, all) => at % 4 === 0 && value === 0xf0 && all[at + 2] === 0xd2).length"""
    assert page.locator(".ground").first.evaluate(land_pixels) > 100


def test_a_report_of_many_controllers_holds_the_viewer_once_and_makes_none_until_unfolded(
    evaluation, tmp_path, new_page
):
    report = reported(tmp_path, with_verdicts(evaluation, ["fail"] * 5))
    assert report.read_text().count("Permission is hereby granted") == 1  # uPlot's licence goes with each copy
    assert new_page(report.as_uri()).locator("canvas").count() == 0


@pytest.mark.parametrize("damage", [{"controllers": 3}, {"controllers": [{}]}, {"ratings": {}}])
def test_a_file_of_another_shape_is_refused(evaluation, tmp_path, damage):
    with pytest.raises(WakelineError, match=r"e\.json: is no evaluation by this version"):
        reported(tmp_path, evaluation | damage)


def test_matches_are_summed_by_manoeuvre(tmp_path):
    times = {"start": "2026-05-01T08:01:00Z", "end": "2026-05-01T08:01:30Z"}
    matches = {"maneuver": ["turn", "turn", "turn", "stop"], "quality": [70, 90, 40, 50]}
    pd.DataFrame(matches | times | {"recording": "escort_0", "entity": "boat"}).to_csv(tmp_path / "m.csv", index=False)
    api.ingest(escort(), tmp_path / "t.parquet")
    found = maneuvers_found(tmp_path / "m.csv", tmp_path / "t.parquet", 60)
    columns = ("maneuver", "matches", "near_misses", "seconds")
    assert [[row[name] for name in columns] for row in found["rows"]] == [["turn", 2, 1, 60], ["stop", 0, 1, 0]]
    assert (found["rows"][0]["quality"], found["picture"][:10]) == (80, "data:image")


def test_the_first_table_gives_a_failed_controller_its_cause_and_what_to_try(tmp_path, new_page):
    (tmp_path / "c.json").write_text(json.dumps(station_keeper(500, 270)))
    evaluation = api.evaluate(escort(), controllers=tmp_path / "c.json", entity="boat", params=Settings(runs=1))
    cells = new_page(reported(tmp_path, evaluation).as_uri()).locator("#verdicts tbody td").all_inner_texts()
    assert (cells[0], cells[2][:11]) == ("fail", "It loses to")
    assert cells[3].startswith("Check that the demonstrations")


def test_a_study_whose_one_demonstration_is_too_short_is_told_so(tmp_path, new_page):
    study = api.init(tmp_path)
    escort().to_parquet(study / "data/recordings/harbour.parquet")
    (study / "data/demonstrations.csv").write_text("controller,entity,end\nbrief,boat,25\n")
    for stage in ("ingest", "group", "recognize", "map-controls", "induce-rules", "extract-network", "export"):
        api.stage(stage, study)
    api.stage("evaluate", study)
    page = new_page(api.report(study).as_uri())
    verdict, _, cause, advice = page.locator("#verdicts tbody td").all_inner_texts()
    assert (verdict, "too few" in cause, "longer demonstration" in advice) == ("not learned", True, True)
    assert "list its demonstrations" not in page.inner_text("main")


def test_printing_unfolds_and_draws_every_section_and_the_terms(evaluation, tmp_path, new_page):
    page = new_page(reported(tmp_path, with_verdicts(evaluation, ["fail"] * 4)).as_uri())
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert "Too little variety costs" in page.inner_text("#terms")
    assert all("apart" in text for text in page.locator("figure.episode figcaption output").all_inner_texts())
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details.section[open]").count() == 0
