"""One case taken through `ingest`, `learn`, `evaluate` and `report`, with every setting at its default."""

import json
import shutil
import time
from pathlib import Path

from scoreboard.cases import CASES
from scoreboard.split import Part
from wakeline import api
from wakeline.errors import NothingToLearnError

ROOT = Path(__file__).parents[1]


def folder_of(name: str, part: Part) -> Path:
    return ROOT / "build" / "scoreboard" / part / name


def run_case(name: str, part: Part) -> None:
    case, folder, refusals, began_s = CASES[name](part), folder_of(name, part), {}, time.perf_counter()
    shutil.rmtree(folder, ignore_errors=True)
    (models := folder / "models").mkdir(parents=True)
    traces = api.ingest(case.recordings).traces
    for controller, rows in case.demonstrations.groupby("controller"):
        named = traces[traces.recording.isin(rows.recording)] if rows.recording.notna().all() else traces
        try:
            api.learn(named, models / f"{controller}.json", demonstrations=rows)
        except NothingToLearnError as refusal:
            refusals[controller] = str(refusal)
    learned_s = time.perf_counter()
    api.evaluate(traces, folder / "evaluation.json", controllers=models, demonstrations=case.demonstrations)
    api.report(folder / "evaluation.json", folder / "report.html")
    (folder / "refusals.json").write_text(json.dumps(refusals), encoding="utf-8")
    print(f"{name}, {part}: learned in {learned_s - began_s:.0f} s, judged in {time.perf_counter() - learned_s:.0f} s")
