"""Opening, changing and saving the scenario."""

from wakeline.console.dispatch import Name, NeedsConsentError, Offset, action
from wakeline.console.session import Session
from wakeline.console.takes import hand_back
from wakeline.errors import WakelineError
from wakeline.selection.entities import some
from wakeline.simulation.live.exercise import EMPTY, scenario_text
from wakeline.simulation.world_coast import WORLD
from wakeline.study import layout
from wakeline.study.scenario_files import ScenarioFile
from wakeline.study.workspace import checked_name


@action
def new_scenario(session: Session) -> None:
    untitled = ScenarioFile.named(session.workspace)
    with session.change("Began a new scenario") as change:
        untitled.drop_draft(change)
        session.show(untitled, dict(EMPTY))


@action
def open_scenario(session: Session, file: Name) -> str:
    remark = session.open(session.workspace.inside(file))
    return f"{file} has unsaved changes. Revert goes back to the file." if session.file.unsaved else remark


@action
def save_scenario(session: Session, name: Name, confirmed: bool = False) -> str:
    """Under its own name, a scenario is saved where it was opened."""
    file = session.file
    if name != session.name or not file.is_the_users:
        file = ScenarioFile.named(session.workspace, layout.SCENARIOS / f"{checked_name(name)}.yaml")
    if file.path.exists() and not (confirmed or session.is_own_file(file.path)):
        what = "has been edited since you opened it" if file == session.file else "is another scenario"
        raise NeedsConsentError(f"{file.name} {what}. Replace it? It will be kept under Earlier versions.")
    with session.change(f"Saved {file.name}") as change:
        session.workspace.replace(file.path, scenario_text(session.exercise.keys, file.path).encode())
        change.file(session.file.draft).unlink(missing_ok=True)
        file.drop_draft(change)
        change.entry.scenarios = session.file.name, file.name
        session.saved_as(file)
    return f"Saved as {file.name}."


@action
def revert_scenario(session: Session) -> str:
    file = session.file
    if not file.unsaved:
        raise WakelineError("This scenario has no saved version to go back to, or no unsaved changes.")
    with session.change(f"Went back to the saved {file.name}") as change:
        file.drop_draft(change)
        session.show(file)
    return f"{file.name} is as it was saved. Undo brings your changes back."


@action
def set_coast(session: Session, file: Name | None) -> None:
    keys = {key: value for key, value in session.exercise.keys.items() if key != "land"}
    if file:
        keys["land"] = file if file == WORLD else str(session.workspace.inside(file))
    with session.change(f"Chose the coast {file}" if file else "Removed the coast"):
        session.set_keys(keys)


@action
def place(
    session: Session,
    entity: Name,
    east_m: Offset,
    north_m: Offset,
    start: dict[str, float],
    vehicle: Name | None = None,
) -> None:
    """Add an entity with a vehicle, or without one give an entity another start."""
    known = {each["id"]: each for each in session.exercise.keys["entities"]}
    if vehicle and entity in known:
        raise WakelineError(f"There is already an entity {entity!r}. Choose another name.")
    if not vehicle:
        session.exercise.written_row(entity)
    start = known.get(entity, {}).get("start", {}) | start | session.plane.place(east_m, north_m)
    with session.change(f"Placed {entity}" if vehicle else f"Moved the start of {entity}"):
        session.exercise.place({"id": entity, **({"vehicle": vehicle} if vehicle else {}), "start": start})
        session.restarted()


@action
def remove(session: Session, entity: Name) -> None:
    with session.change(f"Removed {entity}"):
        try:
            session.exercise.remove(entity)
        except WakelineError:
            others = [each["id"] for each in session.exercise.keys["entities"] if _refers(each, entity)]
            if not others:
                raise
            raise WakelineError(
                f"{entity} is needed by {some(others)}. Stop the behaviours that name it, or assign other roles."
            ) from None
        session.restarted()


def _refers(part: object, entity: str) -> bool:
    """Return whether an entity's keys name another entity."""
    if isinstance(part, dict):
        return any(_refers(value, entity) for key, value in part.items() if key not in ("id", "vehicle", "name"))
    return any(_refers(each, entity) for each in part) if isinstance(part, list) else part == entity


@action
def assign(session: Session, entity: Name, file: Name | None, roles: dict[Name, Name], confirmed: bool = False) -> str:
    """Give an entity a controller's file, or with no file take its file away."""
    driving, own_steps = session.exercise.driving(entity), session.exercise.has_own_steps(entity)
    if file is None and "controller" not in driving:
        raise WakelineError(f"{entity} has no controller file to take away, so nothing was changed.")
    if file and own_steps and not confirmed:
        raise NeedsConsentError(f"{entity} has steps of its own. Replace them with {file}? Undo brings them back.")
    if file:
        with session.change(words := f"Assigned {file} to {entity}"):
            session.exercise.assign(entity, session.workspace.inside(file), roles)
    else:
        with session.change(
            words := f"Took {session.workspace.relative(driving.pop('controller'))} away from {entity}"
        ):
            session.exercise.direct(entity, driving if own_steps else {})
    hand_back(session, entity)
    return f"{words}."
