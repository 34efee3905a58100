"""Rows of a demonstrations table that name a manoeuvre. The flights are simulated, so their thermals are known."""

import json

import pandas as pd
import pytest

from synthetic.drawn_tracks import drawn, together
from synthetic.soaring import soaring
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.selection.demonstrations import select


@pytest.fixture(scope="module")
def flights():
    return soaring(2, seed=1)


def rows(**cells):
    return pd.DataFrame([{"controller": "soarer", "maneuver": "Thermal"} | cells])


def middles_s(thermals):
    return [(row.start.timestamp() + row.end.timestamp()) / 2 for row in thermals.itertuples()]


def test_three_marked_thermals_select_all_twelve(flights):
    traces, thermals = flights
    shown = select(traces, demonstrations=rows(), examples=thermals[:3])
    assert len(shown) == len(thermals) == 12
    for entity, middle_s in zip(thermals["entity"], middles_s(thermals), strict=True):
        assert any(each.entity_id == entity and each.start_s < middle_s < each.end_s for each in shown)


@pytest.mark.parametrize("column", ["entity", "recording"])
def test_the_other_cells_narrow_the_matches(flights, column):
    traces, thermals = flights
    shown = select(traces, demonstrations=rows(**{column: "FLIGHT1"}, use="test"), examples=thermals[:3])
    assert [(each.entity_id, each.use) for each in shown] == 6 * [("flight1", "test")]


def test_a_match_that_spans_the_end_of_training_is_cut_there_and_used_once(flights):
    traces, thermals = flights
    cut = thermals["start"][2] + 0.7 * (thermals["end"][2] - thermals["start"][2])
    table = pd.concat([rows(entity="flight0", end=cut, use="train"), rows(entity="flight0", start=cut, use="test")])
    shown = select(traces, demonstrations=table, examples=thermals[:3])
    assert [each.use for each in shown] == 3 * ["train"] + 3 * ["test"]
    assert shown[2].end_s == pytest.approx(cut.timestamp())


@pytest.mark.parametrize("with_examples", [False, True])
def test_a_built_in_manoeuvre_needs_no_example(flights, with_examples):
    traces, thermals = flights
    circler = drawn("circler", 60, [(0, 0), (60, 0), (300, 720), (360, 720)], at=(0, 0, 1000), recording="other")
    table, examples = rows(maneuver="orbit", recording="other"), thermals[:3] if with_examples else None
    (shown,) = select(together(traces, circler), demonstrations=table, examples=examples)
    assert shown.duration_s == pytest.approx(240, abs=40)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"maneuver": "thermel"}, "line 2: there is no manoeuvre 'thermel'.*--examples.*thermal"),
        ({"maneuver": "loop"}, "line 2: 'loop' has no match there"),
        ({"maneuver": None}, "line 2: entity is empty"),
        ({"entity": "nobody"}, "line 2: there is no entity 'nobody'"),
    ],
)
def test_a_row_that_selects_nothing_is_refused_with_its_line(flights, cells, said):
    traces, thermals = flights
    with pytest.raises(WakelineError, match=said):
        select(traces, demonstrations=rows(**cells), examples=thermals[:3])


def test_the_commands_take_examples(flights, wakeline, tmp_path):
    traces, thermals = flights
    traces.to_parquet(recording := tmp_path / "flights.parquet")
    thermals[:3].to_csv(tmp_path / "examples.csv", index=False)
    rows(entity="flight0").to_csv(tmp_path / "shown.csv", index=False)
    whom = (recording, "--demonstrations", tmp_path / "shown.csv", "--examples", tmp_path / "examples.csv")
    assert not wakeline("learn", *whom, "-o", model := tmp_path / "soarer.json").failed
    assert len(json.loads(model.read_text())["learned_from"]) == 6
    rows(entity="flight1").to_csv(tmp_path / "shown.csv", index=False)
    assert wakeline("evaluate", *whom, "--controller", model).stdout.count("Held out: flight1") == 6
    assert not wakeline("replay", *whom, "--controller", model, "-o", tmp_path / "run.parquet").failed
    assert pd.read_parquet(tmp_path / "run.parquet")["recording"].nunique() == 6


def test_a_study_learns_from_the_matches_that_recognize_found_as_they_were_corrected(flights, tmp_path):
    (traces, thermals), study = flights, api.init(tmp_path)
    traces.to_parquet(study / "data/recordings/flights.parquet")
    thermals[:3].to_csv(study / "data/examples.csv", index=False)
    thermals[4:5].assign(quality=0).to_csv(study / "data/corrections.csv", index=False)
    rows(entity="flight0").to_csv(study / "data/demonstrations.csv", index=False)
    for stage in ("ingest", "group", "recognize", "map-controls", "induce-rules", "extract-network", "export"):
        api.stage(stage, study)
    assert len(pd.read_csv(study / "build/demonstrations.csv")) == 5
    assert len(json.loads((study / "models/soarer.json").read_text())["learned_from"]) == 3  # a third is held out
