"""JSON whose points lie deep in a reply, and Tracktable's files."""

import json

import pandas as pd
import pytest

from wakeline import api

NOON_S, NOON = 1_707_825_600, pd.Timestamp("2024-02-13 12:00:00", tz="UTC")
KNOT_MPS = 1852 / 3600
AIRPORT = {"name": "Schiphol", "position": {"latitude": 52.3, "longitude": 4.8, "altitude": -11}, "timezone": "CET"}
FLIGHT = {"identification": {"id": "fd1", "callsign": "KLM1"}, "airport": {"origin": AIRPORT}}
PLAYED = {
    "latitude": 50,
    "longitude": 5,
    "altitude": {"feet": 10_000, "meters": 3048},
    "speed": {"kmh": 370.4, "kts": 200, "mph": 230.2},
    "heading": 90,
    "timestamp": NOON_S,
    "ems": {"ts": 1, "heading": 3},
}
TRAILED = {"lat": 50, "lng": 5, "alt": 10_000, "spd": 200, "ts": NOON_S, "hd": 90}
SERVED = {"timestamp": "2024-02-13T12:00:00Z", "lat": 50, "lon": 5, "alt": 10_000, "gspeed": 200, "track": 90}
AERO = {"fa_flight_id": "KLM1", "altitude": 100, "altitude_change": "-", "groundspeed": 200, "heading": 90}
SEEN = {"hex": "KLM1", "lat": 50, "lon": 5, "alt_baro": 10_000, "gs": 200, "track": 90, "seen_pos": 2.5}
STATE = ["KLM1", "KLM1  ", "", NOON_S, NOON_S + 3, 5, 50, 3048, False, 200 * KNOT_MPS, 90, 0]
TRACE = {"icao": "KLM1", "timestamp": NOON_S - 7.5, "trace": [[7.5, 50, 5, 10_000, 200, 90, 0, 0, None]]}
REPLIES = {
    "playback": {
        "result": {"request": {"timestamp": 1}, "response": {"data": {"flight": FLIGHT | {"track": [PLAYED]}}}}
    },
    "trail": FLIGHT | {"trail": [TRAILED]},
    "Flightradar24 API": [{"fr24_id": "KLM1", "tracks": [SERVED]}],
    "AeroAPI": {"positions": [AERO | {"latitude": 50, "longitude": 5, "timestamp": "2024-02-13T12:00:00Z"}]},
    "readsb trace": TRACE,
    "readsb trace in milliseconds": TRACE | {"timestamp": NOON_S * 1000 - 7500},
    "readsb aircraft": {"now": NOON_S + 2.5, "aircraft": [SEEN]},
    "readsb API": {"now": NOON_S * 1000 + 2500, "ac": [SEEN]},
    "OpenSky states": {"time": NOON_S + 5, "states": [STATE]},
}


@pytest.mark.parametrize("name", REPLIES)
def test_a_trackers_reply_gives_its_point_in_our_units(read, name):
    [row] = read(json.dumps(REPLIES[name]), "reply.json").itertuples()
    assert (row.entity, row.kind, row.time, row.lat, row.lon, row.course_deg) == ("KLM1", "air", NOON, 50, 5, 90)
    assert (row.alt_m, row.speed_mps) == pytest.approx((3048, 200 * KNOT_MPS))


def test_an_opensky_track_is_in_metres(read):
    [row] = read(json.dumps({"icao24": "040133", "path": [[NOON_S, 50, 5, 3048, 90, False]]})).itertuples()
    assert (row.entity, row.time, row.lat, row.alt_m, row.course_deg) == ("040133", NOON, 50, 3048, 90)


def test_replies_logged_a_line_each_make_one_track(read):
    lines = (json.dumps({"now": NOON_S + step, "aircraft": [SEEN | {"lon": 5 + step / 700}]}) for step in range(3))
    assert read("\n".join(lines)).entity.tolist() == ["KLM1"] * 3


def test_on_the_ground_a_readsb_trace_gives_the_heading_and_no_height(read):
    [row] = read(json.dumps(TRACE | {"trace": [[0, 50, 5, "ground", 0, 270]]})).itertuples()
    assert (pd.isna(row.alt_m), pd.isna(row.course_deg), row.heading_deg) == (True, True, 270)


def test_json_under_a_comment_is_refused_as_json(refusal):
    assert "line 1 column 1" in refusal(f"// saved today\n{json.dumps(TRACE, indent=1)}")


def test_a_broken_point_of_a_reply_is_counted(left_out):
    assert left_out(json.dumps(TRACE | {"trace": [None, *TRACE["trace"], []]})) == {"broken line": 2}


@pytest.mark.parametrize(
    "point",
    [
        {"lat": 50, "lon": 5, "altitude": {"feet": 1000}},
        {"where": {"gps": {"lat": 50, "lon": 5}}, "altitude": {"value": 1000, "unit": "ft"}},
        {"location": {"type": "Point", "coordinates": [5, 50, 304.8]}},
    ],
)
def test_points_are_found_at_any_depth_and_take_only_their_id_from_around_them(read, point):
    points = [point | {"time": f"2024-02-13 12:00:0{second}"} for second in range(2)]
    trip = {"vehicle": {"id": "a"}, "from": AIRPORT, "time": 5, "log": {"points": points}}
    traces = read(json.dumps({"errors": [{"code": 0}], "result": {"data": {"trip": trip}}}))
    assert (traces.entity.tolist(), traces.time[0], traces.lat[0]) == (["a", "a"], NOON, 50)
    assert traces.alt_m.tolist() == pytest.approx([304.8] * 2)


@pytest.mark.parametrize(
    "table",
    [
        {"time": [NOON_S], "lat": [50], "lon": [5]},
        {"columns": ["time", "lat", "lon"], "data": [[NOON_S, 50, 5]]},
        {
            "type": "FeatureCollection",
            "features": [{"geometry": {"type": "Point", "coordinates": [5, 50]}, "properties": {"time": NOON_S}}],
        },
    ],
)
def test_a_table_of_any_shape_is_found_inside_a_reply(read, table):
    traces = read(json.dumps({"status": "ok", "result": {"data": table}}))
    assert traces[["time", "lat", "lon"]].to_numpy().tolist() == [[NOON, 50, 5]]


POINT_HEADER = "*P*,terrestrial,2,1,1,2,heading,1,vessel-name,2"
POINTS = ["007,2024-02-13 12:00:00,5,50,90,A\\, B", "007,2024-02-13 12:01:00,5.001,50,,A\\, B"]
TRAJECTORY = f"*T*,40015ea8-0cc7-49b5-b08b-a15f41745118,terrestrial,2,1,length,1,30,{POINT_HEADER},{','.join(POINTS)}"


@pytest.mark.parametrize(
    "text",
    [
        TRAJECTORY,
        f"# no UUID\n*T*,terrestrial,2,0,{POINT_HEADER},{','.join(POINTS)}",
        "\n".join([POINT_HEADER, *POINTS]),
    ],
)
def test_tracktable_gives_longitude_first_and_properties_by_name(read, text):
    traces = read(text, "day.traj")
    assert traces[["recording", "entity", "time", "lat", "lon", "heading_deg", "name"]].iloc[0].tolist() == [
        *("day", "007", NOON, 50, 5, 90, "A, B")
    ]
    assert len(traces) == 2


def test_a_cut_trajectory_is_counted_and_named(saved):
    traces, summary = api.ingest(saved(f"{TRAJECTORY}\n\n{TRAJECTORY[:-20]}"))
    assert (traces.length_m.tolist(), summary.left_out) == ([30, 30], {"broken line": 1})
    assert "lines: 3" in str(summary)


def test_cartesian_trajectories_are_refused_with_the_cure(refusal):
    assert "--origin" in refusal(TRAJECTORY.replace("terrestrial", "cartesian2d"))
