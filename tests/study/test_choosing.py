import json

import pandas as pd
import pytest

from synthetic.drawn_tracks import drawn, together
from synthetic.escort import escort
from wakeline import api
from wakeline.errors import NothingToLearnError
from wakeline.study.choosing import best_candidates

STAGES = ("ingest", "group", "map-controls", "induce-rules", "extract-network", "export")


def study_of(folder, traces, demonstrations=None, stages=STAGES):
    study = api.init(folder)
    traces.to_parquet(study / "data/recordings/harbour.parquet")
    if demonstrations:
        (study / "data/demonstrations.csv").write_text(demonstrations)
    return study, [line for stage in stages for line in api.stage(stage, study)]


def test_a_study_with_no_demonstrations_learns_and_judges_its_candidates_and_says_so(tmp_path):
    study, said = study_of(tmp_path, escort(), stages=(*STAGES, "recognize", "evaluate", "report"))
    assert json.loads((study / "models/escort_boat.json").read_text())["roles"]["leader"]["entities"] == ["ship"]
    assert json.loads((study / "reports/metrics.json").read_text())["escort_boat"]["verdict"] == "pass"
    assert any("chosen automatically: escort_boat" in line for line in said)
    assert "chosen automatically" in (study / "reports/index.html").read_text(encoding="utf-8")
    assert len((study / "data/demonstrations.csv").read_text().splitlines()) == 1

    (study / "data/demonstrations.csv").write_text("controller,entity\nmine,boat\n")
    for stage in (*STAGES, "evaluate", "report"):
        api.stage(stage, study)
    assert [path.name for path in study.glob("models/*.json")] == ["mine.json"]
    assert "chosen automatically" not in (study / "reports/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("row", "roles"), [("boat,", "leader=ship"), ("boat,guide=ship", "guide=ship"), ("ship,", "")])
def test_a_follower_with_no_role_is_given_the_leader_that_group_found(tmp_path, row, roles):
    study, _ = study_of(tmp_path, escort(), f"controller,entity,roles\nmine,{row}\n")
    assert pd.read_csv(study / "build/demonstrations.csv", keep_default_na=False)["roles"].tolist() == [roles]


@pytest.mark.parametrize(("most", "chosen"), [(0, []), (3, ["escort_a", "duel_d", "trips_e"])])
def test_each_sort_of_episode_gets_a_controller_before_any_gets_a_second(most, chosen):
    episodes = pd.DataFrame({"controller": ["escort_a", "escort_a", "escort_b", "escort_c", "duel_d", "trips_e"]})
    episodes = episodes.assign(recording="day", entity="a", start=0, end=1, roles=None)
    assert best_candidates(episodes, most)["controller"].unique().tolist() == chosen


def test_a_study_takes_no_wreck_for_a_demonstration(tmp_path):
    stops = [(0, 250), (40, 250), (40.1, 0)]
    wreck = drawn("jet", stops, [(0, 0), (160, 0)], at=(0, 0, 5000), side="Blue")
    study, _ = study_of(tmp_path, wreck, "controller,entity\nmine,jet\n")
    used = pd.read_csv(study / "build/demonstrations.csv", parse_dates=["start", "end"])
    assert (used["end"] - used["start"]).dt.total_seconds().tolist() == pytest.approx([40], abs=2)


def test_a_few_minutes_of_many_vessels_teach_no_traffic(tmp_path):
    boats = together(*(drawn(f"b{n}", 6, [(0, 0), (240, 0)], at=(300 * n, 0, 0), step_s=10) for n in range(40)))
    _, said = study_of(tmp_path, boats, stages=("ingest", "populate"))
    assert "cannot be learned from" in said[-1]
    with pytest.raises(NothingToLearnError, match="from 4 minutes"):
        api.populate(boats, tmp_path / "port")


def test_a_study_with_nothing_to_learn_from_still_gives_a_report(tmp_path):
    lone = escort().query("entity == 'ship'")
    study, _ = study_of(tmp_path, lone, stages=(*STAGES, "recognize", "evaluate", "report"))
    assert "No controller was learned" in (study / "reports/index.html").read_text(encoding="utf-8")
