"""The knowledge base

Builds are timed by the clock, once the kernels are compiled. The base of 100,000 entries is one of 1,000, repeated. The
peer is a search with no labels: tslearn's time warping against every track, scaled up from 30 tracks.
"""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
from tslearn.metrics import dtw

from targets.tally import Tally
from wakeline import api
from wakeline.geometry.kinds import AIR, SEA
from wakeline.learning.knowledge.build import built_in
from wakeline.learning.knowledge.retrieval import Wanted, retrieve
from wakeline.learning.knowledge.store import INDEX, Base

QUERIES = (["beam"], ["pursuit"], ["pursuit", "crank", "split_s"], ["turn", "zig_zag"])
TRAITS = {"seconds": 30.0, "turn_dps": 3.0, "speed_mps": 240.0, "range_m": 40_000.0}


def wall_s(work: Callable[[], object]) -> float:
    begun_s = time.perf_counter()
    work()
    return time.perf_counter() - begun_s


def enlarged(base: Base, copies: int, folder: Path) -> Base:
    """Return a base whose index repeats this one's under new ids."""
    index = base.index.drop(columns="folder")
    folder.mkdir()
    pd.concat(index.assign(entry=index["entry"] + str(copy)) for copy in range(copies)).to_parquet(folder / INDEX)
    return Base.read([folder])


def main(folder: Path) -> None:
    board, os.environ["XDG_CACHE_HOME"] = Tally(), str(folder)
    api.kb_build(folder / "compiling", entries=130)
    board.at_most("Building the built-in base, air and sea, s", wall_s(lambda: [built_in(AIR), built_in(SEA)]), 30)
    before = os.times()
    board.at_most(
        "`kb build` of 1,000 entries, s", spent_s := wall_s(lambda: api.kb_build(folder / "base", entries=1000)), 60
    )
    board.note("The same, cores in use", (sum(os.times()[:4]) - sum(before[:4])) / spent_s)
    board.note("The same again, with nothing stale, s", wall_s(lambda: api.kb_build(folder / "base")))
    base = Base.read([folder / "base"])
    large = enlarged(base, 100, folder / "large")
    wanted = [[Wanted(label, TRAITS) for label in labels] for labels in QUERIES]
    query_s = max(min(repeat(lambda each=each: retrieve(large.index, each, 5), number=1, repeat=5)) for each in wanted)
    board.at_most("The slowest of four queries on 100,000 entries, ms", 1000 * query_s, 100)
    board.note("Reading their index, ms", 1000 * wall_s(lambda: Base.read([folder / "large"])))
    tracks = [base.entry(entry)["tracks"][0] for entry in base.index["entry"].unique()[:30]]
    paths = [np.diff([track["lat"], track["lon"]]).T for track in tracks]
    warping_s = min(repeat(lambda: [dtw(paths[0], path) for path in paths], number=1, repeat=2)) / len(paths)
    board.note("That query, times as fast as tslearn's time warping over 100,000 tracks", 100_000 * warping_s / query_s)
    board.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
