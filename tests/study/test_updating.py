"""`wakeline init` in a study that is already there."""

from pathlib import Path

import pytest
import yaml

from wakeline import api
from wakeline.errors import WakelineError
from wakeline.study import params
from wakeline.study.merging import merged_yaml

RELEASED = Path(__file__).parents[1] / "fixtures/format_1/study"
FILES = ("dvc.yaml", "params.yaml", ".gitignore")


@pytest.fixture
def released(tmp_path):
    """The files of a study as version 0.1.0 made them."""
    (study := tmp_path / "released").mkdir()
    for name in FILES:
        (study / name).write_bytes((RELEASED / f"{name.lstrip('.')}.txt").read_bytes())
    return study


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def texts(study):
    return {name: (study / name).read_bytes() for name in FILES}


def test_an_untouched_study_becomes_like_a_new_one(released, tmp_path):
    assert texts(api.init(released)) == texts(api.init(tmp_path / "new"))


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_an_edited_study_gains_what_is_new_and_keeps_its_values_and_comments(released, tmp_path, line_end):
    edit(released / "params.yaml", "date_order: null ", "# Anna's logger\n  date_order: dmy ")
    edit(released / "dvc.yaml", "\nplots:", "  mine:  # for the monthly mail\n    cmd: echo sent\n\nplots:")
    edit(released / "dvc.yaml", "data/recordings]", "data/recordings, notes.txt]")
    edit(released / ".gitignore", "/runs/\n", "/runs/\n/secret/\n")
    for name, text in texts(released).items():
        (released / name).write_bytes(text.replace(b"\n", line_end))
    updated, new = texts(api.init(released)), texts(api.init(tmp_path / "new"))

    settings, pipeline = yaml.safe_load(new["params.yaml"]), yaml.safe_load(new["dvc.yaml"])
    settings["ingest"]["date_order"] = "dmy"
    pipeline["stages"]["mine"] = {"cmd": "echo sent"}
    pipeline["stages"]["ingest"]["deps"].append("notes.txt")
    assert (yaml.safe_load(updated["params.yaml"]), yaml.safe_load(updated["dvc.yaml"])) == (settings, pipeline)
    assert b"  # Anna's logger" + line_end in updated["params.yaml"] and b"# for the monthly" in updated["dvc.yaml"]
    assert set(updated[".gitignore"].split()) == {*new[".gitignore"].split(), b"/secret/"}
    assert params.read_params(released / "params.yaml").ingest.date_order == "dmy"


def test_what_the_user_changes_after_an_update_outlives_the_next(released):
    edit(api.init(released) / "params.yaml", "  origin:", "  # origin:")
    before = texts(released)
    assert texts(api.init(released)) == before


def test_files_that_were_there_before_the_study_are_never_merged_into(tmp_path):
    for name in FILES:
        (tmp_path / name).write_text("ingest: {rate: 1}\n/models/*: 0\n")
    before = texts(tmp_path)
    assert [texts(api.init(tmp_path)) for _ in range(2)] == [before, before]


def test_the_reading_options_of_a_study_reach_its_recordings(tmp_path):
    study = api.init(tmp_path)
    (study / "data/recordings/log.csv").write_text("id,time,lat,lon\na,01/02/2024 10:00,50,5\n")
    (study / "params.yaml").write_text("ingest: {date_order: DMY, kind: Ground, origin: [50, 5]}")
    api.stage("ingest", study)
    (row,) = api.ingest(study / "build/traces.parquet").traces.itertuples()
    assert row.time.month == 2


def test_a_file_that_cannot_be_merged_is_left_as_it_is(released):
    (released / "params.yaml").write_text("ingest: [")
    with pytest.raises(WakelineError, match=r"params\.yaml: cannot be brought up to date"):
        api.init(released)
    assert (released / "params.yaml").read_text() == "ingest: ["


def test_a_released_key_that_has_gone_is_passed_over_but_a_misspelt_one_is_not(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(params, "released_params", lambda: {"agree": {"boundary": 60, "gone": 1}})
    (path := tmp_path / "params.yaml").write_text("agree: {boundary: 50, gone: 2}")
    assert params.read_params(path).agree.boundary == 50
    assert "no longer used: agree.gone" in capsys.readouterr().err
    path.write_text("agree: {boundry: 50}")
    with pytest.raises(WakelineError, match="Did you mean 'boundary'"):
        params.read_params(path)


BASE = "a:\n  x: 1  # old words\n  y: 2\n  gone: 3\nb:\n  deps: [p, q]\n"
NEW = "a:\n  x: 1  # new words\n  # about w\n  w: 0\n  y: 5\nb:\n  deps: [p, r]\n\nc: 7\n"


@pytest.mark.parametrize(
    ("mine", "expected"),
    [
        (BASE.replace("y: 2", "y: 9  # mine"), NEW.replace("y: 5", "y: 9  # mine")),
        (BASE.replace("y: 2", "y: 2  # mine"), NEW.replace("  y: 5", "  # mine\n  y: 5")),
        (BASE.replace("gone: 3", "gone: 4"), NEW.replace("b:", "  # no longer used: gone: 4\nb:")),
        (BASE.replace("  y: 2\n", ""), NEW.replace("  y: 5\n", "")),
        (BASE.replace("q]", "q, s]"), NEW.replace(" [p, r]", "\n  - p\n  - r\n  - s")),
        ("# mine\n" + BASE + "# the end", "# mine\n" + NEW + "# the end\n"),
        (BASE.replace("\n  ", "\n    "), NEW.replace("\n  ", "\n    ")),
        ("a: {x: 4, y: 2, gone: 3}\n", "a:\n  x: 4\n  w: 0\n  y: 5\n\nc: 7\n"),
        (BASE + "d: &z 1\ne: *z\n", NEW + "d: &z 1\ne: *z\n"),
    ],
)
def test_a_merge_takes_each_sides_changes(mine, expected):
    assert merged_yaml(BASE, mine, NEW) == expected
