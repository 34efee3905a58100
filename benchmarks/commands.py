"""Every command.

Seconds by the clock, start-up included, and peak memory, on three sizes of input. The third is ten times the second.

- **Cold** is the small input with no compiled kernels on disk, as in the first run after an install. Commands share
  kernels, so one's first run shortens the others'. Two of these runs go at a time.
- **Function** is the small input again in a program that is already running: the cost of the call in `wakeline.api`.
- **Small** is the best of three runs, and its target is 2 s. Bold misses it.

`wakeline compile` does most of the cold runs' compiling ahead. Start-up takes about a second in any command that reads
tracks, and importing scikit-learn adds most of another to `discover` and `induce-rules`. The latter then flies its
candidates in closed loop to choose among them. `learn` fits each learner that suits twice, to compare them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.command_inputs import Job, jobs
from targets.tally import Tally

SMALL_TARGET_S = 2.0
BIN = Path(sys.executable).parent
# A child's peak memory starts at its parent's, so the child reports its own.
RUNNER = """
import contextlib, pathlib, re, shutil, sys, time
from wakeline.cli.main import main
for _ in range(int(sys.argv[1])):
    shutil.rmtree("fresh", ignore_errors=True) if "build" in sys.argv else None
    started_s = time.perf_counter()
    try:
        main(sys.argv[2:])
    except SystemExit as stop:
        if stop.code:
            raise
print(time.perf_counter() - started_s, re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def timed(command: list, folder: Path, **variables: str) -> tuple[float, str]:
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | variables
    started_s = time.perf_counter()
    output = subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
    return time.perf_counter() - started_s, output


def run(job: Job, folder: Path, calls: int = 1, **variables: str) -> tuple[float, float, float]:
    """Return the seconds of the whole program and of its last call, and its peak memory in MB."""
    whole_s, output = timed([sys.executable, "-c", RUNNER, str(calls), *job.arguments.split()], folder, **variables)
    call_s, peak_kb = output.split()[-2:]
    return whole_s, float(call_s), int(peak_kb) / 1000


def empty_caches(folder: Path) -> dict[str, str]:
    shutil.rmtree(folder / "caches", ignore_errors=True)
    return {"NUMBA_CACHE_DIR": str(folder / "caches"), "XDG_CACHE_HOME": str(folder / "caches")}


def cold_s(small: Job, folder: Path) -> float:
    with tempfile.TemporaryDirectory() as name:
        copy = shutil.copytree(folder, Path(name, "inputs"))
        return run(small, copy, **empty_caches(Path(name)))[0]


def row(small: Job, large: Job, larger: Job, folders: list[Path]) -> tuple[list[str], float]:
    call_s = run(small, folders[0], calls=2)[1]
    small_s, _, small_mb = min(run(small, folders[0]) for _ in range(3))
    mark = "**" * (small_s > SMALL_TARGET_S)
    cells = [f"`{small.name}`", small.inputs, f"{call_s:.2f} s"]
    cells.append(f"{mark}{small_s:.1f} s{mark}, {small_mb:.0f} MB")
    cells += ["{0:.1f} s, {2:,.0f} MB".format(*run(*each)) for each in zip((large, larger), folders[1:], strict=True)]
    return cells, small_s


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        root, over = Path(name), 0
        folders = [Path(tempfile.mkdtemp(dir=root)) for _ in range(3)]
        rows = {}
        for sizes in zip(*(jobs(folder, size) for size, folder in enumerate(folders)), strict=True):
            if sizes[0].name in sys.argv[1:] or not sys.argv[1:]:
                rows[sizes[0]], small_s = row(*sizes, folders)
                over += small_s > SMALL_TARGET_S
                print(*rows[sizes[0]], file=sys.stderr, flush=True)
        print("| Command | Input | Cold | Function | Small | Large | Ten times |\n|---|---|--:|--:|--:|--:|--:|")
        with ThreadPoolExecutor(2) as pool:
            for cells, first_s in zip(rows.values(), pool.map(lambda job: cold_s(job, folders[0]), rows), strict=True):
                print("|", " | ".join([*cells[:2], f"{first_s:.0f} s", *cells[2:]]), "|", flush=True)
        print()
        board, wakeline, study = Tally(), BIN / "wakeline", root / "study"
        board.at_most("commands over 2 s on a small file", over, 0)
        board.at_most("`wakeline --help`, s", min(timed([wakeline, "--help"], root)[0] for _ in range(5)), 0.2)
        board.at_most("`init --example`, s", timed([wakeline, "init", study, "--example"], root)[0], SMALL_TARGET_S)
        caches = empty_caches(root)
        board.at_most("`dvc repro` of the example, cold, s", timed([BIN / "dvc", "repro"], study, **caches)[0], 180)
        board.note("the same with nothing to do, s", timed([BIN / "dvc", "repro"], study, **caches)[0])
        board.note("`rate -o page.html` on it, s", timed([wakeline, "rate", "-o", "page.html"], study, **caches)[0])
    board.finish()


if __name__ == "__main__":
    main()
