"""A study's own coast."""

from pathlib import Path

from wakeline.runtime.documents import read_json
from wakeline.study import layout


def coast_of(root: Path) -> Path | None:
    """Return the land file, unless it is the empty one that a study starts with."""
    path = root.absolute() / layout.LAND
    content = read_json(path) if path.stat().st_size < 1000 else None
    return None if isinstance(content, dict) and content.get("features") == [] else path
