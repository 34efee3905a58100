"""Corrections from tracks that are not the console's: sparse, noisy, broken or aimless."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod

from synthetic.escort import START, escort, station_keeper
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.learning.correcting.correct import corrected
from wakeline.runtime.storage import as_document, from_document, write_controller
from wakeline.selection.demonstrations import select
from wakeline.selection.takeovers import Takeover
from wakeline.traces.schema import conform

HERE = {"lat": 55.0, "lon": 11.0}
LANE = {"points": [[0, y, 6] for y in range(-300, 3001, 300)], "branches": [{"at_m": 900, "to": "a", "share": 0.1}]}
STEPS = [
    {"maintain_station": {"target": "leader", "range_m": 150}},
    {"approach": {"target": "leader", "range_m": 0, "bearing_deg": 0, "relative": False, "time_s": 60}},
    {"formation": {"target": "leader", "shape": "v", "spacing_m": 100}},
    {"ram": {"target": "leader", "course_deg": 10}},
    {"steer": {"turn_rate_dps": 1}},
    {"move_to": {"lat": 55.02, "lon": 11.0}},
    {"move_to": {"lat": 55.02, "lon": 11.0, "via": [HERE | {"stop_s": 60}, {"lat": 55.01, "lon": 11.0}]}},
    {"route": {"origin": HERE, "lanes": {"a": LANE}}},
    {"route": {"target": "leader", "lanes": {"a": LANE}}},
    {"orbit": {"radius_m": 300, "target": "leader"}},
    {"work": {}},
    {"rules": {"target": "leader"}},
    {"maneuver": {"name": "loop"}},
    {"tactic": {"name": "crank", "target": "leader"}},
    {"wait": {}},
]


def controller(*steps):
    return from_document(station_keeper() | {"steps": list(steps), "limits": None})


def tracks(places_m, heights_m=None, every_s=1):
    """Return a recording of places by entity, as north + i·east for each second."""
    tables = []
    for entity, place_m in places_m.items():
        ones = np.ones(len(place_m))
        lon, lat, _ = Geod(ellps="WGS84").fwd(11 * ones, 55 * ones, np.angle(place_m, deg=True), np.abs(place_m))
        time = START + pd.to_timedelta(np.arange(len(place_m)), unit="s")
        heights = {"alt_m": heights_m[entity], "kind": "air"} if heights_m else {"kind": "sea"}
        tables.append(pd.DataFrame({"entity": entity, "time": time, "lat": lat, "lon": lon, **heights})[::every_s])
    return conform(pd.concat(tables).assign(recording="take"))


def correct(spec, traces, *step):
    after, (effect,) = corrected(spec, [Takeover(select(traces, entity="boat")[0], *step)])
    return after, effect.refusal


@pytest.mark.parametrize("step", STEPS, ids=lambda step: next(iter(step)))
@settings(max_examples=12)
@given(st.integers(0, 9999), st.sampled_from([6, 45, 400]), st.sampled_from([0, 6, 150]), st.sampled_from([1, 5]))
def test_any_take_changes_only_its_step_or_says_why_not(step, seed, seconds, speed_mps, every_s):
    random = np.random.default_rng(seed)
    course = np.cumsum(np.repeat(random.normal(0, 0.01, seconds), 30)[:seconds])
    pace = speed_mps * np.interp(np.arange(seconds), [0, seconds / 2, seconds], random.choice([0.6, 1, 1], 3))
    places_m = {"boat": np.cumsum(pace * np.exp(1j * course)), "ship": 200j + speed_mps * np.arange(seconds // 2 + 5)}
    heights_m = {"boat": 3000 + 50 * course, "ship": 3000.0} if speed_mps > 100 else None
    spec = controller({"id": "first", "wait": {}}, {"after": "first"} | step)
    after, refusal = correct(spec, tracks(places_m, heights_m, every_s), 2)
    assert after.steps[0] == spec.steps[0]
    assert refusal.startswith("Step 2, ") if after == spec else not refusal
    assert [each.kind for each in from_document(as_document(after)).steps] == ["wait", *step]


def test_a_station_is_read_from_reports_a_minute_apart_beside_a_weaving_ship():
    after, _ = correct(controller(*station_keeper()["steps"]), escort(range_m=350, bearing_deg=250, every_s=60))
    station = after.steps[0].maintain_station
    assert (station.range_m, station.bearing_deg) == (pytest.approx(350, abs=15), pytest.approx(250, abs=4))


def test_a_wingman_who_only_climbs_changes_only_the_height():
    time_s = np.arange(120.0)
    heights_m = {"boat": np.interp(time_s, [60, 80], [3000, 3200]), "ship": 3000.0}
    spec = controller({"maintain_station": {"target": "leader", "range_m": 300, "bearing_deg": 90, "above_m": 0}})
    after, _ = correct(spec, tracks({"boat": 150 * time_s + 300j, "ship": 150 * time_s + 0j}, heights_m))
    station = after.steps[0].maintain_station
    assert (station.range_m, station.bearing_deg, station.above_m) == pytest.approx((300, 90, 200), abs=3)


def test_a_crank_takes_the_angle_and_the_side_that_were_flown():
    time_s = np.arange(40.0)
    places_m = {"boat": 250 * time_s * np.exp(1j * np.radians(-35)), "ship": 400_000 + 0j * time_s + time_s}
    spec = controller({"tactic": {"name": "crank", "target": "leader", "off_deg": 60, "turn": "right"}})
    tactic = correct(spec, tracks(places_m, {"boat": 9000.0, "ship": 9000.0}))[0].steps[0].tactic
    assert (tactic.off_deg, tactic.turn, tactic.speed_mps) == (pytest.approx(35, abs=1), "left", None)


@pytest.mark.parametrize(("step", "changed"), [((3, "maintain_station"), True), ((2, "orbit"), False), ((3,), False)])
def test_a_correction_finds_its_step_by_kind_in_a_controller_that_was_learned_anew(step, changed):
    spec = controller({"id": "first", "wait": {}}, {"after": "first"} | station_keeper()["steps"][0])
    after, refusal = correct(spec, escort(range_m=350), *step)
    assert (after.steps[1].maintain_station.range_m > 300, "no longer has that step" in refusal) == (
        changed,
        not changed,
    )


def test_a_study_refuses_a_step_that_is_no_number_and_never_rewrites_a_users_own_file(tmp_path):
    study = api.init(tmp_path)
    escort(range_m=350).to_parquet(study / "data/recordings/day.parquet")
    write_controller(controller(*station_keeper()["steps"]), study / "data/controllers/own.json")
    (study / "params.yaml").write_text("demonstrations: {automatic: 0}\n")
    (table := study / "data/demonstrations.csv").write_text("controller,entity,use,step\nOwn,boat,Correction,first\n")
    api.stage("ingest", study)
    with pytest.raises(WakelineError, match=r"demonstrations\.csv, line 2: step is 'first'"):
        api.stage("export", study)
    table.write_text(table.read_text().replace("first", "1"))
    assert "lacks a listed correction" in " ".join(api.stage("export", study))
    assert (study / "models/own.json").read_text() == (study / "data/controllers/own.json").read_text()
