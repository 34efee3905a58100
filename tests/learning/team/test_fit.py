import pandas as pd
import pytest

from synthetic.street import track
from synthetic.teams import spacing_errors
from wakeline import api
from wakeline.errors import NothingToLearnError
from wakeline.evaluation.baselines import baseline_errors_m
from wakeline.evaluation.score import energy_score_m
from wakeline.geometry.earth import distance_m
from wakeline.runtime.storage import read_controller
from wakeline.selection.demonstrations import select
from wakeline.simulation.replay import Trial, drive

TUG, BOATS = "367796040", ["367639110", "367639130"]


def pair(speed_mps, seconds=120):
    time_s = pd.RangeIndex(seconds).to_numpy()
    return pd.concat(
        [track(name, time_s, 0 * time_s, speed_mps * time_s - gap_m) for name, gap_m in (("a", 0), ("b", 50))]
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_a_generated_teams_spacings_are_recovered_within_a_tenth(seed):
    assert max(spacing_errors(seed)) < 0.1


def test_a_lone_follower_replays_at_its_recorded_distance():
    spec = api.fit_team(pair(5), leader="a", members=["b"])
    run = api.replay(
        pair(7),
        controller=spec.model_copy(update={"limits": spec.limits.model_copy(update={"max_speed_mps": 10})}),
        entity="b",
    )
    last = run.traces.groupby("entity").last()
    assert distance_m(*last.loc["a", ["lat", "lon"]], *last.loc["b", ["lat", "lon"]]) == pytest.approx(50, abs=3)


def test_a_real_escort_is_found_fitted_and_beats_both_baselines_on_a_later_part(wakeline, harbour_hour, tmp_path):
    assert not wakeline("fit-team", harbour_hour, "--leader", TUG, "--end", 1320, "-o", tmp_path / "team.json").failed
    spec, traces = read_controller(tmp_path / "team.json"), api.ingest(harbour_hour).traces
    assert set(BOATS) <= set(spec.steps[0].team.members)
    shown, (unseen,) = (select(traces, entity=BOATS[0], start=a, end=b) for a, b in ((60, 1320), (1320, 2280)))
    assert energy_score_m(drive([Trial(unseen, spec)])[0]) < 0.5 * min(baseline_errors_m(shown, unseen).values())


def test_a_fitted_boat_keeps_clear_of_a_stranger_that_her_leader_passes_close_by():
    spec, time_s = api.fit_team(pair(5).assign(kind="sea"), leader="a", members=["b"]), pd.RangeIndex(300).to_numpy()
    crossing = track("c", time_s, 4.0 * (time_s - 160), 750 + 0 * time_s)  # where b would be after 160 s
    traces = pd.concat([pair(5, 300), crossing]).assign(kind="sea")
    blind = spec.model_copy(update={"steps": spec.steps[:1]})
    events = [set(api.replay(traces, controller=each, entity="b").events["event"]) for each in (blind, spec)]
    assert ["contact" in each for each in events] == [True, False]


def test_a_demonstrations_table_gives_the_same_team():
    table = pd.DataFrame([{"controller": "c", "recording": "r", "entity": "b", "roles": "leader=a"}])
    traces = pair(5).assign(recording="r")
    assert (
        api.fit_team(traces, demonstrations=table).steps[0].team.grouping
        == api.fit_team(traces, leader="a", members=["b"]).steps[0].team.grouping
    )


@pytest.mark.parametrize(("traces", "message"), [(pair(0), "hardly moves"), (pair(5, 4), "longer span")])
def test_a_recording_that_shows_no_following_is_refused(traces, message):
    with pytest.raises(NothingToLearnError, match=message):
        api.fit_team(traces, leader="a", members=["b"])
