"""The timeline's server side, in studies that are large, muddled or partly broken."""

import pandas as pd
import pytest

from synthetic.escort import START, escort
from wakeline import api
from wakeline.console import labels, lists
from wakeline.console.dispatch import Visitor
from wakeline.console.review import Review
from wakeline.console.session import Session
from wakeline.errors import WakelineError
from wakeline.study.workspace import Workspace

STRETCH = labels.Marked(
    maneuver="shadowing", start_s=START.timestamp() + 100, end_s=START.timestamp() + 700, target="ship"
)


def opened(study, file):
    visitor = Visitor(Session(Workspace(study), None))
    visitor.review = Review(study / file, next(iter(visitor.session.workspace.recordings(study / file).values())))
    return visitor


def saved(traces, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    traces.to_csv(path, index=False)


def names(visitor, row="match"):
    return {bar["maneuver"] for bar in labels.timeline(visitor, "boat")["bars"] if bar["row"] == row}


def test_the_timeline_has_every_match_of_thousands(tmp_path):
    weaving = escort(duration_s=7200, every_s=20, bystanders=0).query("entity == 'ship'")
    fleet = pd.concat(weaving.assign(entity=f"ship {each}", lon=weaving.lon + each / 2 - 170) for each in range(600))
    fleet.to_parquet(tmp_path / "fleet.parquet")
    expected = (api.recognize(fleet)["quality"] >= 60).sum()
    bars = labels.timeline(opened(tmp_path, "fleet.parquet"))["bars"]
    assert sum(bar["row"] == "match" for bar in bars) == expected > 5000


def test_a_correction_of_one_of_two_files_of_one_name_goes_to_that_file(tmp_path):
    for seed, folder in enumerate(("monday", "tuesday")):
        saved(escort(seed).drop(columns="recording"), tmp_path / f"data/recordings/{folder}/day.csv")
    labels.correct_label(opened(tmp_path, "data/recordings/tuesday/day.csv"), "boat", STRETCH)
    assert "shadowing" not in names(opened(tmp_path, "data/recordings/monday/day.csv"))
    found = api.recognize(tmp_path / "data/recordings", corrections=tmp_path / "data/corrections.csv")
    assert list(found.query("maneuver == 'shadowing'")["recording"]) == ["tuesday/day"]


def test_a_faulty_row_is_named_and_passed_over_and_can_be_deleted(tmp_path):
    saved(escort(), tmp_path / "data/recordings/day.csv")
    rows = ["escort_0,boat,blink,100,105,", "escort_0,boat,shadowing,100,700,ship"]
    (tmp_path / "data/examples.csv").write_text("\n".join(["recording,entity,maneuver,start,end,target", *rows]))
    visitor = opened(tmp_path, "data/recordings/day.csv")
    (note,) = labels.timeline(visitor, "boat")["notes"]
    assert note.startswith("Line 2 of data/examples.csv was passed over")
    assert {"shadowing", "station_keeping"} <= names(visitor)
    lists.delete_row(visitor, "examples", lists.inventory(visitor)["lists"]["examples"][-1]["key"])
    assert (labels.timeline(visitor, "boat")["notes"], names(visitor, "example")) == ([], {"shadowing"})


def test_the_last_example_of_a_manoeuvre_that_a_controller_is_learned_from_stays(tmp_path):
    saved(escort(), tmp_path / "data/recordings/day.csv")
    (tmp_path / "data/demonstrations.csv").write_text("controller,maneuver\nshadow,Shadowing\n")
    labels.mark_example(visitor := opened(tmp_path, "data/recordings/day.csv"), "boat", STRETCH)
    with pytest.raises(WakelineError, match="its last example"):
        lists.delete_row(visitor, "examples", lists.inventory(visitor)["lists"]["examples"][0]["key"])
    assert names(visitor, "example") == {"shadowing"}


def test_a_run_takes_no_correction_from_the_recording_whose_name_it_bears(tmp_path):
    for file in ("data/recordings/day.csv", "runs/again.csv"):
        saved(escort(), tmp_path / file)
    labels.correct_label(opened(tmp_path, "data/recordings/day.csv"), "boat", STRETCH)
    run = opened(tmp_path, "runs/again.csv")
    assert "shadowing" not in names(run)
    with pytest.raises(WakelineError, match="Only the study's recordings"):
        labels.mark_example(run, "boat", STRETCH)
