"""`populate` on simulated ports and on the real harbour hour, and aircraft in sequence."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml

from synthetic.crossings import crossing, lat_lon, track
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.evaluation.periods import Holding, periods_of
from wakeline.evaluation.traffic import Period, compare
from wakeline.formats.shelves import recordings_in
from wakeline.learning.traffic.hours import counted_by_hour, hours_covered, per_hour
from wakeline.learning.traffic.trial import _split
from wakeline.simulation.live.exercise import Exercise, read_scenario


def port(**columns):
    """Six hours: a ship sails the dog-leg every 20 minutes, a ferry shuttles each half hour, and a barge lies still."""
    ships = [
        crossing(0).assign(
            entity=f"21900{number:04}", time=lambda rows, n=number: rows.time + pd.Timedelta(minutes=20 * n + 5)
        )
        for number in range(17)
    ]
    time_s = np.arange(0.0, 6 * 3600, 30)
    north_m = np.interp(time_s % 1800, [0, 300, 900, 1200, 1800], [0, 0, 3000, 3000, 0])
    others = [track("219555555", time_s, -3000, north_m), track("219777777", time_s, -6000, 0 * time_s)]
    return pd.concat([*ships, *others]).assign(recording="port", kind="sea", name="SECRET", **columns)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    api.populate(port(), folder := tmp_path_factory.mktemp("port") / "traffic")
    return folder


def scenario_in(folder):
    return yaml.safe_load((folder / "scenario.yaml").read_text())


def test_positions_alone_give_the_classes_and_their_rates(folder):
    ferry, ships, barge = scenario_in(folder)["traffic"]["flows"]
    assert (ferry["class"], barge["class"], ferry["present"][9:13]) == ("ferries", "moored", [1] * 4)
    assert ships["per_hour"][8:13] == pytest.approx([3] * 5, abs=0.1)
    assert ships["per_hour"][20] == pytest.approx(17 / 6, abs=0.1)


def test_a_run_is_as_busy_as_the_port_and_keeps_to_its_water(folder):
    keys = scenario_in(folder) | {"start_time": "2026-05-02T09:00:00Z", "duration_s": 4 * 3600, "record_every_s": 10}
    (folder / "edited.yaml").write_text(yaml.safe_dump(keys))
    traces, events = api.simulate(folder / "edited.yaml")
    real, run = (Period.of(recordings_in(each).values(), (55.0, 11.0)) for each in (port(), traces))
    found = compare(real, real, run, events.event)
    assert found["under_way"] == pytest.approx(17 * 1250 / 21600 + 2 / 3, rel=0.3)
    assert (found["stray_share"], found["contact"], found["no_progress"]) == (0, 0, 0)
    ferry = traces[traces.entity == "ferries_1"]
    assert np.count_nonzero(np.diff((ferry.lat > lat_lon(0, 1500)[0]).to_numpy())) == pytest.approx(16, abs=1)


def test_traffic_that_finds_no_lane_leaves_rather_than_go_on_across_the_land(folder):
    keys = scenario_in(folder) | {"duration_s": 3 * 3600, "record_every_s": 10}
    lat, lon = map(float, lat_lon(-30_000, 0))
    astray = [{"lat": lat, "lon": lon, "heading_deg": 270, "speed_mps": 5}]
    keys["traffic"]["flows"] = [keys["traffic"]["flows"][1] | {"entries": astray, "midway": astray}]
    (folder / "astray.yaml").write_text(yaml.safe_dump(keys))
    stays = api.simulate(folder / "astray.yaml").traces.groupby("entity").time.agg(np.ptp)
    assert stays.max().total_seconds() == pytest.approx(120, abs=20)


def test_nothing_in_the_folder_names_a_real_vessel_unless_that_is_asked_for(folder, tmp_path):
    def text_of(folder):
        return " ".join(f"{file.name} {file.read_text()}" for file in folder.iterdir())

    assert not any(secret in text_of(folder) for secret in ("219555555", "219777777", "219000003", "SECRET"))
    date = f"{port().time.min():%Y-%m-%d}"  # with which a moored ship could be looked up by her berth
    assert date not in text_of(folder)
    api.populate(port(), tmp_path, identify=True)
    assert "219555555" in text_of(tmp_path) and date in text_of(tmp_path)
    api.populate(port(), tmp_path)
    assert "219555555" not in text_of(tmp_path)


def test_an_edited_scenario_is_not_replaced(tmp_path):
    (tmp_path / "scenario.yaml").write_text("mine")
    with pytest.raises(WakelineError, match=r"scenario\.yaml"):
        api.populate(port(), tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_the_console_opens_it_and_takes_an_entity_of_our_own(folder):
    exercise = Exercise(read_scenario(folder / "scenario.yaml", lambda path: path))
    exercise.place({"id": "ours", "vehicle": "rhib", "start": {"lat": 55.1, "lon": 11.1}})
    exercise.world.step()
    assert {"ours", "ferries_1", "moored_1"} <= set(np.array(exercise.world.states.ids)[exercise.world.states.present])
    with pytest.raises(WakelineError, match="part of the traffic"):
        exercise.remove("ferries_1")


@pytest.mark.parametrize(
    ("traces", "cause"),
    [
        (track("barge", np.arange(0.0, 3600, 30), 0, np.zeros(120), kind="sea"), "makes a trip"),
        (pd.concat([crossing(0), crossing(1).assign(lon=lambda rows: rows.lon + 30)]), "lie far apart"),
    ],
)
def test_a_port_where_nothing_moves_or_two_ports_are_refused(traces, cause):
    with pytest.raises(WakelineError, match=cause):
        api.populate(traces)


def test_the_real_hour_has_its_ferries_tugs_and_moored_vessels(harbour_hour, tmp_path, wakeline):
    said = wakeline("populate", harbour_hour, "-o", tmp_path).stdout
    assert all(name in said for name in ("tugs and tows", "passenger boats", "moored"))
    assert not any("367639130" in file.read_text() for file in tmp_path.iterdir())


def test_a_file_for_each_vessel_gives_the_rates_of_one_file():
    apart = port().assign(recording=lambda rows: rows.entity)
    stray = track("buoy", np.array([9 * 3600.0]), 0, np.zeros(1), kind="sea", recording="one report")
    _, ships, barge = api.populate(pd.concat([apart, stray])).scenario["traffic"]["flows"]
    assert ships["per_hour"][8:13] == pytest.approx([3] * 5, abs=0.1)
    assert barge["present"] == 1


def test_runs_on_one_clock_are_periods_of_their_own():
    starts = [(2e9, "c"), (0, "a"), (0, "b"), (2e9, "c"), (2e9 + 30, "d")]
    assert periods_of(Holding(at_s, at_s + 60, [id_]) for at_s, id_ in starts) == [2, 0, 1, 3, 3]


def test_scenes_that_all_begin_at_one_nominal_time_are_periods_of_their_own():
    assert periods_of(Holding(2e9, 2e9 + 60, [id_]) for id_ in "abc") == [0, 1, 2]


def test_a_file_for_each_vessel_is_held_out_and_measured_as_one_file_is():
    def held_out(traces):
        period = Period.of(_split(list(recordings_in(traces).pieces.values()))[1].values(), (55.0, 11.0))
        return period.under_way, *period.spans_s.ravel()

    assert held_out(port().assign(recording=lambda rows: rows.entity)) == pytest.approx(held_out(port()), rel=1e-9)


def test_an_hour_that_was_not_recorded_gets_the_mean_rate():
    rates = per_hour(counted_by_hour([100, 200, 300, 3700]), hours_covered([0], [7200]))
    assert rates[:4] == [3, 1, 2, 2]


def test_two_that_pass_between_two_steps_pass_at_their_true_distance():
    time_s = np.arange(0.0, 400, 10)
    traces = pd.concat([track("a", time_s, 0, 8 * time_s), track("b", time_s, 60, 3280 - 8 * time_s)])
    assert Period.of(recordings_in(traces).values(), (55.0, 11.0)).passing_m() == pytest.approx([60], abs=1)


def approaching(tmp_path, *others, duration_s=200):
    """Return a run in which an aircraft flies a final approach northward, to a runway that begins at the origin."""
    points = [[0, -6000, 45, 315], [0, -3000, 45, 157], [0, 0, 45, 0], [0, 700, 20, 0]]
    route = {"origin": {"lat": 55, "lon": 11}, "field_m": 0, "cruising_mps": 45, "spacing_s": 30}
    limits = {"kind": "air", "max_speed_mps": 70, "min_speed_mps": 28, "acceleration_mps2": 2, "turn_rate_dps": 12}
    controller = {
        "format_version": 2,
        "limits": limits,
        "steps": [{"route": route | {"lanes": {"1": {"points": points}}}}],
    }
    (tmp_path / "final.json").write_text(json.dumps(controller))

    def aircraft(name, north_m, alt_m, speed_mps):
        start = {"lat": float(lat_lon(0, north_m)[0]), "lon": 11, "alt_m": alt_m, "speed_mps": speed_mps}
        return {"id": name, "controller": str(tmp_path / "final.json"), "start": start}

    entities = [aircraft("own", -5000, 262, 45), *(aircraft("other", *each) for each in others)]
    traces, events = api.simulate({"duration_s": duration_s, "entities": entities})
    return traces.set_index("time").groupby("entity"), set(events.event)


def test_an_aircraft_lands_on_a_clear_runway_and_goes_around_if_it_is_taken(tmp_path):
    tracks, events = approaching(tmp_path)
    assert (tracks.get_group("own").alt_m.min(), "goes_around" in events) == (0, False)
    tracks, events = approaching(tmp_path, (690, 0, 1))
    assert "goes_around" in events
    assert not {"contact", "ground_strike"} & events
    assert tracks.get_group("own").alt_m.min() > 10
    assert tracks.get_group("own").alt_m.iloc[-1] > 200


def test_an_aircraft_that_is_too_close_behind_another_drops_back(tmp_path):
    tracks, _ = approaching(tmp_path, (-4600, 241, 45), duration_s=70)
    behind_m = (tracks.get_group("other").lat - tracks.get_group("own").lat) * 111_320
    assert (behind_m.iloc[0], behind_m.iloc[-1] > 900) == (pytest.approx(400, abs=5), True)


@pytest.mark.parametrize(("seen_m", "kept_m"), [(150, 150), (30, 120)])
def test_a_tug_that_was_seen_to_attend_ships_meets_them_in_a_run(tmp_path, seen_m, kept_m):
    """Each hour a ship passes northward. The tug runs south to meet her, keeps to starboard, and comes home."""
    tracks, time_s = [], np.arange(0.0, 6 * 3600, 20)
    for hour in range(6):
        tracks.append(track(f"ship{hour}", time_s[:120] + 3600 * hour, 0, 4 * time_s[:120], ship_type=80, length=200))
    phase_s = [0, 600, 1800, 2900, 3600]
    east_m, north_m = (
        np.interp(time_s % 3600, phase_s, each)
        for each in ([900, seen_m, seen_m, 900, 900], [3800, 2400, 7200, 3800, 3800])
    )
    found = api.populate(pd.concat([*tracks, track("tug", time_s, east_m, north_m, ship_type=52)]), tmp_path)
    station = found.controllers["harbour_tugs"].steps[1].maintain_station
    assert (station.range_m, station.bearing_deg) == pytest.approx((kept_m, 90), abs=15)
    (tmp_path / "long.yaml").write_text(
        yaml.safe_dump(scenario_in(tmp_path) | {"duration_s": 12 * 3600, "record_every_s": 60})
    )
    events = api.simulate(tmp_path / "long.yaml").events
    assert "contact" not in set(events.event)
    attended = events.query("event == 'step' and detail.str.startswith('attend')")
    assert len(attended) > 0
    assert attended.other.str.startswith("ships_").all()
