"""Extracting a behaviour network

Processor time from a Parquet file to the controller, the best of three, for a simulated routine of five steps that is
checked to be recovered. Each demonstration lasts 50 minutes, with a report every 5 s. No other tool does this.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from synthetic.routines.script import Order, as_traces, compass, perform, ship_track
from targets.tally import Tally
from wakeline import api

DURATION_S = 3000
ORDERS = [
    Order("wait", ("time", 200)),
    Order("maintain_station", ("time", 600), "alpha", 200 + 0j),
    Order("move_to", ("time", 200), point=2000 + 1000j),
    Order("maintain_station", ("time", 400), "bravo", -300j),
    Order("maintain_station", ("never",), "bravo", -250 + 100j),
]


def recording(seed, bystanders):
    random = np.random.default_rng(seed)

    def ship(within_m, speed_mps):
        course_deg, turns = random.uniform(0, 360), [(random.uniform(0, DURATION_S), random.uniform(-40, 40))]
        start = compass(within_m * random.random() ** 0.5, random.uniform(0, 360)) - compass(
            1200 * speed_mps, course_deg
        )
        return ship_track(start, course_deg, speed_mps, DURATION_S, turns)

    ships = {"alpha": ship(1000, 3.5), "bravo": ship(1000, 4.0)}
    ships |= {f"traffic_{number}": ship(10_000, random.uniform(0, 9)) for number in range(bystanders)}
    return as_traces(perform(ORDERS, ships, 0j, 0, DURATION_S).tracks, f"shown_{seed}", seed=seed)


def seconds(bystanders, count=3):
    """Return the best of three, from the file to the controller."""
    with tempfile.TemporaryDirectory() as folder:
        path, times_s = Path(folder) / "traces.parquet", []
        api.ingest(pd.concat([recording(seed, bystanders) for seed in range(count)]), path)
        for _ in range(3):
            began_s = time.process_time()
            spec = api.extract_network(path, entity="boat")
            times_s.append(time.process_time() - began_s)
    if [step.kind for step in spec.steps] != [order.do for order in ORDERS]:
        raise SystemExit(f"With {bystanders} bystanders the routine was not recovered.")
    return min(times_s)


if __name__ == "__main__":
    board = Tally()
    alone_s, crowded_s = seconds(0), seconds(300)
    board.at_most("Three demonstrations, s", alone_s, 10)
    board.note("The same among 300 bystanders, s", crowded_s)
    board.at_most("Times as long among the bystanders", crowded_s / alone_s, 3)
    board.note("Thirty demonstrations, s", seconds(0, 30))
    board.finish()
