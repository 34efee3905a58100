"""A Dask cluster

`recognize` on 20 days of AIS, each of 200,000 rows, with a scheduler and its workers on loopback. Both runs must give
the same matches. These are elapsed times, so the ratio needs two idle cores.
"""

import tempfile
import time
from pathlib import Path

from distributed import Client

from synthetic.cluster import loopback_cluster
from synthetic.national_ais import write_days
from targets.tally import Tally
from wakeline import api

DAYS, ROWS_A_DAY = 20, 200_000


def timed(traces, scheduler):
    begun_s = time.perf_counter()
    matches = api.recognize(traces, scheduler=scheduler)
    return time.perf_counter() - begun_s, matches


def main():
    board = Tally()
    with tempfile.TemporaryDirectory() as scratch, loopback_cluster(2) as cluster, Client(cluster) as client:
        days, traces, address = Path(scratch) / "days", Path(scratch) / "traces.parquet", cluster.scheduler_address
        write_days(days, DAYS, ROWS_A_DAY)
        api.ingest(days, traces, scheduler=address)
        client.run(api.recognize, min(days.iterdir()))  # each worker imports, and loads its kernels
        two_s, by_two = timed(traces, address)
        cluster.scale(1)
        while len(client.nthreads()) > 1:
            time.sleep(0.1)
        one_s, by_one = timed(traces, address)
    assert by_one.equals(by_two)
    board.note("One worker, s", one_s)
    board.note("Two workers, s", two_s)
    board.at_least("Two workers, times as fast as one", one_s / two_s, 1.7)
    board.finish()


if __name__ == "__main__":
    main()
