"""A scenario's traffic, drawn as entities that enter and leave. Each seed is a new day."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats
from wakeline.runtime.parts import PlacedError
from wakeline.simulation.comings import Visit
from wakeline.simulation.scenario.model import (
    HOURS,
    MAX_ENTITIES,
    Driven,
    Entity,
    Entry,
    Placement,
    Scenario,
    TrafficFlow,
)

_HOUR_S = 3600.0


class Drawn(NamedTuple):
    entity: Entity
    visit: Visit
    flow: int


def draw_traffic(scenario: Scenario, start_s: float, seed: int) -> list[Drawn]:
    """Return every entity that the flows bring during the run. `start_s` is its UTC time."""
    traffic, drawn, counts = scenario.traffic, [], Counter[str]()
    taken = {entity.id for entity in scenario.entities} | {entity.id for entity in scenario.outside}
    for number, flow in enumerate(traffic.flows):
        if flow.class_ in traffic.without or flow.runway not in (None, traffic.runway):
            continue
        # A stream of its own, so that dropping one class leaves the others' day as it was.
        random, density = np.random.default_rng([seed, number]), traffic.density * flow.density
        comings = _residents if flow.per_hour is None else _arrivals
        keys = {key: getattr(flow, key) for key in Driven.model_fields}
        for start, visit in comings(flow, density, start_s, scenario.duration_s, random):
            if any(area.holds(start.lat, start.lon) for area in traffic.keep_out):
                continue
            while (name := f"{flow.class_}_{counts[flow.class_] + 1}") in taken:
                counts[flow.class_] += 1
            counts[flow.class_] += 1
            drawn.append(Drawn(Entity.model_construct(None, id=name, start=start, **keys), visit, number))
            if len(drawn) > MAX_ENTITIES:
                raise _too_many()
    return drawn


def _arrivals(
    flow: TrafficFlow, density: float, start_s: float, duration_s: float, random: np.random.Generator
) -> Iterator[tuple[Placement, Visit]]:
    """Yield a Poisson process whose rate follows the hour. Those who came within a usual visit before are under way."""
    edges_s, hours = _hours(start_s - flow.visit_s * bool(flow.midway), start_s + duration_s)
    expected = density * _by_hour(flow.per_hour)[hours] * np.diff(edges_s) / _HOUR_S
    if expected.sum() > MAX_ENTITIES:
        raise _too_many()
    spans = np.repeat(np.arange(len(hours)), random.poisson(expected))
    times_s = np.sort(random.uniform(edges_s[spans], edges_s[spans + 1])) - start_s
    early = int(np.count_nonzero(times_s < 0))
    starts = [*_chosen(flow.midway, early, random), *_chosen(flow.entries, len(times_s) - early, random)]
    for start, time_s in zip(starts, np.maximum(times_s, 0.0).tolist(), strict=True):
        yield start, Visit(time_s, time_s + (flow.longest_s or np.inf), flow.lies_s, is_traffic=True)


def _residents(
    flow: TrafficFlow, density: float, start_s: float, duration_s: float, random: np.random.Generator
) -> Iterator[tuple[Placement, Visit]]:
    """Yield the shifts of one vessel. One draw decides them all, so that she does not flicker by the hour."""
    edges_s, hours = _hours(start_s, start_s + duration_s)
    in_service = random.random() < density * _by_hour(flow.present)[hours]
    changes_s = edges_s[np.flatnonzero(np.diff(in_service, prepend=False, append=False))] - start_s
    for from_s, to_s in changes_s.reshape(-1, 2).tolist():
        (start,) = _chosen((from_s == 0 and flow.midway) or flow.entries, 1, random)
        yield start, Visit(from_s, off_duty_s=to_s if to_s < duration_s - 1e-3 else np.inf, is_traffic=True)


def _hours(from_s: float, to_s: float) -> tuple[Floats, np.ndarray]:
    """Return a span cut at each whole hour, and the hour of the day of each part."""
    numbers = np.arange(from_s // _HOUR_S, -(-to_s // _HOUR_S) + 1)
    return np.clip(numbers * _HOUR_S, from_s, to_s), numbers[:-1].astype(np.int64) % HOURS


def _by_hour(values: float | list[float] | None) -> Floats:
    return np.broadcast_to(np.asarray(values, dtype=np.float64), HOURS)


def _chosen(entries: Sequence[Entry], count: int, random: np.random.Generator) -> list[Entry]:
    """Draw by the shares, systematically, so that no entry comes twice while another as likely has not."""
    bounds = np.cumsum([entry.share for entry in entries])
    points = (random.random() + random.permutation(count)) / max(count, 1)
    return [entries[place] for place in np.searchsorted(bounds, points * bounds[-1:])] if count else []


def _too_many() -> PlacedError:
    return PlacedError(("traffic",), f"it would bring over {MAX_ENTITIES:,} entities. Lower the density or duration_s.")
