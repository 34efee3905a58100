"""A change to a study is made whole or not at all, and can be taken back after others and after a crash."""

import shutil
from pathlib import Path

import pytest

from wakeline.errors import WakelineError
from wakeline.study.history import ChangedSinceError
from wakeline.study.workspace import Workspace

TABLE = Path("data/demonstrations.csv")


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "study/data").mkdir(parents=True)
    (tmp_path / "study/kept.txt").write_text("before")
    return Workspace(tmp_path / "study")


def undo(workspace, entry=None):
    entry = entry or workspace.history.next_to("undo")
    with workspace.change(entry.words) as change:
        change.entry.how = "undo"
        workspace.history.revert(entry, change)


def texts(workspace):
    return {path.name: path.read_text() for path in workspace.root.glob("*.txt")}


def test_a_change_that_fails_its_check_leaves_no_trace(workspace):
    with pytest.raises(WakelineError, match="unsound"), workspace.change("Both") as change:
        change.file("kept.txt").unlink()
        change.file("new.txt").write_text("new")
        raise WakelineError("unsound")
    assert (texts(workspace), workspace.history.next_to("undo")) == ({"kept.txt": "before"}, None)


def test_a_change_cut_short_by_a_crash_is_taken_back_at_the_next_start_and_not_lost(workspace, tmp_path):
    with workspace.change("Both") as change:
        change.file("kept.txt").write_text("half")
        shutil.copytree(workspace.root, tmp_path / "crashed")
    restarted = Workspace(tmp_path / "crashed")
    assert texts(restarted) == {"kept.txt": "before"}
    undo(restarted, restarted.history.next_to("redo"))
    assert texts(restarted) == {"kept.txt": "half"}


def test_a_log_that_ends_in_half_a_line_goes_on(workspace):
    for text in ("one", "two"):
        with Workspace(workspace.root).change(text) as change:
            change.file("kept.txt").write_text(text)
        with (workspace.root / ".console/history/log.jsonl").open("a") as log:
            log.write('{"number": 9, "wor')
    for text in ("one", "before"):
        undo(Workspace(workspace.root))
        assert texts(workspace) == {"kept.txt": text}


def test_undo_never_overwrites_a_later_edit(workspace):
    with workspace.change("Both") as change:
        change.file("new.txt").write_text("new")
        change.file("kept.txt").write_text("after")
    (workspace.root / "kept.txt").write_text("by hand")
    with pytest.raises(ChangedSinceError, match=r"kept\.txt has been changed since"):
        undo(workspace)
    assert texts(workspace) == {"kept.txt": "by hand", "new.txt": "new"}


def test_undo_gives_back_a_spreadsheets_file_byte_for_byte(workspace):
    saved = "\ufeffMy takes\r\nController;Entity;Remark\r\nescort;007;später\r\n\r\nother;8;\r\n".encode()
    (workspace.root / TABLE).write_bytes(saved)
    workspace.edit_rows(TABLE, {workspace.demonstrations().index[1]: None})
    assert (workspace.root / TABLE).read_text() == "Controller,Entity,Remark\nescort,007,später\n"
    undo(workspace)
    assert (workspace.root / TABLE).read_bytes() == saved


def test_a_deleted_row_returns_to_its_place_among_rows_added_by_hand(workspace):
    (path := workspace.root / TABLE).write_text("controller,entity\na,1\nb,2\nc,3\n")
    workspace.edit_rows(TABLE, {3: None})
    path.write_text("controller,entity,mine\nz,0,x\na,1,\nc,3,\n")
    undo(workspace)
    assert path.read_text() == "controller,entity,mine\nz,0,x\na,1,\nb,2,\nc,3,\n"
