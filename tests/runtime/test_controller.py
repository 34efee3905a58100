import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from wakeline import api
from wakeline.errors import WakelineError
from wakeline.geometry.kinds import KINDS
from wakeline.runtime import Controller, load
from wakeline.runtime.actions.rules.general import general_rules
from wakeline.runtime.command import FIELDS
from wakeline.runtime.sightings import NUMBERS
from wakeline.runtime.storage import from_document, write_controller
from wakeline.simulation.land import read_coast
from wakeline.simulation.vehicles.catalogue import vehicle_named
from wakeline.simulation.world import World

BOAT = {"kind": "sea", "max_speed_mps": 15, "acceleration_mps2": 1, "turn_rate_dps": 12, "length_m": 10}
JET = vehicle_named("fighter").limits()
STATION = {"maintain_station": {"target": "leader", "range_m": 150, "bearing_deg": 120, "spread": {"along_m": 30}}}
GOAL = {"lat": 40.02, "lon": -70.0}


def spec_of(kind, **keys):
    return from_document({"format_version": 1, "kind": kind, "limits": BOAT, **keys})


def escort(*steps, **keys):
    return spec_of("network", roles={"leader": {"kind": "sea"}}, steps=list(steps or [STATION]), **keys)


SPECS = {
    "network": escort(
        {"id": "join", **STATION, "until": [{"elapsed_s": 25}]},
        {"move_to": {**GOAL, "via": [{"lat": 40.002, "lon": -70.0}]}, "after": {"join": "ordering"}},
        {"fire": {"target": "leader", "every_s": 7}},
        "avoid_entities",
        variety=1,
    ),
    "rules": spec_of("rules", limits=JET, fallback=general_rules(JET), reaction_s=1, sensor_noise_m=30, variety=0.5),
    "maneuvers": spec_of("maneuvers", limits=JET, maneuvers=[{"turn_left": 2}, {"straight": 3}, "loop"]),
    "team": spec_of(
        "team",
        unit_m=20,
        speed_mps=6,
        mission={"goal": GOAL, "threats": [{"lat": 40.006, "lon": -70, "range_m": 300, "known": False}]},
    ),
}


def boat(**columns):
    return {"lat": 40.0, "lon": -70.0, "speed_mps": 5.0, "course_deg": 0.0, **columns}


def trace(spec, steps=80):
    """Observations of three of our own, with traffic that comes and goes."""
    flies = spec.limits.kind == "air"
    step_s, speed_mps, apart_deg = (0.1, 220.0, 0.02) if flies else (1.0, 6.0, 0.001)

    def entities(numbers, time_s, side):
        numbers = np.array(numbers)
        return {
            "entity": [f"{side}{number}" for number in numbers],
            "side": side,
            "lat": np.full(len(numbers), 40 + (side == "red") * apart_deg * 3 + speed_mps * time_s / 111e3),
            "lon": -70 + apart_deg * numbers,
            "alt_m": 4000.0 * flies,
            "speed_mps": speed_mps,
            "course_deg": 10 * np.sin(time_s / 3 + numbers),
            "climb_mps": 0.0,
        }

    return [
        {
            "time_s": 1000 + step * step_s,
            "own": entities([0, 1, 2], step * step_s, "blue"),
            "traffic": entities(range(step // 30, 2 + step // 12), step * step_s, "red"),
        }
        for step in range(steps)
    ]


def commands(controller, observations):
    replies = [controller.step(observation) for observation in observations]
    values = np.array([[getattr(reply, field) for field in FIELDS] for reply in replies])
    return values, [event for reply in replies for event in reply.events]


def assert_same(first, second):
    np.testing.assert_array_equal(first[0], second[0])
    assert first[1] == second[1]


@pytest.mark.parametrize("kind", SPECS)
@pytest.mark.parametrize("saved_at", [0, 1, 37])
def test_a_state_carried_through_json_goes_on_as_the_original_does(kind, saved_at):
    observations, original, copy = trace(SPECS[kind]), Controller(SPECS[kind], seed=3), Controller(SPECS[kind])
    commands(original, observations[:saved_at])
    copy.restore(json.loads(json.dumps(original.state(), allow_nan=False, sort_keys=True)))
    assert_same(commands(copy, observations[saved_at:]), commands(original, observations[saved_at:]))


@pytest.mark.parametrize("kind", SPECS)
def test_the_state_matters_to_what_comes_next(kind):
    observations, original = trace(SPECS[kind]), Controller(SPECS[kind])
    commands(original, observations[:37])
    fresh = commands(Controller(SPECS[kind]), observations[37:])[0]
    assert not np.array_equal(fresh, commands(original, observations[37:])[0], equal_nan=True)


@pytest.mark.parametrize("kind", SPECS)
def test_a_controller_can_be_wound_back_and_reset(kind):
    observations, controller = trace(SPECS[kind]), Controller(SPECS[kind], seed=1)
    early = commands(controller, observations[:20])
    state = controller.state()
    late = commands(controller, observations[20:])
    controller.restore(state)
    assert_same(commands(controller, observations[20:]), late)
    controller.reset()
    assert_same(commands(controller, observations[:20]), early)


def test_a_route_round_land_is_restored(tmp_path):
    island = [[-70.004, 40.006], [-69.994, 40.006], [-69.994, 40.012], [-70.004, 40.012], [-70.004, 40.006]]
    (tmp_path / "land.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [island]}))
    land = read_coast(tmp_path / "land.geojson", np.array([40.0]), np.array([-70.0]), 5000).chart
    spec = spec_of("network", steps=[{"move_to": GOAL}, "avoid_land"])
    observations, original, copy = trace(spec), Controller(spec, land=land), Controller(spec, land=land)
    commands(original, observations[:30])
    copy.restore(original.state())
    later = commands(copy, observations[30:])
    assert_same(later, commands(original, observations[30:]))
    assert not np.allclose(later[0][:, 0], commands(Controller(spec), observations[30:])[0][:, 0])


def test_a_damaged_state_is_refused():
    controller = Controller(SPECS["network"])
    controller.step(trace(SPECS["network"])[0])
    state = controller.state()
    state["last"]["labels"].pop()
    with pytest.raises(WakelineError, match="damaged"):
        controller.restore(state)


def test_another_controllers_state_is_refused():
    with pytest.raises(WakelineError, match="another controller"):
        Controller(escort()).restore(Controller(SPECS["team"]).state())


def replayed(monkeypatch, recording, entity, spec, **options):
    """Return what the controller saw inside `replay` at each step, and what it commanded."""
    observations, commanded, step = [], [], World.step

    def columns(states, rows):
        return {
            "entity": [states.ids[row] for row in rows],
            "kind": [KINDS[kind] for kind in states.kind[rows]],
            "side": [None if side < 0 else side for side in states.side[rows]],
            **{name: getattr(states, name)[rows] for name in NUMBERS},
        }

    def recording_step(world):
        own, traffic = columns(world.states, [0]), columns(world.states, list(range(1, len(world.states))))
        observations.append({"time_s": world.time_s, "own": own, "traffic": traffic, "ground_m": world.ground_m[0]})
        step(world)
        commanded.append(world.command.values[:, :1].copy())

    monkeypatch.setattr(World, "step", recording_step)
    api.replay(recording, entity=entity, controller=spec, **options)
    return observations, np.array(commanded)


@pytest.mark.parametrize("kind", ["network", "team"])
def test_a_boats_recorded_observations_give_the_commands_of_replay(monkeypatch, harbour_hour, kind):
    spec = {
        "network": escort(STATION, "avoid_entities", variety=1),
        "team": spec_of("team", unit_m=30, speed_mps=5, roles={"leader": {"entities": ["367796040"]}}),
    }[kind]
    observations, expected = replayed(monkeypatch, harbour_hour, "367639130", spec, end=600, vehicle="rhib")
    embedded = commands(Controller(spec, limits=vehicle_named("rhib").limits()), observations)[0]
    assert np.nanstd(expected[:, 0]) > 1
    np.testing.assert_array_equal(embedded, expected)


@pytest.mark.parametrize("kind", ["rules", "maneuvers"])
def test_an_aircrafts_recorded_observations_give_the_commands_of_replay(monkeypatch, kind):
    time_s = np.arange(40.0)
    shared = {"recording": "duel", "time": pd.to_datetime(time_s, unit="s", utc=True), "alt_m": 4000, "kind": "air"}
    tracks = pd.concat(
        pd.DataFrame({"entity": side, "side": side, "lat": 40 + north * time_s, "lon": lon, **shared})
        for side, north, lon in (("blue", 0.002, -70.0), ("red", -0.002, -70.03))
    )
    observations, expected = replayed(monkeypatch, tracks, "blue", SPECS[kind], vehicle="fighter", seed=5)
    embedded = commands(Controller(SPECS[kind], limits=JET, seed=5), observations)[0]
    assert np.nanstd(expected[:, FIELDS.index("roll_rate_dps")]) > 1
    np.testing.assert_array_equal(embedded, expected)


def test_one_entity_gets_plain_numbers_that_lead_to_its_station(tmp_path):
    write_controller(escort(), tmp_path / "escort.json")
    leader = boat(lon=-69.9, speed_mps=0.0)
    command = load(tmp_path / "escort.json").step({"time_s": 0, "own": boat(), "roles": {"leader": leader}})
    assert type(command.course_deg) is float
    assert command.course_deg == pytest.approx(90, abs=2)


def test_thousands_in_one_batch_get_what_each_would_alone():
    lon = np.linspace(-71, -69, 3000)
    own, leaders = boat(lat=np.full(3000, 40.0), lon=lon), boat(lat=40 + lon % 0.01, lon=lon + 0.004)
    batch = Controller(escort()).step({"time_s": 0, "own": own, "roles": {"leader": leaders}})
    for place in (0, 1234, 2999):
        leader = boat(lat=leaders["lat"][place], lon=leaders["lon"][place])
        alone = Controller(escort()).step({"time_s": 0, "own": boat(lon=lon[place]), "roles": {"leader": leader}})
        assert (alone.course_deg, alone.speed_mps) == (batch.course_deg[place], batch.speed_mps[place])


def traffic(**lons):
    return boat(entity=list(lons), lat=[40.0] * len(lons), lon=list(lons.values()))


def test_a_role_stays_bound_as_other_traffic_comes_and_goes():
    about = [traffic(far=-69.9, ferry=-69.99), traffic(nearer=-69.999, ferry=-69.99), traffic(nearer=-69.999)]
    observations = [{"time_s": 50 + step, "own": boat(), "traffic": each} for step, each in enumerate(about)]
    events = commands(Controller(escort()), observations)[1]
    assert [(each.time_s, each.other) for each in events if each.event == "bound"] == [(50, "ferry"), (52, "nearer")]


def test_a_role_may_name_an_entity_of_a_table_of_traces():
    table = pd.DataFrame(traffic(near=-70.001, far=-69.9)).assign(name="x", side=None, speed_mps=np.nan)
    command = Controller(escort()).step({"time_s": 0, "own": boat(), "traffic": table, "roles": {"leader": "far"}})
    assert command.course_deg == pytest.approx(90, abs=2)


def test_passing_traffic_does_not_grow_the_state_for_ever():
    controller = Controller(escort())
    for step in range(200):
        controller.step({"time_s": 100 * step, "own": boat(), "traffic": traffic(**{f"ship{step}": -69.9})})
    assert len(controller.state()["last"]["labels"]) < 15


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"own": {"lat": 40, "lon": -70}}, "own lacks 'speed_mps'"),
        ({"own": boat(latitude=1)}, "unknown key 'latitude'"),
        ({"own": boat(course_deg=np.nan)}, r"own\[0\] has nan for course_deg"),
        ({"own": boat(lat=-170.0)}, "from -90 to 90"),
        ({"own": boat(lon="west")}, "lon is not one number"),
        ({"own": boat(lat=[40, 41])}, r"Call reset\(\)"),
        ({"own": boat(kind="boat")}, "Use one of: air, sea"),
        ({"own": [40, -70]}, "own is a list"),
        ({"roles": {"boss": boat()}}, "unknown key 'boss'. Use: leader"),
        ({"roles": {"leader": "nobody"}}, "names 'nobody'"),
        ({"roles": {"leader": boat(lat=[40, 41])}}, "2 values for 1 entities"),
        ({"traffic": boat(lat=[40, 41], entity=["a", "a"])}, "an id twice"),
        ({"time_s": 4}, "gone back"),
        ({"time_s": "noon"}, "one finite number"),
    ],
)
def test_a_bad_observation_is_refused_with_its_cause_and_changes_nothing(change, message):
    controller, sound = Controller(escort()), {"time_s": 5, "own": boat()}
    controller.step(sound)
    before = controller.state()
    with pytest.raises(WakelineError, match=message):
        controller.step(sound | change)
    assert controller.state() == before


def test_an_aircraft_must_give_its_height():
    with pytest.raises(WakelineError, match="lacks 'alt_m'"):
        Controller(SPECS["rules"]).step({"time_s": 0, "own": boat()})


def test_embedding_imports_neither_the_simulator_nor_the_learning_libraries(tmp_path):
    write_controller(escort(), tmp_path / "escort.json")
    script = f"""
import sys
from wakeline.runtime import load
load(sys.argv[1]).step({{"time_s": 0, "own": {boat()}}})
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path / "escort.json"], text=True).split()
    assert not {"pandas", "sklearn", "tslearn", "dvc", "matplotlib", "wakeline.simulation"} & set(modules)


def test_a_course_that_turns_away_to_port_of_north_is_still_a_compass_course():
    own, astern = boat(lat=41.0, speed_mps=10.0, course_deg=0.0), boat(lon=-70.1)
    command = Controller(escort(STATION, "avoid_entities")).step({"time_s": 0, "own": own, "roles": {"leader": astern}})
    assert 180 <= command.course_deg < 360
