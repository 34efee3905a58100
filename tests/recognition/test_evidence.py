import numpy as np
import pandas as pd
import pytest

from synthetic.drawn_tracks import drawn, together
from wakeline import api
from wakeline.formats.recordings import read_traces

AEROBATICS = ["loop", "immelmann", "split_s", "going_down", "extreme_turn_left", "extreme_turn_right", "roll"]
TACTICS = ["pursuit", "crank", "beam", "drag"]
LOOP = [(0, 0), (20, 0), (50, 360), (100, 360)]
HIGH = (0, 0, 6000)


def good(traces, names):
    return api.recognize(traces, maneuver=names).query("quality >= 60")


def seconds(times, traces):
    return (times - traces["time"].min()).dt.total_seconds()


def spoiled(traces, fault):
    """Put a fault of 4 to 36 s, and of 30 to 800 m, into the track at 24 places."""
    traces, random, time_s = traces.copy(), np.random.default_rng(0), seconds(traces["time"], traces).to_numpy()
    for at_s in time_s[np.linspace(100, len(time_s) - 100, 24).astype(int)]:
        into, size_m = (time_s - at_s) / random.uniform(4, 36), random.choice([-1, 1]) * 10 ** random.uniform(1.5, 2.9)
        during = (into >= 0) & (into < 1)
        if fault == "silence":
            traces.loc[during, "lat"] = np.nan
        elif fault == "stuck position":
            traces.loc[during, ["lat", "lon"]] = traces.loc[during, ["lat", "lon"]].to_numpy()[0]
        else:
            traces["alt_m"] += size_m * (during if fault == "step in height" else np.exp(-((6 * into) ** 2)))
    return traces.dropna(subset="lat")


@pytest.mark.parametrize("fault", ["silence", "stuck position", "step in height", "spike in height"])
@pytest.mark.parametrize(
    "file", ["tables/opensky_a.parquet", "tables/traffic_inflight_refuelling.json.gz", "igc/olsztyn.igc"]
)
def test_a_fault_in_a_real_airliners_tankers_or_gliders_track_is_no_aerobatics(corpus, file, fault):
    assert good(spoiled(read_traces(corpus / "air" / file), fault), AEROBATICS).empty


def test_real_arrivals_whose_heights_leap_neither_dive_nor_fight(corpus):
    assert good(corpus / "air/tables/gothenburg_arrivals.parquet", AEROBATICS + TACTICS).empty


def test_a_loop_that_was_not_heard_over_the_top_is_not_labelled():
    loop = drawn("a", 150, [(0, 0), (100, 0)], climb=LOOP, at=HIGH)
    assert good(loop, "loop").shape[0] == 1
    assert good(loop[~seconds(loop["time"], loop).between(26, 45)], ["loop", "immelmann", "split_s"]).empty


def test_a_dive_must_show_in_the_speed_over_the_ground():
    dive = drawn("a", 40, [(0, 0), (80, 0)], climb=[(0, 0), (30, 0), (33, -35), (40, -35), (43, 0)], at=HIGH)
    glitch = drawn("a", 40, [(0, 0), (80, 0)], at=HIGH).assign(alt_m=dive["alt_m"])
    assert (len(good(dive, "going_down")), len(good(glitch, "going_down"))) == (1, 0)


def test_a_slow_wide_turn_is_a_turn_and_not_straight():
    wide = drawn("a", 40, [(0, 0), (60, 0), (150, 90), (210, 90)], at=HIGH)  # at 4° of bank
    labels = good(wide, ["straight", "turn_right"]).sort_values("start")
    assert labels["maneuver"].tolist() == ["straight", "turn_right", "straight"]


def test_airliners_in_trail_do_not_pursue_each_other():
    assert good(
        together(*(drawn(f"{n}", 230, [(0, 0), (200, 0)], at=(0, 20_000 * n, 6000)) for n in (0, 1))), TACTICS
    ).empty


def test_wrecks_do_nothing_and_nothing_is_done_about_them(corpus):
    traces = read_traces(corpus / "air/acmi/jsbsim_rl_4v4.txt.acmi.gz")
    matches, wrecks = api.recognize(traces), ["A0100", "A0400", "B0100", "B0400"]
    assert seconds(matches[matches["entity"].isin(wrecks)]["end"], traces).max() < 34
    assert seconds(matches[matches["target"].isin(wrecks)]["start"], traces).max() < 32


def test_only_aircraft_are_pursued_and_only_vehicles_are_grouped(corpus):
    traces = read_traces(corpus / "air/acmi/dcs_4v4_f18_su27.zip.acmi")
    aircraft = {f"{number}01" for number in range(1, 9)}
    pursued = set(api.recognize(traces, maneuver="pursuit")["target"])
    assert pursued
    assert pursued <= aircraft
    assert sorted(api.group(traces)["entity"]) == sorted(aircraft)


def test_a_recording_of_no_vehicles_has_a_table_of_no_groups():
    groups = api.group(drawn("buoy", 0, [(0, 0), (60, 0)], kind="other"))
    assert (len(groups), list(groups)) == (0, ["recording", "entity", "group", "leader"])


def test_203_rolls_at_255_s(corpus):
    traces = read_traces(corpus / "air/acmi/dcs_air_to_air_trainer.zip.acmi")
    matches = api.recognize(traces[traces["entity"] == "203"])
    then = traces["time"].min() + pd.Timedelta(seconds=255)
    assert matches[(matches["start"] <= then) & (then <= matches["end"])]["maneuver"].tolist() == ["roll"]


def test_the_examples_escort_keeps_station_on_her_tug_for_fifty_minutes(harbour_hour):
    stations = good(harbour_hour, "station_keeping").set_index("entity")
    escort = stations.loc["367639130"]
    assert escort["target"] == "367796040"
    assert escort["end"] - escort["start"] >= pd.Timedelta(minutes=50)
    assert "367796040" not in stations.index


def test_each_real_crossing_is_found_for_both_ships(corpus):
    crossings = good(corpus / "sea/tables/oresund_crossings.csv", "crossing")
    assert crossings.groupby("recording")["entity"].nunique().tolist() == [2] * 10


def test_ships_whose_tracks_never_meet_do_not_cross():
    north = drawn("a", 5, [(0, 0), (1200, 0)], step_s=10)
    turns_away = drawn("b", 5, [(0, 270), (500, 270), (560, 180), (1200, 180)], at=(3500, 3000, 0), step_s=10)
    assert good(together(north, turns_away), "crossing").empty


def test_a_ferry_that_shuttles_does_not_loiter():
    speed = [(leg * 400 + at_s, mps) for leg in range(8) for at_s, mps in ((0, 0), (100, 0), (130, 3), (370, 3))]
    course = [(leg * 400 + at_s, 180 * leg) for leg in range(8) for at_s in (90, 399)]
    assert good(drawn("ferry", speed, course, step_s=60, noise_m=3), "loitering").empty


def test_slight_bends_part_a_long_cruise_into_straight_legs():
    cruise = drawn("a", 230, [(0, 0), (300, 0), (450, 18), (900, 18)], at=HIGH, step_s=10)
    legs = good(cruise, "straight").sort_values("start")
    assert seconds(legs["start"], cruise).tolist() == pytest.approx([0, 375], abs=20)
