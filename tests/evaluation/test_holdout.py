import json
from dataclasses import replace

import pandas as pd
import pytest

from synthetic.escort import START, escort
from wakeline import api
from wakeline.evaluation.holdout import to_train_on, unseen
from wakeline.evaluation.settings import Settings
from wakeline.selection.demonstrations import select

QUICK = Settings(runs=1, scored_runs=1)
SHOWN = select(pd.concat([escort(seed) for seed in range(3)]), entity="boat")


def spans(demonstrations):
    return [(each.recording.name, each.start_s - START.timestamp(), each.duration_s) for each in demonstrations]


def test_a_single_demonstration_gives_up_its_last_third():
    assert spans(unseen(SHOWN[:1], to_train_on(SHOWN[:1]))) == [("escort_0", 800, 400)]


def test_of_several_the_last_is_held_out_whole():
    assert spans(unseen(SHOWN, to_train_on(SHOWN))) == [("escort_2", 0, 1200)]


def test_rows_marked_train_are_all_learned_from():
    marked = [replace(each, use_given=True) for each in SHOWN]
    assert (to_train_on(marked), unseen(marked, marked)) == (marked, [])


def test_a_test_row_loses_what_was_also_trained_on():
    middle = SHOWN[0].between(START.timestamp() + 300, START.timestamp() + 900)
    assert spans(unseen([replace(SHOWN[0], use="test")], [middle])) == [("escort_0", 0, 300), ("escort_0", 900, 300)]


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    path = tmp_path_factory.mktemp("learned") / "c.json"
    api.learn(escort(3), path, entity="boat", end=700)
    return path


def held_out(controller, recordings, entity="boat"):
    (judgement,) = api.evaluate(recordings, controllers=controller, entity=entity, params=QUICK)["controllers"]
    return [span.partition(", ")[2] for span in judgement["held_out"]]


UNSEEN = "2026-05-01T08:11:40Z to 2026-05-01T08:20:00Z"
COPY = escort(3).assign(recording="copy")


@pytest.mark.parametrize(
    ("copy", "entity"),
    [
        (COPY, "boat"),
        (COPY.drop(columns="recording"), "boat"),
        (COPY.replace({"entity": {"boat": "launch"}}), "launch"),
        (COPY.round({"lat": 5, "lon": 5}), "boat"),
        (COPY[COPY["time"] > START + pd.Timedelta(seconds=300)], "boat"),
        (COPY[COPY["time"] > START + pd.Timedelta(seconds=680)], "boat"),
        (COPY[COPY["time"].dt.second % 20 == 0], "boat"),
        (pd.concat([COPY, escort(3)]), "boat"),
    ],
    ids=["renamed", "unnamed", "another id", "rounded", "trimmed", "a sliver", "thinned", "beside the original"],
)
def test_training_data_is_known_by_its_content(learned, copy, entity):
    assert held_out(learned, copy, entity) == [UNSEEN]


def test_other_positions_under_the_same_name_and_clock_are_held_out(learned):
    assert held_out(learned, escort(4).assign(recording="escort_3")) == ["2026-05-01T08:00:00Z to 2026-05-01T08:20:00Z"]


def test_a_controller_with_no_fingerprints_knows_a_copy_beside_its_original(learned, tmp_path):
    content = json.loads(learned.read_text())
    del content["learned_from"][0]["fingerprint"]
    (tmp_path / "c.json").write_text(json.dumps(content))
    assert held_out(tmp_path / "c.json", pd.concat([COPY, escort(3)])) == [
        "2026-05-01T08:11:40Z to 2026-05-01T08:20:00Z"
    ]
