"""Runs kept for looking at: flat tracks beside the person's, and the distributions behind the figures."""

from dataclasses import dataclass

import numpy as np

from wakeline.compiled import Floats
from wakeline.evaluation.closed_loop import CONTROLLER, PERSON, Outcome, Stretch
from wakeline.evaluation.fidelity import trait_pool
from wakeline.evaluation.safety import accidents
from wakeline.evaluation.traits import TRAITS, offsets_m, positions
from wakeline.runtime.actions.rules.timeline import Spell, situation_timeline
from wakeline.traces.schema import iso

_MOST_POINTS = 300
_BINS = 24

Path = list[list[int] | None]  # east, north and up in metres; None where it is unknown


@dataclass(frozen=True)
class Episode:
    recording: str
    entity: str
    reference: str
    start: str
    run: int  # 0 is from the recorded start
    time_s: list[float]
    paths: dict[str, Path]  # the person, the reference and each contender
    error_m: float
    events: list[tuple[float, str]]


@dataclass(frozen=True)
class Distribution:
    edges: list[float]
    person: list[float]  # the share of time in each bin
    controller: list[float]


def first_episode(outcome: Outcome) -> Episode:
    return _episode(outcome.stretches[0], 0)


def worst_episode(outcome: Outcome) -> Episode:
    """Return the run with an accident, if there is one, and otherwise the one that strayed most."""
    runs = [
        (bool(accidents(stretch, run)), error_m, place, number)
        for place, stretch in enumerate(outcome.stretches)
        for number, (run, error_m) in enumerate(zip(stretch.drives, _run_errors_m(stretch), strict=True))
    ]
    *_, place, number = max(runs)
    return _episode(outcome.stretches[place], number)


def timelines(outcome: Outcome) -> dict[str, list[Spell]]:
    """Return the situations of the person and of the controller in the first duel, by seconds into it."""
    stretch = outcome.stretches[0]
    if not outcome.case.spec.duels or stretch.reference is None:
        return {}
    part, run = stretch.demonstration, stretch.drives[0]
    opponent = part.recording.sample(stretch.reference, run.time_s)
    tracks = {PERSON: part.sample(run.time_s), CONTROLLER: run.track}
    return {who: situation_timeline(run.time_s - part.start_s, track, opponent) for who, track in tracks.items()}


def distributions(outcome: Outcome) -> dict[str, Distribution]:
    found = {}
    for trait in TRAITS:
        pools = [trait_pool(outcome.stretches, who, trait).values for who in (PERSON, CONTROLLER)]
        known = [values[np.isfinite(values)] for values in pools]
        if all(len(values) for values in known):
            top = max(1e-3, *(np.quantile(values, 0.99) for values in known)) * 1.05
            edges = np.linspace(-180, 180, _BINS + 1) if trait == "bearing_deg" else np.linspace(0, top, _BINS + 1)
            shares = [np.histogram(np.minimum(values, edges[-1]), edges)[0] / len(values) for values in known]
            found[trait] = Distribution(edges.round(4).tolist(), *(each.round(4).tolist() for each in shares))
    return found


def flat_paths_m(stretch: Stretch, run: int) -> dict[str, Floats]:
    """Return everyone's east and north of the person's start, and height, by time."""
    places = {who: own[:, 0 if who == PERSON else run] for who, own in stretch.positions.items()}
    if stretch.reference_track is not None:
        places["reference"] = positions([stretch.reference_track])[:, 0]
    origin = places[PERSON][:, :1] * [[1], [1], [0]]
    return {who: offsets_m(origin, place) for who, place in places.items()}


def as_path(flat_m: Floats) -> Path:
    known = np.isfinite(flat_m.sum(axis=0)).tolist()
    points = np.rint(np.nan_to_num(flat_m.T)).astype(int).tolist()
    return [point if is_known else None for point, is_known in zip(points, known, strict=True)]


def _run_errors_m(stretch: Stretch) -> list[float]:
    return [float(error_m) for error_m in np.nanmean(stretch.errors_m(CONTROLLER), axis=1)]


def _episode(stretch: Stretch, run: int) -> Episode:
    part, kept = stretch.demonstration, slice(None, None, -(-len(stretch.time_s) // _MOST_POINTS))
    return Episode(
        part.recording.name,
        part.entity_id,
        "" if stretch.reference is None else part.recording.ids[stretch.reference],
        iso(part.start_s),
        run,
        (stretch.time_s[kept] - part.start_s).round(1).tolist(),
        {who: as_path(flat_m[:, kept]) for who, flat_m in flat_paths_m(stretch, run).items()},
        _run_errors_m(stretch)[run],
        [
            (round(each.time_s - part.start_s, 1), f"{each.event.replace('_', ' ')} {each.other}".strip())
            for each in accidents(stretch, stretch.drives[run])[:10]
        ],
    )
