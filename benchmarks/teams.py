"""Teams

10,000 simulated rovers on a mission of 300 s past 100 obstacles and 20 hidden threats: in the loop, by processor time,
and as a whole `wakeline simulate`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from synthetic import teams
from targets.tally import Tally
from wakeline.runtime.storage import write_controller

AGENTS, DURATION_S = 10_000, 300


def mission(**keys):
    random = np.random.default_rng(0)
    woods = [
        {"points": [teams.place(*at_m)], "radius_m": 60} for at_m in random.uniform((0, 0), (8000, 9000), (100, 2))
    ]
    threats = [{**teams.place(*at_m), "range_m": 150, "known": False} for at_m in random.uniform(0, 8000, (20, 2))]
    return teams.team((4000, 10_000), {"obstacles": woods, "threats": threats}, **keys)


def starts_m() -> np.ndarray:
    squad, member = np.divmod(np.arange(AGENTS), 8)
    return np.column_stack([squad % 40 * 200 + member % 3 * 30, squad // 40 * 200 + member // 3 * 30])


def main() -> None:
    board = Tally()
    teams.world_of(teams.team(), [(0, 0), (20, 0)]).run(1)  # compiles
    cases = {
        "teams of 8": mission(team_size=8),
        "teams of 8 in which all navigate": mission(team_size=8, weights={"navigation": 1}, imitate="most_successful"),
        "one team": mission(),
    }
    for name, spec in cases.items():
        started_s = time.process_time()
        teams.world_of(spec, starts_m()).run(DURATION_S, 10)
        board.at_least(
            f"{AGENTS:,} agents, {name}: times real time", DURATION_S / (time.process_time() - started_s), 10
        )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_controller(cases["teams of 8"], folder / "team.json")
        entities = [
            {"id": f"r{n}", "vehicle": "rover", "start": teams.place(*at_m), "controller": "team.json"}
            for n, at_m in enumerate(starts_m())
        ]
        (folder / "many.yaml").write_text(yaml.safe_dump({"duration_s": DURATION_S, "entities": entities}))
        started_s, used_s = time.perf_counter(), sum(os.times()[2:4])
        command = [
            Path(sys.executable).with_name("wakeline"),
            "simulate",
            folder / "many.yaml",
            "-o",
            folder / "run.parquet",
        ]
        subprocess.run(command, check=True, capture_output=True)
        board.at_least("teams of 8, whole command: times real time", DURATION_S / (time.perf_counter() - started_s), 10)
        board.note(
            "teams of 8, whole command: times real time, by processor time",
            DURATION_S / (sum(os.times()[2:4]) - used_s),
        )
    board.finish()


if __name__ == "__main__":
    main()
