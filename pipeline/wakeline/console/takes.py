"""Driving an entity by hand or by orders, and recording it."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from wakeline.console.dispatch import Name, Offset, action
from wakeline.console.session import Session
from wakeline.errors import WakelineError
from wakeline.learning.network.log import STEERING
from wakeline.simulation.live.exercise import Keys
from wakeline.study.workspace import checked_name

Stick = Annotated[float, Field(ge=-1, le=1)]
_LOGGED = ("target", "range_m", "bearing_deg", "relative", "lat", "lon", "speed_mps")
_MOST_TRIGGERS = 50


def _present_row(session: Session, entity: str) -> int:
    row = session.exercise.actor(entity).row
    if not session.exercise.world.states.present[row]:
        raise WakelineError(f"{entity} has not entered yet, or has left. Choose one on the chart.")
    return row


@action
def take_over(session: Session, entity: Name) -> str:
    exercise, row = session.exercise, _present_row(session, entity)
    if row in exercise.helm.orders:
        return ""
    roles = exercise.world.filled_roles(exercise.actor(entity))
    exercise.helm.take(exercise.world, row)
    file, spec = exercise.driving(entity).get("controller"), exercise.actor(entity).controller
    if not (file and spec) or is_taught(session, entity):
        return ""
    session.corrections[row] = session.begin_recording(row, spec.name or Path(file).stem, roles)
    return f"What you do now is kept as a further demonstration of {session.corrections[row].controller}."


@action
def hand_back(session: Session, entity: Name) -> None:
    row = session.exercise.row(entity)
    session.exercise.helm.release(session.exercise.world, row)
    if row in session.corrections:
        session.end_recording(session.corrections.pop(row))


@action
def steer(
    session: Session, entity: Name, turn_deg: Offset = 0, faster_mps: Offset = 0, roll: Stick = 0, pull: Stick = 0
) -> None:
    if (row := session.exercise.row(entity)) in session.exercise.helm.orders:
        session.exercise.helm.steer(row, turn_deg, faster_mps, roll, pull)


@action
def start_behavior(session: Session, entity: Name, what: Name, keys: dict[str, float | bool | str]) -> None:
    """One that steers takes over from any other that does."""
    written: Keys = dict(keys)
    if "east_m" in written:
        written |= session.plane.place(float(written.pop("east_m")), float(written.pop("north_m", 0)))
    if what == "formation":
        written["place"] = _next_place(session, entity, written.get("target"))
    steers = (*STEERING, "formation")
    _perform(session, entity, steers if what in steers else (what,), {what: written})
    if what in steers:
        hand_back(session, entity)


@action
def stop_behavior(session: Session, entity: Name, what: Name) -> None:
    _perform(session, entity, (what,), None)


def running_behaviors(session: Session, entity: str) -> list[Keys]:
    return session.performed if is_taught(session, entity) else session.exercise.driving(entity).get("behaviors", [])


def _perform(session: Session, entity: str, stopped: tuple[str, ...], started: Keys | None) -> None:
    """Stop the plain behaviours of these kinds and start another. In a lesson it is logged, and elsewhere it lasts."""
    before, lesson = running_behaviors(session, entity), session.lesson if is_taught(session, entity) else None
    ending = [each for each in before if len(each) == 1 and next(iter(each)) in stopped]
    steps = [each for each in before if each not in ending] + ([started] if started else [])
    if lesson is None:
        with session.change(f"Changed the behaviours of {entity}"):
            session.exercise.direct(entity, session.exercise.driving(entity) | {"behaviors": steps})
        return
    if started and "formation" in started:
        raise WakelineError("A formation cannot be recorded. Use Maintain station.")
    session.exercise.direct(entity, {"behaviors": steps}, lasting=False)
    session.performed = steps
    for each in ending:
        lesson.note("stop", next(iter(each)), {})
    for what, keys in (started or {}).items():
        lesson.note("start", what, {key: value for key, value in keys.items() if key in _LOGGED})


def _next_place(session: Session, entity: str, leader: Any) -> int:
    others = (each for each in session.exercise.keys["entities"] if each["id"] != entity)
    formations = [step["formation"] for each in others for step in each.get("behaviors", []) if "formation" in step]
    taken = [each.get("place") for each in formations if each["target"] == leader]
    return min(set(range(taken.count(None) + 1, len(taken) + 2)) - set(taken))


def is_taught(session: Session, entity: str) -> bool:
    return session.lesson is not None and session.lesson.entity_id == entity


@action
def record(session: Session, entity: Name, controller: Name) -> None:
    if session.lesson:
        raise WakelineError(f"{session.lesson.entity_id} is being recorded. Finish that first.")
    row = _present_row(session, entity)
    checked_name(controller)
    session.exercise.written_row(entity)  # so that traffic is refused before anything is recorded
    if row in session.corrections:
        session.end_recording(session.corrections.pop(row))
    session.lesson, session.performed = session.begin_recording(row, controller), []
    session.exercise.direct(entity, {}, lasting=False)


@action
def add_trigger(
    session: Session,
    what: Literal["distance", "within_range", "hull", "flag"],
    cells: dict[Literal["of", "target", "name"], Name],
) -> None:
    needed: Any = {"distance": ("of", "target"), "flag": ("name",)}.get(what, ("of",))
    if not all(key in cells for key in needed) or (what == "distance" and cells["of"] == cells["target"]):
        raise WakelineError("A distance is between two entities, a flag has a name, and the others watch one entity.")
    if len(session.triggers) >= _MOST_TRIGGERS:
        raise WakelineError(f"There may be {_MOST_TRIGGERS} triggers at most. Open the scenario again to clear them.")
    session.triggers.append({"what": what} | {key: cells[key] for key in needed})


@action
def critical_juncture(session: Session, chosen: list[Annotated[int, Field(ge=0)]]) -> str:
    if session.lesson is None or not chosen or max(chosen) >= len(session.triggers):
        raise WakelineError("Press Record, and tick the triggers that matter at this moment.")
    for number in chosen:
        cells, states = dict(session.triggers[number]), session.exercise.world.states
        what = cells.pop("what")
        hull = {"hull": float(states.hull[session.exercise.row(cells["of"])])} if what == "hull" else {}
        session.lesson.note("trigger", what, cells | hull)
    return "Marked. Now start the behaviour that this moment calls for."
