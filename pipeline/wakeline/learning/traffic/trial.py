"""Traffic learned from the earlier part of the recordings, and run through the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wakeline.errors import NothingToLearnError
from wakeline.evaluation.holdout import HELD_OUT_SHARE
from wakeline.evaluation.periods import Holding, periods_of
from wakeline.evaluation.traffic import STEP_S, Period, compare
from wakeline.learning.traffic.hours import hours_covered
from wakeline.learning.traffic.population import Population, populate
from wakeline.learning.traffic.writing import write_population
from wakeline.partitions.pieces import Piece, Shelf
from wakeline.partitions.work import Executor
from wakeline.simulation.run_table import traces_of
from wakeline.simulation.scenario.staging import stage
from wakeline.simulation.scenario.text import read_yaml
from wakeline.traces.recording import Recording
from wakeline.traces.schema import iso, to_epoch_s

_LONGEST_S = 12 * 3600.0
_MOST_ROWS = 3_000_000  # of each real period, to compare with


@dataclass(frozen=True)
class Tried:
    population: Population
    origin: tuple[float, float]  # of both periods' metres east and north
    real: Period
    simulated: Period
    figures: dict[str, float]
    other_hours: bool  # whether the held-out part lies mostly in hours of the day that were not learned from


def try_traffic(pieces: Sequence[Piece], work: Executor, folder: Path, seed: int = 0) -> Tried:
    """Write into the folder the traffic of all but the last third, and set a run of it beside that third."""
    shown, held_out = _split(pieces)
    population = populate(shown, work)
    scenario = write_population(population, folder)
    first = next(iter(held_out.values()))
    origin = float(np.median(first.lat)), float(np.median(first.lon))
    before, real = (Period.of(_some(shelf), origin) for shelf in (shown, held_out))
    if real.moments.empty:
        raise NothingToLearnError("Nothing is under way in the last third of the recordings. Give longer ones.")
    span = {"start_time": iso(real.spans_s.min()), "duration_s": min(np.ptp(real.spans_s, axis=1).sum(), _LONGEST_S)}
    staged = stage(read_yaml(scenario) | span | {"record_every_s": STEP_S}, seed, folder=folder)
    run = staged.run()
    traces = traces_of(run, "simulated", staged.start_s, staged.names, staged.sides)
    simulated = Period(Period.of([Recording(traces)], origin).moments, staged.start_s + run.time_s[None, [0, -1]])
    figures = compare(before, real, simulated, [each.event for each in run.events])
    shown_h, real_h = (hours_covered(*period.spans_s.T) for period in (before, real))
    return Tried(population, origin, real, simulated, figures, bool(real_h[shown_h == 0].sum() > real_h.sum() / 2))


def _split(pieces: Sequence[Piece]) -> tuple[Shelf, Shelf]:
    """Hold out the last periods, or of only one or two, the last of their time."""
    ordered = sorted(pieces, key=lambda piece: piece.first_s)
    numbers = periods_of(
        Holding(each.first_s, to_epoch_s(each.columns("time")["time"]).max(), each.ids) for each in ordered
    )
    if (count := numbers[-1] + 1) > 2:
        cut = numbers.index(count - round(count * HELD_OUT_SHARE))
        return Shelf(ordered[:cut]), Shelf(ordered[cut:])
    traces = pd.concat([piece.table() for piece in pieces], ignore_index=True)
    time_s = to_epoch_s(traces["time"])
    early = time_s < np.quantile(time_s, 1 - HELD_OUT_SHARE)
    return Shelf.of(traces[early].reset_index(drop=True)), Shelf.of(traces[~early].reset_index(drop=True))


def _some(shelf: Shelf) -> list[Recording]:
    before = np.cumsum([0, *(piece.rows for piece in shelf.pieces.values())])
    return [shelf[name] for name, rows in zip(shelf, before, strict=False) if rows < _MOST_ROWS]
