"""No call replaces a file that it reads, or a file of the user's that it was not given."""

import inspect
import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

from wakeline import api
from wakeline.errors import WakelineError
from wakeline.files import write_text
from wakeline.overwriting import LEDGER, guarding

TRACK = "id,time,lat,lon\n" + "".join(f"a,{1_700_000_000 + 10 * n},{50 + n / 2000},5\n" for n in range(30))
LAND = {"type": "Polygon", "coordinates": [[[6, 50], [6, 51], [7, 51], [6, 50]]]}
CONTROLLER = Path(__file__).parent / "fixtures/format_1/network.json"
SCENARIO = "duration_s: 2\nentities: [{id: tug, vehicle: tug, start: {lat: 50, lon: 5.1}}]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rec").mkdir()
    files = {
        "rec/day1.csv": TRACK,
        "rec/day2.csv": TRACK.replace("a,", "b,"),
        "sheet.csv": "controller,recording,entity\nc,day1,a\n",
        "c.json": CONTROLLER.read_text(),
        "land.geojson": json.dumps(LAND),
        "params.yaml": "agree: {boundary: 50}\n",
        "plain.yaml": SCENARIO,
        "coast.yaml": SCENARIO + "land: land.geojson\n",
        "traffic.yaml": SCENARIO + "background: {file: rec/day1.csv}\n",
        "evaluation.json": "{}",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    Path("link.csv").symlink_to("rec/day1.csv")
    Path("twin.csv").hardlink_to("rec/day1.csv")
    Path("linked").symlink_to("rec")


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        *(f"{name} rec -o rec/day1.csv" for name in ("ingest", "group", "episodes", "recognize", "discover")),
        *(f"{name} rec --entity b -o rec/day1.csv" for name in ("learn", "extract-network", "induce-rules", "search")),
        *(f"ingest rec -o {path}" for path in ("link.csv", "twin.csv", "linked/day1.csv", "new/../rec/day1.csv")),
        "ingest link.csv -o rec/day1.csv",
        "ingest rec -o all.csv --summary rec/day2.csv",
        "group rec -o groups.csv --timeline rec/day1.csv",
        "recognize rec --examples sheet.csv -o sheet.csv",
        "agree rec/day1.csv --ratings sheet.csv -o out.json --events sheet.csv",
        "replay rec --entity b --controller c.json -o rec/day1.csv",
        "replay rec --entity b --controller c.json --land land.geojson -o land.geojson",
        "evaluate rec --entity a --controller c.json --params params.yaml -o params.yaml",
        "evaluate rec --entity a --controller . -o c.json",
        "report evaluation.json -o evaluation.json",
        "simulate coast.yaml -o land.geojson",
        "simulate traffic.yaml -o rec/day1.csv",
    ],
)
def test_a_command_never_replaces_a_file_that_it_reads(wakeline, command):
    before = everything()
    outcome = wakeline(*command.split())
    assert outcome.failed and "is an input too" in outcome.stderr
    assert everything() == before


def test_the_api_is_guarded_too():
    with pytest.raises(WakelineError, match="is an input too"):
        api.group([pd.read_csv("rec/day2.csv"), Path("rec")], "rec/day1.csv")
    assert Path("rec/day1.csv").read_text() == TRACK


def test_a_file_of_a_partitioned_table_is_an_input():
    pd.read_csv("rec/day1.csv").to_parquet("parts", partition_cols=["id"])
    with pytest.raises(WakelineError, match="is an input too"):
        api.ingest("parts", next(Path("parts").rglob("*.parquet")))


def test_a_guarded_function_keeps_its_signature_and_can_be_sent_to_another_process():
    assert "near_m" in inspect.signature(api.group).parameters
    assert pickle.loads(pickle.dumps(api.group)) is api.group


def test_two_outputs_cannot_share_a_name(wakeline):
    outcome = wakeline("group", "rec", "-o", "out.csv", "--timeline", "rec/../out.csv")
    assert outcome.failed and "two outputs" in outcome.stderr
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("command", "side_file"),
    [
        ("episodes rec -o harbour.csv", "harbour.png"),
        ("discover rec -o harbour.csv", "harbour.png"),
        ("simulate plain.yaml -o run.parquet", "run.events.csv"),
        ("replay rec --entity a --controller c.json -o run.csv", "run.events.csv"),
        ("extract-network rec --team --entity a --entity b -o team", "team/scenario.yaml"),
    ],
)
def test_a_side_file_never_replaces_one_of_the_users(wakeline, command, side_file):
    Path(side_file).parent.mkdir(exist_ok=True)
    Path(side_file).write_text("time,event\n0,mine\n")
    before = everything()
    outcome = wakeline(*command.split())
    assert outcome.failed and side_file in outcome.stderr
    assert everything() == before


@pytest.mark.parametrize(
    ("command", "side_file"),
    [("simulate plain.yaml -o run.parquet", "run.events.csv"), ("episodes rec -o harbour.csv", "harbour.png")],
)
def test_a_rerun_keeps_a_side_file_that_the_user_added_to(wakeline, command, side_file):
    assert not wakeline(*command.split()).failed
    with Path(side_file).open("ab") as file:
        file.write(b"plain,2000-01-01T00:00:01Z,tug,my_remark,,\n")
    before = everything()
    outcome = wakeline(*command.split())
    assert outcome.failed and side_file in outcome.stderr
    assert everything() == before


def test_a_side_picture_does_not_replace_a_chart_that_another_command_drew(wakeline):
    api.plot("rec/day1.csv", "harbour.png")
    assert "harbour.png" in wakeline("episodes", "rec", "-o", "harbour.csv").stderr
    assert not Path("harbour.csv").exists()


def test_a_file_that_the_user_names_is_replaced_and_no_ledger_is_left(wakeline):
    for name in ("harbour.csv", "harbour.png"):
        Path(name).write_text("old")
    assert not wakeline("episodes", "rec", "-o", "harbour.csv", "--picture", "harbour.png").failed
    assert Path("harbour.png").read_bytes().startswith(b"\x89PNG")
    assert not Path(LEDGER).exists()


@pytest.mark.parametrize(
    "command",
    [
        "ingest rec -o rec/all.csv --summary rec/summary.json",
        "group rec -o rec/found.csv --timeline rec/timeline.csv",
        "episodes rec -o rec/found.csv",
        "episodes rec -o found.csv",
        "replay rec --entity a --controller c.json -o rec/run.csv",
        "simulate plain.yaml -o run.csv",
    ],
)
def test_a_command_can_be_repeated_even_among_its_recordings(wakeline, command):
    assert not wakeline(*command.split()).failed
    first = everything()
    assert not wakeline(*command.split()).failed
    tables = [path for path in first if path.suffix == ".csv"]
    assert [path.read_bytes() for path in tables] == [first[path] for path in tables]


def test_a_repeated_command_takes_in_a_new_recording_and_not_its_own_output():
    api.ingest("rec", "rec/all.csv")
    Path("rec/day2.csv").rename("rec/day3.csv")
    api.ingest("rec", "rec/all.csv")
    assert pd.read_csv("rec/all.csv").groupby("recording").size().to_dict() == {"day1": 30, "day3": 30}


def test_a_recording_that_wakeline_put_in_the_folder_is_an_input_like_any_other():
    api.ingest("rec/day1.csv", "rec/clean.csv")
    api.ingest("rec", "rec/all.csv")
    for command, output in ((api.ingest, "rec/clean.csv"), (api.group, "rec/all.csv")):
        with pytest.raises(WakelineError, match="is an input too"):
            command("rec", output)


def test_one_commands_table_among_the_recordings_does_not_stop_another():
    api.group("rec", "rec/groups.csv")
    assert len(api.ingest("rec").traces) == 60


def test_any_unnamed_file_is_replaced_only_while_it_is_as_wakeline_left_it():
    for text in ("first", "second"):
        with guarding("future"):
            write_text(text, "side.txt")
    assert Path("side.txt").read_text() == "second"
    Path("side.txt").write_text("edited")
    with pytest.raises(WakelineError, match=r"side\.txt"), guarding("future"):
        write_text("third", "side.txt")
    assert Path("side.txt").read_text() == "edited"
