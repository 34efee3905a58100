"""Work by recording gives what work in memory gives, and reads and redoes no more than it must."""

import json
import weakref

import pandas as pd
import pyarrow.parquet as pq
import pytest

from synthetic.escort import escort
from wakeline import api
from wakeline.formats import store
from wakeline.formats.shelves import recordings_in
from wakeline.partitions import pieces, work
from wakeline.selection.demonstrations import select

STAGES = ["ingest", "group", "recognize", "map-controls", "induce-rules", "extract-network", "export", "evaluate"]


@pytest.fixture
def too_large(monkeypatch):
    def enlarge():
        monkeypatch.setattr(store, "_BYTES_IN_MEMORY", 0)
        monkeypatch.setattr(pieces, "ROWS_IN_MEMORY", 0)

    return enlarge


@pytest.fixture
def stored(days, tmp_path, too_large):
    too_large()
    api.ingest(days, tmp_path / "traces.parquet")
    return tmp_path / "traces.parquet"


@pytest.fixture
def loads(monkeypatch):
    """The name of each recording that is read, with how many others are in memory then."""
    loads, alive, table = [], [], pieces.Stored.table

    def watched(piece):
        loads.append((piece.name, sum(each() is not None for each in alive)))
        alive.append(weakref.ref(read := table(piece)))
        return read

    monkeypatch.setattr(pieces.Stored, "table", watched)
    return loads


def test_files_read_one_at_a_time_give_the_same_traces_and_summary(days, tmp_path, too_large):
    expected = api.ingest(days)
    too_large()
    traces, summary = api.ingest(days, tmp_path / "traces.parquet")
    assert len(pieces.stored_in(tmp_path / "traces.parquet")) == 9
    pd.testing.assert_frame_equal(traces, expected.traces)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "traces.parquet"), expected.traces)
    assert summary == expected.summary


@pytest.mark.parametrize("function", ["group", "episodes", "recognize"])
def test_one_recording_is_in_memory_at_a_time_and_the_result_is_the_same(stored, loads, function):
    expected = getattr(api, function)(pd.read_parquet(stored))
    pd.testing.assert_frame_equal(getattr(api, function)(stored), expected)
    assert [others for _, others in loads] == [0] * 9


def test_demonstrations_read_only_the_recordings_that_they_name(stored, loads):
    listed = pd.DataFrame({"controller": "escort", "recording": ["day2", "north/ais"], "entity": "boat"})
    assert len(select(stored, demonstrations=listed)) == 2
    assert [name for name, _ in loads] == ["day2", "north/ais"]


def test_a_recordings_start_is_known_without_reading_it(stored, loads):
    assert recordings_in(stored).pieces["escort_8"].first_s == pd.Timestamp("2026-05-01T08:00:00Z").timestamp()
    assert not loads


def test_a_file_that_another_program_reordered_is_still_read_right(stored):
    expected = api.group(stored)
    pq.write_table(pq.read_table(stored).sort_by("time"), stored, row_group_size=500)
    pd.testing.assert_frame_equal(api.group(stored), expected)


def test_adding_a_recording_to_a_study_redoes_only_its_own_work(days, tmp_path, monkeypatch):
    study, done = api.init(tmp_path / "study"), []
    days.rename(study / "data/recordings/days")
    (study / "data/demonstrations.csv").write_text("controller,recording,entity\nescort,day1,boat\n")
    for stage in STAGES:
        api.stage(stage, study)
    metrics, ordered_map = (study / "reports/metrics.json").read_text(), work.ordered_map

    def counted(function, units, scheduler, description):
        done.extend([description] * len(units))
        return ordered_map(function, units, scheduler, description)

    monkeypatch.setattr(work, "ordered_map", counted)
    escort(20).assign(recording="before the rest").to_csv(study / "data/recordings/new.csv", index=False)
    for stage in STAGES:
        api.stage(stage, study)
    assert done == ["Reading", "Grouping", "Finding episodes", "Recognizing"]
    assert json.loads((study / "reports/metrics.json").read_text())["escort"] == json.loads(metrics)["escort"]
    for function, name in ((api.group, "groups"), (api.episodes, "episodes"), (api.recognize, "matches")):
        function(study / "data/recordings", tmp_path / "afresh.csv")
        assert (study / f"build/{name}.csv").read_text() == (tmp_path / "afresh.csv").read_text()


def test_a_removed_recording_leaves_the_traces(days, tmp_path):
    study = api.init(tmp_path / "study")
    days = days.rename(study / "data/recordings/days")
    api.stage("ingest", study)
    (days / "south/ais.csv").unlink()
    api.stage("ingest", study)
    pd.testing.assert_frame_equal(pd.read_parquet(study / "build/traces.parquet"), api.ingest(days).traces)
