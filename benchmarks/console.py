"""The console

2,000 ships move and avoid each other at ten times real time. The server and headless Chromium share the machine.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml
from playwright.sync_api import sync_playwright

from targets.tally import Tally

SHIPS = 2000
RATE = 10
FRAMES_PER_S = """async () => {
    const {viewer} = await import("/static/map.js");
    let frames = 0;
    viewer.onDraw = () => frames++;
    await new Promise((rested) => setTimeout(rested, 5000));
    return frames / 5;
}"""
ANSWERS_MS = """async () => {
    const {ask} = await import("/static/link.js"), times = [];
    for (let count = 0; count < 60; count++) {
        const began = performance.now();
        await ask("steer", {entity: "s0", turn_deg: 1});
        times.push(performance.now() - began);
        await new Promise((rested) => setTimeout(rested, 50));
    }
    return times;
}"""
RATE_WHILE_STUCK = """async () => {
    const {ask} = await import("/static/link.js");
    const [from, began] = [(await ask("frame")).time_s, performance.now()];
    while (performance.now() < began + 4000);
    return ((await ask("frame")).time_s - from) / (performance.now() - began) * 1000;
}"""


def harbour():
    random = np.random.default_rng(0)
    places = random.uniform(-0.3, 0.3, (SHIPS, 4)) + np.array([0, 10, 0, 10])
    return [
        {
            "id": f"s{number}",
            "vehicle": ("rhib", "tug", "ferry")[number % 3],
            "start": {"lat": lat, "lon": lon, "speed_mps": 5},
            "behaviors": [{"move_to": {"lat": to_lat, "lon": to_lon}}, "avoid_entities"],
        }
        for number, (lat, lon, to_lat, to_lon) in enumerate(places.tolist())
    ]


def main():
    board = Tally()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        (scenario := Path(folder) / "harbour.yaml").write_text(
            yaml.safe_dump({"duration_s": 3600, "entities": harbour()})
        )
        server = subprocess.Popen(
            [Path(sys.executable).with_name("wakeline"), "console", scenario], stdout=subprocess.PIPE
        )
        try:
            page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_default_timeout(240_000)
            page.goto(server.stdout.readline().split()[1].decode())
            page.get_by_label("Selected", exact=True).select_option("s0")
            page.get_by_label("Speed-up").select_option(str(RATE))
            for button in ("Take over", "Run"):
                page.get_by_role("button", name=button, exact=True).click()
            page.wait_for_function("() => document.querySelector('#clock').value > '00:02:00'")
            board.at_least("Frames drawn a second", page.evaluate(FRAMES_PER_S), 30)
            for button in ("Follow", "Graphs"):
                page.get_by_role("button", name=button, exact=True).click()
            board.at_least("The same, following one ship, with its graphs", page.evaluate(FRAMES_PER_S), 30)
            page.get_by_role("button", name="Fit all").click()
            board.at_most("Answer to a command, 95th percentile, ms", np.quantile(page.evaluate(ANSWERS_MS), 0.95), 100)
            board.at_least(
                "Share of its rate that the simulation keeps while the page is stuck",
                page.evaluate(RATE_WHILE_STUCK) / RATE,
                0.95,
            )
        finally:
            server.kill()
    board.finish()


if __name__ == "__main__":
    main()
