"""The spans in which a controller is set beside the person, and where each contender was during them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.evaluation.places import offsets_m, places_of
from wakeline.evaluation.traits import traits
from wakeline.geometry.kinds import AIR
from wakeline.motion.samples import Samples
from wakeline.simulation.replay import Drive
from wakeline.simulation.start import Start, start_of
from wakeline.traces.demonstration import Demonstration

PERSON, CONTROLLER = "person", "controller"
Item = TypeVar("Item")

# Closer reports than these add time and no evidence.
_AIR_STEP_S = 1.0
_SURFACE_STEP_S = 10.0
_MOST_TIMES = 900
_BLOCKS = 8


@dataclass
class Window:
    demonstration: Demonstration
    reference: int | None = None  # the entity that the person kept to, or fought
    block: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))  # by time; see `deal_blocks`
    places: dict[str, Floats] = field(default_factory=dict)  # by contender
    drives: list[Drive] = field(default_factory=list)  # the controller's
    _traits: dict[str, dict[str, Floats]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.time_s = scoring_clock_s(self.demonstration)
        self.elapsed_s = self.time_s - self.demonstration.start_s
        self.places[PERSON] = places_of([self.demonstration.sample(self.time_s)])

    @property
    def contenders(self) -> list[str]:
        return [who for who in self.places if who != PERSON]

    @cached_property
    def start(self) -> Start:
        return start_of(self.demonstration)

    @property
    def start_place(self) -> Floats:
        return np.array([self.start.lat, self.start.lon, self.start.alt_m])

    @cached_property
    def reference_track(self) -> Samples | None:
        return None if self.reference is None else self.demonstration.recording.sample(self.reference, self.time_s)

    @cached_property
    def reference_bow_deg(self) -> Floats | None:
        return None if self.reference is None else self.demonstration.recording.bow_deg(self.reference, self.time_s)

    def traits(self, who: str) -> dict[str, Floats]:
        if who not in self._traits:
            self._traits[who] = traits(
                self.time_s, self.places[who], self.demonstration.kind, self.reference_track, self.reference_bow_deg
            )
        return self._traits[who]

    def misses_m(self, who: str) -> Floats:
        """Return a contender's offsets from the person, by axis, run and time."""
        return offsets_m(self.places[PERSON], self.places[who])


def scoring_clock_s(demonstration: Demonstration) -> Floats:
    """Return the times of the entity's own reports, thinned, so that nothing is judged against an interpolation."""
    step_s = max(_AIR_STEP_S if demonstration.kind == AIR else _SURFACE_STEP_S, demonstration.duration_s / _MOST_TIMES)
    time_s = demonstration.report_times_s()
    wanted_s = np.arange(demonstration.start_s, demonstration.end_s + 1e-6, step_s) - 1e-6
    rows = np.unique(np.searchsorted(time_s, wanted_s))
    time_s = time_s[rows[rows < len(time_s)]]
    time_s = time_s[np.diff(time_s, prepend=-np.inf) >= step_s / 2]
    return time_s if len(time_s) >= 3 else np.linspace(demonstration.start_s, demonstration.end_s, 3)


def spans_in(parts: Sequence[Demonstration], horizon_s: float, most: int) -> list[tuple[Demonstration, Demonstration]]:
    """Return spans up to the horizon long, spread over the parts, each with its part."""
    starts = spread([(part, at_s) for part in parts for at_s in _starts_s(part, horizon_s / 2)], most)
    return [(part.heard_between(at_s, at_s + horizon_s) or part, part) for part, at_s in starts]


def deal_blocks(windows: Sequence[Window], parts: Sequence[Demonstration]) -> None:
    """Number the blocks of time that an interval takes to be independent. `parts` gives each window's part.

    Where there are many parts, each is one block. Windows that overlap share their blocks.
    """
    numbers = {part: number for number, part in enumerate(dict.fromkeys(parts))}
    count = -(-_BLOCKS // max(len(numbers), 1))
    for window, part in zip(windows, parts, strict=True):
        share = (window.time_s - part.start_s) / part.duration_s
        window.block = numbers[part] * count + np.clip(share * count, 0, count - 1).astype(np.int64)


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """Return at most so many, evenly spaced."""
    return [items[place * len(items) // most] for place in range(most)] if len(items) > most else list(items)


def _starts_s(part: Demonstration, stride_s: float) -> list[float]:
    """Return the first report, and then reports under way. Hours at a berth would otherwise be most of the evidence."""
    time_s = part.report_times_s()
    starts_s = [float(scoring_clock_s(part)[0])]
    time_s = time_s[part.sample(time_s).under_way & (time_s <= part.end_s - stride_s + 1e-6)]
    while (row := np.searchsorted(time_s, starts_s[-1] + stride_s - 1e-6)) < len(time_s):
        starts_s.append(float(time_s[row]))
    return starts_s
