"""What the console's server refuses, and that it runs whatever its pages do."""

import json
import time

import pytest

from synthetic.escort import station_keeper

client = pytest.importorskip("websockets.sync.client", reason="needs the console extra")
exceptions = pytest.importorskip("websockets.exceptions", reason="needs the console extra")
BOAT = {"entity": "boat", "vehicle": "rhib", "east_m": 0, "north_m": 0, "start": {"speed_mps": 5}}


@pytest.fixture
def address(served, tmp_path):
    return "ws" + served("console", "--study", tmp_path / "study")[0].removeprefix("http") + "socket"


def ask(socket, name, /, **arguments):
    socket.send(json.dumps({"id": 1, "name": name, "arguments": arguments}))
    return json.loads(socket.recv(timeout=240))


def test_nothing_outside_the_study_is_read_or_written(address, tmp_path):
    (study := tmp_path / "study").mkdir(exist_ok=True)
    (tmp_path / "private.json").write_text(json.dumps(station_keeper()))
    (study / "link.json").symlink_to(tmp_path / "private.json")
    entity = {"id": "a", "controller": "../private.json", "start": {"lat": 0, "lon": 0}}
    (study / "leaky.yaml").write_text(json.dumps({"duration_s": 5, "entities": [entity]}))
    with client.connect(address, proxy=None) as socket:
        for name, file in (
            ("roles_of", "../private.json"),
            ("roles_of", str(tmp_path / "private.json")),
            ("roles_of", "link.json"),
            ("open_review", "../private.json"),
            ("open_scenario", "leaky.yaml"),
        ):
            assert "lies outside the study" in ask(socket, name, file=file)["error"]
        assert "cannot name a file" in ask(socket, "save_scenario", name="../../x")["error"]


def test_a_bad_action_is_refused_and_changes_nothing(address):
    with client.connect(address, proxy=None) as socket:
        assert "chart is empty" in ask(socket, "play", running=True)["error"]
        assert "error" not in ask(socket, "place", **BOAT)
        for name, arguments, cause in (
            ("place", BOAT, "already an entity 'boat'"),
            ("place", BOAT | {"entity": "b", "vehicle": "rib"}, "Did you mean 'rhib'"),
            ("pace", {"rate": -1}, "The rate must be more than 0."),
            ("steer", {"entity": "nobody"}, "no entity 'nobody'"),
            ("start_behavior", {"entity": "boat", "what": "ram", "keys": {"target": "x"}}, "unknown role or entity"),
            ("__init__", {}, "no action"),
        ):
            assert cause in ask(socket, name, **arguments)["error"]
        assert ask(socket, "setting")["result"]["ids"] == ["boat"]


@pytest.mark.parametrize(
    ("message", "code"), [("[1", 1007), (b"\x00", 1007), (" " * 1_100_000, 1009)], ids=["text", "bytes", "long"]
)
def test_a_malformed_or_oversized_message_ends_the_conversation(address, message, code):
    with client.connect(address, proxy=None) as socket, pytest.raises(exceptions.ConnectionClosed) as closed:
        socket.send(message)
        socket.recv(timeout=60)
    assert closed.value.rcvd is None or closed.value.rcvd.code == code  # a reset can overtake the closing frame


def test_a_page_of_another_site_cannot_connect(address):
    with pytest.raises(exceptions.InvalidStatus, match="403"):
        client.connect(address, origin="http://example.test", proxy=None)


def test_it_runs_on_with_no_page_open(address):
    with client.connect(address, proxy=None) as socket:
        for name, arguments in (("place", BOAT), ("step", {}), ("pace", {"rate": 100}), ("play", {"running": True})):
            assert "error" not in ask(socket, name, **arguments)
    time.sleep(1)
    with client.connect(address, proxy=None) as socket:
        assert ask(socket, "frame")["result"]["time_s"] > 20
