"""Flying

The fit learns a control mapping from a simulated hour of the `fighter` at 10 Hz, from a Parquet file to a JSON file.
The small file is two minutes of the same. Most of a command's time goes on importing scikit-learn, SciPy and pandas.
The steps are of 0.1 s, over a mix of all the manoeuvres, and the peer is JSBSim's `f16`. All times are processor time.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from synthetic.sortie import mapping_for, sortie, started
from targets.tally import Tally
from wakeline import api
from wakeline.runtime.flight.pilot import Pilot
from wakeline.runtime.flight.tasks import MANEUVERS
from wakeline.runtime.states import Observation
from wakeline.simulation.vehicles.aircraft import aircraft_named, aircraft_within


def seconds(work):
    """Return the CPU time, a child's included: the best of three, after a run that loads what is needed."""
    times_s = []
    for _ in range(4):
        began_s = sum(os.times()[:4])
        work()
        times_s.append(sum(os.times()[:4]) - began_s)
    return min(times_s[1:])


def step_costs_s(vehicle, mapping, count, steps=300):
    """Return the CPU time of the pilot and of the aircraft for one aircraft's step, over a mix of all manoeuvres."""
    states, fleet = started(vehicle, 6000.0, 250.0, count)
    pilot = Pilot([vehicle.limits()] * count, [mapping] * count)
    pilot.task[:] = (4 + np.arange(count)) % len(MANEUVERS)
    observation, costs_s = Observation(0.0, states, np.arange(count), np.empty((count, 0))), np.zeros((steps, 2))
    for tick in range(steps):
        observation.time_s, began_s = tick / 10, time.process_time()
        command, decided_s = pilot.step(observation), time.process_time()
        fleet.step(command, tick / 10, 0.1)
        costs_s[tick] = decided_s - began_s, time.process_time() - decided_s
    return costs_s[1:].mean(axis=0) / count


def main():
    board = Tally()
    with TemporaryDirectory() as folder:
        log, output = Path(folder, "hour.parquet"), Path(folder, "controls.json")
        traces = sortie("fighter", duration_s=3600.0, uses_rudder=True)
        traces.to_parquet(log)
        board.at_most("`api.map_controls` on an hour (s)", seconds(lambda: api.map_controls(log, output)), 3)
        command = [Path(sys.executable).with_name("wakeline"), "map-controls", log, "-o", output]
        for what, rows, most_s in (("an hour", len(traces), 3), ("the small file", 1200, 2)):
            traces.head(rows).to_parquet(log)
            whole_s = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
            board.at_most(f"`wakeline map-controls` on {what}, with its start-up (s)", whole_s, most_s)
    fighter, mapping = aircraft_named("fighter"), mapping_for("fighter")
    board.note("a step of a pilot who flies alone (µs)", 1e6 * step_costs_s(fighter, mapping, 1)[0])
    jsbsim_s = step_costs_s(aircraft_named("jsbsim:f16"), mapping_for("jsbsim:f16"), 4)[1]
    board.note("JSBSim's f16, aircraft-seconds per second", 0.1 / jsbsim_s)
    for name, vehicle, controls in (("fighter", fighter, mapping), ("point mass", aircraft_within(None), None)):
        pilot_s, aircraft_s = step_costs_s(vehicle, controls, 2000)
        board.note(f"2,000 of the {name}: a step of one pilot (ns)", 1e9 * pilot_s)
        board.note(f"2,000 of the {name}: a step of one aircraft (ns)", 1e9 * aircraft_s)
        board.note(f"2,000 of the {name}, with their pilots: speed over JSBSim's", jsbsim_s / (pilot_s + aircraft_s))
    board.finish()


if __name__ == "__main__":
    main()
