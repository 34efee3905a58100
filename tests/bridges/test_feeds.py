import selectors
import socket

import numpy as np
import pandas as pd
import pyais
import pytest

from wakeline import api
from wakeline.bridges import sockets
from wakeline.bridges.ais import Transponders
from wakeline.bridges.sockets import Broadcaster
from wakeline.simulation.scenario.staging import stage

PROTOCOL = b"XtraLib.Stream.0\nTacview.RealTimeTelemetry.0\n"
SCENARIO = {
    "duration_s": 50,
    "start_time": "2024-05-01T12:00:00Z",
    "entities": [
        {
            "id": "367000150",
            "name": "Île de Ré, no. 2",
            "vehicle": "ferry",
            "side": "blue",
            "start": {"lat": -33.9, "lon": 179.9995, "heading_deg": 80.3, "speed_mps": 6},
        },
        {
            "id": "boat",
            "vehicle": "rhib",
            "start": {"lat": 40, "lon": -70, "heading_deg": 359.97, "speed_mps": 13},
            "behaviors": [{"move_to": {"lat": 39.9, "lon": -70.1, "speed_mps": 13}}],
        },
        {
            "id": "jet",
            "vehicle": "fighter",
            "start": {"lat": 40, "lon": -70, "alt_m": 3000},
            "maneuvers": ["turn_left"],
        },
        {"id": "999000001", "vehicle": "rhib", "start": {"lat": 89.9996, "lon": 10, "heading_deg": 0, "speed_mps": 12}},
    ],
}


@pytest.fixture
def feed(simulate_with):
    """Return a run's traces and what a client got, which its socket holds until the run is over."""

    def run(scenario, link, answer=b""):
        def connect(address):
            assert address[0] == "127.0.0.1"
            connection = socket.create_connection(address, timeout=60)
            connection.sendall(answer)
            connection.shutdown(socket.SHUT_WR)
            return connection

        (traces, _), connection = simulate_with(scenario, link, connect)
        with connection, connection.makefile("rb") as file:
            return traces, file.read()

    return run


def test_tacview_gets_a_handshake_and_then_the_run_as_acmi(feed, tmp_path):
    traces, stream = feed(SCENARIO | {"duration_s": 6}, "tacview", PROTOCOL + b"viewer\n0\0")
    greeting, _, acmi = stream.partition(b"\0")
    assert greeting == PROTOCOL + b"wakeline\n"
    assert acmi.startswith(b"FileType=text/acmi/tacview\nFileVersion=2.")
    (tmp_path / "live.acmi").write_bytes(acmi)
    both = api.ingest(tmp_path / "live.acmi").traces.merge(traces, on=["entity", "time"], suffixes=("", "_run"))
    assert len(both) == len(traces) == 7 * len(SCENARIO["entities"])
    for column in ("lat", "lon", "alt_m", "heading_deg", "kind", "name", "side"):
        pd.testing.assert_series_equal(both[column], both[f"{column}_run"], check_names=False)


def test_a_client_of_another_protocol_gets_no_telemetry(feed):
    _, stream = feed(SCENARIO | {"duration_s": 5}, "tacview", b"GET / HTTP/1.1\r\n\r\n")
    assert stream == PROTOCOL + b"wakeline\n\0"


def decoded(lines):
    return [message.decode() for message in pyais.stream.IterMessages(lines)]


def test_pyais_decodes_the_feed_to_the_positions_of_the_run(feed):
    traces, stream = feed(SCENARIO, "ais")
    lines = stream.splitlines(keepends=True)
    assert all(line.startswith(b"!AIVDM") and line.endswith(b"\r\n") and len(line) <= 82 for line in lines)
    rows = traces.set_index(["entity", traces["time"].dt.second])
    reports = [each for each in decoded(lines) if each.msg_type == 1]
    assert len(reports) > 10
    for report in reports:
        row = rows.loc["boat" if report.mmsi == 200000001 else str(report.mmsi), report.second]
        assert (report.lat, report.lon) == pytest.approx((row["lat"], row["lon"]), abs=1.5e-6)
        assert report.speed == pytest.approx(row["speed_mps"] * 3600 / 1852, abs=0.0501)
        assert abs((report.course - row["course_deg"] + 180) % 360 - 180) < 0.0501
        assert report.course < 360


def aired(duration_s):
    staged = stage(SCENARIO | {"entities": SCENARIO["entities"][:2]})
    transponders, messages = Transponders(staged), []
    for _ in range(duration_s):
        messages += decoded(line.encode() for line in transponders.sentences(staged.world))
        staged.world.step()
    return messages


def test_what_a_ship_does_not_know_goes_out_as_not_available():
    report = next(each for each in aired(1) if each.msg_type == 1)
    assert (report.maneuver, report.turn) == (0, -128)  # ITU-R M.1371


def test_a_ship_gives_her_name_and_size():
    ferry = next(each for each in aired(1) if each.msg_type == 5)
    assert ferry.shipname == "ILE DE RE, NO. 2"
    assert (ferry.to_bow + ferry.to_stern, ferry.to_port + ferry.to_starboard) == (120, 20)


@pytest.mark.parametrize(("mmsi", "every_s"), [(367000150, 10), (200000001, 2)])
def test_ships_report_at_class_a_intervals(mmsi, every_s):
    seconds = [each.second for each in aired(59) if each.msg_type == 1 and each.mmsi == mmsi]
    assert np.diff(seconds)[-3:].tolist() == [every_s] * 3


def test_a_client_that_stops_reading_is_dropped_and_the_others_go_on(monkeypatch):
    monkeypatch.setattr(sockets, "MAX_BACKLOG_BYTES", 100_000)
    with selectors.DefaultSelector() as selector:
        server = Broadcaster(selector, 0, "--ais")
        address = ("127.0.0.1", int(server.address.split(":")[1]))
        with socket.create_connection(address, 5) as stalled, socket.create_connection(address, 5) as reading:
            for _ in range(2):
                selector.select(5)[0][0].data()
            file = reading.makefile("rb")
            for _ in range(2000):
                server.send(b"x" * 20_000)
                assert len(file.read(20_000)) == 20_000
            assert len(stalled.makefile("rb").read()) < 2000 * 20_000
        server.close()
