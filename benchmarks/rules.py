"""Rule controllers

All duels are simulated, and times are processor time. The controller is the clone of a teacher that fights in the
vertical, and flies the built-in fighter by stick. A decision senses, chooses and moves the stick. The 1,000 duels last
60 s each, set-up and recording included; JSBSim steps one F-16 at its own rate, with no controller and no set-up.

Induction fits each channel's tree at several depths and flies every candidate. A short duel is fitted three times
over, a third left out each time, so it costs nearly as much as ten long ones. With the import of scikit-learn, that
keeps `induce-rules` and an aircraft's `learn` above the 2 s that other commands meet.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from synthetic.duels.arena import Side, fight, random_starts
from synthetic.duels.scripts import Turner, Zoomer
from synthetic.sortie import mapping_for
from targets.tally import Tally
from wakeline import api
from wakeline.runtime.actions.rules.features import CYCLE_S
from wakeline.runtime.composing import rules_of
from wakeline.runtime.controller import Controller
from wakeline.runtime.runner import Runner
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.states import MOTION, Observation
from wakeline.simulation.vehicles.aircraft import aircraft_named
from wakeline.simulation.world import Actor, World


def cpu_s(work: Callable[[], object]) -> float:
    began_s = time.process_time()
    work()
    return time.process_time() - began_s


def decision_us(spec: ControllerSpec) -> tuple[float, float]:
    """Return the time of a step that senses, decides and moves the stick: on arrays, and through `Controller.step`."""
    states, count = random_starts(1, 0, (230.0, 230.0), 4000.0, 500.0), 5000
    runner, controller = Runner([spec], [spec.limits], 0), Controller(spec)
    seen = Observation(0.0, states, np.array([0]), np.array([[1]]))
    own, other = (dict(zip(MOTION, motion.tolist(), strict=True)) for motion in states.motion.T)

    def on_arrays(cycle: int) -> None:
        seen.time_s = cycle * CYCLE_S
        runner.step(seen)

    def embedded(cycle: int) -> None:
        controller.step({"time_s": cycle * CYCLE_S, "own": own, "roles": {"opponent": other}})

    def each_us(step: Callable[[int], None]) -> float:
        step(0)
        return 1e6 * cpu_s(lambda: [step(cycle + 1) for cycle in range(count)]) / count

    return each_us(on_arrays), each_us(embedded)


def duel_seconds_per_s(spec: ControllerSpec, count: int = 1000, duration_s: float = 60.0) -> float:
    """Return aircraft-seconds per second, set-up and recording included. Both sides fly the fighter by stick."""
    fighter = aircraft_named("fighter")

    def run(duels: int) -> None:
        states = random_starts(duels, 0, (230.0, 230.0), 4000.0, 2000.0)
        World(states, [Actor(row, fighter, spec) for row in range(2 * duels)]).run(duration_s)

    run(1)
    return 2 * count * duration_s / cpu_s(lambda: run(count))


def jsbsim_seconds_per_s(duration_s: float = 60.0) -> float:
    """Return the same for JSBSim's F-16 alone, at its own step, with no controller and no set-up."""
    import jsbsim

    jsbsim.FGJSBBase().debug_lvl = 0
    model = jsbsim.FGFDMExec(None)
    model.load_model("f16")
    model["ic/h-sl-ft"], model["ic/vt-fps"], model["gear/gear-cmd-norm"] = 30_000.0, 750.0, 0.0
    model.run_ic()
    model["propulsion/set-running"], model["fcs/throttle-cmd-norm"] = -1, 0.5
    steps = round(duration_s / model.get_delta_t())
    return duration_s / cpu_s(lambda: [model.run() for _ in range(steps)])


def main() -> None:
    board, traces = Tally(), fight(Side(Zoomer), Side(Turner), 10, 300, 1, every_s=0.1).traces("duel")
    spec = api.induce_rules(traces, entity="pilot")
    for what, part in (("one 2-minute duel", {"recording": "duel_01", "end": 120}), ("ten 5-minute duels", {})):
        seconds = cpu_s(partial(api.induce_rules, traces, entity="pilot", **part))
        board.note(f"Inducing rules from {what} at 10 Hz, s", seconds)
    spec = spec.model_copy(update={"controls": mapping_for("fighter")})
    board.note(
        "Rules and fall-backs in the controller that is timed", len(rules_of(spec).rules + rules_of(spec).fallback)
    )
    for how, time_us in zip(("on arrays", "through `Controller.step`"), decision_us(spec), strict=True):
        board.at_most(f"One decision {how}, µs", time_us, 100)
    ours, theirs = duel_seconds_per_s(spec), jsbsim_seconds_per_s()
    board.note("1,000 duels, aircraft-seconds a second", ours)
    board.note("JSBSim, aircraft-seconds a second", theirs)
    board.at_least("1,000 duels, times as fast as JSBSim", ours / theirs, 100)
    board.finish()


if __name__ == "__main__":
    main()
