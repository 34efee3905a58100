"""Where wakeline keeps what it can make again."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile, gettempdir

from platformdirs import user_cache_path

from wakeline.errors import WakelineError


def cache_folder() -> Path:
    """Return the user's cache folder, or if that cannot be written, a private one among the temporary files."""
    with suppress(OSError):
        return _writable(user_cache_path("wakeline", appauthor=False))
    with suppress(OSError, AttributeError):  # Windows has no getuid
        folder = _writable(Path(gettempdir(), f"wakeline-{os.getuid()}"))
        status = folder.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:  # it holds machine code that we would run
            return folder
    try:
        return Path(_for_this_process().name)
    except OSError as error:
        raise WakelineError("No folder for a cache can be written. Set XDG_CACHE_HOME to one that can.") from error


def _writable(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()
    return folder


@cache
def _for_this_process() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="wakeline-")
