"""Daily files of national AIS

`wakeline ingest` and `wakeline group` on 3 million rows in NOAA's layout. Peak memory counts a command and its helper
processes together. The AIS is simulated, of crowded ports with a third of the vessels under way.

`python -m benchmarks.national --millions 100` needs 20 GB in the temporary folder. Its 12 daily files come to 11.2 GB.
With release 0.1.0 on 2 cores of an Arm Cortex-A78, `ingest` took 133 s of processor time and 5.6 GB of memory, and
wrote 2.2 GB of traces. `group` took 53 s and 3.3 GB, and found every escort in its leader's group. The target is 8 GB.

A national year is 30 times as much, and was not run. By proportion it is 336 GB of CSV, 65 GB of traces and 1.6 hours
of processor time: 16 s for each day, or about 6 minutes on 16 workers with 5.6 GB each. Run it as a study, where no
single process writes all the traces. A study's first run also reads each file twice on one machine, to take its
digests, which is about 11 minutes at 1 GB/s. Real traffic may cost more, and episodes and recognition come on top.
"""

import argparse
import contextlib
import math
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pyarrow.parquet

from synthetic.national_ais import write_days
from targets.tally import Tally

_NATIONAL_DAY_ROWS = 8_400_000
_COMMAND = "from wakeline.cli.main import main; main()"


def measure(board, rows, name, *arguments):
    """Run a command, and judge the peak memory of it and its helpers together."""
    begun_s, peak_bytes = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-c", _COMMAND, name, *arguments], stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in [process, *process.children(True)]))
        time.sleep(0.1)
    _, status, usage = ended
    assert status == 0, name
    cpu_s = usage.ru_utime + usage.ru_stime
    board.at_most(f"`{name}`: peak memory, GB", max(peak_bytes, usage.ru_maxrss * 1024) / 1e9, 8)
    board.note(f"`{name}`: processor time, s", cpu_s)
    board.note(f"`{name}`: processor time for a million rows, s", cpu_s / rows * 1e6)
    board.note(f"`{name}`: elapsed time, s", time.perf_counter() - begun_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=float, default=3)
    rows, board = parser.parse_args().millions * 1e6, Tally()
    days = max(3, math.ceil(rows / _NATIONAL_DAY_ROWS))
    with tempfile.TemporaryDirectory() as scratch:
        folder, traces, groups = (Path(scratch) / name for name in ("days", "traces.parquet", "groups.csv"))
        with ProcessPoolExecutor(1) as pool:  # a child's peak is counted from its parent's size
            escorts = pool.submit(write_days, folder, days, math.ceil(rows / days)).result()
        board.note(f"{days} daily files, GB", sum(file.stat().st_size for file in folder.iterdir()) / 1e9)
        measure(board, rows, "ingest", folder, "-o", traces)
        board.at_least("Rows in the traces, millions", pyarrow.parquet.read_metadata(traces).num_rows / 1e6, rows / 1e6)
        board.note("The traces, GB", traces.stat().st_size / 1e9)
        measure(board, rows, "group", traces, "-o", groups)
        group = pd.read_csv(groups, dtype=str).pivot(index="entity", columns="recording", values="group")
    found = [group.loc[escort] == group.loc[leader] for escort, leader in escorts]
    board.at_least("Share of escorts in their leader's group", pd.concat(found).mean(), 0.99)
    board.finish()


if __name__ == "__main__":
    main()
