import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synthetic.routines.script import as_traces, compass, ship_track

MANUAL = Path(__file__).parents[3] / "docs" / "architecture.md"
LEARN = """
import sys
from wakeline.runtime import actions
actions.__path__.append(sys.argv[1])
from wakeline import api
api.extract_network(sys.argv[2], sys.argv[3], entity="boat")
"""


def example(heading):
    return MANUAL.read_text(encoding="utf-8").partition(heading)[2].split("```python")[1].split("```")[0]


def fright(day):
    """A boat lies stopped until a pirate is within 800 m, and then runs straight away from her at 9 m/s."""
    course_deg = 40 + 100 * day
    start = compass(2000 + 400 * day, course_deg + 190)
    pirate, boat, fleeing = ship_track(start, course_deg, 7, 700, [(350, 60)])[:700], [0j], False
    for place in pirate[:-1]:
        fleeing = fleeing or abs(boat[-1] - place) < 800
        boat.append(boat[-1] + 9 * fleeing * (boat[-1] - place) / abs(boat[-1] - place))
    return as_traces({"boat": np.array(boat), "pirate": pirate}, f"day_{day}", seed=day)


def test_an_action_is_learned_once_its_own_module_gives_a_law(tmp_path):
    action = example("### Adding an action").replace("    target: str", "    LAWS = (Fleeing(),)\n    target: str")
    (tmp_path / "flee.py").write_text(example("### Making an action learnable") + action, encoding="utf-8")
    pd.concat(map(fright, range(3))).to_csv(tmp_path / "days.csv", index=False)
    subprocess.run([sys.executable, "-c", LEARN, tmp_path, tmp_path / "days.csv", tmp_path / "c.json"], check=True)
    controller = json.loads((tmp_path / "c.json").read_text(encoding="utf-8"))
    wait, flee = controller["steps"]
    assert "wait" in wait
    assert controller["roles"][flee["flee"]["target"]]["entities"] == ["pirate"]
    assert flee["when"][0]["distance"]["within_m"] == pytest.approx(800, rel=0.1)
