"""Driving an entity by hand or by orders, and recording it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from wakeline.console.dispatch import Name, Offset, action
from wakeline.console.session import Session
from wakeline.errors import WakelineError
from wakeline.runtime.catalogue import ACTIONS
from wakeline.selection.demonstrations import DRAFT, NAME_PATTERN
from wakeline.simulation.live.exercise import Keys
from wakeline.study.workspace import LEAST_DEMONSTRATION_S, checked_name

Stick = Annotated[float, Field(ge=-1, le=1)]
_LOGGED = ("target", "range_m", "bearing_deg", "relative", "lat", "lon", "speed_mps")
_MOST_TRIGGERS = 50


def _present_row(session: Session, entity: str) -> int:
    row = session.exercise.actor(entity).row
    if not session.exercise.world.states.present[row]:
        raise WakelineError(f"{entity} has not entered yet, or has left. Choose one on the chart.")
    return row


def controller_name(session: Session, entity: str) -> str | None:
    """Return the name under which takes are listed for the controller's file that an entity has, if it has one."""
    if not (file := session.exercise.driving(entity).get("controller")):
        return None
    spec = session.exercise.own_controller(entity)
    names = spec.name if spec else "", Path(file).stem, "controller"
    return next(name for name in names if re.fullmatch(NAME_PATTERN, name))


@action
def take_over(session: Session, entity: Name) -> str:
    row = _present_row(session, entity)
    if row in session.exercise.helm.orders:
        return ""
    session.exercise.helm.take(session.exercise.world, row)
    return _begin_correction(session, entity)


def _begin_correction(session: Session, entity: str) -> str:
    row, name = session.exercise.row(entity), controller_name(session, entity)
    if name is None or is_taught(session, entity) or row in session.corrections:
        return ""
    session.corrections[row] = session.begin_recording(row, name, DRAFT)
    return f"What you do now is recorded as a correction of {name}. Nothing changes until you have seen it and kept it."


@action
def hand_back(session: Session, entity: Name) -> str:
    """Let go of the helm. Any behaviour that had taken over from the controller then steers again."""
    row = session.exercise.row(entity)
    session.exercise.helm.release(session.exercise.world, row)
    return "" if row in session.exercise.orders else _end_correction(session, row)


def _end_correction(session: Session, row: int) -> str:
    if (recorder := session.corrections.pop(row, None)) is None:
        return ""
    session.end_recording(recorder)
    if recorder.duration_s < LEAST_DEMONSTRATION_S:
        return ""
    return f"Press Learn again to see what this would change in {recorder.controller}."


def give_back(session: Session, entity: str) -> str:
    """End a take-over, whether by hand or by orders."""
    if (row := session.exercise.row(entity)) in session.exercise.orders and not is_taught(session, entity):
        session.exercise.resume(entity)
    session.exercise.helm.release(session.exercise.world, row)
    return _end_correction(session, row)


@action
def steer(
    session: Session, entity: Name, turn_deg: Offset = 0, faster_mps: Offset = 0, roll: Stick = 0, pull: Stick = 0
) -> None:
    if (row := session.exercise.row(entity)) in session.exercise.helm.orders:
        session.exercise.helm.steer(row, turn_deg, faster_mps, roll, pull)


@action
def start_behavior(session: Session, entity: Name, what: Name, keys: dict[str, float | bool | str]) -> str:
    """One that steers takes over from the helm, another behaviour, a script or a controller."""
    exercise, row, written = session.exercise, session.exercise.written_row(entity), Keys(keys)
    if "east_m" in written:
        written |= session.plane.place(float(written.pop("east_m")), float(written.pop("north_m", 0)))
    if what == "formation":
        if is_taught(session, entity):
            raise WakelineError("A formation cannot be recorded. Use Maintain station.")
        written["place"] = _next_place(session, entity, written.get("target"))
    steers, message = _steers(what), ""
    if steers and _has_routine(session, entity) and not is_ordered(session, entity):
        beside = [each for each in running_behaviors(session, entity) if not _steers(kind_of(each))]
        exercise.check(entity, {"behaviors": [*beside, {what: written}]})
        noted = _begin_correction(session, entity) if exercise.world.states.present[row] else ""
        exercise.order(entity, beside)
        message = f"It steers {entity} for this run, until you stop it. {noted}".strip()
    _perform(session, entity, _steers if steers else what.__eq__, {what: written})
    if steers:
        exercise.helm.release(exercise.world, row)
    return message


@action
def stop_behavior(session: Session, entity: Name, what: Name) -> str:
    took_over = is_ordered(session, entity) and not is_taught(session, entity)
    if took_over and _steers(what) and what in map(kind_of, running_behaviors(session, entity)):
        return give_back(session, entity)
    _perform(session, entity, what.__eq__, None)
    return ""


def kind_of(behavior: Keys) -> str:
    return next(key for key in behavior if key in ACTIONS)


def _steers(kind: str) -> bool:
    return kind in ACTIONS and "takes_helm" in ACTIONS[kind].TRAITS


def _has_routine(session: Session, entity: str) -> bool:
    """Return whether more drives an entity than behaviours such as the buttons start."""
    driving = session.exercise.driving(entity)
    scripted = any(len(each) > 1 and _steers(kind_of(each)) for each in driving.get("behaviors", []))
    return scripted or "controller" in driving or "maneuvers" in driving


def is_ordered(session: Session, entity: str) -> bool:
    """Return whether behaviours drive an entity in place of what the scenario gives it."""
    return session.exercise.row(entity) in session.exercise.orders


def running_behaviors(session: Session, entity: str) -> list[Keys]:
    """Return those that a button can stop. A step with links or triggers is a part of a script."""
    return [each for each in _behaviors(session, entity) if len(each) == 1]


def _behaviors(session: Session, entity: str) -> list[Keys]:
    exercise = session.exercise
    own: list[Keys] = exercise.driving(entity).get("behaviors", [])
    return exercise.orders.get(exercise.row(entity), own)


def _perform(session: Session, entity: str, stops: Callable[[str], bool], started: Keys | None) -> None:
    """Stop the running behaviours of some kinds and start another. In a lesson, that is logged."""
    steers = started is not None and _steers(kind_of(started))
    ending = [each for each in running_behaviors(session, entity) if stops(kind_of(each))]
    steps = [each for each in _behaviors(session, entity) if each not in ending] + ([started] if started else [])
    if not (is_ordered(session, entity) or is_taught(session, entity)):
        with session.change(f"Changed the behaviours of {entity}"):
            session.exercise.direct(
                entity, session.exercise.driving(entity) | {"behaviors": steps}, keep_progress=not steers
            )
        return
    session.exercise.order(entity, steps)
    if (lesson := session.lesson) and is_taught(session, entity):
        for each in ending:
            lesson.note("stop", kind_of(each), {})
        for what, keys in (started or {}).items():
            lesson.note("start", what, {key: value for key, value in keys.items() if key in _LOGGED})


def _next_place(session: Session, entity: str, leader: Any) -> int:
    others = (_behaviors(session, each["id"]) for each in session.exercise.keys["entities"] if each["id"] != entity)
    formations = [step["formation"] for steps in others for step in steps if "formation" in step]
    taken = [each.get("place") for each in formations if each["target"] == leader]
    return min(set(range(taken.count(None) + 1, len(taken) + 2)) - set(taken))


def is_taught(session: Session, entity: str) -> bool:
    return session.lesson is not None and session.lesson.entity_id == entity


@action
def record(session: Session, entity: Name, controller: Name, test: bool = False) -> None:
    """Begin a demonstration to learn from, or a test to judge the controller against."""
    if session.lesson:
        raise WakelineError(f"{session.lesson.entity_id} is being recorded. Finish that first.")
    row = _present_row(session, entity)
    checked_name(controller)
    session.exercise.written_row(entity)  # so that traffic is refused before anything is recorded
    _end_correction(session, row)
    session.lesson = session.begin_recording(row, controller, "test" if test else "train")
    session.exercise.order(entity, [])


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
        raise WakelineError(f"There may be {_MOST_TRIGGERS} triggers at most. Remove one first.")
    session.triggers.append({"what": what} | {key: cells[key] for key in needed})


@action
def remove_trigger(session: Session, number: Annotated[int, Field(ge=0)]) -> None:
    del session.triggers[number : number + 1]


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
