"""The tutorial, run from its own page."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from pyproj import Geod

PAGE = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, flags=re.MULTILINE | re.DOTALL)


def script():
    """Return the page's commands, with each YAML block saved under the name in its first line."""
    parts = [
        text if language == "sh" else f"cat > {text.split()[1]} <<'END'\n{text}END\n"
        for language, text in BLOCKS
        if language in ("sh", "yaml")
    ]
    return "".join(parts)


def test_the_tutorial_gives_what_it_says(corpus, tmp_path):
    shutil.copy(corpus / "sea/tables/new_york_2020-12_week.csv.gz", tmp_path)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script()], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    study = tmp_path / "harbour"

    (sentences,) = (text for language, text in BLOCKS if language == "text")
    for sentence in sentences.splitlines():
        assert re.sub(r"\d+", "N", sentence.removesuffix(" ...")) in re.sub(r"\d+", "N", done.stdout)

    metrics = json.loads((study / "reports/metrics.json").read_text(encoding="utf-8"))
    assert metrics["escort_338361433"]["verdict"] == "pass"
    for boat in ("338361433", "367707680"):
        (row,) = re.findall(rf"^\| {boat} \|(.*)", PAGE, flags=re.MULTILINE)
        quoted_m = [float(cell.replace(",", "")) for cell in re.findall(r"[\d,]+", row)]
        measured = metrics[f"escort_{boat}"]
        baselines_m = [measured[f"{who}_error_m"] for who in ("general_purpose", "fixed_station", "nearest_replays")]
        measured_m = [measured["energy_score_m"], *baselines_m]
        assert measured_m == pytest.approx(quoted_m, rel=0.1)
        assert measured["accident_share"] == 0
        assert f"escort_{boat}" in (study / "reports/index.html").read_text(encoding="utf-8")

    last = pd.read_parquet(study / "run.parquet").groupby("entity").last()
    ferry, escort = last.loc["ferry"], last.loc["escort"]
    bearing_deg, _, range_m = Geod(ellps="WGS84").inv(ferry.lon, ferry.lat, escort.lon, escort.lat)
    assert range_m == pytest.approx(float(re.search(r"Keep (\d+) m", sentences)[1]), rel=0.1)
    assert (bearing_deg - ferry.course_deg) % 360 == pytest.approx(180, abs=15)
    assert "contact" not in set(pd.read_csv(study / "run.events.csv")["event"])
    assert (study / "run.png").is_file()
