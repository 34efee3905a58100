"""Reading and writing files so that nothing is lost: not by a failure, and not by a slip in an output's name."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wakeline.errors import WakelineError
from wakeline.overwriting import PathLike as PathLike
from wakeline.overwriting import claim, note_read, note_written

_LINE_WIDTH = 110


def read_bytes(path: PathLike) -> bytes:
    """Return the content of an input, which the call may then not replace."""
    note_read(path)
    return Path(path).read_bytes()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path with the same extension, which replaces `path` once the block has succeeded."""
    path = Path(path)
    draft = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        claim(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            claim(path)  # again, as the block may have read it
            note_written(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WakelineError(
            f"{path}: cannot be written ({error.strerror or error}). Free some space or choose another path."
        ) from error


def write_text(text: str, path: PathLike) -> None:
    with replacing(path) as draft:
        # The same line ends on every system. A file's name in the text may hold bytes that are no UTF-8.
        draft.write_bytes(text.encode(errors="backslashreplace"))


def write_json(document: Any, path: PathLike) -> None:
    write_text(json_text(document), path)


def json_text(document: Any) -> str:
    """Return JSON for a person to read: whatever fits on a line stays on one."""
    return _laid_out(document, "") + "\n"


def _laid_out(value: Any, indent: str) -> str:
    line = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if not isinstance(value, dict | list) or len(indent) + len(line) <= _LINE_WIDTH:
        return line
    inner = indent + "  "
    if isinstance(value, dict):
        parts = [f"{_laid_out(str(key), '')}: {_laid_out(item, inner)}" for key, item in value.items()]
    else:
        parts = [_laid_out(item, inner) for item in value]
    return f"{line[0]}\n" + ",\n".join(inner + part for part in parts) + f"\n{indent}{line[-1]}"
