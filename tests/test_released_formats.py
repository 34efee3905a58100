"""Files as each format version wrote them. Never edit or remake them: add a folder for a new version."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pyproj import Geod

from synthetic.escort import escort
from wakeline import api
from wakeline.runtime.spec import FORMAT_VERSION
from wakeline.runtime.storage import read_controller

KINDS = ("network", "rules", "team", "maneuvers")
EARTH = Geod(ellps="WGS84")
JET = {
    "id": "own",
    "vehicle": "fighter",
    "start": {"lat": 40, "lon": -70, "alt_m": 5000, "heading_deg": 90, "speed_mps": 230},
}
# The clone's rules ask for 287 m/s, which its mapping never flew. The first release held it back without a word.
_HELD_BACK = "fly: with this mapping it flies at 120 to 266 m/s, so it will not keep 287 m/s"
LOGGED_SINCE = {"air": [(time_s, "clone", "maneuver_limited", _HELD_BACK) for time_s in (5.1, 70.5)]}


@pytest.fixture(params=range(1, FORMAT_VERSION + 1), ids="version {}".format)
def folder(request):
    return Path(__file__).parent / "fixtures" / f"format_{request.param}"


@pytest.fixture
def simulated(tmp_path):
    def run(duration_s, *entities):
        (tmp_path / "scenario.yaml").write_text(
            json.dumps({"duration_s": duration_s, "entities": entities}, default=str)
        )
        api.simulate(tmp_path / "scenario.yaml", tmp_path / "run.parquet")
        return pd.read_parquet(tmp_path / "run.parquet").query("entity == 'own'")

    return run


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_loads_and_explains_itself(folder, kind):
    spec = read_controller(folder / f"{kind}.json")
    assert folder.name == f"format_{json.loads((folder / f'{kind}.json').read_text())['format_version']}"
    assert spec.kind == kind
    assert spec.sentences()


def test_the_network_keeps_its_station_150_m_from_another_leader(folder, tmp_path):
    api.replay(escort(9), tmp_path / "run.parquet", entity="boat", controller=folder / "network.json")
    last = pd.read_parquet(tmp_path / "run.parquet").groupby("entity").last()
    apart_m = EARTH.inv(*last.loc["boat", ["lon", "lat"]], *last.loc["ship", ["lon", "lat"]])[2]
    assert apart_m == pytest.approx(150, abs=30)


def test_the_rules_turn_by_stick_towards_an_opponent_astern(folder, simulated):
    other = JET | {"id": "other", "side": "red", "start": JET["start"] | {"lon": -70.03, "heading_deg": 270}}
    run = simulated(40, JET | {"side": "blue", "controller": folder / "rules.json"}, other)
    assert run["elevator"].abs().max() > 0.2
    assert run["course_deg"].between(225, 315).any()
    assert run["alt_m"].min() > 0


def test_the_team_makes_for_its_goal(folder, simulated):
    rover = {"id": "own", "vehicle": "rover", "start": {"lat": 47, "lon": 8}, "controller": folder / "team.json"}
    last = simulated(600, rover, rover | {"id": "mate", "start": {"lat": 46.9999, "lon": 7.9996}}).iloc[-1]
    assert EARTH.inv(last["lon"], last["lat"], 8.00394, 47.0045)[2] < 30


@pytest.mark.parametrize("key", ["controller", "controls"])
def test_the_manoeuvres_and_the_control_mapping_each_fly_an_immelmann(folder, simulated, key):
    flown = {"controller": folder / "maneuvers.json"}
    mapped = {"controls": folder / "controls.json", "maneuvers": [{"straight": 10}, "immelmann"]}
    last = simulated(100, JET | (flown if key == "controller" else mapped)).iloc[-1]
    assert (last["heading_deg"], last["roll_deg"]) == pytest.approx((270, 0), abs=3)
    assert last["alt_m"] > 5500


@pytest.mark.parametrize("name", ["sea", "air", "team"])
def test_a_version_1_scenario_runs_as_the_first_release_ran_it(name):
    folder = Path(__file__).parent / "fixtures" / "format_1" / "runs"
    traces, events = (
        table.assign(time_s=(table["time"] - pd.Timestamp("2000-01-01", tz="UTC")).dt.total_seconds())
        for table in api.simulate(folder / f"{name}.yaml")
    )
    both = pd.read_csv(folder / f"{name}.tracks.csv").merge(
        traces, "left", ["entity", "time_s"], suffixes=("_then", "")
    )
    assert EARTH.inv(both["lon_then"], both["lat_then"], both["lon"], both["lat"])[2].max() < 2.0
    assert (both["alt_m_then"] - both["alt_m"]).abs().max() < 1.0
    then, now = (
        sorted(table[["time_s", "entity", "event", "detail"]].fillna("").itertuples(index=False, name=None))
        for table in (pd.read_csv(folder / f"{name}.events.csv"), events)
    )
    assert now == sorted(then + LOGGED_SINCE.get(name, []))


def test_a_version_1_knowledge_base_lends_its_controller_to_a_search(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "fixtures" / "format_1" / "knowledge", tmp_path / "knowledge")
    run = api.simulate(folder / "turning.yaml").traces
    hits = api.search(run, entity="jet", base=folder / "base", hits=20)
    whole = hits[hits["note"].str.contains("turning.yaml")].iloc[0]
    assert [step.maneuver.name for step in whole["controller"].steps] == ["straight", "turn_left"]
    assert whole["track_error_m"] < 200
    assert api.kb_show(whole["entries"], base=folder / "base")["controller"].steps[1].maneuver.turn_rate_dps == 6


@pytest.mark.parametrize("extension", ["parquet", "csv", "acmi", "geojson"])
def test_released_traces_open_whole(extension):
    file = Path(__file__).parent / "fixtures" / "format_1" / "traces" / f"run.{extension}"
    traces, written = api.ingest(file).traces, pd.read_parquet(file.with_suffix(".parquet"))
    pd.testing.assert_frame_equal(traces[written.columns], written)
    assert traces.drop(columns=written.columns).isna().all(axis=None)
