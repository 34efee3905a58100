import json
import math
import shutil
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod, Transformer

from wakeline import api
from wakeline.bridges.dis import pdu
from wakeline.bridges.dis.exercise import DisExercise, forces_of, side_of
from wakeline.bridges.dis.kinematics import pose_of, reckoned, states_of
from wakeline.bridges.dis.listener import MAX_OTHERS, SPARE_ROWS, Visitors
from wakeline.bridges.dis.sender import Publisher
from wakeline.errors import WakelineError
from wakeline.runtime.roles import Binder
from wakeline.runtime.spec import Role
from wakeline.simulation.scenario.staging import stage
from wakeline.simulation.world import World

ECEF, GEOD = Transformer.from_crs("EPSG:4979", "EPSG:4978"), Geod(ellps="WGS84")
FERRY = {"id": "ferry", "vehicle": "ferry", "side": "blue", "start": {"lat": 40, "lon": -70, "speed_mps": 6}}
BOAT = {
    "id": "a boat with a long name",
    "vehicle": "rhib",
    "side": "red",
    "start": {"lat": 40.01, "lon": -70, "speed_mps": 12},
    "behaviors": [{"move_to": {"lat": 39.9, "lon": -70.1}}],
}
JET = {
    "id": "jet",
    "vehicle": "fighter",
    "start": {"lat": -34.9, "lon": 138.5, "alt_m": 5000, "heading_deg": 135, "speed_mps": 230},
    "maneuvers": [{"turn_left": 8}, {"turn_right": 8}],
}
ESCORT = {
    "id": "escort",
    "vehicle": "rhib",
    "start": {"lat": 40.002, "lon": -70.003},
    "behaviors": [{"maintain_station": {"target": "tanker", "range_m": 200, "bearing_deg": 90}}],
}
WAITING = {"duration_s": 240, "entities": [ESCORT], "outside": ["tanker"]}


@contextmanager
def collecting(inbox):
    """Yield a list that fills with the arrival time and the bytes of each datagram."""
    arrivals, done = [], threading.Event()

    def collect():
        inbox.settimeout(0.05)
        while True:
            try:
                datagram = inbox.recv(2048)
                arrivals.append((time.monotonic(), datagram))
            except TimeoutError:
                if done.is_set():
                    return

    thread = threading.Thread(target=collect)
    thread.start()
    try:
        yield arrivals
    finally:
        done.set()
        thread.join()


def capture(datagrams):
    """Return a pcap file of raw IPv4 packets to DIS's usual port."""
    parts = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)]
    for number, data in enumerate(datagrams):
        home = socket.inet_aton("127.0.0.1")
        ip = struct.pack(">BBHIBBH4s4s", 0x45, 0, 28 + len(data), 0, 64, 17, 0, home, home)
        parts += [struct.pack("<4I", number, 0, 28 + len(data), 28 + len(data)), ip]
        parts += [struct.pack(">4H", 3000, 3000, 8 + len(data), 0), data]
    return b"".join(parts)


VECTORS = {
    "location": [f"dis.entity_location.{axis}" for axis in "xyz"],
    "velocity": [f"dis.entity_linear_velocity.{axis}" for axis in "xyz"],
    "acceleration": [f"dis.entity_linear_acceleration.{axis}" for axis in "xyz"],
    "spin": [f"dis.entity_angular_velocity.{axis}" for axis in "xyz"],
    "angles": [f"dis.entity_orientation.{angle}" for angle in ("psi", "theta", "phi")],
}
HEADER = ["dis.proto_ver", "dis.exer_id", "dis.pdu_type", "dis.proto_fam", "dis.pdu_length"]
IDENTITY = ["dis.entity_id_site", "dis.entity_id_application", "dis.force_id", "dis.entityKind", "dis.entityDomain"]


@pytest.fixture(scope="module")
def dissected(tmp_path_factory):
    """A run's traces, its PDUs as tshark reads them, and tshark's full text."""
    if not shutil.which("tshark"):
        pytest.skip("needs tshark")
    scenario, file = {"duration_s": 20, "record_every_s": 0.1, "entities": [FERRY, BOAT, JET]}, "dis.pcap"
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        with collecting(udp) as arrivals:
            options = {"dis_exercise": 9, "dis_application": "7:8", "dis_types": {"jet": "1.2.225.1.3.0.0"}}
            traces = api.simulate(scenario, dis=udp.getsockname()[1], speed=100, **options).traces
    folder = tmp_path_factory.mktemp("capture")
    (folder / file).write_bytes(capture(data for _, data in arrivals))
    fields = [*HEADER, *IDENTITY, "dis.timestamp", "dis.entity_marking", *(n for v in VECTORS.values() for n in v)]

    def tshark(*arguments):
        command = ["tshark", "-n", "-r", file, *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout

    packets = json.loads(tshark("-T", "json", *(f"-e{field}" for field in fields)))
    table = pd.DataFrame([{key: values[0] for key, values in each["_source"]["layers"].items()} for each in packets])
    table = table.set_index("dis.entity_marking").astype(float)
    traces["time_s"] = (traces["time"] - traces["time"].min()).dt.total_seconds()
    return traces, table.assign(time_s=table["dis.timestamp"].round(1)), tshark("-V")


def test_tshark_finds_nothing_malformed(dissected):
    _, pdus, text = dissected
    assert pdus[HEADER].drop_duplicates().to_numpy().tolist() == [[7, 9, 1, 1, 144]]
    assert "Malformed" not in text


def test_tshark_reads_who_each_entity_is(dissected):
    _, pdus, text = dissected
    assert pdus[IDENTITY].groupby(level=0).first().T.to_dict("list") == {
        "ferry": [7, 8, 1, 1, 3],
        "a boat with": [7, 8, 2, 1, 3],
        "jet": [7, 8, 0, 1, 2],
    }
    assert "United States" in text


def test_every_entity_is_sent_at_the_start(dissected):
    assert dissected[1]["time_s"].iloc[:3].to_dict() == {"ferry": 0, "a boat with": 0, "jet": 0}


def test_a_steady_ship_sends_only_heartbeats_and_its_withdrawal(dissected):
    assert dissected[1].loc["ferry", "time_s"].tolist() == [0, 5, 10, 15, 20, 20]


@pytest.mark.parametrize("entity", [BOAT["id"], "jet"])
def test_dead_reckoning_from_what_tshark_reads_stays_within_a_metre(dissected, entity):
    traces, pdus, _ = dissected
    track, pdus = traces[traces["entity"] == entity], pdus.loc[entity[:11]]
    last = pdus.iloc[np.searchsorted(pdus["time_s"], track["time_s"] + 1e-6) - 1]
    age_s = (track["time_s"].to_numpy() - last["time_s"].to_numpy())[:, None]
    location, velocity, acceleration = (last[VECTORS[key]].to_numpy() for key in list(VECTORS)[:3])
    truth = np.transpose(ECEF.transform(track["lat"], track["lon"], track["alt_m"]))
    error_m = np.linalg.norm(location + velocity * age_s + acceleration * age_s**2 / 2 - truth, axis=1)
    assert error_m.max() < 1.01
    assert 6 < len(pdus) < len(track) / 3


def test_the_nose_that_tshark_reads_has_the_runs_heading_and_pitch(dissected):
    traces, pdus, _ = dissected
    jet = pdus.loc["jet"][:-1]  # the withdrawal is only reckoned
    run = traces[traces["entity"] == "jet"].round({"time_s": 1}).set_index("time_s").loc[jet["time_s"]]
    psi, theta, _ = jet[VECTORS["angles"]].to_numpy().T
    nose = np.column_stack([np.cos(theta) * np.cos(psi), np.cos(theta) * np.sin(psi), -np.sin(theta)])
    place = np.transpose(ECEF.transform(run["lat"], run["lon"], run["alt_m"]))
    lat, lon, alt_m = ECEF.transform(*(place + nose).T, direction="INVERSE")
    heading_deg = GEOD.inv(run["lon"], run["lat"], lon, lat)[0] % 360
    assert heading_deg == pytest.approx(run["heading_deg"].to_numpy(), abs=0.01)
    assert np.degrees(np.arcsin(alt_m - run["alt_m"].to_numpy())) == pytest.approx(run["pitch_deg"], abs=0.01)


def test_the_published_example_of_position_and_orientation_holds():
    pose = pose_of(np.array([[-34.9, 138.5, 10_000, 0, 0, 0.0]]).T, np.array([[135, 20, 30.0]]).T)
    assert pose.location_m[0] == pytest.approx([-3928260.520, 3475431.327, -3634495.175], abs=1e-3)
    assert pose.orientation.as_euler("ZYX", degrees=True)[0] == pytest.approx([-122.970, 47.786, -29.670], abs=1e-3)


@given(st.floats(-89, 89), st.floats(-179, 179), st.floats(1, 359), st.floats(-80, 80), st.floats(-170, 170))
def test_a_pose_converts_back_to_its_states(lat, lon, heading_deg, pitch_deg, roll_deg):
    motion, attitude = [lat, lon, 3000, 200, 360 - heading_deg, -20], [heading_deg, pitch_deg, roll_deg]
    back = states_of(pose_of(np.array([motion], dtype=float).T, np.array([attitude]).T))
    assert np.concatenate(back)[:, 0] == pytest.approx(motion + attitude, abs=1e-4)


def test_pdus_go_out_in_real_time_and_end_with_a_withdrawal(inbox, wakeline, tmp_path):
    (tmp_path / "s.yaml").write_text(yaml.safe_dump({"duration_s": 2, "entities": [FERRY]}))
    with collecting(inbox) as arrivals:
        begun_s, address = time.monotonic(), f"127.0.0.1:{inbox.getsockname()[1]}"
        outcome = wakeline("simulate", tmp_path / "s.yaml", "-o", tmp_path / "run.csv", "--dis", address)
    (_, first), (last_s, last) = arrivals
    assert last_s - begun_s >= 2
    assert (first[85] >> 7, last[85] >> 7) == (0, 1)  # bit 23 of the appearance
    assert "PDUs sent: 2" in outcome.stderr


def test_a_live_run_is_the_same_run(inbox):
    scenario = {"duration_s": 30.5, "record_every_s": 2, "entities": [FERRY, BOAT]}
    live = api.simulate(scenario, dis=inbox.getsockname()[1], speed=1000)
    pd.testing.assert_frame_equal(live.traces, api.simulate(scenario).traces)


def test_an_interrupted_run_is_kept(inbox, monkeypatch):
    step = World.step

    def until_interrupted(world):
        if world.time_s == 7:
            raise KeyboardInterrupt
        step(world)

    monkeypatch.setattr(World, "step", until_interrupted)
    assert (
        len(api.simulate({"duration_s": 99, "entities": [FERRY]}, dis=inbox.getsockname()[1], speed=1000).traces) == 8
    )


def espdu(lat=40.0, north_mps=5.0, *, number=1, marking=b"TANKER", kind=(1, 3), time_s=0.0, **keys):
    """A PDU as another simulator would pack it, for an entity that heads north along 70 W."""
    keys = {"exercise": 1, "appearance": 0, "algorithm": 2, "force": 3, "parameters": 0} | keys
    sine, cosine, lon = math.sin(math.radians(lat)), math.cos(math.radians(lat)), math.radians(-70)
    north = np.array([-sine * math.cos(lon), -sine * math.sin(lon), cosine])
    stamp, length = int(time_s % 3600 / 3600 * 2**31) * 2, 144 + 16 * keys["parameters"]
    return (
        struct.pack(">4BIH2x", 6, keys["exercise"], 1, 1, stamp, length)
        + struct.pack(">3H4B14x", 2, 5, number, keys["force"], keys["parameters"], *kind)
        + struct.pack(">3f3d", *north_mps * north, *ECEF.transform(lat, -70, 0))
        + struct.pack(">3fI", math.atan2(north[1], north[0]), -math.asin(north[2]), 0, keys["appearance"])
        + struct.pack(">B39xB11s4x", keys["algorithm"], 1, marking)
        + bytes(16 * keys["parameters"])
    )


def as_pdus(*datagrams):
    return np.frombuffer(b"".join(datagrams), pdu.ENTITY_STATE).copy()


def test_an_escort_follows_a_ship_that_another_simulator_drives(simulate_with, inbox, monkeypatch):
    def tanker(address):
        def report_and_step(world, step=World.step):
            time_s = world.time_s + world.step_s
            if time_s % 2 == 0:
                inbox.sendto(espdu(GEOD.fwd(-70, 40, 0, 5 * time_s)[1], time_s=time_s), address)
            step(world)

        monkeypatch.setattr(World, "step", report_and_step)

    (traces, _), _ = simulate_with(WAITING, "dis_listen", tanker)
    escort, ship = (traces[traces["entity"] == entity].set_index("time") for entity in ("escort", "tanker"))
    escort, ship = escort.loc[ship.index[-60:]], ship.iloc[-60:]
    bearing_deg, _, range_m = GEOD.inv(ship["lon"], ship["lat"], escort["lon"], escort["lat"])
    assert (np.median(range_m), np.median(bearing_deg)) == pytest.approx((200, 90), abs=15)
    assert ship[["kind", "name", "side"]].iloc[0].tolist() == ["sea", "TANKER", "neutral"]


def test_bad_packets_are_counted_and_ignored_and_never_answered(simulate_with, inbox):
    good = espdu(number=9, marking=b"stranger", parameters=2)
    malformed = [b"", b"hello", good[:100], bytes(144), good[:19] + b"\x09" + good[20:]]
    malformed += [good[:48] + bytes(24) + good[72:], good[:36] + struct.pack(">f", math.nan) + good[40:]]
    fire = struct.pack(">4BIH2x", 7, 1, 2, 2, 0, 92) + bytes(80)

    def others(address):
        for datagram in [*malformed, espdu(exercise=2), fire + bytes(4) + good]:
            inbox.sendto(datagram, address)

    (traces, events), _ = simulate_with(WAITING | {"duration_s": 20}, "dis_listen", others)
    assert set(events["detail"][events["event"] == "link"]) == {
        "datagrams received: 9",
        "entities heard: 1",
        "ignored, malformed: 7",
        "ignored, another exercise: 1",
        "ignored, not an Entity State PDU: 1",
        "PDUs from tanker: 0",
    }
    assert set(traces["entity"]) == {"escort", "2:5:9"}
    inbox.setblocking(False)
    with pytest.raises(BlockingIOError):
        inbox.recv(1)


def test_our_own_pdus_do_not_come_back_as_strangers(inbox):
    port = inbox.getsockname()[1]
    inbox.close()
    traces, _ = api.simulate({"duration_s": 10, "entities": [FERRY]}, dis=port, dis_listen=port, speed=100)
    assert set(traces["entity"]) == {"ferry"}


@given(st.lists(st.tuples(st.integers(0, 143), st.integers(0, 255)), max_size=12), st.integers(0, 150))
def test_whatever_passes_the_checks_gives_finite_states(changes, length):
    datagram = bytearray(espdu())
    for place, byte in changes:
        datagram[place] = byte
    pdus = as_pdus(*pdu.entity_states(bytes(datagram[: length * 2]), Counter()))
    if pdu.are_sound(pdus).any():
        assert np.isfinite(np.concatenate(states_of(reckoned(pdus, np.array([3.0]))))).all()


@pytest.mark.parametrize(
    ("algorithm", "travel_m", "turn_deg"),
    [
        (1, (0, 0), 0),
        (2, (100, 0), 0),
        (3, (100, 0), 90),
        (4, (150, 0), 90),
        (5, (150, 0), 0),
        (7, (200 / math.pi, 200 / math.pi), 90),  # a quarter of a circle
        (8, (400 / math.pi - 400 / math.pi**2, 200 / math.pi + 400 / math.pi**2), 90),
    ],
)
def test_each_dead_reckoning_algorithm_gives_its_path(algorithm, travel_m, turn_deg):
    pdus = pdu.blank_pdus(1)
    pdus["algorithm"], pdus["velocity"], pdus["acceleration"] = algorithm, (10, 0, 0), (1, 0, 0)
    pdus["angular_velocity"] = 0, 0, math.pi / 20
    pose = reckoned(pdus, np.array([10.0]))
    assert pose.location_m[0] == pytest.approx([*travel_m, 0], abs=1e-3)
    assert pose.orientation.as_euler("ZYX", degrees=True)[0, 0] == pytest.approx(turn_deg, abs=1e-3)


def visited(outside="tanker"):
    staged = stage({"duration_s": 999, "entities": [FERRY], "outside": [outside]}, spare_rows=SPARE_ROWS)
    visitors = Visitors(staged, 1)
    staged.world.hooks = [visitors]
    return staged.world, visitors


@pytest.mark.parametrize(
    ("last", "event", "time_s"),
    [
        ({"kind": (1, 2)}, "timed_out", 14),
        ({}, "timed_out", 134),
        ({"north_mps": 0}, "timed_out", 146),
        ({"appearance": 1 << 23}, "left", 2),
    ],
)
def test_an_entity_goes_when_it_is_withdrawn_or_falls_silent(last, event, time_s):
    world, visitors = visited("2.5.1")
    visitors.hear(as_pdus(espdu(marking=b"", kind=last.get("kind", (1, 3)))), 0.0)
    world.step()
    visitors.hear(as_pdus(espdu(time_s=1, **last)), 1.0)
    for _ in range(150):
        world.step()
    assert [each[:3] for each in world.events] == [(1, 1, "joined"), (time_s, 1, event)]


@pytest.mark.parametrize(
    ("domain", "every_s", "events"),
    [(3, 60, ["joined"]), (4, 55, ["joined"]), (1, 55, ["joined"]), (2, 20, ["joined", "timed_out", "joined"])],
    ids=["ship", "submarine", "vehicle", "an aircraft shows its heartbeat once"],
)
def test_an_entity_with_a_slow_heartbeat_stays(domain, every_s, events):
    world, visitors = visited()
    for time_s in range(200):
        if time_s % every_s == 0:
            visitors.hear(as_pdus(espdu(kind=(1, domain), time_s=time_s)), time_s)
        world.step()
    assert [each.event for each in world.events] == events


def test_a_static_entity_keeps_its_place_and_its_velocity():
    world, visitors = visited()
    visitors.hear(as_pdus(espdu(algorithm=1)), 0.0)
    for _ in range(5):
        world.step()
    assert (world.states.lat[1], world.states.speed_mps[1]) == pytest.approx((40, 5))


@pytest.mark.parametrize(
    ("force", "side"), [(4, "blue"), (28, "blue"), (5, "red"), (29, "red"), (6, "neutral"), (30, "neutral"), (0, None)]
)
def test_a_further_force_sides_with_its_affiliation(force, side):
    assert side_of(force, {"blue": 1}) == side


@pytest.mark.parametrize("own_side", ["blue", None])
def test_an_opponent_is_never_a_neutral_or_a_further_friendly_force(own_side):
    staged = stage({"duration_s": 9, "entities": [FERRY | {"side": own_side}]}, spare_rows=SPARE_ROWS)
    visitors, states = Visitors(staged, 1), staged.world.states
    forces = (3, 6, *([4] if own_side else []), 5)  # the nearest first
    visitors.hear(as_pdus(*(espdu(40.01 + at / 100, number=force, force=force) for at, force in enumerate(forces))), 0)
    visitors(staged.world)
    binder = Binder(states, np.arange(1), [{"target": Role(kind="sea", side="other")}], [{}])
    binder.update(0.0)
    assert states.ids[binder.rows[0, 0]] == "2:5:5"


def test_an_entity_that_changes_its_force_changes_sides():
    world, visitors = visited()
    for force, friendly in ((4, True), (5, False)):
        visitors.hear(as_pdus(espdu(force=force)), 0.0)
        assert (world.states.side[1] == world.states.side[0]) == friendly


def test_a_namesake_gives_the_name_back_to_a_ship_that_was_only_slow():
    world, visitors = visited()
    for time_s in range(140):
        if time_s % 55 in (0, 20):
            number = 1 + bool(time_s % 55)
            visitors.hear(as_pdus(espdu(40 + number, 0, number=number, time_s=time_s)), time_s)
        world.step()
    assert (world.states.ids[2], *world.states.lat[1:3]) == ("2:5:2", pytest.approx(41), pytest.approx(42))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a broadcast address on loopback")
@pytest.mark.parametrize("option", ["SO_REUSEADDR", "SO_REUSEPORT"])
def test_another_simulator_listens_on_the_same_port(inbox, option):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
        other.bind(("127.255.255.255", 0))
        other.setsockopt(socket.SOL_SOCKET, getattr(socket, option), True)
        other.settimeout(5)
        inbox.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, True)
        address = other.getsockname()
        traces, _ = api.simulate(
            WAITING | {"duration_s": 5},
            dis_listen=f"{address[0]}:{address[1]}",
            speed=1000,
            say=lambda _: inbox.sendto(espdu(), address),
        )
        assert ("tanker" in set(traces["entity"]), other.recv(2048)) == (True, espdu())


def test_a_named_entity_that_returns_under_new_numbers_is_itself_again():
    world, visitors = visited()
    visitors.hear(as_pdus(espdu(40), espdu(42, number=2)), 0.0)
    for _ in range(20):
        world.step()
    visitors.hear(as_pdus(espdu(41, 0, number=3)), 20.0)
    world.step()
    assert world.states.ids[1:4] == ["tanker", "2:5:2", ""]
    assert world.states.lat[1] == pytest.approx(41)


def test_a_pdu_that_was_overtaken_is_ignored_even_across_the_hour():
    world, visitors = visited()
    visitors.hear(as_pdus(espdu(41, 0, time_s=0.2), espdu(40, 0, time_s=3599.9)), 0.0)
    world.step()
    assert world.states.lat[1] == pytest.approx(41)


def test_a_flood_of_munitions_leaves_room_for_platforms():
    world, visitors = visited()
    shells = as_pdus(espdu(kind=(2, 0), marking=b"")).repeat(MAX_OTHERS + 5)
    shells["id"][:, 2] = np.arange(len(shells)) + 2
    visitors.hear(shells, 0.0)
    visitors.hear(as_pdus(espdu(marking=b"late")), 0.0)
    world.step()
    assert visitors.ignored == {"over the limit of entities": 5}
    assert world.states.present[world.states.ids.index("2:5:1")]


def test_sides_that_dis_has_no_name_for_get_forces_of_their_own():
    assert forces_of(["pirates", "Blue", None, "navy"]) == {"Blue": 1, "pirates": 2, "navy": 4}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dis": "localhost"}, "--dis: 'localhost' has no port"),
        ({"dis_listen": "70000"}, "has no port from 0 to 65535"),
        ({"dis_listen": 0, "dis_exercise": 0}, "Give 1 to 255"),
        ({"dis_listen": 0, "dis_application": "7"}, "is not SITE:APPLICATION"),
        ({"dis_listen": 0, "speed": 0}, "--speed"),
        ({"dis_listen": 0, "output": "run.txt"}, "Use .parquet"),
    ],
)
def test_a_bad_option_is_refused_before_the_run(options, message):
    with pytest.raises(WakelineError, match=message):
        api.simulate({"duration_s": 9999, "entities": [FERRY]}, **options)


def test_a_port_in_use_is_named(inbox):
    with pytest.raises(WakelineError, match=r"--dis-listen: .*in use"):
        api.simulate(WAITING, dis_listen=inbox.getsockname()[1])


def test_outside_entities_need_a_listener():
    with pytest.raises(WakelineError, match="Give --dis-listen"):
        api.simulate(WAITING)


@pytest.mark.parametrize(("lat", "lon", "heading_deg"), [(89.9996, 10, 0), (-89.9996, -60, 180), (5, 179.9996, 90)])
def test_a_boat_is_heard_where_she_is_across_a_pole_or_the_180th_meridian(lat, lon, heading_deg):
    start = {"lat": lat, "lon": lon, "heading_deg": heading_deg, "speed_mps": 12}
    staged = stage({"duration_s": 9, "entities": [{"id": "boat", "vehicle": "rhib", "start": start}]})
    world, publisher = staged.world, Publisher(staged, 1, DisExercise())
    for _ in range(9):
        if len(due := publisher.due(world)):
            last, sent_s = due, world.time_s
        heard = states_of(reckoned(last, np.array([world.time_s - sent_s])))[0][:, 0]
        assert GEOD.inv(heard[1], heard[0], world.states.lon[0], world.states.lat[0])[2] <= 1
        world.step()
    assert abs(heard[1] - lon) > 170
