"""Every command that reads a recording takes the reading options, and says what it guessed and lost."""

import inspect

import pandas as pd
import pytest
from typer.main import get_command

from wakeline import api
from wakeline.cli.main import build_app

GERMAN = "id,time,Wo,Quer\n" + "".join(f"a,01/02/2024 10:{n:02}:00,{50 + n / 500},5\n" for n in range(20))
OPTIONS = ["--column", "lat=Wo", "--column", "lon=Quer", "--date-order", "dmy", "--kind", "ground"]
READERS = {"recordings", "run", "scenario"}


def test_every_command_that_reads_a_recording_has_all_the_options():
    commands = get_command(build_app()).commands
    readers = {name: each for name, each in commands.items() if READERS & {param.name for param in each.params}}
    assert {"ingest", "learn", "agree", "overlay", "simulate"} <= readers.keys()
    for name, command in readers.items():
        options = {option for param in command.params for option in param.opts}
        assert {"--column", "--unit", "--date-order", "--origin", "--kind"} <= options, name


def test_so_has_every_function():
    for name in api.__all__:
        parameters = inspect.signature(getattr(api, name)).parameters
        assert "reading" in parameters or not READERS & parameters.keys(), name


@pytest.mark.parametrize("command", ["group -o out.csv", "plot -o out.png", "extract-network -o out.json"])
def test_a_command_reads_by_the_options_and_says_what_it_left_out(wakeline, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fahrt.csv").write_text(GERMAN + "a,01/02/2024 10:30:00,,\n")
    assert wakeline(*command.split(), "fahrt.csv").failed
    outcome = wakeline(*command.split(), "fahrt.csv", *OPTIONS)
    assert not outcome.failed
    assert "left out 1:" in outcome.stderr and "left out" not in outcome.stdout


def test_a_scenarios_background_is_read_by_the_options(wakeline, tmp_path):
    (tmp_path / "fahrt.csv").write_text(GERMAN)
    (tmp_path / "s.yaml").write_text(
        "duration_s: 2\nbackground: {file: fahrt.csv}\nentities: [{id: b, vehicle: tug, start: {lat: 50, lon: 6}}]"
    )
    assert not wakeline("simulate", tmp_path / "s.yaml", "-o", tmp_path / "run.csv", *OPTIONS).failed
    assert pd.read_csv(tmp_path / "run.csv")["time"][0] == "2024-02-01T10:00:00Z"


def test_a_misspelt_keyword_is_refused(harbour_hour):
    with pytest.raises(TypeError, match="near"):
        api.group(harbour_hour, near=5)
