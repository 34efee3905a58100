"""The instructor's console."""

from pathlib import Path
from typing import Unpack

from wakeline.extras import require
from wakeline.files import PathLike
from wakeline.formats.options import Reading, hints_of


def console(
    scenario: PathLike | None = None,
    *,
    study: PathLike | None = None,
    host: str = "127.0.0.1",
    port: int = 0,
    open_browser: bool = True,
    **reading: Unpack[Reading],
) -> None:
    """Serve the console until interrupted. The study is the working folder, or the scenario's if it lies elsewhere.

    The reading options override those in the study's params.yaml.
    """
    hints_of(reading)  # refuses a wrong option now, and not in the browser
    require("fastapi", "console")
    from wakeline.console.app import console_app
    from wakeline.console.server import serve
    from wakeline.console.session import Session
    from wakeline.study.workspace import Workspace

    path = Path(scenario).resolve() if scenario else None
    elsewhere = path.parent if path and not path.is_relative_to(Path.cwd().resolve()) else Path()
    workspace = Workspace(Path(study) if study else elsewhere, reading)
    session = Session(workspace, path and workspace.inside(path))
    session.start_threads()
    try:
        serve(console_app(session), host, port, open_browser)
    finally:
        session.save()
