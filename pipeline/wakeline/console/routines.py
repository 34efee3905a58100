"""A controller's routines on the chart, and the editing of their waits and shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from wakeline.console.dispatch import Name, Visitor, request
from wakeline.console.plane import Plane
from wakeline.console.session import Session
from wakeline.errors import WakelineError
from wakeline.geometry.earth import moved
from wakeline.runtime.actions.route.journeys import traced
from wakeline.runtime.actions.route.routine import Departure, LaneBranch, Routine
from wakeline.runtime.actions.route.tables import Path
from wakeline.runtime.documents import validated
from wakeline.runtime.phrases import duration, length_words
from wakeline.runtime.storage import as_document, read_controller, write_controller

Number = Annotated[int, Field(ge=0)]
_MOST_POINTS = 40_000  # of all lanes together


@dataclass(frozen=True)
class Fork:
    """The ways among which an entity chooses at one point."""

    words: str
    listed_at: tuple[str, str, str]  # the keys that lead to the list of its ways in the routine
    ways: dict[int, LaneBranch | Departure]  # by their places in that list
    may_go_on: bool = False  # on a lane, those who take none of the ways stay on it

    @property
    def shares(self) -> list[float]:
        """The share of each way, and last of those who go on. They add up to 1."""
        weights = [way.share for way in self.ways.values()]
        weights += [max(1 - sum(weights), 0.0)] * self.may_go_on
        return [weight / (sum(weights) or 1) for weight in weights]


def forks_of(routine: Routine) -> Iterator[Fork]:
    for key, place in routine.places.items():
        for came_from in dict.fromkeys(each.came_from for each in place.departures):
            ways: Any = {at: each for at, each in enumerate(place.departures) if each.came_from == came_from}
            after = f", having come from {routine.place_name(came_from)}" if came_from else ""
            if len(ways) > 1:
                yield Fork(f"Leaving {routine.place_name(key)}{after}", ("places", key, "departures"), ways)
    for key, lane in routine.lanes.items():
        by_place = sorted(enumerate(lane.branches), key=lambda each: np.inf if each[1].at_m is None else each[1].at_m)
        for at_m, together in groupby(by_place, key=lambda each: each[1].at_m):
            where = "At the end of" if at_m is None else f"{length_words(at_m)} along" if at_m else "At the start of"
            fork = Fork(f"{where} lane {key}", ("lanes", key, "branches"), dict(together), at_m is not None)
            if len(fork.shares) > 1:
                yield fork


@request
def routines(visitor: Visitor, file: Name, reviewing: bool = False) -> list[dict[str, Any]]:
    """Return the routines of a controller, in the plane of the recording under review or of the exercise."""
    plane = visitor.opened().plane if reviewing else visitor.session.plane
    steps = read_controller(visitor.session.workspace.inside(file)).steps
    return [_drawn(step.route, plane) | {"step": number} for number, step in enumerate(steps) if step.route]


def _drawn(routine: Routine, plane: Plane) -> dict[str, Any]:
    def flat(points_m: Any) -> Any:
        origin = routine.origin
        return plane.flat(*moved(origin.lat, origin.lon, *points_m.T)) if origin else points_m.round(1).tolist()

    curves = {key: traced(Path.of(lane, routine), routine.turning_s)[1] for key, lane in routine.lanes.items()}
    stride = 1 + sum(len(curve.points) for curve in curves.values()) // _MOST_POINTS
    lanes = [
        {
            "name": key,
            "trips": float(np.median(curve.trips)),
            "path": flat(np.vstack([curve.points[:-1:stride, :2], curve.points[-1, :2]])),
        }
        for key, curve in curves.items()
    ]
    places = [
        {
            "key": key,
            "name": routine.place_name(key),
            "point": flat(np.array([[place.x_m, place.y_m]], dtype=float))[0],
            "wait_s": float(np.median(place.waits_s)) if place.departures else None,
            "remark": _wait_remark(place.waits_s, place.departures),
        }
        for key, place in routine.places.items()
    ]
    forks = [
        {
            "words": fork.words,
            "shares": fork.shares,
            "ways": [_way(routine, way) for way in fork.ways.values()]
            + [{"words": "go on", "lane": fork.listed_at[1]}] * fork.may_go_on,
        }
        for fork in forks_of(routine)
    ]
    return {"role": routine.target, "lanes": lanes, "places": places, "forks": forks}


def _wait_remark(waits_s: Sequence[float], departures: Sequence[Departure]) -> str:
    if not departures:
        return "The routine ends here."
    spread = f"From {duration(waits_s[0])} to {duration(waits_s[-1])}. " if waits_s[0] < waits_s[-1] else ""
    return spread + "Leaves by a timetable." * any(each.timetable for each in departures)


def _way(routine: Routine, way: LaneBranch | Departure) -> dict[str, str | None]:
    stop = way.stop if isinstance(way, LaneBranch) else None
    words = f"take lane {way.to}" if way.to else f"stop at {routine.place_name(stop)}" if stop else "leave the routine"
    return {"words": words, "lane": way.to, "place": stop}


@request
def set_wait(
    visitor: Visitor, file: Name, step: Number, place: Name, wait_s: Annotated[float, Field(ge=0, le=1e6)]
) -> str:
    """Set the median wait at a place. Longer and shorter waits keep their proportion to it."""
    with visitor.session.lock:
        routine = _routine(visitor.session, file, step)
        if place not in routine.places:
            raise WakelineError(f"{file} no longer has the place {place}. Choose the file again.")
        waits_s = np.array(routine.places[place].waits_s)
        usual_s = np.median(waits_s)
        waits_s = (waits_s * wait_s / usual_s if usual_s else waits_s + wait_s).round(1)
        words = f"Set the usual wait at {routine.place_name(place)} to {duration(wait_s)}"
        value = waits_s.tolist() if np.ptp(waits_s) else float(waits_s[0])
        return _edit(visitor.session, file, step, {("places", place, "wait_s"): value}, words)


@request
def set_share(
    visitor: Visitor, file: Name, step: Number, fork: Number, way: Number, share: Annotated[float, Field(ge=0, le=1)]
) -> str:
    """Set the share of one way at a fork. The others divide the rest as they did before."""
    with visitor.session.lock:
        routine = _routine(visitor.session, file, step)
        forks = list(forks_of(routine))
        if fork >= len(forks) or way >= len(forks[fork].shares):
            raise WakelineError(f"{file} no longer has that fork. Choose the file again.")
        chosen = forks[fork]
        others = np.delete(chosen.shares, way)
        others = others / others.sum() if others.any() else np.full(len(others), 1 / len(others))
        total = 1.0 if chosen.may_go_on else sum(each.share for each in chosen.ways.values()) or 1.0
        weights = (total * np.insert((1 - share) * others, way, share)).round(4).tolist()
        values: Any = {
            (*chosen.listed_at, at, "share"): weight for at, weight in zip(chosen.ways, weights, strict=False)
        }
        words = f"Set a share to {100 * share:g} % ({chosen.words[0].lower()}{chosen.words[1:]})"
        return _edit(visitor.session, file, step, values, words)


def _routine(session: Session, file: str, step: int) -> Routine:
    steps = read_controller(session.workspace.inside(file)).steps
    routine: Routine | None = steps[step].route if step < len(steps) else None
    if routine is None:
        raise WakelineError(f"Step {step + 1} of {file} is no longer a routine. Choose the file again.")
    return routine


def _edit(session: Session, file: str, step: int, values: dict[tuple[Any, ...], Any], words: str) -> str:
    """Write values into a routine as one step of Undo. Every entity that the file drives takes them up."""
    session.check_not_recording()
    spec = read_controller(path := session.workspace.inside(file))
    document = as_document(spec)
    for (*keys, last), value in values.items():
        part = document["steps"][step]["route"]
        for key in keys:
            part = part[key]
        part[last] = value
    with session.change(f"{words} in {file}") as change:
        write_controller(validated(type(spec), document, file), change.file(path))
        session.take_up(path)
    return f"{words} in {file}."
