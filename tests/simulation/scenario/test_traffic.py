"""Entities that enter and leave, and flows of them, in scenarios that are written by hand."""

import numpy as np
import pytest

from synthetic.crossings import lat_lon
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.simulation.scenario.model import Scenario
from wakeline.simulation.scenario.traffic import draw_traffic


def place(east_m, north_m, **more):
    return dict(zip(("lat", "lon"), map(float, lat_lon(east_m, north_m)), strict=True)) | more


def tugs(**keys):
    behaviors = [{"move_to": place(0, 3000, stop=False, speed_mps=5)}, "avoid_entities"]
    return {"class": "tugs", "vehicle": "tug", "behaviors": behaviors, "entries": place(0, 0, speed_mps=5)} | keys


def spans_s(traces):
    seconds = (traces.time - traces.time.min()).dt.total_seconds()
    return seconds.groupby(traces.entity).agg(["min", "max"])


def drawn(*flows, hour=0, hours=24, seed=0, **traffic):
    scenario = Scenario.model_validate({"duration_s": 3600 * hours, "traffic": {"flows": flows, **traffic}})
    return draw_traffic(scenario, 3600.0 * hour, seed)


@pytest.mark.parametrize(
    ("vehicle", "start"), [("tug", {"speed_mps": 5}), ("fighter", {"alt_m": 900, "speed_mps": 200})]
)
def test_an_entity_is_there_from_when_it_enters_until_it_leaves(vehicle, start):
    late = {"id": "late", "vehicle": vehicle, "start": place(0, 0, **start), "enters_s": 23, "leaves_s": 57}
    late["behaviors"] = [{"steer": {"course_deg": 0}}]
    always = {"id": "always", "vehicle": "tug", "start": place(5000, 0)}
    traces, events = api.simulate({"duration_s": 90, "entities": [always, late]})
    assert spans_s(traces).loc["late"].tolist() == [23, 56]
    own = traces[traces.entity == "late"]
    assert own.lat.iloc[[0, -1]].tolist() == pytest.approx(lat_lon(0, [0, 33 * start["speed_mps"]])[0], abs=2e-4)
    assert events.query("entity == 'late'").event.tolist() == ["enters", "leaves"]


def test_nobody_meets_an_entity_that_is_absent():
    ghost = {"id": "ghost", "vehicle": "ferry", "start": place(0, 200), "enters_s": 500}
    boat = {"id": "boat", "vehicle": "rhib", "start": place(0, 0, speed_mps=5), "behaviors": "avoid_entities"}
    traces, events = api.simulate({"duration_s": 100, "entities": [ghost, boat]})
    assert (set(traces.entity), len(events), traces.course_deg.max()) == ({"boat"}, 0, 0)


def test_arrivals_follow_the_hour_of_the_day():
    rates = [200 if hour == 9 else 20 for hour in range(24)]
    hours = [(6 + each.visit.enters_s // 3600) for each in drawn(tugs(per_hour=rates), hour=6, hours=6)]
    assert np.bincount(np.array(hours, int))[6:] == pytest.approx([20, 20, 20, 200, 20, 20], abs=15, rel=0.2)


def test_a_run_opens_with_as_many_under_way_as_littles_law_says():
    flow = tugs(per_hour=400, visit_s=1800, midway=place(0, 1000))
    assert sum(each.visit.enters_s == 0 for each in drawn(flow, hours=1)) == pytest.approx(200, rel=0.2)


def test_density_scales_and_a_class_or_an_area_can_be_dropped():
    flows = tugs(per_hour=20), tugs(per_hour=20, entries=place(9000, 0)) | {"class": "far"}
    assert len(drawn(*flows, density=3)) == pytest.approx(3 * 2 * 20 * 24, rel=0.1)
    usual = [each for each in drawn(*flows) if each.flow == 0]
    assert drawn(*flows, without="far") == drawn(*flows, keep_out=place(9000, 0, radius_m=50)) == usual


def test_each_seed_is_a_new_day():
    assert drawn(tugs(per_hour=5), seed=1) == drawn(tugs(per_hour=5), seed=1) != drawn(tugs(per_hour=5), seed=2)


def test_a_resident_serves_her_hours_each_day():
    shifts = [each.visit for each in drawn(tugs(present=[int(8 <= hour < 17) for hour in range(24)]), hours=48)]
    assert [(each.enters_s / 3600, each.off_duty_s / 3600) for each in shifts] == [(8, 17), (32, 41)]


def test_traffic_leaves_when_it_is_done_and_gives_way_to_our_own_entity():
    ours = {"id": "ours", "vehicle": "ferry", "start": place(0, 1500, heading_deg=90)}
    scenario = {"duration_s": 3600, "entities": [ours], "traffic": {"flows": [tugs(per_hour=30)]}}
    traces, events = api.simulate(scenario)
    lasted_s = spans_s(traces).drop("ours").query("max < 3600").diff(axis=1)["max"]
    assert len(lasted_s) > 10
    assert lasted_s.between(550, 1200).all()  # 600 s if nothing were in the way
    assert "contact" not in set(events.event)


def test_traffic_leaves_at_the_edge_of_an_area_that_is_cut_out():
    traffic = {"flows": [tugs(per_hour=20)], "keep_out": place(0, 2000, radius_m=500)}
    assert api.simulate({"duration_s": 1800, "traffic": traffic}).traces.lat.max() < lat_lon(0, 1560)[0]


@pytest.mark.parametrize(
    ("traffic", "cause"),
    [
        ({"flows": [tugs()]}, "either per_hour or present"),
        ({"flows": [tugs(per_hour=[1, 2])]}, "per_hour"),
        ({"flows": [tugs(per_hour=9)], "without": "tgus"}, "no flow has 'tgus'. Use one of: tugs"),
        ({"flows": [tugs(per_hour=1e6)]}, "over 200,000 entities"),
        ({"flows": [tugs(per_hour=90, vehicle="tgu")]}, r"traffic.flows.*vehicle.*Did you mean 'tug'"),
    ],
)
def test_a_fault_in_the_traffic_is_named(traffic, cause):
    with pytest.raises(WakelineError, match=cause):
        api.simulate({"duration_s": 3600, "traffic": traffic})
