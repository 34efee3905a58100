import json

import numpy as np
import pytest

from synthetic.duels.example import example_duels
from wakeline import api
from wakeline.evaluation.baselines import baseline_errors_m
from wakeline.evaluation.score import energy_score_m
from wakeline.runtime.storage import read_controller
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Trial, drive
from wakeline.simulation.vehicles.aircraft import aircraft_named


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """A folder with the training duels and the controller learned from them, and the duels left out."""
    folder, traces = tmp_path_factory.mktemp("rules"), example_duels()
    left_out = traces["recording"].str.contains("weaver")
    traces[~left_out].to_parquet(folder / "duels.parquet")
    api.induce_rules(folder / "duels.parquet", folder / "clone.json", entity="pilot")
    return folder, select(traces[left_out], entity="pilot")


def test_the_command_repeats_itself_and_draws_the_timeline(wakeline, example, tmp_path):
    folder, _ = example
    output, picture = tmp_path / "c.json", tmp_path / "t.svg"
    outcome = wakeline(
        "induce-rules", folder / "duels.parquet", "--entity", "pilot", "-o", output, "--timeline", picture
    )
    assert "Rule 1: " in outcome.stdout and "(learned, support" in outcome.stdout
    assert output.read_bytes() == (folder / "clone.json").read_bytes()
    assert "attack" in picture.read_text()


def test_by_stick_the_clone_is_far_closer_to_its_teacher_than_holding_course(example):
    folder, (shown, _) = example
    clone = read_controller(folder / "clone.json")
    (driven,) = drive([Trial(shown, clone, aircraft_named("fighter"))])
    assert clone.controls is not None
    assert energy_score_m(driven) < 0.1 * baseline_errors_m([shown], shown)["hold_course"]


def test_the_aircraft_obeys_a_rule_that_is_typed_into_the_file(example, tmp_path):
    folder, (shown, _) = example
    content = json.loads((folder / "clone.json").read_text())
    content["steps"][0]["rules"]["rules"].insert(0, {"fly": "turn_left", "rate_dps": 4})
    (tmp_path / "edited.json").write_text(json.dumps(content))
    (driven,) = drive([Trial(shown, read_controller(tmp_path / "edited.json"))])
    assert np.median(np.diff(driven.track.course_deg)) == pytest.approx(-4, abs=0.2)


def test_a_bad_option_is_refused_before_any_work(wakeline, tmp_path):
    outcome = wakeline("induce-rules", "none.csv", "--entity", "a", "--variety", "3", "-o", tmp_path / "c.json")
    assert outcome.failed
    assert "variety" in outcome.stderr
