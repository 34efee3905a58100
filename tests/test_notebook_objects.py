"""The objects that `import wakeline` offers, used as docs/python.md shows."""

import json
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from IPython.core.formatters import DisplayFormatter

import wakeline as package
from synthetic.escort import escort
from wakeline import WakelineError, api, load, read

ROOT = Path(__file__).parent.parent
ODD_NAME = "<img src=x>$^$"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """One of each object, from a simulated escort whose leader has a name that is also markup."""
    folder = tmp_path_factory.mktemp("recordings")
    escort().replace({"entity": {"ship": ODD_NAME}}).to_csv(folder / "harbour.csv", index=False)
    harbour = read(folder)
    train, test = harbour.demonstrations("boat", roles={"leader": ODD_NAME}, name="pilot").split()
    controller = train.learn()
    controller.spec = controller.spec.model_copy(update={"notes": [f"It follows {ODD_NAME}."]})
    objects = {"recordings": harbour, "demonstrations": test, "controller": controller}
    return objects | {
        "evaluation": test.evaluate(controller),
        "run": harbour.replay(controller, test),
        "folder": folder,
    }


def test_importing_wakeline_loads_nothing_heavy():
    code = "import sys, wakeline; dir(wakeline); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pandas", "numba", "pydantic", "matplotlib"} & set(loaded)


def test_the_ten_lines_of_the_docs_learn_the_real_escort(tmp_path, monkeypatch, harbour_hour):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.S)[1]
    assert len([line for line in code.splitlines() if line]) <= 10
    monkeypatch.chdir(tmp_path)
    exec(code.replace(f"data/recordings/{harbour_hour.name}", harbour_hour.as_posix()), names := {})
    assert load("escort.json").spec.roles["leader"].entities == ["367796040"]
    scores_m = names["evaluation"].scores["score_m"]
    assert scores_m["controller"] < scores_m["hold_course"] / 2


def test_split_holds_out_the_last_third_and_the_controller_passes_there(made):
    assert made["demonstrations"].table[["start", "use"]].values.tolist() == [
        [pd.Timestamp("2026-05-01 08:13:20Z"), "test"]
    ]
    assert made["evaluation"].verdict == "pass"
    assert made["evaluation"].checks["passed"].all()


def test_a_controller_is_not_judged_on_what_it_was_shown(made):
    shown = made["recordings"].demonstrations("boat", end=700)
    assert shown.evaluate(made["controller"]).verdict == "insufficient data"


@pytest.mark.parametrize("name", ["recordings", "demonstrations", "controller", "evaluation", "run"])
def test_each_shows_itself_with_names_as_text_and_its_plot_is_a_picture(made, name):
    shown, _ = DisplayFormatter().format(made[name])
    page = BeautifulSoup(shown["text/html"], "html.parser")
    assert not page.find("img")
    assert name == "evaluation" or ODD_NAME in page.text
    assert "object at 0x" not in shown["text/plain"]
    assert DisplayFormatter().format(made[name].plot())[0]["image/png"]


@pytest.mark.parametrize("name", ["recordings", "demonstrations", "controller", "evaluation", "run"])
def test_saving_never_replaces_the_recording(made, name, monkeypatch):
    monkeypatch.chdir(made["folder"])
    before = Path("harbour.csv").read_bytes()
    with pytest.raises(WakelineError, match="is an input too"):
        made[name].save("harbour.csv")
    assert Path("harbour.csv").read_bytes() == before


def test_a_result_saved_among_the_recordings_is_not_read_as_one(tmp_path):
    escort().to_csv(tmp_path / "harbour.csv", index=False)
    for _ in range(2):
        (harbour := read(tmp_path)).save(tmp_path / "clean.parquet")
        assert len(harbour.traces) == len(escort())
        assert len(harbour.summary.files) == 1


def test_what_is_saved_serves_the_commands(made, tmp_path):
    for name, file in (("controller", "pilot.json"), ("demonstrations", "test.csv"), ("evaluation", "found.json")):
        made[name].save(tmp_path / file)
    options = {"controllers": tmp_path / "pilot.json", "demonstrations": tmp_path / "test.csv"}
    assert api.evaluate(made["folder"], **options) == json.loads((tmp_path / "found.json").read_bytes())
    made["evaluation"].save(tmp_path / "report.html")
    assert "pilot" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_read_takes_the_reading_options():
    table = escort().rename(columns={"lat": "wo", "lon": "wohin"})[["entity", "time", "wo", "wohin"]]
    harbour = read(table, columns={"lat": "wo", "lon": "wohin"}, kind="ground")
    assert harbour.entities[["entity", "kind", "reports"]].values.tolist()[0] == ["boat", "ground", 121]


def test_episodes_are_demonstrations_to_pick_from():
    days = read([escort(0), escort(1).replace({"entity": {"boat": "launch"}})])
    episodes = days.episodes()
    assert sorted(episodes.controllers) == ["escort_boat", "escort_launch"]
    assert episodes["escort_launch"].table["recording"].tolist() == days["escort_1"].names
    assert len(episodes[episodes.table["entity"] == "boat"]) == len(episodes[0]) == len(episodes[1:]) == 1
    assert len(days.plot().axes[0].collections[0].get_segments()) == 6
    with pytest.raises(WakelineError, match=r"2 controllers.*Pick one"):
        episodes.learn()


@pytest.mark.parametrize("notebook", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_imports_nothing_private(notebook):
    code = "\n".join(cell.source for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code")
    assert set(re.findall(r"(?:from|import) (wakeline\S*)", code)) <= {"wakeline", "wakeline.api"}
    assert set(re.findall(r"\bwakeline\.(\w+)", code)) <= set(package.__all__)
