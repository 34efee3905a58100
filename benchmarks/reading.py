"""Reading recordings

Each reader runs beside its peer on the same file, with cleaning included and the kernels already compiled. Tables are
compared with pandas by the clock, as both use every core. Other times are processor time. The ACMI files have 15 and
150 MB, the tables 150,000 and 1.5 million rows of AIS, and the NMEA logs 100,000 and a million lines. The bare loop
splits each line and keeps its transform as floats. Peak memory is that of the whole command, and may be 300 MB plus
four times the file.

pandas 3.1 parses on every core, and `pyarrow.csv` alone takes about as long or longer, before any sorting or cleaning.
`OMP_NUM_THREADS=1` holds Arrow, but not pandas, to one core. Fresh memory costs a large ACMI file more than a small
one. A CSV with decimal commas, text among its numbers or broken lines takes longer.

`python -m benchmarks.reading gigabyte` measures a 1 GB ACMI file. With release 0.1.0 on an Arm Cortex-A78, that took
3.4 GB of memory and 15 s of processor time.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from synthetic.large_recordings import write_acmi, write_ais_table, write_nmea
from targets.tally import Tally
from wakeline.formats.recordings import read_traces

# The child reports its own peak, because the kernel's count for a child starts from its parent's size.
_COMMAND = """
import atexit, sys
from wakeline.cli.main import main
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
main(sys.argv[1:])
"""


def best_s(
    work: Callable[[Path], object], path: Path, repeats: int = 2, clock: Callable[[], float] = time.process_time
) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        work(path)
        times.append(clock() - start)
    return min(times)


def command_cpu_s(board: Tally, what: str, path: Path) -> float:
    """Run `wakeline ingest` in a new process, and judge its peak memory."""
    before = os.times()
    arguments = [sys.executable, "-c", _COMMAND, "ingest", str(path), "-o", str(path.with_suffix(".parquet"))]
    peak_kib = int(subprocess.run(arguments, check=True, capture_output=True).stdout.split()[-1])
    after, size_mb = os.times(), path.stat().st_size / 1e6
    board.at_most(f"{what} of {size_mb:,.0f} MB: peak memory, MB", peak_kib * 1024 / 1e6, round(300 + 4 * size_mb))
    return after.children_user + after.children_system - before.children_user - before.children_system


def bare_loop(path: Path) -> object:
    rows = []
    with path.open(encoding="utf-8-sig") as file:
        for line in file:
            fields = line.rstrip().split(",")
            if len(fields) > 1 and fields[1].startswith("T="):
                rows.append([float(part) if part else None for part in fields[1][2:].split("|")])
    return rows


def by_pyacmi(path: Path) -> None:
    from pyacmi import Acmi

    Acmi().load_acmi(filepath=str(path))


def by_pyais(path: Path) -> None:
    from pyais.stream import FileReaderStream

    with FileReaderStream(path) as stream:
        for message in stream:
            message.decode()


def acmi(board: Tally, folder: Path) -> None:
    small, large = folder / "small.acmi", folder / "large.acmi"
    write_acmi(small, 15)
    write_acmi(large, 150)
    small_s = best_s(read_traces, small, 4)
    board.at_least("ACMI: times as fast as pyacmi", best_s(by_pyacmi, small, 1) / small_s, 30)
    board.at_most("ACMI: ten times the rows, times as long", best_s(read_traces, large) / small_s, 12)
    command_s = command_cpu_s(board, "ACMI", large)
    board.note("ACMI: `wakeline ingest` on 150 MB, s", command_s)
    board.at_most("ACMI: that command, times as long as a bare loop", command_s / best_s(bare_loop, large, 1), 1)


def gigabyte(board: Tally, folder: Path) -> None:
    write_acmi(path := folder / "server.acmi", 1000)
    board.note("ACMI: `wakeline ingest` on 1 GB, s", command_cpu_s(board, "ACMI", path))


def tables(board: Tally, folder: Path) -> None:
    small, large = folder / "small.csv", folder / "large.csv"
    for layout, what in (("noaa", "NOAA CSV"), ("dma", "Danish CSV"), ("narrow", "Four-column CSV")):
        write_ais_table(small, 150_000, layout)
        write_ais_table(large, 1_500_000, layout)
        small_s, large_s = best_s(read_traces, small, 4), best_s(read_traces, large, 3)
        ours_s, pandas_s = (best_s(read, large, 3, time.perf_counter) for read in (read_traces, pd.read_csv))
        board.at_most(f"{what}: times as long as `pandas.read_csv`", ours_s / pandas_s, 1.5)
        board.note(f"{what}: the same in processor time", large_s / best_s(pd.read_csv, large, 3))
        board.at_most(f"{what}: ten times the rows, times as long", large_s / small_s, 12)
        command_cpu_s(board, what, large)


def nmea(board: Tally, folder: Path) -> None:
    small, large = folder / "small.nmea", folder / "large.nmea"
    write_nmea(small, 100_000)
    write_nmea(large, 1_000_000)
    small_s, large_s = best_s(read_traces, small, 4), best_s(read_traces, large)
    board.at_least("NMEA: times as fast as pyais's file reader", best_s(by_pyais, large, 1) / large_s, 2)
    board.at_most("NMEA: ten times the rows, times as long", large_s / small_s, 12)
    command_cpu_s(board, "NMEA", large)


if __name__ == "__main__":
    tally = Tally()
    for part in (acmi, gigabyte, tables, nmea):
        if part.__name__ in (sys.argv[1:] or ["acmi", "tables", "nmea"]):
            with tempfile.TemporaryDirectory() as scratch:
                part(tally, Path(scratch))
    tally.finish()
