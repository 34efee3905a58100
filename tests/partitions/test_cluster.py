"""The commands on a real scheduler and two worker processes."""

import json
import os
import signal
import sys
import time

import pandas as pd
import pytest

from synthetic.escort import escort, station_keeper
from wakeline import api
from wakeline.errors import WakelineError
from wakeline.partitions import executors
from wakeline.partitions.code import code_digest


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    from synthetic.cluster import loopback_cluster

    with loopback_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def address(client):
    """The scheduler's address. The test fails if the cluster was given nothing to do."""
    client.wait_for_workers(2)
    tasks = client.cluster.scheduler.n_tasks
    yield client.scheduler.address
    assert client.cluster.scheduler.n_tasks > tasks


@pytest.mark.parametrize("command", ["ingest", "group", "episodes", "recognize"])
def test_a_command_gives_the_local_result(wakeline, days, tmp_path, address, command):
    here = wakeline(command, days, "-o", tmp_path / "out.csv")
    expected = (tmp_path / "out.csv").read_text()
    (tmp_path / "out.csv").unlink()
    assert wakeline(command, days, "-o", tmp_path / "out.csv", "--scheduler", address) == here
    assert (tmp_path / "out.csv").read_text() == expected
    assert expected.count("\n") > 8
    assert {each.name for each in tmp_path.glob(".*")} <= {".wakeline-outputs"}  # no draft is left


def test_an_evaluation_gives_the_local_result(tmp_path, address):
    (tmp_path / "escort.json").write_text(json.dumps(station_keeper()))
    options = {"controllers": tmp_path, "entity": "boat", "study": tmp_path}
    assert api.evaluate(escort(), scheduler=address, **options) == api.evaluate(escort(), **options)


def test_a_knowledge_base_has_the_local_entries(tmp_path, address):
    (tmp_path / "escort.json").write_text(json.dumps(station_keeper()))
    for name, scheduler in (("here", None), ("there", address)):
        assert api.kb_build(tmp_path / name, add=tmp_path / "escort.json", scheduler=scheduler)["entries"]
    pd.testing.assert_frame_equal(*(pd.read_parquet(tmp_path / name / "index.parquet") for name in ("here", "there")))


def test_a_study_runs_where_its_params_say(days, tmp_path, address):
    study = api.init(tmp_path / "study")
    (study / "params.yaml").write_text(f"scheduler: {address}\n")
    days.rename(study / "data/recordings/days")
    api.stage("ingest", study)
    expected = api.ingest(study / "data/recordings").traces
    pd.testing.assert_frame_equal(pd.read_parquet(study / "build/traces.parquet"), expected)


def test_a_bad_file_gets_the_local_message(wakeline, days, tmp_path, address, monkeypatch):
    (days / "day3.csv").write_text("entity,time\n1,2\n")
    monkeypatch.chdir(tmp_path)
    there = wakeline("ingest", "days", "-o", "out.parquet", "--scheduler", address)
    assert there == wakeline("ingest", "days", "-o", "out.parquet")
    assert there.stderr.startswith("wakeline: days/day3.csv")


def test_no_worker_is_still_writing_when_a_refusal_is_raised(address, tmp_path):
    def refuse_or_write(number):
        if number == 0:
            raise WakelineError("bad")
        time.sleep(0.5)
        (tmp_path / "late").touch()

    with pytest.raises(WakelineError, match="bad"):
        list(executors.ordered_map(refuse_or_write, [0, 1], address))
    assert (tmp_path / "late").exists()


def test_workers_with_other_code_are_refused(address, monkeypatch):
    monkeypatch.setattr(executors, "code_digest", lambda: code_digest()[::-1])
    with pytest.raises(WakelineError, match="another version of wakeline"):
        api.group(escort(), scheduler=address)


def test_the_result_is_the_same_when_a_worker_is_killed_midway(days, client, address, monkeypatch):
    expected, processes, killed = api.group(days), client.run(os.getpid), []

    def kill_a_busy_worker(results, *_):
        for result in results:
            yield result
            if not killed and (busy := [worker for worker, tasks in client.processing().items() if tasks]):
                os.kill(processes[busy[0]], signal.SIGKILL)
                killed.append(busy[0])

    monkeypatch.setattr(executors, "progress", kill_a_busy_worker)
    pd.testing.assert_frame_equal(api.group(days, days.with_name("groups.csv"), scheduler=address), expected)
    assert killed


def test_a_scheduler_with_no_worker_or_that_has_gone_is_named(client, monkeypatch):
    from synthetic.cluster import loopback_cluster

    with loopback_cluster(0) as cluster:
        address = cluster.scheduler_address
        monkeypatch.setattr(executors, "_WAIT_FOR_WORKERS_S", 0.2)
        with pytest.raises(WakelineError, match="has no worker"):
            api.group(escort(), scheduler=address)
    monkeypatch.setattr(executors, "_CONNECT_S", 0.5)
    with pytest.raises(WakelineError, match=f"{address}: no Dask scheduler answers"):
        api.group(escort(), scheduler=address)


def test_without_dask_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(WakelineError, match=r"pip install .*\[cluster\]"):
        api.group(escort(), scheduler="tcp://127.0.0.1:8786")
