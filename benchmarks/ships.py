"""Ships with avoidance on

Simulated mixed ships 1.5 km apart, on one core. Ours is the whole step: behaviours, avoidance, dynamics and contacts.
pyrvo's is `do_step` alone, with 10 neighbours within 3 km; it decides at every step and has no dynamics. The whole
command runs a scenario of 300 s, its parsing included.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pyrvo
import yaml

from synthetic.traffic import FLEET, open_sea
from targets.tally import Tally
from wakeline.geometry.angles import east_north
from wakeline.geometry.earth import offset_m
from wakeline.simulation.scenario.staging import stage

SEED = 1000
_SETTLING_STEPS = 30
_COMMAND_S = 300


def our_steps_per_s(scenario: dict[str, Any], steps: int) -> float:
    """Time whole steps of the world: behaviours, avoidance, ship dynamics and the watch for contacts."""
    world = stage(scenario).world
    for _ in range(_SETTLING_STEPS):
        world.step()
    began_s = time.perf_counter()
    for _ in range(steps):
        world.step()
    return len(world.rows) * steps / (time.perf_counter() - began_s)


def peer_steps_per_s(scenario: dict[str, Any], steps: int) -> float:
    """Time `do_step` alone on the same ships, with a shorter sight than ours and preferred velocities set once."""
    simulator = pyrvo.RVOSimulator(1.0, 3000.0, 10, 300.0, 300.0, 100.0, 10.0)
    middle = scenario["entities"][len(scenario["entities"]) // 2]["start"]
    for ship in scenario["entities"]:
        start, (length_m, speed_mps) = ship["start"], FLEET[ship["vehicle"]]
        agent = simulator.add_agent(offset_m(middle["lat"], middle["lon"], start["lat"], start["lon"]))
        velocity = east_north(speed_mps, start["heading_deg"])
        simulator.set_agent_radius(agent, length_m / 2 + 50)
        simulator.set_agent_max_speed(agent, speed_mps)
        simulator.set_agent_velocity(agent, velocity)
        simulator.set_agent_pref_velocity(agent, velocity)
    simulator.do_step()
    began_s = time.perf_counter()
    for _ in range(steps):
        simulator.do_step()
    return len(scenario["entities"]) * steps / (time.perf_counter() - began_s)


def command_s(scenario: dict[str, Any]) -> tuple[float, float]:
    """Return the processor time of the whole command, over all its threads, and the time by the clock."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sea.yaml"
        path.write_text(yaml.dump(scenario, Dumper=yaml.CSafeDumper, default_flow_style=None))
        before = os.times()
        program = Path(sys.executable).with_name("wakeline")
        subprocess.run([program, "simulate", path, "-o", path.with_suffix(".parquet")], check=True, capture_output=True)
        after = os.times()
    used_s = after.children_user + after.children_system - before.children_user - before.children_system
    return used_s, after.elapsed - before.elapsed


def main() -> None:
    board = Tally()
    for count, steps in ((10_000, 600), (100_000, 150)):
        scenario = open_sea(count, SEED, _COMMAND_S)
        ours, peers = our_steps_per_s(scenario, steps), peer_steps_per_s(scenario, steps // 10)
        board.note(f"{count:,} ships: our ship steps per second", ours)
        board.note(f"{count:,} ships: pyrvo's ship steps per second", peers)
        board.at_least(f"{count:,} ships: ours over pyrvo's", ours / peers, 2.5)
        if count == 10_000:
            used_s, elapsed_s = command_s(scenario)
            board.at_least("10,000 ships, the whole command: times real time", _COMMAND_S / elapsed_s, 20)
            board.note("10,000 ships, the whole command: times real time, by processor time", _COMMAND_S / used_s)
    board.at_least("100,000 ships in the loop: times real time", ours / count, 10)
    board.at_most("100,000 ships: peak memory, GB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, 2)
    board.finish()


if __name__ == "__main__":
    main()
