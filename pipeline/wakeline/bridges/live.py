"""A scenario run by the wall clock, linked to other simulators and to viewers."""

import math
import selectors
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from wakeline.bridges.dis.exercise import DisExercise, check_outside
from wakeline.bridges.dis.listener import SPARE_ROWS, Listener, Visitors
from wakeline.bridges.dis.sender import Sender
from wakeline.bridges.sockets import Address
from wakeline.compiled import Floats, Ints
from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.options import Reading
from wakeline.progress import progress
from wakeline.runtime.command import Event
from wakeline.runtime.states import ATTITUDE, MOTION
from wakeline.simulation.scenario.staging import Stage, stage
from wakeline.simulation.world import Hook, Run, World

_WORTH_TELLING_LATE_S = 1.0


class Link(Protocol):
    """A hook with a socket."""

    address: str

    def __call__(self, world: World) -> None: ...

    def close(self) -> None: ...

    def tally(self) -> dict[str, int]: ...


@dataclass(frozen=True)
class Links:
    dis: Address | None = None
    dis_listen: Address | None = None
    tacview: Address | None = None
    ais: Address | None = None
    exercise: DisExercise = field(default_factory=DisExercise)


def run_live(
    scenario: PathLike | Mapping[str, Any],
    seed: int | None,
    links: Links,
    speed: float,
    say: Callable[[str], None],
    reading: Reading | None = None,
) -> tuple[Stage, Run]:
    """Run the scenario at `speed` times real time. Interrupted, it returns the run so far."""
    if not 1 <= speed < math.inf:
        raise WakelineError(f"--speed: {speed} is out of range. Give 1 for real time, or more.")
    spare_rows = 0 if links.dis_listen is None else SPARE_ROWS
    staged = stage(scenario, seed, spare_rows=spare_rows, reading=reading)
    check_outside(staged, links.dis_listen)
    world = staged.world
    with selectors.DefaultSelector() as selector, ExitStack() as stack:
        clock = _Clock(world, selector, speed)
        ours = len(world.states) - spare_rows - len(staged.scenario.outside)
        opened = _open(staged, ours, links, clock, stack)
        _rehearse(stage(scenario, seed, reading=reading).world)
        for name, link in opened.items():
            say(f"{name} {link.address}")
        inward: list[Hook] = [clock, *(link for link in opened.values() if isinstance(link, Listener))]
        outward: list[Hook] = [link for link in opened.values() if not isinstance(link, Listener)]
        for hook in inward + outward:
            hook(world)
        world.hooks = [*inward, *world.hooks, *outward]
        run = _recorded(staged)
    for name, link in opened.items():
        counts = [f"{what}: {count}" for what, count in link.tally().items()]
        run.events.extend(Event(world.time_s, -1, "link", detail=count) for count in counts)
        say(f"{name} {link.address}. {'; '.join(counts)}.")
    if clock.late_s > _WORTH_TELLING_LATE_S:
        say(f"The run fell behind the clock, by up to {clock.late_s:.1f} s.")
    return staged, run


class _Clock:
    """A hook that serves the sockets until the world's time has come."""

    def __init__(self, world: World, selector: selectors.BaseSelector, speed: float) -> None:
        self._world, self.selector, self._speed = world, selector, speed
        self._start_s, self.late_s = math.nan, 0.0

    def now_s(self) -> float:
        """Return the run's time by the wall clock, or the world's own if that is behind."""
        return min((time.monotonic() - self._start_s) * self._speed, self._world.time_s)

    def __call__(self, world: World) -> None:
        if not world.ticks:
            self._start_s = time.monotonic()
        due_s = self._start_s + world.time_s / self._speed
        self.late_s = max(self.late_s, time.monotonic() - due_s)
        while True:
            wait_s = max(due_s - time.monotonic(), 0.0)
            if self.selector.get_map():
                for key, _ in self.selector.select(wait_s):
                    key.data()
            else:
                time.sleep(wait_s)
            if not wait_s:
                return


def _open(staged: Stage, ours: int, links: Links, clock: _Clock, stack: ExitStack) -> dict[str, Link]:
    opened: dict[str, Link] = {}

    def add(name: str, link: Link) -> None:
        opened[name] = link
        stack.callback(link.close)

    sender = None
    if links.dis is not None:
        add("DIS to", sender := Sender(staged, ours, links.exercise, links.dis))
    if links.dis_listen is not None:
        add(
            "DIS on",
            Listener(Visitors(staged, ours), links.exercise, links.dis_listen, clock.selector, clock.now_s, sender),
        )
    if links.tacview is not None:
        from wakeline.bridges.tacview import TacviewFeed

        add("Tacview telemetry on", TacviewFeed(staged, links.tacview, clock.selector))
    if links.ais is not None:
        from wakeline.bridges.ais import AisFeed

        add("AIS on", AisFeed(staged, links.ais, clock.selector))
    return opened


def _rehearse(world: World) -> None:
    """Load or compile the kernels on a copy, so that no entity times out elsewhere while they do."""
    for _ in range(2):
        world.step()


def _recorded(staged: Stage) -> Run:
    """Step to the end, keeping only the rows that are present, since most of a listener's never are."""
    world, states = staged.world, staged.world.states
    every_ticks = max(1, round(staged.scenario.record_every_s / world.step_s))
    records: list[tuple[float, Ints, Floats]] = []
    with suppress(KeyboardInterrupt):
        for tick in progress(range(math.ceil(staged.scenario.duration_s / world.step_s - 1e-6) + 1), "Simulating"):
            if tick:
                world.step()
            if tick % every_ticks == 0 and world.time_s <= staged.scenario.duration_s + 1e-6:
                rows = np.flatnonzero(states.present)
                blocks = (states.motion, states.attitude, states.controls)
                records.append((world.time_s, rows, np.concatenate([block[:, rows] for block in blocks])))
    seen = np.unique(np.concatenate([world.rows, *(rows for _, rows, _ in records)]))
    log = np.full((len(MOTION) + len(ATTITUDE) + len(states.controls), len(records), len(seen)), np.nan)
    for place, (_, rows, values) in enumerate(records):
        log[:, place, np.searchsorted(seen, rows)] = values
    motion, attitude, controls = np.split(log, [len(MOTION), len(MOTION) + len(ATTITUDE)])
    return Run(np.array([time_s for time_s, *_ in records]), seen, motion, attitude, controls, states, world.events)
