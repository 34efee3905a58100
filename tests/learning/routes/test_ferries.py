import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from synthetic.escort import escort
from synthetic.routes import ORIGIN, PIERS, START, ferry_line, lat_lon, metres
from wakeline import api
from wakeline.errors import NothingToLearnError, WakelineError
from wakeline.learning.routes.learn import learn_routes
from wakeline.runtime import load
from wakeline.runtime.storage import as_document, as_text, from_document
from wakeline.simulation.replay import Trial, drive
from wakeline.simulation.start import Start
from wakeline.simulation.vehicles.catalogue import vehicle_named
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording


def whole(traces, entity="ferry"):
    return Demonstration.whole(Recording(traces), entity)


@pytest.fixture(scope="module")
def day():
    return whole(ferry_line(12))


@pytest.fixture(scope="module")
def spec(day):
    return learn_routes([day])


def sail(spec, day, place_m, course_deg, speed_mps, duration_s, runs=1, from_s=0, origin=ORIGIN, **options):
    """Return each run's places by the second."""
    start = Start(*map(float, lat_lon(place_m, origin)), 0, speed_mps, course_deg, 0, *[np.nan] * 3)
    span = replace(day, start_s=day.start_s + from_s, end_s=day.start_s + from_s + duration_s)
    driven = drive([Trial(span, spec, start=start, run=run, runs=runs, **options) for run in range(runs)])
    return np.array([metres(pd.DataFrame({"lat": run.track.lat, "lon": run.track.lon}), origin) for run in driven])


def calls(track_m):
    """Return the pier, the arrival and the seconds of each stop."""
    still = np.abs(np.diff(track_m)) < 0.3
    spans = np.flatnonzero(np.diff(still, prepend=False, append=False)).reshape(-1, 2)
    piers = [[name for name, at_m in PIERS.items() if abs(track_m[first] - at_m) < 100] for first, _ in spans]
    return [(*pier, first, end - first) for pier, (first, end) in zip(piers, spans, strict=True) if end - first > 40]


def edited(spec, edit):
    document = json.loads(as_text(spec))
    edit(document["steps"][0]["route"])
    return from_document(document, "ferry.json")


def place_at(route, pier):
    lat, lon = lat_lon(PIERS[pier])
    origin = (route["origin"]["lat"], route["origin"]["lon"])
    (at_m,) = metres(pd.DataFrame({"lat": [lat], "lon": [lon]}), origin)
    return min(route["places"].values(), key=lambda place: abs(place["x_m"] + 1j * place["y_m"] - at_m))


def northern_branch(route):
    lane = route["lanes"][place_at(route, "west")["departures"][0]["to"]]
    (branch,) = [each for each in lane["branches"] if "to" in each]
    return lane, branch


def northern_share(spec, day):
    tracks_m = sail(spec, day, PIERS["west"], 90, 0, 1000, runs=40)
    return np.mean([track_m.imag[track_m.real < -500].max() > 500 for track_m in tracks_m])


def test_she_calls_at_each_pier_in_turn_all_day_and_waits_as_shown(spec, day):
    (track_m,) = sail(spec, day, -1500 - 60j, 90, 7, 4 * 3600)
    piers, _, waits_s = zip(*calls(track_m)[:-1], strict=True)
    assert piers[:12] == ("middle", "east", "middle", "west") * 3
    assert waits_s[:12] == pytest.approx([120, 300, 120, 600] * 3, abs=45)


@pytest.mark.parametrize(("course_deg", "piers"), [(90, ["middle", "east"]), (270, ["west", "middle"])])
def test_she_joins_midway_in_the_direction_that_she_is_going(spec, day, course_deg, piers):
    for track_m in sail(spec, day, -1500, course_deg, 7, 1900, runs=3):
        assert [call[0] for call in calls(track_m)[:2]] == piers


def test_runs_keep_to_the_water_that_was_sailed_and_differ_within_it(spec, day):
    sailed_m = metres(ferry_line(12, every_s=2))
    tracks_m = sail(spec, day, PIERS["middle"], 90, 0, 3600, runs=10)
    assert KDTree(np.c_[sailed_m.real, sailed_m.imag]).query(tracks_m[..., None].view(float))[0].max() < 120
    crossings_m = [track_m[np.abs(track_m.real - 1500).argmin()].imag for track_m in tracks_m]
    assert np.ptp(crossings_m) > 25


def test_an_offset_is_carried_and_then_fades(spec, day):
    (track_m,) = sail(spec, day, -2200 - 220j, 90, 7, 420)
    assert track_m[10].imag == pytest.approx(-220, abs=15) and abs(track_m[-1] - PIERS["middle"]) < 60


def test_far_from_all_lanes_runs_at_first_go_on_fan_out_and_turn_back_at_different_times(spec, day):
    tracks_m = sail(spec, day, 20_000j, 0, 5, 1800, runs=20)
    steps_m = np.diff(tracks_m)
    assert np.median(np.abs(steps_m[:, 30])) == pytest.approx(5, abs=0.2)
    assert np.median(np.abs(np.angle(steps_m[:, 30] / 1j, deg=True))) < 15
    farthest = tracks_m.imag.argmax(axis=1)
    aside_m = tracks_m.real[np.arange(20), farthest]
    assert aside_m.min() < -100 < 100 < aside_m.max()  # to either hand
    assert np.ptp(farthest) > 200 and (steps_m[:, -1].imag < 0).all()


@pytest.mark.parametrize(
    ("place_m", "course_deg", "speed_mps"),
    [(6000j, 45, 5), (-1500 - 4000j, 0, 0), (-8000, 270, 7), (7000 + 2000j, 0, 5)],
)
def test_far_from_all_lanes_she_makes_for_them_and_takes_up_her_round(spec, day, place_m, course_deg, speed_mps):
    (track_m,) = sail(spec, day, place_m, course_deg, speed_mps, 2 * 3600)
    assert {call[0] for call in calls(track_m)} == set(PIERS)


@pytest.fixture(scope="module")
def days():
    """Two days on which she begins at 06:00 and makes twelve rounds. Between them she lies at the west pier."""
    first = ferry_line(12).assign(time=lambda table: table.time + pd.Timedelta(hours=6))
    night = first.iloc[[-1] * 100].assign(
        time=pd.date_range(first.time.max(), START + pd.Timedelta(hours=30), 102)[1:-1]
    )
    return whole(pd.concat([first, night, first.assign(time=first.time + pd.Timedelta(days=1))], ignore_index=True))


def test_she_lies_up_at_night_and_sails_again_in_the_morning(days, spec):
    learned, worked_s = learn_routes([days]), days.duration_s - 24 * 3600
    assert re.search(r"No departures from \d\d:\d\d to 06:(09|10) UTC", api.explain(learned))
    (track_m,) = sail(learned, days, -1500 - 60j, 90, 7, 26 * 3600 - worked_s + 7200, from_s=worked_s - 7200)
    ((_, arrived_s, waited_s),) = [call for call in calls(track_m) if call[2] > 1000]
    assert arrived_s == pytest.approx(7200 - 600, abs=900)
    assert worked_s - 7200 + arrived_s + waited_s == pytest.approx(24 * 3600 + 600, abs=120)
    assert not spec.steps[0].route.lay_ups  # hours that were never recorded are not hours off


@pytest.mark.parametrize(("clock", "sails"), [({}, True), ({"start_time": "2026-06-01T00:00:00Z"}, False)])
def test_only_a_scenario_with_a_start_time_has_a_night(days, tmp_path, clock, sails):
    (file := tmp_path / "ferry.json").write_text(as_text(learn_routes([days])), encoding="utf-8")
    lat, lon = map(float, lat_lon(PIERS["middle"]))
    ferry = {"id": "ferry", "vehicle": "tug", "start": {"lat": lat, "lon": lon}, "controller": str(file)}
    run = api.simulate({"duration_s": 900, "entities": [ferry]} | clock).traces
    assert (np.abs(metres(run)).max() > 500) == sails


def test_a_heavier_ship_keeps_the_same_round(spec, day):
    (track_m,) = sail(spec, day, -1500 - 60j, 90, 7, 5000, vehicle=vehicle_named("ferry"))
    reached_s = [np.argmax(np.abs(track_m - PIERS[pier]) < 150) for pier in ("middle", "east", "west")]
    assert 0 < reached_s[0] < reached_s[1] < reached_s[2]


def test_runs_take_a_branch_by_its_share(spec, day):
    assert northern_share(spec, day) == pytest.approx(0.25, abs=0.05)


def test_a_changed_share_is_driven(spec, day):
    more = edited(spec, lambda route: northern_branch(route)[1].update(share=0.8))
    assert northern_share(more, day) == pytest.approx(0.8, abs=0.05)


def test_a_deleted_branch_is_never_taken(spec, day):
    def delete(route):
        lane, branch = northern_branch(route)
        lane["branches"].remove(branch)

    assert northern_share(edited(spec, delete), day) == 0


def test_a_changed_wait_is_kept_and_told(spec, day):
    longer = edited(spec, lambda route: place_at(route, "middle").update(wait_s=900))
    (track_m,) = sail(longer, day, -1500 - 60j, 90, 7, 1500)
    assert calls(track_m)[0][2] == pytest.approx(900, abs=30) and "wait 15 minutes" in api.explain(longer)


def test_a_renamed_place_has_its_name_in_words_and_on_the_chart(spec, tmp_path):
    named = edited(spec, lambda route: place_at(route, "east").update(name="St. George $1 & <2>$"))
    text = api.explain(named, tmp_path / "chart.svg")
    assert "At St. George $1 & <2>$ (" in text and "go to St. George" in text
    assert "St. George $1 &amp; &lt;2&gt;$" in (tmp_path / "chart.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda route: route["lanes"].pop(northern_branch(route)[1]["to"]), r"branch of lane '\d+' names the lane"),
        (lambda route: northern_branch(route)[1].update(share=70), "from 0 to 1"),
        (lambda route: route["places"]["A"].update(wait_s=-5), "wait_s"),
        (lambda route: route["lanes"]["1"]["points"].insert(0, route["lanes"]["1"]["points"][0]), "lie at one place"),
        (lambda route: route["lanes"]["1"]["points"].append([1, 2]), r"points\[\d+\]"),
        (lambda route: route.pop("origin"), "Give `origin` or `target`"),
    ],
)
def test_a_broken_edit_is_refused_with_its_place(spec, edit, message):
    with pytest.raises(WakelineError, match=f"ferry.json, at steps.*{message}"):
        edited(spec, edit)


def test_the_summary_is_short_and_the_evidence_comes_on_request(spec, wakeline, tmp_path):
    (file := tmp_path / "ferry.json").write_text(as_text(spec), encoding="utf-8")
    brief, full = wakeline("explain", file).stdout, wakeline("explain", file, "--evidence").stdout
    assert len(brief.splitlines()) <= 15 and "14 knots" in brief and "Lane 1:" not in brief
    assert "Lane 1: 12 trips" in full and "a share of 0.25" in full


def test_a_timetable_is_found_only_where_there_is_one_and_is_kept(spec):
    assert "timetable" not in as_text(spec)
    day = whole(ferry_line(12, timetable=True))
    timed = learn_routes([day])
    assert re.search("at (9|10) minutes past the hour", api.explain(timed))  # she reports every 30 s
    for track_m in sail(timed, day, -1500 + 60j, 270, 7, 2200, runs=3, from_s=2400):
        _, arrived_s, waited_s = calls(track_m)[0]
        assert 2400 + arrived_s + waited_s == pytest.approx(3600 + 600, abs=40)


def test_a_trip_that_the_demonstration_cuts_short_is_no_way_out(day):
    cut = learn_routes([day.between(day.start_s, day.end_s - 800)])
    for track_m in sail(cut, day, -300 + 20j, 270, 7, 1000, runs=12):
        assert calls(track_m)[0][0] == "west"


def test_a_line_across_the_date_line_is_sailed():
    origin = (-17.0, 180.0)
    day = whole(ferry_line(4, origin=origin))
    (track_m,) = sail(learn_routes([day]), day, -1500 - 60j, 90, 7, 1500, origin=origin)
    assert [call[0] for call in calls(track_m)[:2]] == ["middle", "east"]


def test_a_coast_moves_a_lane_off_a_point_that_sparse_reports_cut_across(tmp_path):
    traces = ferry_line(4, northern_share=0)
    traces = traces[np.abs(metres(traces) - (1500 + 500j)) > 450]
    corners_m = 1500 + 500j + np.array([-150 + 2000j, -100 - 110j, 100 - 50j, 150 + 2000j, -150 + 2000j])
    ring = np.transpose(lat_lon(corners_m)[::-1]).tolist()
    (land := tmp_path / "land.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))

    def groundings(spec):
        span = {"start": START + pd.Timedelta(minutes=12), "end": START + pd.Timedelta(minutes=50)}
        return (
            api.replay(traces, controller=spec, entity="ferry", land=land, **span).events.event == "grounding"
        ).sum()

    assert groundings(learn_routes([whole(traces)])) > 0
    assert groundings(api.learn(traces, entity="ferry", land=land)) == 0


def test_a_controller_keeps_within_its_bytes_by_growing_coarser(day, spec):
    most_bytes = int(0.85 * len(as_text(spec)))
    coarse = learn_routes([day], most_bytes)
    assert len(as_text(coarse)) <= most_bytes
    assert [call[0] for call in calls(sail(coarse, day, -1500 - 60j, 90, 7, 1500)[0])[:2]] == ["middle", "east"]


def test_an_embedded_route_is_saved_and_goes_on_alike(spec, tmp_path):
    (file := tmp_path / "ferry.json").write_text(json.dumps(as_document(spec)))
    lat, lon = map(float, lat_lon(-1500 - 60j))
    own = {"lat": lat, "lon": lon, "speed_mps": 7.0, "course_deg": 90.0}
    first, second = load(file), load(file)
    first.step({"time_s": 0.0, "own": own})
    second.restore(json.loads(json.dumps(first.state())))
    commands = [each.step({"time_s": 5.0, "own": own}) for each in (first, second)]
    assert commands[0].course_deg == commands[1].course_deg == pytest.approx(90, abs=15)


def test_an_escort_is_no_route():
    shown = [replace(whole(escort(seed), "boat"), roles={"leader": "ship"}) for seed in range(3)]
    with pytest.raises(NothingToLearnError, match="keeps station on the leader"):
        learn_routes(shown)


def test_passing_a_ship_another_way_each_time_is_no_routine():
    time_s, shown = np.arange(0.0, 600, 10), []
    for turn in range(4):
        ship_m = 5.0 * time_s + 0j
        boat_m = ship_m + (600 + 6j * (time_s - 300)) * 1j**turn * (1 + turn) ** 0.5
        tracks = [
            pd.DataFrame(dict(zip(("lat", "lon"), lat_lon(place_m), strict=True))).assign(entity=name)
            for name, place_m in (("ship", ship_m), ("boat", boat_m))
        ]
        times = np.tile(START + pd.to_timedelta(time_s, "s"), 2)
        traces = api.ingest(pd.concat(tracks).assign(recording=f"pass_{turn}", kind="sea", time=times)).traces
        shown.append(replace(whole(traces, "boat"), roles={"leader": "ship"}))
    with pytest.raises(NothingToLearnError, match="repeat no route"):
        learn_routes(shown)


def test_a_single_passage_is_no_routine(day):
    with pytest.raises(NothingToLearnError, match="repeat no route"):
        learn_routes([day.between(day.start_s, day.start_s + 1100)])


def test_the_staten_island_ferry_is_learned_whole_and_sails_between_her_terminals(corpus):
    file = corpus / "sea/ports/noaa_new_york_2020-01-01.parquet"
    traces = api.ingest(file).traces.query("entity == '367000150'")
    spec = api.learn(traces, entity="367000150")
    # St. George and Whitehall, from the chart. The passage is published as 5.2 statute miles, which is 4.5 NM.
    text = api.explain(spec)
    assert "40.64" in text and "40.70" in text and ("4.4 NM" in text or "4.5 NM" in text)
    assert spec.kind == "routes" and not spec.warnings
