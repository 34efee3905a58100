"""The one exercise that every open page shares. It runs and saves on threads of its own, whatever the pages do."""

import logging
import threading
import time
from pathlib import Path

from wakeline.console.plane import Plane
from wakeline.errors import WakelineError
from wakeline.simulation.live.exercise import EMPTY, Exercise, Keys, read_scenario, write_scenario
from wakeline.simulation.live.recorder import Recorder
from wakeline.simulation.world_coast import WORLD
from wakeline.study import layout
from wakeline.study.workspace import Workspace

_OPEN_SEA = Plane(32.6, -117.4)
_SAVE_EVERY_S = 2.0
_BURST_S = 0.01  # of stepping, before a command gets its turn


class Session:
    """Hold `lock` to read or change it."""

    def __init__(self, workspace: Workspace, scenario: Path | None) -> None:
        self.workspace, self.lock = workspace, threading.RLock()
        self.running, self.rate, self.revision = False, 1.0, 0
        self._run_fault = self._save_fault = ""
        self.lesson: Recorder | None = None  # begun by Record
        self.performed: list[Keys] = []  # the lesson's running behaviours
        self.triggers: list[Keys] = []
        self.corrections: dict[int, Recorder] = {}  # begun by taking a row over from its controller
        self._closed: list[Recorder] = []  # and not yet stored whole
        self._saving = threading.Lock()
        self.exercise = Exercise(EMPTY)
        self._untitled = workspace.inside(layout.UNSAVED / "scenario.yaml")
        self._file, self._saved = self._untitled, self.exercise.keys
        self.plane = _OPEN_SEA
        if scenario or self._untitled.exists():
            self.open(scenario or self._untitled)

    @property
    def name(self) -> str:
        return self._file.stem

    @property
    def fault(self) -> str:
        return self._save_fault or self._run_fault

    def start_threads(self) -> None:
        for work in (self._run, self._keep_saving):
            threading.Thread(target=work, daemon=True).start()

    def open(self, path: Path) -> None:
        """Open a scenario with the changes last made to it here, unless the file itself is newer."""
        self._keep_changes()
        unsaved = self._unsaved(path)
        newer = unsaved.exists() and path.exists() and unsaved.stat().st_mtime > path.stat().st_mtime
        self.restart(read_scenario(unsaved if newer else path, self.workspace.inside))
        self._file, self._saved, self.triggers = path, self.exercise.keys, []
        self.centre()

    def begin_untitled(self) -> None:
        self._keep_changes()
        self.workspace.set_aside(self._untitled)
        self.restart(dict(EMPTY))
        self._file, self.triggers = self._untitled, []

    def save_as(self, path: Path) -> None:
        self.workspace.set_aside(path)
        write_scenario(self.exercise.keys, path)
        self._file, self._saved = path, self.exercise.keys

    def centre(self) -> None:
        keys = self.exercise.keys
        if self.exercise.stage:
            start = self.exercise.stage.scenario.entities[0].start
            self.plane = Plane(start.lat, start.lon)
        elif keys.get("land", WORLD) != WORLD:
            from wakeline.simulation.coastlines import read_geojson

            shape = read_geojson(keys["land"])[0].centroid
            self.plane = Plane(shape.y, shape.x)

    def restart(self, keys: Keys | None = None) -> None:
        self.exercise.restart(keys)
        self.restarted()

    def restarted(self) -> None:
        """Pause, and close whatever was being recorded in the run before."""
        self._closed += self._recorders()
        self.lesson, self.corrections, self.performed, self.running = None, {}, [], False
        self.revision, self._run_fault = self.revision + 1, ""

    def begin_recording(self, row: int, controller: str, roles: dict[str, str] | None = None) -> Recorder:
        assert self.exercise.stage
        name = self.workspace.new_recording_name(controller)
        recorder = Recorder(self.exercise.stage, row, name, controller, roles or {})
        self.exercise.world.hooks.append(recorder)
        return recorder

    def end_recording(self, recorder: Recorder) -> None:
        self.exercise.world.hooks.remove(recorder)
        self._closed.append(recorder)

    def save(self) -> None:
        """Write the recordings and the scenario as they stand. Call it without the lock."""
        with self._saving:
            with self.lock:
                closed, keys, path = self._closed[:], self.exercise.keys, self._unsaved(self._file)
                changed, recorders = keys is not self._saved, closed + self._recorders()
            for recorder in recorders:
                self.workspace.store(recorder)
            if changed:
                write_scenario(keys, path)
            with self.lock:
                self._closed = self._closed[len(closed) :]
                if keys is self.exercise.keys:
                    self._saved = keys

    def _keep_changes(self) -> None:
        """Write what has changed since the last save, before another scenario takes this one's place."""
        if self.exercise.keys is not self._saved:
            write_scenario(self.exercise.keys, self._unsaved(self._file))

    def _recorders(self) -> list[Recorder]:
        return [*filter(None, [self.lesson]), *self.corrections.values()]

    def _unsaved(self, file: Path) -> Path:
        """Return where a scenario's changes are kept. Files of one name in different folders each have their own."""
        if file == self._untitled:
            return file
        return self.workspace.inside(layout.UNSAVED / "changed" / self.workspace.relative(file))

    def _keep_saving(self) -> None:
        while True:
            time.sleep(_SAVE_EVERY_S)
            try:
                self.save()
                self._save_fault = ""
            except Exception as error:  # whatever it was, the page must hear of it, and the next save be tried
                self._save_fault = f"Your work is not being saved. {cause_of(error)}"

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
                    owed_s = self._step_through(owed_s, now_s + _BURST_S)
                except Exception as error:  # this thread must outlive a run that fails
                    self.running, self._run_fault = False, f"The run has stopped; restart it. {cause_of(error)}"

    def _step_through(self, owed_s: float, deadline_s: float) -> float:
        """Return the simulated time that is still owed."""
        while self.running and owed_s >= self.exercise.world.step_s and time.perf_counter() < deadline_s:
            self.exercise.world.step()
            owed_s -= self.exercise.world.step_s
        return owed_s


def cause_of(error: Exception) -> str:
    """Return what to tell the page. An error that was not foreseen is logged in full."""
    if isinstance(error, WakelineError | OSError):
        return str(error)
    logging.error("The console met an unforeseen error", exc_info=error)
    return "That failed. The terminal that runs the console has the cause."
