"""Groups and manoeuvres

Times are processor time on one core. The warping kernel matches 80 points against 200 runs of 900. Grouping is of 2,000
simulated tracks of an hour, from a table in memory. `recognize` runs from file to matches on the paper's experiment at
its size, simulated: 77 runs of 32 aircraft for 900 s. The 2.6 million AIS rows of 88,500 vessels are 300 copies of the
New York hour, set side by side, and are searched for the built-in manoeuvres.

dtaidistance takes no longer for two channels than for one, whereas each channel adds to our time, so the ratio
is lower there.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.recognition_peers import usually_near
from synthetic.beams import START, beam_experiment, on_globe
from targets.tally import Tally
from wakeline.formats.output import write_table
from wakeline.formats.recordings import read_traces
from wakeline.recognition.dtw import end_costs
from wakeline.recognition.groups import find_groups
from wakeline.traces.recording import Recording
from wakeline.traces.schema import conform

HARBOUR = Path(__file__).parents[1] / "data" / "recordings" / "noaa_new_york_2020-06-30_hour.csv.gz"
WAKELINE = Path(sys.executable).with_name("wakeline")


def best_s(work, repeats=3):
    """Return the least CPU time of several calls, so that compiling is left out."""
    times_s = []
    for _ in range(repeats):
        begun_s = time.process_time()
        work()
        times_s.append(time.process_time() - begun_s)
    return min(times_s)


def command(*arguments):
    """Return the CPU seconds and the peak gigabytes of a new process."""
    _, status, usage = os.wait4(subprocess.Popen(arguments, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, arguments
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def kernel(board, _):
    warnings.simplefilter("ignore")
    from dtaidistance import dtw
    from tslearn.metrics import dtw_subsequence_path

    random = np.random.default_rng(0)
    for channels in (1, 2):
        runs, template = random.normal(size=(200, 900, channels)).cumsum(axis=1), random.normal(size=(80, channels))
        ours = (
            np.ascontiguousarray(runs.reshape(-1, channels).T, "f4"),
            np.arange(201) * 900,
            template.T.astype("f4", "C"),
        )
        free_ends = {"psi": (0, 0, 900, 900), "use_ndim": True, "compact": True}
        works = {
            "ours": lambda ours=ours, weights=np.ones(channels, "f4"): end_costs(*ours, weights),  # noqa: B008
            "dtaidistance": lambda t=template, r=runs, o=free_ends: [dtw.warping_paths_fast(t, run, **o) for run in r],
            "tslearn": lambda t=template, r=runs: [dtw_subsequence_path(t, run) for run in r],
        }
        cell_ns = {name: best_s(work) / (200 * 900 * 80) * 1e9 for name, work in works.items()}
        board.note(f"Warping in {channels} channel{'s' * (channels > 1)}, ns a cell", cell_ns["ours"])
        for peer, target in (("dtaidistance", 10), ("tslearn", 20)):
            board.at_least(
                f"The same, times as fast as {peer} ({cell_ns[peer]:.1f} ns)", cell_ns[peer] / cell_ns["ours"], target
            )


def grouping(board, _):
    """2,000 tracks for an hour: two-ships that wander over 1,500 km."""
    random, seconds = np.random.default_rng(0), np.arange(3600)
    course = random.uniform(0, 6.3, (1000, 1)) + 2 * np.sin(seconds / random.uniform(200, 600, (1000, 1)))
    leads_m = random.uniform(-750e3, 750e3, (2, 1000, 1)) + np.cumsum(
        250 * np.array([np.sin(course), np.cos(course)]), 2
    )
    lat, lon = on_globe(*np.stack([leads_m, leads_m + 1000], axis=2).reshape(2, -1))
    ids = pd.Series([f"{number:04d}" for number in range(2000)]).repeat(3600).array
    times = START + pd.to_timedelta(np.tile(seconds, 2000), unit="s")
    traces = conform(
        pd.DataFrame(
            {"recording": "r", "entity": ids, "time": times, "lat": lat, "lon": lon, "alt_m": 6000.0, "kind": "air"}
        )
    )
    assert len(set(find_groups(Recording(traces)).leader)) == 2000 - len(usually_near(traces))
    ours_s, peer_s = best_s(lambda: find_groups(Recording(traces))), best_s(lambda: usually_near(traces), 1)
    board.at_least(
        f"Grouping ({ours_s:.2f} s), times as fast as a k-d tree per second ({peer_s:.1f} s)", peer_s / ours_s, 10
    )


def beams(board, folder):
    experiment = beam_experiment(77, 32, 900, seed=7)
    traces, examples, matches = folder / "runs.parquet", folder / "examples.csv", folder / "matches.csv"
    write_table(experiment.traces, traces)
    write_table(experiment.examples, examples)
    ours_s = min(command(WAKELINE, "recognize", traces, "--examples", examples, "-o", matches)[0] for _ in range(2))
    peer_s, _ = command(sys.executable, "-Wignore", "-m", "benchmarks.recognition_peers", traces, examples, matches)
    board.at_least(
        f"`recognize` ({ours_s:.1f} s), times as fast as pandas and tslearn ({peer_s:.0f} s)", peer_s / ours_s, 10
    )


def ais(board, folder):
    """Copies of the harbour hour, set side by side: 300 of them are 2.6 million rows of 88,500 vessels."""
    hour, seconds = read_traces(HARBOUR), {}
    for copies in (75, 300):
        tiles = [
            hour.assign(
                entity=f"{tile:03d}" + hour["entity"],
                lat=hour["lat"] - tile // 100,
                lon=hour["lon"] + 1.5 * (tile % 100),
            )
            for tile in range(copies)
        ]
        write_table(pd.concat(tiles), folder / "ais.parquet")
        del tiles
        for name in ("group", "recognize"):
            seconds[name, copies], peak_gb = command(WAKELINE, name, folder / "ais.parquet", "-o", folder / "out.csv")
            if copies == 300:
                board.at_most(f"`{name}` on 2.6 million AIS rows, s", seconds[name, 300], 60)
                board.at_most("The same, peak memory, GB", peak_gb, 4)
                board.at_most(
                    "The same, time over that of a quarter of the rows", seconds[name, 300] / seconds[name, 75], 4
                )


def main():
    board = Tally()
    with tempfile.TemporaryDirectory() as folder:
        for part in (kernel, grouping, beams, ais):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(board, Path(folder))
    board.finish()


if __name__ == "__main__":
    main()
