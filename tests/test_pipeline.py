"""Studies run by DVC, as an analyst runs them."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import nbclient
import nbformat
import pandas as pd
import pytest
import yaml
from pyproj import Geod

from synthetic.escort import escort
from wakeline import api
from wakeline.runtime import load

ROOT = Path(__file__).parent.parent
STAGES = (
    "ingest group recognize map-controls learn-routes induce-rules extract-network export knowledge populate "
    "evaluate report"
)
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    **{f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
}


def run(study, *command):
    done = subprocess.run(command, cwd=study, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def repro(study, *stages):
    """Return the stages that ran."""
    lines = run(study, "dvc", "repro", *stages).splitlines()
    return [line.split("'")[1] for line in lines if line.startswith("Running stage")]


def read(study, name):
    return json.loads((study / name).read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    study = api.init(tmp_path_factory.mktemp("example") / "a study", example=True)
    run(study, "git", "add", ".")
    run(study, "git", "commit", "-m", "Start")
    assert set(STAGES.split()) <= set(repro(study))
    return study


@pytest.fixture
def copy(example, tmp_path):
    return shutil.copytree(example, tmp_path / "copy", symlinks=True)


def test_a_second_run_does_nothing_and_only_the_lock_and_the_models_are_new(example):
    assert repro(example) == []
    new = run(example, "git", "status", "--short").split()[1::2]
    assert {name.partition("/")[0] for name in new} == {"dvc.lock", "models"}


def test_the_escort_and_its_tug_are_found_as_a_group(example):
    groups = pd.read_csv(example / "build/groups.csv", dtype=str)
    groups = groups[groups["recording"].str.endswith("hour")].set_index("entity")["group"]
    assert groups["367639130"] == groups["367796040"]


def test_the_escort_learns_its_leader_and_beats_both_baselines_on_the_rest_of_the_hour(example):
    assert read(example, "models/escort.json")["roles"]["leader"]["entities"] == ["367796040"]
    found = read(example, "reports/metrics.json")["escort"]
    assert found["energy_score_m"] < min(found["hold_course_error_m"], found["lying_still_error_m"]) / 5


def test_the_clone_flies_by_stick_and_passes_against_an_opponent_that_it_never_met(example):
    assert read(example, "models/duellist.json")["controls"]["elevator"]
    found = read(example, "reports/metrics.json")["duellist"]
    assert found["verdict"] == "pass"
    assert found["track_error_m"] < found["hold_course_error_m"] / 2


def test_the_ferry_learns_her_two_terminals_and_the_harbour_fills(example):
    assert len(read(example, "models/ferry.json")["steps"][0]["route"]["places"]) == 2
    found = read(example, "reports/metrics.json")["ferry"]
    assert found["energy_score_m"] < found["hold_course_error_m"] / 4
    flows = yaml.safe_load((example / "build/traffic/scenario.yaml").read_text())["traffic"]["flows"]
    assert {"ferries", "ships", "tugs_and_tows"} <= {flow["class"] for flow in flows}


def test_the_tutorial_runs_as_written_and_gives_what_it_says(copy):
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, flags=re.MULTILINE | re.DOTALL)
    script = [  # a YAML block is saved under the name in its first line
        text if language == "sh" else f"cat > {text.split()[1]} <<'END'\n{text}END\n"
        for language, text in blocks
        if language != "text"
    ]
    study = copy.rename(copy.with_name("harbour"))  # whose stages have run, so that they need not run twice
    printed = run(study.parent, "sh", "-ec", "".join(script))

    (sentences,) = (text for language, text in blocks if language == "text")
    for sentence in sentences.splitlines():
        assert re.sub(r"\d+", "N", sentence.removesuffix(" ...")) in re.sub(r"\d+", "N", printed)
    for name in ("escort", "ferry"):
        (row,) = re.findall(rf"^\| `{name}` \|(.*)", page, flags=re.MULTILINE)
        found = read(study, "reports/metrics.json")[name]
        scores_m = [found[key] for key in ("energy_score_m", "nearest_replays_error_m", "hold_course_error_m")]
        assert scores_m == pytest.approx([float(cell.replace(",", "")) for cell in re.findall(r"[\d,]+", row)], rel=0.1)

    last = pd.read_parquet(study / "run.parquet").groupby("entity").last()
    ferry, boat = last.loc["ferry"], last.loc["escort"]
    bearing_deg, _, range_m = Geod(ellps="WGS84").inv(ferry.lon, ferry.lat, boat.lon, boat.lat)
    assert range_m == pytest.approx(float(re.search(r"Keep (\d+) m", sentences)[1]), rel=0.1)
    assert 195 < (bearing_deg - ferry.course_deg) % 360 < 255  # the port quarter
    assert "contact" not in set(pd.read_csv(study / "run.events.csv")["event"])
    assert (study / "run.png").is_file()


def test_three_examples_find_the_beams_of_other_runs(example):
    agreement = read(example, "reports/agreement.json")
    assert (agreement["false_positives"], agreement["raters"]) == (0, ["geometry"])
    assert agreement["recall"] >= 0.8


@pytest.mark.parametrize(("name", "asked"), [("escort", "course_deg"), ("duellist", "elevator")])
def test_an_exported_controller_keeps_to_the_schema_and_runs_alone(example, name, asked):
    jsonschema.validate(read(example, f"models/{name}.json"), api.schema())
    controller = load(example / f"models/{name}.json")
    own = {"lat": 40.0, "lon": -74.0, "alt_m": 5000 * (name == "duellist"), "speed_mps": 5, "course_deg": 0}
    own["climb_mps"] = 0
    own["speed_mps"] += own["alt_m"] / 25
    roles = {role: own | {"lat": 40.01} for role in controller.spec.roles}
    assert -1 <= getattr(controller.step({"time_s": 0, "own": own, "roles": roles}), asked) <= 360


def test_dvc_shows_the_metrics_and_the_plots(example):
    assert "escort.track_error_m" in run(example, "dvc", "metrics", "show")
    run(example, "dvc", "plots", "show")
    assert "escort: hold_course" in (example / "dvc_plots/index.html").read_text()


@pytest.mark.parametrize("notebook", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_on_the_outputs_and_draws(example, notebook):
    book = nbformat.read(example / "notebooks" / notebook.name, as_version=4)
    nbclient.NotebookClient(book, timeout=600, resources={"metadata": {"path": example / "notebooks"}}).execute()
    assert any("image/" in str(output.get("data")) for cell in book.cells for output in cell.get("outputs", []))


@pytest.mark.parametrize("width", [1280, 390])
def test_the_report_opens_with_verdicts_and_fits_the_screen(example, new_page, width):
    page = new_page((example / "reports/index.html").as_uri(), width)
    assert page.locator("#verdicts .verdict").all_inner_texts() == ["pass", "pass", "fail"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    for said in ("computed from geometry", "is simulated", "Not rated", "wakeline rate"):
        assert said in page.inner_text("main")


def test_the_slider_moves_both_tracks(example, new_page):
    episode = new_page((example / "reports/index.html").as_uri()).locator("figure.episode").first
    episode.locator("output", has_text="apart").wait_for()
    drawn = "canvas => canvas.toDataURL()"
    before = episode.locator(".traffic").evaluate(drawn)
    episode.get_by_label("Time", exact=True).fill("0")
    episode.get_by_text("0 m apart at 0:00", exact=True).wait_for()
    assert episode.locator(".traffic").evaluate(drawn) != before


def test_an_edited_controller_is_judged_and_outlives_learning_again(copy):
    edited = read(copy, "models/escort.json")
    edited["steps"][0]["maintain_station"]["bearing_deg"] *= -1
    (copy / "models/escort.json").write_text(json.dumps(edited))
    run(copy, "dvc", "repro", "--force", "--downstream", "extract-network")
    assert read(copy, "models/escort.json") == edited
    metrics = read(copy, "reports/metrics.json")
    assert (metrics["escort"]["verdict"], metrics["escort.learned"]["verdict"]) == ("fail", "pass")


def test_random_rules_fail(example, tmp_path):
    damaged, dice = read(example, "models/duellist.json"), random.Random(0)
    for rule in damaged["steps"][0]["rules"]["rules"]:
        if "fly" in rule:
            rule["fly"] = dice.choice(["turn_left", "turn_right", "turn_away", "straight"])
    (tmp_path / "duellist.json").write_text(json.dumps(damaged))
    options = {"controllers": tmp_path, "demonstrations": example / "data/demonstrations.csv"}
    assert api.evaluate(example / "build/traces.parquet", **options)["controllers"][0]["verdict"] == "fail"


def test_an_experiment_compares_settings(copy):
    run(copy, "git", "add", "dvc.lock")
    run(copy, "git", "commit", "-m", "Run")
    run(
        copy,
        "dvc",
        "exp",
        "run",
        "-S",
        "evaluate.thresholds.max_speed_share=0",
        "-S",
        "evaluate.thresholds.floor_factor=0",
    )
    difference = json.loads(run(copy, "dvc", "metrics", "diff", "--json"))["reports/metrics.json"]
    assert difference["escort.verdict"] == {"old": "pass", "new": "fail"}


def test_an_applied_experiment_brings_its_controllers_with_its_metrics(tmp_path):
    study = api.init(tmp_path)
    escort().to_parquet(study / "data/recordings/harbour.parquet")
    (study / "data/demonstrations.csv").write_text("controller,entity\nescort,boat\n")
    run(study, "git", "add", ".")
    run(study, "git", "commit", "-m", "Start")
    learned = {}
    for literal in ("true", "false"):
        run(study, "dvc", "exp", "run", "-n", f"is-{literal}", "-S", f"extract_network.literal={literal}")
        learned[literal] = read(study, "models/escort.json")
    run(study, "dvc", "exp", "apply", "is-true")
    assert read(study, "models/escort.json") == learned["true"] != learned["false"]
    assert not any("edited" in line for line in api.stage("export", study))


def test_where_no_link_can_be_made_a_study_still_runs_and_an_upgrade_reruns_it(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(1314, "A required privilege is not held by the client")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    study = api.init(tmp_path / "study")
    escort().to_parquet(study / "data/recordings/harbour.parquet")
    assert [repro(study, "ingest") for _ in range(2)] == [["code", "ingest"], ["code"]]
    upgraded = shutil.copytree(ROOT / "pipeline/wakeline", tmp_path / "upgraded/wakeline")
    (upgraded / "added.py").touch()
    monkeypatch.setitem(ENVIRONMENT, "PYTHONPATH", str(upgraded.parent))
    assert repro(study, "ingest") == ["code", "ingest"]


def test_every_stage_depends_on_the_code_and_a_change_in_it_reruns_them(copy, tmp_path):
    stages = yaml.safe_load((copy / "dvc.yaml").read_text())["stages"]
    assert json.loads(run(copy, "dvc", "status", "--json")) == {}
    upgraded = shutil.copytree((copy / ".wakeline").resolve(), tmp_path / "wakeline")
    (upgraded / "geometry" / "units.py").write_text("")
    (copy / ".wakeline").unlink()
    (copy / ".wakeline").symlink_to(upgraded)
    assert set(json.loads(run(copy, "dvc", "status", "--json"))) == set(stages)


def test_a_study_of_ships_alone_runs_what_applies_and_keeps_names_as_text(tmp_path):
    study, name = api.init(tmp_path), "<img src=x>$^$"
    escort().replace({"entity": {"ship": name}}).to_csv(study / "data/recordings/harbour.csv", index=False)
    (study / "data/demonstrations.csv").write_text("controller,recording,entity\npilot boat,escort_0,boat\n")
    for stage in STAGES.split():
        api.stage(stage, study)
    page = (study / "reports/index.html").read_text(encoding="utf-8")
    assert read(study, "reports/metrics.json")["pilot boat"]["verdict"] == "pass"
    for said in ("only an aircraft has a stick", "Not rated", "08:13:20Z to 2026-05-01T08:20:00Z", "&lt;img src=x&gt;"):
        assert said in page
    assert "<img src=x" not in page


def test_a_study_with_no_demonstrations_gives_controllers_and_lists_whom_else_to_learn_from(tmp_path):
    study = api.init(tmp_path)
    escort().to_parquet(study / "data/recordings/harbour.parquet")
    done = subprocess.run(["dvc", "repro"], cwd=study, env=ENVIRONMENT, capture_output=True, text=True, check=True)
    assert "WARNING" not in done.stdout + done.stderr
    page = (study / "reports/index.html").read_text(encoding="utf-8")
    assert (study / "models/escort_boat.json").exists()
    assert "chosen automatically" in page
    assert "leader=ship" in page


def test_init_leaves_a_studys_files_as_they_are(tmp_path):
    (api.init(tmp_path) / "params.yaml").write_text("mine")
    assert (api.init(tmp_path, example=True) / "params.yaml").read_text() == "mine"
