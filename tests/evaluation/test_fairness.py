"""What is not the controller's doing is not held against it."""

import json

import numpy as np
import pandas as pd
import pytest

from synthetic.drawn_tracks import drawn
from wakeline import api
from wakeline.evaluation.holdout import outings
from wakeline.evaluation.perturbation import starts_of
from wakeline.evaluation.settings import Settings
from wakeline.selection.demonstrations import select

METRES_PER_DEGREE = 111_320.0
QUICK = Settings(runs=1, scored_runs=1)
LIMITS = {"kind": "air", "max_speed_mps": 300, "acceleration_mps2": 6, "turn_rate_dps": 15}


def eastward(entity, heights_m, north_m=0.0):
    """Return a flight along the equator at 200 m/s, with a report every second."""
    time_s = np.arange(len(heights_m))
    place = {"lat": north_m / METRES_PER_DEGREE, "lon": 200 * time_s / METRES_PER_DEGREE, "alt_m": heights_m}
    return pd.DataFrame(place | {"time": pd.to_datetime(time_s, unit="s", utc=True), "entity": entity, "kind": "air"})


def judged(tmp_path, heights_m, above_m=-1000):
    traces = pd.concat([eastward("pilot", heights_m), eastward("other", np.full(200, 900.0), north_m=2000)])
    step = {"maintain_station": {"target": "leader", "range_m": 2000, "bearing_deg": 90, "above_m": above_m}}
    controller = {"format_version": 1, "kind": "network", "limits": LIMITS, "roles": {"leader": {}}, "steps": [step]}
    (tmp_path / "c.json").write_text(json.dumps(controller))
    return api.evaluate(traces, controllers=tmp_path, entity="pilot", params=QUICK)["controllers"][0]


@pytest.mark.parametrize(("apart_m", "least_m", "most_m"), [(32, 6, 8), (5000, 75, 100)])
def test_a_perturbed_start_keeps_within_a_quarter_of_the_way_to_a_neighbour(apart_m, least_m, most_m):
    traces = pd.concat([eastward("wing", np.full(9, 900.0)), eastward("lead", np.full(9, 900.0), apart_m)])
    starts = starts_of(select(traces, entity="wing")[0], Settings(runs=30), 0)
    assert least_m < METRES_PER_DEGREE * max(abs(start.lat) for start in starts) < 1.02 * most_m


def test_the_dive_that_ended_the_persons_flight_is_not_judged(tmp_path):
    judgement = judged(tmp_path, np.interp(np.arange(101), [92, 100], [900, 0]), above_m=0)
    assert judgement["held_out"][0].endswith("to 1970-01-01T00:01:30Z")
    assert judgement["findings"]["standing"]["scores_m"]["controller"]["value"] < 50


@pytest.mark.parametrize(("persons_m", "strikes", "shared"), [(0.0, 0, 2), (100.0, 2, 0)])
def test_meeting_the_ground_counts_unless_the_person_had_landed_by_then(tmp_path, persons_m, strikes, shared):
    safety = judged(tmp_path, np.interp(np.arange(100), [0, 4], [persons_m + 40, persons_m]))["findings"]["safety"]
    assert (safety["runs_with"]["ground_strike"], safety["runs_with_shared"]) == (strikes, shared)


def test_nothing_is_driven_through_a_year_of_silence():
    flight = eastward("pilot", np.full(100, 900.0))
    flight.loc[60:, "time"] += pd.Timedelta(days=365)
    assert [part.duration_s for part in outings(select(flight))] == [59, 39]


def test_a_spans_score_does_not_leap_when_its_start_moves_a_little(corpus, tmp_path):
    """The tanker's clock is good to a second, so two of her reports alone give any speed from 50 to 400 m/s."""
    sortie = api.ingest(corpus / "air/tables/traffic_inflight_refuelling.json.gz").traces
    controller = {"format_version": 1, "kind": "network", "limits": LIMITS, "steps": [{"steer": {}}]}
    (tmp_path / "c.json").write_text(json.dumps(controller))
    found = [api.evaluate(sortie, controllers=tmp_path, start=at, end=6900, params=QUICK) for at in (5700, 5730)]
    first_m, second_m = (each["controllers"][0]["findings"]["standing"]["scores_m"]["controller"] for each in found)
    assert first_m["value"] == pytest.approx(second_m["value"], rel=0.25)


def test_the_picture_of_a_run_shows_what_the_controller_did_while_the_person_was_not_heard(tmp_path):
    traces = eastward("pilot", np.full(500, 900.0)).drop(index=range(100, 400))
    steps = [{"steer": {"course_deg": 90, "speed_mps": 200}}]
    (tmp_path / "c.json").write_text(json.dumps({"format_version": 2, "limits": LIMITS, "steps": steps}))
    (judgement,) = api.evaluate(traces, controllers=tmp_path, entity="pilot", params=QUICK)["controllers"]
    episode = judgement["findings"]["first_episode"]
    middle = np.abs(np.array(episode["time_s"]) - 250).argmin()
    assert episode["paths"]["person"][middle] is None
    assert episode["paths"]["controller"][middle][0] == pytest.approx(50_000, abs=500)


def test_the_picture_of_a_run_does_not_follow_a_controller_that_leaves_the_person_far_behind(tmp_path):
    circling = drawn("pilot", 100, [(0, 0), (600, 1800)], at=(0, 0, 900))  # 3.8 km across
    steps = [{"steer": {"course_deg": 0, "speed_mps": 100}}]
    (tmp_path / "c.json").write_text(json.dumps({"format_version": 2, "limits": LIMITS, "steps": steps}))
    (judgement,) = api.evaluate(circling, controllers=tmp_path, entity="pilot", params=QUICK)["controllers"]
    episode = judgement["findings"]["first_episode"]
    assert 4000 < max(point[1] for point in episode["paths"]["controller"] if point) < 10_000
    assert episode["error_m"] > 25_000
