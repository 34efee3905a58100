"""Changing the numbers of what drives an entity."""

import re
from itertools import count
from pathlib import Path
from typing import Any

from wakeline.console.dispatch import Name, action
from wakeline.console.session import Session
from wakeline.console.takes import is_ordered
from wakeline.errors import WakelineError
from wakeline.runtime.documents import validated
from wakeline.runtime.storage import as_document, read_controller
from wakeline.simulation.live.exercise import Keys
from wakeline.simulation.live.readings import parameters


def tunable(session: Session, entity: str) -> Keys:
    """Return the part of what drives an entity that holds its parameters: its own behaviours, or its file's content."""
    driving = session.exercise.driving(entity)
    if "controller" not in driving:
        return {"steps": driving.get("behaviors", [])}
    return as_document(read_controller(driving["controller"]))


def parameters_of(document: Keys) -> dict[tuple[str | int, ...], float]:
    return dict(parameters({"steps": document["steps"]}))


@action
def tune(session: Session, entity: Name, path: list[int | str], value: float) -> str:
    """Change a number while it runs. A controller's file is not touched: the entity gets a copy of its own."""
    document, driving = tunable(session, entity), session.exercise.driving(entity)
    if tuple(path) not in parameters_of(document) or is_ordered(session, entity):
        raise WakelineError("That is no parameter of what drives it now. Choose one from the list.")
    document, words = _replaced(document, path, value), f"Changed step {int(path[1]) + 1} of {entity}"
    if "controller" not in driving:
        with session.change(words):
            session.exercise.direct(entity, driving | {"behaviors": document["steps"]}, keep_progress=True)
        return ""
    stem, spec = Path(driving["controller"]).stem, read_controller(driving["controller"])
    tuned = validated(type(spec), document | {"name": spec.name or stem}, "The controller")
    file = _own_copy(session, Path(driving["controller"]))
    with session.change(words):
        session.workspace.keep_controller(tuned, file.stem)
        session.exercise.direct(entity, driving | {"controller": str(file)}, keep_progress=True)
    return f"{entity} now has its own copy, {session.workspace.relative(file)}."


def _own_copy(session: Session, file: Path) -> Path:
    """Return where an entity's tuned controller goes: never over one that another entity or a saved scenario uses."""
    users = [each for each in session.exercise.keys["entities"] if each.get("controller") == str(file)]
    if file in session.own_copies and len(users) == 1:
        return file
    stem = re.sub(r" \(\d+\)$", "", file.stem)
    paths = (session.workspace.controller_path(f"{stem} ({number})") for number in count(1))
    session.own_copies.add(copy := next(path for path in paths if not path.exists()))
    return copy


def _replaced(part: Any, path: list[int | str], value: float) -> Any:
    if not path:
        return value
    changed = part.copy()
    changed[path[0]] = _replaced(part[path[0]], path[1:], value)
    return changed
