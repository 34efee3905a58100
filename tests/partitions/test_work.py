import os
import shutil
import threading
from functools import partial

import pytest

from wakeline.partitions import work
from wakeline.partitions.work import Executor


@pytest.fixture
def run(tmp_path):
    """Return the results of some cached work, and the units that it had to do."""
    done = []

    def size(times, unit):
        done.append(unit)
        return times * len(unit.read_text())

    def run(units, times=1):
        done.clear()
        with Executor(cache=tmp_path / "cache") as cached:
            return cached.documents(partial(size, times), units, ""), list(done)

    return run


@pytest.fixture
def files(tmp_path):
    for name in ("a", "bb"):
        (tmp_path / name).write_text(name)
    return [tmp_path / "a", tmp_path / "bb"]


def test_a_file_counts_by_its_content_and_not_by_its_date(run, files):
    run(files)
    status = files[0].stat()
    files[0].write_text("c")
    os.utime(files[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    os.utime(files[1], (0, 0))
    assert run(files) == ([1, 2], files[:1])


def test_a_large_file_that_changed_is_noticed(run, files, monkeypatch):
    monkeypatch.setattr(work, "_ALWAYS_READ_BYTES", 0)
    run(files)
    files[0].write_text("ccc")
    assert run(files) == ([3, 2], files[:1])


def test_other_options_redo_everything(run, files):
    run(files)
    assert run(files, times=3) == ([3, 6], files)


def test_other_code_redoes_everything(run, files, monkeypatch):
    run(files)
    monkeypatch.setattr(work, "code_digest", lambda: "an upgrade")
    assert run(files)[1] == files


def test_the_cache_keeps_the_last_run_and_whatever_is_not_its_own(run, files, tmp_path):
    run(files)
    (tmp_path / "cache/notes.txt").touch()
    assert run(files[:1]) == ([1], [])
    assert sorted(path.suffix for path in (tmp_path / "cache").glob("[!.]*")) == ["", ".txt"]


def fill(unit, folder):
    for name in "ab":
        (folder / name).write_text(unit)


def test_other_work_in_the_same_cache_waits_its_turn(tmp_path):
    def other():
        with Executor(cache=tmp_path) as cached:
            cached.folders(fill, ["theirs"], "")

    with Executor(cache=tmp_path) as cached:
        [folder] = cached.folders(fill, ["ours"], "")
        (thread := threading.Thread(target=other)).start()
        thread.join(0.3)
        assert (folder / "a").read_text() == "ours"
    thread.join()
    assert [file.read_text() for file in tmp_path.glob("*/a")] == ["theirs"]


def test_an_entry_whose_deletion_was_cut_short_is_not_taken_for_a_result(tmp_path, monkeypatch):
    def cut_short(folder):
        (folder / "a").unlink()
        raise KeyboardInterrupt

    Executor(cache=tmp_path).folders(fill, ["old"], "")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), Executor(cache=tmp_path):
        patch.setattr(shutil, "rmtree", cut_short)
    with Executor(cache=tmp_path) as cached:
        [folder] = cached.folders(fill, ["old"], "")
    assert sorted(tmp_path.glob("*/*")) == [folder / "a", folder / "b"]
