import json

import numpy as np
import pandas as pd
import pytest
from pyproj import Geod

from synthetic.escort import START, escort, station_keeper
from wakeline import api
from wakeline.errors import WakelineError


@pytest.fixture
def keeper(tmp_path):
    path = tmp_path / "keeper.json"
    path.write_text(json.dumps(station_keeper()))
    return path


def seconds(traces):
    return (traces["time"] - START).dt.total_seconds()


def mean_gap_m(run, truth):
    both = truth[truth["entity"] == "boat"].merge(run, on=["entity", "time"])
    return Geod(ellps="WGS84").inv(both["lon_x"], both["lat_x"], both["lon_y"], both["lat_y"])[2].mean()


@pytest.mark.parametrize("origin", [(55.0, 11.0), (-20.0, 179.999)])
def test_a_learned_escort_keeps_its_station_in_another_recording(wakeline, tmp_path, origin):
    escort(1, range_m=200, bearing_deg=-120).to_parquet(tmp_path / "shown.parquet")
    truth = escort(2, range_m=200, bearing_deg=-120, origin=origin)
    truth.to_parquet(tmp_path / "new.parquet")
    learned = wakeline("learn", tmp_path / "shown.parquet", "--entity", "boat", "-o", tmp_path / "c.json")
    assert "Chose the behaviour network" in learned.stdout
    options = "--entity", "boat", "--controller", tmp_path / "c.json", "-o", tmp_path / "run.parquet"
    assert not wakeline("replay", tmp_path / "new.parquet", *options).failed
    assert mean_gap_m(pd.read_parquet(tmp_path / "run.parquet"), truth) < 30


def test_every_entity_has_a_row_each_second_on_the_recordings_clock(keeper):
    run = api.replay(escort(), controller=keeper, entity="boat").traces
    assert all(seconds(rows).tolist() == list(range(1201)) for _, rows in run.groupby("entity"))


def test_an_end_after_the_recordings_is_said_to_be_cut(keeper, capsys):
    run = api.replay(escort(), controller=keeper, entity="boat", end=5000).traces
    assert seconds(run).max() == 1200
    assert "before --end, so the run stops there" in capsys.readouterr().err


def test_the_others_keep_their_reports(keeper):
    ship = escort().query("entity == 'ship'").reset_index(drop=True)
    run = api.replay(escort(), controller=keeper, entity="boat").traces
    pd.testing.assert_frame_equal(run.merge(ship[["entity", "time"]]), ship)


def test_the_entitys_later_reports_play_no_part(keeper):
    whole = escort()
    cut = whole[(whole["entity"] != "boat") | (seconds(whole) <= 60)]  # the first minute gives her start
    pd.testing.assert_frame_equal(*(api.replay(each, controller=keeper, entity="boat").traces for each in (whole, cut)))


def test_a_run_ends_once_its_leader_has_long_been_silent(keeper):
    traces = escort(duration_s=6000)
    traces = traces[(traces["entity"] != "ship") | (seconds(traces) <= 600)]
    assert seconds(api.replay(traces, controller=keeper, entity="boat").traces).max() == 600 + 1800


def test_a_stray_report_from_1970_does_not_lengthen_the_run(keeper):
    traces = escort()
    traces.loc[traces.index[traces["entity"] == "boat"][0], "time"] = pd.Timestamp(0, tz="UTC")
    assert seconds(api.replay(traces, controller=keeper, entity="boat").traces).min() == 10


@pytest.mark.parametrize(
    ("renamed", "roles", "leader"),
    [({}, None, "ship"), ({"ship": "tanker"}, None, "tanker"), ({}, ["leader=bystander_0"], "bystander_0")],
)
def test_a_role_binds_to_the_named_else_the_familiar_else_the_nearest(keeper, renamed, roles, leader):
    traces = escort().replace({"entity": renamed})
    events = api.replay(traces, controller=keeper, entity="boat", roles=roles, end=60).events
    assert events.query("event == 'bound'")["other"].tolist() == [leader]


def test_a_named_vehicle_replaces_the_controllers_limits(keeper):
    run = api.replay(escort(), controller=keeper, entity="boat", vehicle="sailboat").traces
    assert np.max(run.query("entity == 'boat'")["speed_mps"].iloc[300:]) <= 4.01


def test_an_unknown_role_is_refused_and_nothing_is_written(wakeline, keeper, harbour_hour, tmp_path):
    options = "--entity", "367639130", "--controller", keeper, "--role", "boss=1", "-o", tmp_path / "run.csv"
    assert "no role 'boss'. It has: leader" in wakeline("replay", harbour_hour, *options).stderr
    assert not (tmp_path / "run.csv").exists()


def test_explain_gives_sentences_and_a_drawing(wakeline, keeper, tmp_path):
    assert "150 m off the leader's starboard beam" in wakeline("explain", keeper, "-o", tmp_path / "k.svg").stdout
    assert "starboard beam" in (tmp_path / "k.svg").read_text()


def test_a_boats_controller_is_refused_for_an_aircraft(keeper):
    with pytest.raises(WakelineError, match="drives a vehicle of kind sea"):
        api.replay(escort().assign(kind="air", alt_m=500.0), controller=keeper, entity="boat")
