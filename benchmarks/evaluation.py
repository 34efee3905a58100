"""Evaluation and the report

100 controllers are judged on 20 runs each, with their baselines, in wall time. The data is simulated. Each escort has
a 20-minute demonstration to learn from and another to be judged on; the duellists share one 2-minute duel. Opening
lasts until Chromium has drawn the first controller's tracks.
"""

import json
import shutil
import tempfile
import time
from pathlib import Path

import pandas as pd

from synthetic.duels.example import example_duels
from synthetic.escort import escort, station_keeper
from targets.tally import Tally
from wakeline import api
from wakeline.evaluation.settings import Settings
from wakeline.runtime.composing import rules_of, with_rules
from wakeline.runtime.storage import write_controller

COUNT = 100


def escorts(folder):
    """Each controller has a 20-minute demonstration of its own to learn from and one to be judged on."""
    for number in range(COUNT):
        (folder / f"c{number}.json").write_text(json.dumps(station_keeper(100 + number)))
    traces = pd.concat(escort(seed, range_m=100 + seed // 2, bystanders=10) for seed in range(2 * COUNT))
    rows = [(f"c{seed // 2}", f"escort_{seed}", "boat", ("train", "test")[seed % 2]) for seed in range(2 * COUNT)]
    return traces, rows


def duellists(folder):
    """Clones with different reaction times, each judged on a 2-minute duel."""
    traces = example_duels()
    learned = api.induce_rules(traces[traces["recording"].str.contains("turner")], entity="pilot")
    for number in range(COUNT):
        write_controller(
            with_rules(learned, rules_of(learned).model_copy(update={"reaction_s": 0.5 + number / 100})),
            folder / f"c{number}.json",
        )
    return traces, [(f"c{number}", "simulated_weaver_01", "pilot", "test") for number in range(COUNT)]


def opening_s(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began_s = time.perf_counter()
        page.goto(path.as_uri())
        page.locator("#verdicts a").first.click()
        page.locator("output", has_text="apart").first.wait_for()
        return time.perf_counter() - began_s


def main():
    board = Tally()
    for make in (escorts, duellists):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (models := folder / "models").mkdir()
            traces, rows = make(models)
            listed = pd.DataFrame(rows, columns=["controller", "recording", "entity", "use"])
            api.evaluate(traces, controllers=models / "c0.json", demonstrations=listed)  # compiles
            began_s = time.perf_counter()
            api.evaluate(traces, folder / "e.json", controllers=models, demonstrations=listed, params=Settings(runs=20))
            board.at_most(f"Judging {COUNT} {make.__name__}, s", time.perf_counter() - began_s, 60)
            report = api.report(folder / "e.json", folder / "report.html")
            board.at_most(f"The report on the {make.__name__}, MB", report.stat().st_size / 1e6, 10)
            board.at_most(f"Opening the report on the {make.__name__}, s", opening_s(report), 2)
    board.finish()


if __name__ == "__main__":
    main()
