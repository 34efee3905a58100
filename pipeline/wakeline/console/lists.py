"""The lists of demonstrations, examples, corrections and earlier versions, with Delete and Restore."""

from pathlib import Path
from typing import Any, Literal

from wakeline.console.dispatch import Name, Visitor, action, request
from wakeline.console.session import Session
from wakeline.errors import WakelineError
from wakeline.files import write_bytes
from wakeline.recognition.labels import BUILT_IN
from wakeline.recognition.matches import name_key
from wakeline.runtime.storage import read_controller
from wakeline.study import layout
from wakeline.study.history import ChangedSinceError, Deletion, LogEntry
from wakeline.study.inventory import TABLES, EarlierVersion, Item, delete_takes, earlier_versions, items_of
from wakeline.study.labels import StudyLabels, kept_sound
from wakeline.study.scenario_files import ScenarioFile
from wakeline.study.workspace import Workspace

TableName = Literal["demonstrations", "examples", "corrections"]
_OUT_OF_DATE = "That is no longer in the list as it was shown. Look at the list again."


@request
def undo_words(visitor: Visitor) -> dict[str, str | None]:
    """Return what Undo and Redo would take back."""
    history = visitor.session.workspace.history
    undo, redo = history.next_to("undo"), history.next_to("redo")
    return {"undo": undo.words if undo else None, "redo": redo.words if redo else None}


@request
def inventory(visitor: Visitor) -> dict[str, Any]:
    """Return each list, the latest item first. An item has a `key` or, if it is deleted, the `change` that did it."""
    workspace = visitor.session.workspace
    lists: dict[str, list[dict[str, Any]]] = {}
    faults = []
    for name, table in TABLES.items():
        try:
            items = items_of(workspace, table)
        except WakelineError as error:
            items = []
            faults.append(workspace.shortened(str(error)))
        lists[name] = [
            {"key": each.key, "title": each.title, "detail": each.detail, "use": each.cells["use"].lower()}
            for each in reversed(items)
        ]
    lists["versions"] = [
        {"key": workspace.relative(each.copy), "time_s": each.copy.stat().st_mtime} | _named(workspace, each)
        for each in reversed(earlier_versions(workspace))
    ]
    for entry in workspace.history.in_effect():
        if entry.deleted:
            deleted = entry.deleted.model_dump(include={"title", "detail"})
            lists[entry.deleted.of].append({"change": entry.number, "time_s": entry.time_s} | deleted)
    lists["undone"] = [
        {"change": entry.number, "title": entry.words, "detail": "", "time_s": entry.time_s}
        for entry in workspace.history.undone()
    ]
    return {"lists": lists, "faults": faults}


def _named(workspace: Workspace, version: EarlierVersion) -> dict[str, str]:
    return {
        "title": f"{version.original.stem}, version {version.number}",
        "detail": workspace.relative(version.original),
    }


@request
def delete_row(visitor: Visitor, table: TableName, key: Name) -> str:
    session, workspace = visitor.session, visitor.session.workspace
    session.save()
    item = _item(workspace, table, key)
    with session.lock:
        session.check_not_recording(item.cells["recording"])
    words = f"Deleted the {table[:-1]} “{item.detail if table == 'demonstrations' else item.title}”"
    with workspace.change(words) as change:
        item = _item(workspace, table, key)  # again, now that nobody else can change the table
        change.entry.deleted = Deletion(of=table, title=item.title, detail=item.detail)
        if table == "demonstrations":
            workspace.edit_rows(TABLES[table], dict.fromkeys(item.lines))
            delete_takes(workspace, [item.cells["recording"]])
        elif orphans := _delete_labels(workspace, table, item):
            words += f", and {orphans} correction{'s' * (orphans > 1)} that had nothing left to correct"
    return f"{words}."


def _item(workspace: Workspace, table: TableName, key: str) -> Item:
    for item in items_of(workspace, TABLES[table]):
        if item.key == key:
            return item
    raise WakelineError(_OUT_OF_DATE)


def _delete_labels(workspace: Workspace, table: TableName, item: Item) -> int:
    """Delete an example or a correction, and the removals of a manoeuvre that goes with it. Return their number."""
    before = StudyLabels.of(workspace).corrections.faults
    with kept_sound(workspace):
        workspace.edit_rows(TABLES[table], dict.fromkeys(item.lines))
        faults = {} if 0 in before else StudyLabels.of(workspace).corrections.faults
        if orphans := [line for line, fault in faults.items() if fault not in before.values()]:
            workspace.edit_rows(layout.CORRECTIONS, dict.fromkeys(orphans))
    maneuver = name_key(item.cells["maneuver"])
    known = [*BUILT_IN, *(each.cells["maneuver"] for each in items_of(workspace, layout.EXAMPLES))]
    if table == "examples" and maneuver not in map(name_key, known):
        for each in items_of(workspace, layout.DEMONSTRATIONS):
            if name_key(each.cells["maneuver"]) == maneuver:
                raise WakelineError(
                    f"{each.title} is learned from the matches of {item.cells['maneuver']}, and this is its last "
                    "example. Delete that demonstration first, or mark another example."
                )
    return len(orphans)


@request
def set_use(visitor: Visitor, key: Name, use: Literal["train", "test"]) -> str:
    workspace = visitor.session.workspace
    with workspace.change("") as change:
        item = _item(workspace, "demonstrations", key)
        if item.cells["use"].lower() not in ("", "train", "test"):
            raise WakelineError("A correction of a controller is neither trained on nor tested on.")
        change.entry.words = f"Set {item.detail} to {use} {item.title}"
        workspace.edit_rows(layout.DEMONSTRATIONS, {item.lines[0]: {"use": use}})
    return f"{change.entry.words}."


@action
def delete_version(session: Session, key: Name) -> str:
    named = _named(session.workspace, version := _version(session.workspace, key))
    with session.change(f"Deleted {named['title']}") as change:
        change.file(version.copy).unlink()
        change.entry.deleted = Deletion(of="versions", **named)
    return f"Deleted {named['title']}."


@action
def restore_version(session: Session, key: Name) -> str:
    """Put an earlier version in the place of its file, which becomes an earlier version in its turn."""
    workspace, version = session.workspace, _version(session.workspace, key)
    words, path = f"Restored {_named(workspace, version)['title']}", workspace.inside(version.original)
    if path.exists() and path.read_bytes() == version.copy.read_bytes():
        raise WakelineError(f"{workspace.relative(path)} is that version already, so nothing was changed.")
    session.check_not_recording()
    with session.change(words) as change:
        workspace.replace(path, version.copy.read_bytes())
        if path.suffix == ".json":
            read_controller(path)
            session.take_up(path)
        else:
            if not (file := ScenarioFile(workspace, path)).untitled:
                file.drop_draft(change)
            session.show(file)
    return f"{words} as {workspace.relative(path)}."


def _version(workspace: Workspace, key: str) -> EarlierVersion:
    for version in earlier_versions(workspace):
        if workspace.relative(version.copy) == key:
            return version
    raise WakelineError(_OUT_OF_DATE)


@request
def restore(visitor: Visitor, number: int) -> str:
    """Bring back what a change deleted or undid, whatever else has been changed since."""
    session, workspace = visitor.session, visitor.session.workspace
    session.save()
    with session.lock:
        deletions = [entry for entry in workspace.history.in_effect() if entry.deleted]
        entry = next((each for each in (*deletions, *workspace.history.undone()) if each.number == number), None)
        if entry is None:
            raise WakelineError(_OUT_OF_DATE)
        words = f"Restored {entry.deleted.title}" if entry.deleted else entry.words
        if entry.scenarios:
            session.check_not_recording()
        try:
            if entry.deleted and entry.deleted.draft_of:
                _restore_draft(session, entry, ScenarioFile.named(workspace, entry.deleted.draft_of), words)
            elif {*map(Path, entry.files)} & {layout.EXAMPLES, layout.CORRECTIONS}:
                with session.change(words), kept_sound(workspace):
                    session.revert(entry, words)
            else:
                session.revert(entry, words)
        except ChangedSinceError as error:
            raise WakelineError(f"That cannot be brought back: {error}") from error
    return f"{words}."


def _restore_draft(session: Session, entry: LogEntry, file: ScenarioFile, words: str) -> None:
    content = session.workspace.history.content_before(entry, session.workspace.relative(file.draft))
    with session.change(words) as change:
        file.drop_draft(change)
        write_bytes(content, change.file(file.draft))
        change.entry.reverts = entry.number
        session.show(file)
