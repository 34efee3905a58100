"""The one exercise that every open page shares. It runs and saves on threads of its own, whatever the pages do."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wakeline.console.plane import Plane
from wakeline.console.wording import cause_of
from wakeline.errors import WakelineError
from wakeline.runtime.command import Event
from wakeline.selection.demonstrations import DRAFT
from wakeline.simulation.live.exercise import EMPTY, Exercise, Keys
from wakeline.simulation.live.recorder import Recorder, TakeoverRecorder
from wakeline.simulation.world_coast import WORLD
from wakeline.study import layout
from wakeline.study.bookmark import Bookmark, last_bookmark, remember
from wakeline.study.history import Change, How, LogEntry
from wakeline.study.scenario_files import ScenarioFile
from wakeline.study.workspace import Workspace

_OPEN_SEA = Plane(32.6, -117.4)
_SAVE_EVERY_S = 2.0
_BURST_S = 0.01  # of stepping, before a command gets its turn


class Session:
    """Hold `lock` to read or change it."""

    def __init__(self, workspace: Workspace, scenario: Path | None) -> None:
        self.workspace, self.lock = workspace, threading.RLock()
        self.running, self.rate, self.revision = False, 1.0, time.time_ns() // 10**6  # new to a page left open
        self._run_fault = self._save_fault = ""
        self.lesson: Recorder | None = None  # begun by Record
        self.triggers: list[Keys] = []
        self.corrections: dict[int, Recorder] = {}  # begun by taking a row over from its controller
        self._closed: list[Recorder] = []  # and not yet stored whole
        self._saving = threading.Lock()
        self.exercise = Exercise(EMPTY)
        self.file, self.plane = ScenarioFile.named(workspace), _OPEN_SEA
        self._kept = self.exercise.keys  # the scenario as its file or its draft has it
        self.own_copies: set[Path] = set()  # of controllers, made by tuning since the scenario was opened or saved
        self._file_stamp: int | None = None  # when its file had last been written, as of opening or saving it
        self._raised: dict[str, float] = {}  # the flags raised by hand in this run, and when
        self.resuming: Bookmark | None = None  # while the run catches up with where it was before a restart
        last = last_bookmark(workspace)
        # For the first page that connects.
        self.remark = self.open(scenario) if scenario else self._open_last(last.scenario)
        if self.file.name == last.scenario:
            self.triggers = list(last.triggers)
        if not self.remark and self.file.name == last.scenario and last.time_s and self.exercise.stage:
            self.resuming = last
            self.remark = "The scenario is run again up to the time at which you left it, without what you steered."
        if self.file.unsaved:
            self.remark = f"{self.file.name} has unsaved changes. {self.remark}".strip()

    @property
    def name(self) -> str:
        return self.file.path.stem

    @property
    def fault(self) -> str:
        return self._save_fault or self._run_fault

    def start_threads(self) -> None:
        for work in (self._run, self._keep_saving):
            threading.Thread(target=work, daemon=True).start()

    @contextmanager
    def change(self, words: str) -> Iterator[Change]:
        """Make what a block does to the study's files and to the scenario one step of Undo, or nothing at all."""
        with self.lock:
            self._keep_changes()
            keys, file, plane = self.exercise.keys, self.file, self.plane
            try:
                with self.workspace.change(words) as change:
                    yield change
                    if self.exercise.keys != self._kept:
                        self.file.write_draft(self.exercise.keys, change)
                    if self.exercise.keys != keys or self.file != file:
                        change.entry.scenarios = change.entry.scenarios or (file.name, self.file.name)
            except Exception:
                if not self.exercise.redirect(keys, self.exercise.keys):
                    self.restart(keys)
                self.plane = plane
                if self.file != file:
                    self.saved_as(file)
                raise
            finally:
                self._kept = self.exercise.keys

    def revert(self, entry: LogEntry, words: str, how: How = "change") -> None:
        """Take back a change. The run goes on, unless the change was to more than what drives the entities."""
        file = ScenarioFile.named(self.workspace, entry.scenarios[0]) if entry.scenarios else self.file
        with self.change(words) as change:
            before = self.file.read() if entry.scenarios and file == self.file else self.exercise.keys
            change.entry.how, change.entry.scenarios = how, entry.scenarios and entry.scenarios[::-1]
            self.workspace.history.revert(entry, change)
            if entry.scenarios and file.draft.exists():
                file.draft.touch()  # these changes are wanted, however new the file is
            keys = file.read() if entry.scenarios else before
            changed = [str(self.workspace.inside(name)) for name in entry.files]
            if file != self.file or not self.exercise.redirect(keys, before, changed):
                self.show(file, keys)
            self._kept = self.exercise.keys
            if file.name in entry.files:
                self.saved_as(file)

    def take_up(self, controller: Path) -> None:
        """Let everything that a file drives read it again. If that is traffic, the run goes back to its start."""
        if not self.exercise.redirect(self.exercise.keys, self.exercise.keys, [str(controller)]):
            self.restart()

    def open(self, path: Path) -> str:
        """Open a scenario with its unsaved changes, unless its file is newer. Return what the user should know."""
        self._keep_changes()
        file, why = ScenarioFile(self.workspace, path), "the file has been edited since"
        if not file.edited_elsewhere:
            try:
                self.show(file)
                return ""
            except WakelineError as error:
                if file.untitled or not file.draft.exists():
                    raise
                why = f"they cannot be opened ({cause_of(error, self.workspace)})"
        with self.change(f"Put aside the unsaved changes to {file.name}") as change:
            file.drop_draft(change)
            change.entry.scenarios = file.name, file.name
            self.show(file)
        return f"{file.name} is open without its unsaved changes, as {why}. They are kept under Earlier versions."

    def show(self, file: ScenarioFile, keys: Keys | None = None) -> None:
        """Put a scenario on the chart, as its files hold it."""
        self.set_keys(file.read() if keys is None else keys)
        if file != self.file:
            self.triggers = []
        self.saved_as(file)

    def set_keys(self, keys: Keys) -> None:
        """Go back to the start with other keys, and centre the chart on them. A refusal changes nothing."""
        plane = self.plane
        if keys.get("land", WORLD) != WORLD and not keys["entities"]:
            from wakeline.simulation.coastlines import read_geojson

            middle = read_geojson(keys["land"])[0].centroid
            plane = Plane(middle.y, middle.x)
        self.restart(keys)
        start = self.exercise.stage and self.exercise.stage.scenario.entities[0].start
        self.plane = Plane(start.lat, start.lon) if start else plane

    def saved_as(self, file: ScenarioFile) -> None:
        """Note that this file, with its draft if it has one, holds the scenario as it stands."""
        self.file, self._kept, self._file_stamp = file, self.exercise.keys, _stamp(file.path)
        self.own_copies.clear()
        if last_bookmark(self.workspace).scenario != file.name:
            remember(self.workspace, scenario=file.name, time_s=0.0, flags={}, triggers=[])

    def is_own_file(self, path: Path) -> bool:
        """Return whether this is the open scenario's file, and nobody else has written it since."""
        return path == self.file.path and _stamp(path) == self._file_stamp

    def check_not_recording(self, name: str | None = None) -> None:
        """Refuse while a recording, or the one of this name, is being made."""
        if recorders := [each for each in self._recorders() if name in (None, each.name)]:
            raise WakelineError(f"{recorders[0].entity_id} is being recorded. Press Stop or Hand back first.")

    def raise_flag(self, name: str) -> None:
        world = self.exercise.world
        world.flags.add(name)
        world.events.append(Event(world.time_s, -1, "flag", detail=name))
        self._raised.setdefault(name, world.time_s)

    def _open_last(self, name: str) -> str:
        """Open the scenario that was open last. One that no longer opens must not keep the console from starting."""
        try:
            return self.open(self.workspace.inside(name))
        except (WakelineError, OSError) as error:
            remark = f"The last scenario could not be opened. {cause_of(error, self.workspace)}"
        if name != layout.UNTITLED.as_posix():
            with suppress(WakelineError):
                return self.open(self.file.path) or remark
        with self.workspace.change("Put aside an untitled scenario") as change:
            self.file.drop_draft(change)
        return f"{remark} The untitled scenario is kept under Earlier versions."

    def restart(self, keys: Keys | None = None) -> None:
        self.exercise.restart(keys)
        self.restarted()

    def restarted(self) -> None:
        """Pause, and close whatever was being recorded in the run before."""
        self._closed += self._recorders()
        self.lesson, self.corrections, self.running = None, {}, False
        self.revision, self._run_fault = self.revision + 1, ""
        self.resuming, self._raised = None, {}

    def begin_recording(self, row: int, controller: str, use: str) -> Recorder:
        assert self.exercise.stage
        self.resuming = None
        name = self.workspace.new_recording_name(controller)
        recorder = (TakeoverRecorder if use == DRAFT else Recorder)(self.exercise.stage, row, name, controller, use)
        self.exercise.world.hooks.append(recorder)
        return recorder

    def end_recording(self, recorder: Recorder) -> None:
        self.exercise.world.hooks.remove(recorder)
        self._closed.append(recorder)

    def save(self) -> None:
        """Write the recordings and the scenario as they stand. Call it without the lock."""
        with self._saving:
            with self.lock:
                self._keep_changes()
                closed = self._closed[:]
                recorders = closed + self._recorders()
                if not self.resuming:
                    time_s = self.exercise.world.time_s if self.exercise.stage else 0.0
                    remember(self.workspace, time_s=time_s, flags=dict(self._raised), triggers=self.triggers[:])
            for recorder in recorders:
                self.workspace.store(recorder)
            with self.lock:
                self._closed = self._closed[len(closed) :]

    def _keep_changes(self) -> None:
        """Write any change to the scenario that was made outside `change`."""
        if self.exercise.keys is not self._kept:
            with self.workspace.change("Changed the scenario") as change:
                self.file.write_draft(self.exercise.keys, change)
                change.entry.scenarios = change.entry.scenarios or (self.file.name, self.file.name)
            self._kept = self.exercise.keys

    def _recorders(self) -> list[Recorder]:
        return [*filter(None, [self.lesson]), *self.corrections.values()]

    def _keep_saving(self) -> None:
        while True:
            time.sleep(_SAVE_EVERY_S)
            try:
                self.save()
                self._save_fault = ""
            except Exception as error:  # whatever it was, the page must hear of it, and the next save be tried
                self._save_fault = f"Your work is not being saved. {cause_of(error, self.workspace)}"

    def _run(self) -> None:
        owed_s, last_s = 0.0, time.perf_counter()
        while True:
            time.sleep(0.002)
            with self.lock:
                now_s = time.perf_counter()
                # A machine that cannot keep up drops what it owes, so that it never races afterwards.
                owed_s = min(owed_s + (now_s - last_s) * self.rate, 1.0 + self.rate / 4) if self.running else 0.0
                last_s = now_s
                try:
                    self._catch_up(now_s + _BURST_S)
                    owed_s = self._step_through(owed_s, now_s + _BURST_S)
                except Exception as error:  # this thread must outlive a run that fails
                    self.running, self.resuming = False, None
                    self._run_fault = f"The run has stopped; restart it. {cause_of(error, self.workspace)}"

    def _catch_up(self, deadline_s: float) -> None:
        while self.resuming and time.perf_counter() < deadline_s:
            world = self.exercise.world
            for name, time_s in self.resuming.flags.items():
                if time_s <= world.time_s and name not in self._raised:
                    self.raise_flag(name)
            if world.time_s < self.resuming.time_s and not self.running:
                world.step()
            else:
                self.resuming = None

    def _step_through(self, owed_s: float, deadline_s: float) -> float:
        """Return the simulated time that is still owed."""
        while self.running and owed_s >= self.exercise.world.step_s and time.perf_counter() < deadline_s:
            self.exercise.world.step()
            owed_s -= self.exercise.world.step_s
        return owed_s


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
