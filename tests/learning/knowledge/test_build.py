import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from wakeline import api
from wakeline.errors import WakelineError
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.knowledge import build
from wakeline.learning.knowledge.seeds import draw_labels
from wakeline.learning.knowledge.story import LABELS

TURNING = """duration_s: 50
entities:
  - {id: jet, vehicle: fighter, start: {lat: 10, lon: 10, alt_m: 4000, speed_mps: 240},
     maneuvers: [straight, {turn_left: {seconds: 20, turn_rate_dps: 6}}]}
"""
COLLIDING = """duration_s: 200
entities:
  - {id: ram, vehicle: rhib, start: {lat: 10, lon: 10}, behaviors: [{ram: {target: hulk}}]}
  - {id: hulk, vehicle: tug, start: {lat: 10.003, lon: 10}}
"""
CRASHING = """duration_s: 60
entities:
  - {id: jet, vehicle: fighter, start: {lat: 10, lon: 10, alt_m: 300}, maneuvers: [{fly: {seconds: 60, alt_m: -500}}]}
"""


def saved(folder, text, name="turning.yaml"):
    (folder / name).write_text(text)
    return folder / name


def index_of(base):
    return pd.read_parquet(base / "index.parquet")


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    base = tmp_path_factory.mktemp("sampled")
    api.kb_build(base, entries=70, seed=3)
    return base


def test_the_built_in_base_has_a_step_for_every_built_in_label():
    index = pd.concat(index_of(build.built_in(kind)) for kind in (AIR, SEA))
    labels = """straight straight_up straight_down going_down turn_left turn_right extreme_turn_left extreme_turn_right
    loop split_s immelmann beam pursuit crank drag orbit turn zig_zag station_keeping overtaking crossing loitering"""
    assert set(index["label"][index["step"] != ""]) == set(labels.split())


def test_a_new_built_in_base_prunes_those_that_have_long_gone_unused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(build._BUILT_IN_ENTRIES, SEA, 2)
    old, recent, users = (
        tmp_path / "wakeline/knowledge" / name for name in ("air-" + "0" * 12, "sea-" + "1" * 12, "mine")
    )
    for folder in (old, recent, users):
        folder.mkdir(parents=True)
        (folder / "index.parquet").touch()
        os.utime(folder, None if folder is recent else (0, 0))
    assert {build.built_in(SEA), recent, users} == set(old.parent.iterdir())


def test_two_commands_may_build_the_built_in_base_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(build._BUILT_IN_ENTRIES, SEA, 20)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(build.built_in, [SEA, SEA])
    assert first == second and first.is_relative_to(tmp_path) and index_of(first)["entry"].nunique() == 20


def test_a_build_makes_the_entries_asked_for_in_the_air_and_at_sea(sampled):
    assert (index_of(sampled)["entry"].nunique(), set(index_of(sampled)["kind"])) == (70, {"air", "sea"})


def test_a_cluster_builds_the_same_base(sampled, tmp_path):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    from synthetic.cluster import loopback_cluster

    with loopback_cluster(1) as cluster:
        api.kb_build(tmp_path, entries=70, seed=3, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    pd.testing.assert_frame_equal(index_of(tmp_path), index_of(sampled))


def test_a_killed_build_resumes_and_gives_the_same_base(sampled, tmp_path):
    base = shutil.copytree(sampled, tmp_path / "base")
    (base / "index.parquet").unlink()
    min(base.glob("part-*")).unlink()
    tally = api.kb_build(base)
    assert (tally["runs"], tally["reused"]) == (64, 64)
    pd.testing.assert_frame_equal(index_of(base), index_of(sampled))


def test_a_change_to_one_scenario_reruns_that_alone(sampled, tmp_path):
    base, scenario = shutil.copytree(sampled, tmp_path / "base"), saved(tmp_path, TURNING)
    api.kb_build(base, add=scenario, variations=2)
    parts = len(list(base.glob("part-*")))
    scenario.write_text(TURNING.replace("left", "right"))
    assert (api.kb_build(base)["runs"], len(list(base.glob("part-*")))) == (3, parts)


def test_a_change_to_the_code_makes_every_run_stale(tmp_path, monkeypatch):
    api.kb_build(tmp_path / "base", add=saved(tmp_path, TURNING), variations=0)
    monkeypatch.setattr(build, "code_digest", lambda: "another")
    assert api.kb_build(tmp_path / "base")["runs"] == 1


def test_sampling_favours_what_the_base_lacks():
    seen, random = {f">{label}": 20 for label in LABELS[AIR] if label != "beam"}, np.random.default_rng(0)
    assert sum(draw_labels(AIR, seen, random)[0] == "beam" for _ in range(100)) > 85


@pytest.mark.parametrize(("text", "fault"), [(COLLIDING, "contact"), (CRASHING, "crash")])
def test_a_run_that_ends_badly_is_dropped(tmp_path, text, fault):
    tally = api.kb_build(tmp_path / "base", add=saved(tmp_path, text), variations=0)
    assert (tally["entries"], tally[fault]) == (0, 1)


def test_variations_that_come_out_alike_are_dropped(tmp_path):
    tally = api.kb_build(tmp_path / "base", add=saved(tmp_path, TURNING), variations=12)
    assert tally["entries"] > 1 and tally["near_duplicate"] > 0


def test_a_stored_scenario_runs_to_the_stored_track(sampled, tmp_path):
    entry = api.kb_show(index_of(sampled)["entry"][5], tmp_path / "again.yaml", base=sampled)
    run = api.simulate(tmp_path / "again.yaml").traces
    assert run["lat"][run["entity"] == "own"].to_numpy() == pytest.approx(entry["tracks"][0]["lat"], abs=1e-6)


def test_a_fault_in_a_scenario_is_reported_with_its_line_and_is_not_remembered(tmp_path):
    with pytest.raises(WakelineError, match=r"turning.yaml, line 3.*no vehicle 'fihgter'"):
        api.kb_build(tmp_path / "base", add=saved(tmp_path, TURNING.replace("fighter", "fihgter")))
    assert api.kb_build(tmp_path / "base", entries=0)["entries"] == 0


def test_a_folder_with_another_index_is_left_alone(tmp_path):
    saved(tmp_path, "mine", "index.parquet")
    with pytest.raises(WakelineError, match="Choose another folder"):
        api.kb_build(tmp_path)


def test_a_source_that_has_gone_is_named_and_can_be_removed(tmp_path):
    api.kb_build(tmp_path / "base", add=(scenario := saved(tmp_path, TURNING)), variations=0)
    scenario.unlink()
    with pytest.raises(WakelineError, match=r"turning.yaml: is a source"):
        api.kb_build(tmp_path / "base")
    assert api.kb_build(tmp_path / "base", remove=scenario)["entries"] == 0


def test_an_exclusion_survives_the_loss_of_a_studys_build_folder(tmp_path, monkeypatch, wakeline):
    monkeypatch.chdir(tmp_path)
    wakeline("kb", "build", saved(tmp_path, TURNING), "--variations", 0)
    (entry,) = index_of(tmp_path / "build/knowledge")["entry"]
    assert not wakeline("kb", "exclude", entry[:8], "--reason", "too gentle").failed
    shutil.rmtree("build")
    wakeline("kb", "build", "turning.yaml", "--variations", 0)
    listed = wakeline("kb", "list", "--label", "Turn left").stdout.splitlines()
    assert [line.split()[0] for line in listed if "(excluded)" in line] == [entry]


def test_show_describes_and_draws_an_entry(wakeline, tmp_path):
    shown = wakeline("kb", "show", api.kb_list(labels="beam")["entry"][0], "-o", tmp_path / "entry.svg")
    assert "Fly beam" in shown.stdout and ">beam<" in (tmp_path / "entry.svg").read_text()


def test_an_unknown_entry_is_refused(wakeline):
    assert "no such entry" in wakeline("kb", "exclude", "zzz").stderr


def test_a_scenarios_traffic_is_found_beside_it_and_makes_no_entries(tmp_path):
    saved(tmp_path, '{"format_version": 2, "steps": [{"steer": {"course_deg": 0, "speed_mps": 5}}]}', "tug.json")
    flow = "{class: tugs, vehicle: tug, controller: tug.json, present: 1, entries: {lat: 10, lon: 10}}"
    scenario = saved(tmp_path, f"{TURNING}traffic: {{flows: [{flow}]}}\n")
    api.kb_build(tmp_path / "base", add=scenario, variations=0)
    assert index_of(tmp_path / "base").entity.tolist() == ["jet"]
