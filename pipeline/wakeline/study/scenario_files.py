"""A scenario's file, and the draft that holds its unsaved changes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wakeline.files import write_text
from wakeline.simulation.live.exercise import EMPTY, Keys, read_scenario, scenario_text
from wakeline.study import layout
from wakeline.study.history import Change, Deletion
from wakeline.study.workspace import Workspace


@dataclass(frozen=True)
class ScenarioFile:
    workspace: Workspace
    path: Path

    @classmethod
    def named(cls, workspace: Workspace, name: str | Path = layout.UNTITLED) -> "ScenarioFile":
        return cls(workspace, workspace.inside(name))

    @property
    def name(self) -> str:
        return self.workspace.relative(self.path)

    @cached_property
    def untitled(self) -> bool:
        return self.path == self.workspace.inside(layout.UNTITLED)

    @property
    def is_the_users(self) -> bool:
        """Whether it lies where neither a stage nor the console will replace it."""
        return not any(Path(self.name).is_relative_to(folder) for folder in (*layout.RESULTS, layout.UNSAVED))

    @cached_property
    def draft(self) -> Path:
        """Files of one name in different folders each have their own. An untitled scenario is only a draft."""
        return self.path if self.untitled else self.workspace.inside(layout.UNSAVED / "changed" / self.name)

    @property
    def unsaved(self) -> bool:
        """Whether there are changes that hide what its file says."""
        return not self.untitled and self.draft.exists()

    @property
    def edited_elsewhere(self) -> bool:
        """Whether the file was written after the last unsaved change."""
        return self.draft.exists() and self.path.exists() and self.path.stat().st_mtime > self.draft.stat().st_mtime

    def read(self) -> Keys:
        """Return the scenario with its unsaved changes."""
        if self.untitled and not self.path.exists():
            return dict(EMPTY)
        return read_scenario(self.draft if self.draft.exists() else self.path, self.workspace.inside)

    def write_draft(self, keys: Keys, change: Change) -> None:
        write_text(scenario_text(keys, self.draft), change.file(self.draft))

    def drop_draft(self, change: Change) -> None:
        """Delete the draft. Its changes can be restored from the list of earlier versions."""
        if self.draft.exists():
            change.file(self.draft).unlink()
            title = "an untitled scenario" if self.untitled else f"unsaved changes to {self.name}"
            change.entry.deleted = Deletion(of="versions", title=title, draft_of=self.name)
