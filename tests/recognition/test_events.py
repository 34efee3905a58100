import numpy as np
import pandas as pd
import pytest

from synthetic.beams import START
from synthetic.drawn_tracks import drawn, marked, together
from wakeline import api
from wakeline.formats.recordings import read_traces
from wakeline.recognition.labels import EVENTS

FIELD = (0, 0, 300)


def events(traces, zero=START):
    """Return (entity, event, target, start, end) in order of time, in seconds."""
    matches = api.recognize(traces, maneuver=list(EVENTS)).query("quality >= 60").sort_values(["start", "entity"])
    seconds = [(matches[end] - zero).dt.total_seconds() for end in ("start", "end")]
    return list(zip(matches["entity"], matches["maneuver"], matches["target"].fillna(""), *seconds, strict=True))


def names(traces):
    return [event[1] for event in events(traces)]


def sortie(level_s=0, descent_s=100, slowest_mps=30, rounded_m=0.01):
    """Taxi, lift off at 50 s, climb for 100 s, dip, climb as far again, and touch down 200 s after that."""
    low_s = 200 + descent_s
    top_s = low_s + level_s + descent_s
    slopes = [(0, 0), (50, 5), (150, 0), (200, -5), (low_s, 0), (low_s + level_s, 5), (top_s, 0), (top_s + 100, -5)]
    ends_s = [at_s for at_s, _ in slopes[1:]] + [top_s + 200]
    climb = [(at_s, deg) for (from_s, deg), to_s in zip(slopes, ends_s, strict=True) for at_s in (from_s, to_s - 0.1)]
    speed = [(0, 4), (30, 4), (50, 35), (low_s, 35), (low_s + level_s / 2, slowest_mps), (low_s + level_s + 0.1, 35)]
    speed += [(top_s + 200, 35), (top_s + 220, 4)]
    traces = drawn("a", speed, [(0, 70), (top_s + 260, 70)], climb=[*climb, (top_s + 200, 0)], at=FIELD)
    return traces.assign(alt_m=(traces["alt_m"] / rounded_m).round() * rounded_m)


@pytest.mark.parametrize("rounded_m", [0.01, 7.62, 30.48], ids=["exact", "25 ft", "100 ft"])
def test_a_sortie_is_a_take_off_a_touch_and_go_and_a_landing(rounded_m):
    found = events(sortie(level_s=24, slowest_mps=24, rounded_m=rounded_m))
    assert [event[1] for event in found] == ["take_off", "touch_and_go", "landing"]
    assert all(start_s < at_s < end_s for (*_, start_s, end_s), at_s in zip(found, (50, 312, 624), strict=True))


def test_an_approach_that_is_broken_off_is_a_go_around():
    assert names(sortie(descent_s=80, slowest_mps=35)) == ["take_off", "go_around", "landing"]


def test_a_stop_on_the_runway_makes_a_landing_and_a_take_off():
    assert names(sortie(level_s=60, slowest_mps=0)) == ["take_off", "landing", "take_off", "landing"]


def test_a_position_that_freezes_in_a_descent_is_no_landing():
    assert names(drawn("a", [(0, 50), (100, 50), (100.1, 0)], [(0, 0), (200, 0)], climb=-4, at=(0, 0, 900))) == []


def test_a_wingman_who_closes_and_stays_joins_up():
    leader = drawn("lead", 200, [(0, 0), (400, 0)], at=(0, 0, 5000))
    wingman = drawn("two", [(0, 240), (145, 240), (150, 200)], [(0, 0), (400, 0)], at=(60, -6000, 5000))
    ((*who, start_s, end_s),) = events(together(leader, wingman))
    assert who == ["two", "join", "lead"]
    assert 100 < start_s < end_s < 155


def test_one_who_overtakes_does_not_join():
    slow, fast = (drawn(f"{v}", v, [(0, 0), (400, 0)], at=(v, -150 * v, 5000)) for v in (200, 240))
    assert names(together(slow, fast)) == []


def voyage(waiting_mps, course):
    """Lie still, sail north from 1,200 s to 3,000 s, and wait there for four hours."""
    speed = [(0, 0), (1200, 0), (1300, 5), (2900, 5), (3000, waiting_mps)]
    return drawn("ship", speed, [(0, 0), (3000, 0), *course], step_s=70, noise_m=2)


def test_a_ship_departs_and_arrives():
    departure, arrival = events(voyage(0, [(17_400, 0)]))
    assert (departure[1], arrival[1]) == ("departure", "arrival")
    assert (departure[3], arrival[4]) == pytest.approx((1200, 3000), abs=70)


def test_a_ship_that_swings_round_one_point_is_at_anchor():
    assert names(voyage(0.05, [(17_400, 270)])) == ["departure", "arrival", "anchoring"]


def test_a_ship_that_drifts_away_has_neither_arrived_nor_anchored():
    assert names(voyage(0.3, [(17_400, 0)])) == ["departure"]


def test_an_event_can_be_rated_and_corrected():
    landing = marked("a", "landing", 615, 640)
    traces, ratings = sortie(level_s=24), pd.DataFrame([landing | {"rater": "r", "rating": 90}])
    assert api.agree(api.recognize(traces, maneuver="landing"), ratings)["true_positives"] == 1
    assert api.recognize(traces, maneuver="landing", corrections=pd.DataFrame([landing | {"quality": 0}])).empty


def test_the_t45_lands_when_its_recording_says(corpus):
    traces = read_traces(corpus / "air/acmi/dcs_carrier_wire_3_01_T45.zip.acmi")
    ((*who, start_s, end_s),) = events(traces, traces["time"].min() - pd.Timedelta(seconds=126.72))
    assert who == ["2", "landing", ""]
    assert 150 < start_s < 156.5 < end_s < 162


@pytest.mark.parametrize("file", ["tables/g1000_sr22.csv", "igc/olsztyn.igc"])
def test_a_whole_real_flight_has_one_take_off_and_one_landing(corpus, file):
    assert names(corpus / "air" / file) == ["take_off", "landing"]


@pytest.mark.parametrize(("ferry", "crossings"), [("367391260", 48), ("367151450", 19)])
def test_the_houston_ferries_depart_and_arrive_at_each_crossing(corpus, ferry, crossings):
    rows = pd.read_parquet(corpus / "sea/ports/noaa_houston_2020-01-01.parquet")
    found = names(rows[rows["MMSI"].astype(str) == ferry])
    assert [found.count("departure"), found.count("arrival")] == pytest.approx([crossings] * 2, abs=2)


def test_circuits_are_flown_through_touch_and_goes(corpus):
    rows = pd.read_parquet(corpus / "air/circuits/trajair_7days1_train.parquet")
    flight = read_traces(rows[rows["entity"] == "205-1"])
    low = flight["alt_m"].rolling(15, center=True, min_periods=1).median().to_numpy() < flight["alt_m"].min() + 100
    comes_low_and_leaves = np.count_nonzero(np.diff(low.astype(int))[np.argmin(low) :] < 0)
    assert names(flight).count("touch_and_go") == comes_low_and_leaves > 5


def test_a_run_along_the_runway_is_not_straight_flight():
    matches = api.recognize(sortie(level_s=24, slowest_mps=24), maneuver="straight")
    on_the_wheels = START + pd.to_timedelta([45, 312, 630], unit="s")
    assert len(matches) > 1
    assert not any(matches["start"].le(at).mul(matches["end"].ge(at)).any() for at in on_the_wheels)
