"""Routes

Each command runs in a fresh process, with its kernels compiled, and is timed by the processor. The circuits are all of
TrajAir's flights that last 131 s, and the week is the Staten Island ferry 367000150 in the New York week, read whole.
Both are real. The ferry line that shows how time grows is simulated, and there only the learner is timed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from synthetic.routes import ferry_line
from targets.tally import CORPUS, Tally
from wakeline.learning.routes.learn import learn_routes
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

CIRCUITS = CORPUS / "air/circuits/trajair_7days1_train.parquet"
WEEK = CORPUS / "sea/tables/new_york_2020-12_week.csv.gz"
_COMMAND = "from wakeline.cli.main import main; main()"


def measured(*arguments) -> tuple[float, float]:
    """Return the processor time and the peak memory in GB of a command's second call."""
    for _ in range(2):
        command = [sys.executable, "-c", _COMMAND, *map(str, arguments)]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        assert status == 0, arguments
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def learning_s(rounds: int) -> float:
    traces, times_s = ferry_line(rounds), []
    for _ in range(3):
        shown, began_s = Demonstration.whole(Recording(traces), "ferry"), time.process_time()
        learn_routes([shown])
        times_s.append(time.process_time() - began_s)
    return min(times_s)


def main() -> None:
    board = Tally()
    with tempfile.TemporaryDirectory() as name:
        rows, controller = Path(name, "rows.csv"), Path(name, "circuits.json")
        times = pd.read_parquet(CIRCUITS).groupby(["recording", "entity"]).time
        flights = times.min()[times.size() >= 131].rename("start").reset_index().assign(controller="circuits")
        flights.drop(columns="start").to_csv(rows, index=False)
        time_s, memory_gb = measured("learn", CIRCUITS, "--demonstrations", rows, "-o", controller)
        board.at_most(f"`learn`, {len(flights)} flights of circuits, s", time_s, 30)
        board.at_most("the same: peak memory, GB", memory_gb, 1)
        board.at_most("the same: controller, kB", controller.stat().st_size / 1000, 200)

        starts = pd.concat([flights] * 2).iloc[:600].reset_index(drop=True)
        starts["start"] += pd.to_timedelta(5 + 5 * (starts.index >= len(flights)), "s")
        starts.assign(end=starts["start"] + pd.Timedelta(seconds=120)).to_csv(rows, index=False)
        driving = ("--demonstrations", rows, "--controller", controller, "--runs", 5, "-o", Path(name, "runs.parquet"))
        board.at_most("`replay`, 3,000 runs of two minutes, s", measured("replay", CIRCUITS, *driving)[0], 15)

        time_s, _ = measured("learn", WEEK, "--entity", "367000150", "-o", Path(name, "ferry.json"))
        board.at_most("`learn`, a ferry's week, s", time_s, 5)
    few_s, many_s = learning_s(50), learning_s(500)
    board.note("the learner on 200 trips, s", few_s)
    board.at_most("on 2,000 trips, times as long", many_s / few_s, 12)
    board.finish()


if __name__ == "__main__":
    main()
