"""Where the user was in the console, so that a restart can return there."""

import threading
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from wakeline.errors import WakelineError
from wakeline.files import write_text
from wakeline.study import layout
from wakeline.study.workspace import Workspace

_Text = Annotated[str, Field(max_length=1000)]
_WRITING = threading.Lock()


class PageView(BaseModel):
    """What a page shows."""

    reviewing: bool = False
    selected: _Text | None = None  # in the exercise
    file: _Text | None = None  # this and the rest: under Review
    recording: _Text | None = None
    entity: _Text | None = None
    time_s: float | None = None


class Bookmark(BaseModel):
    scenario: str = layout.UNTITLED.as_posix()
    time_s: float = 0.0  # into the run
    flags: dict[str, float] = {}  # when each was raised by hand
    triggers: list[dict[str, str]] = []  # that the instructor is watching
    view: PageView = PageView()


def last_bookmark(workspace: Workspace) -> Bookmark:
    try:
        return Bookmark.model_validate_json(workspace.inside(layout.BOOKMARK).read_bytes())
    except (OSError, ValidationError):
        return Bookmark()


def remember(workspace: Workspace, **parts: object) -> None:
    """Note some parts of the bookmark. A study that cannot be written can still be looked through."""
    with _WRITING, suppress(WakelineError):
        last = last_bookmark(workspace)
        if (bookmark := last.model_copy(update=parts)) != last:
            write_text(bookmark.model_dump_json(), workspace.inside(layout.BOOKMARK))
