"""Embedding and the bridges

Processor time on one core. The links are timed without their sockets, on boats that turn about, which is when they
report most. The environment is Gymnasium's, with ten boats.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from targets.tally import Tally
from wakeline.bridges.ais import Transponders
from wakeline.bridges.dis.exercise import DisExercise
from wakeline.bridges.dis.listener import SPARE_ROWS, Visitors
from wakeline.bridges.dis.sender import Publisher
from wakeline.bridges.learning.environments import ScenarioEnv
from wakeline.runtime import Controller
from wakeline.runtime.spec import ControllerSpec
from wakeline.simulation.scenario.staging import stage

F16 = Path(__file__).parents[1] / "examples" / "f16.json"
JET = {"lat": 40, "lon": -70, "alt_m": 5000, "speed_mps": 200, "course_deg": 0, "climb_mps": 0}
STARTING = f"""
import time
clock = [time.process_time()]
from wakeline.runtime import load
clock.append(time.process_time())
load({str(F16)!r}).step({{"time_s": 0, "own": {JET}}})
print(clock[1] - clock[0], time.process_time() - clock[1])
"""
ESCORT = ControllerSpec.model_validate(
    {
        "limits": {"kind": "sea", "max_speed_mps": 15, "acceleration_mps2": 1, "turn_rate_dps": 12},
        "roles": {"leader": {}},
        "steps": [{"maintain_station": {"target": "leader", "range_m": 150, "bearing_deg": 120}}],
    }
)


def each_s(work, times):
    """Return the processor time of one call of `work(number)`, after a first that loads its kernels."""
    work(0)
    start_s = time.process_time()
    for number in range(1, times + 1):
        work(number)
    return (time.process_time() - start_s) / times


def fleet(count):
    """Boats that turn about, which is when they report most."""
    entities = [
        {
            "id": f"boat{number}",
            "vehicle": "rhib",
            "start": {"lat": 40 + number // 50 * 0.01, "lon": -70 + number % 50 * 0.01, "speed_mps": 13},
            "behaviors": [{"steer": {"course_deg": 170}}],
        }
        for number in range(count)
    ]
    return {"duration_s": 9999, "entities": entities}


def embedding(board):
    runs = [subprocess.check_output([sys.executable, "-c", STARTING]).split() for _ in range(5)]
    import_s, first_step_s = np.median(np.array(runs, dtype=float), axis=0)
    board.at_most("`from wakeline.runtime import load`, s", import_s, 0.5)
    board.note("Load a controller and take its first step, with cached kernels, s", first_step_s)
    for count, times in ((1, 5000), (10_000, 100)):
        own = {"lat": np.linspace(30, 50, count), "lon": -70.0, "speed_mps": 5.0, "course_deg": 0.0}
        seen, controller = {"own": own, "roles": {"leader": own | {"lon": -70.01}}}, Controller(ESCORT)
        step_s = each_s(lambda number, c=controller, seen=seen: c.step(seen | {"time_s": number}), times)
        board.note(f"One step of escorts, {count:,} at once, ms", 1e3 * step_s)
    board.note("Save the state of 10,000 escorts, s", each_s(lambda _: json.dumps(controller.state()), 2))
    state = controller.state()
    board.note("Restore it, s", each_s(lambda _: controller.restore(state), 2))


def links(board, count=2000, steps=10):
    staged, other = stage(fleet(count)), stage(fleet(1), spare_rows=SPARE_ROWS)
    world, publisher, visitors = staged.world, Publisher(staged, count, DisExercise()), Visitors(other, 1)
    transponders, spent_s = Transponders(staged), dict.fromkeys(("DIS out", "DIS in", "AIS"), 0.0)
    for step in range(steps + 1):
        clock = [time.process_time()]
        pdus = publisher.due(world)
        clock.append(time.process_time())
        visitors.hear(pdus, other.world.time_s)
        visitors(other.world)
        clock.append(time.process_time())
        transponders.sentences(world)
        clock.append(time.process_time())
        for name, took_s in zip(spent_s, np.diff(clock), strict=True):
            spent_s[name] += took_s * (step > 0)
        world.step()
        other.world.step()
    for name, total_s in spent_s.items():
        board.at_most(f"{name} for {count:,} boats in real time, % of a core", 100 * total_s / steps, 100)


def environment(board):
    env, world = ScenarioEnv(fleet(10), "boat0"), stage(fleet(10)).world
    board.note("Environment: a reset, ms", 1e3 * each_s(lambda _: env.reset(), 50))
    step_s = each_s(lambda _: env.step([0.0, -1.0]), 2000)
    board.note("Environment: steps a second", 1 / step_s)
    board.note("Environment: a step, times as long as the bare world's", step_s / each_s(lambda _: world.step(), 2000))


def main():
    board = Tally()
    for part in (embedding, links, environment):
        part(board)
    board.finish()


if __name__ == "__main__":
    main()
