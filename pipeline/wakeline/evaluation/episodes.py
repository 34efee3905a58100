"""Runs kept for looking at: flat tracks beside the person's, and the distributions behind the figures."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.closed_loop import Outcome
from wakeline.evaluation.fidelity import trait_pool
from wakeline.evaluation.places import at_times, lengths, offsets_m, places_of
from wakeline.evaluation.safety import accidents
from wakeline.evaluation.traits import TRAITS
from wakeline.evaluation.windows import CONTROLLER, PERSON, Window
from wakeline.geometry.earth import distance_m
from wakeline.geometry.kinds import KINDS
from wakeline.runtime.actions.rules.timeline import SituationSpell, situation_timeline
from wakeline.simulation.world_coast import corners_about
from wakeline.traces.schema import iso

_MOST_POINTS = 300
_MOST_COAST_POINTS = 800
_IN_SIGHT_M = 1000.0  # round a track that goes nowhere
_REACHES = 2  # a chart shows this many times as far from the start as the person went
_BINS = 24

Path = list[list[int] | None]  # east, north and up in metres; None where it is unknown


@dataclass(frozen=True)
class Episode:
    recording: str
    entity: str
    reference: str
    start: str
    perturbed: bool  # whether its start was
    time_s: list[float]
    paths: dict[str, Path]  # the person, the reference and the controller
    error_m: float
    events: list[tuple[float, str]]
    kind: str | None = None
    land: list[list[Path]] = field(default_factory=list)  # the rings of each shape


@dataclass(frozen=True)
class Distribution:
    edges: list[float]
    person: list[float]  # the share of time in each bin
    controller: list[float]


def first_episode(outcome: Outcome) -> Episode:
    return _episode(outcome.long_runs[0], 0, outcome.land)


def worst_episode(outcome: Outcome) -> Episode:
    """Return the run with an accident, if there is one, and otherwise the one that strayed most."""
    windows = [*outcome.long_runs, *outcome.windows]
    runs = [
        (bool(accidents(run)), error_m, place, number)
        for place, window in enumerate(windows)
        for number, (run, error_m) in enumerate(zip(window.drives, _run_errors_m(window), strict=True))
    ]
    *_, place, number = max(runs)
    return _episode(windows[place], number, outcome.land)


def timelines(outcome: Outcome) -> dict[str, list[SituationSpell]]:
    """Return the situations of the person and of the controller in the first duel, by seconds into it."""
    window = outcome.long_runs[0]
    if not outcome.case.duel or window.reference is None:
        return {}
    part, run = window.demonstration, window.drives[0]
    opponent = part.recording.sample(window.reference, run.time_s)
    tracks = {PERSON: part.sample(run.time_s), CONTROLLER: run.track}
    return {who: situation_timeline(run.time_s - part.start_s, track, opponent) for who, track in tracks.items()}


def distributions(outcome: Outcome) -> dict[str, Distribution]:
    found = {}
    for trait in TRAITS:
        pools = [trait_pool(outcome.compared, who, trait).values for who in (PERSON, CONTROLLER)]
        known = [values[np.isfinite(values)] for values in pools]
        if all(len(values) for values in known):
            ends = np.array([np.quantile(values, [0.01, 0.99]) for values in known])
            low = ends.min() if trait == "height_m" else 0.0
            span = (-180, 180) if trait == "bearing_deg" else (low, low + max(ends.max() - low, 1e-3) * 1.05)
            edges = np.linspace(span[0], span[1], _BINS + 1)
            shares = [np.histogram(np.clip(values, *span), edges)[0] / len(values) for values in known]
            found[trait] = Distribution(edges.round(4).tolist(), *(each.round(4).tolist() for each in shares))
    return found


def flat_paths_m(window: Window, run: int, time_s: Floats) -> dict[str, Floats]:
    """Return everyone's east and north of the person's start, and height, by time. A silence is NaN."""
    part, drive = window.demonstration, window.drives[run]
    places = {PERSON: places_of([part.sample(time_s)])[:, 0], CONTROLLER: at_times(drive.time_s, drive.track, time_s)}
    if window.reference is not None:
        places["reference"] = places_of([part.recording.sample(window.reference, time_s)])[:, 0]
    origin = window.places[PERSON][:, 0, :1] * [[1], [1], [0]]
    return {who: offsets_m(origin, place) for who, place in places.items()}


def as_path(flat_m: Floats) -> Path:
    known = np.isfinite(flat_m.sum(axis=0)).tolist()
    points = np.rint(np.nan_to_num(flat_m.T)).astype(int).tolist()
    return [point if is_known else None for point, is_known in zip(points, known, strict=True)]


def _run_errors_m(window: Window) -> list[float]:
    return [float(error_m) for error_m in np.nanmean(lengths(window.misses_m(CONTROLLER)), axis=1)]


def _coast_about(window: Window, land: Any) -> list[Any]:
    """Return the land that a chart of the person's track can show, in the plane of `flat_paths_m`."""
    if land is None:
        return []
    from wakeline.simulation.coastlines import clipped, flat_outlines

    lat, lon = window.places[PERSON][:2, 0]
    known = np.isfinite(lat)
    reach_m = float(np.nanmax(distance_m(lat[0], lon[0], lat, lon)))
    corners = corners_about(lat[known], lon[known], _IN_SIGHT_M + _REACHES * reach_m)
    return flat_outlines(clipped(land, corners), lat[0], lon[0], _MOST_COAST_POINTS)


def _episode(window: Window, run: int, land: Any) -> Episode:
    """The times are even, and not those of the reports: the controller goes on while the person is not heard."""
    part, (first_s, last_s) = window.demonstration, window.time_s[[0, -1]]
    time_s = np.linspace(first_s, last_s, int(np.clip(last_s - first_s + 1, 2, _MOST_POINTS)))
    paths_m = flat_paths_m(window, run, time_s)
    # A run that departs where the person flew circuits would otherwise shrink them to a dot.
    reach_m = max(np.nanmax(lengths(flat_m[:2]), initial=0.0) for who, flat_m in paths_m.items() if who != CONTROLLER)
    paths_m[CONTROLLER][:, lengths(paths_m[CONTROLLER][:2]) > _IN_SIGHT_M + _REACHES * reach_m] = np.nan
    return Episode(
        part.recording.name,
        part.entity_id,
        "" if window.reference is None else part.recording.ids[window.reference],
        iso(part.start_s),
        window.drives[run].trial.start is not window.drives[0].trial.start,
        (time_s - part.start_s).round(1).tolist(),
        {who: as_path(flat_m) for who, flat_m in paths_m.items()},
        _run_errors_m(window)[run],
        [
            (round(each.time_s - part.start_s, 1), f"{each.event.replace('_', ' ')} {each.other}".strip())
            for each in accidents(window.drives[run])[:10]
        ],
        KINDS[part.kind],
        _coast_about(window, land),
    )
