import json

import pandas as pd
import pytest

from synthetic.escort import escort, station_keeper
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.evaluation.settings import Settings

TRACES = pd.concat([escort(seed) for seed in (1, 2)])
LISTED = pd.DataFrame(
    {"controller": "escort", "recording": ["escort_1", "escort_2"], "entity": "boat", "use": ["train", "test"]}
)
LENIENT = {"max_speed_share": 99, "max_turn_rate_share": 99, "max_range_share": 99, "max_bearing_deg": 180}


def judged(tmp_path, controller, traces=TRACES, **options):
    (tmp_path / "escort.json").write_text(json.dumps(controller))
    options = {"demonstrations": LISTED, "params": Settings(runs=1, scored_runs=1)} | options
    return api.evaluate(traces, controllers=tmp_path, study=tmp_path, **options)["controllers"][0]


def faults(judgement):
    return " ".join(check["text"] for check in judgement["checks"] if not check["passed"])


@pytest.mark.parametrize(
    ("damage", "measure", "expected"), [({"bearing_deg": 270}, "bearing_deg", 180), ({"range_m": 300}, "range_m", 150)]
)
def test_the_wrong_side_or_double_the_distance_fails_by_that_much(tmp_path, damage, measure, expected):
    judgement = judged(tmp_path, station_keeper(**damage))
    assert judgement["verdict"] == "fail"
    assert judgement["findings"]["figures"][measure]["controller"]["value"] == pytest.approx(expected, rel=0.15)


def test_the_floor_takes_each_of_two_overlapping_rows_with_its_own_leader(tmp_path):
    first, second = escort(1), escort(2)
    seconds = (first["time"] - first["time"].min()).dt.total_seconds()
    ship, half_s = first["entity"] == "ship", seconds.max() / 2
    # The first leader sheers off, and another carries on where it would have been.
    first = pd.concat(
        [
            first.assign(lat=first["lat"] + ship * (seconds - half_s - 30).clip(lower=0) * 1e-4),
            first[ship].assign(entity="relief"),
        ]
    )
    listed = LISTED.iloc[[0, 0, 1]].assign(
        start=[0, half_s, None], end=[half_s + 30, None, None], roles=["leader=ship", "leader=relief", "leader=ship"]
    )
    at = [first["time"].min() + pd.Timedelta(seconds=each) for each in (0, half_s + 30, half_s, seconds.max())]
    spans = [{"start": start.isoformat(), "end": end.isoformat()} for start, end in (at[:2], at[2:])]
    controller = station_keeper() | {"learned_from": [{"recording": "escort_1", "entity": "boat"} | s for s in spans]}
    figures = judged(tmp_path, controller, pd.concat([first, second]), demonstrations=listed)["findings"]["figures"]
    assert figures["range_m"]["floor"]["value"] < 20


def test_no_threshold_lets_a_loser_to_a_baseline_pass(tmp_path):
    thresholds = LENIENT | {"max_uncovered_share": 1, "max_accident_share": 1, "max_maneuver_mismatch": 1}
    judgement = judged(tmp_path, station_keeper(400, 270), params=Settings(runs=1, thresholds=thresholds))
    assert judgement["verdict"] == "fail"
    assert faults(judgement).startswith("It loses to")


def test_every_score_and_figure_has_an_interval(tmp_path):
    findings = judged(tmp_path, station_keeper())["findings"]
    untaught = {"lying_still", "hold_course", "hold_turn", "general_purpose"}
    assert set(findings["standing"]["ratios"]) == untaught | {"fixed_station", "nearest_replays"}
    assert set(findings["figures"]["range_m"]) == {"controller", "floor"}
    for row in (findings["standing"]["scores_m"], findings["standing"]["ratios"], *findings["figures"].values()):
        assert all(each["low"] <= each["value"] <= each["high"] for each in row.values())


def test_running_into_the_leader_is_a_contact_and_the_worst_episode(tmp_path):
    findings = judged(tmp_path, station_keeper() | {"steps": [{"ram": {"target": "leader"}}]})["findings"]
    assert findings["safety"]["runs_with"]["contact"] == 3
    assert findings["worst_episode"]["events"][0][1] == "contact ship"


def shoal(tmp_path):
    """Return land that lies across the station in the second recording."""
    lat, lon = escort(2).query("entity == 'boat'")[["lat", "lon"]].iloc[60]
    corners = [
        [lon + east / 1000, lat + north / 2000] for east, north in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))
    ]
    (tmp_path / "land.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [corners]}))
    return tmp_path / "land.geojson"


def test_a_station_on_a_shoal_that_the_person_kept_clear_of_is_a_grounding(tmp_path):
    clear = (TRACES["recording"] == "escort_2") & (TRACES["entity"] == "boat")
    clear &= TRACES.groupby(["recording", "entity"]).cumcount() > 10
    drift = (TRACES.groupby(["recording", "entity"]).cumcount() - 10).clip(0, 30) / 30 * 0.003
    traces = TRACES.assign(lat=TRACES["lat"] + clear * drift, lon=TRACES["lon"] + clear * drift)
    assert "a grounding in 2 of 3 runs" in faults(judged(tmp_path, station_keeper(), traces, land=shoal(tmp_path)))


def test_land_that_the_person_crossed_too_is_not_held_against_it(tmp_path):
    judgement = judged(tmp_path, station_keeper(), land=shoal(tmp_path))
    assert (judgement["verdict"], judgement["findings"]["safety"]["runs_with_shared"]) == ("pass", 3)


def test_a_contact_that_the_person_had_too_is_not_held_against_it(tmp_path):
    boat = escort(2).query("entity == 'boat'")
    alongside = boat.iloc[:20].assign(entity="barge", lat=boat["lat"].iloc[0], lon=boat["lon"].iloc[0], length_m=80.0)
    traces = pd.concat([TRACES, alongside.assign(width_m=60.0, speed_mps=0.0)])
    safety = judged(tmp_path, station_keeper(), traces)["findings"]["safety"]
    assert (safety["runs_with"]["contact"], safety["runs_with_shared"]) == (0, 2)  # the last window begins later


def test_states_that_no_demonstration_showed_are_counted(tmp_path):
    assert judged(tmp_path, station_keeper(500))["findings"]["safety"]["uncovered_share"]["value"] > 0.9


def test_what_a_controller_learned_from_is_left_out(tmp_path):
    api.learn(escort(3), tmp_path / "c.json", entity="boat", end=700)
    (judgement,) = api.evaluate(escort(3), controllers=tmp_path / "c.json", entity="boat")["controllers"]
    assert judgement["held_out"] == ["boat in escort_3, 2026-05-01T08:11:40Z to 2026-05-01T08:20:00Z"]


@pytest.mark.parametrize(
    ("listed", "reason"),
    [
        (LISTED.assign(use="train"), "Nothing was held out"),
        (LISTED.assign(end=[1200, 40]), "Only 40 s with 5 reports"),
        (LISTED.assign(controller="another"), "No demonstration is listed"),
    ],
)
def test_too_little_gives_no_verdict(tmp_path, listed, reason):
    judgement = judged(tmp_path, station_keeper(), demonstrations=listed)
    assert judgement["verdict"] == "insufficient data"
    assert reason in faults(judgement)


def test_an_aircrafts_controller_is_not_judged_on_a_boat(tmp_path):
    controller = station_keeper()
    with pytest.raises(WakelineError, match=r"of kind air, and boat in escort_1.* is of kind sea"):
        judged(tmp_path, controller | {"limits": controller["limits"] | {"kind": "air"}})
